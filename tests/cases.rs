//! Other clusters' output and the Python tool's files, read from `../shared/cases`. They are other
//! people's, so they stay outside the repository.

mod support;

use std::{
    collections::HashMap,
    fs,
    path::{Path, PathBuf},
};

use regex::Regex;
use serde_json::{Value, json};
use slurmfrag::{
    config::SearchPath,
    model::{Time, Zone},
    slurm::queries::{partitions, reservations},
};
use support::{Home, Ran, SMALL_CLUSTER, assert_has, classes, in_project, named};

const EXAMPLE_CONFIG: &str = "python-slurmfrag/slurmfrag.example.yaml";
const PYTHON_LOG: &str = "python-slurmfrag/gpu_20261225_030316.json";

fn case(path: &str) -> PathBuf {
    in_project("../shared/cases").join(path)
}

fn read(path: &Path) -> String {
    fs::read_to_string(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

fn run_from(path: &Path, arguments: &[&str]) -> Ran {
    Home::new()
        .run(&[&["--from", path.to_str().unwrap()], arguments].concat())
        .exits(0)
}

/// Each row by its first cell, with its numbers by their heading.
fn table(path: &str) -> Vec<(String, HashMap<String, u64>)> {
    let text = read(&case(path));
    let mut rows = text
        .lines()
        .map(|line| line.split('\t').collect::<Vec<_>>());
    let headings = rows.next().unwrap();
    let number = |(heading, cell): (&&str, &&str)| Some((heading.to_string(), cell.parse().ok()?));
    let rows: Vec<_> = rows
        .map(|row| {
            (
                row[0].into(),
                headings.iter().zip(&row).filter_map(number).collect(),
            )
        })
        .collect();
    assert!(rows.len() >= 13, "{path} has lost rows");
    rows
}

fn gpu_classes(row: &HashMap<String, u64>) -> [u64; 5] {
    ["total", "used", "usable", "stranded", "unavailable"].map(|class| row[&format!("gpu_{class}")])
}

/// Every file in the folders of `group`.
fn files_under(group: &str) -> Vec<PathBuf> {
    let entries = |dir: PathBuf| {
        fs::read_dir(dir)
            .unwrap()
            .map(|entry| entry.unwrap().path())
    };
    entries(case(group)).flat_map(entries).collect()
}

#[test]
fn every_cluster_has_its_expected_figures() {
    for (name, row) in table("expected.tsv") {
        let document = run_from(&case(&name), &["--json"]).json();
        let summary = &document["summary"];
        assert_eq!(
            document["nodes"].as_array().unwrap().len() as u64,
            row["nodes"],
            "{name}"
        );
        assert_eq!(classes(&summary["gpu"]), gpu_classes(&row), "{name}");
        assert_eq!(
            classes(&summary["cpu"])[..2],
            [row["cpu_total"], row["cpu_used"]],
            "{name}"
        );
    }
}

#[test]
fn every_trap_node_has_its_expected_figures() {
    let document = run_from(&case("traps"), &["--json"]).json();
    for (name, row) in table("traps/expected.tsv") {
        assert_eq!(
            classes(&named(&document["nodes"], &name)["gpu"]),
            gpu_classes(&row),
            "{name}"
        );
    }
}

#[test]
fn every_public_file_parses_without_losing_a_record() {
    let files = files_under("public");
    assert!(files.len() >= 19);
    for path in files {
        let text = read(&path);
        let (first_key, records) = match path.file_name().unwrap().to_str().unwrap() {
            "nodes.txt" => (
                "NodeName=",
                run_from(&path, &["--json"]).json()["nodes"]
                    .as_array()
                    .unwrap()
                    .len(),
            ),
            "partitions.txt" => (
                "PartitionName=",
                partitions::parse(&text).unwrap().records.len(),
            ),
            "reservations.txt" => {
                let parsed = reservations::parse(&text, &Zone::default(), Time::default());
                ("ReservationName=", parsed.unwrap().records.len())
            }
            "sdiag.txt" => (
                "Server thread count",
                usize::from(run_from(&path, &["sched"]).stdout.contains("Backfill")),
            ),
            other => panic!("no parser for {other}"),
        };
        assert_eq!(
            records,
            text.lines()
                .filter(|line| line.starts_with(first_key))
                .count(),
            "{}",
            path.display()
        );
    }
}

#[test]
fn more_cpus_allocated_than_effective_makes_nothing_negative() {
    let document = run_from(&case("public/mila-20.11"), &["--json"]).json();
    for node in document["nodes"].as_array().unwrap() {
        for resource in ["gpu", "cpu", "memory_gb", "memory_mib"] {
            let [total, parts @ ..] = classes(&node[resource]);
            assert_eq!(parts.iter().sum::<u64>(), total, "{node}");
        }
    }
}

/// The collectors' keys, each with the heading that it is under and its label.
const SDIAG_LINES: [(&str, &str, &str); 28] = [
    ("server_thread_count", "", "Server thread count"),
    ("agent_queue_size", "", "Agent queue size"),
    ("dbd_agent_queue_size", "", "DBD Agent queue size"),
    ("jobs_submitted", "", "Jobs submitted"),
    ("jobs_started", "", "Jobs started"),
    ("jobs_completed", "", "Jobs completed"),
    ("jobs_canceled", "", "Jobs canceled"),
    ("jobs_failed", "", "Jobs failed"),
    ("main_last_cycle", "Main schedule", "Last cycle"),
    ("main_max_cycle", "Main schedule", "Max cycle"),
    ("main_total_cycles", "Main schedule", "Total cycles"),
    ("main_mean_cycle", "Main schedule", "Mean cycle"),
    ("main_mean_depth_cycle", "Main schedule", "Mean depth cycle"),
    (
        "main_cycles_per_minute",
        "Main schedule",
        "Cycles per minute",
    ),
    (
        "main_last_queue_length",
        "Main schedule",
        "Last queue length",
    ),
    (
        "bf_total_jobs_since_slurm_start",
        "Backfilling",
        "Total backfilled jobs (since last slurm start)",
    ),
    (
        "bf_total_jobs_since_cycle_start",
        "Backfilling",
        "Total backfilled jobs (since last stats cycle start)",
    ),
    ("bf_total_cycles", "Backfilling", "Total cycles"),
    ("bf_last_cycle", "Backfilling", "Last cycle"),
    ("bf_max_cycle", "Backfilling", "Max cycle"),
    ("bf_queue_length", "Backfilling", "Last queue length"),
    ("bf_mean_cycle", "Backfilling", "Mean cycle"),
    ("bf_depth_mean", "Backfilling", "Depth Mean"),
    ("bf_depth_mean_try", "Backfilling", "Depth Mean (try depth)"),
    ("bf_queue_length_mean", "Backfilling", "Queue length mean"),
    ("bf_last_depth_cycle", "Backfilling", "Last depth cycle"),
    (
        "bf_last_depth_cycle_try",
        "Backfilling",
        "Last depth cycle (try sched)",
    ),
    ("bf_mean_table_size", "Backfilling", "Mean table size"),
];

#[test]
fn every_sdiag_file_gives_the_values_printed_in_it() {
    let rpc =
        Regex::new(r"(\S+?) *\( *\d+\) count:(\d+) +ave_time:(\d+) +total_time:(\d+)").unwrap();
    let mut files = [files_under("public"), files_under("recorded")].concat();
    files.retain(|path| path.ends_with("sdiag.txt"));
    assert!(files.len() >= 6);
    for path in files {
        let (text, stats) = (
            read(&path),
            run_from(path.parent().unwrap(), &["sched", "--json"]).json(),
        );
        let check = |key: &str, printed: Option<&str>| {
            let printed = printed.map(|number| number.trim().parse::<u64>().unwrap());
            assert_eq!(
                stats.get(key),
                printed.map(Value::from).as_ref(),
                "{key} in {}",
                path.display()
            );
        };
        for (key, heading, label) in SDIAG_LINES {
            let section = &text[text.find(heading).unwrap()..];
            let mut lines = section
                .lines()
                .skip(1)
                .take_while(|line| !line.starts_with("Backfill"));
            check(
                key,
                lines.find_map(|line| line.trim().strip_prefix(label)?.strip_prefix(':')),
            );
        }
        let (by_type, by_user) = text.split_once("statistics by user").unwrap_or((&text, ""));
        for (table, prefix, joint) in [(by_type, "rpc_type_", "-"), (by_user, "rpc_user_", "_")] {
            for (_, [name, count, mean, total]) in rpc.captures_iter(table).map(|row| row.extract())
            {
                for (figure, printed) in
                    [("count", count), ("ave_time", mean), ("total_time", total)]
                {
                    check(&format!("{prefix}{name}{joint}{figure}"), Some(printed));
                }
            }
        }
    }
}

fn report_with(config: &str) -> Ran {
    let home = Home::new();
    home.write("slurmfrag.yaml", config);
    home.run(&[
        "--from",
        in_project(SMALL_CLUSTER).to_str().unwrap(),
        "-p",
        "gpu",
    ])
    .exits(0)
}

#[test]
fn the_python_example_config_loads_quietly_and_its_names_and_symbols_show() {
    let example = read(&case(EXAMPLE_CONFIG));
    let ran = report_with(&example);
    assert_eq!(ran.stderr, "");
    assert_has(
        &ran.stdout,
        &[
            "7 of 26 idle GPUs are usable",
            "Memory (GB): 2756/7000 used",
        ],
    );

    let edited = example
        .replace(r"\u2588", "#")
        .replace("default_resource: gpu", "default_resource: mem");
    let report = report_with(&edited).stdout;
    assert!(report.contains("####") && !report.contains('█'), "{report}");
    assert!(
        report.find("Memory (GB):") < report.find("GPU: 22/48"),
        "{report}"
    );
}

#[test]
fn the_python_example_configs_colours_and_logging_keys_take_effect() {
    let nowhere = Home::new();
    let search = SearchPath {
        current: nowhere.path().into(),
        user: Vec::new(),
        system: nowhere.path().into(),
    };
    let config = search.load(Some(&case(EXAMPLE_CONFIG))).unwrap();
    let (theme, logging) = (config.theme, config.logging);
    let escapes =
        [theme.idle, theme.mixed, theme.allocated, theme.drain].map(|style| style.to_string());
    assert_eq!(escapes, ["\x1b[32m", "\x1b[33m", "\x1b[31m", "\x1b[90m"]);
    assert_eq!(
        (
            logging.enabled,
            logging.interval.as_secs(),
            logging.keep_days
        ),
        (false, 300, None)
    );
    assert_eq!(logging.output_dir, Path::new("./slurmfrag_logs"));
}

#[test]
fn the_python_example_configs_commented_partitions_work_when_switched_on() {
    let example = read(&case(EXAMPLE_CONFIG));
    let commented = example
        .lines()
        .skip_while(|line| *line != "# partitions:")
        .take_while(|line| !line.is_empty());
    let section: String = commented
        .map(|line| format!("{}\n", line.get(2..).unwrap_or_default()))
        .collect();
    let report = report_with(&format!(
        "{example}\n{}",
        section.replace("a100-partition", "gpu")
    ))
    .stdout;
    assert_has(&report, &["A100 GPU: 22/48 used"]);
}

#[test]
fn the_stock_pattern_misreads_no_trap() {
    let with_config = run_from(
        &case("traps"),
        &["--json", "-c", case(EXAMPLE_CONFIG).to_str().unwrap()],
    )
    .json();
    assert_eq!(
        with_config["nodes"],
        run_from(&case("traps"), &["--json"]).json()["nodes"]
    );
}

/// Every value of `old` is in `new`, at the same place.
fn assert_superset(new: &Value, old: &Value, place: &str) {
    match old {
        Value::Object(old) => old
            .iter()
            .for_each(|(key, old)| assert_superset(&new[key], old, key)),
        Value::Array(old) => {
            assert_eq!(new.as_array().map(Vec::len), Some(old.len()), "{place}");
            old.iter()
                .enumerate()
                .for_each(|(index, old)| assert_superset(&new[index], old, place));
        }
        _ if place == "timestamp" => assert!(new.is_string()),
        _ => assert_eq!(new, old, "{place}"),
    }
}

#[test]
fn the_document_has_every_key_and_value_of_the_python_log() {
    let logged: Value = serde_json::from_str(&read(&case(PYTHON_LOG))).unwrap();
    // It was written on 22.05. Later releases mark a planned node, as `mixed-`.
    for source in [
        "recorded/lab-22.05",
        "recorded/lab-22.05-accounting",
        PYTHON_LOG,
    ] {
        assert_superset(
            &run_from(&case(source), &["-p", "gpu", "--json"]).json(),
            &logged,
            source,
        );
    }
}

#[test]
fn the_python_log_opens_with_what_it_lacks_unknown() {
    let document = run_from(&case(PYTHON_LOG), &["--json"]).json();
    assert_eq!(classes(&document["summary"]["gpu"]), [48, 22, 7, 11, 8]);
    assert_eq!(document["timestamp"], "2026-12-25T03:03:16+00:00");
    assert!(document["jobs"].is_null() && document["summary"]["fragmentation"].is_null());

    let history = Home::new()
        .run(&[
            "history",
            case("python-slurmfrag").to_str().unwrap(),
            "--json",
        ])
        .exits(0)
        .json();
    assert_eq!(
        (&history["partition"], &history["skipped_files"]),
        (&json!("gpu"), &json!([]))
    );
    assert_eq!(classes(&history["series"][0]["gpu"]), [48, 22, 7, 11, 8]);
    assert_eq!(history["series"][0]["pending_gpus"], 136);
}
