//! `slurmfrag history`, and the reading of the log that replay and the Trends view share.

use std::{collections::HashSet, path::PathBuf, sync::Arc};

use etcetera::BaseStrategy;
use indicatif::{ProgressBar, ProgressStyle};

use super::{Context, Failure, Outcome, args::Range, output::tell};
use crate::{
    analysis::Analysis,
    config::Config,
    document::{
        commands::{HistoryJson, LogFacts, SkippedFile},
        store,
    },
    export,
    history::{
        Archive, Collector, LogReader, Track,
        when::{self, Edge},
    },
    model::{Origin, Snapshot, Time, Zone, text::suggestion},
    report::{Line, trends},
    source::{blocking, demo_at, now},
};

const DEMO_STEP: i64 = 15 * 60;
const DEMO_LENGTH: i64 = 3 * 86_400;
const WIDEST_CHART: usize = 160;
const CHART_HEIGHT: usize = 8;
const DAMAGED_NAMED: usize = 20;

/// A stretch of a log folder, or of the demo's past.
#[derive(Clone)]
pub struct Log {
    config: Arc<Config>,
    /// `None` for the demo.
    dir: Option<PathBuf>,
    cluster: Option<String>,
    since: Option<Time>,
    until: Option<Time>,
}

impl Log {
    pub fn new(context: &Context, range: &Range) -> Result<Self, Failure> {
        let time = |flag: &str, text: &Option<String>, edge| {
            let parsed = text
                .as_ref()
                .map(|text| when::parse(text, now(), &Zone::local(), edge))
                .transpose();
            parsed.map_err(|cause| Failure::usage(format!("{flag}: {cause}")))
        };
        let (since, until) = (
            time("--since", &range.since, Edge::Start)?,
            time("--until", &range.until, Edge::End)?,
        );
        if since.zip(until).is_some_and(|(since, until)| since > until) {
            return Err(Failure::usage("--since is later than --until"));
        }
        if context.demo && range.dir.is_some() {
            return Err(Failure::usage(
                "--demo has a history of its own; give it or a folder, not both",
            ));
        }
        let from = context
            .config
            .from
            .as_ref()
            .map(PathBuf::from)
            .filter(|path| path.is_dir());
        let dir = range
            .dir
            .clone()
            .or(from)
            .unwrap_or_else(|| context.config.logging.output_dir.clone());
        Ok(Self {
            config: context.config.clone(),
            dir: (!context.demo).then_some(dir),
            cluster: context.config.cluster.clone(),
            since,
            until,
        })
    }

    /// Without what other clusters logged into the same folder.
    pub fn of_cluster(self, name: Option<&str>) -> Self {
        Self {
            cluster: name.map(Into::into).or(self.cluster),
            ..self
        }
    }

    /// `progress` is told how many snapshots are done, and of how many.
    pub fn read(&self, progress: impl FnMut(u64, u64)) -> Result<Archive, String> {
        let Some(dir) = &self.dir else {
            return Ok(self.simulate());
        };
        let cache_dir = etcetera::choose_base_strategy()
            .ok()
            .map(|base| base.cache_dir().join("slurmfrag"));
        let impose = &|rules: &mut _| self.config.impose(rules);
        let (cluster, place) = (self.cluster.as_deref(), dir.display());
        let archive = LogReader {
            dir,
            since: self.since,
            until: self.until,
            cluster,
            impose,
            cache_dir,
        }
        .read(progress)
        .map_err(|error| {
            format!("cannot read the log in {place}: {error}. `slurmfrag --log` writes one")
        })?;
        let names = archive.clusters.join(", ");
        match cluster {
            None if archive.clusters.len() > 1 => Err(format!(
                "{place} has logs of the clusters {names}; choose one with -M"
            )),
            Some(name)
                if !names.is_empty() && !archive.clusters.iter().any(|known| known == name) =>
            {
                Err(format!(
                    "{place} has no log of the cluster `{name}`, only of {names}"
                ))
            }
            _ => Ok(archive),
        }
    }

    fn simulate(&self) -> Archive {
        let last = self.until.unwrap_or(Time::NEVER).min(now()).epoch() / DEMO_STEP;
        let first = (now()
            .plus(-DEMO_LENGTH)
            .max(self.since.unwrap_or_default())
            .epoch()
            - 1)
            / DEMO_STEP
            + 1;
        let mut collector = Collector::default();
        for time in (first..=last).map(|step| Time::from_epoch(step * DEMO_STEP)) {
            collector.add(
                &Analysis::new(demo_at(time, &self.config)),
                DEMO_STEP as f64,
            );
        }
        collector.finish()
    }

