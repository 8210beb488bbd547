//! Whatever worked with release 1.0.0 still works. `tests/fixtures/version-1` is never edited.

mod interface;
mod samples;

use crate::support::in_project;

/// The path of a frozen file.
fn frozen(name: &str) -> String {
    let path = in_project("tests/fixtures/version-1").join(name);
    path.to_str().unwrap().into()
}
