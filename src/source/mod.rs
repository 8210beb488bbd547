//! Where snapshots come from: Slurm, saved output, a document, a server or the demo.

pub mod accounting;
mod assemble;
mod background;
mod cache;
mod cache_dir;
mod capture;
mod client;
mod clock;
mod data_source;
mod demo;
mod error;
mod live;
mod manifest;
mod need;
mod own_limits;
mod pace;
pub mod poller;
mod saved;
mod threads;
mod url;
mod usage_drift;

pub use cache_dir::cache_dir;
pub use clock::{now, start_clock_at};
pub use data_source::Source;
pub use demo::demo_at;
pub use error::Error;
pub use need::Need;
pub use threads::{await_blocking_work, blocking, start_on_a_thread};
pub use url::STALE_HEADER;
