//! The time axis of the Timeline and of Mine, and the rows of figures that line up with it.

use crate::{
    model::Time,
    report::{Line, Tone},
    tui::{
        projection::{Amounts, Curve},
        scene::Scene,
        widgets::time_axis::TimeAxis,
    },
};

/// A time on the axis that has a heading, and figures under it.
struct Stop {
    column: usize,
    at: Time,
    heading: String,
}

/// The time axis with the labels' column to its left.
pub struct Ruler {
    pub axis: TimeAxis,
    /// The width of the labels' column.
    pub labels: usize,
    stops: Vec<Stop>,
}

impl Ruler {
    pub fn new(scene: Scene, axis: TimeAxis, labels: usize) -> Self {
        let snapshot = scene.snapshot();
        let heading = if axis.start == snapshot.taken {
            "now".into()
        } else {
            snapshot.zone.format(axis.start, "%a %H:%M")
        };
        let clear_from = heading.len().max(5) + 2;
        let mut stops = vec![Stop {
            column: 0,
            at: axis.start,
            heading,
        }];
        for tick in axis.ticks(&snapshot.zone) {
            if tick.column >= clear_from && tick.column + tick.label.len() <= axis.width {
                stops.push(Stop {
                    column: tick.column,
                    at: tick.at,
                    heading: tick.label,
                });
            }
        }
        Self {
            axis,
            labels,
            stops,
        }
    }

    pub fn row(&self, label: Line, strip: Line) -> Line {
        label.left(self.labels - 1).plain(" ").then(strip)
    }

    fn at_stops(&self, label: &str, text: impl Fn(&Stop) -> Line) -> Line {
        let mut strip = Line::default();
        for stop in &self.stops {
            strip = strip.left(stop.column).then(text(stop));
        }
        self.row(Line::of(label, Tone::Strong), strip)
    }

    pub fn headings(&self) -> Line {
        self.at_stops("", |stop| Line::of(&stop.heading, Tone::Dim))
    }

    pub fn figures(&self, label: &str, curve: &Curve, pick: fn(Amounts) -> i64) -> Line {
        self.at_stops(label, |stop| match pick(curve.at(stop.at)) {
            0 => Line::of("0", Tone::Dim),
            amount => Line::of(amount.to_string(), Tone::Good),
        })
    }
}
