//! The JSON of `why`. Times are RFC 3339, in the cluster's time zone.

use schemars::JsonSchema;
use serde::Serialize;

use super::{breach::BreachJson, forecast::ForecastJson};
use crate::{
    document::figures::DemandFigures,
    model::{JobState, Name, Origin},
    scheduling::why::Planner,
};

/// What `slurmfrag why --json` prints.
#[derive(Debug, Serialize, JsonSchema)]
pub struct WhyJson {
    /// When the snapshot was taken.
    pub timestamp: String,
    pub origin: Origin,
    /// The job's id, such as `12`, `12_3` or `12+1`.
    pub job: Name,
    pub name: Name,
    pub user: Name,
    pub partition: Name,
    pub state: JobState,
    /// The number of array tasks.
    pub count: u64,
    /// Slurm's own reason.
    pub reason: Option<Name>,
    pub reason_in_words: Option<String>,
    /// `limit`, `shortage`, `fragmentation`, `reservation` or `queue`. `null` for any other job.
    pub cause: Option<&'static str>,
    pub cause_in_words: Option<String>,
    /// For an array, the start of its first task.
    pub planned_start: Option<String>,
    pub planned_by: Option<Planner>,
    #[serde(flatten)]
    pub forecast: ForecastJson,
    /// A hostlist, where the plan is Slurm's.
    pub planned_nodes: Option<Name>,
    /// What `squeue --start` shows. For an array it can be the start of a later task.
    pub slurm_start: Option<String>,
    /// The waiting jobs that go first and could take the job's nodes.
    pub jobs_ahead: Vec<Name>,
    pub demand_ahead: DemandFigures,
    /// The GPUs that a running job strands.
    pub stranded_gpus: f64,
    /// Other users' jobs are hidden.
    pub partial: bool,
    pub account: Option<Name>,
    pub qos: Option<Name>,
    /// The limit that the job is over.
    pub limit: Option<BreachJson>,
    /// The job waits for ever: it is over a limit by itself, or its dependency has failed.
    pub never_starts: bool,
    /// Changes that would start the job sooner, best first.
    pub fixes: Vec<FixJson>,
    /// Whether the job can be preempted while it runs. `null` where that is unknown.
    pub preemptible: Option<bool>,
    /// When the job was picked for preemption, while Slurm still shows that.
    pub preempted_at: Option<String>,
    pub preemption_in_words: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct FixJson {
    /// An `scontrol update` that the job's owner may run.
    pub command: String,
    pub starts_now: bool,
    /// The start that the change would give.
    pub start: String,
    /// What the owner gives up, in words.
    pub costs: Vec<String>,
}
