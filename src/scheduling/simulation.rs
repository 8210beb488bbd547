//! A simulation of the backfill scheduler: where and when each waiting job starts.
//!
//! The waiting jobs are taken in queue order. Each gets the earliest start that leaves the jobs
//! before it undisturbed, and then claims its nodes from that moment.

use std::{
    cmp::Reverse,
    collections::{HashMap, HashSet},
};

use super::{
    evaluation::Evaluation,
    plan::{Plan, SimulationOptions},
    policy::{LimitStage, Scope, Terms},
    schedule::{
        BackfillCounts, Candidacy, Claim, Claimant, JobEnd, QueuePosition, Schedule, Start,
    },
};
use crate::{
    cluster::{Cluster, JobIndex, NodeIndex},
    model::{Backfill, Job, Name, SchedulerParameters, Time, TimeLimit},
};

impl Plan {
    /// Simulates backfill on `cluster`. On a large cluster this takes tens of milliseconds.
    pub fn simulate(cluster: &Cluster, options: SimulationOptions) -> Self {
        let mut simulation = Simulation::new(cluster, options);
        for &index in cluster.queue_order() {
            simulation.add(index);
        }
        Self {
            schedule: simulation.schedule,
            first_job_left_out: simulation.first_job_left_out,
        }
    }
}

#[derive(Clone, Copy)]
struct WaitingJob<'a> {
    index: JobIndex,
    job: &'a Job,
    position: QueuePosition,
    /// Whether the claims of the tasks that the simulation places keep other jobs off their nodes.
    may_claim: bool,
}

/// A simulation under way.
struct Simulation<'a> {
    cluster: &'a Cluster,
    options: SimulationOptions<'a>,
    backfill: Backfill,
    parameters: SchedulerParameters,
    schedule: Schedule,
    first_job_left_out: Option<JobIndex>,
    effort_left: usize,
    /// What is left of `bf_max_job_test`.
    tests_left: u64,
    backfill_counts: Option<BackfillCounts<'a>>,
    /// How many tasks have a claim, by the partitions that they wait in.
    claims_by_partition: HashMap<&'a Name, u32>,
    /// The partitions and QOS of the jobs that backfill skips and that are in the schedule's queue.
    skipped_kinds: HashSet<(&'a Name, Option<&'a Name>)>,
    /// When the newest job that Slurm has planned was submitted. `None` if it has planned none.
    newest_planned: Option<Time>,
    /// The last claim of the job that is being added.
    latest_plan: Option<Start>,
}

impl<'a> Simulation<'a> {
    fn new(cluster: &'a Cluster, options: SimulationOptions<'a>) -> Self {
        let backfill = cluster.snapshot.backfill().unwrap_or_default();
        let settings = cluster.snapshot.settings.as_ref();
        let end_of_running_job = |index| {
            let job = cluster.job(index);
            job.start.map_or(Time::NEVER, |start| {
                options.run_times.end(index, start, job.time_limit)
            })
        };
        let newest_planned = cluster
            .jobs()
            .filter(|(_, job)| job.is_pending() && job.planned_nodes.is_some())
            .map(|(_, job)| job.submitted.unwrap_or_default())
            .max();
        Self {
            cluster,
            options,
            backfill,
            parameters: settings
                .and_then(|settings| settings.scheduler_parameters)
                .unwrap_or_default(),
            schedule: Schedule::new(cluster, &backfill, end_of_running_job),
            first_job_left_out: None,
            effort_left: options.effort,
            tests_left: backfill.max_jobs.into(),
            backfill_counts: BackfillCounts::new(cluster),
            claims_by_partition: HashMap::new(),
            skipped_kinds: HashSet::new(),
            latest_plan: None,
            newest_planned,
        }
    }

