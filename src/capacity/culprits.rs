//! Which running jobs strand GPUs, and how many each.
//!
//! A job is to blame when it holds a larger share of a node's CPUs or memory than of its GPUs.
//! The node's stranded GPUs are divided among such jobs in proportion to that excess.
//!
//! The node list and the queue are read moments apart, and PrivateData hides jobs, so a node may
//! hold more than its listed jobs do. What no listed job holds is nobody's fault.

use foldhash::HashMap;

use super::{
    node::{Capacity, Lack},
    nodes::NodeCapacities,
};
use crate::{
    cluster::{Cluster, Holding, JobIndex, NodeIndex},
    model::{Mebibytes, Node, Query},
};

/// An excess below this is a rounding error.
const LEAST_EXCESS: f64 = 1e-9;

/// A job that strands fewer GPUs than this, which rounds to none, is not listed.
const LEAST_LISTED: f64 = 0.05;

/// A job's part in the stranded GPUs of one node, or of several nodes together.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Culprit {
    pub job: JobIndex,
    pub gpus: f64,
    pub cause: Lack,
    pub estimated: bool,
    /// `None` if the job has no GPU.
    pub proportional: Option<ProportionalShare>,
}

impl Culprit {
    fn is_listed(&self) -> bool {
        self.gpus >= LEAST_LISTED
    }
}

/// The CPUs and memory on one node that match a job's share of that node's GPUs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ProportionalShare {
    pub cpus: u64,
    pub memory: Mebibytes,
}

impl ProportionalShare {
    fn of(node: &Node, gpus: u64) -> Option<Self> {
        if gpus == 0 {
            return None;
        }
        let all_gpus = node.gpu_count().max(1);
        let mut memory = Mebibytes(node.schedulable_memory().0 * gpus / all_gpus);
        if memory.gib() > 0 {
            memory = Mebibytes::from_gib(memory.gib());
        }
        let cpus = (node.schedulable_cpus() * gpus / all_gpus).max(1);
        Some(Self { cpus, memory })
    }
}

/// The culprits of the whole cluster, by node and by job.
#[derive(Debug, Default)]
pub struct Blame {
    by_node: HashMap<NodeIndex, Vec<Culprit>>,
    by_job: HashMap<JobIndex, Culprit>,
    is_known: bool,
}

impl Blame {
    pub(super) fn new(cluster: &Cluster, capacities: &NodeCapacities) -> Self {
        let mut blame = Self {
            is_known: cluster.snapshot.gap(Query::Nodes).is_none(),
            ..Self::default()
        };
        for &node in cluster.nodes_of(None) {
            let capacity = capacities.get(cluster, None, node);
            if capacity.gpu.idle_unknown > 0 {
                blame.is_known = false;
            }
            if let Some(cause) = capacity.gpus_lack {
                let culprits = find_on_node(cluster, node, cause, capacity.gpu.stranded);
                add_by_job(&mut blame.by_job, &culprits);
                blame.by_node.insert(node, culprits);
            }
        }
        blame
    }

    /// Whether a job that is no culprit surely strands nothing. That is not so without the nodes, or
    /// without the state of their partitions.
    pub fn is_known(&self) -> bool {
        self.is_known
    }

    /// The jobs that strand GPUs on `node`, worst first.
    pub fn on_node(&self, node: NodeIndex) -> &[Culprit] {
        let all = self.all_on_node(node);
        &all[..all.partition_point(Culprit::is_listed)]
    }

    fn all_on_node(&self, node: NodeIndex) -> &[Culprit] {
        self.by_node.get(&node).map_or(&[], Vec::as_slice)
    }

    /// What `job` strands on all its nodes together.
    pub fn of_job(&self, job: JobIndex) -> Option<&Culprit> {
        self.part_of(job).filter(|culprit| culprit.is_listed())
    }

    /// The same however small, for sums: many small jobs together can strand a GPU.
    pub(super) fn part_of(&self, job: JobIndex) -> Option<&Culprit> {
        self.by_job.get(&job)
    }

    /// The jobs that strand GPUs on any of `nodes`, worst first.
    pub(super) fn on_nodes(&self, nodes: &[NodeIndex]) -> Vec<Culprit> {
        let mut by_job = HashMap::default();
        for &node in nodes {
            add_by_job(&mut by_job, self.all_on_node(node));
        }
        worst_first(by_job.into_values().filter(Culprit::is_listed).collect())
    }
}

