//! Whether a verdict is sound enough to act on.
//!
//! A caveat is for a person to weigh. A bell and `fit && sbatch` carry none, so they need a verdict
//! that is free of doubt.

use super::{feed::Feed, owner::Analysis};
use crate::{
    cluster::NodeIndex,
    model::{Gap, Query, Snapshot, Time},
    scheduling::fit::{Answer, Caveat},
};

/// Data of up to this age shows the cluster as it is now.
const CURRENT_SECONDS: i64 = 60;

/// The queries that most polls leave out, although their answers can change at any moment.
const SLOW: [Query; 3] = [Query::Partitions, Query::Reservations, Query::Usage];

/// Why a verdict must not end a wait or ring a bell.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Doubt {
    /// The last poll failed, so the verdict is from an earlier one.
    PollFailed { cause: String },
    /// A query that the verdict needs has failed, so there is no verdict.
    QueryFailed { query: Query, cause: String },
    /// The data is from an old document, or from a server that lags.
    Old { seconds: i64 },
    /// The parts of the snapshot are from different moments. A refresh settles this.
    Unconfirmed,
}

impl Doubt {
    /// The first failed query that every verdict needs. A part that the source never has is no
    /// failure, and leaves a caveat.
    pub fn of_queries(snapshot: &Snapshot) -> Option<Self> {
        if snapshot.missing(Query::Nodes).is_some() {
            return Self::query_failed(snapshot, Query::Nodes);
        }
        Self::of_any(snapshot, &Query::FOR_VERDICTS)
    }

    /// The first of `queries` that the controller has failed to answer.
    pub fn of_any(snapshot: &Snapshot, queries: &[Query]) -> Option<Self> {
        let has_failed = |query: &Query| snapshot.gap(*query) == Some(Gap::Failed);
        Self::query_failed(snapshot, queries.iter().copied().find(has_failed)?)
    }

    /// The first failed query that a verdict needs if it has these `caveats`, which tell what parts of the policy it needs.
    ///
    /// No verdict needs slurmdbd. Some login nodes can never reach it, and the controller still tells
    /// the limits, so what only slurmdbd knows leaves a caveat.
    pub fn of_verdict(snapshot: &Snapshot, caveats: &[Caveat]) -> Option<Self> {
        if let Some(doubt) = Self::of_queries(snapshot) {
            return Some(doubt);
        }
        for caveat in caveats {
            let query = match caveat {
                Caveat::QosLimits => Query::Usage,
                Caveat::LicensesUnknown => Query::Licenses,

                _ => continue,
            };
            if let Some(doubt) = Self::of_any(snapshot, &[query]) {
                return Some(doubt);
            }
        }
        None
    }

    /// `Old` if `snapshot` no longer shows the cluster as it is at `now`.
    pub fn of_age(snapshot: &Snapshot, now: Time) -> Option<Self> {
        let seconds = now.since(snapshot.taken);
        (seconds > CURRENT_SECONDS).then_some(Self::Old { seconds })
    }

    fn query_failed(snapshot: &Snapshot, query: Query) -> Option<Self> {
        let cause = snapshot.missing(query)?.to_owned();
        Some(Self::QueryFailed { query, cause })
    }
}

impl Analysis {
    /// The doubt about `answer` that lies in the snapshot itself. [`Feed::doubt`] has the rest.
    pub fn doubt(&self, answer: &Answer) -> Option<Doubt> {
        let snapshot = self.snapshot();
        if let Some(doubt) = Doubt::of_verdict(snapshot, &answer.caveats) {
            return Some(doubt);
        }
        let is_from_earlier_poll = |query: &Query| {
            let read_at = snapshot.sources.get(query).and_then(|status| status.at);
            read_at.is_some_and(|at| at < snapshot.taken)
        };
        let mut nodes = answer.judgement.outcome.nodes().iter();
        if SLOW.iter().any(is_from_earlier_poll) || nodes.any(|&node| self.lacks_a_new_job(node)) {
            return Some(Doubt::Unconfirmed);
        }
        None
    }

    /// Whether a job started on `node` after the node list was read and before the queue was. Such a
    /// job no longer waits in the queue, and its room still looks free.
    fn lacks_a_new_job(&self, node: NodeIndex) -> bool {
        let mut held_cpus = 0;
        let mut has_new_job = false;
        for holding in self.cluster.holdings(node) {
            held_cpus += holding.cpus;
            has_new_job |= self.job(holding.job).start >= Some(self.snapshot().taken);
        }
        has_new_job && held_cpus > u64::from(self.node(node).cpus_allocated)
    }
}

impl Feed {
    /// The doubt at `now` about any verdict on this feed's analysis: the last poll has failed, or the
    /// data is old.
    pub fn doubt(&self, now: Time) -> Option<Doubt> {
        if let Some(failure) = &self.failure {
            let cause = failure.cause.clone();
            return Some(Doubt::PollFailed { cause });
        }
        let snapshot = self.analysis.as_ref()?.snapshot();
        // A snapshot bears the time at which its poll began, and a slow controller gives no newer one.
        let poll_seconds = self
            .polling
            .map_or(0, |polling| polling.last_took.as_secs());
        let seconds = now.since(snapshot.taken);
        let is_old = seconds - poll_seconds.cast_signed() > CURRENT_SECONDS;
        is_old.then_some(Doubt::Old { seconds })
    }
}
