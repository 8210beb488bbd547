//! Why a node takes no new job.

use schemars::JsonSchema;
use serde::Serialize;

use super::{
    index::{NodeIndex, PerNode},
    reserved::Coverage,
};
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
    fn of(node: &Node, coverage: Coverage) -> Option<Self> {
        let state = &node.state;
        let drain = if node.cpus_allocated > 0 {
            Self::Draining
        } else {
            Self::Drained
        };
        let is_reserved = coverage.closes(node);
        // A node does not answer while it boots, and takes jobs all the same.
        let is_silent = state.has(NodeFlag::NotResponding) && !state.has(NodeFlag::PoweringUp);
        let is_held = node.owner.is_some() || node.mcs_label.is_some();
        let reasons = [
            // A cloud node passes through DOWN while it is scaled down, which is no fault.
            (state.has(NodeFlag::PoweringDown), Self::PoweringDown),
            (state.has(NodeFlag::Invalid), Self::Invalid),
            (state.has(NodeFlag::RebootIssued), Self::Rebooting),
            (state.base() == BaseState::Down, Self::Down),
            (state.has(NodeFlag::Drain), drain),
            (state.has(NodeFlag::Fail), Self::Failing),
            (is_silent, Self::NotResponding),
            (state.base() == BaseState::Future, Self::Future),
            (state.base() == BaseState::Other, Self::UnknownState),
            // Without ASAP, which drains it, a node takes jobs until it happens to be idle and reboots.
            (
                state.has(NodeFlag::RebootRequested) && node.cpus_allocated == 0,
                Self::Rebooting,
            ),
            (state.has(NodeFlag::Blocked), Self::Blocked),
            (
                is_reserved && state.has(NodeFlag::Maintenance),
                Self::Maintenance,
            ),
            (is_reserved, Self::Reserved),
            (is_held, Self::HeldForUser),
            (state.has(NodeFlag::Completing), Self::Completing),
        ];
        let (_, reason) = reasons.into_iter().find(|(applies, _)| *applies)?;
        Some(reason)
    }
}

pub(super) fn of_every_node(
    nodes: &[Node],
    coverage: &PerNode<Coverage>,
) -> PerNode<Option<UnavailableReason>> {
    let indexed = (0..).map(NodeIndex).zip(nodes);
    indexed
        .map(|(index, node)| UnavailableReason::of(node, coverage[index]))
        .collect()
}
