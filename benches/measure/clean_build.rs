//! What a clean build costs.

use std::process::Command;

use tempfile::TempDir;

use crate::{
    probe::{Cost, UNDER_TIME},
    support::{in_project, words},
};

/// Prints the CPU time of the README's commands in an empty build folder.
pub fn run() {
    for arguments in ["build --release", "test"] {
        let target = TempDir::new().unwrap();
        let mut command = Command::new(UNDER_TIME[0]);
        command
            .args(&UNDER_TIME[1..])
            .arg(env!("CARGO"))
            .args(words(arguments))
            .env("CARGO_TARGET_DIR", target.path())
            .current_dir(in_project(""));
        let minutes = Cost::of(command).cpu_seconds / 60.0;
        println!("a clean cargo {arguments}: {minutes:.1} minutes of CPU");
    }
}
