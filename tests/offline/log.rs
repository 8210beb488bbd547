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
    support::{
        BINARY, Home, assert_has, eventually,
        fake::{Fake, Fault, Query},
        running::Running,
    },
};

const DIR: &str = "slurmfrag_logs";

/// The log's files and their contents. Unfinished ones are hidden, as from `ls`.
fn files(home: &Home) -> BTreeMap<String, Vec<u8>> {
    let dir = home.path().join(DIR);
    let names = fs::read_dir(&dir)
        .into_iter()
        .flatten()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    names
        .filter(|name| !name.starts_with('.'))
        .map(|name| (name.clone(), fs::read(dir.join(name)).unwrap()))
        .collect()
}

fn logger(home: &Home, flags: &[&str]) -> Running {
    Running::start(home.command(BINARY, &[&["--log"], flags].concat()))
}

/// Logs one document and stops. Gives what it said.
fn log_once(home: &Home, flags: &[&str]) -> String {
    let mut logger = logger(home, flags);
    logger.says("logging to");
    logger.stop(Signal::TERM).exits(0).stderr
}

#[test]
fn it_writes_a_compact_document_at_once_under_the_python_tools_name() {
    let home = Fake::new().home;
    assert_has(
        &log_once(&home, &["-p", "gpu"]),
        &["every 300 s; a day takes about", "MB of disk"],
    );
    let (name, content) = files(&home).pop_first().unwrap();
    assert!(
        Regex::new(r"^gpu_\d{8}_\d{6}\.json$")
            .unwrap()
            .is_match(&name),
        "{name}"
    );
    assert_eq!(content.iter().filter(|byte| **byte == b'\n').count(), 1);
    assert_has(
        &home
            .run(&["--from", &format!("{DIR}/{name}")])
            .exits(0)
            .stdout,
        &["7 of 26"],
    );
}

#[test]
fn the_config_sets_the_folder_interval_and_compression_and_flags_win() {
    let home = Home::new();
    home.write(
        "slurmfrag.yaml",
        "logging: {output_dir: mine, interval_minutes: 2, compress: true}",
    );
    assert_has(
        &log_once(&home, &["--demo"]),
        &["logging to mine every 120 s"],
    );
    assert_has(
        &log_once(
            &home,
            &["--demo", "--log-dir", DIR, "--log-interval", "0.5"],
        ),
        &["every 30 s"],
    );
    let (name, content) = files(&home).pop_first().unwrap();
    assert!(
        name.starts_with("cluster_")
            && name.ends_with(".json.gz")
            && content.starts_with(b"\x1f\x8b"),
        "{name}"
    );
    home.run(&["--from", &format!("{DIR}/{name}")]).exits(0);
    assert_eq!(
        home.run(&["history", "--json"]).exits(0).json()["snapshots"],
        1
    );
}

#[test]
fn under_nohup_it_outlives_its_terminal_and_stops_cleanly_on_sigint() {
    let home = Home::new();
    let mut logger = Running::start(home.command(
        "/usr/bin/nohup",
        &[BINARY, "--demo", "--log", "--log-interval", "0.001"],
    ));
    logger.says("logging to");
    logger.signal(Signal::HUP);
    let before = files(&home).len();
    eventually("further documents", || {
        (files(&home).len() > before + 1).then_some(())
    });
    logger.stop(Signal::INT).exits(0);
}

#[test]
fn a_hundred_kills_of_two_loggers_in_one_folder_tear_and_overwrite_nothing() {
    let (home, capture, mut random) = (Home::new(), small(""), fastrand::Rng::with_seed(1));
    home.write("packed.yaml", "logging: {compress: true}");
    // A capture's time stands still, so every document wants a name that is taken, as when clocks go back.
    let flags = ["--from", &capture, "--log-interval", "0.00002"];
    let mut earlier = BTreeMap::new();
    for round in 0..50 {
        let config: &[&str] = if round % 2 == 0 {
            &[]
        } else {
            &["-c", "packed.yaml"]
        };
        let mut pair = [(); 2].map(|()| logger(&home, &[&flags, config].concat()));
        pair.iter_mut()
            .for_each(|logger| drop(logger.says("logging to")));
        for logger in pair {
            thread::sleep(Duration::from_micros(random.u64(..10_000)));
            logger.signal(Signal::KILL);
        }
        if round == 25 {
            earlier = files(&home);
        }
    }
    let all = files(&home);
    assert!(all.len() >= 100 && earlier.iter().all(|(name, content)| all[name] == *content));
    for name in all.keys() {
        assert_eq!(
            store::load(&home.path().join(DIR).join(name))
                .unwrap()
                .snapshot
                .nodes
                .len(),
            14
        );
    }
}

