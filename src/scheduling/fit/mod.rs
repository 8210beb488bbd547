//! Whether a request would start, and if it would not, which similar requests would.

mod answer;
mod caveats;
mod dials;
mod suggestions;

pub use answer::{Answer, answer};
pub use caveats::Caveat;
pub use suggestions::Suggestion;
