//! Why a source gave no snapshot.

use std::fmt::Display;

use crate::{model::Snapshot, slurm::run::RunError};

/// Each variant holds the whole message for the user.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// What the user gave cannot be read.
    #[error("{0}")]
    Input(String),
    /// Slurm or the server failed.
    #[error("{0}")]
    Failed(String),
    /// The server answered, but with data that it could not renew.
    #[error("{0}")]
    Stale(String, Box<Snapshot>),
}

impl Error {
    /// The file or stream called `name` cannot be used.
    pub(super) fn input(name: impl Display, cause: impl Display) -> Self {
        Self::Input(format!("{name}: {cause}"))
    }
}

impl From<RunError> for Error {
    fn from(error: RunError) -> Self {
        Self::Failed(error.to_string())
    }
}
