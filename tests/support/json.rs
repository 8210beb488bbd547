//! Picking values out of slurmfrag's JSON output.

use std::{fs, path::Path};

use jiff::Timestamp;
use serde_json::Value;

/// The total, used, usable, stranded and unavailable amounts of one resource, in that order.
#[track_caller]
pub fn classes(resource: &Value) -> [u64; 5] {
    ["total", "used", "usable", "stranded", "unavailable"].map(|class| {
        resource[class]
            .as_u64()
            .unwrap_or_else(|| panic!("no {class} in {resource}"))
    })
}

/// The entries of `list`. Fails if it is not a list.
#[track_caller]
pub fn entries(list: &Value) -> &[Value] {
    match list {
        Value::Array(entries) => entries,
        other => panic!("{other} is not a list"),
    }
}

/// The entry of `list` that has this `name`.
#[track_caller]
pub fn named<'a>(list: &'a Value, name: &str) -> &'a Value {
    match entries(list).iter().find(|entry| entry["name"] == name) {
        Some(entry) => entry,
        None => panic!("no {name} in {list}"),
    }
}

/// A time such as `"2026-12-25T05:43:18+00:00"`, in seconds since 1970.
#[track_caller]
pub fn epoch(time: &Value) -> i64 {
    let timestamp: Timestamp = time.as_str().unwrap().parse().unwrap();
    timestamp.as_second()
}

/// The contents of a JSON file.
#[track_caller]
pub fn read_json(path: impl AsRef<Path>) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}
