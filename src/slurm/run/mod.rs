//! Runs Slurm's commands, here or over ssh.

mod child;
mod error;
mod identity;
mod login_shell;
mod notification;
mod runner;
mod slots;
mod ssh;
pub mod tmux;

pub use child::{Consumer, MAPPED_BYTES};
pub use error::RunError;
pub use identity::Identity;
pub use notification::run_notification;
pub use runner::{Exit, Host, Run, Runner};
