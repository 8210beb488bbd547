//! A shorter time limit for a job whose earlier runs ended far inside theirs.

use super::{experience::Experience, run_times::limit_seconds};
use crate::{
    cluster::Cluster,
    model::{Request, Time, TimeLimit},
    scheduling::{evaluation::Evaluation, judgement::Judgement, outcome::Verdict, plan::Plan},
};

const RUNS_LOOKED_AT: usize = 10;
const FEWEST_RUNS: usize = 3;

/// A time limit that earlier runs of the job would have fitted in, and that starts it sooner.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ShorterLimit {
    pub limit: TimeLimit,
    pub runs: usize,
    pub longest_run_seconds: i64,
    /// The start with `limit`, if running jobs use their whole limits.
    pub start: Time,
}

/// A round time limit that leaves half as much again as `seconds`.
pub fn limit_for_runs_of(seconds: i64) -> TimeLimit {
    let minutes = u32::try_from(seconds * 3 / 2 / 60 + 1).unwrap_or(u32::MAX / 2);
    let unit = match minutes {
        ..=60 => 5,
        61..=240 => 15,
        _ => 60,
    };
    TimeLimit::Minutes(minutes.next_multiple_of(unit))
}

impl ShorterLimit {
    /// For the viewer's `request`, which must wait according to `judgement`.
    pub fn find(
        cluster: &Cluster,
        plan: &Plan,
        experience: &Experience,
        request: &Request,
        judgement: &Judgement,
    ) -> Option<Self> {
        if !matches!(judgement.verdict(), Verdict::BehindQueue | Verdict::Later) {
            return None;
        }
        let runs = completed_runs(
            experience,
            &cluster.snapshot.viewer.as_ref()?.user,
            request.name.as_ref()?,
        )?;
        let longest_run_seconds = *runs.iter().max()?;
        let is_far_inside = limit_seconds(Some(judgement.time))
            .is_none_or(|limit| longest_run_seconds * 2 <= limit);
        if runs.len() < FEWEST_RUNS || !is_far_inside {
            return None;
        }
        let limit = limit_for_runs_of(longest_run_seconds);
        let shorter = Request {
            time: Some(limit),
            min_time: None,
            ..request.clone()
        };
        let evaluation = Evaluation::as_judged(cluster, &shorter, judgement)?;
        let outcome = evaluation
            .judge(&plan.schedule, &evaluation.jobs_ahead(&plan.schedule))
            .outcome;
        let start = outcome.expected_start()?;
        let is_sooner = start < judgement.outcome.expected_start().unwrap_or(Time::NEVER);
        (limit < judgement.time && is_sooner).then_some(Self {
            limit,
            runs: runs.len(),
            longest_run_seconds,
            start,
        })
    }
}

/// The seconds of the latest runs of `name` that completed. `None` if one of them ran out of time.
fn completed_runs(experience: &Experience, user: &str, name: &str) -> Option<Vec<i64>> {
    let newest_first = experience.history.ended().iter().rev();
    let runs = newest_first.filter(|job| *job.user == user && *job.name == name);
    let mut seconds = Vec::new();
    for run in runs.take(RUNS_LOOKED_AT) {
        match run.state.as_str() {
            "COMPLETED" => seconds.extend(run.ran_seconds()),
            "TIMEOUT" => return None,
            _ => {}
        }
    }
    Some(seconds)
}
