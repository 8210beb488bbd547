//! A snapshot made easy to look things up in: typed indexes, the members of each partition, the
//! order of the queue and what each job holds. Nothing here judges or forecasts.

mod demand;
mod holdings;
mod index;
mod members;
mod queue_order;
mod reserved;
mod unavailable;

use std::sync::OnceLock;

use foldhash::{HashMap, HashMapExt};

pub use demand::Demand;
pub use holdings::Holding;
pub use index::{JobIndex, NodeIndex, PartitionIndex, PerNode, ReservationIndex};
use members::JobsByPartition;
use reserved::ReservedNodes;
pub use reserved::ReservedPart;
pub use unavailable::UnavailableReason;

use crate::model::{
    Job, Name, Node, Partition, Reservation, Snapshot, Time, TimeLimit, hostlist, text,
};

/// A snapshot with its lookup tables. The costlier tables are built when they are first used.
#[derive(Debug)]
pub struct Cluster {
    pub snapshot: Snapshot,
    nodes_by_name: HashMap<Name, NodeIndex>,
    partitions_by_name: HashMap<Name, PartitionIndex>,
    all_nodes: Vec<NodeIndex>,
    nodes_by_partition: Vec<Vec<NodeIndex>>,
    reserved: ReservedNodes,
    unavailable: PerNode<Option<UnavailableReason>>,
    holdings: OnceLock<PerNode<Vec<Holding>>>,
    started_jobs: OnceLock<JobsByPartition>,
    pending_jobs: OnceLock<JobsByPartition>,
    /// By the id of their array.
    running_tasks: OnceLock<HashMap<u32, u32>>,
}

/// The user named a partition that the snapshot does not have.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NoSuchPartition {
    #[error("there is no partition `{name}`{hint} The partitions are: {known}")]
    Unknown {
        name: String,
        hint: String,
        known: String,
    },
    #[error("this document holds only the partition `{only}`, and nothing of `{name}`")]
    LeftOut { name: String, only: Name },
}

impl Cluster {
    /// Indexes `snapshot`.
    pub fn new(snapshot: Snapshot) -> Self {
        let mut partitions_by_name = HashMap::new();
        for (position, partition) in snapshot.partitions.iter().enumerate() {
            partitions_by_name
                .entry(partition.name.clone())
                .or_insert(PartitionIndex(position));
        }
        let all_nodes: Vec<NodeIndex> = (0..snapshot.nodes.len()).map(NodeIndex).collect();
        let mut nodes_by_name = HashMap::with_capacity(all_nodes.len());
        let mut nodes_by_partition = vec![Vec::new(); snapshot.partitions.len()];
        for (&index, node) in all_nodes.iter().zip(&snapshot.nodes) {
            nodes_by_name.insert(node.name.clone(), index);
            for name in &node.partitions {
                let Some(partition) = partitions_by_name.get(name) else {
                    continue;
                };
                let members = &mut nodes_by_partition[partition.0];
                if members.last() != Some(&index) {
                    members.push(index);
                }
            }
        }
        let reserved = ReservedNodes::new(&snapshot, |list| look_up(&nodes_by_name, list));
        Self {
            unavailable: unavailable::of_every_node(&snapshot.nodes, &reserved.coverage),
            reserved,
            snapshot,
            nodes_by_name,
            partitions_by_name,
            all_nodes,
            nodes_by_partition,
            holdings: OnceLock::new(),
            started_jobs: OnceLock::new(),
            pending_jobs: OnceLock::new(),
            running_tasks: OnceLock::new(),
        }
    }

    /// When the snapshot was taken.
    pub fn now(&self) -> Time {
        self.snapshot.taken
    }

    pub fn node(&self, index: NodeIndex) -> &Node {
        &self.snapshot.nodes[index.0]
    }

    pub fn job(&self, index: JobIndex) -> &Job {
        &self.snapshot.known_jobs()[index.0]
    }

    pub fn partition(&self, index: PartitionIndex) -> &Partition {
        &self.snapshot.partitions[index.0]
    }

    pub fn reservation(&self, index: ReservationIndex) -> &Reservation {
        &self.snapshot.reservations.as_deref().unwrap_or_default()[index.0]
    }

    pub fn nodes(&self) -> impl Iterator<Item = (NodeIndex, &Node)> {
        self.all_nodes.iter().copied().zip(&self.snapshot.nodes)
    }

    /// The jobs, or none where the queue is unknown.
    pub fn jobs(&self) -> impl Iterator<Item = (JobIndex, &Job)> {
        (0..).map(JobIndex).zip(self.snapshot.known_jobs())
    }

    pub fn partitions(&self) -> impl Iterator<Item = (PartitionIndex, &Partition)> {
        (0..).map(PartitionIndex).zip(&self.snapshot.partitions)
    }

