//! The few figures that the trends need of one logged document.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use crate::{
    analysis::Analysis,
    capacity::{Scope, trend::Point},
    model::{Name, Origin, Time},
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Digest {
    pub taken: Time,
    pub origin: Origin,
    pub cluster: Option<Name>,
    pub queue_is_partial: bool,
    pub zone: SavedZone,
    pub scopes: Vec<ScopeDigest>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SavedZone {
    pub name: Option<Name>,
    pub offset_seconds: i32,
}

/// The figures of one partition, or of the whole cluster.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ScopeDigest {
    pub partition: Option<Name>,
    pub point: Point,
    pub culprits: Vec<CulpritDigest>,
}

/// A job that strands GPUs.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct CulpritDigest {
    /// The job's number in a [`JobTable`].
    pub job: u32,
    pub gpus: f32,
}

/// What tells one job from another over the whole log. Slurm reuses ids, so the id alone does not.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct JobKey {
    pub label: Name,
    pub name: Name,
    pub user: Name,
}

/// Gives each job a number, so that its names are stored once. The number is its index in `jobs`.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct JobTable {
    pub jobs: Vec<JobKey>,
    /// The reverse of `jobs`. It is built on first use, since it is not saved.
    #[serde(skip)]
    numbers: HashMap<JobKey, u32>,
}

impl JobTable {
    /// Adds the jobs of `other`, and returns the number that each of them has here.
    pub fn adopt(&mut self, other: Self) -> Vec<u32> {
        let jobs = other.jobs.into_iter();
        jobs.map(|job| self.number_of(job)).collect()
    }

    /// The number of `job`, which is added if it is new.
    pub fn number_of(&mut self, job: JobKey) -> u32 {
        if self.numbers.is_empty() {
            self.numbers = self.jobs.iter().cloned().zip(0..).collect();
        }
        if let Some(number) = self.numbers.get(&job) {
            return *number;
        }
        let number = self.jobs.len() as u32;
        self.jobs.push(job.clone());
        self.numbers.insert(job, number);
        number
    }
}

impl Digest {
    /// Digests the `wanted` scopes of `analysis`, and numbers their culprits in `table`. `step` is the
    /// seconds until the next document was due, or 0 if the document does not say.
    pub fn of<'a>(
        analysis: &Analysis,
        wanted: impl IntoIterator<Item = &'a Scope>,
        step: f64,
        table: &mut JobTable,
    ) -> Self {
        let snapshot = analysis.snapshot();
        let mut scopes = Vec::new();
        for scope in wanted {
            // With the partitions unknown, a gap in the series is truer than a dip to 0.
            if scope.may_be_down() {
                continue;
            }
            let mut culprits = Vec::new();
            for culprit in &scope.culprits {
                let job = analysis.job(culprit.job);
                let key = JobKey {
                    label: job.label(),
                    name: job.name.clone(),
                    user: job.user.clone(),
                };
                culprits.push(CulpritDigest {
                    job: table.number_of(key),
                    gpus: culprit.gpus as f32,
                });
            }
            scopes.push(ScopeDigest {
                partition: scope.name.clone(),
                point: Point::of(snapshot, scope, step),
                culprits,
            });
        }
        Self {
            taken: snapshot.taken,
            origin: snapshot.origin,
            cluster: snapshot.cluster_name().map(Name::from),
            queue_is_partial: snapshot.queue_is_partial,
            zone: SavedZone {
                name: snapshot.zone.name().map(Name::from),
                offset_seconds: snapshot.zone.offset_seconds(snapshot.taken),
            },
            scopes,
        }
    }

    /// Moves the culprits to another table, in which job `n` has the number `new_numbers[n]`.
    pub fn renumber_jobs(&mut self, new_numbers: &[u32]) {
        for scope in &mut self.scopes {
            // A number past the table's end can come only from a damaged cache.
            scope
                .culprits
                .retain(|culprit| (culprit.job as usize) < new_numbers.len());
            for culprit in &mut scope.culprits {
                culprit.job = new_numbers[culprit.job as usize];
            }
        }
    }
}
