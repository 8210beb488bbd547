//! The Mine view: the viewer's jobs in all partitions, the detail of one, and the viewer's limits.

use ratatui::layout::{Constraint, Layout, Rect};

use super::job_cells;
use crate::{
    analysis::mine::MyJob,
    report::{Line, Page, Tone, mine, words},
    tui::{
        details,
        filter::Among,
        keys::{Action, Hint},
        panes::limits,
        place::{Pane, Size},
        scene::Scene,
        view::{Response, Selected, View},
        widgets::{
            canvas::{Canvas, Frame},
            layout::{Need, join_fitting, share_rows, take_bottom, take_top},
            list::List,
            marks::Glyphs,
            table::{Cell, Column, ESSENTIAL, Table},
            text,
        },
    },
};

/// From this width on, the limits stand beside the detail.
const SIDE_BY_SIDE: u16 = 116;

#[derive(Default)]
pub struct MineView {
    /// The rows are positions in [`Scene::my_jobs`].
    jobs: List<usize, u32>,
}

fn key(scene: Scene) -> impl Fn(&usize) -> u32 {
    move |&entry| scene.my_jobs[entry].id()
}

impl View for MineView {
    fn panes(&self, _size: Size) -> &'static [Pane] {
        &[Pane::Main]
    }

    fn refresh(&mut self, scene: Scene) {
        let passes = scene.filters.job_test(scene.snapshot());
        let entries = (0..scene.my_jobs.len()).filter(|&entry| passes(&scene.my_jobs[entry].job));
        self.jobs.fill(entries.collect(), key(scene));
    }

    fn rewind(&mut self, _pane: Pane) {
        self.jobs.rewind();
    }

    fn on_action(&mut self, action: Action, scene: Scene) -> Response {
        match action {
            Action::Move(motion) => {
                self.jobs.move_cursor(motion, key(scene));
                Response::Done
            }
            Action::Sort | Action::Reverse => {
                Response::Declined("your jobs are always in this order: running, waiting, ended")
            }
            _ => Response::Ignored,
        }
    }

    fn select(&mut self, row: usize, scene: Scene) {
        self.jobs.select(row, key(scene));
    }

    fn selected(&self, _scene: Scene) -> Option<Selected> {
        self.jobs.selected().copied().map(Selected::Mine)
    }

    fn filters(&self, _focus: Pane) -> Option<Among> {
        Some(Among::Jobs)
    }

    fn has_partition(&self) -> bool {
        false
    }

    fn hints(&self, scene: Scene) -> Vec<Hint> {
        let selected = self.jobs.selected().map(|&entry| &scene.my_jobs[entry].job);
        let explanation = selected.and_then(|job| scene.findings.explanation(job));
        let copy = match explanation {
            Some(explanation) if !explanation.fixes.is_empty() => {
                Hint(Action::Copy, "copy the fix")
            }
            _ => Hint::COPY,
        };
        vec![
            Hint::MOVE,
            Hint::DETAIL,
            copy,
            Hint::FIT,
            Hint::FILTER,
            Hint::ZOOM,
        ]
    }

    fn draw(&mut self, canvas: &mut Canvas, mut area: Rect, scene: Scene) {
        if scene.is_zoomed {
            return self.draw_jobs(canvas, area, scene);
        }
        let height = usize::from(area.height);
        let frame = canvas.frame_height();
        let width = canvas.inner_width(area);
        let lines = match self.jobs.rows() {
            [] => 1,
            rows if rows.len() < height => table(scene, rows).lines(width).len(),
            rows => rows.len(),
        };
        let list = Need::new(frame + 2, height / 2, lines + frame);
        let selected = self.selected(scene);
        let mut detail = Need::default();
        if selected.is_some() {
            detail = Need::new(frame + 2, height / 3, usize::MAX);
        }
        let is_side_by_side = area.width >= SIDE_BY_SIDE && selected.is_some();
        let mut limits = Need::default();
        let limit_count = limit_lines(scene, width).len();
        if limit_count > 0 && !is_side_by_side && (height >= 20 || selected.is_none()) {
            limits = Need::new(
                frame + 1,
                frame + limit_count.min(height / 5),
                frame + limit_count,
            );
        }
        let [list, _, limits] = share_rows(height, [list, detail, limits]);
        self.draw_jobs(canvas, take_top(&mut area, list), scene);
        if is_side_by_side && limit_count > 0 {
            let halves = Layout::horizontal([Constraint::Fill(3), Constraint::Fill(2)]);
            let [left, right] = halves.areas(area);
            draw_limits(canvas, right, scene);
            area = left;
        } else if selected.is_none() {
            draw_limits(canvas, area, scene);
        } else {
            draw_limits(canvas, take_bottom(&mut area, limits), scene);
        }
        details::draw(canvas, area, scene, selected);
    }
}

