//! A controller that stalls, dies and comes back.

use std::{fs, thread};

use rustix::process::Signal;

use crate::support::{BINARY, Home, assert_has, assert_lacks, lab::Lab, server::Server, words};

/// Checks that every one-shot command, given these `options`, exits with 3 and names the `cause`.
fn assert_every_command_fails(home: &Home, options: &str, cause: &str) {
    let commands = [
        "--json",
        "--once",
        "free",
        "jobs",
        "sched",
        "metrics",
        "why 11",
        "fit --gres=gpu:1",
        "capture saved",
    ];
    // Each command waits out a timeout, so they run side by side.
    thread::scope(|scope| {
        for command in commands {
            let line = format!("{options} {command}");
            scope.spawn(move || home.run_line(&line).refuses(3, &[cause]));
        }
    });
    assert!(!home.path().join("saved").exists());
}

#[test]
fn commands_print_no_figures_while_the_controller_is_stalled_or_dead() {
    let lab = Lab::up(&["small"]);
    let home = lab.home();
    home.run_line("metrics --output slurm.prom").exits(0);

    lab.signal_controller(Signal::STOP);
    assert_every_command_fails(&home, "--timeout 1", "no answer within 1s");
    home.run_line("metrics --output slurm.prom --timeout 1")
        .exits(3);
    let file = fs::read_to_string(home.path().join("slurm.prom")).unwrap();
    assert_has(&file, &["\nslurmfrag_up 0\n"]);
    assert_lacks(&file, &["gpus"]);

    lab.signal_controller(Signal::KILL);
    assert_every_command_fails(&home, "", "Unable to contact slurm controller");

    lab.restart_controller();
    assert_eq!(home.document()["summary"]["gpu"]["total"], 60);
}

#[test]
fn a_server_keeps_its_figures_through_an_outage_says_so_and_recovers() {
    let lab = Lab::up(&["small"]);
    let home = lab.home();
    lab.signal_controller(Signal::STOP);
    let serve = words("serve --interval 1 --timeout 3");
    let mut server = Server::start(home.command(BINARY, &serve));
    server.running.says("the poll failed");
    assert_lacks(&server.metrics_with("slurmfrag_up 0"), &["gpus"]);
    assert_eq!(server.get("/healthz").status, 503);
    assert_eq!(server.get("/snapshot").status, 503);
    lab.signal_controller(Signal::CONT);
    server.metrics_with("slurmfrag_up 1");

    lab.signal_controller(Signal::KILL);
    let stale = server.metrics_with("slurmfrag_up 0");
    assert_has(&stale, &["\nslurm_gpus_alloc 27\n"]);
    assert_eq!(server.get("/healthz").status, 503);
    home.run(&["--from", &server.url(), "--json"])
        .refuses(3, &["last poll failed"]);

    lab.restart_controller();
    lab.slurm_line("scontrol update nodename=h200-02 state=drain reason=firmware");
    let recovered =
        server.metrics_with(r#"slurmfrag_partition_gpus{class="usable",partition="gpu"} 3"#);
    assert_has(&recovered, &["\nslurmfrag_up 1\n"]);
    server.running.stop(Signal::TERM).exits(0);
}
