//! The top line: the cluster, the views, and the age of the data.

use ratatui::layout::Rect;

use super::canvas::{Canvas, fitting, spread};
use crate::{
    model::Origin,
    report::{Line, Tone, headline, words},
    tui::{App, View},
};

const TABS: [(View, &str); 5] = [
    (View::Nodes, "Nodes"),
    (View::Map, "Map"),
    (View::Jobs, "Jobs"),
    (View::Scheduler, "Scheduler"),
    (View::Trends, "Trends"),
];

fn age(app: &App) -> Line {
    let Some((analysis, _)) = app.shown() else {
        return if app.feed.failure.is_some() {
            Line::of("no data", Tone::Bad)
        } else {
            "loading…".into()
        };
    };
    let seconds = app.now.since(analysis.snapshot().taken);
    let ago = format!("{} ago", words::duration(seconds));
    match app.feed.polling {
        _ if app.replay.is_some() => Line::of(format!("REPLAY, {ago}"), Tone::Warn),
        _ if app.feed.failure.is_some() => Line::of(format!("stale, {ago}"), Tone::Bad),
        None => Line::of(format!("saved {ago}"), Tone::Warn),
        Some(polling) if seconds as f64 > polling.interval.as_secs_f64() * 2.0 + 5.0 => {
            Line::of(format!("updated {ago}"), Tone::Warn)
        }
        Some(_) => Line::of(format!("updated {ago}"), Tone::Dim),
    }
}

pub fn draw(canvas: &mut Canvas, area: Rect, app: &App) {
    let snapshot = app.shown().map(|(analysis, _)| analysis.snapshot());
    let name = Line::of(" slurmfrag", Tone::Strong);
    let cluster = snapshot
        .and_then(headline::cluster)
        .map(|cluster| cluster.cut(24));
    let short = match snapshot {
        Some(snapshot) if snapshot.origin == Origin::Demo => Line::of(" demo", Tone::Warn),
        _ => cluster.clone().map_or_else(
            || name.clone(),
            |cluster| Line::from(" ").then(cluster.cut(12)),
        ),
    };
    let tabs = |all: bool| {
        let tab = |(index, (view, label)): (usize, &(View, &str))| match (*view == app.view, all) {
            (true, _) => Some(Line::of(format!("[{} {label}]", index + 1), Tone::Accent)),
            (false, true) => Some(
                Line::of(format!(" {} ", index + 1), Tone::Dim)
                    .plain(label)
                    .plain(" "),
            ),
            (false, false) => None,
        };
        TABS.iter()
            .enumerate()
            .filter_map(tab)
            .fold(Line::from("  "), Line::then)
    };
    let full = Line::join([name].into_iter().chain(cluster), " · ");
    let forms = [
        full.clone().then(tabs(true)),
        short.clone().then(tabs(true)),
        full.then(tabs(false)),
    ];
    let (age, width) = (age(app), usize::from(area.width));
    // The room kept for the age does not follow its text, so the tabs stay put as it counts.
    let left = fitting(
        forms
            .into_iter()
            .chain([short.clone().then(tabs(false)), short]),
        width.saturating_sub(19),
    );
    canvas.line(
        area,
        0,
        if width > age.width() {
            spread(left, age, width)
        } else {
            age
        },
    );
}
