//! Why the usable GPUs of a partition are idle.
//!
//! The jobs that wait for a limit are put on the usable GPUs in the order of the queue, each on
//! the first nodes with room. This goes by counts alone and ignores backfill's plan, so that it
//! stays cheap and does not depend on who is looking.

use foldhash::HashMap;
use schemars::JsonSchema;
use serde::Serialize;

use super::{
    job_kinds::{Hindrance, JobKinds},
    need::{IdleResources, PerNodeNeed},
    nodes::NodeCapacities,
};
use crate::{
    cluster::{Cluster, NodeIndex, PartitionIndex},
    model::{Gap, Job, Name, Query, constraint::Constraint},
};

/// The usable GPUs by why they are idle. The three add up to `usable`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct IdleCauses {
    /// Jobs that wait only for a limit or a license would take these.
    pub limits: u64,
    /// Other jobs wait for GPUs here, but cannot use these now.
    pub shape: u64,
    /// No job waits for these.
    pub no_demand: u64,
}

impl IdleCauses {
    /// The causes in `partition`, or in the whole cluster for `None`. They are unknown unless
    /// every job can be seen, and with it the nodes that the job may use.
    pub(super) fn new(
        cluster: &Cluster,
        capacities: &NodeCapacities,
        jobs: &JobKinds,
        partition: Option<PartitionIndex>,
    ) -> Option<Self> {
        let snapshot = &cluster.snapshot;
        if snapshot.jobs.is_none() || snapshot.queue_is_partial || snapshot.partitions.is_empty() {
            return None;
        }
        if snapshot.gap(Query::Partitions) == Some(Gap::Failed) {
            return None;
        }
        let mut gpus = UsableGpus::new(cluster, capacities, partition);
        let mut causes = Self::default();
        if gpus.nodes.is_empty() {
            return Some(causes);
        }
        for (&index, members) in &mut gpus.partitions {
            let mut waiting = jobs.of_each(cluster.pending_in(Some(index)));
            members.has_unmet_demand =
                waiting.any(|job| job.kept_from_gpus_by == Some(Hindrance::Room));
        }
        for &index in cluster.pending_in(partition) {
            if jobs.get(index).kept_from_gpus_by == Some(Hindrance::Limit) {
                causes.limits += gpus.give_to(cluster.job(index));
            }
        }
        causes.shape = gpus.left_with_unmet_demand();
        causes.no_demand = gpus.left() - causes.shape;
        Some(causes)
    }
}

/// A node with usable GPUs, and what is left on it.
struct UsableNode<'a> {
    index: NodeIndex,
    usable_gpus: u64,
    idle: IdleResources<'a>,
}

/// The nodes with usable GPUs in one partition.
#[derive(Default)]
struct Members {
    /// Positions in [`UsableGpus::nodes`].
    nodes: Vec<usize>,
    most_gpus_on_a_node: u64,
    /// Some job waits for GPUs in this partition and would not get them now.
    has_unmet_demand: bool,
}

/// All that decides which nodes suit a job.
#[derive(PartialEq, Eq, Hash)]
struct Search<'a> {
    partition: PartitionIndex,
    need: PerNodeNeed<'a>,
    node_count: u64,
    constraint: Option<&'a Name>,
    required_nodes: Option<&'a Name>,
    excluded_nodes: Option<&'a Name>,
}

/// The usable GPUs of one scope, which jobs are placed on one after another.
struct UsableGpus<'a> {
    cluster: &'a Cluster,
    /// `None` for the whole cluster.
    scope: Option<PartitionIndex>,
    nodes: Vec<UsableNode<'a>>,
    partitions: HashMap<PartitionIndex, Members>,
    /// For each search that has been made, how many of the partition's first nodes it need not
    /// look at again. Room only shrinks, so a node that did not suit it never will.
    skipped: HashMap<Search<'a>, usize>,
}

impl<'a> UsableGpus<'a> {
    fn new(
        cluster: &'a Cluster,
        capacities: &NodeCapacities,
        scope: Option<PartitionIndex>,
    ) -> Self {
        let schedules_memory = cluster.snapshot.schedules_memory();
        let mut nodes = Vec::new();
        for &index in cluster.nodes_of(scope) {
            let usable_gpus = capacities.get(cluster, scope, index).gpu.usable;
            if usable_gpus > 0 {
                let idle = IdleResources::of(cluster.node(index), schedules_memory);
                nodes.push(UsableNode {
                    index,
                    usable_gpus,
                    idle,
                });
            }
        }
        let mut partitions = HashMap::default();
        for (index, partition) in cluster.partitions() {
            if partition.state.is_open() && scope.is_none_or(|only| only == index) {
                partitions.insert(
                    index,
                    Members::new(cluster.nodes_of(Some(index)), capacities, &nodes),
                );
            }
        }
        Self {
            cluster,
            scope,
            nodes,
            partitions,
            skipped: HashMap::default(),
        }
    }

    /// The partitions of this scope that `job` waits in.
    fn partitions_of(&self, job: &Job) -> Vec<PartitionIndex> {
        match self.scope {
            // The job is in this partition's queue, however many others it lists.
            Some(only) => vec![only],
            None => self.cluster.partitions_of(job).collect(),
        }
    }

