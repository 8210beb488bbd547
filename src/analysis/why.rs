//! Why a job waits. The scheduler model says whether there is room for it, and the capacity
//! classes say whether too little is idle or what is idle is in pieces.

use super::{doubt::Doubt, owner::Analysis};
use crate::{
    capacity::{PerNodeNeed, Scope, Tally},
    cluster::{Demand, JobIndex, NodeIndex, UnavailableReason},
    model::{Job, JobOutcome, Name, Snapshot},
    scheduling::{
        AtLimit, Judgement, Obstacle, Outcome, Verdict,
        fit::{self, Fix},
        forecast::Forecast,
        policy::{
            Terms,
            preemption::{self, Risk},
        },
        why::{self, PlannedStart, Planner, Prospect},
    },
};

/// What keeps a waiting job from starting.
#[derive(Clone, Debug, PartialEq)]
pub enum Cause {
    /// The job is over a limit of its account or QOS, or short of a license.
    Limit(Box<AtLimit>),
    /// Less is idle than the job needs.
    Shortage(Supply),
    /// Enough is idle, but too few nodes have room for their part of the job.
    Fragmentation(Supply, Spread),
    /// There is room now, but a reservation takes it before the job's time limit is over.
    Reservation {
        name: Name,
        node: Name,
        in_seconds: i64,
    },
    /// There is room now, and the job waits for its turn.
    Queue,
}

/// The idle GPUs on the nodes that a job may use, against its need. For a job without GPUs these
/// are CPUs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Supply {
    pub usable: u64,
    pub stranded: u64,
    pub needs: u64,
    /// The job's `-w`, `-x` or `--reservation` keeps it off some of its partition's nodes.
    pub is_on_chosen_nodes: bool,
}

/// How many nodes have room for their part of a job, against how many it needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spread {
    pub nodes_with_room: u64,
    pub needs_nodes: u64,
    pub needs_per_node: u64,
    /// Enough nodes have `needs_per_node` usable, so it is something else that they lack.
    pub counts_suffice: bool,
}

/// All that `why` has to say about one row of the queue.
#[derive(Clone, Debug)]
pub struct Why {
    pub job: JobIndex,
    /// The waiting jobs that the scheduler tries first and that could take its nodes, in order.
    pub ahead: Vec<JobIndex>,
    pub demand_ahead: Demand,
    /// `None` for a job that does not wait, or waits for neither resources nor a known limit.
    pub cause: Option<Cause>,
    /// The model's judgement of a waiting job, if it has one.
    pub judgement: Option<Judgement>,
    pub start: Option<PlannedStart>,
    pub forecast: Forecast,
    /// The changes that would start a waiting job sooner, best first.
    pub fixes: Vec<Fix>,
    /// Whether the job can be preempted while it runs.
    pub risk: Option<Risk>,
    /// The cluster preempts, and too little is known to tell the `risk`.
    pub risk_is_unknown: bool,
    /// A job that it depends on has ended in the wrong way.
    pub dependency_has_failed: bool,
}

impl Why {
    /// Runs the scheduler model on `job`, so it is not for drawing a frame.
    pub fn new(analysis: &Analysis, job: JobIndex) -> Self {
        let cluster = &analysis.cluster;
        let ahead = why::jobs_ahead(cluster, job);
        let mut demand_ahead = Demand::default();
        for &other in &ahead {
            demand_ahead += Demand::of(analysis.job(other));
        }
        let judgement = judgement(analysis, job);
        let fixes = judgement
            .as_ref()
            .map(|judgement| fit::fixes(cluster, analysis.plan(), job, judgement));
        Self {
            job,
            ahead,
            dependency_has_failed: analysis.job(job).reason_code() == "DependencyNeverSatisfied",
            demand_ahead,
            cause: Cause::given(analysis, job, judgement.as_ref()),
            start: start_given(analysis, job, judgement.as_ref()),
            forecast: analysis.forecast(job),
            judgement,
            fixes: fixes.unwrap_or_default(),
            risk: Risk::to_job(cluster, analysis.job(job)),
            risk_is_unknown: preemption::is_unknown(
                cluster,
                &Terms::of_job(cluster, analysis.job(job), None),
            ),
        }
    }

    /// Whether the job waits for ever: it is over a limit by itself, or its dependency has failed.
    pub fn never_starts(&self) -> bool {
        self.dependency_has_failed || self.judgement.as_ref().is_some_and(is_over_limit)
    }
}

