//! Text in a pane: wrapped, set in columns, and scrolled.

use ratatui::layout::Rect;

use super::canvas::Canvas;
use crate::{
    report::{Line, Page, Tone},
    tui::keys::Motion,
};

const COLUMN_GAP: usize = 4;

pub fn wrap(page: &[Line], width: usize) -> Page {
    page.iter().flat_map(|line| line.wrapped(width)).collect()
}

pub fn widest(page: &[Line]) -> usize {
    let widths = page.iter().map(|line| line.clone().trimmed().width());
    widths.max().unwrap_or(0)
}

/// `blocks` one under another, with a blank line between them.
pub fn stack(blocks: &[Page]) -> Page {
    let mut page = Page::new();
    for block in blocks.iter().filter(|block| !block.is_empty()) {
        if !page.is_empty() {
            page.push(Line::default());
        }
        page.extend(block.iter().cloned());
    }
    page
}

/// `blocks` in order, in as many columns as make them shortest within `width` cells.
pub fn in_columns(blocks: &[Page], width: usize) -> Page {
    let tallest = blocks.iter().map(Vec::len).max().unwrap_or(0);
    let stacked = stack(blocks);
    let widths: Vec<usize> = blocks.iter().map(|block| widest(block)).collect();
    for height in tallest..stacked.len() {
        let columns = break_into_columns(blocks, &widths, height);
        let needed: usize = columns.iter().map(|column| column.width + COLUMN_GAP).sum();
        if needed <= width + COLUMN_GAP {
            return side_by_side(&columns);
        }
    }
    wrap(&stacked, width)
}

struct Column<'a> {
    blocks: &'a [Page],
    width: usize,
}

fn break_into_columns<'a>(blocks: &'a [Page], widths: &[usize], height: usize) -> Vec<Column<'a>> {
    let mut columns = Vec::new();
    let mut first = 0;
    while first < blocks.len() {
        let mut end = first + 1;
        let mut rows = blocks[first].len();
        while end < blocks.len() && rows + 1 + blocks[end].len() <= height {
            rows += 1 + blocks[end].len();
            end += 1;
        }
        columns.push(Column {
            blocks: &blocks[first..end],
            width: widths[first..end].iter().copied().max().unwrap_or(0),
        });
        first = end;
    }
    columns
}

fn side_by_side(columns: &[Column]) -> Page {
    let mut page = Page::new();
    let mut indent = 0;
    for column in columns {
        set_beside(&mut page, stack(column.blocks), indent);
        indent += column.width + COLUMN_GAP;
    }
    page
}

/// What [`fill`] gives.
pub struct Filled {
    pub page: Page,
    /// Nothing had to be cut or left out.
    pub is_whole: bool,
}

/// As much of `blocks` as fits in `width` by `height` cells. A block goes under the one before it,
/// or else starts a new column. If it can do neither it is cut short, or left out where that
/// would leave too little of it.
pub fn fill(blocks: &[Page], width: usize, height: usize) -> Filled {
    let mut is_whole = true;
    let mut page = Page::new();
    let mut column = Page::new();
    let mut indent = 0;
    for block in blocks {
        let room = width - indent;
        let lines = wrap(block, room);
        // Only the first column wraps, since the tables are made for the whole width.
        let is_narrow_enough = indent == 0 || widest(block) <= room;
        let rows_left = height.saturating_sub(column.len());
        let next_indent = indent + widest(&column) + COLUMN_GAP;
        // A table's headings are no use without a row under them.
        let may_be_cut = rows_left >= 2;
        if column.is_empty() || (is_narrow_enough && lines.len() < rows_left) {
            column = stack(&[column, lines]);
        } else if next_indent + widest(block) <= width {
            is_whole &= column.len() <= height;
            cut_short(&mut column, next_indent - COLUMN_GAP - indent, height);
            set_beside(&mut page, std::mem::replace(&mut column, lines), indent);
            indent = next_indent;
        } else if is_narrow_enough && (lines.len() == rows_left || may_be_cut) {
            if rows_left > 2 && lines.len() > rows_left {
                column.push(Line::default());
            }
            column.extend(lines);
        } else {
            is_whole = false;
        }
    }
    is_whole &= column.len() <= height;
    cut_short(&mut column, width - indent, height);
    set_beside(&mut page, column, indent);
    Filled { page, is_whole }
}

/// Keeps the first `height` lines. Where that cuts a wrapped line in two, a mark says so.
fn cut_short(page: &mut Page, width: usize, height: usize) {
    const MARK: &str = " …";
    let first_left_out = page.get(height).map(Line::text).unwrap_or_default();
    page.truncate(height);
    let is_continuation = first_left_out.starts_with("  ");
    if let Some(last) = page.last_mut()
        && is_continuation
        && last.width() + MARK.chars().count() <= width
    {
        *last = std::mem::take(last).dim(MARK);
    }
}

/// Writes `block` to the right of what `page` has, from column `indent`.
pub fn set_beside(page: &mut Page, block: Page, indent: usize) {
    for (row, line) in block.into_iter().enumerate() {
        if row == page.len() {
            page.push(Line::default());
        }
        let line = line.trimmed();
        if line.width() > 0 {
            page[row] = std::mem::take(&mut page[row]).left(indent).then(line);
        }
    }
}

/// How far a text is scrolled.
#[derive(Clone, Copy, Debug, Default)]
pub struct Scroll {
    top: usize,
    /// These two are as the text was last drawn.
    furthest: usize,
    page: usize,
}

impl Scroll {
    pub fn is_at_top(self) -> bool {
        self.top == 0
    }

    pub fn move_by(&mut self, motion: Motion) {
        self.top = motion.apply(self.top, self.furthest + 1, self.page);
    }

    /// The first of `length` rows to show, where `height` of them fit.
    pub fn top(&mut self, length: usize, height: usize) -> usize {
        self.furthest = length.saturating_sub(height);
        self.page = height.saturating_sub(1);
        self.top = self.top.min(self.furthest);
        self.top
    }

    /// `↓ 12 more`, or nothing at the end.
    pub fn more(self) -> Line {
        match self.furthest - self.top {
            0 => Line::default(),
            more => Line::of(format!("↓ {more} more"), Tone::Dim),
        }
    }

    /// Draws the part of `lines` that is scrolled into `area`.
    pub fn draw(&mut self, canvas: &mut Canvas, area: Rect, lines: Page) {
        let top = self.top(lines.len(), area.height.into());
        canvas.lines(area, lines.into_iter().skip(top));
    }
}
