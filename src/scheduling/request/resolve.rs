//! Completes a request with the defaults of a partition and of the cluster.

use super::{
    memory_limit, node_count, partition_limits::PartitionLimits, rejection::Rejection,
    resolved::ResolvedRequest,
};
use crate::{
    cluster::{Cluster, NodeIndex, PartitionIndex},
    model::{
        GresRequest, JobDefaults, MemoryRequest, Partition, Per, Request, Settings,
        constraint::Constraint, hostlist,
    },
    scheduling::version::SlurmVersion,
};

/// `request` as Slurm would complete it in `partition`. `None` stands for a partition of all
/// nodes that has no limits.
pub fn resolve(
    cluster: &Cluster,
    request: &Request,
    partition: Option<PartitionIndex>,
    limits: PartitionLimits,
) -> Result<ResolvedRequest, Rejection> {
    let first_node = cluster.nodes_of(partition).first();
    let partition = partition.map(|index| cluster.partition(index));
    let settings = cluster.snapshot.settings.as_ref();
    let defaults = job_defaults(partition, settings);

    let max_time = limits.max_time;
    let default_time = partition.and_then(|partition| partition.default_time);
    let time = request.time.or(default_time).unwrap_or(max_time);
    let min_time = request.min_time.unwrap_or(time).min(time);
    if min_time > limits.longest_time() {
        return Err(Rejection::MaxTime(max_time));
    }

    let memory = memory_or_default(request, defaults, settings);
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
        cpus_per_gpu: cpus_per_gpu(request, defaults).into(),
        min_cpus_per_node: request.min_cpus_per_node.unwrap_or(0).into(),
        one_thread_per_core: uses_one_thread_per_core(request, settings),
        memory: if cluster.snapshot.schedules_memory() {
            memory
        } else {
            None
        },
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
        version: SlurmVersion::of(&cluster.snapshot),
    };
    node_count::apply(&mut resolved, request, limits)?;
    if let Some(limit) = defaults.max_memory {
        let first_node = first_node.map(|&node| cluster.node(node));
        memory_limit::apply(&mut resolved, request, limit, first_node)?;
    }
    Ok(resolved)
}

/// The partition's defaults, and the cluster's where the partition sets none.
fn job_defaults(partition: Option<&Partition>, settings: Option<&Settings>) -> JobDefaults {
    let of_partition = partition.map(|partition| partition.job_defaults);
    let of_cluster = settings.map(|settings| settings.job_defaults);
    of_partition
        .unwrap_or_default()
        .or(of_cluster.unwrap_or_default())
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

fn uses_one_thread_per_core(request: &Request, settings: Option<&Settings>) -> bool {
    let is_cluster_default = allocates_by("CR_ONE_TASK_PER_CORE", None, settings);
    request.one_thread_per_core || (is_cluster_default && request.cpus_per_task.unwrap_or(1) == 1)
}

/// Whether `SelectTypeParameters` has a value that starts with `prefix`. A partition's own
/// parameters replace the cluster's.
fn allocates_by(prefix: &str, partition: Option<&Partition>, settings: Option<&Settings>) -> bool {
    let parameters = match (partition, settings) {
        (Some(partition), _) if !partition.select_parameters.is_empty() => {
            &partition.select_parameters
        }
        (_, Some(settings)) => &settings.select_parameters,
        (_, None) => return false,
    };
    parameters
        .iter()
        .any(|parameter| parameter.starts_with(prefix))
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
