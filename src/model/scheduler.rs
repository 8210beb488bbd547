//! The controller's statistics, as sdiag reports them.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Name, Time};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scheduler {
    /// sdiag's own clock.
    pub at: Option<Time>,
    /// When the job and cycle counters were last reset.
    pub since: Option<Time>,
    /// Every single figure, by its flat key. Durations are microseconds; times are epoch seconds.
    pub figures: BTreeMap<Name, u64>,
    pub rpc_types: Vec<RpcCount>,
    pub rpc_users: Vec<RpcCount>,
    /// `None` on releases that do not report them.
    pub pending_rpcs: Option<Vec<PendingRpc>>,
    /// How long sdiag took to answer.
    pub query_seconds: Option<f64>,
}

impl Scheduler {
    pub fn get(&self, key: &str) -> Option<u64> {
        self.figures.get(key).copied()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RpcCount {
    pub name: Name,
    pub count: u64,
    /// Microseconds.
    pub ave_time: u64,
    pub total_time: u64,
    /// `queued`, `cycle_last`, `cycle_max` and `dropped`, where the RPC queue is on.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub queue: BTreeMap<Name, u64>,
}

/// Messages of one type that the controller has yet to deliver.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct PendingRpc {
    pub name: Name,
    pub count: u64,
    /// Hostlists of the first few.
    pub hosts: Vec<Name>,
}
