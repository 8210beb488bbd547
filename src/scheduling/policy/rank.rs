//! Which of two waiting jobs the scheduler tries first.

use std::cmp::Ordering;

use super::{preemption, terms::qos_of_job};
use crate::{
    cluster::Cluster,
    model::{Job, Qos, Time},
};

/// What decides a job's place in the queue.
#[derive(Clone, Copy, Debug)]
pub struct Rank<'a> {
    pub qos: Option<&'a Qos>,
    pub has_reservation: bool,
    pub tier: u32,
    pub priority: u32,
    pub submitted: Time,
    pub id: u32,
}

impl<'a> Rank<'a> {
    /// The rank of a job in the queue, in the highest tier among its partitions.
    pub fn of_job(cluster: &'a Cluster, job: &Job) -> Self {
        let tiers = cluster
            .partitions_of(job)
            .map(|index| cluster.partition(index).priority_tier);
        Self {
            qos: cluster
                .snapshot
                .policy
                .as_ref()
                .and_then(|policy| qos_of_job(policy, job)),
            has_reservation: job.reservation.is_some(),
            tier: tiers.max().unwrap_or(0),
            priority: job.priority,
            submitted: job.submitted.unwrap_or_default(),
            id: job.family_id(),
        }
    }

    /// Whether the scheduler tries this job before `other`. This follows `sort_job_queue2`. Since
    /// preemption is tested pair by pair, three jobs can each go before the next.
    pub fn goes_before(&self, other: &Self, cluster: &Cluster) -> bool {
        if self.may_preempt(other, cluster) {
            return true;
        }
        if other.may_preempt(self, cluster) {
            return false;
        }
        let order = (self.has_reservation.cmp(&other.has_reservation))
            .then(self.tier.cmp(&other.tier))
            .then(self.priority.cmp(&other.priority))
            .then(other.submitted.cmp(&self.submitted))
            .then(other.id.cmp(&self.id));
        order == Ordering::Greater
    }

    fn may_preempt(&self, other: &Self, cluster: &Cluster) -> bool {
        match (self.qos, other.qos) {
            (Some(own), Some(others)) => {
                preemption::qos_preempts(cluster, own, others, self.priority > other.priority)
            }
            _ => false,
        }
    }
}
