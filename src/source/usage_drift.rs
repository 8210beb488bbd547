//! Keeps the use of limits and licenses in step with the queue, which is read more often.
//!
//! Slurm's own figures stay the base. The jobs that were in the queue when those were read are
//! taken off, and the jobs that are in it now are added.

use std::collections::{HashMap, HashSet};

use smol_str::StrExt;

use crate::model::{
    GroupLimits, Job, License, Name, Partition, Policy, Query, Snapshot, Time, Tres, Usage,
    hostlist,
};

/// The queue as it was when Slurm last told each use.
#[derive(Default)]
pub struct Drift {
    limits: Baseline,
    licenses: Baseline,
}

#[derive(Default)]
enum Baseline {
    /// Slurm has told the use in this poll, so this poll's queue goes with it.
    Fresh,
    Known(Tally),
    #[default]
    Unknown,
}

impl Baseline {
    /// The tally to correct from, unless the use is fresh or there was no queue to go with it.
    fn earlier(&mut self, jobs: Option<&[Job]>, now: Time) -> Option<&Tally> {
        match self {
            Self::Known(tally) => Some(tally),
            Self::Unknown => None,
            Self::Fresh => {
                *self = jobs.map_or(Self::Unknown, |jobs| Self::Known(Tally::new(jobs, now)));
                None
            }
        }
    }
}

impl Drift {
    /// Call this when a poll puts `query` to the controller instead of reading its last answer.
    pub fn note_asked(&mut self, query: Query) {
        match query {
            Query::Usage => self.limits = Baseline::Fresh,
            Query::Licenses => self.licenses = Baseline::Fresh,
            _ => {}
        }
    }

    /// Call this at the end of every poll.
    pub fn correct(&mut self, snapshot: &mut Snapshot) {
        let jobs = snapshot.jobs.as_deref();
        let limits = self.limits.earlier(jobs, snapshot.taken);
        let licenses = self.licenses.earlier(jobs, snapshot.taken);
        let (Some(policy), Some(jobs)) = (&mut snapshot.policy, jobs) else {
            return;
        };
        if let Some(earlier) = limits {
            earlier.update_limits(policy, jobs, &snapshot.partitions);
        }
        if let (Some(earlier), Some(pools)) = (licenses, &mut policy.licenses)
            && !pools.is_empty()
        {
            earlier.update_licenses(pools, jobs);
        }
    }
}

/// What the jobs in the queue count for at one moment.
struct Tally {
    /// Minutes left to run are counted from here, so that a job that stays makes no difference.
    since: Time,
    groups: HashMap<JobGroup, Held>,
    licenses: HashMap<Name, u64>,
}

/// Jobs that count against the same limits.
#[derive(PartialEq, Eq, Hash)]
struct JobGroup {
    user: Name,
    account: Name,
    qos: Name,
    partitions: Name,
}

#[derive(Default)]
struct Held {
    usage: Usage,
    /// A hostlist for each running job.
    nodes: Vec<Name>,
}

impl Tally {
    fn new(jobs: &[Job], since: Time) -> Self {
        let mut groups: HashMap<JobGroup, Held> = HashMap::new();
        let mut licenses: HashMap<Name, u64> = HashMap::new();
        for job in jobs {
            let has_started = job.holds_resources() || job.is_suspended();
            if !has_started && !job.is_pending() {
                continue;
            }
            let group = JobGroup {
                user: job.user.clone(),
                account: job.account.clone().unwrap_or_default(),
                qos: job.qos.clone().unwrap_or_default(),
                partitions: job.partition.clone(),
            };
            let held = groups.entry(group).or_default();
            held.usage.submitted_jobs += job.count();
            if has_started {
                held.add_started(job, since);
                for license in job.license_counts() {
                    *licenses.entry(license.name).or_default() += u64::from(license.count);
                }
            }
        }
        Self {
            since,
            groups,
            licenses,
        }
    }

    /// Brings the use of every limit from this tally's queue to `jobs`.
    fn update_limits(&self, policy: &mut Policy, jobs: &[Job], partitions: &[Partition]) {
        let now = Self::new(jobs, self.since);
        let before = self.by_scope(policy, partitions);
        let after = now.by_scope(policy, partitions);
        let update = |scope: Scope, usage: &mut Usage, limits: Option<&GroupLimits>| {
            let counts_nodes = limits.is_some_and(|limits| limits.tres.get(Tres::NODE).is_some());
            let before = total(before.get(&scope), counts_nodes);
            let after = total(after.get(&scope), counts_nodes);
            shift_usage(usage, &before, &after);
        };
        for row in &mut policy.associations {
            if let Some(usage) = &mut row.usage {
                let scope = Scope::Association {
                    account: row.account.clone(),
                    user: row.user.clone(),
                    partition: row.partition.clone(),
                };
                update(scope, usage, Some(&row.group));
            }
        }
        for qos in policy.qos.iter_mut().flatten() {
            let Some(usage) = &mut qos.usage else {
                continue;
            };
            let name = qos.name.to_lowercase_smolstr();
            update(Scope::Qos(name.clone()), &mut usage.total, Some(&qos.group));
            for (user, usage) in &mut usage.by_user {
                let scope = Scope::QosUser(name.clone(), user.clone());
                update(scope, usage, qos.per_user.as_ref());
            }
            for (account, usage) in &mut usage.by_account {
                let scope = Scope::QosAccount(name.clone(), account.clone());
                update(scope, usage, qos.per_account.as_ref());
            }
        }
    }

