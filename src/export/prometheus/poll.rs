//! Collects all the metrics of a poll, beginning with those on how the poll itself went.

use super::{capacity, metrics::Metrics, scheduler};
use crate::{
    analysis::Feed,
    model::{Origin, Query, Snapshot, Time},
};

/// Which of the series that grow with the number of nodes or users are wanted.
#[derive(Clone, Copy, Debug, Default)]
pub struct OptIn {
    pub per_node: bool,
    pub per_user: bool,
}

/// The metrics of `feed`. After a failed poll the figures are the last good ones, and
/// `slurmfrag_up` is 0.
pub fn collect(feed: &Feed, now: Time, opt_in: OptIn) -> Metrics {
    let mut metrics = Metrics::default();
    add_last_poll(&mut metrics, feed);
    let Some(analysis) = &feed.analysis else {
        return metrics;
    };
    let snapshot = analysis.snapshot();
    add_snapshot(&mut metrics, snapshot, now);
    if snapshot.only.is_none() {
        capacity::add_exporter_gauges(&mut metrics, analysis.whole().gpu);
    }
    for scope in analysis.scopes() {
        capacity::add_scope(&mut metrics, analysis, scope);
    }
    if let Some(stats) = &snapshot.scheduler {
        scheduler::add(&mut metrics, stats, opt_in.per_user);
    }
    if opt_in.per_node {
        capacity::add_nodes(&mut metrics, analysis);
    }
    if opt_in.per_user {
        capacity::add_users(&mut metrics, analysis);
    }
    metrics
}

fn add_last_poll(metrics: &mut Metrics, feed: &Feed) {
    let current = match &feed.failure {
        Some(_) => None,
        None => feed.analysis.as_ref(),
    };
    let help = "Whether the last poll succeeded.";
    metrics.gauge("up", help, &[], current.is_some().into());
    if let Some(polling) = feed.polling
        && !polling.last_took.is_zero()
    {
        let help = "How long the last poll took.";
        let seconds = polling.last_took.as_secs_f64();
        metrics.gauge("poll_duration_seconds", help, &[], seconds);
    }
    let mut add_source = |query: Query, ok: bool| {
        let help = "Whether a Slurm command succeeded.";
        metrics.gauge("source_up", help, &[("source", query.name())], ok.into());
    };
    match current {
        Some(analysis) => {
            for (&query, status) in &analysis.snapshot().sources {
                add_source(query, status.ok);
            }
        }
        // A failed poll tells of the node list alone. How the other commands fared is unknown.
        None => add_source(Query::Nodes, false),
    }
}

fn add_snapshot(metrics: &mut Metrics, snapshot: &Snapshot, now: Time) {
    let help = "Age of the data behind the other metrics.";
    let age = now.since(snapshot.taken).max(0);
    metrics.gauge("snapshot_age_seconds", help, &[], age as f64);

    let help = "When that data was taken.";
    let taken = snapshot.taken.epoch();
    metrics.gauge("snapshot_timestamp_seconds", help, &[], taken as f64);

    let help = "Whether the figures are of the simulated cluster.";
    metrics.gauge("demo", help, &[], (snapshot.origin == Origin::Demo).into());

    if snapshot.jobs.is_some() {
        let help = "Whether PrivateData hides jobs from the poller.";
        metrics.gauge("queue_partial", help, &[], snapshot.queue_is_partial.into());
    }
    for (query, status) in &snapshot.sources {
        let help = "Records of a command that could not be read.";
        let labels = [("source", query.name())];
        metrics.gauge("skipped_records", help, &labels, status.skipped as f64);
    }
}
