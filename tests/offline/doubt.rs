//! No verdict from half a poll or from old data, and no missing data shown as known.

use std::{fs, time::Duration};

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::{
    cluster::{Cluster, small},
    policy::campus::campus,
    support::{
        BINARY, Home, assert_has, assert_lacks, classes, entries,
        fake::{Fake, Fault, Query},
        named,
        running::Running,
        server::Server,
        wait_until, words,
    },
};

/// A request that starts now on the small cluster.
const FITS: &str = "fit -p small-gpu --gres=gpu:1 -t 10";

fn wait_for(home: &Home, line: &str) -> Running {
    let line = format!("{line} --until-fits --interval 1");
    Running::start(home.command(BINARY, &words(&line)))
}

#[test]
fn fit_exits_3_when_a_query_that_it_needs_has_failed() {
    for query in [
        Query::Queue,
        Query::Partitions,
        Query::Reservations,
        Query::Config,
    ] {
        let fake = Fake::new();
        fake.fail(query, Fault::Down);
        for command in [FITS, "fit -p closed", "why 12"] {
            fake.home
                .run_line(command)
                .refuses(3, &["Unable to contact"]);
        }
    }
}

#[test]
fn a_source_that_never_has_a_part_gives_a_verdict_with_a_caveat() {
    let home = Home::new();
    home.write("nodes.txt", fs::read(small("nodes.txt")).unwrap());
    home.write(
        "saved.json",
        home.run_line("--from nodes.txt --json").stdout,
    );
    for file in ["nodes.txt", "saved.json"] {
        let answer = home
            .run_line(&format!("--from {file} --json {FITS}"))
            .exits(0)
            .json();
        assert!(entries(&answer["caveats"]).contains(&json!("queue_missing")));
    }
}

#[test]
fn without_slurmdbd_a_verdict_has_a_caveat_and_without_the_use_of_limits_there_is_none() {
    let fake = campus();
    let long = "--json fit --qos=long --gres=gpu:1 -t 5-0";
    let at_limit = "--json fit --gres=gpu:4 -t 60";
    let licensed = "--json fit -p cpu -L matlab:2 -t 60";
    fake.fail(Query::Accounts, Fault::Down);
    fake.fail(Query::Qos, Fault::Down);
    assert_has(&fake.home.run_line(long).stdout, &["qos_limits"]);
    assert_eq!(
        fake.home.run_line(at_limit).exits(1).json()["reason"],
        "AssocGrpGRES"
    );

    fake.recover();
    fake.fail(Query::Usage, Fault::Down);
    fake.home.run_line(at_limit).refuses(3, &["usage query"]);

    fake.recover();
    fake.fail(Query::Licenses, Fault::Down);
    fake.home.run_line(licensed).refuses(3, &["licenses query"]);
    fake.home.run_line(at_limit).exits(1);
}

#[test]
fn a_job_that_starts_between_the_node_list_and_the_queue_ends_no_wait() {
    let fake = Fake::new();
    // The queue has a job that has just started on mig-01, and the node list does not.
    let started = jiff::Timestamp::now().as_second() + 600;
    fake.answer(
        Query::Queue,
        &format!(
            "JobID\x1fState\x1fPartition\x1fNumNodes\x1fNumCPUs\x1fNodeList\x1fStartTime\x1e\
99\x1fRUNNING\x1fsmall-gpu\x1f1\x1f30\x1fmig-01\x1f{started}\x1e"
        ),
    );
    let mut waiting = wait_for(&fake.home, "fit -p small-gpu -w mig-01 -t 10");
    wait_until("further polls", || {
        waiting.has_ended() || fake.calls(Query::Nodes).len() >= 3
    });
    assert!(!waiting.has_ended());
    fake.edit(Query::Queue, "mig-01", "cpu-01");
    waiting.finish().exits(0);
}

#[test]
fn a_wait_goes_on_while_a_query_fails() {
    let fake = Fake::new();
    fake.fail(Query::Queue, Fault::Down);
    let mut waiting = wait_for(&fake.home, FITS);
    waiting.says("still waiting");
    wait_until("further polls", || fake.calls(Query::Nodes).len() >= 3);
    assert!(!waiting.has_ended());
    fake.recover();
    waiting.finish().exits(0);
}