    /// The reservations, or none where they are unknown.
    pub fn reservations(&self) -> impl Iterator<Item = (ReservationIndex, &Reservation)> {
        (0..)
            .map(ReservationIndex)
            .zip(self.snapshot.reservations.iter().flatten())
    }

    pub fn node_named(&self, name: &str) -> Option<NodeIndex> {
        self.nodes_by_name.get(name).copied()
    }

    pub fn partition_named(&self, name: &str) -> Option<PartitionIndex> {
        self.partitions_by_name.get(name).copied()
    }

    pub fn reservation_named(&self, name: &str) -> Option<ReservationIndex> {
        let (index, _) = self.reservations().find(|(_, known)| known.name == name)?;
        Some(index)
    }

    /// The partition that a user has typed, or an error that lists the ones there are.
    pub fn find_partition(&self, typed: &str) -> Result<PartitionIndex, NoSuchPartition> {
        // sinfo marks the default partition with a star, and people paste it.
        if let Some(index) = self.partition_named(typed.trim_end_matches('*')) {
            return Ok(index);
        }
        let name = typed.to_owned();
        if let Some(only) = self.snapshot.only.clone() {
            return Err(NoSuchPartition::LeftOut { name, only });
        }
        let names: Vec<&str> = self
            .partitions()
            .map(|(_, partition)| partition.name.as_str())
            .collect();
        let mut hint = text::suggestion(typed, names.iter().copied());
        if hint.is_empty() {
            hint.push('.');
        }
        let known = if names.is_empty() {
            "none".into()
        } else {
            names.join(", ")
        };
        Err(NoSuchPartition::Unknown { name, hint, known })
    }

    pub fn is_in_partition(&self, node: NodeIndex, partition: PartitionIndex) -> bool {
        self.nodes_of(Some(partition)).binary_search(&node).is_ok()
    }

    /// The nodes of a partition, or of the whole cluster for `None`, in ascending order.
    pub fn nodes_of(&self, partition: Option<PartitionIndex>) -> &[NodeIndex] {
        match partition {
            Some(index) => &self.nodes_by_partition[index.0],
            None => &self.all_nodes,
        }
    }

    /// The nodes of a hostlist that this snapshot has.
    pub fn nodes_in(&self, hostlist: Option<&Name>) -> Vec<NodeIndex> {
        look_up(&self.nodes_by_name, hostlist)
    }

    /// The known partitions that `job` runs in or waits in.
    pub fn partitions_of<'a>(&'a self, job: &'a Job) -> impl Iterator<Item = PartitionIndex> + 'a {
        job.partitions()
            .filter_map(|name| self.partition_named(name))
    }

    /// Why `node` takes no new job, whatever the state of its partitions.
    pub fn unavailable_reason(&self, node: NodeIndex) -> Option<UnavailableReason> {
        self.unavailable[node]
    }

    /// Whether Slurm flags `node` for a reservation that is hidden or otherwise unknown.
    pub fn is_in_unknown_reservation(&self, node: NodeIndex) -> bool {
        self.reserved.coverage[node].has_unknown_reservation(self.node(node))
    }

    /// What reservations of single cores have on `node`, now or later.
    pub fn reserved_parts(&self, node: NodeIndex) -> &[ReservedPart] {
        self.reserved.parts.get(&node).map_or(&[], Vec::as_slice)
    }

    /// What is left of `part` beside its reservation's jobs that still run on `node` at `at`.
    pub fn unused_of(&self, node: NodeIndex, part: ReservedPart, at: Time) -> ReservedPart {
        let name = &self.reservation(part.reservation).name;
        let mut unused = part;
        for holding in self.holdings_at(node, at) {
            if self.job(holding.job).reservation.as_ref() == Some(name) {
                unused.cpus = unused.cpus.saturating_sub(holding.cpus);
                unused.gpus = unused.gpus.saturating_sub(holding.gpus);
            }
        }
        unused
    }

    /// The nodes that `partition` names and the node list lacks.
    pub fn unlisted_nodes(&self, partition: PartitionIndex) -> u64 {
        let list = self.partition(partition).nodes.as_deref();
        let named = hostlist::count(list.unwrap_or_default()).unwrap_or(0);
        named.saturating_sub(self.nodes_of(Some(partition)).len() as u64)
    }

    /// When Slurm ends a running job at the latest, `OverTimeLimit` included. `None` if it never does.
    pub fn latest_end(&self, job: &Job) -> Option<Time> {
        let partition = self.partitions_of(job).next();
        let of_partition = partition.and_then(|index| self.partition(index).over_time_limit);
        let settings = self.snapshot.settings.as_ref();
        match of_partition.or(settings.and_then(|settings| settings.over_time_limit)) {
            None => job.end(),
            Some(TimeLimit::Unlimited) => None,
            Some(over_time) => Some(over_time.end(job.end()?)),
        }
    }

