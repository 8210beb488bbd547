//! The task that polls a source, one poll at a time, and publishes the latest state.

use std::{sync::Arc, time::Duration};

use tokio::{
    sync::{mpsc, watch},
    task::JoinHandle,
    time::{Instant, sleep_until},
};

use super::{
    accounting::Learner,
    clock::now,
    data_source::Source,
    error::Error,
    need::Need,
    pace::{self, Pace},
    threads::on_parser_thread,
};
use crate::{
    analysis::{Analysis, Failure, Feed, Hindsight, Interest, Polling},
    config::MIN_INTERVAL,
    model::{Snapshot, Time},
    slurm::run::tmux,
};

/// Dropping it stops the polling and kills any command that is running.
pub struct Poller {
    /// A `watch` channel holds only the latest value, so no backlog can form.
    pub feed: watch::Receiver<Feed>,
    pub past: PastRequests,
    refresh: mpsc::Sender<()>,
    interest: watch::Sender<Interest>,
    task: JoinHandle<()>,
}

/// Asks a poller to read accounting, which it otherwise does only for a dashboard's waiting jobs.
#[derive(Clone)]
pub struct PastRequests {
    requests: mpsc::Sender<()>,
    feed: watch::Receiver<Feed>,
}

impl PastRequests {
    pub fn ask(&self) {
        let _ = self.requests.try_send(());
    }

    /// Asks, and waits until an analysis has the history or the cause of its absence. `None` if the
    /// poller has stopped.
    pub async fn analysis_with_hindsight(&self) -> Option<Arc<Analysis>> {
        self.ask();
        let has_hindsight =
            |analysis: &Arc<Analysis>| !matches!(analysis.hindsight, Hindsight::NotAsked);
        let mut feed = self.feed.clone();
        let latest = feed.wait_for(|feed| feed.analysis.as_ref().is_some_and(has_hindsight));
        latest.await.ok()?.analysis.clone()
    }
}

impl Drop for Poller {
    fn drop(&mut self) {
        self.task.abort();
    }
}

impl Poller {
    /// Starts polling `source`, at once and then at the configured interval.
    pub fn spawn(source: Source, need: Need) -> Self {
        Self::start(source, need, None)
    }

    /// The same for a dashboard, which polls rarely while its tmux session is detached. It never polls
    /// less often than `log_interval`.
    pub fn for_dashboard(source: Source, log_interval: Option<Duration>) -> Self {
        let period = pace::unwatched_period(interval_of(&source), log_interval);
        let need = Need::Dashboard {
            shows_scheduler: false,
        };
        Self::start(source, need, Some(period))
    }

    fn start(source: Source, need: Need, unwatched_period: Option<Duration>) -> Self {
        let interval = interval_of(&source);
        let (interest, latest_interest) = watch::channel(Interest::default());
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
        let (requests, past_requests) = mpsc::channel(1);
        let task = Task {
            learner: Learner::new(need),
            past_requests,
            pace: Pace::new(interval, source.clamp_interval(MIN_INTERVAL)),
            source,
            need,
            publish,
            refresh_requests,
            interest: latest_interest,
            unwatched_period,
            is_unwatched: false,
        };
        Self {
            past: PastRequests {
                requests,
                feed: feed.clone(),
            },
            feed,
            refresh,
            interest,
            task: tokio::spawn(task.run()),
        }
    }

    /// Asks for a poll with the slow queries, as soon as the pace allows. Asking again meanwhile
    /// changes nothing.
    pub fn refresh(&self) {
        let _ = self.refresh.try_send(());
    }

    /// Says what a dashboard wants of the next polls.
    pub fn set_interest(&self, interest: Interest) {
        self.interest.send_replace(interest);
    }
}

fn interval_of(source: &Source) -> Duration {
    source.clamp_interval(source.config.interval.max(MIN_INTERVAL))
}

struct Task {
    source: Source,
    need: Need,
    pace: Pace,
    publish: watch::Sender<Feed>,
    refresh_requests: mpsc::Receiver<()>,
    interest: watch::Receiver<Interest>,
    /// `None` for a poller that keeps its pace whether or not anybody looks.
    unwatched_period: Option<Duration>,
    /// Nobody could see the dashboard when the last wait ended.
    is_unwatched: bool,
    learner: Learner,
    past_requests: mpsc::Receiver<()>,
}

