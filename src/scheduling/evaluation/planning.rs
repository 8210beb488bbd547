//! What the simulation of backfill asks about a waiting job, behind everything in the schedule.

use super::{job::Evaluation, limits::Room};
use crate::{
    cluster::NodeIndex,
    model::{Name, Time},
    scheduling::{
        nodes::Candidate,
        policy::{Owner, Scope, preemption::Preemptor},
        schedule::{Ahead, Lookahead, Schedule, ScheduleView, Search, Start},
    },
};

/// What Slurm's published plan tells about the start of an array's task.
#[derive(Clone, Copy)]
pub struct StartBounds<'a> {
    pub not_before: Time,
    /// `None` allows any node.
    pub nodes: Option<&'a [NodeIndex]>,
}

impl<'a> Evaluation<'a> {
    fn view_from_the_back<'s>(
        &'s self,
        schedule: &'s Schedule,
        preemptor: Option<&'s Preemptor<'s>>,
    ) -> ScheduleView<'s> {
        ScheduleView {
            preemptor,
            ..self.view(schedule, &Ahead::Everybody)
        }
    }

    /// The first moment at which the job fits, if its limits allow it to start at all now. As in
    /// Slurm, a job that is over a limit is not planned.
    pub fn earliest_start(&self, schedule: &Schedule) -> Option<Start> {
        let bounds = StartBounds {
            not_before: self.cluster.now(),
            nodes: None,
        };
        self.earliest_start_within(schedule, bounds)
    }

    /// Like [`Self::earliest_start`], for a start within `bounds`.
    pub fn earliest_start_within(&self, schedule: &Schedule, bounds: StartBounds) -> Option<Start> {
        let preemptor = self.preemptor();
        let view = self.view_from_the_back(schedule, preemptor.as_ref());
        let not_before = match self.cluster.snapshot.backfill() {
            Some(_) => bounds.not_before,
            None => self.first_turn(view)?.max(bounds.not_before),
        };
        let start = match bounds.nodes {
            None => self.search(view, Lookahead::WholeQueue, not_before)?,
            Some(nodes) => {
                let mut candidates: Vec<Candidate> = self.candidates.available.clone();
                candidates.retain(|candidate| nodes.contains(&candidate.node));
                self.search_among(&candidates, view, Lookahead::WholeQueue, not_before)?
            }
        };
        let room = if start.at <= self.cluster.now() {
            Room::Now
        } else {
            Room::Later
        };
        self.is_within_limits(view, &start.nodes, room)
            .then_some(start)
    }

    /// Each node that could take a part of the job, with the first moment at which it could.
    pub fn first_room_by_node(&self, schedule: &Schedule) -> Vec<(NodeIndex, Time)> {
        let preemptor = self.preemptor();
        let search = Search {
            schedule: self.view_from_the_back(schedule, preemptor.as_ref()),
            job: &self.resolved,
            candidates: &self.candidates.available,
            not_before: self.cluster.now(),
            lookahead: Lookahead::BackfillWindow,
        };
        search.first_room_by_node()
    }

    /// Whether the job is over a limit that is known, wherever it runs.
    pub fn is_over_a_limit(&self, schedule: &Schedule) -> bool {
        let view = self.view_from_the_back(schedule, None);
        !self.is_within_limits(view, &self.first_candidates(), Room::Later)
    }

    /// The QOS whose other jobs backfill puts off for this one under `assoc_limit_stop`.
    /// `_attempt_backfill` sets a QOS's `blocked_until` when a job has room now, and only a `Grp`
    /// limit of that QOS on a TRES keeps it from starting.
    pub fn qos_blocked_in_backfill(&self, schedule: &Schedule) -> Option<Name> {
        let preemptor = self.preemptor();
        let view = self.view_from_the_back(schedule, preemptor.as_ref());
        if !self.is_seen_by_backfill(view) {
            return None;
        }
        let nodes = self.choose_among_first(self.openings(view))?;
        let breach = self.first_breach(view, &nodes)?;
        // `get_node_cnts` turns away a job of too many nodes before backfill tries to start it.
        let is_tried = !(breach.limit.counts_nodes() && breach.is_permanent);
        let is_on_group_tres =
            breach.limit.scope == Scope::Group && breach.limit.resource.is_some();
        match breach.limit.owner {
            Owner::Qos(name) if is_tried && is_on_group_tres => Some(name),
            _ => None,
        }
    }
}
