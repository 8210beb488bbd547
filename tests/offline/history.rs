//! `slurmfrag history`.

use std::{
    fs::{self, Permissions},
    os::unix::fs::PermissionsExt,
};

use serde_json::{Value, json};
use slurmfrag::{capacity::trend::Point, report::trends::charts};

use crate::{
    cluster::on_small,
    support::{Home, assert_has, classes, entries},
};

/// A file of the Python slurmfrag's log, written at `time`.
/// Its one node has every CPU in use and 6 GPUs idle.
pub fn python_log(time: &str) -> String {
    let document = json!({
        "partition": "gpu",
        "timestamp": time,
        "queue": {
            "running_jobs": 1,
            "pending_jobs": 3,
            "pending_resources": {"gpus": 0, "cpus": 12, "memory_gb": 9},
        },
        "summary": {},
        "nodes": [{
            "hostname": "n1",
            "state": "allocated",
            "state_normalized": "allocated",
            "gpu": {"total": 8, "used": 2, "free": 6},
            "cpu": {"total": 64, "used": 64, "free": 0},
            "memory_gb": {"total": 500, "used": 100, "free": 400},
        }],
    });
    format!("{document:#}")
}

/// The file that `logged_at` writes for this `hour`, relative to the home.
fn log_file(hour: u32) -> String {
    format!("slurmfrag_logs/cluster_20260601_{hour:02}0000.json")
}

/// A home with an hourly log of the small cluster, at these `hours` of 1 June 2026.
fn logged_at(hours: &[u32]) -> Home {
    let home = Home::new();
    let mut document = on_small(&home, &["--json"]).json();
    document["log_interval_seconds"] = 3600.into();
    for &hour in hours {
        document["timestamp"] = format!("2026-06-01T{hour:02}:00:00+00:00").into();
        home.write(&log_file(hour), document.to_string());
    }
    home
}

fn read_log_file(home: &Home, hour: u32) -> String {
    fs::read_to_string(home.path().join(log_file(hour))).unwrap()
}

/// Replaces every `old` in the log's file for this `hour`.
fn edit_log_file(home: &Home, hour: u32, old: &str, new: &str) {
    let text = read_log_file(home, hour);
    home.write(&log_file(hour), text.replace(old, new));
}

/// What `history --json` prints with these `options`.
#[track_caller]
fn history(home: &Home, options: &str) -> Value {
    let ran = home.run_line(&format!("history --json {options}"));
    ran.exits(0).json()
}

#[test]
fn it_sums_the_time_between_samples_and_leaves_gaps_out() {
    let sums = history(&logged_at(&[1, 2, 3, 8, 9]), "-p gpu");
    assert_eq!(sums["snapshots"], 5);
    assert_eq!(sums["hours_covered"], json!(3.0));
    assert_eq!(
        sums["gpu_hours"],
        json!({"used": 66.0, "usable": 21.0, "stranded": 33.0, "unavailable": 24.0, "unknown": 0.0})
    );
    assert_eq!(
        sums["gaps"],
        json!([{"from": "2026-06-01T03:00:00+00:00", "to": "2026-06-01T08:00:00+00:00"}])
    );
}

#[test]
fn it_names_the_jobs_and_users_that_stranded_gpus() {
    let sums = history(&logged_at(&[1, 2, 3, 8, 9]), "-p gpu");
    assert_eq!(
        sums["stranding_jobs"][0],
        json!({"job": "3", "name": "preprocess", "user": "games", "gpu_hours": 18.0})
    );
    assert_eq!(
        sums["stranding_users"][1],
        json!({"user": "bin", "gpu_hours": 15.0})
    );
}

#[test]
fn the_text_report_reads_as_before() {
    let home = logged_at(&[1, 2, 3, 8, 9]);
    let report = home.run(&["history", "-p", "gpu"]).exits(0).stdout;
    insta::assert_snapshot!("history", report);
}

