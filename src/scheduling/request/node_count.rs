//! Works out how many tasks and nodes a job has, from the options that imply them.

use super::{
    partition_limits::PartitionLimits,
    rejection::{Contradiction, Rejection},
    resolved::ResolvedRequest,
};
use crate::model::{GPU, GresRequest, Per, Request, SlurmVersion};

/// The fewest and the most nodes that a job may have.
#[derive(Clone, Copy)]
struct NodeRange {
    min: u64,
    max: u64,
}

/// Sets the counts of tasks and nodes in `job`.
pub(super) fn apply(
    job: &mut ResolvedRequest,
    request: &Request,
    limits: PartitionLimits,
) -> Result<(), Rejection> {
    let mut range = NodeRange {
        min: request.min_nodes.map_or(1, u64::from),
        max: request.max_nodes.map_or(u64::MAX, u64::from),
    };
    if let Some(per_gpu) = request.tasks_per_gpu {
        apply_tasks_per_gpu(job, per_gpu.into(), &mut range)?;
    }
    count_tasks_by_gpus(job)?;
    narrow_by_gpus_per_node(job, &mut range)?;
    narrow_by_tasks(job, &mut range)?;
    let listed = job.required_nodes.len() as u64;
    narrow_by_node_list(job, request, &mut range);
    if job.job_gpus > 0 {
        narrow_by_job_gpus(job, request, listed, &mut range)?;
    } else if job.tasks.is_none() && request.max_nodes.is_none() {
        range.max = range.min;
    }
    narrow_by_partition(limits, request, &mut range)?;
    if (1..limits.min_nodes).contains(&job.job_gpus) {
        return Err(Contradiction::FewerGpusThanNodes.into());
    }
    job.min_nodes = range.min;
    job.max_nodes = range.max.max(range.min);
    Ok(())
}

/// `--ntasks-per-gpu` counts the tasks by the GPUs, or else the GPUs by the tasks, and the tasks of
/// each GPU need their CPUs on its node. This follows `gres_job_state_validate`.
fn apply_tasks_per_gpu(
    job: &mut ResolvedRequest,
    per_gpu: u64,
    range: &mut NodeRange,
) -> Result<(), Contradiction> {
    let per_gpu = per_gpu.max(1);
    if job
        .tasks
        .is_some_and(|tasks| !tasks.is_multiple_of(per_gpu))
    {
        return Err(Contradiction::TasksDoNotFillGpus);
    }
    if let Some(tasks) = job.tasks
        && tasks < range.min
    {
        // sbatch has lowered `--nodes` to `--ntasks` by then.
        *range = NodeRange {
            min: tasks,
            max: tasks,
        };
    }
    if job.cpus_per_gpu == 0 && !job.whole_nodes {
        job.cpus_per_gpu = per_gpu.saturating_mul(job.cpus_per_task);
    }
    let per_node = job.gpus_per(Per::Node);
    let gpus_asked = job
        .job_gpus
        .max(per_node.unwrap_or(0).saturating_mul(range.min));
    let gpus_for_tasks = job.tasks.unwrap_or(0) / per_gpu;
    let mut gpus = gpus_asked.max(gpus_for_tasks);
    if gpus == 0 {
        if range.min != range.max {
            return Err(Contradiction::TasksPerGpuAlone);
        }
        gpus = range.min;
    }
    job.tasks = Some(gpus.saturating_mul(per_gpu));
    if gpus_asked > 0 {
        // A larger `--ntasks` is overruled, but its CPUs are still wanted, and they take more GPUs.
        range.max = range.max.min(gpus_asked.saturating_mul(per_gpu));
    }
    if let Some(per_node) = per_node {
        job.tasks_per_node = Some(per_node.saturating_mul(per_gpu));
        return Ok(());
    }
    // In 22.05, `_select_cores` wants each node to hold an even share among the fewest nodes.
    let counted_gpus = if gpus_asked > 0 { gpus_asked } else { gpus };
    let tasks = counted_gpus.saturating_mul(per_gpu);
    if job.version < SlurmVersion::V23_02
        && job.tasks_per_core.is_none()
        && tasks.is_multiple_of(range.min)
    {
        job.tasks_per_node = Some(tasks / range.min.max(1));
    }
    let model = job
        .gres
        .iter()
        .find(|gres| gres.is_gpu())
        .and_then(|gres| gres.model.clone());
    job.drop_gpus_per(Per::Job);
    job.job_gpus = gpus;
    job.gres.push(GresRequest {
        name: GPU.into(),
        model,
        count: gpus,
        per: Per::Job,
    });
    Ok(())
}

