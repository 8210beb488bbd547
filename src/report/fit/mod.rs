//! The answer to "would this start?", in words.

mod caveats;
pub mod costs;
pub mod options;
mod page;
mod shortfalls;
mod summary;

pub use caveats::caveat;
pub use page::{headline, page, suggestion_costs};
pub use shortfalls::shortfall;
pub use summary::{claimant, preconditions, rejection, summary};
