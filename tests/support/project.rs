//! The built binary, and files in the repository.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

/// The slurmfrag that is under test.
pub const BINARY: &str = env!("CARGO_BIN_EXE_slurmfrag");

/// A frozen capture of the small lab cluster, as a path in the repository.
pub const SMALL_CLUSTER: &str = "tests/fixtures/version-1/capture";

/// The absolute form of a path in the repository.
pub fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Fails unless the repository's file at `path` holds `wanted`.
/// `INSTA_UPDATE=always` rewrites the file, as it does the snapshots.
#[track_caller]
pub fn keep_current(path: &str, wanted: &str) {
    let file = in_project(path);
    if fs::read_to_string(&file).is_ok_and(|found| found == wanted) {
        return;
    }
    assert!(
        env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always"),
        "{path} is stale; run `INSTA_UPDATE=always cargo test`"
    );
    fs::write(&file, wanted).unwrap();
}
