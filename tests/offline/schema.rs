//! The JSON Schemas in `assets/` are current, and what slurmfrag prints conforms to them.

use serde_json::Value;

use crate::{
    cluster::{BUSY, Cluster, on_small},
    history::python_log,
    support::{Home, in_project, keep_current, read_json},
    validator::validate,
};

#[test]
fn the_published_schemas_are_current() {
    for (name, schema) in slurmfrag::document::schemas() {
        keep_current(
            &format!("assets/{name}.schema.json"),
            &format!("{schema:#}\n"),
        );
    }
}

fn schema_of(name: &str) -> Value {
    slurmfrag::document::schemas().remove(name).unwrap()
}

fn documents_of_every_kind() -> Vec<Value> {
    let home = Home::new();
    home.write("python.json", python_log("2026-06-01T10:00:00"));
    let odd = Cluster::one(&format!("{BUSY} Gres=gpu:2,fpga:1"))
        .with_jobs(&["HetJobID=1|HetJobOffset=0|TimeLimit=UNLIMITED", "NumCPUs=x"])
        .configured("gres_patterns: {fpga: {}}");
    vec![
        read_json(in_project("tests/fixtures/version-1/document.json")),
        on_small(&home, &["--json"]).json(),
        on_small(&home, &["--json", "-p", "gpu-short"]).json(),
        home.json(&["--demo"]),
        home.json(&["--from", "python.json"]),
        odd.document(),
    ]
}

#[test]
fn documents_of_every_kind_conform_and_a_wrong_one_does_not() {
    let schema = schema_of("document");
    for mut document in documents_of_every_kind() {
        assert_eq!(validate(&document, &schema), Ok(()));
        document["nodes"][0]["gpu"]["usable"] = "7".into();
        assert!(validate(&document, &schema).is_err());
    }
}

#[test]
fn each_commands_json_conforms_and_has_no_key_that_may_be_missing() {
    let home = Home::new();
    let commands: [&[&str]; 4] = [
        &["free"],
        &["jobs"],
        &["jobs", "--by", "account"],
        &["history"],
    ];
    for command in commands {
        let schema = schema_of(command[0]);
        let json = home.run(&[command, &["--json", "--demo"]].concat()).json();
        assert_eq!(validate(&json, &schema), Ok(()), "{command:?}");
        for key in json.as_object().unwrap().keys() {
            let mut incomplete = json.clone();
            incomplete.as_object_mut().unwrap().remove(key);
            assert!(validate(&incomplete, &schema).is_err(), "{key}");
        }
    }
}
