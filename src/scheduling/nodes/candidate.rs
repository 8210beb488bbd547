//! How much of what is free on a node one job may have.

use super::{
    free::{Amounts, FreeResources},
    gpu_cores,
    offer::Offer,
    sharing,
    shortfall::Shortfall,
};
use crate::{
    cluster::{Cluster, NodeIndex, PartitionIndex, ReservationIndex, UnavailableReason},
    model::{Node, Reservation, SlurmVersion, Time},
    scheduling::request::ResolvedRequest,
};

/// Why a job can start on a node only once the node is empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum MustBeEmpty {
    /// Another user or MCS label holds the node, or the job wants it for its own.
    HeldByOthers,
    /// Jobs that share CPUs and jobs that do not are never on one node.
    SharingDiffers,
    /// The node has to reboot to make a feature active.
    ForReboot,
}

impl From<MustBeEmpty> for Shortfall {
    fn from(cause: MustBeEmpty) -> Self {
        match cause {
            MustBeEmpty::HeldByOthers => Self::Unavailable(UnavailableReason::HeldForUser),
            MustBeEmpty::SharingDiffers => Self::SharingDiffers,
            MustBeEmpty::ForReboot => Self::MustReboot,
        }
    }
}

/// A node that could take part in a job.
#[derive(Clone, Copy, Debug)]
pub struct Candidate {
    pub node: NodeIndex,
    /// The job's partition, and the most CPUs that all its jobs together may have on the node.
    pub(super) cpu_cap: Option<(PartitionIndex, u64)>,
    pub(super) must_be_empty: Option<MustBeEmpty>,
    /// The job's partition, if the job may have CPUs here that other jobs use.
    pub(super) shares_in: Option<PartitionIndex>,
    /// The reservation that the job runs in.
    pub(super) reservation: Option<ReservationIndex>,
}

impl Candidate {
    /// What the node offers `job` for a start at `at`, while it has `free`.
    pub fn offer(
        &self,
        cluster: &Cluster,
        job: &ResolvedRequest,
        free: &FreeResources,
        at: Time,
    ) -> Result<Offer, Shortfall> {
        let node = cluster.node(self.node);
        let mut allowed = *free;
        if !free.is_empty {
            if let Some(cause) = self.must_be_empty {
                return Err(cause.into());
            }
            if let Some(partition) = self.shares_in {
                sharing::add_shared_cpus(cluster, partition, self.node, at, &mut allowed);
            }
        }
        allowed.cpus_under_cap = self.left_under_cap(cluster, free, at);
        if job.allocates_sockets {
            allowed.cpus = allowed.cpus.saturating_sub(cpus_beside_specialized(node));
        }
        allowed.cpus = gpu_cores::allowed_cpus(cluster, job, self.node, &allowed, at);
        let offer = Offer::new(job, node, &allowed)?;
        if cluster.reserved_parts(self.node).is_empty() {
            return Ok(offer);
        }
        let is_inside = self.keep_to_own_part(cluster, at, &mut allowed);
        if is_inside {
            return Offer::new(job, node, &allowed);
        }
        self.withhold_parts_of_others(cluster, job, at, &mut allowed);
        Offer::new(job, node, &allowed).map_err(|_| Shortfall::CoresReserved)
    }

    /// What the node offers `job` when no job and no other reservation is on it.
    pub fn offer_when_empty(
        &self,
        cluster: &Cluster,
        job: &ResolvedRequest,
    ) -> Result<Offer, Shortfall> {
        let free = FreeResources::when_empty(cluster.node(self.node));
        self.offer(cluster, job, &free, Time::NEVER)
    }

    /// The moments at which reservations of single cores change what the node offers `job`.
    pub fn changes_by_reservations(
        &self,
        cluster: &Cluster,
        job: &ResolvedRequest,
    ) -> impl Iterator<Item = Time> {
        let run_seconds = job.shortest_run_seconds();
        let parts = cluster.reserved_parts(self.node).iter();
        parts.flat_map(move |part| {
            let reservation = cluster.reservation(part.reservation);
            let first_overlap = reservation.start.map(|start| start.plus(1 - run_seconds));
            first_overlap.into_iter().chain(reservation.end)
        })
    }

