//! Joins the digests of many documents into a series for each partition.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use super::{
    Archive, Track,
    digest::{CulpritDigest, Digest, JobKey, JobTable, SavedZone},
    selection::Selection,
};
use crate::{
    analysis::Analysis,
    capacity::trend::{Point, Series, Strander},
    model::{Name, Origin, Zone},
};

/// The Python tool's default interval in seconds, for a log too short to show its own.
const USUAL_STEP: f64 = 300.0;

/// How many gaps on each side of a sample are looked at to guess the log's interval there.
const NEIGHBOURS: usize = 10;

/// One partition's figures in one document.
struct Sample {
    point: Point,
    culprits: Vec<CulpritDigest>,
    file: Arc<str>,
}

/// Gathers documents' figures, in any order, into an [`Archive`].
#[derive(Default)]
pub struct Collector {
    table: JobTable,
    samples: BTreeMap<Option<Name>, Vec<Sample>>,
    zone: Option<SavedZone>,
    origins: Vec<Origin>,
    queue_is_partial: bool,
    /// The partitions whose figures were not worked out.
    pub(super) left_out: BTreeSet<Name>,
}

impl Collector {
    /// Adds every partition of a snapshot that is in no file. The next one is due `step` seconds later.
    pub fn add(&mut self, analysis: &Analysis, step: f64) {
        let digest = Digest::of(analysis, analysis.scopes(), step, &mut self.table);
        self.add_digest(digest, "");
    }

    /// The same, but of a cluster with many partitions it adds only `partition`.
    pub(super) fn add_for(&mut self, partition: Option<&str>, analysis: &Analysis, step: f64) {
        let selection = Selection::of(analysis, partition);
        let digest = Digest::of(analysis, selection.scopes, step, &mut self.table);
        self.add_digest(digest, "");
        self.left_out.extend(selection.left_out);
    }

    /// Adds the jobs of another table to this collector's, and returns their numbers here.
    pub(super) fn adopt_jobs(&mut self, table: JobTable) -> Vec<u32> {
        self.table.adopt(table)
    }

    /// Adds the digest of `file`. Its jobs must have this collector's numbers.
    pub(super) fn add_digest(&mut self, digest: Digest, file: &str) {
        let file: Arc<str> = file.into();
        self.zone = Some(digest.zone);
        self.queue_is_partial |= digest.queue_is_partial;
        if !self.origins.contains(&digest.origin) {
            self.origins.push(digest.origin);
        }
        for scope in digest.scopes {
            let sample = Sample {
                point: scope.point,
                culprits: scope.culprits,
                file: file.clone(),
            };
            self.samples
                .entry(scope.partition)
                .or_default()
                .push(sample);
        }
    }

    /// Puts each partition's samples in order of time, and adds up what each job stranded.
    pub fn finish(self) -> Archive {
        let mut tracks = BTreeMap::new();
        for (partition, samples) in self.samples {
            tracks.insert(
                partition.clone(),
                track(partition, samples, &self.table.jobs),
            );
        }
        let zone = match self.zone {
            Some(saved) => Zone::new(saved.name.as_deref(), saved.offset_seconds),
            None => Zone::local(),
        };
        Archive {
            tracks,
            zone,
            left_out: self.left_out,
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
    guess_missing_steps(&mut samples);
    let stranders = stranders(&samples, jobs);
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

/// Gives each sample whose document did not state the log's interval the median gap around it.
fn guess_missing_steps(samples: &mut [Sample]) {
    let gaps: Vec<i64> = samples
        .windows(2)
        .map(|pair| pair[1].point.at.since(pair[0].point.at))
        .collect();
    for (index, sample) in samples.iter_mut().enumerate() {
        if sample.point.step > 0.0 {
            continue;
        }
        let first = index.saturating_sub(NEIGHBOURS);
        let end = gaps.len().min(index + NEIGHBOURS);
        let mut nearby = gaps[first..end].to_vec();
        nearby.sort_unstable();
        sample.point.step = match nearby.len() {
            0 | 1 => USUAL_STEP,
            count => nearby[(count - 1) / 2] as f64,
        };
    }
}

/// The jobs that stranded GPUs during `samples`, with the most GPU-hours first.
fn stranders(samples: &[Sample], jobs: &[JobKey]) -> Vec<Strander> {
    let mut hours_by_job = vec![0.0; jobs.len()];
    for (sample, next) in samples.iter().zip(samples.iter().skip(1)) {
        let seconds = sample.point.lasts_until(&next.point).unwrap_or(0);
        for culprit in &sample.culprits {
            hours_by_job[culprit.job as usize] += f64::from(culprit.gpus) * seconds as f64 / 3600.0;
        }
    }
    let mut stranders = Vec::new();
    for (job, gpu_hours) in jobs.iter().zip(hours_by_job) {
        if gpu_hours > 0.0 {
            stranders.push(Strander {
                job: job.label.clone(),
                name: job.name.clone(),
                user: job.user.clone(),
                gpu_hours,
                memory: None,
            });
        }
    }
    stranders.sort_by(|a, b| b.gpu_hours.total_cmp(&a.gpu_hours));
    stranders
}
