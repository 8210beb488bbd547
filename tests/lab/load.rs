//! What slurmfrag costs the controller, by sdiag's own counts.

use rustix::process::Signal;
use slurmfrag::{
    config::Config,
    model::{Query, Snapshot},
    slurm::{
        QueueFormat,
        queries::{Context, Service, definition},
    },
};

use crate::support::{
    assert_has, eventually,
    lab::{AS_GUEST, Lab},
    server::Server,
    wait_until,
};

/// The RPCs of the lab's guest, who makes none but slurmfrag's.
fn guests_rpcs(lab: &Lab) -> u32 {
    lab.rpcs("bin")
}

/// Checks that the guest has made `expected` RPCs.
/// It has to wait, since the controller counts an RPC just after it has answered it.
#[track_caller]
fn await_rpcs(lab: &Lab, expected: u32) {
    let counted = eventually("the RPCs to be counted", || {
        let rpcs = guests_rpcs(lab);
        (rpcs >= expected).then_some(rpcs)
    });
    assert_eq!(counted, expected);
}

#[test]
fn each_command_costs_the_rpcs_that_help_reckons_with() {
    let lab = Lab::up(&["empty"]);
    let mut spent = 0;
    let context = Context::new(Config::default().into(), QueueFormat::unguessable());
    for query in Query::CORE.map(definition) {
        let command = (query.command)(&context, &Snapshot::default()).unwrap();
        let Service::Controller { rpcs } = query.service else {
            panic!("{command:?} does not ask the controller");
        };
        let mut line = AS_GUEST.to_vec();
        line.push(command.program);
        line.extend(command.arguments.iter().map(String::as_str));
        lab.slurm(&line);
        spent += rpcs;
        await_rpcs(&lab, spent);
    }
}

#[test]
fn polls_at_the_default_interval_come_to_24_rpcs_a_minute_at_most() {
    let lab = Lab::up(&["small"]);
    let guest = lab.guest();
    let node_lists = || lab.rpcs("REQUEST_NODE_INFO");
    let before = node_lists();
    // A poll costs the same at any interval, so this need not take minutes.
    let server = Server::start(guest.command(&["serve", "--interval", "1"]));
    wait_until("two minutes' worth of polls", || node_lists() >= before + 8);
    server.running.stop(Signal::TERM).exits(0);

    let rpcs = guests_rpcs(&lab);
    let polls = node_lists() - before;
    let polls_a_minute = 60 / u32::try_from(Config::default().interval.as_secs()).unwrap();
    assert!(
        rpcs * polls_a_minute <= 24 * polls,
        "{rpcs} RPCs in {polls} polls"
    );
}

#[test]
fn a_thousand_scrapes_and_the_servers_clients_add_no_rpc() {
    let lab = Lab::up(&["small"]);
    let guest = lab.guest();
    let server = Server::start(guest.command(&["serve", "--interval", "3600"]));
    server.metrics_with("slurmfrag_up 1");
    await_rpcs(&lab, 9);
    for _ in 0..1000 {
        assert_has(server.get("/metrics").text(), &["\nslurm_gpus_alloc 27\n"]);
    }
    for command in ["--json", "free", "jobs", "sched", "metrics"] {
        guest.run(&["--from", &server.url(), command]).exits(0);
    }
    assert_eq!(guests_rpcs(&lab), 9);
}
