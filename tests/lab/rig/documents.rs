//! Picking the comparable parts out of `slurmfrag --json`.

use serde_json::{Value, json};

use crate::support::entries;

/// The row of `document` for the job `id`.
#[track_caller]
pub fn job<'a>(document: &'a Value, id: &str) -> &'a Value {
    let jobs = &document["jobs"];
    match entries(jobs).iter().find(|job| job["job"] == id) {
        Some(job) => job,
        None => panic!("no job {id} in {jobs:#}"),
    }
}

/// The figures of `document` that change only when the cluster does.
/// Times are left out, and so are the names that anonymizing replaces.
pub fn figures(document: &Value) -> Value {
    let mut partitions = Vec::new();
    for partition in entries(&document["partitions"]) {
        let summary = without_names(&partition["summary"]);
        partitions.push(json!([partition["name"], partition["queue"], summary]));
    }
    let node_keys = ["name", "state_normalized", "gpu", "cpu", "memory_mib"];
    let job_keys = ["job", "state", "count", "gpus", "cpus", "memory_mib"];
    json!({
        "summary": without_names(&document["summary"]),
        "queue": document["queue"],
        "partitions": partitions,
        "nodes": columns(&document["nodes"], &node_keys),
        "jobs": columns(&document["jobs"], &job_keys),
    })
}

/// `summary` without its culprits' job names and user names.
fn without_names(summary: &Value) -> Value {
    let mut summary = summary.clone();
    if let Some(culprits) = summary["culprits"].as_array_mut() {
        for culprit in culprits {
            culprit["name"] = Value::Null;
            culprit["user"] = Value::Null;
        }
    }
    summary
}

/// The values of `keys` in each entry of `list`.
fn columns(list: &Value, keys: &[&str]) -> Vec<Vec<Value>> {
    let mut rows = Vec::new();
    for entry in entries(list) {
        rows.push(keys.iter().map(|key| entry[key].clone()).collect());
    }
    rows
}
