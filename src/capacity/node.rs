//! Sorts one node's GPUs, CPUs and memory into used, usable, stranded, unavailable and unknown.

use schemars::JsonSchema;
use serde::Serialize;

use super::tally::Tally;
use crate::{
    cluster::UnavailableReason,
    model::{Gres, Mebibytes, Node, Resource, Rules, Thresholds},
};

/// Stands for a count that nothing limits.
const UNLIMITED: u64 = u64::MAX;

/// What a node has run out of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Lack {
    Cpu,
    Memory,
}

/// The idle CPUs and GPUs of an open node that only the jobs of a reservation may use.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Reserved {
    pub cpus: u64,
    pub gpus: u64,
}

/// One node's resources by class.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Capacity {
    pub gpu: Tally,
    pub cpu: Tally,
    /// In MiB.
    pub memory: Tally,
    /// Why the node takes no new job, if it takes none.
    pub closed: Option<UnavailableReason>,
    /// What strands the node's GPUs, if any are stranded.
    pub gpus_lack: Option<Lack>,
    /// The state of the node's partition is unknown, and so is the class of all that is idle.
    pub may_be_down: bool,
    /// A reservation of single cores keeps some of what is idle.
    pub is_partly_reserved: bool,
}

impl Capacity {
    /// The classes of `node` while it takes jobs and nothing on it is reserved.
    pub fn when_open(node: &Node, thresholds: Thresholds, schedules_memory: bool) -> Self {
        Self::beside_reserved(node, Reserved::default(), thresholds, schedules_memory)
    }

    /// The classes of `node` while it takes jobs on all but what is `reserved`.
    pub(super) fn beside_reserved(
        node: &Node,
        reserved: Reserved,
        thresholds: Thresholds,
        schedules_memory: bool,
    ) -> Self {
        let served_by_memory = |count: u64, each: Mebibytes| {
            if !schedules_memory || node.memory_allocated == Mebibytes::ZERO {
                return UNLIMITED;
            }
            let all_memory = node.schedulable_memory();
            units_served(node.idle_memory().0, all_memory.0, count, each.0)
        };
        let gpus = node.gpu_count();
        let open_cpus = node.idle_cpus().saturating_sub(reserved.cpus);
        let idle_cores = open_cpus / node.core_size();
        let gpus_by_cores = if node.cpus_allocated == 0 && reserved.cpus == 0 {
            UNLIMITED
        } else {
            let all_cores = node.schedulable_cpus() / node.core_size();
            units_served(idle_cores, all_cores, gpus, thresholds.cores_per_gpu.into())
        };
        let gpus_by_memory = served_by_memory(gpus, thresholds.memory_per_gpu);
        let gpu = match node.gpus_used {
            Some(used) => {
                let open = gpus
                    .saturating_sub(used.into())
                    .saturating_sub(reserved.gpus);
                Tally::split(gpus, used.into(), open, gpus_by_cores.min(gpus_by_memory))
            }
            None => Tally::all_unknown(gpus),
        };
        let gpus_lack = if gpu.stranded == 0 {
            None
        } else if gpus_by_cores <= gpus_by_memory {
            Some(Lack::Cpu)
        } else {
            Some(Lack::Memory)
        };

        let cpu = Tally::split(
            node.cpus.into(),
            node.cpus_allocated.into(),
            open_cpus,
            served_by_memory(node.schedulable_cpus(), thresholds.memory_per_cpu),
        );
        let memory_is_stranded = schedules_memory && node.cpus_allocated > 0 && idle_cores == 0;
        let memory = Tally::split(
            node.memory.0,
            node.memory_allocated.0,
            node.idle_memory().0,
            if memory_is_stranded { 0 } else { UNLIMITED },
        );
        Self {
            gpu,
            cpu,
            memory,
            closed: None,
            may_be_down: false,
            gpus_lack,
            is_partly_reserved: reserved.cpus > 0,
        }
    }

    /// These figures with nothing on offer. A node that was closed already keeps its first reason.
    pub(super) fn closed_by(self, reason: UnavailableReason) -> Self {
        Self {
            gpu: self.gpu.made_unavailable(),
            cpu: self.cpu.made_unavailable(),
            memory: self.memory.made_unavailable(),
            closed: self.closed.or(Some(reason)),
            may_be_down: false,
            gpus_lack: None,
            is_partly_reserved: false,
        }
    }

    /// These figures in a partition whose state is unknown. What is idle may or may not be on offer.
    pub(super) fn in_unknown_partition(self) -> Self {
        Self {
            gpu: self.gpu.made_unknown(),
            cpu: self.cpu.made_unknown(),
            memory: self.memory.made_unknown(),
            gpus_lack: None,
            may_be_down: self.closed.is_none(),
            ..self
        }
    }

    /// The classes of any one resource of `node`, which must be the node that this describes.
    pub fn tally(&self, resource: Resource, node: &Node, rules: &Rules) -> Tally {
        match resource {
            Resource::Gpu => self.gpu,
            Resource::Cpu => self.cpu,
            Resource::Memory => self.memory,
            Resource::Extra(index) => {
                // Another generic resource is usable wherever a CPU is.
                let usable = if self.cpu.usable > 0 { UNLIMITED } else { 0 };
                let mut sum = Tally::default();
                for gres in &node.gres {
                    if rules.extras.get(index) == Some(&gres.name) {
                        sum += self.of_gres(gres, UNLIMITED, usable);
                    }
                }
                sum
            }
        }
    }

    /// The node's GPUs by model. Where only some are usable, the first models get them.
    pub fn models<'a>(&'a self, node: &'a Node) -> impl Iterator<Item = (&'a Gres, Tally)> {
        let mut usable = self.gpu.usable;
        // The GPUs that a reservation of single cores keeps are taken from the last models.
        let mut open = if self.gpu.unknown > 0 {
            UNLIMITED
        } else {
            self.gpu.open()
        };
        node.gpus().map(move |gres| {
            let tally = self.of_gres(gres, open, usable);
            usable -= tally.usable;
            open -= tally.open();
            (gres, tally)
        })
    }

    fn of_gres(&self, gres: &Gres, open: u64, usable: u64) -> Tally {
        let Some(used) = gres.used else {
            return Tally::all_unknown(gres.total);
        };
        let open = if self.closed.is_some() { 0 } else { open };
        let tally = Tally::split(gres.total, used, open, usable);
        if self.may_be_down {
            return tally.made_unknown();
        }
        tally
    }

    /// Whether the node takes jobs and nothing runs on it.
    pub fn is_wholly_free(&self) -> bool {
        self.closed.is_none()
            && !self.may_be_down
            && !self.is_partly_reserved
            && self.cpu.used == 0
            && self.gpu.used == 0
    }

    /// A key that sorts nodes from least room to most.
    pub fn room(&self) -> impl Ord + use<> {
        (
            self.closed.is_none(),
            self.gpu.usable,
            self.gpu.stranded,
            self.cpu.usable,
            self.memory.usable,
        )
    }
}

/// For how many of a node's `count` GPUs or CPUs the `idle` amount of another resource is enough,
/// at `each` apiece. `each` is capped at an even share of `all` that the node has, so that an
/// empty node strands nothing.
fn units_served(idle: u64, all: u64, count: u64, each: u64) -> u64 {
    if each == 0 {
        return UNLIMITED;
    }
    if u128::from(each) * u128::from(count) <= u128::from(all) {
        return idle / each;
    }
    let at_even_shares = u128::from(idle) * u128::from(count) / u128::from(all.max(1));
    at_even_shares.try_into().unwrap_or(UNLIMITED)
}
