//! What nodes lack for a job.

use std::cmp::Reverse;

use crate::{
    cluster::{NodeIndex, UnavailableReason},
    model::{Mebibytes, Name},
};

/// Why a node cannot take its part of a job. Of two alike, the greater comes closer to taking it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Shortfall {
    Unavailable(UnavailableReason),
    /// `-w` or `-x` leaves the node out.
    Excluded,
    /// The node's features do not meet `--constraint`.
    Feature,
    OutsideReservation,
    TmpDisk {
        has: Mebibytes,
        needs: Mebibytes,
    },
    /// The node has none at all of this generic resource or GPU model.
    Absent(Name),
    /// Slurm's output does not tell how many of the node's GPUs are in use.
    GpuUseUnknown,
    Gres {
        name: Name,
        free: u64,
        needs: u64,
    },
    Cpus {
        free: u64,
        needs: u64,
    },
    Memory {
        free: Mebibytes,
        needs: Mebibytes,
    },
    /// How much memory the job needs is unknown, but all of the node's is taken.
    NoMemory,
    /// The job needs the node to itself.
    NotEmpty,
    /// Either the job or those on the node share CPUs, but not both.
    SharingDiffers,
    /// A feature that the job needs takes a reboot, for which the node must be empty.
    MustReboot,
    /// There is room only with the cores or GPUs that a reservation keeps for others.
    CoresReserved,
    /// Before 23.02, Slurm fails to place some jobs with an odd `--cpus-per-task`.
    OddCpusPerTask,
    /// Nor does any release place some such jobs with enforced binding and one task to a core.
    OddCpusWithBinding,
}

impl Shortfall {
    /// Whether the two differ at most in their figures.
    fn is_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Gres { name, .. }, Self::Gres { name: other, .. }) => name == other,
            (Self::Cpus { .. }, Self::Cpus { .. })
            | (Self::Memory { .. }, Self::Memory { .. })
            | (Self::TmpDisk { .. }, Self::TmpDisk { .. }) => true,
            _ => self == other,
        }
    }
}

/// The nodes that lack the same thing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ShortfallGroup {
    /// The shortfall of the node that comes closest. `None` is for the nodes that have room.
    pub shortfall: Option<Shortfall>,
    pub nodes: Vec<NodeIndex>,
}

/// Sorts nodes into groups by what they lack.
#[derive(Default)]
pub struct ShortfallGroups(Vec<ShortfallGroup>);

impl ShortfallGroups {
    pub fn add(&mut self, node: NodeIndex, shortfall: Option<Shortfall>) {
        let alike = self
            .0
            .iter_mut()
            .find(|group| match (&group.shortfall, &shortfall) {
                (Some(known), Some(new)) => known.is_like(new),
                (known, new) => known == new,
            });
        match alike {
            Some(group) => {
                group.nodes.push(node);
                if shortfall > group.shortfall {
                    group.shortfall = shortfall;
                }
            }
            None => self.0.push(ShortfallGroup {
                shortfall,
                nodes: vec![node],
            }),
        }
    }

    /// The nodes with room first, and then the other groups from the largest down.
    pub fn into_sorted(self) -> Vec<ShortfallGroup> {
        let mut groups = self.0;
        for group in &mut groups {
            group.nodes.sort_unstable();
        }
        groups.sort_by_key(|group| {
            (
                group.shortfall.is_some(),
                Reverse(group.nodes.len()),
                group.nodes[0],
            )
        });
        groups
    }
}
