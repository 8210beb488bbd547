//! Signs of trouble in the scheduler's statistics.

use super::rates::Recent;
use crate::model::{Name, SchedulerStats};

const LONG_BACKLOG: u64 = 1000;
/// A backlog of this size is a concern if it has grown over [`POLLS_OF_GROWTH`] polls.
const GROWING_BACKLOG: u64 = 20;
const POLLS_OF_GROWTH: usize = 4;
/// The controller has at most 256 server threads.
const MANY_SERVER_THREADS: u64 = 200;
/// Fewer backfill cycles than this say nothing of a pattern.
const ENOUGH_CYCLES: u64 = 5;
const LONG_QUEUE: u64 = 100;
const SLOW_MAIN_CYCLE_MICROSECONDS: u64 = 1_000_000;
const SLOW_BACKFILL_CYCLE_MICROSECONDS: u64 = 60_000_000;
const MANY_RPCS_PER_MINUTE: f64 = 600.0;

/// Something in the statistics that an administrator should look at.
#[derive(Clone, Debug, PartialEq)]
pub enum Concern {
    AgentQueue(Backlog),
    DatabaseQueue(Backlog),
    ServerThreads(u64),
    /// Few of backfill's cycles reach the end of the queue.
    BackfillCutShort {
        cycles: u64,
        finished: u64,
        /// The key of the commonest reason why a cycle ended.
        cause: Name,
    },
    /// Backfill's mean depth is well short of the queue's mean length. This stands in for
    /// [`Self::BackfillCutShort`] on releases that do not say why cycles end.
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

/// Messages that the controller has yet to send.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Backlog {
    pub size: u64,
    pub is_growing: bool,
}

/// A figure that becomes a concern when it reaches a limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gauge {
    pub kind: GaugeKind,
    pub value: u64,
    pub limit: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GaugeKind {
    ServerThreads,
    AgentQueue,
    DatabaseQueue,
    MainCycle,
    BackfillCycle,
    BusiestUser,
}

impl GaugeKind {
    /// The key under which [`Recent::values`] has its course.
    pub fn watched(self) -> Option<&'static str> {
        match self {
            Self::AgentQueue => Some("agent_queue_size"),
            Self::DatabaseQueue => Some("dbd_agent_queue_size"),
            Self::MainCycle => Some("main_last_cycle"),
            Self::BackfillCycle => Some("bf_last_cycle"),
            Self::ServerThreads | Self::BusiestUser => None,
        }
    }
}

/// The gauges for which `stats` and the `recent` polls have a figure.
pub fn gauges(stats: &SchedulerStats, recent: &Recent) -> Vec<Gauge> {
    let rates = recent.rates().map(|rates| rates.rpc_users);
    let busiest = rates.map(|users| {
        let first = users
            .iter()
            .find(|user| !matches!(&*user.name, "root" | "slurm"));
        first.map_or(0, |user| user.per_minute as u64)
    });
    let mut gauges = Vec::new();
    for (kind, value, limit) in [
        (
            GaugeKind::ServerThreads,
            stats.get("server_thread_count"),
            MANY_SERVER_THREADS,
        ),
        (
            GaugeKind::AgentQueue,
            stats.get("agent_queue_size"),
            LONG_BACKLOG,
        ),
        (
            GaugeKind::DatabaseQueue,
            stats.get("dbd_agent_queue_size"),
            LONG_BACKLOG,
        ),
        (
            GaugeKind::MainCycle,
            stats.get("main_mean_cycle"),
            SLOW_MAIN_CYCLE_MICROSECONDS,
        ),
        (
            GaugeKind::BackfillCycle,
            stats.get("bf_mean_cycle"),
            SLOW_BACKFILL_CYCLE_MICROSECONDS,
        ),
        (GaugeKind::BusiestUser, busiest, MANY_RPCS_PER_MINUTE as u64),
    ] {
        if let Some(value) = value {
            gauges.push(Gauge { kind, value, limit });
        }
    }
    gauges
}

