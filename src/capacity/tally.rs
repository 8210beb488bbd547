//! An amount of one resource, sorted into the five classes.

use std::ops;

use serde::{Deserialize, Serialize};

const MIB_PER_GIB: u64 = 1024;

/// The classes of one resource. The total is their sum, so they cannot fail to add up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    pub used: u64,
    pub usable: u64,
    pub stranded: u64,
    pub unavailable: u64,
    pub unknown: u64,
    /// The part of `unknown` that is known to be idle, in a partition that may be down.
    #[serde(default)]
    pub idle_unknown: u64,
}

impl Tally {
    /// Sorts `total` into classes: `used` are taken, at most `open` of the rest are on offer, and
    /// at most `usable` of those can be had.
    pub(super) fn split(total: u64, used: u64, open: u64, usable: u64) -> Self {
        let used = used.min(total);
        let open = open.min(total - used);
        let usable = usable.min(open);
        Self {
            used,
            usable,
            stranded: open - usable,
            unavailable: total - used - open,
            ..Self::default()
        }
    }

    /// An amount whose use Slurm did not report.
    pub(super) fn all_unknown(total: u64) -> Self {
        Self {
            unknown: total,
            ..Self::default()
        }
    }

    /// The same amounts on a node that takes no job.
    pub(super) fn made_unavailable(self) -> Self {
        Self {
            usable: 0,
            stranded: 0,
            unavailable: self.free(),
            ..self
        }
    }

    /// The same amounts on a node that may or may not take jobs.
    pub(super) fn made_unknown(self) -> Self {
        Self {
            usable: 0,
            stranded: 0,
            unknown: self.unknown + self.open(),
            idle_unknown: self.open(),
            ..self
        }
    }

    /// What is idle, whether or not it can be had.
    pub fn free(self) -> u64 {
        self.open().saturating_add(self.unavailable)
    }

    /// What is idle on nodes that take jobs.
    pub fn open(self) -> u64 {
        self.usable.saturating_add(self.stranded)
    }

    pub fn total(self) -> u64 {
        self.free()
            .saturating_add(self.used)
            .saturating_add(self.unknown)
    }

    /// The used share of what is known, from 0 to 100. It is 0 when there is nothing.
    pub fn percent_used(self) -> f64 {
        let known = self.total() - self.use_unknown();
        self.used as f64 / known.max(1) as f64 * 100.0
    }

    /// Whether there is some of the resource, and the use of none of it is known.
    pub fn is_all_unknown(self) -> bool {
        self.unknown > 0 && self.unknown == self.total()
    }

    /// How much is not even known to be used or idle.
    pub fn use_unknown(self) -> u64 {
        self.unknown.saturating_sub(self.idle_unknown)
    }

    /// Converts from MiB to whole GiB. The total and each class round down, and the largest idle
    /// class takes up what that leaves over.
    pub fn in_gib(self) -> Self {
        let mut gib = Self {
            used: self.used / MIB_PER_GIB,
            usable: self.usable / MIB_PER_GIB,
            stranded: self.stranded / MIB_PER_GIB,
            unavailable: self.unavailable / MIB_PER_GIB,
            unknown: self.unknown / MIB_PER_GIB,
            idle_unknown: 0,
        };
        let left_over = self.total() / MIB_PER_GIB - gib.total();
        if self.idle_unknown > 0 {
            gib.unknown += left_over;
            gib.idle_unknown = gib.unknown;
        } else if self.usable >= self.stranded.max(self.unavailable) {
            gib.usable += left_over;
        } else if self.stranded >= self.unavailable {
            gib.stranded += left_over;
        } else {
            gib.unavailable += left_over;
        }
        gib
    }
}

impl ops::AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.used = self.used.saturating_add(other.used);
        self.usable = self.usable.saturating_add(other.usable);
        self.stranded = self.stranded.saturating_add(other.stranded);
        self.unavailable = self.unavailable.saturating_add(other.unavailable);
        self.unknown = self.unknown.saturating_add(other.unknown);
        self.idle_unknown = self.idle_unknown.saturating_add(other.idle_unknown);
    }
}
