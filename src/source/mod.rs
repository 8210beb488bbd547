//! Where snapshots come from: Slurm, saved output, a document, a server or the demo.

mod assemble;
pub mod capture;
mod live;
mod pace;
pub mod poller;
mod saved;
mod threads;
mod url;

use std::{path::PathBuf, sync::Arc, time::Duration};

pub use threads::blocking;
use threads::building;
pub use url::STALE_HEADER;

use crate::{
    config::Config,
    demo,
    model::{Origin, Query, Snapshot, Time, Viewer, Zone},
    slurm::Identity,
};

pub fn now() -> Time {
    jiff::Timestamp::now().into()
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// What the user gave cannot be read.
    #[error("{0}")]
    Input(String),
    /// Slurm or the server failed.
    #[error("{0}")]
    Failed(String),
    /// The server answered, but with data that it could not renew.
    #[error("{0}")]
    Stale(String, Box<Snapshot>),
}

/// Which parts a command is after.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    Everything,
    /// All but the scheduler's statistics.
    Capacity,
    /// The same, and it cannot do without the queue.
    Queue,
    Scheduler,
}

impl Need {
    fn wants(self, part: Query) -> bool {
        self == Self::Everything || (part == Query::Sdiag) == (self == Self::Scheduler)
    }

    fn cannot_do_without(self) -> &'static [Query] {
        match self {
            Self::Everything | Self::Capacity => &[Query::Nodes],
            Self::Queue => &[Query::Nodes, Query::Queue],
            Self::Scheduler => &[Query::Sdiag],
        }
    }
}

enum Kind {
    Live(Box<live::Live>),
    Demo,
    /// Read again on every poll, in case something rewrites it.
    Path(PathBuf),
    Stdin(Option<Box<Snapshot>>),
    Url(Box<url::Server>),
}

pub struct Source {
    kind: Kind,
    config: Arc<Config>,
}

impl Source {
    pub fn demo(config: Arc<Config>) -> Self {
        Self {
            kind: Kind::Demo,
            config,
        }
    }

    /// The source that `config` names: its `from`, or else Slurm. Over ssh this may prompt.
    pub async fn open(config: Arc<Config>) -> Result<Self, Error> {
        let kind = match config.from.as_deref() {
            None => Kind::Live(Box::new(live::Live::open(&config).await?)),
            Some("-") => Kind::Stdin(None),
            Some(url) if url.contains("://") => {
                Kind::Url(Box::new(url::Server::new(url, config.timeout)?))
            }
            Some(path) => Kind::Path(path.into()),
        };
        Ok(Self { kind, config })
    }

    /// Whether it shows a cluster as it is now, rather than as it was saved.
    pub fn is_current(&self) -> bool {
        matches!(self.kind, Kind::Live(_) | Kind::Demo | Kind::Url(_))
    }

    /// `wanted`, or the site's floor where that is longer and a controller is asked.
    pub fn polite(&self, wanted: Duration) -> Duration {
        if matches!(self.kind, Kind::Live(_)) {
            wanted.max(self.config.min_interval)
        } else {
            wanted
        }
    }

    /// How many RPCs it has cost the controller so far.
    fn rpcs(&self) -> Option<u64> {
        if let Kind::Live(live) = &self.kind {
            Some(live.rpcs)
        } else {
            None
        }
    }

    /// Makes the next poll ask for the slow-changing parts too.
    pub fn forget(&mut self) {
        if let Kind::Live(live) = &mut self.kind {
            live.forget();
        }
    }

    pub async fn poll(&mut self, need: Need) -> Result<Snapshot, Error> {
        let config = self.config.clone();
        let mut snapshot = match &mut self.kind {
            Kind::Live(live) => live.poll(need, &config).await?,
            Kind::Url(server) => server.poll().await?,
            Kind::Demo => building(move || demo_at(now(), &config)).await,
            Kind::Path(path) => {
                let path = path.clone();
                building(move || saved::load(&path, need, &config)).await?
            }
            Kind::Stdin(Some(snapshot)) => (**snapshot).clone(),
            Kind::Stdin(kept) => (**kept.insert(Box::new(
                building(move || saved::load_stdin(need, &config)).await?,
            )))
            .clone(),
        };
        if let Some((part, cause)) = need
            .cannot_do_without()
            .iter()
            .find_map(|&part| Some((part, snapshot.missing(part)?)))
        {
            return Err(match &self.config.from {
                Some(from) => {
                    Error::Failed(format!("{from}: its {} is unknown: {cause}", noun(part)))
                }
                None => Error::Failed(cause.into()),
            });
        }
        if snapshot.viewer.is_none() && !snapshot.anonymized {
            snapshot.viewer = Some(blocking(Identity::local).await.viewer);
        }
        self.config.impose(&mut snapshot.rules);
        Ok(snapshot)
    }
}

fn noun(part: Query) -> &'static str {
    match part {
        Query::Nodes => "node list",
        Query::Sdiag => "sdiag output",
        part => part.name(),
    }
}

fn demo_context(time: Time) -> assemble::Context {
    let held = |name: &str| Some(vec![name.into()]);
    let viewer = Viewer {
        user: demo::USER.into(),
        groups: held(demo::USER),
        accounts: held("nlp"),
        qos: held("normal"),
    };
    assemble::Context {
        taken: time,
        zone: Zone::local(),
        viewer: Some(viewer),
        format: demo::queue_format(),
    }
}

/// The demo cluster as it is, was or will be at `time`.
pub fn demo_at(time: Time, config: &Config) -> Snapshot {
    let context = demo_context(time);
    let pieces = Query::ALL.map(|part| {
        assemble::read(
            part,
            time,
            Ok(&demo::output(part, time)),
            &context,
            &config.patterns,
        )
    });
    let mut snapshot = Snapshot {
        origin: Origin::Demo,
        ..assemble::snapshot(context, pieces)
    };
    config.impose(&mut snapshot.rules);
    snapshot
}
