//! An outcome, with what the job would run under and what is in doubt.

use std::ops::RangeInclusive;

use super::{
    outcome::{Outcome, Verdict},
    policy::{Terms, preemption::Risk},
    request::Rejection,
};
use crate::{
    cluster::{Cluster, PartitionIndex},
    model::{Name, Request, Time, TimeLimit},
};

/// An outcome, with the partition and the completed request that it is for.
#[derive(Clone, Debug, PartialEq)]
pub struct Judgement {
    /// `None` where the source names no partitions.
    pub partition: Option<PartitionIndex>,
    /// The account and the QOS that the job would run under, where they are known.
    pub account: Option<Name>,
    pub qos: Option<Name>,
    /// The reservation that it would run in: one that it names, or a `MAGNETIC` one.
    pub reservation: Option<Name>,
    /// The time limit that the job would get.
    pub time: TimeLimit,
    /// How many nodes the job may have.
    pub node_counts: RangeInclusive<u64>,
    pub outcome: Outcome,
    /// The reason code that Slurm would give.
    pub reason: Option<Name>,
    /// Whether the job could be preempted once it runs.
    pub risk: Option<Risk>,
    pub doubts: Doubts,
}

/// The parts of the policy that are unknown, and that could change an outcome.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Doubts {
    pub limits: bool,
    pub preemption: bool,
    /// The outcome would differ with another priority that the job may well get.
    pub priority: bool,
    /// Backfill, or its simulation, stops before it reaches the job.
    pub queue_depth: bool,
    /// The job starts now, unless backfill keeps its nodes in a plan that it does not publish.
    pub unpublished_plan: bool,
    /// The job starts now by preempting, unless a job ahead takes the room that this frees.
    pub freed_room: bool,
}

impl Judgement {
    /// The judgement of a request that Slurm's checks rule out.
    pub(super) fn rejected(
        cluster: &Cluster,
        request: &Request,
        partition: Option<PartitionIndex>,
        rejection: Rejection,
    ) -> Self {
        let record = partition.map(|index| cluster.partition(index));
        let user = cluster.snapshot.viewer.as_ref().map(|viewer| &viewer.user);
        let terms = Terms::of_request(cluster, request, user, record).unwrap_or_default();
        let time = match rejection {
            Rejection::DefaultTimeOverMaxTime { max_time, .. } => max_time,
            _ => request
                .time
                .or(record.and_then(|record| record.default_time.or(record.max_time)))
                .unwrap_or(TimeLimit::Unlimited),
        };
        let policy = cluster.snapshot.policy.as_ref();
        let default_account = policy
            .zip(user)
            .and_then(|(policy, user)| policy.default_account(user).cloned());
        let outcome = Outcome::Rejected(rejection);
        Self {
            partition,
            account: terms
                .account
                .or(request.account.clone())
                .or(default_account),
            qos: terms.qos_name.or(request.qos.clone()),
            reservation: None,
            time,
            node_counts: 1..=1,
            reason: outcome.slurm_reason(cluster, || false),
            outcome,
            risk: None,
            doubts: Doubts::default(),
        }
    }

    /// Whether the job's reservation is known to end before its time limit does.
    pub(super) fn outlasts_reservation(&self, cluster: &Cluster) -> bool {
        let index = self
            .reservation
            .as_ref()
            .and_then(|name| cluster.reservation_named(name));
        let (Some(index), Some(start)) = (index, self.outcome.expected_start()) else {
            return false;
        };
        let reservation = cluster.reservation(index);
        !reservation.has_flag("FLEX")
            && reservation
                .end
                .is_some_and(|end| end < self.time.end(start))
    }

    /// Orders judgements from the best to the worst.
    pub(super) fn sort_key(&self) -> (Verdict, Time, bool) {
        let start = self.outcome.expected_start().unwrap_or(Time::NEVER);
        (self.verdict(), start, !self.outcome.preempts().is_empty())
    }

    pub fn verdict(&self) -> Verdict {
        self.outcome.verdict()
    }
}
