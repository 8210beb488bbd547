//! What `slurmfrag capture --json` prints.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use crate::model::Name;

/// Where a capture was saved, and what it lacks.
#[derive(Serialize, JsonSchema)]
#[schemars(title = "slurmfrag capture")]
pub struct CaptureJson<'a> {
    pub dir: &'a str,
    /// The names of users, accounts and jobs have been replaced.
    pub anonymized: bool,
    /// The cause for each query whose output could not be saved.
    pub failures: &'a BTreeMap<Name, String>,
}
