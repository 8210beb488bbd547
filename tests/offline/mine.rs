//! `slurmfrag mine`, and the jobs that have ended.

use crate::support::{Home, assert_has, assert_lacks, entries, in_project, text_of_folder};

const LOG_FOLDER: &str = "/home/demo/experiments";

#[test]
fn mine_lists_running_waiting_and_ended_jobs_and_why_tells_how_one_ended() {
    let home = Home::new();
    // A capture holds the demo's clock still.
    home.run_line("--demo capture saved").exits(0);
    let mine = home.json(&["--from", "saved", "mine"]);
    let jobs = entries(&mine["jobs"]);
    let in_state = |state: &str| jobs.iter().find(|job| job["state"] == state).unwrap();
    assert!(in_state("RUNNING")["seconds_left"].is_number());
    assert!(in_state("PENDING")["reason_in_words"].is_string());
    assert_eq!(in_state("COMPLETED")["exit_code"], 0);
    let id = in_state("OUT_OF_MEMORY")["job"].as_str().unwrap();
    let log = format!("{LOG_FOLDER}/logs/eval-checkpoint-{id}.out");
    assert_eq!(in_state("OUT_OF_MEMORY")["log"], log);

    let told = ["ran out of memory after 41m", &log];
    assert_has(&home.run_line("--from saved mine").exits(0).stdout, &told);
    home.run(&["--from", "saved", "why", id]).refuses(2, &told);
}

#[test]
fn ended_jobs_count_nowhere_and_come_back_from_a_document() {
    let home = Home::new();
    let document = home.json(&["--demo"]);
    assert_eq!(entries(&document["ended_jobs"]).len(), 2);
    assert_lacks(&document["jobs"].to_string(), &["eval-checkpoint"]);
    assert_lacks(
        &home.run_line("--demo jobs").exits(0).stdout,
        &["eval-checkpoint"],
    );
    home.write("saved.json", document.to_string());
    assert_has(
        &home.run_line("--from saved.json mine").exits(0).stdout,
        &["eval-checkpoint"],
    );
}

#[test]
fn an_anonymized_capture_has_no_name_or_path_of_an_ended_job() {
    let home = Home::new();
    home.run_line("--demo capture --anonymize saved").exits(0);
    let captured = text_of_folder(&home.path().join("saved"));
    assert_has(&captured, &["OUT_OF_MEMORY"]);
    assert_lacks(&captured, &["eval-checkpoint", LOG_FOLDER, "logs/"]);
}

#[test]
fn a_config_in_a_shared_folder_cannot_name_the_notification_command() {
    let home = Home::new();
    home.write(
        "slurmfrag.yaml",
        "notify_command: touch hit\ntheme: Colour-blind\n",
    );
    assert_has(
        &home.run_line("--demo mine").exits(0).stderr,
        &["notify_command"],
    );
    home.run_line("--demo --theme pink")
        .refuses(2, &["`pink` is not a theme"]);
}

#[test]
fn mine_has_the_fixes_the_risk_of_preemption_and_the_limits() {
    let home = Home::new();
    let campus = in_project("tests/fixtures/campus-22.05");
    let mut document = home.json(&["--from", campus.to_str().unwrap()]);
    // Job 4 can be preempted, and job 10 waits for the limit of account vision.
    for job in document["jobs"].as_array_mut().unwrap() {
        if job["id"] == 4 || job["id"] == 10 {
            job["user"] = "bin".into();
        }
    }
    home.write("saved.json", document.to_string());
    assert_has(
        &home.run_line("--from saved.json mine").exits(0).stdout,
        &[
            "can be preempted",
            "vision at 11 of 14 GPUs",
            "scontrol update JobId=10 ",
            "GPUs of account vision",
        ],
    );
    let mine = home.json(&["--from", "saved.json", "mine"]);
    let jobs = entries(&mine["jobs"]);
    let preemptible: Vec<_> = jobs
        .iter()
        .map(|job| job["preemptible"].as_bool())
        .collect();
    assert_eq!(preemptible, [Some(false), Some(true), Some(false)]);
    assert_eq!(jobs[2]["fixes"][0]["starts_now"], true);
}
