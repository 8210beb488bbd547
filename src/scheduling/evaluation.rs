//! One job in one partition: whether it starts now, what is in its way, and when it would start.

use std::rc::Rc;

use super::{
    nodes::{
        Amounts, Candidate, CandidateNodes, FreeResources, Offer, Share, Shortfall, ShortfallGroup,
        ShortfallGroups, amounts_for,
        placement::{self, NodeOffer},
    },
    outcome::{Deadline, Judgement, Obstacle, Outcome},
    request::{PartitionLimits, Rejection, ResolvedRequest, admission, resolve},
    schedule::{Claim, Claimant, Lookahead, QueuePosition, Schedule, ScheduleView, Search, Start},
};
use crate::{
    cluster::{Cluster, JobIndex, NodeIndex, PartitionIndex, UnavailableReason},
    model::{
        Job, Name, NodeFlag, Partition, PartitionState, Request, Reservation, Time, TimeLimit,
    },
};

/// Seconds that a user is allowed for reading the answer and submitting the job.
const SECONDS_TO_SUBMIT: i64 = 30;

/// One job in one partition, with its request completed and its candidate nodes sorted.
pub struct Evaluation<'a> {
    cluster: &'a Cluster,
    partition: Option<PartitionIndex>,
    reservation: Option<Name>,
    pub(super) job: ResolvedRequest,
    pub(super) candidates: Rc<CandidateNodes>,
    seconds_to_submit: i64,
}

/// A node that has room for the job now, and for how long.
#[derive(Clone, Copy)]
struct Opening {
    offer: NodeOffer,
    /// The job has to end by this time, to be safely ahead of `claim`.
    until: Time,
    claim: Option<Claim>,
}

impl<'a> Evaluation<'a> {
    /// For a request that the viewer has yet to submit. `None` stands for a partition of all nodes.
    pub(super) fn of_request(
        cluster: &'a Cluster,
        request: &Request,
        partition: Option<PartitionIndex>,
    ) -> Result<Self, Rejection> {
        Self::of_similar_request(cluster, request, partition, None)
    }

    /// The same, reusing the `candidates` of a request that rules out the same nodes, if given.
    pub(super) fn of_similar_request(
        cluster: &'a Cluster,
        request: &Request,
        partition: Option<PartitionIndex>,
        candidates: Option<Rc<CandidateNodes>>,
    ) -> Result<Self, Rejection> {
        admission::check(
            cluster,
            request,
            partition.map(|index| cluster.partition(index)),
        )?;
        let limits = PartitionLimits::of(partition.map(|index| cluster.partition(index)));
        let job = resolve(cluster, request, partition, limits)?;
        let reservation = request.reservation.clone();
        let user = cluster.snapshot.viewer.as_ref().map(|viewer| &viewer.user);
        let candidates = candidates.unwrap_or_else(|| {
            CandidateNodes::new(cluster, &job, partition, reservation.as_ref(), user).into()
        });
        Ok(Self {
            cluster,
            partition,
            reservation,
            job,
            candidates,
            seconds_to_submit: SECONDS_TO_SUBMIT,
        })
    }

    /// For a job in the queue, which Slurm has admitted already.
    pub(super) fn of_waiting_job(
        cluster: &'a Cluster,
        waiting: &Job,
        partition: PartitionIndex,
    ) -> Result<Self, Rejection> {
        let limits = PartitionLimits::on_waiting_job(cluster.partition(partition), waiting);
        let partition = Some(partition);
        let job = resolve(cluster, &waiting.request(), partition, limits)?;
        let reservation = waiting.reservation.clone();
        let candidates = CandidateNodes::new(
            cluster,
            &job,
            partition,
            reservation.as_ref(),
            Some(&waiting.user),
        );
        Ok(Self {
            cluster,
            partition,
            reservation,
            job,
            candidates: candidates.into(),
            seconds_to_submit: 0,
        })
    }

    /// Whether the partition starts the jobs that it has taken. One that is draining does.
    pub(super) fn partition_starts_jobs(&self) -> bool {
        let state = self.partition().map(|partition| partition.state);
        !matches!(state, Some(PartitionState::Down | PartitionState::Inactive))
    }

