//! How each node's load changes over time, and the search for the first moment at which a job fits.

mod claim;
mod search;
mod table;
mod timeline;

pub use claim::{Claim, Claimant, QueuePosition};
pub use search::{Lookahead, Search, Start};
pub use table::{Schedule, ScheduleView};
pub use timeline::JobEnd;
