//! Figures derived from a snapshot. Everything here is pure: no I/O and no clock.

mod capacity;
mod culprits;
mod feed;
mod figures;
pub mod fit;
mod fragmentation;
mod holdings;
mod ladder;
mod queue;
pub mod rates;
mod scope;
pub mod trend;
pub mod usage;
pub mod why;

use std::{collections::HashMap, sync::OnceLock};

pub use capacity::{Capacity, Lack, Tally, UnavailableReason};
pub use culprits::{Blame, Culprit};
pub use feed::{Failure, Feed, Polling};
pub use figures::{DemandFigures, Figures, rounded};
pub use fragmentation::{Basis, Fragmentation};
pub use holdings::Holding;
pub use ladder::{Ladder, Largest};
pub use queue::{Demand, Queue};
pub use scope::{ModelFigures, Scope};

use crate::model::{Job, Name, Partition, Snapshot, hostlist};

/// A snapshot with its figures. Nodes, jobs and partitions are referred to by their index in it.
/// The costlier figures are worked out when first asked for, and kept.
#[derive(Debug)]
pub struct Analysis {
    pub snapshot: Snapshot,
    node_indexes: HashMap<Name, usize>,
    /// Each node's figures, were its partition up.
    capacities: Vec<Capacity>,
    /// The nodes of each partition.
    members: Vec<Vec<usize>>,
    /// Whether each node is in a partition that is up.
    offered: Vec<bool>,
    holdings: OnceLock<Vec<Vec<Holding>>>,
    blame: OnceLock<Blame>,
    queue_order: OnceLock<Vec<usize>>,
    /// The whole cluster, then each partition.
    scopes: Vec<OnceLock<Scope>>,
    plan: OnceLock<fit::Plan>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NoSuchPartition {
    #[error("there is no partition `{name}`{hint} The partitions are: {known}")]
    Unknown {
        name: String,
        hint: String,
        known: String,
    },
    #[error("this document holds only the partition `{only}`, and nothing of `{name}`")]
    LeftOut { name: String, only: Name },
}

impl Analysis {
    pub fn new(snapshot: Snapshot) -> Self {
        let node_indexes: HashMap<Name, usize> = snapshot
            .nodes
            .iter()
            .enumerate()
            .map(|(index, node)| (node.name.clone(), index))
            .collect();
        let partition_indexes: HashMap<&str, usize> = snapshot
            .partitions
            .iter()
            .enumerate()
            .map(|(index, p)| (p.name.as_str(), index))
            .collect();
        let mut members = vec![Vec::new(); snapshot.partitions.len()];
        // A bare list of nodes may say nothing of partitions at all.
        let mut offered = vec![snapshot.partitions.is_empty(); snapshot.nodes.len()];
        for (index, node) in snapshot.nodes.iter().enumerate() {
            for &partition in node
                .partitions
                .iter()
                .filter_map(|name| partition_indexes.get(name.as_str()))
            {
                if members[partition].last() != Some(&index) {
                    members[partition].push(index);
                }
                offered[index] |= snapshot.partitions[partition].state.is_open();
            }
        }
        let mut analysis = Self {
            scopes: std::iter::repeat_with(OnceLock::new)
                .take(members.len() + 1)
                .collect(),
            snapshot,
            node_indexes,
            capacities: Vec::new(),
            members,
            offered,
            holdings: OnceLock::new(),
            blame: OnceLock::new(),
            queue_order: OnceLock::new(),
            plan: OnceLock::new(),
        };
        analysis.capacities = capacity::of_every_node(&analysis);
        analysis
    }

    /// Works out now all that a screen shows unasked, so that no frame has to. The [`Self::plan`] is apart.
    pub fn warm(&self) {
        self.blame();
        self.scopes().for_each(drop);
    }

    pub fn node_index(&self, name: &str) -> Option<usize> {
        self.node_indexes.get(name).copied()
    }

    /// The nodes of a hostlist that this snapshot has.
    pub fn nodes_in(&self, list: Option<&Name>) -> Vec<usize> {
        let mut nodes = Vec::new();
        // A list that cannot be read names no node of ours.
        let _ = hostlist::for_each(list.map_or("", Name::as_str), |name| {
            nodes.extend(self.node_index(name))
        });
        nodes
    }

