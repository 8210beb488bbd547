//! `slurmfrag --log`.

use std::{
    collections::BTreeMap,
    fs::{self, Permissions},
    os::unix::fs::PermissionsExt,
    thread,
    time::Duration,
};

use regex::Regex;
use rustix::process::Signal;
use slurmfrag::document::store;

use crate::{
    cluster::{on_small, small},
    history::python_log,
    support::{
        BINARY, Home, assert_has, entries,
        fake::{Fake, Fault, Query},
        running::Running,
        wait_until,
    },
};

/// The default log folder.
const DIR: &str = "slurmfrag_logs";

/// The content of each file in the log, by name. Unfinished files are hidden, and are left out.
fn log_files(home: &Home) -> BTreeMap<String, Vec<u8>> {
    let mut files = BTreeMap::new();
    for file in fs::read_dir(home.path().join(DIR)).unwrap() {
        let file = file.unwrap();
        let name = file.file_name().into_string().unwrap();
        if !name.starts_with('.') {
            files.insert(name, fs::read(file.path()).unwrap());
        }
    }
    files
}

fn start_logger(home: &Home, flags: &[&str]) -> Running {
    Running::start(home.command(BINARY, &[&["--log"], flags].concat()))
}

/// Logs one document and stops the logger. Returns the logger's messages.
fn log_once(home: &Home, flags: &[&str]) -> String {
    let mut logger = start_logger(home, flags);
    logger.says("logging to");
    logger.stop(Signal::TERM).exits(0).stderr
}

#[test]
fn it_writes_a_compact_document_at_once_under_the_python_tools_name() {
    let home = Fake::new().home;
    let said = log_once(&home, &["-p", "gpu"]);
    assert_has(&said, &["every 300 s; a day takes about", "MB of disk"]);

    let (name, content) = log_files(&home).pop_first().unwrap();
    let python_name = Regex::new(r"^gpu_\d{8}_\d{6}\.json$").unwrap();
    assert!(python_name.is_match(&name), "{name}");
    assert_eq!(content.iter().filter(|byte| **byte == b'\n').count(), 1);
    let report = home.run(&["--from", &format!("{DIR}/{name}")]).exits(0);
    assert_has(&report.stdout, &["7 of 26"]);
}

#[test]
fn the_config_sets_the_folder_interval_and_compression_and_flags_win() {
    let home = Home::new();
    home.write(
        "slurmfrag.yaml",
        "logging: {output_dir: mine, interval_minutes: 2, compress: true}",
    );
    let said = log_once(&home, &["--demo"]);
    assert_has(&said, &["logging to mine every 120 s"]);
    let said = log_once(
        &home,
        &["--demo", "--log-dir", DIR, "--log-interval", "0.5"],
    );
    assert_has(&said, &["every 30 s"]);

    let (name, content) = log_files(&home).pop_first().unwrap();
    assert!(name.starts_with("cluster_"), "{name}");
    assert!(name.ends_with(".json.gz"), "{name}");
    assert!(content.starts_with(b"\x1f\x8b"), "{name} is not gzip");
    home.run(&["--from", &format!("{DIR}/{name}")]).exits(0);
    assert_eq!(home.json(&["history"])["snapshots"], 1);
}

#[test]
fn under_nohup_it_outlives_its_terminal_and_stops_cleanly_on_sigint() {
    let home = Home::new();
    let slurmfrag = [BINARY, "--demo", "--log", "--log-interval", "0.001"];
    let mut logger = Running::start(home.command("/usr/bin/nohup", &slurmfrag));
    logger.says("logging to");
    logger.signal(Signal::HUP);
    let before = log_files(&home).len();
    wait_until("further documents", || log_files(&home).len() > before + 1);
    logger.stop(Signal::INT).exits(0);
}

/// Starts two loggers on one folder, and kills each at a random moment after its first document.
fn kill_two_loggers(home: &Home, flags: &[&str], random: &mut fastrand::Rng) {
    let mut loggers = [start_logger(home, flags), start_logger(home, flags)];
    for logger in &mut loggers {
        logger.says("logging to");
    }
    for logger in loggers {
        thread::sleep(Duration::from_micros(random.u64(..10_000)));
        logger.signal(Signal::KILL);
    }
}

#[test]
fn a_hundred_kills_of_two_loggers_in_one_folder_tear_and_overwrite_nothing() {
    let home = Home::new();
    home.write("compress.yaml", "logging: {compress: true}");
    // A capture's time stands still, so every document wants a name that is already taken,
    // as it would when the clocks go back.
    let capture = small("");
    let plain = ["--from", &capture, "--log-interval", "0.00002"];
    let compressed = [&plain[..], &["-c", "compress.yaml"]].concat();

    let mut random = fastrand::Rng::with_seed(1);
    let mut halfway = BTreeMap::new();
    for round in 0..25 {
        kill_two_loggers(&home, &plain, &mut random);
        kill_two_loggers(&home, &compressed, &mut random);
        if round == 12 {
            halfway = log_files(&home);
        }
    }

    let files = log_files(&home);
    assert!(files.len() >= 100);
    for (name, content) in &halfway {
        assert!(files[name] == *content, "{name} was overwritten");
    }
    for name in files.keys() {
        let stored = store::load(&home.path().join(DIR).join(name)).unwrap();
        assert_eq!(stored.snapshot.nodes.len(), 14, "{name}");
    }
}

