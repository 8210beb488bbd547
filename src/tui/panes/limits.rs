//! The viewer's limits as meters.

use crate::{
    report::{Line, Page, Tone, limit_uses::LimitUse},
    tui::{
        findings::Standing,
        scene::Scene,
        widgets::{
            layout::{first_fitting, spread},
            marks::Glyphs,
            table::{Cell, Column, ESSENTIAL, Table},
        },
    },
};

/// From this share of a limit on, its meter warns.
const NEARLY_FULL: f64 = 0.75;

/// A pane narrower than this has no meters.
const NARROW: usize = 30;

pub fn is_nearly_full(limit: &LimitUse) -> bool {
    limit.share_used() >= NEARLY_FULL
}

/// The longest form first. The limit of an account that the viewer has never named says whose it is.
fn labels(standing: &Standing, limit: &LimitUse) -> Vec<Line> {
    if !standing.is_of_parent(limit) {
        return limit.label.clone();
    }
    let mut forms = Vec::new();
    for (label, remark) in [
        (limit.label.first(), " (parent of yours)"),
        (limit.label.last(), " (parent)"),
    ] {
        forms.extend(label.map(|label| label.clone().dim(remark)));
    }
    forms
}

/// A row for each of `limits`. Where a label would be cut, it takes a row of its own.
pub fn lines(scene: Scene, standing: &Standing, limits: &[&LimitUse], width: usize) -> Page {
    if width < NARROW {
        let lines = limits
            .iter()
            .map(|limit| without_meter(standing, limit, width));
        return lines.flatten().collect();
    }
    let glyphs = Glyphs::general(scene.theme);
    let mut table = Table::new([
        Column::flexible("", width / 2 - 3, ESSENTIAL),
        Column::meter("", 5, 24, 1),
        Column::number("", ESSENTIAL),
    ])
    .filling_width();
    for limit in limits {
        let meter = limit.used.map_or(Cell::default(), |used| {
            let tone = if is_nearly_full(limit) {
                Tone::Warn
            } else {
                Tone::Mine
            };
            Cell::Meter(glyphs.meter(used, limit.max, tone))
        });
        table.push([
            Cell::Forms(labels(standing, limit)),
            meter,
            limit.figures.clone().into(),
        ]);
    }
    table.lines(width)
}

fn without_meter(standing: &Standing, limit: &LimitUse, width: usize) -> Page {
    let figures = limit.figures.clone();
    let room = width.saturating_sub(figures.width() + 1);
    let label = first_fitting(labels(standing, limit), room);
    if label.width() <= room {
        return vec![spread(label, figures, width)];
    }
    vec![
        first_fitting(labels(standing, limit), width),
        figures.right(width),
    ]
}
