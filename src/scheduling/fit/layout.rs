//! The mixes of options whose tasks Slurm lays out in ways that the model follows only in part.

use crate::{
    cluster::{Cluster, PartitionIndex},
    model::{Per, Request},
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
    if request.gres.is_empty() {
        return false;
    }
    let settings = cluster.snapshot.settings.as_ref();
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
    let rounds_badly = SlurmVersion::of(&cluster.snapshot) < SlurmVersion::V23_02
        && has_several_tasks
        && cpus_per_task > 1;
    has_threads && !cpus_per_task.is_multiple_of(2) && (one_task_per_core || rounds_badly)
}
