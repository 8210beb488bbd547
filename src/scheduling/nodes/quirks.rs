//! Jobs with GRES that Slurm fails to place on a hyperthreaded node, although the node has room.

use super::{free::FreeResources, shortfall::Shortfall};
use crate::{
    model::{MemoryRequest, Node, SlurmVersion},
    scheduling::request::ResolvedRequest,
};

/// Checks that none of these keeps `job` off `node` while it has `free`.
pub(super) fn check(
    job: &ResolvedRequest,
    node: &Node,
    free: &FreeResources,
) -> Result<(), Shortfall> {
    let is_exposed = job.uses_cons_tres
        && node.core_size() > 1
        && !job.gres.is_empty()
        && job.cpus_per_gpu == 0
        && !job.whole_nodes
        && !job.one_thread_per_core
        && !job.cpus_per_task.is_multiple_of(node.core_size());
    if !is_exposed {
        return Ok(());
    }
    if job.binds_to_gpus && job.tasks_per_core == Some(1) && fails_on_bound_cores(job, node, free) {
        return Err(Shortfall::OddCpusWithBinding);
    }
    if job.version < SlurmVersion::V23_02 && fails_on_odd_cpus(job, node, free) {
        return Err(Shortfall::OddCpusPerTask);
    }
    Ok(())
}

/// The CPUs that `can_job_run_on_node` finds for `job` on a node with `cpus` idle. Under a request
/// for memory per CPU, it rounds them down to whole tasks.
fn cpus_found(job: &ResolvedRequest, node: &Node, free: &FreeResources, cpus: u64) -> u64 {
    let core = node.core_size();
    let mut found = cpus;
    if job.tasks_per_core == Some(1) {
        let cpus_in_whole_cores = job.cpus_per_task.next_multiple_of(core);
        let left_over = cpus % cpus_in_whole_cores;
        found = cpus / cpus_in_whole_cores * job.cpus_per_task + left_over;
    }
    if let Some(MemoryRequest::Cpu(each)) = job.memory {
        let with_memory = free.memory.0 / each.0.max(1) / core * core;
        found = found.min(with_memory) / job.cpus_per_task * job.cpus_per_task;
    }
    found
}

/// Before 23.02, `gres_select_filter_sock_core` trims the CPUs found by whole cores. Starting from
/// an odd number, it ends one CPU short of an even need. `_job_test` tries this first as if all
/// cores were idle, and gives up if that fails.
fn fails_on_odd_cpus(job: &ResolvedRequest, node: &Node, free: &FreeResources) -> bool {
    let core = node.core_size();
    let has_fixed_tasks = job.tasks_per_node.is_some() || job.max_nodes == 1;
    let cpus_needed = job
        .least_tasks_on_a_node()
        .saturating_mul(job.cpus_per_task);
    let starts_odd = |cpus| !cpus_found(job, node, free, cpus).is_multiple_of(core);
    has_fixed_tasks
        && job.tasks_per_core != Some(1)
        && cpus_needed.is_multiple_of(core)
        && (starts_odd(node.schedulable_cpus()) || starts_odd(free.cpus))
}

/// With enforced binding, `gres_filter_sock_core` wants the CPUs found to cover the whole cores of
/// the most tasks that the node could run. With one task to a core they leave out each task's spare
/// thread, so only a job with few enough tasks passes. In 22.05, `_select_cores` does not let
/// `--ntasks` bound that number.
fn fails_on_bound_cores(job: &ResolvedRequest, node: &Node, free: &FreeResources) -> bool {
    let found = cpus_found(job, node, free, free.cpus);
    let mut most_tasks = found / job.cpus_per_task;
    if let Some(per_node) = job.tasks_per_node {
        most_tasks = per_node;
    } else if let Some(tasks) = job.tasks
        && (job.version >= SlurmVersion::V23_02 || job.has_gpus_per_task())
    {
        most_tasks = most_tasks.min(tasks);
    }
    most_tasks.saturating_mul(job.cpus_per_task.next_multiple_of(node.core_size())) > found
}
