//! Which nodes have room for another job, and what blocks the others.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashMap, HashSet},
};

use schemars::JsonSchema;
use serde::Serialize;

use super::{
    node::{Capacity, Lack},
    results::ClusterCapacity,
};
use crate::{
    cluster::{Cluster, NodeIndex, PartitionIndex, ReservationIndex, UnavailableReason},
    model::Name,
};

/// A resource that an open node has too little of for any further job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Exhausted {
    Gpu,
    Cpu,
    Memory,
}

#[derive(Clone, Debug)]
pub struct NodeWithRoom {
    pub node: NodeIndex,
    pub capacity: Capacity,
    /// Each of the node's partitions is not up, or is one that the viewer may not submit to.
    pub off_limits: bool,
}

/// A node that is closed, or that is open and full.
#[derive(Clone, Debug)]
pub struct BlockedNode {
    pub node: NodeIndex,
    pub capacity: Capacity,
    /// What an open node has run out of. It is empty for a closed node.
    pub exhausted: Vec<Exhausted>,
    /// The active reservation that closes the node. Of several, this is the last to end.
    pub reservation: Option<ReservationIndex>,
}

/// The nodes of some partitions, divided into those with room and the blocked ones.
#[derive(Clone, Debug, Default)]
pub struct Availability {
    /// Roomiest first.
    pub with_room: Vec<NodeWithRoom>,
    /// In Slurm's order.
    pub blocked: Vec<BlockedNode>,
    /// The nodes that are neither, because the state of their partitions is unknown.
    pub unknown: Vec<NodeIndex>,
}

impl Availability {
    /// Divides the nodes of `partitions`, in which `None` stands for the whole cluster. A node
    /// counts as open if it is open in any of them.
    pub fn new(
        cluster: &Cluster,
        capacities: &ClusterCapacity,
        partitions: &[Option<PartitionIndex>],
    ) -> Self {
        let mut nodes: BTreeMap<NodeIndex, Capacity> = BTreeMap::new();
        for &partition in partitions {
            for &node in cluster.nodes_of(partition) {
                if nodes.get(&node).is_none_or(|known| known.closed.is_some()) {
                    nodes.insert(node, capacities.of_node(cluster, partition, node));
                }
            }
        }
        let forbidden = forbidden_partitions(cluster);
        let reservations = active_reservations(cluster);
        let mut availability = Self::default();
        for (node, capacity) in nodes {
            if capacity.may_be_down {
                availability.unknown.push(node);
                continue;
            }
            let exhausted = exhausted_on(&capacity);
            if capacity.closed.is_none() && exhausted.is_empty() {
                let own = &cluster.node(node).partitions;
                availability.with_room.push(NodeWithRoom {
                    node,
                    capacity,
                    off_limits: !own.is_empty() && own.iter().all(|name| forbidden.contains(name)),
                });
                continue;
            }
            let reservation = match capacity.closed {
                Some(UnavailableReason::Reserved | UnavailableReason::Maintenance) => {
                    reservations.get(&node).copied()
                }
                _ => None,
            };
            availability.blocked.push(BlockedNode {
                node,
                capacity,
                exhausted,
                reservation,
            });
        }
        availability.with_room.sort_by_key(|node| {
            let room = &node.capacity;
            Reverse((room.gpu.usable, room.cpu.usable, room.memory.usable))
        });
        availability
    }
}

/// What keeps any further job off an open node, or any further GPU job off an open GPU node.
fn exhausted_on(capacity: &Capacity) -> Vec<Exhausted> {
    let mut exhausted = Vec::new();
    if capacity.closed.is_some() {
        return exhausted;
    }
    let gpu = capacity.gpu;
    let cpu = capacity.cpu;
    let memory = capacity.memory;
    let strands_every_gpu = |lack| gpu.usable == 0 && capacity.gpus_lack == Some(lack);
    if gpu.total() > 0 && gpu.open() == 0 && gpu.unknown == 0 {
        exhausted.push(Exhausted::Gpu);
    }
    if cpu.open() == 0 || strands_every_gpu(Lack::Cpu) {
        exhausted.push(Exhausted::Cpu);
    }
    let strands_every_cpu = cpu.usable == 0 && cpu.open() > 0;
    let memory_is_full = memory.open() == 0 && memory.used > 0;
    if strands_every_cpu || memory_is_full || strands_every_gpu(Lack::Memory) {
        exhausted.push(Exhausted::Memory);
    }
    exhausted
}

/// The partitions that are not up, or that the viewer surely may not submit to.
fn forbidden_partitions(cluster: &Cluster) -> HashSet<&Name> {
    let mut forbidden = HashSet::new();
    for (_, partition) in cluster.partitions() {
        let access = cluster.snapshot.access_to(partition);
        if !partition.state.is_open() || access.is_open() == Some(false) {
            forbidden.insert(&partition.name);
        }
    }
    forbidden
}

/// For each node in an active reservation, the one of them that ends last.
fn active_reservations(cluster: &Cluster) -> HashMap<NodeIndex, ReservationIndex> {
    let mut active: Vec<_> = cluster
        .reservations()
        .filter(|(_, reservation)| reservation.active)
        .collect();
    active.sort_by_key(|(_, reservation)| reservation.end);
    let mut by_node = HashMap::new();
    for (index, reservation) in active {
        for node in cluster.nodes_in(reservation.nodes.as_ref()) {
            by_node.insert(node, index);
        }
    }
    by_node
}