#[test]
fn the_slow_queries_are_read_again_before_a_wait_ends() {
    let fake = Fake::new();
    let mut waiting = wait_for(&fake.home, "fit -p gpu -w a100-04 -t 60");
    waiting.says("waiting; later");
    // The partition closes before the node comes back, so the job can at no moment start.
    fake.edit(Query::Partitions, "State=UP", "State=DOWN");
    fake.edit(Query::Nodes, "State=IDLE+DRAIN", "State=IDLE");
    let polls = fake.calls(Query::Nodes).len();
    wait_until("further polls", || {
        waiting.has_ended() || fake.calls(Query::Nodes).len() >= polls + 4
    });
    if waiting.has_ended() {
        panic!("{:?}", waiting.finish());
    }
}

#[test]
fn a_verdict_from_old_data_states_its_age_and_ends_no_wait() {
    let home = Home::new();
    let mut document = Fake::new().home.document();
    let taken = jiff::Timestamp::now() - Duration::from_secs(600);
    document["timestamp"] = json!(taken);
    home.write("old.json", document.to_string());

    let ran = home
        .run_line(&format!("--from old.json --json {FITS}"))
        .exits(0);
    assert_has(&ran.stderr, &["the data is 10m old"]);

    home.run_line(&format!("--from old.json {FITS} --until-fits"))
        .refuses(3, &["the data is 10m old"]);

    let server = Server::start(home.command(BINARY, &words("serve --from old.json --interval 1")));
    server.metrics_with("slurmfrag_up 1");
    let mut waiting = wait_for(&home, &format!("--from {} {FITS}", server.url()));
    assert_has(&waiting.says("still waiting"), &["m old"]);
    let fresh = home.write("fresh.json", Fake::new().home.document().to_string());
    fs::rename(fresh, home.path().join("old.json")).unwrap();
    waiting.finish().exits(0);
    server.running.stop(Signal::TERM);
}

#[test]
fn without_the_config_an_ordinary_users_queue_may_be_partial() {
    let manifest = json!({"viewer": {"user": "ann"}, "failures": {"config": "timed out"}});
    let cluster = Cluster::one("")
        .with_jobs(&[""])
        .with("manifest.json", manifest.to_string());
    let ran = cluster.run(&["--json"]).exits(0);
    assert_eq!(ran.json()["queue"]["partial"], true);
    assert_has(&ran.stderr, &["the queue may be partial"]);
}

#[test]
fn without_the_partitions_what_is_idle_is_unknown() {
    let fake = Fake::new();
    fake.fail(Query::Partitions, Fault::Down);
    let summary = &fake.home.json(&["-p", "closed"])["summary"];
    assert_eq!(summary["cpu"]["usable"], 0);
    assert_eq!(summary["cpu"]["unknown"], 64);
    assert_eq!(summary["ladder"], Value::Null);

    let gpus = &fake.home.document()["summary"]["gpu"];
    assert_eq!([&gpus["used"], &gpus["unknown"]], [27, 25]);
    assert_eq!(gpus["utilization_pct"], 45.0);
    let text = fake.home.run_line("-p closed").exits(0).stdout;
    assert_has(&text, &["whether 64 idle CPUs can be had is unknown"]);
    assert_has(
        &fake.home.run_line("free").stdout,
        &["Nodes with room: 0", "may be down: 12"],
    );
}

#[test]
fn an_empty_queue_beside_busy_nodes_is_partial() {
    let busy = Cluster::one("CPUAlloc=4")
        .with_jobs(&[])
        .run(&["--json"])
        .exits(0);
    assert_has(&busy.stderr, &["it is empty although nodes are busy"]);
    assert_eq!(busy.json()["queue"]["partial"], true);
    let idle = Cluster::one("").with_jobs(&[]).run(&["--json"]).exits(0);
    assert_lacks(&idle.stderr, &["partial"]);
}

#[test]
fn after_a_restart_a_gpu_with_a_shard_in_use_is_still_used() {
    let node = Cluster::one(
        "CPUAlloc=2 Gres=gpu:l40s:2,shard:0 GresUsed=gpu:l40s:0,shard:(null):1(IDX:0)",
    );
    assert_eq!(classes(&node.first_node()["gpu"]), [2, 1, 1, 0, 0]);
}

