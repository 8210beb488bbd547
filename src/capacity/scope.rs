//! The sums for one partition, or for the whole cluster.

use std::collections::BTreeMap;

use super::{
    culprits::{Blame, Culprit},
    fragmentation::Fragmentation,
    idle_causes::IdleCauses,
    job_kinds::JobKinds,
    ladder::{Ladder, Largest},
    node::Capacity,
    nodes::NodeCapacities,
    queue::Queue,
    tally::Tally,
};
use crate::{
    cluster::{Cluster, NodeIndex, PartitionIndex},
    model::{Name, Node, Resource, Rules},
};

/// The figures of one partition, or of the whole cluster.
#[derive(Debug, Default)]
pub struct Scope {
    /// `None` for the whole cluster.
    pub partition: Option<PartitionIndex>,
    /// The partition's name, or `None` for the whole cluster.
    pub name: Option<Name>,
    pub nodes: Vec<NodeIndex>,
    pub gpu: Tally,
    pub cpu: Tally,
    /// In MiB.
    pub memory: Tally,
    /// The sum of each node's whole GiB.
    pub memory_gib: Tally,
    /// All GPUs of the nodes that take jobs, idle or not.
    pub gpus_on_open_nodes: u64,
    /// All CPUs of the nodes that take jobs, less their specialized cores.
    pub cpus_on_open_nodes: u64,
    /// One tally for each of the rules' extra resources.
    pub extras: Vec<Tally>,
    /// In the order of the models' names.
    pub models: Vec<ModelFigures>,
    /// The largest job with GPUs, or without where the scope has none.
    pub largest: Option<Largest>,
    pub ladder: Ladder,
    pub most_gpus_on_a_node: u64,
    /// The open nodes with nothing on them. In a scope with GPUs, only GPU nodes count.
    pub wholly_free_nodes: u64,
    pub nodes_with_a_free_cpu: u64,
    /// The number of nodes in each normalized state.
    pub nodes_by_state: BTreeMap<Name, u64>,
    /// `None` when the jobs are unknown.
    pub queue: Option<Queue>,
    /// Why the usable GPUs are idle. `None` when any jobs are unknown or hidden, or the partitions are.
    pub idle_causes: Option<IdleCauses>,
    pub fragmentation: Option<Fragmentation>,
    /// The jobs that strand GPUs here, worst first.
    pub culprits: Vec<Culprit>,
}

/// The figures of one GPU model in a scope.
#[derive(Debug, Default)]
pub struct ModelFigures {
    /// `None` for GPUs that Slurm has no type for.
    pub model: Option<Name>,
    pub gpu: Tally,
    /// All GPUs of this model on the nodes that take jobs, idle or not.
    pub gpus_on_open_nodes: u64,
    pub ladder: Ladder,
    pub largest: Option<Largest>,
}

impl Scope {
    pub(super) fn new(
        cluster: &Cluster,
        capacities: &NodeCapacities,
        jobs: &JobKinds,
        blame: &Blame,
        partition: Option<PartitionIndex>,
    ) -> Self {
        let rules = &cluster.snapshot.rules;
        let nodes = cluster.nodes_of(partition);
        let most_gpus_on_a_node = capacities.most_gpus_on_one_of(nodes);
        let mut scope = Self {
            partition,
            name: partition.map(|index| cluster.partition(index).name.clone()),
            nodes: nodes.to_vec(),
            extras: vec![Tally::default(); rules.extras.len()],
            most_gpus_on_a_node,
            queue: Queue::new(cluster, jobs, partition),
            idle_causes: IdleCauses::new(cluster, capacities, jobs, partition),
            fragmentation: Fragmentation::new(
                cluster,
                capacities,
                jobs,
                partition,
                most_gpus_on_a_node,
            ),
            ..Self::default()
        };
        let mut models = BTreeMap::new();
        for &index in nodes {
            let node = cluster.node(index);
            let capacity = capacities.get(cluster, partition, index);
            scope.add_to_sums(node, &capacity, rules);
            scope.add_cpu_jobs(index, node, &capacity);
            scope.add_gpu_jobs(index, node, &capacity, &mut models);
        }
        scope.models = models.into_values().collect();
        if scope.gpu.stranded > 0 {
            scope.culprits = blame.on_nodes(nodes);
        }
        scope
    }

