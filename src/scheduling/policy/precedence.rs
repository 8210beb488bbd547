//! Which limits bind a job, in the order in which Slurm checks them.
//!
//! This follows `acct_policy.c`. For each limit and each TRES apart, the first QOS that sets it
//! decides, even if it is the looser. An association's limit binds only where neither QOS sets it.

use super::{
    limit::{Limit, Measure, Owner, Scope},
    terms::Terms,
};
use crate::{
    cluster::Cluster,
    model::{
        Association, GroupLimits, JobLimits, LicenseRequest, Name, Policy, Qos, SlurmVersion,
        TimeLimit, Tres, Usage,
    },
};

/// `acct_policy_validate` checks these when a job is submitted.
const AT_SUBMISSION: &[(Scope, Measure)] = &[
    (Scope::Group, Measure::SubmittedJobs),
    (Scope::PerAccount, Measure::SubmittedJobs),
    (Scope::PerUser, Measure::SubmittedJobs),
];

/// `acct_policy_job_runnable_pre_select` checks these before Slurm looks for nodes.
const BEFORE_SELECTION: &[(Scope, Measure)] = &[
    (Scope::Group, Measure::RunningJobs),
    (Scope::Group, Measure::WallMinutes),
    (Scope::PerAccount, Measure::RunningJobs),
    (Scope::PerUser, Measure::RunningJobs),
    (Scope::PerJob, Measure::WallMinutes),
];

/// `acct_policy_job_runnable_post_select` checks these on what the job would be allocated.
const AFTER_SELECTION: &[(Scope, Measure)] = &[
    (Scope::Group, Measure::TresMinutes),
    (Scope::Group, Measure::Tres),
    (Scope::Group, Measure::TresRunMinutes),
    (Scope::PerJob, Measure::TresMinutes),
    (Scope::PerJob, Measure::Tres),
    (Scope::PerJob, Measure::TresPerNode),
    (Scope::PerJob, Measure::MinTres),
    (Scope::PerAccount, Measure::Tres),
    (Scope::PerUser, Measure::Tres),
    (Scope::PerAccount, Measure::TresRunMinutes),
    (Scope::PerUser, Measure::TresRunMinutes),
];

/// The known limits on a job that runs under `terms` and asks for `licenses`.
pub fn limits_of(cluster: &Cluster, terms: &Terms, licenses: &[LicenseRequest]) -> Vec<Limit> {
    let Some(policy) = &cluster.snapshot.policy else {
        return Vec::new();
    };
    let settings = cluster.snapshot.settings.as_ref();
    let mut list = LimitList {
        policy,
        terms,
        accounted_tres: &[],
        limits: Vec::new(),
    };
    if let Some(accounted) = settings.and_then(|settings| settings.accounted_tres.as_ref()) {
        list.accounted_tres = accounted;
    }
    // Without `limits` in AccountingStorageEnforce, limits are shown but bind nothing.
    let enforces_limits = settings.is_some_and(|settings| settings.enforces("limits"));
    if enforces_limits {
        list.add_step(AT_SUBMISSION);
        list.add_step(BEFORE_SELECTION);
    }
    // From 23.02 it is `select_g_job_test` that checks licenses, and a TRES limit's reason replaces theirs.
    let checks_licenses_first = SlurmVersion::of(&cluster.snapshot) < SlurmVersion::V23_02;
    if checks_licenses_first {
        list.add_licenses(licenses);
    }
    if enforces_limits {
        list.add_step(AFTER_SELECTION);
    }
    if !checks_licenses_first {
        list.add_licenses(licenses);
    }
    list.limits
}

/// The time limit that `limits` give a job of size `tres` that asks for none, in a partition with
/// no `DefaultTime`. It can be above the partition's `MaxTime`. This follows `_set_time_limit`.
pub fn default_time_limit(limits: &[Limit], terms: &Terms, tres: &Tres) -> Option<TimeLimit> {
    let mut limits: Vec<&Limit> = limits.iter().collect();
    limits.sort_by_key(|limit| place_at_submission(limit, terms));
    let mut minutes: Option<u64> = None;
    for limit in limits {
        let longest = match (limit.measure, &limit.resource) {
            (Measure::WallMinutes, _) => limit.max,
            (Measure::TresMinutes | Measure::TresRunMinutes, Some(resource))
                if terms.denies_on_limit() =>
            {
                limit.max.checked_div(tres.amount(resource)).unwrap_or(0)
            }
            _ => 0,
        };
        // The first limit sets the time. A later one lowers it only if Slurm checks it at submission.
        let is_qos_wall =
            limit.measure == Measure::WallMinutes && matches!(limit.owner, Owner::Qos(_));
        let may_set = minutes.is_none() || is_qos_wall || terms.denies_on_limit();
        if longest > 0 && may_set {
            minutes = Some(longest.min(minutes.unwrap_or(u64::MAX)));
        }
    }
    Some(TimeLimit::Minutes(minutes?.try_into().ok()?))
}

