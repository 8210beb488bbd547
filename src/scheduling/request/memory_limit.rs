//! `MaxMemPerCPU` and `MaxMemPerNode`, as `_valid_pn_min_mem` applies them.

use super::{rejection::Rejection, resolved::ResolvedRequest};
use crate::{
    cluster::{Cluster, NodeIndex},
    model::{Mebibytes, MemoryRequest, Node, Request, SlurmVersion},
};

/// Holds `job` to `limit`. Slurm measures a request for a whole node by the partition's `first_node`.
/// `whole_node_cpus` is set for an exclusive job.
pub(super) fn apply(
    job: &mut ResolvedRequest,
    request: &Request,
    limit: MemoryRequest,
    first_node: Option<&Node>,
    whole_node_cpus: Option<u64>,
) -> Result<(), Rejection> {
    let is_explicit = request.memory.is_some();
    let memory = match (job.memory, first_node) {
        (None, _) => return Ok(()),
        (Some(MemoryRequest::WholeNode), Some(node)) if is_explicit => {
            MemoryRequest::Node(node.schedulable_memory())
        }
        (Some(memory), _) => memory,
    };
    match limit {
        MemoryRequest::Cpu(most) => add_cpus_for_memory(job, memory, most),
        MemoryRequest::Node(most) => match memory {
            MemoryRequest::WholeNode => job.memory = Some(limit),
            MemoryRequest::Node(each) if each > most && is_explicit => {
                return Err(Rejection::MaxMemory(limit));
            }
            MemoryRequest::Cpu(each)
                if each * whole_node_cpus.unwrap_or(cpus_on_fullest_node(job)) > most =>
            {
                return Err(Rejection::MaxMemory(limit));
            }
            _ => {}
        },
        MemoryRequest::Gpu(_) | MemoryRequest::WholeNode => {}
    }
    Ok(())
}

/// Past `MaxMemPerCPU`, Slurm gives the job more CPUs instead of refusing it.
fn add_cpus_for_memory(job: &mut ResolvedRequest, memory: MemoryRequest, most_per_cpu: Mebibytes) {
    let cpus_for = |amount: Mebibytes| amount.0.div_ceil(most_per_cpu.0.max(1));
    match memory {
        MemoryRequest::Cpu(each) if each > most_per_cpu => {
            let factor = cpus_for(each);
            job.cpus_per_task = job.cpus_per_task.saturating_mul(factor);
            job.memory = Some(MemoryRequest::Cpu(Mebibytes(each.0.div_ceil(factor))));
        }
        MemoryRequest::Node(each) => {
            job.min_cpus_per_node = job.min_cpus_per_node.max(cpus_for(each))
        }
        _ => {}
    }
}

/// The CPUs that an exclusive job is taken to have on each of a partition's `nodes`. That is those of
/// the first in 22.05 (`_cpus_per_node_part`), and of the largest from 24.11 (`max_cpu_cnt`).
pub(super) fn cpus_of_a_whole_node(cluster: &Cluster, nodes: &[NodeIndex]) -> Option<u64> {
    let mut cpus = nodes
        .iter()
        .map(|&node| cluster.node(node).schedulable_cpus());
    if SlurmVersion::of(&cluster.snapshot) < SlurmVersion::V24_11 {
        cpus.next()
    } else {
        cpus.max()
    }
}

fn cpus_on_fullest_node(job: &ResolvedRequest) -> u64 {
    let spread_evenly = job.tasks.unwrap_or(1).div_ceil(job.max_nodes);
    let tasks = job.least_tasks_on_a_node().max(spread_evenly);
    job.cpus_per_task.saturating_mul(tasks)
}
