//! The left column: the partitions, the viewer's jobs, the GPU models, and who strands GPUs.

use std::collections::BTreeSet;

use ratatui::layout::Rect;

use super::limits;
use crate::{
    analysis::mine::MyJob,
    capacity::{Scope, Tally},
    model::{Access, Query, Resource},
    report::{Line, Page, Tone, bar, headline, limit_uses::LimitUse, mine, words},
    tui::{
        findings::Standing,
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

/// In a list narrower than this, figures and words take their short forms.
const NARROW: usize = 22;
/// A model's total is left out where its name would have fewer cells than this.
const LEAST_MODEL_WIDTH: usize = 4;
/// The rows that the viewer's pane and the stranders' get before the other panes have all theirs.
const FIRST_ROWS: usize = 8;
/// The viewer's limits leave so many rows to their jobs.
const ROWS_FOR_JOBS: usize = 3;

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
    match scene.snapshot().access_to(partition) {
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

/// `10h left` for a single running job that has that and some minutes.
fn whole_hours_left(scene: Scene, my_job: &MyJob) -> Option<Line> {
    if my_job.tasks.is_some() || !my_job.job.is_running() {
        return None;
    }
    let hours = my_job.job.end()?.since(scene.snapshot().taken) / 3600;
    (hours > 0).then(|| format!("{} left", words::duration(hours * 3600)).into())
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
        let label = label.then(name(job));
        let forms = [Some(state(job)), whole_hours_left(scene, job)];
        let state = first_fitting(
            forms.into_iter().flatten(),
            width.saturating_sub(label.width() + 1),
        );
        page.push(spread(label, state, width));
    }
    page
}

/// The content of the pane about the viewer.
#[derive(Default)]
struct You {
    lines: Page,
    hidden_jobs: usize,
}

/// Whether `limit` binds in this partition and is in use. A limit that takes two rows of a pane
/// `width` cells wide must also be nearly full. The Mine view has them all.
fn is_worth_a_row(scene: Scene, standing: &Standing, limit: &LimitUse, width: usize) -> bool {
    let partition = scene.scope.partition;
    let binds =
        !limit.is_license && partition.is_none_or(|index| limit.partitions.contains(&index));
    let takes_one_row = limits::lines(scene, standing, &[limit], width).len() == 1;
    binds && limit.used != Some(0) && (takes_one_row || limits::is_nearly_full(limit))
}

/// The viewer's fullest limits in this partition, and their first jobs, in `height` lines. The
/// fullest limit comes before most jobs, and the other limits after all of them.
fn you(scene: Scene, width: usize, height: usize) -> You {
    let jobs = scene.my_jobs;
    let mut lines = Page::new();
    if let Some(standing) = scene.findings.standing() {
        let mut binding: Vec<_> = standing.limits.iter().collect();
        binding.retain(|limit| is_worth_a_row(scene, standing, limit, width));
        for count in 1..=binding.len() {
            let more = limits::lines(scene, standing, &binding[..count], width);
            let for_jobs = if count == 1 {
                jobs.len().min(ROWS_FOR_JOBS)
            } else {
                jobs.len()
            };
            if more.len() + for_jobs.max(1) > height {
                break;
            }
            lines = more;
        }
    }
    let shown = jobs_to_show(jobs, height.saturating_sub(lines.len()));
    lines.extend(job_lines(scene, &shown, width));
    if jobs.is_empty() {
        let remark = match scene.snapshot().jobs {
            Some(_) => ["You have no jobs.", "No jobs."],
            None => ["Jobs are unknown.", "Jobs unknown."],
        };
        lines.push(first_fitting(
            remark.map(|form| Line::of(form, Tone::Dim)),
            width,
        ));
    }
    You {
        lines,
        hidden_jobs: jobs.len() - shown.len(),
    }
}

fn models(scene: Scene, width: usize) -> Page {
    let mut page = Page::new();
    for model in &scene.scope.models {
        let with_total = usable(model.gpu).dim(format!(" of {}", model.gpu.total()));
        let figures = first_fitting(
            [with_total, usable(model.gpu)],
            width.saturating_sub(LEAST_MODEL_WIDTH + 1),
        );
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

/// A line for each of the `most` users who strand most, with their jobs where there is room.
fn stranders(scene: Scene, width: usize, most: usize) -> Page {
    let mut table = Table::new([
        Column::text("", ESSENTIAL),
        Column::flexible("", 8, 1),
        Column::number("", ESSENTIAL),
    ])
    .filling_width();
    for strander in scene.stranders.iter().take(most) {
        let job = scene.analysis.job(strander.worst_job);
        let jobs = match strander.jobs {
            1 => [
                format!("job {} {}", job.label(), job.name),
                format!("job {}", job.label()),
            ],
            count => [
                format!("{count} jobs, worst {}", job.label()),
                format!("{count} jobs"),
            ],
        };
        let gpus = words::stranded_gpus(strander.gpus, strander.is_estimate);
        let unit = if strander.gpus == 1.0 {
            " GPU "
        } else {
            " GPUs"
        };
        table.push([
            words::owner(scene.snapshot(), job).cut(12).into(),
            Cell::OneLine(jobs.map(|form| Line::of(form, Tone::Dim)).into()),
            Line::of(gpus, Tone::Stranded).dim(unit).into(),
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

fn draw_you(canvas: &mut Canvas, area: Rect, scene: Scene) {
    let width = canvas.inner_width(area);
    let mut frame = Frame::titled("You");
    frame.target = Some(Target::Action(Action::Show(Tab::Mine)));
    let you = you(scene, width, canvas.inside(area).height.into());
    if you.hidden_jobs > 0 {
        let key = Line::of("7", Tone::Accent).dim(" shows all");
        let with_count = more(you.hidden_jobs).dim("; ").then(key.clone());
        frame.foot = first_fitting([with_count, key], width);
    }
    let inside = canvas.pane(area, frame);
    canvas.lines(inside, you.lines);
}

fn draw_stranders(canvas: &mut Canvas, area: Rect, scene: Scene) {
    let rows = usize::from(canvas.inside(area).height);
    let mut frame = Frame::titled("Who strands GPUs");
    frame.target = Some(Target::Action(Action::Show(Tab::Jobs)));
    frame.foot = more(scene.stranders.len().saturating_sub(rows));
    let inside = canvas.pane(area, frame);
    canvas.lines(inside, stranders(scene, inside.width.into(), rows));
}

/// Draws the panes one under another. None hides a row while the column has one to spare.
pub fn draw(canvas: &mut Canvas, mut area: Rect, scene: Scene) {
    let scope = scene.scope;
    let width = canvas.inner_width(area);
    let height = usize::from(area.height);
    let frame = canvas.frame_height();
    let mut model_lines = models(scene, width);
    let model_count = model_lines.len();
    model_lines.extend(room(scope));
    let your_lines = match scene.snapshot().viewer {
        Some(_) => you(scene, width, height).lines.len(),
        None => 0,
    };
    let strander_lines = scene.stranders.len();

    let need = |lines: usize, fair: usize| match lines {
        0 => Need::default(),
        _ => Need::new(frame + 2, frame + fair, frame + lines),
    };
    let [mut partitions, mut yours, mut stranding, mut usable] = share_rows(
        height,
        [
            need(scene.analysis.scopes().count() + 1, height / 2),
            need(your_lines.min(FIRST_ROWS), 4),
            need(strander_lines.min(FIRST_ROWS), 3),
            Need::new(
                frame + model_count.clamp(2, 4),
                frame + model_count,
                need(model_lines.len(), 0).all,
            ),
        ],
    );
    // The heading "room for" is no use without a row under it.
    if model_count > 0 && usable == frame + model_count + 1 {
        usable -= 1;
    }
    let mut spare = height - partitions - yours - stranding - usable;
    for (rows, lines) in [(&mut yours, your_lines), (&mut stranding, strander_lines)] {
        if *rows > 0 {
            let more = (frame + lines - *rows).min(spare);
            *rows += more;
            spare -= more;
        }
    }
    // A gap of a few rows would look like a slip, so the last pane takes them.
    if spare <= frame + 1 {
        let mut panes = [&mut stranding, &mut usable, &mut yours, &mut partitions].into_iter();
        if let Some(last) = panes.find(|rows| **rows > 0) {
            *last += spare;
        }
    }

    draw_partitions(canvas, take_top(&mut area, partitions), scene);
    if yours > 0 {
        draw_you(canvas, take_top(&mut area, yours), scene);
    }
    if usable > 0 {
        let mut outline = Frame::titled(&format!("Usable {}s", words::unit(scope.main_resource())));
        outline.foot = more(model_count.saturating_sub(usable - frame));
        if model_count > 0 && usable <= frame + model_count + 1 {
            model_lines.truncate(model_count);
        }
        let inside = canvas.pane(take_top(&mut area, usable), outline);
        canvas.lines(inside, model_lines);
    }
    if stranding > 0 {
        draw_stranders(canvas, take_top(&mut area, stranding), scene);
    }
}
