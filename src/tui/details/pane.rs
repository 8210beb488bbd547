//! Finds what a cursor is on, and fits its detail into a pane.

use ratatui::layout::Rect;

use super::{job, node};
use crate::{
    cluster::NodeIndex,
    model::Job,
    report::{Line, Page, Tone},
    tui::{
        keys::Action,
        place::Subject,
        scene::Scene,
        view::Selected,
        widgets::{
            canvas::{Canvas, Frame, Target},
            layout::{Need, take_top},
            text,
        },
    },
};

/// A detail under the first one is drawn only with so many rows of text.
const LEAST_FURTHER_ROWS: usize = 3;
/// The most nodes that are shown in detail at once.
const MOST_NODES: usize = 4;

/// A title and blocks of text. A pane that is short of room shows only the first blocks.
pub struct Detail {
    pub title: Line,
    pub blocks: Vec<Page>,
}

/// `selected` by a name that outlasts the snapshot.
pub fn subject(scene: Scene, selected: Selected) -> Subject {
    match selected {
        Selected::Node(node) => Subject::Node(scene.analysis.node(node).name.clone()),
        Selected::Job(job) => Subject::Job(scene.analysis.job(job).id),
        Selected::Mine(entry) => Subject::Mine(scene.my_jobs[entry].id()),
    }
}

/// Where `subject` is in the snapshot on show. One of the viewer's jobs is found after its end too.
pub fn find(scene: Scene, subject: &Subject) -> Option<Selected> {
    let cluster = &scene.analysis.cluster;
    let mine = |id: u32| scene.my_jobs.iter().position(|my_job| my_job.id() == id);
    match subject {
        Subject::Node(name) => cluster.node_named(name).map(Selected::Node),
        Subject::Mine(id) => mine(*id).map(Selected::Mine),
        Subject::Job(id) => match cluster.jobs().find(|(_, job)| job.id == *id) {
            Some((index, _)) => Some(Selected::Job(index)),
            None => mine(*id).map(Selected::Mine),
        },
    }
}

/// The detail of `selected`, with tables that fit in `width` cells.
pub fn of(scene: Scene, selected: Selected, width: usize) -> Detail {
    let (title, mut blocks) = match selected {
        Selected::Node(index) => (node::title(scene, index), node::blocks(scene, index, width)),
        Selected::Job(index) => (
            job::title(scene, scene.analysis.job(index)),
            job::blocks(scene, index),
        ),
        Selected::Mine(entry) => {
            let my_job = &scene.my_jobs[entry];
            (
                job::title(scene, &my_job.job),
                job::blocks_of_mine(scene, my_job),
            )
        }
    };
    blocks.retain(|block| !block.is_empty());
    Detail { title, blocks }
}

/// What `y` copies of `selected`, the most useful first.
pub fn copyable(scene: Scene, selected: Selected) -> Vec<String> {
    let fixes = |job: &Job| {
        let is_mine_to_fix = job.is_pending() && scene.snapshot().is_mine(job);
        match scene.findings.explanation(job) {
            Some(explanation) if is_mine_to_fix => explanation.fixes.clone(),
            _ => Vec::new(),
        }
    };
    match selected {
        Selected::Node(node) => vec![scene.analysis.node(node).name.to_string()],
        Selected::Job(index) => {
            let job = scene.analysis.job(index);
            [fixes(job), vec![job.label().into()]].concat()
        }
        Selected::Mine(entry) => {
            let my_job = &scene.my_jobs[entry];
            let mut choices = fixes(&my_job.job);
            choices.push(my_job.id().to_string());
            let ended = my_job.failed_task.as_ref().unwrap_or(&my_job.job);
            choices.extend(ended.log().map(String::from));
            choices
        }
    }
}

/// A detail pane's claim on a column `height` rows high. It does not follow the selection, so
/// that the panes stay put as the cursor moves.
pub fn need(canvas: &Canvas, height: usize) -> Need {
    let frame = canvas.frame_height();
    Need::new(frame + 2, (height / 5).max(frame + 2), usize::MAX)
}

/// The rows that a pane as wide as `area` takes to show all about `selected`.
fn height(canvas: &Canvas, area: Rect, scene: Scene, selected: Selected) -> usize {
    let width = canvas.inner_width(area);
    text::in_columns(&of(scene, selected, width).blocks, width).len() + canvas.frame_height()
}

