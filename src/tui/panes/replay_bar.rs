//! A replay's bar: which moment of the past is on show.

use ratatui::layout::Rect;

use crate::{
    capacity::trend,
    report::{Line, Tone},
    tui::{
        app::App,
        replay::Replay,
        widgets::{
            canvas::Canvas,
            layout::{take_left, take_top},
            time_axis::TimeAxis,
        },
    },
};

/// The log from end to end in `width` cells, dotted across its gaps.
fn track(replay: &Replay, width: usize) -> Line {
    let first = replay.points[0].at;
    let last = replay.points[replay.points.len() - 1].at;
    let axis = TimeAxis::new(first, last.since(first) + 1, width);
    let mut is_gap = vec![false; axis.width];
    for (from, to) in trend::gaps(&replay.points) {
        let (first, end) = (axis.column(from) + 1, axis.column(to));
        if first < end {
            is_gap[first..end].fill(true);
        }
    }
    let mut line = Line::default();
    for (column, is_gap) in is_gap.into_iter().enumerate().take(width) {
        line = if column == axis.column(replay.time()) {
            line.with("┃", Tone::Warn)
        } else if is_gap {
            line.dim("·")
        } else {
            line.plain("─")
        };
    }
    line
}

/// In a replay, takes the top row of `area`.
pub fn draw(canvas: &mut Canvas, area: &mut Rect, app: &App) {
    let (Some(replay), Some(logged)) = (&app.replay, &app.session.log.logged) else {
        return;
    };
    // The time is that of the figures on show, which lags while a snapshot loads.
    let shown = match &app.session.feed.analysis {
        Some(analysis) => analysis.snapshot().taken,
        None => replay.time(),
    };
    let pattern = if area.width < 70 {
        " %a %-d %b %H:%M "
    } else {
        " %a %Y-%m-%d %H:%M:%S "
    };
    let time = logged.zone.format(shown, pattern);
    let state = if replay.is_playing {
        "playing"
    } else {
        "paused "
    };
    let start = Line::of(&time, Tone::Warn).plain(format!(" {state} "));
    let count = replay.points.len().to_string();
    let end = format!(" {:>1$}/{count}", replay.at + 1, count.len());
    let mut row = take_top(area, 1);
    let width = usize::from(row.width).saturating_sub(start.width() + end.len());
    canvas.line(row, start.then(track(replay, width)).dim(end));
    canvas.reverse(take_left(&mut row, time.len()));
}
