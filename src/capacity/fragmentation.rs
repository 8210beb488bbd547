//! How much of the idle capacity is in pieces too small for the jobs that want it.
//!
//! After Weng et al., "Beware of Fragmentation", USENIX ATC 2023.

use std::collections::{BTreeMap, HashSet};

use schemars::JsonSchema;
use serde::Serialize;

use super::{
    fitting::FittingAmounts,
    need::{IdleResources, PerNodeNeed},
    nodes::NodeCapacities,
};
use crate::{
    cluster::{Cluster, PartitionIndex},
    model::Job,
};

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
        partition: Option<PartitionIndex>,
        most_gpus_on_a_node: u64,
    ) -> Option<Self> {
        let pending = cluster.pending_in(partition).iter();
        let waiting = pending
            .map(|&job| cluster.job(job))
            .filter(|job| job.waits_for_resources());
        let mut needs = count_needs(waiting, most_gpus_on_a_node);
        let mut basis = Basis::Waiting;
        if needs.is_empty() {
            let started = cluster.started_in(partition).iter();
            let running = started
                .map(|&job| cluster.job(job))
                .filter(|job| job.is_running());
            needs = count_needs(running, most_gpus_on_a_node);
            basis = Basis::Running;
        }
        let pieces = idle_pieces(cluster, capacities, partition, most_gpus_on_a_node > 0);

        let all_idle: u64 = pieces.iter().map(|(_, amount)| amount).sum();
        let all_jobs: u64 = needs.values().sum();
        if all_idle == 0 || all_jobs == 0 {
            return None;
        }
        let mut lost = 0.0;
        let mut fitting = FittingAmounts::among(&pieces);
        for (need, jobs) in needs {
            let lost_to_one_job = all_idle - fitting.for_need(&need);
            lost += lost_to_one_job as f64 * jobs as f64;
        }
        Some(Self {
            value: lost / (all_idle as f64 * all_jobs as f64),
            basis,
        })
    }
}

/// How many of `jobs` have each need, so that alike jobs are tried once. An array counts as one
/// job. Where there are GPUs, only jobs with GPUs count.
fn count_needs<'a>(
    jobs: impl Iterator<Item = &'a Job>,
    most_gpus_on_a_node: u64,
) -> BTreeMap<PerNodeNeed<'a>, u64> {
    let mut counted_arrays = HashSet::new();
    let mut needs = BTreeMap::new();
    for job in jobs {
        if most_gpus_on_a_node > 0 && job.gpus() == 0 {
            continue;
        }
        if let Some(array) = &job.array {
            let is_first_of_array = counted_arrays.insert(array.job_id);
            if !is_first_of_array {
                continue;
            }
        }
        let need = PerNodeNeed::of(job, most_gpus_on_a_node);
        *needs.entry(need).or_default() += 1;
    }
    needs
}

/// Each kind of idle space on the open nodes, with the idle GPUs or CPUs in all spaces of that kind.
fn idle_pieces<'a>(
    cluster: &'a Cluster,
    capacities: &NodeCapacities,
    partition: Option<PartitionIndex>,
    counts_gpus: bool,
) -> Vec<(IdleResources<'a>, u64)> {
    let schedules_memory = cluster.snapshot.schedules_memory();
    let mut pieces = BTreeMap::new();
    for &node in cluster.nodes_of(partition) {
        let capacity = capacities.get(cluster, partition, node);
        let tally = if counts_gpus {
            capacity.gpu
        } else {
            capacity.cpu
        };
        if tally.open() > 0 {
            let idle = IdleResources::of(cluster.node(node), schedules_memory);
            *pieces.entry(idle).or_default() += tally.open();
        }
    }
    pieces.into_iter().collect()
}
