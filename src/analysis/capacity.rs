//! Sorts each node's GPUs, CPUs and memory into used, usable, stranded, unavailable and unknown.

use std::ops;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Analysis;
use crate::model::{BaseState, Gres, Mebibytes, Node, NodeFlag, Resource, Rules, Thresholds};

/// The classes of one resource. The total is their sum, so they cannot fail to add up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    pub used: u64,
    pub usable: u64,
    pub stranded: u64,
    pub unavailable: u64,
    pub unknown: u64,
}

impl Tally {
    /// Idle, whether or not it can be had.
    pub fn free(self) -> u64 {
        self.open().saturating_add(self.unavailable)
    }

    /// Idle on a node that takes jobs.
    pub fn open(self) -> u64 {
        self.usable.saturating_add(self.stranded)
    }

    pub fn total(self) -> u64 {
        self.free()
            .saturating_add(self.used)
            .saturating_add(self.unknown)
    }

    /// The used share of what is known, from 0 to 100; 0 when there is nothing.
    pub fn percent_used(self) -> f64 {
        self.used as f64 / (self.total() - self.unknown).max(1) as f64 * 100.0
    }

    /// Whether there is some, and none of it is known.
    pub fn is_all_unknown(self) -> bool {
        self.unknown > 0 && self.unknown == self.total()
    }

    /// From MiB to whole GiB. The total and the use round down; the largest idle class takes up
    /// what rounding leaves over.
    pub fn in_gib(self) -> Self {
        let mut idle = [self.usable, self.stranded, self.unavailable];
        let largest = (0..3).rev().max_by_key(|&class| idle[class]).unwrap_or(0);
        idle = idle.map(|mib| mib / 1024);
        idle[largest] += self.total() / 1024 - self.used / 1024 - idle.iter().sum::<u64>();
        Self {
            used: self.used / 1024,
            usable: idle[0],
            stranded: idle[1],
            unavailable: idle[2],
            unknown: 0,
        }
    }

    /// Of `total`, `used` are taken, `open` are on offer, and `usable` of those can be had.
    fn split(total: u64, used: u64, open: u64, usable: u64) -> Self {
        let used = used.min(total);
        let open = open.min(total - used);
        let usable = usable.min(open);
        Self {
            used,
            usable,
            stranded: open - usable,
            unavailable: total - used - open,
            unknown: 0,
        }
    }

    fn closed(self) -> Self {
        Self {
            usable: 0,
            stranded: 0,
            unavailable: self.free(),
            ..self
        }
    }
}

impl ops::AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.used = self.used.saturating_add(other.used);
        self.usable = self.usable.saturating_add(other.usable);
        self.stranded = self.stranded.saturating_add(other.stranded);
        self.unavailable = self.unavailable.saturating_add(other.unavailable);
        self.unknown = self.unknown.saturating_add(other.unknown);
    }
}

/// Why a node takes no new job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum UnavailableReason {
    Down,
    Drained,
    Draining,
    Failing,
    Invalid,
    NotResponding,
    Future,
    UnknownState,
    PoweringDown,
    Rebooting,
    Blocked,
    Maintenance,
    Reserved,
    HeldForUser,
    Completing,
    PartitionNotUp,
    NoPartition,
}

impl UnavailableReason {
    /// Whether it ends by itself, at a time that the snapshot tells or within moments.
    pub fn is_passing(self) -> bool {
        matches!(
            self,
            Self::Maintenance | Self::Reserved | Self::HeldForUser | Self::Completing
        )
    }

    fn of(node: &Node, reserved: bool) -> Option<Self> {
        let (state, base) = (&node.state, node.state.base());
        let causes = [
            // Scaling down passes through DOWN, and is no fault.
            (state.has(NodeFlag::PoweringDown), Self::PoweringDown),
            (state.has(NodeFlag::Invalid), Self::Invalid),
            (state.has(NodeFlag::RebootIssued), Self::Rebooting),
            (base == BaseState::Down, Self::Down),
            (
                state.has(NodeFlag::Drain),
                if node.cpus_allocated > 0 {
                    Self::Draining
                } else {
                    Self::Drained
                },
            ),
            (state.has(NodeFlag::Fail), Self::Failing),
            (state.has(NodeFlag::NotResponding), Self::NotResponding),
            (base == BaseState::Future, Self::Future),
            (base == BaseState::Other, Self::UnknownState),
            (state.has(NodeFlag::RebootRequested), Self::Rebooting),
            (state.has(NodeFlag::Blocked), Self::Blocked),
            (state.has(NodeFlag::Maintenance), Self::Maintenance),
            (state.has(NodeFlag::Reserved) || reserved, Self::Reserved),
            (
                node.owner.is_some() || node.mcs_label.is_some(),
                Self::HeldForUser,
            ),
            (state.has(NodeFlag::Completing), Self::Completing),
        ];
        causes
            .into_iter()
            .find_map(|(holds, cause)| holds.then_some(cause))
    }
}

/// What a node has run out of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Lack {
    Cpu,
    Memory,
}

/// One node's figures. Memory is in MiB.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Capacity {
    pub gpu: Tally,
    pub cpu: Tally,
    pub memory: Tally,
    pub closed: Option<UnavailableReason>,
    /// What strands its GPUs, if any are stranded.
    pub gpus_lack: Option<Lack>,
}

