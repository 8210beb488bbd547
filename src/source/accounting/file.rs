//! A history in a file or a server's reply. It is read in pieces, since it may be far larger than
//! what is kept of it.

use std::{
    io::{self, Read, Write},
    path::Path,
};

use super::wanted::{MOST_JOBS, NoHistory};
use crate::{
    document::store,
    model::{JobHistory, Zone},
    slurm::sacct::{self, Reader},
};

/// The name of the history in a capture folder.
pub const IN_CAPTURE: &str = "sacct.txt";
const MAX_BYTES: usize = 1 << 30;
const MAX_LINE_BYTES: usize = 1 << 20;
const PIECE_BYTES: usize = 64 << 10;

pub fn load(path: &Path, zone: Zone, most_jobs: usize) -> Result<JobHistory, NoHistory> {
    if !path.is_file() {
        return Err(NoHistory::NotSaved);
    }
    let unreadable = |cause: String| NoHistory::Unreadable(format!("{}: {cause}", path.display()));
    let file = store::open(path, MAX_BYTES).map_err(|error| unreadable(error.to_string()))?;
    read(file, zone, most_jobs).map_err(|error| unreadable(error.to_string()))
}

/// Writes what forecasts learn from, in the form that [`read`] takes.
pub fn write(history: &JobHistory, out: &mut impl Write) -> io::Result<()> {
    sacct::write(history, MOST_JOBS, out)
}

/// Reads UTF-8, or whatever a BOM names.
pub fn read(input: impl Read, zone: Zone, most_jobs: usize) -> io::Result<JobHistory> {
    let mut input = input.take(MAX_BYTES as u64);
    let mut reader = Reader::new("|", zone, most_jobs);
    let mut decoder = encoding_rs::UTF_8.new_decoder();
    let mut piece = vec![0; PIECE_BYTES];
    let mut text = String::new();
    loop {
        let length = input.read(&mut piece)?;
        let is_last = length == 0;
        // A byte that is not UTF-8 becomes a character of three bytes.
        text.reserve(4 * PIECE_BYTES);
        let _ = decoder.decode_to_string(&piece[..length], &mut text, is_last);
        let whole_lines = if is_last {
            text.len()
        } else {
            text.rfind('\n').map_or(0, |last| last + 1)
        };
        for line in text[..whole_lines].lines() {
            reader.add_line(line).map_err(io::Error::other)?;
        }
        text.drain(..whole_lines);
        if text.len() > MAX_LINE_BYTES {
            return Err(io::Error::other("it has a line of more than 1 MiB"));
        }
        if is_last {
            return reader.finish().map_err(io::Error::other);
        }
    }
}
