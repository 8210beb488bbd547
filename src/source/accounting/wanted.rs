//! How much history a caller wants, and why there may be none.

use std::time::Duration;

use crate::{model::Time, slurm::run::RunError};

/// The most jobs that forecasts learn from, and that the cache holds.
pub const MOST_JOBS: usize = 100_000;
/// How far back forecasts look, and the cache goes.
pub const MOST_SECONDS: i64 = 14 * 86_400;
/// The most jobs that a report on the past reads.
const MOST_JOBS_OF_A_REPORT: usize = 1_000_000;
/// This leaves a command the rest of a second to use what it got.
const BRIEFLY: Duration = Duration::from_millis(750);

/// How long slurmdbd or a server is waited for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Patience {
    /// slurmdbd is not asked: only what is cached or saved is read.
    None,
    For(Duration),
    /// Each command may take the configured timeout, and a pause follows it.
    Full,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wanted {
    /// Jobs that ended before this are not asked for. A saved history is read whole all the same.
    pub since: Time,
    pub most_jobs: usize,
    pub patience: Patience,
}

impl Wanted {
    /// What forecasts at `now` learn from.
    pub fn for_forecasts(now: Time, patience: Patience) -> Self {
        Self {
            since: now.plus(-MOST_SECONDS),
            most_jobs: MOST_JOBS,
            patience,
        }
    }

    /// The same, for a command that someone waits for.
    pub fn briefly(now: Time) -> Self {
        Self::for_forecasts(now, Patience::For(BRIEFLY))
    }

    pub fn for_report(since: Time) -> Self {
        Self {
            since,
            most_jobs: MOST_JOBS_OF_A_REPORT,
            patience: Patience::Full,
        }
    }
}

/// Why there is no history, or less than was wanted.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NoHistory {
    #[error("the config has `accounting: off`")]
    SwitchedOff,
    #[error("this cluster keeps no accounting in slurmdbd")]
    NotKept,
    #[error("this source has no sacct.txt")]
    NotSaved,
    #[error("none has been fetched yet")]
    NotFetched,
    #[error(
        "accounting did not answer in time; the dashboard waits longer, and keeps what it gets"
    )]
    TooSlow,
    /// With the file's name and the cause.
    #[error("{0}")]
    Unreadable(String),
    /// With the name of the command or the server, and the cause.
    #[error("{0}")]
    Failed(String),
}

impl From<RunError> for NoHistory {
    fn from(error: RunError) -> Self {
        match error {
            RunError::NotFound(program) => Self::Failed(format!("`{program}` was not found")),
            error => Self::Failed(error.to_string()),
        }
    }
}
