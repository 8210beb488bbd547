//! `sdiag`.

use super::values;
use crate::model::{Name, PendingRpc, RpcCount, SchedulerStats, Time, Zone};

/// Labels repeat from section to section.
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

pub fn parse(text: &str, zone: &Zone) -> Result<SchedulerStats, String> {
    let mut stats = SchedulerStats::default();
    let mut section = Section::Figures("");
    for line in text.lines().map(str::trim).take(10_000) {
        if let Some((_, next)) = HEADINGS
            .iter()
            .find(|(heading, _)| line.starts_with(heading))
        {
            section = *next;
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
    if stats
        .get("server_thread_count")
        .or(stats.get("jobs_submitted"))
        .is_none()
    {
        return Err(if text.trim().is_empty() {
            "it is empty"
        } else {
            "it is not the output of sdiag"
        }
        .into());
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

fn read_line(line: &str, section: Section, zone: &Zone, stats: &mut SchedulerStats) -> Option<()> {
    match section {
        Section::Figures(prefix) => {
            let (label, value) = line.split_once(':')?;
            let (key, value) = match label.starts_with("Latency for") {
                true => (
                    "gettimeofday_latency".into(),
                    value.split_whitespace().next()?.parse().ok()?,
                ),
                false => (
                    key(prefix, label),
                    value
                        .trim()
                        .parse()
                        .ok()
                        .or_else(|| date(value, zone)?.epoch().try_into().ok())?,
                ),
            };
            stats.figures.entry(key).or_insert(value);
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
            let mut words = line.split_once(':')?.1.split_whitespace();
            let name = words.next()?;
            stats
                .pending_rpcs
                .as_mut()?
                .iter_mut()
                .find(|rpc| rpc.name == name)?
                .hosts
                .push(words.next()?.into());
        }
    }
    Some(())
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
    RENAMED
        .iter()
        .find(|(long, _)| *long == key)
        .map_or(key.as_str(), |(_, short)| short)
        .into()
}

/// `Wed Apr 12 11:04:01 2017`, followed by `(epoch)` in later releases.
fn date(text: &str, zone: &Zone) -> Option<Time> {
    if let Some((_, epoch)) = text.split_once('(') {
        return values::time(epoch.trim_end().trim_end_matches(')'), zone);
    }
    let words: Vec<&str> = text.split_whitespace().skip(1).collect();
    zone.resolve(jiff::civil::DateTime::strptime("%b %d %H:%M:%S %Y", words.join(" ")).ok()?)
}

/// `NAME ( id) count:1 ave_time:2 total_time:2`. A long name touches the parenthesis.
pub(super) fn split_rpc(line: &str) -> Option<(&str, &str)> {
    let at = line.find("count:")?;
    Some((line[..line[..at].rfind('(')?].trim(), &line[at..]))
}

fn rpc(line: &str) -> Option<RpcCount> {
    let (name, figures) = split_rpc(line)?;
    let mut rpc = RpcCount {
        name: name.into(),
        ..RpcCount::default()
    };
    for (label, value) in figures
        .split_whitespace()
        .filter_map(|word| word.split_once(':'))
    {
        let value = value.parse().ok()?;
        match label {
            "count" => rpc.count = value,
            "ave_time" => rpc.ave_time = value,
            "total_time" => rpc.total_time = value,
            _ => drop(rpc.queue.insert(label.into(), value)),
        }
    }
    Some(rpc)
}
