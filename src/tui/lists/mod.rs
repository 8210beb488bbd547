//! The rows of the lists: filtered, sorted, and with a cursor that survives a refresh.

pub mod hardware;
pub mod jobs;
pub mod nodes;

use std::ops::Range;

use tui_input::Input;

/// Indexes into a snapshot's nodes or jobs. The cursor follows a `K`: a node's name or a job's id.
#[derive(Debug)]
pub struct List<K, R> {
    pub rows: Vec<R>,
    pub at: usize,
    /// `None` until the user comes to the list. The cursor then stays on the first row.
    held: Option<K>,
}

impl<K, R> Default for List<K, R> {
    fn default() -> Self {
        Self {
            rows: Vec::new(),
            at: 0,
            held: None,
        }
    }
}

impl<K: PartialEq, R: Copy> List<K, R> {
    pub fn selected(&self) -> Option<R> {
        self.rows.get(self.at).copied()
    }

    /// Takes new rows. Where the held one is gone, the cursor keeps its place.
    pub fn fill(&mut self, rows: Vec<R>, key: impl Fn(R) -> K) {
        let found = self
            .held
            .as_ref()
            .and_then(|held| rows.iter().position(|&row| key(row) == *held));
        self.at = found.unwrap_or(self.at).min(rows.len().saturating_sub(1));
        self.rows = rows;
        if self.held.is_some() {
            self.go_to(self.at, key);
        }
    }

    pub fn go_to(&mut self, at: usize, key: impl Fn(R) -> K) {
        self.at = at.min(self.rows.len().saturating_sub(1));
        self.held = self.selected().map(key);
    }

    pub fn rewind(&mut self) {
        (self.at, self.held) = (0, None);
    }

    /// The rows to draw in `height` lines, each with whether it has the cursor.
    pub fn shown(&self, height: usize) -> impl Iterator<Item = (R, bool)> + Clone {
        window(self.at, self.rows.len(), height).map(|at| (self.rows[at], at == self.at))
    }
}

/// Which of `length` rows show when row `at` must. It turns by pages, which costs a slow link least.
pub fn window(at: usize, length: usize, height: usize) -> Range<usize> {
    let top = (at / height.max(1) * height).min(length.saturating_sub(height));
    top..length.min(top + height)
}

/// How the user has arranged a list.
#[derive(Debug, Default)]
pub struct Arrangement {
    pub filter: Input,
    /// Counts the presses of the sort key.
    pub sort: usize,
    pub reversed: bool,
}

impl Arrangement {
    pub fn among<T: Copy>(&self, sorts: &[T]) -> T {
        sorts[self.sort % sorts.len()]
    }

    /// A row must match each of these.
    fn words(&self) -> Vec<&str> {
        self.filter.value().split_whitespace().collect()
    }

    fn finish<R>(&self, mut rows: Vec<R>) -> Vec<R> {
        if self.reversed {
            rows.reverse();
        }
        rows
    }
}

/// Whether `text` has `word`, in any case of ASCII.
fn has(text: &str, word: &str) -> bool {
    text.as_bytes()
        .windows(word.len())
        .any(|part| part.eq_ignore_ascii_case(word.as_bytes()))
}
