//! The scheduler's statistics: for people, and for Graphite.

use std::io::{self, Write};

use super::{Line, Page, Table, Tone, chart, words};
use crate::{
    analysis::rates::{self, Concern, Recent, RpcRate},
    model::{RpcCount, SchedulerStats, Time, Zone},
};

/// Lines of `PREFIX.slurmctld.stats.KEY VALUE EPOCH`, at sdiag's own time or else at `taken`.
pub fn graphite(
    stats: &SchedulerStats,
    prefix: &str,
    taken: Time,
    out: &mut impl Write,
) -> io::Result<()> {
    let counts = stats
        .flat()
        .into_iter()
        .map(|(key, value)| (key, value.to_string()));
    let epoch = stats.at.unwrap_or(taken).epoch();
    for (key, value) in counts.chain(
        stats
            .query_seconds
            .map(|seconds| ("stats_get_time".into(), seconds.to_string())),
    ) {
        writeln!(out, "{prefix}.slurmctld.stats.{key} {value} {epoch}")?;
    }
    Ok(())
}

/// The keys, less their section, that do not read well as they are.
const LABELS: [(&str, &str); 17] = [
    ("job_states_ts", "job states counted at"),
    ("queue_length", "last queue length"),
    ("queue_length_mean", "mean queue length"),
    ("mean_depth_cycle", "mean depth"),
    ("depth_mean", "mean depth"),
    ("depth_mean_try", "mean depth, jobs tried"),
    ("last_depth_cycle", "last depth"),
    ("last_depth_cycle_try", "last depth, jobs tried"),
    ("last_cycle_when", "last cycle at"),
    (
        "total_jobs_since_slurm_start",
        "backfilled since Slurm start",
    ),
    (
        "total_jobs_since_cycle_start",
        "backfilled since stats reset",
    ),
    ("total_het_components", "backfilled het. job parts"),
    ("dbd_agent_queue_size", "DBD agent queue size"),
    ("agent_count", "agents"),
    ("agent_thread_count", "agent threads"),
    ("server_thread_count", "server threads"),
    ("gettimeofday_latency", "1000 gettimeofday calls"),
];

/// `last cycle` for `main_last_cycle`.
fn label(key: &str) -> String {
    let label = ["main_exit_", "bf_exit_", "main_", "bf_"]
        .iter()
        .find_map(|prefix| key.strip_prefix(prefix))
        .unwrap_or(key);
    if let Some((_, words)) = LABELS.iter().find(|(known, _)| *known == label) {
        return (*words).into();
    }
    match label.strip_prefix("hit_") {
        Some(parameter) if parameter != "table_size_limit" => format!("hit {parameter}"),
        _ => label.replace('_', " "),
    }
}

fn concern(concern: &Concern) -> String {
    let grows = |growing: bool| if growing { " and growing" } else { "" };
    match concern {
        Concern::AgentQueue { size, growing } => {
            format!(
                "The agent queue is at {size}{}: messages to nodes are piling up.",
                grows(*growing)
            )
        }
        Concern::DatabaseQueue { size, growing } => {
            format!(
                "The DBD agent queue is at {size}{}: slurmdbd is down or slow.",
                grows(*growing)
            )
        }
        Concern::ServerThreads(threads) => {
            format!("{threads} server threads are busy: the controller is near its limit of RPCs.")
        }
        Concern::BackfillCutShort {
            cycles,
            finished,
            cause,
        } => {
            format!(
                "Backfill reached the end of the queue in {finished} of {cycles} cycles (mostly: {}), so jobs further back are not tried.",
                label(cause)
            )
        }
        Concern::BackfillShallow { depth, queue } => {
            format!(
                "Backfill gets through {depth} of {queue} jobs on average, so jobs further back are not tried."
            )
        }
        Concern::SlowMainCycle { microseconds } => format!(
            "A main cycle takes {} on average, and other requests wait meanwhile.",
            words::microseconds(*microseconds)
        ),
        Concern::SlowBackfillCycle { microseconds } => {
            format!(
                "A backfill cycle takes {} on average.",
                words::microseconds(*microseconds)
            )
        }
        Concern::DroppedRpcs(count) => format!(
            "The RPC queue has dropped {}.",
            words::count(*count, "request")
        ),
        Concern::BusyUser { user, per_minute } => {
            format!("{user} sends {per_minute:.0} RPCs a minute.")
        }
    }
}

pub fn health(stats: &SchedulerStats, recent: &Recent) -> Page {
    let concerns: Page = rates::concerns(stats, recent)
        .iter()
        .map(|one| Line::of(concern(one), Tone::Warn))
        .collect();
    if concerns.is_empty() {
        vec![Line::of("Nothing looks unhealthy.", Tone::Good)]
    } else {
        concerns
    }
}

