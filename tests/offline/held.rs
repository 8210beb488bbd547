//! Jobs that are held or requeued, and reasons that are sentences.

use serde_json::{Value, json};

use crate::support::{
    assert_has, assert_lacks,
    fake::{Fake, Query},
};

/// The small cluster, in which job 11, which Slurm has planned, has this state and reason.
fn with_job_11(state: &str, reason: &str) -> Fake {
    let fake = Fake::new();
    fake.edit(
        Query::Queue,
        "PENDING\x1fResources",
        &format!("{state}\x1f{reason}"),
    );
    fake
}

fn pending_jobs(fake: &Fake) -> Value {
    fake.home.document()["queue"]["pending_jobs"].take()
}

#[test]
fn a_held_or_requeued_job_waits_and_has_no_planned_start() {
    let waiting = pending_jobs(&Fake::new());
    for (state, reason) in [
        ("PENDING", "job requeued in held state"),
        ("PENDING", "JobHeldAdmin"),
        ("SPECIAL_EXIT", "job requeued in special exit state"),
        (
            "REQUEUE_HOLD",
            "launch failure limit exceeded requeued held",
        ),
        ("RESV_DEL_HOLD", "Reservation gone was deleted"),
        ("REQUEUED", "Cleaning"),
    ] {
        let fake = with_job_11(state, reason);
        assert_eq!(pending_jobs(&fake), waiting, "{state}");
        let why = fake.home.json(&["why", "11"]);
        assert_eq!(why["planned_start"], json!(null), "{state} {reason}");
        assert_eq!(why["slurm_start"], json!(null), "{state} {reason}");
        assert!(why["reason_in_words"].is_string(), "{state} {reason}");
    }
}

#[test]
fn a_sentence_is_shown_whole_and_counted_under_its_code() {
    let sentence = "Job's account not permitted to use this partition (gpu allows physics not art)";
    let fake = with_job_11("PENDING", sentence);
    assert_has(&fake.home.run_line("why 11").exits(0).stdout, &[sentence]);
    let metrics = fake.home.run_line("metrics").exits(0).stdout;
    assert_has(&metrics, &[r#"reason="AccountNotAllowed""#]);
    assert_lacks(&metrics, &["Job's"]);

    fake.home.run_line("capture --anonymize hidden").exits(0);
    let hidden = fake.home.run_line("--from hidden why 11").exits(0).stdout;
    assert_has(&hidden, &["its account may not use this partition"]);
    assert_lacks(&hidden, &["physics"]);
}

#[test]
fn over_time_limit_moves_the_latest_end_of_a_running_job() {
    let ends = |over_time: &str| {
        let fake = Fake::new();
        fake.edit(
            Query::Partitions,
            "OverTimeLimit=NONE",
            &format!("OverTimeLimit={over_time}"),
        );
        let page = fake.home.run_line("why 1").exits(0).stdout;
        page.lines()
            .find(|line| line.starts_with("Ends"))
            .unwrap()
            .to_owned()
    };
    assert_lacks(&ends("NONE"), &["OverTimeLimit"]);
    assert_has(&ends("1440"), &["in 2d", "at the latest", "OverTimeLimit"]);
    assert_lacks(&ends("UNLIMITED"), &["at the latest"]);
}

#[test]
fn partition_config_may_mean_a_wrong_account() {
    let fake = with_job_11("PENDING", "PartitionConfig");
    assert_has(
        &fake.home.run_line("why 11").exits(0).stdout,
        &["its account or QOS may not"],
    );
}
