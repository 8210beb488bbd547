//! The JSON of `fit`. Times are RFC 3339, in the cluster's time zone.

use schemars::JsonSchema;
use serde::Serialize;

use super::{breach::BreachJson, forecast::ForecastJson};
use crate::{
    model::{Name, Origin, TimeLimit},
    scheduling::Verdict,
};

/// What `slurmfrag fit --json` prints.
#[derive(Debug, Serialize, JsonSchema)]
pub struct FitJson {
    /// When the snapshot was taken.
    pub timestamp: String,
    pub origin: Origin,
    /// The request as it was understood, as sbatch's options.
    pub request: String,
    #[serde(flatten)]
    pub judgement: JudgementJson,
    #[serde(flatten)]
    pub forecast: ForecastJson,
    /// A time limit that the recent runs of this job's name would have fitted in, and that starts it sooner.
    pub shorter_limit_minutes: Option<TimeLimit>,
    /// Similar requests that start now.
    pub suggestions: Vec<SuggestionJson>,
    /// The codes of what could overturn the verdict.
    pub caveats: Vec<&'static str>,
    /// The options that the verdict leaves out.
    pub not_modelled: Vec<Name>,
    /// For a request without `-p`, the verdicts in the other partitions.
    pub other_partitions: Vec<JudgementJson>,
    /// Only with `--ask-slurm`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub asked_slurm: Option<AskedSlurmJson>,
}

/// What `sbatch --test-only` said of the job.
#[derive(Debug, Serialize, JsonSchema)]
pub struct AskedSlurmJson {
    /// `null` when Slurm has no working nodes for the job now. It may then refuse or queue it.
    pub accepted: Option<bool>,
    /// The lines that the site's plugins and sbatch printed.
    pub messages: Vec<String>,
    /// The partition that Slurm would put the job in, where it says.
    pub partition: Option<Name>,
}

/// The verdict in one partition.
#[derive(Debug, Serialize, JsonSchema)]
pub struct JudgementJson {
    pub verdict: Verdict,
    pub partition: Option<Name>,
    /// The verdict's sentence.
    pub summary: String,
    /// The reason code that Slurm would give. `null` for `now`, and where Slurm has none.
    pub reason: Option<Name>,
    /// The account that the job would run under, where it is known.
    pub account: Option<Name>,
    pub qos: Option<Name>,
    /// The ids of the jobs that could be preempted for it. Empty if it needs none.
    pub preempts: Vec<Name>,
    /// Whether the job is known to be preemptible once it runs.
    pub preemptible: bool,
    /// The limit that the job is over.
    pub limit: Option<BreachJson>,
    /// For an array with the verdict `now`, how many of its tasks start.
    pub tasks_now: Option<u64>,
    /// The nodes where the resources are idle. For `later`, those at the expected start.
    pub nodes: Vec<Name>,
    /// The longest time limit that starts now. `null` when nothing ahead limits it, and for `later`.
    pub safe_minutes: Option<u32>,
    pub limited_by: Option<DeadlineJson>,
    pub expected_start: Option<String>,
    pub shortfalls: Vec<ShortfallJson>,
}

/// The job or reservation that takes one of the idle nodes.
#[derive(Debug, Serialize, JsonSchema)]
pub struct DeadlineJson {
    pub job: Option<Name>,
    pub reservation: Option<Name>,
    pub node: Name,
    pub start: String,
}

/// Nodes that lack the same thing.
#[derive(Debug, Serialize, JsonSchema)]
pub struct ShortfallJson {
    /// A hostlist.
    pub nodes: String,
    pub count: usize,
    /// `null` for the nodes that have room.
    pub lacks: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct SuggestionJson {
    /// The whole request, as sbatch's options.
    pub options: String,
    pub nodes: Vec<Name>,
    /// The options of the original request that this one drops.
    pub without: Vec<&'static str>,
    /// What the user gives up, in words.
    pub costs: Vec<String>,
}
