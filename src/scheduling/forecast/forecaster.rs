//! The forecast for one job of the queue, or for one request.

use std::{
    cell::{OnceCell, RefCell},
    collections::HashMap,
};

use super::{
    array::{self, ArrayFinish},
    calibration::{self, Basis, Situation, Unit, Wait},
    experience::Experience,
    pool::{self, Wanted},
    queue::{Kind, LikelyQueue},
    run_times::limit_seconds,
};
use crate::{
    cluster::{Cluster, JobIndex},
    model::{Job, Request, Time, Whose},
    scheduling::{
        evaluation::Evaluation,
        judgement::Judgement,
        outcome::{Obstacle, Outcome, Verdict},
        plan::Plan,
        policy::Rank,
        schedule::{Ahead, Schedule},
        why,
    },
};

/// A job that cannot start now is forecast to wait at least this many seconds.
const SHORTEST_WAIT: i64 = 60;
/// No job ahead is taken to hold a limit for more than a year.
const LONGEST_TURN: i64 = 365 * 86_400;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LikelyStart {
    /// Half of such jobs start by then.
    pub median: Time,
    pub nine_in_ten: Time,
    pub basis: Basis,
}

impl LikelyStart {
    fn certain(at: Time) -> Self {
        Self {
            median: at,
            nine_in_ten: at,
            basis: Basis::StartsNow,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Forecast {
    /// For an array it is the start of its next task. `None` where nothing tells when a job starts.
    pub start: Option<LikelyStart>,
    /// Only for an array.
    pub finish: Option<ArrayFinish>,
}

impl Forecast {
    /// The start, unless that is in the scheduler's next cycle.
    pub fn wait(self) -> Option<LikelyStart> {
        self.start.filter(|start| start.basis != Basis::StartsNow)
    }
}

/// A job that cannot start now.
struct Waiting<'a> {
    evaluation: Evaluation<'a>,
    /// What it waits for, if running jobs use their whole limits.
    outcome: &'a Outcome,
    /// Its start in that case.
    planned: Option<Time>,
    waited_seconds: i64,
}

/// The seconds that other jobs hold a limit before it is a job's turn.
#[derive(Default)]
struct Turns {
    likely: i64,
    on_limits: i64,
}

/// Forecasts on one snapshot. It keeps what several forecasts have in common.
pub struct Forecaster<'a> {
    cluster: &'a Cluster,
    plan: &'a Plan,
    experience: &'a Experience,
    queue: LikelyQueue<'a>,
    /// The running jobs with their likely ends, and the reservations.
    likely_schedule: Schedule,
    /// The reservations alone.
    empty_schedule: OnceCell<Schedule>,
    waits_by_kind: RefCell<HashMap<Kind, HashMap<JobIndex, i64>>>,
}

impl<'a> Forecaster<'a> {
    /// `plan` is the one on time limits, which the verdicts rest on.
    pub fn new(cluster: &'a Cluster, plan: &'a Plan, experience: &'a Experience) -> Self {
        let queue = LikelyQueue::new(cluster, &experience.run_times);
        let likely_end =
            |&job: &JobIndex| Some((job, cluster.now().plus(queue.seconds_left(job)?)));
        let likely_ends = cluster
            .started_in(None)
            .iter()
            .filter_map(likely_end)
            .collect();
        Self {
            likely_schedule: Schedule::with_ends(cluster, likely_ends),
            cluster,
            plan,
            experience,
            queue,
            empty_schedule: OnceCell::new(),
            waits_by_kind: RefCell::default(),
        }
    }

    /// The forecast for a row of the queue. It is empty unless the job waits.
    pub fn of_job(&self, index: JobIndex) -> Forecast {
        let start = self.start_of_job(index);
        Forecast {
            start,
            finish: self.finish_of_job(self.cluster.job(index), start),
        }
    }

    fn start_of_job(&self, index: JobIndex) -> Option<LikelyStart> {
        let now = self.cluster.now();
        let job = self.cluster.job(index);
        let judgement = why::judgement(self.cluster, self.plan, index)?;
        let planned = why::planned_start(self.cluster, self.plan, index).map(|start| start.at);
        // A job that the plan does not reach can seem to have room which the jobs ahead will take.
        if judgement.verdict() == Verdict::Now
            && let Some(at) = planned
            && at <= now.plus(SHORTEST_WAIT)
        {
            return Some(LikelyStart::certain(at.max(now)));
        }
        let planned = planned.or(judgement.outcome.expected_start());
        let waiting = Waiting {
            evaluation: Evaluation::of_waiting_job(self.cluster, index, judgement.partition?)
                .ok()?,
            outcome: &judgement.outcome,
            planned,
            waited_seconds: job
                .eligible
                .or(job.submitted)
                .map_or(0, |since| now.since(since)),
        };
        let mut waits_by_kind = self.waits_by_kind.borrow_mut();
        let waits = waits_by_kind
            .entry(Kind::of(job))
            .or_insert_with_key(|kind| self.queue.simulate(kind, |_| true).waits);
        self.start(&waiting, waits.get(&index).copied())
    }

