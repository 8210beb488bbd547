//! The history of past jobs: from slurmdbd through a cache, a capture, a server or the demo.

mod cache;
mod database;
pub(super) mod file;
mod learner;
mod reader;
mod served;
mod wanted;
mod windows;

pub(super) use database::Database;
pub use database::Reading;
pub use file::write;
pub(super) use learner::Learner;
pub(super) use reader::Store;
pub use reader::{Accounting, use_on_this_host};

pub use wanted::{NoHistory, Patience, Wanted};
