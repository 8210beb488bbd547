//! The rates of a run, and whether they are high enough.

use super::case::{Case, Claim, Outcome};

/// Prints every rate, then fails if one is too low or the run proves too little.
pub fn check(cases: &[Case]) {
    let those = |keep: &dyn Fn(&Case) -> bool| -> Vec<&Case> {
        cases.iter().filter(|case| keep(case)).collect()
    };
    let verdicts = those(&|case| case.claim == Claim::Verdict);
    let nows = those(&|case| case.claim == Claim::Verdict && case.answer["verdict"] == "now");
    let limited = those(&Case::waits_on_a_limit);
    let suggestions = those(&|case| case.claim == Claim::Suggestion);
    let fixes = those(&|case| case.claim == Claim::Fix);
    let pasted = those(&|case| case.claim != Claim::Verdict);

    let started = Rate::of("started", &verdicts, |case| case.outcome == Outcome::Starts);
    Rate::of("waited", &verdicts, |case| case.outcome == Outcome::Waits);
    Rate::of("could never start", &verdicts, |case| {
        case.outcome == Outcome::Never
    });
    Rate::of("met jobs that waited for nodes", &verdicts, |case| {
        case.was_busy
    });
    Rate::of("suggestions that started", &suggestions, Case::is_right);
    Rate::of("fixes that started", &fixes, Case::is_right);
    let agreed = Rate::of("right verdicts", &verdicts, Case::is_right);
    let kept = Rate::of("`now` verdicts that started", &nows, Case::is_right);
    let reasons = Rate::of("right reasons", &limited, Case::has_slurms_reason);
    let helped = Rate::of("suggestions and fixes", &pasted, Case::is_right);

    assert!(
        (15.0..70.0).contains(&started.percent()),
        "one outcome is too common to prove much"
    );
    agreed.must_reach(99.0);
    kept.must_reach(99.0);
    reasons.must_reach(95.0);
    helped.must_reach(98.0);
}

struct Rate {
    name: &'static str,
    hits: usize,
    total: usize,
}

impl Rate {
    /// Counts the hits among `cases`, and prints the rate.
    fn of(name: &'static str, cases: &[&Case], is_hit: impl Fn(&Case) -> bool) -> Self {
        let rate = Self {
            name,
            hits: cases.iter().filter(|case| is_hit(case)).count(),
            total: cases.len(),
        };
        println!(
            "{name}: {} of {} ({:.2}%)",
            rate.hits,
            rate.total,
            rate.percent()
        );
        rate
    }

    fn percent(&self) -> f64 {
        100.0 * self.hits as f64 / self.total as f64
    }

    /// Two misses always pass, since a short run is too small a sample for the rate.
    #[track_caller]
    fn must_reach(&self, percent: f64) {
        assert!(self.total > 4, "{}: too few to judge", self.name);
        let is_enough = self.percent() >= percent || self.total - self.hits <= 2;
        assert!(is_enough, "{}: below {percent}%", self.name);
    }
}
