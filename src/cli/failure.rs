//! Why a command ended early, and the exit code that says so.

use std::io;

use crate::{analysis::Doubt, cluster::NoSuchPartition, config, report, slurm::sbatch, source};

/// The exit code of a command that ran to its end.
pub type Outcome = Result<u8, Failure>;

#[derive(Debug)]
pub enum Failure {
    /// Bad usage, config or input.
    Usage(String),
    /// Slurm or the source failed.
    Source(String),
    /// The reader of the output has gone, which is no fault.
    ClosedPipe,
}

impl Failure {
    pub fn usage(message: impl ToString) -> Self {
        Self::Usage(message.to_string())
    }

    /// Tells the user, and gives the exit code.
    pub fn report(self) -> u8 {
        let (message, code) = match self {
            Self::Usage(message) => (message, 2),
            Self::Source(message) => (message, 3),
            Self::ClosedPipe => return 0,
        };
        super::output::tell(&message);
        code
    }
}

impl From<source::Error> for Failure {
    fn from(error: source::Error) -> Self {
        match error {
            source::Error::Input(cause) => Self::Usage(cause),
            source::Error::Failed(cause) | source::Error::Stale(cause, _) => Self::Source(cause),
        }
    }
}

/// An error in writing to standard output.
impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Self::Usage(format!("cannot write the output: {error}")),
        }
    }
}

impl From<NoSuchPartition> for Failure {
    fn from(error: NoSuchPartition) -> Self {
        Self::usage(error)
    }
}

impl From<config::Error> for Failure {
    fn from(error: config::Error) -> Self {
        Self::usage(error)
    }
}

impl From<sbatch::Error> for Failure {
    fn from(error: sbatch::Error) -> Self {
        Self::usage(error)
    }
}

impl From<Doubt> for Failure {
    fn from(doubt: Doubt) -> Self {
        Self::Source(report::doubt::sentence(&doubt))
    }
}
