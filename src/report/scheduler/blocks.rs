//! All that sdiag reports, as blocks of lines.

use super::{health::health, labels::label};
use crate::{
    analysis::rates::{self, Rates, Recent, RpcRate},
    model::{PendingRpc, RpcCount, SchedulerStats, Snapshot, Time, Zone},
    report::{Column, Line, Page, Table, Tone, chart, headline, words},
};

/// The report of `slurmfrag sched`. It is of one poll, so it has no rates and no sparklines.
pub fn page(snapshot: &Snapshot, stats: &SchedulerStats) -> Page {
    let recent = Recent::default();
    let mut page = vec![headline::title(snapshot, Some("scheduler"))];
    page.extend(health(stats, &recent));
    for block in blocks(stats, &recent, &snapshot.zone, usize::MAX, 0) {
        page.push(Line::default());
        page.extend(block);
    }
    page
}

/// The blocks that have anything in them: the cycles first, then the RPCs, then the rest. The RPC
/// tables are cut to `most_rpcs` rows, and the sparklines to `sparkline_width` polls.
pub fn blocks(
    stats: &SchedulerStats,
    recent: &Recent,
    zone: &Zone,
    most_rpcs: usize,
    sparkline_width: usize,
) -> Vec<Page> {
    let rates = recent.rates();
    let figures = Figures {
        stats,
        recent,
        rates: rates.as_ref(),
        zone,
        sparkline_width,
    };
    let type_rates = rates.as_ref().map(|rates| rates.rpc_types.as_slice());
    let user_rates = rates.as_ref().map(|rates| rates.rpc_users.as_slice());
    let jobs_heading = match stats.since {
        Some(since) => zone.format(since, "Jobs since %a %-d %b %H:%M"),
        None => "Jobs".into(),
    };
    let headed_blocks = [
        ("Main scheduler", figures.of(Section::Main)),
        ("Backfill", figures.of(Section::Backfill)),
        (
            "RPCs by type",
            rpc_table(&stats.rpc_types, type_rates, most_rpcs),
        ),
        (
            "RPCs by user",
            rpc_table(&stats.rpc_users, user_rates, most_rpcs),
        ),
        ("Why main cycles ended", figures.of(Section::MainExits)),
        (
            "Why backfill cycles ended",
            figures.of(Section::BackfillExits),
        ),
        (&jobs_heading, figures.of(Section::Jobs)),
        ("Controller", figures.of(Section::Controller)),
        ("Pending RPCs", pending_rpcs(stats.pending_rpcs.as_deref())),
    ];
    let mut blocks = Vec::new();
    for (heading, mut block) in headed_blocks {
        if !block.is_empty() {
            block.insert(0, Line::of(heading, Tone::Strong));
            blocks.push(block);
        }
    }
    blocks
}

/// The block that one of sdiag's figures is shown in.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Section {
    Main,
    MainExits,
    Backfill,
    BackfillExits,
    Jobs,
    Controller,
}

impl Section {
    fn of(key: &str) -> Self {
        let prefixes = [
            ("main_exit_", Self::MainExits),
            ("main_", Self::Main),
            ("bf_exit_", Self::BackfillExits),
            ("bf_", Self::Backfill),
            ("job", Self::Jobs),
        ];
        let found = prefixes.iter().find(|(prefix, _)| key.starts_with(prefix));
        found.map_or(Self::Controller, |&(_, section)| section)
    }
}

/// What it takes to show sdiag's single figures.
struct Figures<'a> {
    stats: &'a SchedulerStats,
    recent: &'a Recent,
    rates: Option<&'a Rates>,
    zone: &'a Zone,
    sparkline_width: usize,
}

