//! The number of nodes that Slurm 26.05 assumes for a job without `--nodes`, against a partition's limits.

use super::{
    partition_limits::PartitionLimits,
    rejection::{Contradiction, Rejection},
};
use crate::{
    cluster::Cluster,
    model::{EnforcePartLimits, Request, SlurmVersion},
};

/// Follows `_valid_job_part`.
pub fn check(
    cluster: &Cluster,
    request: &Request,
    limits: PartitionLimits,
) -> Result<(), Rejection> {
    if SlurmVersion::of(&cluster.snapshot) < SlurmVersion::V26_05 {
        return Ok(());
    }
    if let Some(tasks) = request.tasks
        && u64::from(tasks) < limits.min_nodes
    {
        return Err(Contradiction::TasksBelowMinNodes.into());
    }
    if request.max_nodes.is_some() {
        return Ok(());
    }
    // `_copy_job_desc_to_job_record` takes the number of tasks for the most nodes that the job may have.
    if let Some(tasks) = request.tasks.or(request.tasks_per_node)
        && let Some(max_nodes) = limits.max_nodes
        && u64::from(tasks) > max_nodes
    {
        return Err(Contradiction::TasksAboveMaxNodes.into());
    }
    // `_qos_part_check` sees the fewest nodes that the tasks need, before they are raised to `MinNodes`.
    let fewest_nodes = match (request.tasks, request.tasks_per_node) {
        (Some(tasks), Some(per_node)) => tasks.div_ceil(per_node.max(1)),
        _ => 1,
    };
    let settings = cluster.snapshot.settings.as_ref();
    let enforced = settings.and_then(|settings| settings.enforce_part_limits);
    let is_enforced = enforced.is_some_and(|enforced| enforced != EnforcePartLimits::No);
    if is_enforced && u64::from(fewest_nodes) < limits.min_nodes {
        return Err(Rejection::MinNodes(limits.min_nodes));
    }
    Ok(())
}
