//! The real dashboard in a terminal, on a real cluster.

use rustix::process::Signal;

use crate::{
    rig::LoginNode,
    support::{
        BINARY, assert_has, assert_lacks, classes,
        lab::Lab,
        read_json,
        server::Server,
        terminal::{LEFT, RIGHT, Terminal},
    },
};

// The headlines of the small cluster's partitions.
const GPU: &str = " gpu · 7 of 26 idle GPUs are usable";
const SMALL_GPU: &str = "small-gpu · 7 of 7 idle GPUs are usable";
const GPU_AFTER_DRAIN: &str = "gpu · 3 of 26 idle GPUs are usable";

/// Drains h200-02, which has four of the usable GPUs.
fn drain(lab: &Lab) {
    lab.slurm(&[
        "scontrol",
        "update",
        "nodename=h200-02",
        "state=drain",
        "reason=loose cable",
    ]);
}

fn quit(mut terminal: Terminal) {
    assert_eq!(terminal.press("q").exit_code(), 0);
    terminal.assert_restored();
}

#[test]
fn a_user_switches_partitions_sees_a_drain_appear_exports_and_quits() {
    let lab = Lab::up(&["small"]);
    let guest = lab.guest();
    let mut terminal = guest.open(&["--interval", "1"]);
    terminal.wait_for(GPU);
    terminal.wait_for("5 running · 23 pending");
    terminal.press(RIGHT).press(RIGHT).wait_for(SMALL_GPU);
    terminal.press(LEFT).press(LEFT).wait_for(GPU);

    drain(&lab);
    terminal.wait_for(GPU_AFTER_DRAIN);
    terminal.press("/draining\r").wait_for("loose cable");

    let screen = terminal.press("e").wait_for(".json");
    let file = screen
        .split_whitespace()
        .find(|word| word.ends_with(".json"))
        .unwrap();
    let document = read_json(guest.home.path().join(file));
    assert_eq!(document["partition"], "gpu");
    assert_eq!(classes(&document["summary"]["gpu"]), [48, 22, 3, 11, 12]);
    quit(terminal);
}

#[test]
fn an_outage_leaves_stale_data_and_working_keys_and_passes_by_itself() {
    let lab = Lab::up(&["small"]);
    let home = lab.home();
    lab.signal_controller(Signal::STOP);
    let mut terminal = Terminal::open(&home, &["--interval", "1", "--timeout", "3"]);
    let screen = terminal.wait_for("no data: scontrol gave no answer");
    assert_lacks(&screen, &["GPU"]);
    lab.signal_controller(Signal::CONT);
    terminal.wait_for(GPU);

    lab.signal_controller(Signal::STOP);
    assert_has(
        &terminal.wait_for("stale: scontrol gave no answer"),
        &["7 of 26 idle GPUs"],
    );
    terminal.press(RIGHT).press(RIGHT).wait_for(SMALL_GPU);
    lab.signal_controller(Signal::KILL);
    assert_has(
        &terminal.press(LEFT).wait_for("gpu-short · 7 of 26"),
        &["stale"],
    );

    lab.restart_controller();
    drain(&lab);
    terminal.wait_until("fresh data", |screen| {
        screen.contains("3 of 26 idle GPUs") && !screen.contains("stale")
    });
    quit(terminal);
}

#[test]
fn a_job_name_cannot_write_to_the_terminal() {
    let lab = Lab::up(&["empty"]);
    lab.submit(&["--hold", "--job-name=a|b\n\x1b[41mc\x1b]0;d\x07"]);
    let home = lab.home();
    let terminal = Terminal::open(&home, &[]);
    terminal.wait_for("0 running · 1 pending");
    terminal.wait_for("a|b");
    let sent = String::from_utf8_lossy(&terminal.bytes()).into_owned();
    for escape in ["\x1b[41mc", "\x1b]0;d", "\x07"] {
        assert!(!sent.contains(escape), "{sent:?}");
    }
}

