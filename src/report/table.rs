//! Columns that line up.

use super::line::{Line, Page, Tone};

/// No column but the last grows past this, however long a job's name is.
const WIDEST: usize = 64;

/// A column's heading, and the side that its cells keep to.
#[derive(Clone)]
pub struct Column {
    heading: String,
    is_right_aligned: bool,
}

impl Column {
    /// A column of text.
    pub fn left(heading: impl Into<String>) -> Self {
        Self {
            heading: heading.into(),
            is_right_aligned: false,
        }
    }

    /// A column of numbers.
    pub fn right(heading: impl Into<String>) -> Self {
        Self {
            heading: heading.into(),
            is_right_aligned: true,
        }
    }
}

pub struct Table {
    columns: Vec<Column>,
    rows: Vec<Vec<Line>>,
}

impl Table {
    pub fn new(columns: impl IntoIterator<Item = Column>) -> Self {
        Self {
            columns: columns.into_iter().collect(),
            rows: Vec::new(),
        }
    }

    /// A table of so many columns of text, with no line of headings.
    pub fn without_headings(columns: usize) -> Self {
        Self::new(vec![Column::left(""); columns])
    }

    /// Adds a row.
    pub fn row(&mut self, cells: impl IntoIterator<Item = Line>) {
        self.rows.push(cells.into_iter().collect());
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// The headings, unless all of them are empty, and then the rows.
    pub fn lines(self) -> Page {
        self.lines_apart("  ")
    }

    /// The same as [`Self::lines`], with `gap` between the columns.
    pub fn lines_apart(self, gap: &str) -> Page {
        let Self { columns, mut rows } = self;
        if columns.iter().any(|column| !column.heading.is_empty()) {
            let headings = columns.iter();
            let headings = headings.map(|column| Line::of(&column.heading, Tone::Dim));
            rows.insert(0, headings.collect());
        }
        let mut widths = vec![0; columns.len()];
        for row in &rows {
            for (width, cell) in widths.iter_mut().zip(row) {
                *width = cell.width().clamp(*width, WIDEST);
            }
        }
        let mut page = Page::new();
        for row in rows.into_iter().filter(|row| !row.is_empty()) {
            let mut line = Line::default();
            for (position, cell) in row.into_iter().enumerate() {
                let aligned = match columns.get(position) {
                    Some(column) if column.is_right_aligned => cell.right(widths[position]),
                    Some(_) if position + 1 < columns.len() => cell.left(widths[position]),
                    _ => cell,
                };
                if position > 0 {
                    line = line.plain(gap);
                }
                line = line.then(aligned);
            }
            page.push(line);
        }
        page
    }
}
