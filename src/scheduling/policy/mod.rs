//! A site's policy as it binds one job: its account and QOS, their limits, its priority, and whom
//! it may preempt.

mod breach;
mod charge;
mod limit;
mod precedence;
pub mod preemption;
mod priority;
mod rank;
mod reason;
mod terms;

pub use breach::{Breach, LimitCheck, Relief, UseByUser};
pub use charge::Charge;
pub use limit::{Limit, Measure, Owner, Scope};
pub use precedence::{default_time_limit, limits_of};
pub use priority::{JobSize, PartitionPlace, places_of, priority};
pub use rank::Rank;
pub use reason::LimitStage;
pub use terms::Terms;
