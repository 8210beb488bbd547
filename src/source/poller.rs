//! The task that polls a source, one poll at a time, and publishes the latest state.

use std::sync::Arc;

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
    model::Snapshot,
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
    pub fn spawn(source: Source, need: Need) -> Self {
        let interval = source.clamp_interval(source.config.interval.max(MIN_INTERVAL));
        let pace = Pace::new(interval, source.clamp_interval(MIN_INTERVAL));
        let polling = source.is_current().then_some(Polling {
            busy: true,
            interval,
            ..Polling::default()
        });
        let (publish, feed) = watch::channel(Feed {
            polling,
            ..Feed::default()
        });
        let (refresh, requests) = mpsc::channel(1);
        Self {
            feed,
            refresh,
            task: tokio::spawn(run(source, need, pace, publish, requests)),
        }
    }

    /// Asks for a poll as soon as is polite. Asking again meanwhile changes nothing.
    pub fn refresh(&self) {
        let _ = self.refresh.try_send(());
    }
}

/// `feed` with `snapshot` as its latest. All the figures are worked out here, once.
fn advance(mut feed: Feed, snapshot: Snapshot, step: f64) -> Feed {
    let is_new = feed
        .analysis
        .as_ref()
        .is_none_or(|last| last.snapshot().taken != snapshot.taken);
    let analysis = Analysis::new(snapshot);
    analysis.warm();
    if is_new {
        Arc::make_mut(&mut feed.trends).record(analysis.snapshot(), analysis.scopes(), step);
    }
    if let Some(stats) = &analysis.snapshot().scheduler {
        Arc::make_mut(&mut feed.scheduler).record(stats);
    }
    Feed {
        analysis: Some(Arc::new(analysis)),
        ..feed
    }
}

async fn run(
    mut source: Source,
    need: Need,
    mut pace: Pace,
    publish: watch::Sender<Feed>,
    mut requests: mpsc::Receiver<()>,
) {
    loop {
        let (began, rpcs_before) = (Instant::now(), source.rpcs());
        let (snapshot, cause) = match source.poll(need).await {
            Ok(snapshot) => (Some(snapshot), None),
            Err(Error::Stale(cause, snapshot)) => (Some(*snapshot), Some(cause)),
            Err(error) => (None, Some(error.to_string())),
        };
        let mut feed = publish.borrow().clone();
        let (took, failures) = (
            began.elapsed(),
            feed.failure.as_ref().map_or(0, |failure| failure.count),
        );
        feed.failure = cause.map(|cause| Failure {
            cause,
            count: failures.saturating_add(1),
        });
        let pause = pace.pause(
            took,
            feed.failure.as_ref().map_or(0, |failure| failure.count),
            fastrand::f64(),
        );
        if let Some(snapshot) = snapshot {
            let step = (pause + took).as_secs_f64();
            feed = on_parser_thread(move || advance(feed, snapshot, step)).await;
        }
        let ended = Instant::now();
        if let Some(polling) = &mut feed.polling {
            let rpcs_per_minute = rpcs_before
                .zip(source.rpcs())
                .map(|(before, after)| pace.rpc_rate(began, before, after, ended + pause));
            let next_at = now().plus(pause.as_secs_f64().ceil() as i64);
            *polling = Polling {
                busy: false,
                interval: pace.interval,
                pause,
                last_took: took,
                next_at,
                rpcs_per_minute,
            };
        }
        // What was asked for during the poll has just been delivered.
        let _ = requests.try_recv();
        let latest = feed.analysis.clone();
        publish.send_replace(feed);
        // Only details need it, so the figures do not wait for it.
        on_parser_thread(move || _ = latest.as_ref().map(|analysis| analysis.plan())).await;

        let refreshed = async {
            requests.recv().await?;
            let at = pace.refresh_at(ended).min(ended + pause);
            let wait = at
                .saturating_duration_since(Instant::now())
                .as_secs_f64()
                .ceil() as i64;
            publish.send_modify(|feed| {
                feed.polling
                    .iter_mut()
                    .for_each(|polling| polling.next_at = now().plus(wait))
            });
            sleep_until(at).await;
            Some(())
        };
        tokio::select! {
            biased;
            () = sleep_until(ended + pause) => {}
            Some(()) = refreshed => {
                pace.count_refresh(Instant::now());
                source.invalidate_cache();
            }
        }
        publish.send_modify(|feed| {
            feed.polling
                .iter_mut()
                .for_each(|polling| polling.busy = true)
        });
    }
}
