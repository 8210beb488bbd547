//! What each running job holds on each of its nodes.
//!
//! squeue gives only a job's totals, so its share of one node among several is inferred. So are
//! the GPUs of a job that asked for them per socket.

use super::Analysis;
use crate::model::{Job, Mebibytes, Node};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Holding {
    pub job: usize,
    pub gpus: u64,
    pub cpus: u64,
    pub memory: Mebibytes,
    /// Some of this is inferred.
    pub estimated: bool,
    on_several_nodes: bool,
}

/// On each node, the suspended jobs come last.
pub(super) fn of_every_node(analysis: &Analysis) -> Vec<Vec<Holding>> {
    let snapshot = &analysis.snapshot;
    let mut holdings = vec![Vec::new(); snapshot.nodes.len()];
    let jobs = |which: fn(&Job) -> bool| {
        snapshot
            .known_jobs()
            .iter()
            .enumerate()
            .filter(move |(_, job)| which(job))
    };
    for (index, job) in jobs(Job::holds_resources).chain(jobs(Job::is_suspended)) {
        let nodes = analysis.nodes_in(job.nodes.as_ref());
        let (count, gpus, memory) = (
            u64::from(job.node_count).max(nodes.len() as u64).max(1),
            job.gpus(),
            job.memory(),
        );
        for &at in &nodes {
            let node = &snapshot.nodes[at];
            holdings[at].push(Holding {
                job: index,
                // An exclusive job has every GPU of its nodes, asked for or not.
                gpus: if job.exclusive {
                    u64::MAX
                } else {
                    gpus.div_ceil(count)
                }
                .min(node.gpu_count()),
                cpus: if job.is_suspended() {
                    0
                } else {
                    u64::from(job.cpus).div_ceil(count).min(node.cpus.into())
                },
                memory: Mebibytes(memory.0 / count).min(node.memory),
                estimated: count > 1 || job.gpus_are_inferred(),
                on_several_nodes: count > 1,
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

/// The one holding that is `inferred`, and the others, if there is just one.
fn sole(
    holdings: &[Holding],
    inferred: fn(&Holding) -> bool,
) -> Option<(usize, impl Iterator<Item = &Holding> + Clone)> {
    let (at, others) = (
        holdings.iter().position(inferred)?,
        holdings.iter().filter(move |holding| !inferred(holding)),
    );
    (others.clone().count() + 1 == holdings.len()).then_some((at, others))
}

/// Where one share alone is inferred, it is what the node reports less the others.
fn settle(node: &Node, holdings: &mut [Holding]) {
    let rest = sole(holdings, |holding| holding.on_several_nodes).map(|(at, others)| {
        let cpus = u64::from(node.cpus_allocated)
            .saturating_sub(others.clone().map(|holding| holding.cpus).sum());
        (
            at,
            cpus,
            node.memory_allocated - others.map(|holding| holding.memory).sum(),
        )
    });
    if let Some((at, cpus @ 1.., memory)) = rest {
        (holdings[at].cpus, holdings[at].memory) = (cpus, memory);
    }
    // A GPU that is shared out counts as used, yet is in no job's holding.
    let used = node.gpus_used.filter(|_| {
        !node
            .gres
            .iter()
            .any(|gres| gres.is_share() && gres.used > Some(0))
    });
    let rest = sole(holdings, |holding| holding.estimated && holding.gpus > 0)
        .zip(used)
        .map(|((at, others), used)| {
            (
                at,
                u64::from(used).saturating_sub(others.map(|holding| holding.gpus).sum()),
            )
        });
    if let Some((at, gpus @ 1..)) = rest {
        holdings[at].gpus = gpus;
    }
}
