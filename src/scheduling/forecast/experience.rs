//! What is learned from a history once, and then serves every forecast.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use super::{
    calibration::{Case, Unit},
    hindcast::Hindcast,
    pool::MOST_PLACED,
    run_times::RunTimeModel,
};
use crate::{
    cluster::Cluster,
    model::{JobHistory, Name, PastJob, SharedNames, Whose},
};

/// The effort of all hindcasts together. It takes about a tenth of a second.
const EFFORT: f64 = 3_000_000.0;

/// Partitions that share nodes, directly or through others, have the same number.
type Group = usize;

#[derive(Debug)]
pub struct Experience {
    pub history: Arc<JobHistory>,
    pub(super) run_times: RunTimeModel,
    pub(super) counts_gpus: bool,
    groups: HashMap<Name, Group>,
    cases: BTreeMap<(Group, Unit), Vec<Case>>,
}

impl Experience {
    /// Learns from `history`, and from the jobs that are still in the queue of `cluster`.
    pub fn new(history: Arc<JobHistory>, cluster: &Cluster) -> Self {
        let mut run_times = RunTimeModel::default();
        for job in history.ended() {
            run_times.learn(job);
        }
        let mut experience = Self {
            run_times,
            counts_gpus: history.counts_gpus(&cluster.snapshot),
            groups: groups_of(cluster),
            cases: BTreeMap::new(),
            history,
        };
        experience.cases = experience.hindcast(cluster);
        experience
    }

    /// The past cases of jobs that waited for `unit` on the nodes of `partition`.
    pub(super) fn cases(&self, partition: &str, unit: Unit) -> &[Case] {
        let cases = self
            .groups
            .get(partition)
            .and_then(|&group| self.cases.get(&(group, unit)));
        cases.map_or(&[], Vec::as_slice)
    }

    fn hindcast(&self, cluster: &Cluster) -> BTreeMap<(Group, Unit), Vec<Case>> {
        let queued = self.still_queued(cluster);
        let mut pools: BTreeMap<(Group, Unit), Vec<&PastJob>> = BTreeMap::new();
        for job in self.history.ended().iter().chain(&queued) {
            let partition = job.partition.split(',').next().unwrap_or_default();
            let Some(&group) = self.groups.get(partition) else {
                continue;
            };
            pools.entry((group, Unit::Cpus)).or_default().push(job);
            if job.gpus > 0 {
                pools.entry((group, Unit::Gpus)).or_default().push(job);
            }
        }
        let effort = EFFORT / pools.len().max(1) as f64;
        let mut cases = BTreeMap::new();
        for ((group, unit), mut jobs) in pools {
            jobs.sort_by_key(|job| (job.eligible, job.id));
            let hindcast = Hindcast {
                unit,
                jobs,
                coverage: self.history.coverage,
                effort,
            };
            cases.insert((group, unit), hindcast.run());
        }
        cases
    }

    /// The jobs that run, and the first of those that wait for resources.
    fn still_queued(&self, cluster: &Cluster) -> Vec<PastJob> {
        let running = cluster
            .started_in(None)
            .iter()
            .map(|&index| cluster.job(index));
        let waiting = cluster
            .queue_order()
            .iter()
            .map(|&index| cluster.job(index));
        let waiting = waiting
            .filter(|job| job.is_planned_by_backfill())
            .take(MOST_PLACED as usize);
        let mut names = SharedNames::default();
        let mut jobs = Vec::new();
        for job in running.filter(|job| job.holds_resources()).chain(waiting) {
            if self.history.coverage.whose == Whose::Own && !cluster.snapshot.is_mine(job) {
                continue;
            }
            let mut past = PastJob::of_queued(job, &mut names);
            if !self.counts_gpus {
                past.gpus = 0;
            }
            jobs.push(past);
        }
        jobs
    }
}

fn groups_of(cluster: &Cluster) -> HashMap<Name, Group> {
    let mut groups: HashMap<Name, Group> = HashMap::new();
    for (index, partition) in cluster.partitions() {
        groups.insert(partition.name.clone(), index.position());
    }
    for (_, node) in cluster.nodes() {
        let own: Vec<Group> = node
            .partitions
            .iter()
            .filter_map(|name| groups.get(name).copied())
            .collect();
        if own.iter().all(|group| *group == own[0]) {
            continue;
        }
        for group in groups.values_mut().filter(|group| own.contains(group)) {
            *group = own[0];
        }
    }
    groups
}
