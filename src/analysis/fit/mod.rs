//! Whether a request would start, judged from the snapshot alone.
//!
//! A `Shape` is the request with one partition's defaults and limits applied. Each node makes
//! it an offer, `place` picks among the offers, and the [`Plan`] says for how long each node is
//! left alone by the jobs that are already waiting.

mod admission;
mod alternatives;
mod caveats;
mod field;
mod judge;
mod offer;
mod place;
mod plan;
mod release;
mod room;
mod shape;

use std::ops::RangeInclusive;

pub use alternatives::Alternative;
pub use caveats::Caveat;
pub use offer::Shortfall;
pub use plan::{Claim, Claimant, Plan};
use serde::Serialize;

use super::Analysis;
use crate::{
    cluster::{NoSuchPartition, NodeIndex, PartitionIndex},
    model::{Access, MemoryRequest, Name, PartitionState, Request, Reservation, Time, TimeLimit},
};

/// Best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Now,
    BehindQueue,
    Later,
    Never,
}

/// What rules a request out in a partition.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Bar {
    PartitionClosed(PartitionState),
    NotAllowed(String),
    NeedsReservation,
    NoSuchReservation(Name),
    NotInReservation(Name),
    TimeLimit(TimeLimit),
    MaxNodes(u64),
    MinNodes(u64),
    MemoryLimit(MemoryRequest),
    NoSuchFeature(Name),
    NoSuchNode(Name),
    NotInPartition(Name),
    /// The options contradict each other.
    Inconsistent(&'static str),
    /// Even empty, the partition's nodes cannot hold it. The shortfalls say why.
    Hardware,
}

/// The verdict in one partition.
#[derive(Clone, Debug, PartialEq)]
pub struct Judgement {
    pub partition: Option<Name>,
    pub verdict: Verdict,
    /// Where the resources are idle; for [`Verdict::Later`], where it would run at the expected start.
    pub nodes: Vec<NodeIndex>,
    /// How many nodes it may have.
    pub node_counts: RangeInclusive<u64>,
    /// Other nodes have room for it too, and Slurm may prefer those.
    pub has_choice: bool,
    /// The limit that it would get.
    pub time: TimeLimit,
    /// The longest limit that starts now, where something ahead bounds that.
    pub safe_minutes: Option<u32>,
    /// What sets that bound.
    pub claim: Option<Claim>,
    pub expected_start: Option<Time>,
    /// Nodes grouped by what they lack, largest group first. Those that lack nothing are `None`.
    pub shortfalls: Vec<(Option<Shortfall>, Vec<NodeIndex>)>,
    pub bar: Option<Bar>,
    /// The partition is down: it takes the job but starts nothing.
    pub partition_down: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Answer {
    /// In the best of the partitions asked for.
    pub judgement: Judgement,
    /// In the other partitions that the viewer may use.
    pub elsewhere: Vec<Judgement>,
    pub alternatives: Vec<Alternative>,
    pub caveats: Vec<Caveat>,
}

impl Analysis {
    /// The reservation that `request` names, if it is known.
    fn reservation_of(&self, request: &Request) -> Option<&Reservation> {
        self.snapshot()
            .reservations
            .iter()
            .flatten()
            .find(|known| Some(&known.name) == request.reservation.as_ref())
    }
}

pub fn answer(analysis: &Analysis, request: &Request) -> Result<Answer, NoSuchPartition> {
    let snapshot = analysis.snapshot();
    let mut request = request.clone();
    for ask in &mut request.gres {
        ask.name = snapshot.rules.counted_as(&ask.name).clone();
    }
    let implied = analysis
        .reservation_of(&request)
        .and_then(|reservation| reservation.partition.as_ref())
        .or(snapshot.default_partition().map(|p| &p.name));
    let named: Vec<&Name> = if request.partitions.is_empty() {
        implied.into_iter().collect()
    } else {
        request.partitions.iter().collect()
    };
    let asked: Vec<PartitionIndex> = named
        .iter()
        .map(|name| analysis.cluster.find_partition(name))
        .collect::<Result<_, _>>()?;

    let viewer = snapshot.viewer.as_ref();
    let may_suggest = |index: &PartitionIndex| {
        let partition = analysis.cluster.partition(*index);
        partition.access(viewer) == Access::Open
            && !partition.hidden
            && !partition.needs_reservation
            && partition.state.is_open()
    };
    let others = analysis
        .cluster
        .partitions()
        .map(|(index, _)| index)
        .filter(|index| !asked.contains(index))
        .filter(may_suggest);
    let judge = |partition| judge::judge(analysis, &request, partition);
    let rank = |judgement: &Judgement| {
        (
            judgement.verdict,
            judgement.expected_start.unwrap_or(Time::NEVER),
        )
    };
    let mut elsewhere: Vec<Judgement> = others.map(Some).map(judge).collect();
    let judgement = match asked.iter().copied().map(Some).map(judge).min_by_key(rank) {
        Some(judgement) => judgement,
        // No default is known, so the best partition stands in; with none, all nodes as one.
        None => match (0..elsewhere.len()).min_by_key(|&index| rank(&elsewhere[index])) {
            Some(best) => elsewhere.remove(best),
            None => judge(analysis.cluster.partitions().next().map(|(index, _)| index)),
        },
    };
    let alternatives = alternatives::find(analysis, &request, &judgement, &elsewhere);
    let caveats = caveats::of(analysis, &request, &judgement, asked.is_empty());
    if !request.partitions.is_empty() {
        elsewhere.clear();
    }
    Ok(Answer {
        judgement,
        elsewhere,
        alternatives,
        caveats,
    })
}
