//! What one job sees of the schedule.

use std::collections::{HashMap, HashSet};

use super::{
    claim::{Claim, Claimant},
    queue::{Ahead, MainScheduler, QueueEntry, QueuePosition},
    table::Schedule,
    timeline::JobEnd,
};
use crate::{
    cluster::{Cluster, JobIndex, NodeIndex},
    model::{Name, Time},
    scheduling::{
        nodes::{Amounts, FreeResources},
        policy::preemption::{Exposure, Mode, Preemptor},
    },
};

/// A schedule as it binds one job: without the waiting jobs that are behind it, the claims that
/// its own reservation overrides, and the running jobs that it may preempt.
#[derive(Clone, Copy)]
pub struct ScheduleView<'a> {
    pub cluster: &'a Cluster,
    pub schedule: &'a Schedule,
    pub ahead: &'a Ahead,
    pub reservation: Option<&'a Name>,
    pub preemptor: Option<&'a Preemptor<'a>>,
    /// The job also keeps clear of the claims that backfill may have made without publishing them.
    pub heeds_possible_claims: bool,
}

/// A running job that may be preempted.
pub struct Victim {
    pub job: JobIndex,
    pub exposure: Exposure,
    /// What it would free on one node.
    frees: Amounts,
}

impl<'a> ScheduleView<'a> {
    /// Whether something at `position` comes before this job. Running jobs and reservations do.
    fn is_ahead(self, position: Option<QueuePosition>) -> bool {
        position.is_none_or(|position| self.ahead.includes(position))
    }

