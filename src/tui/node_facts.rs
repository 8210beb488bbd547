//! What the views say about one node beyond its classes. Each function looks only at that node.

use crate::{
    analysis::Analysis,
    capacity::Capacity,
    cluster::NodeIndex,
    model::{Mebibytes, Node, Resource, Snapshot, Time},
    report::{Line, Tone, words},
};

/// Usable GPUs are flagged when they have less than one part in this many of their share of the
/// node's memory or CPUs.
const TOO_LITTLE_BELOW: u64 = 4;

/// When a node will have no job, if its jobs run as long as Slurm lets them. The soonest sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Emptying {
    Now,
    At(Time),
    /// One of its jobs has no limit, or is suspended.
    NoLimit,
    /// Some of its jobs cannot be seen.
    Unknown,
}

impl Emptying {
    pub fn of(analysis: &Analysis, index: NodeIndex) -> Self {
        let node = analysis.node(index);
        let holdings = analysis.cluster.holdings_with_suspended(index);
        let held: u64 = holdings.iter().map(|holding| holding.cpus).sum();
        let may_hide_jobs = holdings.is_empty() || analysis.snapshot().queue_is_partial;
        if may_hide_jobs && held < node.cpus_allocated.into() {
            return Self::Unknown;
        }
        let mut last = Self::Now;
        for holding in holdings {
            let job = analysis.job(holding.job);
            match analysis.cluster.latest_end(job) {
                Some(end) if !job.is_suspended() => last = last.max(Self::At(end)),
                _ => return Self::NoLimit,
            }
        }
        last
    }

    /// `6h`, for a column headed "empty in".
    pub fn brief(self, snapshot: &Snapshot) -> Line {
        match self {
            Self::Now => Line::of("now", Tone::Dim),
            Self::At(time) => words::duration(time.since(snapshot.taken)).into(),
            Self::NoLimit => Line::of("no limit", Tone::Dim),
            Self::Unknown => Line::of("?", Tone::Warn),
        }
    }
}

/// A GPU node goes by its GPUs, and any other by its CPUs.
pub fn main_resource(node: &Node) -> Resource {
    if node.gpu_count() > 0 {
        Resource::Gpu
    } else {
        Resource::Cpu
    }
}

/// What a node's usable GPUs have far too little of, and how much of it is left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Leftover {
    Memory(Mebibytes),
    Cpus(u64),
}

/// How many of a node's usable GPUs have a fair part of its memory and CPUs.
#[derive(Clone, Copy, Debug)]
pub struct UsableGpus {
    pub well_supplied: u64,
    /// Set if that is not all of them.
    pub too_little: Option<Leftover>,
}

impl UsableGpus {
    pub fn of(snapshot: &Snapshot, node: &Node, capacity: &Capacity) -> Self {
        let usable = capacity.gpu.usable;
        if usable == 0 {
            return Self {
                well_supplied: 0,
                too_little: None,
            };
        }
        let served = |idle: u64, all: u64| {
            (idle * TOO_LITTLE_BELOW).saturating_mul(capacity.gpu.total()) / all.max(1)
        };
        let mut by_memory = u64::MAX;
        if snapshot.schedules_memory() && node.memory_allocated > Mebibytes::ZERO {
            by_memory = served(node.idle_memory().0, node.schedulable_memory().0);
        }
        let mut by_cpus = u64::MAX;
        if node.cpus_allocated > 0 {
            by_cpus = served(node.idle_cpus(), node.schedulable_cpus());
        }
        let gpus = usable.min(by_memory).min(by_cpus);
        let too_little = if gpus == usable {
            None
        } else if by_memory <= by_cpus {
            Some(Leftover::Memory(node.idle_memory()))
        } else {
            Some(Leftover::Cpus(node.idle_cpus()))
        };
        Self {
            well_supplied: gpus,
            too_little,
        }
    }
}

impl Leftover {
    /// `25G` or `2 CPUs`.
    pub fn amount(self) -> String {
        match self {
            Self::Memory(memory) => memory.to_string(),
            Self::Cpus(cpus) => words::count(cpus, "CPU"),
        }
    }
}
