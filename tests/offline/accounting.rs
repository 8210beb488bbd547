//! How sacct is asked, with stand-ins for the commands of the small cluster.

use std::{fs, os::unix::fs::MetadataExt};

use jiff::{civil::DateTime, tz::TimeZone};
use serde_json::Value;
use slurmfrag::config::{AccountingScope, SearchPath};

use crate::support::{
    BINARY, Home, assert_has, eventually,
    fake::{Fake, Query},
    named,
    server::Server,
    words,
};

const DAY: i64 = 86_400;
/// A request that waits for running jobs on the small cluster.
const WAITS: &str = "fit -p gpu -w a100-01 --gres=gpu:1 --mem=1G -t 60";

/// The small cluster with accounting.
fn with_accounting() -> Fake {
    let fake = Fake::new();
    fake.edit(
        Query::Config,
        "accounting_storage/none",
        "accounting_storage/slurmdbd",
    );
    fake.add_accounting();
    fake
}

fn set_private_data(fake: &Fake, value: &str) {
    fake.answer(
        Query::DatabaseConfig,
        &format!("SlurmDBD configuration:\nPrivateData = {value}\n"),
    );
}

/// The arguments of each call of sacct since this was last called.
fn take_calls(home: &Home) -> Vec<String> {
    let calls = fs::read_to_string(home.path().join("slurm/sacct.calls")).unwrap_or_default();
    home.write("slurm/sacct.calls", "");
    calls.lines().map(String::from).collect()
}

/// The start and the end of each window among [`take_calls`].
fn take_windows(home: &Home) -> Vec<[i64; 2]> {
    let time_after = |call: &str, flag| {
        let clock: DateTime = call
            .split(' ')
            .skip_while(|word| *word != flag)
            .nth(1)?
            .parse()
            .unwrap();
        Some(TimeZone::UTC.to_timestamp(clock).unwrap().as_second())
    };
    let calls = take_calls(home);
    calls
        .iter()
        .filter_map(|call| Some([time_after(call, "-S")?, time_after(call, "-E")?]))
        .collect()
}

fn runs_of_daemon(home: &Home) -> Value {
    let history = home.json(&words("history --accounting --since 14d"));
    named(&history["rebuilt"]["states"], "COMPLETED")["runs"].clone()
}

#[test]
fn the_past_is_fetched_from_the_newest_back_and_then_only_what_is_new() {
    let Fake { home } = &with_accounting();
    assert_eq!(runs_of_daemon(home), 10);
    let windows = take_windows(home);
    assert_eq!(windows[0][1] - windows[0][0], 3600);
    for pair in windows.windows(2) {
        assert_eq!(pair[1][1], pair[0][0]);
        assert!(pair[1][1] - pair[1][0] <= 2 * DAY);
    }

    assert_eq!(runs_of_daemon(home), 10);
    let [[from, _]] = take_windows(home)[..] else {
        panic!("more than one window")
    };
    assert_eq!(from, windows[0][1] - 300);

    let dir = home.path().join(".cache/slurmfrag/accounting");
    let file = fs::read_dir(&dir).unwrap().next().unwrap().unwrap().path();
    assert_eq!(
        [&dir, &file].map(|path| path.metadata().unwrap().mode() & 0o777),
        [0o700, 0o600]
    );
    fs::write(file, "damaged").unwrap();
    assert_eq!(runs_of_daemon(home), 10);
}

#[test]
fn nothing_is_fetched_unless_a_forecast_or_the_past_is_wanted() {
    let Fake { home } = &with_accounting();
    for line in [
        "--json",
        "free",
        "jobs",
        "limits",
        "metrics",
        "why 1",
        "--json fit -p cpu -t 5",
    ] {
        home.run_line(line).exits(0);
    }
    assert_eq!(take_calls(home), [""; 0]);
}

#[test]
fn a_refused_window_is_asked_for_again_in_smaller_ones() {
    let Fake { home } = &with_accounting();
    home.write("slurm/sacct.fault", "MaxQueryTimeRange 50000");
    assert_eq!(runs_of_daemon(home), 10);
}

#[test]
fn a_database_that_is_down_or_hangs_costs_only_the_forecast() {
    let Fake { home } = &with_accounting();
    home.write("slurm/sacct.fault", "Hangs");
    assert_has(
        &home.run_line(WAITS).exits(1).stdout,
        &["later", "no history", "did not answer in time"],
    );
    home.write("slurm/sacct.fault", "Down");
    home.run_line("history --accounting")
        .refuses(3, &["Problem talking to the database"]);

    home.write("slurm/sacct.fault", "");
    runs_of_daemon(home);
    home.write("slurm/sacct.fault", "Down");
    assert_has(&home.run_line(WAITS).exits(1).stdout, &["likely in"]);
    let ran = home.run_line("history --accounting").exits(0);
    assert_has(
        &ran.stderr,
        &["could not be read to the end", "only the jobs from"],
    );
}

#[test]
fn the_config_narrows_what_is_asked_for_and_no_later_file_widens_it() {
    let Fake { home } = &with_accounting();
    home.write("slurmfrag.yaml", "accounting: own");
    home.run_line("history --accounting");
    let calls = take_calls(home);
    assert!(
        !calls.is_empty() && calls.iter().all(|call| call.contains("--user=")),
        "{calls:?}"
    );
    home.write("slurmfrag.yaml", "accounting: off");
    home.run_line(WAITS).exits(1);
    home.run_line("mine").exits(0);
    assert_eq!(take_calls(home), [""; 0]);
    home.write("slurmfrag.yaml", "accounting: some");
    home.run_line("mine")
        .refuses(2, &["`some` is not all, own or off"]);

    home.write("etc/slurmfrag/config.yaml", "accounting: own");
    let search = SearchPath {
        system: home.path().join("etc"),
        ..SearchPath::standard()
    };
    let config = search
        .load(Some(&home.write("wider.yaml", "accounting: all")))
        .unwrap();
    assert_eq!(config.accounting, AccountingScope::Own);
}

fn await_history(server: &Server) -> u16 {
    eventually("the history", || {
        Some(server.get("/accounting").status).filter(|status| *status != 503)
    })
}

#[test]
fn a_server_asks_once_for_all_its_clients() {
    let Fake { home } = &with_accounting();
    let server = Server::start(home.command(BINARY, &["serve"]));
    server.metrics_with("slurmfrag_up 1");
    assert_eq!(take_calls(home), [""; 0]);
    assert_eq!(await_history(&server), 200);
    assert!(!take_calls(home).is_empty());

    for _ in 0..2 {
        let client = Home::new();
        client.write(
            ".config/slurmfrag/config.yaml",
            format!("from: {}", server.url()),
        );
        assert_eq!(runs_of_daemon(&client), 10);
    }
    assert_eq!(take_calls(home), [""; 0]);
}

#[test]
fn a_server_keeps_a_history_to_itself_that_slurmdbd_hides_from_users() {
    let fake = with_accounting();
    set_private_data(&fake, "jobs");
    fake.home.write("slurm/admin_level.txt", "Administrator\n");
    let server = Server::start(fake.home.command(BINARY, &["serve"]));
    assert_eq!(await_history(&server), 404);
    assert_has(server.get("/accounting").text(), &["PrivateData"]);
}
