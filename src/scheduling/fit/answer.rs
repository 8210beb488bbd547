//! Judges a request in the partitions that it names, and in the others for comparison.

use super::{
    caveats::{self, Caveat},
    judge, suggestions,
    trials::Suggestion,
    variants::other_partitions,
};
use crate::{
    cluster::{Cluster, NoSuchPartition, PartitionIndex},
    model::{Name, PartitionState, Request},
    scheduling::{
        forecast::{Forecast, ShorterLimit},
        judgement::Judgement,
        outcome::{Outcome, Verdict},
        plan::Plan,
        request::Rejection,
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
    /// This and the advice below take a history, so [`answer`] leaves them to its caller.
    pub forecast: Forecast,
    pub shorter_limit: Option<ShorterLimit>,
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
        self.forecast = Forecast::default();
        self.shorter_limit = None;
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
    let judge_in = |partition| judge::in_partition(cluster, plan, &request, Some(partition));
    let asked = partitions_asked_for(cluster, &request)?;
    let mut elsewhere: Vec<Judgement> = other_partitions(cluster, &asked).map(judge_in).collect();
    let judgement = match judge::in_list(cluster, plan, &request, &asked) {
        Some(best) => best,
        None => match take_best(&mut elsewhere) {
            // The default partition is unknown, so the best one stands in for it.
            Some(best) => best,
            None => judge::in_partition(
                cluster,
                plan,
                &request,
                cluster.partitions().next().map(|(index, _)| index),
            ),
        },
    };
    if asked.len() > 1 && judgement.verdict() == Verdict::Never {
        // One partition can spoil the whole list, and each of the others may do by itself.
        elsewhere.splice(0..0, asked.iter().copied().map(judge_in));
    }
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
        forecast: Forecast::default(),
        shorter_limit: None,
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
            .reservation_names()
            .next()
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

fn take_best(judgements: &mut Vec<Judgement>) -> Option<Judgement> {
    let best = (0..judgements.len()).min_by_key(|&position| judgements[position].sort_key())?;
    Some(judgements.remove(best))
}
