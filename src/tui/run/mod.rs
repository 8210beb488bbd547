//! The dashboard's contact with the world: the terminal, the event loop and the workers.

pub mod effects;
mod event_loop;
mod findings;
mod notifier;
mod terminal;
mod workers;

pub use event_loop::{DataSource, Error, dashboard};
