//! Adds documents to the log.

use std::{
    fs,
    io::{self, BufWriter, Write},
    path::PathBuf,
    time::Duration,
};

use flate2::{Compression, write::GzEncoder};

use super::prune;
use crate::{
    analysis::Analysis,
    capacity::Scope,
    document::{Document, store},
    model::Time,
};

/// Seconds between looks for files to prune.
const PRUNE_EVERY: i64 = 3600;

#[derive(Clone, Debug)]
pub struct Logger {
    pub dir: PathBuf,
    pub interval: Duration,
    compress: bool,
    keep_days: Option<f64>,
    pruned: Option<Time>,
}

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
            pruned: None,
        })
    }

    /// Writes the document of `scope`. Old files go first, which may be what frees a full disk.
    pub fn write(&mut self, analysis: &Analysis, scope: &Scope, now: Time) -> io::Result<Written> {
        if self.pruned.is_none_or(|last| {
            now.since(last).abs() >= PRUNE_EVERY.min(self.keep_seconds().unwrap_or(i64::MAX))
        }) {
            self.pruned = Some(now);
            prune::leftovers(&self.dir, now);
            if let Some(seconds) = self.keep_seconds() {
                prune::older_than(&self.dir, now.plus(-seconds));
            }
        }
        fs::create_dir_all(&self.dir)?;
        let document = Document::new(analysis, scope).logged_every(self.interval.as_secs_f64());
        let stem = store::stem(analysis.snapshot(), scope.name.as_ref());
        let path = match self.compress {
            false => store::create(&self.dir, &stem, "json", |out| document.write_compact(out))?,
            true => store::create(&self.dir, &stem, "json.gz", |out| {
                let mut gzip =
                    BufWriter::with_capacity(64 << 10, GzEncoder::new(out, Compression::default()));
                document.write_compact(&mut gzip)?;
                gzip.into_inner()?.finish()?.flush()
            })?,
        };
        Ok(Written {
            bytes: path.metadata().map_or(0, |metadata| metadata.len()),
            path,
        })
    }

    fn keep_seconds(&self) -> Option<i64> {
        self.keep_days.map(|days| (days * 86_400.0).ceil() as i64)
    }

    pub fn bytes_per_day(&self, written: &Written) -> u64 {
        (written.bytes as f64 * 86_400.0 / self.interval.as_secs_f64()) as u64
    }
}
