//! The log: a folder of documents. Writing it, pruning it, and summing it up.

mod archive;
mod index;
mod names;
mod prune;
pub mod when;
mod writer;

pub use archive::{Archive, Collector, Query, Track};
pub use writer::{Logger, Written};
