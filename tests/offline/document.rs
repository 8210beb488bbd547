//! The document reads back as it was written, now and in every later release.

use std::fs;

use serde_json::{Value, json};

use crate::{
    cluster::{BUSY, Cluster, on_small, small},
    support::{Home, classes, in_project},
};

fn frozen(name: &str) -> String {
    in_project("tests/fixtures/version-1")
        .join(name)
        .to_str()
        .unwrap()
        .into()
}

#[test]
fn a_document_read_back_gives_the_same_document_and_reports() {
    let home = Home::new();
    home.run(&["--demo", "capture", "demo"]).exits(0);
    for source in [
        &small(""),
        &small("nodes.txt"),
        in_project("tests/fixtures/slurm-26.05").to_str().unwrap(),
        "demo",
    ] {
        let written = home.run(&["--from", source, "--json"]).exits(0);
        home.write("saved.json", &written.stdout);
        for command in [&["--json"][..], &[], &["free"], &["jobs", "--by", "user"]] {
            let [first, again] = [source, "saved.json"]
                .map(|from| home.run(&[&["--from", from], command].concat()).stdout);
            assert_eq!(again, first, "{source} {command:?}");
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
        assert_eq!(
            home.run(&["--from", "saved.json", "--json"]).stdout,
            written,
            "{partition}"
        );
        home.run(&["--from", "saved.json", "-p", "small-gpu"])
            .refuses(2, &["holds only the partition", "`small-gpu`"]);
    }
}

#[test]
fn a_document_carries_the_sites_rules_to_a_reader_without_them() {
    let cluster = Cluster::one(&format!(
        "CPUAlloc=56 {BUSY} Gres=dcu:4,fpga:2 GresUsed=dcu:1,fpga:0"
    ))
    .configured(
        "stranded: {cores_per_gpu: 4}\ngres_patterns: {gpu: {pattern: 'dcu:(\\d+)'}, fpga: {}}",
    );
    let reader = Home::new();
    reader.write("saved.json", cluster.document().to_string());
    let summary = || reader.run(&["--from", "saved.json", "--json"]).json()["summary"].take();
    assert_eq!(
        [&summary()["gpu"], &summary()["fpga"]].map(classes),
        [[4, 1, 2, 1, 0], [2, 0, 2, 0, 0]]
    );
    reader.write("slurmfrag.yaml", "stranded: {cores_per_gpu: 8}");
    assert_eq!(classes(&summary()["gpu"]), [4, 1, 1, 2, 0]);
}

#[test]
fn a_reader_derives_the_figures_again_and_ignores_keys_that_it_does_not_know() {
    let home = Home::new();
    let mut document = on_small(&home, &["--json"]).json();
    document["summary"]["gpu"]["usable"] = 999.into();
    document["novelty"] = json!({"a": [1]});
    document["nodes"][0]["observed"]["novelty"] = true.into();
    document["sources"]["licenses"] = json!({"ok": true});
    home.write(
        "saved.json",
        format!("\u{feff}{document:#}").replace('\n', "\r\n"),
    );
    assert_eq!(
        home.run(&["--from", "saved.json", "--json"])
            .exits(0)
            .json()["summary"]["gpu"]["usable"],
        14
    );
}

#[test]
fn the_timestamp_has_the_clusters_offset() {
    let cluster = Cluster::one("").with(
        "manifest.json",
        r#"{"time": "2026-06-01T12:00:00Z", "utc_offset_seconds": 19800}"#,
    );
    assert_eq!(cluster.document()["timestamp"], "2026-06-01T17:30:00+05:30");
}

/// Every key of `old` is in `new`, with a value of the same type.
fn assert_keeps_keys(new: &Value, old: &Value, place: &str) {
    assert_eq!(
        std::mem::discriminant(new),
        std::mem::discriminant(old),
        "{place}"
    );
    match old {
        Value::Object(old) => old
            .iter()
            .for_each(|(key, old)| assert_keeps_keys(&new[key], old, key)),
        Value::Array(old) => old
            .iter()
            .enumerate()
            .for_each(|(index, old)| assert_keeps_keys(&new[index], old, place)),
        _ => {}
    }
}

#[test]
fn the_version_1_document_opens_and_none_of_its_keys_is_gone() {
    let document = Home::new()
        .run(&["--from", &frozen("document.json"), "--json"])
        .exits(0)
        .json();
    assert_eq!(classes(&document["summary"]["gpu"]), [48, 22, 7, 11, 8]);
    assert_eq!(
        document["queue"]["pending_resources"],
        json!({"gpus": 136, "cpus": 224, "memory_gb": 2280})
    );
    let old = serde_json::from_slice(&fs::read(frozen("document.json")).unwrap()).unwrap();
    assert_keeps_keys(&document, &old, "the top");
}

#[test]
fn the_version_1_log_opens() {
    let history = Home::new()
        .run(&["history", &frozen("log"), "--json"])
        .exits(0)
        .json();
    assert_eq!(
        [
            &history["snapshots"],
            &history["stranding_jobs"][0]["gpu_hours"]
        ],
        [&json!(3), &json!(0.01)]
    );
    assert_eq!(classes(&history["series"][2]["gpu"]), [60, 27, 14, 11, 8]);
}

#[test]
fn a_newer_version_gets_a_clear_message_whatever_its_shape() {
    let home = Home::new();
    let same_shape = on_small(&home, &["--json"])
        .stdout
        .replace("\"schema_version\": 1", "\"schema_version\": 2");
    for newer in [&same_shape, r#"{"nodes": 7, "schema_version": 2}"#] {
        home.write("newer.json", newer);
        home.run(&["--from", "newer.json"])
            .refuses(2, &["newer.json", "version 2", "upgrade slurmfrag"]);
    }
}
