//! What the viewer can start now, in words.

use super::{
    at_limit, fit,
    line::{Line, Tone},
    words,
};
use crate::{
    analysis::Analysis,
    capacity::Scope,
    scheduling::{Outcome, fit::LargestStart},
};

/// `you can start 3 GPUs now`.
pub fn amount(scope: &Scope, largest: &LargestStart) -> Line {
    let unit = words::unit(scope.main_resource());
    let amount = match largest.count {
        0 => Line::of(format!("no {unit}"), Tone::Warn),
        count => Line::of(words::count(count, unit), Tone::Good),
    };
    let line = Line::from("you can start ").then(amount).plain(" now");
    if largest.preempts {
        return line.with(", by preempting", Tone::Preemptible);
    }
    line
}

/// What the [`amount`] holds for, and what keeps it from being larger. The longest form is first.
pub fn bound(analysis: &Analysis, scope: &Scope, largest: &LargestStart) -> Vec<Line> {
    let snapshot = analysis.snapshot();
    let unit = words::unit(scope.main_resource());
    let one_more = words::count(largest.count + 1, unit);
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
    } else if matches!(outcome, Outcome::TooLarge { .. }) {
        reasons.push("no node has so many".into());
    } else {
        if let Some(start) = outcome.expected_start() {
            let start = words::start(snapshot, start, true);
            reasons.push(format!("no node has room; one has {start}"));
        }
        reasons.push("no node has room".into());
    }

    let doubt = if largest.one_more.doubts.limits {
        " Your limits are unknown."
    } else {
        ""
    };
    let mut forms = Vec::new();
    for reason in &reasons {
        let label = Line::of(format!("Not {one_more}: "), Tone::Dim);
        forms.push(label.plain(format!("{reason}.")).dim(doubt));
    }
    if largest.count > 0 {
        let minutes = words::duration(i64::from(LargestStart::MINUTES) * 60);
        let terms = Line::of(format!("That is on one node, for {minutes}. "), Tone::Dim);
        let with_terms = forms.iter().map(|form| terms.clone().then(form.clone()));
        forms = with_terms.chain(forms.last().cloned()).collect();
    }
    forms
}
