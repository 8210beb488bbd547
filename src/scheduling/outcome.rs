//! What an evaluation finds.

use std::ops::RangeInclusive;

use schemars::JsonSchema;
use serde::Serialize;

use super::{
    nodes::ShortfallGroup,
    request::Rejection,
    schedule::{Claimant, Start},
};
use crate::{
    cluster::{Cluster, JobIndex, NodeIndex, PartitionIndex, ReservationIndex},
    model::{Time, TimeLimit},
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
        start: Start,
        /// Other nodes have room for the job too, and Slurm may prefer those.
        has_choice: bool,
        /// What bounds the time limits that start now, if anything but the partition does.
        deadline: Option<Deadline>,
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
    Rejected(Rejection),
}

/// What keeps a job from starting now.
#[derive(Clone, Debug, PartialEq)]
pub enum Obstacle {
    /// The partition takes jobs but starts none.
    PartitionDown,
    NoRoom,
    /// `idle_nodes` have room, but a waiting job takes one of them before this job would end.
    JobAhead {
        deadline: Deadline<JobIndex>,
        idle_nodes: Vec<NodeIndex>,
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
            Self::TooLarge { .. } | Self::Rejected(_) => Verdict::Never,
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
            Self::Starts { start, .. }
            | Self::Waits {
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
                obstacle: Obstacle::JobAhead { idle_nodes, .. },
                ..
            } => idle_nodes,
            Self::Starts { start, .. }
            | Self::Waits {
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
            Obstacle::PartitionDown | Obstacle::NoRoom => None,
        }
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
            Self::Rejected(rejection) => format!("rejected by {rejection:?}"),
            Self::TooLarge { .. } => format!("too large for the empty nodes, which lack {lacks:?}"),
            Self::Waits { obstacle, .. } => match obstacle {
                Obstacle::NoRoom => format!("no room on the nodes, which lack {lacks:?}"),
                Obstacle::PartitionDown => "the partition is down".to_owned(),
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
            Self::Starts { .. } | Self::Rejected(_) => &[],
        }
    }
}

/// An outcome, with the partition and the completed request that it is for.
#[derive(Clone, Debug, PartialEq)]
pub struct Judgement {
    /// `None` where the source names no partitions.
    pub partition: Option<PartitionIndex>,
    /// The time limit that the job would get.
    pub time: TimeLimit,
    /// How many nodes the job may have.
    pub node_counts: RangeInclusive<u64>,
    pub outcome: Outcome,
}

impl Judgement {
    pub fn verdict(&self) -> Verdict {
        self.outcome.verdict()
    }
}
