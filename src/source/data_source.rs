//! Every kind of source behind one interface.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use super::{
    accounting::{self, Accounting, NoHistory, Patience, Store, Wanted},
    capture::{self, Capture},
    clock::now,
    demo,
    error::Error,
    live::Live,
    need::Need,
    saved,
    threads::{blocking, on_parser_thread},
    url::Server,
};
use crate::{
    config::{AccountingScope, Config},
    model::{Gap, JobHistory, Name, Snapshot},
    slurm::{
        queries::definition,
        run::{Host, Identity},
    },
};

/// How long a capture goes on fetching past jobs.
const PATIENCE_OF_CAPTURE: Duration = Duration::from_secs(5);

enum Kind {
    Live(Box<Live>),
    Demo,
    /// Read again on every poll, in case something rewrites it.
    Path(PathBuf),
    /// Standard input can be read only once, so its snapshot is kept.
    Stdin(Option<Box<Snapshot>>),
    Url(Box<Server>),
}

/// Gives snapshots of one cluster.
pub struct Source {
    kind: Kind,
    pub(super) config: Arc<Config>,
}

impl Source {
    /// The simulated cluster.
    pub fn demo(config: Arc<Config>) -> Self {
        Self {
            kind: Kind::Demo,
            config,
        }
    }

    /// Slurm on a `host` that is already open, which spares a second login.
    pub fn live(host: Host, config: Arc<Config>) -> Self {
        Self {
            kind: Kind::Live(Box::new(Live::new(host, config.clone()))),
            config,
        }
    }

    /// The source that `config` names: its `from`, or else Slurm. Over ssh this may prompt.
    pub async fn open(config: Arc<Config>) -> Result<Self, Error> {
        let kind = match config.from.as_deref() {
            None => return Ok(Self::live(Host::open(config.clone()).await?, config)),
            Some("-") => Kind::Stdin(None),
            Some(url) if url.contains("://") => {
                Kind::Url(Box::new(Server::new(url, config.clone())?))
            }
            Some(path) => Kind::Path(path.into()),
        };
        Ok(Self { kind, config })
    }

    /// Whether the source shows a cluster as it is now, rather than as it was saved.
    pub fn is_current(&self) -> bool {
        matches!(self.kind, Kind::Live(_) | Kind::Demo | Kind::Url(_))
    }

    /// `wanted`, or the site's least interval where that is longer and a controller is asked.
    pub fn clamp_interval(&self, wanted: Duration) -> Duration {
        match self.kind {
            Kind::Live(_) => wanted.max(self.config.min_interval),
            _ => wanted,
        }
    }

    /// How many RPCs the polls have cost so far, where a controller is asked.
    pub(super) fn rpcs(&self) -> Option<u64> {
        match &self.kind {
            Kind::Live(live) => Some(live.rpcs),
            _ => None,
        }
    }

    /// Makes the next poll ask the slow queries too.
    pub fn invalidate_cache(&mut self) {
        match &mut self.kind {
            Kind::Live(live) => live.invalidate_cache(),
            Kind::Url(server) => server.invalidate_cache(),
            _ => {}
        }
    }

    /// A snapshot with the queries that `need` wants. Fails if one that it requires is unknown.
    pub async fn poll(&mut self, need: Need) -> Result<Snapshot, Error> {
        let mut snapshot = self.read(need).await?;
        self.check_required(need, &snapshot)?;
        if snapshot.viewer.is_none() && !snapshot.anonymized {
            snapshot.viewer = Some(blocking(Identity::local).await.viewer);
        }
        self.config.impose(&mut snapshot.rules);
        Ok(snapshot)
    }

    async fn read(&mut self, need: Need) -> Result<Snapshot, Error> {
        let config = self.config.clone();
        match &mut self.kind {
            Kind::Live(live) => live.poll(need).await,
            Kind::Url(server) => server.poll(need).await,
            Kind::Demo => Ok(on_parser_thread(move || demo::poll(now(), need, &config)).await),
            Kind::Path(path) => {
                let path = path.clone();
                on_parser_thread(move || load(&path, need, config)).await
            }
            Kind::Stdin(Some(snapshot)) => Ok(snapshot.as_ref().clone()),
            Kind::Stdin(kept) => {
                let snapshot = on_parser_thread(move || saved::load_stdin(need, config)).await?;
                *kept = Some(Box::new(snapshot.clone()));
                Ok(snapshot)
            }
        }
    }

