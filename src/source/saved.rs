//! One file or pipe as the source: a pasted node list, sdiag's output or a document.

use std::{
    io::{self, Read},
    path::Path,
    sync::Arc,
};

use super::{
    assemble::Assembler,
    clock::{modified, now},
    error::Error,
    need::Need,
};
use crate::{
    config::Config,
    document::{self, ReadError, store},
    model::{Query, Snapshot, Time, Zone, text},
    slurm::{
        QueueFormat,
        queries::{Context, definition},
    },
};

/// How much of a file's start tells whether it is JSON.
const START_BYTES: usize = 4096;

pub fn load_file(path: &Path, need: Need, config: Arc<Config>) -> Result<Snapshot, Error> {
    let name = path.display().to_string();
    let file =
        store::open(path, document::MAX_BYTES).map_err(|error| Error::input(&name, error))?;
    let taken = modified(path).unwrap_or_else(now);
    load(file, &name, taken, need, config)
}

pub fn load_stdin(need: Need, config: Arc<Config>) -> Result<Snapshot, Error> {
    load(io::stdin().lock(), "standard input", now(), need, config)
}

fn load(
    input: impl Read,
    name: &str,
    taken: Time,
    need: Need,
    config: Arc<Config>,
) -> Result<Snapshot, Error> {
    let bytes = read_bounded(input).map_err(|error| Error::input(name, error))?;
    if is_json(&bytes) {
        let stored = document::parse_saved(bytes).map_err(|error| Error::input(name, error))?;
        return Ok(stored.snapshot);
    }
    parse_pasted(text::decode_pasted(bytes), name, taken, need, config)
}

fn is_json(bytes: &[u8]) -> bool {
    // This passes over any BOM, and the zeros of UTF-16.
    let mut start = bytes.iter().take(START_BYTES);
    start.find(|byte| byte.is_ascii_graphic()) == Some(&b'{')
}

/// A document may be larger than a node list.
fn limit_for(bytes: &[u8]) -> usize {
    if is_json(bytes) {
        document::MAX_BYTES
    } else {
        definition(Query::Nodes).max_bytes
    }
}

/// All of `input`, decompressed if it is gzip.
fn read_bounded(mut input: impl Read) -> Result<Vec<u8>, ReadError> {
    let mut start = Vec::new();
    input
        .by_ref()
        .take(START_BYTES as u64)
        .read_to_end(&mut start)?;
    let bytes = store::read_at_most(start.as_slice().chain(input), limit_for(&start))?;
    let bytes = document::gunzip(bytes)?;
    let limit = limit_for(&bytes);
    if bytes.len() >= limit {
        return Err(ReadError::TooLarge { limit });
    }
    Ok(bytes)
}

/// A snapshot that has only the main query of `need`.
fn parse_pasted(
    text: String,
    name: &str,
    taken: Time,
    need: Need,
    config: Arc<Config>,
) -> Result<Snapshot, Error> {
    let context = Context::new(config, QueueFormat::unguessable());
    let start = Snapshot {
        taken,
        zone: Zone::local(),
        ..Snapshot::default()
    };
    let mut assembler = Assembler::new(context, start);
    let query = need.main_query();
    if query == Query::Nodes {
        if let Err(error) = assembler.add_saved(query, name, &unwrap_lines(text), need) {
            return Err(Error::Input(format!(
                "{error}. --from takes the output of `scontrol show node`, a capture folder or a slurmfrag document"
            )));
        }
    } else {
        assembler.add_saved(query, name, &text, need)?;
    }
    for other in Query::CORE {
        if other != query && need.wants(other) {
            let cause = format!("{name} has only the {}", definition(query).subject);
            assembler.record_absence(other, cause);
        }
    }
    let mut snapshot = assembler.finish();
    // sdiag, unlike a node list, says when it ran.
    if let Some(printed_at) = snapshot.scheduler.as_ref().and_then(|stats| stats.at) {
        snapshot.taken = printed_at;
    }
    Ok(snapshot)
}

/// Joins the lines of a node list that a terminal broke at its edge, often inside a number.
fn unwrap_lines(text: String) -> String {
    let width = |line: &str| line.chars().count();
    let edge = text.lines().map(width).max().unwrap_or(0);
    let is_broken = |line: &str, next: &str| {
        let next_is_its_own =
            next.is_empty() || next.starts_with("   ") || next.starts_with("NodeName=");
        !next_is_its_own && width(line) == edge
    };
    let with_next = || text.lines().zip(text.lines().skip(1).chain([""]));
    let breaks = with_next()
        .filter(|(line, next)| is_broken(line, next))
        .count();
    // The longest line of any list may be followed by a prompt, but only once.
    if breaks < 2 {
        return text;
    }
    let mut joined = String::with_capacity(text.len());
    for (line, next) in with_next() {
        joined.push_str(line);
        if !is_broken(line, next) {
            joined.push('\n');
        }
    }
    joined
}
