//! What the viewer can start now in each partition, and what keeps that from being more.

use ratatui::layout::Rect;

use crate::{
    capacity::Scope,
    model::Query,
    report::{Line, Tone, headline},
    tui::{
        scene::Scene,
        widgets::{
            canvas::{Canvas, Frame},
            table::{Cell, Column, ESSENTIAL, Table},
        },
    },
};

/// Each partition takes a search with the scheduler model, so no more than these are listed.
const MOST_PARTITIONS: usize = 8;

/// Those that take the viewer's jobs.
fn partitions(scene: Scene<'_>) -> Vec<&Scope> {
    let snapshot = scene.snapshot();
    if snapshot.viewer.is_none() || snapshot.missing(Query::Nodes).is_some() {
        return Vec::new();
    }
    let is_open = |scope: &&Scope| headline::restriction(scene.analysis, scope).is_none();
    scene.analysis.partition_scopes().filter(is_open).collect()
}

/// The rows that the pane takes if it may have `room` of them. It is 0 where it would be no use.
pub fn height(canvas: &Canvas, scene: Scene, room: usize) -> usize {
    let around = canvas.frame_height() + 1;
    let count = partitions(scene).len().min(MOST_PARTITIONS);
    // The pane waits for the limits, since it gets the room that they leave.
    if scene.findings.standing().is_none() || count == 0 || room < around + count.min(3) {
        return 0;
    }
    room.min(around + count)
}

pub fn draw(canvas: &mut Canvas, area: Rect, scene: Scene) {
    if area.is_empty() {
        return;
    }
    let partitions = partitions(scene);
    let rows = usize::from(canvas.inside(area).height)
        .saturating_sub(1)
        .min(MOST_PARTITIONS);
    let mut table = Table::new([
        Column::text("PARTITION", ESSENTIAL),
        Column::flexible("CAN START ON ONE NODE", 22, ESSENTIAL),
        Column::flexible("WHY NOT MORE", 24, 2),
        Column::text("FOR EVERYONE", 1),
    ]);
    for scope in partitions.iter().take(rows) {
        let mut can_start = Vec::new();
        let mut bound = Vec::new();
        if let Some(outlook) = scene.findings.outlook(scope) {
            let brief = outlook.can_start_in_brief.clone();
            can_start.extend(outlook.can_start.first().cloned());
            can_start.push(brief.unwrap_or(Line::of("?", Tone::Warn)));
            bound = outlook.start_bound.clone();
        }
        table.push([
            scope.name.as_deref().unwrap_or_default().into(),
            Cell::OneLine(can_start),
            Cell::OneLine(bound),
            Line::of(headline::usable_in_brief(scope).text(), Tone::Dim).into(),
        ]);
    }
    let mut frame = Frame::titled("Your next job");
    frame.corner = Line::of("f", Tone::Accent).dim(" judges any other size");
    if partitions.len() > rows {
        frame.foot = Line::of(format!("{} more", partitions.len() - rows), Tone::Dim);
    }
    let inside = canvas.pane(area, frame);
    canvas.lines(inside, table.lines(inside.width.into()));
}
