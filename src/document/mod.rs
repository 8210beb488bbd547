//! Everything that slurmfrag writes as JSON, as types with a schema.
//!
//! The [`Document`] is one format for `--json`, exports, the log and `serve`. It holds what was
//! observed beside the figures derived from it. A reader takes the observations alone and derives
//! again, so a corrected definition also corrects old logs. The JSON of the other commands is in
//! [`commands`].

pub mod commands;
mod figures;
mod python;
mod read;
mod read_error;
mod scheduler;
mod schemas;
pub mod store;
mod summary;
mod timestamp;
mod version;
mod write;

pub use figures::{DemandFigures, rounded};
pub use read::{MAX_BYTES, Stored, gunzip, parse, parse_saved};
pub use read_error::ReadError;
pub use scheduler::SchedulerJson;
pub use schemas::schemas;
pub use version::SCHEMA_VERSION;
pub use write::Document;
