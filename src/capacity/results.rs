//! All the capacity figures of one snapshot.

use std::sync::OnceLock;

use super::{
    culprits::Blame, job_kinds::JobKinds, node::Capacity, nodes::NodeCapacities, scope::Scope,
};
use crate::cluster::{Cluster, NodeIndex, PartitionIndex};

/// The capacity figures of one [`Cluster`], which every method must be given again. The costlier
/// figures are worked out when they are first asked for, and kept.
#[derive(Debug)]
pub struct ClusterCapacity {
    nodes: NodeCapacities,
    jobs: OnceLock<JobKinds>,
    blame: OnceLock<Blame>,
    whole_cluster: OnceLock<Scope>,
    partitions: Vec<OnceLock<Scope>>,
}

impl ClusterCapacity {
    pub fn new(cluster: &Cluster) -> Self {
        Self {
            nodes: NodeCapacities::new(cluster),
            jobs: OnceLock::new(),
            blame: OnceLock::new(),
            whole_cluster: OnceLock::new(),
            partitions: cluster.partitions().map(|_| OnceLock::new()).collect(),
        }
    }

    /// The classes of `node` as they count in `partition`, or in the whole cluster for `None`.
    pub fn of_node(
        &self,
        cluster: &Cluster,
        partition: Option<PartitionIndex>,
        node: NodeIndex,
    ) -> Capacity {
        self.nodes.get(cluster, partition, node)
    }

    /// The sums for `partition`, or for the whole cluster for `None`.
    pub fn scope(&self, cluster: &Cluster, partition: Option<PartitionIndex>) -> &Scope {
        let scope = match partition {
            Some(index) => &self.partitions[index.position()],
            None => &self.whole_cluster,
        };
        scope.get_or_init(|| {
            let jobs = self.jobs.get_or_init(|| JobKinds::new(cluster));
            Scope::new(cluster, &self.nodes, jobs, self.blame(cluster), partition)
        })
    }

    /// Which jobs strand GPUs.
    pub fn blame(&self, cluster: &Cluster) -> &Blame {
        self.blame.get_or_init(|| Blame::new(cluster, &self.nodes))
    }
}