    /// What the partition's jobs leave of its `MaxCPUsPerNode` at `at`.
    fn left_under_cap(&self, cluster: &Cluster, free: &FreeResources, at: Time) -> u64 {
        let Some((partition, cap)) = self.cpu_cap else {
            return u64::MAX;
        };
        if free.is_empty {
            return cap;
        }
        let name = &cluster.partition(partition).name;
        let holdings = cluster.holdings_at(self.node, at);
        let in_partition = holdings.filter(|holding| cluster.job(holding.job).is_in(name));
        let held: u64 = in_partition.map(|holding| holding.cpus).sum();
        cap.saturating_sub(held)
            .saturating_sub(free.cpus_newly_taken)
    }

    /// Cuts `allowed` down to what the job's own reservation has left on the node, and says whether
    /// that reservation confines the job to single cores.
    fn keep_to_own_part(&self, cluster: &Cluster, at: Time, allowed: &mut FreeResources) -> bool {
        let mut parts = cluster.reserved_parts(self.node).iter();
        let Some(&part) = parts.find(|part| Some(part.reservation) == self.reservation) else {
            return false;
        };
        if cluster.reservation(part.reservation).has_flag("FLEX") {
            return false;
        }
        let unused = cluster.unused_of(self.node, part, at);
        // Under OverSubscribe, the reservation's jobs share its cores.
        let cpus = if self.shares_in.is_some() {
            part.cpus
        } else {
            unused.cpus
        };
        let mut beyond = Amounts {
            cpus: allowed.cpus.saturating_sub(cpus),
            ..Amounts::default()
        };
        if part.gpus > 0 {
            beyond.gpus = allowed.gpus.saturating_sub(unused.gpus);
        }
        allowed.withhold(cluster.node(self.node), beyond);
        true
    }

    /// Takes out of `allowed` the cores and GPUs that others have reserved while the job would run.
    fn withhold_parts_of_others(
        &self,
        cluster: &Cluster,
        job: &ResolvedRequest,
        at: Time,
        allowed: &mut FreeResources,
    ) {
        let own = self.reservation.map(|index| cluster.reservation(index));
        for &part in cluster.reserved_parts(self.node) {
            let other = cluster.reservation(part.reservation);
            if heeds_cores_of(own, other, job.version) && overlaps(cluster, other, job, at) {
                let unused = cluster.unused_of(self.node, part, at);
                let amounts = Amounts {
                    cpus: if self.shares_in.is_some() {
                        part.cpus
                    } else {
                        unused.cpus
                    },
                    gpus: unused.gpus,
                    ..Amounts::default()
                };
                allowed.withhold(cluster.node(self.node), amounts);
            }
        }
    }
}

/// The other CPUs on the sockets that have specialized cores, which are spread over the sockets.
/// Under `CR_Socket`, `_allocate_sc` gives out no such socket.
fn cpus_beside_specialized(node: &Node) -> u64 {
    let specialized = u64::from(node.cpus_specialized);
    let sockets = specialized
        .div_ceil(node.core_size())
        .min(node.sockets.into());
    (sockets * node.socket_size()).saturating_sub(specialized)
}

/// Whether a job in reservation `own` keeps off the cores of `other`. In `job_test_resv`, a job that
/// has a reservation overlooks them, unless its own is FLEX and the release is after 24.11.
fn heeds_cores_of(own: Option<&Reservation>, other: &Reservation, version: SlurmVersion) -> bool {
    own.is_none_or(|own| {
        own.has_flag("FLEX") && !own.overrides(other) && version > SlurmVersion::V24_11
    })
}

/// Whether `reservation` is active at some time while `job` runs from `at`.
fn overlaps(cluster: &Cluster, reservation: &Reservation, job: &ResolvedRequest, at: Time) -> bool {
    if at == Time::NEVER {
        return false;
    }
    // A floating reservation is as far ahead at any later time as it is now.
    let at = if reservation.floats() {
        cluster.now()
    } else {
        at
    };
    let has_begun = reservation.active
        || reservation
            .start
            .is_some_and(|start| start < job.min_time.end(at));
    has_begun && reservation.end.is_none_or(|end| at < end)
}
