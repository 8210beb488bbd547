//! Why a job in the queue waits: what is ahead of it, and whether there is room for it.

use std::collections::HashSet;

use super::{evaluation::Evaluation, outcome::Outcome, schedule::QueuePosition, simulation::Plan};
use crate::{
    cluster::{Cluster, JobIndex, NodeIndex, PartitionIndex},
    model::{Job, Time},
};

/// What would become of a waiting job in one partition if it were first in the queue.
#[derive(Clone, Debug)]
pub struct Prospect {
    pub partition: PartitionIndex,
    pub outcome: Outcome,
    /// The nodes that the job may use and that are not down or drained.
    pub candidates: Vec<NodeIndex>,
    /// Those of them that have room for a part of the job now.
    pub nodes_with_room: Vec<NodeIndex>,
}

/// The job's prospect in each of its partitions whose limits it is within. A job that waits for
/// something other than resources has none.
pub fn prospects(cluster: &Cluster, plan: &Plan, job: &Job) -> Vec<Prospect> {
    if !job.is_planned_by_backfill() {
        return Vec::new();
    }
    let mut prospects = Vec::new();
    for partition in cluster.partitions_of(job) {
        let Ok(evaluation) = Evaluation::of_waiting_job(cluster, job, partition) else {
            continue;
        };
        prospects.push(Prospect {
            partition,
            outcome: evaluation
                .judge(&plan.schedule, QueuePosition::FIRST)
                .outcome,
            candidates: evaluation
                .candidates
                .available
                .iter()
                .map(|candidate| candidate.node)
                .collect(),
            nodes_with_room: evaluation.nodes_with_room(&plan.schedule),
        });
    }
    prospects
}

/// The waiting jobs that the scheduler tries before job `index` and that could take its nodes, in order.
pub fn jobs_ahead(cluster: &Cluster, index: JobIndex) -> Vec<JobIndex> {
    let job = cluster.job(index);
    if !job.is_planned_by_backfill() {
        return Vec::new();
    }
    let mut overlapping_partitions: HashSet<&str> = HashSet::new();
    for partition in cluster.partitions_of(job) {
        for &node in cluster.nodes_of(Some(partition)) {
            overlapping_partitions.extend(
                cluster
                    .node(node)
                    .partitions
                    .iter()
                    .map(|name| name.as_str()),
            );
        }
    }
    let mut ahead = Vec::new();
    for &other in cluster
        .queue_order()
        .iter()
        .take_while(|&&other| other != index)
    {
        let rival = cluster.job(other);
        if rival.waits_for_resources()
            && rival
                .partitions()
                .any(|name| overlapping_partitions.contains(name))
        {
            ahead.push(other);
        }
    }
    ahead
}

/// When a waiting job is to start, and who says so.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PlannedStart {
    pub at: Time,
    pub by: Planner,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Planner {
    /// Slurm's own forecast.
    Slurm,
    /// The simulation of backfill.
    #[serde(rename = "slurmfrag")]
    Simulation,
}

/// When job `index` is to start. For an array it is the start of its first task.
pub fn planned_start(cluster: &Cluster, plan: &Plan, index: JobIndex) -> Option<PlannedStart> {
    let job = cluster.job(index);
    if !job.is_pending() {
        return None;
    }
    let published = job.start.map(|at| PlannedStart {
        at,
        by: Planner::Slurm,
    });
    let simulated = plan.start_of(index).map(|at| PlannedStart {
        at,
        by: Planner::Simulation,
    });
    match (published, simulated) {
        // For an array Slurm shows the plan of one task, which need not be the first.
        (Some(published), Some(simulated)) if job.count() != 1 && simulated.at < published.at => {
            Some(simulated)
        }
        _ => published.or(simulated),
    }
}
