//! Tests that need no Slurm, no root and nothing outside the repository.

#[path = "../support/mod.rs"]
mod support;

mod accounting;
mod capture;
mod cluster;
mod config;
mod debug_log;
mod document;
mod doubt;
mod failed_queries;
mod faults;
mod fit;
mod fit_ask_slurm;
mod fit_lines;
mod fit_request;
mod forecast;
mod gres;
mod held;
mod history;
mod hosts;
mod idle_causes;
mod layers;
mod limits;
mod log;
mod manual;
mod metrics;
mod mine;
mod nodes;
mod partitions;
mod policy;
mod privacy;
mod properties;
mod queries;
mod queue;
mod reports;
mod saved;
mod sched;
mod schema;
mod serve;
mod usage;
mod validator;
mod version_1;
mod why;
