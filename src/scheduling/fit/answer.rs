//! Judges a request in the partitions that it names, and in the others for comparison.

use super::{
    caveats::{self, Caveat},
    suggestions,
    trials::Suggestion,
    variants::other_partitions,
};
use crate::{
    cluster::{Cluster, NoSuchPartition, PartitionIndex},
    model::{EnforcePartLimits, Name, PartitionState, Request},
    scheduling::{
        evaluation::{Applicant, Evaluation},
        outcome::{Fate, Judgement, Obstacle, Outcome, Verdict},
        plan::Plan,
        policy::Rank,
        request::{Rejection, cloud},
        version::SlurmVersion,
    },
};

/// All that `fit` has to say about one request.
#[derive(Clone, Debug, PartialEq)]
pub struct Answer {
    /// The judgement in the best of the partitions that were asked for.
    pub judgement: Judgement,
    /// For a request without `-p`, the judgements in the other partitions that the viewer may use.
    pub elsewhere: Vec<Judgement>,
    pub suggestions: Vec<Suggestion>,
    pub caveats: Vec<Caveat>,
}

impl Answer {
    /// Makes the verdict `never`, because Slurm itself has refused the job. Where the model says so
    /// too, its own explanation stays. Otherwise the cause is unknown, and may hold for any similar
    /// request, so none is suggested.
    pub fn overrule_by_refusal(&mut self) {
        if self.judgement.verdict() == Verdict::Never {
            return;
        }
        self.judgement.outcome = Outcome::Rejected(Rejection::RefusedBySlurm);
        self.judgement.reason = None;
        self.elsewhere.clear();
        self.suggestions.clear();
        self.caveats.clear();
    }
}

/// Judges `request` as if the viewer submitted it now, behind the jobs in `plan`.
pub fn answer(
    cluster: &Cluster,
    plan: &Plan,
    request: &Request,
) -> Result<Answer, NoSuchPartition> {
    let mut request = request.clone();
    for gres in &mut request.gres {
        gres.name = cluster.snapshot.rules.counted_as(&gres.name).clone();
    }
    let judge_in = |partition| judge(cluster, plan, &request, Some(partition));
    let asked = partitions_asked_for(cluster, &request)?;
    let mut elsewhere: Vec<Judgement> = other_partitions(cluster, &asked).map(judge_in).collect();
    let judgement = match best_of_list(cluster, asked.iter().copied().map(judge_in)) {
        Some(best) => best,
        None => match take_best(&mut elsewhere) {
            // The default partition is unknown, so the best one stands in for it.
            Some(best) => best,
            None => judge(
                cluster,
                plan,
                &request,
                cluster.partitions().next().map(|(index, _)| index),
            ),
        },
    };
    let suggestions = suggestions::find(cluster, plan, &request, &judgement, &elsewhere);
    let caveats = caveats::of(cluster, &request, &judgement, asked.is_empty());
    if !request.partitions.is_empty() {
        elsewhere.clear();
    }
    Ok(Answer {
        judgement,
        elsewhere,
        suggestions,
        caveats,
    })
}

/// The partitions of `-p`, or else that of the reservation, or else the default one.
fn partitions_asked_for(
    cluster: &Cluster,
    request: &Request,
) -> Result<Vec<PartitionIndex>, NoSuchPartition> {
    let mut names: Vec<&Name> = request.partitions.iter().collect();
    if names.is_empty() {
        let reservation = request
            .reservation
            .as_ref()
            .and_then(|name| cluster.reservation_named(name));
        let of_reservation =
            reservation.and_then(|index| cluster.reservation(index).partition.as_ref());
        let default = cluster
            .snapshot
            .default_partition()
            .map(|partition| &partition.name);
        names.extend(of_reservation.or(default));
    }
    names
        .into_iter()
        .map(|name| Ok(or_alternate(cluster, cluster.find_partition(name)?)))
        .collect()
}

/// `asked`, or if it takes no jobs the first partition along its `Alternate` that does. This
/// follows `_alt_part_test`.
fn or_alternate(cluster: &Cluster, asked: PartitionIndex) -> PartitionIndex {
    let alternate = |index: &PartitionIndex| {
        cluster.partition_named(cluster.partition(*index).alternate.as_ref()?)
    };
    let takes_jobs = |index: &PartitionIndex| {
        !matches!(
            cluster.partition(*index).state,
            PartitionState::Drain | PartitionState::Inactive
        )
    };
    // The alternates can form a loop.
    let mut chain =
        std::iter::successors(Some(asked), alternate).take(cluster.snapshot.partitions.len());
    chain.find(takes_jobs).unwrap_or(asked)
}

/// What becomes of a job that lists several partitions or QOS: the best of its `judgements`,
/// unless one of them makes Slurm refuse the whole job.
fn best_of_list(
    cluster: &Cluster,
    judgements: impl Iterator<Item = Judgement>,
) -> Option<Judgement> {
    let settings = cluster.snapshot.settings.as_ref();
    let enforces_all =
        settings.and_then(|settings| settings.enforce_part_limits) == Some(EnforcePartLimits::All);
    let spoils_the_list = |judgement: &Judgement| match &judgement.outcome {
        Outcome::OverLimit { fate, .. } => *fate == Fate::Refused,
        Outcome::Rejected(rejection) => enforces_all && rejection.reason_if_accepted().is_some(),
        _ => false,
    };
    judgements.min_by_key(|judgement| (!spoils_the_list(judgement), judgement.rank()))
}

fn take_best(judgements: &mut Vec<Judgement>) -> Option<Judgement> {
    let best = (0..judgements.len()).min_by_key(|&position| judgements[position].rank())?;
    Some(judgements.remove(best))
}

/// Judges `request` in one partition, under each QOS that it lists.
pub(super) fn judge(
    cluster: &Cluster,
    plan: &Plan,
    request: &Request,
    partition: Option<PartitionIndex>,
) -> Judgement {
    // Before 24.11, Slurm takes a list for the name of one QOS.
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
            Err(rejection) => Judgement::rejected(cluster, request, partition, rejection),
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
        if !is_too_long && judgement.rank() < best.rank() {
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
    let mut judgement = evaluation.judge(&plan.schedule, &evaluation.jobs_ahead(&plan.schedule));
    let verdict = judgement.verdict();
    if matches!(verdict, Verdict::Now | Verdict::BehindQueue) {
        judgement.doubts.priority = evaluation.hinges_on_priority(&plan.schedule, verdict);
    }
    if let Some(left_out) = plan.first_job_left_out {
        judgement.doubts.queue_depth =
            Rank::of_job(cluster, cluster.job(left_out)).goes_before(&evaluation.rank(), cluster);
    }
    judgement
}