    pub fn entries_ahead(self) -> impl Iterator<Item = &'a QueueEntry> {
        let entries = self.schedule.queue().iter().enumerate();
        entries.filter_map(move |(position, entry)| {
            self.ahead
                .includes(QueuePosition(position))
                .then_some(entry)
        })
    }

    /// The jobs ahead that start in the next cycle, once for each task.
    pub fn tasks_starting(self) -> Vec<JobIndex> {
        let tasks = self
            .entries_ahead()
            .map(|entry| std::iter::repeat_n(entry.job, entry.tasks_starting as usize));
        tasks.flatten().collect()
    }

    /// The nodes that the main scheduler keeps for the jobs ahead, each with the first such job.
    /// This follows `_schedule`.
    pub fn withheld_nodes(self) -> HashMap<NodeIndex, JobIndex> {
        let mut withheld = HashMap::new();
        let mut failed_partitions = HashSet::new();
        for entry in self.entries_ahead() {
            if entry.main_scheduler == MainScheduler::GoesOn {
                continue;
            }
            let job = self.cluster.job(entry.job);
            let Some(partition) = entry.partition(self.cluster) else {
                continue;
            };
            let own_nodes = self.cluster.nodes_of(Some(partition));
            let is_tried = || own_nodes.iter().any(|node| !withheld.contains_key(node));
            if entry.main_scheduler == MainScheduler::Stops && is_tried() {
                for (node, _) in self.cluster.nodes() {
                    withheld.entry(node).or_insert(entry.job);
                }
                break;
            }
            // A job with a reservation holds back only the other jobs in that reservation.
            if job.reservation.as_ref() != self.reservation {
                continue;
            }
            let mut nodes = self.cluster.nodes_in(job.required_nodes.as_ref());
            if nodes.len() < job.node_count.max(1) as usize && failed_partitions.insert(partition) {
                nodes.extend(own_nodes);
            }
            for node in nodes {
                withheld.entry(node).or_insert(entry.job);
            }
        }
        withheld
    }

    /// Whether the main scheduler passes by the job that makes `claim`. The claim then binds only backfill.
    pub fn is_passed_by(self, claim: &Claim) -> bool {
        claim.position.is_some_and(|position| {
            let entry = &self.schedule.queue()[position.0];
            entry.main_scheduler == MainScheduler::GoesOn
                && self.cluster.job(entry.job).required_nodes.is_none()
        })
    }

    /// What the snapshot shows as free on `node`.
    pub fn free_as_observed(self, node: NodeIndex) -> &'a FreeResources {
        &self.schedule.timeline(node).free
    }

    /// What is free on `node` once its victims are gone and the jobs ahead that can start at once
    /// have started.
    pub fn free(self, index: NodeIndex) -> FreeResources {
        let node = self.cluster.node(index);
        let mut free = *self.free_as_observed(index);
        if let Some(preemptor) = self.preemptor {
            let mut jobs_gone = 0;
            for victim in self.victims(index) {
                free.give_back(node, victim.frees);
                jobs_gone += usize::from(victim.exposure.mode != Mode::Suspend);
            }
            if jobs_gone > 0
                && jobs_gone == self.cluster.holdings(index).len()
                && self.empties(index)
            {
                free = FreeResources::when_empty(node);
            }
            if preemptor.has_gang_sharing {
                free.cpus = free.cpus.max(self.cpus_with_sharing(preemptor, index));
            }
        }
        for starting in self.starting_jobs(index) {
            free.take(node, starting.frees);
        }
        free
    }

    /// The CPUs of `node` that are idle, or held by a job that `preemptor` may preempt or share them with.
    fn cpus_with_sharing(self, preemptor: &Preemptor, node: NodeIndex) -> u64 {
        let mut cpus = self.cluster.node(node).schedulable_cpus();
        for holding in self.cluster.holdings_with_suspended(node) {
            let job = self.cluster.job(holding.job);
            if preemptor.may_share_cpus_of(job) || preemptor.may_preempt(job).is_some() {
                continue;
            }
            // Under gang scheduling a suspended job keeps its CPUs, which its holding does not count.
            let even_share = job.cpus / job.node_count.max(1);
            cpus = cpus.saturating_sub(holding.cpus.max(even_share.into()));
        }
        cpus
    }

    /// The running jobs on `node` that the job may preempt.
    pub fn victims(self, node: NodeIndex) -> impl Iterator<Item = Victim> {
        self.schedule
            .ends(node)
            .iter()
            .filter_map(move |end| self.victim(end))
    }

    fn victim(self, end: &JobEnd) -> Option<Victim> {
        let (victim, safe_until) = self.victim_after_exempt_time(end)?;
        (safe_until <= self.cluster.now()).then_some(victim)
    }

    /// The job of `end` as a victim, and the time from which it may be preempted.
    fn victim_after_exempt_time(self, end: &JobEnd) -> Option<(Victim, Time)> {
        let job = self.cluster.job(end.job);
        let exposure = self.preemptor?.may_preempt_after_exempt_time(job)?;
        let frees = match exposure.mode {
            Mode::Cancel | Mode::Requeue => end.frees,
            Mode::Suspend => Amounts {
                cpus: end.frees.cpus,
                ..Amounts::default()
            },
        };
        let victim = Victim {
            job: end.job,
            exposure,
            frees,
        };
        Some((victim, exposure.safe_until(job.start?)))
    }

    /// The waiting jobs ahead that start on `node` in the next cycle.
    pub fn starting_jobs(self, node: NodeIndex) -> impl Iterator<Item = &'a JobEnd> {
        let ends = self.schedule.ends(node).iter();
        ends.filter(move |end| end.position.is_some() && self.is_ahead(end.position))
    }

    /// Fills `ends` with the times at which the jobs on `node` end or can be preempted, in order. Each
    /// has what it frees beyond [`Self::free`].
    pub fn list_ends(self, node: NodeIndex, ends: &mut Vec<JobEnd>) {
        ends.clear();
        for end in self.schedule.ends(node) {
            if !self.is_ahead(end.position) {
                continue;
            }
            let end = &self.without_shared_cpus(end);
            let Some((victim, safe_until)) = self.victim_after_exempt_time(end) else {
                ends.push(*end);
                continue;
            };
            if safe_until > self.cluster.now() {
                let preempted_at = safe_until.plus(victim.exposure.grace_seconds.into());
                ends.push(JobEnd {
                    at: preempted_at.min(end.at),
                    frees: victim.frees,
                    ..*end
                });
            }
            if victim.exposure.mode == Mode::Suspend {
                let frees = Amounts {
                    cpus: 0,
                    ..end.frees
                };
                ends.push(JobEnd { frees, ..*end });
            }
        }
        if self.preemptor.is_some() {
            ends.sort_by_key(|end| end.at);
        }
    }

    /// `end` without the CPUs that the job may share already.
    fn without_shared_cpus(self, end: &JobEnd) -> JobEnd {
        let mut end = *end;
        let shares = |preemptor: &Preemptor| preemptor.may_share_cpus_of(self.cluster.job(end.job));
        if end.position.is_none() && self.preemptor.is_some_and(shares) {
            end.frees.cpus = 0;
        }
        end
    }

    /// Whether `node` is empty after the last of its [`Self::list_ends`].
    pub fn empties(self, node: NodeIndex) -> bool {
        self.schedule.timeline(node).empties
    }

    /// The claims that the jobs ahead may have on `node`, if the job heeds those.
    pub fn possible_claims(self, node: NodeIndex) -> impl Iterator<Item = &'a Claim> {
        let claims: &[Claim] = if self.heeds_possible_claims {
            &self.schedule.timeline(node).possible_claims
        } else {
            &[]
        };
        claims
            .iter()
            .filter(move |claim| self.is_ahead(claim.position))
    }

    /// The claims on `node` that the job has to keep clear of, in order of time.
    pub fn claims(self, node: NodeIndex) -> impl Iterator<Item = &'a Claim> {
        let own = self
            .reservation
            .and_then(|name| self.cluster.reservation_named(name));
        let own = own.map(|index| self.cluster.reservation(index));
        self.schedule
            .claims(node)
            .iter()
            .filter(move |claim| match claim.by {
                Claimant::Reservation(index) => {
                    !own.is_some_and(|own| own.overrides(self.cluster.reservation(index)))
                }
                Claimant::Job(_) => self.is_ahead(claim.position),
            })
    }
}
