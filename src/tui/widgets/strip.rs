//! A row of cells along a time axis.

use std::ops::Range;

use super::time_axis::TimeAxis;
use crate::{
    model::Time,
    report::{Line, Tone},
};

/// A row of cells that is painted over, stretch by stretch.
pub struct Strip {
    axis: TimeAxis,
    cells: Vec<(String, Tone)>,
}

impl Strip {
    pub fn new(axis: TimeAxis) -> Self {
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
    pub fn paint(&mut self, from: Time, until: Time, glyph: &str, tone: Tone, labels: &[&str]) {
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
    pub fn line(&self) -> Line {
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