impl Figures<'_> {
    /// A row for each figure of `section`. Those with a sparkline come first.
    fn of(&self, section: Section) -> Page {
        let mut figures: Vec<(&str, u64)> = Vec::new();
        let mut sum = 0u64;
        for (key, &value) in &self.stats.figures {
            if Section::of(key) == section {
                figures.push((key, value));
                sum = sum.saturating_add(value);
            }
        }
        figures.sort_by_key(|(key, _)| !rates::WATCHED.contains(key));
        let shows_shares = matches!(section, Section::MainExits | Section::BackfillExits);
        let mut table = Table::new([Column::left(""), Column::right(""), Column::left("")]);
        for (key, value) in figures {
            let beside = if shows_shares && value > 0 {
                let percent = value as f64 * 100.0 / sum as f64;
                Line::of(format!("{percent:.0}%"), Tone::Dim)
            } else {
                self.rate_or_sparkline(key)
            };
            let name = format!("  {}", label(key));
            table.row([name.into(), self.value(key, value).into(), beside]);
        }
        table.lines()
    }

    /// `value` as a time of day, a duration or a count, according to its `key`.
    fn value(&self, key: &str, value: u64) -> String {
        let is_cycle_length = key.ends_with("_cycle") && !key.contains("depth");
        if matches!(key, "job_states_ts" | "bf_last_cycle_when") {
            let time = Time::from_epoch(value.try_into().unwrap_or(0));
            self.zone.format(time, "%H:%M:%S")
        } else if is_cycle_length || key.ends_with("latency") {
            words::microseconds(value)
        } else {
            value.to_string()
        }
    }

    fn rate_or_sparkline(&self, key: &str) -> Line {
        let mut job_rates = self.rates.iter().flat_map(|rates| &rates.jobs);
        if let Some((_, per_minute)) = job_rates.find(|(counter, _)| *counter == key) {
            Line::of(format!("{}/min", words::decimal(*per_minute)), Tone::Dim)
        } else if rates::WATCHED.contains(&key) {
            chart::sparkline(&self.recent.values(key), self.sparkline_width, Tone::Used)
        } else {
            Line::default()
        }
    }
}

/// One RPC type or user. The rates are 0 where there are none.
struct RpcRow<'a> {
    totals: &'a RpcCount,
    per_minute: f64,
    busy_per_minute: f64,
}

/// The `most` busiest of `counts`: by rate where there are two polls to compare, else by count.
fn rpc_table(counts: &[RpcCount], rates: Option<&[RpcRate]>, most: usize) -> Page {
    let mut rows = Vec::new();
    for totals in counts {
        let rate = rates
            .into_iter()
            .flatten()
            .find(|rate| rate.name == totals.name);
        rows.push(RpcRow {
            totals,
            per_minute: rate.map_or(0.0, |rate| rate.per_minute),
            busy_per_minute: rate.map_or(0.0, |rate| rate.busy_per_minute),
        });
    }
    rows.sort_by(|a, b| {
        let by_rate = b.per_minute.total_cmp(&a.per_minute);
        by_rate.then(b.totals.count.cmp(&a.totals.count))
    });
    let mut columns = vec![Column::left("")];
    if rates.is_some() {
        columns.extend(["/MIN", "BUSY/MIN"].map(Column::right));
    }
    columns.extend(["COUNT", "AVERAGE", "TOTAL"].map(Column::right));
    columns.push(Column::left(""));
    let mut table = Table::new(columns);
    for row in rows.iter().take(most) {
        table.row(row.cells(rates.is_some()).into_iter().map(Line::from));
    }
    if table.is_empty() {
        return Page::new();
    }
    let mut page = table.lines();
    if rows.len() > most {
        page.push(Line::of(
            format!("  and {} more", rows.len() - most),
            Tone::Dim,
        ));
    }
    page
}

impl RpcRow<'_> {
    fn cells(&self, with_rates: bool) -> Vec<String> {
        let totals = self.totals;
        let mut cells = vec![format!("  {}", totals.name)];
        if with_rates {
            cells.push(words::decimal(self.per_minute));
            cells.push(words::microseconds((self.busy_per_minute * 1e6) as u64));
        }
        let queue = totals.queue.iter();
        let queue: Vec<String> = queue.map(|(key, value)| format!("{key} {value}")).collect();
        cells.extend([
            totals.count.to_string(),
            words::microseconds(totals.ave_time),
            words::microseconds(totals.total_time),
            queue.join(", "),
        ]);
        cells
    }
}

/// The page is empty where sdiag does not report pending RPCs.
fn pending_rpcs(pending: Option<&[PendingRpc]>) -> Page {
    if pending.is_some_and(<[_]>::is_empty) {
        return vec!["  none".into()];
    }
    let mut page = Page::new();
    for rpc in pending.unwrap_or_default() {
        let count = Line::from(format!("  {}  {}", rpc.name, rpc.count));
        page.push(count.dim(format!("  {}", rpc.hosts.join(" "))));
    }
    page
}
