//! Which of a partition's nodes a job could use at all, however busy they are now.

use std::cmp::Reverse;

use super::{
    candidate::{Candidate, MustBeEmpty},
    ownership::Tenant,
    sharing,
    shortfall::Shortfall,
};
use crate::{
    cluster::{Cluster, NodeIndex, PartitionIndex, ReservationIndex, UnavailableReason},
    model::{Name, Node, NodeFlag, Partition, Settings, SlurmVersion},
    scheduling::request::ResolvedRequest,
};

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
    /// Sorts the nodes of `partition` for a job of `tenant` that runs in `reservation`.
    pub fn new(
        cluster: &Cluster,
        job: &ResolvedRequest,
        partition: Option<PartitionIndex>,
        reservation: Option<&Name>,
        tenant: &Tenant,
    ) -> Self {
        let reservation = reservation.and_then(|name| cluster.reservation_named(name));
        let settings = cluster.snapshot.settings.as_ref();
        let rules = NodeRules {
            cluster,
            job,
            partition,
            tenant,
            reservation,
            confined_to: reservation.and_then(|index| nodes_confined_to(cluster, index)),
            some_jobs_share: cluster
                .partitions()
                .any(|(_, partition)| partition.sharing.is_some()),
            preempts: settings.is_some_and(|settings| settings.preempt_mode.is_some()),
            changes_features: settings.is_none_or(|settings| settings.changes_features),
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
                node.state.has(NodeFlag::PoweringUp) || !job.has_active_features(node),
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

/// The nodes that a job in a reservation must stay on, in ascending order. `None` allows any node.
fn nodes_confined_to(cluster: &Cluster, index: ReservationIndex) -> Option<Vec<NodeIndex>> {
    let reservation = cluster.reservation(index);
    if reservation.has_flag("FLEX") || reservation.has_flag("ANY_NODES") {
        return None;
    }
    let mut nodes = cluster.nodes_in(reservation.nodes.as_ref());
    nodes.sort_unstable();
    Some(nodes)
}

/// What decides whether, and how far, one job may use a node.
struct NodeRules<'a> {
    cluster: &'a Cluster,
    job: &'a ResolvedRequest,
    partition: Option<PartitionIndex>,
    tenant: &'a Tenant<'a>,
    reservation: Option<ReservationIndex>,
    confined_to: Option<Vec<NodeIndex>>,
    some_jobs_share: bool,
    preempts: bool,
    changes_features: bool,
}

impl NodeRules<'_> {
    fn partition(&self) -> Option<&Partition> {
        Some(self.cluster.partition(self.partition?))
    }

    fn why_unsuitable(&self, index: NodeIndex) -> Option<Shortfall> {
        let job = self.job;
        let node = self.cluster.node(index);
        let list_leaves_no_choice = job.required_nodes.len() as u64 >= job.max_nodes;
        let is_listed = job.required_nodes.binary_search(&index).is_ok();
        if (list_leaves_no_choice && !is_listed) || job.excluded_nodes.binary_search(&index).is_ok()
        {
            return Some(Shortfall::Excluded);
        }
        if let Some(constraint) = &job.constraint
            && !job.has_active_features(node)
            && !(self.changes_features && constraint.holds(&node.features))
        {
            return Some(Shortfall::Feature);
        }
        if let Some(reserved) = &self.confined_to
            && reserved.binary_search(&index).is_err()
        {
            return Some(Shortfall::OutsideReservation);
        }
        if let Some(has) = node.tmp_disk
            && has < job.tmp_disk
        {
            return Some(Shortfall::TmpDisk {
                has,
                needs: job.tmp_disk,
            });
        }
        None
    }

    /// Why `node` takes no jobs, unless the snapshot tells when it will again.
    fn why_unavailable_for_good(&self, node: NodeIndex) -> Option<UnavailableReason> {
        let reason = self.cluster.unavailable_reason(node)?;
        (!reason.is_temporary() || self.cluster.is_in_unknown_reservation(node)).then_some(reason)
    }

    fn candidate(&self, index: NodeIndex) -> Candidate {
        let node = self.cluster.node(index);
        let mut candidate = Candidate {
            node: index,
            cpu_cap: self.cpu_cap(node),
            must_be_empty: None,
            shares_in: None,
            reservation: self.reservation,
        };
        if self.some_jobs_share {
            self.apply_sharing(&mut candidate);
        }
        if self.tenant.is_kept_off(self.cluster, index) {
            candidate.must_be_empty = Some(MustBeEmpty::HeldByOthers);
        } else if !self.job.has_active_features(node) {
            candidate.must_be_empty = Some(MustBeEmpty::ForReboot);
        }

        candidate
    }

    /// Where jobs are preempted, `FORCE:1` only lets them be suspended, and a job in the way may
    /// be a victim. Only the sharing among a partition's own jobs is modelled there.
    fn apply_sharing(&self, candidate: &mut Candidate) {
        let Some(partition) = self.partition() else {
            return;
        };
        let is_sharing = self.job.shares_cpus;
        if sharing::keeps_off(self.cluster, partition, is_sharing, candidate.node) {
            if !self.preempts {
                candidate.must_be_empty = Some(MustBeEmpty::SharingDiffers);
            }
            return;
        }
        let has_several_rows = partition
            .sharing
            .is_some_and(|sharing| sharing.jobs_per_cpu > 1);
        if is_sharing && (has_several_rows || !self.preempts) {
            candidate.shares_in = self.partition;
        }
    }

    /// The partition, with the most CPUs that all its jobs together may hold on `node`.
    /// `select/linear` knows no such cap.
    fn cpu_cap(&self, node: &Node) -> Option<(PartitionIndex, u64)> {
        let partition = self.partition()?;
        if self
            .cluster
            .snapshot
            .settings
            .as_ref()
            .is_some_and(Settings::gives_whole_nodes)
        {
            return None;
        }
        let by_socket = partition
            .max_cpus_per_socket
            .map(|cpus| cpus.saturating_mul(node.sockets));
        let cap = [partition.max_cpus_per_node, by_socket]
            .into_iter()
            .flatten()
            .min()?;
        // In 22.05, `_allocate_sc` takes `--exclusive=user` and `=mcs` for a request for the whole node.
        let wants_too_much = self.job.version < SlurmVersion::V23_02
            && self.job.keeps_others_off
            && node.schedulable_cpus() > cap.into();
        Some((self.partition?, if wants_too_much { 0 } else { cap.into() }))
    }
}
