//! Fails each query in turn, for every command. Each figure and verdict must then be either
//! unchanged or marked unknown.

use std::fs;

use clap::CommandFactory;
use serde_json::{Map, Value, json};
use slurmfrag::cli::Args;

use crate::support::{Home, Ran, fake::Query, in_project, read_json};

/// The first has a partition that is down, stranded GPUs and a reservation. The second has limits.
const CAPTURES: [&str; 2] = ["slurm-22.05", "campus-26.05"];

/// Every command that prints figures from a poll. The verdicts cover `now`, a job planned ahead, a reservation, a partition that is down and a limit.
const COMMANDS: &[&str] = &[
    "",
    "-p gpu",
    "-p cpu",
    "free",
    "jobs",
    "jobs --by user",
    "sched",
    "metrics --per-node --per-user",
    "fit -p small-gpu --gres=gpu:1 -t 10",
    "fit -p gpu --gres=gpu:4 -c 32 --mem=400G -t 7:00:00",
    "fit -p cpu -c 2 -t 7-0",
    "fit -p closed -t 10",
    "fit --gres=gpu:4 -c 16 --mem=100G -t 60",
    "fit -A teaching --gres=gpu:4 -c 16 --mem=100G -t 60",
    "fit --gres=gpu:3 -c 16 --mem=100G -t 60",
    "fit -p cpu -L matlab:2 -t 60",
    "fit --qos=long --gres=gpu:1 -t 5-0",
    "limits",
    "mine",
    "why 4",
    "why 10",
    "why 11",
    "why 12",
    "why 13",
];

/// Keys that tell how far the rest can be trusted, or that say the rest again in words.
const NOTES: [&str; 6] = [
    "sources",
    "caveats",
    "partial",
    "estimated",
    "cause_in_words",
    "preemption_in_words",
];

/// Metrics about the poll itself.
const POLL_METRICS: [&str; 5] = [
    "poll_duration",
    "source_up",
    "skipped_records",
    "snapshot_age",
    "queue_partial",
];

/// A home whose folder `capture` is a copy of a fixture, with the failure of a query if one is given.
fn home_with(fixture: &str, failed: Option<Query>) -> Home {
    let home = Home::new();
    for file in fs::read_dir(in_project("tests/fixtures").join(fixture)).unwrap() {
        let file = file.unwrap();
        let name = format!("capture/{}", file.file_name().display());
        home.write(&name, fs::read(file.path()).unwrap());
    }
    let mut manifest = read_json(home.path().join("capture/manifest.json"));
    if let Some(query) = failed {
        // A fixture has no file for a query that its cluster was not asked.
        let _ = fs::remove_file(home.path().join(format!("capture/{}.txt", query.name())));
        manifest["failures"][query.name()] = json!("Socket timed out");
    }
    home.write("capture/manifest.json", manifest.to_string());
    home
}

fn run(home: &Home, command: &str) -> Ran {
    let format = if command.starts_with("metrics") {
        ""
    } else {
        "--json"
    };
    home.run_line(&format!("--from capture {format} {command}"))
}