    /// Takes one row of the queue, which for an array is several tasks.
    fn add(&mut self, index: JobIndex) {
        let job = self.cluster.job(index);
        let is_held_back = !job.is_planned_by_backfill();
        if is_held_back && !self.bears_on_others_while_at_limit(job) {
            return;
        }
        let published = self.published_start(job);
        if published.is_none() {
            if self.is_exhausted() {
                self.first_job_left_out.get_or_insert(index);
                return;
            }
            // Of several alike that backfill skips, only the first makes a difference to any other job.
            let kind = (&job.partition, job.qos.as_ref());
            if !self.backfill_looks_at(job) && !self.skipped_kinds.insert(kind) {
                return;
            }
        }
        self.latest_plan = None;
        let position = self.schedule.add_to_queue(index);
        let waiting = WaitingJob {
            index,
            job,
            position,
            may_claim: self.may_claim(job),
        };
        let mut tasks = self.tasks_to_plan(job);
        let is_planned_anyway = published.is_some() && self.parameters.assoc_limit_stop;
        if let Some(start) = published {
            self.count_test(waiting);
            self.claim_nodes(waiting, &start, job.time_limit, true);
            tasks = tasks.saturating_sub(1);
        } else if is_held_back && self.backfill_looks_at(job) {
            self.count_test(waiting);
        }
        if !is_held_back || is_planned_anyway {
            self.place_tasks(waiting, tasks);
        }
        let withholds_nodes = self.withholds_nodes(waiting);
        self.schedule.entry(position).withholds_nodes = withholds_nodes;
        if !is_held_back {
            self.claim_in_other_partitions(waiting);
        }
    }

    /// Backfill plans a job in each of its partitions, and every plan claims nodes. Slurm publishes
    /// only the earliest, which is in the schedule already.
    fn claim_in_other_partitions(&mut self, waiting: WaitingJob<'a>) {
        let job = waiting.job;
        let is_planned_once = self.parameters.bf_one_resv_per_job || job.partitions().count() == 1;
        if is_planned_once || !waiting.may_claim || job.count() > 1 || self.is_exhausted() {
            return;
        }
        let Some(first_plan) = self.latest_plan.take() else {
            return;
        };
        let mut evaluations = self.evaluations_of(waiting);
        evaluations.sort_by_key(|evaluation| {
            Reverse(
                evaluation
                    .partition()
                    .map(|partition| partition.priority_tier),
            )
        });
        let has_first_plan = |evaluation: &Evaluation| {
            let nodes = self.cluster.nodes_of(evaluation.partition);
            first_plan
                .nodes
                .iter()
                .all(|node| nodes.binary_search(node).is_ok())
        };
        let Some(planned) = evaluations.iter().position(has_first_plan) else {
            return;
        };
        evaluations.remove(planned);

        for evaluation in evaluations {
            self.spend_effort_on(&evaluation);
            let Some(start) = evaluation.earliest_start(&self.schedule) else {
                continue;
            };
            // An earlier start than the first plan's shows that something unseen keeps the job from it.
            if start.at < first_plan.at {
                continue;
            }
            let position = self.schedule.add_to_queue(waiting.index);
            let withholds_nodes = self.schedule.entry(waiting.position).withholds_nodes;
            let entry = self.schedule.entry(position);
            entry.partition = evaluation.partition;
            entry.withholds_nodes = withholds_nodes;
            let again = WaitingJob {
                position,
                ..waiting
            };
            let is_binding = self.partition_has_claims_left(job);
            self.claim_nodes(again, &start, Some(evaluation.resolved.time), is_binding);
        }
    }

    fn spend_effort_on(&mut self, evaluation: &Evaluation) {
        let effort = self.cluster.nodes_of(evaluation.partition).len() + 1;
        self.effort_left = self.effort_left.saturating_sub(effort);
    }

    /// A job that waits for a limit or a license claims no nodes, unless `assoc_limit_stop` or
    /// `bf_licenses` is set. It does count against `bf_max_job_user` and its kin.
    fn bears_on_others_while_at_limit(&self, job: &Job) -> bool {
        let has_quotas = self.backfill_counts.is_some();
        match LimitStage::of_reason(job.reason_code()) {
            // `_attempt_backfill` does not check a partition's list of accounts, so it plans such a job too.
            None => has_wrong_account(job) && job.planned_nodes.is_some(),
            Some(LimitStage::BeforeSelection) => self.parameters.assoc_limit_stop,
            Some(LimitStage::AfterSelection) => self.parameters.assoc_limit_stop || has_quotas,
            Some(LimitStage::Licenses) => self.parameters.bf_licenses || has_quotas,
        }
    }

