//! The largest single-node job that fits, and how many jobs of each common size do.

use super::node::Capacity;
use crate::{
    cluster::NodeIndex,
    model::{Mebibytes, Name, Node},
};

/// How many single-node jobs of each size fit at once.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Ladder {
    /// One count for each of [`Self::GPU_SIZES`].
    pub gpu_jobs: [u64; 4],
    /// The counts for a quarter of a node, a half, and a whole one.
    pub node_shares: [u64; 3],
}

impl Ladder {
    pub const GPU_SIZES: [u64; 4] = [1, 2, 4, 8];
    const SHARES_PER_NODE: [u64; 3] = [4, 2, 1];

    /// Adds the jobs that fit in the `usable` GPUs of one node.
    pub(super) fn add_gpus(&mut self, usable: u64) {
        for (jobs, size) in self.gpu_jobs.iter_mut().zip(Self::GPU_SIZES) {
            *jobs += usable / size;
        }
    }

    /// Adds the jobs that fit in the usable CPUs of `node`.
    pub(super) fn add_cpus(&mut self, node: &Node, capacity: &Capacity) {
        for (jobs, shares) in self.node_shares.iter_mut().zip(Self::SHARES_PER_NODE) {
            let cpus_per_share = (node.schedulable_cpus() / shares).max(1);
            *jobs += (capacity.cpu.usable / cpus_per_share).min(shares);
        }
    }
}

/// The most that one job can have on one node.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Largest {
    pub node: NodeIndex,
    pub gpus: u64,
    pub model: Option<Name>,
    pub cpus: u64,
    pub memory: Mebibytes,
}

impl Largest {
    /// The largest job with `gpus` of `model` on `node`.
    pub(super) fn with_gpus(
        node: NodeIndex,
        capacity: &Capacity,
        gpus: u64,
        model: Option<&Name>,
    ) -> Self {
        Self {
            node,
            gpus,
            model: model.cloned(),
            cpus: capacity.cpu.open(),
            memory: Mebibytes(capacity.memory.usable),
        }
    }

    /// The largest job without GPUs on `node`.
    pub(super) fn without_gpus(node: NodeIndex, capacity: &Capacity) -> Self {
        Self {
            cpus: capacity.cpu.usable,
            ..Self::with_gpus(node, capacity, 0, None)
        }
    }

    /// Puts this job in `best` if it is the larger one: by GPUs, then CPUs, then memory.
    pub(super) fn keep_if_larger(&self, best: &mut Option<Self>) {
        let size = |job: &Self| (job.gpus, job.cpus, job.memory);
        if best.as_ref().is_none_or(|best| size(self) > size(best)) {
            *best = Some(self.clone());
        }
    }
}
