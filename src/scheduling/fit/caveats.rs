//! What could overturn a verdict on this cluster.

use super::layout;
use crate::{
    cluster::Cluster,
    model::{
        Access, Gres, GresRequest, Name, Node, NodeFlag, Partition, PartitionState, Query, Request,
        Settings, constraint::Constraint,
    },
    scheduling::{
        judgement::Judgement,
        outcome::{Outcome, Verdict},
        policy::preemption,
        request::{Rejection, cloud},
    },
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Caveat {
    QueueMissing,
    QueueHidden,
    QueueTooDeep,
    /// Backfill may keep the nodes for an array's task, or for a job in its second partition.
    UnpublishedPlan,
    /// A limit that may bind the job is unknown, or its use is.
    QosLimits,
    LicensesUnknown,
    /// The job waits, and whom it may preempt is unknown.
    Preemption,
    /// The job preempts, and a job ahead may take the room that this frees.
    FreedRoom,
    /// The verdict hinges on a priority that is unknown, or close to that of a waiting job.
    Priority,
    OptionsNotModelled(Vec<Name>),
    ScriptRefused(&'static str),
    SubmitPlugin,
    Topology,
    Oversubscription,
    /// The verdict depends on which cores are idle.
    CorePositions,
    /// Slurm may lay out the tasks otherwise than the model does.
    TaskLayout,
    /// The text says who may submit to the partition.
    AccessUnknown(String),
    PartitionsUnknown,
    DefaultPartitionUnknown,
    ConfigUnknown,
    ReservationsUnknown,
    ReservationEndsFirst,
    CoreReservation,
    GpuUseUnknown,
    SharesUnknown,
    NodesPoweredDown,
    /// The partition names nodes that Slurm does not list.
    NodesHidden,
    RecordsSkipped,
}

impl Caveat {
    /// The caveat's name in JSON.
    pub fn code(&self) -> &'static str {
        match self {
            Self::QueueMissing => "queue_missing",
            Self::QueueHidden => "queue_hidden",
            Self::QueueTooDeep => "queue_too_deep",
            Self::UnpublishedPlan => "unpublished_plan",
            Self::QosLimits => "qos_limits",
            Self::LicensesUnknown => "licenses_unknown",
            Self::Preemption => "preemption",
            Self::FreedRoom => "freed_room",
            Self::Priority => "priority",
            Self::OptionsNotModelled(_) => "option_not_modelled",
            Self::ScriptRefused(_) => "script_refused",
            Self::SubmitPlugin => "job_submit_plugin",
            Self::Topology => "topology",
            Self::Oversubscription => "oversubscription",
            Self::AccessUnknown(_) => "access_unknown",
            Self::PartitionsUnknown => "partitions_unknown",
            Self::DefaultPartitionUnknown => "default_partition_unknown",
            Self::ConfigUnknown => "config_unknown",
            Self::ReservationsUnknown => "reservations_unknown",
            Self::ReservationEndsFirst => "reservation_ends_first",
            Self::CoreReservation => "core_reservation",
            Self::GpuUseUnknown => "gpu_use_unknown",
            Self::SharesUnknown => "shares_unknown",
            Self::NodesPoweredDown => "nodes_powered_down",
            Self::NodesHidden => "nodes_hidden",
            Self::CorePositions => "core_positions",
            Self::TaskLayout => "task_layout",
            Self::RecordsSkipped => "records_skipped",
        }
    }
}

/// The caveats of `judgement`, in the order in which they are shown.
pub(super) fn of(
    cluster: &Cluster,
    request: &Request,
    judgement: &Judgement,
    partition_is_a_guess: bool,
) -> Vec<Caveat> {
    let mut list = CaveatList {
        cluster,
        request,
        judgement,
        settings: cluster.snapshot.settings.as_ref(),
        partition: judgement.partition.map(|index| cluster.partition(index)),
        caveats: Vec::new(),
    };
    if let Some(flaw) = request.script_flaw {
        list.caveats.push(Caveat::ScriptRefused(flaw));
    }
    if judgement.verdict() != Verdict::Never {
        list.add_for_queue();
        list.add_for_policy();
    } else {
        list.add_for_limit_that_a_qos_may_lift();
    }
    list.add_for_what_is_not_modelled();
    list.add_for_unknown_configuration(partition_is_a_guess);
    if judgement.verdict() != Verdict::Never {
        list.add_for_reservations();
    }
    list.add_for_nodes();
    list.add_for_access();
    list.caveats
}

struct CaveatList<'a> {
    cluster: &'a Cluster,
    request: &'a Request,
    judgement: &'a Judgement,
    settings: Option<&'a Settings>,
    partition: Option<&'a Partition>,
    caveats: Vec<Caveat>,
}

