//! Forecasts, the rebuilt past and what jobs used, from a capture made by hand.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Home, assert_has, assert_lacks, entries, epoch, named, utf16};

/// When the capture was taken: 2027-01-15 08:00 UTC.
const TAKEN: i64 = 1_800_000_000;
const HOUR: i64 = 3600;
const HEADER: &str =
    "JobID|User|Account|Partition|State|Submit|Eligible|Start|End|TimelimitRaw|AllocTRES|JobName";

/// One node of 8 GPUs. Bob's job 100 has just taken it for ten hours, and ann's job 101 waits.
fn capture(sacct: impl AsRef<[u8]>) -> Home {
    let home = Home::new();
    home.write(
        "c/manifest.json",
        r#"{"time": "2027-01-15T08:00:00Z", "viewer": {"user": "ann"}}"#,
    );
    home.write(
        "c/nodes.txt",
        "NodeName=n1 CoresPerSocket=64 CPUAlloc=8 CPUTot=64 Gres=gpu:8 GresUsed=gpu:8 RealMemory=512000 \
         AllocMem=1024 Sockets=1 State=MIXED ThreadsPerCore=1 Partitions=gpu\n",
    );
    home.write(
        "c/partitions.txt",
        "PartitionName=gpu Default=YES MaxTime=2-00:00:00 Nodes=n1 State=UP\n",
    );
    let queue = format!(
        "JobID|Partition|UserName|State|Reason|PriorityLong|SubmitTime|StartTime|TimeLimit|NumNodes|NumCPUs|MinMemory|tres-per-node|NodeList|Name\n\
         100|gpu|bob|RUNNING|None|1|{TAKEN}|{TAKEN}|10:00:00|1|8|1G|gres/gpu:8|n1|train\n\
         101|gpu|ann|PENDING|Resources|1|{TAKEN}|N/A|1:00:00|1|8|1G|gres/gpu:8||eval\n"
    );
    home.write("c/queue.txt", queue);
    home.write("c/sacct.txt", sacct);
    home
}

/// Five of bob's jobs, which each ran for one of its ten hours. `time` prints a moment.
fn short_runs(time: fn(i64) -> String) -> String {
    let mut text = format!("{HEADER}\n");
    for id in 1..=5 {
        let start = time(TAKEN - 2 * HOUR * id);
        let end = time(TAKEN - 2 * HOUR * id + HOUR);
        text += &format!(
            "{id}|bob|vision|gpu|COMPLETED|{start}|{start}|{start}|{end}|600|cpu=8,gres/gpu=8,mem=1G,node=1|tr|ain\n"
        );
    }
    text
}

fn as_epoch(time: i64) -> String {
    time.to_string()
}

fn json(home: &Home, line: &str) -> Value {
    home.run_line(&format!("--from c --json {line}")).json()
}

/// To a tenth, since the simulation takes time in steps.
fn hours_ahead(time: &Value) -> f64 {
    let hours = (epoch(time) - TAKEN) as f64 / HOUR as f64;
    (hours * 10.0).round() / 10.0
}

#[test]
fn why_fit_and_mine_forecast_from_a_capture_and_keep_the_plan_on_limits() {
    let home = capture(short_runs(as_epoch));
    let why = json(&home, "why 101");
    let times = ["likely_start", "start_by", "planned_start"].map(|key| hours_ahead(&why[key]));
    assert_eq!(times, [1.0, 10.0, 10.0]);
    assert_eq!(json(&home, "why 101"), why);
    assert_eq!(
        json(&home, "mine")["jobs"][0]["likely_start"],
        why["likely_start"]
    );
    for line in ["why 101", "mine"] {
        let text = home.run_line(&format!("--from c {line}")).exits(0).stdout;
        assert_has(&text, &["likely in 1h; 9 times in 10 by 18:00"]);
    }

    let fit = json(&home, "fit -G8 -t 60");
    assert_eq!(fit["verdict"], "later");
    let times = ["likely_start", "expected_start"].map(|key| hours_ahead(&fit[key]));
    assert_eq!(times, [2.0, 11.0]);
}

