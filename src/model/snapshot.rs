//! Everything observed on a cluster at one moment.

use std::{collections::BTreeMap, sync::Arc};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Backfill, Gap, Job, Name, Node, Partition, Policy, Query, Reservation, Rules, SchedulerStats,
    Settings, SourceStatus, Time, Viewer, Zone,
};

/// What the queries reported. A field that is `None` is unknown: its query failed or its file is missing.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Snapshot {
    pub taken: Time,
    pub zone: Zone,
    pub origin: Origin,
    /// Set when this holds one partition alone.
    pub only: Option<Name>,
    pub viewer: Option<Viewer>,
    pub rules: Rules,
    pub nodes: Vec<Node>,
    /// In Slurm's order. Without the partition list, those that the nodes name.
    pub partitions: Vec<Partition>,
    pub jobs: Option<Vec<Job>>,
    /// The jobs that have ended and that Slurm still lists. No figure counts them.
    pub ended_jobs: Vec<Job>,
    /// The queue may lack other users' jobs, as under PrivateData.
    pub queue_is_partial: bool,
    /// User, account and job names have been replaced.
    pub anonymized: bool,
    /// The jobs' owners have stand-in names while the viewer has their real one, so nobody can tell
    /// which jobs are the viewer's. That is so for the client of a server that hides names.
    pub hides_own_jobs: bool,
    /// The queue's totals, from a log that has no jobs.
    pub logged_queue: Option<LoggedQueue>,
    pub reservations: Option<Vec<Reservation>>,
    pub settings: Option<Settings>,
    /// Limits, QOS and licenses. Also `None` where the cluster has none of them.
    pub policy: Option<Policy>,
    /// The same for every user, which a server hands out one user at a time. It is never written.
    pub everyones_policy: Option<Arc<Policy>>,
    pub scheduler: Option<SchedulerStats>,
    /// How each query that was asked has fared.
    pub sources: BTreeMap<Query, SourceStatus>,
}

/// Where the observations first came from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    #[default]
    Slurm,
    Demo,
    /// A log of the Python slurmfrag, which has each node's totals and little else.
    PythonLog,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct LoggedQueue {
    pub running_jobs: u64,
    pub pending_jobs: u64,
    pub gpus: Option<u64>,
    pub cpus: u64,
    pub memory_gb: u64,
}

impl Snapshot {
    pub fn partition(&self, name: &str) -> Option<&Partition> {
        self.partitions
            .iter()
            .find(|partition| partition.name == name)
    }

    pub fn default_partition(&self) -> Option<&Partition> {
        let sole = self.only.as_ref().and_then(|name| self.partition(name));
        sole.or_else(|| self.partitions.iter().find(|partition| partition.default))
    }

    /// The jobs, or none where they are unknown.
    pub fn known_jobs(&self) -> &[Job] {
        self.jobs.as_deref().unwrap_or_default()
    }

    /// The viewer, if their jobs can be told from the others.
    pub fn viewer_in_queue(&self) -> Option<&Viewer> {
        self.viewer.as_ref().filter(|_| !self.hides_own_jobs)
    }

    pub fn is_mine(&self, job: &Job) -> bool {
        self.viewer_in_queue()
            .is_some_and(|viewer| viewer.user == job.user)
    }

    /// Whether jobs are given memory as well as CPUs. Without the config, Slurm's default is assumed.
    pub fn schedules_memory(&self) -> bool {
        self.settings
            .as_ref()
            .is_none_or(Settings::schedules_memory)
    }

    /// `None` under a scheduler that does not backfill. An unknown one is taken for Slurm's default.
    pub fn backfill(&self) -> Option<Backfill> {
        match &self.settings {
            Some(settings) => settings.backfill,
            None => Some(Backfill::default()),
        }
    }

    pub fn cluster_name(&self) -> Option<&str> {
        self.settings.as_ref()?.cluster.as_deref()
    }

    /// Whether the partitions' lists of accounts and QOS hold stand-ins that no name of the reader's
    /// can match. That is so from a server that hides names, unless the client has asked Slurm itself.
    pub fn hides_access_lists(&self) -> bool {
        self.anonymized && self.viewer.is_none()
    }

    /// The kind of cause that [`Self::missing`] gives in words.
    pub fn gap(&self, query: Query) -> Option<Gap> {
        self.sources.get(&query)?.gap
    }

    /// Whether Slurm was asked for its partitions. If so, one whose state is unknown may be down.
    /// If not, as for a saved node list, the partitions are taken to be up.
    pub fn was_asked_for_partitions(&self) -> bool {
        self.missing(Query::Partitions).is_none()
            || self.gap(Query::Partitions) == Some(Gap::Failed)
    }

    /// Why the result of `query` is unknown, if it is.
    pub fn missing(&self, query: Query) -> Option<&str> {
        match self.sources.get(&query) {
            Some(status) if status.ok => None,
            Some(status) => Some(status.error.as_deref().unwrap_or("no cause given")),
            None => Some("not in this source"),
        }
    }
}
