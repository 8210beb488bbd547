//! The classes of every node, as they count in a partition or in the whole cluster.

use super::node::Capacity;
use crate::cluster::{Cluster, NodeIndex, PartitionIndex, PerNode, UnavailableReason};

#[derive(Debug)]
pub struct NodeCapacities {
    /// Each node's classes if its partition is up.
    in_open_partition: PerNode<Capacity>,
    has_open_partition: PerNode<bool>,
}

impl NodeCapacities {
    pub fn new(cluster: &Cluster) -> Self {
        let snapshot = &cluster.snapshot;
        let schedules_memory = snapshot.schedules_memory();
        let in_open_partition = cluster
            .nodes()
            .map(|(index, node)| {
                let open = Capacity::when_open(node, snapshot.rules.thresholds, schedules_memory);
                match cluster.unavailable_reason(index) {
                    Some(reason) => open.closed_by(reason),
                    None => open,
                }
            })
            .collect();

        // A bare list of nodes may say nothing of partitions, and then every node counts as open.
        let has_no_partitions = snapshot.partitions.is_empty();
        let mut has_open_partition: PerNode<bool> =
            cluster.nodes().map(|_| has_no_partitions).collect();
        for (index, partition) in cluster.partitions() {
            for &node in cluster.nodes_of(Some(index)) {
                has_open_partition[node] |= partition.state.is_open();
            }
        }
        Self {
            in_open_partition,
            has_open_partition,
        }
    }

    /// The classes of `node` as they count in `partition`, or in the whole cluster for `None`.
    pub fn get(
        &self,
        cluster: &Cluster,
        partition: Option<PartitionIndex>,
        node: NodeIndex,
    ) -> Capacity {
        let capacity = self.in_open_partition[node];
        let is_offered = match partition {
            Some(index) => cluster.partition(index).state.is_open(),
            None => self.has_open_partition[node],
        };
        if is_offered {
            capacity
        } else if cluster.node(node).partitions.is_empty() {
            capacity.closed_by(UnavailableReason::NoPartition)
        } else {
            capacity.closed_by(UnavailableReason::PartitionNotUp)
        }
    }
}