#[test]
fn a_failing_write_is_reported_and_retried_and_leaves_nothing_behind() {
    let home = Home::new();
    log_once(&home, &["--demo"]);
    let before = files(&home);
    let script = "ulimit -f 16 && exec \"$0\" --demo --log --log-interval 0.005";
    let mut logger = Running::start(home.command("/bin/sh", &["-c", script, BINARY]));
    assert_has(
        &logger.says("nothing logged, will retry"),
        &["cannot write to", "File too large"],
    );
    logger.says("27)\nslurmfrag: ");
    logger.stop(Signal::TERM).exits(0);
    assert_eq!(files(&home), before);
    assert_eq!(fs::read_dir(home.path().join(DIR)).unwrap().count(), 1);
}

#[test]
fn an_outage_is_reported_and_leaves_a_gap_rather_than_zeros() {
    let fake = Fake::new();
    let mut logger = logger(&fake.home, &["--log-interval", "0.001"]);
    logger.says("not asked more often than every 1s");
    logger.says("logging to");
    fake.fail(Query::Nodes, Fault::Down);
    assert_has(
        &logger.says("nothing logged, will retry"),
        &["Unable to contact slurm controller"],
    );
    let polls = fake.calls(Query::Nodes).len();
    eventually("more failed polls", || {
        (fake.calls(Query::Nodes).len() > polls + 3).then_some(())
    });
    fake.recover();
    logger.says("logging again");
    logger.stop(Signal::TERM).exits(0);
    let history = fake.home.run(&["history", "--json"]).exits(0).json();
    assert!(!history["gaps"].as_array().unwrap().is_empty());
    assert!(
        history["series"]
            .as_array()
            .unwrap()
            .iter()
            .all(|point| point["gpu"]["used"] == 27)
    );
}

#[test]
fn a_folder_that_cannot_be_written_exits_2_at_the_start() {
    let home = Home::new();
    fs::create_dir(home.path().join("locked")).unwrap();
    fs::set_permissions(home.path().join("locked"), Permissions::from_mode(0o555)).unwrap();
    for dir in ["locked", "locked/below"] {
        home.run_unprivileged(&["--demo", "--log", "--log-dir", dir])
            .refuses(2, &["cannot write to locked", "denied"]);
    }
}

/// A log with files of 2020 from this program's logger and from elsewhere. Gives the logger's names.
fn old_log(home: &Home) -> [&'static str; 2] {
    let in_2020 = |json: &[u8]| String::from_utf8_lossy(json).replace("2026-12-25T", "2020-01-01T");
    log_once(home, &["--from", &small("")]);
    let (name, logged) = files(home).pop_first().unwrap();
    fs::remove_file(home.path().join(DIR).join(name)).unwrap();
    let ours = [
        "cluster_20200101_054715.json",
        "cluster_20200101_054715_2.json",
    ];
    for name in ours.into_iter().chain(["renamed-to-keep.json"]) {
        home.write(&format!("{DIR}/{name}"), in_2020(&logged));
    }
    home.write(
        &format!("{DIR}/export_20200101_000000.json"),
        in_2020(on_small(home, &["--json"]).stdout.as_bytes()),
    );
    home.write(
        &format!("{DIR}/gpu_20200101_000000.json"),
        crate::history::python_log("2020-01-01T00:00:00"),
    );
    home.write(&format!("{DIR}/notes_20200101_000000.json"), "mine");
    ours
}

#[test]
fn keep_days_prunes_only_old_files_that_this_program_logged() {
    let home = Home::new();
    let ours = old_log(&home);
    log_once(&home, &["--demo"]);
    let before = files(&home);
    home.write("prune.yaml", "logging: {keep_days: 7}");
    log_once(&home, &["--demo", "--config", "prune.yaml"]);
    let after = files(&home);
    assert_eq!(
        before
            .keys()
            .filter(|name| !after.contains_key(*name))
            .collect::<Vec<_>>(),
        ours
    );
}

#[test]
fn retention_days_deletes_nothing_and_points_to_keep_days() {
    let home = Home::new();
    old_log(&home);
    home.write("python.yaml", "logging: {retention_days: 7}");
    assert_has(
        &log_once(&home, &["--demo", "-c", "python.yaml"]),
        &["retention_days deletes nothing", "keep_days"],
    );
    assert_eq!(files(&home).len(), 7);
}
