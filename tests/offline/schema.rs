//! The JSON Schemas in `assets/` are current, and what slurmfrag prints conforms to them.

use std::fs;

use serde_json::Value;

use crate::{
    cluster::{BUSY, Cluster, on_small},
    history::python_log,
    support::{Home, in_project, keep_current},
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

fn has_type(value: &Value, name: &Value) -> bool {
    match name.as_str() {
        Some("null") => value.is_null(),
        Some("boolean") => value.is_boolean(),
        Some("integer") => value.is_i64() || value.is_u64(),
        Some("number") => value.is_number(),
        Some("string") => value.is_string(),
        Some("array") => value.is_array(),
        Some("object") => value.is_object(),
        _ => name
            .as_array()
            .unwrap()
            .iter()
            .any(|name| has_type(value, name)),
    }
}

/// Knows the keywords that our schema uses and fails on any other. A full validator would double the
/// crates that the tests build.
fn check(value: &Value, schema: &Value, root: &Value) -> Result<(), String> {
    let Some(keywords) = schema.as_object() else {
        return (schema == true)
            .then_some(())
            .ok_or_else(|| format!("{value} is not allowed"));
    };
    let (members, items) = (
        value.as_object().into_iter().flatten(),
        value.as_array().into_iter().flatten(),
    );
    for (keyword, rule) in keywords {
        let listed = || rule.as_array().unwrap().iter();
        let branches = || {
            listed()
                .filter(|branch| check(value, branch, root).is_ok())
                .count()
        };
        let each = |pairs: Vec<(&Value, &Value)>| {
            pairs
                .into_iter()
                .try_for_each(|(value, rule)| check(value, rule, root))
        };
        let is_described = |key: &str| schema["properties"].get(key).is_some();
        let holds = match keyword.as_str() {
            "$schema" | "$defs" | "title" | "description" | "default" | "format" => true,
            "$ref" => check(
                value,
                root.pointer(&rule.as_str().unwrap()[1..]).unwrap(),
                root,
            )
            .map(|()| true)?,
            "type" => has_type(value, rule),
            "const" => value == rule,
            "enum" => listed().any(|allowed| allowed == value),
            "anyOf" => branches() >= 1,
            "oneOf" => branches() == 1,
            "minimum" => value
                .as_f64()
                .is_none_or(|number| Some(number) >= rule.as_f64()),
            "maximum" => value
                .as_f64()
                .is_none_or(|number| Some(number) <= rule.as_f64()),
            "minItems" => !value.is_array() || Some(items.clone().count() as u64) >= rule.as_u64(),
            "maxItems" => !value.is_array() || Some(items.clone().count() as u64) <= rule.as_u64(),
            "required" => {
                !value.is_object() || listed().all(|key| value.get(key.as_str().unwrap()).is_some())
            }
            "items" => each(items.clone().map(|item| (item, rule)).collect()).map(|()| true)?,
            "prefixItems" => each(items.clone().zip(listed()).collect()).map(|()| true)?,
            "properties" => each(
                members
                    .clone()
                    .filter_map(|(key, member)| Some((member, rule.get(key)?)))
                    .collect(),
            )
            .map(|()| true)?,
            "additionalProperties" => {
                let others = members.clone().filter(|(key, _)| !is_described(key));
                each(others.map(|(_, member)| (member, rule)).collect()).map(|()| true)?
            }
            other => panic!("teach this test the keyword {other}"),
        };
        if !holds {
            return Err(format!("{value} breaks {keyword}: {rule}"));
        }
    }
    Ok(())
}

#[test]
fn documents_of_every_kind_conform_and_a_wrong_one_does_not() {
    let (home, schema) = (Home::new(), schema_of("document"));
    home.write("python.json", python_log("2026-06-01T10:00:00"));
    let odd = Cluster::one(&format!("{BUSY} Gres=gpu:2,fpga:1"))
        .with_jobs(&["HetJobID=1|HetJobOffset=0|TimeLimit=UNLIMITED", "NumCPUs=x"])
        .configured("gres_patterns: {fpga: {}}");
    let mut documents = [
        serde_json::from_slice(
            &fs::read(in_project("tests/fixtures/version-1/document.json")).unwrap(),
        )
        .unwrap(),
        on_small(&home, &["--json"]).json(),
        on_small(&home, &["--json", "-p", "gpu-short"]).json(),
        home.run(&["--json", "--demo"]).json(),
        home.run(&["--json", "--from", "python.json"]).json(),
        odd.document(),
    ];
    for document in &mut documents {
        assert_eq!(check(document, &schema, &schema), Ok(()));
        document["nodes"][0]["gpu"]["usable"] = "7".into();
        assert!(check(document, &schema, &schema).is_err());
    }
}

fn schema_of(name: &str) -> Value {
    slurmfrag::document::schemas().remove(name).unwrap()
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
        assert_eq!(check(&json, &schema, &schema), Ok(()), "{command:?}");
        for key in json.as_object().unwrap().keys() {
            let mut incomplete = json.clone();
            incomplete.as_object_mut().unwrap().remove(key);
            assert!(check(&incomplete, &schema, &schema).is_err(), "{key}");
        }
    }
}
