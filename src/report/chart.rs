//! Sparklines and small charts. A missing value is a blank column.

use super::{Line, Page, Tone, bar::Glyphs};
use crate::capacity::Tally;

const EIGHTHS: [&str; 9] = [" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"];

/// `values` as columns `height` rows high, with `top` at the top. Zero is a thin line, not a blank.
pub fn columns(values: &[Option<f64>], top: f64, height: usize, tone: Tone) -> Page {
    let eighths = |value: f64| match value {
        ..=0.0 => 1,
        _ => ((value / top * (height * 8) as f64).round() as usize).clamp(2, height * 8),
    };
    let row = |row: usize| {
        values.iter().fold(Line::default(), |line, value| {
            let glyph =
                EIGHTHS[value.map_or(0, |value| eighths(value).saturating_sub(row * 8).min(8))];
            line.with(glyph, if *value == Some(0.0) { Tone::Dim } else { tone })
        })
    };
    (0..height).rev().map(row).collect()
}

/// The last `width` of `values` in one row, scaled to their largest.
pub fn sparkline(values: &[Option<u64>], width: usize, tone: Tone) -> Line {
    let values: Vec<Option<f64>> = values[values.len().saturating_sub(width)..]
        .iter()
        .map(|value| value.map(|value| value as f64))
        .collect();
    columns(
        &values,
        values.iter().flatten().copied().fold(0.0, f64::max),
        1,
        tone,
    )
    .remove(0)
}

/// A bar on its end for each tally, used at the bottom.
pub fn stacked(tallies: &[Option<Tally>], height: usize, glyphs: &Glyphs) -> Page {
    let stacks: Vec<Vec<_>> = tallies
        .iter()
        .map(|tally| glyphs.cells(tally.unwrap_or_default(), height).collect())
        .collect();
    let row = |row: usize| {
        stacks.iter().fold(Line::default(), |line, stack| {
            let (glyph, tone) = stack.get(row).copied().unwrap_or((" ", Tone::Plain));
            line.with(glyph, tone)
        })
    };
    (0..height).rev().map(row).collect()
}
