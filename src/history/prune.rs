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

use super::names;
use crate::{
    document::store::UNFINISHED,
    model::{Time, Zone},
};

/// The keys that open a logged document. Exports and the Python tool's logs lack some of them.
#[derive(Deserialize)]
struct Head {
    generator: String,
    #[serde(rename = "log_interval_seconds")]
    _interval: f64,
    timestamp: Time,
}

/// When the document at `path` was taken, if this program logged it.
fn logged_at(path: &Path) -> Option<Time> {
    let (file, mut head) = (File::open(path).ok()?, Vec::new());
    let input: Box<dyn Read> = if path.extension()? == "gz" {
        Box::new(flate2::read::GzDecoder::new(file))
    } else {
        Box::new(file)
    };
    input.take(1024).read_to_end(&mut head).ok()?;
    let head = String::from_utf8_lossy(&head);
    let before = head[..head.find("\"time_zone\"")?]
        .trim_end()
        .strip_suffix(',')?;
    let head: Head = serde_json::from_str(&format!("{before}}}")).ok()?;
    head.generator
        .starts_with("slurmfrag ")
        .then_some(head.timestamp)
}

pub fn older_than(dir: &Path, cutoff: Time) {
    // Names are in the writer's zone, which is within a day of UTC.
    let last_date = Zone::default().at(cutoff.plus(86_400)).date();
    for file in
        names::list(dir, |date| date.is_some_and(|date| date <= last_date)).unwrap_or_default()
    {
        let path = dir.join(&file.name);
        if !path.is_symlink() && logged_at(&path).is_some_and(|at| at < cutoff) {
            let _ = fs::remove_file(path);
        }
    }
}

/// Deletes the unfinished files of loggers that were killed over an hour ago.
pub fn leftovers(dir: &Path, now: Time) {
    for entry in fs::read_dir(dir).into_iter().flatten().flatten() {
        let is_ours = entry
            .file_name()
            .to_str()
            .is_some_and(|name| name.starts_with(UNFINISHED.0) && name.ends_with(UNFINISHED.1));
        if is_ours
            && entry
                .metadata()
                .is_ok_and(|metadata| metadata.mtime() < now.epoch() - 3600)
        {
            let _ = fs::remove_file(entry.path());
        }
    }
}
