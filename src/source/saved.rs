//! What `--from` takes from disk or a pipe: a capture, a pasted node list, sdiag's output or a document.

use std::{
    io::{self, Read},
    path::Path,
};

use super::{
    Error, Need,
    assemble::{self, Context, Piece},
    capture, now,
};
use crate::{
    config::Config,
    document::{self, store},
    model::{Query, Skipped, Snapshot, Time, Zone, text},
    slurm::{commands, queue::Format},
};

pub fn modified(path: &Path) -> Option<Time> {
    jiff::Timestamp::try_from(path.metadata().ok()?.modified().ok()?)
        .ok()
        .map(Time::from)
}

pub fn load(path: &Path, need: Need, config: &Config) -> Result<Snapshot, Error> {
    if path.is_dir() {
        return capture::load(path, need, config);
    }
    let name = path.display().to_string();
    let file = store::open(path, document::MAX_BYTES)
        .map_err(|cause| Error::Input(format!("{name}: {cause}")))?;
    read(
        file,
        &name,
        modified(path).unwrap_or_else(now),
        need,
        config,
    )
}

pub fn load_stdin(need: Need, config: &Config) -> Result<Snapshot, Error> {
    read(io::stdin().lock(), "standard input", now(), need, config)
}

fn is_json(start: &[u8]) -> bool {
    // Past any BOM, and the zeros of UTF-16.
    start.iter().find(|byte| byte.is_ascii_graphic()) == Some(&b'{')
}

/// Joins the lines of a node list that a terminal broke at its edge, often inside a number.
fn unwrapped(text: String) -> String {
    let edge = text
        .lines()
        .map(|line| line.chars().count())
        .max()
        .unwrap_or(0);
    let is_broken = |(line, next): (&str, &str)| {
        line.chars().count() == edge
            && !next.is_empty()
            && !next.starts_with("   ")
            && !next.starts_with("NodeName=")
    };
    let lines = || text.lines().zip(text.lines().skip(1).chain([""]));
    // The longest line of any list may be followed by a prompt, but only once.
    if lines().filter(|pair| is_broken(*pair)).nth(1).is_none() {
        return text;
    }
    lines()
        .flat_map(|pair| [pair.0, if is_broken(pair) { "" } else { "\n" }])
        .collect()
}

fn read(
    mut input: impl Read,
    name: &str,
    taken: Time,
    need: Need,
    config: &Config,
) -> Result<Snapshot, Error> {
    let wrong = |cause: String| Error::Input(format!("{name}: {cause}"));
    let mut start = Vec::new();
    input
        .by_ref()
        .take(4096)
        .read_to_end(&mut start)
        .map_err(|error| wrong(error.to_string()))?;
    let limit = if is_json(&start) {
        document::MAX_BYTES
    } else {
        commands::max_bytes(Query::Nodes)
    };
    let bytes = store::read_at_most(start.as_slice().chain(input), limit)
        .and_then(document::gunzip)
        .map_err(wrong)?;
    if is_json(&bytes[..bytes.len().min(4096)]) {
        return document::parse(&text::decode_saved(bytes))
            .map(|stored| stored.snapshot)
            .map_err(wrong);
    }
    let limit = commands::max_bytes(Query::Nodes);
    if bytes.len() >= limit {
        return Err(wrong(store::too_large(limit)));
    }
    let (text, part) = (
        text::with_plain_spaces(text::decode_saved(bytes)),
        need.cannot_do_without()[0],
    );
    let text = if part == Query::Nodes {
        unwrapped(text)
    } else {
        text
    };
    let context = Context {
        taken,
        zone: Zone::local(),
        viewer: None,
        format: Format::unguessable(),
    };
    let piece = assemble::read(part, taken, Ok(&text), &context, &config.patterns).blaming(name);
    let piece = checked(piece, name, need).map_err(|error| match part {
        Query::Nodes => Error::Input(format!(
            "{error}. --from takes the output of `scontrol show node`, a capture folder or a slurmfrag document"
        )),
        _ => error,
    })?;
    let absent = |other| {
        assemble::read(
            other,
            taken,
            Err(format!("{name} has only the {}", super::noun(part))),
            &context,
            &config.patterns,
        )
    };
    let others = Query::ALL
        .into_iter()
        .filter(|other| *other != part && need.wants(*other));
    let pieces: Vec<Piece> = others.map(absent).chain([piece]).collect();
    let snapshot = assemble::snapshot(context, pieces);
    // sdiag, unlike a node list, says when it ran.
    Ok(Snapshot {
        taken: snapshot
            .scheduler
            .as_ref()
            .and_then(|stats| stats.at)
            .unwrap_or(taken),
        ..snapshot
    })
}

/// Refuses a saved part that is past a limit, or that cannot be read and cannot be done without.
pub fn checked(piece: Piece, name: &str, need: Need) -> Result<Piece, Error> {
    match (piece.error(), &piece.losses.past_limit) {
        (_, Some(Skipped { record, cause })) => {
            Err(Error::Input(format!("{name}: `{record}`: {cause}")))
        }
        (Some(cause), _)
            if need.cannot_do_without().contains(&piece.part)
                || cause.ends_with("past the limit") =>
        {
            Err(Error::Input(cause.into()))
        }
        _ => Ok(piece),
    }
}
