//! The demo's accounts, QOS and licenses, and how much of them its jobs use.

mod controller;
mod database;
mod rules;

pub use controller::{licenses, shares, usage};
pub use database::{DATABASE_CONFIG, PRIORITIES, accounts, qos};
