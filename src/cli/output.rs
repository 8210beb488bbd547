//! The one writer to standard output, and messages on standard error.

use std::io::{self, BufWriter, Stdout, Write};

use serde::Serialize;

use crate::{
    config::Theme,
    model::{Snapshot, text::printable},
    report::{self, Line, headline},
};

/// Writes one line to standard error. If that is closed, there is nobody to tell.
pub fn tell(message: &str) {
    let _ = io::stderr().write_all(format!("slurmfrag: {}\n", printable(message)).as_bytes());
}

/// Tells of everything that makes the figures of `snapshot` incomplete.
pub fn warn(snapshot: &Snapshot) {
    for warning in headline::warnings(snapshot) {
        tell(&format!("warning: {warning}"));
    }
}

/// Standard output, buffered, and the form that it is wanted in.
pub struct Output {
    pub raw: BufWriter<Stdout>,
    pub theme: Theme,
    pub wants_json: bool,
}

impl Output {
    pub fn new(theme: Theme, wants_json: bool) -> Self {
        Self {
            raw: BufWriter::with_capacity(64 << 10, io::stdout()),
            theme,
            wants_json,
        }
    }

    /// The terminal's width, or a usual one for a pipe.
    pub fn width(&self) -> usize {
        let columns =
            rustix::termios::tcgetwinsize(self.raw.get_ref()).map_or(0, |size| size.ws_col);
        if columns == 0 { 100 } else { columns.into() }
    }

    pub fn page(&mut self, page: &[Line]) -> io::Result<()> {
        report::print(page, &self.theme, &mut self.raw)
    }

    /// Prints `value` with the keys of each object in the order of its type's fields.
    pub fn json(&mut self, value: &impl Serialize) -> io::Result<()> {
        serde_json::to_writer_pretty(&mut self.raw, value)?;
        writeln!(self.raw)
    }

    /// Prints the page, or with `--json` the JSON, with the keys of each object sorted.
    pub fn either<J: Serialize>(
        &mut self,
        page: impl FnOnce() -> Vec<Line>,
        json: impl FnOnce() -> J,
    ) -> io::Result<()> {
        if self.wants_json {
            self.json(&serde_json::to_value(json())?)
        } else {
            self.page(&page())
        }
    }
}
