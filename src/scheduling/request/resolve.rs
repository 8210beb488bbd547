//! Completes a request with the defaults of a partition and of the cluster.

use super::{
    memory_limit, node_count,
    partition_limits::PartitionLimits,
    rejection::{Contradiction, Rejection},
    resolved::ResolvedRequest,
};
use crate::{
    cluster::{Cluster, NodeIndex, PartitionIndex},
    model::{
        GresBinding, GresRequest, JobDefaults, Mebibytes, MemoryRequest, Name, Partition, Per,
        Request, Settings, SlurmVersion, constraint::Constraint, hostlist,
    },
};

/// `request` as Slurm would complete it in `partition`. `None` stands for a partition of all
/// nodes that has no limits.
pub fn resolve(
    cluster: &Cluster,
    request: &Request,
    partition: Option<PartitionIndex>,
    limits: PartitionLimits,
) -> Result<ResolvedRequest, Rejection> {
    let nodes = cluster.nodes_of(partition);
    let partition = partition.map(|index| cluster.partition(index));
    let settings = cluster.snapshot.settings.as_ref();
    let defaults = job_defaults(partition, settings);

    let max_time = limits.max_time;
    let default_time = partition.and_then(|partition| partition.default_time);
    let time = request.time.or(default_time).unwrap_or(max_time);
    let min_time = request.min_time.unwrap_or(time).min(time);

    let memory = memory_or_default(request, defaults, settings);
    let selects_with =
        |parameter| settings.is_some_and(|settings| settings.selects_with(parameter));
    let one_task_per_core = selects_with("CR_ONE_TASK_PER_CORE");
    let cpus_per_gpu = cpus_per_gpu(request, defaults);
    let wants_gpus =
        request.gres.iter().any(GresRequest::is_gpu) || request.tasks_per_gpu.is_some();
    // In 24.11 and later, `_job_test` holds each node to the tasks that the GRES filter found CPUs for.
    let overcommits_with_gres = SlurmVersion::of(&cluster.snapshot) < SlurmVersion::V24_11;
    let binds_to_gpus = match request.gres_binding {
        Some(binding) => binding == GresBinding::Enforce,
        None => settings.is_some_and(Settings::binds_to_gpus),
    };
    let mut excluded_nodes = cluster.nodes_in(request.excluded_nodes.as_ref());
    excluded_nodes.sort_unstable();
    let mut resolved = ResolvedRequest {
        min_nodes: 1,
        max_nodes: 1,
        tasks: request.tasks.map(u64::from),
        tasks_per_node: request.tasks_per_node.map(u64::from),
        job_gpus: job_gpus(request),
        gres: request.gres.clone(),
        cpus_per_task: request.cpus_per_task.unwrap_or(1).max(1).into(),
        cpus_per_gpu: cpus_per_gpu.into(),
        min_cpus_per_node: request.min_cpus_per_node.unwrap_or(0).into(),
        one_thread_per_core: request.one_thread_per_core,
        tasks_per_core: tasks_per_core(request, one_task_per_core),
        uses_all_threads: one_task_per_core && wants_gpus && cpus_per_gpu > 0,
        overcommit: request.overcommit && (request.gres.is_empty() || overcommits_with_gres),
        keeps_others_off: request.shares_with.is_some(),
        shares_cpus: partition.is_some_and(|partition| partition.lets_share(request.oversubscribe)),
        binds_to_gpus: binds_to_gpus && wants_gpus,
        shares_span_gpus: selects_with("MULTIPLE_SHARING_GRES_PJ"),
        tmp_disk: request.tmp_disk.unwrap_or_default(),
        least_real_memory: Mebibytes::ZERO,
        memory,
        memory_is_unknown: memory.is_none(),
        time: time.min(limits.longest_time()),
        longest_time: limits.longest_time(),
        min_time,
        required_nodes: required_nodes(cluster, request, partition)?,
        excluded_nodes,
        chooses_among_required: false,
        constraint: request.constraint.as_deref().and_then(Constraint::parse),
        whole_nodes: request.exclusive
            || partition.is_some_and(|partition| partition.whole_nodes)
            || settings.is_some_and(Settings::gives_whole_nodes),
        allocates_sockets: allocates_by("CR_SOCKET", partition, settings),
        allocates_single_cpus: allocates_by("CR_CPU", partition, settings),
        uses_cons_tres: settings.is_none_or(Settings::schedules_gpus),
        version: SlurmVersion::of(&cluster.snapshot),
    };
    // Slurm takes such a job, and keeps it waiting even on an idle node.
    if resolved.whole_nodes && request.gres.iter().any(GresRequest::is_share) {
        return Err(Contradiction::SharesOfWholeNodes.into());
    }
    node_count::apply(&mut resolved, request, limits)?;
    // `_part_access_check` looks at the time after the nodes.
    if min_time > limits.longest_time() {
        return Err(Rejection::MaxTime(max_time));
    }
    check_overcommit(&resolved, request)?;
    if let Some(limit) = defaults.max_memory {
        let first_node = nodes.first().map(|&node| cluster.node(node));
        let is_exclusive =
            request.exclusive || partition.is_some_and(|partition| partition.whole_nodes);
        let whole_node_cpus = if is_exclusive {
            memory_limit::cpus_of_a_whole_node(cluster, nodes)
        } else {
            None
        };
        memory_limit::apply(&mut resolved, request, limit, first_node, whole_node_cpus)?;
    }
    if !schedules_memory(partition, settings) {
        // `_build_node_list` still compares the amount with each node's `RealMemory`.
        if let Some(MemoryRequest::Node(amount) | MemoryRequest::Cpu(amount)) = resolved.memory {
            resolved.least_real_memory = amount;
        }
        resolved.memory = None;
    }
    Ok(resolved)
}

