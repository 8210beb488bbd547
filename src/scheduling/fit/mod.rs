//! Whether a request would start, and if it would not, which similar requests would.

mod answer;
mod caveats;
mod dials;
mod fixes;
mod judge;
mod largest;
mod layout;
mod suggestions;
mod trials;
mod variants;

pub use answer::{Answer, answer};
pub use caveats::Caveat;
pub use fixes::{Fix, fixes};
pub use largest::{LargestStart, preemptible_by_viewer};
pub use trials::Suggestion;
