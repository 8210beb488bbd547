//! Cuts the past into windows that are small enough for slurmdbd, from the newest back.

use crate::{model::Time, slurm::sacct::commands::Window};

const FIRST_SECONDS: i64 = 3600;
const SHORTEST_SECONDS: i64 = 15;
const LONGEST_SECONDS: i64 = 2 * 86_400;
/// A window is sized to hold about this many jobs.
const JOBS_AIMED_AT: i64 = 5000;
/// A window is at most this many times as long as the one before it.
const MOST_GROWTH: i64 = 4;

pub struct Windows {
    /// The jobs that ended since then have been fetched.
    pub reached: Time,
    seconds: i64,
    longest_seconds: i64,
}

impl Windows {
    pub fn back_from(time: Time) -> Self {
        Self {
            reached: time,
            seconds: FIRST_SECONDS,
            longest_seconds: LONGEST_SECONDS,
        }
    }

    /// The window to ask for next. `None` once `goal` is reached.
    pub fn next(&self, goal: Time) -> Option<Window> {
        (goal < self.reached).then(|| Window {
            from: self.reached.plus(-self.seconds).max(goal),
            to: self.reached,
        })
    }

    /// Notes that `jobs` ended in `window`.
    pub fn fetched(&mut self, window: Window, jobs: usize) {
        self.reached = window.from;
        let at_this_rate = window.to.since(window.from) * JOBS_AIMED_AT / (jobs as i64).max(1);
        let longest = self.longest_seconds.min(self.seconds * MOST_GROWTH);
        self.seconds = at_this_rate.clamp(SHORTEST_SECONDS, longest);
    }

    /// Notes that `window` was refused or held too much. Returns whether a shorter one is worth trying.
    pub fn was_too_large(&mut self, window: Window) -> bool {
        self.seconds = window.to.since(window.from) / 2;
        self.longest_seconds = self.seconds;
        self.seconds >= SHORTEST_SECONDS
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lengths(jobs_per_hour: i64, refuses_over: i64) -> Vec<i64> {
        let mut windows = Windows::back_from(Time::from_epoch(100 * 3600));
        let mut lengths = Vec::new();
        while let Some(window) = windows.next(Time::from_epoch(0)) {
            let seconds = window.to.since(window.from);
            if seconds > refuses_over {
                assert!(windows.was_too_large(window));
            } else {
                windows.fetched(window, (jobs_per_hour * seconds / 3600) as usize);
                lengths.push(seconds / 60);
            }
        }
        assert_eq!(lengths.iter().sum::<i64>(), 100 * 60);
        lengths
    }

    #[test]
    fn windows_grow_on_a_quiet_cluster_and_shrink_on_a_busy_one() {
        assert_eq!(lengths(1, i64::MAX), [60, 240, 960, 2880, 1860]);
        assert_eq!(lengths(20_000, i64::MAX)[..3], [60, 15, 15]);
    }

    #[test]
    fn a_length_that_was_refused_is_not_tried_again() {
        assert_eq!(lengths(1, 10 * 3600)[..5], [60, 240, 480, 480, 480]);
    }
}