fn add_by_job(by_job: &mut HashMap<JobIndex, Culprit>, culprits: &[Culprit]) {
    for culprit in culprits {
        let sum = by_job.entry(culprit.job).or_insert(Culprit {
            gpus: 0.0,
            ..*culprit
        });
        sum.gpus += culprit.gpus;
        sum.estimated |= culprit.estimated;
    }
}

fn worst_first(mut culprits: Vec<Culprit>) -> Vec<Culprit> {
    culprits.sort_by(|a, b| b.gpus.total_cmp(&a.gpus).then(a.job.cmp(&b.job)));
    culprits
}

/// Divides the `stranded` GPUs of one node among the jobs on it.
fn find_on_node(cluster: &Cluster, index: NodeIndex, cause: Lack, stranded: u64) -> Vec<Culprit> {
    let node = cluster.node(index);
    let holdings = cluster.holdings(index);
    let excess_of = |held: &Holding| excess(node, cause, held.gpus, held.cpus, held.memory);

    // Jobs that are not listed take their part as one job, so that the listed ones do not get it.
    let hidden_excess = excess_of_hidden_jobs(node, cause, holdings);
    let is_exact =
        !cluster.snapshot.queue_is_partial && !holdings.iter().any(|holding| holding.estimated);
    if is_exact && !strand_gpus_alone(cluster, node, holdings) {
        return Vec::new();
    }
    let total_excess = holdings.iter().map(excess_of).sum::<f64>() + hidden_excess;
    let estimated = hidden_excess > 0.0
        || holdings
            .iter()
            .any(|holding| holding.estimated && excess_of(holding) > 0.0);

    let mut culprits = Vec::new();
    for holding in holdings {
        let own_excess = excess_of(holding);
        if own_excess > LEAST_EXCESS {
            culprits.push(Culprit {
                job: holding.job,
                gpus: stranded as f64 * (own_excess / total_excess),
                cause,
                estimated,
                proportional: ProportionalShare::of(node, holding.gpus),
            });
        }
    }
    worst_first(culprits)
}

/// Whether `node` would have stranded GPUs if it held just what its listed jobs do.
fn strand_gpus_alone(cluster: &Cluster, node: &Node, holdings: &[Holding]) -> bool {
    let cpus: u64 = holdings.iter().map(|holding| holding.cpus).sum();
    let gpus: u64 = holdings.iter().map(|holding| holding.gpus).sum();
    let node = Node {
        cpus_allocated: u32::try_from(cpus).unwrap_or(u32::MAX),
        memory_allocated: Mebibytes(holdings.iter().map(|holding| holding.memory.0).sum()),
        gpus_used: u32::try_from(gpus).ok(),
        ..node.clone()
    };
    let snapshot = &cluster.snapshot;
    let capacity = Capacity::when_open(
        &node,
        snapshot.rules.thresholds,
        snapshot.schedules_memory(),
    );
    capacity.gpu.stranded > 0
}

/// By how much a share of the resource that `node` lacks exceeds the share of its GPUs, from 0 to 1.
fn excess(node: &Node, cause: Lack, gpus: u64, cpus: u64, memory: Mebibytes) -> f64 {
    let share = |held: u64, all: u64| held as f64 / all.max(1) as f64;
    let share_of_lacking = match cause {
        Lack::Cpu => share(cpus, node.schedulable_cpus()),
        Lack::Memory => share(memory.0, node.schedulable_memory().0),
    };
    (share_of_lacking - share(gpus, node.gpu_count())).max(0.0)
}

/// The excess of what `node` reports as allocated and no visible job holds.
fn excess_of_hidden_jobs(node: &Node, cause: Lack, visible: &[Holding]) -> f64 {
    let mut gpus = u64::from(node.gpus_used.unwrap_or(0));
    let mut cpus = u64::from(node.cpus_allocated);
    let mut memory = node.memory_allocated;
    for holding in visible {
        gpus = gpus.saturating_sub(holding.gpus);
        cpus = cpus.saturating_sub(holding.cpus);
        memory = memory - holding.memory;
    }
    excess(node, cause, gpus, cpus, memory)
}
