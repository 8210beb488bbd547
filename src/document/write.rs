//! The document as it is written.

use std::{
    borrow::Cow,
    collections::{BTreeMap, BTreeSet, HashSet},
    io::{self, Write},
};

use schemars::JsonSchema;
use serde::Serialize;

use super::{
    figures::{Figures, rounded},
    scheduler::SchedulerJson,
    summary::{QueueJson, Resources, Summary},
    version::SCHEMA_VERSION,
};
use crate::{
    analysis::Analysis,
    capacity::{Lack, Scope},
    cluster::{Cluster, JobIndex, NodeIndex, UnavailableReason},
    model::{
        Job, Name, Node, Origin, Partition, Policy, Query, Reservation, Rules, Settings, Snapshot,
        SourceStatus, Viewer,
    },
};

/// A Slurm cluster, or one partition of it, at one moment. `null` means unknown, or nothing to measure.
#[derive(Serialize, JsonSchema)]
#[schemars(title = "slurmfrag document")]
pub struct Document<'a> {
    schema_version: u32,
    /// `slurmfrag` and its version.
    generator: &'static str,
    /// Set in the log alone: the seconds until the next document is due.
    #[serde(skip_serializing_if = "Option::is_none")]
    log_interval_seconds: Option<f64>,
    /// `null` for the whole cluster.
    partition: Option<&'a Name>,
    /// RFC 3339, with the cluster's own offset.
    timestamp: String,
    time_zone: Option<&'a str>,
    cluster: Option<&'a str>,
    origin: Origin,
    /// Job and user names have been replaced.
    anonymized: bool,
    queue: Option<QueueJson<'a>>,
    summary: Summary<'a>,
    nodes: Vec<NodeJson<'a>>,
    /// One entry for each Slurm command.
    sources: &'a BTreeMap<Query, SourceStatus>,
    partitions: Option<Vec<PartitionJson<'a>>>,
    /// Those that have started, then the pending ones in the order that they are tried.
    jobs: Option<Vec<JobJson<'a>>>,
    /// Jobs of other partitions that run or are planned on this one's nodes.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    neighbor_jobs: Vec<JobJson<'a>>,
    /// The jobs that have ended and that Slurm still lists. No figure counts them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    ended_jobs: Vec<&'a Job>,
    reservations: Option<&'a Vec<Reservation>>,
    scheduler: Option<SchedulerJson<'a>>,
    settings: Option<&'a Settings>,
    /// The viewer's limits, with every QOS and license. Left out where there are none, or they are unknown.
    #[serde(skip_serializing_if = "Option::is_none")]
    policy: Option<Cow<'a, Policy>>,
    rules: &'a Rules,
    viewer: Option<&'a Viewer>,
}

#[derive(Serialize, JsonSchema)]
struct NodeJson<'a> {
    /// `NodeHostName`, unless several nodes share it.
    hostname: &'a Name,
    name: &'a Name,
    /// sinfo's long word.
    state: Name,
    state_normalized: Name,
    reason: Option<&'a Name>,
    closed: Option<UnavailableReason>,
    /// What its stranded GPUs lack.
    stranded_by: Option<Lack>,
    #[serde(flatten)]
    resources: Resources<'a>,
    observed: &'a Node,
}

#[derive(Serialize, JsonSchema)]
struct PartitionJson<'a> {
    #[serde(flatten)]
    observed: &'a Partition,
    /// Whether the viewer may submit to it.
    may_submit: Option<bool>,
    queue: Option<QueueJson<'a>>,
    summary: Summary<'a>,
}

#[derive(Serialize, JsonSchema)]
struct JobJson<'a> {
    /// As users know it: `12`, `12_3` or `12+1`.
    job: Name,
    /// How many array tasks it stands for. The resources are those of one.
    count: u64,
    gpus: u64,
    /// It asked for GPUs per socket, so how many it got is inferred.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    gpus_estimated: bool,
    memory_mib: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    stranded_gpus: Option<f64>,
    #[serde(flatten)]
    observed: &'a Job,
}

impl<'a> Document<'a> {
    /// The document of `scope`: one partition, or the whole cluster.
    pub fn new(analysis: &'a Analysis, scope: &'a Scope) -> Self {
        let snapshot = analysis.snapshot();
        let shared_hosts = shared_hosts(&snapshot.nodes);
        let node_json = |&node| NodeJson::new(analysis, scope, node, &shared_hosts);
        let job_json = |job| JobJson::new(analysis, job);
        let neighbor_jobs = neighbor_jobs(&analysis.cluster, scope);
        Self {
            schema_version: SCHEMA_VERSION,
            generator: concat!("slurmfrag ", env!("CARGO_PKG_VERSION")),
            log_interval_seconds: None,
            partition: scope.name.as_ref(),
            timestamp: snapshot.zone.rfc3339(snapshot.taken),
            time_zone: snapshot.zone.name(),
            cluster: snapshot.cluster_name(),
            origin: snapshot.origin,
            anonymized: snapshot.anonymized,
            queue: QueueJson::new(snapshot, scope),
            summary: Summary::new(analysis, scope),
            nodes: scope.nodes.iter().map(node_json).collect(),
            sources: &snapshot.sources,
            partitions: partitions(analysis, scope),
            jobs: scope
                .queue
                .as_ref()
                .map(|queue| queue.jobs().map(job_json).collect()),
            ended_jobs: ended_jobs(snapshot, scope),
            neighbor_jobs: neighbor_jobs.into_iter().map(job_json).collect(),
            reservations: snapshot.reservations.as_ref(),
            scheduler: snapshot.scheduler.as_ref().map(SchedulerJson::from),
            settings: snapshot.settings.as_ref(),
            policy: snapshot.policy.as_ref().map(Cow::Borrowed),
            rules: &snapshot.rules,
            viewer: snapshot.viewer.as_ref(),
        }
    }

