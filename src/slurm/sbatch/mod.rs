//! The options of sbatch, srun and salloc: from the command line, the environment and a batch script.
//!
//! A [`CommandLine`] is parsed from words alone. Joined with its script and the environment it is a
//! [`Submission`], which gives the request for a cluster. [`request_from_line`] takes all the steps.

mod array;
mod bsub;
mod command_line;
mod directives;
mod draft;
mod error;
mod not_modelled;
mod options;
mod parse;
mod pbs;
mod plugins;
mod precedence;
mod program;
mod script;
mod setting;
mod submission;
mod test_only;
mod variables;
mod words;

pub use command_line::CommandLine;
pub use error::Error;
pub use plugins::PluginOptions;
pub use program::Program;
pub use submission::{Submission, request_from_line};
pub use test_only::{Acceptance, TestOnly, TestResult};
pub use words::takes_next_word;
