//! What can be had now: by partition, then the nodes with room, then the blocked ones.

use super::{Column, Line, Page, Table, Tone, headline, words};
use crate::{
    analysis::Analysis,
    capacity::{Availability, BlockedNode, Capacity, Exhausted, NodeWithRoom, Scope, Tally},
    cluster::NodeIndex,
    model::{Mebibytes, Node},
};

/// In a longer list than this, neighbouring nodes that read the same share a row. A few names are
/// easier to read, and to search for, than a hostlist.
const MOST_NODES_LISTED_SINGLY: usize = 50;

/// The report of `slurmfrag free`. It leads with why the usable GPUs are idle in the scopes that
/// were `asked` about, and has rows for each of `scopes`.
pub fn page(
    analysis: &Analysis,
    asked: &[&Scope],
    scopes: &[&Scope],
    availability: &Availability,
) -> Page {
    let mut page = vec![headline::title(analysis.snapshot(), None)];
    for scope in asked {
        if let Some(causes) = headline::why_idle(scope) {
            let gpus = words::count(scope.gpu.usable, "usable GPU");
            let verb = words::be(scope.gpu.usable);
            let place = scope.name.as_deref().unwrap_or("the cluster");
            page.push(Line::from(format!("Why {gpus} {verb} idle in {place}: ")).then(causes));
        }
    }
    page.push(Line::default());
    page.extend(partition_table(analysis, scopes));
    let note = "IDLE counts only the nodes that are in service, which are those that take jobs.";
    page.push(Line::of(note, Tone::Dim));

    let with_room = availability.with_room.iter();
    let rows: Vec<NodeRow> = with_room
        .map(|node| NodeRow::with_room(analysis, node))
        .collect();
    page.extend(headline::section(format!(
        "Nodes with room: {}",
        rows.len()
    )));
    page.extend(node_table(analysis, &rows, ""));

    let blocked = availability.blocked.iter();
    let rows: Vec<NodeRow> = blocked
        .map(|node| NodeRow::blocked(analysis, node))
        .collect();
    page.extend(headline::section(format!("Blocked nodes: {}", rows.len())));
    page.extend(node_table(analysis, &rows, "CAUSE"));

    let unknown = &availability.unknown;
    if !unknown.is_empty() {
        let count = unknown.len();
        page.extend(headline::section(format!(
            "Nodes whose partitions may be down: {count}"
        )));
        page.push(words::node_list(analysis, unknown).into());
    }
    page
}

/// `no free GPUs, no free CPUs`, or `reserved (course, until Fri 25 Dec 2026 09:00)`.
pub fn why_blocked(analysis: &Analysis, blocked: &BlockedNode) -> String {
    let Some(reason) = blocked.capacity.closed else {
        let phrases = blocked.exhausted.iter().map(|resource| match resource {
            Exhausted::Gpu => "no free GPUs",
            Exhausted::Cpu => "no free CPUs",
            Exhausted::Memory => "no free memory",
        });
        return phrases.collect::<Vec<_>>().join(", ");
    };
    let why = words::why_closed(analysis.node(blocked.node), reason);
    let Some(index) = blocked.reservation else {
        return why;
    };
    let reservation = analysis.cluster.reservation(index);
    match reservation.end {
        Some(end) => {
            let end = analysis.snapshot().zone.format(end, "%a %-d %b %Y %H:%M");
            format!("{why} ({}, until {end})", reservation.name)
        }
        None => format!("{why} ({})", reservation.name),
    }
}

/// One resource, or one GPU model, of one partition.
struct ResourceRow {
    label: String,
    tally: Tally,
    on_open_nodes: u64,
    note: Option<Line>,
}

fn resource_rows(scope: &Scope) -> Vec<ResourceRow> {
    let mut rows = Vec::new();
    if scope.has_gpus() {
        rows.push(ResourceRow {
            label: "GPU".into(),
            tally: scope.gpu,
            on_open_nodes: scope.gpus_on_open_nodes,
            note: None,
        });
    }
    for model in &scope.models {
        // Where all GPUs are untyped, their row would only repeat the one above it.
        if model.model.is_some() || scope.models.len() > 1 {
            rows.push(ResourceRow {
                label: format!("  {}", words::model_in_plural(model.model.as_ref())),
                tally: model.gpu,
                on_open_nodes: model.gpus_on_open_nodes,
                note: None,
            });
        }
    }
    let nodes = words::count(scope.nodes.len() as u64, "node");
    let with_a_free_cpu = words::known_part(scope.nodes_with_a_free_cpu, scope.cpu);
    let note = format!("{with_a_free_cpu} of {nodes} with a free CPU");
    rows.push(ResourceRow {
        label: "CPU".into(),
        tally: scope.cpu,
        on_open_nodes: scope.cpus_on_open_nodes,
        note: Some(Line::of(note, Tone::Dim)),
    });
    rows
}

