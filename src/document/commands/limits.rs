//! What `slurmfrag limits --json` prints.

use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    cluster::{Cluster, PartitionIndex},
    model::{Name, Origin},
    scheduling::{
        allowance::{Allowance, AppliedLimit, Membership},
        policy::{Owner, Scope},
    },
};

/// The accounts, QOS and partitions that a user may use, and the limits on them.
#[derive(Serialize, JsonSchema)]
#[schemars(title = "slurmfrag limits")]
pub struct LimitsJson {
    /// RFC 3339, with the cluster's own offset.
    timestamp: String,
    origin: Origin,
    /// `null` where the source does not say who is looking.
    user: Option<Name>,
    accounts: Vec<AccountJson>,
    limits: Vec<LimitJson>,
    /// Some limits cannot be seen, so more may apply than are listed.
    partial: bool,
}

#[derive(Serialize, JsonSchema)]
struct AccountJson {
    name: Name,
    /// `null` when the default account is unknown.
    is_default: Option<bool>,
    /// `null` when slurmdbd did not answer.
    qos: Option<Vec<Name>>,
    default_qos: Option<Name>,
    partitions: Vec<Name>,
    /// From 0 to 1. `null` where it is unknown or not in use.
    fair_share: Option<f64>,
}

/// Memory is in MiB, and time in minutes.
#[derive(Serialize, JsonSchema)]
struct LimitJson {
    scope: ScopeJson,
    /// The account, QOS or license that sets the limit.
    name: Name,
    /// Slurm's name for the limit, such as `GrpTRES`.
    limit: String,
    /// The TRES, such as `gres/gpu`. `null` for a limit on jobs or on time.
    resource: Option<Name>,
    max: u64,
    /// `null` for a limit on each job, and where Slurm hides the use.
    used: Option<u64>,
    /// For a budget of minutes, what running jobs will yet use is taken off too.
    left: Option<u64>,
    /// For a QOS's limit on each account, the account whose use is given.
    account: Option<Name>,
    /// The partitions in which the limit binds.
    partitions: Vec<Name>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum ScopeJson {
    Account,
    /// The user's own jobs together, within one account.
    User,
    Qos,
    License,
}

impl LimitsJson {
    pub fn new(cluster: &Cluster, allowance: &Allowance) -> Self {
        let snapshot = &cluster.snapshot;
        let accounts = allowance.accounts.iter();
        let limits = allowance.limits.iter();
        Self {
            timestamp: snapshot.zone.rfc3339(cluster.now()),
            origin: snapshot.origin,
            user: snapshot.viewer.as_ref().map(|viewer| viewer.user.clone()),
            accounts: accounts.map(|own| account(cluster, own)).collect(),
            limits: limits.map(|applied| limit(cluster, applied)).collect(),
            partial: allowance.has_unknown_limits || allowance.has_unknown_licenses,
        }
    }
}

fn account(cluster: &Cluster, own: &Membership) -> AccountJson {
    AccountJson {
        name: own.account.clone(),
        is_default: knows_default(cluster).then_some(own.is_default),
        qos: own.qos.clone(),
        default_qos: own.default_qos.clone(),
        partitions: names_of(cluster, &own.partitions),
        fair_share: own.fair_share,
    }
}

fn knows_default(cluster: &Cluster) -> bool {
    match (&cluster.snapshot.policy, &cluster.snapshot.viewer) {
        (Some(policy), Some(viewer)) => policy.default_account(&viewer.user).is_some(),
        _ => false,
    }
}

fn limit(cluster: &Cluster, applied: &AppliedLimit) -> LimitJson {
    let limit = &applied.limit;
    let scope = match &limit.owner {
        Owner::User { .. } if limit.scope != Scope::PerJob => ScopeJson::User,
        Owner::User { .. } | Owner::Account(_) => ScopeJson::Account,
        Owner::Qos(_) => ScopeJson::Qos,
        Owner::License(_) => ScopeJson::License,
    };
    LimitJson {
        scope,
        name: limit.owner.name().clone(),
        limit: limit.name(),
        resource: limit.resource.clone(),
        max: limit.max,
        used: limit.used,
        left: limit.left(),
        account: match limit.scope {
            Scope::PerAccount => limit.account.clone(),
            _ => None,
        },
        partitions: names_of(cluster, &applied.partitions),
    }
}

fn names_of(cluster: &Cluster, partitions: &[PartitionIndex]) -> Vec<Name> {
    let records = partitions.iter().map(|&index| cluster.partition(index));
    records.map(|partition| partition.name.clone()).collect()
}
