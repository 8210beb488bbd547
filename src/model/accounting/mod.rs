//! What Slurm's accounting knows of past jobs.

mod history;
mod past_job;
mod used;

pub use history::{Coverage, JobHistory, Whose};
pub use past_job::{JobId, JobPart, PastJob, SharedName, SharedNames};
pub use used::Used;
