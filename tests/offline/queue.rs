//! Counting jobs and what they ask for, in every release's spelling.

use serde_json::{Value, json};

use crate::{
    cluster::{BUSY, Cluster, node},
    support::{
        assert_has, classes,
        fake::{Fake, Query},
    },
};

fn document_with(jobs: &[&str]) -> Value {
    Cluster::one("Gres=gpu:8").with_jobs(jobs).document()
}

#[test]
fn demand_counts_gpus_however_they_were_asked_for() {
    for (job, gpus) in [
        ("tres-per-node=gpu:2", 2),
        ("tres-per-node=gres:gpu:2", 2),
        ("tres-per-node=gres/gpu:a100:2|NumNodes=3", 6),
        ("tres-per-node=gres:gpu", 1),
        ("tres-per-node=gres/gpu:2080ti", 1),
        (
            "tres-per-node=gres/gpu:old:1,gres/gpu:new:2,gres/gpumem:24G",
            3,
        ),
        ("tres-per-node=gres/shard:3", 0),
        ("tres-per-job=gres/gpu:5|NumNodes=2", 5),
        ("tres-per-task=cpu:4,gres/gpu:1|NumTasks=6", 6),
        ("tres-per-task=cpu=4,gres/gpu:a100=2|NumTasks=3", 6),
        ("tres-per-task=cpu=4", 0),
        ("tres-per-socket=gres:gpu:2|Sockets=2", 4),
        (
            "tres-per-job=gres/gpu:4|tres-per-task=gres/gpu=1|NumTasks=4",
            4,
        ),
        ("tres-alloc=cpu=4,mem=32G,node=1,gres/gpu=1", 1),
        (
            "tres-alloc=cpu=4,gres/gpu=2,gres/gpu:a100=2|tres-per-node=gres/gpu:a100:2",
            2,
        ),
    ] {
        assert_eq!(
            document_with(&[job])["queue"]["pending_resources"]["gpus"],
            gpus,
            "{job}"
        );
    }
}

#[test]
fn demand_corrects_the_lower_bounds_that_slurm_prints_for_pending_jobs() {
    for (job, cpus, gib) in [
        (
            "NumNodes=4|NumCPUs=100|NumTasks=100|tres-alloc=cpu=100,mem=1G,node=1",
            100,
            4,
        ),
        ("NumCPUs=8|tres-alloc=cpu=8,mem=8G,node=1", 8, 8),
        (
            "NumNodes=2|NumCPUs=3|NumTasks=2|cpus-per-task=3|tres-alloc=cpu=3,mem=2G,node=2",
            6,
            2,
        ),
        (
            "tres-per-job=gres:gpu:2|cpus-per-tres=gres:gpu:4|mem-per-tres=gres:gpu:2048|MinMemory=0",
            8,
            4,
        ),
        ("MinMemory=0|tres-alloc=cpu=1,mem=500G,node=1", 1, 500),
    ] {
        let demand = &document_with(&[job])["queue"]["pending_resources"];
        assert_eq!(
            [&demand["cpus"], &demand["memory_gb"]],
            [cpus, gib],
            "{job}"
        );
    }
}

#[test]
fn every_task_of_an_array_counts_and_multiplies_the_demand() {
    let long: Vec<String> = (0..3000).map(|index| (index * 3).to_string()).collect();
    for (indexes, tasks) in [
        ("0-999", 1000),
        ("60-89,91-94", 34),
        ("4-10%2", 7),
        ("0-98:7", 15),
        ("7", 1),
        (&long.join(","), 3000),
    ] {
        let document = document_with(&[&format!("ArrayTaskID={indexes}|tres-per-node=gres/gpu:2")]);
        assert_eq!(document["queue"]["pending_jobs"], tasks);
        assert_eq!(
            document["queue"]["pending_resources"],
            json!({"gpus": 2 * tasks, "cpus": tasks, "memory_gb": tasks})
        );
        assert_eq!(document["jobs"].as_array().unwrap().len(), 1);
    }
}

