//! `slurmfrag capture`, and the captures of real releases.

use std::fs;

use serde_json::{Value, json};

use crate::{
    cluster::{Cluster, copy_small, on_small},
    support::{
        Home, assert_has, classes,
        fake::{Fake, Fault, Query},
        in_project, named, text_of_folder, words,
    },
};

/// The folders in tests/fixtures that hold a capture of the small cluster.
const RELEASES: [&str; 4] = [
    "slurm-22.05",
    "slurm-22.05-accounting",
    "slurm-26.05",
    "version-1/capture",
];

/// The document of one of `RELEASES`, which must open without a warning.
#[track_caller]
fn document_of(release: &str) -> Value {
    let dir = in_project("tests/fixtures").join(release);
    let ran = Home::new().run(&["--from", dir.to_str().unwrap(), "--json"]);
    assert_eq!(ran.stderr, "", "{release}");
    ran.exits(0).json()
}

#[test]
fn every_recorded_release_gives_the_small_clusters_classes() {
    for release in RELEASES {
        let document = document_of(release);
        let gpus = classes(&document["summary"]["gpu"]);
        assert_eq!(gpus, [60, 27, 14, 11, 8], "{release}");
        for (partition, resource, expected) in [
            ("gpu", "gpu", [48, 22, 7, 11, 8]),
            ("gpu-short", "cpu", [704, 280, 184, 112, 128]),
            ("small-gpu", "gpu", [12, 5, 7, 0, 0]),
            ("cpu", "cpu", [320, 112, 142, 0, 66]),
        ] {
            let summary = &named(&document["partitions"], partition)["summary"];
            let found = classes(&summary[resource]);
            assert_eq!(found, expected, "{release} {partition}");
        }
    }
}

#[test]
fn every_recorded_release_gives_the_small_clusters_queue() {
    for release in RELEASES {
        let document = document_of(release);
        let queue = &named(&document["partitions"], "gpu")["queue"];
        assert_eq!(queue["running_jobs"], 5, "{release}");
        assert_eq!(queue["pending_jobs"], 23, "{release}");
        assert_eq!(
            queue["pending_resources"],
            json!({"gpus": 136, "cpus": 224, "memory_gb": 2280}),
            "{release}"
        );
    }
}

#[test]
fn every_recorded_release_gives_the_small_clusters_culprits() {
    for release in RELEASES {
        let culprits = &document_of(release)["summary"]["culprits"];
        for (index, job, gpus, cause) in [(0, "3", 6.0, "cpu"), (1, "2", 5.0, "memory")] {
            assert_eq!(culprits[index]["job"], job, "{release}");
            assert_eq!(culprits[index]["stranded_gpus"], json!(gpus), "{release}");
            assert_eq!(culprits[index]["stranded_by"], cause, "{release}");
        }
    }
}

#[test]
fn a_capture_gives_back_what_was_live() {
    let fake = Fake::new();
    fake.edit(Query::Queue, "pretrain", "a|b\r\n\x1b[31m");
    fake.home.run(&["capture", "saved"]).exits(0);
    let live = fake.home.document();
    let saved = fake.home.json(&["--from", "saved"]);
    for key in words("summary queue nodes partitions jobs reservations settings viewer") {
        assert!(!live[key].is_null(), "{key}");
        assert_eq!(saved[key], live[key], "{key}");
    }
}

#[test]
fn a_command_that_failed_is_missing_from_the_capture_with_its_cause() {
    let fake = Fake::new();
    fake.fail(Query::Queue, Fault::Denied);
    let ran = fake.home.run(&["capture", "saved"]).exits(0);
    assert_has(&ran.stderr, &["queue not captured"]);

    let document = fake.home.json(&["--from", "saved"]);
    assert_eq!(document["jobs"], Value::Null);
    assert_eq!(
        document["sources"]["queue"]["error"],
        "squeue: Access/permission denied"
    );
}

/// The small cluster with a name wherever Slurm's output can hold one, captured twice:
/// `direct` is anonymized as it is captured, and `later` is made from a plain capture.
fn anonymized_captures() -> Fake {
    let fake = Fake::new();
    for (query, old, new) in [
        (Query::Queue, "games\x1f(null)", "zelda\x1fhyrule"),
        (Query::Queue, "pretrain", "triforce\nquest"),
        (
            Query::Nodes,
            "bad DIMM [root@",
            "ask zelda, of hyrule. [impa@",
        ),
        (
            Query::Nodes,
            "NodeName=cpu-02",
            "   Comment=lent to midna\nNodeName=cpu-02",
        ),
        (
            Query::Partitions,
            "AllowGroups=ALL AllowAccounts=ALL",
            "AllowGroups=sheikah AllowAccounts=hyrule,gerudo",
        ),
        (Query::Reservations, "Users=root", "Users=zelda,-ganon"),
        (
            Query::Sdiag,
            "\troot            (       0)",
            "\tnavi            (    4321)",
        ),
        (
            Query::Config,
            "SlurmUser               = ",
            "SlurmUser               = rauru",
        ),
    ] {
        fake.edit(query, old, new);
    }
    let home = &fake.home;
    home.run_line("capture --anonymize direct").exits(0);
    home.run_line("capture plain").exits(0);
    home.run_line("--from plain capture --anonymize later")
        .exits(0);
    fake
}

#[test]
fn an_anonymized_capture_has_none_of_the_names() {
    let home = anonymized_captures().home;
    let names =
        words("zelda hyrule triforce quest impa midna sheikah gerudo ganon navi rauru dataloader");
    for dir in ["direct", "later"] {
        let text = text_of_folder(&home.path().join(dir));
        for word in text.split(|c: char| !c.is_alphabetic()) {
            assert!(!names.contains(&word), "{word} is in {dir}");
        }
    }
}

#[test]
fn an_anonymized_capture_has_the_live_figures() {
    let home = anonymized_captures().home;
    let live = home.document();
    for dir in ["direct", "later"] {
        let saved = home.json(&["--from", dir]);
        assert_eq!(saved["anonymized"], true);
        assert_eq!(saved["queue"], live["queue"]);
        for key in words("gpu cpu memory_mib fragmentation nodes_by_state") {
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
    let report = home.run(&["--from", "saved"]).exits(0);
    assert_has(&report.stdout, &["demo (simulated)"]);
}

#[test]
fn a_capture_whose_line_ends_became_crlf_still_opens() {
    let home = Home::new();
    copy_small(&home, |text| text.replace('\n', "\r\n"));
    let original = on_small(&home, &["--json"]).json();
    assert_eq!(home.json(&["--from", "capture"]), original);
}

#[test]
fn a_broken_optional_file_is_a_warning() {
    let cluster = Cluster::one("").with("sdiag.txt", "oops\n");
    let ran = cluster.run(&["--json"]).exits(0);
    assert_has(&ran.stderr, &["sdiag.txt: it is not the output of sdiag"]);
}

#[test]
fn a_capture_of_a_newer_format_is_refused() {
    let cluster = Cluster::one("").with("manifest.json", r#"{"format_version": 2}"#);
    cluster
        .run(&[])
        .refuses(2, &["version 2", "upgrade slurmfrag"]);
}
