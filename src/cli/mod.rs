//! The command line: its arguments, a file for each command, and the only wiring.

mod args;
mod capture;
mod context;
mod dashboard;
mod debug_log;
mod dispatch;
mod failure;
mod fit;
mod fit_asked;
mod fit_job;
mod fit_json;
mod fit_wait;
mod fit_words;
mod free;
mod hindsight;
mod history;
mod jobs;
mod limits;
mod log;
mod manual;
mod metrics;
mod mine;
mod output;
mod overview;
mod past;
mod process;
mod rebuilt;
mod sched;
mod serve;
mod why;

pub use args::Args;
use context::Context;
use failure::{Failure, Outcome};
pub use process::main;
