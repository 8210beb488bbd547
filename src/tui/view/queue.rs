//! The queue pane: its counts, and the pending jobs in the scheduler's order.

use ratatui::layout::Rect;

use super::{
    Scene,
    canvas::{Canvas, fitting, take_bottom},
};
use crate::{
    analysis::why::Cause,
    report::{Line, Table, Tone, headline, reasons, words},
    tui::app::Pane,
};

/// The counts, and what of the title has to go on a line of its own.
fn title(Scene { analysis, scope, .. }: Scene, width: usize) -> (Line, Option<Line>) {
    let (label, counts) = (Line::of("Queue", Tone::Strong).dim(" · "), headline::queue(analysis, scope));
    let whole = label.clone().then(counts.clone());
    match counts.text().split_once(" · waiting for ").filter(|_| whole.width() > width) {
        Some((counts, demand)) => (fitting([label.plain(counts), counts.into()], width), Some(demand.into())),
        None => (whole, None),
    }
}

fn rows(scene: Scene, shown: impl Iterator<Item = usize>, width: usize) -> Vec<Line> {
    let (analysis, mut table) = (scene.analysis, Table::new([""; 5]));
    let is_narrow = width < 76;
    for index in shown {
        let job = analysis.job(index);
        let cause = scene.app.causes.get(&index).filter(|cause| **cause != Cause::Room);
        let cause = cause.map(|cause| format!(" · {}", reasons::cause(cause, job)));
        let reason = reasons::with_forecast(analysis, index);
        table.row([
            Line::of(words::job_id(job), if analysis.snapshot.is_mine(job) { Tone::Accent } else { Tone::Plain }),
            Line::from(&job.name).cut((width / 7).clamp(7, 24)),
            match is_narrow && !analysis.snapshot.is_mine(job) {
                true => Line::default(),
                false => words::owner(&analysis.snapshot, job).cut(12),
            },
            Line::from(words::job_size(job)).cut((width / 5).max(9)),
            Line::from(if is_narrow {
                reason.replace("; planned ", "; ").replace("; estimated ", "; ")
            } else {
                reason
            })
            .dim(cause.unwrap_or_default()),
        ]);
    }
    table.lines_apart(if is_narrow { " " } else { "  " })
}

/// Takes the bottom of `area`: what the nodes do not need, or up to two fifths.
pub fn draw(canvas: &mut Canvas, area: &mut Rect, scene: Scene) {
    let (app, height) = (scene.app, usize::from(area.height));
    if !app.is_roomy() {
        let line = title(scene, area.width.into()).0;
        return canvas.line(take_bottom(area, usize::from(height >= 4)), 0, line);
    }
    let (title, demand) = title(scene, usize::from(area.width).saturating_sub(4));
    let (list, focused) = (&app.queue, scene.has_focus(Pane::Queue));
    let wanted = (list.rows.len().max(1) + 2).min((height * 2 / 5).max(3));
    let pane = take_bottom(area, wanted.max(height.saturating_sub(scene.scope.nodes.len() + 3)));
    let foot = [
        demand.map(|demand| Line::of("waiting for ", Tone::Dim).then(demand)),
        app.only_mine.then(|| Line::of("only yours", Tone::Warn)),
        focused.then(|| Line::of(format!("{}/{}", list.rows.len().min(list.at + 1), list.rows.len()), Tone::Dim)),
    ];
    let inner = canvas.pane(pane, title, Line::join(foot.into_iter().flatten(), " · "), focused);
    let shown = list.shown(inner.height.into());
    let lines = rows(scene, shown.clone().map(|(job, _)| job), inner.width.into());
    for (row, (line, (job, has_cursor))) in lines.into_iter().zip(shown).enumerate() {
        let lit = Line::from(words::job_id(scene.analysis.job(job))).width();
        canvas.row(inner, row, line, has_cursor && focused, Some(lit));
    }
    if list.rows.is_empty() && scene.scope.queue.is_some() {
        let is_own = app.only_mine || scene.analysis.snapshot.queue_is_partial;
        canvas.line(inner, 0, Line::of(if is_own { " none of your jobs waits" } else { " no job waits" }, Tone::Dim));
    }
}
