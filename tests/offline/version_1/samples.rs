//! The export, log, capture and config of 1.0.0 open whole.

use std::{fs, path::Path};

use flate2::read::GzDecoder;
use serde_json::{Value, json};

use super::frozen;
use crate::support::{Home, classes, entries, named, read_json};

/// Adds to `changes` the path of every value of `old` that `new` lacks or has otherwise.
fn compare(old: &Value, new: Option<&Value>, path: &str, changes: &mut Vec<String>) {
    match (old, new) {
        (Value::Object(members), Some(new @ Value::Object(_))) => {
            for (key, member) in members {
                compare(member, new.get(key), &format!("{path}.{key}"), changes);
            }
        }
        (Value::Array(items), Some(Value::Array(new))) if new.len() == items.len() => {
            for (index, item) in items.iter().enumerate() {
                compare(item, new.get(index), &format!("{path}[{index}]"), changes);
            }
        }
        (Value::Number(old), Some(new)) if old.as_f64() == new.as_f64() => {}
        _ if new == Some(old) => {}
        _ => changes.push(format!("{path}: {old} became {new:?}")),
    }
}

/// Checks that the document at `path`, which holds `old`, reads back with every value as it was.
#[track_caller]
fn assert_opens_whole(path: &Path, mut old: Value) {
    let ran = Home::new().run(&["--from", path.to_str().unwrap(), "--json"]);
    assert_eq!(ran.stderr, "");
    // These two keys describe the writing of the file, and not the cluster.
    for key in ["generator", "log_interval_seconds"] {
        old.as_object_mut().unwrap().remove(key);
    }
    let mut changes = Vec::new();
    compare(&old, Some(&ran.exits(0).json()), "", &mut changes);
    assert!(changes.is_empty(), "{}: {changes:#?}", path.display());
}

#[test]
fn the_export_reads_back_with_every_value() {
    let path = frozen("document.json");
    assert_opens_whole(path.as_ref(), read_json(&path));
}

#[test]
fn each_file_of_the_log_reads_back_with_every_value() {
    let files: Vec<_> = fs::read_dir(frozen("log")).unwrap().collect();
    assert_eq!(files.len(), 3);
    for file in files {
        let path = file.unwrap().path();
        let unpacked = GzDecoder::new(fs::File::open(&path).unwrap());
        assert_opens_whole(&path, serde_json::from_reader(unpacked).unwrap());
    }
}

#[test]
fn history_sums_up_the_whole_log() {
    let history = Home::new().json(&["history", &frozen("log")]);
    assert_eq!(history["snapshots"], 3);
    assert_eq!(history["skipped_files"], json!([]));
    assert_eq!(history["stranding_jobs"][0]["gpu_hours"], 0.01);
    assert_eq!(classes(&history["series"][2]["gpu"]), [60, 27, 14, 11, 8]);
}

#[test]
fn every_record_of_the_capture_is_read() {
    let ran = Home::new().run(&["--from", &frozen("capture"), "--json"]);
    assert_eq!(ran.stderr, "");
    let document = ran.exits(0).json();
    for (key, file) in [
        ("nodes", "nodes"),
        ("jobs", "queue"),
        ("partitions", "partitions"),
        ("reservations", "reservations"),
    ] {
        let text = fs::read_to_string(frozen(&format!("capture/{file}.txt"))).unwrap();
        assert_eq!(entries(&document[key]).len(), text.lines().count(), "{key}");
    }
    for (query, status) in document["sources"].as_object().unwrap() {
        assert_eq!(status["ok"], true, "{query}");
    }
    assert!(document["settings"].is_object() && document["scheduler"].is_object());
}

#[test]
fn the_example_config_applies_without_a_notice() {
    let (capture, config) = (frozen("capture"), frozen("config.yaml"));
    let ran = Home::new().run(&["--config", &config, "--from", &capture, "--json"]);
    assert_eq!(ran.stderr, "");
    let document = ran.exits(0).json();
    let summary = &named(&document["partitions"], "gpu")["summary"];
    assert_eq!(classes(&summary["gpu"]), [48, 22, 7, 11, 8]);
    assert_eq!(classes(&summary["fpga"]), [0; 5]);
}
