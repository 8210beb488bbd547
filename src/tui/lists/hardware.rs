//! The map's nodes, grouped by their hardware.

use std::{cmp::Reverse, collections::BTreeMap, ops::Range};

use crate::{
    analysis::Analysis,
    capacity::{Scope, Tally},
    cluster::NodeIndex,
    model::Node,
    report::{Line, Tone, words},
};

#[derive(Debug)]
pub struct Group {
    pub heading: Line,
    /// Its stretch of the map's list.
    pub places: Range<usize>,
}

fn hardware(node: &Node) -> impl Ord {
    let mut models = node.gpus().map(|gres| gres.model.as_deref());
    // Nodes of one make differ by a few MiB, so memory counts in steps of a fifth.
    let memory = ((node.memory.0.max(1) as f64).log2() * 4.0).round() as u8;
    (
        Reverse(node.gpu_count()),
        models.next(),
        models.next(),
        Reverse(node.cpus),
        Reverse(memory),
    )
}

fn heading(analysis: &Analysis, scope: &Scope, nodes: &[NodeIndex]) -> Line {
    let (first, mut sum) = (analysis.node(nodes[0]), Tally::default());
    let has_gpus = first.gpu_count() > 0;
    for capacity in nodes.iter().map(|&node| analysis.capacity(scope, node)) {
        sum += if has_gpus { capacity.gpu } else { capacity.cpu };
    }
    let gpus = first.gpus().map(|gres| {
        format!(
            "{} × {}",
            gres.total,
            gres.model.as_deref().unwrap_or("GPU")
        )
    });
    let parts: Vec<String> = gpus
        .chain([
            words::count(first.cpus.into(), "CPU"),
            first.memory.to_string(),
        ])
        .collect();
    let usable = format!(
        "{} usable",
        words::count(sum.usable, if has_gpus { "GPU" } else { "CPU" })
    );
    let figures = [
        Some(Line::of(parts.join(", "), Tone::Strong)),
        Some(words::count(nodes.len() as u64, "node").into()),
        Some(Line::of(
            usable,
            if sum.usable > 0 {
                Tone::Usable
            } else {
                Tone::Dim
            },
        ))
        .filter(|_| !sum.is_all_unknown()),
        (sum.stranded > 0).then(|| Line::of(format!("{} stranded", sum.stranded), Tone::Stranded)),
        (sum.unknown > 0).then(|| Line::of(format!("{} unknown", sum.unknown), Tone::Warn)),
        Some(Line::of(words::node_list(analysis, nodes), Tone::Dim)),
    ];
    Line::join(figures.into_iter().flatten(), " · ")
}

/// `nodes` in the map's order, and the groups that they fall into.
pub fn group(
    analysis: &Analysis,
    scope: &Scope,
    nodes: &[NodeIndex],
) -> (Vec<NodeIndex>, Vec<Group>) {
    let mut alike = BTreeMap::<_, Vec<NodeIndex>>::new();
    for &node in nodes {
        alike
            .entry(hardware(analysis.node(node)))
            .or_default()
            .push(node);
    }
    let (mut rows, mut groups) = (Vec::new(), Vec::new());
    for nodes in alike.into_values() {
        groups.push(Group {
            heading: heading(analysis, scope, &nodes),
            places: rows.len()..rows.len() + nodes.len(),
        });
        rows.extend(nodes);
    }
    (rows, groups)
}

/// The places on each line of cells, when a line has `columns` of them.
pub fn lines(group: &Group, columns: usize) -> impl Iterator<Item = Range<usize>> {
    let (columns, end) = (columns.max(1), group.places.end);
    group
        .places
        .clone()
        .step_by(columns)
        .map(move |start| start..end.min(start + columns))
}

/// The place that lies `rows` lines below `at`.
pub fn below(groups: &[Group], columns: usize, at: usize, rows: isize) -> usize {
    let lines: Vec<Range<usize>> = groups
        .iter()
        .flat_map(|group| lines(group, columns))
        .collect();
    let Some(line) = lines.iter().position(|line| line.contains(&at)) else {
        return at;
    };
    let target = &lines[line.saturating_add_signed(rows).min(lines.len() - 1)];
    (target.start + at - lines[line].start).min(target.end - 1)
}
