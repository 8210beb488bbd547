//! The JSON document: one format for `--json`, exports, the log and `serve`.
//!
//! It holds what was observed beside the figures derived from it. A reader takes the observations
//! alone and derives again, so a corrected definition also corrects old logs.

pub mod commands;
mod figures;
mod indent;
mod python;
mod read;
mod read_error;
mod scheduler;
pub mod store;
mod timestamp;
mod write;

pub use figures::{DemandFigures, Figures, rounded};
pub use read::{MAX_BYTES, Stored, gunzip, parse, parse_saved};
pub use read_error::ReadError;
pub use scheduler::SchedulerJson;
pub use write::Document;

/// Goes up only when an older reader would misread a document. New keys do not raise it.
pub const SCHEMA_VERSION: u32 = 1;

/// The JSON Schema of the document.
pub fn schema() -> serde_json::Value {
    let generator = schemars::generate::SchemaSettings::draft2020_12()
        .for_serialize()
        .into_generator();
    generator.into_root_schema_for::<Document>().into()
}
