//! The nodes that have room for the job now, and for how long.

use std::{cell::OnceCell, collections::HashMap};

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
    pub idle_cpus: u64,
    /// The job has to end by this time, to be safely ahead of `claim`.
    pub until: Time,
    pub claim: Option<Claim>,
}

/// How the two schedulers stand to one job. The main scheduler ignores claims, but starts no job on
/// the nodes that a job ahead waits for. Backfill does, if the job ends before the claims on them.
struct Schedulers<'a> {
    schedule: ScheduleView<'a>,
    is_seen_by_backfill: bool,
    withheld: OnceCell<HashMap<NodeIndex, JobIndex>>,
}

impl Schedulers<'_> {
    /// The job ahead for which the main scheduler keeps `node`.
    fn withholder_of(&self, node: NodeIndex) -> Option<JobIndex> {
        let withheld = self.withheld.get_or_init(|| self.schedule.withheld_nodes());
        withheld.get(&node).copied()
    }
}

impl Evaluation<'_> {
    /// When the job ends if it starts now with the shortest limit that it accepts.
    pub(super) fn earliest_end(&self) -> Time {
        self.resolved.min_time.end(self.cluster.now())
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
        candidate.offer(self.cluster, &self.resolved, free, self.cluster.now())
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
        let schedulers = Schedulers {
            schedule,
            is_seen_by_backfill: self.is_seen_by_backfill(schedule),
            withheld: OnceCell::new(),
        };
        candidates
            .iter()
            .filter_map(move |candidate| self.opening(&schedulers, candidate))
    }

    fn opening<'c>(
        &self,
        schedulers: &Schedulers,
        candidate: &'c Candidate,
    ) -> Option<Opening<'c>> {
        let schedule = schedulers.schedule;
        let node = candidate.node;
        let free = schedule.free(node);
        let offer = self.offer_now(schedule, candidate, &free).ok()?;
        let binding_claims = schedule
            .claims(node)
            .chain(schedule.possible_claims(node))
            .filter(|claim| self.is_bound_by(claim))
            .filter(|claim| {
                !schedule.is_passed_by(claim) || schedulers.withholder_of(node).is_some()
            })
            .copied();
        let withheld_for = if schedulers.is_seen_by_backfill {
            None
        } else {
            schedulers.withholder_of(node)
        };
        let claim = binding_claims
            .chain(withheld_for.map(|job| self.immediate_claim(job, node)))
            .min_by_key(|claim| self.latest_end_before(claim));
        let until = claim.map_or(Time::NEVER, |claim| self.latest_end_before(&claim));
        Some(Opening {
            candidate,
            offer,
            idle_cpus: free.cpus,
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
        if self.is_backfilled_as_one_minute() {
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
            let resolution = i64::from(backfill.resolution_seconds).max(1);
            let rounding = claim
                .start
                .since(Time::from_epoch(0))
                .rem_euclid(resolution);
            // A planned start drifts a little from one cycle to the next.
            let least_rounding = resolution.min(60);
            margin += i64::from(backfill.interval_seconds) + rounding.max(least_rounding);
        }
        claim.start.plus(-margin)
    }

    /// The job's nodes among the `openings` that last until `end`.
    pub(super) fn choose(&self, openings: &[Opening], end: Time) -> Option<Vec<NodeIndex>> {
        let lasting = openings.iter().filter(|opening| opening.until >= end);
        let offers = lasting.clone().map(|opening| NodeOffer {
            node: opening.candidate.node,
            offer: opening.offer,
        });
        if !self.choice_of_nodes_matters() {
            return placement::choose(&self.resolved, offers);
        }
        let idle_cpus: HashMap<NodeIndex, u64> = lasting
            .map(|opening| (opening.candidate.node, opening.idle_cpus))
            .collect();
        self.choose_as_slurm_does(&offers.collect::<Vec<_>>(), |node| idle_cpus[&node])
    }

    /// The job's nodes among `openings`, of which it looks at no more than it must.
    pub(super) fn choose_among_first<'c>(
        &self,
        openings: impl Iterator<Item = Opening<'c>>,
    ) -> Option<Vec<NodeIndex>> {
        let end = self.earliest_end();
        let mut unseen = openings.filter(|opening| opening.until >= end).peekable();
        if self.choice_of_nodes_matters() {
            return self.choose(&unseen.collect::<Vec<_>>(), end);
        }
        let mut seen = Vec::new();
        // Most requests that start at all do so on the first few nodes with room.
        let first_batch = usize::try_from(self.resolved.min_nodes)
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
