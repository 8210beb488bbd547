//! What a user without privileges sees on a cluster that hides things or shuts people out.

use serde_json::Value;

use crate::{
    rig::figures,
    support::{
        BINARY, classes, eventually,
        lab::{AS_GUEST, Lab},
        named,
        server::Server,
    },
};

#[test]
fn hidden_jobs_make_the_queue_partial_and_leave_the_capacity_right() {
    let lab = Lab::up(&["small", "--set", "PrivateData=jobs"]);
    let guest = lab.guest();
    let document = guest.run(&["--json"]).exits(0).json();
    assert_eq!(classes(&document["summary"]["gpu"]), [60, 27, 14, 11, 8]);
    assert_eq!(document["queue"]["partial"], true);
    assert_eq!(
        [
            &document["queue"]["running_jobs"],
            &document["queue"]["pending_jobs"]
        ],
        [3, 1]
    );
    assert!(
        guest
            .run(&["jobs", "--by", "user"])
            .exits(0)
            .stderr
            .contains("the queue is partial")
    );
    assert_eq!(
        lab.home().run(&["--json"]).exits(0).json()["queue"]["partial"],
        false
    );
}

#[test]
fn hidden_nodes_are_an_error_and_cost_the_scheduler_report_nothing() {
    let lab = Lab::up(&["empty", "--set", "PrivateData=nodes"]);
    let guest = lab.guest();
    guest.run(&["--json"]).refuses(3, &["permission denied"]);
    assert_eq!(
        guest.run(&["sched", "--json"]).exits(0).json()["jobs_submitted"],
        0
    );
}

#[test]
fn a_server_withholds_names_under_private_data_until_its_operator_says_otherwise() {
    let lab = Lab::up(&["small", "--set", "PrivateData=jobs"]);
    let (home, guest) = (lab.home(), lab.guest());
    lab.slurm(&[
        "scontrol",
        "create",
        "reservation",
        "users=games",
        "start=now+9days",
        "duration=60",
        "nodes=cpu-04",
    ]);
    // This puts `bin` into sdiag's table of users.
    guest.run(&["--json"]).exits(0);
    let names_served = |options: &[&str]| {
        let server =
            Server::start(home.command(BINARY, &[&["serve", "--per-user"], options].concat()));
        let served = server.metrics_with("slurmfrag_up 1") + server.get("/snapshot").text();
        let through_server = guest
            .run(&["--from", &server.url(), "--json"])
            .exits(0)
            .json();
        assert_eq!(
            figures(&through_server),
            figures(&home.run(&["--json"]).exits(0).json())
        );
        [
            "\"bin\"",
            "_bin_",
            "games",
            "daemon",
            "pretrain",
            "class demo",
        ]
        .map(|name| served.contains(name))
    };
    assert_eq!(names_served(&[]), [false; 6]);
    assert_eq!(names_served(&["--expose-names"]), [true; 6]);
}

/// Otherwise Slurm may take a job that it will never start.
const REFUSE_AT_ONCE: &str = "EnforcePartLimits=ALL";

/// Holds slurmfrag's `may_submit` against `expected`, and that against what sbatch really does.
fn assert_access(lab: &Lab, expected: &[(&str, bool)]) -> Value {
    let document = lab.guest().run(&["--json"]).exits(0).json();
    for &(partition, may_submit) in expected {
        let sbatch = [
            "sbatch",
            "--hold",
            "--output=/dev/null",
            "--wrap=true",
            "-p",
            partition,
        ];
        let attempt = lab.attempt(&[&AS_GUEST[..], &sbatch].concat());
        assert_eq!(
            attempt.code == Some(0),
            may_submit,
            "{partition}: {attempt:?}"
        );
        assert_eq!(
            named(&document["partitions"], partition)["may_submit"],
            may_submit,
            "{partition}"
        );
    }
    document
}

fn add_partitions(lab: &Lab, partitions: &[(&str, &str)]) {
    for (name, rule) in partitions {
        lab.slurm(&[
            "scontrol",
            "create",
            &format!("PartitionName={name}"),
            "Nodes=h200-[01-02]",
            rule,
        ]);
    }
}

#[test]
fn partitions_closed_to_the_user_are_marked_and_keep_their_figures() {
    let lab = Lab::up(&["empty", "--set", REFUSE_AT_ONCE]);
    add_partitions(
        &lab,
        &[
            ("ours", "AllowGroups=bin"),
            ("theirs", "AllowGroups=games"),
            ("admin", "RootOnly=YES"),
            ("quiet", "Hidden=YES"),
        ],
    );
    let document = assert_access(
        &lab,
        &[
            ("gpu", true),
            ("ours", true),
            ("theirs", false),
            ("admin", false),
            ("quiet", true),
        ],
    );
    assert_eq!(
        classes(&named(&document["partitions"], "theirs")["summary"]["gpu"]),
        [16, 0, 16, 0, 0]
    );
    assert!(
        lab.guest()
            .run(&["free"])
            .exits(0)
            .stdout
            .contains("only for group games")
    );
}

#[test]
fn accounts_and_qos_decide_access_where_partitions_go_by_them() {
    let enforced = [
        "--set",
        "AccountingStorageEnforce=associations,qos",
        "--set",
        REFUSE_AT_ONCE,
    ];
    let lab = Lab::up(&[&["empty", "--accounting"][..], &enforced].concat());
    for addition in [
        "qos urgent",
        "account optics,art",
        "user bin account=optics",
    ] {
        lab.slurm(&[vec!["sacctmgr", "-i", "add"], addition.split(' ').collect()].concat());
    }
    eventually("the controller to learn of the user", || {
        lab.slurm(&["scontrol", "show", "assoc_mgr", "users=bin"])
            .contains("Account=optics UserName=bin")
            .then_some(())
    });
    let rules = [
        ("optics", "AllowAccounts=optics", true),
        ("art", "AllowAccounts=art", false),
        ("no-optics", "DenyAccounts=optics", false),
        ("no-art", "DenyAccounts=art", true),
        ("urgent", "AllowQos=urgent", false),
        ("calm", "DenyQos=urgent", true),
    ];
    add_partitions(&lab, &rules.map(|(name, rule, _)| (name, rule)));
    assert_access(&lab, &rules.map(|(name, _, may_submit)| (name, may_submit)));
}