    fn check_required(&self, need: Need, snapshot: &Snapshot) -> Result<(), Error> {
        for query in need.queries().filter(|query| need.requires(*query)) {
            let Some(cause) = snapshot.missing(query) else {
                continue;
            };
            if snapshot.gap(query) == Some(Gap::Private) && need.does_without_private_nodes() {
                continue;
            }
            let subject = definition(query).subject;
            return Err(Error::Failed(match &self.config.from {
                Some(from) => format!("{from}: its {subject} is unknown: {cause}"),
                None => cause.into(),
            }));
        }
        Ok(())
    }

    /// The way to the past jobs of the cluster that `snapshot` shows. Nothing is read yet.
    pub async fn accounting(&mut self, snapshot: &Snapshot) -> Result<Accounting, NoHistory> {
        if self.config.accounting == AccountingScope::Off {
            return Err(NoHistory::SwitchedOff);
        }
        let keeps_none = snapshot
            .settings
            .as_ref()
            .is_some_and(|settings| !settings.has_accounting);
        let store = match &mut self.kind {
            Kind::Live(_) if keeps_none => return Err(NoHistory::NotKept),
            Kind::Live(live) => {
                Store::Database(Box::new(live.database(snapshot.cluster_name()).await?))
            }
            Kind::Url(server) => Store::Server(server.client.clone()),
            Kind::Demo => Store::Demo,
            Kind::Path(dir) if dir.join(accounting::file::IN_CAPTURE).is_file() => {
                Store::File(dir.join(accounting::file::IN_CAPTURE))
            }
            Kind::Path(_) | Kind::Stdin(_) => return Err(NoHistory::NotSaved),
        };
        Ok(Accounting::new(store, snapshot, &self.config))
    }

    /// Saves what each query prints into `dir`, which must be new or empty. Returns the cause of
    /// each failure, by the query's name.
    pub async fn save_capture(
        &mut self,
        dir: &Path,
        anonymize: bool,
    ) -> Result<BTreeMap<Name, String>, Error> {
        capture::check_is_empty(dir)?;
        let mut capture = match &mut self.kind {
            Kind::Live(live) => Capture::of(live.record().await?),
            Kind::Demo => Capture::of(demo::record(now(), self.config.clone())),
            // Passing a capture through again is how one is anonymized afterwards.
            Kind::Path(saved) if saved.is_dir() => Capture::read(saved, Need::Everything)?,
            _ => {
                return Err(Error::Input(
                    "a capture is Slurm's own output, which --from has only when it names another capture".into(),
                ));
            }
        };
        capture.check_has_nodes()?;
        let mut failures = capture.failures();
        match self.history_for(&capture).await {
            Ok(history) => capture.history = Some(history),
            Err(NoHistory::SwitchedOff | NoHistory::NotKept | NoHistory::NotSaved) => {}
            Err(cause) => _ = failures.insert("sacct".into(), cause.to_string()),
        }
        if anonymize {
            capture.hide_names(self.config.clone());
        }
        capture.write(dir)?;
        Ok(failures)
    }

    async fn history_for(&mut self, capture: &Capture) -> Result<JobHistory, NoHistory> {
        let snapshot =
            capture
                .clone()
                .into_snapshot(Path::new(""), Need::Capacity, self.config.clone());
        let snapshot = snapshot.map_err(|_| NoHistory::NotSaved)?;
        let wanted = Wanted::for_forecasts(snapshot.taken, Patience::For(PATIENCE_OF_CAPTURE));
        self.accounting(&snapshot)
            .await?
            .read_with_own_use(&snapshot, wanted)
            .await
    }
}

fn load(path: &Path, need: Need, config: Arc<Config>) -> Result<Snapshot, Error> {
    if path.is_dir() {
        Capture::read(path, need)?.into_snapshot(path, need, config)
    } else {
        saved::load_file(path, need, config)
    }
}
