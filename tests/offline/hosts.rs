//! Hosts with a wrong clock, and users at their limit on processes.

use std::{fs, path::PathBuf, time::Duration};

use rustix::process::Signal;

use crate::{
    cluster::small,
    support::{BINARY, Home, assert_has, assert_lacks, fake::Fake, running::Running, words},
};

const DAY: Duration = Duration::from_secs(86_400);

/// Logs one document and stops the logger. Returns the logger's messages.
fn log_once(home: &Home, flags: &str) -> String {
    let mut logger = Running::start(home.command(BINARY, &words(&format!("--log {flags}"))));
    logger.says("logging to");
    logger.stop(Signal::TERM).exits(0).stderr
}

fn files_in(folder: PathBuf) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap();
    entries.map(|entry| entry.unwrap().path()).collect()
}

/// A home whose log has a document for each of so many days ago. In each, the culprit `dataloader`
/// is named after the day, as in `job-9-days-ago`. `keep.yaml` keeps 7 days.
fn home_with_log(days_ago: impl IntoIterator<Item = u32>) -> Home {
    let home = Home::new();
    home.write("keep.yaml", "logging: {keep_days: 7}");
    log_once(&home, &format!("--from {}", small("")));
    let logged = files_in(home.path().join("slurmfrag_logs")).remove(0);
    let json = fs::read_to_string(&logged).unwrap();
    fs::remove_file(logged).unwrap();
    let timestamp = regex::Regex::new(r#""timestamp":"[^"]*""#).unwrap();
    for days in days_ago {
        let taken = jiff::Timestamp::now() - DAY * days - DAY / 2;
        let taken_text = taken.strftime("%Y-%m-%dT%H:%M:%SZ");
        let json = timestamp.replace(&json, format!(r#""timestamp":"{taken_text}""#));
        let name = taken.strftime("slurmfrag_logs/cluster_%Y%m%d_%H%M%S.json");
        home.write(
            &name.to_string(),
            json.replace("dataloader", &format!("job-{days}-days-ago")),
        );
    }
    home
}

fn log_length(home: &Home) -> usize {
    let files = files_in(home.path().join("slurmfrag_logs"));
    files
        .iter()
        .filter(|file| file.extension().is_some())
        .count()
}

fn cached_text(home: &Home) -> String {
    let folders = files_in(home.path().join(".cache/slurmfrag")).into_iter();
    let files = folders.flat_map(files_in);
    files
        .map(|file| fs::read_to_string(file).unwrap())
        .collect()
}

#[test]
fn pruning_says_what_it_deleted_and_takes_the_names_out_of_the_cache() {
    let home = home_with_log(0..10);
    home.run_line("history").exits(0);
    assert_has(&cached_text(&home), &["job-9-days-ago"]);
    let messages = log_once(&home, "--demo --config keep.yaml");
    assert_has(&messages, &["deleted 3 documents"]);
    assert_eq!(log_length(&home), 8);
    assert_has(&cached_text(&home), &["job-6-days-ago"]);
    assert_lacks(&cached_text(&home), &["job-7-", "job-8-", "job-9-"]);
}

#[test]
fn a_reader_forgets_the_documents_that_someone_else_has_deleted() {
    let home = home_with_log(0..3);
    home.run_line("history").exits(0);
    let mut files = files_in(home.path().join("slurmfrag_logs"));
    files.sort();
    fs::remove_file(&files[0]).unwrap();
    home.run_line("history --since 1d").exits(0);
    assert_has(&cached_text(&home), &["job-1-days-ago"]);
    assert_lacks(&cached_text(&home), &["job-2-days-ago"]);
}

#[test]
fn a_clock_that_is_a_year_ahead_deletes_nothing_that_is_within_keep_days() {
    let home = home_with_log(365..368);
    // The second run finds a document that bears the wrong clock's time.
    for length in [4, 5] {
        let messages = log_once(&home, "--demo --config keep.yaml");
        assert_has(&messages, &["kept 3 documents", "clock"]);
        assert_eq!(log_length(&home), length);
    }
}

#[test]
fn after_a_real_pause_the_old_documents_go_once_the_log_has_run_for_keep_days() {
    let home = home_with_log([365]);
    let old = files_in(home.path().join("slurmfrag_logs")).remove(0);
    home.write("keep.yaml", "logging: {keep_days: 0.00004}");
    let arguments = words("--log --demo --config keep.yaml --log-interval 0.017");
    let mut logger = Running::start(home.command(BINARY, &arguments));
    logger.says("kept 1 document");
    logger.says("deleted");
    assert!(!old.exists());
}

#[test]
fn at_the_limit_on_processes_a_command_exits_3_with_one_line() {
    let fake = Fake::new();
    let at_limit = |line: &str| {
        let arguments = [&["--nproc=1", "./slurmfrag"], &words(line)[..]].concat();
        let mut command = fake.home.unprivileged("/usr/bin/prlimit", &arguments);
        crate::support::Ran::of(&mut command)
    };
    for command in ["--json", "free", "fit -t 5", "sched"] {
        let ran = at_limit(command).refuses(3, &["limit on processes"]);
        assert_eq!(ran.stderr.lines().count(), 1, "{}", ran.stderr);
    }
    // What needs no other process needs no thread either.
    assert_has(
        &at_limit("--demo free").exits(0).stdout,
        &["Nodes with room"],
    );
    let server =
        crate::support::server::Server::start(fake.home.command(BINARY, &["--demo", "serve"]));
    server.metrics_with("slurmfrag_up 1");
    at_limit(&format!("--from {} free", server.url())).exits(0);
}
