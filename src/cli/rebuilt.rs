//! `slurmfrag history --accounting`.

use std::time::Duration;

use super::{
    context::Context,
    failure::{Failure, Outcome},
    history::{self, Rebuilt},
    output::{tell, warn},
    period::Period,
    progress::with_spinner,
};
use crate::{
    cluster::Cluster,
    history::{Rebuild, culprit_memory},
    model::{Snapshot, Time},
    report::{trends::ledger::limits_of_rebuilding, words},
    source::{
        Need,
        accounting::{NoHistory, Reading, Wanted},
        blocking,
    },
};

const USUAL_SECONDS: i64 = 7 * 86_400;
const NO_JOBS: &str = "accounting has no job in that period";
const PATIENCE_FOR_USE: Duration = Duration::from_secs(10);

fn failure(cause: NoHistory) -> Failure {
    let message = format!("no accounting to rebuild the past from: {cause}");
    match cause {
        NoHistory::SwitchedOff | NoHistory::NotSaved | NoHistory::Unreadable(_) => {
            Failure::Usage(message)
        }
        _ => Failure::Source(message),
    }
}

/// Tells of everything that makes the figures cover less than was asked for.
fn tell_of_gaps(reading: &Reading, since: Time, snapshot: &Snapshot) {
    let history = &reading.history;
    if let Some(cause) = &reading.interruption {
        tell(&format!(
            "warning: accounting could not be read to the end: {cause}"
        ));
    }
    let is_cut =
        reading.interruption.is_some() || history.jobs.len() >= Wanted::for_report(since).most_jobs;
    if is_cut {
        let clock = |time| snapshot.zone.format(time, "%a %-d %b %H:%M");
        let coverage = history.coverage;
        tell(&format!(
            "warning: only the jobs from {} to {} are known",
            clock(coverage.since),
            clock(coverage.until)
        ));
    }
    if history.skipped > 0 {
        tell(&format!(
            "warning: skipped {} that could not be read",
            words::count(history.skipped, "record")
        ));
    }
}

pub async fn run(
    context: Context,
    period: Period,
    partition: Option<String>,
    csv: bool,
) -> Outcome {
    let mut source = context.source().await?;
    let cluster = Cluster::new(source.poll(Need::Capacity).await?);
    let snapshot = &cluster.snapshot;
    warn(snapshot);
    let partition = partition
        .map(|typed| cluster.find_partition(&typed))
        .transpose()?;
    let partition = partition.map(|index| cluster.partition(index).name.clone());
    let until = period.until.unwrap_or(Time::NEVER).min(snapshot.taken);
    let since = period.since.unwrap_or(until.plus(-USUAL_SECONDS));
    let accounting = source.accounting(snapshot).await.map_err(failure)?;
    let reading = accounting.read(None, Wanted::for_report(since));
    let reading = with_spinner("reading past jobs from sacct", reading)
        .await
        .map_err(failure)?;
    tell_of_gaps(&reading, since, snapshot);

    let jobs = reading.history;
    let shown = partition.clone();
    let rebuilding = blocking(move || {
        let snapshot = &cluster.snapshot;
        let mut rebuild = Rebuild::new(snapshot, &jobs, since..until);
        if period.since.is_none() {
            rebuild = rebuild.starting_at_first_job();
        }
        if !rebuild.has_jobs() {
            return Err(Failure::usage(NO_JOBS));
        }
        let ledger = rebuild.ledger(shown.as_deref());
        let limits = limits_of_rebuilding(
            jobs.coverage.whose,
            rebuild.knows_idle_resources(),
            ledger.counts_gpus,
        );
        let archive = rebuild.archive(shown.as_deref());
        Ok((archive, Rebuilt { ledger, limits }, jobs))
    });
    let (mut archive, rebuilt, mut jobs) = with_spinner("rebuilding the past", rebuilding).await?;
    let ids = culprit_memory::ids(&archive, partition.as_deref());
    accounting.add_use(&mut jobs, &ids, PATIENCE_FOR_USE).await;
    culprit_memory::fill_in(&mut archive, &jobs);
    let printing = context.print(move |output| {
        let track = archive.track(partition.as_deref());
        let track = track.ok_or_else(|| Failure::usage(NO_JOBS))?;
        history::print(&archive, track, Some(rebuilt), csv, output)
    });
    printing.await
}
