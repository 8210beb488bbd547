//! What the sums of a partition need to know of each job.
//!
//! A job may wait in dozens of partitions. It is summed up once, and equal jobs share the result.

use foldhash::HashMap;

use super::need::{PerNodeNeed, TaskSize};
use crate::{
    cluster::{Cluster, Demand, JobIndex},
    model::{Job, Name},
};

/// The table that finds equal jobs is emptied when it has so many kinds.
const MOST_REMEMBERED: usize = 1000;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct JobKind {
    size: TaskSize,
    gpu_model: Option<Name>,
    /// Of the whole row, with every array task.
    pub demand: Demand,
    pub reason: Name,
    pub array_id: Option<u32>,
    pub is_running: bool,
    pub waits_for_resources: bool,
    /// What keeps the job from the usable GPUs, if it waits for such GPUs.
    pub kept_from_gpus_by: Option<Hindrance>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Hindrance {
    Room,
    Limit,
}

impl JobKind {
    fn of(job: &Job) -> Self {
        let size = TaskSize::of(job);
        // A job with a reservation waits for the reserved GPUs, which are not usable ones.
        let kept_from_gpus_by = if size.gpus == 0 || job.reservation.is_some() {
            None
        } else if job.is_planned_by_backfill() {
            Some(Hindrance::Room)
        } else if job.waits_for_limit() {
            Some(Hindrance::Limit)
        } else {
            None
        };
        Self {
            size,
            gpu_model: job.gpu_model().cloned(),
            demand: Demand::of(job),
            reason: job.reason_code().into(),
            array_id: job.array.as_ref().map(|array| array.job_id),
            is_running: job.is_running(),
            waits_for_resources: job.waits_for_resources(),
            kept_from_gpus_by,
        }
    }

    /// The job's need in a partition whose largest node has `most_gpus_on_a_node`.
    pub fn need(&self, most_gpus_on_a_node: u64) -> PerNodeNeed<'_> {
        self.size
            .per_node(self.gpu_model.as_ref(), most_gpus_on_a_node)
    }
}

#[derive(Debug)]
pub(super) struct JobKinds {
    kinds: Vec<JobKind>,
    /// For each job of the snapshot, the position of its kind.
    positions: Vec<usize>,
}

impl JobKinds {
    pub fn new(cluster: &Cluster) -> Self {
        let mut kinds = Vec::new();
        let mut known: HashMap<JobKind, usize> = HashMap::default();
        let mut positions = Vec::with_capacity(cluster.snapshot.known_jobs().len());
        for (_, job) in cluster.jobs() {
            let position = known.entry(JobKind::of(job)).or_insert_with_key(|kind| {
                kinds.push(kind.clone());
                kinds.len() - 1
            });
            positions.push(*position);
            // Where most jobs differ, this table would otherwise be as large as the list of kinds.
            if known.len() == MOST_REMEMBERED {
                known.clear();
            }
        }
        Self { kinds, positions }
    }

    pub fn get(&self, job: JobIndex) -> &JobKind {
        &self.kinds[self.positions[job.position()]]
    }

    pub fn of_each(&self, jobs: &[JobIndex]) -> impl Iterator<Item = &JobKind> {
        jobs.iter().map(|&job| self.get(job))
    }
}
