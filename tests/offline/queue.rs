//! Counting jobs and what they ask for, in every release's spelling.

use serde_json::{Value, json};

use crate::{
    cluster::{BUSY, Cluster, node},
    support::{
        assert_has, classes, entries,
        fake::{Fake, Query},
        words,
    },
};

/// The document of a cluster with one node of 8 GPUs, and these `jobs`.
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
        let demand = &document_with(&[job])["queue"]["pending_resources"];
        assert_eq!(demand["gpus"], gpus, "{job}");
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
            "tres-per-job=gres:gpu:2|cpus-per-tres=gres:gpu:4|\
             mem-per-tres=gres:gpu:2048|MinMemory=0",
            8,
            4,
        ),
        ("MinMemory=0|tres-alloc=cpu=1,mem=500G,node=1", 1, 500),
    ] {
        let demand = &document_with(&[job])["queue"]["pending_resources"];
        assert_eq!(demand["cpus"], cpus, "{job}");
        assert_eq!(demand["memory_gb"], gib, "{job}");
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
        assert_eq!(entries(&document["jobs"]).len(), 1);
    }
}

#[test]
fn jobs_that_wait_for_something_else_are_summed_beside_the_demand() {
    let queue = &document_with(&[
        "Reason=Priority",
        "Reason=JobHeldUser",
        "Reason=ReqNodeNotAvail, UnavailableNodes:n[1-2]",
        // Where partitions overlap, this is how Slurm says Resources.
        "Reason=Nodes required for job are DOWN, DRAINED or reserved \
         for jobs in higher priority partitions",
        "Reason=JobArrayTaskLimit|ArrayTaskID=1-5%1",
    ])["queue"];
    assert_eq!(queue["pending_jobs"], 9);
    assert_eq!(queue["pending_resources"]["cpus"], 2);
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
    for scope in ["", "-p short", "-p long"] {
        let queue = &cluster.json(&words(scope))["queue"];
        assert_eq!(queue["pending_jobs"], 1, "{scope}");
    }
}

#[test]
fn each_part_of_a_heterogeneous_job_counts_under_its_own_label() {
    let document = document_with(&[
        "HetJobID=1|HetJobOffset=0|NumCPUs=4",
        "HetJobID=1|HetJobOffset=1|tres-per-node=gpu:2",
    ]);
    assert_eq!(document["jobs"][0]["job"], "1+0");
    assert_eq!(document["jobs"][1]["job"], "1+1");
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
    let as_root = cluster
        .with_jobs(&[""])
        .with("manifest.json", r#"{"viewer": {"user": "root"}}"#);
    assert_eq!(as_root.document()["queue"]["partial"], false);
}

#[test]
fn a_name_with_delimiters_a_newline_and_an_escape_is_one_harmless_job() {
    let fake = Fake::new();
    let name = "left|right, my run\n99|\x1b[31m";
    fake.edit(Query::Queue, "pretrain", name);
    let document = fake.home.document();
    assert_eq!(document["queue"]["running_jobs"], 10);
    assert_eq!(document["jobs"][0]["name"], name);
    assert_has(
        &fake.home.run(&["jobs", "-u", "daemon"]).stdout,
        &[r"left|right, my run\n99|\e[31m"],
    );
}

#[test]
fn a_name_that_is_not_utf8_keeps_its_job() {
    let queue = b"JobID|State|NumNodes|NumCPUs|Name\n1|RUNNING|1|1|caf\xe9\n2|RUNNING|1|1|x\n";
    let document = Cluster::one("").with("queue.txt", queue).document();
    assert_eq!(document["queue"]["running_jobs"], 2);
    assert_eq!(document["jobs"][0]["name"], "caf\u{fffd}");
}

#[test]
fn a_row_with_too_few_fields_or_a_cut_array_is_skipped_and_reported() {
    let queue = "\
JobID|ArrayJobID|ArrayTaskID|State|NumNodes|NumCPUs
1|1|N/A|PENDING|1|1
2|PENDING|1
3|3|1,3,5...|PENDING|1|1
";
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

/// The summary of a cluster with these `jobs`, in which one node has 6 idle GPUs of the model `a`,
/// one has 2 of the model `b`, and one is down.
fn summary_of_uneven_nodes(jobs: &[&str]) -> Value {
    let nodes = [
        node("n1", "Gres=gpu:a:6"),
        node("n2", "Gres=gpu:b:2"),
        node("n3", "Gres=gpu:a:8 State=DOWN"),
    ];
    Cluster::of(&nodes).with_jobs(jobs).document()["summary"].take()
}

#[test]
fn fragmentation_is_the_share_of_idle_gpus_where_a_waiting_job_does_not_fit() {
    // Of the 8 idle GPUs, 2 are no use to the array, which counts once, and 6 to the second job.
    let summary = summary_of_uneven_nodes(&[
        "tres-per-node=gpu:4|ArrayTaskID=1-9",
        "tres-per-node=gpu:b:1",
        "NumCPUs=64",
    ]);
    assert_eq!(summary["fragmentation"], 0.5);
    assert_eq!(summary["fragmentation_basis"], "waiting");
    assert_eq!(summary["ladder"], json!({"1": 8, "2": 4, "4": 1, "8": 0}));
}

#[test]
fn with_nobody_waiting_fragmentation_goes_by_the_running_jobs() {
    let summary = summary_of_uneven_nodes(&["tres-per-node=gpu:4|State=RUNNING"]);
    assert_eq!(summary["fragmentation"], 0.25);
    assert_eq!(summary["fragmentation_basis"], "running");
}

#[test]
fn without_jobs_fragmentation_is_unknown() {
    assert_eq!(summary_of_uneven_nodes(&[])["fragmentation"], Value::Null);
}

#[test]
fn culprits_split_the_stranded_gpus_by_their_excess() {
    let cluster =
        Cluster::one(&format!("CPUAlloc=64 {BUSY} Gres=gpu:8 GresUsed=gpu:4")).with_jobs(&[
            "State=RUNNING|NodeList=n1|NumCPUs=38|tres-per-node=gpu:1",
            "State=RUNNING|NodeList=n1|NumCPUs=18|tres-per-node=gpu:1",
            "State=RUNNING|NodeList=n1|NumCPUs=8|tres-per-node=gpu:2",
        ]);
    let shares: Value = entries(&cluster.document()["summary"]["culprits"])
        .iter()
        .map(|culprit| json!([culprit["job"], culprit["stranded_gpus"]]))
        .collect();
    assert_eq!(shares, json!([["1", 3.0], ["2", 1.0]]));
}
