//! `--ssh` and `-M`.

use crate::{
    rig::{LoginNode, figures},
    support::{
        BINARY, Home, eventually,
        lab::{Lab, first_port},
        server::Server,
    },
};

#[test]
fn ssh_gives_the_local_figures_for_the_remote_user_in_the_remote_zone() {
    let lab = Lab::up(&["small"]);
    let login = LoginNode::up(&lab, "");
    let mut guest = lab.guest();
    login.admit(&mut guest.home);
    guest.run(&["--json"]).exits(3);

    let ran = guest.run(&["--ssh", "login1", "--json"]).exits(0);
    let (remote, local) = (ran.json(), lab.home().run(&["--json"]).exits(0).json());
    assert_eq!(ran.stderr, "");
    assert_eq!(figures(&remote), figures(&local));
    assert_eq!(
        [&remote["viewer"]["user"], &remote["time_zone"]],
        ["root", "Asia/Tokyo"]
    );
    assert!(remote["timestamp"].as_str().unwrap().ends_with("+09:00"));
    let start = |document: &serde_json::Value| {
        document["jobs"][0]["start"]
            .as_str()
            .unwrap()
            .parse::<jiff::Timestamp>()
    };
    assert_eq!(start(&remote).unwrap(), start(&local).unwrap());
    guest
        .run(&[
            "--ssh",
            "login1",
            "fit",
            "-p",
            "small-gpu",
            "--gres=gpu:2",
            "-t",
            "4:00:00",
        ])
        .exits(0);
    eventually("the connection to close", || {
        login.connections().is_empty().then_some(())
    });
}

#[test]
fn a_killed_connection_is_stale_data_until_the_login_node_is_back() {
    let lab = Lab::up(&["small"]);
    let mut login = LoginNode::up(&lab, "");
    let laptop = login.laptop();
    let server =
        Server::start(laptop.command(BINARY, &["serve", "--ssh", "login1", "--interval", "1"]));
    server.metrics_with("slurmfrag_up 1");
    assert_eq!(login.connections().len(), 1);

    login.crash();
    assert!(
        server
            .metrics_with("slurmfrag_up 0")
            .contains("\nslurm_gpus_alloc 27\n")
    );
    laptop
        .run(&["--ssh", "login1", "--json"])
        .refuses(3, &["login1", "Connection refused"]);

    lab.slurm(&["scancel", "--name=notebook"]);
    login.open();
    assert!(
        server
            .metrics_with("slurm_gpus_alloc 26")
            .contains("\nslurmfrag_up 1\n")
    );
    // Killed outright, it still takes its connection with it.
    drop(server);
    eventually("the connection to close", || {
        login.connections().is_empty().then_some(())
    });
}

#[test]
fn a_word_for_a_remote_command_is_never_read_by_the_remote_shell() {
    let lab = Lab::up(&["empty"]);
    let login = LoginNode::up(&lab, "");
    // Slurm's own message turns the quote into a backtick.
    login
        .laptop()
        .run(&["--ssh", "login1", "-M", "it's $(id); $HOME", "--json"])
        .refuses(3, &["it`s $(id); $HOME"]);
}

#[test]
fn another_cluster_is_asked_by_name() {
    let lab = Lab::up(&["small", "--accounting"]);
    // A login node of a second cluster, which shares the database and has no controller running.
    let conf = std::fs::read_to_string(lab.path().join("slurm.conf")).unwrap();
    let port = first_port();
    let conf = conf
        .replace("ClusterName=lab", "ClusterName=annex")
        .replace(
            &format!("SlurmctldPort={port}"),
            &format!("SlurmctldPort={}", port + 6),
        );
    let annex = lab.home();
    let conf = annex.write("annex.conf", conf);
    let annex = annex.with("SLURM_CONF", conf.to_str().unwrap());
    annex.run(&["--json", "--timeout", "1"]).exits(3);

    let local = lab.home().run(&["--json"]).exits(0).json();
    let named = annex.run(&["-M", "lab", "--json"]).exits(0).json();
    assert_eq!(figures(&named), figures(&local));
    assert_eq!(named["cluster"], "lab");
    assert!(
        named["sources"]
            .as_object()
            .unwrap()
            .values()
            .all(|status| status["ok"] == true),
        "{named:#}"
    );
    annex
        .run(&["-M", "nowhere", "free"])
        .refuses(3, &["nowhere"]);
}

#[test]
fn the_config_can_name_the_folder_of_slurms_commands() {
    let lab = Lab::up(&["empty"]);
    let home = Home::new().with(
        "SLURM_CONF",
        lab.path().join("slurm.conf").to_str().unwrap(),
    );
    home.run(&["--json"]).exits(3);
    let dir = lab.slurm(&["sh", "-c", r#"dirname "$(command -v scontrol)""#]);
    home.write(
        ".config/slurmfrag/config.yaml",
        format!("slurm_bin_dir: {dir}\n"),
    );
    assert_eq!(
        home.run(&["--json"]).exits(0).json()["summary"]["gpu"]["usable"],
        60
    );
}
