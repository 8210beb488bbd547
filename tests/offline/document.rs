//! The document reads back as it was written.

use serde_json::json;

use crate::{
    cluster::{BUSY, Cluster, on_small, small},
    support::{Home, classes, in_project, words},
};

#[test]
fn a_document_read_back_gives_the_same_document_and_reports() {
    let home = Home::new();
    home.run(&["--demo", "capture", "demo"]).exits(0);
    let output = |source: &str, command: &str| {
        let arguments = [vec!["--from", source], words(command)].concat();
        home.run(&arguments).stdout
    };
    for source in [
        &small(""),
        &small("nodes.txt"),
        in_project("tests/fixtures/slurm-26.05").to_str().unwrap(),
        "demo",
    ] {
        let written = home.run(&["--from", source, "--json"]).exits(0);
        home.write("saved.json", &written.stdout);
        for command in ["--json", "", "free", "jobs --by user"] {
            let original = output(source, command);
            let read_back = output("saved.json", command);
            assert_eq!(read_back, original, "{source} {command}");
        }
    }
}

#[test]
fn one_partitions_document_opens_as_that_partition_alone() {
    let home = Home::new();
    // The jobs on the nodes of `gpu-short` are all another partition's.
    for partition in ["gpu", "gpu-short", "cpu", "closed"] {
        let written = on_small(&home, &["-p", partition, "--json"]).stdout;
        home.write("saved.json", &written);
        let read_back = home.run(&["--from", "saved.json", "--json"]).stdout;
        assert_eq!(read_back, written, "{partition}");
        home.run(&["--from", "saved.json", "-p", "small-gpu"])
            .refuses(2, &["holds only the partition", "`small-gpu`"]);
    }
}

#[test]
fn a_document_carries_the_sites_rules_to_a_reader_without_them() {
    let keys = format!("CPUAlloc=56 {BUSY} Gres=dcu:4,fpga:2 GresUsed=dcu:1,fpga:0");
    let sites_rules = "stranded: {cores_per_gpu: 4}\n\
        gres_patterns: {gpu: {pattern: 'dcu:(\\d+)'}, fpga: {}}";
    let document = Cluster::one(&keys).configured(sites_rules).document();

    let reader = Home::new();
    reader.write("saved.json", document.to_string());
    let summary = &reader.json(&["--from", "saved.json"])["summary"];
    assert_eq!(classes(&summary["gpu"]), [4, 1, 2, 1, 0]);
    assert_eq!(classes(&summary["fpga"]), [2, 0, 2, 0, 0]);

    // The reader's own threshold wins over the document's.
    reader.write("slurmfrag.yaml", "stranded: {cores_per_gpu: 8}");
    let summary = &reader.json(&["--from", "saved.json"])["summary"];
    assert_eq!(classes(&summary["gpu"]), [4, 1, 1, 2, 0]);
}

#[test]
fn a_reader_derives_the_figures_again_and_ignores_keys_that_it_does_not_know() {
    let home = Home::new();
    let mut document = on_small(&home, &["--json"]).json();
    document["summary"]["gpu"]["usable"] = 999.into();
    document["novelty"] = json!({"a": [1]});
    document["nodes"][0]["observed"]["novelty"] = true.into();
    document["sources"]["licenses"] = json!({"ok": true});
    let saved_on_windows = format!("\u{feff}{document:#}").replace('\n', "\r\n");
    home.write("saved.json", saved_on_windows);

    let read_back = home.json(&["--from", "saved.json"]);
    assert_eq!(read_back["summary"]["gpu"]["usable"], 14);
}

#[test]
fn the_timestamp_has_the_clusters_offset() {
    let manifest = r#"{"time": "2026-06-01T12:00:00Z", "utc_offset_seconds": 19800}"#;
    let cluster = Cluster::one("").with("manifest.json", manifest);
    assert_eq!(cluster.document()["timestamp"], "2026-06-01T17:30:00+05:30");
}

#[test]
fn a_newer_version_gets_a_clear_message_whatever_its_shape() {
    let home = Home::new();
    let current = on_small(&home, &["--json"]).stdout;
    let same_shape = current.replace("\"schema_version\": 1", "\"schema_version\": 2");
    let other_shape = r#"{"nodes": 7, "schema_version": 2}"#;
    for newer in [&same_shape, other_shape] {
        home.write("newer.json", newer);
        home.run(&["--from", "newer.json"])
            .refuses(2, &["newer.json", "version 2", "upgrade slurmfrag"]);
    }
}
