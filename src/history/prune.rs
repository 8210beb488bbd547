//! Deletes old files of the log, and nothing that the logger did not write.
//!
//! A file that cannot be read or deleted is left for the next time.

use std::{
    fs::{self, File},
    io::Read,
    os::unix::fs::MetadataExt,
    path::Path,
};

use serde::Deserialize;

use super::listing;
use crate::{document::store::UNFINISHED, model::Time};

/// How much of a document is read to find the keys of [`Head`].
const HEAD_BYTES: u64 = 1024;

/// An unfinished file that has not changed for this many seconds has lost its writer.
const ABANDONED_AFTER: i64 = 3600;

/// The keys that open a logged document. Exports and the Python tool's logs lack some of them.
#[derive(Deserialize)]
struct Head {
    generator: String,
    #[serde(rename = "log_interval_seconds")]
    _interval: f64,
    timestamp: Time,
}

/// Deletes the documents in `dir` that this program logged before `cutoff`.
pub fn delete_older_than(dir: &Path, cutoff: Time) {
    let last_date = listing::latest_date_for(cutoff);
    let Ok(files) = listing::list(dir, |date| date.is_some_and(|date| date <= last_date)) else {
        return;
    };
    for file in files {
        let path = dir.join(&file.name);
        if !path.is_symlink() && logged_at(&path).is_some_and(|time| time < cutoff) {
            let _ = fs::remove_file(path);
        }
    }
}

/// When the document at `path` was taken, if this program logged it.
fn logged_at(path: &Path) -> Option<Time> {
    let start = read_start(path)?;
    // `time_zone` follows the keys of `Head`. Closed there, the start is a whole JSON object.
    let (before_time_zone, _) = start.split_once("\"time_zone\"")?;
    let unclosed = before_time_zone.trim_end().strip_suffix(',')?;
    let head: Head = serde_json::from_str(&format!("{unclosed}}}")).ok()?;
    if !head.generator.starts_with("slurmfrag ") {
        return None;
    }
    Some(head.timestamp)
}

fn read_start(path: &Path) -> Option<String> {
    let file = File::open(path).ok()?;
    let input: Box<dyn Read> = if path.extension()? == "gz" {
        Box::new(flate2::read::GzDecoder::new(file))
    } else {
        Box::new(file)
    };
    let mut bytes = Vec::new();
    input.take(HEAD_BYTES).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

/// Deletes the unfinished files that killed loggers have left in `dir`.
pub fn delete_leftovers(dir: &Path, now: Time) {
    let Ok(entries) = fs::read_dir(dir) else {
        return;
    };
    for entry in entries.flatten() {
        if entry.file_name().to_str().is_some_and(is_unfinished)
            && let Ok(metadata) = entry.metadata()
            && metadata.mtime() < now.epoch() - ABANDONED_AFTER
        {
            let _ = fs::remove_file(entry.path());
        }
    }
}

fn is_unfinished(name: &str) -> bool {
    let (prefix, suffix) = UNFINISHED;
    name.starts_with(prefix) && name.ends_with(suffix)
}