/// The rows that [`draw_all`] takes to show all about each of `subjects`.
pub fn height_of_all(canvas: &Canvas, area: Rect, scene: Scene, subjects: &[Selected]) -> usize {
    subjects
        .iter()
        .map(|&selected| height(canvas, area, scene, selected))
        .sum()
}

/// The rows that a pane as wide as `area` takes to show the most telling block about `selected`.
fn least_height(canvas: &Canvas, area: Rect, scene: Scene, selected: Selected) -> usize {
    let width = canvas.inner_width(area);
    let blocks = of(scene, selected, width).blocks;
    let lines = blocks
        .first()
        .map_or(0, |block| text::wrap(block, width).len());
    lines + canvas.frame_height()
}

fn is_my_waiting_job(scene: Scene, selected: Selected) -> bool {
    matches!(selected, Selected::Mine(entry) if scene.my_jobs[entry].only_waits())
}

/// The rows of `area` for the pane of `this`, or `None` if it takes them all and leaves `next` out.
/// A further detail must fit whole, but one that tells why a job waits is worth cutting both for.
fn rows_above(
    canvas: &Canvas,
    area: Rect,
    scene: Scene,
    this: Selected,
    next: Selected,
) -> Option<usize> {
    let room = usize::from(area.height);
    let least_for_next = canvas.frame_height() + LEAST_FURTHER_ROWS;
    if room < 2 * least_for_next {
        return None;
    }
    let whole = height(canvas, area, scene, this);
    if whole + height(canvas, area, scene, next) <= room {
        return Some(whole);
    }
    if is_my_waiting_job(scene, this) || !is_my_waiting_job(scene, next) {
        return None;
    }
    let left_by_next = room.saturating_sub(least_height(canvas, area, scene, next));
    let rows = left_by_next
        .min(whole)
        .max(least_height(canvas, area, scene, this));
    (rows + least_for_next <= room).then_some(rows)
}

/// Fills `area` with the detail of the first of `subjects`, which has the cursor, and with that of
/// the others for as long as there is room.
pub fn draw_all(canvas: &mut Canvas, mut area: Rect, scene: Scene, subjects: &[Selected]) {
    for (number, &this) in subjects.iter().enumerate() {
        let next = subjects.get(number + 1);
        let Some(rows) = next.and_then(|&next| rows_above(canvas, area, scene, this, next)) else {
            return draw_pane(canvas, area, scene, this, number == 0);
        };
        draw_pane(canvas, take_top(&mut area, rows), scene, this, number == 0);
    }
}

/// Fills `area` with the detail of the first of `nodes`, and that of the next few if there is room.
pub fn draw_nodes(canvas: &mut Canvas, area: Rect, scene: Scene, nodes: &[NodeIndex]) {
    let nodes = nodes.iter().take(MOST_NODES).copied();
    let subjects: Vec<Selected> = nodes.map(Selected::Node).collect();
    draw_all(canvas, area, scene, &subjects);
}

/// Draws as much of the detail of `selected` as fits in `area`.
pub fn draw(canvas: &mut Canvas, area: Rect, scene: Scene, selected: Option<Selected>) {
    if let Some(selected) = selected {
        draw_pane(canvas, area, scene, selected, true);
    }
}

/// Enter and a click open only the subject that `has_cursor`.
fn draw_pane(canvas: &mut Canvas, area: Rect, scene: Scene, selected: Selected, has_cursor: bool) {
    if area.is_empty() {
        return;
    }
    let inside = canvas.inside(area);
    let width = usize::from(inside.width);
    let height = usize::from(inside.height);
    let detail = of(scene, selected, width);
    let stacked = text::wrap(&text::stack(&detail.blocks), width);
    let mut frame = Frame {
        title: detail.title,
        target: has_cursor.then_some(Target::Action(Action::Open)),
        ..Frame::default()
    };
    let mut lines = stacked;
    if lines.len() > height {
        lines = text::in_columns(&detail.blocks, width);
    }
    if lines.len() > height {
        let filled = text::fill(&detail.blocks, width, height);
        if !filled.is_whole {
            let hint = if has_cursor {
                " shows all"
            } else {
                " on its row shows all"
            };
            frame.foot = Line::of("enter", Tone::Accent).dim(hint);
        }
        lines = filled.page;
    }
    canvas.pane(area, frame);
    canvas.lines(inside, lines);
}
