//! `slurmfrag history`.

use std::{
    fs::{self, Permissions},
    os::unix::fs::PermissionsExt,
};

use serde_json::{Value, json};

use crate::{
    cluster::on_small,
    support::{Home, assert_has, classes},
};

/// What the Python slurmfrag logs of a node whose CPUs are gone, with 6 GPUs idle.
pub fn python_log(time: &str) -> String {
    let amount =
        |total: u32, used: u32| json!({"total": total, "used": used, "free": total - used});
    let node = json!({
        "hostname": "n1", "state": "allocated", "state_normalized": "allocated",
        "gpu": amount(8, 2), "cpu": amount(64, 64), "memory_gb": amount(500, 100),
    });
    let queue = json!({"running_jobs": 1, "pending_jobs": 3, "pending_resources": {"gpus": 0, "cpus": 12, "memory_gb": 9}});
    format!(
        "{:#}",
        json!({"partition": "gpu", "timestamp": time, "queue": queue, "summary": {}, "nodes": [node]})
    )
}

/// The small cluster, logged hourly on 1 June 2026 at these hours, with `edit` applied to the text.
fn logged_at(hours: &[u32], edit: impl Fn(u32, String) -> String) -> Home {
    let home = Home::new();
    let mut document = on_small(&home, &["--json"]).json();
    document["log_interval_seconds"] = 3600.into();
    for &hour in hours {
        document["timestamp"] = format!("2026-06-01T{hour:02}:00:00+00:00").into();
        home.write(
            &format!("slurmfrag_logs/cluster_20260601_{hour:02}0000.json"),
            edit(hour, document.to_string()),
        );
    }
    home
}

fn unchanged(_: u32, text: String) -> String {
    text
}

fn history(home: &Home, flags: &[&str]) -> Value {
    home.run(&[&["history", "--json"], flags].concat())
        .exits(0)
        .json()
}

#[test]
fn it_sums_the_time_between_samples_and_leaves_gaps_out() {
    let home = logged_at(&[1, 2, 3, 8, 9], unchanged);
    let sums = history(&home, &["-p", "gpu"]);
    assert_eq!(
        [&sums["snapshots"], &sums["hours_covered"]],
        [&json!(5), &json!(3.0)]
    );
    assert_eq!(
        sums["gpu_hours"],
        json!({"used": 66.0, "usable": 21.0, "stranded": 33.0, "unavailable": 24.0, "unknown": 0.0})
    );
    assert_eq!(
        sums["gaps"],
        json!([{"from": "2026-06-01T03:00:00+00:00", "to": "2026-06-01T08:00:00+00:00"}])
    );
    assert_eq!(
        sums["stranding_jobs"][0],
        json!({"job": "3", "name": "preprocess", "user": "games", "gpu_hours": 18.0})
    );
    assert_eq!(
        sums["stranding_users"][1],
        json!({"user": "bin", "gpu_hours": 15.0})
    );
    insta::assert_snapshot!(
        "history",
        home.run(&["history", "-p", "gpu"]).exits(0).stdout
    );
}

#[test]
fn it_tells_at_which_hours_a_whole_node_is_free() {
    let home = logged_at(&[1, 2], |hour, text| {
        if hour == 2 {
            text.replace("IDLE+DRAIN", "IDLE")
        } else {
            text
        }
    });
    assert_eq!(
        history(&home, &[])["free_node_by_hour"].as_array().unwrap()[..3],
        [Value::Null, json!(0.0), json!(1.0)]
    );
    assert_has(&home.run(&["history"]).stdout, &["  ·  0  ●  ·"]);
}

#[test]
fn since_and_until_choose_a_stretch_in_the_readers_zone() {
    let home = logged_at(&[1, 2, 3, 8, 9], unchanged).with("TZ", "<+02>-2");
    for (flags, snapshots) in [
        (&["--since", "2026-06-01 05:00"][..], 3),
        (
            &[
                "--since",
                "2026-06-01T02:00:00Z",
                "--until",
                "2026-06-01 10:00",
            ],
            3,
        ),
        (&["--since", "2026-06-01", "--until", "2026-06-01"], 5),
    ] {
        assert_eq!(history(&home, flags)["snapshots"], snapshots, "{flags:?}");
    }
    home.run(&["history", "--until", "2026-05-31"])
        .refuses(2, &["no snapshot of that time"]);
    home.run(&["history", "--since", "01/02/2026"])
        .refuses(2, &["--since", "is not a time; try 24h"]);
    home.run(&["history", "--since", "1M"])
        .refuses(2, &["minutes or months"]);
    home.run(&["history", "--since", "1h", "--until", "2h"])
        .refuses(2, &["later than --until"]);
}

#[test]
fn a_damaged_file_is_skipped_and_named_on_every_read() {
    let home = logged_at(&[1, 2, 3, 4], |hour, text| {
        if hour == 2 { text[..900].into() } else { text }
    });
    home.write("slurmfrag_logs/README", "not a document");
    for _ in 0..2 {
        let ran = home.run(&["history", "--json"]).exits(0);
        assert_has(
            &ran.stderr,
            &["skipped cluster_20260601_020000.json", "cut short"],
        );
        assert_eq!(ran.json()["skipped_files"].as_array().unwrap().len(), 1);
        assert_eq!(ran.json()["hours_covered"], 1.0);
    }
}

