//! A limit that a job is over, in words: its numbers, who holds it and when it clears.

use super::words;
use crate::{
    analysis::Analysis,
    model::{Mebibytes, Name, Snapshot, TimeLimit, Tres},
    scheduling::{
        AtLimit,
        policy::{Limit, Measure, Owner, Scope},
    },
};

const MAX_HOLDERS_NAMED: usize = 3;

/// Such as `account vision may hold 14 GPUs and holds 11 (daemon 8, you 3), and the job needs 4`.
pub fn sentence(snapshot: &Snapshot, at_limit: &AtLimit) -> String {
    let breach = &at_limit.breach;
    let limit = &breach.limit;
    let rule = rule(snapshot, limit);
    let needs = figure(limit, breach.needs);
    if breach.is_permanent {
        return match limit.measure {
            Measure::SubmittedJobs => format!("{rule}, and the array has {needs} tasks"),
            Measure::RunningJobs => rule,
            _ => format!("{rule}, and the job needs {needs}"),
        };
    }
    let at_least = if limit.used.is_none() {
        "at least "
    } else {
        ""
    };
    let used = format!("{at_least}{}", figure(limit, breach.used));
    let in_use = format!(
        "{rule}{}{}",
        use_clause(snapshot, limit, &used),
        holders(snapshot, at_limit)
    );
    match limit.measure {
        Measure::SubmittedJobs if breach.needs > 1 => {
            format!("{in_use}; the array has {needs} tasks")
        }
        Measure::RunningJobs | Measure::SubmittedJobs => in_use,
        _ => format!("{in_use}; the job needs {needs}"),
    }
}

/// Such as `vision holds 11 of 14 GPUs`, for a row of the queue.
pub fn in_brief(snapshot: &Snapshot, at_limit: &AtLimit) -> String {
    let breach = &at_limit.breach;
    let limit = &breach.limit;
    let max = quantity(limit, limit.max);
    if limit.measure == Measure::MinTres {
        return format!("never starts: below the minimum of {max}");
    }
    if breach.is_permanent {
        return format!("never starts: over the limit of {max}");
    }
    let used = figure(limit, breach.used);
    let who = match (&limit.owner, &limit.scope) {
        (Owner::License(_), _) => return format!("{used} of {max} in use"),
        (Owner::User { .. }, _) | (_, Scope::PerUser) => user(snapshot, limit.user.as_ref()),
        (_, Scope::PerAccount) => limit.account.as_deref().unwrap_or("its account").into(),
        (Owner::Account(account), _) => account.to_string(),
        (Owner::Qos(qos), _) => format!("QOS {qos}"),
    };
    format!("{who} at {used} of {max}")
}

/// Such as `when job 2 ends, in 3h`. `None` where that is unknown.
pub fn relief(analysis: &Analysis, at_limit: &AtLimit) -> Option<String> {
    let relief = at_limit.relief?;
    let within = words::within(analysis.snapshot(), relief.at);
    Some(match relief.after {
        Some(job) => format!(
            "when job {} ends, {within} at the latest",
            analysis.job(job).label()
        ),
        None => format!("{within}, as the running jobs use up their time"),
    })
}

fn is_viewer(snapshot: &Snapshot, user: Option<&Name>) -> bool {
    user.is_some() && snapshot.viewer.as_ref().map(|viewer| &viewer.user) == user
}

fn user(snapshot: &Snapshot, user: Option<&Name>) -> String {
    if is_viewer(snapshot, user) {
        "you".into()
    } else {
        user.map_or("the user", Name::as_str).into()
    }
}

/// What the limit allows, such as `account vision may hold 14 GPUs`.
fn rule(snapshot: &Snapshot, limit: &Limit) -> String {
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

/// What follows the [`rule`] to say that `used` of the limit are taken.
fn use_clause(snapshot: &Snapshot, limit: &Limit, used: &str) -> String {
    if matches!(limit.owner, Owner::License(_)) {
        return format!(", with {used} in use");
    }
    let is_about_user = limit.scope == Scope::PerUser || matches!(limit.owner, Owner::User { .. });
    let is_you = is_about_user && is_viewer(snapshot, limit.user.as_ref());
    let (holds, runs, has) = if is_you {
        ("hold", "run", "have")
    } else {
        ("holds", "runs", "has")
    };
    match limit.measure {
        Measure::RunningJobs => format!(" and {runs} {used}"),
        Measure::TresMinutes | Measure::WallMinutes => {
            format!(" and {has} used or set aside {used}")
        }
        Measure::SubmittedJobs | Measure::TresRunMinutes => format!(" and {has} {used}"),
        Measure::Tres | Measure::TresPerNode | Measure::MinTres => format!(" and {holds} {used}"),
    }
}

/// Such as ` (daemon 8, you 3)`. It is empty for a limit on one user.
fn holders(snapshot: &Snapshot, at_limit: &AtLimit) -> String {
    let limit = &at_limit.breach.limit;
    if at_limit.holdings.is_empty()
        || limit.scope == Scope::PerUser
        || matches!(limit.owner, Owner::User { .. })
    {
        return String::new();
    }
    let mut parts = Vec::new();
    for holding in at_limit.holdings.iter().take(MAX_HOLDERS_NAMED) {
        parts.push(format!(
            "{} {}",
            user(snapshot, Some(&holding.user)),
            figure(limit, holding.amount)
        ));
    }
    if at_limit.holdings.len() > MAX_HOLDERS_NAMED {
        parts.push(words::count(
            (at_limit.holdings.len() - MAX_HOLDERS_NAMED) as u64,
            "other",
        ));
    }
    format!(" ({})", parts.join(", "))
}

fn is_in_minutes(limit: &Limit) -> bool {
    matches!(
        limit.measure,
        Measure::TresMinutes | Measure::TresRunMinutes
    )
}

/// `amount` in the limit's unit, without the name of what is counted.
fn figure(limit: &Limit, amount: u64) -> String {
    if limit.measure == Measure::WallMinutes {
        let time = u32::try_from(amount)
            .ok()
            .filter(|minutes| *minutes < u32::MAX);
        return words::limit(Some(time.map_or(TimeLimit::Unlimited, TimeLimit::Minutes)));
    }
    if limit.resource.as_deref() == Some(Tres::MEMORY) && !is_in_minutes(limit) {
        return Mebibytes(amount).exact();
    }
    amount.to_string()
}

/// `amount` with the name of what is counted, such as `14 GPUs` or `600 GPU-minutes`.
fn quantity(limit: &Limit, amount: u64) -> String {
    let Some(resource) = limit.resource.as_deref() else {
        return if limit.measure == Measure::WallMinutes {
            figure(limit, amount)
        } else {
            words::count(amount, "job")
        };
    };
    if resource == Tres::MEMORY && !is_in_minutes(limit) {
        return format!("{} of memory", figure(limit, amount));
    }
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
    if is_in_minutes(limit) {
        words::count(amount, &format!("{noun}-minute"))
    } else {
        words::count(amount, &noun)
    }
}
