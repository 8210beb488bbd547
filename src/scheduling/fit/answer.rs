//! Judges a request in the partitions that it names, and in the others for comparison.

use super::{
    caveats::{self, Caveat},
    suggestions::{self, Suggestion},
};
use crate::{
    cluster::{Cluster, NoSuchPartition, PartitionIndex},
    model::{Access, Name, Request, Time, TimeLimit},
    scheduling::{
        evaluation::Evaluation,
        outcome::{Judgement, Outcome, Verdict},
        request::Rejection,
        schedule::QueuePosition,
        simulation::Plan,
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
    let judgement = match asked.iter().copied().map(judge_in).min_by_key(rank) {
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
    let caveats = caveats::of(cluster, plan, &request, &judgement, asked.is_empty());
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
        .map(|name| cluster.find_partition(name))
        .collect()
}

/// The partitions other than those `asked` for that are worth pointing the viewer to.
fn other_partitions(
    cluster: &Cluster,
    asked: &[PartitionIndex],
) -> impl Iterator<Item = PartitionIndex> {
    let viewer = cluster.snapshot.viewer.as_ref();
    cluster.partitions().filter_map(move |(index, partition)| {
        let is_open = partition.state.is_open() && partition.access(viewer) == Access::Open;
        let is_special = partition.hidden || partition.needs_reservation;
        (is_open && !is_special && !asked.contains(&index)).then_some(index)
    })
}

/// Orders judgements from the best to the worst.
fn rank(judgement: &Judgement) -> (Verdict, Time) {
    let start = judgement.outcome.expected_start();
    (judgement.verdict(), start.unwrap_or(Time::NEVER))
}

fn take_best(judgements: &mut Vec<Judgement>) -> Option<Judgement> {
    let best = (0..judgements.len()).min_by_key(|&position| rank(&judgements[position]))?;
    Some(judgements.remove(best))
}

fn judge(
    cluster: &Cluster,
    plan: &Plan,
    request: &Request,
    partition: Option<PartitionIndex>,
) -> Judgement {
    let judgement = match Evaluation::of_request(cluster, request, partition) {
        Ok(evaluation) => evaluation.judge(&plan.schedule, QueuePosition::LAST),
        Err(rejection) => Judgement {
            partition,
            time: request.time.unwrap_or(TimeLimit::Unlimited),
            node_counts: 1..=1,
            outcome: Outcome::Rejected(rejection),
        },
    };
    tracing::debug!(
        partition = ?partition.map(|index| &cluster.partition(index).name),
        verdict = ?judgement.verdict(),
        rule = judgement.outcome.deciding_rule(cluster),
        "judged a request"
    );
    judgement
}
