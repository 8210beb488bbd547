//! The order in which the scheduler tries the pending jobs.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::index::JobIndex;
use crate::model::Snapshot;

/// Follows Slurm's `sort_job_queue2`: jobs with a reservation go first, then those in a higher
/// `PriorityTier`, then those of higher priority, then the older ones. Held jobs go last.
pub(super) fn of(snapshot: &Snapshot) -> Vec<JobIndex> {
    let jobs = snapshot.known_jobs();
    let tiers: HashMap<&str, u32> = snapshot
        .partitions
        .iter()
        .map(|partition| (partition.name.as_str(), partition.priority_tier))
        .collect();
    let mut order: Vec<JobIndex> = (0..jobs.len())
        .filter(|&position| jobs[position].is_pending())
        .map(JobIndex)
        .collect();
    order.sort_by_cached_key(|index| {
        let job = &jobs[index.0];
        let is_held = job.priority == 0;
        let tier = job.partitions().filter_map(|name| tiers.get(name)).max();
        (
            is_held,
            job.reservation.is_none(),
            Reverse(tier),
            Reverse(job.priority),
            job.submitted,
            job.family_id(),
            job.id,
        )
    });
    order
}
