//! A dashboard asks Slurm only for what somebody can see.

use std::{fs, os::unix::fs::symlink};

use crate::support::{
    fake::{Fake, Query},
    in_project,
    terminal::Terminal,
    wait_until,
};

/// A cluster whose user is in a detached tmux session.
fn detached() -> Fake {
    let mut fake = Fake::new();
    fake.home = fake
        .home
        .with("TMUX", "/nowhere,1,0")
        .with("TMUX_PANE", "%0");
    let tmux = fake.home.path().join("bin/tmux");
    symlink(in_project("tests/support/fake-tmux"), tmux).unwrap();
    fake.home.write("tmux.counts", "0  0\n");
    fake
}

fn open(fake: &Fake, arguments: &[&str]) -> Terminal {
    let terminal = Terminal::open(&fake.home, &[arguments, &["--interval", "1"]].concat());
    terminal.wait_for("7 of 26");
    terminal
}

fn polls(fake: &Fake) -> usize {
    fake.calls(Query::Nodes).len()
}

/// How often the dashboard has asked tmux whether it is detached.
fn looks(fake: &Fake) -> usize {
    let calls = fs::read_to_string(fake.home.path().join("tmux.calls"));
    calls.unwrap_or_default().lines().count()
}

#[test]
fn a_detached_dashboard_polls_rarely_and_reads_everything_when_the_user_returns() {
    let fake = detached();
    let _terminal = open(&fake, &[]);
    wait_until("a few intervals", || looks(&fake) >= 5);
    assert_eq!(polls(&fake), 1);

    fake.home.write("tmux.counts", "1  1\n");
    wait_until("the next poll", || polls(&fake) >= 2);
    wait_until("the slow queries", || {
        fake.calls(Query::Reservations).len() >= 2
    });
    assert!(polls(&fake) < 5);
}

#[test]
fn a_pinned_request_and_a_notification_command_keep_the_polls_coming() {
    let fake = detached();
    let mut terminal = open(&fake, &[]);
    terminal.press("f--gres=gpu:8\r").wait_for("Pinned");
    let looks_before = looks(&fake);
    wait_until("further polls", || polls(&fake) >= 4);
    assert!(looks(&fake) <= looks_before + 1);

    let fake = detached();
    fake.home.write("own.yaml", "notify_command: /bin/true");
    let _terminal = open(&fake, &["--config", "own.yaml"]);
    wait_until("further polls", || polls(&fake) >= 3);
    assert_eq!(looks(&fake), 0);
}

#[test]
fn sdiag_is_asked_on_every_poll_only_while_its_view_shows() {
    let fake = Fake::new();
    let mut terminal = open(&fake, &[]);
    let reads = || fake.calls(Query::Sdiag).len();
    wait_until("further polls", || polls(&fake) >= 4);
    assert!(reads() <= polls(&fake).div_ceil(4));

    terminal.press("4").wait_for("Backfill");
    let skipped_before = polls(&fake) - reads();
    wait_until("further polls", || polls(&fake) >= 10);
    // One poll may have been under way at each of the two counts.
    assert!(polls(&fake) - reads() <= skipped_before + 2);
}
