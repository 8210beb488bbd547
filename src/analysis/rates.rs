//! The scheduler's statistics over the last polls: rates, recent values and signs of trouble.

use std::collections::VecDeque;

use crate::model::{Name, RpcCount, SchedulerStats, Time};

/// How many polls the sparklines reach back.
const KEPT: usize = 120;
/// How many polls a rate is taken over, so that it does not jump with every RPC.
const RATE_POLLS: usize = 4;

/// The figures that are kept for sparklines.
pub const WATCHED: [&str; 6] = [
    "main_last_cycle",
    "main_last_queue_length",
    "bf_last_cycle",
    "bf_queue_length",
    "agent_queue_size",
    "dbd_agent_queue_size",
];

#[derive(Clone, Debug, PartialEq)]
pub struct RpcRate {
    pub name: Name,
    pub per_minute: f64,
    /// Seconds of the controller's time, per minute.
    pub busy_per_minute: f64,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rates {
    pub seconds: i64,
    /// Busiest first.
    pub rpc_types: Vec<RpcRate>,
    pub rpc_users: Vec<RpcRate>,
    /// Per minute, for each of the `jobs_*` counters. Empty across their reset at midnight UTC.
    pub jobs: Vec<(&'static str, f64)>,
}

#[derive(Clone, Debug, Default)]
pub struct Recent {
    /// Oldest first.
    polls: VecDeque<SchedulerStats>,
    watched: VecDeque<[Option<u64>; WATCHED.len()]>,
}

impl Recent {
    pub fn record(&mut self, stats: &SchedulerStats) {
        if self.polls.back().is_some_and(|last| last.at == stats.at) {
            return;
        }
        // A restart or `sdiag -r` empties the RPC tables, and nothing before it can be compared.
        if self.polls.back().is_some_and(|last| {
            stats.at < last.at
                || fell(&last.rpc_types, &stats.rpc_types)
                || fell(&last.rpc_users, &stats.rpc_users)
                || restarted(last, stats)
        }) {
            self.polls.clear();
        }
        self.polls.push_back(stats.clone());
        self.watched.push_back(WATCHED.map(|key| stats.get(key)));
        self.polls
            .drain(..self.polls.len().saturating_sub(RATE_POLLS + 1));
        self.watched
            .drain(..self.watched.len().saturating_sub(KEPT));
    }

    /// The recent values of one of [`WATCHED`], oldest first.
    pub fn values(&self, key: &str) -> Vec<Option<u64>> {
        let column = WATCHED.iter().position(|watched| *watched == key);
        self.watched.iter().map(|row| row[column?]).collect()
    }

    /// `None` until there are two polls to compare.
    pub fn rates(&self) -> Option<Rates> {
        let (first, last) = (self.polls.front()?, self.polls.back()?);
        let seconds = Some(last.at?.since(first.at?)).filter(|seconds| *seconds > 0)?;
        let per_minute = |count: u64| count as f64 * 60.0 / seconds as f64;
        let table = |before: &[RpcCount], after: &[RpcCount]| {
            let rate = |now: &RpcCount| {
                let (count, time) = before
                    .iter()
                    .find(|then| then.name == now.name)
                    .map_or((0, 0), |then| (then.count, then.total_time));
                let busy_per_minute = per_minute(now.total_time.saturating_sub(time)) / 1e6;
                RpcRate {
                    name: now.name.clone(),
                    per_minute: per_minute(now.count.saturating_sub(count)),
                    busy_per_minute,
                }
            };
            let mut rates: Vec<RpcRate> = after
                .iter()
                .map(rate)
                .filter(|rate| rate.per_minute > 0.0)
                .collect();
            rates.sort_by(|a, b| b.per_minute.total_cmp(&a.per_minute));
            rates
        };
        let counters = [
            "jobs_submitted",
            "jobs_started",
            "jobs_completed",
            "jobs_canceled",
            "jobs_failed",
        ];
        let job_rate = |key| {
            Some((
                key,
                per_minute(last.get(key)?.checked_sub(first.get(key)?)?),
            ))
        };
        Some(Rates {
            seconds,
            rpc_types: table(&first.rpc_types, &last.rpc_types),
            rpc_users: table(&first.rpc_users, &last.rpc_users),
            jobs: counters
                .into_iter()
                .filter(|_| first.since == last.since)
                .filter_map(job_rate)
                .collect(),
        })
    }
}

fn fell(before: &[RpcCount], after: &[RpcCount]) -> bool {
    before.iter().any(|then| {
        after
            .iter()
            .find(|now| now.name == then.name)
            .is_none_or(|now| now.count < then.count)
    })
}

/// `Data since` also moves at midnight UTC, which leaves the RPC tables alone.
fn restarted(before: &SchedulerStats, after: &SchedulerStats) -> bool {
    before.since != after.since
        && after
            .since
            .is_none_or(|since: Time| since.epoch() % 86_400 > 60)
}

/// Something in the statistics that an administrator should look at.
#[derive(Clone, Debug, PartialEq)]
pub enum Concern {
    AgentQueue {
        size: u64,
        growing: bool,
    },
    DatabaseQueue {
        size: u64,
        growing: bool,
    },
    ServerThreads(u64),
    /// Of so many cycles, so many reached the end of the queue; and the commonest reason why not.
    BackfillCutShort {
        cycles: u64,
        finished: u64,
        cause: Name,
    },
    /// On releases that do not say why cycles end: the depth reached, and the queue's length.
    BackfillShallow {
        depth: u64,
        queue: u64,
    },
    SlowMainCycle {
        microseconds: u64,
    },
    SlowBackfillCycle {
        microseconds: u64,
    },
    DroppedRpcs(u64),
    BusyUser {
        user: Name,
        per_minute: f64,
    },
}

pub fn concerns(stats: &SchedulerStats, recent: &Recent) -> Vec<Concern> {
    let get = |key| stats.get(key).unwrap_or(0);
    let queue = |key| {
        let values: Vec<u64> = recent
            .values(key)
            .into_iter()
            .rev()
            .take(4)
            .flatten()
            .collect();
        let growing = values.len() == 4 && values.windows(2).all(|pair| pair[0] > pair[1]);
        Some((get(key), growing)).filter(|&(size, growing)| size >= 1000 || (growing && size >= 20))
    };
    let exits = || {
        stats
            .figures
            .iter()
            .filter(|(key, _)| key.starts_with("bf_exit_"))
    };
    let (cycles, finished) = (
        exits().fold(0u64, |sum, (_, count)| sum.saturating_add(*count)),
        get("bf_exit_end_of_job_queue"),
    );
    let cause = exits()
        .max_by_key(|(_, count)| **count)
        .filter(|_| cycles >= 5 && finished < cycles.div_ceil(10));
    let (depth, length) = (get("bf_depth_mean"), get("bf_queue_length_mean"));
    let dropped = stats
        .rpc_types
        .iter()
        .filter_map(|rpc| rpc.queue.get("dropped"))
        .fold(0u64, |sum, count| sum.saturating_add(*count));
    let busy_user = recent.rates().and_then(|rates| {
        rates
            .rpc_users
            .into_iter()
            .find(|user| user.per_minute >= 600.0 && !matches!(&*user.name, "root" | "slurm"))
    });
    let found = [
        queue("agent_queue_size").map(|(size, growing)| Concern::AgentQueue { size, growing }),
        queue("dbd_agent_queue_size")
            .map(|(size, growing)| Concern::DatabaseQueue { size, growing }),
        (get("server_thread_count") >= 200)
            .then(|| Concern::ServerThreads(get("server_thread_count"))),
        cause.map(|(cause, _)| Concern::BackfillCutShort {
            cycles,
            finished,
            cause: cause.clone(),
        }),
        (exits().next().is_none()
            && get("bf_total_cycles") >= 5
            && length >= 100
            && depth < length / 10 * 9)
            .then_some(Concern::BackfillShallow {
                depth,
                queue: length,
            }),
        (get("main_mean_cycle") >= 1_000_000).then(|| Concern::SlowMainCycle {
            microseconds: get("main_mean_cycle"),
        }),
        (get("bf_mean_cycle") >= 60_000_000).then(|| Concern::SlowBackfillCycle {
            microseconds: get("bf_mean_cycle"),
        }),
        (dropped > 0).then_some(Concern::DroppedRpcs(dropped)),
        busy_user.map(|user| Concern::BusyUser {
            user: user.name,
            per_minute: user.per_minute,
        }),
    ];
    found.into_iter().flatten().collect()
}