/// How many of `count` units `idle` serves at `each` apiece. `each` is capped at the node's own
/// share, so that an empty node strands nothing.
fn served(idle: u64, all: u64, count: u64, each: u64) -> u64 {
    match each {
        0 => u64::MAX,
        _ if u128::from(each) * u128::from(count) <= all.into() => idle / each,
        _ => (u128::from(idle) * u128::from(count) / u128::from(all.max(1)))
            .try_into()
            .unwrap_or(u64::MAX),
    }
}

impl Capacity {
    fn of(node: &Node, thresholds: Thresholds, schedules_memory: bool) -> Self {
        let (idle_cpus, idle_memory, gpus) =
            (node.idle_cpus(), node.idle_memory().0, node.gpu_count());
        let by_memory = |count, each: Mebibytes| match schedules_memory
            && node.memory_allocated > Mebibytes::ZERO
        {
            true => served(idle_memory, node.schedulable_memory().0, count, each.0),
            false => u64::MAX,
        };
        let cores = |cpus| cpus / node.core_size();
        let gpus_by_cores = match node.cpus_allocated {
            0 => u64::MAX,
            _ => served(
                cores(idle_cpus),
                cores(node.schedulable_cpus()),
                gpus,
                thresholds.cores_per_gpu.into(),
            ),
        };
        let gpus_by_memory = by_memory(gpus, thresholds.memory_per_gpu);
        let gpu = match node.gpus_used {
            Some(used) => Tally::split(gpus, used.into(), gpus, gpus_by_cores.min(gpus_by_memory)),
            None => Tally {
                unknown: gpus,
                ..Tally::default()
            },
        };
        let usable_cpus = by_memory(node.schedulable_cpus(), thresholds.memory_per_cpu);
        let usable_memory = if cores(idle_cpus) > 0 || node.cpus_allocated == 0 || !schedules_memory
        {
            idle_memory
        } else {
            0
        };
        Self {
            gpu,
            cpu: Tally::split(
                node.cpus.into(),
                node.cpus_allocated.into(),
                idle_cpus,
                usable_cpus,
            ),
            memory: Tally::split(
                node.memory.0,
                node.memory_allocated.0,
                idle_memory,
                usable_memory,
            ),
            closed: None,
            gpus_lack: (gpu.stranded > 0).then_some(if gpus_by_cores <= gpus_by_memory {
                Lack::Cpu
            } else {
                Lack::Memory
            }),
        }
    }

    /// These figures with nothing on offer. An earlier cause stands.
    pub(super) fn closed_by(self, cause: UnavailableReason) -> Self {
        let (gpu, cpu, memory) = (self.gpu.closed(), self.cpu.closed(), self.memory.closed());
        Self {
            gpu,
            cpu,
            memory,
            closed: self.closed.or(Some(cause)),
            gpus_lack: None,
        }
    }

    pub fn tally(&self, resource: Resource, node: &Node, rules: &Rules) -> Tally {
        match resource {
            Resource::Gpu => self.gpu,
            Resource::Cpu => self.cpu,
            Resource::Memory => self.memory,
            Resource::Extra(index) => {
                let mut sum = Tally::default();
                for gres in node
                    .gres
                    .iter()
                    .filter(|gres| Some(&gres.name) == rules.extras.get(index))
                {
                    sum += self.of_gres(gres, if self.cpu.usable > 0 { u64::MAX } else { 0 });
                }
                sum
            }
        }
    }

    /// The GPUs by model. Where only some are usable, the first models get them.
    pub fn models<'a>(&'a self, node: &'a Node) -> impl Iterator<Item = (&'a Gres, Tally)> {
        let mut usable = self.gpu.usable;
        node.gpus().map(move |gres| {
            let tally = self.of_gres(gres, usable);
            usable -= tally.usable;
            (gres, tally)
        })
    }

    fn of_gres(&self, gres: &Gres, usable: u64) -> Tally {
        match gres.used {
            Some(used) => Tally::split(
                gres.total,
                used,
                if self.closed.is_some() { 0 } else { gres.total },
                usable,
            ),
            None => Tally {
                unknown: gres.total,
                ..Tally::default()
            },
        }
    }

    /// Whether a job can be had here and nothing at all runs.
    pub fn is_wholly_free(&self) -> bool {
        self.closed.is_none() && self.cpu.used == 0 && self.gpu.used == 0
    }

    /// Orders nodes from least room to most.
    pub fn room(&self) -> (bool, u64, u64, u64, u64) {
        (
            self.closed.is_none(),
            self.gpu.usable,
            self.gpu.stranded,
            self.cpu.usable,
            self.memory.usable,
        )
    }
}

pub(super) fn of_every_node(analysis: &Analysis) -> Vec<Capacity> {
    let snapshot = &analysis.snapshot;
    // Before 21.08 only idle nodes show that they are reserved.
    let mut reserved = vec![false; snapshot.nodes.len()];
    for reservation in snapshot
        .reservations
        .iter()
        .flatten()
        .filter(|reservation| reservation.active)
    {
        for node in analysis.nodes_in(reservation.nodes.as_ref()) {
            reserved[node] = true;
        }
    }
    let schedules_memory = snapshot.schedules_memory();
    let capacity = |(node, reserved)| {
        let open = Capacity::of(node, snapshot.rules.thresholds, schedules_memory);
        UnavailableReason::of(node, reserved).map_or(open, |cause| open.closed_by(cause))
    };
    snapshot.nodes.iter().zip(reserved).map(capacity).collect()
}
