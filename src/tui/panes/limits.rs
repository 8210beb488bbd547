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

pub fn lines(scene: Scene, limits: &[&LimitUse], width: usize) -> Page {
    let glyphs = Glyphs::general(scene.theme);
    let mut table = Table::new([
        Column::flexible("", 16, ESSENTIAL),
        Column::meter("", 5, 24, 1),
        Column::number("", ESSENTIAL),
    ]);
    for limit in limits {
        let meter = limit.used.map_or(Cell::default(), |used| {
            let is_tight = limit.share_used() >= NEARLY_FULL;
            let tone = if is_tight { Tone::Warn } else { Tone::Mine };
            Cell::Meter(glyphs.meter(used, limit.max, tone))
        });
        table.push([
            Cell::OneLine(limit.label.clone()),
            meter,
            limit.figures.clone().into(),
        ]);
    }
    table.lines(width)
}
