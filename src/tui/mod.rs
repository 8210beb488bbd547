//! The dashboard.
//!
//! [`App::update`] turns an [`Event`] into changes of state and [`Effect`]s, and [`App::draw`] paints
//! the state. Neither does any I/O or runs the scheduler model. `run` owns the terminal and the
//! workers, and carries the effects out. Each file in `views` has one view's state, keys and drawing.

mod app;
mod completion;
mod details;
mod draw;
mod event;
mod filter;
mod findings;
mod fit_panel;
mod hardware;
mod input;
pub mod keys;
mod node_facts;
mod notifications;
mod panes;
mod place;
mod projection;
mod replay;
pub mod run;
mod scene;
mod session;
mod stranders;
mod update;
mod view;
mod views;
mod widgets;

pub use app::App;
pub use event::{Effect, Event, Logged, Pointer, Question, Reply, WantedLog};
pub use findings::{Inquiry, Topic};
pub use notifications::{Notice, NoticeKind};