    fn note_unmet_demand(&mut self, job: &Job) {
        for partition in self.partitions_of(job) {
            if let Some(members) = self.partitions.get_mut(&partition) {
                members.has_unmet_demand = true;
            }
        }
    }

    /// Places as many tasks of `job` as fit and may run at once, and returns the GPUs they take.
    fn give_to(&mut self, job: &'a Job) -> u64 {
        let mut tasks_left = job.count().min(self.cluster.left_of_throttle(job).into());
        let mut taken = 0;
        for partition in self.partitions_of(job) {
            while tasks_left > 0
                && let Some(gpus) = self.place_task(job, partition)
            {
                taken += gpus;
                tasks_left -= 1;
            }
        }
        if tasks_left > 0 {
            // These tasks wait for room as well as for their limit.
            self.note_unmet_demand(job);
        }
        taken
    }

    /// Takes what one task of `job` needs in `partition`, if it fits, and returns its GPUs.
    fn place_task(&mut self, job: &'a Job, partition: PartitionIndex) -> Option<u64> {
        let members = self.partitions.get(&partition)?;
        let need = PerNodeNeed::of(job, members.most_gpus_on_a_node);
        let node_count = job.gpus().div_ceil(need.gpus).max(job.node_count.into());
        let search = Search {
            partition,
            need: need.clone(),
            node_count,
            constraint: job.constraint.as_ref(),
            required_nodes: job.required_nodes.as_ref(),
            excluded_nodes: job.excluded_nodes.as_ref(),
        };
        let skipped = self.skipped.entry(search).or_default();
        let unseen = members
            .nodes
            .get(*skipped..)
            .filter(|nodes| !nodes.is_empty())?;
        let filter = NodeFilter::of(self.cluster, job, node_count);
        let mut chosen = Vec::new();
        for &position in unseen {
            let node = &self.nodes[position];
            if need.gpus <= node.usable_gpus && need.fits(&node.idle) && filter.allows(node.index) {
                chosen.push(position);
            } else if chosen.is_empty() {
                *skipped += 1;
            }
            if chosen.len() as u64 == node_count {
                break;
            }
        }
        if (chosen.len() as u64) < node_count {
            *skipped = members.nodes.len();
            return None;
        }
        let mut gpus_left = job.gpus();
        let mut taken = 0;
        for position in chosen {
            let node = &mut self.nodes[position];
            // GPUs that do not divide evenly leave the last node fewer. An exclusive job has all.
            let gpus = if need.exclusive {
                node.usable_gpus
            } else {
                need.gpus.min(gpus_left)
            };
            node.usable_gpus -= gpus;
            node.idle.take(&PerNodeNeed { gpus, ..need });
            gpus_left = gpus_left.saturating_sub(gpus);
            taken += gpus;
        }
        Some(taken)
    }

    fn left(&self) -> u64 {
        self.nodes.iter().map(|node| node.usable_gpus).sum()
    }

    /// The GPUs that are left on the nodes of partitions with unmet demand.
    fn left_with_unmet_demand(&self) -> u64 {
        let mut wanted = vec![0; self.nodes.len()];
        for members in self.partitions.values() {
            if members.has_unmet_demand {
                for &position in &members.nodes {
                    wanted[position] = self.nodes[position].usable_gpus;
                }
            }
        }
        wanted.into_iter().sum()
    }
}

impl Members {
    /// Both `nodes` and `usable` must be in the order of the nodes' indexes.
    fn new(nodes: &[NodeIndex], capacities: &NodeCapacities, usable: &[UsableNode]) -> Self {
        let mut members = Self {
            most_gpus_on_a_node: capacities.most_gpus_on_one_of(nodes),
            ..Self::default()
        };
        let mut unseen = nodes.iter().peekable();
        for (position, node) in usable.iter().enumerate() {
            while unseen.next_if(|&&member| member < node.index).is_some() {}
            if unseen.peek() == Some(&&node.index) {
                members.nodes.push(position);
            }
        }
        members
    }
}

/// What a job's `-C`, `-w` and `-x` rule out.
struct NodeFilter<'a> {
    cluster: &'a Cluster,
    constraint: Option<Constraint>,
    /// Set where `-w` names all of the job's nodes. Like `excluded`, it is sorted.
    only: Option<Vec<NodeIndex>>,
    excluded: Vec<NodeIndex>,
}

impl<'a> NodeFilter<'a> {
    fn of(cluster: &'a Cluster, job: &Job, node_count: u64) -> Self {
        let mut required = cluster.nodes_in(job.required_nodes.as_ref());
        let mut excluded = cluster.nodes_in(job.excluded_nodes.as_ref());
        required.sort_unstable();
        excluded.sort_unstable();
        Self {
            cluster,
            constraint: job.constraint.as_deref().and_then(Constraint::parse),
            only: (required.len() as u64 >= node_count).then_some(required),
            excluded,
        }
    }

    fn allows(&self, node: NodeIndex) -> bool {
        let features = &self.cluster.node(node).features;
        self.excluded.binary_search(&node).is_err()
            && self
                .only
                .as_ref()
                .is_none_or(|only| only.binary_search(&node).is_ok())
            && self
                .constraint
                .as_ref()
                .is_none_or(|constraint| constraint.holds(features))
    }
}
