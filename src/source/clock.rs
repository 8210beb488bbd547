//! The time now, and the time of a file.

use std::path::Path;

use crate::model::Time;

pub fn now() -> Time {
    jiff::Timestamp::now().into()
}

/// When the file at `path` was last written.
pub fn modified(path: &Path) -> Option<Time> {
    let modified = path.metadata().ok()?.modified().ok()?;
    Some(jiff::Timestamp::try_from(modified).ok()?.into())
}
