//! The text report, `free` and `jobs`.

use serde_json::{Value, json};

use crate::{
    cluster::{Cluster, node, on_small},
    support::{Home, assert_has, assert_lacks, entries, named, words},
};

/// The keys of a busy node of 8 GPUs, without the `GresUsed` that says how many are in use.
const EIGHT_GPUS: &str = "Gres=gpu:8 State=MIXED CPUAlloc=8 AllocMem=4096";

/// What `command` prints with `--json` on the small cluster.
fn json_of(command: &str) -> Value {
    let line = format!("{command} --json");
    on_small(&Home::new(), &words(&line)).exits(0).json()
}

/// The `name` of each entry of `list`.
fn names(list: &Value) -> Vec<&str> {
    entries(list)
        .iter()
        .map(|entry| entry["name"].as_str().unwrap())
        .collect()
}

#[test]
fn the_text_reports_read_as_before() {
    for (name, command) in [
        ("gpu_partition", "-p gpu"),
        ("cpu_partition", "-p cpu --once --ascii"),
        ("free", "free"),
        ("jobs", "jobs"),
        ("jobs_by_user", "jobs --by user"),
        ("sched", "sched"),
    ] {
        let report = on_small(&Home::new(), &words(command)).exits(0).stdout;
        insta::assert_snapshot!(name, report);
    }
}

#[test]
fn free_sums_each_partition_over_its_open_nodes() {
    let free = json_of("free -p gpu,cpu");
    assert_eq!(names(&free["partitions"]), ["gpu", "cpu"]);
    let partition = &free["partitions"][0];
    for (resource, usable, idle, total) in [
        (&partition["gpu"], 7, 18, 40),
        (&partition["gpu_models"][0], 0, 11, 24),
        (&partition["cpu"], 184, 296, 576),
    ] {
        assert_eq!(resource["usable"], usable);
        assert_eq!(resource["idle_on_open_nodes"], idle);
        assert_eq!(resource["total_on_open_nodes"], total);
    }
    assert_eq!(partition["nodes_with_a_free_cpu"], 4);
}

#[test]
fn free_lists_the_roomiest_first_and_what_the_others_lack() {
    let free = json_of("free -p gpu,cpu");
    // A node without GPUs is not blocked for having none.
    assert_eq!(
        names(&free["nodes_with_room"]),
        ["h200-02", "h200-01", "cpu-04", "cpu-02", "cpu-01"]
    );
    for (name, lacks) in [
        ("a100-01", "gpu"),
        ("a100-02", "memory"),
        ("a100-03", "cpu"),
        ("cpu-03", "cpu"),
    ] {
        assert_eq!(
            named(&free["blocked_nodes"], name)["lacks"],
            json!([lacks]),
            "{name}"
        );
    }
    assert_eq!(
        named(&free["blocked_nodes"], "cpu-05")["cause"],
        "down: bad DIMM"
    );
}

#[test]
fn free_folds_a_long_list_of_like_nodes() {
    let nodes: Vec<String> = (1..=300)
        .map(|number| node(&format!("n{number:03}"), ""))
        .collect();
    assert_has(
        &Cluster::of(&nodes).run(&["free"]).stdout,
        &["Nodes with room: 300", "n[001-300]"],
    );
}

#[test]
fn jobs_counts_the_viewers_by_name_and_state_with_every_array_task() {
    let own = json_of("jobs");
    assert_eq!(own["user"], "root");
    assert_eq!(own["total"], 23);
    assert_eq!(
        named(&own["names"], "sweep")["states"],
        json!({"PENDING": 20})
    );
}

#[test]
fn jobs_can_be_narrowed_to_another_user_and_a_partition() {
    assert_eq!(
        names(&json_of("jobs -u bin -p gpu")["names"]),
        ["dataloader", "parked"]
    );
}

#[test]
fn jobs_says_when_a_user_has_none() {
    let ran = on_small(&Home::new(), &["jobs", "-u", "nobody"]).exits(0);
    assert_has(&ran.stdout, &["nobody has no jobs"]);
}

#[test]
fn jobs_by_user_tells_who_holds_waits_for_and_strands_how_much() {
    let rows = &json_of("jobs --by user")["rows"];
    for (user, holds, waits_for, strands) in [
        ("daemon", 13, 16, 0.0),
        ("bin", 6, 0, 5.0),
        ("root", 5, 120, 0.0),
    ] {
        let row = named(rows, user);
        assert_eq!(row["holds"]["gpus"], holds, "{user}");
        assert_eq!(row["waits_for"]["gpus"], waits_for, "{user}");
        assert_eq!(row["stranded_gpus"], json!(strands), "{user}");
    }
}

#[test]
fn jobs_by_account_sums_over_its_users() {
    let cluster = Cluster::one("").with_jobs(&[
        "UserName=ann|NumCPUs=2",
        "UserName=bob|NumCPUs=3",
        "Account=art",
    ]);
    let rows = &cluster.json(&["jobs", "--by", "account"])["rows"];
    assert_eq!(named(rows, "lab")["waits_for"]["cpus"], 5);
    assert_eq!(named(rows, "art")["waits_for"]["cpus"], 1);
}

