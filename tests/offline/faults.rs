//! How the Slurm commands are run, also when they are denied, hang, die halfway or never stop printing.

use std::fs;

use rustix::process::Signal;
use serde_json::Value;

use crate::support::{
    BINARY, assert_has, assert_lacks, classes, eventually,
    fake::{Fake, Fault, Query},
    running::Running,
    wait_until,
};

/// The classes of the small cluster's GPUs.
const GPUS: [u64; 5] = [60, 27, 14, 11, 8];

#[test]
fn a_healthy_poll_runs_each_command_once_and_warns_of_nothing() {
    let fake = Fake::new();
    let ran = fake.home.run(&["--json"]).exits(0);
    assert_eq!(ran.stderr, "");
    let document = ran.json();
    assert_eq!(classes(&document["summary"]["gpu"]), GPUS);
    assert_eq!(document["queue"]["pending_resources"]["gpus"], 136);
    assert_eq!(Query::CORE.map(|query| fake.calls(query).len()), [1; 6]);
}

#[test]
fn in_an_outage_every_one_shot_command_exits_3_and_prints_no_figures() {
    let fake = Fake::new();
    fake.fail_all(Fault::Down);
    for command in [
        "--json",
        "--once",
        "free",
        "jobs",
        "sched",
        "metrics",
        "capture x",
    ] {
        fake.home
            .run_line(command)
            .refuses(3, &["Unable to contact slurm controller"]);
    }
    assert!(!fake.home.path().join("x").exists());
}

#[test]
fn a_denied_command_costs_its_own_part_only() {
    let keys_by_query = [
        (Query::Queue, "jobs"),
        (Query::Sdiag, "scheduler"),
        (Query::Partitions, "partitions"),
        (Query::Reservations, "reservations"),
        (Query::Config, "settings"),
    ];
    for (denied, _) in keys_by_query {
        let name = denied.name();
        let fake = Fake::new();
        fake.fail(denied, Fault::Denied);
        let ran = fake.home.run(&["--json"]).exits(0);
        assert_has(&ran.stderr, &["warning", name, "Access/permission denied"]);

        let document = ran.json();
        // Without the partitions, any of them may be down.
        let gpus = if denied == Query::Partitions {
            [60, 27, 0, 0, 8]
        } else {
            GPUS
        };
        assert_eq!(classes(&document["summary"]["gpu"]), gpus);
        assert_eq!(document["sources"][name]["ok"], false);
        for (query, key) in keys_by_query {
            let is_unknown = document[key].is_null();
            assert_eq!(is_unknown, query == denied, "{key} without {name}");
        }
    }
}

#[test]
fn without_the_queue_jobs_fails_and_the_report_shows_it_as_unknown() {
    let fake = Fake::new();
    fake.fail(Query::Queue, Fault::Denied);
    fake.home.run(&["jobs"]).refuses(3, &["squeue", "denied"]);
    let report = fake.home.run(&["--once"]).exits(0);
    assert_has(&report.stdout, &["Queue: unknown", "Fragmentation: ?"]);
}

#[test]
fn sched_fails_only_when_sdiag_does() {
    let fake = Fake::new();
    fake.fail(Query::Queue, Fault::Denied);
    fake.fail(Query::Nodes, Fault::Denied);
    fake.home.run(&["sched"]).exits(0);
    fake.fail(Query::Sdiag, Fault::Denied);
    fake.home.run(&["sched"]).refuses(3, &["sdiag", "denied"]);
}

#[test]
fn a_command_that_hangs_is_killed_and_reaped_after_the_timeout() {
    let fake = Fake::new();
    fake.fail(Query::Nodes, Fault::Hangs);
    fake.home
        .run(&["--json", "--timeout", "1.5"])
        .refuses(3, &["scontrol gave no answer within 1.5s"]);
    assert_eq!(fake.survivors(Query::Nodes), 0);
}

#[test]
fn half_a_node_list_is_never_shown_as_the_whole() {
    for (fault, cause) in [
        (Fault::DiesHalfway, "killed"),
        (Fault::StopsMidLine, "middle of a line"),
    ] {
        let fake = Fake::new();
        fake.fail(Query::Nodes, fault);
        fake.home.run(&["--json"]).refuses(3, &["scontrol", cause]);
    }
}

#[test]
fn half_a_queue_is_unknown() {
    for fault in [Fault::DiesHalfway, Fault::StopsMidLine] {
        let fake = Fake::new();
        fake.fail(Query::Queue, fault);
        let document = fake.home.document();
        assert_eq!(document["queue"], Value::Null);
        assert_eq!(document["jobs"], Value::Null);
        assert_eq!(document["summary"]["culprits"], Value::Null);
    }
}

#[test]
fn a_command_that_never_stops_printing_is_killed_and_reaped() {
    let fake = Fake::new();
    fake.fail(Query::Nodes, Fault::Floods);
    fake.home
        .run(&["--json", "--timeout", "600"])
        .refuses(3, &["scontrol printed more than 256 MiB"]);
    assert_eq!(fake.survivors(Query::Nodes), 0);
}

/// Whether the process is gone or a zombie. Only init reaps an orphan, and a container may lack it.
fn has_ended(pid: i32) -> bool {
    match fs::read_to_string(format!("/proc/{pid}/stat")) {
        Ok(stat) => stat.contains(") Z"),
        Err(_) => true,
    }
}

#[test]
fn a_signal_during_a_poll_takes_the_commands_with_it() {
    let fake = Fake::new();
    fake.fail(Query::Nodes, Fault::Hangs);
    let running = Running::start(fake.home.command(BINARY, &["--json", "--timeout", "600"]));
    let scontrol = eventually("scontrol", || fake.calls(Query::Nodes).pop());
    let ran = running.stop(Signal::TERM);
    assert_eq!(ran.code, None, "slurmfrag should die of the signal");
    wait_until("the end of scontrol", || has_ended(scontrol.pid));
}

#[test]
fn the_users_slurm_variables_do_not_reach_the_commands() {
    let removed = [
        "SQUEUE_USERS",
        "SQUEUE_FORMAT",
        "SINFO_PARTITION",
        "SCONTROL_FUTURE",
        "SLURM_CLUSTERS",
    ];
    let replaced = ["SLURM_TIME_FORMAT", "SLURM_BITSTR_LEN"];
    let kept = ["SLURM_CONF"];
    let mut fake = Fake::new();
    for name in [&removed[..], &replaced, &kept].concat() {
        fake.home = fake.home.with(name, "mine");
    }
    fake.home.run(&["--json"]).exits(0);
    for query in Query::CORE {
        let environment = fake.environment(query);
        assert_lacks(&environment, &removed);
        assert_has(
            &environment,
            &["SLURM_TIME_FORMAT=%s\n", "SLURM_BITSTR_LEN=0\n"],
        );
        assert_has(&environment, &["SLURM_CONF=mine\n"]);
    }
}

#[test]
fn hidden_partitions_are_asked_for_and_the_counters_are_never_reset() {
    let fake = Fake::new();
    fake.home.run(&["--json"]).exits(0);
    for query in [Query::Nodes, Query::Queue, Query::Partitions] {
        assert_has(&fake.calls(query)[0].arguments, &["--local -a "]);
    }
    assert_eq!(fake.calls(Query::Sdiag)[0].arguments, "");
}

#[test]
fn another_cluster_is_named_to_every_command() {
    let fake = Fake::new();
    fake.home.run(&["--json", "-M", "other"]).exits(0);
    for query in Query::CORE {
        let arguments = &fake.calls(query)[0].arguments;
        assert!(arguments.starts_with("-M other"), "{arguments}");
    }
}
