//! One node's future: which job frees what and when, and who has a claim on the node.

use super::{claim::Claim, queue::QueuePosition};
use crate::{
    cluster::{Cluster, JobIndex, NodeIndex},
    model::Time,
    scheduling::nodes::{Amounts, FreeResources},
};

/// A job that is past its time limit is expected to end within this many seconds.
const OVERDUE_SECONDS: i64 = 60;

/// The moment at which a job frees its share of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct JobEnd {
    pub job: JobIndex,
    pub at: Time,
    pub frees: Amounts,
    /// For a waiting job that starts in the next cycle, its place in the queue. `None` if it runs.
    pub(in crate::scheduling) position: Option<QueuePosition>,
}

#[derive(Clone, Debug)]
pub struct NodeTimeline {
    /// What the snapshot shows as free.
    pub free: FreeResources,
    /// The ends of the running jobs and of those that start in the next cycle, in order of time.
    pub ends: Vec<JobEnd>,
    /// In order of their starts.
    pub claims: Vec<Claim>,
    /// The claims that backfill may have made for the plans that it does not publish.
    pub possible_claims: Vec<Claim>,
    /// The known jobs account for all that is allocated, so the node is empty after the last one.
    pub empties: bool,
}

impl NodeTimeline {
    /// The timeline of `node` with its running jobs alone. `end_of` says when such a job ends.
    pub fn new(cluster: &Cluster, node: NodeIndex, end_of: impl Fn(JobIndex) -> Time) -> Self {
        let soonest_end = cluster.now().plus(OVERDUE_SECONDS);
        let holdings = cluster.holdings(node);
        let mut ends = Vec::with_capacity(holdings.len());
        for holding in holdings {
            ends.push(JobEnd {
                job: holding.job,
                at: end_or_overtime(cluster, holding.job, end_of(holding.job)).max(soonest_end),
                frees: Amounts {
                    gpus: holding.gpus,
                    cpus: holding.cpus,
                    memory: holding.memory,
                },
                position: None,
            });
        }
        ends.sort_by_key(|end| end.at);

        let cpus_of_known_jobs: u64 = holdings.iter().map(|holding| holding.cpus).sum();
        let has_hidden_jobs = cluster.snapshot.queue_is_partial
            && cpus_of_known_jobs < cluster.node(node).cpus_allocated.into();
        // A suspended job keeps its GPUs and memory, and when it will end is unknown.
        let has_suspended_jobs = cluster.holdings_with_suspended(node).len() > holdings.len();
        Self {
            free: FreeResources::as_observed(cluster.node(node)),
            ends,
            claims: Vec::new(),
            possible_claims: Vec::new(),
            empties: !has_hidden_jobs && !has_suspended_jobs,
        }
    }

    pub fn add_claim(&mut self, claim: Claim) {
        let place = self
            .claims
            .partition_point(|known| known.start <= claim.start);
        self.claims.insert(place, claim);
    }

    pub fn add_end(&mut self, end: JobEnd) {
        let place = self.ends.partition_point(|known| known.at <= end.at);
        self.ends.insert(place, end);
    }
}

/// `end`, unless the job is past its limit already and `OverTimeLimit` lets it run on. This follows
/// `_guess_job_end`, which takes a job that may run for ever to need its limit once more.
fn end_or_overtime(cluster: &Cluster, index: JobIndex, end: Time) -> Time {
    let job = cluster.job(index);
    if job.end().is_none_or(|limit| limit > cluster.now()) {
        return end;
    }
    let once_more = job.time_limit.map(|limit| limit.end(cluster.now()));
    cluster.latest_end(job).or(once_more).unwrap_or(end)
}
