//! Checks a job against its limits: which it is over, who holds them, and when they clear.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashMap},
};

use super::{
    charge::Charge,
    limit::{Limit, Measure, Owner, Scope},
    terms::Terms,
};
use crate::{
    cluster::{Cluster, JobIndex, NodeIndex},
    model::{Job, Name, Time, TimeLimit, Tres},
    scheduling::bisection::largest_that_passes,
};

/// A limit that keeps a job from starting.
#[derive(Clone, Debug, PartialEq)]
pub struct Breach {
    pub limit: Limit,
    /// What the job needs, in the limit's unit.
    pub needs: u64,
    /// What counts against the limit already.
    pub used: u64,
    /// The job is over the limit by itself, so no wait helps.
    pub is_permanent: bool,
    /// The limit is on TRES-minutes, and the job has no time limit.
    pub is_endless: bool,
}

/// How much of a limit one user's jobs hold.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UseByUser {
    pub user: Name,
    pub amount: u64,
}

/// The moment from which a job is within a limit again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relief {
    pub at: Time,
    /// The job whose end makes enough room. `None` where the use drains with time.
    pub after: Option<JobIndex>,
}

/// Checks one job against limits.
pub struct LimitCheck<'a> {
    pub cluster: &'a Cluster,
    pub terms: &'a Terms<'a>,
    pub charge: &'a Charge,
    /// How many jobs the submission adds to the queue: one, or an array's tasks.
    pub submits: u64,
    /// The job has yet to be submitted.
    pub is_new: bool,
    /// The waiting jobs that start before this one in the next cycle, once for each task.
    pub starting: &'a [JobIndex],
    /// How many of each pool's free licenses backfill keeps for the jobs ahead.
    pub licenses_kept: &'a HashMap<Name, u64>,
    /// The running jobs that are taken to end at another time than their limit.
    pub likely_ends: &'a HashMap<JobIndex, Time>,
}

