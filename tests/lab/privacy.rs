//! PrivateData on a real Slurm.

use std::{fs, process::Command};

use crate::support::{
    BINARY, assert_has, assert_lacks, lab::Lab, server::Server, text_of_folder, wait_until, words,
};

/// The users, and groups of the same names, are among those that every Debian system has.
const USERS: [&str; 2] = ["uucp", "backup"];
const GROUPS: [&str; 1] = ["floppy"];
/// Every account, QOS, reservation and job has this in its name.
const MARK: &str = "xyzzy";

/// A cluster on which everything that can have a name has a distinctive one.
fn cluster_full_of_names(private_data: &str) -> Lab {
    let lab = Lab::up(&[
        "empty",
        "--accounting",
        "--set",
        &format!("PrivateData={private_data}"),
        "--set",
        "AccountingStorageEnforce=associations,limits,qos",
        "--set",
        "Licenses=xyzzylicense:2",
        "--set",
        "PriorityType=priority/multifactor",
        "--set",
        "PriorityWeightFairshare=1000",
        "--set",
        "PriorityWeightAssoc=1000",
    ]);
    for line in [
        "sacctmgr -i add qos xyzzyqos,xyzzypart,xyzzyunused MaxTRESPerUser=gres/gpu=4",
        "sacctmgr -i add account xyzzytop,xyzzyidle",
        "sacctmgr -i add account xyzzyacct parent=xyzzytop",
        "sacctmgr -i add user uucp,backup,bin account=xyzzyacct qos=xyzzyqos defaultqos=xyzzyqos priority=5",
        "scontrol update partition=gpu qos=xyzzypart allowaccounts=xyzzytop,xyzzyacct",
        "scontrol update partition=cpu allowgroups=floppy denyqos=xyzzyunused",
        "scontrol create reservation=xyzzyresv start=now duration=60 nodes=mig-01 users=uucp",
        "scontrol create reservation start=now+1hour duration=60 nodes=cpu-01 accounts=xyzzyidle",
        "scontrol create reservation=xyzzygroup start=now duration=60 nodes=cpu-02 groups=uucp",
        "scontrol update node=cpu-03 state=drain reason=lent-to-xyzzynobody comment=xyzzynote",
    ] {
        lab.slurm_line(line);
    }
    lab.start(&words(
        "--uid=uucp -J xyzzyrun -p small-gpu --reservation=xyzzyresv -t 30",
    ));
    lab.start(&words(
        "--uid=backup -J xyzzyown --exclusive=user --gres=gpu:2 -t 30",
    ));
    lab.start(&words(
        "--uid=bin -J xyzzyguest -L xyzzylicense --gres=gpu:1 -t 30",
    ));
    let waiting = lab.submit(&words("--uid=backup -J xyzzywait --gres=gpu:4 -t 30"));
    lab.await_job(&waiting, "Reason", "QOSMaxGRESPerUser");
    let ended = lab.start(&words("--uid=backup -J xyzzyended -t 30"));
    lab.slurm(&["scancel", &ended]);
    wait_until("the ended job's record", || {
        lab.slurm_line(&format!("sacct -XnP -o State -j {ended}"))
            .contains("CANCELLED")
    });
    lab
}

fn assert_nameless(text: &str) {
    assert_lacks(text, &[&USERS[..], &GROUPS, &[MARK]].concat());
}

fn assert_no_route_has_a_name(command: Command) {
    let server = Server::start(command);
    server.metrics_with("slurmfrag_up 1");
    assert_has(
        server.get("/snapshot").text(),
        &["\"anonymized\":true", "job1"],
    );
    wait_until("the history to be read", || {
        server.get("/accounting").status != 503
    });
    for route in [
        "/",
        "/accounting",
        "/metrics",
        "/snapshot",
        "/healthz",
        "/policy?user=bin",
    ] {
        let reply = server.get(route);
        assert_nameless(&reply.head);
        assert_nameless(reply.text());
    }
}

#[test]
fn no_name_is_in_a_route_or_in_an_anonymized_capture() {
    let lab = cluster_full_of_names("accounts,jobs,reservations,usage,users");
    let serve = words("serve --per-user --per-node");
    let capture = words("capture --anonymize saved");

    // Root sees everything, so a server that root runs has the most to hide.
    let root = lab.home();
    assert_has(
        &root.run(&["--json"]).stdout,
        &["xyzzyresv", "xyzzyidle_", "xyzzywait", "floppy"],
    );
    assert_no_route_has_a_name(root.command(BINARY, &serve));
    root.run(&capture).exits(0);
    assert_nameless(&text_of_folder(&root.path().join("saved")));
    let history = fs::read_to_string(root.path().join("saved/sacct.txt")).unwrap();
    assert_has(&history, &["CANCELLED"]);

    let guest = lab.guest();
    assert_no_route_has_a_name(guest.command(&serve));
    guest.run(&capture).exits(0);
    assert_nameless(&text_of_folder(&guest.home.path().join("saved")));
    for query in ["accounts", "qos", "usage", "licenses", "shares"] {
        assert!(
            guest
                .home
                .path()
                .join(format!("saved/{query}.txt"))
                .exists(),
            "{query}"
        );
    }
    let saved = guest.run(&words("--from saved --json")).exits(0).json();
    assert_eq!(saved["summary"]["gpu"], guest.document()["summary"]["gpu"]);
}

#[test]
fn where_nodes_are_private_the_cause_is_named_and_the_queue_still_shows() {
    let lab = Lab::up(&["small", "--set", "PrivateData=nodes"]);
    let guest = lab.guest();
    guest.run(&["free"]).refuses(3, &["PrivateData=nodes"]);
    assert_has(&guest.run(&["jobs"]).exits(0).stdout, &["dataloader"]);
    assert_has(&guest.run(&["mine"]).exits(0).stdout, &["dataloader"]);
    guest.run(&["sched"]).exits(0);

    let mut dashboard = guest.open(&[]);
    dashboard.wait_for("preprocess");
    let nodes_view = dashboard.press("1").wait_for("This view needs the nodes");
    assert_has(&nodes_view, &["PrivateData=nodes"]);
    assert_lacks(&nodes_view, &["usable"]);
}
