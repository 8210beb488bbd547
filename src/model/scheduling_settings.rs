//! The parts of the cluster's configuration that order the queue and let one job displace another.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Name, TresWeights, is_default};

/// `EnforcePartLimits`: whether a job that is over a partition's limits is refused, or waits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum EnforcePartLimits {
    No,
    /// The job must be within the limits of any one of its partitions.
    Any,
    /// The job must be within the limits of all its partitions.
    All,
}

/// The settings of `priority/multifactor`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Multifactor {
    pub age_weight: u32,
    pub association_weight: u32,
    pub fair_share_weight: u32,
    pub job_size_weight: u32,
    pub partition_weight: u32,
    pub qos_weight: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub tres_weights: TresWeights,
    /// `PriorityFlags`, in capitals.
    #[serde(skip_serializing_if = "is_default")]
    pub flags: Vec<Name>,
    pub favor_small: bool,
    pub max_age_seconds: u32,
    pub calc_period_seconds: u32,
}

impl Multifactor {
    pub fn has_flag(&self, flag: &str) -> bool {
        self.flags.iter().any(|set| set == flag)
    }
}

/// `PreemptType`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum PreemptType {
    #[default]
    None,
    PartitionPriority,
    Qos,
    /// A site's own plugin.
    Other,
}

/// Who may preempt whom, and which victims go first. The mode is in the settings' `preempt_mode`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Preemption {
    pub kind: PreemptType,
    /// `PreemptExemptTime`: how long a job runs before it can be preempted.
    #[serde(skip_serializing_if = "is_default")]
    pub exempt_seconds: u32,
    /// Jobs above this priority are not preempted.
    #[serde(skip_serializing_if = "is_default")]
    pub min_exempt_priority: Option<u32>,
    /// Jobs may be preempted for their licenses.
    #[serde(skip_serializing_if = "is_default")]
    pub reclaim_licenses: bool,
    /// This and the next two were `SchedulerParameters` with the prefix `preempt_` before 23.02.
    #[serde(skip_serializing_if = "is_default")]
    pub youngest_first: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub strict_order: bool,
    /// Left out, it is 1.
    #[serde(skip_serializing_if = "is_default")]
    pub reorder_count: Option<u32>,
}

/// The `SchedulerParameters` that decide which jobs are looked at and which hold nodes. Each has
/// Slurm's name. One that is left out is not set.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SchedulerParameters {
    #[serde(skip_serializing_if = "is_default")]
    pub bf_max_job_user: Option<u32>,
    #[serde(skip_serializing_if = "is_default")]
    pub bf_max_job_part: Option<u32>,
    #[serde(skip_serializing_if = "is_default")]
    pub bf_max_job_user_part: Option<u32>,
    #[serde(skip_serializing_if = "is_default")]
    pub bf_max_job_assoc: Option<u32>,
    #[serde(skip_serializing_if = "is_default")]
    pub bf_max_job_start: Option<u32>,
    /// Seconds.
    #[serde(skip_serializing_if = "is_default")]
    pub bf_min_age_reserve: Option<u32>,
    #[serde(skip_serializing_if = "is_default")]
    pub bf_min_prio_reserve: Option<u32>,
    #[serde(skip_serializing_if = "is_default")]
    pub bf_job_part_count_reserve: Option<u32>,
    #[serde(skip_serializing_if = "is_default")]
    pub bf_one_resv_per_job: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub bf_licenses: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub assoc_limit_stop: bool,
    /// Left out, it is 100.
    #[serde(skip_serializing_if = "is_default")]
    pub default_queue_depth: Option<u32>,
    #[serde(skip_serializing_if = "is_default")]
    pub partition_job_depth: Option<u32>,
}