#[test]
fn jobs_that_wait_for_something_else_are_summed_beside_the_demand() {
    let queue = &document_with(&[
        "Reason=Priority",
        "Reason=JobHeldUser",
        "Reason=ReqNodeNotAvail, UnavailableNodes:n[1-2]",
        // Where partitions overlap, this is how Slurm says Resources.
        "Reason=Nodes required for job are DOWN, DRAINED or reserved for jobs in higher priority partitions",
        "Reason=JobArrayTaskLimit|ArrayTaskID=1-5%1",
    ])["queue"];
    assert_eq!(
        [&queue["pending_jobs"], &queue["pending_resources"]["cpus"]],
        [9, 2]
    );
    let by_reason = queue["pending_by_reason"].as_object().unwrap();
    let jobs: Value = by_reason
        .iter()
        .map(|(reason, sum)| (reason.clone(), sum["jobs"].clone()))
        .collect();
    assert_eq!(
        jobs,
        json!({"Priority": 1, "JobHeldUser": 1, "ReqNodeNotAvail": 1, "NodesNotAvailable": 1, "JobArrayTaskLimit": 5})
    );
}

#[test]
fn a_job_pending_in_two_partitions_counts_once_in_each_and_once_in_the_cluster() {
    let cluster = Cluster::one("Partitions=short,long").with_jobs(&["Partition=short,long"]);
    for scope in [
        &["--json"][..],
        &["--json", "-p", "short"],
        &["--json", "-p", "long"],
    ] {
        assert_eq!(
            cluster.run(scope).json()["queue"]["pending_jobs"],
            1,
            "{scope:?}"
        );
    }
}

#[test]
fn each_part_of_a_heterogeneous_job_counts_under_its_own_label() {
    let document = document_with(&[
        "HetJobID=1|HetJobOffset=0|NumCPUs=4",
        "HetJobID=1|HetJobOffset=1|tres-per-node=gpu:2",
    ]);
    assert_eq!(
        [&document["jobs"][0]["job"], &document["jobs"][1]["job"]],
        ["1+0", "1+1"]
    );
    assert_eq!(
        document["queue"]["pending_resources"],
        json!({"gpus": 2, "cpus": 5, "memory_gb": 2})
    );
}

#[test]
fn an_exclusive_job_holds_every_gpu_before_and_after_26_05() {
    for (fields, gpus) in [
        ("OverSubscribe=NO", 8),
        ("OverSubscribe=NO|Exclusive=NODE", 8),
        ("OverSubscribe=NO|Exclusive=NO", 0),
    ] {
        let document = document_with(&[&format!("{fields}|State=RUNNING|NodeList=n1")]);
        assert_eq!(document["jobs"][0]["gpus"], gpus, "{fields}");
    }
}

