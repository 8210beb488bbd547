//! Reads a log folder into a series for each partition.

use std::{
    collections::{BTreeMap, BTreeSet},
    hash::{DefaultHasher, Hash, Hasher},
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{
    index::{Day, Digest, JobKey, JobTable},
    names,
};
use crate::{
    analysis::Analysis,
    capacity::trend::{Point, Series, Strander},
    document::store,
    model::{Name, Origin, Rules, Time, Zone},
};

/// The Python tool's default interval, for a log too short to show its own.
const USUAL_STEP: f64 = 300.0;

pub struct Query<'a> {
    pub dir: &'a Path,
    pub since: Option<Time>,
    pub until: Option<Time>,
    /// Leaves out the documents that name another cluster.
    pub cluster: Option<&'a str>,
    /// Puts the reader's thresholds over those that a document was written with.
    pub impose: &'a dyn Fn(&mut Rules),
    pub cache_dir: Option<PathBuf>,
}

/// One partition's series, and the file that each point came from.
#[derive(Debug, Default)]
pub struct Track {
    pub series: Series,
    pub files: Vec<Arc<str>>,
}

#[derive(Debug, Default)]
pub struct Archive {
    /// `None` is the whole cluster.
    pub tracks: BTreeMap<Option<Name>, Track>,
    /// The files that were skipped, and why.
    pub damaged: Vec<(String, String)>,
    pub zone: Zone,
    pub origins: Vec<Origin>,
    /// Those that the documents of that time name, asked for or not.
    pub clusters: Vec<Name>,
    /// In some document, PrivateData hid other users' jobs.
    pub queue_is_partial: bool,
}

struct Sample {
    point: Point,
    culprits: Vec<(u32, f32)>,
    file: Arc<str>,
}

/// Gathers documents' figures in any order.
#[derive(Default)]
pub struct Collector {
    table: JobTable,
    samples: BTreeMap<Option<Name>, Vec<Sample>>,
    zone: Option<(Option<Name>, i32)>,
    origins: Vec<Origin>,
    queue_is_partial: bool,
}

impl Collector {
    /// Adds a snapshot that is in no file.
    pub fn add(&mut self, analysis: &Analysis, step: f64) {
        let digest = Digest::of(analysis, step, &mut self.table);
        self.add_digest(digest, "", Some);
    }

    fn add_digest(&mut self, digest: Digest, file: &str, place: impl Fn(u32) -> Option<u32>) {
        let file: Arc<str> = file.into();
        self.zone = Some(digest.zone);
        self.queue_is_partial |= digest.queue_is_partial;
        if !self.origins.contains(&digest.origin) {
            self.origins.push(digest.origin);
        }
        for scope in digest.scopes {
            let culprits = scope
                .culprits
                .into_iter()
                .filter_map(|(job, gpus)| Some((place(job)?, gpus)))
                .collect();
            self.samples
                .entry(scope.partition)
                .or_default()
                .push(Sample {
                    point: scope.point,
                    culprits,
                    file: file.clone(),
                });
        }
    }

    pub fn finish(self) -> Archive {
        let tracks = self.samples.into_iter().map(|(partition, samples)| {
            (
                partition.clone(),
                track(partition, samples, &self.table.jobs),
            )
        });
        let zone = self.zone.map_or_else(Zone::local, |(name, offset)| {
            Zone::new(name.as_deref(), offset)
        });
        Archive {
            tracks: tracks.collect(),
            zone,
            origins: self.origins,
            queue_is_partial: self.queue_is_partial,
            ..Archive::default()
        }
    }
}

fn track(partition: Option<Name>, mut samples: Vec<Sample>, jobs: &[JobKey]) -> Track {
    samples.sort_by_key(|sample| sample.point.at);
    // Two loggers in one folder may have caught the same second.
    samples.dedup_by_key(|sample| sample.point.at);
    let waits: Vec<i64> = samples
        .windows(2)
        .map(|pair| pair[1].point.at.since(pair[0].point.at))
        .collect();
    for (index, sample) in samples
        .iter_mut()
        .enumerate()
        .filter(|(_, sample)| sample.point.step <= 0.0)
    {
        // Where the file does not say, the usual wait among its neighbours does.
        let mut near = waits
            [index.saturating_sub(10).min(waits.len())..(index + 10).min(waits.len())]
            .to_vec();
        near.sort_unstable();
        sample.point.step = if near.len() < 2 {
            USUAL_STEP
        } else {
            near[(near.len() - 1) / 2] as f64
        };
    }
    let mut hours = vec![0.0; jobs.len()];
    for pair in samples.windows(2) {
        let seconds = pair[0].point.lasts_until(&pair[1].point).unwrap_or(0);
        for &(job, gpus) in &pair[0].culprits {
            hours[job as usize] += f64::from(gpus) * seconds as f64 / 3600.0;
        }
    }
    let strander = |((job, name, user), gpu_hours): (&JobKey, f64)| Strander {
        job: job.clone(),
        name: name.clone(),
        user: user.clone(),
        gpu_hours,
    };
    let mut stranders: Vec<Strander> = jobs
        .iter()
        .zip(hours)
        .filter(|(_, hours)| *hours > 0.0)
        .map(strander)
        .collect();
    stranders.sort_by(|a, b| b.gpu_hours.total_cmp(&a.gpu_hours));
    let (points, files) = samples
        .into_iter()
        .map(|sample| (sample.point, sample.file))
        .unzip();
    Track {
        series: Series {
            partition,
            points,
            stranders,
        },
        files,
    }
}

