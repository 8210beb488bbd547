//! What only these tests need: a login node, and ways to compare documents.

mod login_node;

pub use login_node::LoginNode;
use serde_json::{Value, json};

/// The row of `document` for the job `id`.
#[track_caller]
pub fn job<'a>(document: &'a Value, id: &str) -> &'a Value {
    let jobs = &document["jobs"];
    jobs.as_array()
        .unwrap()
        .iter()
        .find(|job| job["job"] == id)
        .unwrap_or_else(|| panic!("no job {id} in {jobs:#}"))
}

/// All of a document's figures that hold still while the cluster does.
pub fn figures(document: &Value) -> Value {
    let pick = |list: &str, keys: &[&str]| -> Vec<Vec<Value>> {
        let entries = document[list].as_array().unwrap().iter();
        entries
            .map(|entry| keys.iter().map(|key| entry[key].clone()).collect())
            .collect()
    };
    let without_names = |summary: &Value| {
        let mut summary = summary.clone();
        for culprit in summary["culprits"].as_array_mut().into_iter().flatten() {
            (culprit["name"], culprit["user"]) = (Value::Null, Value::Null);
        }
        summary
    };
    let partitions = document["partitions"].as_array().unwrap().iter();
    let partitions =
        partitions.map(|one| json!([one["name"], one["queue"], without_names(&one["summary"])]));
    json!({
        "summary": without_names(&document["summary"]),
        "queue": document["queue"],
        "partitions": partitions.collect::<Vec<_>>(),
        "nodes": pick("nodes", &["name", "state_normalized", "gpu", "cpu", "memory_mib"]),
        "jobs": pick("jobs", &["job", "state", "count", "gpus", "cpus", "memory_mib"]),
    })
}
