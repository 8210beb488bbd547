//! What the simulation keeps track of, and the ways in which it adds to the schedule.

use std::{
    collections::{HashMap, HashSet},
    ops::Range,
};

use crate::{
    cluster::{Cluster, JobIndex, NodeIndex, PartitionIndex},
    model::{Backfill, Job, Name, SchedulerParameters, Time, TimeLimit},
    scheduling::{
        evaluation::Evaluation,
        plan::SimulationOptions,
        policy::{self, Owner, Scope},
        schedule::{
            BackfillCounts, Candidacy, Claim, Claimant, JobEnd, QueuePosition, Schedule, Start,
        },
    },
};

#[derive(Clone, Copy)]
pub(super) struct WaitingJob<'a> {
    pub index: JobIndex,
    pub job: &'a Job,
    pub position: QueuePosition,
    /// Whether the claims of the tasks that the simulation places keep other jobs off their nodes.
    pub may_claim: bool,
}

/// A simulation under way.
pub(super) struct Simulation<'a> {
    pub cluster: &'a Cluster,
    pub options: SimulationOptions<'a>,
    pub backfill: Backfill,
    pub parameters: SchedulerParameters,
    pub schedule: Schedule,
    pub first_job_left_out: Option<JobIndex>,
    effort_left: usize,
    /// What is left of `bf_max_job_test`.
    tests_left: u64,
    pub backfill_counts: Option<BackfillCounts<'a>>,
    /// How many tasks have a claim, by the partition that it is in. This is kept only under
    /// `bf_job_part_count_reserve`.
    claims_by_partition: HashMap<PartitionIndex, u32>,
    /// The partitions and QOS of the jobs that backfill skips and that are in the schedule's queue.
    pub skipped_kinds: HashSet<(&'a Name, Option<&'a Name>)>,
    /// When the newest job that Slurm has planned was submitted. `None` if it has planned none.
    pub newest_planned: Option<Time>,
    /// The last claim of the job that is being added.
    pub latest_plan: Option<Start>,
    /// The partition in which the job that is being added starts in the next cycle, if it does.
    pub starts_in: Option<PartitionIndex>,
}