    /// What would become of the job at `position` in the queue.
    pub(super) fn judge(&self, schedule: &Schedule, position: QueuePosition) -> Judgement {
        Judgement {
            partition: self.partition,
            time: self.job.time,
            node_counts: self.job.min_nodes..=self.job.max_nodes,
            outcome: self.outcome(self.view(schedule, position)),
        }
    }

    /// The nodes on which the job starts at once, if it does. This costs less than [`Self::judge`].
    pub(super) fn starts_now(
        &self,
        schedule: &Schedule,
        position: QueuePosition,
    ) -> Option<Vec<NodeIndex>> {
        let end = self.earliest_end();
        let openings = self.openings(self.view(schedule, position));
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

    /// The first moment at which the job fits behind everything in `schedule`.
    pub(super) fn earliest_start(&self, schedule: &Schedule) -> Option<Start> {
        self.search(
            self.view(schedule, QueuePosition::LAST),
            Lookahead::WholeQueue,
        )
    }

    /// The nodes that have room for a part of the job as the snapshot shows them.
    pub(super) fn nodes_with_room(&self, schedule: &Schedule) -> Vec<NodeIndex> {
        let offers = self.offers_as_observed(self.view(schedule, QueuePosition::FIRST));
        offers.map(|offer| offer.node).collect()
    }

    /// What the job holds on `node` when it is spread evenly over `node_count` nodes.
    pub(super) fn amounts_on(&self, node: NodeIndex, node_count: usize) -> Amounts {
        amounts_for(
            &self.job,
            self.cluster.node(node),
            Share::even(&self.job, node_count),
        )
    }

    fn outcome(&self, schedule: ScheduleView) -> Outcome {
        let openings: Vec<Opening> = self.openings(schedule).collect();
        let longest_stay = self.longest_stay(&openings);
        let end = self.earliest_end();
        if let Some(nodes) = self.choose(&openings, end) {
            let usable_nodes = openings
                .iter()
                .filter(|opening| opening.until >= end)
                .count();
            return Outcome::Starts {
                has_choice: usable_nodes > nodes.len(),
                start: Start {
                    at: self.cluster.now(),
                    nodes,
                },
                deadline: longest_stay.and_then(|opening| self.deadline_of(opening)),
            };
        }
        if let Some(shortfalls) = self.shortfalls_when_empty() {
            return Outcome::TooLarge { shortfalls };
        }
        let shortfalls = self.shortfalls_now(schedule);
        if !self.partition_starts_jobs() {
            return Outcome::Waits {
                obstacle: Obstacle::PartitionDown,
                expected: None,
                shortfalls,
            };
        }
        let obstacle = match longest_stay {
            Some(opening) => self.claim_in_the_way(&openings, opening),
            None => self.starting_job_in_the_way(schedule),
        };
        Outcome::Waits {
            obstacle: obstacle.unwrap_or(Obstacle::NoRoom),
            expected: self.expected_start(schedule),
            shortfalls,
        }
    }

    fn view<'s>(&'s self, schedule: &'s Schedule, position: QueuePosition) -> ScheduleView<'s> {
        ScheduleView {
            cluster: self.cluster,
            schedule,
            position,
            reservation: self.reservation.as_ref(),
        }
    }

    fn partition(&self) -> Option<&Partition> {
        Some(self.cluster.partition(self.partition?))
    }

    fn own_reservation(&self) -> Option<&Reservation> {
        let index = self.cluster.reservation_named(self.reservation.as_ref()?)?;
        Some(self.cluster.reservation(index))
    }

    /// When the job ends if it starts now with the shortest limit that it accepts.
    fn earliest_end(&self) -> Time {
        self.job.min_time.end(self.cluster.now())
    }

    /// What `candidate` offers at this moment, given `free`.
    fn offer_now(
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
        candidate.offer(self.cluster, &self.job, free)
    }

    /// The offers that the nodes make before any waiting job starts.
    fn offers_as_observed(&self, schedule: ScheduleView) -> impl Iterator<Item = NodeOffer> {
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

    /// The nodes that have room now, in Slurm's order of preference.
    fn openings(&self, schedule: ScheduleView) -> impl Iterator<Item = Opening> {
        let awaits_reservation = self
            .own_reservation()
            .is_some_and(|own| !own.active && !own.has_flag("FLEX"));
        let may_start = self.partition_starts_jobs() && !awaits_reservation;
        let candidates: &[Candidate] = if may_start {
            &self.candidates.available
        } else {
            &[]
        };
        let blocking_job = self.job_blocking_the_partition(schedule.position);
        candidates
            .iter()
            .filter_map(move |candidate| self.opening(schedule, candidate, blocking_job))
    }

    fn opening(
        &self,
        schedule: ScheduleView,
        candidate: &Candidate,
        blocking_job: Option<JobIndex>,
    ) -> Option<Opening> {
        let node = candidate.node;
        let offer = self
            .offer_now(schedule, candidate, &schedule.free(node))
            .ok()?;
        let binding_claims = schedule
            .claims(node)
            .filter(|claim| claim.is_binding)
            .copied();
        let claim = binding_claims
            .chain(blocking_job.map(|job| self.immediate_claim(job, node)))
            .min_by_key(|claim| self.latest_end_before(claim));
        Some(Opening {
            offer: NodeOffer { node, offer },
            until: claim.map_or(Time::NEVER, |claim| self.latest_end_before(&claim)),
            claim,
        })
    }

    /// The claim of a waiting job that has `node` from this moment on.
    fn immediate_claim(&self, job: JobIndex, node: NodeIndex) -> Claim {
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
        let mut margin = self.seconds_to_submit;
        if claim.is_by_job()
            && let Some(backfill) = self.cluster.snapshot.backfill()
        {
            // Backfill starts the job up to a cycle from now, and rounds its plan's times down.
            margin += i64::from(backfill.interval_seconds) + i64::from(backfill.resolution_seconds);
        }
        claim.start.plus(-margin)
    }

    /// Without backfill, the first job that cannot start holds back all of its partition's nodes.
    fn job_blocking_the_partition(&self, position: QueuePosition) -> Option<JobIndex> {
        if self.cluster.snapshot.backfill().is_some() {
            return None;
        }
        let shares_nodes = |partition: &str| {
            let mut candidates = self.candidates.available.iter();
            candidates.any(|candidate| self.cluster.node(candidate.node).is_in(partition))
        };
        let mut ahead = self.cluster.queue_order().iter().copied().take(position.0);
        ahead.find(|&index| {
            let job = self.cluster.job(index);
            job.waits_for_resources() && job.partitions().any(shares_nodes)
        })
    }

    /// The job's nodes among the `openings` that last until `end`.
    fn choose(&self, openings: &[Opening], end: Time) -> Option<Vec<NodeIndex>> {
        let lasting = openings.iter().filter(|opening| opening.until >= end);
        placement::choose(&self.job, lasting.map(|opening| opening.offer))
    }

    /// The opening that ends the longest stay that the job could begin now.
    fn longest_stay(&self, openings: &[Opening]) -> Option<Opening> {
        let mut by_end = openings.to_vec();
        by_end.sort_by_key(|opening| opening.until);
        by_end.dedup_by_key(|opening| opening.until);
        let reachable =
            by_end.partition_point(|opening| self.choose(openings, opening.until).is_some());
        let latest = by_end[..reachable].last()?;
        // Of several openings that end together, name one on a node that the job would get.
        let nodes = self.choose(openings, latest.until)?;
        let on_own_node = openings.iter().find(|opening| {
            opening.until == latest.until && nodes.binary_search(&opening.offer.node).is_ok()
        });
        Some(*on_own_node.unwrap_or(latest))
    }

    /// The deadline at the end of `opening`, unless the partition's `MaxTime` comes first.
    fn deadline_of(&self, opening: Opening) -> Option<Deadline> {
        let now = self.cluster.now();
        let max_time = self.partition().and_then(|partition| partition.max_time);
        if opening.until >= max_time.unwrap_or(TimeLimit::Unlimited).end(now) {
            return None;
        }
        let safe_minutes = u32::try_from(opening.until.since(now) / 60).unwrap_or(0);
        Some(self.deadline(&opening.claim?, safe_minutes))
    }

    fn deadline(&self, claim: &Claim, safe_minutes: u32) -> Deadline {
        Deadline {
            by: claim.by,
            node: claim.node,
            at: claim.start,
            is_estimate: claim.is_estimate(self.cluster),
            safe_minutes,
        }
    }

    /// The obstacle where there is room, but only until the end of `longest_stay`.
    fn claim_in_the_way(&self, openings: &[Opening], longest_stay: Opening) -> Option<Obstacle> {
        let deadline = self.deadline_of(longest_stay)?;
        Some(match deadline.by {
            Claimant::Reservation(reservation) => {
                Obstacle::Reservation(deadline.set_by(reservation))
            }
            Claimant::Job(job) => Obstacle::JobAhead {
                deadline: deadline.set_by(job),
                idle_nodes: self.choose(openings, longest_stay.until)?,
            },
        })
    }

    /// The obstacle where the room is there, but goes to a job that starts in the next cycle.
    fn starting_job_in_the_way(&self, schedule: ScheduleView) -> Option<Obstacle> {
        let idle_nodes = placement::choose(&self.job, self.offers_as_observed(schedule))?;
        let other_nodes = self.offers_as_observed(schedule).map(|offer| offer.node);
        let (node, job) = idle_nodes
            .iter()
            .copied()
            .chain(other_nodes)
            .find_map(|node| {
                let first = schedule
                    .starting_jobs(node)
                    .min_by_key(|starting| starting.position)?;
                Some((node, first.job))
            })?;
        let deadline = self
            .deadline(&self.immediate_claim(job, node), 0)
            .set_by(job);
        Some(Obstacle::JobAhead {
            deadline,
            idle_nodes,
        })
    }

    /// When and where the job would start. Beyond `bf_window`, Slurm forecasts as if the queue
    /// ended there. That start is given where it is the sooner, to agree with `squeue --start`.
    fn expected_start(&self, schedule: ScheduleView) -> Option<Start> {
        let behind_whole_queue = self.search(schedule, Lookahead::WholeQueue);
        if let Some(start) = &behind_whole_queue
            && self.job.min_time.end(start.at) <= schedule.schedule.horizon
        {
            return behind_whole_queue;
        }
        let as_slurm_forecasts = self.search(schedule, Lookahead::BackfillWindow);
        [as_slurm_forecasts, behind_whole_queue]
            .into_iter()
            .flatten()
            .min_by_key(|start| start.at)
    }

    fn search(&self, schedule: ScheduleView, lookahead: Lookahead) -> Option<Start> {
        let now = self.cluster.now();
        let reservation_start = self.own_reservation().and_then(|own| own.start);
        let search = Search {
            schedule,
            job: &self.job,
            candidates: &self.candidates.available,
            not_before: reservation_start.unwrap_or(now).max(now),
            lookahead,
        };
        search.earliest_start()
    }

    /// What the nodes lack, if they cannot hold the job even when they are all up and empty.
    fn shortfalls_when_empty(&self) -> Option<Vec<ShortfallGroup>> {
        let mut offers = Vec::new();
        let mut groups = self.unsuitable_nodes();
        for candidate in self.candidates.all_suitable() {
            let node = candidate.node;
            let free = FreeResources::when_empty(self.cluster.node(node));
            match candidate.offer(self.cluster, &self.job, &free) {
                Ok(offer) => {
                    offers.push(NodeOffer { node, offer });
                    groups.add(node, None);
                }
                Err(shortfall) => groups.add(node, Some(shortfall)),
            }
        }
        if placement::choose(&self.job, offers).is_some() {
            return None;
        }
        Some(groups.into_sorted())
    }

    fn shortfalls_now(&self, schedule: ScheduleView) -> Vec<ShortfallGroup> {
        let mut groups = self.unsuitable_nodes();
        for candidate in &self.candidates.available {
            let offer = self.offer_now(
                schedule,
                candidate,
                schedule.free_as_observed(candidate.node),
            );
            groups.add(candidate.node, offer.err());
        }
        for (candidate, reason) in &self.candidates.unavailable {
            groups.add(candidate.node, Some(Shortfall::Unavailable(*reason)));
        }
        groups.into_sorted()
    }

    fn unsuitable_nodes(&self) -> ShortfallGroups {
        let mut groups = ShortfallGroups::default();
        for (node, shortfall) in &self.candidates.unsuitable {
            groups.add(*node, Some(shortfall.clone()));
        }
        groups
    }
}
