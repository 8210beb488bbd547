//! The user who is looking at the cluster.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Name, is_default};

/// The user on whose behalf Slurm was asked.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Viewer {
    pub user: Name,
    pub groups: Option<Vec<Name>>,
    /// The user's accounts and those above them, which a partition's list also admits.
    pub accounts: Option<Vec<Name>>,
    pub qos: Option<Vec<Name>>,
    /// The short name of the host that the user submits from. Left out unless a partition asks for it.
    #[serde(skip_serializing_if = "is_default")]
    pub host: Option<Name>,
}

impl Viewer {
    pub fn is_root(&self) -> bool {
        self.user == "root"
    }
}
