//! Sparklines and small charts. A missing value is a blank column.

use super::{Line, Page, Tone, bar::Glyphs};
use crate::capacity::Tally;

/// A cell that is filled from the bottom by so many eighths.
const EIGHTHS: [&str; 9] = [" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"];

/// Draws `values` as columns `height` rows high, in which `top` fills a column.
pub fn columns(values: &[Option<f64>], top: f64, height: usize, tone: Tone) -> Page {
    let mut page = Page::new();
    for row in (0..height).rev() {
        let mut line = Line::default();
        for &value in values {
            let in_this_row = eighths(value, top, height).saturating_sub(row * 8).min(8);
            let tone = if value == Some(0.0) { Tone::Dim } else { tone };
            line = line.with(EIGHTHS[in_this_row], tone);
        }
        page.push(line);
    }
    page
}

/// The height of a column in eighths of a row. Zero is a thin line, and anything more is thicker.
fn eighths(value: Option<f64>, top: f64, height: usize) -> usize {
    let full = height * 8;
    match value {
        None => 0,
        Some(..=0.0) => 1,
        Some(value) => ((value / top * full as f64).round() as usize).clamp(2, full),
    }
}

/// Draws the last `width` of `values` in one row, scaled to the largest of them.
pub fn sparkline(values: &[Option<u64>], width: usize, tone: Tone) -> Line {
    let shown = &values[values.len().saturating_sub(width)..];
    let shown: Vec<Option<f64>> = shown.iter().map(|&value| Some(value? as f64)).collect();
    let top = shown.iter().flatten().copied().fold(0.0, f64::max);
    // The largest fills three quarters of the row, so that rows of sparklines do not touch.
    columns(&shown, top * 4.0 / 3.0, 1, tone).remove(0)
}

/// Draws an upright bar for each tally, with the used class at the bottom.
pub fn stacked(tallies: &[Tally], height: usize, glyphs: &Glyphs) -> Page {
    let bars: Vec<Vec<_>> = tallies
        .iter()
        .map(|&tally| glyphs.cells(tally, height).collect())
        .collect();
    let mut page = Page::new();
    for row in (0..height).rev() {
        let mut line = Line::default();
        for bar in &bars {
            let (glyph, tone) = bar.get(row).copied().unwrap_or((" ", Tone::Plain));
            line = line.with(glyph, tone);
        }
        page.push(line);
    }
    page
}
