//! The sums that the document has for the whole and for each partition: `summary` and `queue`.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::figures::{DemandFigures, Figures, rounded};
use crate::{
    analysis::Analysis,
    capacity::{Basis, Culprit, IdleCauses, Lack, Ladder, Largest, ModelFigures, Scope, Tally},
    model::{Name, Resource, Rules, Snapshot},
};

#[derive(Serialize, JsonSchema)]
pub struct QueueJson<'a> {
    running_jobs: u64,
    /// Every array task counts.
    pending_jobs: u64,
    /// What the tasks that wait on Resources or Priority ask for.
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

impl<'a> QueueJson<'a> {
    /// `None` where neither the jobs nor their totals are known.
    pub fn new(snapshot: &Snapshot, scope: &'a Scope) -> Option<Self> {
        if let Some(queue) = &scope.queue {
            let by_reason = queue.by_reason.iter();
            let by_reason = by_reason.map(|(reason, &demand)| (reason, demand.into()));
            return Some(Self {
                running_jobs: queue.running_jobs,
                pending_jobs: queue.pending_jobs,
                pending_resources: PendingResources {
                    gpus: Some(queue.demand.gpus),
                    cpus: queue.demand.cpus,
                    memory_gb: queue.demand.memory.gib(),
                },
                pending_by_reason: Some(by_reason.collect()),
                partial: snapshot.queue_is_partial,
            });
        }
        let logged = snapshot.logged_queue?;
        Some(Self {
            running_jobs: logged.running_jobs,
            pending_jobs: logged.pending_jobs,
            pending_resources: PendingResources {
                gpus: logged.gpus,
                cpus: logged.cpus,
                memory_gb: logged.memory_gb,
            },
            pending_by_reason: None,
            partial: false,
        })
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Resources<'a> {
    gpu: Figures,
    cpu: Figures,
    /// Whole GiB on each node.
    memory_gb: Figures,
    memory_mib: Figures,
    /// One entry for each further name under `gres_patterns`.
    #[serde(flatten)]
    extras: BTreeMap<&'a Name, Figures>,
}

impl<'a> Resources<'a> {
    /// `figures` is the form to give each tally in: that of a node, or that of a sum.
    pub fn new(
        rules: &'a Rules,
        tally_of: impl Fn(Resource) -> Tally,
        memory_gib: Tally,
        figures: fn(Tally) -> Figures,
    ) -> Self {
        let mut extras = BTreeMap::new();
        for (index, name) in rules.extras.iter().enumerate() {
            extras.insert(name, figures(tally_of(Resource::Extra(index))));
        }
        Self {
            gpu: figures(tally_of(Resource::Gpu)),
            cpu: figures(tally_of(Resource::Cpu)),
            memory_gb: figures(memory_gib),
            memory_mib: figures(tally_of(Resource::Memory)),
            extras,
        }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Summary<'a> {
    #[serde(flatten)]
    resources: Resources<'a>,
    /// `null` where any jobs are unknown or hidden. The documents of 1.0.0 lack it.
    #[schemars(skip_serializing_if = "Option::is_none")]
    usable_gpus_by_cause: Option<IdleCauses>,
    nodes_by_state: &'a BTreeMap<Name, u64>,
    /// From 0 to 1.
    fragmentation: Option<f64>,
    fragmentation_basis: Option<Basis>,
    gpu_models: Vec<ModelJson<'a>>,
    largest: Option<LargestJson<'a>>,
    /// How many single-node jobs fit at once: by GPU count, or by share of a node without GPUs.
    ladder: Option<BTreeMap<&'static str, u64>>,
    /// The jobs that strand GPUs, worst first.
    culprits: Option<Vec<CulpritJson<'a>>>,
}

impl<'a> Summary<'a> {
    pub fn new(analysis: &'a Analysis, scope: &'a Scope) -> Self {
        let rules = &analysis.snapshot().rules;
        let tally_of = |resource| scope.tally(resource);
        let models = scope.models.iter();
        let culprits = scope.culprits.iter();
        let culprits = culprits.map(|culprit| CulpritJson::new(analysis, culprit));
        let ladder = if scope.has_gpus() {
            gpu_ladder(&scope.ladder)
        } else {
            node_share_ladder(&scope.ladder)
        };
        Self {
            resources: Resources::new(rules, tally_of, scope.memory_gib, Figures::of_sum),
            usable_gpus_by_cause: scope.idle_causes,
            nodes_by_state: &scope.nodes_by_state,
            fragmentation: scope.fragmentation.map(|figure| rounded(figure.value, 4)),
            fragmentation_basis: scope.fragmentation.map(|figure| figure.basis),
            gpu_models: models
                .map(|model| ModelJson::new(analysis, model))
                .collect(),
            largest: LargestJson::new(analysis, scope.largest.as_ref()),
            ladder: (!scope.may_be_down()).then_some(ladder),
            culprits: (scope.queue.is_some() && !scope.may_be_down()).then(|| culprits.collect()),
        }
    }
}

fn gpu_ladder(ladder: &Ladder) -> BTreeMap<&'static str, u64> {
    let sizes = ["1", "2", "4", "8"];
    sizes.into_iter().zip(ladder.gpu_jobs).collect()
}

fn node_share_ladder(ladder: &Ladder) -> BTreeMap<&'static str, u64> {
    let shares = ["quarter", "half", "whole"];
    shares.into_iter().zip(ladder.node_shares).collect()
}

#[derive(Serialize, JsonSchema)]
struct ModelJson<'a> {
    model: Option<&'a Name>,
    #[serde(flatten)]
    figures: Figures,
    largest: Option<LargestJson<'a>>,
    ladder: BTreeMap<&'static str, u64>,
}

impl<'a> ModelJson<'a> {
    fn new(analysis: &'a Analysis, model: &'a ModelFigures) -> Self {
        Self {
            model: model.model.as_ref(),
            figures: Figures::of_sum(model.gpu),
            largest: LargestJson::new(analysis, model.largest.as_ref()),
            ladder: gpu_ladder(&model.ladder),
        }
    }
}

#[derive(Serialize, JsonSchema)]
struct LargestJson<'a> {
    node: &'a Name,
    gpus: u64,
    model: Option<&'a Name>,
    cpus: u64,
    memory_mib: u64,
}

impl<'a> LargestJson<'a> {
    fn new(analysis: &'a Analysis, largest: Option<&'a Largest>) -> Option<Self> {
        let largest = largest?;
        Some(Self {
            node: &analysis.node(largest.node).name,
            gpus: largest.gpus,
            model: largest.model.as_ref(),
            cpus: largest.cpus,
            memory_mib: largest.memory.0,
        })
    }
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
    /// The CPUs on each node that would match the job's share of the GPUs.
    proportional_cpus: Option<u64>,
    proportional_memory_mib: Option<u64>,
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
