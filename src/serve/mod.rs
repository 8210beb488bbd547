//! HTTP over the poller's channel. A request never reaches Slurm.

mod encoded;
mod http;
mod listener;
mod policy;
mod routes;

pub use listener::run;
pub use routes::{Routes, may_name_people};
