//! A table that suits its width: the least useful columns go first, and spare rows take the text
//! that would be cut.
//!
//! ratatui's `Table` is not used. It needs its columns, their widths and each row's height to be
//! settled beforehand, which is most of this file. It also draws only into a buffer, and the detail
//! panes need a table's rows as text to set them in columns.

use std::collections::BTreeSet;

use ratatui::layout::Rect;

use super::{
    canvas::{Canvas, Target},
    layout::{first_fitting, take_top, with_margins},
    marks::Meter,
    text::set_beside,
};
use crate::{
    report::{Line, Page, Tone},
    tui::place::Pane,
};

/// The rank of a column that is never dropped.
pub const ESSENTIAL: u8 = u8::MAX;

/// In a table narrower than this, one space divides the columns where two would cost text.
const NARROW: usize = 64;

/// The most lines that one row is wrapped to.
const TALLEST_ROW: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Text,
    Number,
    /// Text that may be squeezed to so many cells. If a little more shows all of it, it gets that.
    Flexible(usize),
    /// A meter of at least and at most so many cells.
    Meter(usize, usize),
}

#[derive(Clone, Debug)]
pub struct Column {
    heading: String,
    kind: Kind,
    /// The columns with the highest rank are the first to get room. Equal ranks go together.
    rank: u8,
}

impl Column {
    fn new(heading: impl Into<String>, kind: Kind, rank: u8) -> Self {
        Self {
            heading: heading.into(),
            kind,
            rank,
        }
    }

    pub fn text(heading: impl Into<String>, rank: u8) -> Self {
        Self::new(heading, Kind::Text, rank)
    }

    /// Its cells are set to the right.
    pub fn number(heading: impl Into<String>, rank: u8) -> Self {
        Self::new(heading, Kind::Number, rank)
    }

    /// Its text may be wrapped or cut to `least` cells.
    pub fn flexible(heading: impl Into<String>, least: usize, rank: u8) -> Self {
        Self::new(heading, Kind::Flexible(least), rank)
    }

    /// It grows from `least` to `most` cells with the room that the text leaves.
    pub fn meter(heading: impl Into<String>, least: usize, most: usize, rank: u8) -> Self {
        Self::new(heading, Kind::Meter(least, most), rank)
    }
}

#[derive(Clone, Debug)]
pub enum Cell {
    Text(Line),
    /// The same thing said in several ways, the longest first.
    Forms(Vec<Line>),
    /// The same, but never wrapped.
    OneLine(Vec<Line>),
    Meter(Meter),
    /// Text that takes this column and all those after it.
    Rest(Line),
}

impl Default for Cell {
    fn default() -> Self {
        Self::Text(Line::default())
    }
}

impl<T: Into<Line>> From<T> for Cell {
    fn from(text: T) -> Self {
        Self::Text(text.into())
    }
}

impl Cell {
    /// The width of its text, or 1 for a meter, so that its column does not count as empty.
    fn width(&self) -> usize {
        match self {
            Self::Text(line) => line.width(),
            Self::Forms(forms) | Self::OneLine(forms) => forms.first().map_or(0, Line::width),
            Self::Meter(_) => 1,
            Self::Rest(_) => 0,
        }
    }

    /// The width of its shortest form.
    fn least_width(&self) -> usize {
        match self {
            Self::Forms(forms) | Self::OneLine(forms) => forms.last().map_or(0, Line::width),
            _ => self.width(),
        }
    }

    /// The cell in `width` cells and at most `height` lines.
    fn lines(&self, width: usize, height: usize) -> Page {
        let forms = match self {
            Self::Meter(meter) => return vec![meter.line(width)],
            Self::Text(line) | Self::Rest(line) => std::slice::from_ref(line),
            Self::Forms(forms) | Self::OneLine(forms) => forms,
        };
        let line = first_fitting(forms.iter().cloned(), width);
        if height == 1 || matches!(self, Self::OneLine(_)) {
            return vec![line.cut(width)];
        }
        let mut lines = line.wrapped(width);
        if lines.len() > height {
            let rest = lines.split_off(height - 1);
            let words = rest.iter().map(|line| Line::from(line.text().trim_start()));
            lines.push(Line::from("  ").then(Line::join(words, " ")).cut(width));
        }
        lines
    }
}

