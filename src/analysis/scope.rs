//! The sums for one partition, or for the whole cluster.

use std::collections::BTreeMap;

use super::{Analysis, Culprit, Fragmentation, Ladder, Largest, Queue, Tally};
use crate::model::{Name, Resource};

#[derive(Debug, Default)]
pub struct Scope {
    /// `None` for the whole cluster.
    pub partition: Option<usize>,
    pub name: Option<Name>,
    pub nodes: Vec<usize>,
    pub gpu: Tally,
    pub cpu: Tally,
    /// In MiB.
    pub memory: Tally,
    /// The sum of each node's whole GiB.
    pub memory_gib: Tally,
    /// One for each of the rules' extras.
    pub extras: Vec<Tally>,
    pub models: Vec<ModelFigures>,
    /// With GPUs where there are GPUs, else with CPUs.
    pub largest: Option<Largest>,
    pub ladder: Ladder,
    pub most_gpus_on_a_node: u64,
    /// Open nodes with nothing on them: GPU nodes, where there are any.
    pub wholly_free_nodes: u64,
    pub nodes_with_a_free_cpu: u64,
    /// By normalized state.
    pub nodes_by_state: BTreeMap<Name, u64>,
    /// `None` when the jobs are unknown.
    pub queue: Option<Queue>,
    pub fragmentation: Option<Fragmentation>,
    /// Worst first.
    pub culprits: Vec<Culprit>,
}

#[derive(Debug, Default)]
pub struct ModelFigures {
    /// `None` for GPUs that Slurm has no type for.
    pub model: Option<Name>,
    pub gpu: Tally,
    pub ladder: Ladder,
    pub largest: Option<Largest>,
}

impl Scope {
    pub(super) fn new(analysis: &Analysis, partition: Option<usize>) -> Self {
        let snapshot = &analysis.snapshot;
        let nodes: Vec<usize> = partition.map_or_else(
            || (0..snapshot.nodes.len()).collect(),
            |index| analysis.members[index].clone(),
        );
        let mut scope = Self {
            partition,
            name: partition.map(|index| snapshot.partitions[index].name.clone()),
            extras: vec![Tally::default(); snapshot.rules.extras.len()],
            most_gpus_on_a_node: nodes
                .iter()
                .map(|&node| snapshot.nodes[node].gpu_count())
                .max()
                .unwrap_or(0),
            ..Self::default()
        };
        let mut models = BTreeMap::new();
        for &node in &nodes {
            scope.add(analysis, node, &mut models);
        }
        scope.nodes = nodes;
        scope.models = models.into_values().collect();
        scope.queue = Queue::new(analysis, scope.name.as_deref());
        scope.fragmentation = Fragmentation::new(analysis, &scope);
        scope.culprits = analysis.blame().in_scope(&scope);
        scope
    }

    fn add(
        &mut self,
        analysis: &Analysis,
        index: usize,
        models: &mut BTreeMap<Option<Name>, ModelFigures>,
    ) {
        let (node, capacity) = (
            &analysis.snapshot.nodes[index],
            analysis.capacity_in(self.partition, index),
        );
        self.gpu += capacity.gpu;
        self.cpu += capacity.cpu;
        self.memory += capacity.memory;
        self.memory_gib += capacity.memory.in_gib();
        for (extra, sum) in self.extras.iter_mut().enumerate() {
            *sum += capacity.tally(Resource::Extra(extra), node, &analysis.snapshot.rules);
        }
        *self
            .nodes_by_state
            .entry(node.state.normalized())
            .or_default() += 1;
        self.nodes_with_a_free_cpu += u64::from(capacity.cpu.open() > 0);
        self.wholly_free_nodes +=
            u64::from(capacity.is_wholly_free() && (capacity.gpu.total() > 0 || !self.has_gpus()));
        self.ladder.add_cpus(node, &capacity);
        if !self.has_gpus() {
            Largest::consider(&mut self.largest, index, &capacity, None);
        }
        if node.gpus().any(|gres| gres.used.is_none()) {
            // So many are usable, though of which model is not known.
            self.ladder.add_gpus(capacity.gpu.usable);
            Largest::consider(
                &mut self.largest,
                index,
                &capacity,
                Some((capacity.gpu.usable, None)),
            );
        }
        let whole_node_known = node.gpus().all(|gres| gres.used.is_some());
        let mut left = capacity.gpu.usable;
        for (gres, tally) in capacity.models(node) {
            let figures = models
                .entry(gres.model.clone())
                .or_insert_with(|| ModelFigures {
                    model: gres.model.clone(),
                    ..Default::default()
                });
            // Each model alone could have all that the node's CPUs and memory can serve.
            let usable = tally.open().min(capacity.gpu.usable);
            figures.gpu += tally;
            figures.ladder.add_gpus(usable);
            Largest::consider(
                &mut figures.largest,
                index,
                &capacity,
                Some((usable, Some(gres))),
            );
            Largest::consider(
                &mut self.largest,
                index,
                &capacity,
                Some((usable, Some(gres))),
            );
            if whole_node_known {
                self.ladder.add_gpus(usable.min(left));
                left -= usable.min(left);
            }
        }
    }

    pub fn has_gpus(&self) -> bool {
        self.most_gpus_on_a_node > 0
    }

    /// The resources that are worth a bar here.
    pub fn resources(&self) -> Vec<Resource> {
        let extras = (0..self.extras.len())
            .filter(|&index| self.extras[index].total() > 0)
            .map(Resource::Extra);
        self.has_gpus()
            .then_some(Resource::Gpu)
            .into_iter()
            .chain([Resource::Cpu, Resource::Memory])
            .chain(extras)
            .collect()
    }

    /// GPUs where there are any, else CPUs.
    pub fn main_resource(&self) -> Resource {
        if self.has_gpus() {
            Resource::Gpu
        } else {
            Resource::Cpu
        }
    }

    pub fn tally(&self, resource: Resource) -> Tally {
        match resource {
            Resource::Gpu => self.gpu,
            Resource::Cpu => self.cpu,
            Resource::Memory => self.memory,
            Resource::Extra(index) => self.extras.get(index).copied().unwrap_or_default(),
        }
    }
}
