//! The scheduler's statistics as JSON: flat keys for collectors, and the RPC tables as they are.

use std::{borrow::Cow, collections::BTreeMap};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::{PendingRpc, RpcCount, SchedulerStats, Time};

/// What `sched --json` prints.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct SchedulerJson<'a> {
    /// By sdiag's own clock.
    timestamp: Option<Time>,
    data_since: Option<Time>,
    /// Seconds that the query took.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    stats_get_time: Option<f64>,
    #[serde(flatten)]
    #[schemars(with = "BTreeMap<String, u64>")]
    flat: BTreeMap<String, Value>,
    #[serde(default)]
    tables: Tables<'a>,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct Tables<'a> {
    rpc_by_type: Cow<'a, [RpcCount]>,
    rpc_by_user: Cow<'a, [RpcCount]>,
    rpc_pending: Option<Cow<'a, [PendingRpc]>>,
}

impl<'a> From<&'a SchedulerStats> for SchedulerJson<'a> {
    fn from(stats: &'a SchedulerStats) -> Self {
        Self {
            timestamp: stats.at,
            data_since: stats.since,
            stats_get_time: stats.query_seconds,
            flat: stats
                .flat()
                .into_iter()
                .map(|(key, value)| (key, value.into()))
                .collect(),
            tables: Tables {
                rpc_by_type: stats.rpc_types.as_slice().into(),
                rpc_by_user: stats.rpc_users.as_slice().into(),
                rpc_pending: stats.pending_rpcs.as_deref().map(Cow::from),
            },
        }
    }
}

impl From<SchedulerJson<'_>> for SchedulerStats {
    fn from(json: SchedulerJson) -> Self {
        let is_derived = |key: &str| {
            ["rpc_type_", "rpc_user_", "rpc_pending_"]
                .iter()
                .any(|prefix| key.starts_with(prefix))
        };
        let figures = json.flat.into_iter().filter(|(key, _)| !is_derived(key));
        Self {
            at: json.timestamp,
            since: json.data_since,
            figures: figures
                .filter_map(|(key, value)| Some((key.into(), value.as_u64()?)))
                .collect(),
            rpc_types: json.tables.rpc_by_type.into_owned(),
            rpc_users: json.tables.rpc_by_user.into_owned(),
            pending_rpcs: json.tables.rpc_pending.map(Cow::into_owned),
            query_seconds: json.stats_get_time,
        }
    }
}
