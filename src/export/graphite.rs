//! The scheduler's statistics in Graphite's plaintext protocol.

use std::io::{self, Write};

use crate::model::{SchedulerStats, Time};

/// Writes lines of `PREFIX.slurmctld.stats.KEY VALUE EPOCH`, at sdiag's own time or else at `taken`.
pub fn write(
    stats: &SchedulerStats,
    prefix: &str,
    taken: Time,
    out: &mut impl Write,
) -> io::Result<()> {
    let path = format!("{prefix}.slurmctld.stats");
    let epoch = stats.at.unwrap_or(taken).epoch();
    for (key, value) in stats.flat() {
        writeln!(out, "{path}.{key} {value} {epoch}")?;
    }
    if let Some(seconds) = stats.query_seconds {
        writeln!(out, "{path}.stats_get_time {seconds} {epoch}")?;
    }
    Ok(())
}
