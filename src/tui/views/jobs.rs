//! The Jobs view: running and waiting jobs, one by one or summed by user or account.

use std::{cmp::Reverse, collections::BTreeMap};

use ratatui::layout::Rect;

use super::{job_cells, job_chart};
use crate::{
    capacity::usage::{GroupBy, Usage},
    cluster::JobIndex,
    model::{Job, Mebibytes, Name, Time},
    report::{Line, Tone, headline, words},
    tui::{
        details,
        filter::Among,
        keys::{Action, Hint},
        place::Pane,
        scene::Scene,
        view::{Response, Selected, View},
        widgets::{
            canvas::{Canvas, Frame},
            layout::{Need, join_fitting, share_rows, take_top},
            list::{List, SortChoice},
            marks::Glyphs,
            table::{Cell, Column, ESSENTIAL, Table},
        },
    },
};

/// The chart and the sums under a short list are drawn only if they leave so many rows for the detail.
const ROOM_FOR_DETAIL: usize = 9;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Order {
    Stranding,
    Size,
    Id,
    User,
    Next,
}

impl Order {
    const ALL: [Self; 5] = [
        Self::Stranding,
        Self::Size,
        Self::Id,
        Self::User,
        Self::Next,
    ];

    fn name(self) -> &'static str {
        match self {
            Self::Stranding => "GPUs stranded",
            Self::Size => "size",
            Self::Id => "job id",
            Self::User => "user",
            Self::Next => "next to end or start",
        }
    }

    /// Jobs that tie keep their order: the running ones first, then the scheduler's.
    fn sort(self, scene: Scene, jobs: &mut [JobIndex]) {
        let job = |index: &JobIndex| scene.analysis.job(*index);
        match self {
            // The bits of a positive float sort as the float does.
            Self::Stranding => jobs.sort_by_cached_key(|&index| {
                let culprit = scene.analysis.blame().of_job(index);
                Reverse(culprit.map(|culprit| culprit.gpus.to_bits()))
            }),
            Self::Size => jobs.sort_by_cached_key(|it| Reverse((job(it).gpus(), job(it).cpus))),
            Self::Id => jobs.sort_by_cached_key(|it| (job(it).family_id(), job(it).id)),
            Self::User => jobs.sort_by_cached_key(|it| job(it).user.as_str()),
            Self::Next => jobs.sort_by_cached_key(|index| {
                let job = job(index);
                let next = if job.is_pending() {
                    job.start
                } else {
                    job.end()
                };
                next.unwrap_or(Time::NEVER)
            }),
        }
    }
}

#[derive(Default)]
pub struct JobsView {
    jobs: List<JobIndex, u32>,
    sort: SortChoice,
    group_by: Option<GroupBy>,
    groups: List<Usage, Option<Name>>,
    /// The group whose jobs are listed, after enter on its row.
    opened: Option<Usage>,
}

fn group_of(job: &Job, by: GroupBy) -> Option<&Name> {
    match by {
        GroupBy::User => Some(&job.user),
        GroupBy::Account => job.account.as_ref(),
    }
}

fn group_key(group: &Usage) -> Option<Name> {
    group.name.clone()
}

fn noun(by: GroupBy) -> &'static str {
    match by {
        GroupBy::User => "user",
        GroupBy::Account => "account",
    }
}

impl View for JobsView {
    fn refresh(&mut self, scene: Scene) {
        let analysis = scene.analysis;
        let all = scene.scope.queue.iter().flat_map(|queue| queue.jobs());
        let mut jobs = scene.filters.jobs(analysis, all);
        if let Some(by) = self.grouping() {
            return self.groups.fill(sum_up(scene, &jobs, by), group_key);
        }
        if let (Some(by), Some(opened)) = (self.group_by, &self.opened) {
            jobs.retain(|&job| group_of(analysis.job(job), by) == opened.name.as_ref());
        }
        self.sort.among(&Order::ALL).sort(scene, &mut jobs);
        if self.sort.reversed {
            jobs.reverse();
        }
        self.jobs.fill(jobs, scene.job_key());
    }

    fn rewind(&mut self, _pane: Pane) {
        self.jobs.rewind();
        self.groups.rewind();
    }

