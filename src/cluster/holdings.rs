//! What each running job holds on each of its nodes.
//!
//! squeue gives only a job's totals, so its share of one node among several is inferred. So are
//! the GPUs of a job that asked for them per socket.

use super::index::{JobIndex, NodeIndex, PerNode};
use crate::model::{Job, Mebibytes, MemoryRequest, Name, Node, Snapshot};

/// One job's share of one node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Holding {
    pub job: JobIndex,
    pub gpus: u64,
    pub cpus: u64,
    pub memory: Mebibytes,
    /// Some of these amounts are inferred.
    pub estimated: bool,
    on_several_nodes: bool,
}

impl Holding {
    /// An even share of `job`, which runs on `node_count` nodes.
    fn even_share(index: JobIndex, job: &Job, node_count: u64, node: &Node) -> Self {
        // An exclusive job has every GPU of its nodes, whether or not it asked for them.
        let gpus = if job.exclusive {
            node.gpu_count()
        } else {
            job.gpus().div_ceil(node_count)
        };
        let cpus = if job.is_suspended() {
            0
        } else {
            u64::from(job.cpus).div_ceil(node_count)
        };
        Self {
            job: index,
            gpus: gpus.min(node.gpu_count()),
            cpus: cpus.min(node.cpus.into()),
            memory: Mebibytes(job.memory().0 / node_count).min(node.memory),
            estimated: node_count > 1 || job.gpus_are_inferred(),
            on_several_nodes: node_count > 1,
        }
    }
}

/// The holdings on each node, with those of suspended jobs last. `nodes_in` looks up a hostlist.
pub(super) fn of_every_node(
    snapshot: &Snapshot,
    nodes_in: impl Fn(Option<&Name>) -> Vec<NodeIndex>,
) -> PerNode<Vec<Holding>> {
    let mut holdings = vec![Vec::new(); snapshot.nodes.len()];
    let jobs = (0..).map(JobIndex).zip(snapshot.known_jobs());
    let running = jobs.clone().filter(|(_, job)| job.holds_resources());
    let suspended = jobs.filter(|(_, job)| job.is_suspended());
    for (index, job) in running.chain(suspended) {
        let nodes = nodes_in(job.nodes.as_ref());
        let node_count = u64::from(job.node_count).max(nodes.len() as u64).max(1);
        for NodeIndex(position) in nodes {
            let node = &snapshot.nodes[position];
            // Most nodes have one or two jobs, and a list would otherwise start with room for four.
            if holdings[position].is_empty() {
                holdings[position].reserve_exact(1);
            }
            holdings[position].push(Holding::even_share(index, job, node_count, node));
        }
    }
    if !snapshot.queue_is_partial {
        for (node, holdings) in snapshot.nodes.iter().zip(&mut holdings) {
            correct_cpus_and_memory(node, holdings, snapshot.known_jobs());
            correct_gpus(node, holdings);
        }
    }
    holdings.into_iter().collect()
}

/// The position of the holding that `is_inferred`, if there is exactly one.
fn only_inferred(holdings: &[Holding], is_inferred: fn(&Holding) -> bool) -> Option<usize> {
    let first = holdings.iter().position(is_inferred)?;
    let last = holdings.iter().rposition(is_inferred)?;
    (first == last).then_some(first)
}

/// Where only one job's CPUs and memory are inferred, they are what the node reports as allocated
/// less what the other jobs hold.
fn correct_cpus_and_memory(node: &Node, holdings: &mut [Holding], jobs: &[Job]) {
    let Some(inferred) = only_inferred(holdings, |holding| holding.on_several_nodes) else {
        return;
    };
    let mut cpus = u64::from(node.cpus_allocated);
    let mut memory = node.memory_allocated;
    for other in holdings.iter().filter(|other| !other.on_several_nodes) {
        cpus = cpus.saturating_sub(other.cpus);
        memory = memory - other.memory;
    }
    // A remainder that the job cannot have is partly that of a job which has just left the queue.
    let job = &jobs[holdings[inferred].job.0];
    let most_cpus = job.cpus.saturating_sub(job.node_count.saturating_sub(1));
    let most_memory = match job.memory_request {
        Some(MemoryRequest::Node(each)) => each,
        _ if job.memory() == Mebibytes::ZERO => node.memory,
        _ => job.memory(),
    };
    if cpus > 0 && cpus <= most_cpus.into() && memory <= most_memory {
        holdings[inferred].cpus = cpus;
        holdings[inferred].memory = memory;
    }
}

/// Where only one job's GPUs are inferred, they are the node's used GPUs less those of the others.
fn correct_gpus(node: &Node, holdings: &mut [Holding]) {
    // A GPU whose shards are in use counts as used, yet it is in no job's holding.
    let shares_are_in_use = node
        .gres
        .iter()
        .any(|gres| gres.is_share() && gres.used > Some(0));
    if shares_are_in_use {
        return;
    }
    let inferred = only_inferred(holdings, |holding| holding.estimated && holding.gpus > 0);
    let (Some(inferred), Some(used)) = (inferred, node.gpus_used) else {
        return;
    };
    let held: u64 = holdings.iter().map(|holding| holding.gpus).sum();
    let gpus = u64::from(used).saturating_sub(held - holdings[inferred].gpus);
    if gpus > 0 {
        holdings[inferred].gpus = gpus;
    }
}
