//! How each node's load changes over time, and the search for the first moment at which a job fits.

mod claim;
mod queue;
mod search;
mod table;
mod timeline;
mod view;

pub use claim::{Claim, Claimant};
pub use queue::{Ahead, BackfillCounts, Candidacy, MainScheduler, QueueEntry, QueuePosition};
pub use search::{Lookahead, Search, Start};
pub use table::Schedule;
pub use timeline::JobEnd;
pub use view::ScheduleView;
