//! The dashboard. [`App::update`] and [`draw`] are pure; `run` has the terminal and does the effects.

mod app;
mod event;
pub mod keys;
mod lists;
mod question;
mod replay;
pub mod run;
mod update;
mod view;

pub use app::{App, View};
pub use event::{Effect, Event, Logged, Question, Reply};
pub use view::draw;
