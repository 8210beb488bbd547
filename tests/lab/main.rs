//! Tests against a real Slurm. They need root and Slurm's daemons, and are built with `--features lab`.

#[path = "../support/mod.rs"]
mod support;

mod figures;
