//! Why the usable GPUs are idle: `usable_gpus_by_cause`, its metric and its sentence.

use serde_json::{Value, json};

use crate::{
    cluster::{Cluster, node, on_small},
    support::{Home, assert_has, assert_lacks},
};

const FOUR_IDLE: &str = "Gres=gpu:a100:4 GresUsed=gpu:a100:0";
const AT_LIMIT: &str = "Reason=AssocGrpGRES";

fn causes(limits: u64, shape: u64, no_demand: u64) -> Value {
    json!({"limits": limits, "shape": shape, "no_demand": no_demand})
}

/// The causes on two nodes with 4 idle GPUs each, where `jobs` wait.
fn causes_with(jobs: &[&str]) -> Value {
    let cluster = Cluster::of(&[node("n1", FOUR_IDLE), node("n2", FOUR_IDLE)]).with_jobs(jobs);
    cluster.document()["summary"]["usable_gpus_by_cause"].take()
}

#[test]
fn the_causes_add_up_to_the_usable_gpus_in_every_scope() {
    let home = Home::new();
    for document in [home.json(&["--demo"]), on_small(&home, &["--json"]).json()] {
        let partitions = document["partitions"].as_array().unwrap();
        for scope in partitions.iter().chain([&document]) {
            let causes = scope["summary"]["usable_gpus_by_cause"]
                .as_object()
                .unwrap();
            let sum: u64 = causes.values().map(|count| count.as_u64().unwrap()).sum();
            assert_eq!(scope["summary"]["gpu"]["usable"], sum);
        }
    }
}

#[test]
fn only_a_limit_of_the_site_or_a_license_counts_as_a_limit() {
    for (reason, expected) in [
        ("AssocMaxJobsLimit", causes(3, 0, 5)),
        ("QOSMaxGRESPerUser", causes(3, 0, 5)),
        ("MaxGRESPerAccount", causes(3, 0, 5)),
        ("Licenses", causes(3, 0, 5)),
        ("Priority", causes(0, 8, 0)),
        ("Dependency", causes(0, 0, 8)),
        ("JobHeldUser", causes(0, 0, 8)),
        ("JobArrayTaskLimit", causes(0, 0, 8)),
        ("QOSNotAllowed", causes(0, 0, 8)),
        ("MaxMemPerLimit", causes(0, 0, 8)),
    ] {
        let job = format!("Reason={reason}|tres-per-node=gres:gpu:3");
        assert_eq!(causes_with(&[&job]), expected, "{reason}");
    }
    assert_eq!(
        causes_with(&[AT_LIMIT, "Reason=Resources"]),
        causes(0, 0, 8)
    );
}

#[test]
fn a_job_over_a_limit_takes_only_gpus_that_it_could_run_on() {
    for (request, expected) in [
        ("tres-per-node=gres:gpu:5", causes(0, 8, 0)),
        ("tres-per-node=gres:gpu:h200:1", causes(0, 8, 0)),
        ("tres-per-node=gres:gpu:1|MinMemory=600G", causes(0, 8, 0)),
        (
            "tres-per-node=gres:gpu:3|NumNodes=2|NumCPUs=2",
            causes(6, 0, 2),
        ),
        (
            "tres-per-node=gres:gpu:1|NumNodes=3|NumCPUs=3",
            causes(0, 8, 0),
        ),
        ("tres-per-job=gres:gpu:7", causes(7, 0, 1)),
        ("tres-per-node=gres:gpu:1|OverSubscribe=NO", causes(4, 0, 4)),
        (
            "tres-per-node=gres:gpu:3|ArrayTaskID=1-1000000",
            causes(6, 2, 0),
        ),
        (
            "tres-per-node=gres:gpu:1|ArrayTaskID=1-100%3",
            causes(3, 0, 5),
        ),
        (
            "tres-per-node=gres:gpu:1|ArrayTaskID=1-100|NumCPUs=32",
            causes(4, 4, 0),
        ),
    ] {
        let job = format!("{AT_LIMIT}|{request}");
        assert_eq!(causes_with(&[&job]), expected, "{request}");
    }
}

#[test]
fn the_running_tasks_of_an_array_count_against_its_throttle() {
    let waiting = format!("{AT_LIMIT}|tres-per-node=gres:gpu:1|ArrayJobID=50|ArrayTaskID=2-100%3");
    let running = "State=RUNNING|Reason=None|ArrayJobID=50|ArrayTaskID=1";
    assert_eq!(causes_with(&[&waiting, running]), causes(2, 0, 6));
}

#[test]
fn a_job_counts_only_for_the_nodes_of_its_own_partitions() {
    let elsewhere = format!("{FOUR_IDLE} Partitions=other");
    let cluster = Cluster::of(&[node("n1", FOUR_IDLE), node("n2", &elsewhere)])
        .with_jobs(&["Reason=AssocGrpGRES|tres-per-node=gres:gpu:3|ArrayTaskID=1-2"]);
    let of = |arguments| cluster.json(arguments)["summary"]["usable_gpus_by_cause"].take();
    assert_eq!(of(&[]), causes(3, 1, 4));
    assert_eq!(of(&["-p", "main"]), causes(3, 1, 0));
    assert_eq!(of(&["-p", "other"]), causes(0, 0, 4));
}

#[test]
fn without_the_whole_queue_the_causes_are_unknown() {
    let without_queue = Cluster::one(FOUR_IDLE);
    let hidden = Cluster::one(FOUR_IDLE)
        .with_jobs(&["tres-per-node=gres:gpu:5"])
        .with(
            "config.txt",
            "SelectType = select/cons_tres\nPrivateData = jobs\n",
        )
        .with("manifest.json", r#"{"viewer": {"user": "ann"}}"#);
    for cluster in [without_queue, hidden] {
        let summary = cluster.document()["summary"].take();
        assert_eq!(summary.get("usable_gpus_by_cause"), Some(&Value::Null));
        assert_lacks(
            &cluster.run(&["metrics"]).exits(0).stdout,
            &["usable_gpus_by_cause"],
        );
        assert_has(
            &cluster.run(&["--once"]).exits(0).stdout,
            &["Why they are idle: unknown"],
        );
    }
}
