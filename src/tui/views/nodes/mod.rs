//! The Nodes view: what can be had in a partition, a row for each node, and the queue.

mod headline;
mod order;
mod queue;
mod rows;
mod view;

pub use view::NodesView;