    /// Brings the use of every license from this tally's queue to `jobs`.
    fn update_licenses(&self, licenses: &mut [License], jobs: &[Job]) {
        let now = Self::new(jobs, self.since);
        for license in licenses {
            let before = self.licenses.get(&license.name).copied().unwrap_or(0);
            let after = now.licenses.get(&license.name).copied().unwrap_or(0);
            license.used = shifted(license.used, before, after);
            license.free = shifted(license.free, after, before).min(license.total);
        }
    }

    fn by_scope(
        &self,
        policy: &Policy,
        partitions: &[Partition],
    ) -> HashMap<Scope, Vec<Charge<'_>>> {
        let mut partition_rows = HashSet::new();
        for row in &policy.associations {
            if let (Some(user), Some(partition)) = (&row.user, &row.partition) {
                partition_rows.insert((user, &row.account, partition));
            }
        }
        let mut charges: HashMap<Scope, Vec<Charge>> = HashMap::new();
        for (group, held) in &self.groups {
            let rules = policy.qos(&group.qos).and_then(|qos| qos.rules.as_ref());
            let charge = Charge {
                held,
                usage_factor: rules.map_or(1.0, |rules| rules.usage_factor),
            };
            let has_own_row =
                partition_rows.contains(&(&group.user, &group.account, &group.partitions));
            for scope in group.scopes(has_own_row, policy, partitions) {
                charges.entry(scope).or_default().push(charge);
            }
        }
        charges
    }
}

impl Held {
    fn add_started(&mut self, job: &Job, since: Time) {
        self.usage.jobs += 1;
        self.nodes.extend(job.nodes.clone());
        let from = job.start.unwrap_or(since).max(since);
        let seconds_left = job.end().map_or(0, |end| end.since(from));
        let minutes_left = u64::try_from(seconds_left / 60).unwrap_or(0);
        for (name, amount) in Tres::entries(job.tres.as_deref().unwrap_or_default()) {
            let name = name.to_lowercase_smolstr();
            self.usage.tres.add(&name, amount);
            let run_minutes = amount.saturating_mul(minutes_left);
            self.usage.tres_run_minutes.add(&name, run_minutes);
        }
    }
}

/// Something that has a use of its own. QOS names are in lower case.
#[derive(PartialEq, Eq, Hash)]
enum Scope {
    Association {
        account: Name,
        user: Option<Name>,
        partition: Option<Name>,
    },
    Qos(Name),
    QosUser(Name, Name),
    QosAccount(Name, Name),
}

impl JobGroup {
    /// `has_own_row` says that the user has an association for the partition.
    fn scopes(&self, has_own_row: bool, policy: &Policy, partitions: &[Partition]) -> Vec<Scope> {
        let mut scopes = vec![Scope::Association {
            account: self.account.clone(),
            user: Some(self.user.clone()),
            partition: has_own_row.then(|| self.partitions.clone()),
        }];
        let below_root = policy
            .accounts_upward(&self.account)
            .filter(|name| *name != "root");
        for account in below_root.chain(["root"]) {
            scopes.push(Scope::Association {
                account: account.into(),
                user: None,
                partition: None,
            });
        }
        let mut qos_names = HashSet::from([self.qos.to_lowercase_smolstr()]);
        for partition in partitions {
            if self
                .partitions
                .split(',')
                .any(|name| name == partition.name)
            {
                qos_names.extend(partition.qos.as_ref().map(|qos| qos.to_lowercase_smolstr()));
            }
        }
        for qos in qos_names {
            scopes.push(Scope::QosUser(qos.clone(), self.user.clone()));
            scopes.push(Scope::QosAccount(qos.clone(), self.account.clone()));
            scopes.push(Scope::Qos(qos));
        }
        scopes
    }
}

#[derive(Clone, Copy)]
struct Charge<'a> {
    held: &'a Held,
    usage_factor: f64,
}

/// Jobs that share a node count it once. That takes time, so it is done only if `counts_nodes`.
fn total(charges: Option<&Vec<Charge>>, counts_nodes: bool) -> Usage {
    let mut total = Usage::default();
    let mut nodes = HashSet::new();
    for Charge { held, usage_factor } in charges.into_iter().flatten() {
        total.jobs += held.usage.jobs;
        total.submitted_jobs += held.usage.submitted_jobs;
        for (name, amount) in held.usage.tres.iter() {
            total.tres.add(name, amount);
        }
        for (name, minutes) in held.usage.tres_run_minutes.iter() {
            total
                .tres_run_minutes
                .add(name, (minutes as f64 * usage_factor) as u64);
        }
        if counts_nodes {
            for list in &held.nodes {
                nodes.extend(hostlist::expand(list).unwrap_or_default());
            }
        }
    }
    if counts_nodes {
        total.tres.0.insert(Tres::NODE.into(), nodes.len() as u64);
    }
    total
}

fn shifted(value: u64, before: u64, after: u64) -> u64 {
    value.saturating_add(after).saturating_sub(before)
}

fn shift_usage(usage: &mut Usage, before: &Usage, after: &Usage) {
    usage.jobs = shifted(usage.jobs, before.jobs, after.jobs);
    usage.submitted_jobs = shifted(
        usage.submitted_jobs,
        before.submitted_jobs,
        after.submitted_jobs,
    );
    shift_tres(&mut usage.tres, &before.tres, &after.tres);
    shift_tres(
        &mut usage.tres_run_minutes,
        &before.tres_run_minutes,
        &after.tres_run_minutes,
    );
}

fn shift_tres(tres: &mut Tres, before: &Tres, after: &Tres) {
    for (name, amount) in after.iter() {
        tres.add(name, amount);
    }
    tres.0.retain(|name, amount| {
        *amount = amount.saturating_sub(before.amount(name));
        *amount > 0
    });
}
