//! When to poll next, so that the controller is never hammered.

use std::{collections::VecDeque, time::Duration};

use tokio::time::Instant;

/// The longest pause, in intervals.
const MOST_INTERVALS: u32 = 8;
/// Slurm gets at least this many times a poll's length to rest.
const REST_FACTOR: u32 = 4;
/// How many refreshes in a row are granted at once. After that, one for each interval.
const BURST: u32 = 3;
/// The rate of RPCs is taken over this long.
const RPC_WINDOW: Duration = Duration::from_secs(300);
/// How many intervals pass between polls while nobody can see them.
const UNWATCHED_INTERVALS: u32 = 10;

/// The time from one poll to the next while nobody can see them. A log keeps its own interval, so
/// with one this is a whole fraction of `log_interval`.
pub fn unwatched_period(interval: Duration, log_interval: Option<Duration>) -> Duration {
    let longest = interval * UNWATCHED_INTERVALS;
    match log_interval {
        Some(log_interval) => {
            log_interval.div_f64(log_interval.div_duration_f64(longest).ceil().max(1.0))
        }
        None => longest,
    }
}

pub struct Pace {
    interval: Duration,
    /// The least time between two polls, however they come about.
    floor: Duration,
    /// When the allowance of refreshes will be whole again.
    refilled_at: Instant,
    /// The RPC count as each recent poll began.
    rpcs: VecDeque<(Instant, u64)>,
}

impl Pace {
    pub fn new(interval: Duration, floor: Duration) -> Self {
        Self {
            interval,
            floor: floor.min(interval),
            refilled_at: Instant::now(),
            rpcs: VecDeque::new(),
        }
    }

    /// The pause after a poll. `jitter`, from 0 to 1, keeps many clients from falling into step.
    pub fn pause(&self, took: Duration, failures: u32, jitter: f64) -> Duration {
        let after_failures = self.interval * (1 << failures.min(MOST_INTERVALS.ilog2()));
        after_failures
            .max(took * REST_FACTOR)
            .mul_f64(1.0 + jitter / 10.0)
            .min(self.interval * MOST_INTERVALS)
    }

    /// The earliest that a refresh is granted after a poll that ended at `ended`.
    pub fn refresh_at(&self, ended: Instant) -> Instant {
        let allowed = self.refilled_at.checked_sub(self.interval * (BURST - 1));
        allowed.unwrap_or(ended).max(ended + self.floor)
    }

    /// Takes a refresh that was granted out of the allowance.
    pub fn count_refresh(&mut self, now: Instant) {
        self.refilled_at = self.refilled_at.max(now) + self.interval;
    }

    /// Notes a poll that began at `began` with `before` RPCs spent, and gives the rate per minute
    /// up to when the next one is due.
    pub fn rpc_rate(&mut self, began: Instant, before: u64, after: u64, next: Instant) -> f64 {
        self.rpcs.push_back((began, before));
        self.rpcs
            .retain(|(at, _)| began.duration_since(*at) < RPC_WINDOW);
        let (since, spent) = self.rpcs.front().copied().unwrap_or((began, before));
        (after - spent) as f64 * 60.0 / next.duration_since(since).as_secs_f64().max(1.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    #[test]
    fn failures_and_slow_polls_stretch_the_pause_to_eight_intervals_at_most() {
        let pace = Pace::new(15 * SECOND, SECOND);
        assert_eq!(
            [0, 1, 2, 3, 99].map(|failures| pace.pause(SECOND, failures, 0.0).as_secs()),
            [15, 30, 60, 120, 120]
        );
        assert_eq!(pace.pause(10 * SECOND, 0, 0.0), 40 * SECOND);
        assert_eq!(pace.pause(600 * SECOND, 9, 1.0), 120 * SECOND);
        assert_eq!(pace.pause(SECOND, 0, 1.0).as_millis(), 16_500);
    }

    #[test]
    fn unwatched_polls_fall_on_the_logs_interval() {
        let period = |log_seconds: Option<u32>| {
            unwatched_period(15 * SECOND, log_seconds.map(|seconds| seconds * SECOND)).as_secs()
        };
        assert_eq!(
            [None, Some(60), Some(240), Some(300)].map(period),
            [150, 60, 120, 150]
        );
    }

    #[test]
    fn a_held_refresh_key_gets_a_short_burst_and_then_the_interval() {
        let mut pace = Pace::new(15 * SECOND, SECOND);
        let start = Instant::now();
        let mut now = start;
        let granted = [(); 6].map(|()| {
            now = pace.refresh_at(now);
            pace.count_refresh(now);
            now.duration_since(start).as_secs()
        });
        assert_eq!(granted, [1, 2, 3, 16, 31, 46]);
    }
}
