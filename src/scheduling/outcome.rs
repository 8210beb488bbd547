//! What an evaluation finds.

use schemars::JsonSchema;
use serde::Serialize;

use super::{
    nodes::ShortfallGroup,
    policy::{Breach, Relief, UseByUser},
    request::Rejection,
    schedule::{Claimant, Start},
};
use crate::{
    cluster::{JobIndex, NodeIndex, ReservationIndex},
    model::Time,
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
    pub holdings: Vec<UseByUser>,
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

    /// The nodes, grouped by what they lack.
    pub fn shortfalls(&self) -> &[ShortfallGroup] {
        match self {
            Self::Waits { shortfalls, .. } | Self::TooLarge { shortfalls } => shortfalls,
            _ => &[],
        }
    }
}
