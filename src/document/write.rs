//! The document as it is written.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    io::{self, Write},
};

use schemars::JsonSchema;
use serde::Serialize;

use super::{
    SCHEMA_VERSION, SchedulerJson,
    figures::{DemandFigures, Figures, rounded},
};
use crate::{
    analysis::Analysis,
    capacity::{Basis, Culprit, Lack, Ladder, Largest, Scope, Tally},
    cluster::{JobIndex, NodeIndex, UnavailableReason},
    model::{
        Job, Name, Node, Origin, Partition, Query, Reservation, Resource, Rules, Settings,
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
    reservations: Option<&'a Vec<Reservation>>,
    scheduler: Option<SchedulerJson<'a>>,
    settings: Option<&'a Settings>,
    rules: &'a Rules,
    viewer: Option<&'a Viewer>,
}

#[derive(Serialize, JsonSchema)]
struct QueueJson<'a> {
    running_jobs: u64,
    /// Every array task counts.
    pending_jobs: u64,
    /// Of the tasks that wait on Resources or Priority.
    pending_resources: PendingResources,
    pending_by_reason: Option<BTreeMap<&'a Name, DemandFigures>>,
    /// PrivateData hides other users' jobs.
    partial: bool,
}

#[derive(Serialize, JsonSchema)]
struct PendingResources {
    gpus: Option<u64>,
    cpus: u64,
    memory_gb: u64,
}

#[derive(Serialize, JsonSchema)]
struct Resources<'a> {
    gpu: Figures,
    cpu: Figures,
    /// Whole GiB on each node.
    memory_gb: Figures,
    memory_mib: Figures,
    /// One entry for each further name under `gres_patterns`.
    #[serde(flatten)]
    extras: BTreeMap<&'a Name, Figures>,
}

#[derive(Serialize, JsonSchema)]
struct Summary<'a> {
    #[serde(flatten)]
    resources: Resources<'a>,
    nodes_by_state: &'a BTreeMap<Name, u64>,
    /// From 0 to 1.
    fragmentation: Option<f64>,
    fragmentation_basis: Option<Basis>,
    gpu_models: Vec<ModelJson<'a>>,
    largest: Option<LargestJson<'a>>,
    /// How many single-node jobs fit at once: by GPU count, or by share of a node without GPUs.
    ladder: BTreeMap<&'static str, u64>,
    /// Worst first.
    culprits: Option<Vec<CulpritJson<'a>>>,
}

#[derive(Serialize, JsonSchema)]
struct ModelJson<'a> {
    model: Option<&'a Name>,
    #[serde(flatten)]
    figures: Figures,
    largest: Option<LargestJson<'a>>,
    ladder: BTreeMap<&'static str, u64>,
}

#[derive(Serialize, JsonSchema)]
struct LargestJson<'a> {
    node: &'a Name,
    gpus: u64,
    model: Option<&'a Name>,
    cpus: u64,
    memory_mib: u64,
}

