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

    /// What a job in the queue gains or loses by moving to this account, QOS and partition.
    fn priority_gained_by_update(&self, job: &Job) -> Option<f64> {
        let is_unchanged = self.terms.qos_name == job.qos
            && self.terms.account == job.account
            && job.is_in(&self.partition()?.name);
        if is_unchanged {
            return None;
        }
        let old_partition = self
            .cluster
            .partition(self.cluster.partitions_of(job).next()?);
        let old_terms = Terms::of_job(self.cluster, job, Some(old_partition));
        let old = policy::priority(self.cluster, &old_terms, old_partition, &self.size())?;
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
            if let Some(partition) = entry.partition {
                other.tier = self.cluster.partition(partition).priority_tier;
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

    fn has_basic_priority(&self) -> bool {
        let settings = self.cluster.snapshot.settings.as_ref();
        settings.and_then(|settings| settings.priority_type.as_deref()) == Some("priority/basic")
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

    /// Whether the job's `verdict` would be another with a priority that it may well get. A known
    /// priority is allowed to be off by a hundredth, since the others' rise as they wait.
    pub fn hinges_on_priority(&self, schedule: &Schedule, verdict: Verdict) -> bool {
        if self.has_basic_priority() {
            return false;
        }
        let starts_now = verdict == Verdict::Now;
        let priority = match self.priority() {
            Some(priority) if starts_now => priority - priority / 100,
            Some(priority) => priority.saturating_add(priority / 100),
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

    /// Whether backfill looks at the job. If it does not, only the main scheduler can start it.
    pub(super) fn is_seen_by_backfill(&self, schedule: ScheduleView) -> bool {
        if self.cluster.snapshot.backfill().is_none() {
            return false;
        }
        let Some(mut counts) = BackfillCounts::new(self.cluster) else {
            return true;
        };
        for entry in schedule.entries_ahead() {
            let job = self.cluster.job(entry.job);
            for partition in self.cluster.partitions_of(job) {
                counts.add(Candidacy::of_job(job, partition), entry.backfill_tests);
            }
        }
        counts.has_room_for(self.candidacy())
    }
}
