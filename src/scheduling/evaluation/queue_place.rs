//! The job's place in the queue, and what follows from it.

use super::job::{Applicant, Evaluation};
use crate::{
    model::{Job, Time, Tres},
    scheduling::{
        outcome::Verdict,
        policy::{self, JobSize, Rank, Terms, preemption::Preemptor},
        schedule::{Ahead, BackfillCounts, Candidacy, Schedule, ScheduleView},
    },
};

/// By how much a known priority may be off: a hundredth, since the others' rise as they wait.
fn priority_margin(priority: u32) -> u32 {
    priority / 100
}

impl<'a> Evaluation<'a> {
    /// The job's priority. `None` if that is unknown, as it is under `priority/basic`.
    pub fn priority(&self) -> Option<u32> {
        let priority = match self.applicant {
            Applicant::Viewer => {
                self.priority_of_new_job(&self.terms)? - f64::from(self.request.nice)
            }
            Applicant::Queued(index) => {
                let job = self.cluster.job(index);
                f64::from(job.priority) + self.priority_gained_by_update(job).unwrap_or(0.0)
            }
        };
        Some((priority as u32).max(1))
    }

    fn size(&self) -> JobSize {
        let mut tres = self.charge_on(&self.first_candidates()).tres;
        // The priority is set before any cores are chosen, so the CPUs are those asked for.
        tres.0.insert(Tres::CPU.into(), self.resolved.cpus_asked());
        JobSize {
            tres,
            time: self.resolved.time,
        }
    }

    fn priority_of_new_job(&self, terms: &Terms) -> Option<f64> {
        self.cluster
            .snapshot
            .settings
            .as_ref()?
            .multifactor
            .as_ref()?;
        policy::priority(self.cluster, terms, self.partition()?, &self.size())
    }

    /// What a job in the queue gains or loses by this size, account, QOS and partition.
    /// `_update_job` sets its priority anew.
    fn priority_gained_by_update(&self, job: &Job) -> Option<f64> {
        if self.is_as_queued && job.partitions().count() == 1 {
            return None;
        }
        let shown_for = policy::places_of(self.cluster, job).pop()?.partition;
        let old_partition = self.cluster.partition(shown_for);
        let old_terms = Terms::of_job(self.cluster, job, Some(old_partition));
        let old_size = if self.is_as_queued || job.tres.is_none() {
            self.size()
        } else {
            JobSize::of_waiting_job(job)
        };
        let old = policy::priority(self.cluster, &old_terms, old_partition, &old_size)?;
        Some(self.priority_of_new_job(&self.terms)? - old)
    }