    /// What the jobs that run now still hold on `node` at `at`, if they use their whole limits.
    pub fn holdings_at(&self, node: NodeIndex, at: Time) -> impl Iterator<Item = &Holding> {
        self.holdings(node).iter().filter(move |holding| {
            at <= self.now() || at < self.job(holding.job).end().unwrap_or(Time::NEVER)
        })
    }

    /// What each running job holds on `node`.
    pub fn holdings(&self, node: NodeIndex) -> &[Holding] {
        let all = self.holdings_with_suspended(node);
        let running = all.partition_point(|holding| !self.job(holding.job).is_suspended());
        &all[..running]
    }

    /// What each job holds on `node`: the running jobs first, and then the suspended ones.
    pub fn holdings_with_suspended(&self, node: NodeIndex) -> &[Holding] {
        let holdings = self
            .holdings
            .get_or_init(|| holdings::of_every_node(&self.snapshot, |list| self.nodes_in(list)));
        &holdings[node]
    }

    /// The pending jobs in the order that the scheduler tries them.
    pub fn queue_order(&self) -> &[JobIndex] {
        self.pending_in(None)
    }

    /// The pending jobs of a partition, or of the whole cluster for `None`, in the order that the
    /// scheduler tries them.
    pub fn pending_in(&self, partition: Option<PartitionIndex>) -> &[JobIndex] {
        self.pending_jobs
            .get_or_init(|| self.divide_by_partition(queue_order::of(&self.snapshot)))
            .get(partition)
    }

    /// The jobs of a partition that are not pending, or those of the whole cluster for `None`.
    pub fn started_in(&self, partition: Option<PartitionIndex>) -> &[JobIndex] {
        let started_jobs = self.started_jobs.get_or_init(|| {
            let started = self.jobs().filter(|(_, job)| !job.is_pending());
            self.divide_by_partition(started.map(|(index, _)| index).collect())
        });
        started_jobs.get(partition)
    }

    /// How many more tasks the throttle of the array of `job` lets run.
    pub fn left_of_throttle(&self, job: &Job) -> u32 {
        let Some(array) = &job.array else {
            return u32::MAX;
        };
        let running_tasks = self.running_tasks.get_or_init(|| {
            let mut counts = HashMap::new();
            for (_, task) in self.jobs() {
                if let Some(array) = &task.array
                    && task.holds_resources()
                {
                    *counts.entry(array.job_id).or_default() += 1;
                }
            }
            counts
        });
        let running = *running_tasks.get(&array.job_id).unwrap_or(&0);
        array
            .throttle
            .map_or(u32::MAX, |throttle| throttle.saturating_sub(running))
    }

    fn divide_by_partition(&self, jobs: Vec<JobIndex>) -> JobsByPartition {
        let partitions_of = |job| self.partitions_of(self.job(job));
        JobsByPartition::new(jobs, self.snapshot.partitions.len(), partitions_of)
    }

    /// What a job holds or asks for, or for the waiting tasks of an array what one of them does.
    pub fn size_of_one_task(&self, job: &Job) -> Demand {
        self.size_of(&Job {
            array: None,
            ..job.clone()
        })
    }

    /// What a job holds or asks for, over all its nodes and array tasks.
    pub fn size_of(&self, job: &Job) -> Demand {
        let mut size = Demand::of(job);
        if job.exclusive && (job.holds_resources() || job.is_suspended()) {
            // A running exclusive job has every GPU of its nodes.
            let nodes = self.nodes_in(job.nodes.as_ref());
            let all_gpus = nodes.iter().map(|&node| self.node(node).gpu_count()).sum();
            size.gpus = size.gpus.max(all_gpus);
        } else if job.gpus_are_inferred() {
            let nodes = self.nodes_in(job.nodes.as_ref());
            // One partition's document may lack some of the job's nodes.
            if nodes.len() as u64 >= u64::from(job.node_count.max(1)) {
                size.gpus = nodes
                    .into_iter()
                    .flat_map(|node| self.holdings_with_suspended(node))
                    .filter(|holding| self.job(holding.job).id == job.id)
                    .map(|holding| holding.gpus)
                    .sum();
            }
        }
        size
    }
}

/// The nodes of `list` that have an entry in `nodes_by_name`.
fn look_up(nodes_by_name: &HashMap<Name, NodeIndex>, list: Option<&Name>) -> Vec<NodeIndex> {
    let mut nodes = Vec::new();
    if let Some(list) = list {
        // A list that cannot be read names no node of this cluster.
        let _ = hostlist::for_each(list, |name| nodes.extend(nodes_by_name.get(name)));
    }
    nodes
}
