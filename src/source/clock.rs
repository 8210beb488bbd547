//! The time now, and the time of a file.

use std::{path::Path, sync::OnceLock, time::Instant};

use crate::model::Time;

static CHOSEN_START: OnceLock<Time> = OnceLock::new();
static FIRST_READING: OnceLock<Instant> = OnceLock::new();

pub fn now() -> Time {
    let Some(start) = CHOSEN_START.get() else {
        return jiff::Timestamp::now().into();
    };
    let elapsed = FIRST_READING.get_or_init(Instant::now).elapsed();
    start.plus(elapsed.as_secs().cast_signed())
}

/// Makes the next reading of the clock `start`, from where it runs on. This is for the demo, and
/// works once in a process.
pub fn start_clock_at(start: Time) {
    CHOSEN_START.get_or_init(|| start);
}

/// When the file at `path` was last written.
pub fn modified(path: &Path) -> Option<Time> {
    let modified = path.metadata().ok()?.modified().ok()?;
    Some(jiff::Timestamp::try_from(modified).ok()?.into())
}