#[test]
fn it_tells_at_which_hours_a_whole_node_is_free() {
    let home = logged_at(&[1, 2]);
    edit_log_file(&home, 2, "IDLE+DRAIN", "IDLE");
    let by_hour = &history(&home, "")["free_node_by_hour"];
    assert_eq!(entries(by_hour)[..3], [Value::Null, json!(0.0), json!(1.0)]);
    assert_has(&home.run(&["history"]).stdout, &["  ·  0  •  ·"]);
}

#[test]
fn since_and_until_choose_a_stretch_in_the_readers_zone() {
    let home = logged_at(&[1, 2, 3, 8, 9]).with("TZ", "<+02>-2");
    for (options, snapshots) in [
        ("--since '2026-06-01 05:00'", 3),
        ("--since 2026-06-01T02:00:00Z --until '2026-06-01 10:00'", 3),
        ("--since 2026-06-01 --until 2026-06-01", 5),
    ] {
        assert_eq!(history(&home, options)["snapshots"], snapshots, "{options}");
    }
    home.run_line("history --until 2026-05-31")
        .refuses(2, &["no snapshot of that time"]);
}

#[test]
fn a_time_that_is_unclear_or_out_of_order_exits_2() {
    let home = logged_at(&[1]);
    home.run_line("history --since 01/02/2026")
        .refuses(2, &["--since", "is not a time; try 24h"]);
    home.run_line("history --since 1M")
        .refuses(2, &["minutes or months"]);
    home.run_line("history --since 1h --until 2h")
        .refuses(2, &["later than --until"]);
}

#[test]
fn a_damaged_file_is_skipped_and_named_on_every_read() {
    let home = logged_at(&[1, 2, 3, 4]);
    home.write(&log_file(2), &read_log_file(&home, 2)[..900]);
    home.write("slurmfrag_logs/README", "not a document");
    // The second read comes from the cache.
    for _ in 0..2 {
        let ran = home.run(&["history", "--json"]).exits(0);
        assert_has(
            &ran.stderr,
            &["skipped cluster_20260601_020000.json", "cut short"],
        );
        let sums = ran.json();
        assert_eq!(entries(&sums["skipped_files"]).len(), 1);
        assert_eq!(sums["hours_covered"], 1.0);
    }
}

#[test]
fn two_clusters_in_one_folder_are_never_summed_as_one() {
    let home = logged_at(&[1, 2, 3]);
    edit_log_file(&home, 3, "\"lab\"", "\"east\"");
    home.run(&["history"])
        .refuses(2, &["clusters east, lab; choose one with -M"]);
    assert_eq!(history(&home, "-M lab")["snapshots"], 2);
    assert_eq!(history(&home, "-M east")["snapshots"], 1);
    home.run(&["history", "-M", "west"])
        .refuses(2, &["no log of the cluster `west`, only of east, lab"]);
}

#[test]
fn a_log_of_a_partial_queue_says_so() {
    let home = logged_at(&[1]);
    edit_log_file(&home, 1, "\"partial\":false", "\"partial\":true");
    let ran = home.run(&["history", "--json"]).exits(0);
    assert_has(&ran.stderr, &["the queue in this log is partial"]);
    assert_eq!(ran.json()["partial"], true);
}

#[test]
fn the_cache_never_hides_a_change() {
    let home = logged_at(&[1, 2, 3]);
    let stranded_hours = || history(&home, "")["gpu_hours"]["stranded"].take();
    assert_eq!(stranded_hours(), 22.0, "on the first read");
    assert_eq!(stranded_hours(), 22.0, "from the cache");

    for folder in fs::read_dir(home.path().join(".cache/slurmfrag")).unwrap() {
        fs::write(folder.unwrap().path().join("2026-06-01.json"), "{broken").unwrap();
    }
    assert_eq!(stranded_hours(), 22.0, "with a damaged cache");

    fs::remove_file(home.path().join(log_file(3))).unwrap();
    assert_eq!(stranded_hours(), 11.0, "with a file fewer");

    home.write("slurmfrag.yaml", "stranded: {memory_per_gpu: 0}");
    assert_eq!(stranded_hours(), 6.0, "with another threshold");
}

