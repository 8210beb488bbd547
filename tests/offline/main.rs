//! Tests that need no Slurm, no root and nothing outside the repository.

#[path = "../support/mod.rs"]
mod support;

mod faults;
mod usage;
