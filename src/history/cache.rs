//! A cache of each logged document's digest, with one file for each day of the log.
//!
//! It lives in the user's cache folder, so a log that is read-only or someone else's is as quick
//! as any. It may be deleted at any time, and whatever cannot be read of it is rebuilt. It holds
//! names of jobs and users, so it must not outlive the documents that it was made from.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    fs, io,
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
};

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::{
    digest::{Digest, JobTable},
    digesting::Digested,
    listing::LogFile,
};
use crate::{document::store, model::Name};

/// The digests of one day's files. A file that could not be read is not remembered, because the
/// cause may have been its permissions.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct CachedDay {
    /// The jobs that the digests refer to.
    pub table: JobTable,
    /// The partitions that some document has and its digest does not.
    pub left_out: BTreeSet<Name>,
    /// By file name.
    entries: HashMap<String, Entry>,
    /// `None` for a user who has no cache folder.
    #[serde(skip)]
    path: Option<PathBuf>,
    /// It differs from the file that it was loaded from.
    #[serde(skip)]
    has_changed: bool,
}

/// A digest, and the size and modification time that its file had.
#[derive(Debug, Serialize, Deserialize)]
struct Entry {
    bytes: u64,
    modified: i64,
    digest: Digest,
}

impl CachedDay {
    /// The cache in `folder` of the day that has `files`. It is empty if it cannot be read, or if it
    /// tells of a document that has been deleted.
    pub fn load(folder: Option<&Path>, files: &[LogFile]) -> Self {
        let date = files.first().and_then(|file| file.date);
        let path = folder.map(|folder| folder.join(file_name(date)));
        let json = path.as_ref().and_then(|path| fs::read(path).ok());
        let mut day: Self = json
            .and_then(|json| serde_json::from_slice(&json).ok())
            .unwrap_or_default();
        if day.has_others_than(files) {
            day = Self {
                has_changed: true,
                ..Self::default()
            };
        }
        Self { path, ..day }
    }

    /// The cache holds job and user names, so only its owner may enter its folder.
    pub fn save_if_changed(&self) -> io::Result<()> {
        let (Some(path), true) = (&self.path, self.has_changed) else {
            return Ok(());
        };
        if let Some(dir) = path.parent() {
            fs::DirBuilder::new()
                .recursive(true)
                .mode(0o700)
                .create(dir)?;
        }
        store::replace(path, |out| Ok(serde_json::to_writer(out, self)?))
    }

    /// Whether `file` has a digest here, and has not changed since.
    pub fn is_up_to_date(&self, file: &LogFile) -> bool {
        let entry = self.entries.get(&file.name);
        entry.is_some_and(|entry| entry.bytes == file.bytes && entry.modified == file.modified)
    }

    /// Whether it has a digest of a file that is not among `files`.
    fn has_others_than(&self, files: &[LogFile]) -> bool {
        let names: HashSet<&String> = files.iter().map(|file| &file.name).collect();
        self.entries.keys().any(|name| !names.contains(name))
    }

    pub fn insert(&mut self, file: &LogFile, digested: Digested) {
        let mut digest = digested.digest;
        digest.renumber_jobs(&self.table.adopt(digested.table));
        let entry = Entry {
            bytes: file.bytes,
            modified: file.modified,
            digest,
        };
        self.entries.insert(file.name.clone(), entry);
        self.left_out.extend(digested.left_out);
        self.has_changed = true;
    }

    /// Takes the digest of `file` out of this copy of the cache, unless the file has changed since.
    pub fn take(&mut self, file: &LogFile) -> Option<Digest> {
        if !self.is_up_to_date(file) {
            return None;
        }
        let entry = self.entries.remove(&file.name)?;
        Some(entry.digest)
    }
}

/// The name of the cache file for the documents of `date`.
fn file_name(date: Option<Date>) -> String {
    match date {
        Some(date) => format!("{date}.json"),
        None => "undated.json".into(),
    }
}

/// Deletes `dates` from every cache in `cache_dir`. A log has one for each set of thresholds, each release
/// and each partition that was read by itself, and the folders of release 1.0.0 do not tell which log they are of.
pub fn delete_days(cache_dir: &Path, dates: &BTreeSet<Option<Date>>) {
    for folder in entries_of(cache_dir) {
        for &date in dates {
            let _ = fs::remove_file(folder.path().join(file_name(date)));
        }
    }
}

/// Deletes the days that are not among `dates` from the caches of one log, which are the folders in
/// `cache_dir` whose names start with `prefix`.
pub fn keep_only_days(cache_dir: &Path, prefix: &str, dates: &BTreeSet<Option<Date>>) {
    let kept: HashSet<String> = dates.iter().map(|date| file_name(*date)).collect();
    for folder in entries_of(cache_dir) {
        if !folder.file_name().to_string_lossy().starts_with(prefix) {
            continue;
        }
        for file in entries_of(&folder.path()) {
            let name = file.file_name().to_string_lossy().into_owned();
            if name.ends_with(".json") && !kept.contains(&name) {
                let _ = fs::remove_file(file.path());
            }
        }
    }
}

/// What can be listed of `folder`.
fn entries_of(folder: &Path) -> impl Iterator<Item = fs::DirEntry> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}
