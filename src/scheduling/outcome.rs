//! What an evaluation finds.

use std::ops::RangeInclusive;

use schemars::JsonSchema;
use serde::Serialize;

use super::{
    nodes::ShortfallGroup,
    policy::{Breach, Holding, Relief, Terms, preemption::Risk},
    request::Rejection,
    schedule::{Claimant, Start},
};
use crate::{
    cluster::{Cluster, JobIndex, NodeIndex, PartitionIndex, ReservationIndex},
    model::{EnforcePartLimits, Name, Request, Time, TimeLimit},
};

/// Whether a job starts. The best verdict comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Now,
    BehindQueue,
    Later,
    Never,
}

/// What would become of a job in one partition.
#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    /// The job starts within a backfill cycle.
    Starts {
        start: Immediate,
        /// Other nodes have room for the job too, and Slurm may prefer those.
        has_choice: bool,
        /// What bounds the time limits that start now, if anything but the partition does.
        deadline: Option<Deadline>,
        /// The longest time limit that the job's limits allow, where they are stricter than the partition.
        minutes_within_limits: Option<u32>,
        /// For an array, how many of its tasks start.
        array: Option<ArrayStart>,
    },
    Waits {
        obstacle: Obstacle,
        /// `None` when nothing tells when the obstacle goes away.
        expected: Option<Start>,
        shortfalls: Vec<ShortfallGroup>,
    },
    /// The partition's nodes cannot hold the job even when they are empty.
    TooLarge {
        shortfalls: Vec<ShortfallGroup>,
    },
    /// The job is over a limit, and waiting in the queue does not help.
    OverLimit {
        limit: Box<AtLimit>,
        fate: Fate,
        /// The reason that Slurm gives, which can be that of another limit that it checks first.
        reason: String,
    },
    Rejected(Rejection),
}

/// A start within a backfill cycle.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Immediate {
    /// Now, or at the end of the grace time of the jobs that are preempted.
    pub at: Time,
    pub nodes: Vec<NodeIndex>,
    /// The running jobs that could be preempted for it. Slurm picks among them.
    pub preempts: Vec<JobIndex>,
}

/// How many tasks of an array start now.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ArrayStart {
    pub tasks: u64,
    /// What keeps the others waiting. `None` if all start.
    pub bound: Option<ArrayBound>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArrayBound {
    Throttle,
    Limits,
    Room,
}

impl ArrayStart {
    pub(super) fn cap_at(&mut self, tasks: u64, bound: ArrayBound) {
        if tasks < self.tasks {
            *self = Self {
                tasks,
                bound: Some(bound),
            };
        }
    }
}

/// A limit that a job is over, with who holds it and when it clears.
#[derive(Clone, Debug, PartialEq)]
pub struct AtLimit {
    pub breach: Breach,
    pub holdings: Vec<Holding>,
    pub relief: Option<Relief>,
}

/// What Slurm does with a job that is over a limit for good.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Refused,
    WaitsForEver,
}

/// What keeps a job from starting now.
#[derive(Clone, Debug, PartialEq)]
pub enum Obstacle {
    /// The partition takes jobs but starts none.
    PartitionDown,
    /// Other jobs hold too much of a limit or of a license.
    Limit(Box<AtLimit>),
    /// The owner's fair share is below the `UsageThreshold` of the job's QOS.
    UsageThreshold,
    /// The job's own reservation has not begun.
    OwnReservation,
    /// No listed node will do, but so many of the partition's are powered down and not listed.
    HiddenNodes(u64),
    NoRoom,
    /// `nodes` have room, but a waiting job takes one of them before this job would end.
    JobAhead {
        deadline: Deadline<JobIndex>,
        nodes: Vec<NodeIndex>,
    },
    /// There is room, but a reservation takes it before the job would end.
    Reservation(Deadline<ReservationIndex>),
}

/// The moment at which a job would have to be off a node, because `by` takes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Deadline<By = Claimant> {
    pub by: By,
    pub node: NodeIndex,
    pub at: Time,
    /// `at` comes from the simulation, and is not in Slurm's own plan.
    pub is_estimate: bool,
    /// The longest time limit that starts now and ends in time.
    pub safe_minutes: u32,
}

impl<By> Deadline<By> {
    /// The same deadline, with `by` as its cause.
    pub(super) fn set_by<Other>(self, by: Other) -> Deadline<Other> {
        Deadline {
            by,
            node: self.node,
            at: self.at,
            is_estimate: self.is_estimate,
            safe_minutes: self.safe_minutes,
        }
    }
}

impl Outcome {
    pub fn verdict(&self) -> Verdict {
        match self {
            Self::Starts { .. } => Verdict::Now,
            Self::Waits {
                obstacle: Obstacle::JobAhead { .. },
                ..
            } => Verdict::BehindQueue,
            Self::Waits { .. } => Verdict::Later,
            Self::TooLarge { .. } | Self::OverLimit { .. } | Self::Rejected(_) => Verdict::Never,
        }
    }

    pub fn obstacle(&self) -> Option<&Obstacle> {
        match self {
            Self::Waits { obstacle, .. } => Some(obstacle),
            _ => None,
        }
    }

    pub fn expected_start(&self) -> Option<Time> {
        match self {
            Self::Starts { start, .. } => Some(start.at),
            Self::Waits {
                expected: Some(start),
                ..
            } => Some(start.at),
            _ => None,
        }
    }

    /// The nodes that have room now, or else those on which the job is expected to start.
    pub fn nodes(&self) -> &[NodeIndex] {
        match self {
            Self::Waits {
                obstacle: Obstacle::JobAhead { nodes, .. },
                ..
            } => nodes,
            Self::Starts { start, .. } => &start.nodes,
            Self::Waits {
                expected: Some(start),
                ..
            } => &start.nodes,
            _ => &[],
        }
    }

