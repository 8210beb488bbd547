//! Prometheus metrics. They are built anew each time, so a series disappears with its subject.

mod capacity;
mod metrics;
mod poll;
mod scheduler;

pub use metrics::{CONTENT_TYPE, Metrics};
pub use poll::{OptIn, collect};
