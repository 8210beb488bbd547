//! A simulation of the backfill scheduler: where and when each waiting job starts.
//!
//! The waiting jobs are taken in queue order. Each gets the earliest start that leaves the jobs
//! before it undisturbed, and then claims its nodes from that moment.

use std::collections::{BTreeMap, HashMap};

use super::{
    evaluation::Evaluation,
    schedule::{Claim, Claimant, JobEnd, QueuePosition, Schedule, Start},
};
use crate::{
    cluster::{Cluster, JobIndex, NodeIndex},
    model::{Backfill, Job, Time, TimeLimit},
};

/// How a simulation is run. The default is how Slurm itself plans.
#[derive(Clone, Copy, Debug)]
pub struct SimulationOptions<'a> {
    /// Whether a job goes where and when Slurm's `SchedNodes` and `StartTime` say, if it has them.
    pub trust_published_starts: bool,
    pub run_times: RunTimes<'a>,
    /// How many times in all a node may be tried for a job. This bounds the simulation's own time.
    pub effort: usize,
}

impl Default for SimulationOptions<'_> {
    fn default() -> Self {
        Self {
            trust_published_starts: true,
            run_times: RunTimes::WholeLimit,
            effort: 60_000,
        }
    }
}

/// How long the simulated jobs run.
#[derive(Clone, Copy, Debug)]
pub enum RunTimes<'a> {
    WholeLimit,
    /// The jobs in the map run for so many seconds, or to their limit if that comes first.
    Seconds(&'a HashMap<JobIndex, u32>),
}

impl RunTimes<'_> {
    fn end(self, job: JobIndex, start: Time, limit: Option<TimeLimit>) -> Time {
        let at_limit = limit.map_or(Time::NEVER, |limit| limit.end(start));
        if let Self::Seconds(run_times) = self
            && let Some(&seconds) = run_times.get(&job)
        {
            return start.plus(seconds.into()).min(at_limit);
        }
        at_limit
    }
}

/// The result of a simulation.
#[derive(Debug)]
pub struct Plan {
    pub(super) schedule: Schedule,
    /// When each waiting job that was placed starts. For an array it is the start of its first task.
    starts: BTreeMap<JobIndex, Time>,
    /// The queue is deeper than backfill or the simulation looks.
    pub is_cut_short: bool,
}

impl Plan {
    /// Simulates backfill on `cluster`. On a large cluster this takes tens of milliseconds.
    pub fn simulate(cluster: &Cluster, options: SimulationOptions) -> Self {
        let mut simulation = Simulation::new(cluster, options);
        for (position, &index) in cluster.queue_order().iter().enumerate() {
            let job = cluster.job(index);
            if job.is_planned_by_backfill() {
                simulation.add(WaitingJob {
                    index,
                    job,
                    position: QueuePosition(position),
                });
            }
        }
        simulation.plan
    }

    /// All that is planned on `node`, in order of time.
    pub fn claims(&self, node: NodeIndex) -> &[Claim] {
        self.schedule.claims(node)
    }

    /// Which job frees what on `node`, in order of time. The waiting jobs that start in the next
    /// cycle are among them.
    pub fn ends(&self, node: NodeIndex) -> &[JobEnd] {
        self.schedule.ends(node)
    }

    /// When the simulation starts a waiting job.
    pub fn start_of(&self, job: JobIndex) -> Option<Time> {
        self.starts.get(&job).copied()
    }
}

#[derive(Clone, Copy)]
struct WaitingJob<'a> {
    index: JobIndex,
    job: &'a Job,
    position: QueuePosition,
}

/// A simulation under way.
struct Simulation<'a> {
    cluster: &'a Cluster,
    options: SimulationOptions<'a>,
    backfill: Backfill,
    plan: Plan,
    effort_left: usize,
    /// What is left of `bf_max_job_test`.
    tests_left: u64,
    /// When the newest job that Slurm has planned was submitted.
    newest_planned: Option<Time>,
}

impl<'a> Simulation<'a> {
    fn new(cluster: &'a Cluster, options: SimulationOptions<'a>) -> Self {
        let backfill = cluster.snapshot.backfill().unwrap_or_default();
        let end_of_running_job = |index| {
            let job = cluster.job(index);
            job.start.map_or(Time::NEVER, |start| {
                options.run_times.end(index, start, job.time_limit)
            })
        };
        let newest_planned = cluster
            .jobs()
            .filter(|(_, job)| job.is_pending() && job.planned_nodes.is_some())
            .filter_map(|(_, job)| job.submitted)
            .max();
        Self {
            cluster,
            options,
            plan: Plan {
                schedule: Schedule::new(cluster, &backfill, end_of_running_job),
                starts: BTreeMap::new(),
                is_cut_short: false,
            },
            effort_left: options.effort,
            tests_left: backfill.max_jobs.into(),
            backfill,
            newest_planned,
        }
    }

