//! Login nodes that limit sessions and processes.

use std::{fs, os::unix::fs::PermissionsExt};

use crate::{
    rig::{LoginNode, figures},
    support::{
        BINARY,
        lab::{AS_GUEST, Lab},
        server::Server,
        terminal::Terminal,
        words,
    },
};

#[test]
fn over_ssh_fewer_commands_run_at_once_where_sshd_limits_sessions() {
    let lab = Lab::up(&["small"]);
    let local = figures(&lab.home().document());
    let mut login = LoginNode::up(&lab, "");
    let laptop = login.laptop();
    for sessions in [4, 2] {
        login.limit_sessions(sessions);
        for _ in 0..3 {
            let ran = laptop.run_line("--ssh login1 --json").exits(0);
            assert_eq!(ran.stderr, "", "MaxSessions {sessions}");
            assert_eq!(figures(&ran.json()), local);
        }
    }
    login.limit_sessions(1);
    laptop
        .run_line("--ssh login1 --json")
        .refuses(3, &["MaxSessions"]);
}

#[test]
fn the_folder_of_the_ssh_socket_is_private_whatever_the_umask() {
    let lab = Lab::up(&["empty"]);
    let login = LoginNode::up(&lab, "");
    let laptop = login.laptop();
    let script = r#"umask 0; exec "$0" serve --ssh login1 "$@""#;
    let server = Server::start(laptop.command("/bin/sh", &["-c", script, BINARY]));
    server.metrics_with("slurmfrag_up 1");

    let master = lab.slurm_line(&format!(
        "pgrep --list-full --parent {}",
        server.running.pid()
    ));
    let socket = words(&master)
        .into_iter()
        .find(|word| word.starts_with("/tmp/slurmfrag-"));
    let folder = socket.unwrap().strip_suffix("/s").unwrap();
    assert_eq!(
        fs::metadata(folder).unwrap().permissions().mode() & 0o777,
        0o700
    );
}

#[test]
fn a_dashboard_carries_on_at_the_limit_on_processes() {
    let lab = Lab::up(&["small"]);
    let guest = lab.guest();
    let mut dashboard = guest.open(&["--interval", "1"]);
    dashboard.wait_for("7 of 26 idle GPUs are usable");
    let pid = dashboard.pid();
    let set_limit = |limit: &str| {
        let prlimit = format!("prlimit --pid {pid} --nproc={limit}:");
        lab.slurm(&[&AS_GUEST[..], &words(&prlimit)].concat());
    };

    set_limit("1");
    dashboard.wait_for("limit on processes");
    dashboard
        .press("f-t 60 --gres=gpu:4")
        .wait_for("now in gpu");
    dashboard.press("\x1b");
    set_limit("1000");
    lab.slurm_line("scontrol update nodename=h200-02 state=drain reason=cable");
    dashboard.wait_for("3 of 26 idle GPUs are usable");
    assert_eq!(dashboard.press("q").exit_code(), 0);

    // A dashboard cannot begin at the limit, since it needs threads for the terminal.
    let at_limit = [&AS_GUEST[1..], &["prlimit", "--nproc=1", "./slurmfrag"]].concat();
    let mut refused = Terminal::running(&guest.home, AS_GUEST[0], &at_limit);
    assert_eq!(refused.exit_code(), 3);
    refused.wait_for("limit on processes");
    refused.assert_restored();
}