/// A column that is on show.
#[derive(Clone, Copy, Debug)]
struct Slot {
    column: usize,
    width: usize,
    /// The width at which no text is cut.
    uncut: usize,
    /// The width that would show the longest form of each cell.
    wanted: usize,
}

/// The columns that are on show, and the cells between two of them.
struct Arrangement {
    slots: Vec<Slot>,
    gap: usize,
}

fn width_of(slots: &[Slot], gap: usize) -> usize {
    let with_gaps: usize = slots.iter().map(|slot| slot.width + gap).sum();
    with_gaps.saturating_sub(gap)
}

/// Hands out `spare` cells one at a time, to the slots that are narrower than their `goal`.
fn widen(slots: &mut [Slot], spare: &mut usize, goal: impl Fn(&Slot) -> usize) {
    while *spare > 0 && slots.iter().any(|slot| slot.width < goal(slot)) {
        for slot in slots.iter_mut() {
            if slot.width < goal(slot) && *spare > 0 {
                slot.width += 1;
                *spare -= 1;
            }
        }
    }
}

/// Which rows of a list a table has, and where the list's cursor is.
#[derive(Clone, Copy, Debug)]
pub struct Cursor {
    pub pane: Pane,
    /// The number in the list of the table's first row.
    pub first: usize,
    pub at: Option<usize>,
    /// Whether the cursor's whole row is highlighted.
    pub is_lit: bool,
}

#[derive(Clone, Debug)]
pub struct Table {
    columns: Vec<Column>,
    rows: Vec<Vec<Cell>>,
    fills_width: bool,
}

impl Table {
    pub fn new(columns: impl Into<Vec<Column>>) -> Self {
        Self {
            columns: columns.into(),
            rows: Vec::new(),
            fills_width: false,
        }
    }

    /// Sets the last column against the right edge.
    pub fn filling_width(self) -> Self {
        Self {
            fills_width: true,
            ..self
        }
    }

    pub fn push(&mut self, row: impl Into<Vec<Cell>>) {
        self.rows.push(row.into());
    }

    fn has_headings(&self) -> bool {
        self.columns.iter().any(|column| !column.heading.is_empty())
    }

    /// Each column that has something to show, at its least width.
    fn candidates(&self) -> Vec<Slot> {
        let mut slots = Vec::new();
        for (index, column) in self.columns.iter().enumerate() {
            let cells = self.rows.iter().filter_map(|row| row.get(index));
            let longest = cells.clone().map(Cell::width).max().unwrap_or(0);
            if longest == 0 {
                continue;
            }
            let shortest = cells.map(Cell::least_width).max().unwrap_or(0);
            let (least, uncut, wanted) = match column.kind {
                Kind::Text | Kind::Number => (longest, longest, longest),
                Kind::Flexible(least) => {
                    let with_a_little_more = shortest.clamp(least, least * 3 / 2);
                    (with_a_little_more.min(longest), shortest, longest)
                }
                Kind::Meter(least, most) => (least, least, most),
            };
            let heading = Line::from(&column.heading).width();
            slots.push(Slot {
                column: index,
                width: least.max(heading),
                uncut: uncut.max(heading),
                wanted: wanted.max(heading),
            });
        }
        slots
    }

    /// The `candidates` of the highest ranks that fit in `width` cells, in their own order.
    fn choose(&self, candidates: &[Slot], width: usize, gap: usize) -> Vec<Slot> {
        let rank_of = |slot: &Slot| self.columns[slot.column].rank;
        let ranks: BTreeSet<u8> = candidates.iter().map(rank_of).collect();
        let mut slots = Vec::new();
        for rank in ranks.into_iter().rev() {
            let mut more = slots.clone();
            more.extend(candidates.iter().filter(|slot| rank_of(slot) == rank));
            if rank == ESSENTIAL || width_of(&more, gap) <= width {
                slots = more;
            }
        }
        slots.sort_by_key(|slot| slot.column);
        slots
    }