#[test]
fn a_history_gives_the_same_forecast_however_it_was_saved() {
    let clean = short_runs(as_epoch);
    let expected = json(&capture(&clean), "why 101");
    let as_clock = |time| {
        jiff::Timestamp::from_second(time)
            .unwrap()
            .strftime("%Y-%m-%dT%H:%M:%S")
            .to_string()
    };
    for saved in [
        short_runs(as_clock).into_bytes(),
        format!("\u{feff}{}", clean.replace('\n', "\r\n")).into_bytes(),
        utf16(&clean),
        clean.trim_end().into(),
        clean.replace('\n', "|\n").into_bytes(),
    ] {
        assert_eq!(json(&capture(saved), "why 101"), expected);
    }
}

#[test]
fn without_a_history_the_forecast_is_null_and_the_cause_is_given() {
    let check = |home: &Home, cause: &str| {
        let why = json(home, "why 101");
        assert_eq!([&why["likely_start"], &why["start_by"]], [&Value::Null; 2]);
        assert_eq!(hours_ahead(&why["planned_start"]), 10.0);
        let text = home.run_line("--from c fit -G8").exits(1).stdout;
        assert_has(&text, &["no history to forecast from", cause]);
    };
    check(&capture(format!("{HEADER}\n")), "no job that has ended");
    check(&capture("1|bob|vision\n"), "names no column JobID");
    check(&capture("x".repeat(2 << 20)), "a line of more than 1 MiB");
    let home = capture(short_runs(as_epoch));
    home.write("slurmfrag.yaml", "accounting: off");
    check(&home, "`accounting: off`");
    home.write("slurmfrag.yaml", "");
    fs::remove_file(home.path().join("c/sacct.txt")).unwrap();
    check(&home, "has no sacct.txt");
    home.run_line("--from c history --accounting")
        .refuses(2, &["has no sacct.txt"]);
}

/// From 04:00 to 06:00, ann's job 7 has one GPU and all the memory. Bob's job 8 waits for it, is
/// preempted after half an hour, and then fails after another.
fn a_morning() -> String {
    let at = |hours: f64| TAKEN - 8 * HOUR + (hours * HOUR as f64) as i64;
    let [four, five, six, half_past, seven] = [4.0, 5.0, 6.0, 6.5, 7.0].map(at);
    format!(
        "JobID|User|Account|Partition|State|Eligible|Start|End|TimelimitRaw|AllocTRES|NodeList|MaxRSS|JobName\n\
         7|ann|nlp|gpu|COMPLETED|{four}|{four}|{six}|720|cpu=8,gres/gpu=1,mem=500G,node=1|n1||hog\n\
         7.batch||nlp||COMPLETED|{four}|{four}|{six}||cpu=8,gres/gpu=1,mem=500G,node=1|n1|20G|batch\n\
         8|bob|vision|gpu|PREEMPTED|{five}|{six}|{half_past}|60|cpu=8,gres/gpu=8,mem=1G,node=1|n1||train\n\
         8|bob|vision|gpu|FAILED|{half_past}|{half_past}|{seven}|60|cpu=8,gres/gpu=8,mem=1G,node=1|n1||train\n"
    )
}

