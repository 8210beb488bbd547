//! `slurmfrag serve`, and `--from` a server.

use std::{
    io::{Read, Write},
    net::{TcpListener, TcpStream},
    thread,
};

use rustix::process::Signal;
use serde_json::Value;

use crate::support::{
    BINARY, Home, assert_has, classes, eventually,
    fake::{Fake, Fault, Query},
    server::Server,
};

fn serve(fake: &Fake, flags: &[&str]) -> Server {
    Server::start(fake.home.command(BINARY, &[&["serve"], flags].concat()))
}

/// It has polled once, and does not again within the test.
fn settled(fake: &Fake, flags: &[&str]) -> Server {
    let server = serve(fake, &[&["--interval", "3600"], flags].concat());
    server.metrics_with("slurmfrag_up 1");
    server
}

#[test]
fn it_answers_its_three_routes_on_loopback_and_stops_cleanly_on_sigterm() {
    let fake = Fake::new();
    let server = settled(&fake, &[]);
    assert!(server.address.starts_with("127.0.0.1:"));
    assert!(
        slurmfrag::config::Config::default()
            .serve
            .listen
            .starts_with("127.0.0.1:")
    );
    let metrics = server.get("/metrics");
    assert_has(
        metrics.header("content-type").unwrap(),
        &["text/plain; version=0.0.4"],
    );
    assert_has(
        metrics.text(),
        &[
            "slurm_gpus_alloc 27\n",
            "slurmfrag_snapshot_age_seconds ",
            "slurmfrag_poll_duration_seconds ",
        ],
    );
    let document: Value = serde_json::from_slice(&server.get("/snapshot").body).unwrap();
    assert_eq!(classes(&document["summary"]["gpu"]), [60, 27, 14, 11, 8]);
    let statuses = [
        "GET /healthz",
        "HEAD /metrics",
        "GET /other",
        "POST /metrics",
    ]
    .map(|request| server.ask(request, "").status);
    assert_eq!(statuses, [200, 200, 404, 405]);
    let _idle = server.connect();
    server.running.stop(Signal::TERM).exits(0);
}

#[test]
fn the_snapshot_has_gzip_and_an_etag() {
    let fake = Fake::new();
    let server = settled(&fake, &[]);
    let (plain, packed) = (
        server.get("/snapshot"),
        server.ask("GET /snapshot", "Accept-Encoding: br, gzip\r\n"),
    );
    assert_eq!(
        [
            plain.header("content-encoding"),
            packed.header("content-encoding")
        ],
        [None, Some("gzip")]
    );
    assert_eq!(
        std::io::read_to_string(flate2::read::GzDecoder::new(&packed.body[..])).unwrap(),
        plain.text()
    );
    let unchanged = server.ask(
        "GET /snapshot",
        &format!("If-None-Match: {}\r\n", plain.header("etag").unwrap()),
    );
    assert_eq!((unchanged.status, unchanged.text()), (304, ""));
    assert_eq!(
        server
            .ask("GET /snapshot", "If-None-Match: \"older\"\r\n")
            .status,
        200
    );
}

#[test]
fn many_clients_at_once_cost_slurm_nothing() {
    let fake = Fake::new();
    let server = settled(&fake, &[]);
    thread::scope(|scope| {
        for path in ["/metrics", "/snapshot"].repeat(25) {
            let server = &server;
            scope.spawn(move || (0..4).for_each(|_| assert_eq!(server.get(path).status, 200)));
        }
    });
    assert_eq!(Query::CORE.map(|part| fake.calls(part).len()), [1; 6]);
}

#[test]
fn clients_that_stall_are_dropped_and_shut_nobody_out() {
    let fake = Fake::new();
    let server = settled(&fake, &[]);
    let stall = |_| {
        let mut stream = server.connect();
        stream.write_all(b"GET /metrics HTTP/1.1\r\nHo").unwrap();
        stream
    };
    let stalled: Vec<TcpStream> = (0..300).map(stall).collect();
    assert_eq!(server.get("/healthz").status, 200);
    for mut stream in stalled {
        let ended = stream
            .read_to_end(&mut Vec::new())
            .map_err(|error| error.kind());
        assert!(
            matches!(ended, Ok(_) | Err(std::io::ErrorKind::ConnectionReset)),
            "{ended:?}"
        );
    }
}

#[test]
fn a_failed_poll_keeps_the_figures_and_says_so_until_slurm_is_back() {
    let fake = Fake::new();
    let server = serve(&fake, &["--interval", "1"]);
    server.metrics_with("reason=\"JobHeldUser\"");
    fake.fail(Query::Nodes, Fault::Down);
    assert_has(
        &server.metrics_with("slurmfrag_up 0"),
        &[
            "slurm_gpus_alloc 27\n",
            "slurmfrag_cluster_demand_gpus 136\n",
        ],
    );
    assert_eq!(server.get("/healthz").status, 503);
    Home::new()
        .run(&["--from", &server.url(), "--json"])
        .refuses(3, &["the server's last poll failed"]);

    fake.edit(Query::Queue, "JobHeldUser", "BeginTime");
    fake.recover();
    let text = server.metrics_with("reason=\"BeginTime\"");
    assert!(
        text.contains("slurmfrag_up 1\n") && !text.contains("JobHeldUser"),
        "{text}"
    );
}

