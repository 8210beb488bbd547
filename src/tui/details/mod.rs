//! The detail of a node or a job, for the pane that follows the cursor and for the overlay.

mod job;
mod node;
mod pane;

pub use node::remark as node_remark;
pub use pane::{Detail, copyable, draw, find, height, need, of, subject};
