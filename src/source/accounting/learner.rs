//! Keeps the history up to date beside a poller, for as long as something calls for it.

use std::{future::pending, sync::Arc, time::Duration};

use tokio::{sync::watch, task::JoinSet, time::Instant};

use super::{
    reader::Accounting,
    wanted::{NoHistory, Patience, Wanted},
};
use crate::{
    analysis::{Analysis, Feed, Hindsight, recorded_jobs},
    model::{Job, JobHistory, Snapshot, Time},
    source::{
        need::Need,
        threads::{blocking, joined},
    },
};

const PERIOD: Duration = Duration::from_secs(300);
/// The period while there is no history, and after one of the viewer's jobs has ended.
const SHORT_PERIOD: Duration = Duration::from_secs(30);
/// How long a request for the history keeps it up to date.
const REQUEST_LASTS: Duration = Duration::from_secs(900);
const PATIENCE_FOR_USE: Duration = Duration::from_secs(30);

pub struct Learner {
    pub hindsight: Hindsight,
    is_for_dashboard: bool,
    /// Holds at most one task, and kills its command when dropped.
    task: JoinSet<Hindsight>,
    requested: Option<Instant>,
    finished: Option<Instant>,
    /// The latest end of a job of the viewer, when the history was last read.
    last_end: Option<Time>,
}

fn last_end_in(snapshot: &Snapshot) -> Option<Time> {
    let own = snapshot
        .ended_jobs
        .iter()
        .filter(|job| snapshot.is_mine(job));
    own.filter_map(Job::ended_at).max()
}

impl Learner {
    pub fn new(need: Need) -> Self {
        Self {
            hindsight: Hindsight::NotAsked,
            is_for_dashboard: matches!(need, Need::Dashboard { .. }),
            task: JoinSet::new(),
            requested: None,
            finished: None,
            last_end: None,
        }
    }

    pub fn note_request(&mut self) {
        self.requested = Some(Instant::now());
    }

    /// A dashboard wants the history whenever a job waits. Saved output is read only once.
    pub fn is_due(&self, snapshot: &Snapshot, source_is_current: bool) -> bool {
        let shows_forecasts =
            self.is_for_dashboard && snapshot.known_jobs().iter().any(Job::is_pending);
        let is_requested = self
            .requested
            .is_some_and(|at| at.elapsed() < REQUEST_LASTS);
        if !self.task.is_empty() || !(shows_forecasts || is_requested) {
            return false;
        }
        let has_news = self.hindsight.history().is_none() || last_end_in(snapshot) > self.last_end;
        let period = if has_news { SHORT_PERIOD } else { PERIOD };
        self.finished
            .is_none_or(|at| source_is_current && at.elapsed() >= period)
    }

    pub fn start(
        &mut self,
        accounting: Result<Accounting, NoHistory>,
        snapshot: &Snapshot,
        feed: watch::Receiver<Feed>,
    ) {
        self.last_end = last_end_in(snapshot);
        let known = self.hindsight.history().cloned();
        let wanted = Wanted::for_forecasts(snapshot.taken, Patience::Full);
        let wants_use = self.is_for_dashboard;
        self.task.spawn(async move {
            let learning = async { learn(accounting?, known, wanted, wants_use, feed).await };
            learning
                .await
                .unwrap_or_else(|cause| Hindsight::Missing(cause.to_string()))
        });
    }

    /// Waits for the reading under way. Returns whether it brought the first answer or the first history.
    pub async fn finished(&mut self) -> bool {
        let Some(outcome) = self.task.join_next().await else {
            return pending().await;
        };
        let hindsight = joined(outcome).await;
        self.finished = Some(Instant::now());
        let had_history = self.hindsight.history().is_some();
        let is_first = matches!(self.hindsight, Hindsight::NotAsked);
        // What was learned stays of use through an outage.
        if hindsight.history().is_some() || !had_history {
            self.hindsight = hindsight;
        }
        is_first || (!had_history && self.hindsight.history().is_some())
    }
}

async fn learn(
    accounting: Accounting,
    known: Option<Arc<JobHistory>>,
    wanted: Wanted,
    wants_use: bool,
    feed: watch::Receiver<Feed>,
) -> Result<Hindsight, NoHistory> {
    let mut history = accounting.read(known, wanted).await?.history;
    // Reading can take minutes, so this is the snapshot that is the latest by now.
    let latest: Option<Arc<Analysis>> = feed.borrow().analysis.clone();
    let analysis = latest.ok_or(NoHistory::NotFetched)?;
    if wants_use {
        let ids = recorded_jobs::ids_to_ask_use_of(analysis.snapshot(), &history);
        accounting
            .add_use(&mut history, &ids, PATIENCE_FOR_USE)
            .await;
    }
    Ok(blocking(move || Hindsight::learned_from(history, &analysis.cluster)).await)
}
