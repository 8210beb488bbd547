//! A waiting job that lists several partitions. Both schedulers try it in each, at the place in the
//! queue that it has there (`build_job_queue`).

use super::state::{Simulation, WaitingJob};
use crate::scheduling::{
    evaluation::Evaluation,
    policy::{self, PartitionPlace},
    schedule::{MainScheduler, Start},
};

impl<'a> Simulation<'a> {
    /// Gives the job's entry to the partition that its plan is in, and adds an entry for each other one.
    pub(super) fn add_other_partitions(&mut self, waiting: WaitingJob<'a>) {
        if waiting.job.partitions().count() < 2 {
            return;
        }
        let mut places = policy::places_of(self.cluster, waiting.job);
        if places.is_empty() {
            return;
        }
        let first_plan = self.latest_plan.take();
        let has_first_plan = |place: &PartitionPlace| match (&first_plan, self.starts_in) {
            (Some(plan), _) => self.is_within(plan, place.partition),
            (None, Some(partition)) => place.partition == partition,
            (None, None) => true,
        };
        let evaluations = if self.is_exhausted() {
            Vec::new()
        } else {
            self.evaluations_to_plan(waiting)
        };
        let evaluation_in = |place: &PartitionPlace| {
            let mut all = evaluations.iter();
            all.find(|evaluation| evaluation.partition == Some(place.partition))
        };
        let is_open = |place: &PartitionPlace| {
            evaluation_in(place).is_some_and(|job| !job.is_over_a_limit(&self.schedule))
        };
        let open: Vec<PartitionPlace> = places.iter().copied().filter(is_open).collect();
        let is_home = |place: &PartitionPlace| has_first_plan(place) && open.contains(place);
        let home = places.iter().position(is_home);
        let home = home.or_else(|| places.iter().position(has_first_plan));
        let home = places.remove(home.unwrap_or(0));
        self.schedule.entry(waiting.position).place = Some(home);

        // If no partition is known to be closed to the job, Slurm's reason may hold in any of them.
        let reason_is_explained = places.iter().any(|place| !open.contains(place));
        let is_held_back = !waiting.job.is_planned_by_backfill() && !reason_is_explained;
        for place in places {
            let first = self.schedule.entry(waiting.position).clone();
            let again = WaitingJob {
                position: self.schedule.add_to_queue(waiting.index),
                ..waiting
            };
            let is_tried = open.contains(&place) && !is_held_back;
            let entry = self.schedule.entry(again.position);
            entry.place = Some(place);
            entry.backfill_tests = first.backfill_tests.min(1);
            entry.main_scheduler = if is_tried || evaluations.is_empty() {
                first.main_scheduler
            } else {
                MainScheduler::GoesOn
            };
            if is_tried && let (Some(evaluation), Some(plan)) = (evaluation_in(&place), &first_plan)
            {
                self.plan_again(again, evaluation, plan);
            }
        }
    }

    /// Backfill plans a job in each of its partitions, and every plan claims nodes. Slurm publishes
    /// only the earliest, which is `first_plan`.
    fn plan_again(&mut self, waiting: WaitingJob<'a>, evaluation: &Evaluation, first_plan: &Start) {
        let job = waiting.job;
        if self.parameters.bf_one_resv_per_job || !waiting.may_claim || job.count() > 1 {
            return;
        }
        self.spend_effort_on(evaluation);
        let Some(start) = evaluation.earliest_start(&self.schedule) else {
            return;
        };
        let first_room = evaluation.first_room_by_node(&self.schedule);
        self.add_possible_claims(
            waiting,
            &first_room,
            first_plan.at..start.at.max(first_plan.at),
        );
        // An earlier start than the first plan's shows that something unseen keeps the job from it.
        if start.at >= first_plan.at {
            self.claim_as_simulated(waiting, evaluation, &start);
        }
    }
}
