//! The mixes of options whose tasks Slurm lays out in ways that the model follows only in part.

use crate::{
    cluster::{Cluster, PartitionIndex},
    model::{GresBinding, MemoryRequest, Per, Request, Settings},
    scheduling::version::SlurmVersion,
};

/// Whether Slurm may refuse `request` although there is room for it, or the reverse.
pub(super) fn is_in_doubt(
    cluster: &Cluster,
    request: &Request,
    partition: Option<PartitionIndex>,
) -> bool {
    let most_tasks = request.tasks.max(request.tasks_per_node);
    let has_several_tasks = most_tasks.is_some_and(|tasks| tasks > 1);
    let leaves_a_node_part_full = request
        .tasks
        .zip(request.tasks_per_node)
        .is_some_and(|(tasks, per_node)| !tasks.is_multiple_of(per_node));
    if leaves_a_node_part_full
        || request.tasks_per_gpu.is_some()
        || (request.overcommit && (has_several_tasks || !request.gres.is_empty()))
    {
        return true;
    }
    let settings = cluster.snapshot.settings.as_ref();
    let is_recent = SlurmVersion::of(&cluster.snapshot) >= SlurmVersion::V23_02;
    let has_memory_per_cpu = matches!(request.memory, Some(MemoryRequest::Cpu(_)));
    // 26.05 can start a job whose memory would not fit if all of its sockets' CPUs were counted.
    let allocates_sockets =
        settings.is_some_and(|settings| settings.selects_with("CR_SOCKET_MEMORY"));
    if is_recent && has_memory_per_cpu && allocates_sockets {
        return true;
    }
    if request.gres.is_empty() {
        return false;
    }
    let defaults = [
        partition.map(|index| cluster.partition(index).job_defaults),
        settings.map(|settings| settings.job_defaults),
    ];
    let has_default_cpus_per_gpu = defaults
        .iter()
        .flatten()
        .any(|defaults| defaults.cpus_per_gpu.is_some());
    let counts_cpus_by_gpu = request.cpus_per_gpu.is_some()
        || (request.cpus_per_task.is_none() && has_default_cpus_per_gpu);
    let spreads_gpus = request
        .gres
        .iter()
        .any(|gres| gres.per == Per::Job && (gres.count > 1 || has_several_tasks));
    // `_eval_nodes_consec` can overlook a node that has all of `--gpus`, for one that has only some.
    let bounds_its_nodes = most_tasks.is_some() || request.max_nodes.is_some();
    if (has_several_tasks && counts_cpus_by_gpu) || (spreads_gpus && bounds_its_nodes) {
        return true;
    }

    let mut nodes = cluster.nodes_of(partition).iter();
    let has_threads = nodes.any(|&node| cluster.node(node).core_size() > 1);
    let one_task_per_core = request.tasks_per_core == Some(1)
        || settings.is_some_and(|settings| settings.selects_with("CR_ONE_TASK_PER_CORE"));
    let cpus_per_task = request.cpus_per_task.unwrap_or(1);
    // This is the rounding in `gres_select_filter_sock_core`, which `nodes::quirks` follows for one node.
    let rounds_badly = !is_recent && has_several_tasks && cpus_per_task > 1;
    // 26.05 refuses such a job at submission, though it takes the same with `--mem`.
    let binds_with_memory_per_cpu =
        is_recent && has_memory_per_cpu && binds_to_gpus(cluster, request);
    let splits_a_core = has_threads && !cpus_per_task.is_multiple_of(2);
    splits_a_core && (one_task_per_core || rounds_badly || binds_with_memory_per_cpu)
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
