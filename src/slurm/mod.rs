//! Slurm's languages: the table of queries with a pure parser for each, sbatch's options, and the
//! runner, which starts the only child processes.

mod command;
mod ending;
mod fields;
mod gres;
mod node_gres;
mod parsed;
pub mod queries;
mod queue_format;
pub mod run;
pub mod sacct;
pub mod sbatch;
mod scrub;
mod table;
mod tres;
mod values;

pub use command::Command;
pub use parsed::{ParseError, Parsed, RecordError, SkippedRecords};
pub use queue_format::QueueFormat;
