//! What the viewer can start now, in words.

use super::{
    at_limit, fit,
    line::{Line, Tone},
    words,
};
use crate::{
    analysis::Analysis,
    capacity::Scope,
    scheduling::{Obstacle, Outcome, fit::LargestStart},
};

fn count(scope: &Scope, largest: &LargestStart) -> Line {
    let unit = words::unit(scope.main_resource());
    match largest.count {
        0 => Line::of(format!("no {unit}"), Tone::Warn),
        count => Line::of(words::count(count, unit), Tone::Good),
    }
}

/// ` by preempting` and ` if no limit binds`, as far as they apply.
fn conditions(largest: &LargestStart) -> Line {
    let mut line = Line::default();
    if largest.preempts {
        line = line.with(" by preempting", Tone::Preemptible);
    }
    if largest.one_more.doubts.limits {
        line = line.with(" if no limit binds", Tone::Warn);
    }
    line
}

/// `3 GPUs`, or `8 GPUs by preempting`, for a column that has a heading.
pub fn amount_in_brief(scope: &Scope, largest: &LargestStart) -> Line {
    count(scope, largest).then(conditions(largest))
}

/// `you can start 3 GPUs now`: first with what that holds for, and then without.
pub fn amount(scope: &Scope, largest: &LargestStart) -> Vec<Line> {
    let line = Line::from("you can start ")
        .then(count(scope, largest))
        .plain(" now")
        .then(conditions(largest));
    if largest.count == 0 {
        return vec![line];
    }
    let minutes = words::duration(i64::from(LargestStart::MINUTES) * 60);
    vec![
        line.clone().dim(format!(" (a {minutes} job on one node)")),
        line.clone().dim(" (on one node)"),
        line,
    ]
}

/// What keeps the [`amount`] from being larger, the longest form first. There is nothing to say
/// where it is all that a node has.
pub fn bound(analysis: &Analysis, largest: &LargestStart) -> Vec<Line> {
    let snapshot = analysis.snapshot();
    let outcome = &largest.one_more.outcome;
    let mut reasons = Vec::new();
    if let Some(limit) = outcome.limit() {
        reasons.push(at_limit::sentence(snapshot, limit));
        reasons.push(at_limit::in_brief(snapshot, limit));
    } else if let Outcome::Rejected(rejection) = outcome {
        reasons.push(fit::rejection(rejection));
    } else if let Some(deadline) = outcome.deadline() {
        let claimant = fit::claimant(analysis, deadline.by);
        reasons.push(format!("there is room, but it is kept for {claimant}"));
        reasons.push(format!("kept for {claimant}"));
    } else if outcome.obstacle() == Some(&Obstacle::NoRoom) {
        if let Some(start) = outcome.expected_start() {
            let start = words::planned_start(snapshot, start);
            reasons.push(format!("no node has room now; such a job would be {start}"));
        }
        reasons.push("no node has room now".into());
    }
    let label = Line::of(format!("Why not {}: ", largest.count + 1), Tone::Dim);
    let with_label = |reason: String| label.clone().plain(reason).plain(".");
    reasons.into_iter().map(with_label).collect()
}
