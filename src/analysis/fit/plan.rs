//! A replay of the backfill scheduler: when each node's resources come free, and which waiting
//! job or reservation has a claim on it.
//!
//! Running jobs end at their limits. Waiting jobs are taken in priority order; where Slurm has
//! published a start time and nodes those are used, and otherwise the earliest place is searched
//! for. As in Slurm, a planned job claims whole nodes.

use std::collections::BTreeMap;

use super::{
    field::{Candidate, Field},
    offer::Offer,
    place,
    room::Room,
    shape::Shape,
};
use crate::{
    analysis::Analysis,
    cluster::{Holding, JobIndex, NodeIndex},
    model::{Backfill, Job, Mebibytes, Name, PartitionState, Request, Time},
};

/// How many times a node may be tried for a job in one replay. It bounds the time that takes.
const EFFORT: usize = 60_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Claimant {
    Job(JobIndex),
    Reservation(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Claim {
    pub by: Claimant,
    pub node: NodeIndex,
    pub start: Time,
    pub end: Time,
    /// A job that backfill has not planned, or only beyond `bf_window`, keeps nobody off its nodes.
    pub binding: bool,
}

impl Claim {
    /// Whether it comes from this replay rather than from Slurm's own plan.
    pub fn is_estimate(&self, analysis: &Analysis) -> bool {
        let Claimant::Job(index) = self.by else {
            return false;
        };
        let job = analysis.job(index);
        job.start
            .is_none_or(|start| start.max(analysis.snapshot().taken) != self.start)
            || !analysis
                .cluster
                .nodes_in(job.planned_nodes.as_ref())
                .contains(&self.node)
    }
}

#[derive(Clone, Copy, Debug)]
struct Release {
    at: Time,
    gpus: u64,
    cpus: u64,
    memory: Mebibytes,
}

#[derive(Clone, Debug, Default)]
struct Timeline {
    room: Room,
    /// Both in order of time.
    releases: Vec<Release>,
    claims: Vec<Claim>,
    /// Its jobs account for all that is allocated, so it is empty after the last release.
    accounted_for: bool,
    /// The first of the waiting jobs that start on it in the next cycle.
    imminent: Option<JobIndex>,
}

/// Which claims a search keeps clear of.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Sight {
    All,
    /// Those in backfill's table. It never sees the end of one that reaches the horizon.
    Window,
}

/// What is left of [`EFFORT`] and of `bf_max_job_test`.
struct Budget {
    effort: usize,
    tests: usize,
}

#[derive(Debug)]
pub struct Plan {
    now: Time,
    /// Where backfill's table of claims ends.
    horizon: Time,
    timelines: crate::cluster::PerNode<Timeline>,
    /// When each waiting job that was placed starts; for an array, its first task.
    starts: BTreeMap<JobIndex, Time>,
    /// The queue is deeper than backfill or this replay looks.
    pub cut_short: bool,
}

impl Plan {
    pub(in crate::analysis) fn new(analysis: &Analysis) -> Self {
        let snapshot = analysis.snapshot();
        let timelines = analysis
            .cluster
            .nodes()
            .map(|(node, _)| Timeline::new(analysis, node))
            .collect();
        let backfill = snapshot
            .settings
            .as_ref()
            .and_then(|settings| settings.backfill)
            .unwrap_or_default();
        let window_end = snapshot.taken.plus(i64::from(backfill.window_minutes) * 60);
        let horizon = window_end.plus(
            -window_end
                .epoch()
                .rem_euclid(backfill.resolution_seconds.max(1).into()),
        );
        let mut plan = Self {
            now: snapshot.taken,
            horizon,
            timelines,
            starts: BTreeMap::new(),
            cut_short: false,
        };
        for (index, reservation) in snapshot
            .reservations
            .iter()
            .flatten()
            .enumerate()
            .filter(|(_, known)| known.cores.is_empty())
        {
            let start = if reservation.active {
                Some(plan.now)
            } else {
                reservation.start.filter(|start| *start > plan.now)
            };
            if let Some(start) = start {
                let nodes = analysis.cluster.nodes_in(reservation.nodes.as_ref());
                plan.claim(
                    Claimant::Reservation(index),
                    &nodes,
                    start,
                    reservation.end.unwrap_or(Time::NEVER),
                    true,
                );
            }
        }
        let waiting = analysis
            .cluster
            .queue_order()
            .iter()
            .copied()
            .filter(|&index| analysis.job(index).is_planned_by_backfill());
        let has_plan = |job: &&Job| job.is_pending() && job.planned_nodes.is_some();
        let seen_until = snapshot
            .known_jobs()
            .iter()
            .filter(has_plan)
            .filter_map(|job| job.submitted)
            .max();
        let mut budget = Budget {
            effort: EFFORT,
            tests: backfill.max_jobs as usize,
        };
        for index in waiting {
            let job = analysis.job(index);
            // Backfill has had its chance to plan a job that is older than one it has planned.
            let was_seen = job.start.is_some()
                || job
                    .submitted
                    .zip(seen_until)
                    .is_some_and(|(at, until)| at < until);
            plan.add(
                analysis,
                index,
                backfill,
                job.planned_nodes.is_some() || !was_seen,
                &mut budget,
            );
        }
        plan
    }

    fn add(
        &mut self,
        analysis: &Analysis,
        index: JobIndex,
        backfill: Backfill,
        may_bind: bool,
        budget: &mut Budget,
    ) {
        let (job, horizon, Budget { effort, tests }) = (analysis.job(index), self.horizon, budget);
        let throttle = job
            .array
            .as_ref()
            .and_then(|array| array.throttle)
            .unwrap_or(u32::MAX);
        let mut tasks = job
            .count()
            .min(backfill.max_array_tasks.min(throttle).max(1).into());
        let published = job.start.filter(|_| job.planned_nodes.is_some());
        if let Some(start) = published {
            let nodes = analysis.cluster.nodes_in(job.planned_nodes.as_ref());
            let start = start.max(self.now);
            self.claim(
                Claimant::Job(index),
                &nodes,
                start,
                job.time_limit.map_or(Time::NEVER, |limit| limit.end(start)),
                start < horizon,
            );
            self.starts.insert(index, start);
            tasks = tasks.saturating_sub(1);
            *tests = tests.saturating_sub(1);
        }
        if tasks == 0 {
            return;
        }
        if *effort == 0 || *tests == 0 {
            self.cut_short = true;
            return;
        }
        let request = job.request();
        let options = options(analysis, job, &request);
        for _ in 0..tasks.min(*tests as u64) {
            *tests -= 1;
            *effort = effort.saturating_sub(
                options
                    .iter()
                    .map(|(_, candidates)| candidates.len() + 1)
                    .sum(),
            );
            let placed = options.iter().filter_map(|(shape, candidates)| {
                Some((
                    self.earliest(analysis, shape, candidates, &request, Sight::All)?,
                    shape,
                ))
            });
            let Some(((start, nodes), shape)) = placed.min_by_key(|((start, _), _)| *start) else {
                break;
            };
            self.starts
                .entry(index)
                .and_modify(|known| *known = start.min(*known))
                .or_insert(start);
            if start <= self.now {
                self.start_now(analysis, index, shape, &nodes);
            } else {
                self.claim(
                    Claimant::Job(index),
                    &nodes,
                    start,
                    shape.time.end(start),
                    may_bind && start < horizon,
                );
            }
            if *effort == 0 {
                self.cut_short = true;
                break;
            }
        }
    }

    fn claim(&mut self, by: Claimant, nodes: &[NodeIndex], start: Time, end: Time, binding: bool) {
        for &node in nodes {
            let claims = &mut self.timelines[node].claims;
            claims.insert(
                claims.partition_point(|claim| claim.start <= start),
                Claim {
                    by,
                    node,
                    start,
                    end,
                    binding,
                },
            );
        }
    }

    /// A waiting job that fits now starts in the next cycle, and holds only what it asked for.
    fn start_now(
        &mut self,
        analysis: &Analysis,
        job: JobIndex,
        shape: &Shape,
        nodes: &[NodeIndex],
    ) {
        let count = nodes.len().max(1) as u64;
        let (tasks, gpus) = (
            shape
                .tasks
                .unwrap_or(0)
                .div_ceil(count)
                .max(shape.least_tasks()),
            shape.job_gpus.div_ceil(count),
        );
        for &index in nodes {
            let (node, timeline) = (analysis.node(index), &mut self.timelines[index]);
            let need = shape.need(node, tasks, gpus);
            timeline.imminent.get_or_insert(job);
            timeline.room.take(node, need.gpus, need.cpus, need.memory);
            timeline.releases.push(Release {
                at: shape.time.end(self.now),
                gpus: need.gpus,
                cpus: need.cpus,
                memory: need.memory,
            });
            timeline.releases.sort_by_key(|release| release.at);
        }
    }

    /// What is free on `node` once the jobs that can start at once have.
    pub(super) fn room(&self, node: NodeIndex) -> &Room {
        &self.timelines[node].room
    }

    /// What is planned on `node`, in order of time.
    pub fn claims(&self, node: NodeIndex) -> &[Claim] {
        &self.timelines[node].claims
    }

    /// When this replay starts a waiting job.
    pub fn start_of(&self, job: JobIndex) -> Option<Time> {
        self.starts.get(&job).copied()
    }

    /// A waiting job that this replay starts on `node` at once.
    pub(super) fn imminent(&self, node: NodeIndex) -> Option<Claim> {
        let by = Claimant::Job(self.timelines[node].imminent?);
        Some(Claim {
            by,
            node,
            start: self.now,
            end: self.now,
            binding: true,
        })
    }

    /// The claims on `node` that a job with `request` must keep clear of.
    pub(super) fn claims_against<'a>(
        &'a self,
        analysis: &'a Analysis,
        node: NodeIndex,
        request: &'a Request,
    ) -> impl Iterator<Item = &'a Claim> {
        let own: Option<&Name> = request.reservation.as_ref();
        self.claims(node)
            .iter()
            .filter(move |claim| match claim.by {
                Claimant::Reservation(index) => {
                    analysis
                        .snapshot()
                        .reservations
                        .as_ref()
                        .map(|all| &all[index].name)
                        != own
                }
                // Jobs with a reservation are scheduled ahead of all others.
                Claimant::Job(job) => {
                    own.is_none() || analysis.job(job).reservation.as_ref() == own
                }
            })
    }

    /// When and where a new job would start. Beyond its window Slurm forecasts as if the queue
    /// ended there; where that is the sooner, it is given, so that it agrees with `squeue --start`.
    pub(super) fn forecast(
        &self,
        analysis: &Analysis,
        shape: &Shape,
        candidates: &[Candidate],
        request: &Request,
    ) -> Option<(Time, Vec<NodeIndex>)> {
        let earliest = |sight| self.earliest(analysis, shape, candidates, request, sight);
        let behind_all = earliest(Sight::All);
        if behind_all
            .as_ref()
            .is_some_and(|(start, _)| shape.min_time.end(*start) <= self.horizon)
        {
            return behind_all;
        }
        earliest(Sight::Window)
            .into_iter()
            .chain(behind_all)
            .min_by_key(|(start, _)| *start)
    }

    /// The first moment at which `shape` could start behind what is planned, and where.
    fn earliest(
        &self,
        analysis: &Analysis,
        shape: &Shape,
        candidates: &[Candidate],
        request: &Request,
        sight: Sight,
    ) -> Option<(Time, Vec<NodeIndex>)> {
        let from = analysis
            .reservation_of(request)
            .and_then(|reservation| reservation.start)
            .unwrap_or(self.now)
            .max(self.now);
        // Each node's offer, at every moment that it changes.
        let mut changes: Vec<(Time, usize, Option<Offer>)> = Vec::new();
        let (mut moments, mut claims) = (Vec::new(), Vec::new());
        for (slot, candidate) in candidates.iter().enumerate() {
            let (node, timeline) = (
                analysis.node(candidate.node),
                &self.timelines[candidate.node],
            );
            claims.clear();
            let against = self.claims_against(analysis, candidate.node, request);
            claims.extend(
                against
                    .filter(|claim| claim.binding || sight == Sight::All)
                    .map(|claim| {
                        let outlasts = sight == Sight::Window
                            && matches!(claim.by, Claimant::Job(_))
                            && claim.end >= self.horizon;
                        (
                            latest_start(shape, claim.start),
                            if outlasts { Time::NEVER } else { claim.end },
                        )
                    }),
            );
            moments.clear();
            moments.extend(
                timeline
                    .releases
                    .iter()
                    .map(|release| release.at)
                    .chain(claims.iter().flat_map(|&(last, end)| [last.plus(1), end])),
            );
            moments.retain(|moment| (from..Time::NEVER).contains(moment));
            moments.push(from);
            moments.sort_unstable();
            moments.dedup();
            let (mut room, mut released, mut offered) = (timeline.room, 0, None);
            for &moment in &moments {
                for release in timeline.releases[released..]
                    .iter()
                    .take_while(|release| release.at <= moment)
                {
                    room.release(node, release.gpus, release.cpus, release.memory);
                    released += 1;
                    if released == timeline.releases.len() && timeline.accounted_for {
                        room = Room::when_empty(node);
                    }
                }
                let clear = claims
                    .iter()
                    .all(|&(last, end)| moment <= last || moment >= end);
                let offer = clear
                    .then(|| candidate.offer(analysis, shape, &room).ok())
                    .flatten();
                if offer != offered {
                    changes.push((moment, slot, offer));
                    offered = offer;
                }
            }
        }
        changes.sort_by_key(|change| change.0);

        let mut offers: BTreeMap<usize, Offer> = BTreeMap::new();
        let (mut tasks, mut gpus) = (Largest::default(), Largest::default());
        for batch in changes.chunk_by(|a, b| a.0 == b.0) {
            for &(_, slot, offer) in batch {
                let before = match offer {
                    Some(offer) => offers.insert(slot, offer),
                    None => offers.remove(&slot),
                };
                tasks.replace(
                    before.map(|offer| offer.tasks),
                    offer.map(|offer| offer.tasks),
                );
                gpus.replace(
                    before.map(|offer| offer.gpus),
                    offer.map(|offer| offer.gpus),
                );
            }
            let promising = offers.len() as u64 >= shape.min_nodes
                && tasks.sum(shape.max_nodes) >= shape.tasks.unwrap_or(0)
                && gpus.sum(shape.max_nodes) >= shape.job_gpus;
            if promising {
                let offers: Vec<_> = offers
                    .iter()
                    .map(|(slot, offer)| (candidates[*slot].node, *offer))
                    .collect();
                if let Some(nodes) = place::choose(shape, &offers) {
                    return Some((batch[0].0, nodes));
                }
            }
        }
        None
    }
}

