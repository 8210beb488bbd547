//! `slurmfrag --log`, and the logging that the dashboard and `serve` do on the side.

use std::sync::Arc;

use tokio::{sync::watch, time::MissedTickBehavior};

use super::{Context, Failure, Outcome, output::tell};
use crate::{
    analysis::{Analysis, Feed},
    config::Logging,
    history::{Logger, Written},
    model::{Time, Zone},
    report::{headline, words},
    source::{self, Need, Source, blocking, now},
};

fn open(
    logging: &Logging,
    interval: std::time::Duration,
    tell: impl Fn(&str),
) -> Result<Logger, Failure> {
    if logging.has_retention_days && logging.keep_days.is_none() {
        tell("logging.retention_days deletes nothing; set logging.keep_days to prune the log");
    }
    Logger::open(
        logging.output_dir.clone(),
        interval,
        logging.compress,
        logging.keep_days,
    )
    .map_err(|error| {
        Failure::usage(format!(
            "cannot write to {}: {error}",
            logging.output_dir.display()
        ))
    })
}

/// Writes off the event loop, and hands the logger back.
async fn write(
    mut logger: Logger,
    analysis: Arc<Analysis>,
    partition: Option<String>,
) -> (Logger, Result<Written, String>) {
    blocking(move || {
        let written = analysis
            .scope(partition.as_deref())
            .map_err(|error| error.to_string())
            .and_then(|scope| {
                let written = logger.write(&analysis, scope, now());
                written
                    .map_err(|error| format!("cannot write to {}: {error}", logger.dir.display()))
            });
        (logger, written)
    })
    .await
}

fn announce(logger: &Logger, first: &Written) -> String {
    let size = match logger.bytes_per_day(first) as f64 / 1e6 {
        megabytes @ ..1000.0 => format!("{} MB", words::decimal(megabytes.max(0.1))),
        megabytes => format!("{} GB", words::decimal(megabytes / 1e3)),
    };
    let every = words::decimal(logger.interval.as_secs_f64());
    format!(
        "logging to {} every {every} s; a day takes about {size} of disk",
        logger.dir.display()
    )
}

pub async fn run(context: Context, partition: Option<String>) -> Outcome {
    let logging = &context.config.logging;
    // The folder comes first: a bad one is refused even where there is no Slurm.
    let mut logger = open(logging, logging.interval, tell)?;
    let mut source = context.checked_source().await?;
    logger.interval = source.clamp_interval(logging.interval);
    if logger.interval > logging.interval {
        tell(&format!(
            "Slurm is not asked more often than every {:?}",
            logger.interval
        ));
    }
    let mut clock = tokio::time::interval(logger.interval);
    clock.set_missed_tick_behavior(MissedTickBehavior::Skip);
    let (mut has_written, mut has_failed, mut warned) = (false, false, Vec::new());
    loop {
        clock.tick().await;
        // Minutes have passed, so nothing is carried over from the last poll.
        if logger.interval.as_secs() >= 60 {
            source.invalidate_cache();
        }
        let written = match source.poll(Need::Everything).await {
            Ok(snapshot) => {
                let warnings = headline::warnings(&snapshot);
                warnings
                    .iter()
                    .filter(|new| !warned.contains(*new))
                    .for_each(|new| tell(&format!("warning: {new}")));
                warned = warnings;
                let analysis = Arc::new(Analysis::new(snapshot));
                if !has_written {
                    analysis.scope(partition.as_deref())?;
                }
                let (returned, written) = write(logger, analysis, partition.clone()).await;
                logger = returned;
                written
            }
            Err(error @ source::Error::Input(_)) if !has_written => return Err(error.into()),
            Err(error) => Err(error.to_string()),
        };
        match &written {
            Ok(written) if !has_written => tell(&announce(&logger, written)),
            Ok(written) if has_failed => {
                tell(&format!("logging again: {}", written.path.display()))
            }
            Ok(_) => {}
            Err(cause) => tell(&format!("{}: nothing logged, will retry: {cause}", stamp())),
        }
        (has_written, has_failed) = (has_written || written.is_ok(), written.is_err());
    }
}

fn stamp() -> String {
    Zone::local().format(now(), "%Y-%m-%d %H:%M:%S")
}

/// The logger of a dashboard or server, if `logging.enabled` asks for one. Only a real cluster as it
/// is now belongs in the log.
pub fn beside(
    context: &Context,
    source: &Source,
    tell: impl Fn(&str),
) -> Result<Option<Logger>, Failure> {
    let logging = &context.config.logging;
    let interval = logging
        .interval
        .max(source.clamp_interval(context.config.interval));
    (logging.enabled && source.is_current() && !context.demo)
        .then(|| open(logging, interval, tell))
        .transpose()
}

/// Logs the snapshots of `feed` that fall due, for as long as it lasts.
pub async fn follow(
    mut feed: watch::Receiver<Feed>,
    mut logger: Logger,
    partition: Option<String>,
    tell: impl Fn(&str),
) {
    let mut last: Option<Time> = None;
    while feed.changed().await.is_ok() {
        let Feed {
            analysis: Some(analysis),
            failure: None,
            polling: Some(polling),
            ..
        } = feed.borrow_and_update().clone()
        else {
            continue;
        };
        // The poll nearest to the due time is logged, not the first one after it.
        let due = logger
            .interval
            .saturating_sub(polling.interval / 2)
            .as_secs_f64();
        let taken = analysis.snapshot().taken;
        if polling.busy
            || last.is_some_and(|last| taken == last || (taken.since(last).abs() as f64) < due)
        {
            continue;
        }
        let (returned, written) = write(logger, analysis, partition.clone()).await;
        logger = returned;
        match written {
            Ok(written) if last.is_none() => tell(&announce(&logger, &written)),
            Ok(_) => {}
            Err(cause) => {
                tell(&format!("nothing logged, will retry: {cause}"));
                continue;
            }
        }
        last = Some(taken);
    }
}
