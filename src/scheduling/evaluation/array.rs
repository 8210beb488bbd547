//! How many tasks of an array start at once.

use std::collections::HashMap;

use super::{job::Evaluation, openings::Opening};
use crate::{
    cluster::NodeIndex,
    model::ArrayRequest,
    scheduling::{
        nodes::{Amounts, FreeResources, JobPart, amounts_for},
        outcome::{ArrayBound, ArrayStart},
        schedule::ScheduleView,
    },
};

/// No more tasks than this are placed one by one, which bounds the time that an answer takes.
const MAX_TASKS_PLACED: u64 = 100_000;

impl Evaluation<'_> {
    /// What the job holds on each of `nodes`.
    pub fn amounts_on(&self, nodes: &[NodeIndex]) -> impl Iterator<Item = (NodeIndex, Amounts)> {
        let shares = JobPart::spread(&self.resolved, nodes.len());
        nodes.iter().zip(shares).map(|(&node, share)| {
            (
                node,
                amounts_for(&self.resolved, self.cluster.node(node), share),
            )
        })
    }

    /// The tasks of `array` that start now, given that the first starts on `first_nodes`.
    pub(super) fn array_start(
        &self,
        schedule: ScheduleView,
        array: &ArrayRequest,
        first_nodes: &[NodeIndex],
    ) -> ArrayStart {
        let mut start = ArrayStart {
            tasks: array.count.into(),
            bound: None,
        };
        start.cap_at(
            array.throttle.map_or(u64::MAX, u64::from),
            ArrayBound::Throttle,
        );
        start.cap_at(
            self.tasks_allowed(schedule, first_nodes).max(1),
            ArrayBound::Limits,
        );
        start.cap_at(
            self.tasks_with_room(schedule, start.tasks).max(1),
            ArrayBound::Room,
        );
        start
    }

    /// Places up to `wanted` tasks one after another, and gives the number that found room.
    fn tasks_with_room(&self, schedule: ScheduleView, wanted: u64) -> u64 {
        let end = self.earliest_end();
        // The preferred nodes come last, where they are cheap to remove once they are full.
        let mut openings: Vec<Opening> = self
            .openings(schedule)
            .filter(|opening| opening.until >= end)
            .collect();
        openings.reverse();
        let mut free: HashMap<NodeIndex, FreeResources> = HashMap::new();
        for placed in 0..wanted.min(MAX_TASKS_PLACED) {
            let Some(nodes) = self.choose_among_first(openings.iter().rev().copied()) else {
                return placed;
            };
            let shares = JobPart::spread(&self.resolved, nodes.len());
            for ((node, amounts), share) in self.amounts_on(&nodes).zip(shares) {
                let left = free.entry(node).or_insert_with(|| schedule.free(node));
                left.take(self.cluster.node(node), amounts);
                for gres in self.resolved.gres.iter().filter(|gres| !gres.is_gpu()) {
                    left.take_other_gres(self.cluster.node(node), gres, share.count_of(gres));
                }
                self.renew_offer(&mut openings, node, left);
            }
        }
        wanted.min(MAX_TASKS_PLACED)
    }

    /// Sets the offer of `node` to what it can make with `free`, or takes it out of `openings`.
    fn renew_offer(&self, openings: &mut Vec<Opening>, node: NodeIndex, free: &FreeResources) {
        let Some(position) = openings
            .iter()
            .rposition(|opening| opening.candidate.node == node)
        else {
            return;
        };
        match openings[position].candidate.offer(
            self.cluster,
            &self.resolved,
            free,
            self.cluster.now(),
        ) {
            Ok(offer) => openings[position].offer = offer,
            Err(_) => _ = openings.remove(position),
        }
    }
}