#[test]
fn a_nodes_use_does_not_depend_on_which_jobs_can_be_seen() {
    let cluster = Cluster::one(&format!("{BUSY} Gres=gpu:4 GresUsed=gpu:2"))
        .with_jobs(&[])
        .with(
            "config.txt",
            "SelectType = select/cons_tres\nPrivateData = jobs,usage\n",
        )
        .with("manifest.json", r#"{"viewer": {"user": "ann"}}"#);
    let ran = cluster.run(&["--json"]).exits(0);
    assert_eq!(classes(&ran.json()["summary"]["gpu"]), [4, 2, 2, 0, 0]);
    assert_eq!(ran.json()["queue"]["partial"], true);
    assert_has(&ran.stderr, &["the queue is partial"]);
    let as_root = cluster.with("manifest.json", r#"{"viewer": {"user": "root"}}"#);
    assert_eq!(as_root.document()["queue"]["partial"], false);
}

#[test]
fn a_name_with_delimiters_a_newline_and_an_escape_is_one_harmless_job() {
    let (fake, name) = (Fake::new(), "left|right, my run\n99|\x1b[31m");
    fake.edit(Query::Queue, "pretrain", name);
    let document = fake.home.run(&["--json"]).exits(0).json();
    assert_eq!(
        (
            &document["queue"]["running_jobs"],
            &document["jobs"][0]["name"]
        ),
        (&json!(10), &json!(name))
    );
    assert_has(
        &fake.home.run(&["jobs", "-u", "daemon"]).stdout,
        &[r"left|right, my run\n99|\e[31m"],
    );
}

#[test]
fn a_name_that_is_not_utf8_keeps_its_job() {
    let queue = b"JobID|State|NumNodes|NumCPUs|Name\n1|RUNNING|1|1|caf\xe9\n2|RUNNING|1|1|x\n";
    let document = Cluster::one("").with("queue.txt", queue).document();
    assert_eq!(
        (
            &document["queue"]["running_jobs"],
            &document["jobs"][0]["name"]
        ),
        (&json!(2), &json!("caf\u{fffd}"))
    );
}

#[test]
fn a_row_with_too_few_fields_or_a_cut_array_is_skipped_and_reported() {
    let queue = "JobID|ArrayJobID|ArrayTaskID|State|NumNodes|NumCPUs\n1|1|N/A|PENDING|1|1\n2|PENDING|1\n3|3|1,3,5...|PENDING|1|1\n";
    let ran = Cluster::one("")
        .with("queue.txt", queue)
        .run(&["--json"])
        .exits(0);
    assert_has(
        &ran.stderr,
        &[
            "queue: skipped 2 unreadable records",
            "3 fields instead of 6",
        ],
    );
    assert_eq!(ran.json()["queue"]["pending_jobs"], 1);
}

#[test]
fn fragmentation_is_the_share_of_idle_gpus_where_a_waiting_job_does_not_fit() {
    let nodes = [
        node("n1", "Gres=gpu:a:6"),
        node("n2", "Gres=gpu:b:2"),
        node("n3", "Gres=gpu:a:8 State=DOWN"),
    ];
    let summary = |jobs| Cluster::of(&nodes).with_jobs(jobs).document()["summary"].take();
    // 2 of 8 are no use to the array, which counts once, and 6 of 8 to the other.
    let waiting = summary(&[
        "tres-per-node=gpu:4|ArrayTaskID=1-9",
        "tres-per-node=gpu:b:1",
        "NumCPUs=64",
    ]);
    assert_eq!(
        [&waiting["fragmentation"], &waiting["fragmentation_basis"]],
        [&json!(0.5), &json!("waiting")]
    );
    assert_eq!(waiting["ladder"], json!({"1": 8, "2": 4, "4": 1, "8": 0}));
    let running = summary(&["tres-per-node=gpu:4|State=RUNNING"]);
    assert_eq!(
        [&running["fragmentation"], &running["fragmentation_basis"]],
        [&json!(0.25), &json!("running")]
    );
    assert!(summary(&[])["fragmentation"].is_null());
}

#[test]
fn culprits_split_the_stranded_gpus_by_their_excess() {
    let running =
        |cpus, gpus| format!("State=RUNNING|NodeList=n1|NumCPUs={cpus}|tres-per-node=gpu:{gpus}");
    let cluster = Cluster::one(&format!("CPUAlloc=64 {BUSY} Gres=gpu:8 GresUsed=gpu:4"))
        .with_jobs(&[&running(38, 1), &running(18, 1), &running(8, 2)]);
    let culprits = cluster.document()["summary"]["culprits"].take();
    let shares: Vec<_> = culprits
        .as_array()
        .unwrap()
        .iter()
        .map(|one| json!([one["job"], one["stranded_gpus"]]))
        .collect();
    assert_eq!(shares, [json!(["1", 3.0]), json!(["2", 1.0])]);
}
