//! Places a waiting job, or the tasks of an array, as far as Slurm has not published where they go.

use super::{
    standing::is_wrong_account,
    state::{Simulation, WaitingJob},
};
use crate::{
    model::{Job, SlurmVersion},
    scheduling::{
        evaluation::{Evaluation, StartBounds},
        schedule::Start,
    },
};

/// Under `assoc_limit_stop`, `_attempt_backfill` plans a task that has room but is at a limit this far ahead.
const SECONDS_PUT_OFF_AT_LIMIT: i64 = 500;

impl<'a> Simulation<'a> {
    /// Adds the tasks of the job that backfill plans. Slurm has published the plan `published`.
    pub(super) fn place_tasks(&mut self, waiting: WaitingJob<'a>, published: Option<Start>) {
        let job = waiting.job;
        let mut tasks = self.tasks_to_plan(job);
        if let Some(start) = &published
            && tasks == 1
        {
            self.claim_as_published(waiting, start);
            return;
        }
        let evaluations = if self.is_exhausted() {
            Vec::new()
        } else {
            self.evaluations_to_plan(waiting)
        };
        let mut first_room = Vec::new();
        if tasks > 1 && waiting.may_claim && self.options.trust_published_starts {
            for evaluation in &evaluations {
                self.spend_effort_on(evaluation);
                first_room.extend(evaluation.first_room_by_node(&self.schedule));
            }
        }

        let mut bounds = StartBounds {
            not_before: self.cluster.now(),
            nodes: None,
        };
        if self.parameters.assoc_limit_stop && job.waits_for_limit() {
            bounds.not_before = bounds.not_before.plus(SECONDS_PUT_OFF_AT_LIMIT);
        } else if job.partitions().count() == 1 && is_wrong_account(job.reason_code()) {
            // Backfill cannot start such a task, but keeps nodes for it. Planned a second ahead, it
            // is a claim, which counts against no limit.
            bounds.not_before = bounds.not_before.plus(1);
        }
        let allowed = self
            .tests_allowed_for(job)
            .min(self.claims_allowed_for(job));
        let tasks_with_claims = tasks.min(allowed.into());
        let mut nodes_of_last = None;
        if let Some(start) = &published {
            // Slurm shows the nodes of the last task that it has planned. From 23.02,
            // `_attempt_backfill` puts the start of the first task with them.
            let version = SlurmVersion::reported_by(&self.cluster.snapshot);
            let shows_two_tasks = version >= Some(SlurmVersion::V23_02) && tasks_with_claims > 1;
            if shows_two_tasks && !self.is_exhausted() {
                bounds.not_before = start.at;
                nodes_of_last = Some(start.nodes.as_slice());
            } else {
                self.claim_as_published(waiting, start);
                tasks = tasks.saturating_sub(1);
            }
        }
        for task in 1..=tasks {
            bounds.nodes = if task == tasks_with_claims {
                nodes_of_last
            } else {
                None
            };
            if !self.place_one_task(waiting, &evaluations, bounds) {
                break;
            }
        }
        if let Some(start) = &published
            && self.schedule.start_of(waiting.index).is_none()
        {
            self.claim_as_published(waiting, start);
        }

        let periods = &self.schedule.entry(waiting.position).binding_periods;
        let starts = periods.iter().map(|period| period.start);
        if let (Some(first), Some(last)) = (starts.clone().min(), starts.max()) {
            self.add_possible_claims(waiting, &first_room, first..last);
        }
    }

    fn claim_as_published(&mut self, waiting: WaitingJob<'a>, start: &Start) {
        self.count_test(waiting);
        self.claim_nodes(waiting, start, None, waiting.job.time_limit, true);
    }

    pub(super) fn claim_as_simulated(
        &mut self,
        waiting: WaitingJob<'a>,
        evaluation: &Evaluation,
        start: &Start,
    ) {
        let partition = evaluation.partition;
        let is_binding = waiting.may_claim && self.claims_allowed_in(partition) > 0;
        let limit = Some(evaluation.resolved.time);
        self.claim_nodes(waiting, start, partition, limit, is_binding);
    }

    /// How many more tasks of the job its array's throttle lets run, but at least one.
    fn left_of_throttle(&self, job: &Job) -> u32 {
        self.cluster.left_of_throttle(job).max(1)
    }

    /// Backfill plans at most `bf_max_job_array_resv` tasks of an array. From 23.02,
    /// `_attempt_backfill` also plans no more than the throttle lets run.
    fn tasks_to_plan(&self, job: &Job) -> u64 {
        let mut most = self.backfill.max_array_tasks;
        if SlurmVersion::of(&self.cluster.snapshot) >= SlurmVersion::V23_02 {
            most = most.min(self.left_of_throttle(job));
        }
        job.count().min(most.max(1).into())
    }

    /// Places a task in the partition where it starts first. Returns whether another may follow.
    fn place_one_task(
        &mut self,
        waiting: WaitingJob<'a>,
        evaluations: &[Evaluation],
        bounds: StartBounds,
    ) -> bool {
        if self.is_exhausted() {
            self.first_job_left_out.get_or_insert(waiting.index);
            return false;
        }
        if !self.backfill_looks_at(waiting.job) {
            return false;
        }
        // Backfill leaves an array at the first task that neither starts nor gets a claim. The tasks
        // after that one are placed here only to forecast.
        let entry = self.schedule.entry(waiting.position);
        let tasks_served = entry.tasks_starting as usize + entry.binding_periods.len();
        if tasks_served >= entry.backfill_tests as usize {
            self.count_test(waiting);
        }
        let mut plans = Vec::new();
        for evaluation in evaluations {
            self.spend_effort_on(evaluation);
            if let Some(start) = evaluation.earliest_start_within(&self.schedule, bounds) {
                plans.push((evaluation, start));
            }
        }
        let Some((evaluation, start)) = plans.into_iter().min_by_key(|(_, start)| start.at) else {
            return false;
        };
        if start.at > self.cluster.now() {
            self.claim_as_simulated(waiting, evaluation, &start);
            return true;
        }
        self.start_in_next_cycle(waiting, evaluation, &start.nodes);
        let tasks_starting = self.schedule.entry(waiting.position).tasks_starting;
        tasks_starting < self.left_of_throttle(waiting.job)
    }
}
