//! Why a job in the queue waits: what is ahead of it, and whether there is room for it.

use std::collections::HashSet;

use super::{
    evaluation::Evaluation,
    judgement::Judgement,
    outcome::{Obstacle, Outcome},
    plan::Plan,
    policy::Rank,
    schedule::Ahead,
};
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
pub fn prospects(cluster: &Cluster, plan: &Plan, index: JobIndex) -> Vec<Prospect> {
    let job = cluster.job(index);
    // Slurm gives a job in several partitions the reason of any one of them.
    let may_lack_room = job.waits_for_limit() && job.partitions().count() > 1;
    if !job.is_planned_by_backfill() && !may_lack_room {
        return Vec::new();
    }
    let mut prospects = Vec::new();
    for partition in cluster.partitions_of(job) {
        let Ok(mut evaluation) = Evaluation::of_waiting_job(cluster, index, partition) else {
            continue;
        };
        // A prospect is about room alone. The limits are in the judgement.
        evaluation.limits.clear();
        prospects.push(Prospect {
            partition,
            outcome: evaluation.judge(&plan.schedule, &Ahead::Nobody).outcome,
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

/// What becomes of a waiting job at its place in the queue, in the best of its partitions. `None`
/// where the model has nothing to add to Slurm's reason, as for a hold or a dependency.
pub fn judgement(cluster: &Cluster, plan: &Plan, index: JobIndex) -> Option<Judgement> {
    let job = cluster.job(index);
    if !job.is_pending() {
        return None;
    }
    let in_each: Vec<Judgement> = cluster
        .partitions_of(job)
        .map(|partition| judge_in(cluster, plan, index, partition))
        .collect();
    let finds_rule = in_each.iter().any(is_held_by_a_rule);
    let best = in_each.into_iter().min_by_key(Judgement::sort_key)?;
    tracing::debug!(job = %job.label(), rule = best.outcome.deciding_rule(cluster), "judged a waiting job");
    let adds_something = if job.is_planned_by_backfill() {
        true
    } else if is_eligible(job) {
        // Slurm may name a limit that the model cannot see.
        finds_rule
    } else {
        matches!(best.outcome, Outcome::OverLimit { .. })
    };
    adds_something.then_some(best)
}

/// Whether only the cluster and its rules keep `job` waiting, and no hold, dependency or begin time.
pub fn is_eligible(job: &Job) -> bool {
    let is_held_by_partition = matches!(
        job.reason_code(),
        "PartitionTimeLimit" | "PartitionNodeLimit" | "PartitionDown"
    );
    job.is_planned_by_backfill() || job.waits_for_limit() || is_held_by_partition
}

fn judge_in(
    cluster: &Cluster,
    plan: &Plan,
    index: JobIndex,
    partition: PartitionIndex,
) -> Judgement {
    match Evaluation::of_waiting_job(cluster, index, partition) {
        Ok(evaluation) => evaluation.judge(&plan.schedule, &evaluation.jobs_ahead(&plan.schedule)),
        Err(rejection) => Judgement::rejected(
            cluster,
            &cluster.job(index).request(),
            Some(partition),
            rejection,
        ),
    }
}

fn is_held_by_a_rule(judgement: &Judgement) -> bool {
    match &judgement.outcome {
        Outcome::OverLimit { .. } | Outcome::Rejected(_) => true,
        Outcome::Waits { obstacle, .. } => matches!(
            obstacle,
            Obstacle::Limit(_) | Obstacle::UsageThreshold | Obstacle::PartitionDown
        ),
        Outcome::Starts { .. } | Outcome::TooLarge { .. } => false,
    }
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
    let own_rank = Rank::of_job(cluster, job);
    let mut ahead = Vec::new();
    for &other in cluster.queue_order() {
        let rival = cluster.job(other);
        let competes = rival.waits_for_resources()
            && rival
                .partitions()
                .any(|name| overlapping_partitions.contains(name));
        if competes
            && other != index
            && Rank::of_job(cluster, rival).goes_before(&own_rank, cluster)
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
    // Slurm can show a start for a job that waits for a limit, but sets no nodes aside for it.
    let is_at_limit = job.waits_for_limit() && job.planned_nodes.is_none();
    if !job.is_pending() || is_at_limit {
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
