//! Builds everything that is derived from a snapshot, once, and hands it on. Everything here is
//! pure: no I/O and no clock.

pub mod concerns;
mod doubt;
mod feed;
pub mod mine;
mod owner;
pub mod rates;
pub mod why;

pub use doubt::Doubt;
pub use feed::{Failure, Feed, Interest, Polling};
pub use owner::Analysis;
