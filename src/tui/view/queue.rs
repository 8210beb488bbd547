//! The queue pane: its counts, and the pending jobs in the scheduler's order.

use ratatui::layout::Rect;

use super::{
    Scene,
    canvas::{Canvas, fitting, take_bottom},
};
use crate::{
    analysis::{Analysis, why::Cause},
    cluster::JobIndex,
    report::{Line, Table, Tone, causes, headline, reasons, words},
    tui::app::Pane,
};

/// The counts, and what of the title has to go on a line of its own.
fn title(
    Scene {
        analysis, scope, ..
    }: Scene,
    width: usize,
) -> (Line, Option<Line>) {
    let (label, counts) = (
        Line::of("Queue", Tone::Strong).dim(" · "),
        headline::queue(analysis, scope),
    );
    let whole = label.clone().then(counts.clone());
    match counts
        .text()
        .split_once(" · waiting for ")
        .filter(|_| whole.width() > width)
    {
        Some((counts, demand)) => (
            fitting([label.plain(counts), counts.into()], width),
            Some(demand.into()),
        ),
        None => (whole, None),
    }
}

/// Why it waits, and the cause behind that if there is room for all of it.
fn reason(Scene { app, analysis, .. }: Scene, index: JobIndex, width: usize) -> Line {
    let reason = reasons::with_forecast(analysis, index);
    let cause = app
        .causes
        .get(&index)
        .filter(|cause| **cause != Cause::Queue);
    let job = analysis.job(index);
    let causes = cause.into_iter().flat_map(|cause| {
        [
            causes::in_full(analysis.snapshot(), cause, job),
            causes::in_brief(analysis.snapshot(), cause, job),
        ]
    });
    let terse = reason
        .replace("; planned ", "; ")
        .replace("; estimated ", "; ")
        .replace("other jobs", "others");
    fitting(
        causes
            .map(|cause| Line::from(&reason).dim(format!(" · {cause}")))
            .chain([&reason, &terse].map(Line::from)),
        width,
    )
}

/// What each job is. `is_tight` leaves out other users' names.
fn subjects(
    analysis: &Analysis,
    shown: impl Iterator<Item = JobIndex>,
    width: usize,
    is_tight: bool,
) -> Vec<Line> {
    let mut table = Table::without_headings(5);
    for job in shown.map(|index| analysis.job(index)) {
        let is_mine = analysis.snapshot().is_mine(job);
        table.row([
            Line::of(
                words::job_id(job),
                if is_mine { Tone::Accent } else { Tone::Plain },
            ),
            Line::from(&job.name).cut((width / if is_tight { 7 } else { 5 }).clamp(7, 24)),
            if is_tight && !is_mine {
                Line::default()
            } else {
                words::owner(analysis.snapshot(), job).cut(12)
            },
            Line::from(words::job_size(job)).cut((width / 5).max(9)),
            Line::default(),
        ]);
    }
    table.lines_apart(if is_tight { " " } else { "  " })
}

fn rows(canvas: &mut Canvas, area: Rect, scene: Scene) {
    let (list, width, height) = (
        &scene.app.queue,
        usize::from(area.width).saturating_sub(1),
        usize::from(area.height),
    );
    // A narrow pane gives a job two lines where the jobs are few, or one line could not hold its reason.
    let each = if width < 50 || (width < 76 && list.rows.len() * 2 <= height) {
        2
    } else {
        1
    };
    let shown = list.shown((height / each).max(1));
    let subjects = subjects(
        scene.analysis,
        shown.clone().map(|(job, _)| job),
        width,
        each == 1 && width < 76,
    );
    for (row, (subject, (job, has_cursor))) in subjects.into_iter().zip(shown).enumerate() {
        let lit = Line::from(words::job_id(scene.analysis.job(job))).width();
        let line = if each == 2 {
            canvas.line(
                area,
                row * 2 + 1,
                Line::from("   ").then(reason(scene, job, width.saturating_sub(2))),
            );
            subject.trimmed()
        } else {
            let room = width.saturating_sub(subject.width());
            subject.then(reason(scene, job, room))
        };
        canvas.row(
            area,
            row * each,
            line,
            has_cursor && scene.has_focus(Pane::Queue),
            Some(lit),
        );
    }
}

/// Takes the bottom of `area`: what the nodes do not need, or up to two fifths.
pub fn draw(canvas: &mut Canvas, area: &mut Rect, scene: Scene) {
    let (app, height) = (scene.app, usize::from(area.height));
    let (title, demand) = title(
        scene,
        usize::from(area.width).saturating_sub(if app.is_roomy() { 4 } else { 0 }),
    );
    if !app.panes().contains(&Pane::Queue) {
        return canvas.line(take_bottom(area, usize::from(height >= 4)), 0, title);
    }
    let (list, focused, filter) = (
        &app.queue,
        scene.has_focus(Pane::Queue),
        app.job_arrangement.filter.value(),
    );
    let wanted = (list.rows.len().max(1) + 2).min((height * 2 / 5).max(3));
    let pane = take_bottom(
        area,
        wanted.max(height.saturating_sub(scene.scope.nodes.len() + 3)),
    );
    let narrowing = [
        app.only_mine.then(|| "only yours".into()),
        (!filter.is_empty()).then(|| format!("/{filter}")),
    ];
    let narrowing = narrowing
        .into_iter()
        .flatten()
        .map(|how: String| Line::of(how, Tone::Warn));
    let foot = [
        demand.map(|demand| Line::of("waiting for ", Tone::Dim).then(demand)),
        focused.then(|| {
            Line::of(
                format!("{}/{}", list.rows.len().min(list.at + 1), list.rows.len()),
                Tone::Dim,
            )
        }),
    ];
    let title = Line::join(narrowing.chain([title]), " · ");
    let inner = canvas.pane(
        pane,
        title,
        Line::join(foot.into_iter().flatten(), " · "),
        focused,
    );
    rows(canvas, inner, scene);
    let remark = match () {
        () if !list.rows.is_empty() => return,
        () if scene.scope.queue.is_none() => " which jobs wait is unknown",
        () if !filter.is_empty() => " no waiting job matches",
        () if app.only_mine || scene.analysis.snapshot().queue_is_partial => {
            " none of your jobs waits"
        }
        () => " no job waits",
    };
    canvas.line(inner, 0, Line::of(remark, Tone::Dim));
}
