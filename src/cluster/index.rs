//! Positions in a snapshot's lists, with a type for each list so that they cannot be mixed up.
//! An index is valid only for the snapshot that it came from.

use std::ops;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeIndex(pub(super) usize);

/// A row of the queue. This is not Slurm's job id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct JobIndex(pub(super) usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PartitionIndex(pub(super) usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ReservationIndex(pub(super) usize);

impl JobIndex {
    /// The job's place in the snapshot's list, from 0.
    pub fn position(self) -> usize {
        self.0
    }
}

impl NodeIndex {
    /// Whether this node comes right after `other` in Slurm's list.
    pub fn follows(self, other: Self) -> bool {
        self.0 == other.0 + 1
    }
}

impl PartitionIndex {
    /// The partition's place in Slurm's list, from 0.
    pub fn position(self) -> usize {
        self.0
    }
}

/// One value for each node of a snapshot. Collect it in the order of the snapshot's nodes.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PerNode<T>(Vec<T>);

impl<T> FromIterator<T> for PerNode<T> {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        Self(values.into_iter().collect())
    }
}

impl<T> ops::Index<NodeIndex> for PerNode<T> {
    type Output = T;

    fn index(&self, node: NodeIndex) -> &T {
        &self.0[node.0]
    }
}

impl<T> ops::IndexMut<NodeIndex> for PerNode<T> {
    fn index_mut(&mut self, node: NodeIndex) -> &mut T {
        &mut self.0[node.0]
    }
}
