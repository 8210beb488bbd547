//! Which nodes show, and in what order.

use std::{cmp::Reverse, collections::HashSet};

use super::{Arrangement, has};
use crate::{analysis::Analysis, capacity::Scope, cluster::NodeIndex, report::words};

#[derive(Clone, Copy)]
pub enum Sort {
    Room,
    Name,
    Stranded,
    Cpus,
    Memory,
    State,
}

pub const SORTS: [(Sort, &str); 6] = [
    (Sort::Room, "roomiest"),
    (Sort::Name, "name"),
    (Sort::Stranded, "most stranded"),
    (Sort::Cpus, "usable CPUs"),
    (Sort::Memory, "usable memory"),
    (Sort::State, "state"),
];

/// The nodes that pass the filter, in Slurm's order. A word with a `[` or a comma is a hostlist.
pub fn filtered(analysis: &Analysis, scope: &Scope, arrangement: &Arrangement) -> Vec<NodeIndex> {
    let mut rows = scope.nodes.clone();
    for word in arrangement.words() {
        let listed: HashSet<NodeIndex> = analysis
            .cluster
            .nodes_in(word.contains(['[', ',']).then(|| word.into()).as_ref())
            .into_iter()
            .collect();
        rows.retain(|&index| {
            let (node, capacity) = (analysis.node(index), analysis.capacity(scope, index));
            let main = if capacity.gpu.total() > 0 {
                capacity.gpu
            } else {
                capacity.cpu
            };
            let classes = [
                (main.usable, "usable"),
                (main.stranded, "stranded"),
                (main.unavailable, "unavailable"),
            ];
            let models = node.gres.iter().filter_map(|gres| gres.model.as_deref());
            let state = [node.name.as_str(), node.state.text()]
                .into_iter()
                .chain(capacity.closed.map(words::unavailable_reason));
            let users = analysis
                .cluster
                .holdings(index)
                .iter()
                .map(|holding| analysis.job(holding.job).user.as_str());
            let mut texts = state
                .chain(models)
                .chain(users)
                .chain(node.features.iter().map(|feature| feature.as_str()));
            listed.contains(&index)
                || texts.any(|text| has(text, word))
                || classes
                    .iter()
                    .any(|(amount, class)| *amount > 0 && word.len() > 2 && class.starts_with(word))
        });
    }
    rows
}

pub fn rows(analysis: &Analysis, scope: &Scope, arrangement: &Arrangement) -> Vec<NodeIndex> {
    let (mut rows, of) = (
        filtered(analysis, scope, arrangement),
        |node: &NodeIndex| analysis.capacity(scope, *node),
    );
    match arrangement.among(&SORTS).0 {
        Sort::Room => rows.sort_by_cached_key(|node| Reverse(of(node).room())),
        Sort::Name => rows.sort_by_cached_key(|&node| {
            let name = analysis.node(node).name.as_str();
            let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
            (stem, name.len(), name)
        }),
        Sort::Stranded => {
            rows.sort_by_cached_key(|node| Reverse((of(node).gpu.stranded, of(node).cpu.stranded)))
        }
        Sort::Cpus => rows.sort_by_cached_key(|node| Reverse(of(node).cpu.usable)),
        Sort::Memory => rows.sort_by_cached_key(|node| Reverse(of(node).memory.usable)),
        Sort::State => rows.sort_by_cached_key(|node| {
            let closed = of(node).closed;
            (closed.is_none(), closed, analysis.node(*node).state.text())
        }),
    }
    arrangement.finish(rows)
}
