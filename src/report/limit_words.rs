//! One limit in words: what it allows, and amounts in its unit.

use super::words;
use crate::{
    model::{Mebibytes, Name, Snapshot, TimeLimit, Tres},
    scheduling::policy::{Limit, Measure, Owner, Scope},
};

/// What the limit allows, such as `account vision may hold 14 GPUs`.
pub fn rule(snapshot: &Snapshot, limit: &Limit) -> String {
    let max = quantity(limit, limit.max);
    let subject = match (&limit.owner, &limit.scope) {
        (Owner::License(_), _) => return format!("the cluster has {max}"),
        (Owner::Qos(qos), Scope::PerJob) => format!("a job in QOS {qos}"),
        (Owner::Account(account) | Owner::User { account }, Scope::PerJob) => {
            format!("a job in account {account}")
        }
        (Owner::Qos(qos), Scope::Group) => format!("QOS {qos}"),
        (Owner::Qos(qos), Scope::PerUser) => {
            format!("in QOS {qos}, {}", user(snapshot, limit.user.as_ref()))
        }
        (Owner::Qos(qos), Scope::PerAccount) => format!(
            "in QOS {qos}, account {}",
            limit.account.as_deref().unwrap_or("?")
        ),
        (Owner::Account(account), _) => format!("account {account}"),
        (Owner::User { account }, _) => format!(
            "in account {account}, {}",
            user(snapshot, limit.user.as_ref())
        ),
    };
    match limit.measure {
        Measure::RunningJobs => format!("{subject} may run {max}"),
        Measure::SubmittedJobs => format!("{subject} may have {max} in the queue"),
        Measure::WallMinutes if limit.scope == Scope::PerJob => {
            format!("{subject} may run for {max}")
        }
        Measure::WallMinutes => format!("{subject} may use {max} of run time"),
        Measure::Tres => format!("{subject} may hold {max}"),
        Measure::TresPerNode => format!("{subject} may hold {max} on each node"),
        Measure::MinTres => format!("{subject} must hold at least {max}"),
        Measure::TresMinutes => format!("{subject} may use {max}"),
        Measure::TresRunMinutes => format!("{subject} may have {max} left to run"),
    }
}

/// `amount` in the limit's unit, without the name of what is counted.
pub fn figure(limit: &Limit, amount: u64) -> String {
    if limit.measure == Measure::WallMinutes {
        let time = u32::try_from(amount)
            .ok()
            .filter(|minutes| *minutes < u32::MAX);
        return words::limit(Some(time.map_or(TimeLimit::Unlimited, TimeLimit::Minutes)));
    }
    if is_on_memory(limit) {
        return Mebibytes(amount).exact();
    }
    amount.to_string()
}

/// `amount` with the name of what is counted, such as `14 GPUs` or `600 GPU-minutes`.
pub fn quantity(limit: &Limit, amount: u64) -> String {
    if limit.measure == Measure::WallMinutes {
        return figure(limit, amount);
    }
    if is_on_memory(limit) {
        return format!("{} of memory", figure(limit, amount));
    }
    words::count(amount, &noun(limit))
}

/// What the limit counts, such as `GPUs`, `memory` or `running jobs`.
pub fn plural(limit: &Limit) -> String {
    match limit.measure {
        Measure::WallMinutes => "run time".into(),
        Measure::RunningJobs => "running jobs".into(),
        Measure::SubmittedJobs => "queued jobs".into(),
        _ if is_on_memory(limit) => "memory".into(),
        _ => format!("{}s", noun(limit)),
    }
}

/// One of what the limit counts, such as `GPU`, `GPU-minute` or `job`.
fn noun(limit: &Limit) -> String {
    let Some(resource) = limit.resource.as_deref() else {
        return "job".into();
    };
    let noun = match resource.split_once('/') {
        Some(("gres", "gpu")) => "GPU".into(),
        Some(("gres", name)) => name
            .strip_prefix("gpu:")
            .map_or(name.into(), |model| format!("{model} GPU")),
        Some(("license", name)) => format!("{name} license"),
        _ if resource == Tres::CPU => "CPU".into(),
        _ if resource == Tres::MEMORY => "MiB".into(),
        _ if resource == Tres::BILLING => "billing unit".into(),
        _ => resource.to_owned(),
    };
    if limit.counts_tres_minutes() {
        format!("{noun}-minute")
    } else {
        noun
    }
}

fn is_on_memory(limit: &Limit) -> bool {
    limit.resource.as_deref() == Some(Tres::MEMORY) && !limit.counts_tres_minutes()
}

pub fn user(snapshot: &Snapshot, user: Option<&Name>) -> String {
    if is_viewer(snapshot, user) {
        "you".into()
    } else {
        user.map_or("the user", Name::as_str).into()
    }
}

pub fn is_viewer(snapshot: &Snapshot, user: Option<&Name>) -> bool {
    user.is_some() && snapshot.viewer.as_ref().map(|viewer| &viewer.user) == user
}
