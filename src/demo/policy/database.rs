//! The demo's policy as `sacctmgr -n -P` prints it.

use super::rules::{ACCOUNTS, QOS, count, gpus};
use crate::model::TimeLimit;

pub const DATABASE_CONFIG: &str = "SlurmDBD configuration:\nPrivateData = none\n";
/// No association has a priority.
pub const PRIORITIES: &str = "root|\n";

fn duration(minutes: Option<u32>) -> String {
    minutes
        .map(|minutes| TimeLimit::Minutes(minutes).to_string())
        .unwrap_or_default()
}

pub fn accounts() -> String {
    let mut text = String::new();
    for account in &ACCOUNTS {
        let limits = account.limits;
        let row = |user: &str, parent: &str, group_gpus| {
            format!(
                "{user}|{name}|{parent}|{qos}|normal||||||||{group}|||{jobs}|||{wall}|{per_job}||\n",
                name = account.name,
                qos = account.qos,
                group = gpus(group_gpus),
                jobs = count(limits.jobs_per_user),
                wall = duration(limits.minutes_per_job),
                per_job = gpus(limits.gpus_per_job),
            )
        };
        text += &row("", account.parent, limits.group_gpus);
        for (user, _) in account.users {
            text += &row(user, "", None);
        }
    }
    text
}

pub fn qos() -> String {
    let mut text = String::new();
    for qos in &QOS {
        text += &format!(
            "{name}|{priority}|{flags}|{preempts}|cluster||00:00:00|{factor}|||||||{group}|||{wall}|{per_job}||||{jobs}|||{per_user}|||||||\n",
            name = qos.name,
            priority = qos.priority,
            flags = qos.flags,
            preempts = qos.preempts,
            factor = qos.usage_factor,
            group = gpus(qos.limits.group_gpus),
            wall = duration(qos.limits.minutes_per_job),
            per_job = gpus(qos.limits.gpus_per_job),
            jobs = count(qos.limits.jobs_per_user),
            per_user = gpus(qos.limits.gpus_per_user),
        );
    }
    text
}