#[test]
fn a_read_only_folder_and_home_still_work() {
    let home = logged_at(&[1, 2]);
    let log = home.path().join("slurmfrag_logs");
    let home = home.with("HOME", log.to_str().unwrap());
    fs::set_permissions(&log, Permissions::from_mode(0o555)).unwrap();
    let ran = home.run_unprivileged(&["history", "--json"]);
    fs::set_permissions(&log, Permissions::from_mode(0o755)).unwrap();
    assert_eq!(ran.exits(0).json()["gpu_hours"]["stranded"], 11.0);
    assert_eq!(fs::read_dir(log).unwrap().count(), 2);
}

#[test]
fn no_csv_cell_acts_as_a_formula() {
    let home = logged_at(&[1]);
    edit_log_file(&home, 1, "gpu-short", "=SUM(1;2)");
    let csv = home.run(&["history", "--csv", "-p", "=SUM(1;2)"]).exits(0);
    let (heading, row) = csv.stdout.trim_end().split_once('\n').unwrap();
    assert!(
        heading.starts_with("timestamp,partition,gpu_total,gpu_used,gpu_usable,gpu_stranded,"),
        "{heading}"
    );
    assert!(
        row.starts_with("2026-06-01T01:00:00+00:00,\"'=SUM(1;2)\",48,22,7,11,"),
        "{row}"
    );
    assert_eq!(heading.split(',').count(), row.split(',').count());
}

/// A home with a log of the Python slurmfrag in the folder `old`.
/// The log has a gap, and one file that was written while Slurm was down.
fn logged_by_python() -> Home {
    let home = Home::new();
    for clock in ["10:00", "10:30", "11:00", "11:30", "15:00"] {
        let name = format!("old/gpu_20260601_{}00.json", clock.replace(':', ""));
        home.write(&name, python_log(&format!("2026-06-01T{clock}:00.112662")));
    }
    home.write(
        "old/gpu_20260601_120000.json",
        r#"{"partition": "gpu", "timestamp": "2026-06-01T12:00:00", "nodes": []}"#,
    );
    home
}

#[test]
fn python_logs_are_summed_without_the_files_of_an_outage() {
    let sums = history(&logged_by_python(), "old");
    assert_eq!(sums["partition"], "gpu");
    assert_eq!(sums["gpu_hours"]["stranded"], json!(9.0));
    assert_eq!(classes(&sums["series"][0]["gpu"]), [8, 2, 0, 6, 0]);
    assert_eq!(sums["series"][0]["pending_jobs"], 3);
    let cause = sums["skipped_files"][0]["cause"].as_str().unwrap();
    assert_has(cause, &["when Slurm was down"]);
}

#[test]
fn what_python_logs_lack_is_unknown() {
    let home = logged_by_python();
    let sums = history(&home, "old");
    assert_eq!(sums.get("stranding_jobs"), Some(&Value::Null));
    assert_eq!(sums.get("stranding_users"), Some(&Value::Null));
    assert_eq!(sums["series"][0]["fragmentation"], Value::Null);
    assert_eq!(sums["series"][0]["pending_gpus"], Value::Null);

    let report = home.run(&["history", "old"]).stdout;
    assert_has(&report, &["fragmentation  unknown"]);
    assert_has(&report, &["Which jobs stranded them is unknown"]);
}

#[test]
fn a_python_log_has_the_queues_totals_but_no_jobs() {
    let home = Home::new();
    let log = python_log("2026-05-01T10:00:00").replace("\"memory_gb\": 9", "\"memory_gb\": 2280");
    home.write("old.json", log);
    let ran = home.run(&["--from", "old.json"]).exits(0);
    assert_has(&ran.stdout, &["3 pending", "12 CPUs, 2.2T"]);
    assert_has(&ran.stderr, &["has the queue's totals but no jobs"]);
    assert_has(&ran.stderr, &["warning: sdiag, partitions"]);
}

#[test]
fn a_missing_or_empty_log_and_an_unknown_partition_exit_2() {
    let home = logged_at(&[1]);
    home.run(&["history", "absent"])
        .refuses(2, &["cannot read the log in absent", "--log"]);
    home.run(&["history", "."])
        .refuses(2, &["no snapshot in ."]);
    home.run(&["history", "-p", "gpus"])
        .refuses(2, &["did you mean `gpu`?", "small-gpu"]);
}

