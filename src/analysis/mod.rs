//! Builds everything that is derived from a snapshot, once, and hands it on. Everything here is
//! pure: no I/O and no clock.

pub mod concerns;
mod doubt;
pub mod efficiency;
mod feed;
mod hindsight;
pub mod ledger;
pub mod mine;
mod owner;
pub mod rates;
pub mod recorded_jobs;
pub mod why;

pub use doubt::Doubt;
pub use feed::{Failure, Feed, Interest, Polling};
pub use hindsight::Hindsight;
pub use owner::Analysis;
