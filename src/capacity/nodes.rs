//! The classes of every node, as they count in a partition or in the whole cluster.

use super::node::{Capacity, Reserved};
use crate::{
    cluster::{Cluster, NodeIndex, PartitionIndex, PerNode, UnavailableReason},
    model::{Partition, PartitionState},
};

/// Whether a partition offers its nodes. The variants are in order from worst to best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Offer {
    No,
    Unknown,
    Yes,
}

impl Offer {
    fn of(partition: &Partition, cluster: &Cluster) -> Self {
        if partition.state == PartitionState::Unknown && cluster.snapshot.was_asked_for_partitions()
        {
            Self::Unknown
        } else if partition.state.is_open() {
            Self::Yes
        } else {
            Self::No
        }
    }
}

#[derive(Debug)]
pub struct NodeCapacities {
    /// Each node's classes if its partition is up.
    in_open_partition: PerNode<Capacity>,
    /// The best that any of each node's partitions offers.
    best_offer: PerNode<Offer>,
}

impl NodeCapacities {
    pub fn new(cluster: &Cluster) -> Self {
        let snapshot = &cluster.snapshot;
        let schedules_memory = snapshot.schedules_memory();
        let in_open_partition = cluster
            .nodes()
            .map(|(index, node)| {
                let reserved = idle_but_reserved(cluster, index);
                let open = Capacity::beside_reserved(
                    node,
                    reserved,
                    snapshot.rules.thresholds,
                    schedules_memory,
                );
                match cluster.unavailable_reason(index) {
                    Some(reason) => open.closed_by(reason),
                    None => open,
                }
            })
            .collect();

        // A bare list of nodes may say nothing of partitions, and then every node counts as open.
        let without_partition = if snapshot.partitions.is_empty() {
            Offer::Yes
        } else {
            Offer::No
        };
        let mut best_offer: PerNode<Offer> = cluster.nodes().map(|_| without_partition).collect();
        for (index, partition) in cluster.partitions() {
            let offer = Offer::of(partition, cluster);
            for &node in cluster.nodes_of(Some(index)) {
                best_offer[node] = best_offer[node].max(offer);
            }
        }
        Self {
            in_open_partition,
            best_offer,
        }
    }

    pub fn most_gpus_on_one_of(&self, nodes: &[NodeIndex]) -> u64 {
        let gpus = |&node| self.in_open_partition[node].gpu.total();
        nodes.iter().map(gpus).max().unwrap_or(0)
    }

    /// The classes of `node` as they count in `partition`, or in the whole cluster for `None`.
    pub fn get(
        &self,
        cluster: &Cluster,
        partition: Option<PartitionIndex>,
        node: NodeIndex,
    ) -> Capacity {
        let capacity = self.in_open_partition[node];
        let offer = match partition {
            Some(index) => Offer::of(cluster.partition(index), cluster),
            None => self.best_offer[node],
        };
        match offer {
            Offer::Yes => capacity,
            Offer::Unknown => capacity.in_unknown_partition(),
            Offer::No if cluster.node(node).partitions.is_empty() => {
                capacity.closed_by(UnavailableReason::NoPartition)
            }
            Offer::No => capacity.closed_by(UnavailableReason::PartitionNotUp),
        }
    }
}

/// What active reservations of single cores keep idle on `node`.
fn idle_but_reserved(cluster: &Cluster, node: NodeIndex) -> Reserved {
    let mut reserved = Reserved::default();
    for &part in cluster.reserved_parts(node) {
        if cluster.reservation(part.reservation).active {
            let unused = cluster.unused_of(node, part, cluster.now());
            reserved.cpus = reserved.cpus.saturating_add(unused.cpus);
            reserved.gpus = reserved.gpus.saturating_add(unused.gpus);
        }
    }
    reserved
}
