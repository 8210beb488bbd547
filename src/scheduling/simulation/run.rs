//! Goes through the queue, and adds each waiting job that bears on the others to the schedule.

use super::state::{Simulation, WaitingJob};
use crate::{
    cluster::{Cluster, JobIndex},
    model::Job,
    scheduling::{
        plan::{Plan, SimulationOptions},
        schedule::Start,
    },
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

impl Simulation<'_> {
    /// Takes one row of the queue, which for an array is several tasks.
    fn add(&mut self, index: JobIndex) {
        let job = self.cluster.job(index);
        let published = self.published_start(job);
        // The reason of a job in several partitions is that of any one of them.
        let is_planned_elsewhere = published.is_some() && job.partitions().count() > 1;
        let is_held_back = !job.is_planned_by_backfill() && !is_planned_elsewhere;
        if is_held_back && !self.bears_on_others_while_at_limit(job) {
            return;
        }
        if published.is_none() {
            if self.is_exhausted() {
                self.first_job_left_out.get_or_insert(index);
                return;
            }
            // Of several alike that backfill skips, only the first makes a difference to any other job.
            let kind = (&job.partition, job.qos.as_ref());
            let is_skipped = !self.backfill_looks_at(job);
            if is_skipped && !is_held_back && !self.skipped_kinds.insert(kind) {
                return;
            }
            if is_skipped && is_held_back && !self.stops_at_limits() {
                return;
            }
        }
        self.latest_plan = None;
        self.starts_in = None;
        let waiting = WaitingJob {
            index,
            job,
            position: self.schedule.add_to_queue(index),
            may_claim: self.may_claim(job),
        };
        self.note_blocked_qos(waiting);
        if !is_held_back || published.is_some() {
            self.place_tasks(waiting, published);
        } else if self.backfill_looks_at(job) {
            self.count_test(waiting);
        }
        let reason = if is_planned_elsewhere && !self.stops_at_limits() {
            "Resources"
        } else {
            job.reason_code()
        };
        let main_scheduler = self.main_scheduler_at(waiting, reason);
        self.schedule.entry(waiting.position).main_scheduler = main_scheduler;
        self.add_other_partitions(waiting);
    }

    /// Whether a job that waits for a limit or a license can hold back the main scheduler.
    fn stops_at_limits(&self) -> bool {
        self.parameters.assoc_limit_stop || self.parameters.bf_licenses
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
}
