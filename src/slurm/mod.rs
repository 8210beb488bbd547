//! Slurm's languages: a pure parser for each command's output and for sbatch's options, and the
//! runner, which starts the only child processes.

pub mod accounts;
pub mod anonymize;
mod child;
pub mod commands;
mod fields;
mod gres;
pub mod nodes;
pub mod partitions;
pub mod queue;
pub mod reservations;
mod runner;
pub mod sbatch;
pub mod sdiag;
pub mod settings;
mod ssh;
mod values;

pub use child::{Consumer, RunError};
pub use runner::{Identity, Runner};

use crate::model::{Skipped, text};

const SKIPPED_EXAMPLES: usize = 5;

/// The records that could be read, and an account of those that could not.
#[derive(Clone, Debug)]
pub struct Parsed<T> {
    pub records: Vec<T>,
    pub losses: SkippedRecords,
}

#[derive(Clone, Debug, Default)]
pub struct SkippedRecords {
    pub count: u64,
    pub examples: Vec<Skipped>,
    /// The first record that was refused for its size rather than its form.
    pub past_limit: Option<Skipped>,
}

/// Why one record could not be read.
#[derive(Debug)]
enum Unreadable {
    Malformed(String),
    PastLimit(String),
}

impl From<String> for Unreadable {
    fn from(cause: String) -> Self {
        Self::Malformed(cause)
    }
}

impl<T> Default for Parsed<T> {
    fn default() -> Self {
        Self {
            records: Vec::new(),
            losses: SkippedRecords::default(),
        }
    }
}

impl<T> Parsed<T> {
    /// With room for a record for each `mark` in `text`, since a list that grows is in memory twice.
    fn sized_by(mark: &str, text: &str) -> Self {
        let mut parsed = Self::default();
        let _ = parsed
            .records
            .try_reserve_exact(memchr::memmem::find_iter(text.as_bytes(), mark).count());
        parsed
    }

    fn push(&mut self, name: &str, record: Result<T, Unreadable>) {
        let (cause, past_limit) = match record {
            Ok(record) => return self.records.push(record),
            Err(Unreadable::Malformed(cause)) => (cause, false),
            Err(Unreadable::PastLimit(cause)) => (cause, true),
        };
        let skipped = Skipped {
            record: text::excerpt(name),
            cause,
        };
        self.losses.count += 1;
        if past_limit {
            self.losses
                .past_limit
                .get_or_insert_with(|| skipped.clone());
        }
        if self.losses.examples.len() < SKIPPED_EXAMPLES {
            self.losses.examples.push(skipped);
        }
    }

    /// Fails when there were records and none could be read, or when `text` is something else
    /// altogether. `empty` is Slurm's sentence for "there are none".
    fn finish(self, text: &str, kind: &str, empty: &str) -> Result<Self, String> {
        match self.losses.examples.first() {
            _ if !self.records.is_empty() => Ok(self),
            Some(Skipped { record, cause }) => Err(format!(
                "no {kind} could be read; the first, `{record}`: {cause}"
            )),
            None if text.contains(empty) => Ok(self),
            None if text.trim().is_empty() => Err("it is empty".into()),
            None => Err(format!(
                "it lists no {kind}; it starts with `{}`",
                text::excerpt(text.trim().lines().next().unwrap_or_default())
            )),
        }
    }
}
