//! The Scheduler view: sdiag's figures in as many columns as fit.

use ratatui::layout::Rect;

use super::{Scene, canvas::Canvas};
use crate::{
    model::Part,
    report::{Line, Page, Tone, scheduler, words},
};

const COLUMN: usize = 76;
const RPCS_SHOWN: usize = 12;

/// Each block goes under the column that is shortest so far.
fn side_by_side(blocks: Vec<Page>, width: usize) -> Page {
    let mut columns = vec![Page::new(); (width / COLUMN).max(1)];
    for block in blocks {
        if let Some(column) = columns.iter_mut().min_by_key(|column| column.len()) {
            column.extend([Line::default()].into_iter().chain(block));
        }
    }
    let each = width / columns.len();
    let row = |row: usize| {
        let cell = |column: &Page| column.get(row).cloned().unwrap_or_default().cut(each.saturating_sub(1)).left(each);
        columns.iter().map(cell).fold(Line::default(), Line::then)
    };
    (0..columns.iter().map(Vec::len).max().unwrap_or(0)).map(row).collect()
}

pub fn draw(canvas: &mut Canvas, area: Rect, Scene { app, analysis, .. }: Scene) {
    let (snapshot, recent) = (&analysis.snapshot, &app.feed.scheduler);
    let width = usize::from(area.width).saturating_sub(if app.is_roomy() { 4 } else { 0 });
    let page = match &snapshot.scheduler {
        Some(stats) => {
            let blocks = scheduler::blocks(stats, recent, &snapshot.zone, RPCS_SHOWN);
            [scheduler::health(stats, recent), side_by_side(blocks, width)].concat()
        }
        None => vec![Line::of(format!("unknown: {}", snapshot.missing(Part::Sdiag).unwrap_or_default()), Tone::Warn)],
    };
    let rates = match recent.rates() {
        Some(rates) => format!(" · rates over the last {}", words::duration(rates.seconds)),
        None => " · rates need a second snapshot".into(),
    };
    canvas.text(area, Line::of("Scheduler", Tone::Strong).dim(rates), &page, app.scroll, app.overlay.is_none());
}
