//! The Mine view: the viewer's jobs in all partitions, the detail of one, and the viewer's limits.

use ratatui::layout::{Constraint, Layout, Rect};

use super::{can_start, job_cells, job_chart};
use crate::{
    analysis::mine::MyJob,
    model::Job,
    report::{Line, Page, Tone, mine, words},
    tui::{
        details,
        filter::Among,
        keys::{Action, Hint},
        panes::limits,
        place::Pane,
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
/// The chart of the jobs against time is drawn only if it leaves so many rows for the detail.
const ROOM_FOR_DETAIL: usize = 14;
/// The search for fixes takes a while, so only so many rows say whether their job has one.
const ROWS_WITH_FIXES: usize = 4;

#[derive(Default)]
pub struct MineView {
    /// The rows are positions in [`Scene::my_jobs`].
    jobs: List<usize, u32>,
}

fn key(scene: Scene) -> impl Fn(&usize) -> u32 {
    move |&entry| scene.my_jobs[entry].id()
}

impl View for MineView {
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
            rows if rows.len() < height => table(scene, rows, width).lines(width).len(),
            rows => rows.len(),
        };
        if !scene.size.is_roomy() && lines + frame > height * 2 / 3 {
            // On a small screen the list matters most, and enter opens the detail.
            return self.draw_jobs(canvas, area, scene);
        }
        let list = Need::new(frame + 2, height * 2 / 3, lines + frame);
        let [list, _] = share_rows(height, [list, Need::new(frame + 2, height / 3, usize::MAX)]);
        self.draw_jobs(canvas, take_top(&mut area, list), scene);

        let all = self.jobs.rows().iter().map(|&entry| &scene.my_jobs[entry]);
        let unfinished: Vec<&MyJob> = all
            .take_while(|job| !job.has_ended())
            .take(height)
            .collect();
        let chart = job_chart::height(canvas, unfinished.len());
        if !unfinished.is_empty() && chart + ROOM_FOR_DETAIL <= area.height.into() {
            let row = |job: &&MyJob| job_chart::Row::of_mine(scene, job);
            let rows: Vec<_> = unfinished.iter().map(row).collect();
            job_chart::draw(canvas, take_top(&mut area, chart), scene, &rows);
        }
        draw_under_list(canvas, area, scene, &self.jobs_in_detail(scene));
    }
}

impl MineView {
    /// The selected job, and for any room that it leaves the first that waits and the last that ended.
    fn jobs_in_detail(&self, scene: Scene) -> Vec<Selected> {
        let rows = self.jobs.rows();
        let job = |entry: &usize| &scene.my_jobs[*entry];
        let first_waiting =
            rows.partition_point(|it| !job(it).only_waits() && !job(it).has_ended());
        let last_ended = rows.partition_point(|it| !job(it).has_ended());
        let mut chosen = Vec::new();
        for row in [self.jobs.at(), first_waiting, last_ended] {
            if let Some(selected) = rows.get(row).copied().map(Selected::Mine)
                && !chosen.contains(&selected)
            {
                chosen.push(selected);
            }
        }
        chosen
    }

    fn draw_jobs(&mut self, canvas: &mut Canvas, area: Rect, scene: Scene) {
        let inside = canvas.inside(area);
        let shown = self
            .jobs
            .window(usize::from(inside.height).saturating_sub(1));
        let width = usize::from(inside.width);
        let mut parts = vec![
            Line::of("Your jobs", Tone::Strong),
            scene.filters.describe(Among::Jobs),
        ];
        parts.extend(counts(scene.my_jobs));
        parts.push(Line::of("all partitions", Tone::Dim));
        let mut frame = scene.frame(Pane::Main, join_fitting(parts, " · ", width));
        frame.corner = Line::of(self.jobs.position(), Tone::Dim);
        if shown.end < self.jobs.rows().len() {
            frame.foot = last_to_end(scene.my_jobs).unwrap_or_default();
        }
        if frame.foot.width() == 0 {
            let entries = self.jobs.rows()[shown.clone()].iter();
            let jobs = entries.map(|&entry| &*scene.my_jobs[entry].job);
            frame.foot = job_cells::starts_legend(scene, jobs, width);
        }
        canvas.pane(area, frame);
        if self.jobs.rows().is_empty() {
            let remark = if scene.my_jobs.is_empty() {
                mine::why_none(scene.snapshot())
            } else {
                "No job matches; esc clears the filter.".into()
            };
            return canvas.line(inside, Line::of(remark, Tone::Dim));
        }
        let cursor = scene.cursor(Pane::Main, shown.start, self.jobs.at());
        table(scene, &self.jobs.rows()[shown], width).draw(canvas, inside, cursor);
    }
}