/// The output as JSON. Metrics become an object in which the classes of a resource are together.
fn figures(ran: &Ran, command: &str) -> Value {
    if !command.starts_with("metrics") {
        return ran.json();
    }
    let class = regex::Regex::new(r#"class="(\w+)""#).unwrap();
    let mut samples = json!({});
    for line in ran.stdout.lines().filter(|line| !line.starts_with('#')) {
        if POLL_METRICS.iter().any(|name| line.contains(name)) {
            continue;
        }
        let (series, value) = line.rsplit_once(' ').unwrap();
        let value = json!(value.parse::<f64>().unwrap());
        match class.captures(series) {
            Some(found) => samples[&*class.replace(series, "")][&found[1]] = value,
            None => samples[series] = value,
        }
    }
    samples
}

/// Whether an object says that some of its own figures are unknown, and its others lower bounds.
fn has_unknown_part(object: &Map<String, Value>) -> bool {
    object.get("unknown").and_then(Value::as_f64) > Some(0.0)
}

/// Adds to `wrong` each place where `seen` is neither `truth` nor marked unknown.
fn compare(truth: &Value, seen: &Value, place: &str, wrong: &mut Vec<String>) {
    match (truth, seen) {
        (_, Value::Null) => {}
        (Value::Object(_), Value::Object(seen)) if has_unknown_part(seen) => {}
        (Value::Object(truth), Value::Object(seen)) => {
            for (key, value) in seen {
                if !NOTES.contains(&key.as_str()) {
                    let expected = truth.get(key).unwrap_or(&Value::Null);
                    compare_key(key, expected, value, place, wrong);
                }
            }
        }
        (Value::Array(truth), Value::Array(seen)) => compare_lists(truth, seen, place, wrong),
        _ if truth == seen => {}
        _ => wrong.push(format!("{place}: {seen} instead of {truth}")),
    }
}

fn compare_key(key: &str, truth: &Value, seen: &Value, place: &str, wrong: &mut Vec<String>) {
    let says_unknown = key == "unknown_nodes" || *seen == "unknown";
    // The viewer's groups are cut down to those that the known partitions and reservations name.
    if !says_unknown && key != "groups" {
        compare(truth, seen, &format!("{place}.{key}"), wrong);
    }
}

/// The order of a list may change, and some lists have only the entries that are sure.
fn compare_lists(truth: &[Value], seen: &[Value], place: &str, wrong: &mut Vec<String>) {
    let may_be_shorter = [
        "nodes_with_room",
        "blocked_nodes",
        ".partitions",
        "suggestions",
        "fixes",
    ]
    .iter()
    .any(|key| place.ends_with(key));
    if truth.len() != seen.len() && !may_be_shorter {
        let (seen, truth) = (seen.len(), truth.len());
        wrong.push(format!("{place}: {seen} entries instead of {truth}"));
        return;
    }
    for (position, entry) in seen.iter().enumerate() {
        let place = format!("{place}[{position}]");
        let differences_from = |expected| {
            let mut differences = Vec::new();
            compare(expected, entry, &place, &mut differences);
            differences
        };
        match truth.iter().map(differences_from).min_by_key(Vec::len) {
            Some(fewest) => wrong.extend(fewest),
            None => wrong.push(format!("{place}: {entry} instead of nothing")),
        }
    }
}

/// Whether an answer as a whole says that limits are unknown, which it did not before.
fn says_limits_are_unknown(truth: &Value, seen: &Value) -> bool {
    let says_so = |answer: &Value| {
        let caveats = answer["caveats"].as_array();
        let has_caveat = caveats.is_some_and(|caveats| caveats.contains(&json!("qos_limits")));
        has_caveat || (answer["limits"].is_array() && answer["partial"] == true)
    };
    says_so(seen) && !says_so(truth)
}

/// What is wrong with the output of `command` when `query` has failed.
fn faults(command: &str, query: Query, truth: &Ran, seen: &Ran) -> Vec<String> {
    if seen.code == Some(3) {
        assert_eq!(seen.stdout, "", "{command}");
        return Vec::new();
    }
    if truth.stdout.is_empty() || seen.stdout.is_empty() {
        let is_same = truth.code == seen.code;
        return Vec::from_iter((!is_same).then(|| format!("it ends with {}", seen.stderr)));
    }
    let mut wrong = Vec::new();
    let whole = figures(truth, command);
    let partial = figures(seen, command);
    if !(Query::POLICY.contains(&query) && says_limits_are_unknown(&whole, &partial)) {
        compare(&whole, &partial, "", &mut wrong);
    }
    let is_warned_of = seen.stderr.contains(&format!("{} unknown", query.name()));
    if whole != partial && !is_warned_of {
        wrong.push("there is no warning".into());
    }
    wrong
}

fn check_each(queries: &[Query], fixture: &str) {
    let whole = home_with(fixture, None);
    let truths: Vec<Ran> = COMMANDS
        .iter()
        .map(|command| run(&whole, command))
        .collect();
    let mut wrong = Vec::new();
    for &query in queries {
        let home = home_with(fixture, Some(query));
        for (command, truth) in COMMANDS.iter().zip(&truths) {
            let mut found = faults(command, query, truth, &run(&home, command));
            found.truncate(5);
            for fault in found {
                wrong.push(format!("without {}, `{command}`: {fault}", query.name()));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn on_the_small_cluster_no_failed_query_gives_a_wrong_figure() {
    // This cluster has no policy, so it is asked nothing else.
    check_each(&Query::CORE, CAPTURES[0]);
}

#[test]
fn on_the_campus_no_failed_query_gives_a_wrong_figure() {
    check_each(&Query::ALL, CAPTURES[1]);
}

#[test]
fn every_command_that_prints_figures_from_a_poll_is_covered() {
    let others = [
        "serve",
        "history",
        "replay",
        "capture",
        "completions",
        "man",
        "help",
    ];
    for command in Args::command().get_subcommands() {
        let name = command.get_name();
        let is_covered = COMMANDS
            .iter()
            .any(|line| line.split(' ').next() == Some(name));
        assert!(
            is_covered || others.contains(&name),
            "add `{name}` to COMMANDS"
        );
    }
}
