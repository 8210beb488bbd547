//! What a user without privileges sees on a cluster that hides things or shuts people out.

use serde_json::Value;

use crate::{
    rig::figures,
    support::{
        BINARY, assert_has, assert_lacks, classes,
        lab::{AS_GUEST, Lab},
        named,
        server::Server,
        wait_until, words,
    },
};

/// Without this setting, Slurm may accept a job that it will never start.
const REFUSE_AT_ONCE: &str = "EnforcePartLimits=ALL";

#[test]
fn hidden_jobs_make_the_queue_partial_and_leave_the_capacity_right() {
    let lab = Lab::up(&["small", "--set", "PrivateData=jobs"]);
    let guest = lab.guest();
    let document = guest.document();
    assert_eq!(classes(&document["summary"]["gpu"]), [60, 27, 14, 11, 8]);
    assert_eq!(document["queue"]["partial"], true);
    assert_eq!(document["queue"]["running_jobs"], 3);
    assert_eq!(document["queue"]["pending_jobs"], 1);

    let by_user = guest.run(&["jobs", "--by", "user"]).exits(0);
    assert_has(&by_user.stderr, &["the queue is partial"]);

    let as_root = lab.home().document();
    assert_eq!(as_root["queue"]["partial"], false);
}

#[test]
fn hidden_nodes_are_an_error_and_cost_the_scheduler_report_nothing() {
    let lab = Lab::up(&["empty", "--set", "PrivateData=nodes"]);
    let guest = lab.guest();
    guest.run(&["--json"]).refuses(3, &["PrivateData"]);
    let stats = guest.run(&["sched", "--json"]).exits(0).json();
    assert_eq!(stats["jobs_submitted"], 0);
}

#[test]
fn a_server_withholds_names_under_private_data_until_its_operator_says_otherwise() {
    let lab = Lab::up(&["small", "--set", "PrivateData=jobs"]);
    let home = lab.home();
    let guest = lab.guest();
    lab.slurm_line(
        "scontrol create reservation users=games start=now+9days duration=60 nodes=cpu-04",
    );
    // The guest's poll puts `bin` into sdiag's table of users.
    guest.run(&["--json"]).exits(0);

    // Returns all that a server sends, and checks that its clients get the true figures.
    let served_by = |command: &str| {
        let server = Server::start(home.command(BINARY, &words(command)));
        let served = server.metrics_with("slurmfrag_up 1") + server.get("/snapshot").text();
        let client = guest.run(&["--from", &server.url(), "--json"]).exits(0);
        assert_eq!(figures(&client.json()), figures(&home.document()));
        served
    };
    let names = [
        "\"bin\"",
        "_bin_",
        "games",
        "daemon",
        "pretrain",
        "class demo",
    ];
    assert_lacks(&served_by("serve --per-user"), &names);
    assert_has(&served_by("serve --per-user --expose-names"), &names);
}

/// Adds a partition of the two h200 nodes, with one more setting.
fn add_partition(lab: &Lab, name: &str, setting: &str) {
    lab.slurm_line(&format!(
        "scontrol create PartitionName={name} Nodes=h200-[01-02] {setting}"
    ));
}

/// Checks that both sbatch and the guest's `document` give the `expected` answer on whether
/// the guest may submit to `partition`.
#[track_caller]
fn assert_may_submit(lab: &Lab, document: &Value, partition: &str, expected: bool) {
    let sbatch = format!("sbatch --hold --output=/dev/null --wrap=true -p {partition}");
    let attempt = lab.attempt(&[&AS_GUEST[..], &words(&sbatch)].concat());
    assert_eq!(attempt.succeeded(), expected, "{partition}: {attempt:?}");
    let ours = &named(&document["partitions"], partition)["may_submit"];
    assert_eq!(*ours, expected, "{partition}");
}

#[test]
fn partitions_closed_to_the_user_are_marked_and_keep_their_figures() {
    let lab = Lab::up(&["empty", "--set", REFUSE_AT_ONCE]);
    add_partition(&lab, "ours", "AllowGroups=bin");
    add_partition(&lab, "theirs", "AllowGroups=games");
    add_partition(&lab, "admin", "RootOnly=YES");
    add_partition(&lab, "quiet", "Hidden=YES");

    let guest = lab.guest();
    let document = guest.document();
    for (partition, may_submit) in [
        ("gpu", true),
        ("ours", true),
        ("theirs", false),
        ("admin", false),
        ("quiet", true),
    ] {
        assert_may_submit(&lab, &document, partition, may_submit);
    }
    let theirs = named(&document["partitions"], "theirs");
    assert_eq!(classes(&theirs["summary"]["gpu"]), [16, 0, 16, 0, 0]);
    let free = guest.run(&["free"]).exits(0);
    assert_has(&free.stdout, &["only for group games"]);
}

#[test]
fn accounts_and_qos_decide_access_where_partitions_go_by_them() {
    let lab = Lab::up(&[
        "empty",
        "--accounting",
        "--set",
        "AccountingStorageEnforce=associations,qos",
        "--set",
        REFUSE_AT_ONCE,
    ]);
    lab.slurm_line("sacctmgr -i add qos urgent");
    lab.slurm_line("sacctmgr -i add account optics,art");
    lab.slurm_line("sacctmgr -i add user bin account=optics");
    wait_until("the controller to learn of the user", || {
        let known = lab.slurm_line("scontrol show assoc_mgr users=bin");
        known.contains("Account=optics UserName=bin")
    });

    let partitions = [
        ("optics", "AllowAccounts=optics", true),
        ("art", "AllowAccounts=art", false),
        ("no-optics", "DenyAccounts=optics", false),
        ("no-art", "DenyAccounts=art", true),
        ("urgent", "AllowQos=urgent", false),
        ("calm", "DenyQos=urgent", true),
    ];
    for (name, setting, _) in partitions {
        add_partition(&lab, name, setting);
    }
    let document = lab.guest().document();
    for (name, _, may_submit) in partitions {
        assert_may_submit(&lab, &document, name, may_submit);
    }
}
