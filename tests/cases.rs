//! Other clusters' output and the Python tool's files, read from `../shared/cases`. They are other
//! people's, so they stay outside the repository.

mod support;
#[allow(dead_code)]
#[path = "../benches/measure/traces/mod.rs"]
mod traces;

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
use support::{
    Home, Ran, SMALL_CLUSTER, assert_has, assert_lacks, classes, entries, in_project, named,
    read_json,
};

const EXAMPLE_CONFIG: &str = "python-slurmfrag/slurmfrag.example.yaml";
const PYTHON_LOG: &str = "python-slurmfrag/gpu_20261225_030316.json";

/// The absolute form of a path in the folder of cases.
fn case(path: &str) -> PathBuf {
    in_project("../shared/cases").join(path)
}

fn read(path: &Path) -> String {
    fs::read_to_string(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

/// What slurmfrag prints for `arguments` on the saved output at `path`. It must exit with 0.
fn run_from(path: &Path, arguments: &[&str]) -> Ran {
    let arguments = [&["--from", path.to_str().unwrap()], arguments].concat();
    Home::new().run(&arguments).exits(0)
}

/// A row of a table of expected figures.
struct Row {
    /// The first cell.
    name: String,
    /// The cells that hold a number, by their column's heading.
    numbers: HashMap<String, u64>,
}

impl Row {
    fn gpu_classes(&self) -> [u64; 5] {
        [
            "gpu_total",
            "gpu_used",
            "gpu_usable",
            "gpu_stranded",
            "gpu_unavailable",
        ]
        .map(|heading| self.numbers[heading])
    }
}

/// Reads a table of tab-separated values with a line of headings.
fn table(path: &str) -> Vec<Row> {
    let text = read(&case(path));
    let (headings, body) = text.split_once('\n').unwrap();
    let mut rows = Vec::new();
    for line in body.lines() {
        let mut numbers = HashMap::new();
        for (heading, cell) in headings.split('\t').zip(line.split('\t')) {
            if let Ok(number) = cell.parse() {
                numbers.insert(heading.to_owned(), number);
            }
        }
        let name = line.split('\t').next().unwrap().to_owned();
        rows.push(Row { name, numbers });
    }
    assert!(rows.len() >= 13, "{path} has lost rows");
    rows
}

/// Every file in the subfolders of `group`.
fn files_under(group: &str) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for folder in fs::read_dir(case(group)).unwrap() {
        for file in fs::read_dir(folder.unwrap().path()).unwrap() {
            files.push(file.unwrap().path());
        }
    }
    files
}

#[test]
fn every_cluster_has_its_expected_figures() {
    for row in table("expected.tsv") {
        let name = &row.name;
        let document = run_from(&case(name), &["--json"]).json();
        let nodes = entries(&document["nodes"]).len() as u64;
        assert_eq!(nodes, row.numbers["nodes"], "{name}");

        let summary = &document["summary"];
        assert_eq!(classes(&summary["gpu"]), row.gpu_classes(), "{name}");
        let [total, used, ..] = classes(&summary["cpu"]);
        assert_eq!(total, row.numbers["cpu_total"], "{name}");
        assert_eq!(used, row.numbers["cpu_used"], "{name}");
    }
}

#[test]
fn every_trap_node_has_its_expected_figures() {
    let document = run_from(&case("traps"), &["--json"]).json();
    for row in table("traps/expected.tsv") {
        let node = named(&document["nodes"], &row.name);
        assert_eq!(classes(&node["gpu"]), row.gpu_classes(), "{}", row.name);
    }
}

/// Checks that slurmfrag finds in a file of Slurm's output as many records as the file has.
fn assert_no_record_is_lost(path: &Path) {
    let text = read(path);
    let assert_count = |found: usize, first_key: &str| {
        let records = text.lines().filter(|line| line.starts_with(first_key));
        assert_eq!(found, records.count(), "{}", path.display());
    };
    match path.file_name().unwrap().to_str().unwrap() {
        "nodes.txt" => {
            let document = run_from(path, &["--json"]).json();
            assert_count(entries(&document["nodes"]).len(), "NodeName=");
        }
        "partitions.txt" => {
            let parsed = partitions::parse(&text).unwrap();
            assert_count(parsed.records.len(), "PartitionName=");
        }
        "reservations.txt" => {
            let parsed = reservations::parse(&text, &Zone::default(), Time::default()).unwrap();
            assert_count(parsed.records.len(), "ReservationName=");
        }
        "sdiag.txt" => {
            let has_report = run_from(path, &["sched"]).stdout.contains("Backfill");
            assert_count(usize::from(has_report), "Server thread count");
        }
        other => panic!("no parser for {other}"),
    }
}

#[test]
fn every_public_file_parses_without_losing_a_record() {
    let files = files_under("public");
    assert!(files.len() >= 19);
    for path in files {
        assert_no_record_is_lost(&path);
    }
}

#[test]
fn more_cpus_allocated_than_effective_makes_nothing_negative() {
    let document = run_from(&case("public/mila-20.11"), &["--json"]).json();
    for node in entries(&document["nodes"]) {
        for resource in ["gpu", "cpu", "memory_gb", "memory_mib"] {
            let [total, parts @ ..] = classes(&node[resource]);
            assert_eq!(parts.iter().sum::<u64>(), total, "{node}");
        }
    }
}

/// The keys that other sdiag collectors use, each with sdiag's heading above it and its label.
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

/// The number that sdiag's `text` has after `label`, in the section under `heading`.
fn sdiag_number(text: &str, heading: &str, label: &str) -> Option<u64> {
    let section = &text[text.find(heading).unwrap()..];
    let prefix = format!("{label}:");
    for line in section.lines().skip(1) {
        // Backfill's sections repeat the labels of the main scheduler's.
        if line.starts_with("Backfill") {
            break;
        }
        if let Some(number) = line.trim().strip_prefix(&prefix) {
            return Some(number.trim().parse().unwrap());
        }
    }
    None
}

/// The figures in one of sdiag's RPC tables, by their key in `sched --json`.
/// A key is `prefix`, the row's name, `separator` and the figure's name.
fn rpc_figures(table: &str, prefix: &str, separator: &str) -> Vec<Figure> {
    let row =
        Regex::new(r"(\S+?) *\( *\d+\) count:(\d+) +ave_time:(\d+) +total_time:(\d+)").unwrap();
    let mut figures = Vec::new();
    for found in row.captures_iter(table) {
        let (_, [name, count, mean, total]) = found.extract();
        for (figure, number) in [("count", count), ("ave_time", mean), ("total_time", total)] {
            figures.push(Figure {
                key: format!("{prefix}{name}{separator}{figure}"),
                printed: Some(number.parse().unwrap()),
            });
        }
    }
    figures
}

/// A key of `sched --json`, and the number that sdiag printed for it, if any.
struct Figure {
    key: String,
    printed: Option<u64>,
}

/// Reads sdiag's `text` without slurmfrag's parser.
fn sdiag_figures(text: &str) -> Vec<Figure> {
    let mut figures = Vec::new();
    for (key, heading, label) in SDIAG_LINES {
        figures.push(Figure {
            key: key.into(),
            printed: sdiag_number(text, heading, label),
        });
    }
    let (by_type, by_user) = text.split_once("statistics by user").unwrap_or((text, ""));
    figures.extend(rpc_figures(by_type, "rpc_type_", "-"));
    figures.extend(rpc_figures(by_user, "rpc_user_", "_"));
    figures
}

#[test]
fn every_sdiag_file_gives_the_values_printed_in_it() {
    let mut files = [files_under("public"), files_under("recorded")].concat();
    files.retain(|path| path.ends_with("sdiag.txt"));
    assert!(files.len() >= 6);
    for path in files {
        let stats = run_from(path.parent().unwrap(), &["sched", "--json"]).json();
        for Figure { key, printed } in sdiag_figures(&read(&path)) {
            let found = stats.get(&key).cloned();
            assert_eq!(
                found,
                printed.map(Value::from),
                "{key} in {}",
                path.display()
            );
        }
    }
}

/// The report on the small cluster's `gpu` partition, with this text as the config file.
fn report_with(config: &str) -> Ran {
    let home = Home::new();
    home.write("slurmfrag.yaml", config);
    let capture = in_project(SMALL_CLUSTER);
    let arguments = ["--from", capture.to_str().unwrap(), "-p", "gpu"];
    home.run(&arguments).exits(0)
}

#[test]
fn the_python_example_config_loads_quietly_and_its_names_show() {
    let ran = report_with(&read(&case(EXAMPLE_CONFIG)));
    assert_eq!(ran.stderr, "");
    assert_has(&ran.stdout, &["7 of 26 idle GPUs are usable"]);
    assert_has(&ran.stdout, &["Memory (GB): 2756/7000 used"]);
}

#[test]
fn the_python_example_configs_symbols_and_default_resource_take_effect() {
    let edited = read(&case(EXAMPLE_CONFIG))
        .replace(r"\u2588", "#")
        .replace("default_resource: gpu", "default_resource: mem");
    let report = report_with(&edited).stdout;
    assert_has(&report, &["####"]);
    assert_lacks(&report, &["█"]);
    let memory_at = report.find("Memory (GB):").unwrap();
    let gpus_at = report.find("GPU: 22/48").unwrap();
    assert!(memory_at < gpus_at, "{report}");
}

#[test]
fn the_python_example_configs_colours_and_logging_keys_take_effect() {
    let nowhere = Home::new();
    let search = SearchPath {
        uid: rustix::process::geteuid().as_raw(),
        current: nowhere.path().into(),
        user: Vec::new(),
        system: nowhere.path().into(),
    };
    let config = search.load(Some(&case(EXAMPLE_CONFIG))).unwrap();

    let theme = config.theme;
    assert_eq!(theme.colors.idle.unwrap().to_string(), "\x1b[32m");
    assert_eq!(theme.colors.mixed.unwrap().to_string(), "\x1b[33m");
    assert_eq!(theme.colors.allocated.unwrap().to_string(), "\x1b[31m");
    assert_eq!(theme.colors.drain.unwrap().to_string(), "\x1b[90m");

    let logging = config.logging;
    assert!(!logging.enabled);
    assert_eq!(logging.interval.as_secs(), 300);
    assert_eq!(logging.keep_days, None);
    assert_eq!(logging.output_dir, Path::new("./slurmfrag_logs"));
}

#[test]
fn the_python_example_configs_commented_partitions_work_when_switched_on() {
    let example = read(&case(EXAMPLE_CONFIG));
    let commented = example
        .lines()
        .skip_while(|line| *line != "# partitions:")
        .take_while(|line| !line.is_empty());
    let mut section = String::new();
    for line in commented {
        section += line.get("# ".len()..).unwrap_or_default();
        section += "\n";
    }
    let section = section.replace("a100-partition", "gpu");
    let ran = report_with(&format!("{example}\n{section}"));
    assert_has(&ran.stdout, &["A100 GPU: 22/48 used"]);
}

#[test]
fn the_stock_pattern_misreads_no_trap() {
    let traps = case("traps");
    let config = case(EXAMPLE_CONFIG);
    let with_config = run_from(&traps, &["--json", "-c", config.to_str().unwrap()]).json();
    let without = run_from(&traps, &["--json"]).json();
    assert_eq!(with_config["nodes"], without["nodes"]);
}

/// Checks that every value of `old`, except the timestamp, is in `new` at the same place.
/// `path` says where in the document the two values are.
fn assert_superset(new: &Value, old: &Value, path: &str) {
    match old {
        Value::Object(members) => {
            for (key, member) in members {
                assert_superset(&new[key], member, &format!("{path}.{key}"));
            }
        }
        Value::Array(items) => {
            assert_eq!(entries(new).len(), items.len(), "{path}");
            for (index, item) in items.iter().enumerate() {
                assert_superset(&new[index], item, &format!("{path}[{index}]"));
            }
        }
        _ if path.ends_with(".timestamp") => assert!(new.is_string()),
        _ => assert_eq!(new, old, "{path}"),
    }
}

#[test]
fn the_document_has_every_key_and_value_of_the_python_log() {
    let logged = read_json(case(PYTHON_LOG));
    // The log was written on 22.05. Later releases mark a planned node, as `mixed-`.
    for source in [
        "recorded/lab-22.05",
        "recorded/lab-22.05-accounting",
        PYTHON_LOG,
    ] {
        let document = run_from(&case(source), &["-p", "gpu", "--json"]).json();
        assert_superset(&document, &logged, source);
    }
}

#[test]
fn the_python_log_opens_with_what_it_lacks_unknown() {
    let document = run_from(&case(PYTHON_LOG), &["--json"]).json();
    assert_eq!(classes(&document["summary"]["gpu"]), [48, 22, 7, 11, 8]);
    assert_eq!(document["timestamp"], "2026-12-25T03:03:16+00:00");
    assert_eq!(document["jobs"], Value::Null);
    assert_eq!(document["summary"]["fragmentation"], Value::Null);
}

#[test]
fn history_reads_the_python_log() {
    let folder = case("python-slurmfrag");
    let history = Home::new().json(&["history", folder.to_str().unwrap()]);
    assert_eq!(history["partition"], "gpu");
    assert_eq!(history["skipped_files"], json!([]));
    assert_eq!(classes(&history["series"][0]["gpu"]), [48, 22, 7, 11, 8]);
    assert_eq!(history["series"][0]["pending_gpus"], 136);
}

/// The rows of the captures that show no sign of what keeps the job waiting, with the caveat that
/// must then stand beside `now`.
const ONLY_A_CAVEAT: [(&str, &str); 2] = [
    ("private-jobs", "queue_hidden"),
    ("private-resv", "reservations_unknown"),
];

fn fit_on(capture: &str, options: &str) -> Value {
    let folder = case("disagreements").join(capture);
    let mut arguments = vec!["--from", folder.to_str().unwrap(), "fit", "--json"];
    arguments.extend(options.split(' '));
    Home::new().run(&arguments).json()
}

fn has_caveat(answer: &Value, code: &str) -> bool {
    answer["caveats"].as_array().unwrap().contains(&json!(code))
}

#[test]
fn fit_says_what_slurm_did_in_every_known_disagreement() {
    let text = read(&case("disagreements/expected.tsv"));
    let rows: Vec<&str> = text.lines().skip(1).collect();
    assert!(rows.len() >= 27, "expected.tsv has lost rows");
    let mut wrong = Vec::new();
    for row in rows {
        let [capture, options, slurm, rule] = row.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{row}");
        };
        let answer = fit_on(capture, options);
        let verdict = answer["verdict"].as_str().unwrap();
        let excuse = ONLY_A_CAVEAT.iter().find(|(name, _)| *name == capture);
        let holds = match (slurm, excuse) {
            ("starts", _) => verdict == "now",
            ("refuses", _) => verdict == "never",
            ("waits", Some((_, caveat))) => verdict != "never" && has_caveat(&answer, caveat),
            // This job is larger than its reservation, so it waits for ever.
            ("waits", None) if capture == "cores" => verdict == "never",
            ("waits", None) => matches!(verdict, "behind_queue" | "later"),
            _ => panic!("{row}"),
        };
        if !holds {
            wrong.push(format!(
                "{capture}: {rule}: {verdict}, {}",
                answer["summary"]
            ));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn reserved_cores_come_back_when_their_reservation_ends() {
    let answer = fit_on("gres-resv", "-w a100-01 --gres=gpu:2 -t 5");
    assert_eq!(support::epoch(&answer["expected_start"]), 1_798_253_669);
}

#[test]
fn a_partition_of_unlisted_cloud_nodes_does_not_rule_a_job_out() {
    for options in [
        "-p cloud -c 2 -t 5",
        "-p cloud -w cl1",
        "-p cloud -C spot -x cl2",
    ] {
        let answer = fit_on("cloud", options);
        assert_eq!(answer["verdict"], "later", "{options}");
        assert!(has_caveat(&answer, "nodes_hidden"), "{options}");
    }
    for options in ["-p cloud -N 3", "-p cloud -w cl3", "-p cpu -c 999"] {
        assert_eq!(fit_on("cloud", options)["verdict"], "never", "{options}");
    }
}

#[test]
fn the_classes_are_right_on_the_captures_of_the_disagreements() {
    // Each is total, used, usable, stranded and unavailable. cpu-01 has two specialized CPUs.
    for (capture, resource, expected) in [
        ("float", "cpu", [1120, 0, 1118, 0, 2]),
        ("magnetic", "cpu", [1120, 0, 800, 0, 320]),
        ("overlap", "cpu", [1120, 0, 992, 0, 128]),
        ("cores", "cpu", [1120, 0, 1110, 0, 10]),
        ("gres-resv", "cpu", [1120, 0, 990, 0, 130]),
        ("gres-resv", "gpu", [60, 0, 52, 0, 8]),
        ("private-resv", "gpu", [60, 0, 54, 0, 6]),
        ("powering-up", "cpu", [1152, 2, 1148, 0, 2]),
        ("reboot", "cpu", [1152, 2, 1148, 0, 2]),
        ("cloud", "cpu", [1120, 0, 1118, 0, 2]),
        ("held", "cpu", [1120, 0, 1118, 0, 2]),
        ("oversubscribe-force", "cpu", [1120, 64, 1054, 0, 2]),
        ("restricted-cores", "cpu", [1120, 0, 1118, 0, 2]),
        ("enforce-binding", "gpu", [60, 1, 59, 0, 0]),
        ("after-restart", "gpu", [60, 27, 14, 11, 8]),
        // The GPU whose shards are in use counts as used, although the node has yet to report them.
        ("after-restart-shard", "gpu", [60, 27, 14, 5, 14]),
    ] {
        let document = run_from(&case("disagreements").join(capture), &["--json"]).json();
        assert_eq!(
            classes(&document["summary"][resource]),
            expected,
            "{capture} {resource}"
        );
    }
}

#[test]
fn run_times_on_the_graham_log_are_predicted_far_better_than_by_the_limit() {
    let close = traces::run_times::measure(&case("traces/graham.csv.gz"));
    println!(
        "predicted {:.1}%, the limit {:.1}%",
        close.predicted, close.limit
    );
    assert!(close.predicted >= 38.0 && close.limit < 26.0);
}

#[test]
fn a_job_that_ended_in_the_middle_of_a_poll_leaves_its_neighbour_blameless() {
    let document = run_from(&case("disagreements/job-ended-mid-poll.json"), &["--json"]).json();
    let summary = &named(&document["partitions"], "small-gpu")["summary"];
    assert_eq!(summary["gpu"]["stranded"], 3);
    assert_eq!(summary["culprits"], json!([]));
}

#[test]
fn after_a_restart_the_gpu_of_a_shard_is_not_usable() {
    let document = run_from(&case("disagreements/after-restart-shard"), &["--json"]).json();
    assert_eq!(
        classes(&named(&document["nodes"], "shard-01")["gpu"]),
        [2, 1, 1, 0, 0]
    );
}