#[test]
fn the_rebuilt_past_has_the_culprit_and_the_sums_of_a_weekly_report() {
    let home = capture(a_morning());
    let history = json(&home, "history --accounting");
    let hours =
        json!({"used": 10.0, "stranded": 14.0, "usable": 8.0, "unavailable": 0.0, "unknown": 0.0});
    assert_eq!(history["gpu_hours"], hours);
    let hog = json!({"job": "7", "name": "hog", "user": "ann", "gpu_hours": 14.0, "memory_mib": 512_000, "memory_used_mib": 20_480});
    assert_eq!(history["stranding_jobs"], json!([hog]));
    let rebuilt = &history["rebuilt"];
    assert_eq!(named(&rebuilt["accounts"], "vision")["gpu_hours"], 8.0);
    assert_eq!(named(&rebuilt["users"], "ann")["gpu_hours"], 2.0);
    for state in ["PREEMPTED", "FAILED"] {
        assert_eq!(named(&rebuilt["states"], state)["gpu_hours"], 4.0);
    }
    let large = json!({"resource": "gpu", "least": 5, "most": 8, "runs": 3, "median_seconds": 0, "nine_in_ten_seconds": 3600});
    assert_eq!(entries(&rebuilt["waits"])[1], large);

    let part = json(
        &home,
        "history --accounting -p gpu --since '2027-01-15 05:00' --until '2027-01-15T05:30:00'",
    );
    assert_eq!(part["gpu_hours"]["stranded"], 3.5);
    let text = home
        .run_line("--from c history --accounting")
        .exits(0)
        .stdout;
    assert_has(
        &text,
        &[
            "Rebuilt from accounting",
            "drained",
            "20G of 500G",
            "Held, by account",
            "5-8 GPUs",
        ],
    );
    home.run_line("--from c history --accounting -p cpu")
        .refuses(2, &["no partition `cpu`"]);
}

#[test]
fn records_without_nodes_give_the_use_and_leave_the_rest_unknown() {
    let home = capture(short_runs(as_epoch));
    let history = json(&home, "history --accounting");
    let hours =
        json!({"used": 40.0, "stranded": 0.0, "usable": 0.0, "unavailable": 0.0, "unknown": 40.0});
    assert_eq!(history["gpu_hours"], hours);
    assert_eq!(history["stranding_jobs"], Value::Null);
    let text = home
        .run_line("--from c history --accounting")
        .exits(0)
        .stdout;
    assert_has(&text, &["lack NodeList", "40 used, 40 unknown"]);
}

#[test]
fn mine_sets_what_an_ended_job_used_against_what_it_asked_for() {
    let home = capture(a_morning());
    let used = json!({
        "seconds": 7200, "memory_mib": 20_480, "gpu_percent": null, "gpu_memory_mib": null,
        "next_time_limit_minutes": 195, "next_memory_per_node_mib": 25_600,
    });
    assert_eq!(named(&json(&home, "mine")["jobs"], "hog")["used"], used);
    let text = home.run_line("--from c mine").exits(0).stdout;
    assert_has(&text, &["2h of 12h", "20G of 500G", "-t 3:15:00 --mem=25G"]);

    let home = capture(a_morning().replace("COMPLETED", "OUT_OF_MEMORY"));
    let text = home.run_line("--from c mine").exits(0).stdout;
    assert_has(&text, &["--mem=1000G"]);
    assert_lacks(&text, &["-t 3:15:00"]);
}

#[test]
fn a_capture_keeps_the_history_and_can_hide_its_names() {
    let home = capture(short_runs(as_epoch));
    home.run_line("--from c capture --anonymize hidden")
        .exits(0);
    let saved = fs::read_to_string(home.path().join("hidden/sacct.txt")).unwrap();
    assert_lacks(&saved, &["bob", "vision", "ain"]);
    let why = home.json(&["--from", "hidden", "why", "101"]);
    assert_eq!(hours_ahead(&why["likely_start"]), 1.0);
}

#[test]
fn the_demo_has_a_history() {
    let home = Home::new();
    let fit = home
        .run_line("--demo --json fit -N2 --gpus-per-node=8 -t 60")
        .json();
    assert!(
        epoch(&fit["likely_start"]) <= epoch(&fit["start_by"]),
        "{fit:#}"
    );
    let history = home.json(&["--demo", "history", "--accounting", "--since", "10m"]);
    assert!(
        !entries(&history["stranding_jobs"]).is_empty(),
        "{history:#}"
    );
}
