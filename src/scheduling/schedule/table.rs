//! The timelines of all nodes, and what one job in the queue sees of them.

use super::{
    claim::{Claim, Claimant, QueuePosition},
    timeline::{JobEnd, NodeTimeline},
};
use crate::{
    cluster::{Cluster, JobIndex, NodeIndex, PerNode},
    model::{Backfill, Name, Time},
    scheduling::nodes::FreeResources,
};

/// What is to happen on every node. The simulation adds the waiting jobs to it in queue order.
#[derive(Debug)]
pub struct Schedule {
    timelines: PerNode<NodeTimeline>,
    /// The end of `bf_window`, where backfill's own table of claims ends.
    pub horizon: Time,
}

impl Schedule {
    /// The schedule of the running jobs and the reservations. `end_of` says when a running job ends.
    pub fn new(cluster: &Cluster, backfill: &Backfill, end_of: impl Fn(JobIndex) -> Time) -> Self {
        let window_end = cluster.now().plus(i64::from(backfill.window_minutes) * 60);
        let resolution = i64::from(backfill.resolution_seconds.max(1));
        let mut schedule = Self {
            timelines: cluster
                .nodes()
                .map(|(node, _)| NodeTimeline::new(cluster, node, &end_of))
                .collect(),
            horizon: window_end.plus(-window_end.epoch().rem_euclid(resolution)),
        };
        schedule.add_reservations(cluster);
        schedule
    }

    fn add_reservations(&mut self, cluster: &Cluster) {
        for (index, reservation) in cluster.reservations() {
            // A reservation of single cores leaves the rest of its nodes to other jobs.
            if !reservation.cores.is_empty() {
                continue;
            }
            let start = match reservation.start {
                _ if reservation.active => cluster.now(),
                Some(start) if start > cluster.now() => start,
                _ => continue,
            };
            for node in cluster.nodes_in(reservation.nodes.as_ref()) {
                self.add_claim(Claim {
                    by: Claimant::Reservation(index),
                    node,
                    start,
                    end: reservation.end.unwrap_or(Time::NEVER),
                    is_binding: true,
                    position: None,
                });
            }
        }
    }

    pub fn add_claim(&mut self, claim: Claim) {
        self.timelines[claim.node].add_claim(claim);
    }

    /// Adds a waiting job that starts on `node` in the next cycle, and holds its share until `end`.
    pub fn add_starting_job(&mut self, node: NodeIndex, end: JobEnd) {
        self.timelines[node].add_end(end);
    }

    /// All that is planned on `node`, in order of time.
    pub fn claims(&self, node: NodeIndex) -> &[Claim] {
        &self.timelines[node].claims
    }

    /// Which job frees what on `node`, in order of time.
    pub fn ends(&self, node: NodeIndex) -> &[JobEnd] {
        &self.timelines[node].ends
    }
}

/// A schedule as it binds one job: without the waiting jobs that are behind it, and without the
/// claim of its own reservation.
#[derive(Clone, Copy)]
pub struct ScheduleView<'a> {
    pub cluster: &'a Cluster,
    pub schedule: &'a Schedule,
    pub position: QueuePosition,
    pub reservation: Option<&'a Name>,
}

impl<'a> ScheduleView<'a> {
    /// Whether something at `position` comes before this job. Running jobs and reservations do.
    fn is_ahead(self, position: Option<QueuePosition>) -> bool {
        position.is_none_or(|position| position < self.position)
    }

    /// What the snapshot shows as free on `node`.
    pub fn free_as_observed(self, node: NodeIndex) -> &'a FreeResources {
        &self.schedule.timelines[node].free
    }

    /// What is free on `node` once the jobs ahead that can start at once have started.
    pub fn free(self, node: NodeIndex) -> FreeResources {
        let mut free = *self.free_as_observed(node);
        for starting in self.starting_jobs(node) {
            free.take(self.cluster.node(node), starting.frees);
        }
        free
    }

    /// The waiting jobs ahead that start on `node` in the next cycle.
    pub fn starting_jobs(self, node: NodeIndex) -> impl Iterator<Item = &'a JobEnd> {
        self.ends(node).filter(|end| end.position.is_some())
    }

    /// The ends of the jobs on `node`, in order of time.
    pub fn ends(self, node: NodeIndex) -> impl Iterator<Item = &'a JobEnd> {
        self.schedule
            .ends(node)
            .iter()
            .filter(move |end| self.is_ahead(end.position))
    }

    /// Whether `node` is empty after the last of its [`Self::ends`].
    pub fn empties(self, node: NodeIndex) -> bool {
        self.schedule.timelines[node].empties
    }

    /// The claims on `node` that the job has to keep clear of, in order of time.
    pub fn claims(self, node: NodeIndex) -> impl Iterator<Item = &'a Claim> {
        self.schedule
            .claims(node)
            .iter()
            .filter(move |claim| self.applies(claim))
    }

    fn applies(self, claim: &Claim) -> bool {
        if !self.is_ahead(claim.position) {
            return false;
        }
        let Some(own) = self.reservation else {
            return true;
        };
        match claim.by {
            Claimant::Reservation(index) => self.cluster.reservation(index).name != *own,
            // A job with a reservation is scheduled ahead of all jobs outside it.
            Claimant::Job(index) => self.cluster.job(index).reservation.as_ref() == Some(own),
        }
    }
}
