//! The largest single-node job that fits, and how many of each common size do.

use super::Capacity;
use crate::model::{Gres, Mebibytes, Name, Node};

/// How many single-node jobs of each size fit at once.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Ladder {
    /// By [`Self::GPU_SIZES`].
    pub gpu_jobs: [u64; 4],
    /// A quarter of a node, a half, and a whole one.
    pub node_shares: [u64; 3],
}

impl Ladder {
    pub const GPU_SIZES: [u64; 4] = [1, 2, 4, 8];

    pub(super) fn add_gpus(&mut self, usable: u64) {
        for (jobs, size) in self.gpu_jobs.iter_mut().zip(Self::GPU_SIZES) {
            *jobs += usable / size;
        }
    }

    pub(super) fn add_cpus(&mut self, node: &Node, capacity: &Capacity) {
        for (jobs, parts) in self.node_shares.iter_mut().zip([4, 2, 1]) {
            *jobs += (capacity.cpu.usable / (node.schedulable_cpus() / parts).max(1)).min(parts);
        }
    }
}

/// The most that one job can have on one node.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Largest {
    pub node: usize,
    pub gpus: u64,
    pub model: Option<Name>,
    pub cpus: u64,
    pub memory: Mebibytes,
}

impl Largest {
    /// Keeps in `best` the larger of it and this node's offer of `gpus`, or else of CPUs.
    pub(super) fn consider(
        best: &mut Option<Self>,
        node: usize,
        capacity: &Capacity,
        gpus: Option<(u64, Option<&Gres>)>,
    ) {
        let count = gpus.map_or(0, |(count, _)| count);
        let cpus = if gpus.is_some() {
            capacity.cpu.open()
        } else {
            capacity.cpu.usable
        };
        let size = (count, cpus, Mebibytes(capacity.memory.usable));
        let offers = if gpus.is_some() { count > 0 } else { cpus > 0 };
        if offers
            && best
                .as_ref()
                .is_none_or(|best| size > (best.gpus, best.cpus, best.memory))
        {
            let model = gpus.and_then(|(_, gres)| gres?.model.clone());
            *best = Some(Self {
                node,
                gpus: count,
                model,
                cpus,
                memory: size.2,
            });
        }
    }
}
