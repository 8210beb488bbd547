//! The real binary in a terminal, in everyday use.

use std::fs;

use crate::support::{
    Home, SMALL_CLUSTER, assert_has, eventually,
    fake::{Fake, Fault, Query},
    in_project,
    terminal::{RIGHT, Terminal},
};

#[test]
fn the_demo_needs_no_slurm_and_quits_with_the_terminal_restored() {
    for quit in ["q", "\x03"] {
        let mut terminal = Terminal::open(&Home::new(), &["--demo"]);
        assert_has(&terminal.wait_for("╭ Partitions"), &["demo (simulated)"]);
        assert_eq!(terminal.press(quit).exit_code(), 0);
        terminal.assert_restored();
    }
}

#[test]
fn an_unknown_partition_ends_it_with_the_real_ones_listed() {
    let mut terminal = Terminal::open(&Home::new(), &["--demo", "-p", "gpus"]);
    assert_eq!(terminal.exit_code(), 2);
    terminal.wait_for("gpu-short");
    terminal.assert_restored();
}

#[test]
fn no_color_sends_no_colour() {
    let colour = regex::bytes::Regex::new(r"\x1b\[(\d+;)*(3[0-8]|4[0-8]|9\d)(;\d+)*m").unwrap();
    for (home, is_coloured) in [
        (Home::new(), true),
        (Home::new().with("NO_COLOR", "1"), false),
    ] {
        let terminal = Terminal::open(&home, &["--demo"]);
        terminal.wait_for("Queue");
        assert_eq!(colour.is_match(&terminal.bytes()), is_coloured);
    }
}

#[test]
fn an_idle_screen_sends_only_the_age() {
    let fake = Fake::new();
    let terminal = Terminal::open(&fake.home, &["--interval", "600"]);
    let age = || {
        let screen = terminal.screen();
        screen
            .split_once("updated ")
            .and_then(|(_, age)| age.split_once("s ago")?.0.parse::<usize>().ok())
    };
    let first = eventually("an age", || age().filter(|seconds| *seconds > 1));
    let before = terminal.bytes().len();
    let last = eventually("a later age", || {
        age().filter(|seconds| *seconds >= first + 3)
    });
    assert!(terminal.bytes().len() - before < 80 * (last - first + 1));
}

#[test]
fn holding_r_down_polls_only_a_few_times() {
    let fake = Fake::new();
    let mut terminal = Terminal::open(&fake.home, &["--interval", "600"]);
    terminal.wait_for("7 of 26");
    eventually("three refreshes and a quiet spell", || {
        // About the rate at which a keyboard repeats.
        std::thread::sleep(std::time::Duration::from_millis(50));
        let screen = terminal.press("r").screen();
        let is_quiet = (4..60).any(|age| screen.contains(&format!("updated {age}s ago")));
        (is_quiet && fake.calls(Query::Nodes).len() >= 4).then_some(())
    });
    assert_eq!(fake.calls(Query::Nodes).len(), 4);
}

#[test]
fn a_hanging_command_leaves_stale_figures_and_working_keys_until_it_recovers() {
    let fake = Fake::new();
    let mut terminal = Terminal::open(&fake.home, &["--interval", "1", "--timeout", "3"]);
    terminal.wait_for("7 of 26");
    fake.fail(Query::Nodes, Fault::Hangs);
    assert_has(
        &terminal.wait_for("stale: scontrol gave no answer"),
        &["7 of 26"],
    );
    terminal.press(RIGHT).wait_for("▸gpu-short");
    fake.recover();
    terminal.wait_for("updated");
    fake.fail(Query::Queue, Fault::Hangs);
    let calls = fake.calls(Query::Queue).len();
    eventually("squeue to hang", || {
        (fake.calls(Query::Queue).len() > calls).then_some(())
    });
    assert_eq!(terminal.press("q").exit_code(), 0);
    let is_dead = |pid| {
        fs::read_to_string(format!("/proc/{pid}/stat")).map_or(true, |stat| stat.contains(") Z "))
    };
    eventually("squeue to be killed", || {
        fake.calls(Query::Queue)
            .iter()
            .all(|call| is_dead(call.pid))
            .then_some(())
    });
}

#[test]
fn a_denied_command_costs_only_its_own_pane() {
    let fake = Fake::new();
    fake.fail(Query::Queue, Fault::Denied);
    let terminal = Terminal::open(&fake.home, &[]);
    assert_has(
        &terminal.wait_for("Queue · unknown"),
        &["7 of 26", "denied"],
    );
}

#[test]
fn a_pinned_request_rings_the_bell() {
    let fake = Fake::new();
    let mut terminal = Terminal::open(&fake.home, &["--interval", "1"]);
    terminal.wait_for("7 of 26");
    terminal
        .press("f-p cpu -t 60 -w cpu-05\r")
        .wait_for("Pinned");
    assert!(!terminal.bytes().contains(&0x07));
    fake.edit(Query::Nodes, "State=DOWN", "State=IDLE");
    terminal.wait_for("Your job would start now");
    assert!(terminal.bytes().contains(&0x07));
}

#[test]
fn an_export_never_overwrites_and_opens_again() {
    let (home, capture) = (Home::new(), in_project(SMALL_CLUSTER));
    let mut terminal = Terminal::open(&home, &["--from", capture.to_str().unwrap()]);
    terminal.wait_for("7 of 26");
    terminal.press("e").wait_for("exported gpu_");
    terminal.press("e").wait_for("_2.json");
    let files: Vec<_> = fs::read_dir(home.path())
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    assert_eq!(files.len(), 2);
    let reopened = Terminal::open(&home, &["--from", files[0].to_str().unwrap()]);
    assert_has(
        &reopened.wait_for("big-run"),
        &["saved ", "7 of 26 idle GPUs"],
    );
}

#[test]
fn what_the_dashboard_logs_comes_back_in_trends_and_replay() {
    let fake = Fake::new();
    fake.home.write(
        "slurmfrag.yaml",
        "logging:\n  enabled: true\n  interval_minutes: 0.01\n",
    );
    let mut live = Terminal::open(&fake.home, &["--interval", "1"]);
    let logged =
        || fs::read_dir(fake.home.path().join("slurmfrag_logs")).map_or(0, Iterator::count);
    eventually("a log", || (logged() > 3).then_some(()));
    fake.edit(Query::Nodes, "State=MIXED", "State=MIXED+DRAIN");
    live.wait_for("0 of 26");
    let before = logged();
    eventually("a longer log", || (logged() > before + 1).then_some(()));
    assert_has(&live.press("5").wait_for("GPU-hours"), &["slurmfrag_logs"]);
    live.press("q").exit_code();

    let mut replay = Terminal::open(&fake.home, &["replay"]);
    assert_has(&replay.wait_for("0 of 26"), &["REPLAY"]);
    replay
        .press("{")
        .wait_until("the first snapshot", |screen| {
            screen.contains("7 of 26") && screen.contains("big-run")
        });
    replay.press(" ").wait_for("0 of 26");
}

#[test]
fn trends_leave_out_the_log_of_another_cluster() {
    let (fake, other) = (Fake::new(), Fake::new());
    other.edit(Query::Config, "= lab", "= other");
    let name = jiff::Timestamp::now()
        .strftime("slurmfrag_logs/cluster_%Y%m%d_%H%M%S.json")
        .to_string();
    fake.home
        .write(&name, other.home.run(&["--json"]).exits(0).stdout);
    let mut terminal = Terminal::open(&fake.home, &[]);
    terminal.wait_for("7 of 26");
    terminal.press("5").wait_for("since the dashboard opened");
}