impl Query<'_> {
    /// The cache of this folder under these rules, by this release, in this zone.
    fn cache(&self) -> Option<PathBuf> {
        // Imposed on two different bases, the rules show which thresholds were set.
        let zeros = crate::model::Thresholds {
            cores_per_gpu: 0,
            memory_per_gpu: Default::default(),
            memory_per_cpu: Default::default(),
        };
        let imposed = [Default::default(), zeros].map(|thresholds| {
            let mut rules = Rules {
                thresholds,
                ..Rules::default()
            };
            (self.impose)(&mut rules);
            rules.thresholds
        });
        let (zone, mut hasher) = (Zone::local(), DefaultHasher::new());
        (
            self.dir.canonicalize().ok()?,
            imposed,
            env!("CARGO_PKG_VERSION"),
            zone.name(),
            zone.offset_seconds(Time::default()),
        )
            .hash(&mut hasher);
        Some(
            self.cache_dir
                .as_ref()?
                .join(format!("{:016x}", hasher.finish())),
        )
    }

    /// `progress` is told how many files are done, and of how many.
    pub fn read(&self, mut progress: impl FnMut(u64, u64)) -> io::Result<Archive> {
        let (since, until) = (
            self.since.unwrap_or_default(),
            self.until.unwrap_or(Time::NEVER),
        );
        // Names are in the writer's zone, which is within a day of UTC.
        let dates = Zone::default().at(since.plus(-86_400)).date()
            ..=Zone::default().at(until.plus(86_400)).date();
        let files = names::list(self.dir, |date| {
            date.is_none_or(|date| dates.contains(&date))
        })?;
        let (cache, mut collector, mut damaged, mut done) =
            (self.cache(), Collector::default(), Vec::new(), 0);
        let mut clusters = BTreeSet::new();
        for batch in files.chunk_by(|a, b| a.date == b.date) {
            let path = cache.as_ref().map(|cache| {
                cache.join(
                    batch[0]
                        .date
                        .map_or("undated.json".into(), |date| format!("{date}.json")),
                )
            });
            let mut day = path.as_deref().map(Day::load).unwrap_or_default();
            let mut changed = false;
            for file in batch {
                if !day.has(file) {
                    let digest = store::load(&self.dir.join(&file.name)).map(|mut stored| {
                        (self.impose)(&mut stored.snapshot.rules);
                        Digest::of(
                            &Analysis::new(stored.snapshot),
                            stored.log_interval_seconds.unwrap_or(0.0),
                            &mut day.table,
                        )
                    });
                    changed |= digest.is_ok();
                    day.insert(file, digest);
                }
                done += 1;
                progress(done, files.len() as u64);
            }
            if let Some(path) = path.filter(|_| changed) {
                day.save(&path);
            }
            let places: Vec<u32> = day
                .table
                .jobs
                .into_iter()
                .map(|job| collector.table.place(job))
                .collect();
            for (name, entry) in batch
                .iter()
                .filter_map(|file| day.entries.remove_entry(&file.name))
            {
                match entry.digest {
                    Ok(digest)
                        if digest
                            .scopes
                            .iter()
                            .all(|scope| (since..=until).contains(&scope.point.at)) =>
                    {
                        clusters.extend(digest.cluster.clone());
                        if self
                            .cluster
                            .zip(digest.cluster.as_deref())
                            .is_none_or(|(wanted, named)| wanted == named)
                        {
                            collector
                                .add_digest(digest, &name, |job| places.get(job as usize).copied());
                        }
                    }
                    Ok(_) => {}
                    Err(cause) => damaged.push((name, cause)),
                }
            }
        }
        Ok(Archive {
            damaged,
            clusters: clusters.into_iter().collect(),
            ..collector.finish()
        })
    }
}

impl Archive {
    /// The track of `partition`. Without a name, the cluster's, or else the longest.
    pub fn track(&self, partition: Option<&str>) -> Option<&Track> {
        let longest = || {
            self.tracks
                .values()
                .rev()
                .max_by_key(|track| track.files.len())
        };
        self.tracks
            .get(&partition.map(Name::from))
            .or_else(|| longest().filter(|_| partition.is_none()))
    }
}
