//! A node, or a group of nodes, along the time axis.

use crate::{
    cluster::NodeIndex,
    model::Time,
    report::{Line, Page, Tone, words},
    scheduling::{Claim, Claimant},
    tui::{
        projection::{self, GroupProjection},
        scene::Scene,
        widgets::{
            marks::{Glyphs, LANDING, Mark, PLANNED},
            strip::Strip,
            time_axis::TimeAxis,
        },
    },
};

/// A running job's share of a node. The highest leaves a gap to the row above.
const HEIGHTS: [&str; 6] = ["▁", "▂", "▃", "▄", "▅", "▆"];
const FREE: &str = "·";

pub fn legend(scene: Scene, is_grouped: bool) -> Vec<Line> {
    let unit = words::unit(scene.scope.main_resource());
    let entry =
        |glyph: &str, tone: Tone, meaning: &str| Line::of(glyph, tone).dim(format!(" {meaning}"));
    let glyphs = Glyphs::general(scene.theme);
    let mut entries = vec![
        entry("▂▄▆", Tone::Used, &format!("{unit}s held")),
        entry(PLANNED, Tone::Planned, "planned"),
        entry(FREE, Tone::Usable, "free"),
        entry(
            glyphs.glyph(Mark::Unavailable),
            Tone::Unavailable,
            "unavailable",
        ),
    ];
    if scene.landing.is_some() {
        entries.insert(0, entry(LANDING, Tone::Accent, "your request"));
    }
    if is_grouped {
        entries.push(entry(
            glyphs.glyph(Mark::Stranded),
            Tone::Stranded,
            "stranded",
        ));
    } else if scene.theme.color {
        entries.push(entry("▆", Tone::Mine, "yours"));
        entries.push(entry("▆", Tone::Preemptible, "preemptible"));
    }
    entries
}

/// The tone of what runs on `node` at `time`.
fn holder_tone(scene: Scene, node: NodeIndex, time: Time) -> Tone {
    let outlook = scene.findings.outlook(scene.scope);
    let mut tone = None;
    for holding in scene.analysis.cluster.holdings(node) {
        let job = scene.analysis.job(holding.job);
        if job
            .end()
            .is_some_and(|end| end <= time && time > scene.snapshot().taken)
        {
            continue;
        }
        if scene.snapshot().is_mine(job) {
            return Tone::Mine;
        }
        let is_preemptible = outlook.is_some_and(|it| it.preemptible_jobs.contains(&holding.job));
        if is_preemptible && tone != Some(Tone::Used) {
            tone = Some(Tone::Preemptible);
        } else {
            tone = Some(Tone::Used);
        }
    }
    tone.unwrap_or(Tone::Used)
}

pub fn of_node(scene: Scene, node: NodeIndex, axis: TimeAxis) -> Line {
    let analysis = scene.analysis;
    let plan = analysis.plan_if_ready();
    let claims = &plan.map_or(Vec::new(), |plan| projection::claims(analysis, plan, node));
    let glyphs = Glyphs::general(scene.theme);
    let closed_glyph = glyphs.glyph(Mark::Unavailable);
    let mut strip = Strip::new(axis);
    let steps = projection::steps(analysis, scene.scope, claims, node);
    let closed = projection::closed_for_good(analysis, scene.scope, claims, node);
    for (number, step) in steps.iter().enumerate() {
        let until = steps.get(number + 1).map_or(Time::NEVER, |next| next.from);
        if step.is_busy || step.held > 0 {
            let level = (step.held * HEIGHTS.len() as u64)
                .div_ceil(step.total.max(1))
                .max(1);
            let glyph = HEIGHTS[(level as usize - 1).min(HEIGHTS.len() - 1)];
            strip.paint(
                step.from,
                until,
                glyph,
                holder_tone(scene, node, step.from),
                &[],
            );
        } else if let Some(reason) = closed {
            let labels = [
                &words::why_closed(analysis.node(node), reason),
                words::unavailable_reason(reason),
            ];
            strip.paint(step.from, until, closed_glyph, Tone::Unavailable, &labels);
        } else {
            strip.paint(step.from, until, FREE, Tone::Usable, &[]);
        }
    }
    // The tasks of an array that follow one another make one stretch.
    let stretches = claims.chunk_by(|one: &Claim, next: &Claim| {
        one.by == next.by && next.start.since(one.end) <= 120
    });
    for stretch in stretches {
        let from = stretch[0].start;
        let until = stretch[stretch.len() - 1].end;
        match stretch[0].by {
            Claimant::Job(job) => {
                let job = analysis.job(job);
                let tone = if scene.snapshot().is_mine(job) {
                    Tone::Mine
                } else {
                    Tone::Planned
                };
                let labels = [
                    &*format!("{} {}", job.label(), job.name),
                    &job.name,
                    &job.label(),
                ];
                strip.paint(from, until, PLANNED, tone, &labels);
            }
            Claimant::Reservation(reservation) => {
                let name = &analysis.cluster.reservation(reservation).name;
                strip.paint(from, until, closed_glyph, Tone::Unavailable, &[name]);
            }
        }
    }
    if let Some(landing) = scene.landing
        && landing.has(&analysis.node(node).name)
    {
        strip.paint(
            landing.start,
            landing.end,
            LANDING,
            Tone::Accent,
            &["your request", "you"],
        );
    }
    strip.line()
}

/// The group's GPUs or CPUs stacked `height` rows high: held, planned, closed, stranded, and free
/// on top.
pub fn of_group(scene: Scene, group: &GroupProjection, axis: TimeAxis, height: usize) -> Page {
    let glyphs = Glyphs::general(scene.theme);
    let mut page = vec![Line::default(); height];
    for column in 0..axis.width {
        let amounts = group.curve.at(axis.time(column));
        let in_rows = |amount: i64| amount as f64 * height as f64 / group.total.max(1) as f64;
        let held = in_rows(amounts.held);
        let planned = held + in_rows(amounts.planned);
        let closed = planned + in_rows(amounts.closed);
        let stranded = in_rows(group.total as i64 - amounts.unclaimed);
        for (row, line) in page.iter_mut().rev().enumerate() {
            let bottom = row as f64;
            let eighths = ((held - bottom) * 8.0).round() as usize;
            let (glyph, tone) = if eighths >= 8 && row + 1 < height {
                ("█", Tone::Used)
            } else if eighths >= 4 || (eighths >= 1 && closed < bottom + 0.5) {
                (HEIGHTS[eighths.min(HEIGHTS.len()) - 1], Tone::Used)
            } else if planned > held && planned >= bottom + 0.5 {
                (PLANNED, Tone::Planned)
            } else if closed > planned && closed >= bottom + 0.5 {
                (glyphs.glyph(Mark::Unavailable), Tone::Unavailable)
            } else if stranded >= bottom + 0.5 {
                (glyphs.glyph(Mark::Stranded), Tone::Stranded)
            } else {
                (FREE, Tone::Usable)
            };
            *line = std::mem::take(line).with(glyph, tone);
        }
    }
    page
}

/// The row that shows when the request in question would run, above groups of nodes.
pub fn of_request(scene: Scene, axis: TimeAxis) -> Option<Line> {
    let landing = scene.landing?;
    let mut strip = Strip::new(axis);
    let first = landing.nodes.first()?;
    strip.paint(
        landing.start,
        landing.end,
        LANDING,
        Tone::Accent,
        &[&format!("on {first}")],
    );
    Some(strip.line())
}