    fn on_action(&mut self, action: Action, scene: Scene) -> Response {
        let is_grouped = self.grouping().is_some();
        match action {
            Action::Move(motion) if is_grouped => self.groups.move_cursor(motion, group_key),
            Action::Move(motion) => self.jobs.move_cursor(motion, scene.job_key()),
            Action::Sort | Action::Reverse if is_grouped => {
                return Response::Declined("those who hold most are always first");
            }
            Action::Sort | Action::Reverse => self.sort.change(action),
            Action::Open if is_grouped => self.opened = self.groups.selected().cloned(),
            Action::Back if self.opened.is_some() => self.opened = None,
            Action::Group => {
                self.opened = None;
                self.groups.rewind();
                self.group_by = match self.group_by {
                    None => Some(GroupBy::User),
                    Some(GroupBy::User) => Some(GroupBy::Account),
                    Some(GroupBy::Account) => None,
                };
            }
            _ => return Response::Ignored,
        }
        if !matches!(action, Action::Move(_)) {
            self.jobs.rewind();
            self.refresh(scene);
        }
        Response::Done
    }

    fn select(&mut self, row: usize, scene: Scene) {
        match self.grouping() {
            Some(_) => self.groups.select(row, group_key),
            None => self.jobs.select(row, scene.job_key()),
        }
    }

    fn selected(&self, _scene: Scene) -> Option<Selected> {
        match self.grouping() {
            Some(_) => None,
            None => self.jobs.selected().copied().map(Selected::Job),
        }
    }

    fn filters(&self, _focus: Pane) -> Option<Among> {
        Some(Among::Jobs)
    }

    fn hints(&self, _scene: Scene) -> Vec<Hint> {
        let open = match (self.grouping(), &self.opened) {
            (Some(_), _) => Hint(Action::Open, "its jobs"),
            (None, Some(_)) => Hint(Action::Back, "back"),
            (None, None) => Hint::DETAIL,
        };
        let group = Hint(Action::Group, "group");
        let mine = Hint(Action::OnlyMine, "only mine");
        vec![
            Hint::PARTITION,
            open,
            Hint::FILTER,
            group,
            Hint::SORT,
            mine,
            Hint::COPY,
            Hint::ZOOM,
        ]
    }

    fn draw(&mut self, canvas: &mut Canvas, mut area: Rect, scene: Scene) {
        if let Some(by) = self.grouping() {
            return self.draw_groups(canvas, area, scene, by);
        }
        let height = usize::from(area.height);
        let rows = self.jobs.rows();
        if scene.is_zoomed || rows.is_empty() {
            return self.draw_jobs(canvas, area, scene);
        }
        let lines = if rows.len() < height {
            job_table(scene, rows).lines(canvas.inner_width(area)).len()
        } else {
            rows.len()
        };
        let list = Need::new(height * 2 / 3, 0, lines + canvas.frame_height());
        let detail = if height >= 20 || list.all + 3 <= height {
            details::need(canvas, height)
        } else {
            Need::default()
        };
        let [_, detail] = share_rows(height, [list, detail]);
        self.draw_jobs(canvas, take_top(&mut area, height - detail), scene);
        self.draw_chart(canvas, &mut area, scene);
        self.draw_sums(canvas, &mut area, scene, GroupBy::Account);
        self.draw_sums(canvas, &mut area, scene, GroupBy::User);
        details::draw(canvas, area, scene, self.selected(scene));
    }
}

impl JobsView {
    /// What the rows are summed by, unless single jobs are listed.
    fn grouping(&self) -> Option<GroupBy> {
        match self.opened {
            Some(_) => None,
            None => self.group_by,
        }
    }

    fn title(&self, scene: Scene, width: usize) -> Line {
        let mut parts = vec![scene.filters.describe(Among::Jobs)];
        if let (Some(by), Some(opened)) = (self.group_by, &self.opened) {
            let name = opened.name.as_deref().unwrap_or("(none)");
            parts.push(Line::of(format!("{} {name}", noun(by)), Tone::Warn));
        }
        parts.extend(headline::queue_parts(scene.analysis, scene.scope));
        let label = scene.partition_label();
        let room = width.saturating_sub(label.width());
        label.then(join_fitting(parts, " · ", room))
    }

    fn draw_jobs(&mut self, canvas: &mut Canvas, area: Rect, scene: Scene) {
        let inside = canvas.inside(area);
        let shown = self
            .jobs
            .window(usize::from(inside.height).saturating_sub(1));
        let mut frame = scene.frame(Pane::Main, self.title(scene, inside.width.into()));
        let order = self.sort.describe(self.sort.among(&Order::ALL).name());
        let status = [self.jobs.position(), order].map(|part| Line::of(part, Tone::Dim));
        let width = usize::from(inside.width);
        let status = join_fitting(status, " · ", width);
        let jobs = self.jobs.rows()[shown.clone()]
            .iter()
            .map(|&job| scene.analysis.job(job));
        let legend =
            job_cells::starts_legend(scene, jobs, width.saturating_sub(status.width() + 3));
        frame.foot = join_fitting([status, legend], " · ", width);
        canvas.pane(area, frame);
        if self.jobs.rows().is_empty() {
            return canvas.line(inside, why_no_jobs(scene));
        }
        let cursor = scene.cursor(Pane::Main, shown.start, self.jobs.at());
        job_table(scene, &self.jobs.rows()[shown]).draw(canvas, inside, cursor);
    }

