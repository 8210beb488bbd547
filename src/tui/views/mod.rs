//! The views. Each has its own state, keys and drawing.

mod all;
mod can_start;
mod job_cells;
mod job_chart;
mod jobs;
mod map;
mod mine;
mod nodes;
mod ruler;
mod scheduler;
mod timeline;
mod trends;

pub use all::Views;
