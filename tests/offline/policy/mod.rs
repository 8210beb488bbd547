//! Limits, QOS, licenses and fair share: what is asked of Slurm, and what is made of the answers.

mod allowance;
mod asking;
pub mod campus;
mod reading;
mod sharing;
