//! The scheduler's statistics, for people.

mod blocks;
mod health;
mod labels;

pub use blocks::{blocks, page};
pub use health::{gauge, health};
