//! What is free on a node: now, after some jobs have started or ended, or with no job on it.

use crate::model::{Gres, GresRequest, Mebibytes, Node};

/// A node's GRES entries beyond this many are taken to be always in use.
const MAX_GRES_ENTRIES: usize = 8;

/// What a job holds, or would hold, on one node.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Amounts {
    pub gpus: u64,
    pub cpus: u64,
    pub memory: Mebibytes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FreeResources {
    pub cpus: u64,
    pub memory: Mebibytes,
    /// The GPUs of all models together.
    pub gpus: u64,
    /// One count for each of the node's GRES entries. Shards and MPS are those of the best single GPU.
    gres: [u64; MAX_GRES_ENTRIES],
    /// No job is on the node.
    pub is_empty: bool,
    /// The CPUs of the jobs that have been placed on the node since the snapshot.
    pub cpus_newly_taken: u64,
    /// What the `MaxCPUsPerNode` of one job's partition leaves to it.
    pub cpus_under_cap: u64,
}

impl FreeResources {
    /// What the snapshot shows as free on `node`.
    pub fn as_observed(node: &Node) -> Self {
        let free_count = |gres: &Gres| {
            if gres.no_consume {
                return gres.total;
            }
            gres.free_on_one_gpu
                .unwrap_or_else(|| node.surely_idle(gres))
        };
        Self {
            cpus: node.idle_cpus(),
            memory: node.idle_memory(),
            gpus: node.idle_gpus().unwrap_or(0),
            gres: for_each_entry(node, free_count),
            is_empty: node.cpus_allocated == 0,
            cpus_newly_taken: 0,
            cpus_under_cap: u64::MAX,
        }
    }

    /// What is free on `node` with no job on it.
    pub fn when_empty(node: &Node) -> Self {
        let whole_count = |gres: &Gres| {
            if gres.is_share() {
                shares_per_gpu(node, gres)
            } else {
                gres.total
            }
        };
        Self {
            cpus: node.schedulable_cpus(),
            memory: node.schedulable_memory(),
            gpus: node.gpu_count(),
            gres: for_each_entry(node, whole_count),
            is_empty: true,
            cpus_newly_taken: 0,
            cpus_under_cap: u64::MAX,
        }
    }

    /// What is free of the node's GRES entry at `position`.
    pub fn of_gres(&self, position: usize) -> u64 {
        self.gres.get(position).copied().unwrap_or(0)
    }

    /// Gives back what a job held. The model of its GPUs is unknown, so each model gains only
    /// what must be free of it.
    pub fn give_back(&mut self, node: &Node, held: Amounts) {
        let all_gpus = node.gpu_count();
        self.cpus = (self.cpus + held.cpus).min(node.schedulable_cpus());
        self.memory = (self.memory + held.memory).min(node.schedulable_memory());
        self.gpus = (self.gpus + held.gpus).min(all_gpus);
        let gpus_in_use = all_gpus - self.gpus;
        for (free, gres) in self.gres.iter_mut().zip(&node.gres) {
            if gres.is_gpu() {
                *free = (*free).max(gres.total.saturating_sub(gpus_in_use));
            }
        }
    }

    /// Takes `count` of a GRES other than GPUs, from the first of the node's entries that has them.
    pub fn take_other_gres(&mut self, node: &Node, wanted: &GresRequest, count: u64) {
        for (free, gres) in self.gres.iter_mut().zip(&node.gres) {
            let is_wanted =
                gres.name == wanted.name && (wanted.model.is_none() || wanted.model == gres.model);
            if is_wanted && !gres.no_consume && *free >= count {
                *free -= count;
                return;
            }
        }
    }

    /// Takes what a job would hold.
    pub fn take(&mut self, node: &Node, needed: Amounts) {
        self.withhold(node, needed);
        self.is_empty = false;
        self.cpus_newly_taken = self.cpus_newly_taken.saturating_add(needed.cpus);
    }

    /// Takes `needed` out of what is free. The GPUs could be of any model, so each model loses them.
    pub fn withhold(&mut self, node: &Node, needed: Amounts) {
        self.cpus = self.cpus.saturating_sub(needed.cpus);
        self.memory = self.memory - needed.memory;
        self.gpus = self.gpus.saturating_sub(needed.gpus);
        for (free, gres) in self.gres.iter_mut().zip(&node.gres) {
            if gres.is_gpu() {
                *free = free.saturating_sub(needed.gpus);
            }
        }
    }
}

fn for_each_entry(node: &Node, count: impl Fn(&Gres) -> u64) -> [u64; MAX_GRES_ENTRIES] {
    std::array::from_fn(|position| node.gres.get(position).map_or(0, &count))
}

/// How many shares one GPU of `node` is cut into.
fn shares_per_gpu(node: &Node, share: &Gres) -> u64 {
    let shared_model = node
        .gpus()
        .find(|gpu| share.model.is_some() && gpu.model == share.model);
    let shared_gpus = shared_model.map_or(node.gpu_count(), |gpu| gpu.total);
    share.total / shared_gpus.max(1)
}