#[test]
fn a_failing_write_is_reported_and_retried_and_leaves_nothing_behind() {
    let home = Home::new();
    log_once(&home, &["--demo"]);
    let before = log_files(&home);

    let script = "ulimit -f 16 && exec \"$0\" --demo --log --log-interval 0.005";
    let mut logger = Running::start(home.command("/bin/sh", &["-c", script, BINARY]));
    let cause = logger.says("nothing logged, will retry");
    assert_has(&cause, &["cannot write to", "File too large"]);
    // The message ends in "(os error 27)", so a line after that shows a second attempt.
    logger.says("27)\nslurmfrag: ");
    logger.stop(Signal::TERM).exits(0);

    assert_eq!(log_files(&home), before);
    assert_eq!(fs::read_dir(home.path().join(DIR)).unwrap().count(), 1);
}

#[test]
fn an_outage_is_reported_and_leaves_a_gap_rather_than_zeros() {
    let fake = Fake::new();
    let mut logger = start_logger(&fake.home, &["--log-interval", "0.001"]);
    logger.says("logging every 1s, the shortest interval");
    logger.says("logging to");

    fake.fail(Query::Nodes, Fault::Down);
    let cause = logger.says("nothing logged, will retry");
    assert_has(&cause, &["Unable to contact slurm controller"]);
    let polls = || fake.calls(Query::Nodes).len();
    let before = polls();
    wait_until("more failed polls", || polls() > before + 3);

    fake.recover();
    logger.says("logging again");
    logger.stop(Signal::TERM).exits(0);

    let history = fake.home.json(&["history"]);
    assert!(!entries(&history["gaps"]).is_empty());
    for point in entries(&history["series"]) {
        assert_eq!(point["gpu"]["used"], 27);
    }
}

#[test]
fn a_folder_that_cannot_be_written_exits_2_at_the_start() {
    let home = Home::new();
    let locked = home.path().join("locked");
    fs::create_dir(&locked).unwrap();
    fs::set_permissions(&locked, Permissions::from_mode(0o555)).unwrap();
    for dir in ["locked", "locked/below"] {
        home.run_unprivileged(&["--demo", "--log", "--log-dir", dir])
            .refuses(2, &["cannot write to locked", "denied"]);
    }
}

/// The files of `home_with_an_old_log` that the logger wrote and that still have the logger's names.
const OLD_LOGGED_FILES: [&str; 2] = [
    "cluster_20200101_054715.json",
    "cluster_20200101_054715_2.json",
];

/// A home whose log folder has six files of 2020: `OLD_LOGGED_FILES` and four others.
fn home_with_an_old_log() -> Home {
    let scratch = Home::new();
    log_once(&scratch, &["--from", &small("")]);
    let (_, logged) = log_files(&scratch).pop_first().unwrap();
    let logged = String::from_utf8(logged).unwrap();
    let exported = on_small(&scratch, &["--json"]).stdout;

    let home = Home::new();
    let add = |name: &str, content: &str| {
        let backdated = content.replace("2026-12-25T", "2020-01-01T");
        home.write(&format!("{DIR}/{name}"), backdated);
    };
    for name in OLD_LOGGED_FILES {
        add(name, &logged);
    }
    add("renamed-to-keep.json", &logged);
    add("export_20200101_000000.json", &exported);
    add(
        "gpu_20200101_000000.json",
        &python_log("2020-01-01T00:00:00"),
    );
    add("notes_20200101_000000.json", "mine");
    home
}

#[test]
fn keep_days_prunes_only_old_files_that_this_program_logged() {
    let home = home_with_an_old_log();
    log_once(&home, &["--demo"]);
    let before = log_files(&home);

    home.write("prune.yaml", "logging: {keep_days: 7}");
    log_once(&home, &["--demo", "--config", "prune.yaml"]);
    let after = log_files(&home);
    let pruned: Vec<&String> = before
        .keys()
        .filter(|name| !after.contains_key(*name))
        .collect();
    assert_eq!(pruned, OLD_LOGGED_FILES);
}

#[test]
fn retention_days_deletes_nothing_and_points_to_keep_days() {
    let home = home_with_an_old_log();
    home.write("python.yaml", "logging: {retention_days: 7}");
    let said = log_once(&home, &["--demo", "-c", "python.yaml"]);
    assert_has(&said, &["retention_days deletes nothing", "keep_days"]);
    assert_eq!(log_files(&home).len(), 7);
}
