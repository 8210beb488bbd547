//! Waiting for something that another process does.

use std::{
    thread,
    time::{Duration, Instant},
};

/// How long a test waits before it fails. A test that passes never waits this long.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// Calls `attempt` until it returns a value. Fails, naming `what`, if none comes in time.
#[track_caller]
pub fn eventually<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(value) = attempt() {
            return value;
        }
        assert!(began.elapsed() < PATIENCE, "gave up waiting for {what}");
        thread::sleep(Duration::from_millis(20));
    }
}

/// Returns once `condition` holds. Fails, naming `what`, if that takes too long.
#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    eventually(what, || condition().then_some(()));
}
