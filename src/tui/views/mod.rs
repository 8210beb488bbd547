//! The views. Each has its own state, keys and drawing.

mod all;
mod job_cells;
mod jobs;
mod map;
mod mine;
mod mine_chart;
mod nodes;
mod ruler;
mod scheduler;
mod timeline;
mod trends;

pub use all::Views;
