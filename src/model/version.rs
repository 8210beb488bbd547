//! The cluster's Slurm release, for the rules that differ between releases.

use super::Snapshot;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SlurmVersion {
    year: u32,
    month: u32,
}

impl SlurmVersion {
    pub const V21_08: Self = Self::new(21, 8);
    pub const V23_02: Self = Self::new(23, 2);
    pub const V23_11: Self = Self::new(23, 11);
    pub const V24_05: Self = Self::new(24, 5);
    pub const V24_11: Self = Self::new(24, 11);
    pub const V25_11: Self = Self::new(25, 11);
    pub const V26_05: Self = Self::new(26, 5);

    const fn new(year: u32, month: u32) -> Self {
        Self { year, month }
    }

    /// An unknown release is taken for 23.02, which has neither the old quirks nor the new.
    pub fn of(snapshot: &Snapshot) -> Self {
        Self::reported_by(snapshot).unwrap_or(Self::V23_02)
    }

    /// `None` if the release is unknown.
    pub fn reported_by(snapshot: &Snapshot) -> Option<Self> {
        Self::parse(snapshot.settings.as_ref()?.version.as_ref()?)
    }

    /// Reads a version such as `22.05.8`.
    fn parse(version: &str) -> Option<Self> {
        let mut numbers = version.split('.');
        let year = numbers.next()?.parse().ok()?;
        let month = numbers.next()?.parse().ok()?;
        Some(Self { year, month })
    }
}
