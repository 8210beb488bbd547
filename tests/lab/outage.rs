//! A controller that stalls, dies and comes back.

use std::{fs, thread};

use rustix::process::Signal;

use crate::support::{BINARY, Home, lab::Lab, server::Server};

fn assert_every_command_fails(home: &Home, options: &[&str], cause: &str) {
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
    thread::scope(|scope| {
        for command in commands {
            scope.spawn(move || {
                home.run(&[options.to_vec(), command.split(' ').collect()].concat())
                    .refuses(3, &[cause]);
            });
        }
    });
    assert!(!home.path().join("saved").exists());
}

#[test]
fn commands_print_no_figures_while_the_controller_is_stalled_or_dead() {
    let lab = Lab::up(&["small"]);
    let home = lab.home();
    home.run(&["metrics", "--output", "slurm.prom"]).exits(0);
    lab.signal_controller(Signal::STOP);
    assert_every_command_fails(&home, &["--timeout", "1"], "no answer within 1s");
    home.run(&["metrics", "--output", "slurm.prom", "--timeout", "1"])
        .exits(3);
    let file = fs::read_to_string(home.path().join("slurm.prom")).unwrap();
    assert!(
        file.contains("\nslurmfrag_up 0\n") && !file.contains("gpus"),
        "{file}"
    );

    lab.signal_controller(Signal::KILL);
    assert_every_command_fails(&home, &[], "Unable to contact slurm controller");
    lab.restart_controller();
    assert_eq!(
        home.run(&["--json"]).exits(0).json()["summary"]["gpu"]["total"],
        60
    );
}

#[test]
fn a_server_keeps_its_figures_through_an_outage_says_so_and_recovers() {
    let lab = Lab::up(&["small"]);
    let home = lab.home();
    lab.signal_controller(Signal::STOP);
    let mut server =
        Server::start(home.command(BINARY, &["serve", "--interval", "1", "--timeout", "3"]));
    server.running.says("the poll failed");
    assert!(!server.metrics_with("slurmfrag_up 0").contains("gpus"));
    assert_eq!(
        ["/healthz", "/snapshot"].map(|path| server.get(path).status),
        [503, 503]
    );
    lab.signal_controller(Signal::CONT);
    server.metrics_with("slurmfrag_up 1");

    lab.signal_controller(Signal::KILL);
    assert!(
        server
            .metrics_with("slurmfrag_up 0")
            .contains("\nslurm_gpus_alloc 27\n")
    );
    assert_eq!(server.get("/healthz").status, 503);
    home.run(&["--from", &server.url(), "--json"])
        .refuses(3, &["last poll failed"]);

    lab.restart_controller();
    lab.slurm(&[
        "scontrol",
        "update",
        "nodename=h200-02",
        "state=drain",
        "reason=firmware",
    ]);
    let recovered =
        server.metrics_with(r#"slurmfrag_partition_gpus{class="usable",partition="gpu"} 3"#);
    assert!(recovered.contains("\nslurmfrag_up 1\n"));
    server.running.stop(Signal::TERM).exits(0);
}
