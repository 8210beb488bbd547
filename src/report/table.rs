//! Columns that line up.

use super::{Line, Page, Tone};

/// No column but the last grows past this, however long a job's name is.
const WIDEST: usize = 64;

pub struct Table {
    headings: Vec<String>,
    rows: Vec<Vec<Line>>,
}

impl Table {
    /// A heading that starts with `>` is of a column of numbers, set to the right.
    pub fn new<T: Into<String>>(headings: impl IntoIterator<Item = T>) -> Self {
        Self {
            headings: headings.into_iter().map(Into::into).collect(),
            rows: Vec::new(),
        }
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = Line>) {
        self.rows.push(cells.into_iter().collect());
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// The headings, unless all are empty, and then the rows.
    pub fn lines(self) -> Page {
        self.lines_apart("  ")
    }

    /// The same, with `gap` between the columns.
    pub fn lines_apart(self, gap: &str) -> Page {
        let headings: Vec<Line> = self
            .headings
            .iter()
            .map(|heading| Line::of(heading.trim_start_matches('>'), Tone::Dim))
            .collect();
        let headings =
            Some(headings).filter(|headings| headings.iter().any(|heading| heading.width() > 0));
        let rows: Vec<Vec<Line>> = headings.into_iter().chain(self.rows).collect();
        let width = |column: usize| {
            rows.iter()
                .filter_map(|row| row.get(column))
                .map(Line::width)
                .max()
                .unwrap_or(0)
                .min(WIDEST)
        };
        let widths: Vec<usize> = (0..self.headings.len()).map(width).collect();
        let cell = |(column, cell): (usize, Line)| match self.headings.get(column) {
            Some(heading) if heading.starts_with('>') => cell.right(widths[column]),
            Some(_) if column + 1 < widths.len() => cell.left(widths[column]),
            _ => cell,
        };
        let join = |row: Vec<Line>| {
            row.into_iter()
                .enumerate()
                .map(cell)
                .reduce(|line, cell| line.plain(gap).then(cell))
        };
        rows.into_iter().filter_map(join).collect()
    }
}
