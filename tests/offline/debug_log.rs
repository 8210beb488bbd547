//! `--debug-log`.

use std::{fs, os::unix::fs::PermissionsExt};

use crate::support::{
    Home, assert_has,
    fake::{Fake, Fault, Query},
};

#[test]
fn the_log_has_each_command_with_its_duration_and_outcome() {
    let fake = Fake::new();
    fake.fail(Query::Sdiag, Fault::Denied);
    let plain = fake.home.run(&["metrics"]).exits(0);
    let logged = fake.home.run(&["metrics", "--debug-log", "log"]).exits(0);
    assert_eq!(logged.stderr, plain.stderr);

    let log = fs::read_to_string(fake.home.path().join("log")).unwrap();
    let line_with = |words: &str| log.lines().find(|line| line.contains(words)).unwrap();
    assert_eq!(log.matches(" took=").count(), Query::CORE.len(), "{log}");
    assert_has(line_with("\"squeue\""), &["--noconvert", "outcome=\"ok\""]);
    assert_has(line_with("\"sdiag\""), &["Access/permission denied"]);
}

#[test]
fn the_log_is_private_is_appended_to_and_keeps_text_as_text() {
    let home = Home::new();
    let earlier = home.write("old.log", "earlier\n");
    for name in ["old.log", "new.log"] {
        home.run(&["--demo", "jobs", "-u", "a\x1b[31m\nb", "--debug-log", name]);
        let path = home.path().join(name);
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
        let log = fs::read_to_string(path).unwrap();
        assert_has(&log, &["[31m\\nb"]);
        assert!(!log.contains('\x1b'));
    }
    assert!(
        fs::read_to_string(earlier)
            .unwrap()
            .starts_with("earlier\n")
    );
}

#[test]
fn a_log_that_cannot_be_written_exits_2() {
    let home = Home::new();
    home.run(&["--demo", "--debug-log", "absent/log"])
        .refuses(2, &["debug log absent/log", "No such file"]);
    home.run(&["--demo", "--debug-log", "."])
        .refuses(2, &["not a regular file"]);
}