impl<'a> Simulation<'a> {
    pub(super) fn new(cluster: &'a Cluster, options: SimulationOptions<'a>) -> Self {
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
            starts_in: None,
            newest_planned,
        }
    }

    pub(super) fn spend_effort_on(&mut self, evaluation: &Evaluation) {
        let effort = self.cluster.nodes_of(evaluation.partition).len() + 1;
        self.effort_left = self.effort_left.saturating_sub(effort);
    }

    pub(super) fn is_exhausted(&self) -> bool {
        self.effort_left == 0 || self.tests_left == 0
    }

    pub(super) fn backfill_looks_at(&self, job: &'a Job) -> bool {
        self.tests_allowed_for(job) > 0
    }

    /// How many more tasks of `job` backfill looks at under `bf_max_job_user` and its kin.
    pub(super) fn tests_allowed_for(&self, job: &'a Job) -> u32 {
        let Some(counts) = &self.backfill_counts else {
            return u32::MAX;
        };
        let partitions = self.cluster.partitions_of(job);
        let in_each =
            partitions.map(|partition| counts.room_for(Candidacy::of_job(job, partition)));
        in_each.max().unwrap_or(0)
    }

    pub(super) fn count_test(&mut self, waiting: WaitingJob<'a>) {
        self.tests_left = self.tests_left.saturating_sub(1);
        self.schedule.entry(waiting.position).backfill_tests += 1;
        if let Some(counts) = &mut self.backfill_counts {
            for partition in self.cluster.partitions_of(waiting.job) {
                counts.add(Candidacy::of_job(waiting.job, partition), 1);
            }
        }
    }

    /// The partitions of `job`, in the order in which the schedulers try them.
    pub(super) fn partitions_in_order(&self, job: &Job) -> Vec<PartitionIndex> {
        if job.partitions().count() < 2 {
            return self.cluster.partitions_of(job).collect();
        }
        let places = policy::places_of(self.cluster, job);
        places.iter().map(|place| place.partition).collect()
    }

    /// Whether `partition` has every node of `plan`.
    pub(super) fn is_within(&self, plan: &Start, partition: PartitionIndex) -> bool {
        let mut nodes = plan.nodes.iter();
        nodes.all(|&node| self.cluster.is_in_partition(node, partition))
    }

    /// One evaluation for each partition that could start the job.
    pub(super) fn evaluations_of(&self, waiting: WaitingJob) -> Vec<Evaluation<'a>> {
        let lists_several = waiting.job.partitions().count() > 1;
        let mut evaluations = Vec::new();
        for partition in self.partitions_in_order(waiting.job) {
            if let Ok(mut evaluation) =
                Evaluation::of_waiting_job(self.cluster, waiting.index, partition)
                && evaluation.partition_starts_jobs()
                && (!lists_several || evaluation.is_admitted())
            {
                // For the limits whose use is unknown, Slurm's own reason is the better guide.
                evaluation
                    .limits
                    .retain(|limit| limit.used.is_some() || limit.scope == Scope::PerJob);
                evaluations.push(evaluation);
            }
        }
        evaluations
    }

    /// Like [`Self::evaluations_of`], without the limits that backfill plans a job in spite of.
    pub(super) fn evaluations_to_plan(&self, waiting: WaitingJob) -> Vec<Evaluation<'a>> {
        let mut evaluations = self.evaluations_of(waiting);
        let is_planned = waiting.job.planned_nodes.is_some();
        for evaluation in &mut evaluations {
            evaluation.limits.retain(|limit| {
                let is_ignored = match limit.owner {
                    Owner::License(_) => self.parameters.bf_licenses,
                    _ => self.parameters.assoc_limit_stop,
                };
                !(is_planned && is_ignored)
            });
        }
        evaluations
    }

    /// A job that fits now takes only what it asked for, and leaves the rest of its nodes free.
    pub(super) fn start_in_next_cycle(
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
        self.starts_in = self.starts_in.or(evaluation.partition);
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

    /// `partition` is `None` for a plan that Slurm has published, which does not name it.
    pub(super) fn claim_nodes(
        &mut self,
        waiting: WaitingJob<'a>,
        start: &Start,
        partition: Option<PartitionIndex>,
        limit: Option<TimeLimit>,
        is_binding: bool,
    ) {
        self.schedule.note_start(waiting.index, start.at);
        self.latest_plan = Some(start.clone());
        let is_binding = is_binding && start.at < self.schedule.horizon;
        if is_binding
            && self.most_claims_in_a_partition().is_some()
            && let Some(partition) =
                partition.or_else(|| self.likely_partition_of_plan(waiting.job, start))
        {
            *self.claims_by_partition.entry(partition).or_default() += 1;
        }
        let end = self.options.run_times.end(waiting.index, start.at, limit);
        if is_binding {
            let entry = self.schedule.entry(waiting.position);
            entry.binding_periods.push(start.at..end);
        }
        for &node in &start.nodes {
            self.schedule.add_claim(Claim {
                by: Claimant::Job(waiting.index),
                node,
                start: start.at,
                end,
                is_binding,
                position: Some(waiting.position),
            });
        }
    }

    /// Notes where else backfill may have put a plan of the job that it does not publish. The
    /// simulation's own starts span `simulated`. `_will_run_test` frees running jobs in batches that
    /// double in length, so it may take any node that has room within twice that wait.
    pub(super) fn add_possible_claims(
        &mut self,
        waiting: WaitingJob,
        first_room: &[(NodeIndex, Time)],
        simulated: Range<Time>,
    ) {
        let longest_wait = simulated.end.since(self.cluster.now());
        let latest = simulated.end.plus(longest_wait).min(self.schedule.horizon);
        for &(node, at) in first_room {
            let start = at.max(simulated.start);
            if start <= latest {
                self.schedule.add_possible_claim(Claim {
                    by: Claimant::Job(waiting.index),
                    node,
                    start,
                    end: Time::NEVER,
                    is_binding: true,
                    position: Some(waiting.position),
                });
            }
        }
    }

    /// The first partition of `job` that has the nodes of `plan`.
    fn likely_partition_of_plan(&self, job: &Job, plan: &Start) -> Option<PartitionIndex> {
        let mut partitions = self.partitions_in_order(job).into_iter();
        partitions.find(|&partition| self.is_within(plan, partition))
    }

    fn most_claims_in_a_partition(&self) -> Option<u32> {
        let most = self.parameters.bf_job_part_count_reserve;
        most.filter(|&most| most > 0)
    }

    /// How many more jobs `bf_job_part_count_reserve` lets claim nodes in `partition`.
    pub(super) fn claims_allowed_in(&self, partition: Option<PartitionIndex>) -> u32 {
        let Some(most) = self.most_claims_in_a_partition() else {
            return u32::MAX;
        };
        let claims = partition.and_then(|partition| self.claims_by_partition.get(&partition));
        most.saturating_sub(*claims.unwrap_or(&0))
    }

    /// Like [`Self::claims_allowed_in`], for the partition of `job` that allows most.
    pub(super) fn claims_allowed_for(&self, job: &Job) -> u32 {
        let partitions = self.cluster.partitions_of(job);
        let in_each = partitions.map(|partition| self.claims_allowed_in(Some(partition)));
        in_each.max().unwrap_or(0)
    }
}
