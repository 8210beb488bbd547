//! Reading limits from a real Slurm as an ordinary user: what it costs, and who sees what.

use std::fs;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use slurmfrag::model::{Policy, Tres, Usage};

use crate::support::{
    BINARY, assert_has, assert_lacks,
    lab::{Guest, Lab},
    server::Server,
    wait_until, words,
};

#[track_caller]
fn policy_in(document: &Value) -> Policy {
    serde_json::from_value(document["policy"].clone()).unwrap()
}

fn gpus(usage: Option<&Usage>) -> Option<u64> {
    usage.map(|usage| usage.tres.amount(Tres::GPU))
}

fn gpus_of(policy: &Policy, account: &str) -> Option<u64> {
    gpus(policy.account(account).unwrap().usage.as_ref())
}

/// A poll costs the same at any interval, so five minutes' worth need not take five minutes.
#[track_caller]
fn assert_dashboard_is_within_budget(lab: &Lab, guest: &Guest) {
    let rpcs_before = lab.rpcs("bin");
    let polls_before = lab.rpcs("REQUEST_NODE_INFO");
    let polls = || lab.rpcs("REQUEST_NODE_INFO") - polls_before;
    let mut dashboard = guest.open(&["--interval", "1"]);
    wait_until("ten polls", || polls() >= 10);
    wait_until("twenty polls", || polls() >= 20);
    assert_eq!(dashboard.press("q").exit_code(), 0);
    let spent = lab.rpcs("bin") - rpcs_before;
    // The default interval gives four polls a minute. A minute that has begun counts in full.
    assert!(
        spent <= 24 * polls().div_ceil(4),
        "{spent} RPCs in {} polls",
        polls()
    );
}

#[test]
fn a_dashboard_stays_within_24_rpcs_a_minute_with_10_000_associations_too() {
    let lab = Lab::up(&["campus"]);
    let guest = lab.guest();
    assert_dashboard_is_within_budget(&lab, &guest);

    lab.add_10_000_accounts();
    assert_dashboard_is_within_budget(&lab, &guest);
    guest.run(&["capture", "saved"]).exits(0);
    let usage = fs::read_to_string(guest.home.path().join("saved/usage.txt")).unwrap();
    assert_eq!(usage.matches("ClusterName=").count(), 6);
    let policy = policy_in(&guest.document());
    assert_eq!(gpus_of(&policy, "science"), Some(30));
    assert_eq!(policy.account_parents.len(), 4);
}

#[test]
fn every_kind_of_limit_is_read_alike_from_slurmdbd_and_from_the_controller() {
    let lab = Lab::up(&["campus-empty"]);
    let shared = "GrpJobs=1 GrpSubmit=2 GrpJobsAccrue=3 GrpWall=1-00:04:00 GrpTRES=mem=1500G,node=5 \
        GrpTRESMins=billing=6000000 GrpTRESRunMins=cpu=7 MaxWall=8 MaxTRES=gres/gpu=0 \
        MaxTRESPerNode=mem=10 MaxTRESMins=cpu=11 MinPrioThresh=12 Priority=13";
    lab.slurm_line(&format!(
        "sacctmgr -i modify qos long set {shared} MinTRES=cpu=14 MaxJobsPU=15 MaxSubmitJobsPU=16 \
         MaxJobsAccruePU=17 MaxTRESPU=cpu=18 MaxJobsPA=19 MaxSubmitJobsPA=20 MaxJobsAccruePA=21 \
         MaxTRESPA=cpu=22 GraceTime=23 PreemptExemptTime=00:00:24 UsageFactor=2.5 \
         UsageThreshold=0.25 LimitFactor=3 PreemptMode=cancel"
    ));
    lab.slurm_line("sacctmgr -i add user bin Account=nlp Partition=cpu");
    lab.slurm_line(&format!(
        "sacctmgr -i modify user bin where Account=nlp set {shared} MaxJobs=14 MaxSubmit=15 MaxJobsAccrue=16"
    ));
    let guest = lab.guest();
    guest.run(&["capture", "saved"]).exits(0);
    let read = || policy_in(&guest.run(&["--from", "saved", "--json"]).exits(0).json());
    let from_controller = read();
    fs::remove_file(guest.home.path().join("saved/usage.txt")).unwrap();

    for policy in [from_controller, read()] {
        let row = policy.association("bin", "nlp", "cpu").unwrap();
        let qos = policy.qos("long").unwrap();
        assert!(policy.association("bin", "nlp", "gpu").is_none());
        for group in [&row.group, &qos.group] {
            let counts = [
                group.jobs,
                group.submitted_jobs,
                group.accruing_jobs,
                group.wall_minutes,
            ];
            assert_eq!(counts, [1, 2, 3, 1444].map(Some));
            assert_eq!(
                [group.tres.get("mem"), group.tres.get("node")],
                [Some(1500 * 1024), Some(5)]
            );
            assert_eq!(group.tres_minutes, Tres::parse("billing=6000000"));
            assert_eq!(group.tres_run_minutes, Tres::parse("cpu=7"));
        }
        for per_job in [&row.per_job, &qos.per_job] {
            assert_eq!(per_job.wall_minutes, Some(8));
            assert_eq!(per_job.tres, Tres::parse("gres/gpu=0"));
            assert_eq!(per_job.tres_per_node, Tres::parse("mem=10"));
            assert_eq!(per_job.tres_minutes, Tres::parse("cpu=11"));
        }
        assert_eq!(
            [row.min_priority_to_reserve, qos.min_priority_to_reserve],
            [Some(12); 2]
        );
        assert_eq!([row.priority, qos.priority], [13; 2]);
        assert_eq!(
            [row.max_jobs, row.max_submitted_jobs, row.max_accruing_jobs],
            [14, 15, 16].map(Some)
        );
        assert_eq!(qos.per_job.min_tres, Tres::parse("cpu=14"));
        for (limits, first) in [(&qos.per_user, 15), (&qos.per_account, 19)] {
            let limits = limits.as_ref().unwrap();
            let counts = [
                limits.jobs,
                limits.submitted_jobs,
                limits.accruing_jobs,
                limits.tres.get("cpu"),
            ];
            assert_eq!(counts, [first, first + 1, first + 2, first + 3].map(Some));
        }
        let rules = qos.rules.as_ref().unwrap();
        assert_eq!(
            [Some(rules.grace_seconds), rules.exempt_seconds],
            [Some(23), Some(24)]
        );
        assert_eq!(
            [
                Some(rules.usage_factor),
                rules.usage_threshold,
                rules.limit_factor
            ],
            [2.5, 0.25, 3.0].map(Some)
        );
        assert_eq!(qos.preempt_mode.as_deref(), Some("CANCEL"));
    }
}

