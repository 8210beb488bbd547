//! The controller's statistics, as sdiag reports them.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Name, Time};

/// One answer of sdiag.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SchedulerStats {
    /// When sdiag says that it took these figures.
    pub at: Option<Time>,
    /// When the job and cycle counters were last reset.
    pub since: Option<Time>,
    /// Every single figure, by its flat key. Durations are microseconds; times are epoch seconds.
    pub figures: BTreeMap<Name, u64>,
    pub rpc_types: Vec<RpcCount>,
    pub rpc_users: Vec<RpcCount>,
    /// The messages that the controller has yet to deliver, on releases that report them.
    pub pending_rpcs: Option<Vec<PendingRpc>>,
    /// How long sdiag took to answer.
    pub query_seconds: Option<f64>,
}

impl SchedulerStats {
    /// The figure called `key`, if this release reports it.
    pub fn get(&self, key: &str) -> Option<u64> {
        self.figures.get(key).copied()
    }

    /// Every count under the key that the collectd and Diamond collectors gave it. A key holds
    /// only letters, digits, `_` and `-`, so that it is one step of a Graphite path.
    pub fn flat(&self) -> Vec<(String, u64)> {
        let mut flat = Vec::new();
        for (key, value) in &self.figures {
            flat.push((plain_key(key), *value));
        }
        for rpc in &self.rpc_types {
            flat.extend(rpc.flat(&format!("rpc_type_{}-", plain_key(&rpc.name))));
        }
        flat.extend(self.flat_users());
        flat.extend(self.flat_pending());
        flat
    }

    /// Each user's RPC counts, and under the name `users` the sum over all ordinary users.
    fn flat_users(&self) -> Vec<(String, u64)> {
        let mut flat = Vec::new();
        let mut taken_names = BTreeSet::from(["users".to_owned()]);
        let mut ordinary_users = RpcCount::default();
        for user in &self.rpc_users {
            // Different names, such as `a.b` and `a_b`, can give the same key.
            let mut name = plain_key(&user.name);
            while !taken_names.insert(name.clone()) {
                name.push('_');
            }
            flat.extend(user.flat(&format!("rpc_user_{name}_")));
            if !matches!(user.name.as_str(), "root" | "slurm") {
                ordinary_users.absorb(user);
            }
        }
        if !self.rpc_users.is_empty() {
            flat.extend(ordinary_users.flat("rpc_user_users_"));
        }
        flat
    }

    /// The count of each type of pending message, and under the name `global` their sum.
    fn flat_pending(&self) -> Vec<(String, u64)> {
        let Some(pending) = &self.pending_rpcs else {
            return Vec::new();
        };
        let mut flat = Vec::new();
        let mut total = 0u64;
        for rpc in pending {
            flat.push((format!("rpc_pending_{}", plain_key(&rpc.name)), rpc.count));
            total = total.saturating_add(rpc.count);
        }
        flat.push(("rpc_pending_global".into(), total));
        flat
    }
}

/// `name` with `_` in place of every character that a key may not hold.
fn plain_key(name: &str) -> String {
    name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_")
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
    /// These counts, each under a key that starts with `prefix`.
    fn flat(&self, prefix: &str) -> Vec<(String, u64)> {
        let mut flat = vec![
            (format!("{prefix}count"), self.count),
            (format!("{prefix}total_time"), self.total_time),
        ];
        if self.count > 0 {
            flat.push((format!("{prefix}ave_time"), self.ave_time));
        }
        for (key, value) in &self.queue {
            flat.push((format!("{prefix}{}", plain_key(key)), *value));
        }
        flat
    }

    /// Adds the calls of `other` to these.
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
