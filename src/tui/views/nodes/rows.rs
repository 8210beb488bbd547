//! The table of nodes: a mark for each GPU, and meters for CPUs and memory.

use super::order::Order;
use crate::{
    capacity::{Capacity, Lack, Tally},
    cluster::NodeIndex,
    model::Resource,
    report::{Line, Tone, bar, words},
    tui::{
        details::{self, NextJob},
        node_facts::Emptying,
        scene::Scene,
        widgets::{
            marks::Counts,
            table::{Cell, Column, ESSENTIAL, Table},
        },
    },
};

/// From this width on, the table has room for gaps between the marks of eight GPUs.
const SPACED_FROM: usize = 50;

/// A job that is next on so many of the rows on show is told of once, under the table.
const TOLD_ONCE_FROM: usize = 3;

/// The waiting job that is next on many of `nodes`, if there is one.
fn common_next_job(scene: Scene, nodes: &[NodeIndex]) -> Option<NextJob> {
    let next: Vec<NextJob> = nodes
        .iter()
        .filter_map(|&node| NextJob::on(scene, node))
        .collect();
    let rows = |job: &NextJob| next.iter().filter(|other| *other == job).count();
    let commonest = next.iter().copied().max_by_key(rows)?;
    (rows(&commonest) >= TOLD_ONCE_FROM).then_some(commonest)
}

/// What the rows for `nodes` would all say, and leave out. The longest form is first.
pub fn common_note(scene: Scene, nodes: &[NodeIndex]) -> Vec<Line> {
    let Some(next) = common_next_job(scene, nodes) else {
        return Vec::new();
    };
    let is_on = |node: &&NodeIndex| NextJob::on(scene, **node) == Some(next);
    let count = nodes.iter().filter(is_on).count();
    let job = scene.analysis.job(next.job);
    let id = job.label();
    let start = words::planned_start(scene.snapshot(), next.start);
    let in_full = format!(
        "Job {id} ({}) is {start} on {count} of these nodes with room",
        job.name
    );
    let forms = [
        format!("{in_full}; a job that ends before then can go first."),
        format!("{in_full}."),
        format!("job {id} is {start} on {count} of these"),
        String::new(),
    ];
    forms.map(|form| Line::of(form, Tone::Dim)).into()
}

/// The table with a row for each of `nodes`, for a pane `width` cells wide.
pub fn table(scene: Scene, nodes: &[NodeIndex], order: Order, width: usize) -> Table {
    let resources = words::resources(scene.analysis, scene.scope, scene.theme);
    let mut columns = vec![Column::text("NODE", ESSENTIAL)];
    for &resource in &resources {
        columns.extend(resource_columns(scene, resource, width));
    }
    let is_sorted_by_it = order == Order::Emptying;
    columns.push(Column::number(
        "EMPTY IN",
        if is_sorted_by_it { ESSENTIAL } else { 5 },
    ));
    columns.push(Column::flexible("NOTE", 11, 4));

    let told = common_next_job(scene, nodes);
    let mut table = Table::new(columns);
    for &index in nodes {
        let capacity = scene.analysis.capacity(scene.scope, index);
        let remark = details::node_remark_without(scene, index, told);
        let mut row = vec![scene.node_name(index).abridged(width / 3).into()];
        for &resource in &resources {
            row.extend(resource_cells(scene, index, &capacity, resource));
        }
        row.push(
            Emptying::of(scene.analysis, index)
                .brief(scene.snapshot())
                .into(),
        );
        row.push(Cell::OneLine(remark.clone()));
        // The reason takes the place of the figures that have nothing to tell.
        if capacity.closed.is_some() && capacity.cpu.used == 0 {
            row.truncate(if resources[0] == Resource::Gpu { 3 } else { 1 });
            row.extend(remark.into_iter().next().map(Cell::Rest));
        }
        table.push(row);
    }
    table
}

/// The picture, the model, used of total, and what is usable. Those that stay empty are not drawn.
fn resource_columns(scene: Scene, resource: Resource, width: usize) -> [Column; 4] {
    let name = words::resource_name(scene.analysis, scene.scope, resource, scene.theme);
    let name = if name == "Memory" && width < 110 {
        "Mem".into()
    } else {
        name
    };
    let heading = format!(
        "{} {}",
        name.to_uppercase(),
        bar::percent(scene.scope.tally(resource))
    );
    let is_main = resource == scene.scope.main_resource();
    let picture = match resource {
        Resource::Gpu => Column::flexible(
            heading,
            if width >= SPACED_FROM { 15 } else { 8 },
            ESSENTIAL,
        ),
        Resource::Extra(_) => Column::flexible(heading, 8, 7),
        _ => Column::meter(heading, 7, 24, if is_main { ESSENTIAL } else { 7 }),
    };
    let used_rank = match resource {
        _ if is_main => 9,
        Resource::Memory => 3,
        _ if scene.scope.has_gpus() => 2,
        _ => 3,
    };
    [
        picture,
        Column::flexible("MODEL", 7, 6),
        Column::number("USED", used_rank),
        Column::number("USABLE", 8),
    ]
}

fn resource_cells(
    scene: Scene,
    index: NodeIndex,
    capacity: &Capacity,
    resource: Resource,
) -> [Cell; 4] {
    let node = scene.analysis.node(index);
    let tally = capacity.tally(resource, node, &scene.snapshot().rules);
    if tally.total() == 0 {
        return Default::default();
    }
    let is_exhausted = matches!(
        (resource, capacity.gpus_lack),
        (Resource::Cpu, Some(Lack::Cpu)) | (Resource::Memory, Some(Lack::Memory))
    );
    let glyphs = scene.glyphs(resource);
    let picture = match resource {
        Resource::Gpu => Cell::OneLine(glyphs.device_forms(scene.gpu_counts(index))),
        Resource::Extra(_) => Cell::OneLine(glyphs.device_forms(Counts::from(tally))),
        _ if is_exhausted => Cell::Meter(glyphs.meter(tally.used, tally.total(), Tone::Stranded)),
        _ => Cell::Meter(glyphs.meter(tally.used, tally.total(), Tone::Used)),
    };
    let model = match resource {
        Resource::Gpu => Cell::OneLine(vec![Line::of(words::models(node), Tone::Dim)]),
        _ => Cell::default(),
    };
    let tone = if is_exhausted {
        Tone::Stranded
    } else {
        Tone::Plain
    };
    let used = Line::of(bar::used_of_total(resource, tally), tone);
    let is_main = resource == scene.scope.main_resource();
    let usable = if is_main {
        usable(tally).into()
    } else {
        Cell::default()
    };
    [picture, model, used.into(), usable]
}

fn usable(tally: Tally) -> Line {
    match tally.usable {
        _ if tally.unknown > 0 => Line::of("?", Tone::Warn),
        0 => Line::of("0", Tone::Dim),
        usable => Line::of(usable.to_string(), Tone::Good),
    }
}
