//! Partitions, who may use them, and reservations.

use serde_json::{Value, json};

use crate::{
    cluster::{Cluster, node},
    support::{classes, named, words},
};

/// A cluster of one idle node in the partition `main`, which is up and has these `keys`.
fn partition_with(keys: &str) -> Cluster {
    let partition = format!("PartitionName=main {keys} State=UP\n");
    Cluster::one("").with("partitions.txt", partition)
}

#[test]
fn a_node_in_three_partitions_counts_once_in_the_cluster() {
    let cluster = Cluster::one("CPUAlloc=16 Partitions=a,b,c");
    for scope in ["", "-p b", "-p c*"] {
        let summary = &cluster.json(&words(scope))["summary"];
        assert_eq!(classes(&summary["cpu"]), [64, 16, 48, 0, 0], "{scope}");
    }
}

#[test]
fn a_partition_that_is_not_up_offers_nothing_but_its_nodes_may_elsewhere() {
    let nodes = [
        node("n1", "Partitions=main,shut"),
        node("n2", "Partitions=shut"),
        node("n3", "Partitions="),
    ];
    for state in ["DOWN", "DRAIN", "INACTIVE"] {
        let partitions = format!("PartitionName=main State=UP\nPartitionName=shut State={state}\n");
        let cluster = Cluster::of(&nodes).with("partitions.txt", partitions);
        let document = cluster.document();
        let shut = named(&document["partitions"], "shut");
        assert_eq!(classes(&shut["summary"]["cpu"]), [128, 0, 0, 0, 128]);
        assert_eq!(classes(&document["summary"]["cpu"]), [192, 0, 64, 0, 128]);
        assert_eq!(document["nodes"][1]["closed"], "partition_not_up");
        assert_eq!(document["nodes"][2]["closed"], "no_partition");
    }
}

#[test]
fn a_partition_that_the_user_may_not_submit_to_is_marked_and_keeps_its_figures() {
    let manifest =
        r#"{"viewer": {"user": "ann", "groups": ["staff"], "accounts": ["optics", "root"]}}"#;
    for (rule, may_submit) in [
        ("AllowGroups=ALL AllowAccounts=ALL", json!(true)),
        ("AllowGroups=wheel,staff", json!(true)),
        ("AllowGroups=wheel", json!(false)),
        ("AllowAccounts=art", json!(false)),
        ("DenyAccounts=optics", json!(false)),
        ("RootOnly=YES", json!(false)),
        ("AllowQos=long", Value::Null),
    ] {
        let cluster = partition_with(rule).with("manifest.json", manifest);
        let partition = &cluster.document()["partitions"][0];
        assert_eq!(partition["may_submit"], may_submit, "{rule}");
        assert_eq!(partition["summary"]["cpu"]["usable"], 64, "{rule}");

        let free = cluster.run(&["free"]).stdout;
        let is_marked = free.contains("you may not submit here");
        assert_eq!(is_marked, may_submit == false, "{rule}");
    }
}

#[test]
fn free_marks_a_node_that_only_such_partitions_offer() {
    let nodes = [
        node("n1", "Partitions=vip"),
        node("n2", "Partitions=vip,main"),
    ];
    let partitions = "PartitionName=vip AllowGroups=wheel State=UP\nPartitionName=main State=UP\n";
    let manifest = r#"{"viewer": {"user": "ann", "groups": []}}"#;
    let cluster = Cluster::of(&nodes)
        .with("partitions.txt", partitions)
        .with("manifest.json", manifest);

    let with_room = &cluster.json(&["free"])["nodes_with_room"];
    assert_eq!(named(with_room, "n1")["off_limits"], true);
    assert_eq!(named(with_room, "n2")["off_limits"], false);
    let text = cluster.run(&["free"]).stdout;
    assert_eq!(text.matches("not open to you").count(), 1);
}