    fn add_to_sums(&mut self, node: &Node, capacity: &Capacity, rules: &Rules) {
        self.gpu += capacity.gpu;
        self.cpu += capacity.cpu;
        self.memory += capacity.memory;
        self.memory_gib += capacity.memory.in_gib();
        for (extra, sum) in self.extras.iter_mut().enumerate() {
            *sum += capacity.tally(Resource::Extra(extra), node, rules);
        }
        if capacity.closed.is_none() {
            self.gpus_on_open_nodes += node.gpu_count();
            self.cpus_on_open_nodes += node.schedulable_cpus();
        }
        let state = node.state.normalized();
        *self.nodes_by_state.entry(state).or_default() += 1;
        if capacity.cpu.open() > 0 {
            self.nodes_with_a_free_cpu += 1;
        }
        if capacity.is_wholly_free() && (capacity.gpu.total() > 0 || !self.has_gpus()) {
            self.wholly_free_nodes += 1;
        }
    }

    /// Counts the jobs without GPUs that fit on one node.
    fn add_cpu_jobs(&mut self, index: NodeIndex, node: &Node, capacity: &Capacity) {
        self.ladder.add_cpus(node, capacity);
        if !self.has_gpus() && capacity.cpu.usable > 0 {
            Largest::without_gpus(index, capacity).keep_if_larger(&mut self.largest);
        }
    }

    /// Counts the jobs with GPUs that fit on one node, for the scope and for each model.
    fn add_gpu_jobs(
        &mut self,
        index: NodeIndex,
        node: &Node,
        capacity: &Capacity,
        models: &mut BTreeMap<Option<Name>, ModelFigures>,
    ) {
        let use_is_known_by_model = node.gpus().all(|gres| gres.used.is_some());
        if !use_is_known_by_model && capacity.gpu.usable > 0 {
            self.ladder.add_gpus(capacity.gpu.usable);
            Largest::with_gpus(index, capacity, capacity.gpu.usable, None)
                .keep_if_larger(&mut self.largest);
        }
        let mut not_on_ladder = capacity.gpu.usable;
        for (gres, tally) in capacity.models(node) {
            let figures = models.entry(gres.model.clone()).or_default();
            figures.model.clone_from(&gres.model);
            figures.gpu += tally;
            if capacity.closed.is_none() {
                figures.gpus_on_open_nodes += gres.total;
            }
            // Each model alone could have all that the node's CPUs and memory can serve.
            let usable = tally.open().min(capacity.gpu.usable);
            if usable == 0 {
                continue;
            }
            figures.ladder.add_gpus(usable);
            let largest = Largest::with_gpus(index, capacity, usable, gres.model.as_ref());
            largest.keep_if_larger(&mut figures.largest);
            largest.keep_if_larger(&mut self.largest);
            if use_is_known_by_model {
                let gpus = usable.min(not_on_ladder);
                self.ladder.add_gpus(gpus);
                not_on_ladder -= gpus;
            }
        }
    }

    /// Whether some of what is idle here is in a partition whose state is unknown. The figures of
    /// what fits are then only lower bounds.
    pub fn may_be_down(&self) -> bool {
        self.cpu.idle_unknown > 0 || self.gpu.idle_unknown > 0
    }

    pub fn has_gpus(&self) -> bool {
        self.most_gpus_on_a_node > 0
    }

    /// The resources that this scope has any of. CPUs and memory are always among them.
    pub fn resources(&self) -> Vec<Resource> {
        let mut resources = Vec::new();
        if self.has_gpus() {
            resources.push(Resource::Gpu);
        }
        resources.extend([Resource::Cpu, Resource::Memory]);
        for (index, tally) in self.extras.iter().enumerate() {
            if tally.total() > 0 {
                resources.push(Resource::Extra(index));
            }
        }
        resources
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