    /// The snapshot behind the point at `time`, which came from `file`.
    pub fn snapshot(&self, time: Time, file: &str) -> Result<Snapshot, String> {
        let Some(dir) = &self.dir else {
            return Ok(demo_at(time, &self.config));
        };
        let mut snapshot = store::load(&dir.join(file))
            .map_err(|cause| format!("{file}: {cause}"))?
            .snapshot;
        self.config.impose(&mut snapshot.rules);
        Ok(snapshot)
    }

    /// Reads it with a progress bar, and names the files that were skipped.
    pub async fn read_aloud(&self) -> Result<Archive, Failure> {
        let log = self.clone();
        let archive = blocking(move || {
            let style =
                ProgressStyle::with_template("reading the log {wide_bar} {pos}/{len}, {eta} left")
                    .unwrap_or_else(|_| ProgressStyle::default_bar());
            let (mut bar, began) = (None, std::time::Instant::now());
            let archive = log.read(|done, all| {
                if began.elapsed().as_millis() > 300 {
                    bar.get_or_insert_with(|| ProgressBar::new(all).with_style(style.clone()))
                        .set_position(done);
                }
            });
            bar.inspect(ProgressBar::finish_and_clear);
            archive
        });
        let archive = archive.await.map_err(Failure::Usage)?;
        for (file, cause) in archive.damaged.iter().take(DAMAGED_NAMED) {
            tell(&format!("warning: skipped {file}: {cause}"));
        }
        if let Some(more @ 1..) = archive.damaged.len().checked_sub(DAMAGED_NAMED) {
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
        Ok(archive)
    }

    pub fn track<'a>(
        &self,
        archive: &'a Archive,
        partition: Option<&str>,
    ) -> Result<&'a Track, Failure> {
        let place = self
            .dir
            .as_ref()
            .map_or("the demo's three days".into(), |dir| {
                dir.display().to_string()
            });
        let known: Vec<&str> = archive
            .tracks
            .keys()
            .flatten()
            .map(|name| name.as_str())
            .collect();
        archive.track(partition).ok_or_else(|| {
            Failure::usage(match partition {
                Some(name) if !archive.tracks.is_empty() => {
                    let hint = Some(suggestion(name, known.iter().copied()))
                        .filter(|hint| !hint.is_empty());
                    format!(
                        "no partition `{name}` in {place}{} It has: {}",
                        hint.unwrap_or(".".into()),
                        known.join(", ")
                    )
                }
                _ if self.since.or(self.until).is_some() => {
                    format!("no snapshot of that time in {place}")
                }
                _ => format!("no snapshot in {place}; `slurmfrag --log` writes them"),
            })
        })
    }
}

/// Tells of the files that `shown` leaves out because they hold another partition alone.
fn tell_of_other_files(archive: &Archive, shown: &Track) {
    let files: HashSet<_> = shown.files.iter().collect();
    let others = archive
        .tracks
        .iter()
        .filter(|(_, track)| track.files.iter().any(|file| !files.contains(file)));
    let names: Vec<&str> = others.filter_map(|(name, _)| name.as_deref()).collect();
    if !names.is_empty() {
        tell(&format!(
            "not shown: the files that hold only {}; -p shows them",
            names.join(", ")
        ));
    }
}

pub async fn run(context: Context, range: Range, csv: bool) -> Outcome {
    let log = Log::new(&context, &range)?;
    let archive = log.read_aloud().await?;
    let printed = context.print(move |output| {
        let track = log.track(&archive, range.partition.as_deref())?;
        if range.partition.is_none() {
            tell_of_other_files(&archive, track);
        }
        let (series, zone) = (&track.series, &archive.zone);
        if csv {
            export::csv::write(series, zone, &mut output.raw)?;
            return Ok(0);
        }
        let width = output.width().min(WIDEST_CHART);
        let theme = output.theme.clone();
        let page = || {
            let is_simulated = archive.origins.contains(&Origin::Demo);
            let title = vec![trends::title(series, zone, is_simulated)];
            let charts = trends::charts(&series.points, zone, &theme, width, CHART_HEIGHT);
            [title, charts, trends::sums(series, zone)].join(&Line::default())
        };
        output.either(page, || HistoryJson::new(series, zone, facts(&archive)))?;
        Ok(0)
    });
    printed.await
}

fn facts(archive: &Archive) -> LogFacts<'_> {
    let skipped = archive.damaged.iter().map(|(file, cause)| SkippedFile {
        file: file.clone(),
        cause: cause.clone(),
    });
    LogFacts {
        origins: &archive.origins,
        partial: archive.queue_is_partial,
        skipped_files: skipped.collect(),
    }
}
