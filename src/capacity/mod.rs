//! What is used, usable, stranded and unavailable: on each node, summed for each partition, and
//! over time. Everything here is pure: no I/O and no clock.
//!
//! [`ClusterCapacity`] is the entry point.

mod availability;
mod culprits;
mod fitting;
mod fragmentation;
mod idle_causes;
mod job_kinds;
mod ladder;
mod need;
mod node;
mod nodes;
mod queue;
mod results;
mod scope;
mod tally;
pub mod trend;
pub mod usage;

pub use availability::{Availability, BlockedNode, Exhausted, NodeWithRoom};
pub use culprits::{Blame, Culprit, ProportionalShare};
pub use fragmentation::{Basis, Fragmentation};
pub use idle_causes::IdleCauses;
pub use ladder::{Ladder, Largest};
pub use need::{IdleResources, PerNodeNeed};
pub use node::{Capacity, Lack};
pub use queue::Queue;
pub use results::ClusterCapacity;
pub use scope::{ModelFigures, Scope};
pub use tally::Tally;
