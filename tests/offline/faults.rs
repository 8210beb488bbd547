//! Slurm commands that are denied, hang, die halfway or never stop printing.

use rustix::process::Signal;
use serde_json::Value;

use crate::support::{
    BINARY, assert_has, classes, eventually,
    fake::{Fake, Fault, Query},
    running::Running,
};

const GPUS: [u64; 5] = [60, 27, 14, 11, 8];

#[test]
fn a_healthy_poll_runs_each_command_once_and_warns_of_nothing() {
    let fake = Fake::new();
    let ran = fake.home.run(&["--json"]).exits(0);
    assert_eq!(ran.stderr, "");
    assert_eq!(classes(&ran.json()["summary"]["gpu"]), GPUS);
    assert_eq!(ran.json()["queue"]["pending_resources"]["gpus"], 136);
    assert_eq!(Query::CORE.map(|part| fake.calls(part).len()), [1; 6]);
}

#[test]
fn in_an_outage_every_one_shot_command_exits_3_and_prints_no_figures() {
    let fake = Fake::new();
    fake.fail_all(Fault::Down);
    for command in [
        &["--json"][..],
        &["--once"],
        &["free"],
        &["jobs"],
        &["sched"],
        &["metrics"],
        &["capture", "x"],
    ] {
        fake.home
            .run(command)
            .refuses(3, &["Unable to contact slurm controller"]);
    }
    assert!(!fake.home.path().join("x").exists());
}

#[test]
fn a_denied_command_costs_its_own_part_only() {
    for (part, key) in [
        (Query::Queue, "jobs"),
        (Query::Sdiag, "scheduler"),
        (Query::Partitions, "partitions"),
        (Query::Reservations, "reservations"),
        (Query::Config, "settings"),
    ] {
        let fake = Fake::new();
        fake.fail(part, Fault::Denied);
        let ran = fake.home.run(&["--json"]).exits(0);
        assert_has(
            &ran.stderr,
            &["warning", part.name(), "Access/permission denied"],
        );
        let document = ran.json();
        assert_eq!(classes(&document["summary"]["gpu"]), GPUS);
        for other in [
            "jobs",
            "scheduler",
            "partitions",
            "reservations",
            "settings",
        ] {
            assert_eq!(
                document[other].is_null(),
                other == key,
                "{other} without {key}"
            );
        }
        assert_eq!(document["sources"][part.name()]["ok"], false);
    }
}

#[test]
fn a_command_fails_when_the_part_that_it_is_about_does() {
    let fake = Fake::new();
    fake.fail(Query::Queue, Fault::Denied);
    fake.home.run(&["jobs"]).refuses(3, &["squeue", "denied"]);
    assert_has(
        &fake.home.run(&["--once"]).exits(0).stdout,
        &["Queue: unknown", "Fragmentation: ?"],
    );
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
        let document = fake.home.run(&["--json"]).exits(0).json();
        assert_eq!(
            [
                &document["queue"],
                &document["jobs"],
                &document["summary"]["culprits"]
            ],
            [&Value::Null; 3]
        );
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

#[test]
fn a_signal_during_a_poll_takes_the_commands_with_it() {
    let fake = Fake::new();
    fake.fail(Query::Nodes, Fault::Hangs);
    let running = Running::start(fake.home.command(BINARY, &["--json", "--timeout", "600"]));
    let pid = eventually("scontrol", || Some(fake.calls(Query::Nodes).pop()?.pid));
    assert_eq!(
        running.stop(Signal::TERM).code,
        None,
        "it should die of the signal"
    );
    // An orphan is reaped by init, which a container may lack.
    let runs = || {
        std::fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z"))
    };
    eventually("the end of scontrol", || (!runs()).then_some(()));
}

#[test]
fn the_users_slurm_variables_do_not_reach_the_commands() {
    let mut fake = Fake::new();
    let distorting = [
        "SQUEUE_USERS",
        "SQUEUE_FORMAT",
        "SINFO_PARTITION",
        "SCONTROL_FUTURE",
        "SLURM_CLUSTERS",
    ];
    for name in
        distorting
            .into_iter()
            .chain(["SLURM_TIME_FORMAT", "SLURM_BITSTR_LEN", "SLURM_CONF"])
    {
        fake.home = fake.home.with(name, "mine");
    }
    fake.home.run(&["--json"]).exits(0);
    for environment in Query::CORE.map(|part| fake.environment(part)) {
        assert_has(
            &environment,
            &[
                "SLURM_TIME_FORMAT=%s\n",
                "SLURM_BITSTR_LEN=0\n",
                "SLURM_CONF=mine\n",
            ],
        );
        assert!(
            !distorting.iter().any(|name| environment.contains(name)),
            "{environment}"
        );
    }
}

#[test]
fn hidden_partitions_are_asked_for_and_the_counters_are_never_reset() {
    let fake = Fake::new();
    fake.home.run(&["--json"]).exits(0);
    for part in [Query::Nodes, Query::Queue, Query::Partitions] {
        assert_has(&fake.calls(part)[0].arguments, &["--local -a "]);
    }
    assert_eq!(fake.calls(Query::Sdiag)[0].arguments, "");
}

#[test]
fn another_cluster_is_named_to_every_command() {
    let fake = Fake::new();
    fake.home.run(&["--json", "-M", "other"]).exits(0);
    assert!(
        Query::CORE
            .iter()
            .all(|part| fake.calls(*part)[0].arguments.starts_with("-M other"))
    );
}
