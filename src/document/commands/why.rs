//! The JSON of `why`. Times are RFC 3339, in the cluster's time zone.

use schemars::JsonSchema;
use serde::Serialize;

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
    /// `shortage`, `fragmentation`, `reservation` or `queue`. `null` unless the job waits for resources.
    pub cause: Option<&'static str>,
    pub cause_in_words: Option<String>,
    /// For an array, the start of its first task.
    pub planned_start: Option<String>,
    pub planned_by: Option<Planner>,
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
}