/// Without a query that every verdict needs, only what Slurm itself says of a job is passed on.
fn can_judge(analysis: &Analysis) -> bool {
    Doubt::of_queries(analysis.snapshot()).is_none()
}

fn judgement(analysis: &Analysis, job: JobIndex) -> Option<Judgement> {
    if !can_judge(analysis) {
        return None;
    }
    why::judgement(&analysis.cluster, analysis.plan(), job)
}

fn is_over_limit(judgement: &Judgement) -> bool {
    matches!(judgement.outcome, Outcome::OverLimit { .. })
        || (judgement.verdict() == Verdict::Never && judgement.reason.is_some())
}

/// The planned start of `job`. Slurm plans no job that is at a limit, so there it is the model's.
fn start_given(
    analysis: &Analysis,
    job: JobIndex,
    judgement: Option<&Judgement>,
) -> Option<PlannedStart> {
    match judgement {
        Some(judgement) if is_over_limit(judgement) => None,
        Some(judgement) if judgement.outcome.limit().is_some() => Some(PlannedStart {
            at: judgement.outcome.expected_start()?,
            by: Planner::Simulation,
        }),
        _ => planned_start(analysis, job),
    }
}

/// The cause and the start of a [`Why`], without the search for fixes. It is for the rows of a list.
pub fn cause_and_start(
    analysis: &Analysis,
    job: JobIndex,
) -> (Option<Cause>, Option<PlannedStart>) {
    // Without a policy, a job that the scheduler tries to place is over no limit.
    let may_be_at_a_limit =
        analysis.snapshot().policy.is_some() || !analysis.job(job).waits_for_resources();
    let judgement = if may_be_at_a_limit {
        judgement(analysis, job)
    } else {
        None
    };
    (
        Cause::given(analysis, job, judgement.as_ref()),
        start_given(analysis, job, judgement.as_ref()),
    )
}

/// When a waiting job is to start.
pub fn planned_start(analysis: &Analysis, job: JobIndex) -> Option<PlannedStart> {
    let start = why::planned_start(&analysis.cluster, analysis.plan(), job)?;
    (start.by == Planner::Slurm || can_judge(analysis)).then_some(start)
}

/// The row that `id` names, such as `12`, `12_3` or `12+1`. Of several, a pending one is preferred.
pub fn find(analysis: &Analysis, id: &str) -> Option<JobIndex> {
    let rows = analysis
        .cluster
        .jobs()
        .filter(|(_, job)| is_named_by(job, id));
    let (index, _) = rows.min_by_key(|(_, job)| !job.is_pending())?;
    Some(index)
}

/// The ended job that `id` names. Of an array's tasks, the one that failed last is preferred.
pub fn find_ended<'a>(snapshot: &'a Snapshot, id: &str) -> Option<&'a Job> {
    let named = snapshot
        .ended_jobs
        .iter()
        .filter(|job| is_named_by(job, id));
    named.max_by_key(|job| {
        (
            job.outcome().is_some_and(JobOutcome::is_failure),
            job.ended_at(),
        )
    })
}

fn is_named_by(job: &Job, id: &str) -> bool {
    if let Some((array_id, task)) = id.split_once('_') {
        let Some(array) = &job.array else {
            return false;
        };
        return array_id.parse() == Ok(array.job_id)
            && task.parse().is_ok_and(|task| array.has(task));
    }
    if let Some((leader, offset)) = id.split_once('+') {
        let Some((own_leader, own_offset)) = job.het else {
            return false;
        };
        return leader.parse() == Ok(own_leader) && offset.parse() == Ok(own_offset);
    }
    id.parse() == Ok(job.family_id()) || id.parse() == Ok(job.id)
}

impl Cause {
    /// The cause in the partition where the job comes closest to starting.
    pub fn of(analysis: &Analysis, job: JobIndex) -> Option<Self> {
        // Without a policy there is no limit to find, and the judgement can be spared.
        let has_policy = analysis.snapshot().policy.is_some();
        let judgement = if has_policy {
            judgement(analysis, job)
        } else {
            None
        };
        Self::given(analysis, job, judgement.as_ref())
    }

