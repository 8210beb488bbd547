//! One chart: a title with its figures, the columns, and both axes.
//!
//! The columns are eighths of blocks. ratatui's `Chart` has coarser cells or needs a font with
//! Braille, and it cannot put its labels at round times.

use super::figure::Plot;
use crate::{
    model::Resource,
    report::{Line, Page, Tone, words},
    tui::widgets::{layout::join_fitting, time_axis::Tick},
};

/// The cells left of the columns, for the scale.
pub const SCALE_WIDTH: usize = 7;
const EIGHTHS: [&str; 9] = [" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"];

pub struct Chart<'a> {
    pub plot: &'a Plot,
    pub resource: Resource,
    pub ticks: &'a [Tick],
    pub cursor: Option<usize>,
    /// Of the columns alone.
    pub height: usize,
}

/// The least round number that is not below `value`. Half of it is whole too.
fn round_up(value: f64) -> f64 {
    let power = 10f64.powf(value.max(1.0).log10().floor());
    let mut tops = [1.0, 1.2, 1.6, 2.0, 3.0, 4.0, 6.0, 8.0]
        .into_iter()
        .map(|it| it * power);
    tops.find(|top| *top >= value && top % 2.0 == 0.0)
        .unwrap_or(10.0 * power)
}

impl Chart<'_> {
    fn shown(&self, value: f64) -> String {
        if self.plot.figure.is_percentage() {
            format!("{value:.0}%")
        } else if value >= 100_000.0 {
            format!("{:.0}k", value / 1000.0)
        } else {
            words::decimal(value)
        }
    }

    fn title(&self) -> Line {
        let plot = self.plot;
        let name = Line::of(plot.figure.title(self.resource), Tone::Strong);
        let Some(mean) = plot.mean else {
            return name.dim(" · unknown");
        };
        let (when, value) = match self.cursor {
            Some(column) => ("at the cursor ", plot.columns[column]),
            None => ("latest ", plot.latest),
        };
        let value = value.map_or("?".into(), |value| self.shown(value));
        let parts = [
            name,
            Line::of(when, Tone::Dim).with(value, Tone::Accent),
            Line::of("mean ", Tone::Dim).plain(self.shown(mean)),
            Line::of("most ", Tone::Dim).plain(self.shown(plot.most)),
        ];
        join_fitting(parts, " · ", SCALE_WIDTH + plot.columns.len())
    }

    /// What the figure counts, in the middle row of a chart that has yet to fill from the right.
    fn caption(&self, row: usize) -> Line {
        let caption = Line::of(format!(" {}", self.plot.figure.meaning()), Tone::Dim);
        let columns = self.plot.columns.iter();
        let empty = columns.take_while(|value| value.is_none()).count();
        if row == self.height / 2 && self.cursor.is_none() && caption.width() <= empty {
            return caption;
        }
        Line::default()
    }

    /// Row `row` of the columns, counted from the bottom.
    fn row(&self, row: usize, top: f64) -> Line {
        let level = row + 1;
        let mut line = if level == self.height || (self.height >= 4 && level * 2 == self.height) {
            let label = self.shown(top * level as f64 / self.height as f64);
            Line::of(label, Tone::Dim)
                .right(SCALE_WIDTH - 2)
                .with(" ┤", Tone::Faint)
        } else {
            Line::of("│", Tone::Faint).right(SCALE_WIDTH)
        };
        let caption = self.caption(row);
        let covered = caption.width();
        line = line.then(caption);
        for (column, value) in self.plot.columns.iter().enumerate().skip(covered) {
            let eighths = value.map_or(0, |value| {
                (value / top * (self.height * 8) as f64).ceil() as usize
            });
            let is_zero = *value == Some(0.0) && row == 0;
            let glyph = EIGHTHS[eighths.saturating_sub(row * 8).min(8)];
            line = match (self.cursor == Some(column), glyph) {
                (true, " ") => line.with("│", Tone::Accent),
                (true, _) => line.with(glyph, Tone::Accent),
                // Zero is a faint line, since a blank means that nothing is known.
                (false, _) if is_zero => line.with("▁", Tone::Faint),
                (false, _) => line.with(glyph, self.plot.figure.tone()),
            };
        }
        line
    }

    fn time_axis(&self) -> Line {
        let end = SCALE_WIDTH + self.plot.columns.len();
        let extend = |line: Line, to: usize| {
            let length = to.saturating_sub(line.width());
            line.with("─".repeat(length), Tone::Faint)
        };
        let mut line = Line::of("0", Tone::Dim)
            .right(SCALE_WIDTH - 2)
            .with(" └", Tone::Faint);
        for tick in self.ticks {
            let start = SCALE_WIDTH + tick.column;
            if line.width() <= start && start + tick.label.len() < end {
                line = extend(line, start).with("┴", Tone::Faint).dim(&tick.label);
            }
        }
        extend(line, end)
    }

    pub fn lines(&self) -> Page {
        let top = if self.plot.figure.is_percentage() {
            100.0
        } else {
            round_up(self.plot.most)
        };
        let mut page = vec![self.title()];
        page.extend((0..self.height).rev().map(|row| self.row(row, top)));
        page.push(self.time_axis());
        page
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_scale_ends_at_a_round_even_number() {
        let tops = [0.0, 1.0, 2.5, 9.0, 13.0, 136.0, 8100.0].map(super::round_up);
        assert_eq!(tops, [2.0, 2.0, 4.0, 10.0, 16.0, 160.0, 10_000.0]);
    }
}