    /// The forecast for the viewer's `request`, which `fit` has judged as `judgement`.
    pub fn of_request(&self, request: &Request, judgement: &Judgement) -> Forecast {
        let start = self.start_of_request(request, judgement);
        Forecast {
            start,
            finish: start
                .and_then(|start| self.finish_of_request(request, judgement, start.median)),
        }
    }

    fn start_of_request(&self, request: &Request, judgement: &Judgement) -> Option<LikelyStart> {
        let planned = judgement.outcome.expected_start();
        if judgement.verdict() == Verdict::Now {
            return planned.map(LikelyStart::certain);
        }
        let evaluation = Evaluation::as_judged(self.cluster, request, judgement)?;
        let (unit, amount) = size_of(&evaluation, true);
        let gpus = evaluation.resolved.gres.iter().find(|gres| gres.is_gpu());
        let kind = Kind {
            partitions: evaluation.partition()?.name.clone(),
            unit,
            gpu_model: gpus.and_then(|gres| gres.model.clone()),
            constraint: request.constraint.clone(),
            reservation: judgement.reservation.clone(),
        };
        let rank = evaluation.rank();
        let is_ahead = |job: &Job| Rank::of_job(self.cluster, job).goes_before(&rank, self.cluster);
        let wait_in_pool = self.queue.simulate(&kind, is_ahead).pool.wait_of(Wanted {
            amount,
            limit_seconds: limit_seconds(Some(evaluation.resolved.min_time)),
            run_seconds: None,
        });
        let waiting = Waiting {
            evaluation,
            outcome: &judgement.outcome,
            planned,
            waited_seconds: 0,
        };
        self.start(&waiting, wait_in_pool)
    }

    /// The pool knows the queue ahead of the job. The scheduler model knows whether there is room
    /// on single nodes, and the limits and reservations. The job must wait for both.
    fn start(&self, waiting: &Waiting, wait_in_pool: Option<i64>) -> Option<LikelyStart> {
        let now = self.cluster.now();
        let evaluation = &waiting.evaluation;
        if waiting.outcome.verdict() == Verdict::Never {
            return None;
        }
        let turns = self.wait_behind_jobs_at_limit(waiting);
        let alone = wait_alone(evaluation, &self.likely_schedule);
        let on_nodes = alone.map(|alone| alone + turns.likely);
        let on_limits = waiting.planned.map(|at| at.since(now) + turns.on_limits);
        let in_pool = wait_in_pool.map(|wait| pool::without_rounding(wait, [on_nodes, on_limits]));
        let simulated = on_nodes.map(|wait| wait.max(in_pool.unwrap_or(0)));
        // Hidden jobs have no known end, and past waits are then all there is to go by.
        let has_hidden_jobs = self.cluster.snapshot.queue_is_partial;
        if simulated.is_none()
            && !(has_hidden_jobs && waiting.outcome.obstacle() == Some(&Obstacle::NoRoom))
        {
            return None;
        }
        let (unit, amount) = size_of(evaluation, self.experience.counts_gpus);
        let situation = Situation {
            partition: evaluation.partition()?.name.clone(),
            amount,
            limit_seconds: limit_seconds(Some(evaluation.resolved.time)),
            waited_seconds: waiting.waited_seconds,
            simulated,
        };
        let cases = self.experience.cases(&situation.partition, unit);
        let wait = match calibration::calibrate(cases, &situation) {
            Some(wait) => wait,
            None => Wait::uncalibrated(simulated?, on_limits),
        };
        // Without other users' run times, the wait on nodes is as long as on limits, and so no floor.
        let shortest = match on_nodes {
            Some(wait) if self.experience.history.coverage.whose != Whose::Own => wait,
            _ => self.wait_for_reservations(evaluation),
        };
        let median = wait.median.max(shortest).max(SHORTEST_WAIT);
        Some(LikelyStart {
            median: now.plus(median),
            nine_in_ten: now.plus(wait.nine_in_ten.max(median)),
            basis: wait.basis,
        })
    }

