//! Judges a request in one partition, or in a list of them.

use std::cmp::Reverse;

use crate::{
    cluster::{Cluster, PartitionIndex},
    model::{EnforcePartLimits, Name, Request, SlurmVersion, TimeLimit},
    scheduling::{
        evaluation::{Applicant, Evaluation},
        judgement::Judgement,
        outcome::{Fate, Obstacle, Outcome, Verdict},
        plan::Plan,
        policy::{Rank, Terms},
        request::{Rejection, cloud},
    },
};

/// Judges `request` in the best of `partitions`, which it lists in that order. `None` if it lists
/// none. Slurm completes such a job once, for all of them. This follows `_valid_job_part`.
pub(super) fn in_list(
    cluster: &Cluster,
    plan: &Plan,
    request: &Request,
    partitions: &[PartitionIndex],
) -> Option<Judgement> {
    let &first = partitions.first()?;
    if partitions.len() == 1 {
        return Some(in_partition(cluster, plan, request, Some(first)));
    }
    if !has_one_association(cluster, request, partitions) {
        let rejection = Rejection::AssociationsDiffer;
        return Some(Judgement::rejected(
            cluster,
            request,
            Some(first),
            rejection,
        ));
    }
    let request = Request {
        time: time_for_list(cluster, request, first),
        ..request.clone()
    };
    let min_nodes = |&index: &PartitionIndex| cluster.partition(index).min_nodes;
    let lowest_minimum = partitions.iter().map(min_nodes).min()?;
    let job_nodes = request.min_nodes.unwrap_or(1).max(lowest_minimum);
    let judgements: Vec<Judgement> = partitions
        .iter()
        .map(|&partition| as_one_of_list(cluster, plan, &request, partition, job_nodes))
        .collect();
    let lasting_reason = lasting_reason(cluster, &judgements);
    let mut best = best_of_list(cluster, judgements.into_iter())?;
    if best.verdict() != Verdict::Now && !spoils_the_list(cluster, &best) {
        best.reason = lasting_reason.or(best.reason);
    }
    Some(best)
}

/// The time limit that a job gets in all its partitions, from the `first` of them or from its limits
/// there. This follows `_valid_job_part` and `acct_policy_validate`.
fn time_for_list(cluster: &Cluster, request: &Request, first: PartitionIndex) -> Option<TimeLimit> {
    if let Some(time) = request.time.or(cluster.partition(first).default_time) {
        return Some(time);
    }
    match Evaluation::of_request(cluster, Applicant::Viewer, request, Some(first), None) {
        Ok(evaluation) => evaluation.time_at_submission(),
        Err(Rejection::DefaultTimeOverMaxTime { time, .. }) => Some(time),
        Err(_) => None,
    }
}

/// The rule that squeue names for a job that waits in several partitions, if it names one. Each
/// partition that `_schedule` tries replaces the reason, but `Priority` replaces no rule.
fn lasting_reason(cluster: &Cluster, judgements: &[Judgement]) -> Option<Name> {
    let mut in_order: Vec<&Judgement> = judgements.iter().collect();
    in_order.sort_by_key(|judgement| {
        let partition = judgement.partition.map(|index| cluster.partition(index));
        let rank = partition.map(|each| (each.priority_tier, each.priority_job_factor));
        // `build_job_queue` checks the partitions' own limits before any partition is tried.
        let is_tried = !matches!(judgement.outcome, Outcome::Rejected(_));
        (is_tried, Reverse(rank))
    });
    let mut rule = None;
    for judgement in in_order {
        match judgement.reason.as_deref() {
            None | Some("Priority") => {}
            Some("Resources") => rule = None,
            Some(_) => rule = judgement.reason.clone(),
        }
    }
    rule
}

/// Follows `_check_for_part_assocs`.
fn has_one_association(
    cluster: &Cluster,
    request: &Request,
    partitions: &[PartitionIndex],
) -> bool {
    let user = cluster.snapshot.viewer.as_ref().map(|viewer| &viewer.user);
    let mut associations = Vec::new();
    for &index in partitions {
        let partition = Some(cluster.partition(index));
        match Terms::of_request(cluster, request, user, partition) {
            Ok(terms) => associations.push(terms.association),
            Err(_) => associations.push(None),
        }
    }
    associations.windows(2).all(|pair| pair[0] == pair[1])
}