    /// The job's rank. A job of unknown priority is taken to come last in its tier.
    pub fn rank(&self) -> Rank<'a> {
        let queued = match self.applicant {
            Applicant::Viewer => None,
            Applicant::Queued(index) => Some(self.cluster.job(index)),
        };
        Rank {
            qos: self.terms.qos,
            has_reservation: self.request.reservation.is_some(),
            tier: self
                .partition()
                .map_or(0, |partition| partition.priority_tier),
            priority: self.priority().unwrap_or(0),
            submitted: queued.and_then(|job| job.submitted).unwrap_or(Time::NEVER),
            id: queued.map_or(u32::MAX, Job::family_id),
        }
    }

    /// The jobs in `schedule` that go before a job of `rank`.
    pub fn jobs_ahead_of(&self, rank: Rank, schedule: &Schedule) -> Ahead {
        let goes_first = schedule.queue().iter().map(|entry| {
            let is_this_job = self.applicant == Applicant::Queued(entry.job);
            let mut other = Rank::of_job(self.cluster, self.cluster.job(entry.job));
            if let Some(place) = entry.place {
                other.tier = place.tier;
                other.priority = place.priority;
            }
            !is_this_job && other.goes_before(&rank, self.cluster)
        });
        Ahead::Those(goes_first.collect())
    }

    /// The jobs in `schedule` that go before this one.
    pub fn jobs_ahead(&self, schedule: &Schedule) -> Ahead {
        let mut rank = self.rank();
        if self.applicant == Applicant::Viewer && self.has_basic_priority() {
            rank.priority = self.next_basic_priority(schedule);
        }
        self.jobs_ahead_of(rank, schedule)
    }

    /// The jobs in `schedule` that go before this one, or would if its priority were a little lower.
    pub fn jobs_possibly_ahead(&self, schedule: &Schedule) -> Ahead {
        if self.has_basic_priority() {
            return self.jobs_ahead(schedule);
        }
        let mut rank = self.rank();
        rank.priority -= priority_margin(rank.priority);
        self.jobs_ahead_of(rank, schedule)
    }

    fn has_basic_priority(&self) -> bool {
        let settings = self.cluster.snapshot.settings.as_ref();
        settings.is_some_and(|settings| settings.has_basic_priority())
    }

    /// Under `priority/basic`, `set_job_prio` gives each job less than the one before, and then
    /// takes off its `--nice`. A new job thus passes only jobs that are nicer.
    fn next_basic_priority(&self, schedule: &Schedule) -> u32 {
        let jobs = schedule
            .queue()
            .iter()
            .map(|entry| self.cluster.job(entry.job));
        let lowest = jobs
            .map(|job| i64::from(job.priority) + i64::from(job.nice()))
            .min();
        let priority = lowest.unwrap_or(0) - 1 - i64::from(self.request.nice);
        u32::try_from(priority.max(0)).unwrap_or(u32::MAX)
    }

    /// Whether the job's `verdict` would be another with a priority that it may well get.
    pub fn hinges_on_priority(&self, schedule: &Schedule, verdict: Verdict) -> bool {
        if self.has_basic_priority() {
            return false;
        }
        let starts_now = verdict == Verdict::Now;
        let priority = match self.priority() {
            Some(priority) if starts_now => priority - priority_margin(priority),
            Some(priority) => priority.saturating_add(priority_margin(priority)),
            None if starts_now => return false,
            None => u32::MAX,
        };
        let ahead = self.jobs_ahead_of(
            Rank {
                priority,
                ..self.rank()
            },
            schedule,
        );
        self.starts_now(schedule, &ahead).is_some() != starts_now
    }

    /// What `schedule` leaves to the job behind the jobs `ahead`, if it preempts nobody.
    pub(super) fn view<'s>(&'s self, schedule: &'s Schedule, ahead: &'s Ahead) -> ScheduleView<'s> {
        ScheduleView {
            cluster: self.cluster,
            schedule,
            ahead,
            reservation: self.reservation_name(),
            preemptor: None,
            heeds_possible_claims: false,
        }
    }

    pub fn preemptor(&self) -> Option<Preemptor<'a>> {
        Preemptor::new(
            self.cluster,
            &self.terms,
            self.partition?,
            self.priority().unwrap_or(0),
        )
    }

    /// Whose job this is and where it waits, as backfill counts jobs.
    pub fn candidacy(&self) -> Candidacy<'_> {
        Candidacy {
            user: self.terms.user.as_ref(),
            account: self.terms.account.as_ref(),
            partition: self.partition,
        }
    }

    /// Whether backfill tries to start the job now. If it does not, only the main scheduler can.
    pub(super) fn is_seen_by_backfill(&self, schedule: ScheduleView) -> bool {
        // `_attempt_backfill` passes over a job that lacks licenses, even if it could preempt for them.
        self.cluster.snapshot.backfill().is_some()
            && self.license_victims.is_empty()
            && !self.has_blocked_qos(schedule)
            && self.is_within_backfill_quotas(schedule)
    }

    fn has_blocked_qos(&self, schedule: ScheduleView) -> bool {
        let mut blocked = schedule
            .entries_ahead()
            .filter_map(|entry| entry.blocks_qos.as_ref());
        blocked.any(|name| {
            let own = self.terms.qos_in_order();
            own.iter().any(|qos| qos.name == *name)
        })
    }

    fn is_within_backfill_quotas(&self, schedule: ScheduleView) -> bool {
        let Some(mut counts) = BackfillCounts::new(self.cluster) else {
            return true;
        };
        for entry in schedule.entries_ahead() {
            if let Some(partition) = entry.partition(self.cluster) {
                let job = Candidacy::of_job(self.cluster.job(entry.job), partition);
                counts.add(job, entry.backfill_tests);
            }
        }
        counts.room_for(self.candidacy()) > 0
    }
}
