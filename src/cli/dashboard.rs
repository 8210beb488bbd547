//! `slurmfrag` in a terminal, and `slurmfrag replay`.

use std::sync::Arc;

use tokio::sync::mpsc;

use super::{Context, Failure, Outcome, args::Range, history::Log, log};
use crate::{
    history::Archive,
    model::Origin,
    report::{Line, Tone, words},
    source::{Need, now, poller::Poller},
    tui::{
        App, Event, Logged,
        run::{self, Supply},
    },
};

/// How far back the Trends view reads the log.
const TREND_DAYS: u32 = 7;

fn logged(archive: Archive, place: String) -> Logged {
    let series = archive
        .tracks
        .into_iter()
        .map(|(partition, track)| (partition, track.series))
        .collect();
    Logged {
        place,
        zone: archive.zone,
        series,
    }
}

/// What was said on standard error is hidden by the screen, so it is said there again.
async fn show(
    mut app: App,
    notices: Vec<String>,
    supply: Supply,
    messages: mpsc::Receiver<String>,
) -> Outcome {
    if let Some(first) = notices.first() {
        app.update(Event::Message(Line::of(first, Tone::Warn)));
    }
    app.notices = notices;
    run::dashboard(app, supply, messages)
        .await
        .map(|()| 0)
        .map_err(Failure::usage)
}

pub async fn live(context: Context, partition: Option<String>) -> Outcome {
    let (source, (post, messages)) = (context.checked_source().await?, mpsc::channel(4));
    let tell = move |message: &str| drop(post.try_send(message.to_owned()));
    let (logger, is_current) = (log::beside(&context, &source, &tell)?, source.is_current());
    let poller = Poller::spawn(source, Need::Everything);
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
    let read_log = move |cluster: Option<&str>| {
        let range = Range {
            since: Some(format!("{TREND_DAYS}d")),
            ..Range::default()
        };
        // A log says nothing about a saved file, nor a simulated log about a real cluster.
        let archive = Log::new(&context, &range)
            .ok()
            .filter(|_| is_current)?
            .of_cluster(cluster)
            .read(|_, _| {})
            .ok()?;
        let place = match context.demo {
            true => "the demo's simulated history".into(),
            false => format!(
                "the last {TREND_DAYS} days in {}",
                context.config.logging.output_dir.display()
            ),
        };
        let is_apt =
            !archive.tracks.is_empty() && archive.origins.contains(&Origin::Demo) == context.demo;
        is_apt.then(|| logged(archive, place))
    };
    show(
        app,
        notices,
        Supply::Live(poller, Arc::new(read_log)),
        messages,
    )
    .await
}

pub async fn replay(context: Context, range: Range) -> Outcome {
    let log = Log::new(&context, &range)?;
    let archive = log.read_aloud().await?;
    let track = log.track(&archive, range.partition.as_deref())?;
    let (points, files) = (track.series.points.clone(), track.files.clone());
    let mut notices = context.config.notices.clone();
    if let Some((file, cause)) = archive.damaged.first() {
        let skipped = words::count(archive.damaged.len() as u64, "damaged file");
        notices.push(format!("skipped {skipped}; {file}: {cause}"));
    }
    let times: Vec<_> = points.iter().map(|point| point.at).collect();
    let app = App::new(
        context.config.theme.clone(),
        range.partition.as_deref(),
        now(),
    )
    .replaying(points, logged(archive, "the whole log".into()));
    let supply = Supply::Replay(
        files.len() - 1,
        Arc::new(move |at| log.snapshot(times[at], &files[at])),
    );
    show(app, notices, supply, mpsc::channel(1).1).await
}
