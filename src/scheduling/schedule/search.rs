//! Finds the first moment at which a job fits into a schedule.
//!
//! Each node's offer changes only when a job ends on it or a claim comes into or out of reach.
//! The search lists those changes for all nodes, and goes through them in order of time.

use std::collections::BTreeMap;

use super::{claim::Claimant, timeline::JobEnd, view::ScheduleView};
use crate::{
    cluster::{Cluster, NodeIndex},
    model::{Reservation, Time},
    scheduling::{
        nodes::{
            Candidate, FreeResources, Offer,
            placement::{self, NodeOffer},
        },
        request::ResolvedRequest,
    },
};

/// When and where a job starts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Start {
    pub at: Time,
    pub nodes: Vec<NodeIndex>,
}

/// Which claims a search keeps clear of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lookahead {
    WholeQueue,
    /// Only the claims in backfill's own table, which ends at `bf_window`. Backfill never sees
    /// the end of a claim that lasts until then.
    BackfillWindow,
}

/// The search for one job's start.
pub struct Search<'a> {
    pub schedule: ScheduleView<'a>,
    pub job: &'a ResolvedRequest,
    pub candidates: &'a [Candidate],
    pub not_before: Time,
    pub lookahead: Lookahead,
}

/// From `at` on, the candidate at `rank` in the order of preference makes `offer`.
struct OfferChange {
    at: Time,
    rank: usize,
    offer: Option<Offer>,
}

/// The starts that a claim rules out: those after `last_start` and before `reopens`.
struct ClosedPeriod {
    last_start: Time,
    reopens: Time,
}

/// Lists that are filled anew for each node. They are kept to spare thousands of allocations.
#[derive(Default)]
struct Scratch {
    closed: Vec<ClosedPeriod>,
    ends: Vec<JobEnd>,
    moments: Vec<Time>,
}

impl Search<'_> {
    /// The first start, or `None` if the job never fits.
    pub fn earliest_start(&self) -> Option<Start> {
        let mut changes = Vec::new();
        let mut scratch = Scratch::default();
        for rank in 0..self.candidates.len() {
            self.list_changes(rank, &mut scratch, &mut changes);
        }
        changes.sort_by_key(|change| change.at);

        let mut offers = CurrentOffers::default();
        for simultaneous in changes.chunk_by(|one, next| one.at == next.at) {
            for change in simultaneous {
                offers.set(change.rank, change.offer);
            }
            if !offers.could_be_enough_for(self.job) {
                continue;
            }
            let in_order = offers.by_rank.iter().map(|(&rank, &offer)| NodeOffer {
                node: self.candidates[rank].node,
                offer,
            });
            if let Some(nodes) = placement::choose(self.job, in_order) {
                return Some(Start {
                    at: simultaneous[0].at,
                    nodes,
                });
            }
        }
        None
    }

    /// Each candidate that ever makes an offer, with the first moment at which it does.
    pub fn first_room_by_node(&self) -> Vec<(NodeIndex, Time)> {
        let mut first_room = Vec::new();
        let mut changes = Vec::new();
        let mut scratch = Scratch::default();
        for (rank, candidate) in self.candidates.iter().enumerate() {
            changes.clear();
            self.list_changes(rank, &mut scratch, &mut changes);
            if let Some(first) = changes.first() {
                first_room.push((candidate.node, first.at));
            }
        }
        first_room
    }

    /// Adds each change in the offer of the candidate at `rank` to `changes`.
    fn list_changes(&self, rank: usize, scratch: &mut Scratch, changes: &mut Vec<OfferChange>) {
        let cluster = self.schedule.cluster;
        let candidate = &self.candidates[rank];
        let node = cluster.node(candidate.node);
        self.list_closed_periods(candidate.node, &mut scratch.closed);
        self.schedule.list_ends(candidate.node, &mut scratch.ends);
        self.list_moments(candidate, scratch);

        let mut free = self.schedule.free(candidate.node);
        let mut ends = scratch.ends.iter().peekable();
        let mut last_offer = None;
        for &at in &scratch.moments {
            while let Some(end) = ends.next_if(|end| end.at <= at) {
                free.give_back(node, end.frees);
                if ends.peek().is_none() && self.schedule.empties(candidate.node) {
                    free = FreeResources::when_empty(node);
                }
            }
            let is_closed = scratch
                .closed
                .iter()
                .any(|period| period.last_start < at && at < period.reopens);
            let offer = if is_closed {
                None
            } else {
                candidate.offer(cluster, self.job, &free, at).ok()
            };
            if offer != last_offer {
                changes.push(OfferChange { at, rank, offer });
                last_offer = offer;
            }
        }
    }

    fn list_closed_periods(&self, node: NodeIndex, closed: &mut Vec<ClosedPeriod>) {
        let cluster = self.schedule.cluster;
        let run_seconds = self.job.shortest_run_seconds();
        closed.clear();
        for claim in self.schedule.claims(node) {
            let mut reopens = claim.end;
            if let Claimant::Reservation(index) = claim.by
                && claim.is_binding
            {
                let reservation = cluster.reservation(index);
                if reservation.floats() {
                    // It is as far ahead at every start, so the job either always ends in time or never does.
                    if run_seconds <= claim.start.since(cluster.now()) {
                        continue;
                    }
                    reopens = Time::NEVER;
                } else if never_fits_between(cluster, reservation, run_seconds) {
                    reopens = Time::NEVER;
                }
            }
            if self.lookahead == Lookahead::BackfillWindow && claim.is_by_job() {
                if !claim.is_binding {
                    continue;
                }
                if claim.end >= self.schedule.schedule.horizon {
                    reopens = Time::NEVER;
                }
            }
            closed.push(ClosedPeriod {
                last_start: claim.start.plus(-run_seconds),
                reopens,
            });
        }
    }

    /// Lists the moments at which the offer of `candidate` can change, in order of time.
    fn list_moments(&self, candidate: &Candidate, scratch: &mut Scratch) {
        let moments = &mut scratch.moments;
        moments.clear();
        moments.extend(scratch.ends.iter().map(|end| end.at));
        moments.extend(candidate.changes_by_reservations(self.schedule.cluster, self.job));
        for period in &scratch.closed {
            moments.push(period.last_start.plus(1));
            moments.push(period.reopens);
        }
        moments.retain(|moment| (self.not_before..Time::NEVER).contains(moment));
        moments.push(self.not_before);
        moments.sort_unstable();
        moments.dedup();
    }
}

