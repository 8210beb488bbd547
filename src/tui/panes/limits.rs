//! The viewer's limits as meters.

use crate::{
    report::{Page, Tone, limit_uses::LimitUse},
    tui::{
        scene::Scene,
        widgets::{
            marks::Glyphs,
            table::{Cell, Column, ESSENTIAL, Table},
        },
    },
};

/// From this share of a limit on, its meter warns.
const NEARLY_FULL: f64 = 0.75;

/// A pane narrower than this has only the shortest labels.
const NARROW: usize = 40;

pub fn lines(scene: Scene, limits: &[&LimitUse], width: usize) -> Page {
    let glyphs = Glyphs::general(scene.theme);
    let mut table = Table::new([
        Column::flexible("", if width < NARROW { 12 } else { 24 }, ESSENTIAL),
        Column::meter("", 5, 24, 1),
        Column::number("", ESSENTIAL),
    ])
    .filling_width();
    for limit in limits {
        let meter = limit.used.map_or(Cell::default(), |used| {
            let is_tight = limit.share_used() >= NEARLY_FULL;
            let tone = if is_tight { Tone::Warn } else { Tone::Mine };
            Cell::Meter(glyphs.meter(used, limit.max, tone))
        });
        let mut label = limit.label.clone();
        if width < NARROW {
            label = label.pop().into_iter().collect();
        }
        table.push([Cell::OneLine(label), meter, limit.figures.clone().into()]);
    }
    table.lines(width)
}