#[test]
fn an_outage_at_the_start_gives_no_figures_and_passes() {
    let fake = Fake::new();
    fake.fail(Query::Nodes, Fault::Hangs);
    let mut server = serve(&fake, &["--interval", "1", "--timeout", "2"]);
    server.running.says("no answer within 2s");
    assert!(!server.metrics_with("slurmfrag_up 0").contains("gpus"));
    assert_eq!(server.get("/snapshot").status, 503);
    fake.recover();
    server.metrics_with("slurm_gpus_alloc 27");
    eventually("every command to be reaped", || {
        (fake.survivors(Query::Nodes) == 0).then_some(())
    });
}

#[test]
fn slow_changing_parts_are_not_asked_for_on_every_poll() {
    let fake = Fake::new();
    let server = serve(&fake, &["--interval", "1"]);
    eventually("a second look at the partitions", || {
        (fake.calls(Query::Partitions).len() >= 2).then_some(())
    });
    server.running.stop(Signal::TERM).exits(0);
    assert!(fake.calls(Query::Nodes).len() >= 4);
    assert_eq!(fake.calls(Query::Config).len(), 1);
}

#[test]
fn every_command_runs_from_a_server() {
    let fake = Fake::new();
    let (server, laptop) = (settled(&fake, &[]), Home::new());
    for (command, words) in [
        (&["-p", "gpu"][..], "7 of 26 idle GPUs are usable"),
        (&["free"], "Nodes with room: 8"),
        (&["jobs", "-u", "bin"], "dataloader"),
        (&["sched"], "REQUEST_JOB_INFO"),
        (&["metrics"], "slurm_gpus_alloc 27"),
    ] {
        assert_has(
            &laptop
                .run(&[&["--from", &server.url()], command].concat())
                .exits(0)
                .stdout,
            &[words],
        );
    }
}

#[test]
fn with_private_data_no_names_are_served_unless_the_operator_opts_in() {
    let fake = Fake::new();
    fake.edit(
        Query::Config,
        "PrivateData             = none",
        "PrivateData             = jobs",
    );
    for (flags, has_names) in [
        (&["--per-user"][..], false),
        (&["--per-user", "--expose-names"], true),
    ] {
        let server = settled(&fake, flags);
        let (snapshot, metrics) = (server.get("/snapshot"), server.get("/metrics"));
        let shown = [
            snapshot.text().contains("games"),
            snapshot.text().contains("dataloader"),
            metrics.text().contains("games"),
        ];
        assert_eq!(shown, [has_names; 3]);
    }
}

#[test]
fn with_logging_enabled_it_logs_the_snapshots_that_it_has() {
    let fake = Fake::new();
    fake.home
        .write("slurmfrag.yaml", "logging: {enabled: true}");
    settled(&fake, &[])
        .running
        .says("logging to ./slurmfrag_logs");
    assert_eq!(
        fake.home.run(&["history", "--json"]).exits(0).json()["snapshots"],
        1
    );
    assert_eq!(fake.calls(Query::Nodes).len(), 1);
}

#[test]
fn a_port_that_is_taken_exits_2() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap().to_string();
    Home::new()
        .run(&["--demo", "serve", "--listen", &address])
        .refuses(2, &["cannot listen on", &address]);
}

#[test]
fn a_server_that_is_silent_or_no_slurmfrag_exits_3() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    thread::scope(|scope| {
        scope.spawn(|| {
            let mut stream = listener.accept().unwrap().0;
            assert!(stream.read(&mut [0; 4096]).unwrap() > 0);
            stream
                .write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 6\r\n\r\n<html>")
                .unwrap();
        });
        Home::new()
            .run(&["--from", &url])
            .refuses(3, &[&url, "not a slurmfrag document"]);
    });
    Home::new()
        .run(&["--from", &url, "--timeout", "0.2"])
        .refuses(3, &[&url, "no answer"]);
    Home::new()
        .run(&["--from", &url.replace("http", "https")])
        .refuses(2, &["plain http"]);
}

#[test]
fn no_source_is_up_during_an_outage() {
    let fake = Fake::new();
    let server = serve(&fake, &["--interval", "1"]);
    server.metrics_with("slurmfrag_up 1");
    fake.fail_all(Fault::Down);
    let text = server.metrics_with("slurmfrag_up 0");
    let sources: Vec<&str> = text
        .lines()
        .filter(|line| line.starts_with("slurmfrag_source_up"))
        .collect();
    assert_eq!(sources, ["slurmfrag_source_up{source=\"nodes\"} 0"]);
}
