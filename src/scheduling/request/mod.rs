//! What Slurm does with a request before it looks at the nodes' load: it checks the request, and
//! completes it with a partition's defaults.

pub mod admission;
pub mod cloud;
pub mod implied_nodes;
mod memory_limit;
mod node_count;
mod partition_limits;
mod rejection;
mod resolve;
mod resolved;

pub use partition_limits::PartitionLimits;
pub use rejection::{Contradiction, Rejection};
pub use resolve::resolve;
pub use resolved::ResolvedRequest;
