//! How a job ended. squeue lists a job for `MinJobAge` after its end, five minutes by default.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Name, Time, is_default};

/// What is known of a job's end beyond its state.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Ending {
    pub at: Option<Time>,
    /// `null` if a signal ended it, or Slurm does not say.
    pub exit_code: Option<u8>,
    #[serde(skip_serializing_if = "is_default")]
    pub signal: Option<u8>,
    /// The file that has its standard output. It is kept only for the viewer's own batch jobs.
    #[serde(skip_serializing_if = "is_default")]
    pub log: Option<Name>,
}

/// The states in which a job has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JobOutcome {
    Completed,
    Failed,
    Cancelled,
    TimedOut,
    OutOfMemory,
    NodeFailed,
    BootFailed,
    MissedDeadline,
    Preempted,
}

impl JobOutcome {
    /// `None` for a state in which a job is still in the queue.
    pub fn of_state(state: &str) -> Option<Self> {
        Some(match state {
            "COMPLETED" => Self::Completed,
            "FAILED" => Self::Failed,
            "CANCELLED" => Self::Cancelled,
            "TIMEOUT" => Self::TimedOut,
            "OUT_OF_MEMORY" => Self::OutOfMemory,
            "NODE_FAIL" => Self::NodeFailed,
            "BOOT_FAIL" => Self::BootFailed,
            "DEADLINE" => Self::MissedDeadline,
            "PREEMPTED" => Self::Preempted,
            _ => return None,
        })
    }

    /// Whether the job was stopped against its owner's will.
    pub fn is_failure(self) -> bool {
        !matches!(self, Self::Completed | Self::Cancelled)
    }
}
