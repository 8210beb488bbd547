//! Matches a job with nodes at one moment: which nodes it may use, what each can offer it, and
//! which of the offers it takes.

pub mod best_fit;
mod candidate;
mod candidates;
mod free;
mod gpu_cores;
mod offer;
mod ownership;
pub mod placement;
mod quirks;
mod sharing;
mod shortfall;

pub use candidate::Candidate;
pub use candidates::CandidateNodes;
pub use free::{Amounts, FreeResources};
pub use offer::{JobPart, Offer, amounts_for};
pub use ownership::Tenant;
pub use shortfall::{Shortfall, ShortfallGroup, ShortfallGroups};