#[derive(Serialize, JsonSchema)]
struct CulpritJson<'a> {
    job: Name,
    name: &'a Name,
    user: &'a Name,
    stranded_gpus: f64,
    stranded_by: Lack,
    /// A job's share of a node was inferred.
    estimated: bool,
    /// Per node, what would match its share of the GPUs.
    proportional_cpus: Option<u64>,
    proportional_memory_mib: Option<u64>,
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
    pub fn new(analysis: &'a Analysis, scope: &'a Scope) -> Self {
        let snapshot = analysis.snapshot();
        let mut hosts: HashMap<&Name, u32> = HashMap::new();
        if snapshot.nodes.iter().any(|node| node.host.is_some()) {
            snapshot.nodes.iter().for_each(|node| {
                *hosts
                    .entry(node.host.as_ref().unwrap_or(&node.name))
                    .or_default() += 1
            });
        }
        let partitions = match scope.partition {
            Some(_) => vec![scope],
            None => analysis.partition_scopes().collect(),
        };
        let job = |index: JobIndex| JobJson::new(analysis, index);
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
            queue: QueueJson::new(analysis, scope),
            summary: Summary::new(analysis, scope),
            nodes: scope
                .nodes
                .iter()
                .map(|&node| NodeJson::new(analysis, scope, node, &hosts))
                .collect(),
            sources: &snapshot.sources,
            partitions: (snapshot.missing(Query::Partitions).is_none()).then(|| {
                partitions
                    .into_iter()
                    .filter_map(|scope| PartitionJson::new(analysis, scope))
                    .collect()
            }),
            jobs: scope.queue.as_ref().map(|queue| {
                queue
                    .started
                    .iter()
                    .chain(&queue.pending)
                    .copied()
                    .map(job)
                    .collect()
            }),
            neighbor_jobs: neighbors(analysis, scope).into_iter().map(job).collect(),
            reservations: snapshot.reservations.as_ref(),
            scheduler: snapshot.scheduler.as_ref().map(SchedulerJson::from),
            settings: snapshot.settings.as_ref(),
            rules: &snapshot.rules,
            viewer: snapshot.viewer.as_ref(),
        }
    }

    /// Marks it as one of a log.
    pub fn logged_every(self, seconds: f64) -> Self {
        Self {
            log_interval_seconds: Some(seconds),
            ..self
        }
    }

    /// For a server: its own user is nothing to its clients.
    pub fn without_viewer(mut self) -> Self {
        self.viewer = None;
        self.partitions
            .iter_mut()
            .flatten()
            .for_each(|partition| partition.may_submit = None);
        self
    }

    pub fn write_pretty(&self, out: &mut impl Write) -> io::Result<()> {
        self.serialize(&mut serde_json::Serializer::with_formatter(
            &mut *out,
            super::indent::Indented::default(),
        ))?;
        out.write_all(b"\n")
    }

    pub fn write_compact(&self, out: &mut impl Write) -> io::Result<()> {
        serde_json::to_writer(&mut *out, self)?;
        out.write_all(b"\n")
    }
}

fn neighbors(analysis: &Analysis, scope: &Scope) -> BTreeSet<JobIndex> {
    let Some(name) = &scope.name else {
        return BTreeSet::new();
    };
    let running = scope
        .nodes
        .iter()
        .flat_map(|&node| analysis.cluster.holdings_with_suspended(node))
        .map(|holding| holding.job);
    let is_foreign = |index: &JobIndex| !analysis.job(*index).is_in(name);
    let planned_here = |index: &JobIndex| {
        let nodes = analysis
            .cluster
            .nodes_in(analysis.job(*index).planned_nodes.as_ref());
        nodes
            .into_iter()
            .any(|node| analysis.node(node).is_in(name))
    };
    running
        .filter(is_foreign)
        .chain(
            analysis
                .cluster
                .queue_order()
                .iter()
                .copied()
                .filter(is_foreign)
                .filter(planned_here),
        )
        .collect()
}

impl<'a> QueueJson<'a> {
    fn new(analysis: &'a Analysis, scope: &'a Scope) -> Option<Self> {
        let logged = analysis.snapshot().logged_queue.map(|logged| Self {
            running_jobs: logged.running_jobs,
            pending_jobs: logged.pending_jobs,
            pending_resources: PendingResources {
                gpus: logged.gpus,
                cpus: logged.cpus,
                memory_gb: logged.memory_gb,
            },
            pending_by_reason: None,
            partial: false,
        });
        let counted = scope.queue.as_ref().map(|queue| Self {
            running_jobs: queue.running_jobs,
            pending_jobs: queue.pending_jobs,
            pending_resources: PendingResources {
                gpus: Some(queue.demand.gpus),
                cpus: queue.demand.cpus,
                memory_gb: queue.demand.memory.gib(),
            },
            pending_by_reason: Some(
                queue
                    .by_reason
                    .iter()
                    .map(|(reason, demand)| (reason, (*demand).into()))
                    .collect(),
            ),
            partial: analysis.snapshot().queue_is_partial,
        });
        counted.or(logged)
    }
}

impl<'a> Resources<'a> {
    fn new(
        rules: &'a Rules,
        tally: impl Fn(Resource) -> Tally,
        gib: Tally,
        figures: fn(Tally) -> Figures,
    ) -> Self {
        Self {
            gpu: figures(tally(Resource::Gpu)),
            cpu: figures(tally(Resource::Cpu)),
            memory_gb: figures(gib),
            memory_mib: figures(tally(Resource::Memory)),
            extras: rules
                .extras
                .iter()
                .enumerate()
                .map(|(index, name)| (name, figures(tally(Resource::Extra(index)))))
                .collect(),
        }
    }
}

