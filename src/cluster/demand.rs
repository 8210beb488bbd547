//! What a set of jobs holds or asks for.

use std::ops;

use crate::model::{Job, Mebibytes};

/// A number of jobs, with every array task counted, and their resources together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Demand {
    pub jobs: u64,
    pub gpus: u64,
    pub cpus: u64,
    pub memory: Mebibytes,
}

impl Demand {
    /// What one row of the queue asks for.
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
