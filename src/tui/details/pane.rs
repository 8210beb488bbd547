//! Finds what a cursor is on, and fits its detail into a pane.

use ratatui::layout::Rect;

use super::{job, node};
use crate::{
    model::Job,
    report::{Line, Page, Tone},
    tui::{
        keys::Action,
        place::Subject,
        scene::Scene,
        view::Selected,
        widgets::{
            canvas::{Canvas, Frame, Target},
            layout::Need,
            text,
        },
    },
};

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
pub fn height(canvas: &Canvas, area: Rect, scene: Scene, selected: Selected) -> usize {
    let width = canvas.inner_width(area);
    let stacked = text::stack(&of(scene, selected, width).blocks);
    text::wrap(&stacked, width).len() + canvas.frame_height()
}

/// Draws as much of the detail of `selected` as fits in `area`.
pub fn draw(canvas: &mut Canvas, area: Rect, scene: Scene, selected: Option<Selected>) {
    let Some(selected) = selected else {
        return;
    };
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
        target: Some(Target::Action(Action::Open)),
        ..Frame::default()
    };
    let mut lines = stacked;
    if lines.len() > height {
        lines = text::in_columns(&detail.blocks, width);
    }
    if lines.len() > height {
        let filled = text::fill(&detail.blocks, width, height);
        if !filled.is_whole {
            frame.foot = Line::of("enter", Tone::Accent).dim(" shows all");
        }
        lines = filled.page;
    }
    canvas.pane(area, frame);
    canvas.lines(inside, lines);
}
