//! The waiting jobs that may take the room which another job frees by preempting.
//!
//! Slurm ends the victims and then schedules anew, so the room goes to the first job that fits.

use super::job::Evaluation;
use crate::{
    cluster::NodeIndex,
    scheduling::{
        outcome::Immediate,
        schedule::{Ahead, QueueEntry, Schedule, ScheduleView},
    },
};

/// Only this many of the jobs ahead are tried, since each try searches a partition.
const MOST_RIVALS: usize = 8;

impl Evaluation<'_> {
    /// Whether `start` preempts, and one of the jobs `ahead` would fit into the room that this frees.
    pub fn may_lose_freed_room(
        &self,
        schedule: &Schedule,
        ahead: &Ahead,
        start: &Immediate,
    ) -> bool {
        if start.preempts.is_empty() {
            return false;
        }
        let preemptor = self.preemptor();
        let entries = self.view(schedule, ahead).entries_ahead();
        let rivals = entries.filter_map(|entry| self.rival_for(&start.nodes, entry));
        rivals.take(MOST_RIVALS).any(|rival| {
            let as_it_is = rival.view(schedule, &Ahead::Nobody);
            let without_victims = ScheduleView {
                preemptor: preemptor.as_ref(),
                ..as_it_is
            };
            !rival.fits_on_one_of(as_it_is, &start.nodes)
                && rival.fits_on_one_of(without_victims, &start.nodes)
        })
    }

    /// The job of `entry`, if it waits for resources in a partition that has one of `nodes`.
    fn rival_for(&self, nodes: &[NodeIndex], entry: &QueueEntry) -> Option<Self> {
        let cluster = self.cluster;
        let partition = entry.partition(cluster)?;
        let waits = entry.tasks_starting == 0 && cluster.job(entry.job).waits_for_resources();
        let is_within_reach = |&node: &NodeIndex| cluster.is_in_partition(node, partition);
        if !waits || !nodes.iter().any(is_within_reach) {
            return None;
        }
        Evaluation::of_waiting_job(cluster, entry.job, partition).ok()
    }

    /// Whether the job has room in `view`, and a part of that room is on one of `nodes`.
    fn fits_on_one_of(&self, view: ScheduleView, nodes: &[NodeIndex]) -> bool {
        let mut openings = self.openings(view);
        openings.any(|opening| nodes.contains(&opening.candidate.node))
            && self.choose_among_first(self.openings(view)).is_some()
    }
}