/// The concerns that `stats` and the `recent` polls give.
pub fn find(stats: &SchedulerStats, recent: &Recent) -> Vec<Concern> {
    let figure = |key| stats.get(key).unwrap_or(0);
    let mut concerns = Vec::new();
    if let Some(backlog) = worrying_backlog(stats, recent, "agent_queue_size") {
        concerns.push(Concern::AgentQueue(backlog));
    }
    if let Some(backlog) = worrying_backlog(stats, recent, "dbd_agent_queue_size") {
        concerns.push(Concern::DatabaseQueue(backlog));
    }
    let threads = figure("server_thread_count");
    if threads >= MANY_SERVER_THREADS {
        concerns.push(Concern::ServerThreads(threads));
    }
    concerns.extend(backfill_reach(stats));
    let microseconds = figure("main_mean_cycle");
    if microseconds >= SLOW_MAIN_CYCLE_MICROSECONDS {
        concerns.push(Concern::SlowMainCycle { microseconds });
    }
    let microseconds = figure("bf_mean_cycle");
    if microseconds >= SLOW_BACKFILL_CYCLE_MICROSECONDS {
        concerns.push(Concern::SlowBackfillCycle { microseconds });
    }
    let dropped = stats
        .rpc_types
        .iter()
        .filter_map(|rpc| rpc.queue.get("dropped"));
    let dropped = dropped.copied().fold(0, u64::saturating_add);
    if dropped > 0 {
        concerns.push(Concern::DroppedRpcs(dropped));
    }
    concerns.extend(busy_user(recent));
    concerns
}

fn worrying_backlog(stats: &SchedulerStats, recent: &Recent, key: &str) -> Option<Backlog> {
    let size = stats.get(key)?;
    let newest_first = recent.values(key).into_iter().rev();
    let latest: Vec<u64> = newest_first.take(POLLS_OF_GROWTH).flatten().collect();
    let is_growing =
        latest.len() == POLLS_OF_GROWTH && latest.is_sorted_by(|newer, older| newer > older);
    let is_worrying = size >= LONG_BACKLOG || (is_growing && size >= GROWING_BACKLOG);
    is_worrying.then_some(Backlog { size, is_growing })
}

/// A concern if backfill seldom gets to the end of the queue.
fn backfill_reach(stats: &SchedulerStats) -> Option<Concern> {
    let figure = |key| stats.get(key).unwrap_or(0);
    let exits = stats
        .figures
        .iter()
        .filter(|(key, _)| key.starts_with("bf_exit_"));
    if let Some((cause, _)) = exits.clone().max_by_key(|(_, count)| **count) {
        let cycles = exits.map(|(_, &count)| count).fold(0, u64::saturating_add);
        let finished = figure("bf_exit_end_of_job_queue");
        let is_cut_short = cycles >= ENOUGH_CYCLES && finished < cycles.div_ceil(10);
        let cause = cause.clone();
        return is_cut_short.then_some(Concern::BackfillCutShort {
            cycles,
            finished,
            cause,
        });
    }
    let depth = figure("bf_depth_mean");
    let queue = figure("bf_queue_length_mean");
    let is_shallow =
        figure("bf_total_cycles") >= ENOUGH_CYCLES && queue >= LONG_QUEUE && depth < queue / 10 * 9;
    is_shallow.then_some(Concern::BackfillShallow { depth, queue })
}

/// The ordinary user who sends most RPCs, if those are many.
fn busy_user(recent: &Recent) -> Option<Concern> {
    let mut busiest_first = recent.rates()?.rpc_users.into_iter();
    let user = busiest_first.find(|user| !matches!(user.name.as_str(), "root" | "slurm"))?;
    (user.per_minute >= MANY_RPCS_PER_MINUTE).then_some(Concern::BusyUser {
        user: user.name,
        per_minute: user.per_minute,
    })
}
