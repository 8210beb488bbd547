//! The left column: the partitions, the viewer's jobs, the GPU models, and who strands GPUs.

use std::collections::BTreeSet;

use ratatui::layout::Rect;

use super::limits;
use crate::{
    analysis::mine::MyJob,
    capacity::{Scope, Tally},
    model::{Access, Query, Resource},
    report::{Line, Page, Tone, bar, headline, mine, words},
    tui::{
        keys::Action,
        place::{Pane, Tab},
        scene::Scene,
        widgets::{
            canvas::{Canvas, Frame, Target},
            layout::{Need, first_fitting, share_rows, spread, take_top},
            list::window,
            marks::Glyphs,
            table::{Cell, Column, Cursor, ESSENTIAL, Table},
        },
    },
};

const LIMITS_SHOWN: usize = 2;
/// In a list narrower than this, figures and words take their short forms.
const NARROW: usize = 22;
const JOBS_SHOWN: usize = 8;

fn name(scope: &Scope) -> &str {
    scope.name.as_deref().unwrap_or("(all)")
}

/// `7`, with `+` where some are unknown.
fn usable(tally: Tally) -> Line {
    if tally.is_all_unknown() {
        Line::of("?", Tone::Warn)
    } else if tally.unknown > 0 {
        Line::of(format!("{}+", tally.usable), Tone::Usable)
    } else if tally.usable > 0 {
        Line::of(tally.usable.to_string(), Tone::Good)
    } else {
        Line::of("0", Tone::Dim)
    }
}

/// What is usable in a partition, or why that is nothing to the viewer.
fn offer(scene: Scene, scope: &Scope, width: usize) -> Line {
    if scene.snapshot().missing(Query::Nodes).is_some() {
        return Line::of("?", Tone::Warn);
    }
    let resource = scope.main_resource();
    let tally = scope.tally(resource);
    let plural = if tally.usable == 1 { " " } else { "s" };
    let mut figure = usable(tally);
    if width < NARROW && tally.usable >= 10_000 && tally.unknown == 0 {
        figure = Line::of(format!("{}k", tally.usable / 1000), Tone::Good);
    }
    let figure = figure.dim(format!(" {}{plural}", words::unit(resource)));
    let Some(partition) = scene.analysis.partition_of(scope) else {
        return figure;
    };
    if !partition.state.is_open() {
        return Line::of(partition.state.word(), Tone::Dim);
    }
    match partition.access(scene.snapshot().viewer.as_ref()) {
        Access::Denied(_) if width < NARROW => Line::of("denied", Tone::Dim),
        Access::Denied(_) => Line::of("no access", Tone::Dim),
        Access::Unsure(_) | Access::Open => figure,
    }
}

fn meter(scene: Scene, tally: Tally) -> Cell {
    if tally.total() == 0 || tally.is_all_unknown() {
        return Cell::default();
    }
    Cell::Meter(Glyphs::general(scene.theme).meter(tally.used, tally.total(), Tone::Used))
}

/// It follows the longest name but no figure, so that the panes do not shift as figures change.
pub fn width(area: Rect, scene: Scene) -> usize {
    let names = scene.analysis.scopes().map(|scope| name(scope).len());
    let needed = names.max().unwrap_or(0) + "no access".len() + 5;
    let screen = usize::from(area.width);
    let usual = (screen * 2 / 9).clamp(20, 40);
    needed.clamp(usual, usual.max(screen * 3 / 10).min(40))
}

/// Draws the rows of the partition list that fit, each as `row` makes it.
fn draw_list(
    canvas: &mut Canvas,
    area: Rect,
    scene: Scene,
    mut table: Table,
    row: impl Fn(&Scope) -> Vec<Cell>,
) {
    let scopes: Vec<&Scope> = scene.analysis.scopes().collect();
    let at = scopes
        .iter()
        .position(|scope| scope.name == scene.scope.name);
    let mut frame = scene.frame(Pane::Partitions, Line::of("Partitions", Tone::Strong));
    let height = usize::from(canvas.inside(area).height);
    let shown = window(at.unwrap_or(0), scopes.len(), height.saturating_sub(1));
    if shown.len() < scopes.len() {
        let position = format!("{} of {}", at.unwrap_or(0) + 1, scopes.len());
        frame.foot = Line::of(position, Tone::Dim);
    }
    let cursor = Cursor {
        pane: Pane::Partitions,
        first: shown.start,
        at,
        is_lit: scene.theme.color || scene.has_focus(Pane::Partitions),
    };
    for scope in &scopes[shown] {
        table.push(row(scope));
    }
    let inside = canvas.pane(area, frame);
    table.draw(canvas, inside, cursor);
}

