//! A node's state, CPUs, memory and free text.

use serde_json::json;

use crate::{
    cluster::{BUSY, Cluster, node},
    support::{assert_has, classes, named},
};

#[test]
fn a_closed_node_offers_no_gpus_and_keeps_its_cause() {
    let cases = [
        ("State=DOWN", "down"),
        ("State=DOWN+CLOUD", "down"),
        ("State=DOWN+CLOUD+POWERING_DOWN", "powering_down"),
        ("State=IDLE+DRAIN", "drained"),
        ("State=MIXED+DRAIN+RESERVED CPUAlloc=1", "draining"),
        ("State=IDLE+FAIL", "failing"),
        ("State=IDLE+NOT_RESPONDING", "not_responding"),
        ("State=IDLE+DRAIN+INVALID_REG", "invalid"),
        ("State=IDLE+COMPLETING", "completing"),
        ("State=IDLE+REBOOT_REQUESTED", "rebooting"),
        ("State=DOWN+REBOOT_ISSUED", "rebooting"),
        ("State=IDLE+MAINTENANCE+RESERVED", "maintenance"),
        ("State=IDLE+RESERVED", "reserved"),
        ("State=IDLE+BLOCKED", "blocked"),
        ("State=FUTURE", "future"),
        ("State=UNKNOWN", "unknown_state"),
        ("State=ERROR", "unknown_state"),
        ("State=HIBERNATING", "unknown_state"),
        ("Owner=ann(1000)", "held_for_user"),
        ("MCS_label=optics", "held_for_user"),
        // These are the states as 20.11 spells them.
        ("State=IDLE*", "not_responding"),
        ("State=DOWN*+DRAIN", "down"),
        ("State=MIXED$", "maintenance"),
        ("State=MIXED@", "rebooting"),
        ("State=MAINT", "maintenance"),
        ("State=REBOOT", "rebooting"),
        ("State=RESERVED", "reserved"),
    ];
    let mut nodes = Vec::new();
    for (index, (keys, _)) in cases.iter().enumerate() {
        let keys = format!("{keys} Gres=gpu:4 GresUsed=gpu:0");
        nodes.push(node(&format!("n{index}"), &keys));
    }
    let document = Cluster::of(&nodes).document();
    for (index, (keys, cause)) in cases.into_iter().enumerate() {
        let node = &document["nodes"][index];
        assert_eq!(classes(&node["gpu"]), [4, 0, 0, 0, 4], "{keys}");
        assert_eq!(node["closed"], json!(cause), "{keys}");
    }
}

#[test]
fn a_sleeping_planned_or_strangely_flagged_node_is_usable_and_marked() {
    for (state, mark) in [
        ("IDLE+CLOUD+POWERED_DOWN", "asleep"),
        ("IDLE+POWER", "asleep"),
        ("IDLE+POWERING_UP", "booting"),
        ("IDLE#", "booting"),
        ("IDLE+PLANNED", "planned"),
        ("MIXED+PLANNED", "planned"),
        ("IDLE+DYNAMIC_NORM+EXTERNAL+QUANTUM", "quantum"),
    ] {
        let cluster = Cluster::one(&format!("State={state} Gres=gpu:4"));
        let report = cluster.run(&[]).exits(0).stdout;
        assert_has(&report, &["4 of 4 idle GPUs are usable", mark]);
    }
}

#[test]
fn specialized_cores_are_unavailable_however_they_are_given() {
    for keys in [
        "CPUEfctv=60 CoreSpecCount=4",
        "CoreSpecCount=2 CoresPerSocket=16 ThreadsPerCore=2",
        "CPUSpecList=0-1,62,63",
    ] {
        let node = Cluster::one(keys).first_node();
        assert_eq!(classes(&node["cpu"]), [64, 0, 60, 0, 4], "{keys}");
    }
}

#[test]
fn memory_is_what_the_scheduler_has_and_not_what_the_kernel_reports() {
    for readings in ["FreeMem=22000 CPULoad=0.01", "FreeMem=N/A CPULoad=N/A"] {
        let node = Cluster::one(&format!("{readings} MemSpecLimit=2000")).first_node();
        assert_eq!(classes(&node["memory_mib"]), [512_000, 0, 510_000, 0, 2000]);
    }
}

#[test]
fn gpus_are_stranded_by_whole_cores_and_by_memory() {
    let threads = "CoresPerSocket=16 ThreadsPerCore=2";
    for (keys, usable, cause) in [
        ("CPUAlloc=61", 3, "cpu"),
        (&format!("CPUAlloc=60 {threads}"), 2, "cpu"),
        // Each core is one CPU here, whatever its threads.
        ("CPUAlloc=60 ThreadsPerCore=2", 4, "cpu"),
        ("AllocMem=503808", 2, "memory"),
        ("AllocMem=503809", 1, "memory"),
    ] {
        let node = Cluster::one(&format!("{keys} {BUSY} Gres=gpu:8 GresUsed=gpu:1")).first_node();
        assert_eq!(
            classes(&node["gpu"]),
            [8, 1, usable, 7 - usable, 0],
            "{keys}"
        );
        assert_eq!(node["stranded_by"], json!(cause), "{keys}");
    }
}

