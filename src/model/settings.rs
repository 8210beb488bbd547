//! The parts of the cluster's configuration that bear on where and when jobs run.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    EnforcePartLimits, Mebibytes, MemoryRequest, Multifactor, Name, Preemption,
    SchedulerParameters, TimeLimit, is_default,
};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Settings {
    pub cluster: Option<Name>,
    pub version: Option<Name>,
    pub select_type: Option<Name>,
    /// In capitals, such as `CR_CORE_MEMORY`.
    pub select_parameters: Vec<Name>,
    pub job_defaults: JobDefaults,
    pub private_data: Vec<Name>,
    pub preempt_mode: Option<Name>,
    pub has_accounting: bool,
    /// `AccountingStorageEnforce`.
    pub enforces: Vec<Name>,
    pub submit_plugins: Vec<Name>,
    pub topology: Option<Name>,
    /// `PriorityType`. Under `priority/basic` a new job goes last.
    pub priority_type: Option<Name>,
    /// `null` under a scheduler that does not backfill.
    pub backfill: Option<Backfill>,
    /// This and the settings below are left out where they are unknown.
    #[serde(skip_serializing_if = "is_default")]
    pub scheduler_parameters: Option<SchedulerParameters>,
    /// Also left out under any other `priority_type`.
    #[serde(skip_serializing_if = "is_default")]
    pub multifactor: Option<Multifactor>,
    #[serde(skip_serializing_if = "is_default")]
    pub preemption: Option<Preemption>,
    #[serde(skip_serializing_if = "is_default")]
    pub enforce_part_limits: Option<EnforcePartLimits>,
    /// `JobRequeue`: whether a batch job may be requeued unless it says otherwise.
    #[serde(skip_serializing_if = "is_default")]
    pub job_requeue: Option<bool>,
    #[serde(skip_serializing_if = "is_default")]
    pub kill_wait_seconds: Option<u32>,
    /// `OverTimeLimit`: how long a job may run past its limit.
    #[serde(rename = "over_time_limit_minutes", skip_serializing_if = "is_default")]
    pub over_time_limit: Option<TimeLimit>,
    /// `MaxArraySize`: one more than the largest index of an array.
    #[serde(skip_serializing_if = "is_default")]
    pub max_array_size: Option<u32>,
    /// `AccountingStorageTRES`, in lower case.
    #[serde(skip_serializing_if = "is_default")]
    pub accounted_tres: Option<Vec<Name>>,
    /// slurm.conf names licenses. slurmdbd may manage others.
    #[serde(skip_serializing_if = "is_default")]
    pub has_licenses: bool,
    /// slurmdbd's own `PrivateData`. Only `serve` asks for it.
    #[serde(skip_serializing_if = "is_default")]
    pub database_private_data: Option<Vec<Name>>,
    /// Left out without an `MCSPlugin`.
    #[serde(skip_serializing_if = "is_default")]
    pub mcs: Option<Mcs>,
    /// Whether a `NodeFeaturesPlugins` can make a feature active by a reboot.
    #[serde(skip_serializing_if = "is_default")]
    pub changes_features: bool,
}

/// Multi-category security, which keeps jobs with different labels off each other's nodes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Mcs {
    /// Such as `mcs/user`. It decides what a job's label is.
    pub plugin: Name,
    /// Every job gets a label, and not only those with `--exclusive=mcs`.
    pub enforced: bool,
    pub select: McsSelect,
    /// The groups that can be labels under `mcs/group`, in order of preference.
    #[serde(default, skip_serializing_if = "is_default")]
    pub groups: Vec<Name>,
}

/// Which jobs are kept apart by their labels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum McsSelect {
    Never,
    /// Those with `--exclusive=mcs`.
    OnDemand,
    Always,
}

/// Memory and CPU defaults and ceilings, of the cluster or of one partition.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct JobDefaults {
    #[serde(skip_serializing_if = "is_default")]
    pub memory: Option<MemoryRequest>,
    #[serde(skip_serializing_if = "is_default")]
    pub max_memory: Option<MemoryRequest>,
    #[serde(skip_serializing_if = "is_default")]
    pub cpus_per_gpu: Option<u32>,
    #[serde(rename = "memory_per_gpu_mib", skip_serializing_if = "is_default")]
    pub memory_per_gpu: Option<Mebibytes>,
}

impl JobDefaults {
    /// These values, with those of `fallback` for the ones that are not set.
    pub fn or(self, fallback: Self) -> Self {
        Self {
            memory: self.memory.or(fallback.memory),
            max_memory: self.max_memory.or(fallback.max_memory),
            cpus_per_gpu: self.cpus_per_gpu.or(fallback.cpus_per_gpu),
            memory_per_gpu: self.memory_per_gpu.or(fallback.memory_per_gpu),
        }
    }
}

/// What bounds the backfill scheduler's plan. The defaults are Slurm's.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Backfill {
    pub interval_seconds: u32,
    pub resolution_seconds: u32,
    pub window_minutes: u32,
    pub max_jobs: u32,
    pub max_array_tasks: u32,
}

impl Default for Backfill {
    fn default() -> Self {
        Self {
            interval_seconds: 30,
            resolution_seconds: 60,
            window_minutes: 1440,
            max_jobs: 500,
            max_array_tasks: 20,
        }
    }
}

impl Settings {
    /// Whether Slurm counts memory when it places jobs, as it does with `CR_CORE_MEMORY`.
    pub fn schedules_memory(&self) -> bool {
        self.select_parameters
            .iter()
            .any(|parameter| parameter.starts_with("CR_") && parameter.ends_with("MEMORY"))
    }

    /// Whether `SelectTypeParameters` has `parameter`, such as `CR_ONE_TASK_PER_CORE`.
    pub fn selects_with(&self, parameter: &str) -> bool {
        self.select_parameters.iter().any(|set| set == parameter)
    }

    /// Whether the select plugin knows more of GPUs than how many a job wants on each node.
    pub fn schedules_gpus(&self) -> bool {
        !matches!(
            self.select_type.as_deref(),
            Some("select/linear" | "select/cons_res")
        )
    }

    /// Whether a job's CPUs must be near its GPUs unless it says otherwise. The older select plugins
    /// always see to that (`gres_job_test`).
    pub fn binds_to_gpus(&self) -> bool {
        self.selects_with("ENFORCE_BINDING_GRES") || !self.schedules_gpus()
    }

    /// Whether every job gets whole nodes, in every partition.
    pub fn gives_whole_nodes(&self) -> bool {
        self.select_type.as_deref() == Some("select/linear")
    }

    /// Whether jobs go first come, first served, with no fair share.
    pub fn has_basic_priority(&self) -> bool {
        self.priority_type.as_deref() == Some("priority/basic")
    }

    /// Whether `AccountingStorageEnforce` has `what`. Slurm prints the values that others imply too.
    pub fn enforces(&self, what: &str) -> bool {
        self.enforces.iter().any(|enforced| enforced == what)
    }

    /// Whether any user is known to be allowed to see every other user's limits and their use.
    pub fn shows_limits_to_all(&self) -> bool {
        let database = self.database_private_data.as_ref();
        self.private_data.is_empty() && database.is_some_and(Vec::is_empty)
    }

    /// Whether `PrivateData` lists `what`, such as `jobs`.
    pub fn hides(&self, what: &str) -> bool {
        self.private_data.iter().any(|hidden| hidden == what)
    }
}
