//! The queue of one partition or of the whole cluster: its jobs, and what they wait for.

use std::collections::BTreeMap;

use super::job_kinds::JobKinds;
use crate::{
    cluster::{Cluster, Demand, JobIndex, PartitionIndex},
    model::Name,
};

#[derive(Clone, Debug, Default)]
pub struct Queue {
    /// Every job that is not pending, including completing and suspended ones.
    pub started: Vec<JobIndex>,
    /// The pending jobs in the order that the scheduler tries them.
    pub pending: Vec<JobIndex>,
    pub running_jobs: u64,
    /// Every array task counts.
    pub pending_jobs: u64,
    /// What the jobs that wait on Resources or Priority ask for.
    pub demand: Demand,
    /// What all pending jobs ask for, by Slurm's reason.
    pub by_reason: BTreeMap<Name, Demand>,
}

impl Queue {
    /// `None` when the jobs are unknown.
    pub(super) fn new(
        cluster: &Cluster,
        jobs: &JobKinds,
        partition: Option<PartitionIndex>,
    ) -> Option<Self> {
        cluster.snapshot.jobs.as_ref()?;
        let mut queue = Self {
            started: cluster.started_in(partition).to_vec(),
            pending: cluster.pending_in(partition).to_vec(),
            ..Self::default()
        };
        for job in jobs.of_each(&queue.started) {
            queue.running_jobs += u64::from(job.is_running);
        }
        for job in jobs.of_each(&queue.pending) {
            queue.pending_jobs += job.demand.jobs;
            *queue.by_reason.entry(job.reason.clone()).or_default() += job.demand;
            if job.waits_for_resources {
                queue.demand += job.demand;
            }
        }
        Some(queue)
    }

    /// The started jobs, and then the pending ones.
    pub fn jobs(&self) -> impl Iterator<Item = JobIndex> + '_ {
        self.started.iter().chain(&self.pending).copied()
    }
}
