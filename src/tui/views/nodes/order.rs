//! The orders that the nodes can be listed in.

use std::cmp::Reverse;

use crate::{
    cluster::NodeIndex,
    tui::{
        node_facts::{Emptying, UsableGpus},
        scene::Scene,
    },
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Usable,
    Name,
    Stranded,
    Cpus,
    Memory,
    State,
    Emptying,
}

impl Order {
    pub const ALL: [Self; 7] = [
        Self::Usable,
        Self::Name,
        Self::Stranded,
        Self::Cpus,
        Self::Memory,
        Self::State,
        Self::Emptying,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Usable => "what is usable",
            Self::Name => "name",
            Self::Stranded => "what is stranded",
            Self::Cpus => "usable CPUs",
            Self::Memory => "usable memory",
            Self::State => "state",
            Self::Emptying => "when empty",
        }
    }

    pub fn sort(self, scene: Scene, nodes: &mut [NodeIndex]) {
        let analysis = scene.analysis;
        let capacity = |node: NodeIndex| analysis.capacity(scene.scope, node);
        match self {
            // Usable GPUs with hardly any memory or CPUs beside them go behind those with enough.
            Self::Usable => nodes.sort_by_cached_key(|&node| {
                let capacity = capacity(node);
                let usable = UsableGpus::of(scene.snapshot(), analysis.node(node), &capacity);
                Reverse((usable.well_supplied, capacity.room()))
            }),
            // A shorter number goes first, so that n2 is before n10.
            Self::Name => nodes.sort_by_cached_key(|&node| {
                let name = analysis.node(node).name.as_str();
                let stem = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
                (stem, name.len(), name)
            }),
            Self::Stranded => nodes.sort_by_cached_key(|&node| {
                let capacity = capacity(node);
                Reverse((capacity.gpu.stranded, capacity.cpu.stranded))
            }),
            Self::Cpus => nodes.sort_by_cached_key(|&node| Reverse(capacity(node).cpu.usable)),
            Self::Memory => nodes.sort_by_cached_key(|&node| Reverse(capacity(node).memory.usable)),
            Self::State => nodes.sort_by_cached_key(|&node| {
                let closed = capacity(node).closed;
                (closed.is_none(), closed, analysis.node(node).state.text())
            }),
            Self::Emptying => nodes.sort_by_cached_key(|&node| Emptying::of(analysis, node)),
        }
    }
}
