//! Cloud nodes that a partition names and the node list leaves out.
//!
//! Before 23.02, `pack_all_node` hides a cloud node while it is powered down, unless `PrivateData`
//! has `cloud`. Slurm gives jobs to such a node all the same.

use crate::{
    cluster::{Cluster, PartitionIndex},
    model::{Name, Request, SlurmVersion, Tres, hostlist},
};

/// How many of the partition's nodes may be hidden because they are powered down.
pub fn hidden_nodes(cluster: &Cluster, partition: PartitionIndex) -> u64 {
    let settings = cluster.snapshot.settings.as_ref();
    let hides_them = SlurmVersion::of(&cluster.snapshot) < SlurmVersion::V23_02
        && settings.is_some_and(|settings| !settings.hides("cloud"));
    if hides_them {
        cluster.unlisted_nodes(partition)
    } else {
        0
    }
}

pub(super) fn hides_any_nodes(cluster: &Cluster) -> bool {
    cluster
        .partitions()
        .any(|(index, _)| hidden_nodes(cluster, index) > 0)
}

/// Whether the partition names `node`, although the node list lacks it.
pub fn is_hidden(cluster: &Cluster, partition: PartitionIndex, node: &Name) -> bool {
    let list = cluster
        .partition(partition)
        .nodes
        .as_deref()
        .unwrap_or_default();
    cluster.node_named(node).is_none()
        && hostlist::expand(list).is_ok_and(|named| named.contains(node))
}

/// Whether the partition's totals, which count its hidden nodes too, are enough for `request`.
pub fn totals_suffice(cluster: &Cluster, partition: PartitionIndex, request: &Request) -> bool {
    let Some(totals) = &cluster.partition(partition).tres else {
        return true;
    };
    let has = |name, amount: u64| totals.get(name).is_none_or(|total| total >= amount);
    let tasks = if request.overcommit {
        1
    } else {
        request.tasks.unwrap_or(1)
    };
    has(Tres::NODE, request.min_nodes.unwrap_or(1).into())
        && has(
            Tres::CPU,
            u64::from(tasks) * u64::from(request.cpus_per_task.unwrap_or(1)),
        )
}
