//! What each command prints with `--json`. A key that has shipped keeps its name, type and meaning.
//!
//! These are printed with their keys sorted, so the order of the fields does not matter. Where a
//! key holds a sentence, the caller takes it from `report` and hands it in.

pub mod breach;
mod capture;
pub mod fit;
pub mod forecast;
mod free;
mod history;
mod jobs;
pub mod ledger;
mod limits;
mod mine;
pub mod why;

pub use capture::CaptureJson;
pub use free::FreeJson;
pub use history::{HistoryJson, LogFacts, SkippedFile};
pub use jobs::JobsJson;
pub use limits::LimitsJson;
pub use mine::{MineJson, MyJobJson};