/// The time between two polls.
struct Pause {
    start: Instant,
    end: Instant,
}

#[derive(PartialEq)]
enum Woken {
    ByClock,
    ByRefresh,
}

impl Task {
    async fn run(mut self) {
        loop {
            let began = Instant::now();
            let pause = self.poll().await;
            self.learn_if_due().await;
            self.simulate_backfill().await;
            if self.wait(pause).await == Woken::ByClock {
                self.wait_while_unwatched(began).await;
            }
            self.update_polling(|polling| polling.busy = true);
        }
    }

    /// Polls once and publishes the outcome.
    async fn poll(&mut self) -> Pause {
        let began = Instant::now();
        let rpcs_before = self.source.rpcs();
        if let Need::Dashboard { shows_scheduler } = &mut self.need {
            *shows_scheduler = self.interest.borrow().shows_scheduler;
        }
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
            let hindsight = self.learner.hindsight.clone();
            let step = match self.unwatched_period {
                Some(period) if self.is_unwatched => period.max(took + pause),
                _ => took + pause,
            };
            feed = on_parser_thread(move || with_snapshot(feed, snapshot, hindsight, step)).await;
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

    async fn learn_if_due(&mut self) {
        let latest = self.publish.borrow().analysis.clone();
        if let Some(snapshot) = latest.as_deref().map(Analysis::snapshot)
            && self.learner.is_due(snapshot, self.source.is_current())
        {
            let accounting = self.source.accounting(snapshot).await;
            self.learner
                .start(accounting, snapshot, self.publish.subscribe());
        }
    }

    /// Publishes the last snapshot again, so that forecasts need not wait for the next poll.
    fn publish_hindsight(&self) {
        self.publish.send_modify(|feed| {
            if let Some(last) = &mut feed.analysis {
                let hindsight = self.learner.hindsight.clone();
                *last = Analysis::clone(last).with_hindsight(hindsight).into();
            }
        });
    }

    /// Waits until the pause is over, or until a refresh is granted.
    async fn wait(&mut self, pause: Pause) -> Woken {
        loop {
            tokio::select! {
                biased;
                () = sleep_until(pause.end) => return Woken::ByClock,
                Some(()) = self.refresh_requests.recv() => break,
                is_news = self.learner.finished() => {
                    if is_news {
                        self.publish_hindsight();
                    }
                }
                Some(()) = self.past_requests.recv() => {
                    self.learner.note_request();
                    self.learn_if_due().await;
                }
            }
        }
        let granted_at = self.pace.refresh_at(pause.start).min(pause.end);
        let next_at = time_after(granted_at.saturating_duration_since(Instant::now()));
        self.update_polling(|polling| polling.next_at = next_at);
        sleep_until(granted_at).await;
        self.source.invalidate_cache();
        if granted_at < pause.end {
            self.pace.count_refresh(Instant::now());
        }
        Woken::ByRefresh
    }

    /// Puts the next poll off for as long as nobody can see it, up to the unwatched period after
    /// `last_began`. It looks twice in each interval, so a user who returns waits for less than one.
    async fn wait_while_unwatched(&mut self, last_began: Instant) {
        let Some(period) = self.unwatched_period else {
            return;
        };
        let due = last_began + period;
        loop {
            let was_unwatched = self.is_unwatched;
            let awaits_news = self.interest.borrow().awaits_news;
            self.is_unwatched = !awaits_news && tmux::is_detached().await;
            if was_unwatched && !self.is_unwatched {
                // The slow queries have become as rare as the polls.
                self.source.invalidate_cache();
            }
            if !self.is_unwatched || Instant::now() >= due {
                return;
            }
            let next_look = due.min(Instant::now() + interval_of(&self.source) / 2);
            tokio::select! {
                () = sleep_until(next_look) => {}
                Some(()) = self.refresh_requests.recv() => return self.source.invalidate_cache(),
            }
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
fn with_snapshot(mut feed: Feed, snapshot: Snapshot, hindsight: Hindsight, step: Duration) -> Feed {
    let last_taken = feed.analysis.as_ref().map(|last| last.snapshot().taken);
    let analysis = Analysis::new(snapshot).with_hindsight(hindsight);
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