fn draw_partitions(canvas: &mut Canvas, area: Rect, scene: Scene) {
    let width = canvas.inner_width(area);
    let name_room = width.saturating_sub("999 CPUs".len() + 1);
    let table = Table::new([
        Column::text("NAME", ESSENTIAL),
        Column::meter("USED", 4, width, 1),
        Column::number("USABLE", ESSENTIAL),
    ])
    .filling_width();
    draw_list(canvas, area, scene, table, |scope| {
        vec![
            Line::from(name(scope)).abridged(name_room).into(),
            meter(scene, scope.tally(scope.main_resource())),
            offer(scene, scope, width).into(),
        ]
    });
}

/// The partition list alone on the screen, with each partition's figures.
pub fn draw_zoomed(canvas: &mut Canvas, area: Rect, scene: Scene) {
    let width = canvas.inner_width(area);
    let table = Table::new([
        Column::text("NAME", ESSENTIAL),
        Column::number("USABLE", ESSENTIAL),
        Column::number("NODES", 4),
        Column::meter("GPUS", 6, 20, 7),
        Column::number("USED", 7),
        Column::meter("CPUS", 6, 20, 3),
        Column::number("USED", 3),
        Column::number("RUNNING", 5),
        Column::number("WAITING", 8),
        Column::number("MAX TIME", 6),
        Column::flexible("NOTE", 16, 2),
    ]);
    draw_list(canvas, area, scene, table, |scope| {
        let used = |resource| match scope.tally(resource) {
            tally if tally.total() == 0 => Cell::default(),
            tally => bar::used_of_total(resource, tally).into(),
        };
        let jobs = |count: Option<u64>| count.map_or("?".into(), |count| count.to_string());
        let queue = scope.queue.as_ref();
        let partition = scene.analysis.partition_of(scope);
        let max_time = partition.map(|partition| words::limit(partition.max_time));
        let restriction = headline::restriction(scene.analysis, scope);
        vec![
            name(scope).into(),
            offer(scene, scope, width).into(),
            scope.nodes.len().to_string().into(),
            meter(scene, scope.gpu),
            used(Resource::Gpu),
            meter(scene, scope.cpu),
            used(Resource::Cpu),
            jobs(queue.map(|queue| queue.running_jobs)).into(),
            jobs(queue.map(|queue| queue.pending_jobs)).into(),
            max_time.unwrap_or_default().into(),
            restriction.unwrap_or_default().into(),
        ]
    });
}

/// At most `most` of the viewer's jobs, in their order. The first that waits and the last that
/// ended are among them, however many run.
fn jobs_to_show(jobs: &[MyJob], most: usize) -> Vec<&MyJob> {
    let first_waiting = jobs.partition_point(|job| !job.only_waits() && !job.has_ended());
    let last_ended = jobs.partition_point(|job| !job.has_ended());
    let mut chosen = BTreeSet::new();
    for position in [first_waiting, last_ended].into_iter().chain(0..most) {
        if position < jobs.len() && chosen.len() < most {
            chosen.insert(position);
        }
    }
    chosen.into_iter().map(|position| &jobs[position]).collect()
}

/// A line for each of `jobs`. Their ids are left out if they would cut a name short.
fn job_lines(scene: Scene, jobs: &[&MyJob], width: usize) -> Page {
    let state = |job: &MyJob| mine::state_in_brief(scene.snapshot(), job);
    let name = |job: &MyJob| Line::from(&job.job.name);
    let ids = jobs.iter().map(|job| job.id().to_string().len() + 1);
    let id_width = ids.max().unwrap_or(0);
    let has_ids = jobs
        .iter()
        .all(|job| id_width + name(job).width() + state(job).width() < width);
    let mut page = Page::new();
    for job in jobs {
        let mut label = Line::default();
        if has_ids {
            let tone = if job.has_ended() {
                Tone::Dim
            } else {
                Tone::Mine
            };
            label = Line::of(job.id().to_string(), tone).left(id_width);
        }
        page.push(spread(label.then(name(job)), state(job), width));
    }
    page
}

/// The content of the pane about the viewer.
#[derive(Default)]
struct You {
    lines: Page,
    hidden_jobs: usize,
}

/// The viewer's fullest limits in this partition, and their first jobs, in `height` lines.
fn you(scene: Scene, width: usize, height: usize) -> You {
    let jobs = scene.my_jobs;
    let mut lines = Page::new();
    if let Some(standing) = scene.findings.standing() {
        let room = height.saturating_sub(jobs.len().min(3)).min(LIMITS_SHOWN);
        let binding = standing.limits.iter().filter(|limit| {
            let partition = scene.scope.partition;
            !limit.is_license && partition.is_none_or(|index| limit.partitions.contains(&index))
        });
        let shown: Vec<_> = binding.take(room).collect();
        lines = limits::lines(scene, &shown, width);
    }
    let shown = jobs_to_show(jobs, height.saturating_sub(lines.len()).min(JOBS_SHOWN));
    lines.extend(job_lines(scene, &shown, width));
    if jobs.is_empty() {
        let remark = match scene.snapshot().jobs {
            Some(_) => "You have no jobs.",
            None => "Jobs are unknown.",
        };
        lines.push(Line::of(remark, Tone::Dim));
    }
    You {
        lines,
        hidden_jobs: jobs.len() - shown.len(),
    }
}

