//! `slurmfrag serve`, and `--from` a server.

use std::{
    io::{self, ErrorKind, Read, Write},
    net::TcpListener,
    thread,
};

use flate2::read::GzDecoder;
use rustix::process::Signal;
use serde_json::Value;
use slurmfrag::config::Config;

use crate::support::{
    BINARY, Home, assert_has, assert_lacks, classes,
    fake::{Fake, Fault, Query},
    server::Server,
    wait_until,
};

fn serve(fake: &Fake, flags: &[&str]) -> Server {
    Server::start(fake.home.command(BINARY, &[&["serve"], flags].concat()))
}

/// A server that has polled once, and will not poll again within the test.
fn serve_one_poll(fake: &Fake, flags: &[&str]) -> Server {
    let server = serve(fake, &[&["--interval", "3600"], flags].concat());
    server.metrics_with("slurmfrag_up 1");
    server
}

#[test]
fn it_listens_on_loopback_unless_told_otherwise() {
    let fake = Fake::new();
    assert!(serve_one_poll(&fake, &[]).address.starts_with("127.0.0.1:"));
    assert!(Config::default().serve.listen.starts_with("127.0.0.1:"));
}

#[test]
fn it_answers_its_three_routes_and_nothing_else() {
    let fake = Fake::new();
    let server = serve_one_poll(&fake, &[]);

    let metrics = server.get("/metrics");
    let content_type = metrics.header("content-type").unwrap();
    assert_has(content_type, &["text/plain; version=0.0.4"]);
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

    for (request, status) in [
        ("GET /healthz", 200),
        ("HEAD /metrics", 200),
        ("GET /other", 404),
        ("POST /metrics", 405),
    ] {
        assert_eq!(server.ask(request, "").status, status, "{request}");
    }
}

#[test]
fn it_stops_cleanly_on_sigterm_with_a_client_connected() {
    let fake = Fake::new();
    let server = serve_one_poll(&fake, &[]);
    let _idle = server.connect();
    server.running.stop(Signal::TERM).exits(0);
}

#[test]
fn the_snapshot_is_compressed_for_a_client_that_accepts_gzip() {
    let fake = Fake::new();
    let server = serve_one_poll(&fake, &[]);
    let plain = server.get("/snapshot");
    let compressed = server.ask("GET /snapshot", "Accept-Encoding: br, gzip\r\n");
    assert_eq!(plain.header("content-encoding"), None);
    assert_eq!(compressed.header("content-encoding"), Some("gzip"));
    let unpacked = io::read_to_string(GzDecoder::new(&compressed.body[..])).unwrap();
    assert_eq!(unpacked, plain.text());
}

#[test]
fn the_snapshot_is_not_sent_again_to_a_client_that_has_its_etag() {
    let fake = Fake::new();
    let server = serve_one_poll(&fake, &[]);
    let first = server.get("/snapshot");
    let etag = first.header("etag").unwrap();

    let unchanged = server.ask("GET /snapshot", &format!("If-None-Match: {etag}\r\n"));
    assert_eq!(unchanged.status, 304);
    assert_eq!(unchanged.text(), "");
    let changed = server.ask("GET /snapshot", "If-None-Match: \"older\"\r\n");
    assert_eq!(changed.status, 200);
}

#[test]
fn many_clients_at_once_cost_slurm_nothing() {
    let fake = Fake::new();
    let server = &serve_one_poll(&fake, &[]);
    thread::scope(|scope| {
        for path in ["/metrics", "/snapshot"].repeat(25) {
            scope.spawn(move || {
                for _ in 0..4 {
                    assert_eq!(server.get(path).status, 200);
                }
            });
        }
    });
    assert_eq!(Query::CORE.map(|query| fake.calls(query).len()), [1; 6]);
}

#[test]
fn clients_that_stall_are_dropped_and_shut_nobody_out() {
    let fake = Fake::new();
    let server = serve_one_poll(&fake, &[]);
    let mut stalled = Vec::new();
    for _ in 0..300 {
        let mut stream = server.connect();
        stream.write_all(b"GET /metrics HTTP/1.1\r\nHo").unwrap();
        stalled.push(stream);
    }
    assert_eq!(server.get("/healthz").status, 200);

    // The server may close a connection or reset it. A read that times out has seen neither.
    for mut stream in stalled {
        if let Err(error) = stream.read_to_end(&mut Vec::new()) {
            assert_eq!(error.kind(), ErrorKind::ConnectionReset);
        }
    }
}

