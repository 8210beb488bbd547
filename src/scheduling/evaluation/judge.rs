//! Puts room, limits, preemption and the queue together into an outcome.

use super::{
    job::Evaluation,
    limits::{LimitVerdict, Room},
    openings::Opening,
};
use crate::{
    cluster::{JobIndex, NodeIndex},
    model::{EnforcePartLimits, Name, Time},
    scheduling::{
        judgement::{Doubts, Judgement},
        nodes::{
            Candidate, Shortfall, ShortfallGroup, ShortfallGroups,
            placement::{self, NodeOffer},
        },
        outcome::{Deadline, Fate, Immediate, Obstacle, Outcome},
        policy::preemption::{self, Risk},
        request::Rejection,
        schedule::{Ahead, Claim, Claimant, Lookahead, Schedule, ScheduleView, Search, Start},
    },
};

impl Evaluation<'_> {
    /// What would become of the job behind the jobs `ahead`.
    pub fn judge(&self, schedule: &Schedule, ahead: &Ahead) -> Judgement {
        let idle_only = self.view(schedule, ahead);
        let is_behind_a_waiting_job = || {
            let withheld = idle_only.withheld_nodes();
            self.candidates
                .available
                .iter()
                .all(|candidate| withheld.contains_key(&candidate.node))
        };
        let outcome = self.outcome(idle_only);
        let mut reason = self
            .reason_for_too_many_nodes()
            .or_else(|| outcome.slurm_reason(self.cluster, is_behind_a_waiting_job));
        if reason.as_deref() == Some("Resources") && !outcome.nodes().is_empty() {
            reason = self
                .reason_by_miscounted_gpus(idle_only, outcome.nodes())
                .or(reason);
        }
        Judgement {
            partition: self.partition,
            account: self.terms.account.clone(),
            qos: self.terms.qos_name.clone(),
            reservation: self.reservation_name().cloned(),
            time: self.resolved.time,
            node_counts: self.resolved.min_nodes..=self.resolved.max_nodes,
            reason,
            risk: self.risk(),
            doubts: Doubts {
                limits: self.limits_are_in_doubt(idle_only),
                preemption: outcome.obstacle().is_some()
                    && preemption::is_unknown(self.cluster, &self.terms),
                ..Doubts::default()
            },
            outcome,
        }
    }

    /// Without `EnforcePartLimits`, a job that asks for more nodes than its partition has is taken,
    /// and `job_limits_check` keeps it waiting.
    fn reason_for_too_many_nodes(&self) -> Option<Name> {
        let partition = self.partition?;
        let listed = self.cluster.nodes_of(Some(partition)).len() as u64;
        let nodes_asked = u64::from(self.request.min_nodes?);
        if nodes_asked <= listed + self.cluster.unlisted_nodes(partition) {
            return None;
        }
        let enforced = self
            .cluster
            .snapshot
            .settings
            .as_ref()?
            .enforce_part_limits?;
        (enforced == EnforcePartLimits::No).then(|| "PartitionNodeLimit".into())
    }

    /// Whether the job could be preempted once it runs.
    pub fn risk(&self) -> Option<Risk> {
        Risk::under(self.cluster, &self.terms, self.partition?)
    }

    /// Where the job starts at once, if it does. This costs less than [`Self::judge`].
    pub fn starts_now(&self, schedule: &Schedule, ahead: &Ahead) -> Option<Immediate> {
        self.starts_now_in(self.view(schedule, ahead))
    }

    /// Like [`Self::starts_now`], wherever backfill has put the plans that it does not publish.
    pub fn starts_despite_unpublished_plans(
        &self,
        schedule: &Schedule,
        ahead: &Ahead,
    ) -> Option<Immediate> {
        self.starts_now_in(ScheduleView {
            heeds_possible_claims: true,
            ..self.view(schedule, ahead)
        })
    }

    fn starts_now_in(&self, idle_only: ScheduleView) -> Option<Immediate> {
        let preemptor = self.preemptor();
        let mut view = idle_only;
        let mut nodes = self.choose_among_first(self.openings(view));
        if nodes.is_none() && preemptor.is_some() {
            view.preemptor = preemptor.as_ref();
            nodes = self.choose_among_first(self.openings(view));
        }
        let nodes = nodes?;
        if !self.is_within_limits(view, &nodes, Room::Now) {
            return None;
        }
        Some(self.immediate_start(view, nodes, &[]))
    }

    /// The nodes that have room for a part of the job as the snapshot shows them.
    pub fn nodes_with_room(&self, schedule: &Schedule) -> Vec<NodeIndex> {
        let offers = self.offers_as_observed(self.view(schedule, &Ahead::Nobody));
        offers.map(|offer| offer.node).collect()
    }

    fn outcome(&self, idle_only: ScheduleView) -> Outcome {
        let end = self.earliest_end();
        let preemptor = self.preemptor();
        let with_preemption = ScheduleView {
            preemptor: preemptor.as_ref(),
            ..idle_only
        };
        // Slurm preempts only where the idle resources will not do.
        let mut view = idle_only;
        let mut openings: Vec<Opening> = self.openings(view).collect();
        if preemptor.is_some() && self.choose(&openings, end).is_none() {
            view = with_preemption;
            openings = self.openings(view).collect();
        }
        let (nodes, room) = match self.choose(&openings, end) {
            Some(nodes) => (nodes, Room::Now),
            None => match self.nodes_when_empty(view) {
                Ok(nodes) => (nodes, Room::Later),
                Err(shortfalls) => return Outcome::TooLarge { shortfalls },
            },
        };
        let (obstacle, not_before) = match self.check_limits(view, &nodes, room) {
            // The empty nodes put an exclusive job over a limit. Some busy ones would not, so it waits.
            LimitVerdict::Never(Outcome::OverLimit {
                limit,
                fate: Fate::WaitsForEver,
                ..
            }) if room == Room::Now && self.is_within_limits_on_other_whole_nodes(view) => {
                (Obstacle::Limit(limit), None)
            }
            LimitVerdict::Never(outcome) => return outcome,
            _ if self.is_ruled_out_by_usage_threshold() => {
                return Outcome::Rejected(Rejection::UsageThreshold);
            }
            _ if !self.partition_starts_jobs() => (Obstacle::PartitionDown, None),
            _ if self.is_below_usage_threshold() => (Obstacle::UsageThreshold, None),
            LimitVerdict::Waits { obstacle, clears } => (obstacle, clears),
            LimitVerdict::Within if room == Room::Now => {
                return self.start(view, with_preemption, &openings, nodes);
            }
            LimitVerdict::Within => (self.obstacle(view, &openings), Some(self.cluster.now())),
        };
        Outcome::Waits {
            obstacle,
            expected: not_before
                .and_then(|not_before| self.expected_start(with_preemption, not_before)),
            shortfalls: self.shortfalls_now(idle_only),
        }
    }

    /// The outcome for a job that starts on `nodes`, which are among the `openings` of `view`.
    fn start(
        &self,
        view: ScheduleView,
        with_preemption: ScheduleView,
        openings: &[Opening],
        nodes: Vec<NodeIndex>,
    ) -> Outcome {
        let end = self.earliest_end();
        let lasting = openings.iter().filter(|opening| opening.until >= end);
        let usable: Vec<NodeIndex> = lasting.map(|opening| opening.candidate.node).collect();
        let mut start = self.immediate_start(view, nodes.clone(), &usable);
        let mut array = None;
        if let Some(tasks) = &self.request.array {
            array = Some(self.array_start(with_preemption, tasks, &nodes));
            let only_later_tasks_preempt = view.preemptor.is_none()
                && with_preemption.preemptor.is_some()
                && array != Some(self.array_start(view, tasks, &nodes));
            if only_later_tasks_preempt {
                let openings = self
                    .openings(with_preemption)
                    .filter(|opening| opening.until >= end);
                let more_nodes: Vec<NodeIndex> =
                    openings.map(|opening| opening.candidate.node).collect();
                start.preempts = self
                    .immediate_start(with_preemption, Vec::new(), &more_nodes)
                    .preempts;
            }
        }
        Outcome::Starts {
            // A job that spreads may be packed onto fewer nodes.
            has_choice: usable.len() > nodes.len() || nodes.len() as u64 > self.resolved.min_nodes,
            deadline: self
                .longest_stay(openings)
                .and_then(|opening| self.deadline_of(opening)),
            minutes_within_limits: self.longest_time_within_limits(view, &nodes),
            array,
            start,
        }
    }

    /// The start on `nodes`. Slurm may choose any of `other_nodes` instead, and preempt there.
    fn immediate_start(
        &self,
        view: ScheduleView,
        nodes: Vec<NodeIndex>,
        other_nodes: &[NodeIndex],
    ) -> Immediate {
        let victims = nodes.iter().flat_map(|&node| view.victims(node));
        let grace_seconds = victims
            .map(|victim| victim.exposure.grace_seconds)
            .max()
            .unwrap_or(0);
        let possible_victims = nodes
            .iter()
            .chain(other_nodes)
            .flat_map(|&node| view.victims(node));
        let mut preempts: Vec<JobIndex> = possible_victims.map(|victim| victim.job).collect();
        preempts.extend(&self.license_victims);
        preempts.sort_unstable();
        preempts.dedup();
        Immediate {
            at: self.cluster.now().plus(grace_seconds.into()),
            nodes,
            preempts,
        }
    }

    /// What is in the way of a job that is within its limits and has no nodes among `openings`.
    fn obstacle(&self, view: ScheduleView, openings: &[Opening]) -> Obstacle {
        if self.awaits_reservation() {
            return Obstacle::OwnReservation;
        }
        let obstacle = match self.longest_stay(openings) {
            Some(opening) => self.claim_in_the_way(openings, opening),
            None => self.starting_job_in_the_way(view),
        };
        obstacle.unwrap_or(Obstacle::NoRoom)
    }

    /// The deadline at the end of `opening`, unless the partition's `MaxTime` comes first.
    fn deadline_of(&self, opening: Opening) -> Option<Deadline> {
        let now = self.cluster.now();
        if opening.until >= self.resolved.longest_time.end(now) {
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
                nodes: self.choose(openings, longest_stay.until)?,
            },
        })
    }

    /// The obstacle where the room is there, but goes to a job that starts in the next cycle.
    fn starting_job_in_the_way(&self, schedule: ScheduleView) -> Option<Obstacle> {
        let nodes = placement::choose(&self.resolved, self.offers_as_observed(schedule))?;
        let other_nodes = self.offers_as_observed(schedule).map(|offer| offer.node);
        let (node, job) = nodes.iter().copied().chain(other_nodes).find_map(|node| {
            let first = schedule
                .starting_jobs(node)
                .min_by_key(|starting| starting.position)?;
            Some((node, first.job))
        })?;
        let deadline = self
            .deadline(&self.immediate_claim(job, node), 0)
            .set_by(job);
        Some(Obstacle::JobAhead { deadline, nodes })
    }

    /// When and where the job would start. Beyond `bf_window`, Slurm forecasts as if the queue
    /// ended there. That start is given where it is the sooner, to agree with `squeue --start`.
    fn expected_start(&self, schedule: ScheduleView, not_before: Time) -> Option<Start> {
        let not_before = not_before.max(self.first_turn(schedule)?);
        let behind_whole_queue = self.search(schedule, Lookahead::WholeQueue, not_before);
        if let Some(start) = &behind_whole_queue
            && self.resolved.min_time.end(start.at) <= schedule.schedule.horizon
        {
            return behind_whole_queue;
        }
        let as_slurm_forecasts = self.search(schedule, Lookahead::BackfillWindow, not_before);
        [as_slurm_forecasts, behind_whole_queue]
            .into_iter()
            .flatten()
            .min_by_key(|start| start.at)
    }

    /// When a scheduler first looks at the job. If backfill does not, that is not before the first
    /// of the jobs that hold it back has started. `None` if none of them has a start.
    pub(super) fn first_turn(&self, schedule: ScheduleView) -> Option<Time> {
        let now = self.cluster.now();
        if self.is_seen_by_backfill(schedule) {
            return Some(now);
        }
        let withheld = schedule.withheld_nodes();
        let mut turns = self
            .candidates
            .available
            .iter()
            .filter_map(|candidate| withheld.get(&candidate.node))
            .peekable();
        if turns.peek().is_none() {
            return Some(now);
        }
        turns
            .filter_map(|&job| schedule.schedule.start_of(job))
            .min()
    }

    pub(super) fn search(
        &self,
        schedule: ScheduleView,
        lookahead: Lookahead,
        not_before: Time,
    ) -> Option<Start> {
        self.search_among(&self.candidates.available, schedule, lookahead, not_before)
    }

    pub(super) fn search_among(
        &self,
        candidates: &[Candidate],
        schedule: ScheduleView,
        lookahead: Lookahead,
        not_before: Time,
    ) -> Option<Start> {
        let reservation_start = self.own_reservation().and_then(|own| own.start);
        let search = Search {
            schedule,
            job: &self.resolved,
            candidates,
            not_before: reservation_start.unwrap_or(not_before).max(not_before),
            lookahead,
        };
        let start = search.earliest_start()?;
        (start.at < self.end_of_own_reservation()).then_some(start)
    }

    /// When the job's own reservation is over for good, and takes no more jobs.
    fn end_of_own_reservation(&self) -> Time {
        let Some(own) = self.own_reservation() else {
            return Time::NEVER;
        };
        let repeats = own
            .occurrences(&self.cluster.snapshot.zone)
            .nth(1)
            .is_some();
        if repeats || own.has_flag("FLEX") {
            return Time::NEVER;
        }
        own.end.unwrap_or(Time::NEVER)
    }

    /// The nodes that the job would get if all were up and empty, or else what they lack.
    fn nodes_when_empty(&self, view: ScheduleView) -> Result<Vec<NodeIndex>, Vec<ShortfallGroup>> {
        let mut offers = Vec::new();
        let mut groups = self.unsuitable_nodes();
        for candidate in self.candidates.all_suitable() {
            let node = candidate.node;
            match candidate.offer_when_empty(self.cluster, &self.resolved) {
                Ok(offer) => {
                    offers.push(NodeOffer { node, offer });
                    groups.add(node, None);
                }
                Err(shortfall) => groups.add(node, Some(shortfall)),
            }
        }
        let chosen = if self.choice_of_nodes_matters() {
            self.choose_as_slurm_does(&offers, |node| self.cluster.node(node).schedulable_cpus())
        } else {
            placement::choose(&self.resolved, offers.iter().copied())
        };
        let Some(nodes) = chosen else {
            return Err(groups.into_sorted());
        };
        if self.resolved.whole_nodes && self.always_exceeds_a_limit(view, &nodes) {
            return Ok(self
                .whole_nodes_within_limits(view, offers)
                .unwrap_or(nodes));
        }
        Ok(nodes)
    }

    /// Whether the job is exclusive, and some of the nodes that could hold it are within its limits.
    fn is_within_limits_on_other_whole_nodes(&self, view: ScheduleView) -> bool {
        self.resolved.whole_nodes
            && self
                .nodes_when_empty(view)
                .is_ok_and(|nodes| !self.always_exceeds_a_limit(view, &nodes))
    }

    fn always_exceeds_a_limit(&self, view: ScheduleView, nodes: &[NodeIndex]) -> bool {
        let verdict = self.check_limits(view, nodes, Room::Later);
        matches!(verdict, LimitVerdict::Never(_))
    }

    /// Nodes on which an exclusive job is within its limits, or else the smallest nodes. Such a job
    /// counts with all that its nodes have, so their size and GPU model matter.
    fn whole_nodes_within_limits(
        &self,
        view: ScheduleView,
        mut offers: Vec<NodeOffer>,
    ) -> Option<Vec<NodeIndex>> {
        let hardware_of = |offer: &NodeOffer| {
            let node = self.cluster.node(offer.node);
            let gres = node.gres.iter().map(|gres| (&gres.model, gres.total));
            (
                node.schedulable_cpus(),
                gres.collect::<Vec<_>>(),
                node.memory,
            )
        };
        offers.sort_by_cached_key(hardware_of);
        let mut others = offers.as_slice();
        while let Some(first) = others.first() {
            if let Some(nodes) = placement::choose(&self.resolved, others.iter().copied())
                && !self.always_exceeds_a_limit(view, &nodes)
            {
                return Some(nodes);
            }
            let tried = hardware_of(first);
            others = &others[others.partition_point(|offer| hardware_of(offer) == tried)..];
        }
        placement::choose(&self.resolved, offers)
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
