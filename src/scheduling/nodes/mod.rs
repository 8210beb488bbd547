//! Matches a job with nodes at one moment: which nodes it may use, what each can offer it, and
//! which of the offers it takes.

mod candidates;
mod free;
mod offer;
pub mod placement;
mod shortfall;

pub use candidates::{Candidate, CandidateNodes};
pub use free::{Amounts, FreeResources};
pub use offer::{Offer, Share, amounts_for, largest_that_passes};
pub use shortfall::{Shortfall, ShortfallGroup, ShortfallGroups};