/// The judgement in one partition of a list, for a job that asks for at least `job_nodes` nodes.
fn as_one_of_list(
    cluster: &Cluster,
    plan: &Plan,
    request: &Request,
    partition: PartitionIndex,
    job_nodes: u32,
) -> Judgement {
    let mut judgement = in_partition(cluster, plan, request, Some(partition));
    let min_nodes = cluster.partition(partition).min_nodes;
    let was_raised = job_nodes < min_nodes && *judgement.node_counts.start() >= min_nodes.into();
    if was_raised {
        let rejection = Rejection::MinNodes(min_nodes.into());
        judgement = Judgement::rejected(cluster, request, Some(partition), rejection);
    }
    // sbatch checks the limits of every partition, also of one in which the job could not run.
    if judgement.verdict() == Verdict::Never
        && let Some(refusal) = Evaluation::refusal(cluster, &plan.schedule, request, partition)
    {
        judgement.reason = refusal.slurm_reason(cluster, || false);
        judgement.outcome = refusal;
    }
    judgement
}

/// What becomes of a job that lists several partitions or QOS: the best of its `judgements`,
/// unless one of them makes Slurm refuse the whole job.
fn best_of_list(
    cluster: &Cluster,
    judgements: impl Iterator<Item = Judgement>,
) -> Option<Judgement> {
    judgements.min_by_key(|judgement| (!spoils_the_list(cluster, judgement), judgement.sort_key()))
}

fn spoils_the_list(cluster: &Cluster, judgement: &Judgement) -> bool {
    let settings = cluster.snapshot.settings.as_ref();
    let enforces_all =
        settings.and_then(|settings| settings.enforce_part_limits) == Some(EnforcePartLimits::All);
    match &judgement.outcome {
        Outcome::OverLimit { fate, .. } => *fate == Fate::Refused,
        // Slurm drops a closed partition from the list.
        Outcome::Rejected(Rejection::PartitionClosed(_)) => false,
        Outcome::Rejected(_) => enforces_all,
        Outcome::TooLarge { .. } => {
            let node_count = cluster.nodes_of(judgement.partition).len() as u64;
            enforces_all && *judgement.node_counts.start() > node_count
        }
        Outcome::Starts { .. } | Outcome::Waits { .. } => false,
    }
}

/// Judges `request` in one partition, under each QOS that it lists.
pub(super) fn in_partition(
    cluster: &Cluster,
    plan: &Plan,
    request: &Request,
    partition: Option<PartitionIndex>,
) -> Judgement {
    // From 24.11, `_get_qos_ptr_list` splits a list. Before, Slurm takes it for the name of one QOS.
    if request.qos_names().count() > 1
        && SlurmVersion::of(&cluster.snapshot) >= SlurmVersion::V24_11
    {
        let under_each = request.qos_names().map(|qos| {
            let request = Request {
                qos: Some(qos.into()),
                ..request.clone()
            };
            judge_under_one_qos(cluster, plan, &request, partition)
        });
        if let Some(best) = best_of_list(cluster, under_each) {
            return best;
        }
    }
    judge_under_one_qos(cluster, plan, request, partition)
}

fn judge_under_one_qos(
    cluster: &Cluster,
    plan: &Plan,
    request: &Request,
    partition: Option<PartitionIndex>,
) -> Judgement {
    let judgement =
        match Evaluation::of_request(cluster, Applicant::Viewer, request, partition, None) {
            Ok(evaluation) => in_best_reservation(&evaluation, plan, request),
            Err(rejection) => rejected(cluster, plan, request, partition, rejection),
        };
    let judgement = allowing_for_hidden_nodes(cluster, request, judgement);
    tracing::debug!(
        partition = ?partition.map(|index| &cluster.partition(index).name),
        account = ?judgement.account,
        qos = ?judgement.qos,
        verdict = ?judgement.verdict(),
        rule = judgement.outcome.deciding_rule(cluster),
        "judged a request"
    );
    judgement
}

