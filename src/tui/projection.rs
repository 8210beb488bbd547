//! What each node will hold and have free as time passes, if running jobs use their whole limits.

use std::collections::BTreeMap;

use super::{hardware, node_facts};
use crate::{
    analysis::Analysis,
    capacity::{Capacity, Ladder, Scope, Tally},
    cluster::{NodeIndex, UnavailableReason},
    model::{Node, Resource, Time},
    scheduling::{Claim, Claimant, Plan},
};

/// A node's main resource from one moment until its next step.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub from: Time,
    pub held: u64,
    pub usable: u64,
    pub total: u64,
    /// Whether any job runs, even one without GPUs.
    pub is_busy: bool,
}

fn main_tally(node: &Node, capacity: Capacity) -> Tally {
    match node_facts::main_resource(node) {
        Resource::Gpu => capacity.gpu,
        _ => capacity.cpu,
    }
}

fn is_reservation(claim: &Claim) -> bool {
    matches!(claim.by, Claimant::Reservation(_))
}

/// What `plan` has on `node`, without the floating reservations, since those never begin.
pub fn claims(analysis: &Analysis, plan: &Plan, node: NodeIndex) -> Vec<Claim> {
    let begins = |claim: &&Claim| match claim.by {
        Claimant::Reservation(index) => !analysis.cluster.reservation(index).floats(),
        Claimant::Job(_) => true,
    };
    plan.claims(node).iter().filter(begins).copied().collect()
}

fn covers(claim: &Claim, time: Time) -> bool {
    claim.start <= time && time < claim.end
}

/// Why `node` takes no job at any time that can be foreseen, if that is so.
pub fn closed_for_good(
    analysis: &Analysis,
    scope: &Scope,
    claims: &[Claim],
    node: NodeIndex,
) -> Option<UnavailableReason> {
    let reason = analysis.capacity(scope, node).closed?;
    let now = analysis.cluster.now();
    let partition = analysis.partition_of(scope);
    if partition.is_some_and(|partition| !partition.state.is_open()) {
        return Some(reason);
    }
    let ends = match reason {
        UnavailableReason::Reserved | UnavailableReason::Maintenance => claims
            .iter()
            .any(|it| is_reservation(it) && covers(it, now)),
        _ => reason.is_temporary(),
    };
    if ends { None } else { Some(reason) }
}

/// The node now, and after each of its jobs has ended. What hidden jobs hold is never given back.
pub fn steps(analysis: &Analysis, scope: &Scope, claims: &[Claim], index: NodeIndex) -> Vec<Step> {
    let snapshot = analysis.snapshot();
    let mut ends = Vec::new();
    let holdings = analysis.cluster.holdings_with_suspended(index);
    for holding in holdings {
        let job = analysis.job(holding.job);
        if let Some(end) = job.end()
            && !job.is_suspended()
        {
            ends.push((end.max(snapshot.taken.plus(1)), holding));
        }
    }
    ends.sort_by_key(|(end, _)| *end);
    let empties = matches!(
        node_facts::Emptying::of(analysis, index),
        node_facts::Emptying::At(_)
    );

    let is_closed = closed_for_good(analysis, scope, claims, index).is_some();
    let step = |from: Time, node: &Node| {
        let capacity =
            Capacity::when_open(node, snapshot.rules.thresholds, snapshot.schedules_memory());
        let tally = main_tally(node, capacity);
        Step {
            from,
            held: tally.used + tally.unknown,
            usable: if is_closed { 0 } else { tally.usable },
            total: tally.total(),
            is_busy: node.cpus_allocated > 0,
        }
    };
    let mut node = analysis.node(index).clone();
    let mut steps = vec![step(snapshot.taken, &node)];
    let closed_now = analysis.capacity(scope, index).closed;
    if matches!(
        closed_now,
        Some(UnavailableReason::HeldForUser | UnavailableReason::Completing)
    ) {
        steps[0].usable = 0;
    }
    for (number, (end, holding)) in ends.iter().enumerate() {
        node.cpus_allocated = node.cpus_allocated.saturating_sub(holding.cpus as u32);
        node.memory_allocated = node.memory_allocated - holding.memory;
        node.gpus_used = node
            .gpus_used
            .map(|used| used.saturating_sub(holding.gpus as u32));
        // Shares of multi-node jobs are estimates, which need not add up to what the node reports.
        if empties && number + 1 == ends.len() {
            node.cpus_allocated = 0;
            node.memory_allocated = Default::default();
            node.gpus_used = Some(0);
        }
        let mut next = step(*end, &node);
        if closed_now == Some(UnavailableReason::HeldForUser) && next.is_busy {
            next.usable = 0;
        }
        steps.push(next);
    }
    let capacity_now = analysis.capacity(scope, index);
    if capacity_now.is_partly_reserved {
        // What a reservation of single cores leaves is known only for now, so no more is promised.
        let usable_now = main_tally(analysis.node(index), capacity_now).usable;
        for step in &mut steps {
            step.usable = step.usable.min(usable_now);
        }
    }
    steps
}

/// The step that is in force at `time`.
pub fn step_at(steps: &[Step], time: Time) -> Step {
    steps[steps
        .partition_point(|step| step.from <= time)
        .saturating_sub(1)]
}

/// Some nodes' GPUs or CPUs at one moment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Amounts {
    /// By the jobs that run now.
    pub held: i64,
    /// Not held, on nodes that are reserved or closed.
    pub closed: i64,
    /// Not held, on nodes where a waiting job is planned.
    pub planned: i64,
    /// Usable, if no waiting job were to start.
    pub free: i64,
    /// Usable, and no waiting job is planned there.
    pub unclaimed: i64,
}

