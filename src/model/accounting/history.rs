//! The newest of a cluster's past jobs, and which stretch of time they cover.

use std::collections::{HashMap, HashSet};

use super::{
    past_job::{JobId, PastJob, SharedNames},
    used::Used,
};
use crate::model::{Pseudonyms, Snapshot, Time};

/// Whose jobs a history has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Whose {
    /// Neither slurmdbd nor the saved output says.
    #[default]
    Unknown,
    Everyones,
    /// Everyone's, although PrivateData hides them from most users.
    EveryonesByPrivilege,
    /// PrivateData or the config leaves out other users' jobs.
    Own,
}

/// A history has every job that ended from `since` to `until`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Coverage {
    pub since: Time,
    pub until: Time,
    pub whose: Whose,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct JobHistory {
    /// After [`Self::tidy`] they are in order of their ends, with those that have none last.
    pub jobs: Vec<PastJob>,
    /// Known for a few jobs only, since it takes the records of their steps.
    pub used: HashMap<JobId, Used>,
    pub coverage: Coverage,
    /// How many records of the saved output could not be read.
    pub skipped: u64,
}

impl JobHistory {
    /// Puts the jobs in order, drops those that are listed twice, and keeps the newest `most_jobs`.
    pub fn tidy(&mut self, most_jobs: usize) {
        self.jobs
            .sort_unstable_by_key(|job| (job.leaves_queue(), job.id, job.start));
        self.jobs
            .dedup_by_key(|job| (job.leaves_queue(), job.id, job.start));
        let excess = self.jobs.len().saturating_sub(most_jobs);
        if excess > 0 {
            let last_dropped = self.jobs[excess - 1].end.unwrap_or(self.coverage.until);
            self.coverage.since = self.coverage.since.max(last_dropped);
            self.drop_oldest(excess);
        }
    }

    /// Drops the jobs that ended before `time`. The jobs must be in order.
    pub fn forget_before(&mut self, time: Time) {
        self.coverage.since = self.coverage.since.max(time);
        self.drop_oldest(self.jobs.partition_point(|job| job.leaves_queue() < time));
    }

    fn drop_oldest(&mut self, count: usize) {
        self.jobs.drain(..count);
        if !self.used.is_empty() {
            let kept: HashSet<JobId> = self.jobs.iter().map(|job| job.id).collect();
            self.used.retain(|id, _| kept.contains(id));
        }
    }

    /// Drops the jobs of every user but `user`.
    pub fn keep_only(&mut self, user: &str) {
        self.jobs.retain(|job| *job.user == user);
        self.coverage.whose = Whose::Own;
    }

    /// The jobs that have ended, the oldest first.
    pub fn ended(&self) -> &[PastJob] {
        &self.jobs[..self.jobs.partition_point(|job| job.end.is_some())]
    }

    /// Whether the jobs' records count GPUs, which takes `gres/gpu` in `AccountingStorageTRES`.
    pub fn counts_gpus(&self, snapshot: &Snapshot) -> bool {
        let settings = snapshot.settings.as_ref();
        let accounted = settings.and_then(|settings| settings.accounted_tres.as_ref());
        accounted.is_some_and(|names| names.iter().any(|name| name == "gres/gpu"))
            || self.jobs.iter().any(|job| job.gpus > 0)
    }

    pub fn hide_names(&mut self, pseudonyms: &mut Pseudonyms) {
        let mut names = SharedNames::default();
        for job in &mut self.jobs {
            job.name = names.get(&pseudonyms.job(&job.name));
            job.user = names.get(&pseudonyms.user(&job.user));
            job.account = names.get(&pseudonyms.list(&job.account, Pseudonyms::group));
        }
    }
}
