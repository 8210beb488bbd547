//! Who holds, waits for and strands how much.

use std::{cmp::Reverse, collections::BTreeMap};

use schemars::JsonSchema;
use serde::Serialize;

use super::{culprits::Blame, queue::Queue, scope::Scope};
use crate::{
    cluster::{Cluster, Demand, JobIndex},
    model::{Job, JobState, Name},
};

/// What jobs are grouped by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum GroupBy {
    User,
    Account,
}

/// The jobs of one user or one account together.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Usage {
    /// `None` for jobs without an account.
    pub name: Option<Name>,
    /// Suspended jobs add their GPUs and memory, but do not count as jobs.
    pub holds: Demand,
    pub gpus_estimated: bool,
    /// What the jobs that wait on Resources or Priority ask for.
    pub waits_for: Demand,
    pub pending_jobs: u64,
    /// `None` where it is not known which GPUs are stranded.
    pub stranded_gpus: Option<f64>,
    pub stranded_gpus_estimated: bool,
}

impl Usage {
    /// The sums of `name` before any job is counted.
    pub fn without_jobs(name: Option<&Name>, blame: &Blame) -> Self {
        Self {
            name: name.cloned(),
            stranded_gpus: blame.is_known().then_some(0.0),
            ..Self::default()
        }
    }

    /// Counts one more row of the queue.
    pub fn add(&mut self, cluster: &Cluster, blame: &Blame, index: JobIndex) {
        let job = cluster.job(index);
        if job.holds_resources() {
            self.holds += cluster.size_of(job);
        } else if job.is_suspended() {
            self.holds += Demand {
                jobs: 0,
                cpus: 0,
                ..cluster.size_of(job)
            };
        } else if job.waits_for_resources() {
            self.waits_for += Demand::of(job);
        }
        // An exclusive job has every GPU of its nodes, and PrivateData may hide how many those are.
        let holds_hidden_nodes =
            job.exclusive && job.holds_resources() && cluster.snapshot.nodes.is_empty();
        self.gpus_estimated |= job.gpus_are_inferred() || holds_hidden_nodes;
        if job.is_pending() {
            self.pending_jobs += job.count();
        }
        if let (Some(stranded), Some(culprit)) = (&mut self.stranded_gpus, blame.part_of(index)) {
            *stranded += culprit.gpus;
            self.stranded_gpus_estimated |= culprit.estimated;
        }
    }
}

/// The jobs in `scope` that belong to `user`, or to anyone for `None`.
fn jobs_of<'a>(
    cluster: &'a Cluster,
    scope: &'a Scope,
    user: Option<&'a str>,
) -> impl Iterator<Item = (JobIndex, &'a Job)> {
    let indexes = scope.queue.iter().flat_map(Queue::jobs);
    indexes
        .map(|index| (index, cluster.job(index)))
        .filter(move |(_, job)| user.is_none_or(|user| job.user == user))
}

/// Sums the jobs in `scope`, or only those of `user`. The groups that hold most come first.
pub fn sum(
    cluster: &Cluster,
    blame: &Blame,
    scope: &Scope,
    group_by: GroupBy,
    user: Option<&str>,
) -> Vec<Usage> {
    let mut groups: BTreeMap<Option<&Name>, Usage> = BTreeMap::new();
    for (index, job) in jobs_of(cluster, scope, user) {
        let name = match group_by {
            GroupBy::User => Some(&job.user),
            GroupBy::Account => job.account.as_ref(),
        };
        let usage = groups
            .entry(name)
            .or_insert_with(|| Usage::without_jobs(name, blame));
        usage.add(cluster, blame, index);
    }
    let mut rows: Vec<Usage> = groups.into_values().collect();
    rows.sort_by_key(|row| Reverse((row.holds.gpus, row.holds.cpus, row.pending_jobs)));
    rows
}

/// How many jobs are in each state. Every array task counts.
pub type JobsByState<'a> = BTreeMap<&'a JobState, u64>;

/// Counts the jobs of `user` in `scope` by their name and their state.
pub fn count_by_name<'a>(
    cluster: &'a Cluster,
    scope: &'a Scope,
    user: &'a str,
) -> BTreeMap<&'a Name, JobsByState<'a>> {
    let mut counts: BTreeMap<&Name, JobsByState> = BTreeMap::new();
    for (_, job) in jobs_of(cluster, scope, Some(user)) {
        let by_state = counts.entry(&job.name).or_default();
        *by_state.entry(&job.state).or_default() += job.count();
    }
    counts
}