    fn is_exhausted(&self) -> bool {
        self.effort_left == 0 || self.tests_left == 0
    }

    fn backfill_looks_at(&self, job: &'a Job) -> bool {
        let Some(counts) = &self.backfill_counts else {
            return true;
        };
        let mut partitions = self.cluster.partitions_of(job);
        partitions.any(|partition| counts.has_room_for(Candidacy::of_job(job, partition)))
    }

    fn count_test(&mut self, waiting: WaitingJob<'a>) {
        self.tests_left = self.tests_left.saturating_sub(1);
        self.schedule.entry(waiting.position).backfill_tests += 1;
        if let Some(counts) = &mut self.backfill_counts {
            for partition in self.cluster.partitions_of(waiting.job) {
                counts.add(Candidacy::of_job(waiting.job, partition), 1);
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

    fn place_tasks(&mut self, waiting: WaitingJob<'a>, tasks: u64) {
        let mut evaluations = None;
        for _ in 0..tasks {
            if self.is_exhausted() {
                self.first_job_left_out.get_or_insert(waiting.index);
                return;
            }
            if !self.backfill_looks_at(waiting.job) {
                return;
            }
            self.count_test(waiting);
            let evaluations = evaluations.get_or_insert_with(|| self.evaluations_of(waiting));
            if !self.place_one_task(waiting, evaluations) {
                return;
            }
        }
    }

    /// One evaluation for each partition that could start the job.
    fn evaluations_of(&self, waiting: WaitingJob) -> Vec<Evaluation<'a>> {
        let mut evaluations = Vec::new();
        for partition in self.cluster.partitions_of(waiting.job) {
            if let Ok(mut evaluation) =
                Evaluation::of_waiting_job(self.cluster, waiting.index, partition)
                && evaluation.partition_starts_jobs()
            {
                // For the limits whose use is unknown, Slurm's own reason is the better guide.
                evaluation
                    .limits
                    .retain(|limit| limit.used.is_some() || limit.scope == Scope::PerJob);
                if self.parameters.assoc_limit_stop && waiting.job.waits_for_limit() {
                    // Backfill then plans an array's further tasks as if there were no limit.
                    evaluation.limits.clear();
                }
                evaluations.push(evaluation);
            }
        }
        evaluations
    }

    /// Places a task in the partition where it starts first. Returns whether it fits anywhere.
    fn place_one_task(&mut self, waiting: WaitingJob<'a>, evaluations: &[Evaluation]) -> bool {
        for evaluation in evaluations {
            self.spend_effort_on(evaluation);
        }
        let earliest = evaluations
            .iter()
            .filter_map(|evaluation| Some((evaluation, evaluation.earliest_start(&self.schedule)?)))
            .min_by_key(|(_, start)| start.at);
        let Some((evaluation, start)) = earliest else {
            return false;
        };
        if start.at <= self.cluster.now() {
            self.start_in_next_cycle(waiting, evaluation, &start.nodes);
        } else {
            let is_binding = waiting.may_claim && self.partition_has_claims_left(waiting.job);
            self.claim_nodes(waiting, &start, Some(evaluation.resolved.time), is_binding);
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
        let at = self
            .options
            .run_times
            .end(waiting.index, now, Some(evaluation.resolved.time));
        self.schedule.note_start(waiting.index, now);
        self.schedule.entry(waiting.position).tasks_starting += 1;
        for (node, frees) in evaluation.amounts_on(nodes) {
            let end = JobEnd {
                job: waiting.index,
                at,
                frees,
                position: Some(waiting.position),
            };
            self.schedule.add_starting_job(node, end);
        }
    }

    fn claim_nodes(
        &mut self,
        waiting: WaitingJob<'a>,
        start: &Start,
        limit: Option<TimeLimit>,
        is_binding: bool,
    ) {
        self.schedule.note_start(waiting.index, start.at);
        self.latest_plan = Some(start.clone());
        let is_binding = is_binding && start.at < self.schedule.horizon;
        *self
            .claims_by_partition
            .entry(&waiting.job.partition)
            .or_default() += u32::from(is_binding);
        for &node in &start.nodes {
            self.schedule.add_claim(Claim {
                by: Claimant::Job(waiting.index),
                node,
                start: start.at,
                end: self.options.run_times.end(waiting.index, start.at, limit),
                is_binding,
                position: Some(waiting.position),
            });
        }
    }

    /// Whether `bf_job_part_count_reserve` lets one more job claim nodes in the partition of `job`.
    fn partition_has_claims_left(&self, job: &Job) -> bool {
        let claims = *self.claims_by_partition.get(&job.partition).unwrap_or(&0);
        self.parameters
            .bf_job_part_count_reserve
            .is_none_or(|most| most == 0 || claims < most)
    }

    fn terms_of(&self, job: &Job) -> Terms<'a> {
        let partition = self.cluster.partitions_of(job).next();
        Terms::of_job(
            self.cluster,
            job,
            partition.map(|index| self.cluster.partition(index)),
        )
    }

    /// Whether backfill sets nodes aside for `job`.
    fn may_claim(&self, job: &Job) -> bool {
        if self.options.trust_published_starts && job.planned_nodes.is_some() {
            return true;
        }
        self.has_standing(job)
            && !self.terms_of(job).has_flag("NoReserve")
            && !self.backfill_passed_over(job)
    }

    /// Whether `job` has the age and the priority that `bf_min_age_reserve` and `bf_min_prio_reserve` ask for.
    fn has_standing(&self, job: &Job) -> bool {
        let Some(settings) = &self.cluster.snapshot.settings else {
            return true;
        };
        let waited = job
            .eligible
            .or(job.submitted)
            .map(|since| self.cluster.now().since(since).max(0));
        let least_wait = i64::from(self.parameters.bf_min_age_reserve.unwrap_or(0));
        waited.is_none_or(|waited| waited >= least_wait)
            && job.priority >= self.terms_of(job).min_priority_to_reserve(settings)
    }

    /// Whether Slurm's backfill has had its chance to plan `job`, and has set no nodes aside for it.
    fn backfill_passed_over(&self, job: &Job) -> bool {
        // No job has planned nodes at the start of a backfill cycle, or after a restart of slurmctld.
        let Some(newest_planned) = self.newest_planned else {
            return false;
        };
        let is_older_than_a_planned_job = job
            .submitted
            .is_some_and(|submitted| submitted < newest_planned);
        self.options.trust_published_starts && (job.start.is_some() || is_older_than_a_planned_job)
    }

    /// Whether the main scheduler stops at the job in its partition. This follows `_schedule`.
    fn withholds_nodes(&mut self, waiting: WaitingJob) -> bool {
        let job = waiting.job;
        let has_tasks_left =
            u64::from(self.schedule.entry(waiting.position).tasks_starting) < job.count();
        let stops_scheduler = match LimitStage::of_reason(job.reason_code()) {
            // A job that may not use the partition, or whose nodes are down or reserved, is passed by.
            None => !has_wrong_account(job) && job.reason_code() != "ReqNodeNotAvail",
            Some(LimitStage::BeforeSelection | LimitStage::AfterSelection) => {
                self.parameters.assoc_limit_stop
            }
            Some(LimitStage::Licenses) => self.parameters.bf_licenses,
        };
        has_tasks_left && stops_scheduler && self.has_standing(job)
    }
}

/// Whether the partition may not be for the job's account. Later releases say `PartitionConfig`.
fn has_wrong_account(job: &Job) -> bool {
    matches!(job.reason_code(), "AccountNotAllowed" | "PartitionConfig")
}
