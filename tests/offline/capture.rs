//! `slurmfrag capture`, and the captures of real releases.

use std::fs;

use serde_json::{Value, json};

use crate::{
    cluster::{Cluster, small},
    support::{
        Home, assert_has, classes,
        fake::{Fake, Fault, Query},
        in_project, named,
    },
};

#[test]
fn every_recorded_release_gives_the_small_clusters_figures() {
    for release in [
        "slurm-22.05",
        "slurm-22.05-accounting",
        "slurm-26.05",
        "version-1/capture",
    ] {
        let dir = in_project("tests/fixtures").join(release);
        let ran = Home::new()
            .run(&["--from", dir.to_str().unwrap(), "--json"])
            .exits(0);
        assert_eq!(ran.stderr, "", "{release}");
        let document = ran.json();
        assert_eq!(
            classes(&document["summary"]["gpu"]),
            [60, 27, 14, 11, 8],
            "{release}"
        );
        for (partition, resource, figures) in [
            ("gpu", "gpu", [48, 22, 7, 11, 8]),
            ("gpu-short", "cpu", [704, 280, 184, 112, 128]),
            ("small-gpu", "gpu", [12, 5, 7, 0, 0]),
            ("cpu", "cpu", [320, 112, 142, 0, 66]),
        ] {
            let summary = &named(&document["partitions"], partition)["summary"];
            assert_eq!(
                classes(&summary[resource]),
                figures,
                "{release} {partition}"
            );
        }
        let queue = &named(&document["partitions"], "gpu")["queue"];
        assert_eq!(
            [&queue["running_jobs"], &queue["pending_jobs"]],
            [5, 23],
            "{release}"
        );
        assert_eq!(
            queue["pending_resources"],
            json!({"gpus": 136, "cpus": 224, "memory_gb": 2280}),
            "{release}"
        );
        let culprit = |index: usize| {
            ["job", "stranded_gpus", "stranded_by"]
                .map(|key| &document["summary"]["culprits"][index][key])
        };
        assert_eq!(
            json!([culprit(0), culprit(1)]),
            json!([["3", 6.0, "cpu"], ["2", 5.0, "memory"]]),
            "{release}"
        );
    }
}

#[test]
fn a_capture_gives_back_what_was_live() {
    let fake = Fake::new();
    fake.edit(Query::Queue, "pretrain", "a|b\r\n\x1b[31m");
    fake.home.run(&["capture", "saved"]).exits(0);
    let (live, saved) = (
        fake.home.run(&["--json"]).json(),
        fake.home.run(&["--from", "saved", "--json"]).json(),
    );
    for key in [
        "summary",
        "queue",
        "nodes",
        "partitions",
        "jobs",
        "reservations",
        "settings",
        "viewer",
    ] {
        assert!(!live[key].is_null());
        assert_eq!(saved[key], live[key], "{key}");
    }
}

#[test]
fn a_command_that_failed_is_missing_from_the_capture_with_its_cause() {
    let fake = Fake::new();
    fake.fail(Query::Queue, Fault::Denied);
    assert_has(
        &fake.home.run(&["capture", "saved"]).exits(0).stderr,
        &["queue not captured"],
    );
    let document = fake
        .home
        .run(&["--from", "saved", "--json"])
        .exits(0)
        .json();
    assert_eq!(
        (&document["jobs"], &document["sources"]["queue"]["error"]),
        (&Value::Null, &json!("squeue: Access/permission denied"))
    );
}

#[test]
fn an_anonymized_capture_has_the_figures_and_none_of_the_names() {
    let fake = Fake::new();
    fake.edit(Query::Queue, "games\x1f(null)", "zelda\x1fhyrule");
    fake.edit(Query::Queue, "pretrain", "triforce\nquest");
    fake.edit(
        Query::Nodes,
        "bad DIMM [root@",
        "ask zelda, of hyrule. [impa@",
    );
    fake.edit(
        Query::Nodes,
        "NodeName=cpu-02",
        "   Comment=lent to midna\nNodeName=cpu-02",
    );
    fake.edit(
        Query::Partitions,
        "AllowGroups=ALL AllowAccounts=ALL",
        "AllowGroups=sheikah AllowAccounts=hyrule,gerudo",
    );
    fake.edit(Query::Reservations, "Users=root", "Users=zelda,-ganon");
    fake.edit(
        Query::Sdiag,
        "\troot            (       0)",
        "\tnavi            (    4321)",
    );
    fake.edit(
        Query::Config,
        "SlurmUser               = ",
        "SlurmUser               = rauru",
    );
    fake.home
        .run(&["capture", "--anonymize", "report"])
        .exits(0);
    fake.home.run(&["capture", "raw"]).exits(0);
    fake.home
        .run(&["--from", "raw", "capture", "--anonymize", "later"])
        .exits(0);
    let live = fake.home.run(&["--json"]).json();
    for dir in ["report", "later"] {
        let files = fs::read_dir(fake.home.path().join(dir)).unwrap();
        let all: String = files
            .map(|file| fs::read_to_string(file.unwrap().path()).unwrap())
            .collect();
        for name in
            "zelda hyrule triforce quest impa midna sheikah gerudo ganon navi rauru dataloader"
                .split(' ')
        {
            assert!(
                !all.split(|c: char| !c.is_alphabetic())
                    .any(|word| word == name),
                "{name} is in {dir}"
            );
        }
        let saved = fake.home.run(&["--from", dir, "--json"]).exits(0).json();
        assert_eq!(
            (&saved["anonymized"], &saved["queue"]),
            (&json!(true), &live["queue"])
        );
        for key in [
            "gpu",
            "cpu",
            "memory_mib",
            "fragmentation",
            "nodes_by_state",
        ] {
            assert_eq!(saved["summary"][key], live["summary"][key], "{key}");
        }
    }
}

#[test]
fn a_capture_never_goes_into_a_folder_that_has_files() {
    let home = Home::new();
    let precious = home.write("mine/nodes.txt", "precious");
    home.run(&["--demo", "capture", "mine"])
        .refuses(2, &["mine is not empty"]);
    assert_eq!(fs::read_to_string(precious).unwrap(), "precious");
}

#[test]
fn a_capture_of_the_demo_stays_labelled() {
    let home = Home::new();
    home.run(&["--demo", "capture", "saved"]).exits(0);
    assert_has(
        &home.run(&["--from", "saved"]).exits(0).stdout,
        &["demo (simulated)"],
    );
}

#[test]
fn a_capture_whose_line_ends_became_crlf_still_opens() {
    let home = Home::new();
    for file in fs::read_dir(small("")).unwrap().map(Result::unwrap) {
        let text = fs::read_to_string(file.path())
            .unwrap()
            .replace('\n', "\r\n");
        home.write(&format!("mailed/{}", file.file_name().display()), text);
    }
    assert_eq!(
        home.run(&["--from", "mailed", "--json"]).json(),
        home.run(&["--from", &small(""), "--json"]).json()
    );
}

#[test]
fn a_broken_optional_file_is_a_warning_and_a_newer_capture_an_error() {
    let cluster = Cluster::one("").with("sdiag.txt", "oops\n");
    assert_has(
        &cluster.run(&["--json"]).exits(0).stderr,
        &["sdiag.txt: it is not the output of sdiag"],
    );
    cluster
        .with("manifest.json", r#"{"format_version": 2}"#)
        .run(&[])
        .refuses(2, &["version 2", "upgrade slurmfrag"]);
}
