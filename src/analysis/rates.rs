//! The scheduler's statistics over the last polls: rates and recent values.

use std::collections::VecDeque;

use crate::model::{Name, RpcCount, SchedulerStats};

/// How many polls the sparklines reach back.
const SPARKLINE_POLLS: usize = 120;
/// How many intervals between polls a rate is taken over, so that it does not jump with every RPC.
const RATE_INTERVALS: usize = 4;
const SECONDS_PER_DAY: i64 = 86_400;

/// The figures that are kept for sparklines.
pub const WATCHED: [&str; 6] = [
    "main_last_cycle",
    "main_last_queue_length",
    "bf_last_cycle",
    "bf_queue_length",
    "agent_queue_size",
    "dbd_agent_queue_size",
];

const JOB_COUNTERS: [&str; 5] = [
    "jobs_submitted",
    "jobs_started",
    "jobs_completed",
    "jobs_canceled",
    "jobs_failed",
];

/// How busy one RPC type or one user keeps the controller.
#[derive(Clone, Debug, PartialEq)]
pub struct RpcRate {
    pub name: Name,
    pub per_minute: f64,
    /// Seconds of the controller's time, per minute.
    pub busy_per_minute: f64,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rates {
    /// The time that the rates are taken over.
    pub seconds: i64,
    /// Busiest first.
    pub rpc_types: Vec<RpcRate>,
    /// Busiest first.
    pub rpc_users: Vec<RpcRate>,
    /// Each `jobs_*` counter with its rise per minute. It is empty across their reset at midnight UTC.
    pub jobs: Vec<(&'static str, f64)>,
}

/// The statistics of the last polls.
#[derive(Clone, Debug, Default)]
pub struct Recent {
    /// Oldest first.
    polls: VecDeque<SchedulerStats>,
    /// The values of [`WATCHED`] in each poll, oldest first.
    watched: VecDeque<[Option<u64>; WATCHED.len()]>,
}

impl Recent {
    /// Adds a poll, unless it is the same as the last one.
    pub fn record(&mut self, stats: &SchedulerStats) {
        if let Some(last) = self.polls.back() {
            if last.at == stats.at {
                return;
            }
            if was_reset(last, stats) {
                self.polls.clear();
            }
        }
        self.polls.push_back(stats.clone());
        if self.polls.len() > RATE_INTERVALS + 1 {
            self.polls.pop_front();
        }
        self.watched.push_back(WATCHED.map(|key| stats.get(key)));
        if self.watched.len() > SPARKLINE_POLLS {
            self.watched.pop_front();
        }
    }

    /// The recent values of one of [`WATCHED`], oldest first.
    pub fn values(&self, key: &str) -> Vec<Option<u64>> {
        let column = WATCHED.iter().position(|watched| *watched == key);
        self.watched.iter().map(|row| row[column?]).collect()
    }

    /// `None` until there are two polls to compare.
    pub fn rates(&self) -> Option<Rates> {
        let first = self.polls.front()?;
        let last = self.polls.back()?;
        let seconds = last.at?.since(first.at?);
        if seconds <= 0 {
            return None;
        }
        let mut jobs = Vec::new();
        if first.since == last.since {
            for key in JOB_COUNTERS {
                if let (Some(before), Some(after)) = (first.get(key), last.get(key))
                    && after >= before
                {
                    jobs.push((key, per_minute(after - before, seconds)));
                }
            }
        }
        Some(Rates {
            seconds,
            rpc_types: rpc_rates(&first.rpc_types, &last.rpc_types, seconds),
            rpc_users: rpc_rates(&first.rpc_users, &last.rpc_users, seconds),
            jobs,
        })
    }
}

fn per_minute(count: u64, seconds: i64) -> f64 {
    count as f64 * 60.0 / seconds as f64
}

/// The rates of the rows that have risen between two RPC tables `seconds` apart, busiest first.
fn rpc_rates(before: &[RpcCount], after: &[RpcCount], seconds: i64) -> Vec<RpcRate> {
    let mut rates = Vec::new();
    for now in after {
        let then = before.iter().find(|then| then.name == now.name);
        let calls = now.count.saturating_sub(then.map_or(0, |then| then.count));
        let microseconds = now
            .total_time
            .saturating_sub(then.map_or(0, |then| then.total_time));
        if calls > 0 {
            rates.push(RpcRate {
                name: now.name.clone(),
                per_minute: per_minute(calls, seconds),
                busy_per_minute: per_minute(microseconds, seconds) / 1e6,
            });
        }
    }
    rates.sort_by(|a, b| b.per_minute.total_cmp(&a.per_minute));
    rates
}

/// Whether a restart or `sdiag -r` emptied the RPC tables, so that the polls cannot be compared.
fn was_reset(before: &SchedulerStats, after: &SchedulerStats) -> bool {
    // `Data since` also moves at midnight UTC, which leaves the RPC tables alone.
    let is_since_midnight = after
        .since
        .is_some_and(|since| since.epoch() % SECONDS_PER_DAY <= 60);
    after.at < before.at
        || any_count_fell(&before.rpc_types, &after.rpc_types)
        || any_count_fell(&before.rpc_users, &after.rpc_users)
        || (before.since != after.since && !is_since_midnight)
}

fn any_count_fell(before: &[RpcCount], after: &[RpcCount]) -> bool {
    before.iter().any(|then| {
        let now = after.iter().find(|now| now.name == then.name);
        now.is_none_or(|now| now.count < then.count)
    })
}
