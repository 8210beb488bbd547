//! Files that appear whole or not at all, by means that hold on NFS: a rename or a link, no locks.

use std::{
    fs::{File, Permissions},
    io::{self, BufWriter, Read, Write},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use tempfile::NamedTempFile;

use super::{MAX_BYTES, Stored};
use crate::model::{Name, Snapshot, text};

/// How an unfinished file's name starts and ends. Only a killed process leaves one behind.
pub const UNFINISHED: (&str, &str) = (".slurmfrag-", ".tmp");

pub type Writer<'a> = BufWriter<&'a mut NamedTempFile>;

/// An empty file in `dir` that is deleted when dropped.
pub fn unfinished(dir: &Path) -> io::Result<NamedTempFile> {
    // The umask narrows this, as for any other new file.
    let readable = Permissions::from_mode(0o666);
    let file = tempfile::Builder::new()
        .prefix(UNFINISHED.0)
        .suffix(UNFINISHED.1)
        .permissions(readable)
        .tempfile_in(dir);
    file.map_err(plain)
}

/// `error` without the name of a temporary file, which means nothing to the user.
fn plain(error: io::Error) -> io::Error {
    let message = error.to_string();
    io::Error::new(
        error.kind(),
        message.split(" at path ").next().unwrap_or(&message),
    )
}

fn fill(
    dir: &Path,
    write: impl FnOnce(&mut Writer) -> io::Result<()>,
) -> io::Result<NamedTempFile> {
    let mut file = unfinished(dir)?;
    let mut out = BufWriter::with_capacity(64 << 10, &mut file);
    write(&mut out).and_then(|()| out.flush()).map_err(plain)?;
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
    let dir = path
        .parent()
        .filter(|dir| !dir.as_os_str().is_empty())
        .unwrap_or(Path::new("."));
    fill(dir, write)?
        .persist(&path)
        .map(drop)
        .map_err(|refused| refused.error)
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
pub fn read_at_most(input: impl Read, limit: usize) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    match input.take(limit as u64 - 1).read_to_end(&mut bytes) {
        Ok(length) if length >= limit - 1 => Err(too_large(limit)),
        Ok(_) => Ok(bytes),
        Err(error) => Err(error.to_string()),
    }
}

pub fn too_large(limit: usize) -> String {
    format!(
        "it is larger than {} MiB, which is past the limit",
        limit >> 20
    )
}

/// Opens `path`, unless it is known to have `limit` bytes or more.
pub fn open(path: &Path, limit: usize) -> Result<File, String> {
    let file = File::open(path).map_err(|error| error.to_string())?;
    if file
        .metadata()
        .is_ok_and(|metadata| metadata.len() >= limit as u64)
    {
        Err(too_large(limit))
    } else {
        Ok(file)
    }
}

/// Reads the document at `path`, compressed or not.
pub fn load(path: &Path) -> Result<Stored, String> {
    let bytes = super::gunzip(read_at_most(open(path, MAX_BYTES)?, MAX_BYTES)?)?;
    super::parse(&text::decode_saved(bytes))
}
