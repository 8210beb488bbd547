//! In a `console` block, each line that starts with `$` is run, and its output must follow it.
//! `INSTA_UPDATE=always cargo test` rewrites that output.

use std::{fs, os::unix::fs::symlink};

use super::{Page, pages};
use crate::{
    cluster::on_small,
    support::{BINARY, Home, Ran, assert_has, in_project, keep_current},
};

/// A stand-in for a reader's shell in a clone. It has no Slurm, and its time zone is UTC.
fn readers_home() -> Home {
    let home = Home::new();
    let bin = home.path().join("bin");
    fs::create_dir(&bin).unwrap();
    symlink(BINARY, bin.join("slurmfrag")).unwrap();
    for filter in ["head", "grep"] {
        let candidates = ["/usr/bin", "/bin"].map(|dir| format!("{dir}/{filter}"));
        let found = candidates.iter().find(|path| fs::metadata(path).is_ok());
        symlink(found.unwrap(), bin.join(filter)).unwrap();
    }
    symlink(in_project("tests"), home.path().join("tests")).unwrap();
    home
}

/// The standard output of `command`, after the `exports` that came before it on its page.
fn output_of(home: &Home, exports: &str, command: &str) -> String {
    if command.contains("--demo") {
        // Without this variable, the demo would show another cluster on every run.
        assert_has(exports, &["SLURMFRAG_DEMO_TIME="]);
    }
    let script = format!("{exports}{command}");
    let ran = Ran::of(&mut home.command("/bin/sh", &["-c", &script]));
    assert!(
        !ran.stdout.is_empty(),
        "the example `{command}` prints nothing, so it needs mending by hand: {}",
        ran.stderr
    );
    let lines = ran.stdout.trim_end().lines();
    lines.map(|line| format!("{}\n", line.trim_end())).collect()
}

/// The text of `page`, with the output that its examples give now.
fn with_current_output(page: &Page, home: &Home) -> String {
    let mut text = String::new();
    let mut exports = String::new();
    let mut is_in_example = false;
    for line in page.text.lines() {
        if line.starts_with("```") {
            is_in_example = line == "```console";
            text += &format!("{line}\n");
        } else if !is_in_example {
            text += &format!("{line}\n");
        } else if let Some(command) = line.strip_prefix("$ ") {
            text += &format!("{line}\n");
            if command.starts_with("export ") {
                exports += &format!("{command}\n");
            } else {
                text += &output_of(home, &exports, command);
            }
        }
    }
    text
}

#[test]
fn the_output_of_every_example_is_current() {
    let home = readers_home();
    let mut pages = pages();
    pages.retain(|page| page.text.contains("```console"));
    assert!(pages.len() > 1);
    for page in pages {
        keep_current(&page.path, &with_current_output(&page, &home));
    }
}

#[test]
fn the_demo_starts_at_the_chosen_time_in_any_zone() {
    for time in ["2000-01-02T00:00:00", "2099-12-30T23:59:00"] {
        let in_utc = Home::new().with("SLURMFRAG_DEMO_TIME", &format!("{time}Z"));
        let document = in_utc.json(&["--demo"]);
        assert_eq!(document["timestamp"], format!("{time}+00:00"));
        let in_tokyo = in_utc.with("TZ", "JST-9");
        assert_eq!(in_tokyo.json(&["--demo"])["summary"], document["summary"]);
    }
}

#[test]
fn a_wrong_demo_time_exits_2_but_matters_only_to_the_demo() {
    for (time, cause) in [
        ("soon", "is not a time"),
        ("1999-06-01", "between the years"),
    ] {
        let home = Home::new().with("SLURMFRAG_DEMO_TIME", time);
        home.run(&["--demo", "free"])
            .refuses(2, &["SLURMFRAG_DEMO_TIME", cause]);
        on_small(&home, &["free"]).exits(0);
    }
}
