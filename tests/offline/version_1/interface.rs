//! Every command, flag, config key, JSON key, metric and route of 1.0.0 is still there.

use std::{collections::BTreeSet, fs};

use clap::{Parser, error::ErrorKind};
use serde_json::Value;
use slurmfrag::{
    cli::Args,
    config::{Config, SearchPath},
};

use super::frozen;
use crate::{
    cluster::{copy_small, on_small},
    support::{BINARY, Home, entries, read_json, server::Server, words},
};

/// The lines of a frozen list, without its comments.
fn listed(name: &str) -> Vec<String> {
    let text = fs::read_to_string(frozen(&format!("interface/{name}"))).unwrap();
    let lines = text.lines().filter(|line| !line.starts_with('#'));
    let lines: Vec<String> = lines.map(String::from).collect();
    assert!(!lines.is_empty(), "{name}");
    lines
}

#[track_caller]
fn assert_accepted(line: &str) {
    if let Err(error) = Args::try_parse_from(words(&format!("slurmfrag {line}"))) {
        assert_eq!(error.kind(), ErrorKind::DisplayVersion, "{line}: {error}");
    }
}

#[test]
fn every_command_and_flag_is_accepted() {
    let global_flags = listed("global-flags.txt");
    for line in listed("command-lines.txt") {
        assert_accepted(&line);
        for flag in &global_flags {
            assert_accepted(&format!("{flag} {line}"));
            assert_accepted(&format!("{line} {flag}"));
        }
    }
}

/// Turns `a.b: 1` into YAML in which `b` is nested under `a`.
fn nested(line: &str) -> String {
    let (path, value) = line.split_once(": ").unwrap();
    let mut yaml = String::new();
    for (depth, key) in path.split('.').enumerate() {
        yaml += &format!("\n{}{key}:", "  ".repeat(depth));
    }
    format!("{yaml} {value}\n")
}

#[test]
fn every_config_key_is_accepted_and_has_an_effect() {
    let home = Home::new();
    let search = SearchPath {
        system: home.path().into(),
        ..SearchPath::standard()
    };
    let defaults = format!("{:?}", Config::default());
    for line in listed("config-keys.txt") {
        let file = home.write("config.yaml", nested(&line));
        let config = search.load(Some(&file)).unwrap();
        let has_effect = format!("{config:?}") != defaults;
        // 1.0.0 too accepted `color_reset` and did nothing with it.
        assert_eq!(has_effect, !line.starts_with("color_reset"), "{line}");
    }
}

/// Collects the keys of a schema, written as in `json-keys.txt`.
struct SchemaKeys<'a> {
    root: &'a Value,
    keys: &'a mut BTreeSet<String>,
}

impl SchemaKeys<'_> {
    fn collect(&mut self, schema: &Value, path: &str) {
        if !schema.is_object() {
            return;
        }
        if let Some(reference) = schema["$ref"].as_str() {
            let pointer = reference.trim_start_matches('#');
            self.collect(self.root.pointer(pointer).unwrap(), path);
        }
        for keyword in ["anyOf", "oneOf"] {
            for alternative in schema[keyword].as_array().into_iter().flatten() {
                self.collect(alternative, path);
            }
        }
        self.collect(&schema["items"], &format!("{path}[]"));
        self.collect(&schema["additionalProperties"], &format!("{path}.*"));
        let required = schema["required"].as_array().cloned().unwrap_or_default();
        for (key, member) in schema["properties"].as_object().into_iter().flatten() {
            let path = format!("{path}.{key}");
            // A key that is always there also serves a reader who can do without it.
            self.keys.insert(format!("{path}?"));
            if required.contains(&key.as_str().into()) {
                self.keys.insert(path.clone());
            }
            self.collect(member, &path);
        }
    }
}

/// `schema.rs` checks that the output conforms to these schemas.
#[test]
fn every_json_key_is_in_its_schema_and_none_has_become_optional() {
    let mut keys = BTreeSet::new();
    for (name, root) in &slurmfrag::document::schemas() {
        let keys = &mut keys;
        SchemaKeys { root, keys }.collect(root, name);
    }
    let mut gone = listed("json-keys.txt");
    gone.retain(|key| !keys.contains(key));
    assert!(gone.is_empty(), "{gone:#?}");
}

#[test]
fn sched_has_every_key_for_collectors() {
    let sched = on_small(&Home::new(), &["sched", "--json"]).json();
    let document = read_json(frozen("document.json"));
    for key in document["scheduler"].as_object().unwrap().keys() {
        // Saved output does not tell how long its query took.
        let is_there = sched.get(key).is_some() || key == "stats_get_time";
        assert!(is_there, "{key}");
    }
}

#[test]
fn the_csv_starts_with_the_same_columns() {
    let ran = Home::new().run(&["history", &frozen("log"), "--csv"]);
    let header = ran.stdout.lines().next().unwrap();
    let old_columns = listed("history-columns.txt");
    let columns: Vec<&str> = header.split(',').take(old_columns.len()).collect();
    assert_eq!(columns, old_columns);
}

/// The metrics of the small cluster, with what it lacks for some series added: a pending RPC, the
/// reasons that cycles ended, and a further kind of GRES.
fn all_metrics() -> Value {
    let home = Home::new();
    copy_small(&home, |text| {
        text.replace("No pending RPCs", "REQUEST_PING ( 1008) count:1")
            .replace(
                "Backfilling stats",
                "Main scheduler exit:\n\tEnd of job queue: 6\nBackfilling stats",
            )
    });
    home.write("slurmfrag.yaml", "gres_patterns: {fpga: {}}");
    home.json(&words("--from capture metrics --per-node --per-user"))
}

#[test]
fn every_metric_has_its_name_type_and_labels() {
    let metrics = all_metrics();
    for line in listed("metrics.txt") {
        let [name, kind, labels @ ..] = &words(&line)[..] else {
            panic!("{line}");
        };
        assert_eq!(metrics[name]["type"], *kind, "{name}");
        assert!(metrics[name]["help"].is_string(), "{name}");
        for sample in entries(&metrics[name]["samples"]) {
            let found: Vec<&String> = sample["labels"].as_object().unwrap().keys().collect();
            assert_eq!(found, labels, "{name}");
            assert!(sample["value"].is_number(), "{name}");
        }
    }
}

#[test]
fn every_route_answers() {
    let home = Home::new();
    let server = Server::start(home.command(BINARY, &["serve", "--from", &frozen("capture")]));
    server.metrics_with("slurmfrag_up 1");
    for line in listed("routes.txt") {
        let (route, start) = line.split_once(' ').unwrap();
        let reply = server.get(route);
        assert_eq!(reply.status, 200, "{route}");
        assert!(reply.text().starts_with(start), "{route}");
    }
}