#[test]
fn the_demo_has_a_history() {
    let sums = history(&Home::new(), "--demo --since 6h");
    assert_eq!(sums["origins"], json!(["demo"]));
    assert_eq!(sums["gaps"], json!([]));
    assert!(sums["gpu_hours"]["used"].as_f64().unwrap() > 0.0);
}

#[test]
fn one_snapshot_has_no_sums_and_other_partitions_files_are_mentioned() {
    let home = logged_at(&[1]);
    assert_eq!(home.run(&["history"]).exits(0).stderr, "");
    home.write(
        "slurmfrag_logs/gpu_20260501_100000.json",
        python_log("2026-05-01T10:00:00"),
    );
    let ran = home.run(&["history"]).exits(0);
    assert_has(
        &ran.stdout,
        &["GPU-hours: sums need two snapshots", "times in "],
    );
    assert_has(
        &ran.stderr,
        &["not shown: the files that hold only gpu; choose a partition with -p"],
    );
}

#[test]
fn narrow_charts_keep_the_maximum() {
    let point = Point {
        pending_jobs: Some(23),
        ..Point::default()
    };
    let page = charts(&[point], &Default::default(), &Default::default(), 40, 4);
    let row = page.last().unwrap();
    assert!(row.text().ends_with(" max 23"), "{}", row.text());
    assert!(row.width() <= 40, "{}", row.text());
}

/// Gives every document of the log 20 more partitions, which have the nodes and no jobs of `gpu`.
fn add_many_partitions(home: &Home, hours: &[u32]) {
    for &hour in hours {
        let mut document: Value = serde_json::from_str(&read_log_file(home, hour)).unwrap();
        for number in 0..20 {
            let name = format!("lab{number}");
            let mut partition = document["partitions"][0].clone();
            partition["name"] = name.as_str().into();
            let partitions = document["partitions"].as_array_mut().unwrap();
            partitions.push(partition);
            for node in document["nodes"].as_array_mut().unwrap() {
                let own = node["observed"]["partitions"].as_array_mut().unwrap();
                if own.contains(&"gpu".into()) {
                    own.push(name.as_str().into());
                }
            }
        }
        home.write(&log_file(hour), document.to_string());
    }
}

#[test]
fn a_log_of_many_partitions_is_read_for_one_at_a_time_with_the_same_sums() {
    let few = logged_at(&[1, 2, 3]);
    let many = logged_at(&[1, 2, 3]);
    // The cluster gained its partitions after the first document.
    add_many_partitions(&many, &[2, 3]);
    for options in ["-p gpu", "", "-p cpu", "-p gpu", ""] {
        assert_eq!(history(&many, options), history(&few, options), "{options}");
    }
    assert_eq!(history(&many, "-p lab7")["gpu_hours"]["stranded"], 11.0);
    many.run_line("history -p lab")
        .refuses(2, &["no partition `lab`", "gpu-short", "lab19"]);
}

#[test]
fn a_period_without_a_snapshot_is_not_taken_for_an_unknown_partition() {
    let home = logged_at(&[1, 2]);
    add_many_partitions(&home, &[1, 2]);
    home.run_line("history -p lab7 --since '2026-06-01 12:00'")
        .refuses(2, &["no snapshot of that time"]);
}

#[test]
fn a_deleted_day_leaves_the_cache_of_every_partition() {
    let home = logged_at(&[1, 2]);
    add_many_partitions(&home, &[1, 2]);
    history(&home, "-p lab7");
    let mut folders = fs::read_dir(home.path().join(".cache/slurmfrag")).unwrap();
    let cached_day = folders
        .next()
        .unwrap()
        .unwrap()
        .path()
        .join("2026-06-01.json");
    assert!(cached_day.exists());
    for hour in [1, 2] {
        fs::remove_file(home.path().join(log_file(hour))).unwrap();
    }
    home.run_line("history -p gpu").exits(2);
    assert!(!cached_day.exists());
}