    /// What bounds the time for which the job could have the resources that are idle now.
    pub fn deadline(&self) -> Option<Deadline> {
        if let Self::Starts { deadline, .. } = self {
            return *deadline;
        }
        match self.obstacle()? {
            Obstacle::JobAhead { deadline, .. } => {
                Some(deadline.set_by(Claimant::Job(deadline.by)))
            }
            Obstacle::Reservation(deadline) => {
                Some(deadline.set_by(Claimant::Reservation(deadline.by)))
            }
            _ => None,
        }
    }

    /// The longest time limit with which the job starts now, where anything but the partition bounds that.
    pub fn safe_minutes(&self) -> Option<u32> {
        let before_deadline = self.deadline().map(|deadline| deadline.safe_minutes);
        match self {
            Self::Starts {
                minutes_within_limits,
                ..
            } => [before_deadline, *minutes_within_limits]
                .into_iter()
                .flatten()
                .min(),
            Self::Waits {
                obstacle: Obstacle::JobAhead { .. },
                ..
            } => before_deadline,
            _ => None,
        }
    }

    /// The limit that the job is over.
    pub fn limit(&self) -> Option<&AtLimit> {
        match self {
            Self::OverLimit { limit, .. }
            | Self::Waits {
                obstacle: Obstacle::Limit(limit),
                ..
            } => Some(limit),
            _ => None,
        }
    }

    /// The running jobs that could be preempted for the job.
    pub fn preempts(&self) -> &[JobIndex] {
        match self {
            Self::Starts { start, .. } => &start.preempts,
            _ => &[],
        }
    }

    /// The reason that Slurm would give for the job. `is_behind_a_waiting_job` tells whether the main
    /// scheduler stops at an earlier job in its partition.
    pub(super) fn slurm_reason(
        &self,
        cluster: &Cluster,
        is_behind_a_waiting_job: impl Fn() -> bool,
    ) -> Option<Name> {
        let code = match self {
            Self::Starts { .. } | Self::TooLarge { .. } => return None,
            Self::OverLimit { reason, .. } => reason,
            Self::Rejected(rejection) => {
                let enforced = cluster.snapshot.settings.as_ref()?.enforce_part_limits?;
                let is_checked_later =
                    matches!(rejection, Rejection::DefaultTimeOverMaxTime { .. });
                if enforced != EnforcePartLimits::No && !is_checked_later {
                    return None;
                }
                rejection.reason_if_accepted()?
            }
            Self::Waits { obstacle, .. } => match obstacle {
                Obstacle::Limit(limit) => return Some(limit.breach.limit.reason().into()),
                Obstacle::PartitionDown => "PartitionDown",
                Obstacle::UsageThreshold => "QOSUsageThreshold",
                Obstacle::OwnReservation => "Reservation",
                Obstacle::HiddenNodes(_) => return None,
                _ if is_behind_a_waiting_job() => "Priority",
                Obstacle::Reservation(_) => "ReqNodeNotAvail",
                Obstacle::JobAhead { .. } | Obstacle::NoRoom => "Resources",
            },
        };
        Some(code.into())
    }

    /// The rule that decided this outcome, with its figures, for the debug log.
    pub(super) fn deciding_rule(&self, cluster: &Cluster) -> String {
        let lacks: Vec<_> = self
            .shortfalls()
            .iter()
            .map(|group| (group.nodes.len(), &group.shortfall))
            .collect();
        let rule = match self {
            Self::Starts { .. } => "enough nodes have room".to_owned(),
            Self::OverLimit { limit, .. } => format!("over a limit: {:?}", limit.breach),
            Self::Rejected(rejection) => format!("rejected by {rejection:?}"),
            Self::TooLarge { .. } => format!("too large for the empty nodes, which lack {lacks:?}"),
            Self::Waits { obstacle, .. } => match obstacle {
                Obstacle::NoRoom => format!("no room on the nodes, which lack {lacks:?}"),
                Obstacle::PartitionDown => "the partition is down".to_owned(),
                Obstacle::UsageThreshold => "below the usage threshold".to_owned(),
                Obstacle::OwnReservation => "its reservation has not begun".to_owned(),
                Obstacle::HiddenNodes(count) => format!("{count} nodes are not listed"),
                Obstacle::Limit(limit) => format!("at a limit: {:?}", limit.breach),
                Obstacle::JobAhead { .. } | Obstacle::Reservation(_) => {
                    "would not end in time".to_owned()
                }
            },
        };
        let Some(deadline) = self.deadline() else {
            return rule;
        };
        let by = match deadline.by {
            Claimant::Job(job) => format!("job {}", cluster.job(job).label()),
            Claimant::Reservation(index) => {
                format!("reservation {}", cluster.reservation(index).name)
            }
        };
        let node = &cluster.node(deadline.node).name;
        let seconds = deadline.at.since(cluster.now());
        format!("{rule}; {by} takes {node} in {seconds} s")
    }

    /// The nodes, grouped by what they lack.
    pub fn shortfalls(&self) -> &[ShortfallGroup] {
        match self {
            Self::Waits { shortfalls, .. } | Self::TooLarge { shortfalls } => shortfalls,
            _ => &[],
        }
    }
}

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
    pub(super) fn rank(&self) -> (Verdict, Time, bool) {
        let start = self.outcome.expected_start().unwrap_or(Time::NEVER);
        (self.verdict(), start, !self.outcome.preempts().is_empty())
    }

    pub fn verdict(&self) -> Verdict {
        self.outcome.verdict()
    }
}
