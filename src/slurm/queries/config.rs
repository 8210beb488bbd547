//! `scontrol show config`.

use std::{collections::HashMap, time::Duration};

use super::definition::{Context, Definition, Period, Service, USUAL_MAX_BYTES};
use crate::{
    model::{Backfill, Name, Pseudonyms, Settings, Snapshot, Time, Zone},
    slurm::{Command, ParseError, SkippedRecords, values},
};

pub const DEFINITION: Definition = Definition {
    subject: "config",
    service: Service::Controller { rpcs: 2 },
    period: Period::Rarely(Duration::from_secs(3600)),
    after: &[],
    max_bytes: USUAL_MAX_BYTES,
    command,
    read,
    hide_names,
};

/// Every key that is read. An anonymized capture keeps these alone.
const KEYS: &[&str] = &[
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

fn command(context: &Context, _: &Snapshot) -> Option<Command> {
    Some(context.command("scontrol", &["show", "config"]))
}

fn read(text: &str, _: &Context, snapshot: &mut Snapshot) -> Result<SkippedRecords, ParseError> {
    snapshot.settings = Some(parse(text)?);
    Ok(SkippedRecords::default())
}

fn hide_names(text: &str, _: &Context, _: &mut Pseudonyms) -> String {
    known_lines(text)
        .map(|(key, value)| format!("{key} = {value}\n"))
        .collect()
}

/// The key and value of each line whose key is in [`KEYS`].
fn known_lines(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.lines()
        .filter_map(|line| line.split_once('='))
        .map(|(key, value)| (key.trim(), value.trim()))
        .filter(|(key, _)| KEYS.contains(key))
}

/// The first value of each key. Plugins print sections of their own further down.
struct Values<'a>(HashMap<&'a str, &'a str>);

impl<'a> Values<'a> {
    fn of(text: &'a str) -> Self {
        let mut values = HashMap::new();
        for (key, value) in known_lines(text) {
            values.entry(key).or_insert(value);
        }
        Self(values)
    }

    /// `None` when the setting is missing or switched off.
    fn get(&self, key: &str) -> Option<&'a str> {
        let value = values::present(self.0.get(key)?)?;
        if value.eq_ignore_ascii_case("none") || value.eq_ignore_ascii_case("off") {
            return None;
        }
        Some(value)
    }

    fn name(&self, key: &str) -> Option<Name> {
        self.get(key).map(Name::from)
    }

    fn list(&self, key: &str) -> Vec<Name> {
        self.get(key).map(values::list).unwrap_or_default()
    }
}

/// Reads the settings that bear on where and when jobs run.
pub fn parse(text: &str) -> Result<Settings, ParseError> {
    let config = Values::of(text);
    if !config.0.contains_key("SelectType") && !config.0.contains_key("SelectTypeParameters") {
        return Err(ParseError::NotOutputOf(
            "`scontrol show config`: it has no SelectType",
        ));
    }
    let select_parameters = config.get("SelectTypeParameters").unwrap_or_default();
    let storage = config.get("AccountingStorageType").unwrap_or_default();
    Ok(Settings {
        cluster: config.name("ClusterName"),
        version: config.name("SLURM_VERSION"),
        select_type: config.name("SelectType"),
        select_parameters: values::list(&select_parameters.to_uppercase()),
        job_defaults: values::job_defaults(|key| config.get(key)),
        private_data: config.list("PrivateData"),
        preempt_mode: config.name("PreemptMode"),
        has_accounting: storage.ends_with("slurmdbd"),
        enforces: config.list("AccountingStorageEnforce"),
        submit_plugins: config.list("JobSubmitPlugins"),
        topology: topology(&config),
        priority_type: config.name("PriorityType"),
        backfill: backfill(&config),
    })
}

/// `None` for the plugins that treat all nodes alike.
fn topology(config: &Values) -> Option<Name> {
    let plugin = config.name("TopologyPlugin")?;
    let flat = ["/none", "/default", "/flat"];
    if flat.iter().any(|ending| plugin.ends_with(ending)) {
        return None;
    }
    Some(plugin)
}

/// `None` where the scheduler does not backfill.
fn backfill(config: &Values) -> Option<Backfill> {
    let scheduler = config.get("SchedulerType").unwrap_or("sched/backfill");
    let parameters = config.get("SchedulerParameters").unwrap_or_default();
    let parameters = parameters.to_lowercase();
    if !scheduler.ends_with("backfill") || values::keyed(&parameters, "bf_interval") == Some("-1") {
        return None;
    }
    let number = |key| values::keyed(&parameters, key)?.parse().ok();
    let usual = Backfill::default();
    Some(Backfill {
        interval_seconds: number("bf_interval").unwrap_or(usual.interval_seconds),
        resolution_seconds: number("bf_resolution").unwrap_or(usual.resolution_seconds),
        window_minutes: number("bf_window").unwrap_or(usual.window_minutes),
        max_jobs: number("bf_max_job_test").unwrap_or(usual.max_jobs),
        max_array_tasks: number("bf_max_job_array_resv").unwrap_or(usual.max_array_tasks),
    })
}

/// When scontrol printed `text`, as its first line says.
pub fn printed_at(text: &str, zone: &Zone) -> Option<Time> {
    let mut lines = text.lines();
    let time = lines.find_map(|line| line.strip_prefix("Configuration data as of "))?;
    values::time(time.trim(), zone)
}
