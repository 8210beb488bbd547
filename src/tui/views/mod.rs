//! The views. Each has its own state, keys and drawing.

mod all;
mod job_cells;
mod jobs;
mod map;
mod mine;
mod nodes;
mod scheduler;
mod timeline;
mod trends;

pub use all::Views;
