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
struct Gathered {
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
        let shared_folder = self.cache_folder(CacheKind::Shared);
        let own_folder = self.cache_folder(CacheKind::Only(self.partition));
        // Someone else's logger, or a person, may have deleted documents.
        if let (Some(cache_dir), Some(prefix)) = (&self.cache_dir, self.cache_prefix()) {
            cache::keep_only_days(cache_dir, &prefix, &all_dates);
        }
        let mut gathered = Gathered::default();
        for same_day in files.chunk_by(|a, b| a.date == b.date) {
            let mut shared = CachedDay::load(shared_folder.as_deref(), same_day);
            let mut own = CachedDay::load(own_folder.as_deref(), same_day);
            self.digest_day(
                same_day,
                &mut shared,
                &mut own,
                &mut gathered,
                &mut on_file_done,
            );
            for day in [shared, own] {
                // Failing to cache costs only time.
                let _ = day.save_if_changed();
                self.collect_day(same_day, day, &mut gathered);
            }
        }
        Ok(Archive {
            damaged: gathered.damaged,
            clusters: gathered.clusters.into_iter().collect(),
            ..gathered.collector.finish()
        })
    }

    fn span(&self) -> RangeInclusive<Time> {
        self.since.unwrap_or_default()..=self.until.unwrap_or(Time::NEVER)
    }

    /// Parses those of one day's `files` that neither cache has, and adds each to its own.
    fn digest_day(
        &self,
        files: &[LogFile],
        shared: &mut CachedDay,
        own: &mut CachedDay,
        gathered: &mut Gathered,
        on_file_done: &mut impl FnMut(),
    ) {
        let mut unread = Vec::new();
        for file in files {
            if shared.is_up_to_date(file) || own.is_up_to_date(file) {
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
                Ok(digested) => own.insert(file, digested),
                Err(cause) => gathered
                    .damaged
                    .push((file.name.clone(), cause.to_string())),
            }
            on_file_done();
        });
    }

    /// Adds to `gathered` those of one day's `files` that are of the wanted time and cluster.
    fn collect_day(&self, files: &[LogFile], mut day: CachedDay, gathered: &mut Gathered) {
        let collector = &mut gathered.collector;
        let job_numbers = collector.adopt_jobs(std::mem::take(&mut day.table));
        let span = self.span();
        for file in files {
            let Some(mut digest) = day.take(file) else {
                continue;
            };
            if !span.contains(&digest.taken) {
                continue;
            }
            if let Some(cluster) = &digest.cluster {
                gathered.clusters.insert(cluster.clone());
                if self.cluster.is_some_and(|wanted| wanted != cluster) {
                    continue;
                }
            }
            digest.renumber_jobs(&job_numbers);
            collector.add_digest(digest, &file.name);
            collector.left_out.append(&mut day.left_out);
        }
    }

    /// How the name of each cache folder of this log begins.
    fn cache_prefix(&self) -> Option<String> {
        let mut hasher = DefaultHasher::new();
        self.dir.canonicalize().ok()?.hash(&mut hasher);
        Some(format!("{:016x}-", hasher.finish()))
    }

    /// The folder of this log's cache of that `kind`. Its name ends in a hash of everything but the document that a
    /// digest depends on: the thresholds, this program's release and the local time zone.
    fn cache_folder(&self, kind: CacheKind) -> Option<PathBuf> {
        let cache_dir = self.cache_dir.as_ref()?;
        let mut hasher = DefaultHasher::new();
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
        let prefix = self.cache_prefix()?;
        Some(cache_dir.join(format!("{prefix}{:016x}", hasher.finish())))
    }
}
