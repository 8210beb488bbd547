//! The job against its limits.

use super::job::{Applicant, Evaluation};
use crate::{
    cluster::{Cluster, NodeIndex, PartitionIndex},
    model::{EnforcePartLimits, Name, Per, Request, SlurmVersion, Time, TimeLimit, Tres},
    scheduling::{
        bisection::largest_that_passes,
        outcome::{AtLimit, Fate, Obstacle, Outcome},
        policy::{Breach, Charge, LimitCheck, Measure, Owner},
        request::{PartitionLimits, Rejection, ResolvedRequest, resolve},
        schedule::{Ahead, Schedule, ScheduleView},
    },
};

/// When the nodes that a job is checked on have room for it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Room {
    Now,
    Later,
}

/// What the limits have to say about a job.
pub(super) enum LimitVerdict {
    Within,
    /// The job waits for `obstacle`. It is within all its limits at `clears`, if that is known.
    Waits {
        obstacle: Obstacle,
        clears: Option<Time>,
    },
    Never(Outcome),
}

impl Evaluation<'_> {
    /// Runs `ask` on the check of `charge` against the use of the limits behind the jobs ahead.
    fn with_check<T>(
        &self,
        schedule: ScheduleView,
        charge: &Charge,
        ask: impl FnOnce(&LimitCheck) -> T,
    ) -> T {
        let submits = match self.applicant {
            Applicant::Viewer => self
                .request
                .array
                .as_ref()
                .map_or(1, |array| array.count.into()),
            Applicant::Queued(index) => self.cluster.job(index).count(),
        };
        let starting = schedule.tasks_starting();
        ask(&LimitCheck {
            cluster: self.cluster,
            terms: &self.terms,
            charge,
            submits,
            is_new: self.applicant == Applicant::Viewer,
            starting: &starting,
            licenses_kept: &self.licenses_kept_by_backfill(schedule, charge),
            likely_ends: &schedule.schedule.likely_ends,
        })
    }

    /// What the job counts for on `nodes`. Only a job that gets them now, without preempting, can share
    /// them with the jobs that count against a limit on nodes already (`_get_unique_job_node_cnt`).
    fn charge_at(&self, schedule: ScheduleView, nodes: &[NodeIndex], room: Room) -> Charge {
        let mut charge = self.charge_on(nodes);
        let preempts = nodes
            .iter()
            .any(|&node| schedule.victims(node).next().is_some());
        if room == Room::Later || preempts {
            charge.nodes.clear();
        }
        charge
    }

    /// Whether the job would be within all its limits on `nodes`.
    pub(super) fn is_within_limits(
        &self,
        schedule: ScheduleView,
        nodes: &[NodeIndex],
        room: Room,
    ) -> bool {
        if self.is_below_usage_threshold() {
            return false;
        }
        self.limits.is_empty()
            || self.with_check(schedule, &self.charge_at(schedule, nodes, room), |check| {
                check.breaches(&self.limits).is_empty()
            })
    }

    /// The limit that squeue names for a job with `--gpus` that finds no room, before 23.02. There
    /// `gres_sched_add` leaves all the GPUs of the job's nodes in the count that `select_nodes` checks.
    pub(super) fn reason_by_miscounted_gpus(
        &self,
        schedule: ScheduleView,
        nodes: &[NodeIndex],
    ) -> Option<Name> {
        let job = &self.resolved;
        if job.version >= SlurmVersion::V23_02 || job.job_gpus == 0 || self.limits.is_empty() {
            return None;
        }
        let mut miscounted = job.clone();
        miscounted.job_gpus = nodes
            .iter()
            .map(|&node| self.cluster.node(node).gpu_count())
            .sum();
        for gres in miscounted
            .gres
            .iter_mut()
            .filter(|gres| gres.per == Per::Job)
        {
            gres.count = miscounted.job_gpus;
        }
        let charge = Charge {
            tres: self.tres_on(&miscounted, nodes),
            ..self.charge_at(schedule, nodes, Room::Later)
        };
        let breaches = self.with_check(schedule, &charge, |check| check.breaches(&self.limits));
        Some(breaches.first()?.limit.reason().into())
    }

    /// What the job would count for on `nodes` if Slurm took it for `job`.
    fn tres_on(&self, job: &ResolvedRequest, nodes: &[NodeIndex]) -> Tres {
        let licenses = &self.request.licenses;
        Charge::on_nodes(self.cluster, job, self.partition(), licenses, nodes).tres
    }

    /// The limit that Slurm would name if it tried to start the job on `nodes`.
    pub(super) fn first_breach(
        &self,
        schedule: ScheduleView,
        nodes: &[NodeIndex],
    ) -> Option<Breach> {
        let charge = self.charge_at(schedule, nodes, Room::Now);
        let breaches = self.with_check(schedule, &charge, |check| check.breaches(&self.limits));
        breaches.into_iter().next()
    }

    pub(super) fn is_below_usage_threshold(&self) -> bool {
        self.terms.is_below_usage_threshold(self.cluster) == Some(true)
    }

    /// Whether the job is below its usage threshold, and cannot wait that out: no fair share ever
    /// rises, or `EnforcePartLimits` makes sbatch refuse the job.
    pub(super) fn is_ruled_out_by_usage_threshold(&self) -> bool {
        let settings = self.cluster.snapshot.settings.as_ref();
        let enforced = settings.and_then(|settings| settings.enforce_part_limits);
        let is_refused = self.applicant == Applicant::Viewer
            && enforced.is_some_and(|enforced| enforced != EnforcePartLimits::No);
        let never_rises = settings.is_some_and(|settings| settings.has_basic_priority());
        self.is_below_usage_threshold() && (is_refused || never_rises)
    }

    /// The limit for which sbatch would refuse the viewer's `request` in `partition`, whether or not
    /// the job could run there.
    pub fn refusal(
        cluster: &Cluster,
        schedule: &Schedule,
        request: &Request,
        partition: PartitionIndex,
    ) -> Option<Outcome> {
        let evaluation = Evaluation::without_admission(cluster, request, partition).ok()?;
        let view = evaluation.view(schedule, &Ahead::Nobody);
        match evaluation.check_limits(view, &evaluation.first_candidates(), Room::Later) {
            LimitVerdict::Never(
                refusal @ Outcome::OverLimit {
                    fate: Fate::Refused,
                    ..
                },
            ) => Some(refusal),
            _ => None,
        }
    }

    /// The reason that Slurm gives the viewer's `request` in a partition whose lists shut out its
    /// account or QOS, if it meets another obstacle first. Without `EnforcePartLimits`, `select_nodes`
    /// looks at those lists only after the partition's limits and the limits on jobs.
    pub fn reason_before_access(
        cluster: &Cluster,
        schedule: &Schedule,
        request: &Request,
        partition: PartitionIndex,
        rejection: &Rejection,
    ) -> Option<Name> {
        let evaluation = Evaluation::without_admission(cluster, request, partition).ok()?;
        let partition_limits = evaluation
            .terms
            .lift(PartitionLimits::of(evaluation.partition()));
        if let Err(over) = resolve(cluster, request, Some(partition), partition_limits) {
            return over.reason_if_accepted().map(Name::from);
        }
        // Without `-t`, the job's limits may have given it a time.
        let time = evaluation.resolved.time;
        if time != TimeLimit::Unlimited && time > partition_limits.longest_time() {
            let over = Rejection::MaxTime(partition_limits.max_time);
            return over.reason_if_accepted().map(Name::from);
        }
        let view = evaluation.view(schedule, &Ahead::Nobody);
        let charge = evaluation.charge_at(view, &evaluation.first_candidates(), Room::Later);
        let breaches =
            evaluation.with_check(view, &charge, |check| check.breaches(&evaluation.limits));
        let first = &breaches.first()?.limit;
        // Backfill checks the limits on TRES too, but only for a job whose QOS is allowed.
        let is_reached =
            first.resource.is_none() || !matches!(rejection, Rejection::QosNotAllowed(_));
        is_reached.then(|| first.reason().into())
    }

    pub(super) fn check_limits(
        &self,
        schedule: ScheduleView,
        nodes: &[NodeIndex],
        room: Room,
    ) -> LimitVerdict {
        if self.limits.is_empty() {
            return LimitVerdict::Within;
        }
        self.with_check(schedule, &self.charge_at(schedule, nodes, room), |check| {
            let mut breaches = check.breaches(&self.limits);
            if self.resolved.whole_nodes {
                self.order_as_for_exclusive_job(check, nodes, room, &mut breaches);
            }
            self.limit_verdict(check, &breaches)
        })
    }

    /// Puts first the breach that Slurm names for an exclusive job that gets no nodes. `select_nodes`
    /// counts one that lacks licenses with only what it asks for. `_attempt_backfill` counts one that
    /// has to wait with all the CPUs of its nodes, but only the GRES that it asks for.
    fn order_as_for_exclusive_job(
        &self,
        check: &LimitCheck,
        nodes: &[NodeIndex],
        room: Room,
        breaches: &mut [Breach],
    ) {
        let is_of_licenses = |breach: &Breach| matches!(breach.limit.owner, Owner::License(_));
        let mut job = self.resolved.clone();
        job.whole_nodes = false;
        if !breaches.iter().any(is_of_licenses) {
            if room == Room::Now {
                return;
            }
            let cpus = nodes
                .iter()
                .map(|&node| self.cluster.node(node).schedulable_cpus());
            job.min_cpus_per_node = cpus.min().unwrap_or(0);
        }
        let charge = Charge {
            tres: self.tres_on(&job, nodes),
            ..check.charge.clone()
        };
        let as_counted = LimitCheck {
            charge: &charge,
            ..*check
        };
        if let Some(named) = as_counted.breaches(&self.limits).first() {
            breaches.sort_by_key(|breach| breach.limit != named.limit);
        }
    }

    fn limit_verdict(&self, check: &LimitCheck, breaches: &[Breach]) -> LimitVerdict {
        let Some(first) = breaches.first() else {
            return LimitVerdict::Within;
        };
        let at_limit = |breach: &Breach| {
            Box::new(AtLimit {
                breach: breach.clone(),
                holdings: check.holdings(&breach.limit),
                relief: check.relief(breach),
            })
        };
        if let Some(refusal) = breaches.iter().find(|breach| self.is_refused_for(breach)) {
            let reason = refusal.limit.reason();
            return LimitVerdict::Never(Outcome::OverLimit {
                limit: at_limit(refusal),
                fate: Fate::Refused,
                reason,
            });
        }
        if let Some(permanent) = breaches.iter().find(|breach| breach.is_permanent) {
            // Slurm names only the first limit that a job is over.
            let reason = first.limit.reason();
            return LimitVerdict::Never(Outcome::OverLimit {
                limit: at_limit(permanent),
                fate: Fate::WaitsForEver,
                reason,
            });
        }
        let reliefs: Option<Vec<_>> = breaches.iter().map(|breach| check.relief(breach)).collect();
        LimitVerdict::Waits {
            obstacle: Obstacle::Limit(at_limit(first)),
            clears: reliefs.and_then(|reliefs| reliefs.iter().map(|relief| relief.at).max()),
        }
    }

    /// Whether sbatch, or `scontrol update`, fails because of `breach`.
    fn is_refused_for(&self, breach: &Breach) -> bool {
        if breach.limit.measure == Measure::SubmittedJobs {
            return true;
        }
        if self.applicant != Applicant::Viewer {
            return false;
        }
        // At submission an exclusive job counts only with what it asks for, and so gets through.
        let is_checked = self.terms.denies_on_limit()
            && !(self.resolved.whole_nodes && breach.limit.resource.is_some());
        breach.is_permanent && (is_checked || matches!(breach.limit.owner, Owner::License(_)))
    }

    /// How many tasks of an array the limits let run at once, if each is like one on `nodes`.
    pub(super) fn tasks_allowed(&self, schedule: ScheduleView, nodes: &[NodeIndex]) -> u64 {
        self.with_check(schedule, &self.charge_on(nodes), |check| {
            check.tasks_allowed(&self.limits)
        })
    }

    /// The longest time limit with which the job on `nodes` stays within its limits, if they bound it.
    pub(super) fn longest_time_within_limits(
        &self,
        schedule: ScheduleView,
        nodes: &[NodeIndex],
    ) -> Option<u32> {
        let TimeLimit::Minutes(own_minutes) = self.resolved.time else {
            return None;
        };
        let charge = self.charge_on(nodes);
        let is_within = |minutes: u64| {
            let time = TimeLimit::Minutes(minutes as u32);
            let longer = Charge {
                time,
                time_in_budgets: self.time_in_budgets(time),
                ..charge.clone()
            };
            self.with_check(schedule, &longer, |check| {
                check.breaches(&self.limits).is_empty()
            })
        };
        let ceiling = match self.resolved.longest_time {
            TimeLimit::Minutes(minutes) => minutes,
            TimeLimit::Unlimited => u32::MAX,
        };
        let longest = largest_that_passes(own_minutes.into(), ceiling.into(), is_within) as u32;
        (longest < ceiling).then_some(longest)
    }

    /// Whether a limit that could keep the job waiting is unknown, or its use is.
    pub(super) fn limits_are_in_doubt(&self, schedule: ScheduleView) -> bool {
        let charge = self.charge_on(&self.first_candidates());
        let use_is_hidden = self.with_check(schedule, &charge, |check| {
            check.depends_on_hidden_use(&self.limits)
        });
        use_is_hidden
            || self
                .terms
                .has_unknown_limits(self.cluster, self.partition())
    }
}
