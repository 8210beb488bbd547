//! The queue of a partition: its order, its counts and what it waits for.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashMap},
    ops,
};

use super::Analysis;
use crate::model::{Job, Mebibytes, Name, Snapshot};

/// Jobs, every array task counted, and what they ask for together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Demand {
    pub jobs: u64,
    pub gpus: u64,
    pub cpus: u64,
    pub memory: Mebibytes,
}

impl Demand {
    pub fn of(job: &Job) -> Self {
        let jobs = job.count();
        Self {
            jobs,
            gpus: job.gpus().saturating_mul(jobs),
            cpus: u64::from(job.cpus) * jobs,
            memory: job.memory() * jobs,
        }
    }
}

impl ops::AddAssign for Demand {
    fn add_assign(&mut self, other: Self) {
        self.jobs = self.jobs.saturating_add(other.jobs);
        self.gpus = self.gpus.saturating_add(other.gpus);
        self.cpus = self.cpus.saturating_add(other.cpus);
        self.memory += other.memory;
    }
}

#[derive(Clone, Debug, Default)]
pub struct Queue {
    /// Every job that is not pending, completing and suspended ones too.
    pub started: Vec<usize>,
    /// In the order that the scheduler tries them.
    pub pending: Vec<usize>,
    pub running_jobs: u64,
    pub pending_jobs: u64,
    /// Of the jobs that wait on Resources or Priority.
    pub demand: Demand,
    /// Of all pending jobs, by Slurm's reason.
    pub by_reason: BTreeMap<Name, Demand>,
}

impl Queue {
    /// `None` when the jobs are unknown.
    pub(super) fn new(analysis: &Analysis, partition: Option<&str>) -> Option<Self> {
        let jobs = analysis.snapshot.jobs.as_ref()?;
        let belongs = |index: &usize| partition.is_none_or(|name| jobs[*index].is_in(name));
        let started: Vec<usize> = (0..jobs.len())
            .filter(|&index| !jobs[index].is_pending())
            .filter(belongs)
            .collect();
        let mut queue = Self {
            running_jobs: started
                .iter()
                .filter(|&&index| jobs[index].is_running())
                .count() as u64,
            started,
            pending: analysis
                .queue_order()
                .iter()
                .copied()
                .filter(belongs)
                .collect(),
            ..Self::default()
        };
        for job in queue.pending.iter().map(|&index| &jobs[index]) {
            let demand = Demand::of(job);
            queue.pending_jobs += demand.jobs;
            *queue.by_reason.entry(job.reason_code().into()).or_default() += demand;
            if job.waits_for_resources() {
                queue.demand += demand;
            }
        }
        Some(queue)
    }
}

/// Jobs with a reservation go first, then by the partition's tier, then by priority, then by age.
pub(super) fn order(snapshot: &Snapshot) -> Vec<usize> {
    let jobs = snapshot.known_jobs();
    let tiers: HashMap<&str, u32> = snapshot
        .partitions
        .iter()
        .map(|p| (p.name.as_str(), p.priority_tier))
        .collect();
    let mut order: Vec<usize> = (0..jobs.len())
        .filter(|&index| jobs[index].is_pending())
        .collect();
    order.sort_by_cached_key(|&index| {
        let job = &jobs[index];
        let tier = job.partitions().filter_map(|name| tiers.get(name)).max();
        (
            job.priority == 0,
            job.reservation.is_none(),
            Reverse(tier),
            Reverse(job.priority),
            job.submitted,
            job.family_id(),
            job.id,
        )
    });
    order
}