/// `7 running · 4 pending · 2 ended`. An array counts once.
fn counts(jobs: &[MyJob]) -> Vec<Line> {
    let running = jobs.partition_point(|job| !job.only_waits() && !job.has_ended());
    let unfinished = jobs.partition_point(|job| !job.has_ended());
    let mut parts = Vec::new();
    for (count, word) in [
        (running, "running"),
        (unfinished - running, "pending"),
        (jobs.len() - unfinished, "ended"),
    ] {
        if count > 0 {
            parts.push(format!("{count} {word}").into());
        }
    }
    parts
}

/// `last to end: train failed with exit code 3`.
fn last_to_end(jobs: &[MyJob]) -> Option<Line> {
    let last = jobs.get(jobs.partition_point(|job| !job.has_ended()))?;
    let job = last.failed_task.as_ref().unwrap_or(&last.job);
    Some(
        Line::of("last to end: ", Tone::Dim)
            .plain(format!("{} ", job.name))
            .then(mine::outcome(job)),
    )
}

/// The detail of `jobs`, the limits and what can be started. On a wide screen the limits stand
/// beside the detail. On a narrow one they get the rows that it leaves.
fn draw_under_list(canvas: &mut Canvas, mut area: Rect, scene: Scene, jobs: &[Selected]) {
    let frame = canvas.frame_height();
    let limits_height = |area: Rect| match limit_lines(scene, canvas.inner_width(area)).len() {
        0 => 0,
        lines => lines + frame,
    };
    let height = usize::from(area.height);
    if jobs.is_empty() {
        let limits = limits_height(area);
        draw_limits(canvas, take_top(&mut area, limits), scene);
        let next = can_start::height(canvas, scene, area.height.into());
        return can_start::draw(canvas, take_top(&mut area, next), scene);
    }
    if area.width < SIDE_BY_SIDE {
        let mut spare = height.saturating_sub(details::height_of_all(canvas, area, scene, jobs));
        let limits = if spare >= frame + 2 {
            limits_height(area).min(spare)
        } else {
            0
        };
        spare -= limits;
        let next = can_start::height(canvas, scene, spare);
        can_start::draw(canvas, take_bottom(&mut area, next), scene);
        draw_limits(canvas, take_bottom(&mut area, limits), scene);
        return details::draw_all(canvas, area, scene, jobs);
    }
    let columns = Layout::horizontal([Constraint::Fill(1), Constraint::Length(limits_width(area))]);
    let [left, right] = columns.areas(area);
    let limits = limits_height(right);
    let needed = details::height_of_all(canvas, left, scene, jobs).max(limits);
    let next = can_start::height(canvas, scene, height.saturating_sub(needed));
    can_start::draw(canvas, take_bottom(&mut area, next), scene);
    let [left, mut right] = columns.areas(area);
    details::draw_all(canvas, left, scene, jobs);
    if next == 0 {
        let spare = usize::from(right.height).saturating_sub(limits);
        if can_start::height(canvas, scene, spare) > 0 {
            can_start::draw(canvas, take_bottom(&mut right, spare), scene);
        }
    }
    draw_limits(canvas, right, scene);
}

fn limits_width(area: Rect) -> u16 {
    (area.width / 3).max(47)
}

fn limit_lines(scene: Scene, width: usize) -> Page {
    let Some(standing) = scene.findings.standing() else {
        return Page::new();
    };
    let all: Vec<_> = standing.limits.iter().collect();
    let mut lines = limits::lines(scene, standing, &all, width);
    lines.extend(text::wrap(&standing.remarks, width));
    lines
}