fn gpu_ladder(ladder: &Ladder) -> BTreeMap<&'static str, u64> {
    ["1", "2", "4", "8"]
        .into_iter()
        .zip(ladder.gpu_jobs)
        .collect()
}

impl<'a> Summary<'a> {
    fn new(analysis: &'a Analysis, scope: &'a Scope) -> Self {
        let largest = |largest: &'a Option<Largest>| {
            largest.as_ref().map(
                |Largest {
                     node,
                     gpus,
                     model,
                     cpus,
                     memory,
                 }| LargestJson {
                    node: &analysis.node(*node).name,
                    gpus: *gpus,
                    model: model.as_ref(),
                    cpus: *cpus,
                    memory_mib: memory.0,
                },
            )
        };
        let models = scope.models.iter().map(|model| ModelJson {
            model: model.model.as_ref(),
            figures: Figures::of_sum(model.gpu),
            largest: largest(&model.largest),
            ladder: gpu_ladder(&model.ladder),
        });
        Self {
            resources: Resources::new(
                &analysis.snapshot().rules,
                |resource| scope.tally(resource),
                scope.memory_gib,
                Figures::of_sum,
            ),
            nodes_by_state: &scope.nodes_by_state,
            fragmentation: scope
                .fragmentation
                .map(|fragmentation| rounded(fragmentation.value, 4)),
            fragmentation_basis: scope.fragmentation.map(|fragmentation| fragmentation.basis),
            gpu_models: models.collect(),
            largest: largest(&scope.largest),
            ladder: match scope.has_gpus() {
                true => gpu_ladder(&scope.ladder),
                false => ["quarter", "half", "whole"]
                    .into_iter()
                    .zip(scope.ladder.node_shares)
                    .collect(),
            },
            culprits: scope.queue.as_ref().map(|_| {
                scope
                    .culprits
                    .iter()
                    .map(|culprit| CulpritJson::new(analysis, culprit))
                    .collect()
            }),
        }
    }
}

impl<'a> CulpritJson<'a> {
    fn new(analysis: &'a Analysis, culprit: &Culprit) -> Self {
        let job = analysis.job(culprit.job);
        Self {
            job: job.label(),
            name: &job.name,
            user: &job.user,
            stranded_gpus: rounded(culprit.gpus, 2),
            stranded_by: culprit.cause,
            estimated: culprit.estimated,
            proportional_cpus: culprit.proportional.map(|share| share.cpus),
            proportional_memory_mib: culprit.proportional.map(|share| share.memory.0),
        }
    }
}

impl<'a> NodeJson<'a> {
    fn new(
        analysis: &'a Analysis,
        scope: &Scope,
        index: NodeIndex,
        hosts: &HashMap<&Name, u32>,
    ) -> Self {
        let (node, capacity, rules) = (
            analysis.node(index),
            analysis.capacity(scope, index),
            &analysis.snapshot().rules,
        );
        Self {
            hostname: node
                .host
                .as_ref()
                .filter(|host| hosts.get(host) == Some(&1))
                .unwrap_or(&node.name),
            name: &node.name,
            state: node.state.long_word(),
            state_normalized: node.state.normalized(),
            reason: node.reason.as_ref(),
            closed: capacity.closed,
            stranded_by: capacity.gpus_lack,
            resources: Resources::new(
                rules,
                |resource| capacity.tally(resource, node, rules),
                capacity.memory.in_gib(),
                Figures::of_node,
            ),
            observed: node,
        }
    }
}

impl<'a> PartitionJson<'a> {
    fn new(analysis: &'a Analysis, scope: &'a Scope) -> Option<Self> {
        let observed = analysis.partition_of(scope)?;
        let may_submit = observed
            .access(analysis.snapshot().viewer.as_ref())
            .is_open();
        Some(Self {
            observed,
            may_submit,
            queue: QueueJson::new(analysis, scope),
            summary: Summary::new(analysis, scope),
        })
    }
}

impl<'a> JobJson<'a> {
    fn new(analysis: &'a Analysis, index: JobIndex) -> Self {
        let job = analysis.job(index);
        Self {
            job: job.label(),
            count: job.count(),
            gpus: analysis.cluster.size_of(job).gpus / job.count().max(1),
            gpus_estimated: job.gpus_are_inferred(),
            memory_mib: job.memory().0,
            stranded_gpus: analysis
                .blame()
                .of_job(index)
                .map(|culprit| rounded(culprit.gpus, 2)),
            observed: job,
        }
    }
}
