//! A series over time, as charts and as sums.

mod charts;
pub mod ledger;
mod sums;

pub use charts::charts;
pub use sums::{sum_blocks, sums, title};
