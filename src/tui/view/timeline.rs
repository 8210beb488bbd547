//! A replay's timeline: which moment of the past is on show.

use ratatui::layout::Rect;

use super::canvas::{Canvas, take_top};
use crate::{
    capacity::trend,
    model::Time,
    report::{Line, Tone},
    tui::{App, replay::Replay},
};

/// The log from end to end in `width` cells, dotted across its gaps.
fn track(replay: &Replay, width: usize) -> Line {
    let (first, last) = (
        replay.points[0].at,
        replay.points[replay.points.len() - 1].at,
    );
    let column = |at: Time| at.since(first) as usize * width / (last.since(first) as usize + 1);
    let mut cells = vec![("─", Tone::Plain); width];
    for (from, to) in trend::gaps(&replay.points) {
        cells
            .iter_mut()
            .take(column(to))
            .skip(column(from) + 1)
            .for_each(|cell| *cell = ("·", Tone::Dim));
    }
    if let Some(cell) = cells.get_mut(column(replay.time())) {
        *cell = ("●", Tone::Warn);
    }
    cells
        .into_iter()
        .fold(Line::default(), |line, (glyph, tone)| {
            line.with(glyph, tone)
        })
}

pub fn draw(canvas: &mut Canvas, area: &mut Rect, app: &App) {
    let Some((replay, logged)) = app.replay.as_ref().zip(app.logged.as_ref()) else {
        return;
    };
    // The time is that of the figures on show, which lags while a snapshot loads.
    let shown = app
        .shown()
        .map_or(replay.time(), |(analysis, _)| analysis.snapshot().taken);
    let pattern = if area.width < 70 {
        " %a %-d %b %H:%M "
    } else {
        " %a %Y-%m-%d %H:%M:%S "
    };
    let (row, time) = (take_top(area, 1), logged.zone.format(shown, pattern));
    let (state, count) = (
        if replay.playing { "playing" } else { "paused " },
        replay.points.len().to_string(),
    );
    let start = Line::of(&time, Tone::Warn).plain(format!(" {state} "));
    let end = Line::of(
        format!(" {:>1$}/{count}", replay.at + 1, count.len()),
        Tone::Dim,
    );
    let width = usize::from(row.width).saturating_sub(start.width() + end.width());
    canvas.line(row, 0, start.then(track(replay, width)).then(end));
    canvas.reverse(row, 0, time.len());
}
