//! Which of a partition's nodes a job could use at all, their load aside.

use std::cmp::Reverse;

use super::{
    offer::{Offer, Shortfall},
    room::Room,
    shape::Shape,
};
use crate::{
    analysis::Analysis,
    cluster::{NodeIndex, PartitionIndex, UnavailableReason},
    model::{Name, NodeFlag, Request},
};

/// A node that could take part in a job, its load aside.
#[derive(Clone, Copy, Debug)]
pub struct Candidate {
    pub node: NodeIndex,
    /// CPUs that the job may not have although they are idle.
    pub withheld_cpus: u64,
    /// The most CPUs that it may have there.
    pub max_cpus: u64,
    /// It must be empty first: it is held for another user.
    pub held: bool,
}

impl Candidate {
    pub fn offer(
        &self,
        analysis: &Analysis,
        shape: &Shape,
        room: &Room,
    ) -> Result<Offer, Shortfall> {
        if self.held && !room.empty {
            return Err(Shortfall::Closed(UnavailableReason::HeldForUser));
        }
        let cpus = room
            .cpus
            .saturating_sub(if room.empty { 0 } else { self.withheld_cpus })
            .min(self.max_cpus);
        shape.offer(analysis.node(self.node), &Room { cpus, ..*room })
    }
}

#[derive(Debug, Default)]
pub struct Field {
    /// Open now, or once a reservation or the jobs on them end. In Slurm's order of preference.
    pub open: Vec<Candidate>,
    /// Down, drained and the like: nothing tells when they return.
    pub closed: Vec<(Candidate, UnavailableReason)>,
    /// Ruled out by the request itself.
    pub unsuitable: Vec<(NodeIndex, Shortfall)>,
}

impl Field {
    pub fn new(
        analysis: &Analysis,
        shape: &Shape,
        request: &Request,
        partition: Option<PartitionIndex>,
        user: Option<&Name>,
    ) -> Self {
        let snapshot = analysis.snapshot();
        let reservations = || snapshot.reservations.iter().flatten();
        let own = analysis.reservation_of(request);
        let confines = own.filter(|own| !own.has_flag("FLEX") && !own.has_flag("ANY_NODES"));
        let mut inside = confines.map(|own| analysis.cluster.nodes_in(own.nodes.as_ref()));
        inside.iter_mut().for_each(|nodes| nodes.sort_unstable());
        let others_cores = reservations()
            .filter(|other| other.active && Some(&other.name) != request.reservation.as_ref());
        let reserved_cores: Vec<&(Name, u32)> =
            others_cores.flat_map(|other| &other.cores).collect();
        let limits = partition.map(|index| analysis.cluster.partition(index));

        let mut field = Self::default();
        for &index in analysis.cluster.nodes_of(partition) {
            let node = analysis.node(index);
            let unlisted = shape.required.binary_search(&index).is_err()
                && shape.required.len() as u64 >= shape.max_nodes;
            let unsuitable = match () {
                () if unlisted || shape.excluded.binary_search(&index).is_ok() => {
                    Some(Shortfall::Excluded)
                }
                () if shape
                    .constraint
                    .as_ref()
                    .is_some_and(|constraint| !constraint.holds(&node.features)) =>
                {
                    Some(Shortfall::Feature)
                }
                () if inside
                    .as_ref()
                    .is_some_and(|nodes| nodes.binary_search(&index).is_err()) =>
                {
                    Some(Shortfall::OutsideReservation)
                }
                () => None,
            };
            if let Some(shortfall) = unsuitable {
                field.unsuitable.push((index, shortfall));
                continue;
            }
            let per_socket = limits
                .and_then(|limits| limits.max_cpus_per_socket)
                .map(|cpus| cpus.saturating_mul(node.sockets));
            let cap = limits
                .and_then(|limits| limits.max_cpus_per_node)
                .into_iter()
                .chain(per_socket)
                .min()
                .map_or(u64::MAX, u64::from);
            let cores: u64 = reserved_cores
                .iter()
                .filter(|entry| entry.0 == node.name)
                .map(|entry| u64::from(entry.1))
                .sum();
            // The cap is on all of the partition's jobs together.
            let left_under_cap = limits.filter(|_| cap < u64::MAX).map_or(cap, |limits| {
                let own = analysis
                    .cluster
                    .holdings(index)
                    .iter()
                    .filter(|holding| analysis.job(holding.job).is_in(&limits.name));
                cap.saturating_sub(own.map(|holding| holding.cpus).sum())
            });
            let shared_with_others = || {
                analysis
                    .cluster
                    .holdings(index)
                    .iter()
                    .any(|holding| Some(&analysis.job(holding.job).user) != user)
            };
            let candidate = Candidate {
                node: index,
                withheld_cpus: (cores * node.core_size())
                    .max(node.idle_cpus().saturating_sub(left_under_cap)),
                max_cpus: cap.min(
                    node.schedulable_cpus()
                        .saturating_sub(cores * node.core_size()),
                ),
                held: node.owner.as_ref().is_some_and(|owner| Some(owner) != user)
                    || node.mcs_label.is_some()
                    || (limits.is_some_and(|limits| limits.one_user_per_node)
                        && shared_with_others()),
            };
            // Without the list of reservations, nothing says when one ends.
            let flagged =
                node.state.has(NodeFlag::Reserved) || node.state.has(NodeFlag::Maintenance);
            match analysis.cluster.unavailable_reason(index) {
                Some(cause)
                    if !cause.is_temporary()
                        || (flagged && !reservations().any(|known| known.active)) =>
                {
                    field.closed.push((candidate, cause))
                }
                _ => field.open.push(candidate),
            }
        }
        // Slurm takes light nodes first, and boots a sleeping one only when it must. A job of unknown
        // memory is likeliest to fit where most is idle.
        field.open.sort_by_key(|candidate| {
            let node = analysis.node(candidate.node);
            (
                node.state.has(NodeFlag::PoweredDown),
                Reverse(shape.memory_unknown.then(|| node.idle_memory())),
                node.weight,
            )
        });
        field
    }
}
