//! An account, or a user's place in one.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::limits::{GroupLimits, JobLimits, Usage};
use crate::model::{Name, is_default};

/// A user's row has the `Max` limits that it inherits. `Grp` limits bind at every row above it too.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Association {
    pub account: Name,
    /// Left out of the account's own row.
    #[serde(skip_serializing_if = "is_default")]
    pub user: Option<Name>,
    /// Set when the row is for the user's jobs in this partition only.
    #[serde(skip_serializing_if = "is_default")]
    pub partition: Option<Name>,
    /// The account above this row: for a user's row its own account, and none for `root`.
    #[serde(skip_serializing_if = "is_default")]
    pub parent: Option<Name>,
    /// The account is the user's default.
    #[serde(skip_serializing_if = "is_default")]
    pub is_default: bool,
    /// The QOS that its jobs may use. `null` when slurmdbd did not answer.
    pub qos: Option<Vec<Name>>,
    /// `DefaultQOS`. It is unknown, rather than not set, where `qos` is `null`.
    #[serde(skip_serializing_if = "is_default")]
    pub default_qos: Option<Name>,
    #[serde(skip_serializing_if = "is_default")]
    pub priority: u32,
    /// A user's fair-share factor, from 0 to 1. Left out where it is unknown or not in use.
    #[serde(skip_serializing_if = "is_default")]
    pub fair_share: Option<f64>,
    /// `MinPrioThresh`: jobs of lower priority hold no nodes in the backfill plan.
    #[serde(skip_serializing_if = "is_default")]
    pub min_priority_to_reserve: Option<u32>,
    /// The `Grp` limits.
    #[serde(skip_serializing_if = "is_default")]
    pub group: GroupLimits,
    /// `MaxJobs`, against `usage.jobs`.
    #[serde(skip_serializing_if = "is_default")]
    pub max_jobs: Option<u64>,
    /// `MaxSubmitJobs`, against `usage.submitted_jobs`.
    #[serde(skip_serializing_if = "is_default")]
    pub max_submitted_jobs: Option<u64>,
    /// `MaxJobsAccrue`, against `usage.accruing_jobs`.
    #[serde(skip_serializing_if = "is_default")]
    pub max_accruing_jobs: Option<u64>,
    #[serde(skip_serializing_if = "is_default")]
    pub per_job: JobLimits,
    /// The use by this row and all below it. `null` where PrivateData hides it.
    pub usage: Option<Usage>,
}

impl Association {
    pub fn is_of(&self, user: &str) -> bool {
        self.user.as_deref() == Some(user)
    }

    /// `None` when its QOS are unknown.
    pub fn allows_qos(&self, name: &str) -> Option<bool> {
        let allowed = self.qos.as_ref()?;
        Some(allowed.iter().any(|qos| qos.eq_ignore_ascii_case(name)))
    }
}