#[test]
fn a_job_with_gpus_per_socket_holds_what_its_node_has_in_use_less_the_others() {
    for asked in ["gres:gpu:2|Sockets=1", "gres:gpu:4|Sockets=2"] {
        let cluster = Cluster::one(&format!("{EIGHT_GPUS} GresUsed=gpu:7")).with_jobs(&[
            &format!("State=RUNNING|NodeList=n1|tres-per-socket={asked}"),
            "State=RUNNING|NodeList=n1|UserName=bob|tres-per-node=gres:gpu:1",
            "State=SUSPENDED|NodeList=n1|UserName=bob|tres-per-node=gres:gpu:2",
        ]);
        let jobs = &cluster.document()["jobs"];
        assert_eq!(jobs[0]["gpus"], 4);
        assert_eq!(jobs[0]["gpus_estimated"], true);
        assert_eq!(jobs[1]["gpus_estimated"], Value::Null);
        assert_has(&cluster.run(&["jobs", "--by", "user"]).stdout, &["≈4"]);
        assert_has(
            &cluster.run(&["metrics", "--per-user"]).stdout,
            &["slurmfrag_user_gpus{user=\"ann\"} 4\n"],
        );
    }
}

#[test]
fn a_suspended_job_keeps_its_gpus_and_memory_but_not_its_cpus() {
    let cluster = Cluster::one("Gres=gpu:8 GresUsed=gpu:2 AllocMem=1024")
        .with_jobs(&["State=SUSPENDED|NodeList=n1|tres-per-node=gres:gpu:2"]);
    assert_eq!(
        cluster.json(&["jobs", "--by", "user"])["rows"][0]["holds"],
        json!({"jobs": 0, "gpus": 2, "cpus": 0, "memory_gb": 1, "memory_mib": 1024})
    );
}

#[test]
fn a_pending_exclusive_job_counts_with_what_it_asked_for() {
    let cluster =
        Cluster::one("Gres=gpu:8").with_jobs(&["OverSubscribe=NO|tres-per-node=gres:gpu:1"]);
    assert_eq!(
        cluster.document()["queue"]["pending_resources"],
        json!({"gpus": 1, "cpus": 1, "memory_gb": 1})
    );
}

#[test]
fn jobs_refuses_a_user_whom_it_cannot_look_for() {
    let home = Home::new();
    on_small(&home, &["jobs", "-u", "bin,games"]).refuses(2, &["one user"]);
    on_small(&home, &["jobs", "-u", "2"]).refuses(2, &["not a uid"]);
}

#[test]
fn in_an_anonymized_capture_jobs_finds_a_user_only_by_the_pseudonym() {
    let home = Home::new();
    on_small(&home, &["capture", "--anonymize", "nameless"]).exits(0);
    let jobs = |options: &str| home.run_line(&format!("--from nameless jobs {options}"));
    jobs("-u bin").refuses(2, &["hides who is who"]);
    jobs("-u bin --by account").refuses(2, &["hides who is who"]);
    let ran = jobs("-u user1").exits(0);
    assert_has(&ran.stdout, &["jobs of user1", "total"]);
}

#[test]
fn jobs_names_the_partition_and_the_user_that_it_is_narrowed_to() {
    let home = Home::new();
    home.write("cpu.json", on_small(&home, &["-p", "cpu", "--json"]).stdout);
    for ran in [
        on_small(&home, &["jobs", "-u", "daemon", "-p", "cpu"]),
        home.run(&["--from", "cpu.json", "jobs", "-u", "daemon"]),
    ] {
        assert_has(
            &ran.stdout,
            &["jobs of daemon in cpu", "daemon has no jobs in cpu."],
        );
    }
    let sums = on_small(&home, &words("jobs -u bin -p gpu --by account"));
    assert_has(&sums.stdout, &["jobs of bin in gpu by account"]);
    home.run(&["--from", "cpu.json", "-p", "gpu"])
        .refuses(2, &["holds only the partition `cpu`"]);
}

#[test]
fn where_no_gpus_use_is_known_the_largest_job_and_the_ladder_are_unknown() {
    let ran = Cluster::one(EIGHT_GPUS).run(&["--once"]).exits(0);
    assert_has(&ran.stdout, &["Most on one node: ?\n", "?/8 used"]);
    assert_lacks(&ran.stdout, &["Room for"]);
    assert_has(
        &ran.stderr,
        &["the GPU use of 1 node is unknown; `scontrol -d show node` has it"],
    );
}

#[test]
fn gpus_whose_use_is_unknown_make_the_largest_job_and_the_ladder_lower_bounds() {
    let cluster = Cluster::of(&[node("n1", EIGHT_GPUS), node("n2", "Gres=gpu:2")]);
    assert_has(
        &cluster.run(&["--once"]).stdout,
        &[
            "one node: at least 2 GPUs",
            "at least 2 jobs of 1 GPU or 1 of 2 GPUs",
            "at least 0/10 used",
        ],
    );
    assert_lacks(&cluster.run(&["metrics"]).exits(0).stdout, &["largest_job"]);
}

#[test]
fn free_names_a_nodes_reservation_and_its_end() {
    let reservation =
        "ReservationName=course StartTime=1780000000 EndTime=4102488000 Nodes=n1 State=ACTIVE\n";
    let free = Cluster::one("")
        .with("reservations.txt", reservation)
        .run(&["free"])
        .exits(0);
    assert_has(
        &free.stdout,
        &["reserved (course, until Fri 1 Jan 2100 12:00)"],
    );
}