#[test]
fn without_slurmdbd_the_controller_still_tells_the_limits() {
    let lab = Lab::up(&["campus"]);
    let pid = fs::read_to_string(lab.path().join("pid/slurmdbd")).unwrap();
    kill_process(
        Pid::from_raw(pid.trim().parse().unwrap()).unwrap(),
        Signal::KILL,
    )
    .unwrap();
    fs::remove_file(lab.path().join("pid/slurmdbd")).unwrap();
    let fit = words("--json fit --gres=gpu:3 -c 16 --mem=100G -t 60");
    assert_has(&lab.guest().run(&fit).exits(0).stdout, &["qos_limits"]);
    assert_eq!(
        lab.guest().run(&["--json", "limits"]).exits(0).json()["partial"],
        true
    );

    let ran = lab.guest().run(&["--json"]).exits(0);
    assert_has(&ran.stderr, &["accounts, qos unknown"]);
    let policy = policy_in(&ran.json());
    assert_eq!(gpus_of(&policy, "vision"), Some(11));
    assert_eq!(
        policy.association("bin", "vision", "gpu").unwrap().qos,
        None
    );
    assert_eq!(policy.qos("normal").unwrap().rules, None);
    assert!(policy.account("nlp").is_none());
}

/// A server that runs as root, to whom Slurm shows everything.
fn server_of_root(lab: &Lab) -> Server {
    let server = Server::start(lab.home().command(BINARY, &["serve", "--interval", "3600"]));
    server.metrics_with("slurmfrag_up 1");
    server
}

#[test]
fn a_servers_client_gets_its_own_limits_at_no_cost_to_the_controller() {
    let lab = Lab::up(&["campus"]);
    let server = server_of_root(&lab);
    let guest = lab.guest();
    let served = policy_in(
        &guest
            .run(&["--from", &server.url(), "--json"])
            .exits(0)
            .json(),
    );
    assert_eq!(lab.rpcs("bin"), 0);
    assert_eq!(served.users.len(), 1);
    assert_eq!(served.default_account("bin").unwrap(), "vision");
    assert_eq!(
        gpus(served.qos("normal").unwrap().usage_by_user("bin")),
        Some(3)
    );

    let direct = policy_in(&guest.document());
    let rules = |policy: &Policy| {
        let rows = policy.associations.iter();
        let rules = rows.map(|row| {
            format!(
                "{} {:?} {:?} {:?}",
                row.account, row.user, row.qos, row.group
            )
        });
        rules.collect::<Vec<_>>()
    };
    assert_eq!(rules(&served), rules(&direct));
}

#[test]
fn under_private_data_a_client_sees_only_what_slurm_shows_it() {
    let lab = Lab::up(&["campus", "--set", "PrivateData=usage,users"]);
    let server = server_of_root(&lab);
    assert_eq!(server.get("/policy?user=games").status, 404);
    assert_lacks(
        server.get("/snapshot").text(),
        &["games", "vision", "\"policy\""],
    );

    let guest = lab.guest();
    for source in [&["--from", &server.url()][..], &[]] {
        let policy = policy_in(&guest.run(&[source, &["--json"]].concat()).exits(0).json());
        assert_eq!(policy.users.len(), 1);
        let fit = [
            source,
            &words("--json fit --gres=gpu:3 -c 16 --mem=100G -t 60"),
        ]
        .concat();
        assert_has(&guest.run(&fit).exits(0).stdout, &["qos_limits"]);
        let own = policy.association("bin", "vision", "gpu").unwrap();
        assert_eq!(gpus(own.usage.as_ref()), Some(3));
        assert_eq!(gpus_of(&policy, "vision"), None);
        assert_eq!(
            policy.account("vision").unwrap().group.tres.get(Tres::GPU),
            Some(14)
        );
    }
}
