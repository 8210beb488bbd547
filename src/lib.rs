//! The insides of the `slurmfrag` program.
//!
//! This library serves the binary, its tests and its benchmarks, and changes without notice. The
//! stable interface is the command line, the config file, the JSON document and the metric names.

pub mod analysis;
pub mod capacity;
pub mod cli;
pub mod cluster;
pub mod config;
pub mod demo;
pub mod document;
pub mod export;
pub mod history;
pub mod model;
pub mod report;
pub mod scheduling;
pub mod serve;
pub mod slurm;
pub mod source;
pub mod tui;
