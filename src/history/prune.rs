//! Deletes old files of the log, and nothing that the logger did not write.
//!
//! A file that cannot be read or deleted is left for the next time.

use std::{
    collections::BTreeSet,
    fs::{self, File},
    io::Read,
    os::unix::fs::MetadataExt,
    path::Path,
};

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::listing::{self, LogFile};
use crate::{
    document::store::{self, UNFINISHED},
    model::Time,
};

/// Holds a [`Gap`] in the log's folder.
const GAP_FILE: &str = ".slurmfrag-gap";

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

/// What one pruning did.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Pruned {
    pub deleted: u64,
    /// The documents that are too old by the clock, and were kept because the clock may be wrong.
    pub spared: u64,
    /// The dates in the names of the deleted files.
    pub(super) dates: BTreeSet<Option<Date>>,
}

/// A document that this program logged.
struct Logged {
    file: LogFile,
    taken: Time,
}

/// A stretch longer than `keep_days` in which nothing was logged. The logger may have been off, or
/// the clock may have jumped ahead.
#[derive(Serialize, Deserialize)]
struct Gap {
    /// The time of the last document before it.
    start: Time,
    /// When a logger noticed it.
    end: Time,
}

impl Gap {
    /// The gap that a logger has noted in `dir`, if it ended within `keep_seconds` before `now`.
    fn recent(dir: &Path, keep_seconds: i64, now: Time) -> Option<Self> {
        let path = dir.join(GAP_FILE);
        let json = store::read_file(&path, HEAD_BYTES as usize).ok()?;
        let gap: Self = serde_json::from_slice(&json).ok()?;
        if now.since(gap.end) > keep_seconds {
            let _ = fs::remove_file(path);
            return None;
        }
        (now >= gap.end).then_some(gap)
    }

    /// Notes the gap in `dir`. The next documents will bear the same clock's time, and so hide it.
    fn note(&self, dir: &Path) {
        let _ = store::replace(&dir.join(GAP_FILE), |out| {
            Ok(serde_json::to_writer(out, self)?)
        });
    }
}

/// Deletes the documents in `dir` that this program logged more than `keep_seconds` before `now`.
///
/// A clock that has jumped ahead makes every document too old. So for `keep_seconds` after such a
/// gap, ages are counted only up to the gap's start. By then the documents before it are too old
/// whatever the clock says.
pub fn delete_old(dir: &Path, keep_seconds: i64, now: Time) -> Pruned {
    let by_the_clock = now.plus(-keep_seconds);
    let documents = logged_until_after(dir, by_the_clock);
    let gap = match documents.iter().map(|document| document.taken).max() {
        Some(start) if start < by_the_clock => {
            let gap = Gap { start, end: now };
            gap.note(dir);
            Some(gap)
        }
        _ => Gap::recent(dir, keep_seconds, now),
    };
    let cutoff = gap.map_or(by_the_clock, |gap| {
        gap.start.plus(-keep_seconds).min(by_the_clock)
    });

    let mut pruned = Pruned::default();
    for Logged { file, taken } in documents {
        if taken >= cutoff {
            pruned.spared += u64::from(taken < by_the_clock);
        } else if fs::remove_file(dir.join(&file.name)).is_ok() {
            pruned.deleted += 1;
            pruned.dates.insert(file.date);
        }
    }
    pruned
}

/// All the documents that may be from before `cutoff`, and the first that surely is not.
fn logged_until_after(dir: &Path, cutoff: Time) -> Vec<Logged> {
    let last_date = Some(listing::latest_date_for(cutoff));
    let mut documents = Vec::new();
    for file in listing::list(dir, |date| date.is_some()).unwrap_or_default() {
        let path = dir.join(&file.name);
        if !path.is_symlink()
            && let Some(taken) = logged_at(&path)
        {
            let is_past_cutoff = file.date > last_date;
            documents.push(Logged { file, taken });
            if is_past_cutoff {
                break;
            }
        }
    }
    documents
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
