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
