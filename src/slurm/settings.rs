//! `scontrol show config`.

use std::collections::HashMap;

use super::values;
use crate::model::{Backfill, Name, Settings, Time, Zone};

/// Every key that is read. An anonymized capture keeps these alone.
pub(super) const KEYS: [&str; 18] = [
    "AccountingStorageEnforce",
    "AccountingStorageType",
    "ClusterName",
    "DefMemPerCPU",
    "DefMemPerNode",
    "JobDefaults",
    "JobSubmitPlugins",
    "MaxMemPerCPU",
    "MaxMemPerNode",
    "PreemptMode",
    "PriorityType",
    "PrivateData",
    "SchedulerParameters",
    "SchedulerType",
    "SelectType",
    "SelectTypeParameters",
    "SLURM_VERSION",
    "TopologyPlugin",
];

pub(super) fn lines(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let pairs = text
        .lines()
        .filter_map(|line| line.split_once('='))
        .map(|(key, value)| (key.trim(), value.trim()));
    pairs.filter(|(key, _)| KEYS.contains(key))
}

pub fn parse(text: &str) -> Result<Settings, String> {
    let mut keys = HashMap::new();
    for (key, value) in lines(text) {
        keys.entry(key).or_insert(value);
    }
    if !keys.contains_key("SelectType") && !keys.contains_key("SelectTypeParameters") {
        return Err("it is not the output of `scontrol show config`: it has no SelectType".into());
    }
    let is_off = |value: &str| {
        ["none", "off"]
            .iter()
            .any(|word| value.eq_ignore_ascii_case(word))
    };
    let get = |key: &str| {
        keys.get(key)
            .copied()
            .and_then(values::present)
            .filter(|value| !is_off(value))
    };
    let list = |key: &str| get(key).map(values::list).unwrap_or_default();
    let parameters = get("SchedulerParameters")
        .unwrap_or_default()
        .to_lowercase();
    let parameter = |key, default| {
        values::keyed(&parameters, key)
            .and_then(|value| value.parse().ok())
            .unwrap_or(default)
    };
    let usual = Backfill::default();
    let backfills = get("SchedulerType").is_none_or(|kind| kind.ends_with("backfill"))
        && values::keyed(&parameters, "bf_interval") != Some("-1");
    Ok(Settings {
        cluster: get("ClusterName").map(Name::from),
        version: get("SLURM_VERSION").map(Name::from),
        select_type: get("SelectType").map(Name::from),
        select_parameters: values::list(
            &get("SelectTypeParameters")
                .unwrap_or_default()
                .to_uppercase(),
        ),
        job_defaults: values::job_defaults(get),
        private_data: list("PrivateData"),
        preempt_mode: get("PreemptMode").map(Name::from),
        has_accounting: get("AccountingStorageType").is_some_and(|kind| kind.ends_with("slurmdbd")),
        enforces: list("AccountingStorageEnforce"),
        submit_plugins: list("JobSubmitPlugins"),
        topology: get("TopologyPlugin")
            .filter(|kind| {
                !["/none", "/default", "/flat"]
                    .iter()
                    .any(|flat| kind.ends_with(flat))
            })
            .map(Name::from),
        priority_type: get("PriorityType").map(Name::from),
        backfill: backfills.then(|| Backfill {
            interval_seconds: parameter("bf_interval", usual.interval_seconds),
            resolution_seconds: parameter("bf_resolution", usual.resolution_seconds),
            window_minutes: parameter("bf_window", usual.window_minutes),
            max_jobs: parameter("bf_max_job_test", usual.max_jobs),
            max_array_tasks: parameter("bf_max_job_array_resv", usual.max_array_tasks),
        }),
    })
}

/// The time in the first line.
pub fn printed_at(text: &str, zone: &Zone) -> Option<Time> {
    values::time(
        text.lines()
            .find_map(|line| line.strip_prefix("Configuration data as of "))?
            .trim(),
        zone,
    )
}
