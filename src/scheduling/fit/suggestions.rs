//! The nearest requests that do start now.

use super::{
    trials::{Suggestion, Trials},
    variants,
};
use crate::{
    cluster::{Cluster, PartitionIndex},
    model::{Name, Per, Request, SlurmVersion},
    scheduling::{
        evaluation::Applicant,
        judgement::Judgement,
        outcome::{Outcome, Verdict},
        plan::Plan,
    },
};

const MAX_SUGGESTIONS: usize = 5;

/// Suggestions for `request`, which was judged as `judgement` and in other partitions as `elsewhere`.
pub(super) fn find(
    cluster: &Cluster,
    plan: &Plan,
    request: &Request,
    judgement: &Judgement,
    elsewhere: &[Judgement],
) -> Vec<Suggestion> {
    if judgement.verdict() == Verdict::Now {
        return Vec::new();
    }
    let request = &with_gpus_per_node(cluster, request);
    let moved = elsewhere
        .iter()
        .filter_map(|other| moved_to(cluster, plan, request, other));
    let is_listed = |suggestion: &Suggestion| {
        suggestion
            .request
            .partitions
            .iter()
            .any(|name| request.partitions.contains(name))
    };
    // To keep one of the partitions that the job lists is the smallest change.
    let (mut found, in_others): (Vec<_>, Vec<_>) = moved.partition(is_listed);
    found.extend(in_own_partition(cluster, plan, request, judgement));
    // One place is kept for another partition.
    found.truncate(MAX_SUGGESTIONS - 1);
    found.extend(in_others);
    found.truncate(MAX_SUGGESTIONS);
    for suggestion in &mut found {
        ensure_an_option(cluster, &mut suggestion.request, judgement.partition);
    }
    found
}

/// `request` in the partition of `other`, if it starts there.
fn moved_to(
    cluster: &Cluster,
    plan: &Plan,
    request: &Request,
    other: &Judgement,
) -> Option<Suggestion> {
    let Outcome::Starts { start, .. } = &other.outcome else {
        return None;
    };
    let moved = Request {
        partitions: partition_names(cluster, other.partition),
        ..request.clone()
    };
    let mut as_judged = Request {
        reservation: other.reservation.clone(),
        ..moved.clone()
    };
    if request.qos_names().count() > 1 {
        as_judged.qos = other.qos.clone();
    }
    Trials::new(cluster, plan, Applicant::Viewer, other.partition).attempt(as_judged)?;
    Some(Suggestion {
        request: moved,
        start: start.clone(),
        time: other.time,
        risk: other.risk.clone(),
    })
}

/// On one node, `--gpus` and `--gpus-per-node` ask for the same. But for the first, 26.05's
/// `_eval_nodes_consec` can overlook the node that has room, so suggestions use the second.
fn with_gpus_per_node(cluster: &Cluster, request: &Request) -> Request {
    let mut request = request.clone();
    if SlurmVersion::of(&cluster.snapshot) >= SlurmVersion::V26_05
        && request.max_nodes == Some(1)
        && let [gres] = request.gres.as_mut_slice()
        && gres.per == Per::Job
    {
        gres.per = Per::Node;
    }
    request
}

fn in_own_partition(
    cluster: &Cluster,
    plan: &Plan,
    request: &Request,
    judgement: &Judgement,
) -> Vec<Suggestion> {
    let mut request = request.clone();
    // Slurm checks a job against every partition and QOS that it lists, so only one of each is kept.
    if request.partitions.len() > 1 {
        request.partitions = partition_names(cluster, judgement.partition);
    }
    if request.qos_names().count() > 1 {
        request.qos = judgement.qos.clone();
    }
    // The time that the job gets by default can be lowered like one that it asks for.
    let timed = Request {
        time: request.time.or(Some(judgement.time)),
        ..request.clone()
    };
    let user = cluster.snapshot.viewer.as_ref().map(|viewer| &viewer.user);
    let trials = Trials::new(cluster, plan, Applicant::Viewer, judgement.partition);
    let mut found = trials.search(
        &request,
        &timed,
        variants::under_other_terms(cluster, &request, user, judgement),
    );
    for suggestion in &mut found {
        // A time that was not lowered is left to the default again, if the job then still starts.
        if suggestion.request.time == timed.time
            && let Some(untimed) = trials.attempt(Request {
                time: request.time,
                ..suggestion.request.clone()
            })
        {
            *suggestion = untimed;
        }
    }
    found
}

fn partition_names(cluster: &Cluster, partition: Option<PartitionIndex>) -> Vec<Name> {
    partition
        .iter()
        .map(|&index| cluster.partition(index).name.clone())
        .collect()
}

/// With its only option dropped, a request would leave nothing to paste. This spells out a default.
fn ensure_an_option(cluster: &Cluster, request: &mut Request, partition: Option<PartitionIndex>) {
    let without_options = Request {
        not_modelled: request.not_modelled.clone(),
        script_flaw: request.script_flaw,
        ..Request::default()
    };
    if *request != without_options {
        return;
    }
    request.partitions = partition_names(cluster, partition);
    if partition.is_none() {
        request.tasks = Some(1);
    }
}
