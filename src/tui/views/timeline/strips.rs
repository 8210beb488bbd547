//! A node, or a group of nodes, along the time axis.

use std::ops::Range;

use crate::{
    cluster::NodeIndex,
    model::Time,
    report::{Line, Page, Tone, words},
    scheduling::{Claim, Claimant},
    tui::{
        forecast::{self, GroupForecast},
        scene::Scene,
        widgets::{
            marks::{Glyphs, LANDING, Mark},
            time_axis::TimeAxis,
        },
    },
};

/// A running job's share of a node. The highest leaves a gap to the row above.
const HEIGHTS: [&str; 6] = ["▁", "▂", "▃", "▄", "▅", "▆"];
const PLANNED: &str = "╱";
const FREE: &str = "·";

pub fn legend(scene: Scene) -> Vec<Line> {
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
            "reserved",
        ),
    ];
    if scene.landing.is_some() {
        entries.insert(0, entry(LANDING, Tone::Accent, "your request"));
    }
    if scene.theme.color {
        entries.push(entry("▆", Tone::Mine, "yours"));
        entries.push(entry("▆", Tone::Preemptible, "preemptible"));
    }
    entries
}

/// A row of cells that is painted over, stretch by stretch.
struct Strip {
    axis: TimeAxis,
    cells: Vec<(String, Tone)>,
}

impl Strip {
    fn new(axis: TimeAxis) -> Self {
        Self {
            axis,
            cells: vec![(" ".into(), Tone::Plain); axis.width],
        }
    }

    /// Whatever is on the axis at all gets a cell, however short it is.
    fn columns(&self, from: Time, until: Time) -> Range<usize> {
        let first = self.axis.column(from);
        if until <= self.axis.start || first == self.axis.width {
            return 0..0;
        }
        first..self.axis.column(until).max(first + 1)
    }

    /// Fills a stretch with `glyph`, and writes the first of `labels` that fits into it.
    fn paint(&mut self, from: Time, until: Time, glyph: &str, tone: Tone, labels: &[&str]) {
        let columns = self.columns(from, until);
        let cells = &mut self.cells[columns];
        cells.fill((glyph.into(), tone));
        let mut labels = labels.iter().map(|label| Line::from(format!(" {label} ")));
        let Some(label) = labels.find(|label| label.width() + 2 <= cells.len()) else {
            return;
        };
        // The label's first cell holds all its text, since a letter may be two cells wide.
        cells[1..=label.width()].fill((String::new(), tone));
        cells[1].0 = label.text();
    }

    /// Where a later stretch has cut into a label, what is left of the label is blanked.
    fn line(&self) -> Line {
        let mut line = Line::default();
        for (column, (text, tone)) in self.cells.iter().enumerate() {
            let followers = self.cells[column + 1..].iter();
            if !text.is_empty() {
                let room = 1 + followers.take_while(|(text, _)| text.is_empty()).count();
                line = line.then(Line::of(text, *tone).left(room));
            } else if column == 0 {
                line = line.left(1 + followers.take_while(|(text, _)| text.is_empty()).count());
            }
        }
        line
    }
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
    let claims = analysis
        .plan_if_ready()
        .map_or(&[][..], |plan| plan.claims(node));
    let glyphs = Glyphs::general(scene.theme);
    let closed_glyph = glyphs.glyph(Mark::Unavailable);
    let mut strip = Strip::new(axis);
    let steps = forecast::steps(analysis, scene.scope, claims, node);
    let closed = forecast::closed_for_good(analysis, scene.scope, claims, node);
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

/// The group's GPUs or CPUs stacked `height` rows high: held, planned, closed, and free on top.
pub fn of_group(scene: Scene, group: &GroupForecast, axis: TimeAxis, height: usize) -> Page {
    let glyphs = Glyphs::general(scene.theme);
    let mut page = vec![Line::default(); height];
    for column in 0..axis.width {
        let amounts = group.curve.at(axis.time(column));
        let in_rows = |amount: i64| amount as f64 * height as f64 / group.total.max(1) as f64;
        let held = in_rows(amounts.held);
        let planned = held + in_rows(amounts.planned);
        let closed = planned + in_rows(amounts.closed);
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
