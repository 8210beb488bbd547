//! The table of queries: one that runs only on some clusters, and asks a database that may be down.

use std::fs;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::{
    assert_has, eventually,
    fake::{Fake, Fault, Query},
    named,
    server::Server,
};

/// The small cluster with accounting, whose partitions admit the account `physics` alone. The
/// viewer's account is `optics`, below it.
pub fn cluster_with_accounts() -> Fake {
    let fake = Fake::new();
    let viewer = fake.home.run(&["--json"]).json()["viewer"]["user"].clone();
    let viewer = viewer.as_str().unwrap();
    fake.edit(
        Query::Config,
        "accounting_storage/none",
        "accounting_storage/slurmdbd",
    );
    fake.edit(
        Query::Partitions,
        "AllowAccounts=ALL",
        "AllowAccounts=physics",
    );
    let rows = format!("|root||\n|physics|root|\n|optics|physics|\n{viewer}|optics||urgent\n");
    let no_limits = format!("{}\n", "|".repeat(18));
    fake.answer(Query::Accounts, &rows.replace('\n', &no_limits));
    fake.answer(Query::Qos, &format!("urgent{}\n", "|".repeat(30)));
    fake.answer(Query::Usage, "Current Association Manager state\n");
    fake.answer(
        Query::DatabaseConfig,
        "SlurmDBD configuration:\nPrivateData = none\n",
    );
    fake
}

#[test]
fn accounts_are_not_asked_for_where_no_partition_goes_by_them() {
    let fake = Fake::new();
    fake.edit(
        Query::Config,
        "accounting_storage/none",
        "accounting_storage/slurmdbd",
    );
    let document = fake.home.run(&["--json"]).exits(0).json();
    assert_eq!(document["sources"]["accounts"], Value::Null);
    assert!(fake.calls(Query::Accounts).is_empty());
}

#[test]
fn accounts_are_a_source_and_come_back_from_a_capture() {
    let fake = cluster_with_accounts();
    fake.home.run(&["capture", "saved"]).exits(0);
    assert!(fake.home.path().join("saved/accounts.txt").exists());
    for arguments in [&["--json"][..], &["--from", "saved", "--json"]] {
        let ran = fake.home.run(arguments).exits(0);
        assert_eq!(ran.stderr, "");
        let document = ran.json();
        assert_eq!(document["sources"]["accounts"]["ok"], true);
        assert_eq!(
            document["viewer"]["accounts"],
            json!(["optics", "physics", "root"])
        );
        assert_eq!(document["viewer"]["qos"], json!(["urgent"]));
    }
}

#[test]
fn an_anonymized_capture_hides_the_accounts_and_keeps_the_access() {
    let fake = cluster_with_accounts();
    fake.home.run(&["capture", "--anonymize", "saved"]).exits(0);
    for file in fs::read_dir(fake.home.path().join("saved")).unwrap() {
        let text = fs::read_to_string(file.unwrap().path()).unwrap();
        for name in ["physics", "optics", "urgent"] {
            assert!(!text.contains(name), "{name} is in {text}");
        }
    }
    let document = fake.home.run(&["--from", "saved", "--json"]).json();
    let admitted = &named(&document["partitions"], "gpu")["accounts"]["only"][0];
    assert_eq!(&document["viewer"]["accounts"][1], admitted);
    assert!(admitted.is_string());
}

#[test]
fn a_capture_from_before_accounts_were_captured_gives_no_warning() {
    let fake = cluster_with_accounts();
    fake.home.run(&["capture", "saved"]).exits(0);
    fs::remove_file(fake.home.path().join("saved/accounts.txt")).unwrap();
    let ran = fake.home.run(&["--from", "saved", "--json"]).exits(0);
    assert_eq!(ran.stderr, "");
    assert_eq!(ran.json()["sources"]["accounts"], Value::Null);
}

#[test]
fn a_database_that_is_down_is_a_warning_live_and_in_a_capture() {
    let fake = cluster_with_accounts();
    fake.fail(Query::Accounts, Fault::Denied);
    let captured = fake.home.run(&["capture", "saved"]).exits(0);
    assert_has(&captured.stderr, &["accounts not captured"]);
    for arguments in [&["--json"][..], &["--from", "saved", "--json"]] {
        let ran = fake.home.run(arguments).exits(0);
        assert_has(&ran.stderr, &["warning: accounts unknown: sacctmgr: "]);
        assert_eq!(ran.json()["viewer"]["accounts"], Value::Null);
    }
}

#[test]
fn a_database_that_hangs_holds_up_no_poll_and_is_asked_once() {
    let fake = cluster_with_accounts();
    fake.fail(Query::Accounts, Fault::Hangs);
    let server = Server::start(fake.home.command(
        crate::support::BINARY,
        &["serve", "--interval", "1", "--timeout", "600"],
    ));
    eventually("further polls", || {
        (fake.calls(Query::Nodes).len() >= 4).then_some(())
    });
    assert_has(
        &server.metrics_with("slurmfrag_up 1"),
        &["slurmfrag_source_up{source=\"accounts\"} 0"],
    );
    assert_eq!(fake.calls(Query::Accounts).len(), 1);
    server.running.stop(Signal::TERM).exits(0);
}
