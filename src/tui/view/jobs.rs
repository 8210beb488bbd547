//! The Jobs view: running and pending jobs, with the GPUs that each strands.

use ratatui::layout::Rect;

use super::{
    Scene,
    canvas::{Canvas, take_top},
    list_status,
};
use crate::{
    analysis::Analysis,
    cluster::JobIndex,
    model::Job,
    report::{Column, Line, Table, Tone, headline, reasons, words},
    tui::{app::Pane, lists::jobs::SORTS},
};

/// Each column's heading, and the least width of the pane at which it shows.
const COLUMNS: [(&str, usize); 11] = [
    ("JOB", 0),
    ("NAME", 50),
    ("USER", 0),
    ("PARTITION", 130),
    ("STATE", 76),
    ("GPUS", 0),
    ("CPUS", 92),
    ("MEM", 92),
    ("TIME", 112),
    ("STRANDS", 0),
    ("DETAIL", 0),
];

/// The request that would have been proportional, the reason for waiting, or the nodes.
fn note(analysis: &Analysis, index: JobIndex, in_full: bool) -> Line {
    match (analysis.job(index), analysis.blame().of_job(index)) {
        (_, Some(culprit)) => Line::of(if in_full { "proportional: " } else { "→ " }, Tone::Dim)
            .plain(words::proportional(culprit)),
        (job, None) if job.is_pending() => reasons::with_forecast(analysis, index).into(),
        (job, None) => Line::of(job.nodes.as_deref().unwrap_or_default(), Tone::Dim),
    }
}

fn cells(analysis: &Analysis, index: JobIndex, width: usize) -> [Line; COLUMNS.len()] {
    let (snapshot, job) = (analysis.snapshot(), analysis.job(index));
    let size = analysis.cluster.size_of(&Job {
        array: None,
        ..job.clone()
    });
    let time = match job.end().filter(|_| !job.is_pending()) {
        Some(end) => format!("{} left", words::duration(end.since(snapshot.taken))),
        None => words::limit(job.time_limit),
    };
    let strands = analysis
        .blame()
        .of_job(index)
        .map(|culprit| words::stranded_gpus(culprit.gpus, culprit.estimated));
    [
        Line::of(
            words::job_id(job),
            if snapshot.is_mine(job) {
                Tone::Accent
            } else {
                Tone::Plain
            },
        ),
        Line::from(&job.name).cut((width / 7).min(28)),
        words::owner(snapshot, job).cut((width / 8).clamp(6, 12)),
        Line::from(&job.partition).cut(14),
        Line::of(
            job.state.0.to_lowercase(),
            if job.is_running() {
                Tone::Used
            } else {
                Tone::Dim
            },
        ),
        if size.gpus > 0 {
            words::marked(size.gpus, job.gpus_are_inferred()).into()
        } else {
            Line::of("-", Tone::Dim)
        },
        size.cpus.to_string().into(),
        if size.memory.0 > 0 {
            size.memory.to_string().into()
        } else {
            Line::of("-", Tone::Dim)
        },
        time.into(),
        Line::of(strands.unwrap_or_default(), Tone::Warn),
        note(analysis, index, width >= 84),
    ]
}

pub fn draw(canvas: &mut Canvas, area: Rect, scene: Scene) {
    let Scene {
        app,
        analysis,
        scope,
    } = scene;
    let (list, arrangement, focused) =
        (&app.jobs, &app.job_arrangement, scene.has_focus(Pane::Main));
    let status = list_status(
        list.at,
        list.rows.len(),
        arrangement,
        Some(arrangement.among(&SORTS).1),
    );

    let selected = list
        .selected()
        .filter(|_| area.width < 110)
        .map(|job| note(analysis, job, true));
    let foot = Line::join([status].into_iter().chain(selected), " · ");
    let mine = Line::of(
        if app.only_mine { "only yours, of " } else { "" },
        Tone::Warn,
    );
    let mut inner = canvas.pane(
        area,
        scene.title(mine.then(headline::queue(analysis, scope))),
        foot,
        focused,
    );
    if list.rows.is_empty() {
        let is_narrowed = app.only_mine || !arrangement.filter.value().is_empty();
        let cause = match scope.queue {
            None => " which jobs there are is unknown",
            Some(_) if is_narrowed => " no job matches; esc clears the filter, m shows everyone's",
            Some(_) => " no jobs",
        };
        return canvas.line(inner, 0, Line::of(cause, Tone::Dim));
    }
    let (heading, width) = (take_top(&mut inner, 1), usize::from(inner.width));
    let mut table = Table::new(
        COLUMNS
            .iter()
            .enumerate()
            .filter(|(_, column)| column.1 <= width)
            .map(|(at, column)| {
                if (5..10).contains(&at) {
                    Column::right(column.0)
                } else {
                    Column::left(column.0)
                }
            }),
    );
    let shown = list.shown(inner.height.into());
    for (job, _) in shown.clone() {
        let cells = cells(analysis, job, width).into_iter().zip(COLUMNS);
        table.row(
            cells
                .filter(|(_, column)| column.1 <= width)
                .map(|(cell, _)| cell),
        );
    }
    let mut lines = table.lines().into_iter();
    canvas.row(heading, 0, lines.next().unwrap_or_default(), false, None);
    for (row, (line, (job, has_cursor))) in lines.zip(shown).enumerate() {
        let lit = focused.then(|| Line::from(words::job_id(analysis.job(job))).width());
        canvas.row(inner, row, line, has_cursor, lit);
    }
}
