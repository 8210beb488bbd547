//! The text report, `free` and `jobs`.

use serde_json::{Value, json};

use crate::{
    cluster::{Cluster, node, on_small},
    support::{Home, assert_has, named},
};

fn json_of(arguments: &[&str]) -> Value {
    on_small(&Home::new(), &[arguments, &["--json"]].concat()).exits(0).json()
}

fn names(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|entry| entry["name"].as_str().unwrap()).collect()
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
    let figures = |of: &Value| json!([of["usable"], of["idle_on_open_nodes"], of["total_on_open_nodes"]]);
    assert_eq!(figures(&gpu["gpu"]), json!([7, 18, 40]));
    assert_eq!(figures(&gpu["gpu_models"][0]), json!([0, 11, 24]));
    assert_eq!(figures(&gpu["cpu"]), json!([184, 296, 576]));
    assert_eq!(gpu["nodes_with_a_free_cpu"], 4);
}

#[test]
fn free_lists_the_roomiest_first_and_what_the_others_lack() {
    let free = json_of(&["free", "-p", "gpu,cpu"]);
    // A node without GPUs is not blocked for having none.
    assert_eq!(names(&free["nodes_with_room"]), ["h200-02", "h200-01", "cpu-04", "cpu-02", "cpu-01"]);
    for (name, lacks) in [("a100-01", "gpu"), ("a100-02", "memory"), ("a100-03", "cpu"), ("cpu-03", "cpu")] {
        assert_eq!(named(&free["blocked_nodes"], name)["lacks"], json!([lacks]), "{name}");
    }
    assert_eq!(named(&free["blocked_nodes"], "cpu-05")["cause"], "down: bad DIMM");
}

#[test]
fn free_folds_a_long_list_of_like_nodes() {
    let nodes: Vec<String> = (1..=300).map(|number| node(&format!("n{number:03}"), "")).collect();
    assert_has(&Cluster::of(&nodes).run(&["free"]).stdout, &["Nodes with room: 300", "n[001-300]"]);
}

#[test]
fn jobs_counts_the_viewers_by_name_and_state_with_every_array_task() {
    let own = json_of(&["jobs"]);
    assert_eq!([&own["user"], &own["total"]], [&json!("root"), &json!(23)]);
    assert_eq!(named(&own["names"], "sweep")["states"], json!({"PENDING": 20}));
    assert_eq!(names(&json_of(&["jobs", "-u", "bin", "-p", "gpu"])["names"]), ["dataloader", "parked"]);
    assert_has(&on_small(&Home::new(), &["jobs", "-u", "nobody"]).exits(0).stdout, &["nobody has no jobs"]);
}

#[test]
fn jobs_by_user_tells_who_holds_waits_for_and_strands_how_much() {
    let rows = &json_of(&["jobs", "--by", "user"])["rows"];
    for (user, expected) in
        [("daemon", json!([13, 16, 0.0])), ("bin", json!([6, 0, 5.0])), ("root", json!([5, 120, 0.0]))]
    {
        let row = named(rows, user);
        assert_eq!(json!([row["holds"]["gpus"], row["waits_for"]["gpus"], row["stranded_gpus"]]), expected, "{user}");
    }
}

#[test]
fn jobs_by_account_sums_over_its_users() {
    let cluster = Cluster::one("").with_jobs(&["UserName=ann|NumCPUs=2", "UserName=bob|NumCPUs=3", "Account=art"]);
    let rows = &cluster.run(&["jobs", "--by", "account", "--json"]).json()["rows"];
    assert_eq!(["lab", "art"].map(|account| &named(rows, account)["waits_for"]["cpus"]), [5, 1]);
}