/// `--gpus-per-task` says how many tasks the GPUs of the job, or of a node, make.
fn count_tasks_by_gpus(job: &mut ResolvedRequest) -> Result<(), Contradiction> {
    let Some(per_task) = job.gpus_per(Per::Task) else {
        return Ok(());
    };
    if job.job_gpus > 0 {
        let tasks = *job.tasks.get_or_insert(job.job_gpus / per_task);
        if tasks.saturating_mul(per_task) != job.job_gpus {
            return Err(Contradiction::GpusDifferFromTasks);
        }
        job.drop_gpus_per(Per::Job);
    }
    if let Some(per_node) = job.gpus_per(Per::Node) {
        let tasks_per_node = *job
            .tasks_per_node
            .get_or_insert((per_node / per_task).max(1));
        let fills_nodes = job
            .tasks
            .is_none_or(|tasks| tasks.is_multiple_of(tasks_per_node));
        if tasks_per_node.saturating_mul(per_task) != per_node || !fills_nodes {
            return Err(Contradiction::NodeGpusDifferFromTasks);
        }
        job.drop_gpus_per(Per::Task);
    }
    Ok(())
}

/// `--gpus` together with `--gpus-per-node` fixes the number of nodes.
fn narrow_by_gpus_per_node(
    job: &mut ResolvedRequest,
    range: &mut NodeRange,
) -> Result<(), Contradiction> {
    if let Some(per_node) = job.gpus_per(Per::Node)
        && job.job_gpus > 0
    {
        let nodes = job.job_gpus / per_node;
        if !job.job_gpus.is_multiple_of(per_node) || !(range.min..=range.max).contains(&nodes) {
            return Err(Contradiction::GpusDifferFromNodes);
        }
        *range = NodeRange {
            min: nodes,
            max: nodes,
        };
        job.drop_gpus_per(Per::Job);
    }
    Ok(())
}

fn narrow_by_tasks(job: &ResolvedRequest, range: &mut NodeRange) -> Result<(), Contradiction> {
    if let Some(tasks) = job.tasks {
        if let Some(per_node) = job.tasks_per_node {
            if tasks > range.max.saturating_mul(per_node) {
                return Err(Contradiction::TooManyTasks);
            }
            range.min = range.min.max(tasks.div_ceil(per_node));
        }
        // Every node gets at least one task.
        range.max = range.max.min(tasks);
    }
    range.min = range.min.min(range.max);
    Ok(())
}

/// A job needs every node of `-w`, unless `-N` asks for fewer. Before 23.02, sbatch then keeps as
/// many of the first nodes as `-N` allows (`_opt_verify`). Later, a job chooses among the nodes of a
/// list that is longer than its least number (`_job_create`).
fn narrow_by_node_list(job: &mut ResolvedRequest, request: &Request, range: &mut NodeRange) {
    let listed = job.required_nodes.len() as u64;
    let is_longer_than_least = request.min_nodes.is_some() && listed > range.min;
    if job.version >= SlurmVersion::V23_02 && (is_longer_than_least || listed > range.max) {
        job.chooses_among_required = true;
        return;
    }
    if listed > range.max {
        job.required_nodes.truncate(range.max as usize);
    }
    range.min = range.min.max(listed.min(range.max));
}

/// Every node gets at least one of the GPUs of `--gpus`. `listed` is the length of `-w`.
fn narrow_by_job_gpus(
    job: &ResolvedRequest,
    request: &Request,
    listed: u64,
    range: &mut NodeRange,
) -> Result<(), Contradiction> {
    let mut nodes_to_serve = range.min;
    if job.version < SlurmVersion::V23_02 {
        // Before 23.02, `_test_gres_cnt` sees only the nodes that `-N` and `-w` ask for.
        let named = listed.max(request.min_nodes.unwrap_or(1).into());
        nodes_to_serve = nodes_to_serve.min(named);
    }
    if job.job_gpus < nodes_to_serve {
        return Err(Contradiction::FewerGpusThanNodes);
    }
    // Without `--nodes`, tasks that need more nodes than there are GPUs get a GPU on each.
    if request.max_nodes.is_some() || job.tasks.is_none() {
        range.max = range.max.min(job.job_gpus);
    }
    Ok(())
}

/// The partition's `MinNodes` and `MaxNodes` refuse a range that the user gave, and bound any other.
fn narrow_by_partition(
    limits: PartitionLimits,
    request: &Request,
    range: &mut NodeRange,
) -> Result<(), Rejection> {
    let user_gave_range = request.max_nodes.is_some();
    if let Some(most) = limits.max_nodes {
        if range.min > most || (user_gave_range && range.max > most) {
            return Err(Rejection::MaxNodes(most));
        }
        range.max = range.max.min(most);
    }
    let least = limits.min_nodes;
    if user_gave_range && range.max < least {
        return Err(Rejection::MinNodes(least));
    }
    // sbatch counts the tasks by the lower end of the range, and each node needs one.
    if let (None, Some(nodes), Some(per_node)) =
        (request.tasks, request.min_nodes, request.tasks_per_node)
        && u64::from(nodes) * u64::from(per_node) < least
    {
        return Err(Rejection::MinNodes(least));
    }
    range.min = range.min.max(least);
    Ok(())
}
