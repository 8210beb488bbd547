//! A simulated cluster that prints what Slurm would. It keeps no state: any moment, past or future,
//! is computed from the clock alone.

mod clock;
mod cluster;
mod ended;
mod job;
mod pending;
mod policy;
mod sacct;
mod scontrol;
mod sdiag;
mod squeue;
#[cfg(test)]
mod tests;
mod workload;

use crate::{
    model::{Query, Time},
    slurm::QueueFormat,
};

pub use cluster::USER;
pub use sacct::{HISTORY_SECONDS, print as sacct};

/// How [`output`] prints the queue.
pub fn queue_format() -> QueueFormat {
    QueueFormat {
        separator: "\x1f".into(),
        terminator: "\x1e".into(),
        ..QueueFormat::unguessable()
    }
}

/// What the command for `part` prints at `now`, with `SLURM_TIME_FORMAT=%s`.
pub fn output(part: Query, now: Time) -> String {
    let now = now.epoch();
    match part {
        Query::Nodes => scontrol::nodes(&workload::running(now), now),
        Query::Queue => {
            squeue::print(&queue(now), &queue_format()) + &ended::print(now, &queue_format())
        }
        Query::Sdiag => sdiag::print(&queue(now), now),
        Query::Partitions => scontrol::partitions(),
        Query::Reservations => scontrol::reservations(now),
        Query::Config => scontrol::config(now),
        Query::DatabaseConfig => policy::DATABASE_CONFIG.into(),
        Query::Accounts => policy::accounts(),
        Query::Qos => policy::qos(),
        Query::Licenses => policy::licenses(&workload::running(now)),
        Query::Usage => policy::usage(&queue(now)),
        Query::Shares => policy::shares(),
        Query::Priorities => policy::PRIORITIES.into(),
    }
}

/// Every job that runs or waits at `now`, in order of id.
fn queue(now: i64) -> Vec<job::Job> {
    let mut jobs = workload::running(now);
    jobs.extend(pending::jobs(now));
    jobs.sort_by_key(|job| job.id);
    jobs
}
