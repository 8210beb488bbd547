//! What `slurmfrag jobs --json` prints.

use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    analysis::Analysis,
    capacity::{
        Scope,
        usage::{self, GroupBy, JobsByState, Usage},
    },
    document::figures::{DemandFigures, rounded},
    model::{Name, Origin, Snapshot},
};

/// One user's jobs by name, or with `--by` the sums for each user or account.
#[derive(Serialize, JsonSchema)]
#[schemars(title = "slurmfrag jobs")]
pub struct JobsJson<'a> {
    /// RFC 3339, with the cluster's own offset.
    timestamp: String,
    origin: Origin,
    /// `null` for the whole cluster.
    partition: Option<&'a Name>,
    /// PrivateData hides other users' jobs.
    partial: bool,
    #[serde(flatten)]
    jobs: Jobs<'a>,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
enum Jobs<'a> {
    /// Without `--by`. Every array task counts as a job.
    Counts {
        user: &'a str,
        names: Vec<NameJson<'a>>,
        total: u64,
    },
    /// With `--by`.
    Sums {
        by: GroupBy,
        /// `null` where everyone's jobs are summed.
        user: Option<&'a str>,
        /// Those who hold most come first.
        rows: Vec<UsageJson>,
    },
}

#[derive(Serialize, JsonSchema)]
struct NameJson<'a> {
    name: &'a Name,
    /// The number of jobs in each of Slurm's states.
    states: JobsByState<'a>,
    total: u64,
}

#[derive(Serialize, JsonSchema)]
struct UsageJson {
    /// `null` for the jobs without an account.
    name: Option<Name>,
    /// Suspended jobs add their GPUs and memory, but do not count as jobs.
    holds: DemandFigures,
    /// Some of the GPUs in `holds` are inferred.
    gpus_estimated: bool,
    /// What the jobs that wait on Resources or Priority ask for.
    waits_for: DemandFigures,
    pending_jobs: u64,
    /// `null` without the nodes, or without the state of their partitions.
    stranded_gpus: Option<f64>,
    /// `stranded_gpus` rests on an inferred share of a node.
    estimated: bool,
}

impl<'a> JobsJson<'a> {
    /// Counts the jobs of `user` by name and state.
    pub fn counts(analysis: &'a Analysis, scope: &'a Scope, user: &'a str) -> Self {
        let mut names = Vec::new();
        for (name, states) in usage::count_by_name(&analysis.cluster, scope, user) {
            let total = states.values().sum();
            names.push(NameJson {
                name,
                states,
                total,
            });
        }
        let total = names.iter().map(|name| name.total).sum();
        Self::new(
            analysis.snapshot(),
            scope,
            Jobs::Counts { user, names, total },
        )
    }

    /// Sums everyone's jobs, or only those of `user`.
    pub fn sums(analysis: &Analysis, scope: &'a Scope, by: GroupBy, user: Option<&'a str>) -> Self {
        let rows = analysis.usage(scope, by, user);
        let rows = rows.into_iter().map(UsageJson::from).collect();
        Self::new(analysis.snapshot(), scope, Jobs::Sums { by, user, rows })
    }

    fn new(snapshot: &Snapshot, scope: &'a Scope, jobs: Jobs<'a>) -> Self {
        Self {
            timestamp: snapshot.zone.rfc3339(snapshot.taken),
            origin: snapshot.origin,
            partition: scope.name.as_ref(),
            partial: snapshot.queue_is_partial,
            jobs,
        }
    }
}

impl From<Usage> for UsageJson {
    fn from(usage: Usage) -> Self {
        Self {
            name: usage.name,
            holds: usage.holds.into(),
            gpus_estimated: usage.gpus_estimated,
            waits_for: usage.waits_for.into(),
            pending_jobs: usage.pending_jobs,
            stranded_gpus: usage.stranded_gpus.map(|gpus| rounded(gpus, 2)),
            estimated: usage.stranded_gpus_estimated,
        }
    }
}
