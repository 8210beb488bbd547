//! What a series adds up to, in words.

use crate::{
    capacity::{
        Tally,
        trend::{self, Point, Series},
    },
    model::Zone,
    report::{Column, Line, Page, Table, Tone, headline, words},
};

const STRANDERS_SHOWN: usize = 5;
const WIDEST_JOB_NAME: usize = 24;

/// `slurmfrag history · gpu · 288 snapshots · times in Europe/Zurich`.
pub fn title(series: &Series, zone: &Zone, is_simulated: bool) -> Line {
    let mut parts = vec![Line::of("slurmfrag history", Tone::Strong)];
    if is_simulated {
        parts.push(headline::demo_label());
    }
    let subject = series.partition.as_deref().unwrap_or(words::WHOLE_CLUSTER);
    parts.push(Line::of(subject, Tone::Strong));
    parts.push(words::count(series.points.len() as u64, "snapshot").into());
    if let Some(last) = series.points.last() {
        let zone_name = match zone.name() {
            Some(name) => name.to_owned(),
            None => zone.format(last.at, "UTC%:z"),
        };
        parts.push(format!("times in {zone_name}").into());
    }
    Line::join(parts, " · ")
}

/// The hours of each class, who stranded most, and when a whole node tends to be free.
pub fn sums(series: &Series, zone: &Zone) -> Page {
    sum_blocks(series, zone).join(&Line::default())
}

/// The same in blocks, which a wide screen sets side by side.
pub fn sum_blocks(series: &Series, zone: &Zone) -> Vec<Page> {
    let points = &series.points;
    let has_gpus = trend::has_gpus(points);
    let mut hours = vec![hours_by_class(points, has_gpus)];
    hours.extend(gap_warning(points));
    if series.stranders_are_unknown() && points.len() > 1 {
        hours.push(Line::of("Which jobs stranded them is unknown.", Tone::Dim));
    }
    let mut blocks = vec![hours, free_node_by_hour(series, zone, has_gpus)];
    if !series.stranders.is_empty() {
        let mut stranders = vec![Line::of("Stranded the most, in GPU-hours", Tone::Strong)];
        stranders.extend(strander_table(series));
        blocks.push(stranders);
    }
    blocks
}

fn free_node_by_hour(series: &Series, zone: &Zone, has_gpus: bool) -> Page {
    let node = if has_gpus { "GPU node" } else { "node" };
    let heading = format!("A whole {node} is free, by hour of the day (% of the time, • always)");
    let mut hours = String::new();
    let mut shares = Line::default();
    for (hour, share) in series.free_node_by_hour(zone).into_iter().enumerate() {
        hours.push_str(&format!(" {hour:02}"));
        shares = shares.then(share_cell(share));
    }
    vec![
        Line::of(heading, Tone::Strong),
        Line::of(hours, Tone::Dim),
        shares,
    ]
}

fn hours_by_class(points: &[Point], has_gpus: bool) -> Line {
    let unit = if has_gpus { "GPU" } else { "CPU" };
    let heading = Line::of(format!("{unit}-hours: "), Tone::Strong);
    if trend::spans(points).next().is_none() {
        return heading.dim("sums need two snapshots in a row");
    }
    let hours = |class: fn(Tally) -> u64| {
        let amount = |point: &Point| class(if has_gpus { point.gpu } else { point.cpu });
        shown_hours(trend::hours(points, amount))
    };
    let used = hours(|tally| tally.used);
    let unknown = hours(|tally| tally.unknown);
    let tallies = points
        .iter()
        .map(|point| if has_gpus { point.gpu } else { point.cpu });
    let is_partly_unknown = tallies.clone().any(|tally| tally.unknown > 0);
    if is_partly_unknown
        && tallies
            .clone()
            .all(|tally| tally.used + tally.unknown == tally.total())
    {
        return heading.plain(format!("{used} used, {unknown} unknown"));
    }
    let stranded = hours(|tally| tally.stranded);
    let usable = hours(|tally| tally.usable);
    let unavailable = hours(|tally| tally.unavailable);
    let rest = if is_partly_unknown {
        format!(", {unknown} unknown")
    } else {
        String::new()
    };
    heading
        .plain(format!("{used} used, "))
        .with(format!("{stranded} stranded"), Tone::Stranded)
        .plain(format!(
            ", {usable} usable, {unavailable} unavailable{rest}"
        ))
}

fn gap_warning(points: &[Point]) -> Option<Line> {
    let lengths: Vec<i64> = trend::gaps(points)
        .map(|(from, to)| to.since(from))
        .collect();
    if lengths.is_empty() {
        return None;
    }
    let gaps = words::count(lengths.len() as u64, "gap");
    let length = words::duration(lengths.iter().sum());
    let warning = format!("{gaps} of {length} in all, left out of the sums");
    Some(Line::of(warning, Tone::Warn))
}

/// The worst jobs, and beside them the worst users.
fn strander_table(series: &Series) -> Page {
    let shown = series.stranders.iter().take(STRANDERS_SHOWN);
    let knows_memory = shown.clone().any(|job| job.memory.is_some());
    let mut columns = Vec::from(["  JOB", "NAME", "USER"].map(Column::left));
    columns.push(Column::right("GPU-H"));
    if knows_memory {
        columns.push(Column::right("MEMORY USED"));
    }
    columns.extend([Column::left("   USER"), Column::right("GPU-H")]);
    let mut table = Table::new(columns);
    let mut users = series.stranding_users().into_iter();
    for job in shown {
        let mut cells = vec![
            format!("  {}", job.job).into(),
            Line::from(&job.name).cut(WIDEST_JOB_NAME),
            Line::from(&job.user),
            shown_hours(job.gpu_hours).into(),
        ];
        if knows_memory {
            let memory = job
                .memory
                .map(|memory| format!("{} of {}", memory.used, memory.asked));
            cells.push(memory.unwrap_or("?".into()).into());
        }
        if let Some((user, hours)) = users.next() {
            cells.push(format!("   {user}").into());
            cells.push(shown_hours(hours).into());
        }
        table.row(cells);
    }
    table.lines()
}

/// A percentage in three cells. 100 is a dot, because three digits would run into the hour before.
fn share_cell(share: Option<f64>) -> Line {
    let Some(share) = share else {
        return Line::of("  ·", Tone::Dim);
    };
    if share >= 1.0 {
        return Line::of("  •", Tone::Good);
    }
    let tone = if share >= 0.5 {
        Tone::Good
    } else {
        Tone::Plain
    };
    Line::of(format!("{:>3.0}", (share * 100.0).min(99.0)), tone)
}

pub(super) fn shown_hours(hours: f64) -> String {
    if hours > 0.0 && hours < 1.0 {
        format!("{hours:.3}")
    } else {
        words::decimal(hours)
    }
}
