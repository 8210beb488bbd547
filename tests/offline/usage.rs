//! Flags, exit codes and messages.

use crate::support::Home;

#[test]
fn without_slurm_it_names_the_command_and_suggests_the_demo() {
    let ran = Home::new().run(&["--json"]).exits(3);
    assert!(ran.stdout.is_empty() && ran.stderr.contains("scontrol") && ran.stderr.contains("--demo"), "{ran:?}");
}