#[test]
fn whole_node_partitions_read_alike_before_and_after_26_05() {
    for (keys, property) in [
        ("OverSubscribe=EXCLUSIVE", "whole_nodes"),
        ("Exclusive=NODE OverSubscribe=NO", "whole_nodes"),
        ("ExclusiveUser=YES", "one_user_per_node"),
        ("Exclusive=USER", "one_user_per_node"),
    ] {
        let document = partition_with(keys).document();
        assert_eq!(document["partitions"][0][property], true, "{keys}");
    }
}

#[test]
fn slurms_sentence_for_no_reservations_is_none() {
    let document = Cluster::one("")
        .with("reservations.txt", "No reservations in the system\n")
        .document();
    assert_eq!(document["reservations"], json!([]));
}

#[test]
fn a_reservation_closes_its_nodes_only_while_it_is_active() {
    for (times, usable) in [
        (
            "StartTime=2026-06-01T11:00:00 EndTime=2026-06-01T13:00:00",
            64,
        ),
        ("StartTime=1780311600 EndTime=1780318800", 64),
        (
            "StartTime=2026-06-01T12:30:00 EndTime=2026-06-01T13:00:00",
            128,
        ),
        ("StartTime=9 Mar 08:00 EndTime=18:30:00 State=ACTIVE", 64),
        ("StartTime=9 Mar 08:00 EndTime=18:30:00 State=INACTIVE", 128),
    ] {
        // 20.11 sets no flag on a busy node.
        let reservation = format!("ReservationName=r {times} Nodes=n1\n");
        let document = Cluster::of(&[node("n1", "State=MIXED"), node("n2", "")])
            .with("reservations.txt", reservation)
            .with("manifest.json", r#"{"time": "2026-06-01T12:00:00Z"}"#)
            .document();
        assert_eq!(document["summary"]["cpu"]["usable"], usable, "{times}");
    }
}

#[test]
fn a_reservation_closes_only_what_others_cannot_have() {
    let active = "StartTime=2026-06-01T11:00:00 EndTime=2026-06-01T13:00:00";
    let ahead = "StartTime=2026-06-01T13:00:00 EndTime=2026-06-01T14:00:00";
    let just_over = "StartTime=2026-06-01T11:00:00 EndTime=2026-06-01T11:59:50";
    for (state, reservation, usable) in [
        (
            "IDLE+RESERVED",
            format!("{active} NodeName=n1 CoreIDs=0-3"),
            60,
        ),
        (
            "IDLE+RESERVED",
            format!("{active} NodeName=n1 CoreIDs=0-63"),
            0,
        ),
        (
            "IDLE+RESERVED",
            format!("{ahead} Flags=TIME_FLOAT State=INACTIVE"),
            64,
        ),
        (
            "IDLE+MAINTENANCE+RESERVED",
            format!("{ahead} Flags=MAINT,TIME_FLOAT State=INACTIVE"),
            64,
        ),
        // These flags are those of a hidden reservation.
        (
            "IDLE+MAINTENANCE+RESERVED",
            format!("{ahead} Flags=TIME_FLOAT State=INACTIVE"),
            0,
        ),
        ("IDLE+RESERVED", ahead.to_owned(), 0),
        ("IDLE", format!("{just_over} Flags=HOURLY"), 0),
        ("IDLE", format!("{just_over} Flags=DAILY"), 64),
    ] {
        let document = Cluster::of(&[node("n1", &format!("State={state}"))])
            .with(
                "reservations.txt",
                format!("ReservationName=r Nodes=n1 {reservation}\n"),
            )
            .with("manifest.json", r#"{"time": "2026-06-01T12:00:00Z"}"#)
            .document();
        assert_eq!(
            document["summary"]["cpu"]["usable"], usable,
            "{state} {reservation}"
        );
    }
}

#[test]
fn an_unknown_partition_exits_2_and_lists_the_real_ones() {
    let cluster = Cluster::one("Partitions=main,debug");
    let phrases = ["no partition `mian`", "did you mean `main`?", "main, debug"];
    for command in [
        "-p mian",
        "-p mian --json",
        "free -p debug,mian",
        "--log -p mian",
    ] {
        cluster.run(&words(command)).refuses(2, &phrases);
    }
}
