//! The rows of a list, and a cursor that survives a refresh.

use std::ops::Range;

use crate::tui::keys::{Action, Motion};

/// The rows are indexes into one snapshot. The cursor follows a `Key`, such as a node's name,
/// into the next.
#[derive(Debug)]
pub struct List<Row, Key> {
    rows: Vec<Row>,
    at: usize,
    /// `None` until the user comes to the list. Until then the cursor stays on the first row.
    followed: Option<Key>,
    /// How many rows were last drawn.
    page: usize,
}

impl<Row, Key> Default for List<Row, Key> {
    fn default() -> Self {
        Self {
            rows: Vec::new(),
            at: 0,
            followed: None,
            page: 1,
        }
    }
}

impl<Row, Key: PartialEq> List<Row, Key> {
    pub fn rows(&self) -> &[Row] {
        &self.rows
    }

    /// The number of the row that has the cursor.
    pub fn at(&self) -> usize {
        self.at
    }

    pub fn selected(&self) -> Option<&Row> {
        self.rows.get(self.at)
    }

    pub fn selected_and_after(&self) -> &[Row] {
        self.rows.get(self.at..).unwrap_or_default()
    }

    /// Takes new rows. Where the followed one is gone, the cursor keeps its place.
    pub fn fill(&mut self, rows: Vec<Row>, key: impl Fn(&Row) -> Key) {
        self.rows = rows;
        if let Some(followed) = &self.followed {
            let found = self.rows.iter().position(|row| key(row) == *followed);
            self.select(found.unwrap_or(self.at), key);
        }
    }

    pub fn select(&mut self, row: usize, key: impl Fn(&Row) -> Key) {
        self.at = row.min(self.rows.len().saturating_sub(1));
        self.followed = self.selected().map(key);
    }

    pub fn move_cursor(&mut self, motion: Motion, key: impl Fn(&Row) -> Key) {
        self.select(motion.apply(self.at, self.rows.len(), self.page), key);
    }

    pub fn rewind(&mut self) {
        self.at = 0;
        self.followed = None;
    }

    /// The numbers of the rows to draw in `height` lines.
    pub fn window(&mut self, height: usize) -> Range<usize> {
        self.page = height;
        window(self.at, self.rows.len(), height)
    }

    /// `3 of 62`, or nothing while every row is on show.
    pub fn position(&self) -> String {
        if self.rows.len() <= self.page {
            return String::new();
        }
        format!("{} of {}", self.at + 1, self.rows.len())
    }
}

/// Which of `length` rows show when row `at` must. It turns by pages, which costs a slow link least.
pub fn window(at: usize, length: usize, height: usize) -> Range<usize> {
    let top = (at / height.max(1) * height).min(length.saturating_sub(height));
    top..length.min(top + height)
}

/// Which of a list's orders is in force.
#[derive(Clone, Copy, Debug, Default)]
pub struct SortChoice {
    presses: usize,
    pub reversed: bool,
}

impl SortChoice {
    /// Reverses the order for [`Action::Reverse`], and else takes the next one.
    pub fn change(&mut self, action: Action) {
        if action == Action::Reverse {
            self.reversed = !self.reversed;
        } else {
            self.presses += 1;
            self.reversed = false;
        }
    }

    pub fn among<T: Copy>(self, orders: &[T]) -> T {
        orders[self.presses % orders.len()]
    }

    /// `sorted by name`, or `sorted by name, reversed`.
    pub fn describe(self, order: &str) -> String {
        let reversed = if self.reversed { ", reversed" } else { "" };
        format!("sorted by {order}{reversed}")
    }
}