impl LimitCheck<'_> {
    /// The limits that the job is over, with the one that Slurm would name first.
    pub fn breaches(&self, limits: &[Limit]) -> Vec<Breach> {
        let mut breaches: Vec<Breach> = limits
            .iter()
            .filter_map(|limit| self.breach_of(limit))
            .collect();
        // `get_node_cnts` checks the lowest limit on nodes before any other TRES.
        let first_tres = breaches
            .iter()
            .position(|breach| breach.limit.is_checked_after_selection());
        if let Some(first_tres) = first_tres {
            breaches[first_tres..].sort_by_key(|breach| {
                if breach.limit.counts_nodes() && breach.is_permanent {
                    breach.limit.max
                } else {
                    u64::MAX
                }
            });
        }
        breaches
    }

    fn breach_of(&self, limit: &Limit) -> Option<Breach> {
        let mut needs = self.needs(limit);
        if self.is_new && self.terms.denies_on_limit() {
            // `acct_policy_validate` refuses a job by its time limit as it is, whatever `UsageFactorSafe` says.
            let as_submitted = self.needs_at(limit, 1.0);
            if as_submitted > limit.max && limit.counts_time() {
                needs = as_submitted;
            }
        }
        let committed = self.committed(limit);
        let breach = |used, is_permanent| {
            Some(Breach {
                limit: Limit {
                    committed,
                    ..limit.clone()
                },
                needs,
                used,
                is_permanent,
                is_endless: limit.counts_tres_minutes()
                    && self.charge.time_in_budgets == TimeLimit::Unlimited,
            })
        };
        if limit.measure == Measure::MinTres {
            return if needs < limit.max {
                breach(0, true)
            } else {
                None
            };
        }
        if needs == 0 {
            return None;
        }
        let is_budget = limit.scope == Scope::Group
            && matches!(limit.measure, Measure::TresMinutes | Measure::WallMinutes);
        let must_fit_whole = !is_budget || self.enforces_safe();
        if needs > limit.max && (must_fit_whole || self.terms.denies_on_limit()) {
            return breach(limit.used.unwrap_or(0), true);
        }
        if limit.scope == Scope::PerJob {
            return None;
        }
        let used = self.used(limit);
        if !must_fit_whole {
            // Without `safe`, a job starts while any of the budget is left.
            return if used >= limit.max {
                breach(used, false)
            } else {
                None
            };
        }
        let used = used.saturating_add(committed);
        let mut adds = needs;
        if limit.counts_nodes() && used.saturating_add(needs) > limit.max {
            // A node counts once, however many of the jobs are on it.
            let held = limit.nodes_held(self.cluster);
            let shared = self
                .charge
                .nodes
                .iter()
                .filter(|node| held.contains_key(node));
            adds = needs.saturating_sub(shared.count() as u64);
        }
        if adds > 0 && used.saturating_add(adds) > limit.max {
            breach(used, false)
        } else {
            None
        }
    }

    /// How many tasks of an array can run at once before one of `limits` is reached.
    pub fn tasks_allowed(&self, limits: &[Limit]) -> u64 {
        let mut allowed = u64::MAX;
        for limit in limits {
            let adds_up = match limit.measure {
                Measure::RunningJobs | Measure::TresRunMinutes => true,
                // Tasks can share a node, so a limit on nodes does not bound their number.
                Measure::Tres => !limit.counts_nodes(),
                Measure::TresMinutes => self.enforces_safe(),
                _ => false,
            };
            if adds_up && limit.scope != Scope::PerJob {
                let left = limit
                    .max
                    .saturating_sub(self.used(limit))
                    .saturating_sub(self.committed(limit));
                allowed = allowed.min(left.checked_div(self.needs(limit)).unwrap_or(u64::MAX));
            }
        }
        allowed
    }

    /// Whether the job needs some of a limit whose use Slurm hides.
    pub fn depends_on_hidden_use(&self, limits: &[Limit]) -> bool {
        limits.iter().any(|limit| {
            limit.scope != Scope::PerJob && limit.used.is_none() && self.needs(limit) > 0
        })
    }

    /// What is spoken for of `limit`, besides what is used.
    fn committed(&self, limit: &Limit) -> u64 {
        let kept = match &limit.owner {
            Owner::License(pool) => self.licenses_kept.get(pool).copied(),
            _ => None,
        };
        limit.committed.saturating_add(kept.unwrap_or(0))
    }

    fn enforces_safe(&self) -> bool {
        self.cluster
            .snapshot
            .settings
            .as_ref()
            .is_some_and(|settings| settings.enforces("safe"))
    }

    /// What the job needs, in the unit of `limit`.
    fn needs(&self, limit: &Limit) -> u64 {
        if self.terms.has_flag("UsageFactorSafe") {
            self.needs_at(limit, self.terms.usage_factor())
        } else {
            self.needs_at(limit, 1.0)
        }
    }

    /// What the job needs if each of its minutes counts for `usage_factor`.
    fn needs_at(&self, limit: &Limit, usage_factor: f64) -> u64 {
        let minutes = |time| {
            let minutes = match time {
                TimeLimit::Minutes(minutes) => minutes,
                TimeLimit::Unlimited => u32::MAX,
            };
            (f64::from(minutes) * usage_factor) as u64
        };
        let resource = limit.resource.as_deref().unwrap_or_default();
        let amount = self.charge.tres.amount(resource);
        match limit.measure {
            Measure::RunningJobs => 1,
            Measure::SubmittedJobs => self.submits,
            Measure::WallMinutes => minutes(self.charge.time),
            Measure::Tres | Measure::MinTres => amount,
            Measure::TresPerNode => self.amount_per_node(resource),
            Measure::TresMinutes | Measure::TresRunMinutes => {
                amount.saturating_mul(minutes(self.charge.time_in_budgets))
            }
        }
    }

    /// The job's average of `resource` on a node. Where a limit refuses a job, sbatch checks it before
    /// any nodes are chosen.
    fn amount_per_node(&self, resource: &str) -> u64 {
        let per_node = |tres: &Tres| tres.amount(resource) / tres.amount(Tres::NODE).max(1);
        let on_its_nodes = per_node(&self.charge.tres);
        match &self.charge.on_fewest_nodes {
            Some(tres) if self.is_new && self.terms.denies_on_limit() => {
                on_its_nodes.max(per_node(tres))
            }
            _ => on_its_nodes,
        }
    }

    /// What counts against `limit` once the jobs ahead have started. Where Slurm hides the use,
    /// the jobs that can be seen give the least that it can be.
    fn used(&self, limit: &Limit) -> u64 {
        let mut used = limit.used.unwrap_or_else(|| {
            self.holdings(limit)
                .iter()
                .map(|holding| holding.amount)
                .sum()
        });
        if matches!(limit.measure, Measure::RunningJobs | Measure::Tres) {
            for job in self.starting.iter().map(|&index| self.cluster.job(index)) {
                if limit.covers(self.cluster, job) {
                    used = used.saturating_add(limit.amount_in(job));
                }
            }
        }
        used
    }

    /// Who holds how much of `limit`, most first, as far as the queue shows it.
    pub fn holdings(&self, limit: &Limit) -> Vec<UseByUser> {
        let mut by_user: BTreeMap<&Name, u64> = BTreeMap::new();
        for (_, job) in limit.holders(self.cluster) {
            let amount = match limit.measure {
                Measure::RunningJobs | Measure::SubmittedJobs => job.count(),
                Measure::Tres if !limit.counts_nodes() => limit.amount_in(job),
                Measure::TresRunMinutes => self.run_minutes(limit, job, self.cluster.now()),
                // The use of a budget is mostly by jobs that have ended, and users share nodes.
                _ => return Vec::new(),
            };
            let total = by_user.entry(&job.user).or_default();
            *total = total.saturating_add(amount);
        }
        let mut holdings: Vec<UseByUser> = by_user
            .into_iter()
            .map(|(user, amount)| UseByUser {
                user: user.clone(),
                amount,
            })
            .collect();
        holdings.sort_by_key(|holding| Reverse(holding.amount));
        holdings
    }

    /// What `job` counts for against a limit on run minutes, at the moment `at`.
    fn run_minutes(&self, limit: &Limit, job: &Job, at: Time) -> u64 {
        let minutes_left = job.end().unwrap_or(Time::NEVER).since(at).max(0) as f64 / 60.0;
        let usage_factor = Terms::of_job(self.cluster, job, None).usage_factor();
        (limit.amount_in(job) as f64 * minutes_left * usage_factor) as u64
    }

    /// When `breach` clears, if running jobs use their whole time limits and no others start.
    /// `None` if that cannot be told: a budget comes back only by decay or by an administrator.
    pub fn relief(&self, breach: &Breach) -> Option<Relief> {
        if breach.is_permanent {
            return None;
        }
        let excess = breach
            .used
            .saturating_add(breach.needs)
            .saturating_sub(breach.limit.max);
        match breach.limit.measure {
            Measure::RunningJobs | Measure::SubmittedJobs | Measure::Tres => {
                self.relief_by_ends(&breach.limit, excess)
            }
            Measure::TresRunMinutes => self.relief_by_draining(&breach.limit, excess),
            _ => None,
        }
    }

    /// The end of the job that frees the last of `excess`.
    fn relief_by_ends(&self, limit: &Limit, mut excess: u64) -> Option<Relief> {
        let running = limit
            .holders(self.cluster)
            .filter(|(_, job)| job.holds_resources());
        let mut ends: Vec<(Time, JobIndex)> = running
            .filter_map(|(index, job)| {
                Some((self.likely_ends.get(&index).copied().or(job.end())?, index))
            })
            .collect();
        ends.sort_unstable();
        let mut jobs_by_node = if limit.counts_nodes() {
            limit.nodes_held(self.cluster)
        } else {
            HashMap::new()
        };
        for (at, index) in ends {
            let job = self.cluster.job(index);
            let freed = if limit.counts_nodes() {
                self.vacate(job, &mut jobs_by_node)
            } else {
                limit.amount_in(job)
            };
            excess = excess.saturating_sub(freed);
            if excess == 0 {
                return Some(Relief {
                    at: at.max(self.cluster.now()),
                    after: Some(index),
                });
            }
        }
        None
    }

    /// Takes `job` out of `jobs_by_node`, and gives the number of nodes that are then without a job.
    fn vacate(&self, job: &Job, jobs_by_node: &mut HashMap<NodeIndex, u64>) -> u64 {
        let mut vacated = 0;
        for node in self.cluster.nodes_in(job.nodes.as_ref()) {
            if let Some(jobs) = jobs_by_node.get_mut(&node) {
                *jobs = jobs.saturating_sub(1);
                vacated += u64::from(*jobs == 0);
            }
        }
        vacated
    }

    /// The first minute by which the running jobs have used up `excess` of their run minutes.
    fn relief_by_draining(&self, limit: &Limit, excess: u64) -> Option<Relief> {
        let now = self.cluster.now();
        let jobs: Vec<&Job> = limit.holders(self.cluster).map(|(_, job)| job).collect();
        let left_at = |at| {
            jobs.iter()
                .map(|job| self.run_minutes(limit, job, at))
                .fold(0, u64::saturating_add)
        };
        let target = left_at(now).checked_sub(excess)?;
        let last_end = jobs.iter().filter_map(|job| job.end()).max()?;
        if left_at(last_end) > target {
            return None;
        }
        let minutes_to_last_end = u64::try_from(last_end.since(now) / 60).ok()?;
        let is_still_over = |minutes| left_at(now.plus(minutes as i64 * 60)) > target;
        let minutes = largest_that_passes(0, minutes_to_last_end, is_still_over) + 1;
        Some(Relief {
            at: now.plus(minutes as i64 * 60),
            after: None,
        })
    }
}
