//! Reads a log folder, through the cache, into an [`Archive`].

use std::{
    collections::BTreeSet,
    hash::{DefaultHasher, Hash, Hasher},
    io,
    ops::RangeInclusive,
    path::{Path, PathBuf},
};

use super::{
    Archive, Collector,
    cache::{self, CachedDay},
    digesting::Digester,
    listing::{self, LogFile},
};
use crate::model::{Mebibytes, Name, Rules, Thresholds, Time, Zone};

/// Which log to read, and which part of it.
pub struct LogReader<'a> {
    pub dir: &'a Path,
    pub since: Option<Time>,
    pub until: Option<Time>,
    /// Documents that name another cluster are left out.
    pub cluster: Option<&'a str>,
    /// `None` for the whole cluster. Where there are few partitions, the others are read with it.
    pub partition: Option<&'a str>,
    /// Overrides the thresholds that a document was written with by the reader's own.
    pub impose: &'a (dyn Fn(&mut Rules) + Sync),
    /// Without a cache, every document is parsed on every reading.
    pub cache_dir: Option<PathBuf>,
}

/// The documents that a cache is for.
#[derive(Clone, Copy, Hash)]
enum CacheKind<'a> {
    /// Those with few partitions, whose digests are the same whichever is asked for.
    Shared,
    /// Those with many, as digested for this partition.
    Only(Option<&'a str>),
}

/// What has been gathered from the days read so far.
#[derive(Default)]
struct Findings {
    collector: Collector,
    damaged: Vec<(String, String)>,
    clusters: BTreeSet<Name>,
}

impl LogReader<'_> {
    /// Reads the log. A file that cannot be read is skipped, and named in the result; only a folder
    /// that cannot be listed is an error. `progress` is told how many files are done, of how many.
    pub fn read(&self, mut progress: impl FnMut(u64, u64)) -> io::Result<Archive> {
        let span = self.span();
        let dates =
            listing::earliest_date_for(*span.start())..=listing::latest_date_for(*span.end());
        let mut all_dates = BTreeSet::new();
        let files = listing::list(self.dir, |date| {
            all_dates.insert(date);
            date.is_none_or(|date| dates.contains(&date))
        })?;

        let mut done = 0;
        let mut on_file_done = || {
            done += 1;
            progress(done, files.len() as u64);
        };
        let kinds = [CacheKind::Shared, CacheKind::Only(self.partition)];
        let cache_folders = kinds.map(|kind| self.cache_folder(kind));
        // Someone else's logger, or a person, may have deleted documents.
        for folder in cache_folders.iter().flatten() {
            cache::keep_only_days(folder, &all_dates);
        }
        let mut findings = Findings::default();
        for same_day in files.chunk_by(|a, b| a.date == b.date) {
            let name = cache::file_name(same_day[0].date);
            let paths = cache_folders
                .each_ref()
                .map(|folder| Some(folder.as_ref()?.join(&name)));
            let mut caches = paths
                .each_ref()
                .map(|path| CachedDay::load(path.as_deref(), same_day));
            self.digest_day(same_day, &mut caches, &mut findings, &mut on_file_done);
            for (day, path) in caches.into_iter().zip(paths) {
                if let Some(path) = path {
                    // Failing to cache costs only time.
                    let _ = day.save_if_changed(&path);
                }
                self.collect_day(same_day, day, &mut findings);
            }
        }
        Ok(Archive {
            damaged: findings.damaged,
            clusters: findings.clusters.into_iter().collect(),
            ..findings.collector.finish()
        })
    }

    fn span(&self) -> RangeInclusive<Time> {
        self.since.unwrap_or_default()..=self.until.unwrap_or(Time::NEVER)
    }

    /// Parses those of one day's `files` that neither cache has, and adds each to its own.
    fn digest_day(
        &self,
        files: &[LogFile],
        [shared, only]: &mut [CachedDay; 2],
        findings: &mut Findings,
        on_file_done: &mut impl FnMut(),
    ) {
        let mut unread = Vec::new();
        for file in files {
            if shared.is_up_to_date(file) || only.is_up_to_date(file) {
                on_file_done();
            } else {
                unread.push(file);
            }
        }
        let digester = Digester {
            dir: self.dir,
            partition: self.partition,
            impose: self.impose,
        };
        digester.digest_all(&unread, |file, outcome| {
            match outcome {
                Ok(digested) if digested.left_out.is_empty() => shared.insert(file, digested),
                Ok(digested) => only.insert(file, digested),
                Err(cause) => findings
                    .damaged
                    .push((file.name.clone(), cause.to_string())),
            }
            on_file_done();
        });
    }

    /// Adds to `findings` those of one day's `files` that are of the wanted time and cluster.
    fn collect_day(&self, files: &[LogFile], mut day: CachedDay, findings: &mut Findings) {
        let collector = &mut findings.collector;
        let job_numbers = collector.adopt_jobs(std::mem::take(&mut day.table));
        collector.left_out.append(&mut day.left_out);
        let span = self.span();
        for file in files {
            let Some(mut digest) = day.take(file) else {
                continue;
            };
            if !span.contains(&digest.taken) {
                continue;
            }
            if let Some(cluster) = &digest.cluster {
                findings.clusters.insert(cluster.clone());
                if self.cluster.is_some_and(|wanted| wanted != cluster) {
                    continue;
                }
            }
            digest.renumber_jobs(&job_numbers);
            collector.add_digest(digest, &file.name);
        }
    }

    /// The folder of this log's cache of that `kind`. Its name is a hash of everything but the document that a
    /// digest depends on: the thresholds, this program's release and the local time zone.
    fn cache_folder(&self, kind: CacheKind) -> Option<PathBuf> {
        let cache_dir = self.cache_dir.as_ref()?;
        let mut hasher = DefaultHasher::new();
        self.dir.canonicalize().ok()?.hash(&mut hasher);
        kind.hash(&mut hasher);
        // A threshold that is set comes out the same from both bases, and one that is not does not.
        let zeros = Thresholds {
            cores_per_gpu: 0,
            memory_per_gpu: Mebibytes::ZERO,
            memory_per_cpu: Mebibytes::ZERO,
        };
        for thresholds in [Thresholds::default(), zeros] {
            let mut rules = Rules {
                thresholds,
                ..Rules::default()
            };
            (self.impose)(&mut rules);
            rules.thresholds.hash(&mut hasher);
        }
        env!("CARGO_PKG_VERSION").hash(&mut hasher);
        let zone = Zone::local();
        zone.name().hash(&mut hasher);
        zone.offset_seconds(Time::default()).hash(&mut hasher);
        Some(cache_dir.join(format!("{:016x}", hasher.finish())))
    }
}
