//! A series over time: charts and sums for people, JSON and CSV for programs.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::{Line, Page, Table, Tone, bar::Glyphs, chart, headline, words};
use crate::{
    capacity::{
        Tally,
        trend::{self, Point, Series},
    },
    config::Theme,
    document::{Figures, rounded},
    model::Zone,
};

const LABEL: usize = 15;
/// The widths of the mean and the maximum beside a row, and of the maximum alone.
const BESIDE: usize = 23;
const BESIDE_NARROW: usize = 10;
const TOP_SHOWN: usize = 5;

fn has_gpus(points: &[Point]) -> bool {
    points.iter().any(|point| point.gpu.total() > 0)
}

/// The points that stand for each of `width` equal stretches of time. Inside a gap there are none.
fn buckets(points: &[Point], width: usize) -> Vec<Vec<&Point>> {
    let mut buckets = vec![Vec::new(); width];
    let (Some(first), Some(last)) = (points.first(), points.last()) else {
        return buckets;
    };
    let column = |at: crate::model::Time| {
        (at.since(first.at).max(0) as usize * width / (last.at.since(first.at).max(0) as usize + 1))
            .min(width - 1)
    };
    for (index, point) in points.iter().enumerate() {
        let until = match points.get(index + 1) {
            Some(next) if point.lasts_until(next).is_some() => column(next.at),
            Some(_) => 0,
            None => width,
        };
        let from = column(point.at);
        buckets[from..until.max(from + 1)]
            .iter_mut()
            .for_each(|bucket| bucket.push(point));
    }
    buckets
}

/// The charts in `width` cells: the classes stacked `height` rows high, then a row for each series.
pub fn charts(points: &[Point], zone: &Zone, theme: &Theme, width: usize, height: usize) -> Page {
    let (Some(first), Some(last)) = (points.first(), points.last()) else {
        return Page::new();
    };
    let (by_gpus, roomy) = (has_gpus(points), width >= 70);
    let (unit, columns) = (
        if by_gpus { "GPU" } else { "CPU" },
        width
            .saturating_sub(LABEL + if roomy { BESIDE } else { BESIDE_NARROW })
            .max(1),
    );
    let main = move |point: &Point| if by_gpus { point.gpu } else { point.cpu };
    let (buckets, glyphs) = (buckets(points, columns), Glyphs::plain(theme));
    let sum = |bucket: &Vec<&Point>| {
        let mut sum = Tally::default();
        bucket.iter().for_each(|point| sum += main(point));
        Some(sum)
    };
    let labelled = |label: &str, row: Line| {
        Line::of(label, Tone::Dim)
            .left(LABEL)
            .then(row.left(columns))
    };
    let mut page = vec![
        Line::of(format!("{unit}s"), Tone::Strong)
            .left(LABEL)
            .then(glyphs.legend(None, !roomy)),
    ];
    let stacked = chart::stacked(
        &buckets.iter().map(sum).collect::<Vec<_>>(),
        height,
        &glyphs,
    );
    let top = format!("{:>1$}", main(last).total(), LABEL - 1);
    page.extend(
        stacked
            .into_iter()
            .enumerate()
            .map(|(row, line)| labelled(if row == 0 { &top } else { "" }, line)),
    );
    let pattern = if last.at.since(first.at) < 600 {
        "%H:%M:%S"
    } else {
        "%a %-d %b %H:%M"
    };
    let (start, end) = (
        zone.format(first.at, pattern),
        zone.format(last.at, pattern),
    );
    page.push(labelled(
        "",
        Line::of(&start, Tone::Dim)
            .then(Line::of(end, Tone::Dim).right(columns.saturating_sub(start.len()))),
    ));

    let known = move |point: &Point, pick: fn(Tally) -> u64| {
        Some(main(point))
            .filter(|tally| !tally.is_all_unknown())
            .map(|tally| pick(tally) as f64)
    };
    type Value<'a> = &'a dyn Fn(&Point) -> Option<f64>;
    let rows: [(String, &str, Tone, Value); 6] = [
        ("use".into(), "%", Tone::Used, &|point| {
            known(point, |tally| tally.used).map(|_| main(point).percent_used())
        }),
        (format!("usable {unit}s"), "", Tone::Usable, &|point| {
            known(point, |tally| tally.usable)
        }),
        (format!("stranded {unit}s"), "", Tone::Stranded, &|point| {
            known(point, |tally| tally.stranded)
        }),
        ("fragmentation".into(), "%", Tone::Stranded, &|point| {
            point.fragmentation.map(|share| share * 100.0)
        }),
        (format!("{unit} demand"), "", Tone::Used, &|point| {
            if by_gpus {
                point.gpus_wanted
            } else {
                point.cpus_wanted
            }
            .map(|wanted| wanted as f64)
        }),
        ("pending jobs".into(), "", Tone::Used, &|point| {
            point.pending_jobs.map(|jobs| jobs as f64)
        }),
    ];
    let rows_each = if height >= 10 { 2 } else { 1 };
    for (label, suffix, tone, value) in rows {
        let Some(mean) = trend::mean(points, value) else {
            page.push(labelled(&label, Line::of("unknown", Tone::Dim)));
            continue;
        };
        let most = points.iter().filter_map(value).fold(0.0, f64::max);
        let values: Vec<Option<f64>> = buckets
            .iter()
            .map(|bucket| trend::mean(bucket.iter().copied(), value))
            .collect();
        let figure = |name, value| {
            Line::of(name, Tone::Dim).plain(format!("{}{suffix}", words::decimal(value)))
        };
        let beside = if roomy {
            figure("  mean ", mean).then(figure("  max ", most))
        } else {
            figure(" max ", most)
        };
        for (row, line) in chart::columns(
            &values,
            if suffix == "%" { 100.0 } else { most },
            rows_each,
            tone,
        )
        .into_iter()
        .enumerate()
        {
            page.push(if row + 1 < rows_each {
                labelled("", line)
            } else {
                labelled(&label, line).then(beside.clone())
            });
        }
    }
    page
}

