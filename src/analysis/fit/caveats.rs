//! What could overturn a verdict on this cluster.

use super::{Judgement, Verdict};
use crate::{
    analysis::Analysis,
    model::{Access, Name, NodeFlag, PartitionState, Query, Request},
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Caveat {
    QueueMissing,
    QueueHidden,
    QueueTooDeep,
    QosLimits,
    Preemption,
    /// A new job may be given a higher priority than those that wait.
    Priority,
    OptionsNotModelled(Vec<Name>),
    ScriptRefused(&'static str),
    SubmitPlugin,
    Topology,
    Oversubscription,
    AccessUnknown(String),
    PartitionsUnknown,
    DefaultPartitionUnknown,
    ConfigUnknown,
    ReservationsUnknown,
    ReservationEndsFirst,
    CoreReservation,
    GpuUseUnknown,
    SharesUnknown,
    NodesAsleep,
    RecordsSkipped,
}

impl Caveat {
    /// Its name in JSON.
    pub fn code(&self) -> &'static str {
        match self {
            Self::QueueMissing => "queue_missing",
            Self::QueueHidden => "queue_hidden",
            Self::QueueTooDeep => "queue_too_deep",
            Self::QosLimits => "qos_limits",
            Self::Preemption => "preemption",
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
            Self::NodesAsleep => "nodes_powered_down",
            Self::RecordsSkipped => "records_skipped",
        }
    }
}

pub fn of(
    analysis: &Analysis,
    request: &Request,
    judgement: &Judgement,
    guessed_partition: bool,
) -> Vec<Caveat> {
    let snapshot = analysis.snapshot();
    let settings = snapshot.settings.as_ref();
    let partition = judgement
        .partition
        .as_ref()
        .and_then(|name| snapshot.partition(name));
    let nodes = || {
        snapshot
            .nodes
            .iter()
            .filter(|node| partition.is_none_or(|partition| node.is_in(&partition.name)))
    };
    let (starts, possible) = (
        judgement.verdict == Verdict::Now,
        judgement.verdict != Verdict::Never,
    );
    let waits = possible && !starts;
    let enforces_limits = settings.is_some_and(|s| {
        s.enforces
            .iter()
            .any(|what| matches!(what.as_str(), "limits" | "qos" | "safe" | "all"))
    });
    let asks_for_shares = request
        .gres
        .iter()
        .any(|ask| matches!(ask.name.as_str(), "shard" | "mps"));
    let unsure = partition.and_then(
        |partition| match partition.access(snapshot.viewer.as_ref()) {
            Access::Unsure(who) => Some(Caveat::AccessUnknown(who)),
            _ => None,
        },
    );
    let by_age_alone =
        settings.is_some_and(|s| s.priority_type.as_deref() == Some("priority/basic"));
    let own_end = analysis
        .reservation_of(request)
        .filter(|own| !own.has_flag("FLEX"))
        .and_then(|own| own.end);
    let outlasts_reservation = own_end
        .zip(judgement.expected_start)
        .is_some_and(|(end, start)| judgement.time.end(start) > end);
    let found = [
        (possible && snapshot.jobs.is_none(), Caveat::QueueMissing),
        (possible && snapshot.queue_is_partial, Caveat::QueueHidden),
        (possible && analysis.plan().cut_short, Caveat::QueueTooDeep),
        (
            possible
                && (enforces_limits || partition.is_some_and(|partition| partition.qos.is_some())),
            Caveat::QosLimits,
        ),
        (
            possible
                && (settings.is_some_and(|s| s.preempt_mode.is_some())
                    || partition.is_some_and(|p| p.preempt_mode.is_some())),
            Caveat::Preemption,
        ),
        (
            judgement.verdict == Verdict::BehindQueue && !by_age_alone,
            Caveat::Priority,
        ),
        (
            !request.not_modelled.is_empty(),
            Caveat::OptionsNotModelled(request.not_modelled.clone()),
        ),
        (
            settings.is_some_and(|s| !s.submit_plugins.is_empty()),
            Caveat::SubmitPlugin,
        ),
        (
            judgement.nodes.len() > 1 && settings.is_some_and(|s| s.topology.is_some()),
            Caveat::Topology,
        ),
        (
            waits && partition.is_some_and(|partition| partition.oversubscribes),
            Caveat::Oversubscription,
        ),
        (
            partition.is_none_or(|partition| partition.state == PartitionState::Unknown),
            Caveat::PartitionsUnknown,
        ),
        (
            guessed_partition && partition.is_some(),
            Caveat::DefaultPartitionUnknown,
        ),
        (settings.is_none(), Caveat::ConfigUnknown),
        (
            possible
                && (snapshot
                    .reservations
                    .as_ref()
                    .is_none_or(|all| all.iter().any(|one| one.start.is_none()))
                    || settings.is_some_and(|s| s.hides("reservations"))),
            Caveat::ReservationsUnknown,
        ),
        (outlasts_reservation, Caveat::ReservationEndsFirst),
        (
            possible
                && snapshot
                    .reservations
                    .iter()
                    .flatten()
                    .any(|one| !one.cores.is_empty()),
            Caveat::CoreReservation,
        ),
        (
            waits
                && request.gres.iter().any(|ask| ask.is_gpu())
                && nodes().any(|node| node.gpus().any(|gres| gres.used.is_none())),
            Caveat::GpuUseUnknown,
        ),
        (waits && asks_for_shares, Caveat::SharesUnknown),
        (
            starts
                && judgement.nodes.iter().any(|&node| {
                    [NodeFlag::PoweredDown, NodeFlag::PoweringUp]
                        .iter()
                        .any(|flag| analysis.node(node).state.has(*flag))
                }),
            Caveat::NodesAsleep,
        ),
        (
            [Query::Nodes, Query::Queue].iter().any(|part| {
                snapshot
                    .sources
                    .get(part)
                    .is_some_and(|status| status.skipped > 0)
            }),
            Caveat::RecordsSkipped,
        ),
    ];
    let found = found
        .into_iter()
        .filter_map(|(applies, caveat)| applies.then_some(caveat));
    request
        .script_flaw
        .map(Caveat::ScriptRefused)
        .into_iter()
        .chain(found)
        .chain(unsure)
        .collect()
}