    /// Plans one row of the queue, which for an array is several tasks.
    fn add(&mut self, waiting: WaitingJob) {
        let mut tasks = self.tasks_to_plan(waiting.job);
        if let Some(start) = self.published_start(waiting.job) {
            self.claim_nodes(waiting, &start, waiting.job.time_limit);
            self.tests_left = self.tests_left.saturating_sub(1);
            tasks = tasks.saturating_sub(1);
        }
        if tasks == 0 {
            return;
        }
        if self.effort_left == 0 || self.tests_left == 0 {
            self.plan.is_cut_short = true;
            return;
        }
        let evaluations = self.evaluations_of(waiting.job);
        for _ in 0..tasks.min(self.tests_left) {
            if !self.place_one_task(waiting, &evaluations) {
                break;
            }
            if self.effort_left == 0 {
                self.plan.is_cut_short = true;
                break;
            }
        }
    }

    /// Backfill plans at most `bf_max_job_array_resv` tasks of an array.
    fn tasks_to_plan(&self, job: &Job) -> u64 {
        let throttle = job.array.as_ref().and_then(|array| array.throttle);
        let most = self
            .backfill
            .max_array_tasks
            .min(throttle.unwrap_or(u32::MAX));
        job.count().min(most.max(1).into())
    }

    /// Slurm's own plan for `job`. For an array it is that of one task.
    fn published_start(&self, job: &Job) -> Option<Start> {
        if !self.options.trust_published_starts {
            return None;
        }
        let nodes = job.planned_nodes.as_ref()?;
        Some(Start {
            at: job.start?.max(self.cluster.now()),
            nodes: self.cluster.nodes_in(Some(nodes)),
        })
    }

    /// One evaluation for each partition that could start `job`.
    fn evaluations_of(&self, job: &Job) -> Vec<Evaluation<'a>> {
        self.cluster
            .partitions_of(job)
            .filter_map(|partition| Evaluation::of_waiting_job(self.cluster, job, partition).ok())
            .filter(Evaluation::partition_starts_jobs)
            .collect()
    }

    /// Places a task in the partition where it starts first. Returns whether it fits anywhere.
    fn place_one_task(&mut self, waiting: WaitingJob, evaluations: &[Evaluation]) -> bool {
        self.tests_left -= 1;
        for evaluation in evaluations {
            let effort = evaluation.candidates.available.len() + 1;
            self.effort_left = self.effort_left.saturating_sub(effort);
        }
        let earliest = evaluations
            .iter()
            .filter_map(|evaluation| {
                Some((evaluation, evaluation.earliest_start(&self.plan.schedule)?))
            })
            .min_by_key(|(_, start)| start.at);
        let Some((evaluation, start)) = earliest else {
            return false;
        };
        if start.at <= self.cluster.now() {
            self.start_in_next_cycle(waiting, evaluation, &start.nodes);
        } else {
            self.claim_nodes(waiting, &start, Some(evaluation.job.time));
        }
        true
    }

    /// A job that fits now takes only what it asked for, and leaves the rest of its nodes free.
    fn start_in_next_cycle(
        &mut self,
        waiting: WaitingJob,
        evaluation: &Evaluation,
        nodes: &[NodeIndex],
    ) {
        let now = self.cluster.now();
        self.note_start(waiting.index, now);
        for &node in nodes {
            let end = JobEnd {
                job: waiting.index,
                at: self
                    .options
                    .run_times
                    .end(waiting.index, now, Some(evaluation.job.time)),
                frees: evaluation.amounts_on(node, nodes.len()),
                position: Some(waiting.position),
            };
            self.plan.schedule.add_starting_job(node, end);
        }
    }

    fn claim_nodes(&mut self, waiting: WaitingJob, start: &Start, limit: Option<TimeLimit>) {
        self.note_start(waiting.index, start.at);
        let is_binding =
            start.at < self.plan.schedule.horizon && !self.backfill_passed_over(waiting.job);
        for &node in &start.nodes {
            self.plan.schedule.add_claim(Claim {
                by: Claimant::Job(waiting.index),
                node,
                start: start.at,
                end: self.options.run_times.end(waiting.index, start.at, limit),
                is_binding,
                position: Some(waiting.position),
            });
        }
    }

    /// Whether Slurm's backfill has had its chance to plan `job`, and has set no nodes aside for it.
    fn backfill_passed_over(&self, job: &Job) -> bool {
        if !self.options.trust_published_starts || job.planned_nodes.is_some() {
            return false;
        }
        let is_older_than_a_planned_job = match (job.submitted, self.newest_planned) {
            (Some(submitted), Some(newest_planned)) => submitted < newest_planned,
            _ => false,
        };
        job.start.is_some() || is_older_than_a_planned_job
    }

    fn note_start(&mut self, job: JobIndex, at: Time) {
        let first = self.plan.starts.entry(job).or_insert(at);
        *first = at.min(*first);
    }
}