fn partition_table(analysis: &Analysis, scopes: &[&Scope]) -> Page {
    let mut table = Table::new([
        Column::left("PARTITION"),
        Column::left(""),
        Column::right("USABLE"),
        Column::right("IDLE"),
        Column::right("IN SERVICE"),
        Column::right("OUT OF SERVICE"),
        Column::left(""),
    ]);
    for scope in scopes {
        for (position, row) in resource_rows(scope).into_iter().enumerate() {
            let mut name = Line::default();
            let mut notes = Vec::new();
            if position == 0 {
                name = Line::of(words::scope_name(scope), Tone::Strong);
                let restriction = headline::restriction(analysis, scope);
                notes.extend(restriction.map(|text| Line::of(text, Tone::Warn)));
            }
            notes.extend(row.note);
            let tally = row.tally;
            let tone = if tally.usable > 0 {
                Tone::Good
            } else {
                Tone::Plain
            };
            table.row([
                name,
                row.label.into(),
                Line::of(words::known_part(tally.usable, tally), tone),
                words::known_part(tally.open(), tally).into(),
                row.on_open_nodes.to_string().into(),
                (tally.total() - row.on_open_nodes).to_string().into(),
                Line::join(notes, "; "),
            ]);
        }
    }
    table.lines()
}

/// A node, and the cells that follow its name.
struct NodeRow {
    node: NodeIndex,
    cells: Vec<Line>,
}

impl NodeRow {
    fn with_room(analysis: &Analysis, open: &NodeWithRoom) -> Self {
        let node = analysis.node(open.node);
        let mut notes = Vec::new();
        if open.off_limits {
            notes.push(Line::of("not open to you", Tone::Warn));
        }
        let note = words::node_note(node, &open.capacity);
        if note.width() > 0 {
            notes.push(note);
        }
        let mut cells = resource_cells(node, &open.capacity, |tally| tally.usable);
        cells.push(Line::join(notes, ", "));
        Self {
            node: open.node,
            cells,
        }
    }

    fn blocked(analysis: &Analysis, blocked: &BlockedNode) -> Self {
        let node = analysis.node(blocked.node);
        let mut cells = resource_cells(node, &blocked.capacity, Tally::free);
        cells.push(Line::of(why_blocked(analysis, blocked), Tone::Stranded));
        Self {
            node: blocked.node,
            cells,
        }
    }
}

/// The cells from GPUS to PARTITIONS. `shown` picks the amount that is shown of each resource.
fn resource_cells(node: &Node, capacity: &Capacity, shown: fn(Tally) -> u64) -> Vec<Line> {
    let gpus = if capacity.gpu.total() == 0 {
        "-".into()
    } else if capacity.gpu.unknown > 0 {
        "?".into()
    } else {
        shown(capacity.gpu).to_string()
    };
    let idle_models: Vec<&str> = capacity
        .models(node)
        .filter(|(_, tally)| tally.free() + tally.unknown > 0)
        .filter_map(|(gres, _)| gres.model.as_deref())
        .collect();
    vec![
        gpus.into(),
        idle_models.join("+").into(),
        shown(capacity.cpu).to_string().into(),
        Mebibytes(shown(capacity.memory)).to_string().into(),
        node.partitions.join(",").into(),
    ]
}

fn node_table(analysis: &Analysis, rows: &[NodeRow], last_heading: &str) -> Page {
    if rows.is_empty() {
        return Page::new();
    }
    let mut table = Table::new([
        Column::left("NODE"),
        Column::right("GPUS"),
        Column::left("MODEL"),
        Column::right("CPUS"),
        Column::right("MEMORY"),
        Column::left("PARTITIONS"),
        Column::left(last_heading),
    ]);
    let shares_rows = rows.len() > MOST_NODES_LISTED_SINGLY;
    for group in rows.chunk_by(|a, b| shares_rows && a.cells == b.cells) {
        let nodes: Vec<NodeIndex> = group.iter().map(|row| row.node).collect();
        let mut cells = vec![Line::from(words::node_list(analysis, &nodes))];
        cells.extend_from_slice(&group[0].cells);
        table.row(cells);
    }
    table.lines()
}
