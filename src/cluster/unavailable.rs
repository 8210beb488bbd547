//! Why a node takes no new job.

use schemars::JsonSchema;
use serde::Serialize;

use super::index::{NodeIndex, PerNode};
use crate::model::{BaseState, Node, NodeFlag};

/// Why a node takes no new job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum UnavailableReason {
    Down,
    Drained,
    Draining,
    Failing,
    Invalid,
    NotResponding,
    Future,
    UnknownState,
    PoweringDown,
    Rebooting,
    Blocked,
    Maintenance,
    Reserved,
    HeldForUser,
    Completing,
    PartitionNotUp,
    NoPartition,
}

impl UnavailableReason {
    /// Whether the node comes back without an administrator: within moments, or at a time that
    /// the snapshot tells.
    pub fn is_temporary(self) -> bool {
        matches!(
            self,
            Self::Maintenance | Self::Reserved | Self::HeldForUser | Self::Completing
        )
    }

    /// The first reason that applies to `node`.
    fn of(node: &Node, is_in_active_reservation: bool) -> Option<Self> {
        let state = &node.state;
        let drain = if node.cpus_allocated > 0 {
            Self::Draining
        } else {
            Self::Drained
        };
        let is_reserved = state.has(NodeFlag::Reserved) || is_in_active_reservation;
        let is_held = node.owner.is_some() || node.mcs_label.is_some();
        let reasons = [
            // A cloud node passes through DOWN while it is scaled down, which is no fault.
            (state.has(NodeFlag::PoweringDown), Self::PoweringDown),
            (state.has(NodeFlag::Invalid), Self::Invalid),
            (state.has(NodeFlag::RebootIssued), Self::Rebooting),
            (state.base() == BaseState::Down, Self::Down),
            (state.has(NodeFlag::Drain), drain),
            (state.has(NodeFlag::Fail), Self::Failing),
            (state.has(NodeFlag::NotResponding), Self::NotResponding),
            (state.base() == BaseState::Future, Self::Future),
            (state.base() == BaseState::Other, Self::UnknownState),
            (state.has(NodeFlag::RebootRequested), Self::Rebooting),
            (state.has(NodeFlag::Blocked), Self::Blocked),
            (state.has(NodeFlag::Maintenance), Self::Maintenance),
            (is_reserved, Self::Reserved),
            (is_held, Self::HeldForUser),
            (state.has(NodeFlag::Completing), Self::Completing),
        ];
        let (_, reason) = reasons.into_iter().find(|(applies, _)| *applies)?;
        Some(reason)
    }
}

/// The reason of each node. `reserved` lists the nodes of the active reservations, because before
/// 21.08 only an idle node shows that it is reserved.
pub(super) fn of_every_node(
    nodes: &[Node],
    reserved: &[NodeIndex],
) -> PerNode<Option<UnavailableReason>> {
    let mut is_reserved = vec![false; nodes.len()];
    for node in reserved {
        is_reserved[node.0] = true;
    }
    nodes
        .iter()
        .zip(is_reserved)
        .map(|(node, is_reserved)| UnavailableReason::of(node, is_reserved))
        .collect()
}
