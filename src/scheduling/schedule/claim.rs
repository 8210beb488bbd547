//! A node that is set aside, for a time, for a waiting job or a reservation.

use super::queue::QueuePosition;
use crate::{
    cluster::{Cluster, JobIndex, NodeIndex, ReservationIndex},
    model::Time,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Claimant {
    Job(JobIndex),
    Reservation(ReservationIndex),
}

/// A whole node from `start` to `end`. As in Slurm's backfill, even a job of one CPU claims all of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Claim {
    pub by: Claimant,
    pub node: NodeIndex,
    pub start: Time,
    pub end: Time,
    /// Whether it keeps other jobs off the node. The claim of a job that backfill has not planned,
    /// or has planned beyond `bf_window`, serves only to forecast.
    pub is_binding: bool,
    /// Where the job is in the queue. `None` for a reservation.
    pub(in crate::scheduling) position: Option<QueuePosition>,
}

impl Claim {
    pub fn is_by_job(&self) -> bool {
        matches!(self.by, Claimant::Job(_))
    }

    /// Whether the claim comes from the simulation, and is not in Slurm's own plan.
    pub fn is_estimate(&self, cluster: &Cluster) -> bool {
        let Claimant::Job(index) = self.by else {
            return false;
        };
        let job = cluster.job(index);
        let published_start = job.start.map(|start| start.max(cluster.now()));
        published_start != Some(self.start)
            || !cluster
                .nodes_in(job.planned_nodes.as_ref())
                .contains(&self.node)
    }
}
