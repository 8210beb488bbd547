//! An advance reservation.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Name, Time, is_default};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Reservation {
    pub name: Name,
    /// `null` when the time was printed in a form that names no year or day.
    pub start: Option<Time>,
    pub end: Option<Time>,
    pub active: bool,
    /// A hostlist.
    pub nodes: Option<Name>,
    /// For a reservation of single cores: each node and how many.
    #[serde(skip_serializing_if = "is_default")]
    pub cores: Vec<(Name, u32)>,
    #[serde(skip_serializing_if = "is_default")]
    pub partition: Option<Name>,
    pub flags: Vec<Name>,
    /// A leading `-` shuts that name out.
    pub users: Vec<Name>,
    pub accounts: Vec<Name>,
    pub groups: Vec<Name>,
    #[serde(skip_serializing_if = "is_default")]
    pub qos: Vec<Name>,
    /// Each license that it sets aside, and how many.
    #[serde(skip_serializing_if = "is_default")]
    pub licenses: BTreeMap<Name, u64>,
}

impl Reservation {
    /// Whether `Flags` lists `flag`, as scontrol spells it: `MAINT`, for example.
    pub fn has_flag(&self, flag: &str) -> bool {
        self.flags.iter().any(|set| set == flag)
    }
}