    /// The columns that fit in `width` cells, each with its share of them.
    fn arrange(&self, width: usize) -> Arrangement {
        let candidates = self.candidates();
        let all_uncut: usize = candidates
            .iter()
            .map(|slot| slot.uncut.max(slot.width) + 2)
            .sum();
        let gap = if width >= NARROW || all_uncut <= width + 2 {
            2
        } else {
            1
        };
        let mut slots = self.choose(&candidates, width, gap);
        while width_of(&slots, gap) > width
            && let Some(widest) = slots.iter_mut().max_by_key(|slot| slot.width)
            && widest.width > 1
        {
            widest.width -= 1;
        }

        // Spare cells go first to text that would be cut, then to longer forms, and last to meters.
        let is_meter = |slot: &Slot| matches!(self.columns[slot.column].kind, Kind::Meter(..));
        let mut spare = width.saturating_sub(width_of(&slots, gap));
        widen(&mut slots, &mut spare, |slot| slot.uncut);
        widen(&mut slots, &mut spare, |slot| {
            if is_meter(slot) { 0 } else { slot.wanted }
        });
        widen(&mut slots, &mut spare, |slot| slot.wanted);
        if self.fills_width
            && let [.., before_last, _] = &mut slots[..]
        {
            before_last.width += spare;
        }
        Arrangement { slots, gap }
    }

    /// `row` in at least one line and at most `height`.
    fn row_lines(&self, row: &[Cell], columns: &Arrangement, width: usize, height: usize) -> Page {
        let rest = row.iter().position(|cell| matches!(cell, Cell::Rest(_)));
        let mut lines = vec![Line::default()];
        let mut indent = 0;
        for slot in &columns.slots {
            if slot.column >= rest.unwrap_or(row.len()) {
                break;
            }
            let mut cell = row[slot.column].lines(slot.width, height);
            if self.columns[slot.column].kind == Kind::Number {
                cell = cell
                    .into_iter()
                    .map(|line| line.right(slot.width))
                    .collect();
            }
            set_beside(&mut lines, cell, indent);
            indent += slot.width + columns.gap;
        }
        if let Some(rest) = rest {
            let cell = row[rest].lines(width.saturating_sub(indent), height);
            set_beside(&mut lines, cell, indent);
        }
        lines
    }

    fn heading_line(&self, columns: &Arrangement, width: usize) -> Page {
        if !self.has_headings() {
            return Page::new();
        }
        let heading = |column: &Column| Line::of(&column.heading, Tone::Dim).into();
        let headings: Vec<Cell> = self.columns.iter().map(heading).collect();
        self.row_lines(&headings, columns, width, 1)
    }

    /// The whole table as lines of at most `width` cells.
    pub fn lines(&self, width: usize) -> Page {
        let columns = self.arrange(width);
        let mut page = self.heading_line(&columns, width);
        for row in &self.rows {
            page.extend(self.row_lines(row, &columns, width, TALLEST_ROW));
        }
        page
    }

    /// Draws the table as the visible part of a list.
    pub fn draw(&self, canvas: &mut Canvas, mut area: Rect, cursor: Cursor) {
        let width = usize::from(area.width);
        let columns = self.arrange(width);
        let headings = self.heading_line(&columns, width);
        canvas.lines(take_top(&mut area, headings.len()), headings);
        let mut spare = usize::from(area.height).saturating_sub(self.rows.len());
        for (number, row) in (cursor.first..).zip(&self.rows) {
            let lines = self.row_lines(row, &columns, width, TALLEST_ROW.min(spare + 1));
            spare -= lines.len() - 1;
            let place = take_top(&mut area, lines.len());
            canvas.lines(place, lines);
            canvas.on_click(with_margins(place), Target::Row(cursor.pane, number));
            if cursor.at == Some(number) {
                canvas.mark_cursor(place, cursor.is_lit);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_narrow_table_drops_its_least_useful_column_and_wraps_its_text() {
        let mut table = Table::new([
            Column::text("JOB", ESSENTIAL),
            Column::text("QOS", 1),
            Column::number("GPUS", 2),
            Column::text("EMPTY", 9),
            Column::flexible("WHY", 10, ESSENTIAL),
        ]);
        table.push(["12", "normal", "8", "", "behind other jobs"].map(Cell::from));
        let text = |width| -> Vec<String> { table.lines(width).iter().map(Line::text).collect() };
        assert_eq!(
            text(40),
            [
                "JOB  QOS     GPUS  WHY",
                "12   normal     8  behind other jobs"
            ]
        );
        assert_eq!(
            text(24),
            ["JOB GPUS WHY", "12     8 behind other", "           jobs"]
        );
    }
}
