//! Which Slurm it is, for the few rules that differ between releases.

use crate::model::Snapshot;

/// Year and month.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Release(u32, u32);

impl Release {
    pub const V23_02: Self = Self(23, 2);
    pub const V23_11: Self = Self(23, 11);
    pub const V26_05: Self = Self(26, 5);

    /// An unknown release is taken for one that has neither the old quirks nor the new.
    pub fn of(snapshot: &Snapshot) -> Self {
        let read = |version: &str| {
            let mut numbers = version.split('.').map(str::parse);
            Some(Self(numbers.next()?.ok()?, numbers.next()?.ok()?))
        };
        snapshot
            .settings
            .as_ref()
            .and_then(|settings| read(settings.version.as_ref()?))
            .unwrap_or(Self::V23_02)
    }
}
