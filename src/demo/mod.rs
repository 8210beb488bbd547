//! A simulated cluster that prints what Slurm would. It keeps no state: any moment, past or future,
//! is computed from the clock alone.

mod cluster;
mod job;
mod pending;
mod scontrol;
mod sdiag;
mod squeue;
#[cfg(test)]
mod tests;
mod workload;

use crate::{
    model::{Query, Time},
    slurm::queue::Format,
};

/// The viewer, who always has some jobs running and some waiting.
pub const USER: &str = "demo";

const MINUTE: i64 = 60;
const HOUR: i64 = 60 * MINUTE;
const DAY: i64 = 24 * HOUR;

/// How [`output`] prints the queue.
pub fn queue_format() -> Format {
    Format {
        separator: "\x1f".into(),
        terminator: "\x1e".into(),
        ..Format::unguessable()
    }
}

/// What the command for `part` prints at `now`, with `SLURM_TIME_FORMAT=%s`.
pub fn output(part: Query, now: Time) -> String {
    let now = now.epoch();
    match part {
        Query::Nodes => scontrol::nodes(&workload::running(now), now),
        Query::Queue => squeue::print(&queue(now), &queue_format()),
        Query::Sdiag => sdiag::print(&queue(now), now),
        Query::Partitions => scontrol::partitions(),
        Query::Reservations => scontrol::reservations(now),
        Query::Config => scontrol::config(now),
    }
}

fn queue(now: i64) -> Vec<job::Job> {
    let mut jobs = workload::running(now);
    jobs.extend(pending::jobs(now));
    jobs.sort_by_key(|job| job.id);
    jobs
}

/// The same numbers for the same `stream` and `step`.
fn seeded(stream: i64, step: i64) -> fastrand::Rng {
    fastrand::Rng::with_seed(((stream << 40) ^ step).cast_unsigned()).fork()
}

/// The last time, up to `now`, that is `offset` into a `period`.
fn latest(now: i64, period: i64, offset: i64) -> i64 {
    now - (now - offset).rem_euclid(period)
}

/// From 0 at 03:00 UTC to 1 at 15:00.
fn daylight(at: i64) -> f64 {
    let turn = (at - 3 * HOUR).rem_euclid(DAY) as f64 / DAY as f64;
    0.5 - 0.5 * (turn * std::f64::consts::TAU).cos()
}
