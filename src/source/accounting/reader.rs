//! The history of any kind of source, behind one interface.

use std::{path::PathBuf, sync::Arc, time::Duration};

use super::{
    database::{Database, Reading},
    file, served,
    wanted::{NoHistory, Wanted},
};
use crate::{
    analysis::recorded_jobs,
    config::{AccountingScope, Config},
    demo,
    model::{JobHistory, JobId, Name, Snapshot, Time, Whose, Zone},
    slurm::run::{Host, Identity},
    source::{client::Client, threads::blocking},
};

/// The most jobs whose steps are asked for at once.
const MOST_JOBS_WITH_USE: usize = 50;

pub(in crate::source) enum Store {
    Database(Box<Database>),
    File(PathBuf),
    Server(Client),
    Demo,
}

/// Reads the past of the cluster that one snapshot shows. It borrows nothing, so it can run beside
/// the polls.
pub struct Accounting {
    store: Store,
    taken: Time,
    zone: Zone,
    viewer: Option<Name>,
    /// The config or the controller's PrivateData limits the history to the viewer's jobs.
    is_limited_to_viewer: bool,
    others_have_jobs: bool,
}

impl Accounting {
    pub(in crate::source) fn new(store: Store, snapshot: &Snapshot, config: &Config) -> Self {
        Self {
            store,
            taken: snapshot.taken,
            zone: snapshot.zone.clone(),
            viewer: snapshot.viewer.as_ref().map(|viewer| viewer.user.clone()),
            is_limited_to_viewer: config.accounting == AccountingScope::Own,
            others_have_jobs: snapshot.queue_is_partial
                || snapshot
                    .known_jobs()
                    .iter()
                    .any(|job| !snapshot.is_mine(job)),
        }
    }

    /// `known` is what an earlier call gave. slurmdbd is not asked for that again.
    pub async fn read(
        &self,
        known: Option<Arc<JobHistory>>,
        wanted: Wanted,
    ) -> Result<Reading, NoHistory> {
        let zone = self.zone.clone();
        let taken = self.taken;
        let whole = |history| Reading {
            history,
            interruption: None,
        };
        let mut reading = match &self.store {
            Store::Database(database) => database.read(known, wanted).await?,
            Store::Server(client) => whole(served::read(client, wanted).await?),
            Store::File(path) => {
                let path = path.clone();
                let mut history =
                    blocking(move || file::load(&path, zone, wanted.most_jobs)).await?;
                history.coverage.until = history.coverage.until.max(taken);
                whole(history)
            }
            Store::Demo => {
                let parsed = blocking(move || {
                    file::read(demo::sacct(taken).as_bytes(), zone, wanted.most_jobs)
                })
                .await;
                let mut history = parsed.map_err(|error| NoHistory::Failed(error.to_string()))?;
                history.coverage.since = taken.plus(-demo::HISTORY_SECONDS);
                history.coverage.until = taken;
                whole(history)
            }
        };
        self.settle_whose(&mut reading.history);
        Ok(reading)
    }

    /// As [`Self::read`] from nothing, with what the viewer's latest jobs used. `snapshot` is the one
    /// that this was made for.
    pub async fn read_with_own_use(
        &self,
        snapshot: &Snapshot,
        wanted: Wanted,
    ) -> Result<JobHistory, NoHistory> {
        let mut history = self.read(None, wanted).await?.history;
        let ids = recorded_jobs::ids_to_ask_use_of(snapshot, &history);
        self.add_use(&mut history, &ids, Duration::from_secs(1))
            .await;
        Ok(history)
    }

    /// A history that does not say whose jobs it has is the viewer's own if it lacks all the other
    /// users that the queue has.
    fn settle_whose(&self, history: &mut JobHistory) {
        let viewer = self.viewer.as_deref().unwrap_or_default();
        let lacks_others =
            self.others_have_jobs && history.jobs.iter().all(|job| *job.user == viewer);
        if self.is_limited_to_viewer || (history.coverage.whose == Whose::Unknown && lacks_others) {
            history.keep_only(viewer);
        } else if history.coverage.whose == Whose::Unknown
            && !matches!(self.store, Store::Database(_))
        {
            history.coverage.whose = Whose::Everyones;
        }
    }

    /// Adds what the first of the jobs `ids` used, where slurmdbd tells that within `patience`.
    pub async fn add_use(&self, history: &mut JobHistory, ids: &[JobId], patience: Duration) {
        let ids = &ids[..ids.len().min(MOST_JOBS_WITH_USE)];
        if let Store::Database(database) = &self.store
            && !ids.is_empty()
            && let Ok(with_use) = database.read_use(ids, patience).await
        {
            history.used.extend(with_use.used);
        }
    }
}

/// The jobs `ids` with what they used, if this host has a Slurm that tells within a second. It is
/// for a command that reads no snapshot.
pub async fn use_on_this_host(config: Arc<Config>, ids: &[JobId]) -> Option<JobHistory> {
    // Logging in over ssh may prompt.
    if ids.is_empty() || config.accounting == AccountingScope::Off || config.ssh.is_some() {
        return None;
    }
    let runner = Host::open(config.clone()).await.ok()?.runner().await.ok()?;
    let identity = blocking(Identity::local).await;
    let database = Database::new(runner, identity, config, None);
    database
        .read_use(
            &ids[..ids.len().min(MOST_JOBS_WITH_USE)],
            Duration::from_secs(1),
        )
        .await
        .ok()
}
