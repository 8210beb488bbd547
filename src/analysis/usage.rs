//! Who holds, waits for and strands how much.

use std::{cmp::Reverse, collections::BTreeMap};

use super::{Analysis, Demand, Scope};
use crate::model::{Job, JobState, Name};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum By {
    User,
    Account,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Usage {
    /// `None` for jobs without an account.
    pub name: Option<Name>,
    /// Suspended jobs add their GPUs and memory, but do not count as jobs.
    pub holds: Demand,
    pub gpus_estimated: bool,
    /// Of the jobs that wait on Resources or Priority.
    pub waits_for: Demand,
    pub pending_jobs: u64,
    pub stranded_gpus: f64,
    pub estimated: bool,
}

impl Analysis {
    /// What a job has or asks for. A running exclusive job has every GPU of its nodes.
    pub fn size_of(&self, job: &Job) -> Demand {
        let mut size = Demand::of(job);
        if job.exclusive && (job.holds_resources() || job.is_suspended()) {
            let nodes = self.nodes_in(job.nodes.as_ref());
            size.gpus = size.gpus.max(
                nodes
                    .into_iter()
                    .map(|node| self.snapshot.nodes[node].gpu_count())
                    .sum(),
            );
        } else if job.gpus_are_inferred() {
            let nodes = self.nodes_in(job.nodes.as_ref());
            // One partition's document may lack some of the job's nodes.
            if nodes.len() as u64 >= u64::from(job.node_count.max(1)) {
                let holdings = nodes
                    .into_iter()
                    .flat_map(|node| self.holdings_with_suspended(node));
                size.gpus = holdings
                    .filter(|held| self.job(held.job).id == job.id)
                    .map(|held| held.gpus)
                    .sum();
            }
        }
        size
    }
}

fn jobs_of<'a>(
    analysis: &'a Analysis,
    scope: &'a Scope,
    user: Option<&'a str>,
) -> impl Iterator<Item = (usize, &'a Job)> {
    let indexes = scope
        .queue
        .iter()
        .flat_map(|queue| queue.started.iter().chain(&queue.pending));
    indexes
        .map(|&index| (index, analysis.job(index)))
        .filter(move |(_, job)| user.is_none_or(|user| job.user == user))
}

/// Those who hold most come first.
pub fn by(analysis: &Analysis, scope: &Scope, by: By, user: Option<&str>) -> Vec<Usage> {
    let mut rows: BTreeMap<Option<&Name>, Usage> = BTreeMap::new();
    for (index, job) in jobs_of(analysis, scope, user) {
        let name = if by == By::User {
            Some(&job.user)
        } else {
            job.account.as_ref()
        };
        let row = rows.entry(name).or_insert_with(|| Usage {
            name: name.cloned(),
            ..Usage::default()
        });
        if job.holds_resources() {
            row.holds += analysis.size_of(job);
        } else if job.is_suspended() {
            row.holds += Demand {
                jobs: 0,
                cpus: 0,
                ..analysis.size_of(job)
            };
        } else if job.waits_for_resources() {
            row.waits_for += Demand::of(job);
        }
        row.gpus_estimated |= job.gpus_are_inferred();
        row.pending_jobs += if job.is_pending() { job.count() } else { 0 };
        if let Some(culprit) = analysis.blame().of_job(index) {
            row.stranded_gpus += culprit.gpus;
            row.estimated |= culprit.estimated;
        }
    }
    let mut rows: Vec<Usage> = rows.into_values().collect();
    rows.sort_by_key(|row| Reverse((row.holds.gpus, row.holds.cpus, row.pending_jobs)));
    rows
}

/// A user's jobs counted by name and state, every array task as one.
pub fn by_name<'a>(
    analysis: &'a Analysis,
    scope: &'a Scope,
    user: &'a str,
) -> BTreeMap<&'a Name, BTreeMap<&'a JobState, u64>> {
    let mut counts: BTreeMap<&Name, BTreeMap<&JobState, u64>> = BTreeMap::new();
    for (_, job) in jobs_of(analysis, scope, Some(user)) {
        *counts
            .entry(&job.name)
            .or_default()
            .entry(&job.state)
            .or_default() += job.count();
    }
    counts
}
