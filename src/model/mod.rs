//! What was observed on a cluster, and the units it is counted in.
//!
//! The serde names of these types are part of the JSON document: a field may be added, never
//! renamed or removed.

pub mod constraint;
pub mod hostlist;
mod job;
mod memory;
mod node;
mod partition;
mod pseudonyms;
mod request;
mod reservation;
mod rules;
mod scheduler;
mod settings;
mod snapshot;
mod state;
pub mod text;
mod time;

pub use job::{ArrayTasks, Job, JobState, MAX_ARRAY_TASKS};
pub use memory::Mebibytes;
pub use node::{GPU, Gres, MAX_PER_NODE, Node};
pub use partition::{Access, AccessList, Partition, PartitionState, Viewer};
pub use pseudonyms::Pseudonyms;
pub use request::{GresRequest, MemoryRequest, Per, Request};
pub use reservation::Reservation;
pub use rules::{Aliases, Resource, Rules, Thresholds};
pub use scheduler::{PendingRpc, RpcCount, SchedulerStats};
pub use settings::{Backfill, JobDefaults, Settings};
pub use snapshot::{LoggedQueue, Origin, Query, Skipped, Snapshot, SourceStatus};
pub use state::{BaseState, NodeFlag, NodeState};
pub use time::{Time, TimeLimit, Zone};

/// A short string that is stored inline: a snapshot holds hundreds of thousands of them.
pub type Name = smol_str::SmolStr;

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
