//! Files that appear whole or not at all, by means that hold on NFS: a rename or a link, no locks.

use std::{
    fs::File,
    io::{self, BufWriter, Read, Write},
    path::{Path, PathBuf},
};

use tempfile::NamedTempFile;

use super::{
    read::{MAX_BYTES, Stored, gunzip, parse_saved},
    read_error::ReadError,
};
use crate::model::{Name, Snapshot};

/// How an unfinished file's name starts and ends. Only a killed process leaves one behind.
pub const UNFINISHED: (&str, &str) = (".slurmfrag-", ".tmp");

pub type Writer<'a> = BufWriter<&'a File>;

/// An empty file in `dir` that is deleted when dropped.
pub fn unfinished(dir: &Path) -> io::Result<NamedTempFile> {
    let (prefix, suffix) = UNFINISHED;
    // With `make_in` the file gets the usual permissions, and an error does not name it: a
    // temporary name means nothing to the user.
    tempfile::Builder::new()
        .prefix(prefix)
        .suffix(suffix)
        .make_in(dir, |path| File::create_new(path))
}

/// An unfinished file in `dir` that holds what `write` wrote, safely on disk.
fn fill(
    dir: &Path,
    write: impl FnOnce(&mut Writer) -> io::Result<()>,
) -> io::Result<NamedTempFile> {
    let file = unfinished(dir)?;
    let mut out = BufWriter::with_capacity(64 << 10, file.as_file());
    write(&mut out)?;
    out.flush()?;
    drop(out);
    // NFS reports a full disk or quota only here.
    file.as_file().sync_all()?;
    Ok(file)
}

/// Writes `STEM.EXTENSION` in `dir`, or `STEM_2.EXTENSION` and so on if that exists.
pub fn create(
    dir: &Path,
    stem: &str,
    extension: &str,
    write: impl FnOnce(&mut Writer) -> io::Result<()>,
) -> io::Result<PathBuf> {
    let mut file = fill(dir, write)?;
    for attempt in 1..10_000 {
        let path = dir.join(if attempt == 1 {
            format!("{stem}.{extension}")
        } else {
            format!("{stem}_{attempt}.{extension}")
        });
        match file.persist_noclobber(&path) {
            Ok(_) => return Ok(path),
            Err(refused) if refused.error.kind() == io::ErrorKind::AlreadyExists => {
                file = refused.file
            }
            Err(refused) => return Err(refused.error),
        }
    }
    Err(io::ErrorKind::AlreadyExists.into())
}

/// Writes `path` in place of what is there.
pub fn replace(path: &Path, write: impl FnOnce(&mut Writer) -> io::Result<()>) -> io::Result<()> {
    // Renaming over /dev/null or a pipe would put a plain file in its place.
    if path.metadata().is_ok_and(|existing| !existing.is_file()) {
        return Err(io::Error::other("it is not a regular file"));
    }
    let path = path.canonicalize().unwrap_or_else(|_| path.into());
    let dir = match path.parent() {
        Some(dir) if dir != Path::new("") => dir,
        _ => Path::new("."),
    };
    fill(dir, write)?.persist(&path)?;
    Ok(())
}

/// `PARTITION_YYYYmmdd_HHMMSS` in the cluster's time, with `cluster` for the whole of it.
pub fn stem(snapshot: &Snapshot, partition: Option<&Name>) -> String {
    let name = partition.map_or("cluster", Name::as_str);
    let safe = |c: char| {
        if c.is_alphanumeric() || matches!(c, '-' | '_' | '.') {
            c
        } else {
            '_'
        }
    };
    let name: String = name
        .trim_start_matches('.')
        .chars()
        .take(60)
        .map(safe)
        .collect();
    format!(
        "{name}_{}",
        snapshot.zone.format(snapshot.taken, "%Y%m%d_%H%M%S")
    )
}

/// All of `input`, unless it has `limit` bytes or more.
pub fn read_at_most(input: impl Read, limit: usize) -> Result<Vec<u8>, ReadError> {
    let mut bytes = Vec::new();
    // One byte short of the limit, so that the buffer does not double once more to find the end.
    let mut input = input.take(limit as u64 - 1);
    input.read_to_end(&mut bytes)?;
    if input.limit() == 0 {
        return Err(ReadError::TooLarge { limit });
    }
    Ok(bytes)
}

/// Opens `path`, unless it is known to have `limit` bytes or more.
pub fn open(path: &Path, limit: usize) -> Result<File, ReadError> {
    let file = File::open(path)?;
    if file
        .metadata()
        .is_ok_and(|metadata| metadata.len() >= limit as u64)
    {
        return Err(ReadError::TooLarge { limit });
    }
    Ok(file)
}

/// All of the file at `path`, unless it has `limit` bytes or more.
pub fn read_file(path: &Path, limit: usize) -> Result<Vec<u8>, ReadError> {
    read_at_most(open(path, limit)?, limit)
}

/// Reads the document at `path`, compressed or not.
pub fn load(path: &Path) -> Result<Stored, ReadError> {
    parse_saved(gunzip(read_file(path, MAX_BYTES)?)?)
}
