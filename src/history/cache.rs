//! A cache of each logged document's digest, with one file for each day of the log.
//!
//! It lives in the user's cache folder, so a log that is read-only or someone else's is as quick
//! as any. It may be deleted at any time, and whatever cannot be read of it is rebuilt.

use std::{collections::HashMap, fs, io, os::unix::fs::DirBuilderExt, path::Path};

use serde::{Deserialize, Serialize};

use super::{
    digest::{Digest, JobTable},
    listing::LogFile,
};
use crate::document::store;

/// The digests of one day's files. A file that could not be read is not remembered, because the
/// cause may have been its permissions.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct CachedDay {
    /// The jobs that the digests refer to.
    pub table: JobTable,
    /// By file name.
    entries: HashMap<String, Entry>,
}

/// A digest, and the size and modification time that its file had.
#[derive(Debug, Serialize, Deserialize)]
struct Entry {
    bytes: u64,
    modified: i64,
    digest: Digest,
}

impl CachedDay {
    /// Returns `None` if there is no readable cache at `path`.
    pub fn load(path: &Path) -> Option<Self> {
        let json = fs::read(path).ok()?;
        serde_json::from_slice(&json).ok()
    }

    /// The cache holds job and user names, so only its owner may enter its folder.
    pub fn save(&self, path: &Path) -> io::Result<()> {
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

    pub fn insert(&mut self, file: &LogFile, digest: Digest) {
        let entry = Entry {
            bytes: file.bytes,
            modified: file.modified,
            digest,
        };
        self.entries.insert(file.name.clone(), entry);
    }

    /// Takes the digest of `file` out of this copy of the cache.
    pub fn remove(&mut self, file: &LogFile) -> Option<Digest> {
        let entry = self.entries.remove(&file.name)?;
        Some(entry.digest)
    }
}
