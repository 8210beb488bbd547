//! What each running job holds on each of its nodes.
//!
//! squeue gives only a job's totals, so its share of one node among several is inferred.

use super::Analysis;
use crate::model::{Mebibytes, Node};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Holding {
    pub job: usize,
    pub gpus: u64,
    pub cpus: u64,
    pub memory: Mebibytes,
    /// The job has several nodes.
    pub estimated: bool,
}

pub(super) fn of_every_node(analysis: &Analysis) -> Vec<Vec<Holding>> {
    let snapshot = &analysis.snapshot;
    let mut holdings = vec![Vec::new(); snapshot.nodes.len()];
    for (index, job) in snapshot.known_jobs().iter().enumerate().filter(|(_, job)| job.holds_resources()) {
        let nodes = analysis.nodes_in(job.nodes.as_ref());
        let (count, gpus, memory) =
            (u64::from(job.node_count).max(nodes.len() as u64).max(1), job.gpus(), job.memory());
        for &at in &nodes {
            let node = &snapshot.nodes[at];
            holdings[at].push(Holding {
                job: index,
                // An exclusive job has every GPU of its nodes, asked for or not.
                gpus: if job.exclusive { u64::MAX } else { gpus.div_ceil(count) }.min(node.gpu_count()),
                cpus: u64::from(job.cpus).div_ceil(count).min(node.cpus.into()),
                memory: Mebibytes(memory.0 / count).min(node.memory),
                estimated: count > 1,
            });
        }
    }
    if !snapshot.queue_is_partial {
        for (node, holdings) in snapshot.nodes.iter().zip(&mut holdings) {
            settle(node, holdings);
        }
    }
    holdings
}

/// Where one share alone is inferred, it is what the node reports less the others.
fn settle(node: &Node, holdings: &mut [Holding]) {
    let exact = || holdings.iter().filter(|holding| !holding.estimated);
    if exact().count() + 1 != holdings.len() {
        return;
    }
    let cpus = u64::from(node.cpus_allocated).saturating_sub(exact().map(|holding| holding.cpus).sum());
    let memory = node.memory_allocated - exact().map(|holding| holding.memory).sum();
    let gpus = node.gpus_used.map(|used| u64::from(used).saturating_sub(exact().map(|holding| holding.gpus).sum()));
    if let Some(holding) = holdings.iter_mut().find(|holding| holding.estimated && cpus > 0) {
        holding.cpus = cpus;
        holding.memory = memory;
        holding.gpus = gpus.filter(|_| holding.gpus > 0).unwrap_or(holding.gpus);
    }
}
