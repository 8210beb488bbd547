//! An outcome as Slurm's reason code, and as a line for the debug log.

use super::{
    outcome::{Obstacle, Outcome},
    request::Rejection,
    schedule::Claimant,
};
use crate::{
    cluster::Cluster,
    model::{EnforcePartLimits, Name},
};

impl Outcome {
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
}
