//! The nodes that have room for the job now, and for how long.

use std::collections::HashMap;

use super::job::{Applicant, Evaluation};
use crate::{
    cluster::{JobIndex, NodeIndex, UnavailableReason},
    model::{NodeFlag, Time, TimeLimit},
    scheduling::{
        nodes::{
            Candidate, FreeResources, Offer, Shortfall,
            placement::{self, NodeOffer},
        },
        schedule::{Claim, Claimant, ScheduleView},
    },
};

/// Seconds that a user is allowed for reading the answer and submitting the job.
const SECONDS_TO_SUBMIT: i64 = 30;

/// A node that has room for the job now.
#[derive(Clone, Copy)]
pub(super) struct Opening<'a> {
    pub candidate: &'a Candidate,
    pub offer: Offer,
    /// The job has to end by this time, to be safely ahead of `claim`.
    pub until: Time,
    pub claim: Option<Claim>,
}

impl Evaluation<'_> {
    /// When the job ends if it starts now with the shortest limit that it accepts.
    pub(super) fn earliest_end(&self) -> Time {
        self.job.min_time.end(self.cluster.now())
    }

    /// What `candidate` offers at this moment, given `free`.
    pub(super) fn offer_now(
        &self,
        schedule: ScheduleView,
        candidate: &Candidate,
        free: &FreeResources,
    ) -> Result<Offer, Shortfall> {
        let node = candidate.node;
        let is_reserved = schedule
            .claims(node)
            .any(|claim| !claim.is_by_job() && claim.start <= self.cluster.now());
        if is_reserved {
            let reason = self.cluster.unavailable_reason(node);
            return Err(Shortfall::Unavailable(
                reason.unwrap_or(UnavailableReason::Reserved),
            ));
        }
        if self.cluster.node(node).state.has(NodeFlag::Completing) {
            return Err(Shortfall::Unavailable(UnavailableReason::Completing));
        }
        candidate.offer(self.cluster, &self.job, free, self.cluster.now())
    }

    /// The offers that the nodes make before any waiting job starts.
    pub(super) fn offers_as_observed(
        &self,
        schedule: ScheduleView,
    ) -> impl Iterator<Item = NodeOffer> {
        self.candidates
            .available
            .iter()
            .filter_map(move |candidate| {
                let node = candidate.node;
                let offer = self
                    .offer_now(schedule, candidate, schedule.free_as_observed(node))
                    .ok()?;
                Some(NodeOffer { node, offer })
            })
    }

    /// Whether the job's own reservation has yet to begin.
    pub(super) fn awaits_reservation(&self) -> bool {
        self.own_reservation()
            .is_some_and(|own| !own.active && !own.has_flag("FLEX"))
    }

    /// The nodes that have room now, in Slurm's order of preference.
    pub(super) fn openings(&self, schedule: ScheduleView) -> impl Iterator<Item = Opening<'_>> {
        let may_start = self.partition_starts_jobs() && !self.awaits_reservation();
        let candidates: &[Candidate] = if may_start {
            &self.candidates.available
        } else {
            &[]
        };
        // The main scheduler starts no job on the nodes that a job ahead waits for. Backfill does.
        let withheld = if self.is_seen_by_backfill(schedule) {
            HashMap::new()
        } else {
            schedule.withheld_nodes()
        };
        candidates.iter().filter_map(move |candidate| {
            self.opening(schedule, candidate, withheld.get(&candidate.node).copied())
        })
    }

    fn opening<'c>(
        &self,
        schedule: ScheduleView,
        candidate: &'c Candidate,
        withheld_for: Option<JobIndex>,
    ) -> Option<Opening<'c>> {
        let node = candidate.node;
        let offer = self
            .offer_now(schedule, candidate, &schedule.free(node))
            .ok()?;
        let binding_claims = schedule
            .claims(node)
            .filter(|claim| self.is_bound_by(claim))
            .copied();
        let claim = binding_claims
            .chain(withheld_for.map(|job| self.immediate_claim(job, node)))
            .min_by_key(|claim| self.latest_end_before(claim));
        let until = claim.map_or(Time::NEVER, |claim| self.latest_end_before(&claim));
        Some(Opening {
            candidate,
            offer,
            until,
            claim,
        })
    }

    fn is_bound_by(&self, claim: &Claim) -> bool {
        if !claim.is_by_job() {
            return true;
        }
        claim.is_binding
            && self.latest_end_before(claim)
                < self.longest_time_in_backfill().end(self.cluster.now())
    }

    /// The longest that `_attempt_backfill` takes any job to run, whatever its own limit is.
    fn longest_time_in_backfill(&self) -> TimeLimit {
        let settings = self.cluster.snapshot.settings.as_ref();
        if self.terms.has_flag("NoReserve")
            && settings.is_some_and(|settings| settings.preempt_mode.is_some())
        {
            return TimeLimit::Minutes(1);
        }
        self.partition()
            .and_then(|partition| partition.max_time)
            .unwrap_or(TimeLimit::Unlimited)
    }

    /// The claim of a waiting job that has `node` from this moment on.
    pub(super) fn immediate_claim(&self, job: JobIndex, node: NodeIndex) -> Claim {
        Claim {
            by: Claimant::Job(job),
            node,
            start: self.cluster.now(),
            end: Time::NEVER,
            is_binding: true,
            position: None,
        }
    }

    /// The latest end, counted from a start at this moment, that is safely ahead of `claim`.
    fn latest_end_before(&self, claim: &Claim) -> Time {
        let mut margin = if self.applicant == Applicant::Viewer {
            SECONDS_TO_SUBMIT
        } else {
            0
        };
        if claim.is_by_job()
            && let Some(backfill) = self.cluster.snapshot.backfill()
        {
            // Backfill starts the job up to a cycle from now, and rounds its plan's times down.
            margin += i64::from(backfill.interval_seconds) + i64::from(backfill.resolution_seconds);
        }
        claim.start.plus(-margin)
    }

    /// The job's nodes among the `openings` that last until `end`.
    pub(super) fn choose(&self, openings: &[Opening], end: Time) -> Option<Vec<NodeIndex>> {
        let lasting = openings.iter().filter(|opening| opening.until >= end);
        let offers = lasting.map(|opening| NodeOffer {
            node: opening.candidate.node,
            offer: opening.offer,
        });
        placement::choose(&self.job, offers)
    }

    /// The job's nodes among `openings`, of which it looks at no more than it must.
    pub(super) fn choose_among_first<'c>(
        &self,
        openings: impl Iterator<Item = Opening<'c>>,
    ) -> Option<Vec<NodeIndex>> {
        let end = self.earliest_end();
        let mut unseen = openings.filter(|opening| opening.until >= end).peekable();
        let mut seen = Vec::new();
        // Most requests that start at all do so on the first few nodes with room.
        let first_batch = usize::try_from(self.job.min_nodes)
            .unwrap_or(usize::MAX)
            .max(1);
        while unseen.peek().is_some() {
            let batch = first_batch.max(seen.len() * 3);
            seen.extend(unseen.by_ref().take(batch));
            if let Some(nodes) = self.choose(&seen, end) {
                return Some(nodes);
            }
        }
        None
    }

    /// The opening that ends the longest stay that the job could begin now.
    pub(super) fn longest_stay<'c>(&self, openings: &[Opening<'c>]) -> Option<Opening<'c>> {
        let mut by_end = openings.to_vec();
        by_end.sort_by_key(|opening| opening.until);
        by_end.dedup_by_key(|opening| opening.until);
        let reachable =
            by_end.partition_point(|opening| self.choose(openings, opening.until).is_some());
        let latest = by_end[..reachable].last()?;
        // Of several openings that end together, name one on a node that the job would get.
        let nodes = self.choose(openings, latest.until)?;
        let on_own_node = openings.iter().find(|opening| {
            opening.until == latest.until && nodes.binary_search(&opening.candidate.node).is_ok()
        });
        Some(*on_own_node.unwrap_or(latest))
    }
}
