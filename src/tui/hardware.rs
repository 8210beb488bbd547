//! Nodes grouped by their hardware, for the Map and the Timeline.

use std::{cmp::Reverse, collections::BTreeMap};

use crate::{
    analysis::Analysis,
    cluster::NodeIndex,
    model::{Name, Node},
    report::words,
};

/// What nodes of one make have in common. The largest sorts first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Make<'a> {
    gpus: Reverse<u64>,
    models: [Option<&'a Name>; 2],
    cpus: Reverse<u32>,
    memory_class: Reverse<u8>,
}

impl<'a> Make<'a> {
    fn of(node: &'a Node) -> Self {
        let mut models = node.gpus().map(|gres| gres.model.as_ref());
        // Nodes of one make differ by a few MiB, so memory counts in steps of about a fifth.
        let memory_class = ((node.memory.0.max(1) as f64).log2() * 4.0).round() as u8;
        Self {
            gpus: Reverse(node.gpu_count()),
            models: [models.next().flatten(), models.next().flatten()],
            cpus: Reverse(node.cpus),
            memory_class: Reverse(memory_class),
        }
    }
}

/// `nodes` in groups of one make, each in the order given. No group is empty.
pub fn groups(analysis: &Analysis, nodes: &[NodeIndex]) -> Vec<Vec<NodeIndex>> {
    let mut groups: BTreeMap<Make, Vec<NodeIndex>> = BTreeMap::new();
    for &node in nodes {
        let make = Make::of(analysis.node(node));
        groups.entry(make).or_default().push(node);
    }
    groups.into_values().collect()
}

/// `8 a100`, or for a node without GPUs `64 CPUs`.
pub fn in_brief(node: &Node) -> String {
    let gpus = node
        .gpus()
        .map(|gres| words::gpus_of(gres.total, gres.model.as_ref()));
    let gpus: Vec<String> = gpus.collect();
    if gpus.is_empty() {
        return words::count(node.cpus.into(), "CPU");
    }
    gpus.join(" + ")
}

/// `8 a100, 128 CPUs, 1T`.
pub fn in_full(node: &Node) -> String {
    if node.gpu_count() == 0 {
        return format!("{}, {}", in_brief(node), node.memory);
    }
    let cpus = words::count(node.cpus.into(), "CPU");
    format!("{}, {cpus}, {}", in_brief(node), node.memory)
}