/// Whether `reservation` repeats, and no gap in a week of its repeats is long enough for a job.
fn never_fits_between(cluster: &Cluster, reservation: &Reservation, run_seconds: i64) -> bool {
    let mut occurrences = reservation
        .occurrences(&cluster.snapshot.zone)
        .take(8)
        .peekable();
    let mut repeats = false;
    while let (Some(one), Some(next)) = (occurrences.next(), occurrences.peek()) {
        if next.start.since(one.end) >= run_seconds {
            return false;
        }
        repeats = true;
    }
    repeats
}

/// The offers at one moment, with sums that tell cheaply when no choice among them can do.
#[derive(Default)]
struct CurrentOffers {
    by_rank: BTreeMap<usize, Offer>,
    tasks: Histogram,
    job_gpus: Histogram,
}

impl CurrentOffers {
    fn set(&mut self, rank: usize, offer: Option<Offer>) {
        if let Some(old) = self.by_rank.remove(&rank) {
            self.tasks.remove(old.tasks);
            self.job_gpus.remove(old.job_gpus);
        }
        if let Some(new) = offer {
            self.by_rank.insert(rank, new);
            self.tasks.add(new.tasks);
            self.job_gpus.add(new.job_gpus);
        }
    }

    fn could_be_enough_for(&self, job: &ResolvedRequest) -> bool {
        self.by_rank.len() as u64 >= job.min_nodes
            && self.tasks.sum_of_largest(job.max_nodes) >= job.tasks.unwrap_or(0)
            && self.job_gpus.sum_of_largest(job.max_nodes) >= job.job_gpus
    }
}

/// How often each number occurs.
#[derive(Default)]
struct Histogram(BTreeMap<u64, u64>);

impl Histogram {
    fn add(&mut self, value: u64) {
        *self.0.entry(value).or_default() += 1;
    }

    fn remove(&mut self, value: u64) {
        if let Some(count) = self.0.get_mut(&value) {
            *count -= 1;
        }
    }

    fn sum_of_largest(&self, how_many: u64) -> u64 {
        let mut sum = 0u64;
        let mut left = how_many;
        for (value, count) in self.0.iter().rev() {
            let taken = left.min(*count);
            sum = sum.saturating_add(value.saturating_mul(taken));
            left -= taken;
        }
        sum
    }
}