#[test]
fn it_runs_from_a_server_and_is_stale_when_the_server_is() {
    let lab = Lab::up(&["small"]);
    let home = lab.home();
    let server =
        Server::start(home.command(BINARY, &["serve", "--interval", "1", "--timeout", "3"]));
    let terminal = Terminal::open(&home, &["--from", &server.url(), "--interval", "1"]);
    terminal.wait_for(GPU);
    lab.signal_controller(Signal::STOP);
    assert_has(
        &terminal.wait_for("the server's last poll failed"),
        &["stale", "7 of 26 idle GPUs"],
    );
    lab.signal_controller(Signal::CONT);
    drain(&lab);
    terminal.wait_for(GPU_AFTER_DRAIN);
    quit(terminal);
}

#[test]
fn over_ssh_a_dropped_link_is_stale_data_and_mends_itself() {
    let lab = Lab::up(&["small"]);
    let mut login = LoginNode::up(&lab, "");
    let laptop = login.laptop();
    let terminal = Terminal::open(&laptop, &["--ssh", "login1", "--interval", "1"]);
    terminal.wait_for(GPU);
    login.crash();
    assert_has(&terminal.wait_for("stale: ssh"), &["7 of 26 idle GPUs"]);
    drain(&lab);
    login.open();
    terminal.wait_for(GPU_AFTER_DRAIN);
    quit(terminal);
    login.await_no_connections();
}

#[test]
fn over_ssh_a_passphrase_is_asked_once_and_never_over_the_screen() {
    let lab = Lab::up(&["small"]);
    let mut login = LoginNode::up(&lab, "open sesame");
    let laptop = login.laptop();
    let mut terminal = Terminal::open(&laptop, &["--ssh", "login1", "--interval", "1"]);
    assert!(!terminal.wait_for("Enter passphrase").contains("Nodes"));
    terminal.press("open sesame\n").wait_for(GPU);
    drain(&lab);
    terminal.wait_for(GPU_AFTER_DRAIN);

    login.crash();
    login.open();
    terminal.wait_for("restart slurmfrag to log in again");
    let sent = String::from_utf8_lossy(&terminal.bytes()).into_owned();
    assert_eq!(sent.matches("Enter passphrase").count(), 1);
    quit(terminal);
}

#[test]
fn a_job_that_starts_and_then_fails_rings_once_for_each() {
    let lab = Lab::up(&["empty"]);
    let home = lab.home();
    let folder = home.path().display();
    let script = format!("--wrap=until [ -e {folder}/fail ]; do sleep 0.2; done; exit 3");
    let log = format!("--output={folder}/%x-%j.log");
    let id = lab.slurm(&[
        "sbatch",
        "--parsable",
        "--hold",
        "-t60",
        "--job-name=train",
        &log,
        &script,
    ]);
    let id = id.trim();
    let mut terminal = Terminal::open(&home, &["--interval", "1"]);
    terminal.wait_for("0 running · 1 pending");
    assert_eq!(terminal.bells(), 0);

    lab.slurm(&["scontrol", "release", id]);
    terminal.wait_for(&format!("Job {id} (train) started on "));
    assert_eq!(terminal.bells(), 1);

    home.write("fail", "");
    terminal.wait_for(&format!("Job {id} (train) failed with exit code 3"));
    terminal.wait_for("0 running · 0 pending");
    let log = format!("{folder}/train-{id}.log");
    terminal.press("7").wait_for(&log);
    assert!(std::fs::exists(&log).unwrap());
    assert_eq!(home.json(&["mine"])["jobs"][0]["exit_code"], 3);
    home.run(&["why", id])
        .refuses(2, &["failed with exit code 3", &log]);
    assert_eq!(terminal.bells(), 2);
    quit(terminal);
}

#[test]
fn a_click_picks_a_partition_and_quitting_releases_the_mouse() {
    let lab = Lab::up(&["small"]);
    let guest = lab.guest();
    let mut terminal = guest.open(&[]);
    terminal.wait_for(GPU);
    terminal.click("small-gpu").wait_for(SMALL_GPU);
    quit(terminal);
}
