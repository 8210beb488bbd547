//! The answer to "would this start?", in words.

mod caveats;
pub mod options;
mod page;
mod shortfalls;
mod summary;

pub use page::{headline, page};
pub use shortfalls::shortfall;
pub use summary::{claimant, preconditions, summary};
