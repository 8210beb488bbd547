//! Which of a partition's nodes a job could use at all, however busy they are now.

use std::{cmp::Reverse, collections::HashMap};

use super::{free::FreeResources, offer::Offer, shortfall::Shortfall};
use crate::{
    cluster::{Cluster, NodeIndex, PartitionIndex, UnavailableReason},
    model::{Name, Node, NodeFlag, Partition},
    scheduling::request::ResolvedRequest,
};

/// A node that could take part in a job.
#[derive(Clone, Copy, Debug)]
pub struct Candidate {
    pub node: NodeIndex,
    /// Idle CPUs that the job may not have while other jobs run on the node.
    withheld_cpus: u64,
    /// The most CPUs that the job may ever have on the node.
    max_cpus: u64,
    /// Another user holds this node exclusively, so the job can start here only once it is empty.
    is_held_by_another: bool,
}

impl Candidate {
    /// What the node offers `job` while it has `free`.
    pub fn offer(
        &self,
        cluster: &Cluster,
        job: &ResolvedRequest,
        free: &FreeResources,
    ) -> Result<Offer, Shortfall> {
        let mut allowed = *free;
        if !free.is_empty {
            if self.is_held_by_another {
                return Err(Shortfall::Unavailable(UnavailableReason::HeldForUser));
            }
            allowed.cpus = allowed.cpus.saturating_sub(self.withheld_cpus);
        }
        allowed.cpus = allowed.cpus.min(self.max_cpus);
        Offer::new(job, cluster.node(self.node), &allowed)
    }
}

/// A partition's nodes, sorted by whether one job could use them.
#[derive(Debug, Default)]
pub struct CandidateNodes {
    /// The nodes that take jobs, or will once a reservation or their jobs end. They are in Slurm's
    /// order of preference.
    pub available: Vec<Candidate>,
    /// The nodes that are down, drained or the like. Nothing tells when they return.
    pub unavailable: Vec<(Candidate, UnavailableReason)>,
    /// The nodes that the request itself rules out.
    pub unsuitable: Vec<(NodeIndex, Shortfall)>,
}

impl CandidateNodes {
    /// Sorts the nodes of `partition` for a job of `user` that runs in `reservation`.
    pub fn new(
        cluster: &Cluster,
        job: &ResolvedRequest,
        partition: Option<PartitionIndex>,
        reservation: Option<&Name>,
        user: Option<&Name>,
    ) -> Self {
        let rules = NodeRules {
            cluster,
            job,
            partition: partition.map(|index| cluster.partition(index)),
            user,
            confined_to: nodes_confined_to(cluster, reservation),
            reserved_cores: cores_reserved_for_others(cluster, reservation),
            knows_active_reservation: cluster.reservations().any(|(_, known)| known.active),
        };
        let mut nodes = Self::default();
        for &node in cluster.nodes_of(partition) {
            if let Some(shortfall) = rules.why_unsuitable(node) {
                nodes.unsuitable.push((node, shortfall));
            } else if let Some(reason) = rules.why_unavailable_for_good(node) {
                nodes.unavailable.push((rules.candidate(node), reason));
            } else {
                nodes.available.push(rules.candidate(node));
            }
        }
        // Slurm takes the nodes of low weight first, and boots a node only when it must. A job of
        // unknown memory is likeliest to fit where most memory is idle.
        nodes.available.sort_by_key(|candidate| {
            let node = cluster.node(candidate.node);
            let idle_memory = job.memory_is_unknown.then(|| node.idle_memory());
            (
                node.state.has(NodeFlag::PoweredDown),
                Reverse(idle_memory),
                node.weight,
            )
        });
        nodes
    }

    /// The available nodes and then the unavailable ones.
    pub fn all_suitable(&self) -> impl Iterator<Item = &Candidate> {
        let unavailable = self.unavailable.iter().map(|(candidate, _)| candidate);
        self.available.iter().chain(unavailable)
    }
}

/// The nodes that a job in `reservation` must stay on, in ascending order. `None` allows any node.
fn nodes_confined_to(cluster: &Cluster, reservation: Option<&Name>) -> Option<Vec<NodeIndex>> {
    let reservation = cluster.reservation(cluster.reservation_named(reservation?)?);
    if reservation.has_flag("FLEX") || reservation.has_flag("ANY_NODES") {
        return None;
    }
    let mut nodes = cluster.nodes_in(reservation.nodes.as_ref());
    nodes.sort_unstable();
    Some(nodes)
}

