//! HTTP over the poller's channel. No number of requests makes Slurm be asked more often.

mod accounting;
mod encoded;
mod http;
mod listener;
mod policy;
mod published;
mod routes;

pub use listener::run;
pub use published::may_name_people;
pub use routes::Routes;
