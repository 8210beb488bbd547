//! When an array is likely to have run all its tasks.

use crate::model::{JobHistory, Time};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ArrayFinish {
    pub at: Time,
    /// How many tasks are taken to run at once.
    pub at_once: u64,
    pub task_seconds: i64,
}

impl ArrayFinish {
    /// For `tasks` that run in rounds of `at_once`, from `first_start` on.
    pub(super) fn new(first_start: Time, tasks: u64, at_once: u64, task_seconds: i64) -> Self {
        let at_once = at_once.max(1);
        let rounds = tasks.div_ceil(at_once) as i64;
        Self {
            at: first_start.plus(rounds.saturating_mul(task_seconds)),
            at_once,
            task_seconds,
        }
    }
}

/// The most jobs that `user` had running at once in `partition`. `None` if the user ran none there.
pub(super) fn most_at_once(history: &JobHistory, user: &str, partition: &str) -> Option<u64> {
    let mut changes = Vec::new();
    for job in history.ended() {
        if *job.user == user
            && job.is_in(partition)
            && let Some(start) = job.start
        {
            changes.extend([(start, 1), (job.leaves_queue(), -1)]);
        }
    }
    changes.sort_unstable();
    let mut running = 0i64;
    let mut most = None;
    for (_, change) in changes {
        running += change;
        most = most.max(u64::try_from(running).ok());
    }
    most
}
