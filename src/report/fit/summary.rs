//! The sentence that goes with a verdict.

use super::shortfalls;
use crate::{
    analysis::Analysis,
    model::{Name, Request, Snapshot, text},
    report::{at_limit, preemption, words},
    scheduling::{AtLimit, Claimant, Deadline, Fate, Judgement, Obstacle, Outcome, Rejection},
};

const MAX_RESERVATIONS_NAMED: usize = 5;

/// `job 11 (big-run)`, `a task of job 12 (sweep)` or `reservation upgrade`.
pub fn claimant(analysis: &Analysis, claimant: Claimant) -> String {
    match claimant {
        Claimant::Job(index) => {
            let job = analysis.job(index);
            let task_of = if job.count() > 1 { "a task of " } else { "" };
            format!("{task_of}job {} ({})", job.label(), job.name)
        }
        Claimant::Reservation(index) => {
            format!("reservation {}", analysis.cluster.reservation(index).name)
        }
    }
}

/// What must happen before Slurm looks for a place for `request` at all.
pub fn preconditions(request: &Request) -> Option<String> {
    let mut conditions = Vec::new();
    for (option, condition) in [
        ("--hold", "its hold is released"),
        ("--begin", "its begin time has come"),
        ("--dependency", "its dependency is met"),
    ] {
        if request.not_modelled.iter().any(|given| given == option) {
            conditions.push(condition);
        }
    }
    (!conditions.is_empty()).then(|| conditions.join(" and "))
}

/// What would become of `request`, in one sentence without a full stop.
pub fn summary(analysis: &Analysis, request: &Request, judgement: &Judgement) -> String {
    match &judgement.outcome {
        Outcome::Starts {
            start, has_choice, ..
        } => {
            let example = if *has_choice { ", for example" } else { "" };
            let mut place = format!("{example} on {}", words::node_list(analysis, &start.nodes));
            if let Some(reservation) = &judgement.reservation
                && judgement.reservation != request.reservation
            {
                place += &format!(", in reservation {reservation}");
            }
            if !start.preempts.is_empty() {
                place += &format!(
                    ", by preempting {}",
                    preemption::victims(analysis, &start.preempts)
                );
            }
            if start.at > analysis.cluster.now() {
                place += &format!(
                    ", after a grace time of {}",
                    words::duration(start.at.since(analysis.cluster.now()))
                );
            }
            match preconditions(request) {
                Some(conditions) => {
                    format!("it would start once {conditions}; there is room now{place}")
                }
                None => format!("it would start{place}"),
            }
        }
        Outcome::Waits {
            obstacle: Obstacle::PartitionDown,
            ..
        } => "the partition is down: it takes the job but starts nothing".into(),
        Outcome::Waits {
            obstacle: Obstacle::Limit(limit),
            ..
        } => waits_for_limit(analysis, limit, &judgement.outcome),
        Outcome::Waits {
            obstacle: Obstacle::OwnReservation,
            ..
        } => {
            format!(
                "its reservation has not begun; {}",
                expected_start(analysis, request, &judgement.outcome)
            )
        }
        Outcome::Waits {
            obstacle: Obstacle::HiddenNodes(count),
            ..
        } => format!(
            "no listed node can hold it, but Slurm does not list {} of the partition, as with cloud nodes that are powered down; it starts after a boot if they are large enough",
            words::count(*count, "node")
        ),
        Outcome::Waits {
            obstacle: Obstacle::UsageThreshold,
            ..
        } => "it waits until your fair share is above its QOS's UsageThreshold".into(),
        Outcome::OverLimit { limit, fate, .. } => over_limit(analysis, limit, *fate),
        Outcome::Waits { .. } => {
            let obstacle = match judgement.outcome.deadline() {
                Some(deadline) => format!(
                    "the resources are idle, but {}",
                    who_takes_them(analysis, deadline)
                ),
                None => "there is no room for it now".into(),
            };
            format!(
                "{obstacle}; {}",
                expected_start(analysis, request, &judgement.outcome)
            )
        }
        Outcome::TooLarge { .. } => shortfalls::too_large(analysis, request, judgement),
        Outcome::Rejected(rule) => rejection(rule) + &hint_about_name(analysis.snapshot(), rule),
    }
}

/// What may be wrong with the name that `rule` does not know. It is empty for any other rule.
fn hint_about_name(snapshot: &Snapshot, rule: &Rejection) -> String {
    if let Rejection::NoSuchReservation(typed) = rule {
        return hint_about_reservation(snapshot, typed);
    }
    let Some(policy) = &snapshot.policy else {
        return String::new();
    };
    let (typed, known): (_, Vec<&Name>) = match rule {
        Rejection::NoAssociation { account, .. } => (account, Vec::new()),
        Rejection::NoSuchQos(typed) => (
            typed,
            policy.qos.iter().flatten().map(|qos| &qos.name).collect(),
        ),
        Rejection::NoSuchLicense(typed) => (
            typed,
            policy
                .licenses
                .iter()
                .flatten()
                .map(|pool| &pool.name)
                .collect(),
        ),
        _ => return String::new(),
    };
    if snapshot.anonymized {
        return "; this source's names were replaced".into();
    }
    text::suggestion(typed, known.into_iter().map(Name::as_str))
}

/// The reservation whose name is close to `typed`, or else the first few that there are.
fn hint_about_reservation(snapshot: &Snapshot, typed: &str) -> String {
    let reservations = snapshot.reservations.iter().flatten();
    let names: Vec<&str> = reservations.map(|each| each.name.as_str()).collect();
    let closest = text::suggestion(typed, names.iter().copied());
    if !closest.is_empty() || names.is_empty() {
        return closest;
    }
    if names.len() > MAX_RESERVATIONS_NAMED {
        let first = names[..MAX_RESERVATIONS_NAMED].join(", ");
        let more = names.len() - MAX_RESERVATIONS_NAMED;
        return format!(", only {first} and {more} more");
    }
    format!(", only {}", names.join(", "))
}

