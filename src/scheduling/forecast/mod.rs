//! When a waiting job is likely to start, from what earlier jobs did. docs/forecasts.md has the method.
//!
//! Slurm plans on time limits, and so do all verdicts. Nothing here changes one.
//!
//! - `run_times` guesses how long a job runs from its owner's recent jobs.
//! - `pool` and `queue` simulate the queue with those run times.
//! - `experience` does the same for past moments, and notes what really happened.
//! - `calibration` corrects a simulated wait by the past cases that are most like it.
//! - `forecaster` puts these together for one job.

mod array;
mod calibration;
mod experience;
mod forecaster;
mod hindcast;
mod pool;
mod queue;
mod run_times;
mod shorter_limit;

pub use array::ArrayFinish;
pub use calibration::Basis;
pub use experience::Experience;
pub use forecaster::{Forecast, Forecaster, LikelyStart};
pub use run_times::RunTimeModel;
pub use shorter_limit::{ShorterLimit, limit_for_runs_of};
