//! `scontrol show config`.

mod keys;
mod scheduling;

use std::time::Duration;

use keys::{Values, known_lines};

use super::definition::{Context, Definition, Period, Service, USUAL_MAX_BYTES};
use crate::{
    model::{Backfill, Mcs, McsSelect, Name, Pseudonyms, Settings, Snapshot, Time, Zone},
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

fn command(context: &Context, _: &Snapshot) -> Option<Command> {
    Some(context.command("scontrol", &["show", "config"]))
}

fn read(text: &str, _: &Context, snapshot: &mut Snapshot) -> Result<SkippedRecords, ParseError> {
    snapshot.settings = Some(parse(text)?);
    Ok(SkippedRecords::default())
}

fn hide_names(text: &str, _: &Context, names: &mut Pseudonyms) -> String {
    let mut hidden = String::new();
    for (key, value) in known_lines(text) {
        let value = match key {
            "Licenses" if values::present(value).is_some() => names.license_list(value),
            "AccountingStorageTRES" | "PriorityWeightTRES" => names.tres_list(value),
            "MCSParameters" => mcs_parameters_without_names(value, names),
            _ => value.into(),
        };
        hidden.push_str(&format!("{key} = {value}\n"));
    }
    hidden
}

/// The names of groups follow a colon, as in `enforced,select:physics|art`.
fn mcs_parameters_without_names(parameters: &str, names: &mut Pseudonyms) -> Name {
    let Some((options, groups)) = parameters.split_once(':') else {
        return parameters.into();
    };
    let hidden: Vec<Name> = groups.split('|').map(|group| names.group(group)).collect();
    format!("{options}:{}", hidden.join("|")).into()
}

/// Reads the settings that bear on where and when jobs run.
pub fn parse(text: &str) -> Result<Settings, ParseError> {
    let config = Values::of(text);
    if !config.has("SelectType") && !config.has("SelectTypeParameters") {
        return Err(ParseError::NotOutputOf(
            "`scontrol show config`: it has no SelectType",
        ));
    }
    let select_parameters = config.get("SelectTypeParameters").unwrap_or_default();
    let storage = config.get("AccountingStorageType").unwrap_or_default();
    let over_time = config
        .get("OverTimeLimit")
        .map(|limit| limit.trim_end_matches(" min"));
    let accounted_tres = config.get("AccountingStorageTRES");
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
        scheduler_parameters: scheduling::scheduler_parameters(&config),
        multifactor: scheduling::multifactor(&config),
        preemption: scheduling::preemption(&config),
        enforce_part_limits: scheduling::enforce_part_limits(&config),
        job_requeue: config.number("JobRequeue").map(|requeue| requeue != 0),
        kill_wait_seconds: config.number("KillWait"),
        over_time_limit: over_time.and_then(values::limit),
        max_array_size: config.number("MaxArraySize"),
        accounted_tres: accounted_tres.map(|list| values::list(&list.to_lowercase())),
        has_licenses: config.get("Licenses").is_some(),
        database_private_data: None,
        mcs: mcs(&config),
        changes_features: config.get("NodeFeaturesPlugins").is_some(),
    })
}

/// `None` without a plugin that gives jobs labels.
fn mcs(config: &Values) -> Option<Mcs> {
    let plugin = config
        .name("MCSPlugin")
        .filter(|plugin| plugin != "mcs/none")?;
    let parameters = config.get("MCSParameters").unwrap_or_default();
    let (options, groups) = parameters.split_once(':').unwrap_or((parameters, ""));
    let has = |option| {
        options
            .split(',')
            .any(|set| set.eq_ignore_ascii_case(option))
    };
    let select = if has("noselect") {
        McsSelect::Never
    } else if has("select") {
        McsSelect::Always
    } else {
        McsSelect::OnDemand
    };
    Some(Mcs {
        plugin,
        enforced: has("enforced"),
        select,
        groups: values::list(&groups.replace('|', ",")),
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
