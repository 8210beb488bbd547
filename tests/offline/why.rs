//! `why` on the capture of the small cluster.

use serde_json::{Value, json};

use crate::{
    cluster::{Cluster, node},
    fit::run,
    support::{
        Home, assert_has, assert_lacks,
        fake::{Fake, Query},
    },
};

/// What `why 12` prints once each old text in the queue has been replaced with the new one.
/// Job 12 is an array whose tasks each ask for `gres:gpu:6` and `4:00:00`.
fn why_12_after(edits: &[(&str, &str)]) -> String {
    let fake = Fake::new();
    for (old, new) in edits {
        fake.edit(Query::Queue, old, new);
    }
    fake.home.run_line("why 12").exits(0).stdout
}

#[test]
fn why_tells_fragmentation_and_names_the_job_ahead() {
    let phrases = [
        "behind jobs of higher priority",
        "7 GPUs are usable, but no node has 6",
        "job 11",
        "16 GPUs",
    ];
    for id in ["12", "12_3", "12_[0-19]"] {
        assert_has(&run(&format!("why {id}")).exits(0).stdout, &phrases);
    }
    let why = run("why 12 --json").json();
    assert_eq!(why["cause"], "fragmentation");
    assert_eq!(why["jobs_ahead"], json!(["11"]));
    assert_eq!(why["count"], 20);
    assert_eq!(why["demand_ahead"]["gpus"], 16);
}

#[test]
fn why_gives_slurms_own_plan_where_there_is_one() {
    let why = run("why 11 --json").json();
    assert_eq!(why["planned_start"], "2026-12-25T11:45:18+00:00");
    assert_eq!(why["planned_by"], "slurm");
    assert_eq!(why["planned_nodes"], "a100-03,h200-02");
    assert_eq!(why["jobs_ahead"], json!([]));
}

#[test]
fn why_tells_a_shortage_from_fragmentation() {
    let fake = Fake::new();
    fake.edit(
        Query::Nodes,
        "GresUsed=gpu:a100:2(IDX:0-1)",
        "GresUsed=gpu:a100:8(IDX:0-7)",
    );
    assert_has(
        &fake.home.run_line("why 11").exits(0).stdout,
        &["shortage: it needs 16, and only 7 GPUs are usable (5 more are stranded)"],
    );
}

#[test]
fn why_says_plainly_that_fewer_are_usable_than_needed() {
    assert_has(
        &why_12_after(&[("gres:gpu:6", "gres:gpu:a100:1")]),
        &["no a100 GPU is usable; 11 are stranded\n"],
    );
    assert_has(
        &run("why 11").stdout,
        &["it needs 16, and only 7 GPUs are usable (11 more are stranded)"],
    );
}

#[test]
fn why_tells_an_arrays_first_start_from_the_one_that_slurm_shows() {
    let phrases = [
        "first task planned in 11h58m",
        "Slurm shows a start in 1d12h (Sat 26 Dec 17:45) for a later task",
    ];
    assert_has(&run("why 12").stdout, &phrases);

    let why = run("why 12 --json").json();
    assert_eq!(why["planned_start"], "2026-12-25T17:45:18+00:00");
    assert_eq!(why["planned_by"], "slurmfrag");
    // squeue shows the start of the array's last planned task, a day later.
    assert_eq!(why["slurm_start"], "2026-12-26T17:45:18+00:00");

    assert_lacks(&run("why 11").stdout, &["task"]);
}

#[test]
fn why_says_that_an_exclusive_job_takes_whole_nodes() {
    let text = why_12_after(&[("gres:gpu:6", "N/A"), ("OK", "NO")]);
    assert_has(
        &text,
        &[
            "each 1 whole node (--exclusive) for 4h",
            "it takes whole nodes, and none that suits it is empty",
        ],
    );
}

#[test]
fn why_names_the_reservation_that_a_job_would_run_into() {
    let text = why_12_after(&[("gres:gpu:6", "gres:gpu:4"), ("4:00:00", "4-00:00:00")]);
    assert_has(
        &text,
        &["reservation: there is room for it, but reservation upgrade takes h200-02 in 3d"],
    );
    assert_has(
        &why_12_after(&[("gres:gpu:6", "gres:gpu:4")]),
        &["queue: there is room for it"],
    );
}

#[test]
fn why_blames_no_resources_for_a_hold_or_a_dependency() {
    for (id, reason) in [
        ("13", "waits for another job (afterok:1)"),
        ("14", "held by its owner"),
    ] {
        let why = run(&format!("why {id} --json")).exits(0).json();
        assert_eq!(why["reason_in_words"], reason);
        assert_eq!(why["cause"], Value::Null, "job {id}");
    }
}

#[test]
fn why_on_a_running_job_says_what_it_strands() {
    assert_has(
        &run("why 2").exits(0).stdout,
        &[
            "is running",
            "strands 5 GPUs",
            "holding the memory",
            "--mem=375G",
        ],
    );
    assert_eq!(run("why 3 --json").json()["stranded_gpus"], 6.0);
}

#[test]
fn why_refuses_what_is_no_job() {
    run("why 999").refuses(2, &["job 999 is not in the queue"]);
    run("why 12_20").refuses(2, &["not in the queue"]);
    run("why sweep").refuses(2, &["not a job id"]);
}

#[test]
fn why_finds_no_room_for_a_job_that_is_pinned_to_a_full_node() {
    let nodes = [
        node("n1", "State=ALLOCATED CPUAlloc=64 AllocMem=64000"),
        node("n2", ""),
    ];
    let header = "JobID|Partition|UserName|State|Reason|PriorityLong|TimeLimit|NumNodes|NumCPUs|ReqNodes|Name";
    let queue = format!("{header}\n1|main|ann|PENDING|Resources|1|1:00:00|1|4|n1|pinned\n");
    let cluster = Cluster::of(&nodes).with("queue.txt", queue);
    let phrases = ["shortage: on the nodes that it may use, no CPU is usable"];
    assert_has(&cluster.run(&["why", "1"]).exits(0).stdout, &phrases);
    cluster
        .run(&["fit", "-w", "n1", "-c", "4", "--mem=1G"])
        .exits(1);
}

#[test]
fn why_tells_the_owner_of_a_held_job_how_to_release_it() {
    let held = why_12_after(&[("Priority", "JobHeldUser")]);
    assert_has(&held, &["Fixes    scontrol release '12_[0-19]'"]);
    let by_admin = why_12_after(&[("Priority", "JobHeldAdmin")]);
    assert_lacks(&by_admin, &["scontrol release"]);
}

#[test]
fn why_says_so_where_no_update_would_help() {
    let cluster = Cluster::one("Gres=gpu:8 GresUsed=gpu:8 State=DOWN")
        .with_jobs(&["State=PENDING|Reason=Resources|tres-per-node=gres:gpu:1"]);
    assert_has(
        &cluster.run(&["why", "1"]).exits(0).stdout,
        &["no update that was tried starts this job sooner"],
    );
}

#[test]
fn an_unknown_id_is_answered_with_the_viewers_waiting_jobs() {
    assert_has(
        &Home::new().run_line("--demo why 12").stderr,
        &[
            "job 12 is not in the queue",
            "Try one of your waiting jobs: ",
        ],
    );
}