/// Sorts limits on time into the order of `acct_policy_validate`.
fn place_at_submission(limit: &Limit, terms: &Terms) -> (usize, bool, bool) {
    let is_wall = limit.measure == Measure::WallMinutes;
    let is_per_job = limit.scope == Scope::PerJob;
    match &limit.owner {
        Owner::Qos(name) => {
            let place = terms
                .qos_in_order()
                .iter()
                .position(|qos| qos.name == *name);
            (place.unwrap_or(0), is_wall, !is_per_job)
        }
        Owner::User { .. } => (2, is_per_job, is_wall),
        Owner::Account(_) | Owner::License(_) => (3, is_per_job, is_wall),
    }
}

/// The limits of one owner and scope, as the policy has them.
enum Source<'a> {
    Shared(GroupLimits, Option<&'a Usage>),
    PerJob(&'a JobLimits),
}

struct LimitList<'a> {
    policy: &'a Policy,
    terms: &'a Terms<'a>,
    accounted_tres: &'a [Name],
    limits: Vec<Limit>,
}

impl<'a> LimitList<'a> {
    /// Adds the limits of one step of Slurm's checks: those of each QOS, and then those of the
    /// user's association and of each account above it.
    fn add_step(&mut self, checks: &[(Scope, Measure)]) {
        for qos in self.terms.qos_in_order() {
            for (scope, measure) in checks {
                if let Some(source) = self.of_qos(qos, scope) {
                    self.add(Owner::Qos(qos.name.clone()), scope, *measure, &source);
                }
            }
        }
        for row in self.associations() {
            let account = row.account.clone();
            let owner = if row.user.is_some() {
                Owner::User { account }
            } else {
                Owner::Account(account)
            };
            for (scope, measure) in checks {
                if let Some(source) = of_association(row, scope) {
                    self.add(owner.clone(), scope, *measure, &source);
                }
            }
        }
    }

    /// The job's association and the accounts above it. For a user whose own association is
    /// unknown, the accounts may still be known.
    fn associations(&self) -> Vec<&'a Association> {
        let account = self
            .terms
            .account
            .as_ref()
            .and_then(|name| self.policy.account(name));
        let lowest = self.terms.association.or(account);
        lowest
            .map(|row| self.policy.lineage(row).rows)
            .unwrap_or_default()
    }

    fn of_qos(&self, qos: &'a Qos, scope: &Scope) -> Option<Source<'a>> {
        let user = self.terms.user.as_deref().unwrap_or_default();
        let account = self.terms.account.as_deref().unwrap_or_default();
        Some(match scope {
            Scope::Group => Source::Shared(qos.group.clone(), qos.total_usage()),
            Scope::PerUser => Source::Shared(qos.per_user.clone()?, qos.usage_by_user(user)),
            Scope::PerAccount => {
                Source::Shared(qos.per_account.clone()?, qos.usage_by_account(account))
            }
            Scope::PerJob => Source::PerJob(&qos.per_job),
        })
    }

    fn add(&mut self, owner: Owner, scope: &Scope, measure: Measure, source: &Source) {
        let mut maxima = maxima(source, measure);
        maxima.sort_by_key(|(resource, _)| self.tres_position(resource.as_deref()));
        for (resource, max) in maxima {
            let mut limit = self.limit(owner.clone(), scope.clone(), measure, resource, max);
            if self.is_displaced(&limit) {
                continue;
            }
            if let Source::Shared(_, Some(usage)) = source {
                self.fill_in_use(&mut limit, usage);
            }
            self.apply_limit_factor(&mut limit);
            self.limits.push(limit);
        }
    }

    fn limit(
        &self,
        owner: Owner,
        scope: Scope,
        measure: Measure,
        resource: Option<Name>,
        max: u64,
    ) -> Limit {
        Limit {
            owner,
            scope,
            measure,
            resource,
            max,
            used: None,
            committed: 0,
            user: self.terms.user.clone(),
            account: self.terms.account.clone(),
        }
    }

    /// Slurm checks the TRES in the order of their ids, which is that of `AccountingStorageTRES`.
    fn tres_position(&self, resource: Option<&str>) -> usize {
        const BUILT_IN: [&str; 5] = [Tres::CPU, Tres::MEMORY, "energy", Tres::NODE, Tres::BILLING];
        let mut in_order = BUILT_IN
            .into_iter()
            .chain(self.accounted_tres.iter().map(Name::as_str));
        in_order
            .position(|name| Some(name) == resource)
            .unwrap_or(usize::MAX)
    }

    /// Whether a QOS that comes earlier sets the same limit.
    fn is_displaced(&self, limit: &Limit) -> bool {
        // A QOS's count of jobs per account displaces an association's too.
        let is_users_count =
            limit.scope == Scope::PerUser && matches!(limit.owner, Owner::User { .. });
        self.limits.iter().any(|earlier| {
            let is_same_scope = earlier.scope == limit.scope
                || (is_users_count && earlier.scope == Scope::PerAccount);
            matches!(earlier.owner, Owner::Qos(_))
                && is_same_scope
                && earlier.measure == limit.measure
                && earlier.resource == limit.resource
        })
    }

    fn fill_in_use(&self, limit: &mut Limit, usage: &Usage) {
        let resource = limit.resource.as_deref().unwrap_or_default();
        let is_free_of_charge = self.terms.usage_factor() == 0.0;
        limit.used = Some(match limit.measure {
            Measure::RunningJobs => usage.jobs,
            Measure::SubmittedJobs => usage.submitted_jobs,
            Measure::WallMinutes => usage.wall_minutes,
            Measure::Tres | Measure::TresPerNode | Measure::MinTres => usage.tres.amount(resource),
            Measure::TresMinutes | Measure::TresRunMinutes if is_free_of_charge => 0,
            Measure::TresRunMinutes => usage.tres_run_minutes.amount(resource),
            Measure::TresMinutes => {
                limit.committed = usage.tres_run_minutes.amount(resource);
                usage.tres_minutes.amount(resource)
            }
        });
    }

    /// A QOS's `LimitFactor` scales an association's `GrpTRES` and `MaxTRES`.
    fn apply_limit_factor(&self, limit: &mut Limit) {
        if limit.measure != Measure::Tres || matches!(limit.owner, Owner::Qos(_)) {
            return;
        }
        let order = self.terms.qos_in_order();
        if let Some(factor) = order
            .iter()
            .find_map(|qos| qos.rules.as_ref()?.limit_factor)
            && factor > 0.0
        {
            limit.max = (limit.max as f64 * factor) as u64;
        }
    }

    fn add_licenses(&mut self, wanted: &[LicenseRequest]) {
        for pool in self.policy.licenses.iter().flatten() {
            if !wanted.iter().any(|license| license.is_of_pool(&pool.name)) {
                continue;
            }
            let resource = Name::from(format!("license/{}", pool.name.to_lowercase()));
            let owner = Owner::License(pool.name.clone());
            let mut limit = self.limit(
                owner,
                Scope::Group,
                Measure::Tres,
                Some(resource),
                pool.total,
            );
            limit.used = Some(pool.total.saturating_sub(pool.free).max(pool.used));
            self.limits.push(limit);
        }
    }
}