/// The last moment at which a job could start and be over by `deadline`.
fn latest_start(shape: &Shape, deadline: Time) -> Time {
    deadline.plus(-shape.min_time.end(Time::default()).epoch())
}

/// A bag of numbers that can tell the sum of its largest few.
#[derive(Default)]
struct Largest(BTreeMap<u64, u64>);

impl Largest {
    fn replace(&mut self, old: Option<u64>, new: Option<u64>) {
        if let Some(count) = old.and_then(|old| self.0.get_mut(&old)) {
            *count -= 1;
        }
        if let Some(new) = new {
            *self.0.entry(new).or_default() += 1;
        }
    }

    fn sum(&self, mut few: u64) -> u64 {
        self.0.iter().rev().fold(0, |sum, (value, count)| {
            let taken = few.min(*count);
            few -= taken;
            sum.saturating_add(value.saturating_mul(taken))
        })
    }
}

/// A waiting job's shape and candidates in each partition that could start it.
fn options(analysis: &Analysis, job: &Job, request: &Request) -> Vec<(Shape, Vec<Candidate>)> {
    let option = |name| {
        let index = analysis.cluster.find_partition(name).ok()?;
        let partition = analysis.cluster.partition(index);
        let starts_jobs = partition.state.is_open() || partition.state == PartitionState::Drain;
        let shape = Shape::new(analysis, request, Some(partition))
            .ok()
            .filter(|_| starts_jobs)?;
        let field = Field::new(analysis, &shape, request, Some(index), Some(&job.user));
        Some((shape, field.open))
    };
    job.partitions().filter_map(option).collect()
}

impl Timeline {
    fn new(analysis: &Analysis, index: NodeIndex) -> Self {
        let (node, holdings) = (analysis.node(index), analysis.cluster.holdings(index));
        // A job that is past its limit is about to be ended.
        let soon = analysis.snapshot().taken.plus(60);
        let release = |holding: &Holding| Release {
            at: analysis
                .job(holding.job)
                .end()
                .unwrap_or(Time::NEVER)
                .max(soon),
            gpus: holding.gpus,
            cpus: holding.cpus,
            memory: holding.memory,
        };
        let mut releases: Vec<Release> = holdings.iter().map(release).collect();
        releases.sort_by_key(|release| release.at);
        let seen: u64 = holdings.iter().map(|holding| holding.cpus).sum();
        // A suspended job keeps its GPUs and memory, and when it will end is unknown.
        let has_suspended = analysis.cluster.holdings_with_suspended(index).len() > holdings.len();
        let accounted_for = !has_suspended
            && (!analysis.snapshot().queue_is_partial || seen >= node.cpus_allocated.into());
        Self {
            room: Room::now(node),
            releases,
            claims: Vec::new(),
            accounted_for,
            imminent: None,
        }
    }
}