impl Amounts {
    fn add(&mut self, other: Self, sign: i64) {
        self.held += sign * other.held;
        self.closed += sign * other.closed;
        self.planned += sign * other.planned;
        self.free += sign * other.free;
        self.unclaimed += sign * other.unclaimed;
    }
}

/// Amounts over time, each in force until the next.
#[derive(Debug, Default)]
pub struct Curve(BTreeMap<Time, Amounts>);

impl Curve {
    pub fn at(&self, time: Time) -> Amounts {
        let latest = self.0.range(..=time).next_back();
        latest.map_or(Amounts::default(), |(_, amounts)| *amounts)
    }

    fn of_node(steps: &[Step], claims: &[Claim], is_closed: bool) -> Self {
        let now = steps[0].from;
        let claim_times = claims.iter().flat_map(|claim| [claim.start, claim.end]);
        let mut curve = Self::default();
        for time in steps.iter().map(|step| step.from).chain(claim_times) {
            if time < now || time >= Time::NEVER {
                continue;
            }
            let step = step_at(steps, time);
            let idle = (step.total - step.held) as i64;
            let mut covering = claims.iter().filter(|claim| covers(claim, time));
            let mut amounts = Amounts {
                held: step.held as i64,
                ..Amounts::default()
            };
            if is_closed || covering.clone().any(is_reservation) {
                amounts.closed = idle;
            } else if covering.next().is_some() {
                amounts.planned = idle;
                amounts.free = step.usable as i64;
            } else {
                amounts.free = step.usable as i64;
                amounts.unclaimed = step.usable as i64;
            }
            curve.0.insert(time, amounts);
        }
        curve
    }

    fn first(&self, is_enough: impl Fn(&Amounts) -> bool) -> Option<Time> {
        let (time, _) = self.0.iter().find(|(_, amounts)| is_enough(amounts))?;
        Some(*time)
    }
}

/// Adds curves up, by noting when each of them changes and by how much.
#[derive(Default)]
struct Sum(BTreeMap<Time, Amounts>);

impl Sum {
    fn add(&mut self, curve: &Curve) {
        let mut before = Amounts::default();
        for (time, amounts) in &curve.0 {
            let change = self.0.entry(*time).or_default();
            change.add(*amounts, 1);
            change.add(before, -1);
            before = *amounts;
        }
    }

    fn finish(mut self) -> Curve {
        let mut running = Amounts::default();
        for change in self.0.values_mut() {
            running.add(*change, 1);
            *change = running;
        }
        Curve(self.0)
    }
}

/// Nodes of one make.
#[derive(Debug)]
pub struct GroupProjection {
    pub nodes: Vec<NodeIndex>,
    pub total: u64,
    pub curve: Curve,
}

/// When, and where first, one node has so many GPUs or CPUs.
#[derive(Debug)]
pub struct Milestone {
    pub size: u64,
    pub free: Option<(Time, NodeIndex)>,
    pub unclaimed: Option<(Time, NodeIndex)>,
}

impl Milestone {
    fn consider(&mut self, node: NodeIndex, curve: &Curve) {
        let size = self.size as i64;
        let keep_earlier = |best: &mut Option<(Time, NodeIndex)>, time: Option<Time>| {
            if let Some(time) = time
                && best.is_none_or(|(best, _)| time < best)
            {
                *best = Some((time, node));
            }
        };
        keep_earlier(&mut self.free, curve.first(|it| it.free >= size));
        keep_earlier(&mut self.unclaimed, curve.first(|it| it.unclaimed >= size));
    }
}

/// A partition's main resource over time.
#[derive(Debug)]
pub struct Projection {
    pub whole: Curve,
    pub groups: Vec<GroupProjection>,
    /// For the common sizes of a job, the smallest first.
    pub milestones: Vec<Milestone>,
    /// The queue is deeper than the plan, so more is claimed than shows.
    pub leaves_jobs_out: bool,
}

impl Projection {
    /// This visits every node, so it is for a worker to call.
    pub fn new(analysis: &Analysis, scope: &Scope, plan: &Plan) -> Self {
        let mut milestones = milestones(analysis, scope);
        let mut whole = Sum::default();
        let mut groups = Vec::new();
        for nodes in hardware::groups(analysis, &scope.nodes) {
            let counts =
                node_facts::main_resource(analysis.node(nodes[0])) == scope.main_resource();
            let mut sum = Sum::default();
            let mut total = 0;
            for &node in &nodes {
                let claims = &claims(analysis, plan, node);
                let steps = steps(analysis, scope, claims, node);
                let is_closed = closed_for_good(analysis, scope, claims, node).is_some();
                let curve = Curve::of_node(&steps, claims, is_closed);
                total += steps[0].total;
                sum.add(&curve);
                if counts {
                    for milestone in &mut milestones {
                        milestone.consider(node, &curve);
                    }
                }
            }
            let curve = sum.finish();
            if counts {
                whole.add(&curve);
            }
            groups.push(GroupProjection {
                nodes,
                total,
                curve,
            });
        }
        Self {
            whole: whole.finish(),
            leaves_jobs_out: plan.first_job_left_out.is_some(),
            groups,
            milestones,
        }
    }
}

fn milestones(analysis: &Analysis, scope: &Scope) -> Vec<Milestone> {
    let mut sizes = Ladder::GPU_SIZES.to_vec();
    sizes.retain(|size| *size <= scope.most_gpus_on_a_node);
    if !scope.has_gpus() {
        let cpus = scope
            .nodes
            .iter()
            .map(|&it| analysis.node(it).schedulable_cpus());
        let most = cpus.max().unwrap_or(0);
        sizes = vec![most / 4, most / 2, most];
        sizes.retain(|size| *size > 0);
    }
    let milestone = |size| Milestone {
        size,
        free: None,
        unclaimed: None,
    };
    sizes.into_iter().map(milestone).collect()
}