/// From 24.11, `--cpus-per-task` makes `_dist_tasks_compute_c_b` want CPUs for every task, although
/// `--overcommit` had only those of one task chosen on each node.
fn check_overcommit(job: &ResolvedRequest, request: &Request) -> Result<(), Contradiction> {
    let nodes = request.max_nodes.map_or(job.min_nodes, u64::from);
    let shares_a_node = job
        .tasks
        .map_or(job.tasks_per_node > Some(1), |tasks| tasks > nodes);
    let is_affected = job.version >= SlurmVersion::V24_11
        && job.uses_cons_tres
        && job.overcommit
        && !job.whole_nodes
        && request.cpus_per_task.is_some();
    if is_affected && shares_a_node {
        return Err(Contradiction::OvercommitWithCpusPerTask);
    }
    Ok(())
}

/// The partition's defaults, and the cluster's where the partition sets none.
fn job_defaults(partition: Option<&Partition>, settings: Option<&Settings>) -> JobDefaults {
    let of_partition = partition.map(|partition| partition.job_defaults);
    let of_cluster = settings.map(|settings| settings.job_defaults);
    let mut defaults = of_partition
        .unwrap_or_default()
        .or(of_cluster.unwrap_or_default());
    if !settings.is_none_or(Settings::schedules_gpus) {
        defaults.cpus_per_gpu = None;
        defaults.memory_per_gpu = None;
    }
    defaults
}

/// `None` when the request names no memory and the cluster's configuration is unknown.
fn memory_or_default(
    request: &Request,
    defaults: JobDefaults,
    settings: Option<&Settings>,
) -> Option<MemoryRequest> {
    if request.memory.is_some() {
        return request.memory;
    }
    if let Some(each) = defaults.memory_per_gpu
        && request.gres.iter().any(GresRequest::is_gpu)
    {
        return Some(MemoryRequest::Gpu(each));
    }
    if defaults.memory.is_none() && settings.is_some() {
        // With no default at all, Slurm gives the job all of each node's memory.
        return Some(MemoryRequest::WholeNode);
    }
    defaults.memory
}

fn job_gpus(request: &Request) -> u64 {
    request
        .gres
        .iter()
        .filter(|gres| gres.is_gpu() && gres.per == Per::Job)
        .map(|gres| gres.count)
        .fold(0, u64::saturating_add)
}

/// `DefCpuPerGPU` applies only to a job that asks for no CPUs itself.
fn cpus_per_gpu(request: &Request, defaults: JobDefaults) -> u32 {
    match (request.cpus_per_gpu, request.cpus_per_task) {
        (Some(cpus), _) => cpus,
        (None, Some(_)) => 0,
        (None, None) => defaults.cpus_per_gpu.unwrap_or(0),
    }
}

/// Follows `_set_multi_core_data`. `--hint=multithread` lifts the cluster's default.
fn tasks_per_core(request: &Request, one_task_per_core: bool) -> Option<u64> {
    match request.tasks_per_core {
        Some(tasks) => Some(tasks.into()),
        None if one_task_per_core && !request.multithread => Some(1),
        None => None,
    }
}

/// The `SelectTypeParameters` that say what is allocated. As in `_setup_cr_type`, a partition's own
/// replace the cluster's only where those allocate by the core or the socket.
fn select_parameters<'a>(
    partition: Option<&'a Partition>,
    settings: Option<&'a Settings>,
) -> &'a [Name] {
    let of_cluster = settings.map_or(&[][..], |settings| &settings.select_parameters);
    let may_be_replaced = settings.is_none()
        || has_parameter(of_cluster, "CR_CORE")
        || has_parameter(of_cluster, "CR_SOCKET");
    match partition {
        Some(partition) if may_be_replaced && !partition.select_parameters.is_empty() => {
            &partition.select_parameters
        }
        _ => of_cluster,
    }
}

/// Whether `parameters` have `unit`, such as `CR_CORE`, with or without memory.
fn has_parameter(parameters: &[Name], unit: &str) -> bool {
    let mut suffixes = parameters
        .iter()
        .filter_map(|parameter| parameter.strip_prefix(unit));
    suffixes.any(|suffix| matches!(suffix, "" | "_MEMORY"))
}

fn allocates_by(unit: &str, partition: Option<&Partition>, settings: Option<&Settings>) -> bool {
    has_parameter(select_parameters(partition, settings), unit)
}

/// Without the config, Slurm's default is assumed.
fn schedules_memory(partition: Option<&Partition>, settings: Option<&Settings>) -> bool {
    let mut parameters = select_parameters(partition, settings).iter();
    settings.is_none() || parameters.any(|parameter| parameter.ends_with("_MEMORY"))
}

fn required_nodes(
    cluster: &Cluster,
    request: &Request,
    partition: Option<&Partition>,
) -> Result<Vec<NodeIndex>, Rejection> {
    let list = request.required_nodes.as_deref().unwrap_or_default();
    let mut nodes = Vec::new();
    // The hostlist's syntax was checked when the request was parsed.
    for name in hostlist::expand(list).unwrap_or_default() {
        let Some(node) = cluster.node_named(&name) else {
            return Err(Rejection::NodeNotInPartition(name));
        };
        if partition.is_some_and(|partition| !cluster.node(node).is_in(&partition.name)) {
            return Err(Rejection::NodeNotInPartition(name));
        }
        nodes.push(node);
    }
    nodes.sort_unstable();
    nodes.dedup();
    Ok(nodes)
}
