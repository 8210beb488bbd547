//! The task that polls a source, one poll at a time, and publishes the latest state.

use std::{sync::Arc, time::Duration};

use tokio::{
    sync::{mpsc, watch},
    task::JoinHandle,
    time::{Instant, sleep_until},
};

use super::{
    clock::now, data_source::Source, error::Error, need::Need, pace::Pace,
    threads::on_parser_thread,
};
use crate::{
    analysis::{Analysis, Failure, Feed, Polling},
    config::MIN_INTERVAL,
    model::{Snapshot, Time},
};

/// Dropping it stops the polling and kills any command that is running.
pub struct Poller {
    /// A `watch` channel holds only the latest value, so no backlog can form.
    pub feed: watch::Receiver<Feed>,
    refresh: mpsc::Sender<()>,
    task: JoinHandle<()>,
}

impl Drop for Poller {
    fn drop(&mut self) {
        self.task.abort();
    }
}

impl Poller {
    /// Starts polling `source`, at once and then at the configured interval.
    pub fn spawn(source: Source, need: Need) -> Self {
        let interval = source.clamp_interval(source.config.interval.max(MIN_INTERVAL));
        let mut first = Feed::default();
        if source.is_current() {
            first.polling = Some(Polling {
                busy: true,
                interval,
                ..Polling::default()
            });
        }
        let (publish, feed) = watch::channel(first);
        let (refresh, refresh_requests) = mpsc::channel(1);
        let task = Task {
            pace: Pace::new(interval, source.clamp_interval(MIN_INTERVAL)),
            source,
            need,
            publish,
            refresh_requests,
        };
        Self {
            feed,
            refresh,
            task: tokio::spawn(task.run()),
        }
    }

    /// Asks for a poll with the slow queries, as soon as the pace allows. Asking again meanwhile
    /// changes nothing.
    pub fn refresh(&self) {
        let _ = self.refresh.try_send(());
    }
}

struct Task {
    source: Source,
    need: Need,
    pace: Pace,
    publish: watch::Sender<Feed>,
    refresh_requests: mpsc::Receiver<()>,
}

/// The time between two polls.
struct Pause {
    start: Instant,
    end: Instant,
}

impl Task {
    async fn run(mut self) {
        loop {
            let pause = self.poll().await;
            self.simulate_backfill().await;
            self.wait(pause).await;
            self.update_polling(|polling| polling.busy = true);
        }
    }

    /// Polls once and publishes the outcome.
    async fn poll(&mut self) -> Pause {
        let began = Instant::now();
        let rpcs_before = self.source.rpcs();
        let outcome = self.source.poll(self.need).await;
        let took = began.elapsed();

        let mut feed = self.publish.borrow().clone();
        let earlier_failures = feed.failure.as_ref().map_or(0, |failure| failure.count);
        feed.failure = outcome.as_ref().err().map(|error| Failure {
            cause: error.to_string(),
            count: earlier_failures.saturating_add(1),
        });
        let failures = feed.failure.as_ref().map_or(0, |failure| failure.count);
        let pause = self.pace.pause(took, failures, fastrand::f64());
        tracing::debug!(?took, ?pause, failure = ?feed.failure, "poll");

        let snapshot = match outcome {
            Ok(snapshot) => Some(snapshot),
            Err(Error::Stale(_, snapshot)) => Some(*snapshot),
            Err(_) => None,
        };
        if let Some(snapshot) = snapshot {
            feed = on_parser_thread(move || with_snapshot(feed, snapshot, took + pause)).await;
        }
        let start = Instant::now();
        let end = start + pause;
        if let Some(polling) = &mut feed.polling {
            polling.busy = false;
            polling.pause = pause;
            polling.last_took = took;
            polling.next_at = time_after(pause);
            if let (Some(before), Some(after)) = (rpcs_before, self.source.rpcs()) {
                polling.rpcs_per_minute = Some(self.pace.rpc_rate(began, before, after, end));
            }
        }
        // A refresh that was asked for during the poll has just been delivered.
        let _ = self.refresh_requests.try_recv();
        self.publish.send_replace(feed);
        Pause { start, end }
    }

    /// Only details need the simulation, so the figures are published before it runs.
    async fn simulate_backfill(&self) {
        let latest = self.publish.borrow().analysis.clone();
        if let Some(analysis) = latest {
            on_parser_thread(move || {
                analysis.plan();
            })
            .await;
        }
    }

    /// Waits until the pause is over, or until a refresh is granted.
    async fn wait(&mut self, pause: Pause) {
        tokio::select! {
            biased;
            () = sleep_until(pause.end) => return,
            Some(()) = self.refresh_requests.recv() => {}
        }
        let granted_at = self.pace.refresh_at(pause.start).min(pause.end);
        let next_at = time_after(granted_at.saturating_duration_since(Instant::now()));
        self.update_polling(|polling| polling.next_at = next_at);
        sleep_until(granted_at).await;
        self.source.invalidate_cache();
        if granted_at < pause.end {
            self.pace.count_refresh(Instant::now());
        }
    }

    fn update_polling(&self, update: impl FnOnce(&mut Polling)) {
        self.publish.send_modify(|feed| {
            if let Some(polling) = &mut feed.polling {
                update(polling);
            }
        });
    }
}

fn time_after(wait: Duration) -> Time {
    now().plus(wait.as_secs_f64().ceil() as i64)
}

/// `feed` with `snapshot` as its latest. All the figures are worked out here, once. `step` is the
/// time from one poll to the next.
fn with_snapshot(mut feed: Feed, snapshot: Snapshot, step: Duration) -> Feed {
    let last_taken = feed.analysis.as_ref().map(|last| last.snapshot().taken);
    let analysis = Analysis::new(snapshot);
    analysis.warm();
    let snapshot = analysis.snapshot();
    if last_taken != Some(snapshot.taken) {
        Arc::make_mut(&mut feed.trends).record(snapshot, analysis.scopes(), step.as_secs_f64());
    }
    if let Some(stats) = &snapshot.scheduler {
        Arc::make_mut(&mut feed.scheduler).record(stats);
    }

    feed.analysis = Some(Arc::new(analysis));
    feed
}
