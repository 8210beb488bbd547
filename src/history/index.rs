//! A cache of each logged document's figures, one file for each day of the log.
//!
//! It lives in the user's cache folder, so a log that is read-only or someone else's is as quick
//! as any. It may be deleted at any time, and whatever cannot be read of it is rebuilt.

use std::{collections::HashMap, fs, path::Path};

use serde::{Deserialize, Serialize};

use super::names::Listed;
use crate::{
    analysis::Analysis,
    capacity::trend::Point,
    document::store,
    model::{Name, Origin},
};

/// A job's label, name and user.
pub type JobKey = (Name, Name, Name);

/// What the trends need of one document.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Digest {
    pub origin: Origin,
    pub cluster: Option<Name>,
    pub queue_is_partial: bool,
    pub zone: (Option<Name>, i32),
    pub scopes: Vec<ScopeDigest>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ScopeDigest {
    pub partition: Option<Name>,
    pub point: Point,
    /// Places in the day's list of jobs, and the GPUs that each strands.
    pub culprits: Vec<(u32, f32)>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Entry {
    bytes: u64,
    modified: i64,
    pub digest: Result<Digest, String>,
}

/// Gives each job a number, so that its names are stored once.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct JobTable {
    pub jobs: Vec<JobKey>,
    #[serde(skip)]
    places: HashMap<JobKey, u32>,
}

impl JobTable {
    pub fn place(&mut self, job: JobKey) -> u32 {
        if self.places.is_empty() {
            self.places = self.jobs.iter().cloned().zip(0..).collect();
        }
        *self.places.entry(job).or_insert_with_key(|job| {
            self.jobs.push(job.clone());
            self.jobs.len() as u32 - 1
        })
    }
}

impl Digest {
    /// A `step` of 0 means that the document does not say when the next was due.
    pub fn of(analysis: &Analysis, step: f64, table: &mut JobTable) -> Self {
        let snapshot = analysis.snapshot();
        let scopes = analysis.scopes().map(|scope| {
            let culprits = scope.culprits.iter().map(|culprit| {
                let job = analysis.job(culprit.job);
                (
                    table.place((job.label(), job.name.clone(), job.user.clone())),
                    culprit.gpus as f32,
                )
            });
            ScopeDigest {
                partition: scope.name.clone(),
                point: Point::of(snapshot, scope, step),
                culprits: culprits.collect(),
            }
        });
        let zone = (
            snapshot.zone.name().map(Name::from),
            snapshot.zone.offset_seconds(snapshot.taken),
        );
        Self {
            origin: snapshot.origin,
            cluster: snapshot.cluster_name().map(Name::from),
            queue_is_partial: snapshot.queue_is_partial,
            zone,
            scopes: scopes.collect(),
        }
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Day {
    pub table: JobTable,
    pub entries: HashMap<String, Entry>,
}

impl Day {
    pub fn load(path: &Path) -> Self {
        fs::read(path)
            .ok()
            .and_then(|json| serde_json::from_slice(&json).ok())
            .unwrap_or_default()
    }

    /// Failing to cache costs only time.
    pub fn save(&self, path: &Path) {
        use std::os::unix::fs::DirBuilderExt;
        let made = path.parent().is_some_and(|dir| {
            fs::DirBuilder::new()
                .recursive(true)
                .mode(0o700)
                .create(dir)
                .is_ok()
        });
        if made {
            let _ = store::replace(path, |out| Ok(serde_json::to_writer(out, self)?));
        }
    }

    /// A file that could not be read is tried again: the cause may have been its permissions.
    pub fn has(&self, file: &Listed) -> bool {
        self.entries.get(&file.name).is_some_and(|entry| {
            entry.digest.is_ok() && (entry.bytes, entry.modified) == (file.bytes, file.modified)
        })
    }

    pub fn insert(&mut self, file: &Listed, digest: Result<Digest, String>) {
        self.entries.insert(
            file.name.clone(),
            Entry {
                bytes: file.bytes,
                modified: file.modified,
                digest,
            },
        );
    }
}