/// The judgement of a request that is ruled out, with the reason that Slurm would show for it.
fn rejected(
    cluster: &Cluster,
    plan: &Plan,
    request: &Request,
    partition: Option<PartitionIndex>,
    rejection: Rejection,
) -> Judgement {
    let mut judgement = Judgement::rejected(cluster, request, partition, rejection.clone());
    let settings = cluster.snapshot.settings.as_ref();
    let is_queued =
        settings.and_then(|settings| settings.enforce_part_limits) == Some(EnforcePartLimits::No);
    let is_shut_out = matches!(
        rejection,
        Rejection::AccountNotAllowed(_) | Rejection::QosNotAllowed(_) | Rejection::NoAccess(_)
    );
    if let Some(partition) = partition
        && is_queued
        && is_shut_out
    {
        let earlier = Evaluation::reason_before_access(
            cluster,
            &plan.schedule,
            request,
            partition,
            &rejection,
        );
        judgement.reason = earlier.or(judgement.reason);
    }
    judgement
}

/// The best of `evaluation` and those of `request` in each other reservation that Slurm tries for
/// it: the rest of its list or, if it names none, the `MAGNETIC` ones. This follows `_job_queue_append`.
fn in_best_reservation(evaluation: &Evaluation, plan: &Plan, request: &Request) -> Judgement {
    let cluster = evaluation.cluster;
    let mut best = judge_with_doubts(evaluation, plan);
    for (_, reservation) in cluster.reservations() {
        let is_listed = request
            .reservation_names()
            .any(|name| name == reservation.name);
        let attracts = request.reservation.is_none() && reservation.has_flag("MAGNETIC");
        let name = Some(reservation.name.clone());
        if !(is_listed || attracts) || name == evaluation.request.reservation {
            continue;
        }
        let inside = Request {
            reservation: name,
            ..request.clone()
        };
        let Ok(inside) = Evaluation::of_request(
            cluster,
            Applicant::Viewer,
            &inside,
            evaluation.partition,
            None,
        ) else {
            continue;
        };
        let judgement = judge_with_doubts(&inside, plan);
        // After 24.11, `job_test_resv` lets a reservation attract only the jobs that end within it.
        let is_too_long = attracts
            && SlurmVersion::of(&cluster.snapshot) > SlurmVersion::V24_11
            && judgement.outlasts_reservation(cluster);
        if !is_too_long && judgement.sort_key() < best.sort_key() {
            best = judgement;
        }
    }
    best
}

/// Takes back a `never` that rests on the listed nodes, where the partition has others.
fn allowing_for_hidden_nodes(
    cluster: &Cluster,
    request: &Request,
    mut judgement: Judgement,
) -> Judgement {
    let Some(partition) = judgement.partition else {
        return judgement;
    };
    let rests_on_listed_nodes = match &judgement.outcome {
        Outcome::TooLarge { .. } => true,
        Outcome::Rejected(Rejection::NodeNotInPartition(node)) => {
            cloud::is_hidden(cluster, partition, node)
        }
        _ => false,
    };
    let hidden = cloud::hidden_nodes(cluster, partition);
    if rests_on_listed_nodes && hidden > 0 && cloud::totals_suffice(cluster, partition, request) {
        judgement.outcome = Outcome::Waits {
            obstacle: Obstacle::HiddenNodes(hidden),
            expected: None,
            shortfalls: Vec::new(),
        };
    }
    judgement
}

fn judge_with_doubts(evaluation: &Evaluation, plan: &Plan) -> Judgement {
    let cluster = evaluation.cluster;
    let ahead = evaluation.jobs_ahead(&plan.schedule);
    let mut judgement = evaluation.judge(&plan.schedule, &ahead);
    let verdict = judgement.verdict();
    if let Outcome::Starts { start, .. } = &judgement.outcome {
        judgement.doubts.freed_room = evaluation.may_lose_freed_room(&plan.schedule, &ahead, start);
        let sure_start = evaluation.starts_despite_unpublished_plans(&plan.schedule, &ahead);
        judgement.doubts.unpublished_plan = sure_start.is_none();
    }
    if matches!(verdict, Verdict::Now | Verdict::BehindQueue) {
        judgement.doubts.priority = evaluation.hinges_on_priority(&plan.schedule, verdict);
    }
    if let Some(left_out) = plan.first_job_left_out {
        judgement.doubts.queue_depth =
            Rank::of_job(cluster, cluster.job(left_out)).goes_before(&evaluation.rank(), cluster);
    }
    judgement
}