fn waits_for_limit(analysis: &Analysis, limit: &AtLimit, outcome: &Outcome) -> String {
    let sentence = at_limit::sentence(analysis.snapshot(), limit);
    let Some(relief) = at_limit::relief(analysis, limit) else {
        return format!("{sentence}. When that clears is unknown");
    };
    match outcome.expected_start() {
        Some(start) if limit.relief.is_some_and(|relief| relief.at >= start) => {
            format!("{sentence}. It can start {relief}")
        }
        Some(start) => format!(
            "{sentence}. That clears {relief}; expected to start {}",
            words::when(analysis.snapshot(), start)
        ),
        None => format!("{sentence}. That clears {relief}; when it would start is unknown"),
    }
}

fn over_limit(analysis: &Analysis, limit: &AtLimit, fate: Fate) -> String {
    let sentence = at_limit::sentence(analysis.snapshot(), limit);
    match fate {
        Fate::WaitsForEver => format!("{sentence}. It would wait for ever"),
        Fate::Refused if limit.breach.is_permanent => format!("{sentence}. Slurm would refuse it"),
        Fate::Refused => {
            format!("{sentence}. Slurm refuses it until enough of those jobs have ended")
        }
    }
}

fn who_takes_them(analysis: &Analysis, deadline: Deadline) -> String {
    let who = claimant(analysis, deadline.by);
    if deadline.at <= analysis.cluster.now() {
        return format!("{who} goes first");
    }
    let verb = match deadline.by {
        Claimant::Reservation(_) => "takes",
        Claimant::Job(_) if deadline.is_estimate => "is planned by slurmfrag on",
        Claimant::Job(_) => "is planned on",
    };
    let node = &analysis.node(deadline.node).name;
    format!(
        "{who} {verb} {node} {}",
        words::within(analysis.snapshot(), deadline.at)
    )
}

fn expected_start(analysis: &Analysis, request: &Request, outcome: &Outcome) -> String {
    let Some(start) = outcome.expected_start() else {
        return "when it would start is unknown".into();
    };
    let when = words::when(analysis.snapshot(), start);
    match preconditions(request) {
        Some(conditions) => format!("expected to start {when}, if by then {conditions}"),
        None => format!("expected to start {when}"),
    }
}

/// The rule that Slurm holds against a request.
pub fn rejection(rule: &Rejection) -> String {
    match rule {
        Rejection::NoAccount => "you have no account on this cluster".into(),
        Rejection::NoAssociation { account, own } if own.contains(account) => {
            format!("you may not use account {account} in this partition")
        }
        Rejection::NoAssociation { account, own } if own.is_empty() => {
            format!("you may not use account {account}, or any other")
        }
        Rejection::NoAssociation { account, own } => {
            format!("you may not use account {account}, only {}", own.join(", "))
        }
        Rejection::AssociationsDiffer => {
            "your associations differ between these partitions, so name only one".into()
        }
        Rejection::NoSuchQos(qos) => format!("there is no QOS {qos}"),
        Rejection::QosNotInAssociation {
            qos,
            account,
            allowed,
        } => {
            format!(
                "in account {account} you may not use QOS {qos}, only {}",
                allowed.join(", ")
            )
        }
        Rejection::QosNeedsReservation(qos) => {
            format!("QOS {qos} takes only jobs with a --reservation")
        }
        Rejection::NoSuchLicense(name) => format!("there is no license {name}"),
        Rejection::MaxArraySize(size) => {
            format!("an array's indexes must be below the cluster's MaxArraySize of {size}")
        }
        Rejection::DefaultTimeOverMaxTime { time, max_time } => {
            format!(
                "without -t, its limits give it a time of {time}, which is over the partition's MaxTime of {max_time}"
            )
        }
        Rejection::PartitionClosed(state) => {
            format!("the partition is {} and takes no jobs", state.word())
        }
        Rejection::NoAccess(who_may) => format!("you may not submit to it: it is {who_may}"),
        Rejection::QosNotAllowed(qos) => {
            format!("you may not submit to it: it is not for QOS {qos}")
        }
        Rejection::AccountNotAllowed(account) => {
            format!("you may not submit to it: it is not for account {account}")
        }
        Rejection::NeedsReservation => "the partition takes only jobs with a --reservation".into(),
        Rejection::NoSuchReservation(name) => format!("there is no reservation {name}"),
        Rejection::NotInReservation(name) => format!("reservation {name} is not for you"),
        Rejection::ReservationFloats(name) => {
            format!("reservation {name} floats (TIME_FLOAT), so no job can run in it")
        }
        Rejection::UsageThreshold => "your fair share is below its QOS's UsageThreshold".into(),
        Rejection::MaxTime(most) => {
            format!("the time limit is over the partition's MaxTime of {most}")
        }
        Rejection::MaxNodes(most) => format!(
            "the partition's MaxNodes allows a job {}",
            words::count(*most, "node")
        ),
        Rejection::MinNodes(least) => format!(
            "the partition's MinNodes asks for at least {}",
            words::count(*least, "node")
        ),
        Rejection::MaxMemory(most) => {
            format!("the partition's MaxMemPerNode allows {}", most.exact())
        }
        Rejection::NoSuchFeature(name) => format!("no node has the feature {name}"),
        Rejection::NoSuchNode(name) => format!("there is no node {name}"),
        Rejection::NodeNotInPartition(name) => format!("the partition has no node {name}"),
        Rejection::RefusedBySlurm => "sbatch refuses it".into(),
        Rejection::Contradiction(contradiction) => contradiction.to_string(),
    }
}