fn draw_limits(canvas: &mut Canvas, area: Rect, scene: Scene) {
    let lines = limit_lines(scene, canvas.inner_width(area));
    if lines.is_empty() || area.is_empty() {
        return;
    }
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

/// When a waiting job starts, why it waits, and with `tells_fix` whether it has a fix. The longest
/// form is first. Every form has the start ahead of the reason, so a narrow pane never cuts it.
fn waiting_state(scene: Scene, my_job: &MyJob, tells_fix: bool) -> Vec<Line> {
    let job = &my_job.job;
    let state = mine::state(scene.snapshot(), my_job);
    let start = job_cells::start(scene, job).map(|start| Line::of(start, Tone::Planned));
    let lead = match &start {
        Some(start) => state.clone().plain(", ").then(start.clone()),
        None => state.clone(),
    };
    let mut fix = Line::default();
    if tells_fix && has_fix(scene, job) {
        fix = fix.plain("; ").with("has a fix", Tone::Good);
    }
    let form = |lead: &Line, reason: &Line| {
        lead.clone()
            .plain(": ")
            .then(reason.clone())
            .then(fix.clone())
    };

    let reasons = job_cells::reason(scene, job);
    let mut forms = Vec::new();
    if let Some(forecast) = job_cells::forecast(scene, job) {
        let lead = state.plain(", ").with(forecast, Tone::Planned);
        forms.extend(reasons.iter().map(|reason| form(&lead, reason)));
    }
    forms.extend(reasons.iter().map(|reason| form(&lead, reason)));
    if let (Some(start), Some(reason), None) = (&start, reasons.last(), &my_job.tasks) {
        forms.push(form(start, reason));
    }
    forms
}

fn has_fix(scene: Scene, job: &Job) -> bool {
    let explanation = scene.findings.explanation(job);
    explanation.is_some_and(|explanation| !explanation.fixes.is_empty())
}

/// The state of a job that runs or has ended, the longest form first.
fn started_state(scene: Scene, my_job: &MyJob) -> Vec<Line> {
    let snapshot = scene.snapshot();
    let mut forms = vec![mine::state(snapshot, my_job)];
    if my_job.has_ended() && my_job.tasks.is_none() {
        forms.push(mine::outcome(&my_job.job));
    }
    forms.push(mine::state_in_brief(snapshot, my_job));
    if is_at_risk(scene, my_job) {
        let with_risk = |form: Line| form.plain("; ").with("can be preempted", Tone::Preemptible);
        return forms.into_iter().map(with_risk).collect();
    }
    forms
}

/// In a pane `width` cells wide. The state has its room before any column that may be left out.
fn table(scene: Scene, entries: &[usize], width: usize) -> Table {
    let mut table = Table::new([
        Column::text("JOB", ESSENTIAL),
        Column::flexible("NAME", 10, ESSENTIAL),
        Column::text("PARTITION", 3),
        Column::text("ACCOUNT", 1),
        Column::text("QOS", 2),
        Column::text("SIZE", 5),
        Column::meter("PROGRESS", 8, 20, 6),
        Column::flexible("STATE", (width / 2).min(40), ESSENTIAL),
    ]);
    let mut waiting_rows = 0;
    for &entry in entries {
        let my_job = &scene.my_jobs[entry];
        let job = &my_job.job;
        waiting_rows += usize::from(job.is_pending());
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
        let state = if job.is_pending() {
            waiting_state(scene, my_job, waiting_rows <= ROWS_WITH_FIXES)
        } else {
            started_state(scene, my_job)
        };
        table.push([
            Line::of(mine::label(my_job), id_tone).into(),
            text(Some(&job.name)),
            text(Some(&job.partition)),
            text(job.account.as_deref()),
            text(job.qos.as_deref()),
            text(Some(&format!("{}{each}", words::job_size(job)))),
            progress(scene, my_job),
            Cell::Forms(state),
        ]);
    }
    table
}
