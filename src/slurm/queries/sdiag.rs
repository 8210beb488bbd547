//! `sdiag`.

use super::definition::{Context, Definition, Period, Service, USUAL_MAX_BYTES};
use crate::{
    model::{Name, PendingRpc, Pseudonyms, RpcCount, SchedulerStats, Snapshot, Time, Zone},
    slurm::{Command, ParseError, SkippedRecords, values},
};

pub const DEFINITION: Definition = Definition {
    subject: "sdiag output",
    service: Service::Controller { rpcs: 1 },
    // A poll that is to show the statistics always reads them anew.
    period: Period::Polls(4),
    after: &[],
    max_bytes: USUAL_MAX_BYTES,
    command,
    read,
    hide_names,
};

/// Far more than sdiag prints. It bounds the time that searching its tables can take.
const MAX_LINES: usize = 10_000;

/// A part of the output. The same labels occur in several.
#[derive(Clone, Copy, PartialEq)]
enum Section {
    /// Lines of `Label: number`, with the prefix of their keys.
    Figures(&'static str),
    RpcTypes,
    RpcUsers,
    PendingCounts,
    PendingHosts,
}

const HEADINGS: [(&str, Section); 8] = [
    ("Main schedule statistics", Section::Figures("main_")),
    ("Main scheduler exit", Section::Figures("main_exit_")),
    ("Backfilling stats", Section::Figures("bf_")),
    ("Backfill exit", Section::Figures("bf_exit_")),
    (
        "Remote Procedure Call statistics by message type",
        Section::RpcTypes,
    ),
    (
        "Remote Procedure Call statistics by user",
        Section::RpcUsers,
    ),
    ("Pending RPC statistics", Section::PendingCounts),
    ("Pending RPCs", Section::PendingHosts),
];

/// A key is its section's prefix and its label in snake case, but for these. The first ones are
/// the names that the collectd and Diamond collectors gave.
const RENAMED: [(&str, &str); 9] = [
    (
        "bf_total_backfilled_jobs_since_last_slurm_start",
        "bf_total_jobs_since_slurm_start",
    ),
    (
        "bf_total_backfilled_jobs_since_last_stats_cycle_start",
        "bf_total_jobs_since_cycle_start",
    ),
    ("bf_last_queue_length", "bf_queue_length"),
    ("bf_depth_mean_try_depth", "bf_depth_mean_try"),
    ("bf_last_depth_cycle_try_sched", "bf_last_depth_cycle_try"),
    (
        "bf_total_backfilled_heterogeneous_job_components",
        "bf_total_het_components",
    ),
    ("main_exit_timeout_max_sched_time", "main_exit_timeout"),
    ("bf_exit_timeout_bf_max_time", "bf_exit_timeout"),
    (
        "bf_exit_hit_table_size_limit_bf_node_space_size",
        "bf_exit_hit_table_size_limit",
    ),
];

fn command(context: &Context, _: &Snapshot) -> Option<Command> {
    Some(context.command("sdiag", &[]))
}

fn read(text: &str, _: &Context, snapshot: &mut Snapshot) -> Result<SkippedRecords, ParseError> {
    snapshot.scheduler = Some(parse(text, &snapshot.zone)?);
    Ok(SkippedRecords::default())
}

/// Only the table of RPCs by user has names, and their uids.
fn hide_names(text: &str, _: &Context, names: &mut Pseudonyms) -> String {
    let mut hidden = String::new();
    let mut in_user_table = false;
    for line in text.lines() {
        if let Some(section) = section_started_by(line.trim()) {
            in_user_table = section == Section::RpcUsers;
        }
        if in_user_table && let Some(row) = RpcRow::split(line) {
            let user = names.user(row.name);
            hidden.push_str(&format!("\t{user:<16}(       0) {}", row.figures));
        } else {
            hidden.push_str(line);
        }
        hidden.push('\n');
    }
    hidden
}

fn section_started_by(line: &str) -> Option<Section> {
    let mut headings = HEADINGS.iter();
    let (_, section) = headings.find(|(heading, _)| line.starts_with(heading))?;
    Some(*section)
}

/// Reads the statistics. A line that is not understood is passed over, since releases add lines.
pub fn parse(text: &str, zone: &Zone) -> Result<SchedulerStats, ParseError> {
    if text.trim().is_empty() {
        return Err(ParseError::Empty);
    }
    let mut stats = SchedulerStats::default();
    let mut section = Section::Figures("");
    for line in text.lines().map(str::trim).take(MAX_LINES) {
        if let Some(next) = section_started_by(line) {
            section = next;
            if section == Section::PendingCounts {
                stats.pending_rpcs = Some(Vec::new());
            }
        } else if let Some(when) = line.strip_prefix("sdiag output at") {
            stats.at = date(when, zone);
        } else if let Some(when) = line.strip_prefix("Data since") {
            stats.since = date(when, zone);
        } else {
            read_line(line, section, zone, &mut stats);
        }
    }
    if stats.get("server_thread_count").is_none() && stats.get("jobs_submitted").is_none() {
        return Err(ParseError::NotOutputOf("sdiag"));
    }
    // Some releases print a mean of 0 before the first cycle.
    for prefix in ["main_", "bf_"] {
        if stats.get(&format!("{prefix}total_cycles")) == Some(0) {
            stats
                .figures
                .retain(|key, _| !(key.starts_with(prefix) && key.contains("mean")));
        }
    }
    Ok(stats)
}

/// Adds what `line` says to `stats`. `None` when the line is not one of this section's.
fn read_line(line: &str, section: Section, zone: &Zone, stats: &mut SchedulerStats) -> Option<()> {
    match section {
        Section::Figures(prefix) => {
            let (label, value) = line.split_once(':')?;
            if label.starts_with("Latency for") {
                let latency = value.split_whitespace().next()?.parse().ok()?;
                let key = "gettimeofday_latency".into();
                stats.figures.entry(key).or_insert(latency);
            } else {
                let figure = figure(value, zone)?;
                stats.figures.entry(key(prefix, label)).or_insert(figure);
            }
        }
        Section::RpcTypes => add(&mut stats.rpc_types, rpc(line)?),
        Section::RpcUsers => add(&mut stats.rpc_users, rpc(line)?),
        Section::PendingCounts => {
            let RpcCount { name, count, .. } = rpc(line)?;
            stats.pending_rpcs.as_mut()?.push(PendingRpc {
                name,
                count,
                hosts: Vec::new(),
            });
        }
        Section::PendingHosts => {
            let (_number, rest) = line.split_once(':')?;
            let mut words = rest.split_whitespace();
            let name = words.next()?;
            let hosts = words.next()?;
            let pending = stats.pending_rpcs.as_mut()?;
            let rpc = pending.iter_mut().find(|rpc| rpc.name == name)?;
            rpc.hosts.push(hosts.into());
        }
    }
    Some(())
}

/// A number, or a date as epoch seconds.
fn figure(value: &str, zone: &Zone) -> Option<u64> {
    match value.trim().parse() {
        Ok(number) => Some(number),
        Err(_) => date(value, zone)?.epoch().try_into().ok(),
    }
}

/// A name can repeat: every user whom the client cannot look up is `nobody`.
fn add(table: &mut Vec<RpcCount>, rpc: RpcCount) {
    match table.iter_mut().find(|known| known.name == rpc.name) {
        Some(known) => known.absorb(&rpc),
        None => table.push(rpc),
    }
}

fn key(prefix: &str, label: &str) -> Name {
    let words: Vec<&str> = label
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect();
    let key = format!("{prefix}{}", words.join("_").to_lowercase());
    match RENAMED.iter().find(|(long, _)| *long == key) {
        Some((_, short)) => Name::from(*short),
        None => key.into(),
    }
}

/// `Wed Apr 12 11:04:01 2017`, followed by `(epoch)` in later releases.
fn date(text: &str, zone: &Zone) -> Option<Time> {
    if let Some((_, epoch)) = text.split_once('(') {
        return values::time(epoch.trim_end().trim_end_matches(')'), zone);
    }
    let words: Vec<&str> = text.split_whitespace().skip(1).collect();
    zone.resolve(jiff::civil::DateTime::strptime("%b %d %H:%M:%S %Y", words.join(" ")).ok()?)
}

/// `NAME ( id) count:1 ave_time:2 total_time:2`.
struct RpcRow<'a> {
    name: &'a str,
    /// From `count:` on.
    figures: &'a str,
}

impl<'a> RpcRow<'a> {
    fn split(line: &'a str) -> Option<Self> {
        let (name_and_id, figures) = line.split_at(line.find("count:")?);
        // A long name touches the parenthesis.
        let (name, _id) = name_and_id.rsplit_once('(')?;
        let name = name.trim();
        Some(Self { name, figures })
    }
}

fn rpc(line: &str) -> Option<RpcCount> {
    let row = RpcRow::split(line)?;
    let mut rpc = RpcCount {
        name: row.name.into(),
        ..RpcCount::default()
    };
    for word in row.figures.split_whitespace() {
        let Some((label, value)) = word.split_once(':') else {
            continue;
        };
        let value = value.parse().ok()?;
        match label {
            "count" => rpc.count = value,
            "ave_time" => rpc.ave_time = value,
            "total_time" => rpc.total_time = value,
            _ => {
                rpc.queue.insert(label.into(), value);
            }
        }
    }
    Some(rpc)
}
