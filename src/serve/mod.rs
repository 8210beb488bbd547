//! HTTP over the poller's channel. A request never reaches Slurm.

mod listener;
mod routes;

pub use listener::run;
pub use routes::{Routes, may_name_people};