/// The names of the culprits, after the small cluster's mig-01 has been given these jobs.
fn culprits_on_mig(memory_allocated: u64, jobs: &[(&str, u64)]) -> Vec<String> {
    let home = Home::new();
    let mut document = home.json(&["--from", &small("")]);
    let nodes = document["nodes"].as_array_mut().unwrap();
    let node = nodes
        .iter_mut()
        .find(|node| node["name"] == "mig-01")
        .unwrap();
    node["observed"]["memory_allocated_mib"] = json!(memory_allocated);
    for (id, (name, memory)) in (100..).zip(jobs) {
        let job = json!({
            "id": id, "name": name, "state": "RUNNING", "partition": "small-gpu", "nodes": "mig-01",
            "node_count": 1, "cpus": 2, "tres_memory_mib": memory,
        });
        document["jobs"].as_array_mut().unwrap().push(job);
    }
    home.write("edited.json", document.to_string());
    let document = home.json(&["--from", "edited.json"]);
    let summary = &named(&document["partitions"], "small-gpu")["summary"];
    assert_eq!(summary["gpu"]["stranded"], 3);
    let culprits = entries(&summary["culprits"]).iter();
    culprits
        .map(|culprit| culprit["name"].as_str().unwrap().into())
        .collect()
}

#[test]
fn what_no_listed_job_holds_is_nobodys_fault() {
    // The large job ended between the node list and the queue.
    assert_eq!(culprits_on_mig(253_952, &[("small", 2048)]), [""; 0]);
    // Another job took its place meanwhile.
    assert_eq!(
        culprits_on_mig(253_952, &[("small", 2048), ("next", 100_000)]),
        [""; 0]
    );
    assert_eq!(
        culprits_on_mig(253_952, &[("small", 2048), ("large", 227_328)]),
        ["large"]
    );
}

#[test]
fn under_private_nodes_the_cause_is_named_and_the_queue_still_shows() {
    let fake = Fake::new();
    fake.edit(
        Query::Config,
        "PrivateData             = none",
        "PrivateData             = nodes",
    );
    fake.fail(Query::Nodes, Fault::Denied);
    for command in ["--json", "free", "metrics", FITS, "why 12", "capture saved"] {
        fake.home
            .run_line(command)
            .refuses(3, &["PrivateData=nodes"]);
    }
    let jobs = fake.home.run_line("jobs -u bin").exits(0);
    assert_has(&jobs.stdout, &["dataloader"]);
    assert_has(&jobs.stderr, &["PrivateData=nodes"]);
    let mine = fake.home.run_line("mine").exits(0);
    assert_lacks(&mine.stdout, &["shortage", "never"]);
    let sums = fake.home.json(&words("jobs --by user"));
    assert_eq!(named(&sums["rows"], "bin")["holds"]["gpus"], 6);
    assert_eq!(named(&sums["rows"], "bin")["stranded_gpus"], Value::Null);

    // An outage is still an outage.
    fake.fail(Query::Nodes, Fault::Down);
    fake.home
        .run_line("jobs")
        .refuses(3, &["Unable to contact"]);
}

#[test]
fn a_logged_document_without_the_partitions_is_a_gap_in_the_history() {
    let fake = Fake::new();
    fake.home
        .write("log/whole.json", fake.home.run_line("--json").stdout);
    fake.fail(Query::Partitions, Fault::Down);
    let mut partial = fake.home.document();
    partial["timestamp"] = json!(jiff::Timestamp::now() - Duration::from_secs(300));
    fake.home.write("log/partial.json", partial.to_string());
    let csv = fake.home.run_line("history log --csv").exits(0).stdout;
    assert_eq!(csv.lines().skip(1).count(), 1, "{csv}");
}

#[test]
fn a_servers_client_waits_until_the_server_has_read_the_slow_queries_again() {
    let fake = Fake::new();
    let server = Server::start(fake.home.command(BINARY, &words("serve --interval 1")));
    server.metrics_with("slurmfrag_up 1");
    let home = Home::new();
    let mut waiting = wait_for(
        &home,
        &format!("--from {} fit -p gpu -w a100-04 -t 60", server.url()),
    );
    waiting.says("waiting; later");
    fake.edit(Query::Partitions, "State=UP", "State=DOWN");
    fake.edit(Query::Nodes, "State=IDLE+DRAIN", "State=IDLE");
    let polls = fake.calls(Query::Nodes).len();
    wait_until("further polls", || {
        fake.calls(Query::Nodes).len() >= polls + 4
    });
    assert!(!waiting.has_ended());
    fake.edit(Query::Partitions, "State=DOWN", "State=UP");
    waiting.finish().exits(0);
}
