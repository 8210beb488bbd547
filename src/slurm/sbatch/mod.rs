//! sbatch's options, from the command line, the environment and a batch script.
//!
//! [`CommandLine`] is the entry point. Each of the three sources is read into a list of settings,
//! and the settings are applied in turn to a draft of the request.

mod command_line;
mod draft;
mod error;
mod options;
mod parse;
mod script;
mod setting;
mod variables;
mod words;

pub use command_line::CommandLine;
pub use error::Error;
pub use words::takes_next_word;
