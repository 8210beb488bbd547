//! `slurmfrag` in a terminal, and `slurmfrag replay`.

use std::{collections::HashSet, io, sync::Arc};

use tokio::{runtime::Handle, sync::mpsc};

use super::{Context, Failure, Outcome, args::Range, log, past::Past};
use crate::{
    analysis::Analysis,
    history::{Archive, Rebuild, culprit_memory},
    model::{Origin, Whose},
    report::{Line, Tone, words},
    source::{now, poller::Poller},
    tui::{
        App, Event, Logged, WantedLog,
        run::{self, DataSource},
    },
};

/// How far back the Trends view reads the log.
const TREND_DAYS: u32 = 7;

const WHOLE_LOG: &str = "the whole log";

const AT_PROCESS_LIMIT: &str =
    "the dashboard cannot be opened, since you are at your limit on processes (ulimit -u)";

/// `archive` is the one that was read for `partition`.
fn logged(archive: Archive, partition: Option<&str>, place: &str) -> Logged {
    let mut left_out: HashSet<_> = archive.left_out.into_iter().map(Some).collect();
    if !left_out.is_empty() && partition.is_some() {
        left_out.insert(None);
    }
    let series = archive
        .tracks
        .into_iter()
        .map(|(partition, track)| (partition, track.series))
        .collect();
    Logged {
        place: place.into(),
        zone: archive.zone,
        series,
        left_out,
    }
}

/// What was said on standard error is hidden by the screen, so it is said there again.
async fn show(
    mut app: App,
    notices: Vec<String>,
    source: DataSource,
    messages: mpsc::Receiver<String>,
) -> Outcome {
    if let Some(first) = notices.first() {
        app.update(Event::Message(Line::of(first, Tone::Warn)));
    }
    match run::dashboard(app.with_notices(notices), source, messages).await {
        Ok(()) => Ok(0),
        Err(run::Error::Terminal(error)) if error.kind() == io::ErrorKind::WouldBlock => {
            Err(Failure::Source(AT_PROCESS_LIMIT.into()))
        }
        Err(error) => Err(Failure::usage(error)),
    }
}

/// Opens the dashboard on the source.
pub async fn live(context: Context, partition: Option<String>) -> Outcome {
    let source = context.checked_source().await?;
    let (post, messages) = mpsc::channel(4);
    let tell = move |message: &str| drop(post.try_send(message.to_owned()));
    let logger = log::open_if_enabled(&context, &source, &tell)?;
    let is_current = source.is_current();
    let log_interval = logger.as_ref().map(|logger| logger.interval);
    let poller = Poller::for_dashboard(source, log_interval);
    if let Some(logger) = logger {
        tokio::spawn(log::follow(
            poller.feed.clone(),
            logger,
            partition.clone(),
            tell,
        ));
    }
    let app = App::new(context.config.theme.clone(), partition.as_deref(), now());
    let notices = context.config.notices.clone();
    let notify_command = context.config.notify_command.clone();
    let past = poller.past.clone();
    let runtime = Handle::current();
    let read_log = move |wanted: WantedLog| {
        // A log says nothing about a saved file.
        let log = if is_current {
            recent_log(&context, &wanted)
        } else {
            None
        };
        if log.is_some() {
            return log;
        }
        let analysis = runtime.block_on(past.analysis_with_hindsight())?;
        rebuilt_past(&analysis, wanted.partition.as_deref())
    };
    show(
        app,
        notices,
        DataSource::Live {
            poller,
            read_log: Arc::new(read_log),
            notify_command,
        },
        messages,
    )
    .await
}

/// The last days of the log, if there are any.
fn recent_log(context: &Context, wanted: &WantedLog) -> Option<Logged> {
    let partition = wanted.partition.as_deref();
    let range = Range {
        since: Some(format!("{TREND_DAYS}d")),
        partition: partition.map(String::from),
        ..Range::default()
    };
    let past = Past::new(context, &range)
        .ok()?
        .of_cluster(wanted.cluster.as_deref());
    let archive = past.read(|_, _| {}).ok()?;
    // A simulated log says nothing about a real cluster.
    let is_simulated = archive.origins.contains(&Origin::Demo);
    let is_empty = archive.tracks.is_empty() && archive.left_out.is_empty();
    if is_empty || is_simulated != context.demo {
        return None;
    }
    let place = if context.demo {
        "the demo's simulated history".into()
    } else {
        let dir = context.config.logging.output_dir.display();
        format!("the last {TREND_DAYS} days in {dir}")
    };
    Some(logged(archive, partition, &place))
}

/// The same days from accounting, for where there is no log.
fn rebuilt_past(analysis: &Analysis, partition: Option<&str>) -> Option<Logged> {
    let snapshot = analysis.snapshot();
    let history = analysis.hindsight.history()?;
    let since = snapshot.taken.plus(-i64::from(TREND_DAYS) * 86_400);
    let rebuild = Rebuild::new(snapshot, history, since..snapshot.taken).starting_at_first_job();
    if !rebuild.has_jobs() {
        return None;
    }
    let mut archive = rebuild.archive(partition);
    culprit_memory::fill_in(&mut archive, history);
    let place = match history.coverage.whose {
        Whose::Own => "your own jobs, rebuilt from accounting",
        _ => "rebuilt from accounting, as if today's nodes had always been up",
    };
    Some(logged(archive, partition, place))
}

/// Opens the dashboard on the log.
pub async fn replay(context: Context, range: Range) -> Outcome {
    let past = Past::new(&context, &range)?;
    let archive = past.read_with_progress_bar().await?;
    let partition = range.partition.as_deref();
    let track = past.track(&archive, partition)?;
    let points = track.series.points.clone();
    let files = track.files.clone();
    let mut notices = context.config.notices.clone();
    if let Some((file, cause)) = archive.damaged.first() {
        let skipped = words::count(archive.damaged.len() as u64, "damaged file");
        notices.push(format!("skipped {skipped}; {file}: {cause}"));
    }
    let zone = archive.zone.clone();
    let names = archive.partitions().into_iter();
    let all_scopes: HashSet<_> = names.map(|name| Some(name.into())).chain([None]).collect();
    let (post, messages) = mpsc::channel(1);
    let times: Vec<_> = points.iter().map(|point| point.at).collect();
    let app = App::new(context.config.theme.clone(), partition, now())
        .replaying(points, logged(archive, partition, WHOLE_LOG));
    let log = past.clone();
    let read_log = move |wanted: WantedLog| {
        let partition = wanted.partition.as_deref();
        match log.of_partition(partition).read(|_, _| {}) {
            Ok(archive) => Some(logged(archive, partition, WHOLE_LOG)),
            Err(error) => {
                let _ = post.try_send(error.to_string());
                // Every other partition may still be read.
                let mut left_out = all_scopes.clone();
                left_out.remove(&wanted.partition);
                Some(Logged {
                    zone: zone.clone(),
                    left_out,
                    ..Logged::default()
                })
            }
        }
    };
    let source = DataSource::Replay {
        first: files.len() - 1,
        load: Arc::new(move |at| Ok(past.snapshot(times[at], &files[at])?)),
        read_log: Arc::new(read_log),
    };
    show(app, notices, source, messages).await
}
