//! The files of a log folder, and the dates in their names.

use std::{fs, io, os::unix::fs::MetadataExt, path::Path};

use jiff::civil::Date;

use crate::model::{Time, Zone};

const DAY_SECONDS: i64 = 86_400;

/// A file that may be a document.
#[derive(Clone, Debug)]
pub struct LogFile {
    pub name: String,
    /// The date in a name like `gpu_20261225_030316.json`. It is in the writer's time zone.
    pub date: Option<Date>,
    pub bytes: u64,
    /// When the file was last changed, in nanoseconds since 1970.
    pub modified: i64,
}

/// The earliest date that a file written at `time` can have in its name. The writer's time zone
/// is not known, but every zone is within a day of UTC.
pub fn earliest_date_for(time: Time) -> Date {
    Zone::default().at(time.plus(-DAY_SECONDS)).date()
}

/// The latest date that a file written at `time` can have in its name.
pub fn latest_date_for(time: Time) -> Date {
    Zone::default().at(time.plus(DAY_SECONDS)).date()
}

/// The JSON files in `dir` whose date passes `is_wanted`, sorted by date and name.
pub fn list(
    dir: &Path,
    mut is_wanted: impl FnMut(Option<Date>) -> bool,
) -> io::Result<Vec<LogFile>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(dir)? {
        let entry = entry?;
        let Ok(name) = entry.file_name().into_string() else {
            continue;
        };
        let Some(stem) = name.strip_suffix(".json").or(name.strip_suffix(".json.gz")) else {
            continue;
        };
        let date = date_in(stem);
        if name.starts_with('.') || !is_wanted(date) {
            continue;
        }
        // The file may have been pruned since the folder was listed.
        let Ok(metadata) = fs::metadata(entry.path()) else {
            continue;
        };
        if metadata.is_file() {
            let whole_seconds = metadata.mtime().saturating_mul(1_000_000_000);
            files.push(LogFile {
                name,
                date,
                bytes: metadata.len(),
                modified: whole_seconds.saturating_add(metadata.mtime_nsec()),
            });
        }
    }
    files.sort_by(|a, b| (a.date, &a.name).cmp(&(b.date, &b.name)));
    Ok(files)
}

/// The date in a stem that ends in `DATE_TIME`, or in `DATE_TIME_2` for a second file of that time.
fn date_in(stem: &str) -> Option<Date> {
    let words: Vec<&str> = stem.split('_').collect();
    for pair in words.windows(2).rev().take(2) {
        if is_digits(pair[0], 8) && is_digits(pair[1], 6) {
            return Date::strptime("%Y%m%d", pair[0]).ok();
        }
    }
    None
}

fn is_digits(word: &str, length: usize) -> bool {
    word.len() == length && word.bytes().all(|byte| byte.is_ascii_digit())
}