    /// Where a short list leaves room, shows its jobs against time.
    fn draw_chart(&self, canvas: &mut Canvas, area: &mut Rect, scene: Scene) {
        let jobs = self.jobs.rows();
        let height = job_chart::height(canvas, jobs.len());
        if height + ROOM_FOR_DETAIL > area.height.into() {
            return;
        }
        let row = |&job: &JobIndex| job_chart::Row::of_job(scene, scene.analysis.job(job));
        let rows: Vec<_> = jobs.iter().map(row).collect();
        job_chart::draw(canvas, take_top(area, height), scene, &rows);
    }

    /// Where a short list leaves room, sums it by user or by account.
    fn draw_sums(&self, canvas: &mut Canvas, area: &mut Rect, scene: Scene, by: GroupBy) {
        let jobs = self.jobs.rows();
        let room = usize::from(area.height).saturating_sub(ROOM_FOR_DETAIL);
        if room == 0 || jobs.len() > scene.size.height.into() {
            return;
        }
        let groups = sum_up(scene, jobs, by);
        if groups.iter().all(|group| group.name.is_none()) {
            return;
        }
        let lines = group_table(scene, &groups, by).lines(canvas.inner_width(*area));
        let rows = lines.len() + canvas.frame_height();
        if rows <= room {
            let frame = Frame::titled(&format!("These jobs by {}", noun(by)));
            let inside = canvas.pane(take_top(area, rows), frame);
            canvas.lines(inside, lines);
        }
    }

    fn draw_groups(&mut self, canvas: &mut Canvas, mut area: Rect, scene: Scene, by: GroupBy) {
        let area = take_top(
            &mut area,
            self.groups.rows().len() + 1 + canvas.frame_height(),
        );
        let inside = canvas.inside(area);
        let shown = self
            .groups
            .window(usize::from(inside.height).saturating_sub(1));
        let mut frame = scene.frame(Pane::Main, self.title(scene, inside.width.into()));
        frame.foot = Line::of(self.groups.position(), Tone::Dim);
        canvas.pane(area, frame);
        if self.groups.rows().is_empty() {
            return canvas.line(inside, why_no_jobs(scene));
        }
        let cursor = scene.cursor(Pane::Main, shown.start, self.groups.at());
        group_table(scene, &self.groups.rows()[shown], by).draw(canvas, inside, cursor);
    }
}

fn why_no_jobs(scene: Scene) -> Line {
    let remark = if scene.scope.queue.is_none() {
        "Which jobs there are is unknown."
    } else if scene.filters.has_words(Among::Jobs) {
        "No job matches; esc clears the filter."
    } else if scene.filters.only_mine {
        "You have no job here; m shows everyone's."
    } else {
        "There are no jobs."
    };
    Line::of(remark, Tone::Dim)
}

/// Those who hold most come first.
fn sum_up(scene: Scene, jobs: &[JobIndex], by: GroupBy) -> Vec<Usage> {
    let blame = scene.analysis.blame();
    let mut groups: BTreeMap<Option<&Name>, Usage> = BTreeMap::new();
    for &job in jobs {
        let name = group_of(scene.analysis.job(job), by);
        let group = groups
            .entry(name)
            .or_insert_with(|| Usage::without_jobs(name, blame));
        group.add(&scene.analysis.cluster, blame, job);
    }
    let mut groups: Vec<Usage> = groups.into_values().collect();
    groups.sort_by_key(|it| Reverse((it.holds.gpus, it.holds.cpus, it.pending_jobs)));
    groups
}

/// `11h left` for a running job, the start of a waiting one, and else its state.
fn state(scene: Scene, job: &Job) -> Line {
    let now = scene.snapshot().taken;
    if job.is_pending() {
        return match job_cells::start(scene, job) {
            Some(start) => Line::of(start, Tone::Planned),
            None => Line::of("pending", Tone::Planned),
        };
    }
    let state = match job.end() {
        Some(end) if job.is_running() => format!("{} left", words::duration(end.since(now))),
        _ => job.state.0.to_lowercase(),
    };
    state.into()
}

