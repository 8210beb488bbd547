//! What the two schedulers do for a waiting job that they cannot start.

use super::state::{Simulation, WaitingJob};
use crate::{
    model::{Job, reason},
    scheduling::{
        policy::{LimitStage, Terms},
        schedule::MainScheduler,
    },
};

impl<'a> Simulation<'a> {
    /// A job that waits for a limit or a license claims no nodes, unless `assoc_limit_stop` or
    /// `bf_licenses` is set. It does count against `bf_max_job_user` and its kin.
    pub(super) fn bears_on_others_while_at_limit(&self, job: &Job) -> bool {
        let has_quotas = self.backfill_counts.is_some();
        match LimitStage::of_reason(job.reason_code()) {
            // `_attempt_backfill` does not check a partition's list of accounts, so it plans such a job too.
            None => is_wrong_account(job.reason_code()) && job.planned_nodes.is_some(),
            Some(LimitStage::BeforeSelection) => self.parameters.assoc_limit_stop,
            Some(LimitStage::AfterSelection) => self.parameters.assoc_limit_stop || has_quotas,
            Some(LimitStage::Licenses) => self.parameters.bf_licenses || has_quotas,
        }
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
    pub(super) fn may_claim(&self, job: &Job) -> bool {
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

    /// What the main scheduler does at a job whose reason is `code`. This follows `_schedule`.
    pub(super) fn main_scheduler_at(&mut self, waiting: WaitingJob, code: &str) -> MainScheduler {
        let tasks_starting = self.schedule.entry(waiting.position).tasks_starting;
        if u64::from(tasks_starting) >= waiting.job.count() {
            return MainScheduler::GoesOn;
        }
        // A job for which too few nodes are left fails its partition, whatever its age and priority.
        if code == reason::NODES_NOT_AVAILABLE {
            return MainScheduler::WithholdsNodes;
        }
        let fails = match LimitStage::of_reason(code) {
            // A job that may not use the partition, or whose nodes are down or reserved, is passed by.
            None => !is_wrong_account(code) && code != "ReqNodeNotAvail",
            Some(LimitStage::BeforeSelection) => false,
            Some(LimitStage::AfterSelection) => self.parameters.assoc_limit_stop,
            Some(LimitStage::Licenses) if self.parameters.bf_licenses => {
                return MainScheduler::Stops;
            }
            Some(LimitStage::Licenses) => false,
        };
        if fails && self.has_standing(waiting.job) {
            MainScheduler::WithholdsNodes
        } else {
            MainScheduler::GoesOn
        }
    }

    /// Notes the QOS that backfill blocks for the job, if there is one.
    pub(super) fn note_blocked_qos(&mut self, waiting: WaitingJob) {
        if !self.parameters.assoc_limit_stop || !waiting.job.reason_code().starts_with("QOSGrp") {
            return;
        }
        for evaluation in self.evaluations_of(waiting) {
            self.spend_effort_on(&evaluation);
            if let Some(qos) = evaluation.qos_blocked_in_backfill(&self.schedule) {
                self.schedule.entry(waiting.position).blocks_qos = Some(qos);
                return;
            }
        }
    }
}

/// Whether the reason may mean that the partition is not for the job's account. Later releases say
/// `PartitionConfig`.
pub(super) fn is_wrong_account(code: &str) -> bool {
    matches!(code, "AccountNotAllowed" | "PartitionConfig")
}