/// What the series adds up to.
pub fn sums(series: &Series, zone: &Zone) -> Page {
    let (points, by_gpus) = (&series.points, has_gpus(&series.points));
    let hours = |pick: fn(Tally) -> u64| {
        shown_hours(trend::hours(points, |point| {
            pick(if by_gpus { point.gpu } else { point.cpu })
        }))
    };
    let heading = Line::of(
        if by_gpus {
            "GPU-hours: "
        } else {
            "CPU-hours: "
        },
        Tone::Strong,
    );
    let mut page = vec![match trend::spans(points).next() {
        None => heading.dim("sums need two snapshots in a row"),
        Some(_) => heading
            .plain(format!("{} used, ", hours(|tally| tally.used)))
            .with(
                format!("{} stranded", hours(|tally| tally.stranded)),
                Tone::Stranded,
            )
            .plain(format!(
                ", {} usable, {} unavailable",
                hours(|tally| tally.usable),
                hours(|tally| tally.unavailable)
            )),
    }];
    let gaps: Vec<i64> = trend::gaps(points)
        .map(|(from, to)| to.since(from))
        .collect();
    if !gaps.is_empty() {
        page.push(Line::of(
            format!(
                "{} of {} in all, left out of the sums",
                words::count(gaps.len() as u64, "gap"),
                words::duration(gaps.iter().sum())
            ),
            Tone::Warn,
        ));
    }
    if !series.stranders.is_empty() {
        page.extend(headline::section("Stranded the most, in GPU-hours"));
        let (users, mut table) = (
            series.stranding_users(),
            Table::new(["  JOB", "NAME", "USER", ">GPU-H", "   USER", ">GPU-H"]),
        );
        for (index, job) in series.stranders.iter().take(TOP_SHOWN).enumerate() {
            let user = users.get(index).into_iter().flat_map(|(user, hours)| {
                [format!("   {user}").into(), shown_hours(*hours).into()]
            });
            table.row(
                [
                    format!("  {}", job.job).into(),
                    Line::from(&job.name).cut(24),
                    (&job.user).into(),
                    shown_hours(job.gpu_hours).into(),
                ]
                .into_iter()
                .chain(user),
            );
        }
        page.extend(table.lines());
    } else if series.stranders_are_unknown() && points.len() > 1 {
        page.push(Line::of("Which jobs stranded them is unknown.", Tone::Dim));
    }
    page.extend(headline::section(format!(
        "A whole {}node is free, by hour of the day (% of the time, ● always)",
        if by_gpus { "GPU " } else { "" }
    )));
    let shares = series.free_node_by_hour(zone);
    let cell = |share: &Option<f64>| match share {
        // Three digits would run into the next hour's.
        Some(1.0..) => Line::of("  ●", Tone::Good),
        Some(share) => Line::of(
            format!("{:>3.0}", (share * 100.0).min(99.0)),
            if *share >= 0.5 {
                Tone::Good
            } else {
                Tone::Plain
            },
        ),
        None => Line::of("  ·", Tone::Dim),
    };
    page.push(Line::of(
        (0..24)
            .map(|hour| format!(" {hour:02}"))
            .collect::<String>(),
        Tone::Dim,
    ));
    page.push(shares.iter().map(cell).fold(Line::default(), Line::then));
    page
}