    /// For a job at a limit: how long the jobs ahead that the same limit counts will hold all of it.
    fn wait_behind_jobs_at_limit(&self, waiting: &Waiting) -> Turns {
        let mut turns = Turns::default();
        let Some(limit) = waiting
            .outcome
            .limit()
            .map(|at_limit| &at_limit.breach.limit)
        else {
            return turns;
        };
        let rank = waiting.evaluation.rank();
        for &index in self.cluster.queue_order() {
            let job = self.cluster.job(index);
            let competes = job.waits_for_limit() && limit.covers(self.cluster, job);
            if !competes || !Rank::of_job(self.cluster, job).goes_before(&rank, self.cluster) {
                continue;
            }
            let share = limit.amount_in(job) as f64 / limit.max.max(1) as f64;
            let scaled = |seconds: Option<i64>| {
                (seconds.unwrap_or(0) as f64 * share.min(1.0) * job.count() as f64) as i64
            };
            let guess = self
                .experience
                .run_times
                .guess(&job.user, &job.name, job.time_limit);
            turns.likely += scaled(guess.total_after(0)).min(LONGEST_TURN);
            turns.on_limits += scaled(limit_seconds(job.time_limit)).min(LONGEST_TURN);
        }
        turns
    }

    /// The wait if every job ended now, which reservations can still make long.
    fn wait_for_reservations(&self, evaluation: &Evaluation) -> i64 {
        if self.cluster.reservations().next().is_none() {
            return 0;
        }
        let schedule = self.empty_schedule.get_or_init(|| {
            let running = self.cluster.started_in(None).iter();
            Schedule::with_ends(
                self.cluster,
                running.map(|&job| (job, self.cluster.now())).collect(),
            )
        });
        wait_alone(evaluation, schedule).unwrap_or(0)
    }

    /// An array that runs is taken to keep its pace. One that does not yet is taken to reach its
    /// owner's best.
    fn finish_of_job(&self, job: &Job, start: Option<LikelyStart>) -> Option<ArrayFinish> {
        let array = job.array.as_ref()?;
        if !job.is_pending() || job.is_held() {
            return None;
        }
        let guess = self
            .experience
            .run_times
            .guess(&job.user, &job.name, job.time_limit);
        let mut seconds_left = Vec::new();
        let mut longest_run = 0;
        for &index in self.cluster.started_in(None) {
            let task = self.cluster.job(index);
            if task.family_id() == array.job_id {
                seconds_left.push(self.queue.seconds_left(index)?);
                let elapsed = task
                    .start
                    .map_or(0, |start| self.cluster.now().since(start));
                longest_run = longest_run.max(elapsed);
            }
        }
        // Tasks are alike, so those that run rule out any shorter run time.
        let task_seconds = guess.total_after(longest_run)?;
        if let Some(&longest) = seconds_left.iter().max() {
            let at_once = seconds_left.len() as u64;
            return Some(ArrayFinish::new(
                self.cluster.now().plus(longest),
                job.count(),
                at_once,
                task_seconds,
            ));
        }
        let at_once = self.usual_at_once(&job.user, job.partitions().next()?, array.throttle)?;
        Some(ArrayFinish::new(
            start?.median,
            job.count(),
            at_once.min(job.count()),
            task_seconds,
        ))
    }

    fn finish_of_request(
        &self,
        request: &Request,
        judgement: &Judgement,
        start: Time,
    ) -> Option<ArrayFinish> {
        let array = request.array.as_ref()?;
        let user = &self.cluster.snapshot.viewer.as_ref()?.user;
        let name = request.name.as_deref().unwrap_or_default();
        let task_seconds = self
            .experience
            .run_times
            .guess(user, name, Some(judgement.time))
            .total_after(0)?;
        let partition = &self.cluster.partition(judgement.partition?).name;
        let at_once = match judgement.outcome {
            Outcome::Starts {
                array: Some(starting),
                ..
            } => starting.tasks,
            _ => self.usual_at_once(user, partition, array.throttle)?,
        };
        let tasks = u64::from(array.count);
        Some(ArrayFinish::new(
            start,
            tasks,
            at_once.min(tasks),
            task_seconds,
        ))
    }

    fn usual_at_once(&self, user: &str, partition: &str, throttle: Option<u32>) -> Option<u64> {
        let best = array::most_at_once(&self.experience.history, user, partition);
        best.into_iter().chain(throttle.map(u64::from)).min()
    }
}

/// The seconds until the job starts in `schedule` with no job ahead of it.
fn wait_alone(evaluation: &Evaluation, schedule: &Schedule) -> Option<i64> {
    let start = evaluation
        .judge(schedule, &Ahead::Nobody)
        .outcome
        .expected_start()?;
    Some(start.since(evaluation.cluster.now()))
}

/// The job's GPUs, if it has some and they count. Else its CPUs.
fn size_of(evaluation: &Evaluation, gpus_count: bool) -> (Unit, f64) {
    let mut gpus = 0;
    let mut cpus = 0;
    for (_, amounts) in evaluation.amounts_on(&evaluation.first_candidates()) {
        gpus += amounts.gpus;
        cpus += amounts.cpus;
    }
    if gpus > 0 && gpus_count {
        (Unit::Gpus, gpus as f64)
    } else {
        (Unit::Cpus, cpus as f64)
    }
}
