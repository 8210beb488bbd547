//! The log: a folder with one JSON document for each logged snapshot.
//!
//! [`Logger`] writes and prunes it. [`LogReader`] sums it up into an [`Archive`], which has a series
//! of figures for each partition.

mod archive;
mod cache;
mod collector;
pub mod culprit_memory;
mod digest;
mod digesting;
mod listing;
mod past_snapshot;
mod prune;
mod reader;
mod rebuild;
mod selection;
pub mod when;
mod writer;

pub use archive::{Archive, Track};
pub use collector::Collector;
pub use prune::Pruned;
pub use reader::LogReader;
pub use rebuild::Rebuild;
pub use writer::{Logger, Written};
