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
    digest::Digest,
    listing::{self, LogFile},
};
use crate::{
    analysis::Analysis,
    document::store,
    model::{Mebibytes, Name, Rules, Thresholds, Time, Zone},
};

/// Which log to read, and which part of it.
pub struct LogReader<'a> {
    pub dir: &'a Path,
    pub since: Option<Time>,
    pub until: Option<Time>,
    /// Documents that name another cluster are left out.
    pub cluster: Option<&'a str>,
    /// Overrides the thresholds that a document was written with by the reader's own.
    pub impose: &'a dyn Fn(&mut Rules),
    /// Without a cache, every document is parsed on every reading.
    pub cache_dir: Option<PathBuf>,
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
        let cache_folder = self.cache_folder();
        // Someone else's logger, or a person, may have deleted documents.
        if let Some(folder) = &cache_folder {
            cache::keep_only_days(folder, &all_dates);
        }
        let mut findings = Findings::default();
        for same_day in files.chunk_by(|a, b| a.date == b.date) {
            let cache_name = cache::file_name(same_day[0].date);
            let cache_path = cache_folder.as_ref().map(|folder| folder.join(cache_name));
            let day = self.digest_day(
                same_day,
                cache_path.as_deref(),
                &mut findings,
                &mut on_file_done,
            );
            self.collect_day(same_day, day, &mut findings);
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

    /// The digests of one day's `files`. Only those that the cache lacks are parsed.
    fn digest_day(
        &self,
        files: &[LogFile],
        cache_path: Option<&Path>,
        findings: &mut Findings,
        on_file_done: &mut impl FnMut(),
    ) -> CachedDay {
        let mut day = cache_path.and_then(CachedDay::load).unwrap_or_default();
        let mut has_changed = false;
        if day.has_others_than(files) {
            day = CachedDay::default();
            has_changed = true;
        }
        for file in files {
            if !day.is_up_to_date(file) {
                match store::load(&self.dir.join(&file.name)) {
                    Ok(mut stored) => {
                        (self.impose)(&mut stored.snapshot.rules);
                        let step = stored.log_interval_seconds.unwrap_or(0.0);
                        let digest =
                            Digest::of(&Analysis::new(stored.snapshot), step, &mut day.table);
                        day.insert(file, digest);
                        has_changed = true;
                    }
                    Err(cause) => {
                        day.remove(file);
                        findings
                            .damaged
                            .push((file.name.clone(), cause.to_string()));
                    }
                }
            }
            on_file_done();
        }
        if let Some(path) = cache_path
            && has_changed
        {
            // Failing to cache costs only time.
            let _ = day.save(path);
        }
        day
    }

    /// Adds to `findings` those of one day's `files` that are of the wanted time and cluster.
    fn collect_day(&self, files: &[LogFile], mut day: CachedDay, findings: &mut Findings) {
        let job_numbers = findings.collector.adopt_jobs(&day.table);
        let span = self.span();
        for file in files {
            let Some(mut digest) = day.remove(file) else {
                continue;
            };
            if digest
                .scopes
                .iter()
                .any(|scope| !span.contains(&scope.point.at))
            {
                continue;
            }
            if let Some(cluster) = &digest.cluster {
                findings.clusters.insert(cluster.clone());
                if self.cluster.is_some_and(|wanted| wanted != cluster) {
                    continue;
                }
            }
            digest.renumber_jobs(&job_numbers);
            findings.collector.add_digest(digest, &file.name);
        }
    }

    /// The folder of this log's cache. Its name is a hash of everything but the document that a
    /// digest depends on: the thresholds, this program's release and the local time zone.
    fn cache_folder(&self) -> Option<PathBuf> {
        let cache_dir = self.cache_dir.as_ref()?;
        let mut hasher = DefaultHasher::new();
        self.dir.canonicalize().ok()?.hash(&mut hasher);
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