#[test]
fn a_failed_poll_keeps_the_figures_and_says_so_until_slurm_is_back() {
    let fake = Fake::new();
    let server = serve(&fake, &["--interval", "1"]);
    server.metrics_with("reason=\"JobHeldUser\"");

    fake.fail(Query::Nodes, Fault::Down);
    let stale = server.metrics_with("slurmfrag_up 0");
    assert_has(&stale, &["slurm_gpus_alloc 27\n"]);
    assert_has(&stale, &["slurmfrag_cluster_demand_gpus 136\n"]);
    assert_eq!(server.get("/healthz").status, 503);
    Home::new()
        .run(&["--from", &server.url(), "--json"])
        .refuses(3, &["the server's last poll failed"]);

    fake.edit(Query::Queue, "JobHeldUser", "BeginTime");
    fake.recover();
    let fresh = server.metrics_with("reason=\"BeginTime\"");
    assert_has(&fresh, &["slurmfrag_up 1\n"]);
    assert_lacks(&fresh, &["JobHeldUser"]);
}

#[test]
fn an_outage_at_the_start_gives_no_figures_and_passes() {
    let fake = Fake::new();
    fake.fail(Query::Nodes, Fault::Hangs);
    let mut server = serve(&fake, &["--interval", "1", "--timeout", "2"]);
    server.running.says("no answer within 2s");
    assert_lacks(&server.metrics_with("slurmfrag_up 0"), &["gpus"]);
    assert_eq!(server.get("/snapshot").status, 503);

    fake.recover();
    server.metrics_with("slurm_gpus_alloc 27");
    wait_until("every command to be reaped", || {
        fake.survivors(Query::Nodes) == 0
    });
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

#[test]
fn slow_changing_parts_are_not_asked_for_on_every_poll() {
    let fake = Fake::new();
    let server = serve(&fake, &["--interval", "1"]);
    wait_until("a second look at the partitions", || {
        fake.calls(Query::Partitions).len() >= 2
    });
    server.running.stop(Signal::TERM).exits(0);
    assert!(fake.calls(Query::Nodes).len() >= 4);
    assert_eq!(fake.calls(Query::Config).len(), 1);
}

#[test]
fn every_command_runs_from_a_server() {
    let fake = Fake::new();
    let server = serve_one_poll(&fake, &[]);
    let laptop = Home::new();
    for (command, phrase) in [
        ("-p gpu", "7 of 26 idle GPUs are usable"),
        ("free", "Nodes with room: 8"),
        ("jobs -u bin", "dataloader"),
        ("sched", "REQUEST_JOB_INFO"),
        ("metrics", "slurm_gpus_alloc 27"),
    ] {
        let ran = laptop.run_line(&format!("--from {} {command}", server.url()));
        assert_has(&ran.exits(0).stdout, &[phrase]);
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
    let discreet = serve_one_poll(&fake, &["--per-user"]);
    assert_lacks(discreet.get("/snapshot").text(), &["games", "dataloader"]);
    assert_lacks(discreet.get("/metrics").text(), &["games"]);

    let open = serve_one_poll(&fake, &["--per-user", "--expose-names"]);
    assert_has(open.get("/snapshot").text(), &["games", "dataloader"]);
    assert_has(open.get("/metrics").text(), &["games"]);
}

#[test]
fn with_logging_enabled_it_logs_the_snapshots_that_it_has() {
    let fake = Fake::new();
    let home = &fake.home;
    home.write("slurmfrag.yaml", "logging: {enabled: true}");
    let mut server = serve_one_poll(&fake, &[]);
    server.running.says("logging to ./slurmfrag_logs");
    assert_eq!(home.json(&["history"])["snapshots"], 1);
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
fn a_server_that_is_no_slurmfrag_exits_3() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    thread::scope(|scope| {
        scope.spawn(|| {
            let (mut stream, _) = listener.accept().unwrap();
            assert!(stream.read(&mut [0; 4096]).unwrap() > 0);
            let page = b"HTTP/1.1 200 OK\r\nContent-Length: 6\r\n\r\n<html>";
            stream.write_all(page).unwrap();
        });
        Home::new()
            .run(&["--from", &url])
            .refuses(3, &[&url, "not a slurmfrag document"]);
    });
}

#[test]
fn a_server_that_is_silent_exits_3() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    Home::new()
        .run(&["--from", &url, "--timeout", "0.2"])
        .refuses(3, &[&url, "no answer"]);
}

#[test]
fn an_https_url_exits_2() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("https://{}", listener.local_addr().unwrap());
    Home::new()
        .run(&["--from", &url])
        .refuses(2, &["plain http"]);
}