fn models(scene: Scene, width: usize) -> Page {
    let mut page = Page::new();
    for model in &scene.scope.models {
        let figures = usable(model.gpu).dim(format!(" of {}", model.gpu.total()));
        let room = width.saturating_sub(figures.width() + 1);
        let forms = [
            words::model_in_plural(model.model.as_ref()),
            words::model(model.model.as_ref()).into(),
        ];
        let name = first_fitting(forms.map(Line::from), room).abridged(room);
        page.push(spread(name, figures, width));
    }
    page
}

/// How many jobs of each size fit at once, the largest first.
fn room(scope: &Scope) -> Page {
    let mut page = Page::new();
    for (jobs, size) in headline::room_by_size(scope).into_iter().rev() {
        if page.is_empty() {
            page.push(Line::of("ROOM FOR", Tone::Dim));
            page.push(format!("{} of {size}", words::count(jobs, "job")).into());
        } else {
            page.push(format!("or {jobs} of {size}").into());
        }
    }
    page
}

fn culprits(scene: Scene, width: usize, height: usize) -> Page {
    let mut table = Table::new([
        Column::text("USER", ESSENTIAL),
        Column::text("JOB", 2),
        Column::text("NAME", 1),
        Column::number("GPUS", ESSENTIAL),
    ])
    .filling_width();
    for culprit in scene.scope.culprits.iter().take(height) {
        let job = scene.analysis.job(culprit.job);
        let gpus = words::stranded_gpus(culprit.gpus, culprit.estimated);
        table.push([
            words::owner(scene.snapshot(), job).cut(12).into(),
            job.label().into(),
            Cell::OneLine(vec![Line::of(&job.name, Tone::Dim)]),
            Line::of(gpus, Tone::Stranded).into(),
        ]);
    }
    table.lines(width)
}

fn more(hidden: usize) -> Line {
    match hidden {
        0 => Line::default(),
        _ => Line::of(format!("{hidden} more"), Tone::Dim),
    }
}

pub fn draw(canvas: &mut Canvas, mut area: Rect, scene: Scene) {
    let scope = scene.scope;
    let width = canvas.inner_width(area);
    let height = usize::from(area.height);
    let mut model_lines = models(scene, width);
    let model_count = model_lines.len();
    model_lines.extend(room(scope));
    let has_viewer = scene.snapshot().viewer.is_some();
    let your_lines = if has_viewer {
        you(scene, width, height).lines.len()
    } else {
        0
    };

    let need = |lines: usize, fair: usize| match lines {
        0 => Need::default(),
        _ => Need::new(4, fair + 2, lines + 2),
    };
    let culprit_lines = scope.culprits.len() + usize::from(!scope.culprits.is_empty());
    let [partitions, yours, stranding, usable] = share_rows(
        height,
        [
            need(scene.analysis.scopes().count() + 1, height / 2),
            need(your_lines, 4),
            need(culprit_lines.min(11), 4),
            Need::new(
                model_count.clamp(2, 4) + 2,
                model_count + 2,
                need(model_lines.len(), 0).all,
            ),
        ],
    );
    draw_partitions(canvas, take_top(&mut area, partitions), scene);
    if yours > 0 {
        let mut frame = Frame::titled("You");
        frame.target = Some(Target::Action(Action::Show(Tab::Mine)));
        let you = you(scene, width, yours - 2);
        if you.hidden_jobs > 0 {
            let key = Line::of("7", Tone::Accent).dim(" shows all");
            let with_count = more(you.hidden_jobs).dim("; ").then(key.clone());
            frame.foot = first_fitting([with_count, key], width);
        }
        let inside = canvas.pane(take_top(&mut area, yours), frame);
        canvas.lines(inside, you.lines);
    }
    if usable > 0 {
        let mut frame = Frame::titled(&format!("Usable {}s", words::unit(scope.main_resource())));
        frame.foot = more(model_count.saturating_sub(usable - 2));
        if usable - 2 <= model_count + 1 && model_count > 0 {
            model_lines.truncate(model_count);
        }
        let inside = canvas.pane(
            take_top(&mut area, usable.min(model_lines.len() + 2)),
            frame,
        );
        canvas.lines(inside, model_lines);
    }
    if stranding > 0 {
        let mut frame = Frame::titled("Who strands GPUs");
        frame.foot = more(scope.culprits.len().saturating_sub(stranding - 3));
        let inside = canvas.pane(take_top(&mut area, stranding), frame);
        canvas.lines(inside, culprits(scene, width, stranding - 3));
    }
}
