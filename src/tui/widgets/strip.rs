//! A row of cells along a time axis.

use std::ops::Range;

use super::time_axis::TimeAxis;
use crate::{
    model::{Name, Time},
    report::{Line, Tone},
};

/// A row of cells that is painted over, stretch by stretch.
pub struct Strip {
    axis: TimeAxis,
    cells: Vec<(Cell, Tone)>,
}

#[derive(Clone, PartialEq, Eq)]
enum Cell {
    Glyph(Name),
    /// The first cell of a label holds all its text, since a letter may be two cells wide.
    Label(String),
    /// A later cell of a label.
    Covered,
}

impl Strip {
    pub fn new(axis: TimeAxis) -> Self {
        Self {
            axis,
            cells: vec![(Cell::Glyph(" ".into()), Tone::Plain); axis.width],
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
        cells.fill((Cell::Glyph(glyph.into()), tone));
        let mut labels = labels.iter().map(|label| Line::from(format!(" {label} ")));
        let Some(label) = labels.find(|label| label.width() + 2 <= cells.len()) else {
            return;
        };
        cells[1..=label.width()].fill((Cell::Covered, tone));
        cells[1].0 = Cell::Label(label.text());
    }

    /// Where a later stretch has cut into a label, its start is shortened and its end is blanked.
    pub fn line(&self) -> Line {
        let runs = self.cells.chunk_by(|one, next| match (&one.0, &next.0) {
            (Cell::Label(_) | Cell::Covered, Cell::Covered) => true,
            _ => one == next,
        });
        let mut line = Line::default();
        for run in runs {
            let (first, tone) = &run[0];
            line = match first {
                Cell::Glyph(glyph) => line.with(glyph.repeat(run.len()), *tone),
                Cell::Label(text) => line.then(Line::of(text, *tone).left(run.len())),
                Cell::Covered => line.plain(" ".repeat(run.len())),
            };
        }
        line
    }
}