/// The heading, and the figures whose keys pass `belongs`. Those with a sparkline come first.
fn figures(
    heading: &str,
    stats: &SchedulerStats,
    recent: &Recent,
    zone: &Zone,
    sparkline: usize,
    belongs: impl Fn(&str) -> bool,
) -> Page {
    let rates = recent.rates();
    let mut keys: Vec<(&str, u64)> = stats
        .figures
        .iter()
        .map(|(key, value)| (key.as_str(), *value))
        .filter(|(key, _)| belongs(key))
        .collect();
    keys.sort_by_key(|(key, _)| !rates::WATCHED.contains(key));
    let exits: u64 = keys
        .iter()
        .filter(|(key, _)| key.contains("_exit_"))
        .fold(0, |sum, (_, count)| sum.saturating_add(*count));
    let mut table = Table::new(["", ">", ""]);
    for (key, value) in keys {
        let shown = match key {
            "job_states_ts" | "bf_last_cycle_when" => {
                zone.format(Time::from_epoch(value.try_into().unwrap_or(0)), "%H:%M:%S")
            }
            _ if (key.ends_with("_cycle") && !key.contains("depth"))
                || key.ends_with("latency") =>
            {
                words::microseconds(value)
            }
            _ => value.to_string(),
        };
        let rate = rates
            .iter()
            .flat_map(|rates| &rates.jobs)
            .find(|rate| rate.0 == key);
        let beside = match rate {
            Some((_, per_minute)) => {
                Line::of(format!("{}/min", words::decimal(*per_minute)), Tone::Dim)
            }
            None if exits > 0 && value > 0 => Line::of(
                format!("{:.0}%", value as f64 * 100.0 / exits as f64),
                Tone::Dim,
            ),
            None if rates::WATCHED.contains(&key) => {
                chart::sparkline(&recent.values(key), sparkline, Tone::Used)
            }
            None => Line::default(),
        };
        table.row([
            Line::from(format!("  {}", label(key))),
            shown.into(),
            beside,
        ]);
    }
    if table.is_empty() {
        Page::new()
    } else {
        [vec![Line::of(heading, Tone::Strong)], table.lines()].concat()
    }
}

/// Busiest first: by rate where there are two polls to compare, else by count.
fn rpcs(heading: &str, counts: &[RpcCount], rates: Option<&[RpcRate]>, most: usize) -> Page {
    let rate_of = |rpc: &RpcCount| {
        rates.map(|rates| {
            rates
                .iter()
                .find(|rate| rate.name == rpc.name)
                .map_or((0.0, 0.0), |rate| (rate.per_minute, rate.busy_per_minute))
        })
    };
    let mut rows: Vec<_> = counts.iter().map(|rpc| (rpc, rate_of(rpc))).collect();
    rows.sort_by(|a, b| {
        b.1.unwrap_or_default()
            .0
            .total_cmp(&a.1.unwrap_or_default().0)
            .then(b.0.count.cmp(&a.0.count))
    });
    let rate_headings = rates.map(|_| [">/MIN", ">BUSY/MIN"]).into_iter().flatten();
    let mut table = Table::new(
        [""].into_iter()
            .chain(rate_headings)
            .chain([">COUNT", ">AVERAGE", ">TOTAL", ""]),
    );
    for (rpc, rate) in rows.iter().take(most) {
        let rate = rate.iter().flat_map(|(calls, busy)| {
            [
                words::decimal(*calls),
                words::microseconds((busy * 1e6) as u64),
            ]
        });
        let queue = rpc
            .queue
            .iter()
            .map(|(key, value)| format!("{key} {value}"))
            .collect::<Vec<_>>()
            .join(", ");
        let totals = [
            rpc.count.to_string(),
            words::microseconds(rpc.ave_time),
            words::microseconds(rpc.total_time),
            queue,
        ];
        table.row(
            [format!("  {}", rpc.name)]
                .into_iter()
                .chain(rate)
                .chain(totals)
                .map(Line::from),
        );
    }
    let rest = (rows.len() > most)
        .then(|| Line::of(format!("  and {} more", rows.len() - most), Tone::Dim));
    if table.is_empty() {
        Page::new()
    } else {
        [
            vec![Line::of(heading, Tone::Strong)],
            table.lines(),
            rest.into_iter().collect(),
        ]
        .concat()
    }
}

/// All that sdiag reports, in blocks: the cycles first, then the RPCs, then the rest. The RPC
/// tables are cut to `most_rpcs` rows, and sparklines to `sparkline` polls.
pub fn blocks(
    stats: &SchedulerStats,
    recent: &Recent,
    zone: &Zone,
    most_rpcs: usize,
    sparkline: usize,
) -> Vec<Page> {
    let rates = recent.rates();
    let block = |heading: &str, belongs: &dyn Fn(&str) -> bool| {
        figures(heading, stats, recent, zone, sparkline, belongs)
    };
    let within =
        |prefix: &'static str| move |key: &str| key.starts_with(prefix) && !key.contains("_exit_");
    let since = stats
        .since
        .map(|since| zone.format(since, " since %a %-d %b %H:%M"))
        .unwrap_or_default();
    let pending = stats.pending_rpcs.as_ref().map(|pending| {
        let rows = pending.iter().map(|rpc| {
            Line::from(format!("  {}  {}", rpc.name, rpc.count))
                .dim(format!("  {}", rpc.hosts.join(" ")))
        });
        [Line::of("Pending RPCs", Tone::Strong)]
            .into_iter()
            .chain(rows)
            .chain(pending.is_empty().then(|| "  none".into()))
            .collect()
    });
    let blocks = [
        block("Main scheduler", &within("main_")),
        block("Backfill", &within("bf_")),
        rpcs(
            "RPCs by type",
            &stats.rpc_types,
            rates.as_ref().map(|rates| &rates.rpc_types[..]),
            most_rpcs,
        ),
        rpcs(
            "RPCs by user",
            &stats.rpc_users,
            rates.as_ref().map(|rates| &rates.rpc_users[..]),
            most_rpcs,
        ),
        block("Why main cycles ended", &|key| {
            key.starts_with("main_exit_")
        }),
        block("Why backfill cycles ended", &|key| {
            key.starts_with("bf_exit_")
        }),
        block(&format!("Jobs{since}"), &within("job")),
        block("Controller", &|key| {
            !["main_", "bf_", "job"]
                .iter()
                .any(|prefix| key.starts_with(prefix))
        }),
        pending.unwrap_or_default(),
    ];
    blocks
        .into_iter()
        .filter(|block| !block.is_empty())
        .collect()
}
