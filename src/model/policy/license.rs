//! A pool of software licenses.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::{Name, is_default};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct License {
    /// `matlab`, or `matlab@server` for one that slurmdbd manages.
    pub name: Name,
    pub total: u64,
    /// Held by this cluster's jobs.
    pub used: u64,
    /// Less than `total` minus `used` where some are in use outside the cluster.
    pub free: u64,
    /// Set aside by reservations.
    #[serde(skip_serializing_if = "is_default")]
    pub reserved: u64,
}

impl License {
    /// Each license in a job's or reservation's list, such as `matlab:2,ansys`, and how many of it.
    /// A list of alternatives, such as `a|b`, gives none: Slurm does not say which one it took.
    pub fn counts_in(list: &str) -> impl Iterator<Item = (&str, u64)> {
        let definite = if list.contains('|') { "" } else { list };
        let entries = definite.split([',', ';']).filter(|entry| !entry.is_empty());
        entries.map(|entry| match entry.split_once([':', '*', '=']) {
            Some((name, count)) => (name, count.parse().unwrap_or(1)),
            None => (entry, 1),
        })
    }
}
