//! What the known reservations mean for each node.

use std::collections::HashMap;

use super::index::{NodeIndex, PerNode, ReservationIndex};
use crate::model::{Name, Node, NodeFlag, Reservation, Snapshot};

/// The cores and GPUs that a reservation of single cores has on one node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ReservedPart {
    pub reservation: ReservationIndex,
    pub cpus: u64,
    /// Slurm prints only a reservation's total, so this is an even share of it.
    pub gpus: u64,
}

/// How the known reservations cover one node now.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Coverage {
    /// The CPUs that active reservations have on it.
    cpus: u64,
    /// A reservation that is active or that floats has the node, which is why Slurm flags it.
    explains_reserved_flag: bool,
    explains_maintenance_flag: bool,
}

impl Coverage {
    /// Whether Slurm flags `node` for a reservation that is not known, as under `PrivateData`.
    pub fn has_unknown_reservation(self, node: &Node) -> bool {
        (node.state.has(NodeFlag::Reserved) && !self.explains_reserved_flag)
            || (node.state.has(NodeFlag::Maintenance) && !self.explains_maintenance_flag)
    }

    /// Whether reservations leave nothing of `node` to other jobs.
    pub fn closes(self, node: &Node) -> bool {
        self.cpus >= node.schedulable_cpus().max(1) || self.has_unknown_reservation(node)
    }
}

#[derive(Debug)]
pub(super) struct ReservedNodes {
    pub coverage: PerNode<Coverage>,
    /// Also those of reservations that have yet to begin.
    pub parts: HashMap<NodeIndex, Vec<ReservedPart>>,
}

impl ReservedNodes {
    /// `nodes_in` looks up a hostlist.
    pub fn new(snapshot: &Snapshot, nodes_in: impl Fn(Option<&Name>) -> Vec<NodeIndex>) -> Self {
        let mut reserved = Self {
            coverage: snapshot.nodes.iter().map(|_| Coverage::default()).collect(),
            parts: HashMap::new(),
        };
        let reservations = snapshot.reservations.iter().flatten();
        for (index, reservation) in (0..).map(ReservationIndex).zip(reservations) {
            for (name, cores) in &reservation.cores {
                for node in nodes_in(Some(name)) {
                    let part = ReservedPart {
                        reservation: index,
                        cpus: u64::from(*cores) * snapshot.nodes[node.0].core_size(),
                        gpus: reservation.gpus.div_ceil(reservation.cores.len() as u64),
                    };
                    reserved.parts.entry(node).or_default().push(part);
                    reserved.cover(node, reservation, part.cpus);
                }
            }
            if !reservation.is_of_cores() && (reservation.active || reservation.floats()) {
                for node in nodes_in(reservation.nodes.as_ref()) {
                    reserved.cover(node, reservation, u64::MAX);
                }
            }
        }
        reserved
    }

    /// Notes that `reservation` has `cpus` of `node`. As in `set_node_maint_mode`, a floating one
    /// flags its nodes although it has not begun.
    fn cover(&mut self, node: NodeIndex, reservation: &Reservation, cpus: u64) {
        let coverage = &mut self.coverage[node];
        if reservation.active {
            coverage.cpus = coverage.cpus.saturating_add(cpus);
        }
        if reservation.active || reservation.floats() {
            coverage.explains_reserved_flag = true;
            coverage.explains_maintenance_flag |= reservation.has_flag("MAINT");
        }
    }
}
