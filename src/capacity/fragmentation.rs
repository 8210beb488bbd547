//! How much of the idle capacity is in pieces too small for the jobs that want it.
//!
//! After Weng et al., "Beware of Fragmentation", USENIX ATC 2023.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::Serialize;

use super::{
    fitting::{self, IdleNode},
    job_kinds::{JobKind, JobKinds},
    need::{IdleResources, PerNodeNeed},
    nodes::NodeCapacities,
};
use crate::cluster::{Cluster, PartitionIndex};

/// Which jobs the figure is averaged over.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    Waiting,
    Running,
}

/// The share of the idle GPUs that the average job cannot use. Without GPUs, that of the CPUs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fragmentation {
    /// From 0 to 1.
    pub value: f64,
    pub basis: Basis,
}

impl Fragmentation {
    /// `None` where there is no job or nothing idle to measure it by.
    pub(super) fn new(
        cluster: &Cluster,
        capacities: &NodeCapacities,
        jobs: &JobKinds,
        partition: Option<PartitionIndex>,
        most_gpus_on_a_node: u64,
    ) -> Option<Self> {
        let pending = jobs.of_each(cluster.pending_in(partition));
        let waiting = pending.filter(|job| job.waits_for_resources);
        let mut needs = needs_of(waiting, most_gpus_on_a_node);
        let mut basis = Basis::Waiting;
        if needs.is_empty() {
            let started = jobs.of_each(cluster.started_in(partition));
            let running = started.filter(|job| job.is_running);
            needs = needs_of(running, most_gpus_on_a_node);
            basis = Basis::Running;
        }
        let idle_nodes = idle_nodes(cluster, capacities, partition, most_gpus_on_a_node > 0);

        let all_idle: u64 = idle_nodes.iter().map(|node| node.amount).sum();
        let if_all_fit = u128::from(all_idle) * needs.len() as u128;
        if if_all_fit == 0 {
            return None;
        }
        let lost = if_all_fit - fitting::total(needs, idle_nodes);
        Some(Self {
            value: lost as f64 / if_all_fit as f64,
            basis,
        })
    }
}

/// The need of each of `jobs`. An array counts as one job. Where there are GPUs, only jobs with
/// GPUs count.
fn needs_of<'a>(
    jobs: impl Iterator<Item = &'a JobKind>,
    most_gpus_on_a_node: u64,
) -> Vec<PerNodeNeed<'a>> {
    let mut counted_arrays = HashSet::new();
    let mut needs = Vec::new();
    for job in jobs {
        let need = job.need(most_gpus_on_a_node);
        if most_gpus_on_a_node > 0 && need.gpus == 0 {
            continue;
        }
        if let Some(array_id) = job.array_id {
            let is_first_of_array = counted_arrays.insert(array_id);
            if !is_first_of_array {
                continue;
            }
        }
        needs.push(need);
    }
    needs
}

/// The open nodes that have idle GPUs, or idle CPUs unless it `counts_gpus`.
fn idle_nodes<'a>(
    cluster: &'a Cluster,
    capacities: &NodeCapacities,
    partition: Option<PartitionIndex>,
    counts_gpus: bool,
) -> Vec<IdleNode<'a>> {
    let schedules_memory = cluster.snapshot.schedules_memory();
    let mut idle_nodes = Vec::new();
    for &node in cluster.nodes_of(partition) {
        let capacity = capacities.get(cluster, partition, node);
        let tally = if counts_gpus {
            capacity.gpu
        } else {
            capacity.cpu
        };
        if tally.open() > 0 {
            idle_nodes.push(IdleNode {
                idle: IdleResources::of(cluster.node(node), schedules_memory),
                amount: tally.open(),
            });
        }
    }
    idle_nodes
}
