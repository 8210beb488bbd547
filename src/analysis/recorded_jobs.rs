//! The viewer's recent jobs in accounting, which outlast those that squeue still lists.

use std::collections::HashSet;

use crate::model::{Ending, Job, JobHistory, JobId, JobOutcome, PastJob, Snapshot};

const RECENT_SECONDS: i64 = 86_400;
/// How many jobs or arrays that have left the queue are listed.
const MOST_FAMILIES: usize = 10;
const MOST_RUNS: usize = 5000;

/// The last run of each of the viewer's latest jobs, and of each ended task of the arrays that are
/// still in the queue. The latest comes first.
pub fn latest<'a>(snapshot: &Snapshot, history: &'a JobHistory) -> Vec<&'a PastJob> {
    let Some(viewer) = &snapshot.viewer else {
        return Vec::new();
    };
    let queued = snapshot
        .known_jobs()
        .iter()
        .filter(|job| snapshot.is_mine(job));
    let queued: HashSet<u32> = queued.map(Job::family_id).collect();
    let mut families = HashSet::new();
    let mut seen = HashSet::new();
    let mut runs = Vec::new();
    for job in history
        .ended()
        .iter()
        .rev()
        .filter(|job| *job.user == viewer.user)
    {
        let is_recent = snapshot.taken.since(job.leaves_queue()) <= RECENT_SECONDS;
        let family = job.id.number;
        if is_recent && families.len() < MOST_FAMILIES && !queued.contains(&family) {
            families.insert(family);
        }
        let is_listed = queued.contains(&family) || families.contains(&family);
        if is_listed && seen.insert(job.id) && JobOutcome::of_state(&job.state).is_some() {
            runs.push(job);
        }
    }
    runs.truncate(MOST_RUNS);
    runs
}

/// The ids of [`latest`] that ran, with one of each job or array before any further task.
pub fn ids_to_ask_use_of(snapshot: &Snapshot, history: &JobHistory) -> Vec<JobId> {
    let runs = latest(snapshot, history)
        .into_iter()
        .filter(|job| job.start.is_some());
    let mut families = HashSet::new();
    let (firsts, further): (Vec<JobId>, Vec<JobId>) = runs
        .map(|job| job.id)
        .partition(|id| families.insert(id.number));
    [firsts, further].concat()
}

/// `job` as squeue listed it when it had just ended.
pub fn as_ended_row(job: &PastJob) -> Job {
    let ending = Ending {
        at: job.end,
        exit_code: (*job.state == "COMPLETED").then_some(0),
        ..Ending::default()
    };
    Job {
        ending: Some(Box::new(ending)),
        ..job.to_row()
    }
}
