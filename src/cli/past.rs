//! Reads the log for `history`, `replay` and the Trends view.

use std::{
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{Context, Failure, args::Range, output::tell, period::Period, progress::DelayedBar};
use crate::{
    analysis::Analysis,
    config::Config,
    document::{ReadError, store},
    history::{Archive, Collector, LogReader, Track},
    model::{Origin, Snapshot, Time, text::suggestion},
    source::{blocking, cache_dir, demo_at, now},
};

const DEMO_STEP_SECONDS: i64 = 15 * 60;
const DEMO_LENGTH_SECONDS: i64 = 3 * 86_400;
const MOST_DAMAGED_FILES_NAMED: usize = 20;

#[derive(Debug, thiserror::Error)]
pub enum LogError {
    #[error("cannot read the log in {}: {cause}. Start a log with `slurmfrag --log`, or see the past without one with `slurmfrag history --accounting`", dir.display())]
    Folder { dir: PathBuf, cause: io::Error },
    #[error("{file}: {cause}")]
    File { file: String, cause: ReadError },
    #[error("{} has logs of the clusters {logged}; choose one with -M", dir.display())]
    SeveralClusters { dir: PathBuf, logged: String },
    #[error("{} has no log of the cluster `{wanted}`, only of {logged}", dir.display())]
    NoSuchCluster {
        dir: PathBuf,
        wanted: String,
        logged: String,
    },
}

/// A stretch of a log folder, or of the demo's past.
#[derive(Clone)]
pub struct Past {
    config: Arc<Config>,
    /// `None` for the demo.
    dir: Option<PathBuf>,
    cluster: Option<String>,
    /// `None` for the whole cluster.
    partition: Option<String>,
    since: Option<Time>,
    until: Option<Time>,
}

impl Past {
    pub fn new(context: &Context, range: &Range) -> Result<Self, Failure> {
        let Period { since, until } = Period::of(range)?;
        if context.demo && range.dir.is_some() {
            return Err(Failure::usage(
                "--demo has a history of its own; give it or a folder, not both",
            ));
        }
        let config = &context.config;
        let from = config.from.as_deref().map(Path::new);
        let from_dir = from.filter(|path| path.is_dir());
        let dir = range
            .dir
            .as_deref()
            .or(from_dir)
            .unwrap_or(&config.logging.output_dir);
        Ok(Self {
            config: config.clone(),
            dir: if context.demo {
                None
            } else {
                Some(dir.to_owned())
            },
            cluster: config.cluster.clone(),
            partition: range.partition.clone(),
            since,
            until,
        })
    }

    /// Leaves out what other clusters have logged into the same folder.
    pub fn of_cluster(self, name: Option<&str>) -> Self {
        Self {
            cluster: name.map(String::from).or(self.cluster),
            ..self
        }
    }

    /// The same stretch for another partition, or for the whole cluster.
    pub fn of_partition(&self, name: Option<&str>) -> Self {
        Self {
            partition: name.map(String::from),
            ..self.clone()
        }
    }

    /// Reads every snapshot's figures. `progress` is told how many are done, and of how many.
    pub fn read(&self, progress: impl FnMut(u64, u64)) -> Result<Archive, LogError> {
        let Some(dir) = self.dir.clone() else {
            return Ok(self.simulate(progress));
        };

        let reader = LogReader {
            dir: &dir,
            since: self.since,
            until: self.until,
            cluster: self.cluster.as_deref(),
            partition: self.partition.as_deref(),
            impose: &|rules| self.config.impose(rules),
            cache_dir: cache_dir(),
        };
        let archive = match reader.read(progress) {
            Ok(archive) => archive,
            Err(cause) => return Err(LogError::Folder { dir, cause }),
        };
        let clusters = &archive.clusters;
        let logged = clusters.join(", ");
        match self.cluster.clone() {
            None if clusters.len() > 1 => Err(LogError::SeveralClusters { dir, logged }),
            Some(wanted) if !clusters.is_empty() && clusters.iter().all(|name| *name != wanted) => {
                Err(LogError::NoSuchCluster {
                    dir,
                    wanted,
                    logged,
                })
            }
            _ => Ok(archive),
        }
    }

    /// The demo's past, with a snapshot at each multiple of the step.
    fn simulate(&self, mut progress: impl FnMut(u64, u64)) -> Archive {
        let earliest = now().plus(-DEMO_LENGTH_SECONDS);
        let start = self.since.unwrap_or(earliest).max(earliest);
        let end = self.until.unwrap_or(Time::NEVER).min(now());
        let first_step = (start.epoch() - 1) / DEMO_STEP_SECONDS + 1;
        let last_step = end.epoch() / DEMO_STEP_SECONDS;
        let mut collector = Collector::default();
        let steps = last_step - first_step + 1;
        for step in first_step..=last_step {
            progress((step - first_step).unsigned_abs(), steps.unsigned_abs());
            let snapshot = demo_at(Time::from_epoch(step * DEMO_STEP_SECONDS), &self.config);
            collector.add(&Analysis::new(snapshot), DEMO_STEP_SECONDS as f64);
        }
        collector.finish()
    }

    /// The snapshot behind the point at `time`, which came from `file`.
    pub fn snapshot(&self, time: Time, file: &str) -> Result<Snapshot, LogError> {
        let Some(dir) = &self.dir else {
            return Ok(demo_at(time, &self.config));
        };
        let mut stored = store::load(&dir.join(file)).map_err(|cause| LogError::File {
            file: file.to_owned(),
            cause,
        })?;
        self.config.impose(&mut stored.snapshot.rules);
        Ok(stored.snapshot)
    }

    /// Reads off the event loop, shows progress if that takes long, and warns of what is missing.
    pub async fn read_with_progress_bar(&self) -> Result<Archive, Failure> {
        let past = self.clone();
        let read = blocking(move || {
            let mut bar = DelayedBar::new("reading the log");
            past.read(|done, all| bar.advance(done, all))
        });
        let archive = read.await.map_err(Failure::usage)?;
        warn(&archive);
        Ok(archive)
    }

    /// The track of `partition` in `archive`, or an error that says what there is instead.
    pub fn track<'a>(
        &self,
        archive: &'a Archive,
        partition: Option<&str>,
    ) -> Result<&'a Track, Failure> {
        if let Some(track) = archive.track(partition) {
            return Ok(track);
        }
        let place = match &self.dir {
            Some(dir) => dir.display().to_string(),
            None => "the demo's three days".into(),
        };
        let known = archive.partitions();
        let message = if let Some(name) = partition
            && !known.is_empty()
        {
            let mut hint = suggestion(name, known.iter().copied());
            if hint.is_empty() {
                hint.push('.');
            }
            format!(
                "no partition `{name}` in {place}{hint} It has: {}",
                known.join(", ")
            )
        } else if self.since.is_some() || self.until.is_some() {
            format!("no snapshot of that time in {place}")
        } else {
            format!("no snapshot in {place}; `slurmfrag --log` writes them")
        };
        Err(Failure::Usage(message))
    }
}

/// Tells of everything that makes the figures of `archive` incomplete.
fn warn(archive: &Archive) {
    for (file, cause) in archive.damaged.iter().take(MOST_DAMAGED_FILES_NAMED) {
        tell(&format!("warning: skipped {file}: {cause}"));
    }
    if archive.damaged.len() > MOST_DAMAGED_FILES_NAMED {
        let more = archive.damaged.len() - MOST_DAMAGED_FILES_NAMED;
        tell(&format!(
            "warning: skipped {more} more; `history --json` names them all"
        ));
    }
    if archive.origins.contains(&Origin::Demo) && archive.origins.len() > 1 {
        tell("warning: this log mixes the demo's simulated figures with real ones");
    }
    if archive.queue_is_partial {
        tell("warning: the queue in this log is partial: PrivateData hid other users' jobs");
    }
}
