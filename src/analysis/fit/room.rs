//! What is free on a node: now, after some jobs have ended, or with none on it.

use crate::model::{Gres, Mebibytes, Node};

/// Kinds of GRES on one node beyond this many are taken to be always in use.
pub const KINDS: usize = 8;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Room {
    pub cpus: u64,
    pub memory: Mebibytes,
    /// Over all models.
    pub gpus: u64,
    /// By the node's own list of GRES. For shards and MPS, on the best single GPU.
    pub gres: [u64; KINDS],
    /// No job is on it.
    pub empty: bool,
}

/// How many shares one GPU of `node` is cut into.
fn shares_per_gpu(node: &Node, share: &Gres) -> u64 {
    let of_model = node
        .gpus()
        .find(|gpu| share.model.is_some() && gpu.model == share.model);
    share.total / of_model.map_or(node.gpu_count(), |gpu| gpu.total).max(1)
}

impl Room {
    pub fn now(node: &Node) -> Self {
        let free = |gres: &Gres| match gres.free_on_one_gpu {
            _ if gres.no_consume => gres.total,
            Some(free) => free,
            None => node.surely_idle(gres),
        };
        Self {
            cpus: node.idle_cpus(),
            memory: node.idle_memory(),
            gpus: node.idle_gpus().unwrap_or(0),
            gres: std::array::from_fn(|kind| node.gres.get(kind).map_or(0, free)),
            empty: node.cpus_allocated == 0,
        }
    }

    pub fn when_empty(node: &Node) -> Self {
        let all = |gres: &Gres| {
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
            gres: std::array::from_fn(|kind| node.gres.get(kind).map_or(0, all)),
            empty: true,
        }
    }

    /// Gives back what a job held. Which model its GPUs were is known only on a node with one.
    pub fn release(&mut self, node: &Node, gpus: u64, cpus: u64, memory: Mebibytes) {
        let all = Self::when_empty(node);
        self.cpus = (self.cpus + cpus).min(all.cpus);
        self.memory = (self.memory + memory).min(all.memory);
        self.gpus = (self.gpus + gpus).min(all.gpus);
        for (kind, gres) in node
            .gres
            .iter()
            .enumerate()
            .take(KINDS)
            .filter(|(_, gres)| gres.is_gpu())
        {
            self.gres[kind] = self.gres[kind].max(gres.total.saturating_sub(all.gpus - self.gpus));
        }
    }

    /// Takes what a job would hold.
    pub fn take(&mut self, node: &Node, gpus: u64, cpus: u64, memory: Mebibytes) {
        self.cpus = self.cpus.saturating_sub(cpus);
        self.memory = self.memory - memory;
        self.gpus = self.gpus.saturating_sub(gpus);
        self.empty = false;
        for (kind, _) in node
            .gres
            .iter()
            .enumerate()
            .take(KINDS)
            .filter(|(_, gres)| gres.is_gpu())
        {
            self.gres[kind] = self.gres[kind].saturating_sub(gpus);
        }
    }
}
