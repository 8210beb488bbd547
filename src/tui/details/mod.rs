//! The detail of a node or a job, for the pane that follows the cursor and for the overlay.

mod job;
mod node;
mod pane;

pub use node::{NextJob, remark as node_remark, remark_without as node_remark_without};
pub use pane::{
    Detail, copyable, draw, draw_all, draw_nodes, find, height_of_all, need, of, subject,
};
