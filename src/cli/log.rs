//! `slurmfrag --log`, and the logging that the dashboard and `serve` do on the side.

use std::{io, path::PathBuf, sync::Arc, time::Duration};

use tokio::{sync::watch, time::MissedTickBehavior};

use super::{Context, Failure, Outcome, output::tell};
use crate::{
    analysis::{Analysis, Feed},
    cluster::NoSuchPartition,
    config::Logging,
    history::{Logger, Pruned, Written},
    model::{Query, Snapshot, Time, Zone},
    report::{headline, words},
    source::{self, Need, Source, blocking, now},
};

/// At this interval or a longer one, nothing is carried over from one poll to the next.
const LONG_INTERVAL: Duration = Duration::from_secs(60);

/// Why a document was not logged.
#[derive(Debug, thiserror::Error)]
enum NotLogged {
    #[error(transparent)]
    Poll(source::Error),
    #[error(transparent)]
    Partition(#[from] NoSuchPartition),
    #[error("cannot write to {}: {cause}", dir.display())]
    Write { dir: PathBuf, cause: io::Error },
}

/// Polls and logs on every interval, until the process is stopped.
pub async fn run(context: Context, partition: Option<String>) -> Outcome {
    let logging = &context.config.logging;
    // The folder comes first, so that a bad one is refused even where there is no Slurm.
    let mut logger = open(logging, logging.interval, tell)?;
    let mut source = context.checked_source().await?;
    let interval = source.clamp_interval(logging.interval);
    if interval > logging.interval {
        tell(&format!(
            "logging every {interval:?}, the shortest interval at which Slurm may be asked"
        ));
    }
    logger.interval = interval;
    let mut clock = tokio::time::interval(interval);
    clock.set_missed_tick_behavior(MissedTickBehavior::Skip);
    let mut has_written = false;
    let mut last_one_failed = false;
    let mut last_warnings = Vec::new();
    loop {
        clock.tick().await;
        if interval >= LONG_INTERVAL {
            source.invalidate_cache();
        }
        let written = match source.poll(Need::Everything).await {
            Ok(snapshot) => {
                last_warnings = tell_of_new_warnings(&snapshot, &last_warnings);
                let analysis = Arc::new(Analysis::new(snapshot));
                // Until something has been logged, a wrong partition is the user's mistake.
                if !has_written {
                    analysis.scope(partition.as_deref())?;
                }
                let (returned, written) = write(logger, analysis, partition.clone(), &tell).await;
                logger = returned;
                written
            }
            Err(error @ source::Error::Input(_)) if !has_written => return Err(error.into()),
            Err(error) => Err(NotLogged::Poll(error)),
        };
        match &written {
            Ok(written) if !has_written => tell(&announcement(&logger, written)),
            Ok(written) if last_one_failed => {
                tell(&format!("logging again: {}", written.path.display()));
            }
            Ok(_) => {}
            Err(cause) => {
                let time = Zone::local().format(now(), "%Y-%m-%d %H:%M:%S");
                tell(&format!("{time}: nothing logged, will retry: {cause}"));
            }
        }
        has_written |= written.is_ok();
        last_one_failed = written.is_err();
    }
}

/// Tells of the warnings of `snapshot` that are not among those `told`, and returns all of them.
fn tell_of_new_warnings(snapshot: &Snapshot, told: &[String]) -> Vec<String> {
    let warnings = headline::warnings(snapshot);
    for warning in &warnings {
        if !told.contains(warning) {
            tell(&format!("warning: {warning}"));
        }
    }
    warnings
}

/// The logger of a dashboard or server, if `logging.enabled` asks for one. Only a real cluster as it
/// is now belongs in the log.
pub fn open_if_enabled(
    context: &Context,
    source: &Source,
    tell: impl Fn(&str),
) -> Result<Option<Logger>, Failure> {
    let logging = &context.config.logging;
    if !logging.enabled || !source.is_current() || context.demo {
        return Ok(None);
    }
    let poll_interval = source.clamp_interval(context.config.interval);
    open(logging, logging.interval.max(poll_interval), tell).map(Some)
}

/// Logs the snapshots of `feed` that fall due, for as long as the feed lasts.
pub async fn follow(
    mut feed: watch::Receiver<Feed>,
    mut logger: Logger,
    partition: Option<String>,
    tell: impl Fn(&str),
) {
    let mut last_logged: Option<Time> = None;
    while feed.changed().await.is_ok() {
        let latest = feed.borrow_and_update().clone();
        let (Some(analysis), Some(polling)) = (latest.analysis, latest.polling) else {
            continue;
        };
        if latest.failure.is_some()
            || polling.busy
            || analysis.snapshot().missing(Query::Nodes).is_some()
        {
            continue;
        }
        let taken = analysis.snapshot().taken;
        if let Some(last) = last_logged {
            // The poll nearest to the due time is logged, not the first one after it.
            let least_wait = logger.interval.saturating_sub(polling.interval / 2);
            let waited = Duration::from_secs(taken.since(last).unsigned_abs());
            if taken == last || waited < least_wait {
                continue;
            }
        }
        let (returned, written) = write(logger, analysis, partition.clone(), &tell).await;
        logger = returned;
        match written {
            Ok(written) => {
                if last_logged.is_none() {
                    tell(&announcement(&logger, &written));
                }
                last_logged = Some(taken);
            }
            Err(cause) => tell(&format!("nothing logged, will retry: {cause}")),
        }
    }
}

fn open(logging: &Logging, interval: Duration, tell: impl Fn(&str)) -> Result<Logger, Failure> {
    if logging.has_retention_days && logging.keep_days.is_none() {
        tell("logging.retention_days deletes nothing; set logging.keep_days to prune the log");
    }
    let dir = logging.output_dir.clone();
    Logger::open(dir.clone(), interval, logging.compress, logging.keep_days)
        .map_err(|cause| Failure::usage(NotLogged::Write { dir, cause }))
}

/// Prunes the log and writes a document, off the event loop, and hands the logger back.
async fn write(
    mut logger: Logger,
    analysis: Arc<Analysis>,
    partition: Option<String>,
    tell: &impl Fn(&str),
) -> (Logger, Result<Written, NotLogged>) {
    let (logger, pruned, written) = blocking(move || {
        let pruned = logger.prune_if_due(now(), source::cache_dir().as_deref());
        let written = write_now(&logger, &analysis, partition.as_deref());
        (logger, pruned, written)
    })
    .await;
    tell_of_pruning(&logger, &pruned, tell);
    (logger, written)
}

fn tell_of_pruning(logger: &Logger, pruned: &Pruned, tell: &impl Fn(&str)) {
    let dir = logger.dir.display();
    if pruned.deleted > 0 {
        let documents = words::count(pruned.deleted, "document");
        tell(&format!(
            "deleted {documents} older than logging.keep_days from {dir}"
        ));
    }
    if pruned.spared > 0 {
        let documents = words::count(pruned.spared, "document");
        tell(&format!(
            "kept {documents} older than logging.keep_days in {dir}: \
             the log has a gap longer than that, so this host's clock may be wrong"
        ));
    }
}

fn write_now(
    logger: &Logger,
    analysis: &Analysis,
    partition: Option<&str>,
) -> Result<Written, NotLogged> {
    let scope = analysis.scope(partition)?;
    let dir = logger.dir.clone();
    let written = logger.write(analysis, scope);
    written.map_err(|cause| NotLogged::Write { dir, cause })
}

/// Says where the log goes and, judging by its `first` document, how fast it will grow.
fn announcement(logger: &Logger, first: &Written) -> String {
    let megabytes = logger.bytes_per_day(first) as f64 / 1e6;
    let size = if megabytes < 1000.0 {
        format!("{} MB", words::decimal(megabytes.max(0.1)))
    } else {
        format!("{} GB", words::decimal(megabytes / 1e3))
    };
    let dir = logger.dir.display();
    let seconds = words::decimal(logger.interval.as_secs_f64());
    format!("logging to {dir} every {seconds} s; a day takes about {size} of disk")
}
