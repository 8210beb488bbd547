//! A quality of service (QOS).

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::limits::{GroupLimits, JobLimits, Usage};
use crate::model::{Name, is_default};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Qos {
    pub name: Name,
    pub priority: u32,
    /// In capitals, such as `REQUEUE` or `WITHIN,CANCEL`. Left out when the cluster's mode applies.
    #[serde(skip_serializing_if = "is_default")]
    pub preempt_mode: Option<Name>,
    /// `MinPrioThresh`: jobs of lower priority hold no nodes in the backfill plan.
    #[serde(skip_serializing_if = "is_default")]
    pub min_priority_to_reserve: Option<u32>,
    /// `null` when slurmdbd did not answer.
    pub rules: Option<QosRules>,
    /// The `Grp` limits.
    #[serde(skip_serializing_if = "is_default")]
    pub group: GroupLimits,
    #[serde(skip_serializing_if = "is_default")]
    pub per_job: JobLimits,
    /// `null` when slurmdbd did not answer and nobody has used the QOS, since the controller
    /// shows these limits only beside someone's use.
    pub per_user: Option<GroupLimits>,
    /// `null` in the same case as `per_user`.
    pub per_account: Option<GroupLimits>,
    /// `null` when the controller did not show it.
    pub usage: Option<QosUsage>,
}

/// What only slurmdbd tells about a QOS.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct QosRules {
    /// Such as `DenyOnLimit` and `OverPartQOS`.
    #[serde(skip_serializing_if = "is_default")]
    pub flags: Vec<Name>,
    /// The QOS whose jobs its jobs may preempt.
    #[serde(skip_serializing_if = "is_default")]
    pub preempts: Vec<Name>,
    /// `GraceTime`: how long a preempted job may still run.
    #[serde(skip_serializing_if = "is_default")]
    pub grace_seconds: u32,
    /// `PreemptExemptTime`: how long a job runs before it can be preempted.
    #[serde(skip_serializing_if = "is_default")]
    pub exempt_seconds: Option<u32>,
    pub usage_factor: f64,
    /// `UsageThreshold`.
    #[serde(skip_serializing_if = "is_default")]
    pub usage_threshold: Option<f64>,
    /// `LimitFactor`, which scales the TRES limits of associations.
    #[serde(skip_serializing_if = "is_default")]
    pub limit_factor: Option<f64>,
}

impl Default for QosRules {
    fn default() -> Self {
        Self {
            flags: Vec::new(),
            preempts: Vec::new(),
            grace_seconds: 0,
            exempt_seconds: None,
            usage_factor: 1.0,
            usage_threshold: None,
            limit_factor: None,
        }
    }
}

/// The use by jobs that have this QOS, or that are in a partition that has it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct QosUsage {
    pub total: Usage,
    /// Has each of the policy's `users`. The use by others is unknown.
    pub by_user: BTreeMap<Name, Usage>,
    /// Has each account of the policy's `users`. The use by others is unknown.
    pub by_account: BTreeMap<Name, Usage>,
}

impl Qos {
    pub fn is_named(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name)
    }

    /// `None` when its flags are unknown.
    pub fn has_flag(&self, flag: &str) -> Option<bool> {
        let flags = &self.rules.as_ref()?.flags;
        Some(flags.iter().any(|set| set.eq_ignore_ascii_case(flag)))
    }

    /// Whether `victim` is in its Preempt list. `None` when that list is unknown.
    pub fn preempts(&self, victim: &str) -> Option<bool> {
        let victims = &self.rules.as_ref()?.preempts;
        Some(victims.iter().any(|qos| qos.eq_ignore_ascii_case(victim)))
    }

    pub fn total_usage(&self) -> Option<&Usage> {
        Some(&self.usage.as_ref()?.total)
    }

    pub fn usage_by_user(&self, user: &str) -> Option<&Usage> {
        self.usage.as_ref()?.by_user.get(user)
    }

    pub fn usage_by_account(&self, account: &str) -> Option<&Usage> {
        self.usage.as_ref()?.by_account.get(account)
    }
}
