//! A limit that a job is over, in words: its numbers, who holds it and when it clears.

use super::{
    limit_words::{figure, is_viewer, quantity, rule, user},
    words,
};
use crate::{
    analysis::Analysis,
    model::Snapshot,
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
            Measure::SubmittedJobs if breach.needs > 1 => {
                format!("{rule}, and the array has {needs} tasks")
            }
            Measure::RunningJobs | Measure::SubmittedJobs => rule,
            _ if breach.is_endless => {
                format!("{rule}, and a job without a time limit counts as endless")
            }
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
        Some(index) => {
            let job = analysis.job(index);
            let bound = if analysis.cluster.latest_end(job) == job.end() {
                "at the latest"
            } else {
                "unless it runs past its limit"
            };
            format!("when job {} ends, {within} {bound}", job.label())
        }
        None => format!("{within}, as the running jobs use up their time"),
    })
}

/// What follows the rule to say that `used` of the limit are taken.
fn use_clause(snapshot: &Snapshot, limit: &Limit, used: &str) -> String {
    if matches!(limit.owner, Owner::License(_)) {
        return if limit.committed > 0 {
            format!(", with {used} in use or reserved")
        } else {
            format!(", with {used} in use")
        };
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