impl CaveatList<'_> {
    fn add_if(&mut self, applies: bool, caveat: Caveat) {
        if applies {
            self.caveats.push(caveat);
        }
    }

    fn job_waits(&self) -> bool {
        self.judgement.outcome.obstacle().is_some()
    }

    fn lacks_database(&self) -> bool {
        let snapshot = &self.cluster.snapshot;
        snapshot.gap(Query::Qos).is_some() || snapshot.gap(Query::Accounts).is_some()
    }

    fn add_for_queue(&mut self) {
        let snapshot = &self.cluster.snapshot;
        self.add_if(snapshot.jobs.is_none(), Caveat::QueueMissing);
        self.add_if(snapshot.queue_is_partial, Caveat::QueueHidden);
        self.add_if(self.judgement.doubts.queue_depth, Caveat::QueueTooDeep);
        self.add_if(
            self.judgement.doubts.unpublished_plan,
            Caveat::UnpublishedPlan,
        );
    }

    fn add_for_policy(&mut self) {
        let doubts = self.judgement.doubts;
        // A job that waits for a known limit waits whatever the unknown ones are.
        let is_at_known_limit = self.judgement.outcome.limit().is_some();
        // Its expected start still depends on its QOS, which only slurmdbd tells.
        let limits_matter = !is_at_known_limit || self.lacks_database();
        self.add_if(doubts.limits && limits_matter, Caveat::QosLimits);
        let policy = self.cluster.snapshot.policy.as_ref();
        let knows_licenses = policy.is_some_and(|policy| policy.licenses.is_some());
        self.add_if(
            !self.request.licenses.is_empty() && !knows_licenses,
            Caveat::LicensesUnknown,
        );
        self.add_if(doubts.preemption && !is_at_known_limit, Caveat::Preemption);
        self.add_if(doubts.freed_room, Caveat::FreedRoom);
        self.add_if(doubts.priority, Caveat::Priority);
    }

    /// Only slurmdbd tells which QOS a job gets, and whether that lifts a limit of the partition.
    fn add_for_limit_that_a_qos_may_lift(&mut self) {
        let is_partitions_limit = matches!(&self.judgement.outcome, Outcome::Rejected(rejection) if rejection.reason_if_accepted().is_some());

        self.add_if(
            is_partitions_limit && self.lacks_database(),
            Caveat::QosLimits,
        );
    }

    fn add_for_what_is_not_modelled(&mut self) {
        let options = &self.request.not_modelled;
        self.add_if(
            !options.is_empty(),
            Caveat::OptionsNotModelled(options.clone()),
        );
        if let Some(settings) = self.settings {
            self.add_if(!settings.submit_plugins.is_empty(), Caveat::SubmitPlugin);
            let spans_nodes = self.judgement.outcome.nodes().len() > 1;
            self.add_if(spans_nodes && settings.topology.is_some(), Caveat::Topology);
        }
        self.add_if(self.rests_on_shared_cpus(), Caveat::Oversubscription);
        self.add_if(self.rests_on_core_positions(), Caveat::CorePositions);
        self.add_if(self.rests_on_task_layout(), Caveat::TaskLayout);
    }

    fn rests_on_task_layout(&self) -> bool {
        let is_about_room = match &self.judgement.outcome {
            Outcome::Rejected(rejection) => matches!(rejection, Rejection::Contradiction(_)),
            outcome => outcome.limit().is_none(),
        };
        is_about_room && layout::is_in_doubt(self.cluster, self.request, self.judgement.partition)
    }

    /// The nodes that the job starts on, or all of the partition's if it waits.
    fn nodes_in_question(&self) -> impl Iterator<Item = &Node> {
        let nodes = match self.judgement.verdict() {
            Verdict::Now => self.judgement.outcome.nodes(),
            Verdict::Never => &[],
            Verdict::BehindQueue | Verdict::Later => {
                self.cluster.nodes_of(self.judgement.partition)
            }
        };
        nodes.iter().map(|&node| self.cluster.node(node))
    }

    /// Whether the job may share CPUs on a busy node. Slurm does not show which jobs share which.
    fn rests_on_shared_cpus(&self) -> bool {
        let preempts = self
            .settings
            .is_some_and(|settings| settings.preempt_mode.is_some());
        let shares = self.partition.is_some_and(|partition| {
            let is_for_preemption = preempts
                && partition
                    .sharing
                    .is_some_and(|sharing| sharing.jobs_per_cpu == 1);
            partition.oversubscribes
                || (partition.lets_share(self.request.oversubscribe) && !is_for_preemption)
        });
        (shares && self.nodes_in_question().any(|node| node.cpus_allocated > 0))
            || self.starts_beside_other_partitions_under_gang()
    }

    /// Under gang scheduling, Slurm may put the job on the CPUs of another partition's job.
    fn starts_beside_other_partitions_under_gang(&self) -> bool {
        let cluster = self.cluster;
        let Some(partition) = self.partition else {
            return false;
        };
        let nodes = self.judgement.outcome.nodes().iter();
        let mut holdings = nodes.flat_map(|&node| cluster.holdings_with_suspended(node));
        self.judgement.verdict() == Verdict::Now
            && preemption::has_gang_scheduling(cluster)
            && holdings.any(|holding| !cluster.job(holding.job).is_in(&partition.name))
    }

    /// Whether it matters which of a node's cores are idle, or near its idle GPUs.
    fn rests_on_core_positions(&self) -> bool {
        let binds = layout::binds_to_gpus(self.cluster, self.request)
            && (!self.request.gres.is_empty() || self.request.tasks_per_gpu.is_some());
        self.nodes_in_question().any(|node| {
            let is_busy = node.cpus_allocated > 0;
            let is_unclear =
                |gpu: &Gres| gpu.sockets.len() > 1 || (is_busy && !gpu.sockets.is_empty());
            (is_busy && node.restricted_cores.is_some()) || (binds && node.gpus().any(is_unclear))
        })
    }

    fn add_for_unknown_configuration(&mut self, partition_is_a_guess: bool) {
        let state = self
            .partition
            .map_or(PartitionState::Unknown, |partition| partition.state);
        self.add_if(state == PartitionState::Unknown, Caveat::PartitionsUnknown);
        self.add_if(
            partition_is_a_guess && self.partition.is_some(),
            Caveat::DefaultPartitionUnknown,
        );
        self.add_if(self.settings.is_none(), Caveat::ConfigUnknown);
    }

    fn add_for_reservations(&mut self) {
        let cluster = self.cluster;
        let mut named = self.request.reservation_names();
        let are_unknown = cluster.snapshot.reservations.is_none()
            || named.any(|name| cluster.reservation_named(name).is_none())
            || cluster
                .reservations()
                .any(|(_, reservation)| reservation.start.is_none())
            || self
                .settings
                .is_some_and(|settings| settings.hides("reservations"));
        self.add_if(are_unknown, Caveat::ReservationsUnknown);
        self.add_if(
            self.judgement.outlasts_reservation(cluster),
            Caveat::ReservationEndsFirst,
        );
        let mut nodes = cluster.nodes_of(self.judgement.partition).iter();
        let reserves_cores = nodes.any(|&node| !cluster.reserved_parts(node).is_empty());
        self.add_if(reserves_cores, Caveat::CoreReservation);
    }

    fn add_for_nodes(&mut self) {
        let cluster = self.cluster;
        if self.job_waits() {
            let wants_gpus = self.request.gres.iter().any(GresRequest::is_gpu);
            let nodes = cluster.nodes_of(self.judgement.partition);
            let mut gpus = nodes.iter().flat_map(|&node| cluster.node(node).gpus());
            self.add_if(
                wants_gpus && gpus.any(|gres| gres.used.is_none()),
                Caveat::GpuUseUnknown,
            );
            self.add_if(
                self.request.gres.iter().any(GresRequest::is_share),
                Caveat::SharesUnknown,
            );
            let hidden = self
                .judgement
                .partition
                .map_or(0, |index| cloud::hidden_nodes(cluster, index));
            self.add_if(hidden > 0, Caveat::NodesHidden);
        }
        if self.judgement.verdict() == Verdict::Now {
            let constraint = self
                .request
                .constraint
                .as_deref()
                .and_then(Constraint::parse);
            let must_boot = self.nodes_in_question().any(|node| {
                let must_reboot = constraint
                    .as_ref()
                    .is_some_and(|constraint| !node.has_active(constraint));
                must_reboot
                    || node.state.has(NodeFlag::PoweredDown)
                    || node.state.has(NodeFlag::PoweringUp)
            });
            self.add_if(must_boot, Caveat::NodesPoweredDown);
        }
        let mut statuses = [Query::Nodes, Query::Queue]
            .into_iter()
            .filter_map(|query| cluster.snapshot.sources.get(&query));
        self.add_if(
            statuses.any(|status| status.skipped > 0),
            Caveat::RecordsSkipped,
        );
    }

    fn add_for_access(&mut self) {
        if let Some(partition) = self.partition
            && self.judgement.verdict() != Verdict::Never
            && let Access::Unsure(who_may) = self.cluster.snapshot.access_to(partition)
        {
            self.caveats.push(Caveat::AccessUnknown(who_may));
        }
    }
}
