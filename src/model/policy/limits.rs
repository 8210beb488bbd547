//! The limits that associations and QOS have in common, and the use that counts against them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::{Tres, is_default};

/// Limits on several jobs together. A limit that is left out is not set.
///
/// These are the `Grp` limits of an association or QOS, and a QOS's limits per user and per account.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct GroupLimits {
    /// Running jobs: `GrpJobs`, `MaxJobsPU`, `MaxJobsPA`.
    #[serde(skip_serializing_if = "is_default")]
    pub jobs: Option<u64>,
    /// Running and pending jobs: `GrpSubmitJobs`, `MaxSubmitJobsPU`, `MaxSubmitJobsPA`.
    #[serde(skip_serializing_if = "is_default")]
    pub submitted_jobs: Option<u64>,
    /// Pending jobs that gain priority with age: `GrpJobsAccrue`, `MaxJobsAccruePU`, `MaxJobsAccruePA`.
    #[serde(skip_serializing_if = "is_default")]
    pub accruing_jobs: Option<u64>,
    /// `GrpWall`.
    #[serde(skip_serializing_if = "is_default")]
    pub wall_minutes: Option<u64>,
    /// What running jobs hold: `GrpTRES`, `MaxTRESPU`, `MaxTRESPA`.
    #[serde(skip_serializing_if = "is_default")]
    pub tres: Tres,
    /// The budget that past and running jobs draw on: `GrpTRESMins`.
    #[serde(skip_serializing_if = "is_default")]
    pub tres_minutes: Tres,
    /// What running jobs hold, times the minutes they have left: `GrpTRESRunMins`,
    /// `MaxTRESRunMinsPU`, `MaxTRESRunMinsPA`.
    #[serde(skip_serializing_if = "is_default")]
    pub tres_run_minutes: Tres,
}

/// What counts against the group limits of the same names. A figure that is left out is 0.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Usage {
    #[serde(skip_serializing_if = "is_default")]
    pub jobs: u64,
    #[serde(skip_serializing_if = "is_default")]
    pub submitted_jobs: u64,
    #[serde(skip_serializing_if = "is_default")]
    pub accruing_jobs: u64,
    /// Rounded down.
    #[serde(skip_serializing_if = "is_default")]
    pub wall_minutes: u64,
    #[serde(skip_serializing_if = "is_default")]
    pub tres: Tres,
    #[serde(skip_serializing_if = "is_default")]
    pub tres_minutes: Tres,
    #[serde(skip_serializing_if = "is_default")]
    pub tres_run_minutes: Tres,
}

/// Limits on each job by itself. A limit that is left out is not set.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct JobLimits {
    /// `MaxWall`.
    #[serde(skip_serializing_if = "is_default")]
    pub wall_minutes: Option<u64>,
    /// `MaxTRES`.
    #[serde(skip_serializing_if = "is_default")]
    pub tres: Tres,
    /// `MaxTRESPerNode`.
    #[serde(skip_serializing_if = "is_default")]
    pub tres_per_node: Tres,
    /// `MaxTRESMins`.
    #[serde(skip_serializing_if = "is_default")]
    pub tres_minutes: Tres,
    /// `MinTRES`, which only a QOS has.
    #[serde(skip_serializing_if = "is_default")]
    pub min_tres: Tres,
}