#[test]
fn two_clusters_in_one_folder_are_never_summed_as_one() {
    let home = logged_at(&[1, 2, 3], |hour, text| {
        if hour == 3 {
            text.replace("\"lab\"", "\"east\"")
        } else {
            text
        }
    });
    home.run(&["history"])
        .refuses(2, &["clusters east, lab; choose one with -M"]);
    assert_eq!(
        ["lab", "east"].map(|name| history(&home, &["-M", name])["snapshots"].take()),
        [2, 1]
    );
    home.run(&["history", "-M", "west"])
        .refuses(2, &["no log of the cluster `west`, only of east, lab"]);
}

#[test]
fn a_log_of_a_partial_queue_says_so() {
    let home = logged_at(&[1], |_, text| {
        text.replace("\"partial\":false", "\"partial\":true")
    });
    let ran = home.run(&["history", "--json"]).exits(0);
    assert_has(&ran.stderr, &["the queue in this log is partial"]);
    assert_eq!(ran.json()["partial"], true);
}

#[test]
fn the_cache_never_hides_a_change() {
    let home = logged_at(&[1, 2, 3], unchanged);
    let stranded = || history(&home, &[])["gpu_hours"]["stranded"].take();
    assert_eq!([stranded(), stranded()], [22.0, 22.0]);
    for folder in fs::read_dir(home.path().join(".cache/slurmfrag")).unwrap() {
        fs::write(folder.unwrap().path().join("2026-06-01.json"), "{broken").unwrap();
    }
    assert_eq!(stranded(), 22.0);
    fs::remove_file(
        home.path()
            .join("slurmfrag_logs/cluster_20260601_030000.json"),
    )
    .unwrap();
    assert_eq!(stranded(), 11.0);
    home.write("slurmfrag.yaml", "stranded: {memory_per_gpu: 0}");
    assert_eq!(stranded(), 6.0);
}

#[test]
fn a_read_only_folder_and_home_still_work() {
    let home = logged_at(&[1, 2], unchanged);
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
    let home = logged_at(&[1], |_, text| text.replace("gpu-short", "=SUM(1;2)"));
    let csv = home
        .run(&["history", "--csv", "-p", "=SUM(1;2)"])
        .exits(0)
        .stdout;
    let (heading, row) = csv.trim_end().split_once('\n').unwrap();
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

#[test]
fn python_logs_are_summed_with_what_they_lack_unknown() {
    let home = Home::new();
    for clock in ["10:00", "10:30", "11:00", "11:30", "15:00"] {
        let name = format!("old/gpu_20260601_{}00.json", clock.replace(':', ""));
        home.write(&name, python_log(&format!("2026-06-01T{clock}:00.112662")));
    }
    home.write(
        "old/gpu_20260601_120000.json",
        r#"{"partition": "gpu", "timestamp": "2026-06-01T12:00:00", "nodes": []}"#,
    );
    let sums = history(&home, &["old"]);
    assert_eq!(
        [&sums["partition"], &sums["gpu_hours"]["stranded"]],
        [&json!("gpu"), &json!(9.0)]
    );
    assert_has(
        sums["skipped_files"][0]["cause"].as_str().unwrap(),
        &["when Slurm was down"],
    );
    assert_eq!(
        [sums.get("stranding_jobs"), sums.get("stranding_users")],
        [Some(&Value::Null); 2]
    );
    let point = &sums["series"][0];
    assert_eq!(
        (classes(&point["gpu"]), &point["pending_jobs"]),
        ([8, 2, 0, 6, 0], &json!(3))
    );
    assert!(point["fragmentation"].is_null() && point["pending_gpus"].is_null());
    assert_has(
        &home.run(&["history", "old"]).stdout,
        &[
            "fragmentation  unknown",
            "Which jobs stranded them is unknown",
        ],
    );
}

#[test]
fn a_missing_or_empty_log_and_an_unknown_partition_exit_2() {
    let home = logged_at(&[1], unchanged);
    home.run(&["history", "absent"])
        .refuses(2, &["cannot read the log in absent", "--log"]);
    home.run(&["history", "."])
        .refuses(2, &["no snapshot in ."]);
    home.run(&["history", "-p", "gpus"])
        .refuses(2, &["did you mean `gpu`?", "small-gpu"]);
}

#[test]
fn the_demo_has_a_history() {
    let sums = history(&Home::new(), &["--demo", "--since", "6h"]);
    assert_eq!(
        [&sums["origins"], &sums["gaps"]],
        [&json!(["demo"]), &json!([])]
    );
    assert!(sums["gpu_hours"]["used"].as_f64().unwrap() > 0.0);
}

#[test]
fn one_snapshot_has_no_sums_and_other_partitions_files_are_mentioned() {
    let home = logged_at(&[1], unchanged);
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
        &["not shown: the files that hold only gpu; -p shows them"],
    );
}

#[test]
fn a_python_log_has_the_queues_totals_but_no_jobs() {
    let home = Home::new();
    home.write(
        "old.json",
        python_log("2026-05-01T10:00:00").replace("\"memory_gb\": 9", "\"memory_gb\": 2280"),
    );
    let ran = home.run(&["--from", "old.json"]).exits(0);
    assert_has(&ran.stdout, &["3 pending", "12 CPUs, 2.2T"]);
    assert_has(
        &ran.stderr,
        &[
            "has the queue's totals but no jobs",
            "warning: sdiag, partitions",
        ],
    );
}

#[test]
fn narrow_charts_keep_the_maximum() {
    use slurmfrag::{capacity::trend::Point, report::trends::charts};
    let point = Point {
        pending_jobs: Some(23),
        ..Point::default()
    };
    let page = charts(&[point], &Default::default(), &Default::default(), 40, 4);
    let row = page.last().unwrap();
    assert!(
        row.text().ends_with(" max 23") && row.width() <= 40,
        "{}",
        row.text()
    );
}
