//! One limit of an association, a QOS or a pool of licenses.

use std::collections::HashMap;

use crate::{
    cluster::{Cluster, JobIndex, NodeIndex},
    model::{Job, Name, Tres},
};

/// The record that sets a limit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Owner {
    Qos(Name),
    Account(Name),
    /// The user's own association in this account.
    User {
        account: Name,
    },
    License(Name),
}

impl Owner {
    /// The name of the QOS, the account or the license.
    pub fn name(&self) -> &Name {
        match self {
            Self::Qos(name) | Self::Account(name) | Self::License(name) => name,
            Self::User { account } => account,
        }
    }
}

/// Whose jobs a limit counts together.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Scope {
    /// All jobs under the owner: Slurm's `Grp` limits.
    Group,
    PerUser,
    PerAccount,
    PerJob,
}

/// What a limit counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    RunningJobs,
    /// Running and waiting jobs.
    SubmittedJobs,
    WallMinutes,
    Tres,
    TresPerNode,
    /// The one limit that is a minimum.
    MinTres,
    /// A resource times the minutes for which it is, or was, held.
    TresMinutes,
    /// A resource times the minutes that its running jobs have left.
    TresRunMinutes,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Limit {
    pub owner: Owner,
    pub scope: Scope,
    pub measure: Measure,
    /// The TRES, such as `gres/gpu`. `None` for a limit on jobs or on time.
    pub resource: Option<Name>,
    pub max: u64,
    /// `None` for a limit per job, and where Slurm hides the use.
    pub used: Option<u64>,
    /// What is spoken for besides: of a budget of minutes, what the running jobs will yet take at their
    /// time limits, and of licenses, those that are reserved for others.
    pub committed: u64,
    /// The user and the account of the job that the limit was looked up for.
    pub user: Option<Name>,
    pub account: Option<Name>,
}

impl Limit {
    /// Slurm's name for the limit, as sacctmgr has it.
    pub fn name(&self) -> String {
        let what = match self.measure {
            _ if matches!(self.owner, Owner::License(_)) => return "Licenses".into(),
            Measure::MinTres => return "MinTRES".into(),
            Measure::RunningJobs => "Jobs",
            Measure::SubmittedJobs => "SubmitJobs",
            Measure::WallMinutes => "Wall",
            Measure::Tres => "TRES",
            Measure::TresPerNode => "TRESPerNode",
            Measure::TresMinutes => "TRESMins",
            Measure::TresRunMinutes => "TRESRunMins",
        };
        match (&self.scope, &self.owner) {
            (Scope::Group, _) => format!("Grp{what}"),
            (Scope::PerUser, Owner::Qos(_)) => format!("Max{what}PerUser"),
            (Scope::PerAccount, _) => format!("Max{what}PerAccount"),
            (Scope::PerUser | Scope::PerJob, _) => format!("Max{what}"),
        }
    }

    /// What is used, and for a budget also what running jobs will yet use. `None` as for `used`.
    pub fn taken(&self) -> Option<u64> {
        Some(self.used?.saturating_add(self.committed))
    }

    pub fn left(&self) -> Option<u64> {
        Some(self.max.saturating_sub(self.taken()?))
    }

    /// Whether `job` is among those that this limit counts together.
    pub fn covers(&self, cluster: &Cluster, job: &Job) -> bool {
        let is_users = self.user.as_ref() == Some(&job.user);
        let is_in_scope = match self.scope {
            Scope::Group => true,
            Scope::PerUser => is_users,
            Scope::PerAccount => job.account == self.account,
            Scope::PerJob => false,
        };
        is_in_scope
            && match &self.owner {
                Owner::Qos(qos) => is_charged_to_qos(cluster, job, qos),
                Owner::Account(account) => is_within_account(cluster, job, account),
                Owner::User { account } => is_users && job.account.as_ref() == Some(account),
                Owner::License(_) => job.licenses().is_some(),
            }
    }

    /// How many of what this limit counts one task of `job` has. Minutes are left out of it.
    pub fn amount_in(&self, job: &Job) -> u64 {
        if let Owner::License(name) = &self.owner {
            let held = job.license_counts();
            let of_pool = held.iter().find(|license| license.is_of_pool(name));
            return of_pool.map_or(0, |license| license.count.into());
        }
        let Some(resource) = &self.resource else {
            return 1;
        };
        let mut entries = Tres::entries(job.tres.as_deref().unwrap_or_default());
        let entry = entries.find(|(name, _)| name.eq_ignore_ascii_case(resource));
        entry.map_or(0, |(_, amount)| amount)
    }

    /// The jobs that count against this limit now.
    pub fn holders<'c>(&self, cluster: &'c Cluster) -> impl Iterator<Item = (JobIndex, &'c Job)> {
        cluster.jobs().filter(move |(_, job)| {
            let has_started = job.holds_resources() || job.is_suspended();
            let counts =
                has_started || (self.measure == Measure::SubmittedJobs && job.is_pending());
            counts && self.covers(cluster, job) && self.amount_in(job) > 0
        })
    }

    /// How many of the jobs that count against this limit are on each node.
    pub fn nodes_held(&self, cluster: &Cluster) -> HashMap<NodeIndex, u64> {
        let mut jobs_by_node = HashMap::new();
        for (_, job) in self.holders(cluster) {
            for node in cluster.nodes_in(job.nodes.as_ref()) {
                *jobs_by_node.entry(node).or_default() += 1;
            }
        }
        jobs_by_node
    }

    pub fn counts_time(&self) -> bool {
        self.measure == Measure::WallMinutes || self.counts_tres_minutes()
    }

    pub fn counts_tres_minutes(&self) -> bool {
        matches!(self.measure, Measure::TresMinutes | Measure::TresRunMinutes)
    }

    pub(super) fn is_checked_after_selection(&self) -> bool {
        self.resource.is_some() && !matches!(self.owner, Owner::License(_))
    }

    pub fn counts_nodes(&self) -> bool {
        self.measure == Measure::Tres && self.resource.as_deref() == Some(Tres::NODE)
    }
}

/// A job's use is charged both to its own QOS and to its partition's.
fn is_charged_to_qos(cluster: &Cluster, job: &Job, qos: &str) -> bool {
    let is_it = |name: &Option<Name>| {
        name.as_ref()
            .is_some_and(|name| name.eq_ignore_ascii_case(qos))
    };
    is_it(&job.qos)
        || cluster
            .partitions_of(job)
            .any(|index| is_it(&cluster.partition(index).qos))
}

fn is_within_account(cluster: &Cluster, job: &Job, account: &str) -> bool {
    match (&cluster.snapshot.policy, &job.account) {
        (Some(policy), Some(own)) => policy.is_within(own, account),
        _ => false,
    }
}
