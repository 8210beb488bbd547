//! `sacct`: its command lines, and its output as a [`JobHistory`](crate::model::JobHistory).
//!
//! It is not in the table of queries, because its answers add up over many runs and belong to no
//! one snapshot.

pub mod commands;
mod coverage;
mod read;
mod steps;
#[cfg(test)]
mod tests;
mod write;

pub use read::Reader;
pub use write::write;
