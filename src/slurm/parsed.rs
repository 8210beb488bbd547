//! What a parser gives: the records that it could read, and why it could not read the others.

use super::run::MAPPED_BYTES;
use crate::model::{MAX_ARRAY_TASKS, Skipped, hostlist, text::excerpt};

const SKIPPED_EXAMPLES: usize = 5;

/// Why one record could not be read. The other records are kept.
#[derive(Debug, thiserror::Error)]
pub enum RecordError {
    #[error("it has no {0}")]
    Missing(&'static str),
    #[error("{key}={} is not {expected}", excerpt(.value))]
    Invalid {
        key: &'static str,
        value: String,
        expected: &'static str,
    },
    #[error("{column} `{}` is not a number", excerpt(.value))]
    NotANumber { column: &'static str, value: String },
    #[error("it has {found} fields instead of {expected}")]
    FieldCount { found: usize, expected: usize },
    #[error("`{}`: {error}", excerpt(.list))]
    Hostlist {
        list: String,
        error: hostlist::Error,
    },
    #[error("its array tasks `{}` cannot be counted", excerpt(.0))]
    ArrayTasks(String),
    #[error("its array has more than {MAX_ARRAY_TASKS} tasks, which is past the limit")]
    TooManyArrayTasks,
    #[error("the count in Gres={} is not a number in range", excerpt(.0))]
    GresCount(String),
    #[error("more than {0} kinds of GRES on one node")]
    TooManyGres(usize),
    #[error("{0}")]
    ImplausibleNode(String),
    #[error("its name is a list of nodes, as in slurm.conf")]
    NameIsHostlist,
    #[error("it is listed twice")]
    Duplicate,
    #[error("it is cut short, so further nodes may be missing")]
    CutShort,
    #[error("it does not start with NodeName= on a line of its own")]
    NoStart,
}

impl RecordError {
    /// Whether the record was refused for its size rather than its form.
    fn is_past_limit(&self) -> bool {
        match self {
            Self::Hostlist { error, .. } => *error == hostlist::Error::TooMany,
            Self::TooManyArrayTasks => true,
            _ => false,
        }
    }
}

/// Why a command's output could not be read at all.
#[derive(Debug, thiserror::Error)]
pub enum ParseError {
    #[error("it is empty")]
    Empty,
    #[error("it lists no {kind}; it starts with `{start}`")]
    NoRecords { kind: &'static str, start: String },
    #[error("no {kind} could be read; the first, `{}`: {}", .first.record, .first.cause)]
    NoneReadable {
        kind: &'static str,
        first: Skipped,
        past_limit: bool,
    },
    #[error("its first line names no column {0}; save `sacct -P` with its header")]
    NoColumn(&'static str),
    #[error("it is not the output of {0}")]
    NotOutputOf(&'static str),
    #[error("the list of jobs is cut short or not in the format asked for")]
    QueueCutShort,
}

impl ParseError {
    /// The error for `text` in which no record of `kind` was found.
    pub fn no_records(kind: &'static str, text: &str) -> Self {
        match text.trim().lines().next() {
            Some(line) => Self::NoRecords {
                kind,
                start: excerpt(line),
            },
            None => Self::Empty,
        }
    }

    /// Whether the output was refused for its size rather than its form.
    pub fn is_past_limit(&self) -> bool {
        matches!(self, Self::NoneReadable { past_limit, .. } if *past_limit)
    }
}

/// The records that could be read, and an account of those that could not.
#[derive(Clone, Debug)]
pub struct Parsed<T> {
    pub records: Vec<T>,
    pub skipped: SkippedRecords,
}

#[derive(Clone, Debug, Default)]
pub struct SkippedRecords {
    pub count: u64,
    /// The first few.
    pub examples: Vec<Skipped>,
    /// The first record that was refused for its size rather than its form.
    pub past_limit: Option<Skipped>,
}

impl SkippedRecords {
    /// Notes that the record called `name` could not be read.
    pub fn add(&mut self, name: &str, error: &RecordError) {
        let skipped = Skipped {
            record: excerpt(name),
            cause: error.to_string(),
        };
        self.count += 1;
        if error.is_past_limit() && self.past_limit.is_none() {
            self.past_limit = Some(skipped.clone());
        }
        if self.examples.len() < SKIPPED_EXAMPLES {
            self.examples.push(skipped);
        }
    }
}

impl<T> Default for Parsed<T> {
    fn default() -> Self {
        Self {
            records: Vec::new(),
            skipped: SkippedRecords::default(),
        }
    }
}

impl<T> Parsed<T> {
    /// For a list that can be long. It reserves [`MAPPED_BYTES`], so that the list is not copied as it
    /// grows, and its memory is given back when it is dropped.
    pub fn in_own_mapping() -> Self {
        let count = MAPPED_BYTES / size_of::<T>();
        let mut parsed = Self::default();
        // Without the reservation the list still grows as needed.
        let _ = parsed.records.try_reserve_exact(count);
        parsed
    }

    /// Keeps the record called `name`, or counts it as skipped.
    pub fn push(&mut self, name: &str, record: Result<T, RecordError>) {
        match record {
            Ok(record) => self.records.push(record),
            Err(error) => self.skipped.add(name, &error),
        }
    }

    /// Fails when there were records and none could be read, or when `text` is something else
    /// altogether. `none` is Slurm's sentence for "there are none".
    pub fn finish(self, text: &str, kind: &'static str, none: &str) -> Result<Self, ParseError> {
        if !self.records.is_empty() {
            return Ok(self);
        }
        if let Some(first) = self.skipped.examples.first() {
            return Err(ParseError::NoneReadable {
                kind,
                first: first.clone(),
                past_limit: self.skipped.past_limit.as_ref() == Some(first),
            });
        }
        if text.contains(none) {
            return Ok(self);
        }
        Err(ParseError::no_records(kind, text))
    }
}
