//! Adds to the jobs that stranded GPUs how much of their memory they really used.

use std::collections::HashMap;

use super::archive::Archive;
use crate::{
    capacity::trend::MemoryUse,
    model::{JobHistory, JobId, PastJob},
};

/// The jobs that stranded GPUs in `partition`, the worst first.
pub fn ids(archive: &Archive, partition: Option<&str>) -> Vec<JobId> {
    let stranders = archive
        .track(partition)
        .into_iter()
        .flat_map(|track| &track.series.stranders);
    stranders
        .filter_map(|strander| JobId::parse(&strander.job))
        .collect()
}

pub fn fill_in(archive: &mut Archive, history: &JobHistory) {
    let with_use = history
        .ended()
        .iter()
        .filter(|job| history.used.contains_key(&job.id));
    let jobs: HashMap<JobId, &PastJob> = with_use.map(|job| (job.id, job)).collect();
    for strander in archive
        .tracks
        .values_mut()
        .flat_map(|track| &mut track.series.stranders)
    {
        // Slurm reuses ids, and a log may be of another cluster.
        if let Some(job) = JobId::parse(&strander.job).and_then(|id| jobs.get(&id))
            && *job.user == strander.user
            && *job.name == strander.name
            && let Some(used) = history.used[&job.id].memory
        {
            strander.memory = Some(MemoryUse {
                asked: job.memory,
                used,
            });
        }
    }
}
