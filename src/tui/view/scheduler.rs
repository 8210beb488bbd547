//! The Scheduler view: sdiag's figures in as many columns as fit.

use ratatui::layout::Rect;

use super::{Scene, canvas::Canvas};
use crate::{
    model::Query,
    report::{Line, Page, Tone, scheduler, words},
};

/// The width of an RPC table, and of a block of figures before its sparklines.
const TABLE: usize = 80;
const FIGURES: usize = 38;
const LEAST_SPARKLINE: usize = 8;
const RPCS_SHOWN: usize = 10;

/// The widths of the columns: narrow ones for figures, then one for tables.
fn widths(width: usize) -> Vec<usize> {
    let rest = width.saturating_sub(TABLE);
    match rest / (FIGURES + LEAST_SPARKLINE) {
        0 => vec![width],
        narrow => std::iter::repeat_n(rest / narrow, narrow)
            .chain([TABLE])
            .collect(),
    }
}

/// Each block goes under the shortest column that is wide enough.
fn side_by_side(blocks: Vec<Page>, widths: &[usize]) -> Page {
    let mut columns = vec![Page::new(); widths.len()];
    for block in blocks {
        let needs = block
            .iter()
            .map(|line| line.clone().trimmed().width())
            .max()
            .unwrap_or(0);
        let wide_enough = (0..widths.len()).filter(|&column| needs < widths[column]);
        let column = wide_enough
            .min_by_key(|&column| columns[column].len())
            .unwrap_or(widths.len() - 1);
        columns[column].extend([Line::default()].into_iter().chain(block));
    }
    let row = |row: usize| {
        let cells = columns.iter().zip(widths).map(|(column, &width)| {
            column
                .get(row)
                .cloned()
                .unwrap_or_default()
                .trimmed()
                .left(width)
        });
        cells.fold(Line::default(), Line::then)
    };
    (0..columns.iter().map(Vec::len).max().unwrap_or(0))
        .map(row)
        .collect()
}

pub fn draw(canvas: &mut Canvas, area: Rect, Scene { app, analysis, .. }: Scene) {
    let (snapshot, recent) = (analysis.snapshot(), &app.feed.scheduler);
    let width = usize::from(area.width).saturating_sub(if app.is_roomy() { 4 } else { 0 });
    let page = match &snapshot.scheduler {
        Some(stats) => {
            let widths = widths(width);
            let blocks = scheduler::blocks(
                stats,
                recent,
                &snapshot.zone,
                RPCS_SHOWN,
                widths[0].saturating_sub(FIGURES),
            );
            [
                scheduler::health(stats, recent),
                side_by_side(blocks, &widths),
            ]
            .concat()
        }
        None => vec![Line::of(
            format!(
                "unknown: {}",
                snapshot.missing(Query::Sdiag).unwrap_or_default()
            ),
            Tone::Warn,
        )],
    };
    let rates = match recent.rates() {
        Some(rates) => format!(" · rates over the last {}", words::duration(rates.seconds)),
        None => " · rates need a second snapshot".into(),
    };
    canvas.text(
        area,
        Line::of("Scheduler", Tone::Strong).dim(rates),
        &page,
        app.scroll,
        app.overlay.is_none(),
    );
}
