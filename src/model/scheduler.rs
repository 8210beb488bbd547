//! The controller's statistics, as sdiag reports them.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Name, Time};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct SchedulerStats {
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

impl SchedulerStats {
    pub fn get(&self, key: &str) -> Option<u64> {
        self.figures.get(key).copied()
    }

    /// Every count under the key that the collectd and Diamond collectors gave it. A key holds
    /// only letters, digits, `_` and `-`, so that it is one step of a Graphite path.
    pub fn flat(&self) -> Vec<(String, u64)> {
        let plain =
            |name: &str| name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
        let mut flat: Vec<(String, u64)> = self
            .figures
            .iter()
            .map(|(key, value)| (plain(key), *value))
            .collect();
        let mut add = |prefix: String, rpc: &RpcCount| {
            flat.extend(
                [("count", rpc.count), ("total_time", rpc.total_time)]
                    .map(|(key, value)| (format!("{prefix}{key}"), value)),
            );
            flat.extend((rpc.count > 0).then(|| (format!("{prefix}ave_time"), rpc.ave_time)));
            flat.extend(
                rpc.queue
                    .iter()
                    .map(|(key, value)| (format!("{prefix}{}", plain(key)), *value)),
            );
        };
        self.rpc_types
            .iter()
            .for_each(|rpc| add(format!("rpc_type_{}-", plain(&rpc.name)), rpc));
        let (mut taken, mut everyone) = (BTreeSet::from(["users".to_owned()]), RpcCount::default());
        for user in &self.rpc_users {
            let mut name = plain(&user.name);
            while !taken.insert(name.clone()) {
                name.push('_');
            }
            add(format!("rpc_user_{name}_"), user);
            if !matches!(user.name.as_str(), "root" | "slurm") {
                everyone.absorb(user);
            }
        }
        if !self.rpc_users.is_empty() {
            add("rpc_user_users_".into(), &everyone);
        }
        if let Some(pending) = &self.pending_rpcs {
            flat.extend(
                pending
                    .iter()
                    .map(|rpc| (format!("rpc_pending_{}", plain(&rpc.name)), rpc.count)),
            );
            flat.push((
                "rpc_pending_global".into(),
                pending
                    .iter()
                    .fold(0, |sum, rpc| sum.saturating_add(rpc.count)),
            ));
        }
        flat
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

impl RpcCount {
    pub fn absorb(&mut self, other: &Self) {
        self.count = self.count.saturating_add(other.count);
        self.total_time = self.total_time.saturating_add(other.total_time);
        self.ave_time = self.total_time / self.count.max(1);
    }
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