fn shown_hours(hours: f64) -> String {
    if hours > 0.0 && hours < 1.0 {
        format!("{hours:.3}")
    } else {
        words::decimal(hours)
    }
}

pub fn json(series: &Series, zone: &Zone) -> Value {
    let points = &series.points;
    let point = |point: &Point| {
        json!({
            "timestamp": zone.rfc3339(point.at),
            "gpu": Figures::of_sum(point.gpu),
            "cpu": Figures::of_sum(point.cpu),
            "memory_mib": Figures::of_sum(point.memory),
            "fragmentation": point.fragmentation.map(|share| rounded(share, 4)),
            "running_jobs": point.running_jobs,
            "pending_jobs": point.pending_jobs,
            "pending_gpus": point.gpus_wanted,
            "pending_cpus": point.cpus_wanted,
            "free_nodes": point.wholly_free_nodes,
        })
    };
    let hours = |tally: fn(&Point) -> Tally| {
        let of =
            |pick: fn(Tally) -> u64| rounded(trend::hours(points, |point| pick(tally(point))), 6);
        json!({"used": of(|t| t.used), "usable": of(|t| t.usable), "stranded": of(|t| t.stranded), "unavailable": of(|t| t.unavailable), "unknown": of(|t| t.unknown)})
    };
    let job = |job: &trend::Strander| json!({"job": job.job, "name": job.name, "user": job.user, "gpu_hours": rounded(job.gpu_hours, 6)});
    let user = |(user, hours)| json!({"user": user, "gpu_hours": rounded(hours, 6)});
    let are_known = !series.stranders_are_unknown();
    json!({
        "partition": series.partition,
        "snapshots": points.len(),
        "since": points.first().map(|point| zone.rfc3339(point.at)),
        "until": points.last().map(|point| zone.rfc3339(point.at)),
        "hours_covered": rounded(trend::hours(points, |_| 1), 6),
        "gaps": trend::gaps(points).map(|(from, to)| json!({"from": zone.rfc3339(from), "to": zone.rfc3339(to)})).collect::<Vec<_>>(),
        "gpu_hours": hours(|point| point.gpu),
        "cpu_hours": hours(|point| point.cpu),
        "stranding_jobs": are_known.then(|| series.stranders.iter().take(100).map(job).collect::<Vec<_>>()),
        "stranding_users": are_known.then(|| series.stranding_users().into_iter().map(user).collect::<Vec<_>>()),
        "free_node_by_hour": series.free_node_by_hour(zone).map(|share| share.map(|share| rounded(share, 4))),
        "series": points.iter().map(point).collect::<Vec<_>>(),
    })
}

/// `text` as a cell that no spreadsheet takes for a formula or for several cells.
fn csv_text(text: &str) -> String {
    let text = crate::model::text::printable(text);
    let guarded = if text.trim_start().starts_with(['=', '+', '-', '@']) {
        format!("'{text}")
    } else {
        text.into()
    };
    if guarded.contains([',', '"', ';']) {
        format!("\"{}\"", guarded.replace('"', "\"\""))
    } else {
        guarded
    }
}

/// A row for each point. An empty cell is unknown.
pub fn csv(series: &Series, zone: &Zone, out: &mut impl Write) -> io::Result<()> {
    let classes = ["gpu", "cpu", "memory_mib"].map(|name| {
        [
            "total",
            "used",
            "usable",
            "stranded",
            "unavailable",
            "unknown",
        ]
        .map(|class| format!("{name}_{class}"))
        .join(",")
    });
    writeln!(
        out,
        "timestamp,partition,{},fragmentation,running_jobs,pending_jobs,pending_gpus,pending_cpus,free_nodes",
        classes.join(",")
    )?;
    let partition = csv_text(series.partition.as_deref().unwrap_or_default());
    for point in &series.points {
        let tallies = [point.gpu, point.cpu, point.memory].map(|t| {
            format!(
                "{},{},{},{},{},{}",
                t.total(),
                t.used,
                t.usable,
                t.stranded,
                t.unavailable,
                t.unknown
            )
        });
        let fragmentation = point
            .fragmentation
            .map(|share| format!("{share:.4}"))
            .unwrap_or_default();
        let counts = [
            point.running_jobs,
            point.pending_jobs,
            point.gpus_wanted,
            point.cpus_wanted,
            Some(point.wholly_free_nodes),
        ];
        let counts = counts.map(|count| count.map(|count| count.to_string()).unwrap_or_default());
        writeln!(
            out,
            "{},{partition},{},{fragmentation},{}",
            zone.rfc3339(point.at),
            tallies.join(","),
            counts.join(",")
        )?;
    }
    Ok(())
}