    /// Marks the document as one of a log that is written every so many seconds.
    pub fn logged_every(self, seconds: f64) -> Self {
        Self {
            log_interval_seconds: Some(seconds),
            ..self
        }
    }

    /// Leaves out who asked Slurm. A server's own user means nothing to its clients.
    pub fn without_viewer(mut self) -> Self {
        self.viewer = None;
        self.policy = self.policy.map(|policy| Cow::Owned(policy.for_users(&[])));
        for partition in self.partitions.iter_mut().flatten() {
            partition.may_submit = None;
        }
        self
    }

    pub fn write_pretty(&self, out: &mut impl Write) -> io::Result<()> {
        serde_json::to_writer_pretty(&mut *out, self)?;
        out.write_all(b"\n")
    }

    pub fn write_compact(&self, out: &mut impl Write) -> io::Result<()> {
        serde_json::to_writer(&mut *out, self)?;
        out.write_all(b"\n")
    }
}

/// The partitions within `scope`, or `None` where Slurm's list of partitions is unknown.
fn partitions<'a>(analysis: &'a Analysis, scope: &'a Scope) -> Option<Vec<PartitionJson<'a>>> {
    if analysis.snapshot().missing(Query::Partitions).is_some() {
        return None;
    }
    let scopes = match scope.partition {
        Some(_) => vec![scope],
        None => analysis.partition_scopes().collect(),
    };
    let partition_json = |scope| PartitionJson::new(analysis, scope);
    scopes.into_iter().map(partition_json).collect()
}

fn ended_jobs<'a>(snapshot: &'a Snapshot, scope: &Scope) -> Vec<&'a Job> {
    let is_in_scope = |job: &&Job| scope.name.as_ref().is_none_or(|name| job.is_in(name));
    snapshot.ended_jobs.iter().filter(is_in_scope).collect()
}

/// The jobs of other partitions that run or are planned on the nodes of `scope`.
fn neighbor_jobs(cluster: &Cluster, scope: &Scope) -> BTreeSet<JobIndex> {
    let mut neighbors = BTreeSet::new();
    let Some(partition) = &scope.name else {
        return neighbors;
    };
    for &node in &scope.nodes {
        for holding in cluster.holdings_with_suspended(node) {
            if !cluster.job(holding.job).is_in(partition) {
                neighbors.insert(holding.job);
            }
        }
    }
    for &index in cluster.queue_order() {
        let job = cluster.job(index);
        if job.is_in(partition) {
            continue;
        }
        let planned = cluster.nodes_in(job.planned_nodes.as_ref());
        if planned
            .iter()
            .any(|&node| cluster.node(node).is_in(partition))
        {
            neighbors.insert(index);
        }
    }
    neighbors
}

/// The host names that several nodes have.
fn shared_hosts(nodes: &[Node]) -> HashSet<&Name> {
    let mut shared = HashSet::new();
    if nodes.iter().all(|node| node.host.is_none()) {
        return shared;
    }
    let mut seen = HashSet::new();
    for node in nodes {
        let host = node.host.as_ref().unwrap_or(&node.name);
        let is_new = seen.insert(host);
        if !is_new {
            shared.insert(host);
        }
    }
    shared
}

impl<'a> NodeJson<'a> {
    fn new(
        analysis: &'a Analysis,
        scope: &Scope,
        index: NodeIndex,
        shared_hosts: &HashSet<&Name>,
    ) -> Self {
        let node = analysis.node(index);
        let capacity = analysis.capacity(scope, index);
        let rules = &analysis.snapshot().rules;
        let tally_of = |resource| capacity.tally(resource, node, rules);
        let hostname = match &node.host {
            Some(host) if !shared_hosts.contains(host) => host,
            _ => &node.name,
        };
        Self {
            hostname,
            name: &node.name,
            state: node.state.long_word(),
            state_normalized: node.state.normalized(),
            reason: node.reason.as_ref(),
            closed: capacity.closed,
            stranded_by: capacity.gpus_lack,
            resources: Resources::new(rules, tally_of, capacity.memory.in_gib(), Figures::of_node),
            observed: node,
        }
    }
}

impl<'a> PartitionJson<'a> {
    /// `None` if `scope` is the whole cluster.
    fn new(analysis: &'a Analysis, scope: &'a Scope) -> Option<Self> {
        let snapshot = analysis.snapshot();
        let observed = analysis.partition_of(scope)?;
        Some(Self {
            observed,
            may_submit: snapshot.access_to(observed).is_open(),
            queue: QueueJson::new(snapshot, scope),
            summary: Summary::new(analysis, scope),
        })
    }
}

impl<'a> JobJson<'a> {
    fn new(analysis: &'a Analysis, index: JobIndex) -> Self {
        let job = analysis.job(index);
        let culprit = analysis.blame().of_job(index);
        Self {
            job: job.label(),
            count: job.count(),
            gpus: analysis.cluster.size_of(job).gpus / job.count().max(1),
            gpus_estimated: job.gpus_are_inferred(),
            memory_mib: job.memory().0,
            stranded_gpus: culprit.map(|culprit| rounded(culprit.gpus, 2)),
            observed: job,
        }
    }
}