/// The `Grp` limits bind at every row. The others bind on the user's row, which has inherited them.
fn of_association<'a>(row: &'a Association, scope: &Scope) -> Option<Source<'a>> {
    match scope {
        Scope::Group => Some(Source::Shared(row.group.clone(), row.usage.as_ref())),
        Scope::PerUser if row.user.is_some() => {
            let counts = GroupLimits {
                jobs: row.max_jobs,
                submitted_jobs: row.max_submitted_jobs,
                ..GroupLimits::default()
            };
            Some(Source::Shared(counts, row.usage.as_ref()))
        }
        Scope::PerJob if row.user.is_some() => Some(Source::PerJob(&row.per_job)),
        _ => None,
    }
}

/// What `source` sets for `measure`: one value, or one for each TRES.
fn maxima(source: &Source, measure: Measure) -> Vec<(Option<Name>, u64)> {
    let single = |max: Option<u64>| max.map(|max| (None, max)).into_iter().collect();
    let by_tres = |tres: &Tres| {
        tres.iter()
            .map(|(name, max)| (Some(name.clone()), max))
            .collect()
    };
    match (source, measure) {
        (Source::Shared(limits, _), Measure::RunningJobs) => single(limits.jobs),
        (Source::Shared(limits, _), Measure::SubmittedJobs) => single(limits.submitted_jobs),
        (Source::Shared(limits, _), Measure::WallMinutes) => single(limits.wall_minutes),
        (Source::Shared(limits, _), Measure::Tres) => by_tres(&limits.tres),
        (Source::Shared(limits, _), Measure::TresMinutes) => by_tres(&limits.tres_minutes),
        (Source::Shared(limits, _), Measure::TresRunMinutes) => by_tres(&limits.tres_run_minutes),
        (Source::PerJob(limits), Measure::WallMinutes) => single(limits.wall_minutes),
        (Source::PerJob(limits), Measure::Tres) => by_tres(&limits.tres),
        (Source::PerJob(limits), Measure::TresPerNode) => by_tres(&limits.tres_per_node),
        (Source::PerJob(limits), Measure::MinTres) => by_tres(&limits.min_tres),
        (Source::PerJob(limits), Measure::TresMinutes) => by_tres(&limits.tres_minutes),
        _ => Vec::new(),
    }
}