/// What a job strands, why it waits, or where it runs.
fn note(scene: Scene, index: JobIndex) -> Vec<Line> {
    let job = scene.analysis.job(index);
    if job.is_pending() {
        return job_cells::reason(scene, job);
    }
    let Some(culprit) = scene.analysis.blame().of_job(index) else {
        let nodes = job.nodes.as_deref().unwrap_or("?");
        return vec![Line::of(format!("on {nodes}"), Tone::Dim)];
    };
    let gpus = words::stranded_gpus(culprit.gpus, culprit.estimated);
    let plural = if gpus == "1" { "" } else { "s" };
    let strands = Line::of(format!("strands {gpus} GPU{plural}"), Tone::Stranded);
    let mut advice = format!("; should ask for {}", words::proportional(culprit));
    if job.node_count > 1 && culprit.proportional.is_some() {
        advice += " per node";
    }
    vec![strands.clone().plain(advice), strands]
}

fn job_table(scene: Scene, jobs: &[JobIndex]) -> Table {
    let mut table = Table::new([
        Column::text("JOB", ESSENTIAL),
        Column::flexible("NAME", 10, 8),
        Column::text("USER", 10),
        Column::text("ACCOUNT", 7),
        Column::text("QOS", 6),
        Column::text("PARTITION", 2),
        Column::number("GPUS", 9),
        Column::number("CPUS", if scene.scope.has_gpus() { 4 } else { 9 }),
        Column::number("MEMORY", 3),
        Column::number("LIMIT", 1),
        Column::text("STATE", ESSENTIAL),
        Column::flexible("NOTE", 17, ESSENTIAL),
    ]);
    for &index in jobs {
        let job = scene.analysis.job(index);
        let size = scene.analysis.cluster.size_of_one_task(job);
        let partition = if scene.scope.name.as_ref() == Some(&job.partition) {
            ""
        } else {
            &job.partition
        };
        let gpus = match size.gpus {
            0 => String::new(),
            gpus => words::marked(gpus, job.gpus_are_inferred()),
        };
        let memory = match size.memory {
            Mebibytes::ZERO => String::new(),
            memory => memory.to_string(),
        };
        table.push([
            job_cells::id(scene, job),
            (&job.name).into(),
            words::owner(scene.snapshot(), job).into(),
            job.account.as_deref().unwrap_or_default().into(),
            job.qos.as_deref().unwrap_or_default().into(),
            partition.into(),
            gpus.into(),
            size.cpus.to_string().into(),
            memory.into(),
            words::limit(job.time_limit).into(),
            state(scene, job).into(),
            Cell::Forms(note(scene, index)),
        ]);
    }
    table
}

fn group_table(scene: Scene, groups: &[Usage], by: GroupBy) -> Table {
    let main = scene.scope.main_resource();
    let mut table = Table::new([
        Column::flexible(noun(by).to_uppercase(), 12, ESSENTIAL),
        Column::meter(format!("SHARE OF {}S", words::unit(main)), 8, 30, 2),
        Column::number("RUNNING", 5),
        Column::number("GPUS", ESSENTIAL),
        Column::number("CPUS", 7),
        Column::number("MEMORY", 1),
        Column::number("STRANDS", 6),
        Column::number("WAITING", 8),
        Column::flexible("WAITS FOR", 16, 3),
    ]);
    let viewer = scene.snapshot().viewer.as_ref().map(|viewer| &viewer.user);
    for group in groups {
        let is_viewer = by == GroupBy::User && group.name.as_ref() == viewer;
        let name = group.name.as_deref().unwrap_or("(none)");
        let held = if scene.scope.has_gpus() {
            group.holds.gpus
        } else {
            group.holds.cpus
        };
        let (name, tone) = if is_viewer {
            (Line::of(format!("{name} (you)"), Tone::Mine), Tone::Mine)
        } else {
            (name.into(), Tone::Used)
        };
        let meter = Glyphs::general(scene.theme).meter(held, scene.scope.tally(main).total(), tone);
        let mut gpus = String::new();
        if scene.scope.has_gpus() {
            gpus = words::marked(group.holds.gpus, group.gpus_estimated);
        }
        let mut strands = String::new();
        match group.stranded_gpus {
            None => strands = "?".into(),
            Some(gpus) if gpus > 0.0 => {
                strands = words::stranded_gpus(gpus, group.stranded_gpus_estimated)
            }
            Some(_) => {}
        }
        let waits_for = match group.waits_for.jobs {
            0 => String::new(),
            _ => words::demand(group.waits_for),
        };
        table.push([
            name.into(),
            Cell::Meter(meter),
            group.holds.jobs.to_string().into(),
            gpus.into(),
            group.holds.cpus.to_string().into(),
            group.holds.memory.to_string().into(),
            Line::of(strands, Tone::Stranded).into(),
            group.pending_jobs.to_string().into(),
            waits_for.into(),
        ]);
    }
    table
}
