//! Adds documents to the log.

use std::{
    fs,
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
    time::Duration,
};

use flate2::{Compression, write::GzEncoder};

use super::{
    cache,
    prune::{self, Pruned},
};
use crate::{
    analysis::Analysis,
    capacity::Scope,
    document::{Document, store},
    model::Time,
};

/// The most seconds between two searches for files to prune.
const PRUNE_EVERY: i64 = 3600;

/// Writes snapshots into a log folder, and deletes those that have grown too old.
#[derive(Clone, Debug)]
pub struct Logger {
    pub dir: PathBuf,
    /// How often the caller writes. Each document records it, so that a reader can see the gaps.
    pub interval: Duration,
    compress: bool,
    keep_days: Option<f64>,
    last_pruned: Option<Time>,
}

/// A file that was added to the log.
#[derive(Debug)]
pub struct Written {
    pub path: PathBuf,
    pub bytes: u64,
}

impl Logger {
    /// Makes the folder if need be, and fails if nothing can be written in it.
    pub fn open(
        dir: PathBuf,
        interval: Duration,
        compress: bool,
        keep_days: Option<f64>,
    ) -> io::Result<Self> {
        fs::create_dir_all(&dir)?;
        store::unfinished(&dir)?;
        Ok(Self {
            dir,
            interval,
            compress,
            keep_days,
            last_pruned: None,
        })
    }

    /// Writes the document of `scope`.
    pub fn write(&self, analysis: &Analysis, scope: &Scope) -> io::Result<Written> {
        fs::create_dir_all(&self.dir)?;
        let document = Document::new(analysis, scope).logged_every(self.interval.as_secs_f64());
        let stem = store::stem(analysis.snapshot(), scope.name.as_ref());
        let path = if self.compress {
            store::create(&self.dir, &stem, "json.gz", |out| {
                write_compressed(&document, out)
            })?
        } else {
            store::create(&self.dir, &stem, "json", |out| document.write_compact(out))?
        };
        Ok(Written {
            bytes: path.metadata().map_or(0, |metadata| metadata.len()),
            path,
        })
    }

    /// Now and then deletes the documents that are too old, and what the cache in `cache_dir` has of
    /// them. Call it before [`Self::write`], since it may be what frees a full disk.
    pub fn prune_if_due(&mut self, now: Time, cache_dir: Option<&Path>) -> Pruned {
        let keep_seconds = self.keep_days.map(|days| (days * 86_400.0).ceil() as i64);
        let period = keep_seconds.unwrap_or(PRUNE_EVERY).min(PRUNE_EVERY);
        // The clock may have been set back, so the distance counts in both directions.
        if self
            .last_pruned
            .is_some_and(|last| now.since(last).abs() < period)
        {
            return Pruned::default();
        }
        self.last_pruned = Some(now);
        prune::delete_leftovers(&self.dir, now);
        let Some(seconds) = keep_seconds else {
            return Pruned::default();
        };
        let pruned = prune::delete_old(&self.dir, seconds, now);
        if let Some(cache_dir) = cache_dir {
            cache::delete_days(cache_dir, &pruned.dates);
        }
        pruned
    }

    /// How fast the log grows if every document is as large as `written`.
    pub fn bytes_per_day(&self, written: &Written) -> u64 {
        (written.bytes as f64 * 86_400.0 / self.interval.as_secs_f64()) as u64
    }
}

fn write_compressed(document: &Document, out: impl Write) -> io::Result<()> {
    let encoder = GzEncoder::new(out, Compression::default());
    let mut buffered = BufWriter::with_capacity(64 << 10, encoder);
    document.write_compact(&mut buffered)?;
    buffered.into_inner()?.finish()?.flush()
}
