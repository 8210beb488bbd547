//! The mixes of options whose tasks Slurm lays out in ways that the model follows only in part.

use crate::{
    cluster::{Cluster, PartitionIndex},
    model::{GresBinding, MemoryRequest, Per, Request, Settings, SlurmVersion},
};

/// Whether Slurm may refuse `request` although there is room for it, or the reverse.
pub(super) fn is_in_doubt(
    cluster: &Cluster,
    request: &Request,
    partition: Option<PartitionIndex>,
) -> bool {
    if has_uneven_tasks(request) || counts_memory_by_socket(cluster, request) {
        return true;
    }
    if request.gres.is_empty() {
        return false;
    }
    (has_several_tasks(request) && counts_cpus_by_gpu(cluster, request, partition))
        || spreads_gpus_over_few_nodes(request)
        || (splits_a_core(cluster, request, partition) && needs_whole_cores(cluster, request))
}

fn has_several_tasks(request: &Request) -> bool {
    request.tasks > Some(1) || request.tasks_per_node > Some(1)
}

fn has_memory_per_cpu(request: &Request) -> bool {
    matches!(request.memory, Some(MemoryRequest::Cpu(_)))
}

fn is_from_23_02(cluster: &Cluster) -> bool {
    SlurmVersion::of(&cluster.snapshot) >= SlurmVersion::V23_02
}

fn selects_with(cluster: &Cluster, parameter: &str) -> bool {
    let settings = cluster.snapshot.settings.as_ref();
    settings.is_some_and(|settings| settings.selects_with(parameter))
}

/// Whether the job's nodes may get different numbers of tasks, or its tasks share CPUs.
fn has_uneven_tasks(request: &Request) -> bool {
    let leaves_a_node_part_full = match (request.tasks, request.tasks_per_node) {
        (Some(tasks), Some(per_node)) => !tasks.is_multiple_of(per_node),
        _ => false,
    };
    let overcommits =
        request.overcommit && (has_several_tasks(request) || !request.gres.is_empty());
    leaves_a_node_part_full || request.tasks_per_gpu.is_some() || overcommits
}

/// 26.05 can start a job whose `--mem-per-cpu` would not fit if all of its sockets' CPUs were counted.
fn counts_memory_by_socket(cluster: &Cluster, request: &Request) -> bool {
    is_from_23_02(cluster)
        && has_memory_per_cpu(request)
        && selects_with(cluster, "CR_SOCKET_MEMORY")
}

/// Whether `--cpus-per-gpu` or `DefCpuPerGPU` sets the job's CPUs.
fn counts_cpus_by_gpu(
    cluster: &Cluster,
    request: &Request,
    partition: Option<PartitionIndex>,
) -> bool {
    let settings = cluster.snapshot.settings.as_ref();
    let of_partition =
        partition.and_then(|index| cluster.partition(index).job_defaults.cpus_per_gpu);
    let of_cluster = settings.and_then(|settings| settings.job_defaults.cpus_per_gpu);
    let has_default = of_partition.or(of_cluster).is_some();
    request.cpus_per_gpu.is_some() || (request.cpus_per_task.is_none() && has_default)
}

/// Whether the job has `--gpus` and a bound on its nodes. `_eval_nodes_consec` can then overlook a
/// node that has all of the GPUs, for one that has only some.
fn spreads_gpus_over_few_nodes(request: &Request) -> bool {
    let spreads_gpus = request
        .gres
        .iter()
        .any(|gres| gres.per == Per::Job && (gres.count > 1 || has_several_tasks(request)));
    let bounds_its_nodes =
        request.tasks.is_some() || request.tasks_per_node.is_some() || request.max_nodes.is_some();
    spreads_gpus && bounds_its_nodes
}

/// Whether a task has an odd number of CPUs, on cores that have several threads.
fn splits_a_core(cluster: &Cluster, request: &Request, partition: Option<PartitionIndex>) -> bool {
    let mut nodes = cluster.nodes_of(partition).iter();
    let has_threads = nodes.any(|&node| cluster.node(node).core_size() > 1);
    has_threads && !request.cpus_per_task.unwrap_or(1).is_multiple_of(2)
}

/// Whether Slurm rounds the CPUs of a job with GRES to whole cores in a way of its own.
fn needs_whole_cores(cluster: &Cluster, request: &Request) -> bool {
    if request.tasks_per_core == Some(1) || selects_with(cluster, "CR_ONE_TASK_PER_CORE") {
        return true;
    }
    if is_from_23_02(cluster) {
        // 26.05 refuses a job with enforced binding and `--mem-per-cpu`, and takes it with `--mem`.
        return has_memory_per_cpu(request) && binds_to_gpus(cluster, request);
    }
    // This is the rounding in `gres_select_filter_sock_core`, which `nodes::quirks` follows for one node.
    has_several_tasks(request) && request.cpus_per_task > Some(1)
}

/// Whether the job may have only the cores that are near its GPUs.
pub(super) fn binds_to_gpus(cluster: &Cluster, request: &Request) -> bool {
    match request.gres_binding {
        Some(binding) => binding == GresBinding::Enforce,
        None => {
            let settings = cluster.snapshot.settings.as_ref();
            settings.is_some_and(Settings::binds_to_gpus)
        }
    }
}