#[test]
fn an_empty_node_strands_nothing_however_small() {
    let node = Cluster::one("CPUTot=2 RealMemory=100 Gres=gpu:8").first_node();
    assert_eq!(classes(&node["gpu"]), [8, 0, 8, 0, 0]);
    assert_eq!(classes(&node["cpu"]), [2, 0, 2, 0, 0]);
}

#[test]
fn memory_strands_nothing_where_slurm_does_not_schedule_it() {
    for (parameters, usable) in [("CR_Core_Memory", 0), ("CR_CORE", 4)] {
        let keys = format!("AllocMem=512000 {BUSY} Gres=gpu:4 GresUsed=gpu:0");
        let config = format!("SelectTypeParameters    = {parameters}\n");
        let node = Cluster::one(&keys).with("config.txt", config).first_node();
        assert_eq!(node["gpu"]["usable"], usable, "{parameters}");
    }
}

#[test]
fn a_reason_stays_whole_and_its_keys_change_nothing() {
    let reason = "prolog host=x1 CPUAlloc=99 State=IDLE Owner=eve: fabric [eth0] down";
    let record = node("n1", "State=IDLE+DRAIN")
        .replace("RealMemory", "OS=Linux 6.8 #3 SMP AllocMem=7 RealMemory");
    let tail = format!(
        " Reason={reason} [root@2026-01-02T03:04:05] Extra={{\"Gres\": \"gpu:9\"}} Gres=gpu:9"
    );
    let node = Cluster::of(&[record + &tail]).first_node();
    assert_eq!(node["reason"], json!(reason));
    assert_eq!(node["closed"], "drained");
    assert_eq!(node["observed"]["reason_by"], "root");
    assert_eq!(node["observed"]["reason_at"], "2026-01-02T03:04:05+00:00");
    assert_eq!(node["cpu"]["used"], 0);
    assert_eq!(node["memory_mib"]["used"], 0);
    assert_eq!(node["gpu"]["total"], 0);
}

#[test]
fn a_line_of_a_comment_is_no_node() {
    let document = Cluster::of(&[
        node("n1", "") + " Comment=see\nNodeName=fake CPUTot=1",
        node("n2", ""),
    ])
    .document();
    assert_eq!(document["summary"]["cpu"]["total"], 128);
    assert_eq!(document["sources"]["nodes"]["skipped"], 0);
}

#[test]
fn escapes_and_invalid_utf8_in_a_reason_are_shown_as_harmless_text() {
    let mut record = node("n1", "State=DOWN").into_bytes();
    record.extend(b" Reason=\x1b[31mred\xff\x07\n");
    let cluster = Cluster::one("").with("nodes.txt", record);
    let report = cluster.run(&[]).exits(0).stdout;
    assert_has(&report, &["down: \\e[31mred\u{fffd}\\u{7}"]);
}

#[test]
fn an_unreadable_record_costs_itself_alone_and_is_reported() {
    let cluster = Cluster::of(&[
        node("n1", ""),
        node("n2", "CPUTot=many"),
        node("n3", ""),
        node("n3", ""),
    ]);
    let ran = cluster.run(&["--json"]).exits(0);
    assert_has(
        &ran.stderr,
        &[
            "nodes: skipped 2 unreadable records",
            "`n2`: CPUTot=many is not a number",
        ],
    );
    let document = ran.json();
    assert_eq!(document["summary"]["cpu"]["total"], 128);
    assert_eq!(document["sources"]["nodes"]["skipped"], 2);
    assert_eq!(
        document["sources"]["nodes"]["skipped_records"][1],
        json!({"record": "n3", "cause": "it is listed twice"})
    );
}

#[test]
fn a_record_that_has_lost_its_start_is_reported() {
    let cluster = Cluster::of(&[
        node("n1", "").replace("NodeName", "me"),
        node("n2", ""),
        format!("$ {}", node("n3", "")),
    ]);
    assert_has(
        &cluster.run(&["free"]).exits(0).stderr,
        &["skipped 2 unreadable records", "NodeName="],
    );
}

#[test]
fn hostname_is_the_hosts_name_unless_nodes_share_it() {
    let long = "burst-spot-dy-c5xlarge-0001.compute.example.org";
    let nodes = [
        node(long, "NodeHostName=ip-1"),
        node("a", "NodeHostName=box"),
        node("b", "NodeHostName=box"),
    ];
    let document = Cluster::of(&nodes).document();
    assert_eq!(named(&document["nodes"], long)["hostname"], "ip-1");
    assert_eq!(named(&document["nodes"], "a")["hostname"], "a");
    assert_eq!(named(&document["nodes"], "b")["hostname"], "b");
}

#[test]
fn a_share_of_no_gpus_is_the_integer_that_the_python_tool_wrote() {
    let summary = &Cluster::one("").document()["summary"];
    assert_eq!(summary["gpu"]["utilization_pct"].to_string(), "0");
    assert_eq!(summary["cpu"]["utilization_pct"].to_string(), "0.0");
}
