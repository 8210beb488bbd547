//! What was observed on a cluster, and the units it is counted in.
//!
//! The serde names of these types are part of the JSON document: a field may be added, never
//! renamed or removed.

mod access;
mod accounting;
mod anonymize;
pub mod constraint;
mod ending;
pub mod hostlist;
mod job;
mod memory;
mod name;
mod node;
pub mod node_reason;
mod partition;
mod policy;
mod pseudonyms;
mod query;
pub mod reason;
mod request;
mod reservation;
mod rules;
mod scheduler;
mod scheduling_settings;
mod serde_support;
mod settings;
mod snapshot;
mod state;
pub mod text;
mod time;
mod tres;
mod version;
mod viewer;

pub use access::Access;
pub use accounting::{
    Coverage, JobHistory, JobId, JobPart, PastJob, SharedName, SharedNames, Used, Whose,
};
pub use ending::{Ending, JobOutcome};
pub use job::{ArrayTasks, Job, JobExtras, JobState, MAX_ARRAY_TASKS};
pub use memory::{Mebibytes, ParseMemoryError};
pub use name::Name;
pub use node::{GPU, Gres, MAX_PER_NODE, Node, RestrictedCores};
pub use partition::{AccessList, Partition, PartitionState, Sharing};
pub use policy::{
    Association, GroupLimits, JobLimits, License, Lineage, Policy, PolicyUser, Qos, QosRules,
    QosUsage, Usage,
};
pub use pseudonyms::Pseudonyms;
pub use query::{Gap, Query, Skipped, SourceStatus};
pub use request::{
    ArrayRequest, GresBinding, GresRequest, LicenseRequest, MemoryRequest, Per, Request, SharesWith,
};
pub use reservation::{Occurrence, Reservation};
pub use rules::{Aliases, Resource, Rules, Thresholds};
pub use scheduler::{PendingRpc, RpcCount, SchedulerStats};
pub use scheduling_settings::{
    EnforcePartLimits, Multifactor, PreemptType, Preemption, SchedulerParameters,
};
pub use settings::{Backfill, JobDefaults, Mcs, McsSelect, Settings};
pub use snapshot::{LoggedQueue, Origin, Snapshot};
pub use state::{BaseState, NodeFlag, NodeState};
pub use time::{Time, TimeLimit, Zone};
pub use tres::{Tres, TresWeights};
pub use version::SlurmVersion;
pub use viewer::Viewer;

use serde_support::is_default;