/// The cores on each node that active reservations other than `own` hold.
fn cores_reserved_for_others(cluster: &Cluster, own: Option<&Name>) -> HashMap<NodeIndex, u64> {
    let mut cores_by_node = HashMap::new();
    for (_, reservation) in cluster.reservations() {
        if !reservation.active || Some(&reservation.name) == own {
            continue;
        }
        for (name, cores) in &reservation.cores {
            if let Some(node) = cluster.node_named(name) {
                *cores_by_node.entry(node).or_default() += u64::from(*cores);
            }
        }
    }
    cores_by_node
}

/// What decides whether, and how far, one job may use a node.
struct NodeRules<'a> {
    cluster: &'a Cluster,
    job: &'a ResolvedRequest,
    partition: Option<&'a Partition>,
    user: Option<&'a Name>,
    confined_to: Option<Vec<NodeIndex>>,
    reserved_cores: HashMap<NodeIndex, u64>,
    knows_active_reservation: bool,
}

impl NodeRules<'_> {
    fn why_unsuitable(&self, node: NodeIndex) -> Option<Shortfall> {
        let job = self.job;
        let list_leaves_no_choice = job.required_nodes.len() as u64 >= job.max_nodes;
        let is_listed = job.required_nodes.binary_search(&node).is_ok();
        if (list_leaves_no_choice && !is_listed) || job.excluded_nodes.binary_search(&node).is_ok()
        {
            return Some(Shortfall::Excluded);
        }
        if let Some(constraint) = &job.constraint
            && !constraint.holds(&self.cluster.node(node).features)
        {
            return Some(Shortfall::Feature);
        }
        if let Some(reserved) = &self.confined_to
            && reserved.binary_search(&node).is_err()
        {
            return Some(Shortfall::OutsideReservation);
        }
        None
    }

    /// Why `node` takes no jobs, unless the snapshot tells when it will again.
    fn why_unavailable_for_good(&self, node: NodeIndex) -> Option<UnavailableReason> {
        let reason = self.cluster.unavailable_reason(node)?;
        let state = &self.cluster.node(node).state;
        let is_reserved = state.has(NodeFlag::Reserved) || state.has(NodeFlag::Maintenance);
        let end_is_unknown = is_reserved && !self.knows_active_reservation;
        (!reason.is_temporary() || end_is_unknown).then_some(reason)
    }

    fn candidate(&self, index: NodeIndex) -> Candidate {
        let node = self.cluster.node(index);
        let reserved_cpus = self.reserved_cores.get(&index).unwrap_or(&0) * node.core_size();
        let mut candidate = Candidate {
            node: index,
            withheld_cpus: reserved_cpus,
            max_cpus: node.schedulable_cpus().saturating_sub(reserved_cpus),
            is_held_by_another: self.is_held_by_another(index),
        };
        if let Some(partition) = self.partition
            && let Some(cap) = cpu_cap(partition, node)
        {
            let left_under_cap = cap.saturating_sub(self.cpus_held_by(partition, index));
            let idle_over_cap = node.idle_cpus().saturating_sub(left_under_cap);
            candidate.withheld_cpus = candidate.withheld_cpus.max(idle_over_cap);
            candidate.max_cpus = candidate.max_cpus.min(cap);
        }
        candidate
    }

    fn cpus_held_by(&self, partition: &Partition, node: NodeIndex) -> u64 {
        self.cluster
            .holdings(node)
            .iter()
            .filter(|holding| self.cluster.job(holding.job).is_in(&partition.name))
            .map(|holding| holding.cpus)
            .sum()
    }

    fn is_held_by_another(&self, index: NodeIndex) -> bool {
        let node = self.cluster.node(index);
        let is_another = |user: &Name| Some(user) != self.user;
        if node.owner.as_ref().is_some_and(is_another) || node.mcs_label.is_some() {
            return true;
        }
        if !self
            .partition
            .is_some_and(|partition| partition.one_user_per_node)
        {
            return false;
        }
        let holdings = self.cluster.holdings(index);
        holdings
            .iter()
            .any(|holding| is_another(&self.cluster.job(holding.job).user))
    }
}

/// The most CPUs that all of a partition's jobs together may hold on `node`.
fn cpu_cap(partition: &Partition, node: &Node) -> Option<u64> {
    let by_socket = partition
        .max_cpus_per_socket
        .map(|cpus| cpus.saturating_mul(node.sockets));
    let caps = [partition.max_cpus_per_node, by_socket];
    caps.into_iter().flatten().min().map(u64::from)
}
