//! The text report, `free` and `jobs`.

use serde_json::{Value, json};

use crate::{
    cluster::{Cluster, node, on_small},
    support::{Home, assert_has, named},
};

fn json_of(arguments: &[&str]) -> Value {
    on_small(&Home::new(), &[arguments, &["--json"]].concat())
        .exits(0)
        .json()
}

fn names(list: &Value) -> Vec<&str> {
    list.as_array()
        .unwrap()
        .iter()
        .map(|entry| entry["name"].as_str().unwrap())
        .collect()
}

#[test]
fn the_text_reports_read_as_before() {
    for (name, command) in [
        ("gpu_partition", &["-p", "gpu"][..]),
        ("cpu_partition", &["-p", "cpu", "--once", "--ascii"]),
        ("free", &["free"]),
        ("jobs", &["jobs"]),
        ("jobs_by_user", &["jobs", "--by", "user"]),
        ("sched", &["sched"]),
    ] {
        insta::assert_snapshot!(name, on_small(&Home::new(), command).exits(0).stdout);
    }
}

#[test]
fn free_sums_each_partition_over_its_open_nodes() {
    let free = json_of(&["free", "-p", "gpu,cpu"]);
    assert_eq!(names(&free["partitions"]), ["gpu", "cpu"]);
    let gpu = &free["partitions"][0];
    let figures = |of: &Value| {
        json!([
            of["usable"],
            of["idle_on_open_nodes"],
            of["total_on_open_nodes"]
        ])
    };
    assert_eq!(figures(&gpu["gpu"]), json!([7, 18, 40]));
    assert_eq!(figures(&gpu["gpu_models"][0]), json!([0, 11, 24]));
    assert_eq!(figures(&gpu["cpu"]), json!([184, 296, 576]));
    assert_eq!(gpu["nodes_with_a_free_cpu"], 4);
}

#[test]
fn free_lists_the_roomiest_first_and_what_the_others_lack() {
    let free = json_of(&["free", "-p", "gpu,cpu"]);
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
    let own = json_of(&["jobs"]);
    assert_eq!([&own["user"], &own["total"]], [&json!("root"), &json!(23)]);
    assert_eq!(
        named(&own["names"], "sweep")["states"],
        json!({"PENDING": 20})
    );
    assert_eq!(
        names(&json_of(&["jobs", "-u", "bin", "-p", "gpu"])["names"]),
        ["dataloader", "parked"]
    );
    assert_has(
        &on_small(&Home::new(), &["jobs", "-u", "nobody"])
            .exits(0)
            .stdout,
        &["nobody has no jobs"],
    );
}

#[test]
fn jobs_by_user_tells_who_holds_waits_for_and_strands_how_much() {
    let rows = &json_of(&["jobs", "--by", "user"])["rows"];
    for (user, expected) in [
        ("daemon", json!([13, 16, 0.0])),
        ("bin", json!([6, 0, 5.0])),
        ("root", json!([5, 120, 0.0])),
    ] {
        let row = named(rows, user);
        assert_eq!(
            json!([
                row["holds"]["gpus"],
                row["waits_for"]["gpus"],
                row["stranded_gpus"]
            ]),
            expected,
            "{user}"
        );
    }
}

#[test]
fn jobs_by_account_sums_over_its_users() {
    let cluster = Cluster::one("").with_jobs(&[
        "UserName=ann|NumCPUs=2",
        "UserName=bob|NumCPUs=3",
        "Account=art",
    ]);
    let rows = &cluster.run(&["jobs", "--by", "account", "--json"]).json()["rows"];
    assert_eq!(
        ["lab", "art"].map(|account| &named(rows, account)["waits_for"]["cpus"]),
        [5, 1]
    );
}

const EIGHT_GPUS: &str = "Gres=gpu:8 State=MIXED CPUAlloc=8 AllocMem=4096";

#[test]
fn a_job_with_gpus_per_socket_holds_what_its_node_has_in_use_less_the_others() {
    for asked in ["gres:gpu:2|Sockets=1", "gres:gpu:4|Sockets=2"] {
        let cluster = Cluster::one(&format!("{EIGHT_GPUS} GresUsed=gpu:7")).with_jobs(&[
            &format!("State=RUNNING|NodeList=n1|tres-per-socket={asked}"),
            "State=RUNNING|NodeList=n1|UserName=bob|tres-per-node=gres:gpu:1",
            "State=SUSPENDED|NodeList=n1|UserName=bob|tres-per-node=gres:gpu:2",
        ]);
        let jobs = &cluster.document()["jobs"];
        assert_eq!(
            json!([
                jobs[0]["gpus"],
                jobs[0]["gpus_estimated"],
                jobs[1]["gpus_estimated"]
            ]),
            json!([4, true, null])
        );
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
        cluster.run(&["jobs", "--by", "user", "--json"]).json()["rows"][0]["holds"],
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
    on_small(&home, &["capture", "--anonymize", "nameless"]).exits(0);
    let jobs = |flags: &[&str]| home.run(&[&["--from", "nameless", "jobs"], flags].concat());
    jobs(&["-u", "bin"]).refuses(2, &["hides who is who"]);
    jobs(&["-u", "bin", "--by", "account"]).refuses(2, &["hides who is who"]);
    assert_has(
        &jobs(&["-u", "user1"]).exits(0).stdout,
        &["jobs of user1", "total"],
    );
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
    let sums = on_small(
        &home,
        &["jobs", "-u", "bin", "-p", "gpu", "--by", "account"],
    );
    assert_has(&sums.stdout, &["jobs of bin in gpu by account"]);
    home.run(&["--from", "cpu.json", "-p", "gpu"])
        .refuses(2, &["holds only the partition `cpu`"]);
}

#[test]
fn gpus_whose_use_is_unknown_make_the_largest_job_and_the_ladder_lower_bounds() {
    let unknown = Cluster::one(EIGHT_GPUS).run(&["--once"]).exits(0);
    assert_has(
        &unknown.stdout,
        &["Largest job now: ?\n", "(jobs×GPUs): ?\n", "?/8 used"],
    );
    assert_has(
        &unknown.stderr,
        &["the GPU use of 1 node is unknown; `scontrol -d show node` has it"],
    );
    assert!(!unknown.stdout.contains("0×1"), "{}", unknown.stdout);
    let partly = Cluster::of(&[node("n1", EIGHT_GPUS), node("n2", "Gres=gpu:2")]);
    assert_has(
        &partly.run(&["--once"]).stdout,
        &[
            "now: at least 2 GPUs",
            "at least 2×1 1×2",
            "at least 0/10 used",
        ],
    );
    assert!(
        !partly
            .run(&["metrics"])
            .exits(0)
            .stdout
            .contains("largest_job")
    );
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