    pub fn job(&self, index: usize) -> &Job {
        &self.snapshot.known_jobs()[index]
    }

    pub fn partition_index(&self, name: &str) -> Result<usize, NoSuchPartition> {
        let partitions = &self.snapshot.partitions;
        // sinfo marks the default partition with a star, and people paste it.
        partitions
            .iter()
            .position(|partition| partition.name == name.trim_end_matches('*'))
            .ok_or_else(|| {
                if let Some(only) = self.snapshot.only.clone() {
                    return NoSuchPartition::LeftOut {
                        name: name.into(),
                        only,
                    };
                }
                let names: Vec<&str> = partitions
                    .iter()
                    .map(|partition| partition.name.as_str())
                    .collect();
                let hint = crate::model::text::suggestion(name, names.iter().copied());
                NoSuchPartition::Unknown {
                    name: name.into(),
                    hint: if hint.is_empty() { ".".into() } else { hint },
                    known: if names.is_empty() {
                        "none".into()
                    } else {
                        names.join(", ")
                    },
                }
            })
    }

    fn scope_at(&self, partition: Option<usize>) -> &Scope {
        self.scopes[partition.map_or(0, |index| index + 1)]
            .get_or_init(|| Scope::new(self, partition))
    }

    /// All that the snapshot holds: the cluster, or the one partition of a partition's document.
    pub fn whole(&self) -> &Scope {
        self.scope_at(
            self.snapshot
                .only
                .as_ref()
                .and_then(|name| self.partition_index(name).ok()),
        )
    }

    /// A partition's figures, or without a name those of the whole.
    pub fn scope(&self, partition: Option<&str>) -> Result<&Scope, NoSuchPartition> {
        partition.map_or(Ok(self.whole()), |name| {
            Ok(self.scope_at(Some(self.partition_index(name)?)))
        })
    }

    pub fn partition_scopes(&self) -> impl Iterator<Item = &Scope> {
        (0..self.members.len()).map(|index| self.scope_at(Some(index)))
    }

    /// The whole cluster, where the snapshot has it, and then each partition.
    pub fn scopes(&self) -> impl Iterator<Item = &Scope> {
        self.snapshot
            .only
            .is_none()
            .then(|| self.scope_at(None))
            .into_iter()
            .chain(self.partition_scopes())
    }

    pub fn partition_of(&self, scope: &Scope) -> Option<&Partition> {
        scope
            .partition
            .map(|index| &self.snapshot.partitions[index])
    }

    /// A node's figures as they count in `scope`.
    pub fn capacity(&self, scope: &Scope, node: usize) -> Capacity {
        self.capacity_in(scope.partition, node)
    }

    fn capacity_in(&self, partition: Option<usize>, node: usize) -> Capacity {
        let capacity = self.capacities[node];
        match partition.map_or(self.offered[node], |index| {
            self.snapshot.partitions[index].state.is_open()
        }) {
            true => capacity,
            false if self.snapshot.nodes[node].partitions.is_empty() => {
                capacity.closed_by(UnavailableReason::NoPartition)
            }
            false => capacity.closed_by(UnavailableReason::PartitionNotUp),
        }
    }

    /// What each running job holds on `node`.
    pub fn holdings(&self, node: usize) -> &[Holding] {
        let all = self.holdings_with_suspended(node);
        &all[..all.partition_point(|holding| !self.job(holding.job).is_suspended())]
    }

    pub fn holdings_with_suspended(&self, node: usize) -> &[Holding] {
        &self.holdings.get_or_init(|| holdings::of_every_node(self))[node]
    }

    pub fn blame(&self) -> &Blame {
        self.blame.get_or_init(|| Blame::new(self))
    }

    /// The pending jobs in the order that the scheduler tries them.
    pub fn queue_order(&self) -> &[usize] {
        self.queue_order
            .get_or_init(|| queue::order(&self.snapshot))
    }

    pub fn plan(&self) -> &fit::Plan {
        self.plan.get_or_init(|| fit::Plan::new(self))
    }
}