    fn given(analysis: &Analysis, index: JobIndex, judgement: Option<&Judgement>) -> Option<Self> {
        if !can_judge(analysis) {
            return None;
        }
        if let Some(limit) = judgement.and_then(|judgement| judgement.outcome.limit()) {
            return Some(Self::Limit(Box::new(limit.clone())));
        }
        let mut prospects = why::prospects(&analysis.cluster, analysis.plan(), index);
        if !analysis.job(index).is_planned_by_backfill() {
            // A limit holds the job in its other partitions.
            let judged_in = judgement?.partition;
            prospects.retain(|prospect| Some(prospect.partition) == judged_in);
        }
        let causes = prospects
            .iter()
            .map(|prospect| Self::in_partition(analysis, analysis.job(index), prospect));
        causes.max_by_key(Self::closeness)
    }

    fn closeness(&self) -> u8 {
        match self {
            Self::Limit(_) | Self::Shortage(_) => 0,
            Self::Fragmentation(..) => 1,
            Self::Reservation { .. } => 2,
            Self::Queue => 3,
        }
    }

    fn in_partition(analysis: &Analysis, job: &Job, prospect: &Prospect) -> Self {
        match &prospect.outcome {
            Outcome::Starts { .. } => Self::Queue,
            Outcome::Waits {
                obstacle: Obstacle::Reservation(deadline),
                ..
            } => Self::Reservation {
                name: analysis.cluster.reservation(deadline.by).name.clone(),
                node: analysis.node(deadline.node).name.clone(),
                in_seconds: deadline.at.since(analysis.cluster.now()),
            },
            _ => Self::lack_of_room(analysis, job, prospect),
        }
    }

    /// Tells a shortage from fragmentation, for a job that the scheduler model finds no room for.
    fn lack_of_room(analysis: &Analysis, job: &Job, prospect: &Prospect) -> Self {
        let scope = analysis.scope_at(Some(prospect.partition));
        let need = PerNodeNeed::of(job, scope.most_gpus_on_a_node);
        let wants_gpus = need.gpus > 0;
        let needs_per_node = if wants_gpus { need.gpus } else { need.cpus };
        let mut supply = Supply {
            usable: 0,
            stranded: 0,
            needs: if wants_gpus {
                job.gpus()
            } else {
                job.cpus.into()
            },
            is_on_chosen_nodes: job.required_nodes.is_some()
                || job.excluded_nodes.is_some()
                || job.reservation.is_some(),
        };
        let mut nodes_with_count = 0;
        for &node in &prospect.candidates {
            let tally = tally_for(analysis, scope, node, job);
            supply.usable += tally.usable;
            supply.stranded += tally.stranded;
            nodes_with_count += u64::from(tally.usable >= needs_per_node);
        }
        if supply.usable + supply.stranded < supply.needs {
            return Self::Shortage(supply);
        }

        let needs_nodes = supply
            .needs
            .div_ceil(needs_per_node.max(1))
            .max(job.node_count.into());
        let with_room = prospect.nodes_with_room.iter();
        let with_room_for_part = with_room
            .filter(|&&node| tally_for(analysis, scope, node, job).open() >= needs_per_node);
        // However many nodes could take some of the job, too few can take their even part of it.
        let nodes_with_room =
            (with_room_for_part.count() as u64).min(needs_nodes.saturating_sub(1));
        let spread = Spread {
            nodes_with_room,
            needs_nodes,
            needs_per_node,
            counts_suffice: nodes_with_count >= needs_nodes,
        };
        Self::Fragmentation(supply, spread)
    }
}

/// The classes on `node` of what `job` is counted in: GPUs of its model, any GPUs, or CPUs.
fn tally_for(analysis: &Analysis, scope: &Scope, node: NodeIndex, job: &Job) -> Tally {
    let capacity = analysis.capacity(scope, node);
    let mut tally = match job.gpu_model() {
        _ if job.gpus() == 0 => capacity.cpu,
        None => capacity.gpu,
        Some(model) => {
            let mut models = capacity.models(analysis.node(node));
            let of_model = models.find(|(gres, _)| gres.model.as_ref() == Some(model));
            of_model.map(|(_, tally)| tally).unwrap_or_default()
        }
    };
    let is_reserved =
        analysis.cluster.unavailable_reason(node) == Some(UnavailableReason::Reserved);
    if is_reserved && job.reservation.is_some() {
        // What is idle in the job's own reservation is unavailable only to other jobs.
        tally.usable += std::mem::take(&mut tally.unavailable);
    }
    tally
}
