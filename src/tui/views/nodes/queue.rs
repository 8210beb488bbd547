//! The queue pane: its counts, and the waiting jobs in the scheduler's order.

use ratatui::layout::Rect;

use crate::{
    cluster::JobIndex,
    model::Job,
    report::{Line, Tone, headline, words},
    tui::{
        filter::Among,
        place::Pane,
        scene::Scene,
        views::job_cells,
        widgets::{
            canvas::Canvas,
            layout::{Need, join_fitting},
            list::List,
            table::{Cell, Column, ESSENTIAL, Table},
        },
    },
};

pub type Queue = List<JobIndex, u32>;

pub fn title(scene: Scene, width: usize) -> Line {
    let start = [
        Line::of("Queue", Tone::Strong),
        scene.filters.describe(Among::Jobs),
    ];
    let counts = headline::queue_parts(scene.analysis, scene.scope);
    join_fitting(start.into_iter().chain(counts), " · ", width)
}

fn table(scene: Scene, jobs: &[JobIndex]) -> Table {
    let kinds =
        job_cells::StartKinds::among(scene, jobs.iter().map(|&job| scene.analysis.job(job)));
    // Where all starts are of one kind, the heading names it and the cells are shorter.
    let (heading, start): (_, fn(Scene, &Job) -> Option<String>) =
        match (kinds.has_likely, kinds.has_planned) {
            (true, true) => ("STARTS", job_cells::start),
            (true, false) => ("LIKELY", job_cells::likely_start),
            (false, _) => ("PLANNED", job_cells::planned_start),
        };
    let mut table = Table::new([
        Column::text("JOB", ESSENTIAL),
        Column::flexible("NAME", 10, 3),
        Column::text("USER", 7),
        Column::flexible("ASKS FOR", 9, 5),
        Column::text("LIMIT", 2),
        Column::text(heading, 6),
        Column::flexible("WHY IT WAITS", 17, ESSENTIAL),
    ]);
    for &index in jobs {
        let job = scene.analysis.job(index);
        table.push([
            job_cells::id(scene, job),
            (&job.name).into(),
            words::owner(scene.snapshot(), job).into(),
            job_cells::size(job),
            words::limit(job.time_limit).into(),
            start(scene, job).unwrap_or_default().into(),
            Cell::Forms(job_cells::reason(scene, job)),
        ]);
    }
    table
}

/// The pane's claim on the rows of `area`.
pub fn need(canvas: &Canvas, area: Rect, scene: Scene, queue: &Queue) -> Need {
    let height = usize::from(area.height);
    let lines = match queue.rows() {
        [] => 1,
        rows if rows.len() < height / 3 => table(scene, rows).lines(canvas.inner_width(area)).len(),
        rows => rows.len() + 1,
    };
    let frame = canvas.frame_height();
    Need::new(frame + 2, (height / 3).max(frame + 4), lines + frame)
}

pub fn draw(canvas: &mut Canvas, area: Rect, scene: Scene, queue: &mut Queue) {
    let inside = canvas.inside(area);
    let shown = queue.window(usize::from(inside.height).saturating_sub(1));
    let mut frame = scene.frame(Pane::Queue, title(scene, inside.width.into()));
    let position = match queue.rows().len() - shown.len() {
        0 => Line::default(),
        _ if scene.focus == Pane::Queue => Line::of(queue.position(), Tone::Dim),
        hidden => Line::of(format!("{hidden} more"), Tone::Dim),
    };
    let jobs = queue.rows()[shown.clone()]
        .iter()
        .map(|&job| scene.analysis.job(job));
    let room = usize::from(inside.width).saturating_sub(position.width() + 3);
    let legend = job_cells::starts_legend(scene, jobs, room);
    frame.foot = join_fitting([position, legend], " · ", inside.width.into());
    canvas.pane(area, frame);
    if queue.rows().is_empty() {
        let remark = if scene.scope.queue.is_none() {
            "Which jobs wait is unknown."
        } else if scene.filters.has_words(Among::Jobs) {
            "No waiting job matches; esc clears the filter."
        } else if scene.filters.only_mine || scene.snapshot().queue_is_partial {
            "None of your jobs waits."
        } else {
            "No job waits."
        };
        return canvas.line(inside, Line::of(remark, Tone::Dim));
    }
    let mut cursor = scene.cursor(Pane::Queue, shown.start, queue.at());
    if scene.focus != Pane::Queue {
        cursor.at = None;
    }
    table(scene, &queue.rows()[shown]).draw(canvas, inside, cursor);
}