impl MineView {
    fn draw_jobs(&mut self, canvas: &mut Canvas, area: Rect, scene: Scene) {
        let inside = canvas.inside(area);
        let shown = self
            .jobs
            .window(usize::from(inside.height).saturating_sub(1));
        let parts = [
            Line::of("Your jobs", Tone::Strong),
            scene.filters.describe(Among::Jobs),
            Line::of(self.jobs.position(), Tone::Dim),
            Line::of("all partitions", Tone::Dim),
        ];
        canvas.pane(
            area,
            scene.frame(Pane::Main, join_fitting(parts, " · ", inside.width.into())),
        );
        if self.jobs.rows().is_empty() {
            let remark = if scene.my_jobs.is_empty() {
                mine::why_none(scene.snapshot())
            } else {
                "No job matches; esc clears the filter.".into()
            };
            return canvas.line(inside, Line::of(remark, Tone::Dim));
        }
        let cursor = scene.cursor(Pane::Main, shown.start, self.jobs.at());
        table(scene, &self.jobs.rows()[shown]).draw(canvas, inside, cursor);
    }
}

fn limit_lines(scene: Scene, width: usize) -> Page {
    let Some(standing) = scene.findings.standing() else {
        return Page::new();
    };
    let all: Vec<_> = standing.limits.iter().collect();
    let mut lines = limits::lines(scene, &all, width);
    lines.extend(text::wrap(&standing.remarks, width));
    lines
}

fn draw_limits(canvas: &mut Canvas, mut area: Rect, scene: Scene) {
    let lines = limit_lines(scene, canvas.inner_width(area));
    if lines.is_empty() || area.is_empty() {
        return;
    }
    let area = take_top(&mut area, lines.len() + canvas.frame_height());
    let mut frame = Frame::titled("Your limits");
    if lines.len() > canvas.inside(area).height.into() {
        frame.foot = Line::of("`slurmfrag limits` lists all", Tone::Dim);
    }
    let inside = canvas.pane(area, frame);
    canvas.lines(inside, lines);
}

fn is_at_risk(scene: Scene, my_job: &MyJob) -> bool {
    match (scene.findings.standing(), my_job.row) {
        (Some(standing), Some(row)) => standing.at_risk.contains(&row),
        _ => false,
    }
}

/// An array's tasks by their state, or how much of its time limit a running job has used.
fn progress(scene: Scene, my_job: &MyJob) -> Cell {
    let glyphs = Glyphs::general(scene.theme);
    if let Some(tasks) = &my_job.tasks {
        let parts = [
            (tasks.done, Tone::Usable),
            (tasks.failed, Tone::Bad),
            (tasks.cancelled, Tone::Dim),
            (tasks.running, Tone::Mine),
        ];
        return Cell::Meter(glyphs.divided_meter(&parts, tasks.total()));
    }
    let job = &my_job.job;
    let (Some(start), Some(end), true) = (job.start, job.end(), job.is_running()) else {
        return Cell::default();
    };
    let used = scene.snapshot().taken.since(start).max(0) as u64;
    let tone = if is_at_risk(scene, my_job) {
        Tone::Preemptible
    } else {
        Tone::Mine
    };
    Cell::Meter(glyphs.meter(used, end.since(start).max(0) as u64, tone))
}

/// The longest form first.
fn state(scene: Scene, my_job: &MyJob) -> Vec<Line> {
    let snapshot = scene.snapshot();
    let job = &my_job.job;
    let state = mine::state(snapshot, my_job);
    let mut forms = Vec::new();
    if job.is_pending() {
        let start = job_cells::start(scene, job).map(|start| format!("; starts {start}"));
        let reasons = job_cells::reason(scene, job);
        let with_reason = |reason: &Line| state.clone().plain(": ").then(reason.clone());
        for reason in &reasons {
            forms.push(with_reason(reason).plain(start.as_deref().unwrap_or_default()));
        }
        forms.extend(reasons.last().map(with_reason));
        if my_job.tasks.is_none() {
            return forms;
        }
    } else if is_at_risk(scene, my_job) {
        for state in [state.clone(), mine::state_in_brief(snapshot, my_job)] {
            forms.push(
                state
                    .plain("; ")
                    .with("can be preempted", Tone::Preemptible),
            );
        }
    }
    forms.push(state);
    forms.push(mine::state_in_brief(snapshot, my_job));
    forms
}

fn table(scene: Scene, entries: &[usize]) -> Table {
    let mut table = Table::new([
        Column::text("JOB", ESSENTIAL),
        Column::flexible("NAME", 10, 7),
        Column::text("PARTITION", 3),
        Column::text("ACCOUNT", 1),
        Column::text("QOS", 2),
        Column::text("SIZE", 5),
        Column::meter("PROGRESS", 8, 20, 6),
        Column::flexible("STATE", 32, ESSENTIAL),
    ]);
    for &entry in entries {
        let my_job = &scene.my_jobs[entry];
        let job = &my_job.job;
        let tone = if my_job.has_ended() {
            Tone::Dim
        } else {
            Tone::Plain
        };
        let text = |text: Option<&str>| Cell::from(Line::of(text.unwrap_or_default(), tone));
        let id_tone = if my_job.has_ended() {
            Tone::Dim
        } else {
            Tone::Mine
        };
        let each = if my_job.tasks.is_some() { " each" } else { "" };
        table.push([
            Line::of(mine::label(my_job), id_tone).into(),
            text(Some(&job.name)),
            text(Some(&job.partition)),
            text(job.account.as_deref()),
            text(job.qos.as_deref()),
            text(Some(&format!("{}{each}", words::job_size(job)))),
            progress(scene, my_job),
            Cell::Forms(state(scene, my_job)),
        ]);
    }
    table
}
