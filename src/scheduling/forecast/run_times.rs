//! How long a job is likely to run, going by its owner's recent jobs.

use std::collections::{HashMap, VecDeque};

use crate::model::{Name, PastJob, SharedName, TimeLimit};

/// How many runs are remembered for each user.
const RUNS_REMEMBERED: usize = 60;
/// How many runs a guess rests on, if they had the job's own time limit.
const CLOSE_RUNS: usize = 7;
/// How many runs a guess rests on otherwise.
const LOOSE_RUNS: usize = 15;

#[derive(Clone, Debug)]
struct Run {
    name: SharedName,
    limit: Option<i64>,
    seconds: i64,
}

/// `None` for no limit, and for one that is unknown.
pub(super) fn limit_seconds(limit: Option<TimeLimit>) -> Option<i64> {
    match limit? {
        TimeLimit::Minutes(minutes) => Some(i64::from(minutes.max(1)) * 60),
        TimeLimit::Unlimited => None,
    }
}

/// The run times that a job may have.
#[derive(Clone, Debug)]
pub struct Guess {
    /// In ascending order. It is empty where no earlier job tells anything.
    seconds: Vec<i64>,
    limit: Option<i64>,
}

impl Guess {
    /// The median run time of a job that has run for `elapsed` seconds. `None` if it may run for ever.
    pub fn total_after(&self, elapsed: i64) -> Option<i64> {
        let longer = &self.seconds[self.seconds.partition_point(|&seconds| seconds < elapsed)..];
        if let Some(&median) = longer.get(longer.len() / 2) {
            return Some(median);
        }
        if self.seconds.is_empty() {
            return self.limit;
        }
        // The job has outlasted all that were like it.
        Some(
            self.limit
                .map_or(2 * elapsed, |limit| elapsed.midpoint(limit)),
        )
    }

    /// The seconds that such a job has left. One that is overdue has a second.
    pub fn left_after(&self, elapsed: i64) -> Option<i64> {
        Some((self.total_after(elapsed)? - elapsed).max(1))
    }
}

/// Each user's latest runs.
#[derive(Debug, Default)]
pub struct RunTimeModel {
    by_user: HashMap<Name, VecDeque<Run>>,
    /// The latest run of each of the users who ended a job last. It serves for a user who has none.
    of_others: VecDeque<(SharedName, Run)>,
}

impl RunTimeModel {
    /// Takes note of `job`. Jobs must come in order of their ends.
    pub fn learn(&mut self, job: &PastJob) {
        let Some(seconds) = job.ran_seconds() else {
            return;
        };
        if job.was_interrupted() {
            return;
        }
        let run = Run {
            name: job.name.clone(),
            limit: limit_seconds(job.time_limit),
            seconds,
        };
        self.of_others.retain(|(user, _)| *user != job.user);
        self.of_others.push_front((job.user.clone(), run.clone()));
        self.of_others.truncate(LOOSE_RUNS);
        let runs = self.by_user.entry(Name::clone(&job.user)).or_default();
        runs.push_front(run);
        runs.truncate(RUNS_REMEMBERED);
    }

    /// Prefers the user's runs with this name and limit, then those with this limit, then all the
    /// user's runs, and then other users'.
    pub fn guess(&self, user: &str, name: &str, limit: Option<TimeLimit>) -> Guess {
        let limit = limit_seconds(limit);
        let own = self.by_user.get(user).into_iter().flatten();
        let same_limit = own.clone().filter(|run| run.limit == limit);
        let same_name = same_limit.clone().filter(|run| *run.name == name);
        let mut seconds = scaled_to(limit, same_name, CLOSE_RUNS);
        if seconds.len() < 2 {
            seconds = scaled_to(limit, same_limit, CLOSE_RUNS);
        }
        if seconds.len() < 2 {
            seconds = scaled_to(limit, own, LOOSE_RUNS);
        }
        // One user's habits say too little of another's.
        if seconds.is_empty() && self.of_others.len() > 1 {
            seconds = scaled_to(limit, self.of_others.iter().map(|(_, run)| run), LOOSE_RUNS);
        }
        seconds.sort_unstable();
        Guess { seconds, limit }
    }
}

/// How long the first `most` of `runs` would have been with `limit`, at the same share of it.
fn scaled_to<'a>(limit: Option<i64>, runs: impl Iterator<Item = &'a Run>, most: usize) -> Vec<i64> {
    let scale = |run: &Run| match (limit, run.limit) {
        (Some(limit), Some(own)) => {
            Some((run.seconds.min(own) as f64 * limit as f64 / own as f64) as i64)
        }
        (None, None) => Some(run.seconds),
        _ => None,
    };
    runs.filter_map(scale).take(most).collect()
}
