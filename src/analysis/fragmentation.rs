//! How much of the idle capacity is in pieces too small for the jobs that want it.
//!
//! After Weng et al., "Beware of Fragmentation", USENIX ATC 2023.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::{Analysis, Scope};
use crate::model::{Job, Mebibytes, Name, Node};

/// Which jobs the figure is averaged over.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    Waiting,
    Running,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fragmentation {
    /// From 0 to 1.
    pub value: f64,
    pub basis: Basis,
}

/// What a job needs on each of its nodes.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct PerNode<'a> {
    pub gpus: u64,
    pub model: Option<&'a Name>,
    pub cpus: u64,
    pub memory: Mebibytes,
    pub whole: bool,
}

impl<'a> PerNode<'a> {
    pub(super) fn of(job: &'a Job, most_gpus_on_a_node: u64) -> Self {
        // Slurm's node count for a pending job can ignore its GPUs.
        let gpus = job.gpus();
        let spread = job
            .gres
            .iter()
            .any(|ask| ask.is_gpu() && ask.per != crate::model::Per::Node);
        let nodes = u64::from(job.node_count)
            .max(if spread {
                gpus.div_ceil(most_gpus_on_a_node.max(1))
            } else {
                1
            })
            .max(1);
        let memory = Mebibytes(job.memory().0 / u64::from(job.node_count.max(1)));
        Self {
            gpus: gpus.div_ceil(nodes),
            model: job.gpu_model(),
            cpus: u64::from(job.cpus).div_ceil(nodes),
            memory,
            whole: job.exclusive,
        }
    }

    pub(super) fn fits(&self, idle: &Idle) -> bool {
        let of_model = |model| {
            idle.models
                .iter()
                .find(|known| known.0 == Some(model))
                .map_or(0, |known| known.1)
        };
        self.cpus <= idle.cpus
            && idle.memory.is_none_or(|memory| self.memory <= memory)
            && self.gpus <= self.model.map_or(idle.gpus, of_model)
            && (idle.empty || !self.whole)
    }
}

/// What is idle on one open node.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Idle<'a> {
    pub gpus: u64,
    pub cpus: u64,
    /// `None` where memory is not scheduled.
    memory: Option<Mebibytes>,
    models: Vec<(Option<&'a Name>, u64)>,
    empty: bool,
}

impl<'a> Idle<'a> {
    pub(super) fn of(node: &'a Node, schedules_memory: bool) -> Self {
        Self {
            gpus: node.idle_gpus().unwrap_or(0),
            cpus: node.idle_cpus(),
            memory: schedules_memory.then(|| node.idle_memory()),
            models: node
                .gpus()
                .map(|gres| (gres.model.as_ref(), node.surely_idle(gres)))
                .collect(),
            empty: node.cpus_allocated == 0,
        }
    }
}

impl Fragmentation {
    pub(super) fn new(analysis: &Analysis, scope: &Scope) -> Option<Self> {
        let (queue, by_gpus) = (scope.queue.as_ref()?, scope.has_gpus());
        // Nodes and jobs that are alike are tried against each other once.
        let shapes = |jobs: &[usize], counts: fn(&Job) -> bool| {
            let jobs = jobs
                .iter()
                .map(|&index| analysis.job(index))
                .filter(|job| counts(job) && (!by_gpus || job.gpus() > 0));
            let mut arrays = std::collections::HashSet::new();
            let mut shapes: BTreeMap<PerNode, u64> = BTreeMap::new();
            for job in jobs.filter(|job| {
                job.array
                    .as_ref()
                    .is_none_or(|array| arrays.insert(array.job_id))
            }) {
                *shapes
                    .entry(PerNode::of(job, scope.most_gpus_on_a_node))
                    .or_default() += 1;
            }
            shapes
        };
        let (shapes, basis) = match shapes(&queue.pending, Job::waits_for_resources) {
            none if none.is_empty() => (shapes(&queue.started, Job::is_running), Basis::Running),
            waiting => (waiting, Basis::Waiting),
        };
        let schedules_memory = analysis.snapshot.schedules_memory();
        let mut idle: BTreeMap<Idle, u64> = BTreeMap::new();
        for &node in &scope.nodes {
            let capacity = analysis.capacity(scope, node);
            let amount = if by_gpus {
                capacity.gpu.open()
            } else {
                capacity.cpu.open()
            };
            if amount > 0 {
                *idle
                    .entry(Idle::of(&analysis.snapshot.nodes[node], schedules_memory))
                    .or_default() += amount;
            }
        }
        let idle: Vec<(Idle, u64)> = idle.into_iter().collect();
        let whole = idle.iter().map(|entry| entry.1).sum::<u64>() as f64
            * shapes.values().sum::<u64>() as f64;
        let lost = |shape: &PerNode| {
            idle.iter()
                .filter(|entry| !shape.fits(&entry.0))
                .map(|entry| entry.1)
                .sum::<u64>() as f64
        };
        let lost = shapes
            .iter()
            .fold(0.0, |sum, (shape, jobs)| sum + lost(shape) * *jobs as f64);
        (whole > 0.0).then(|| Self {
            value: lost / whole,
            basis,
        })
    }
}
