//! `--ssh` and `-M`.

use std::fs;

use serde_json::Value;

use crate::{
    rig::{LoginNode, figures},
    support::{
        BINARY, Home, assert_has,
        lab::{Lab, first_port},
        server::Server,
        words,
    },
};

fn start_of_first_job(document: &Value) -> jiff::Timestamp {
    let start = document["jobs"][0]["start"].as_str().unwrap();
    start.parse().unwrap()
}

#[test]
fn ssh_gives_the_local_figures_for_the_remote_user_in_the_remote_zone() {
    let lab = Lab::up(&["small"]);
    let login = LoginNode::up(&lab, "");
    let mut guest = lab.guest();
    login.admit(&mut guest.home);
    guest.run(&["--json"]).exits(3);

    let ran = guest.run(&["--ssh", "login1", "--json"]).exits(0);
    assert_eq!(ran.stderr, "");
    let remote = ran.json();
    let local = lab.home().document();
    assert_eq!(figures(&remote), figures(&local));
    assert_eq!(remote["viewer"]["user"], "root");
    assert_eq!(remote["time_zone"], "Asia/Tokyo");
    assert!(remote["timestamp"].as_str().unwrap().ends_with("+09:00"));
    assert_eq!(start_of_first_job(&remote), start_of_first_job(&local));

    let fit = words("--ssh login1 fit -p small-gpu --gres=gpu:2 -t 4:00:00");
    guest.run(&fit).exits(0);
    login.await_no_connections();
}

#[test]
fn a_killed_connection_is_stale_data_until_the_login_node_is_back() {
    let lab = Lab::up(&["small"]);
    let mut login = LoginNode::up(&lab, "");
    let laptop = login.laptop();
    let serve = words("serve --ssh login1 --interval 1");
    let server = Server::start(laptop.command(BINARY, &serve));
    server.metrics_with("slurmfrag_up 1");
    assert_eq!(login.connections().len(), 1);

    login.crash();
    let stale = server.metrics_with("slurmfrag_up 0");
    assert_has(&stale, &["\nslurm_gpus_alloc 27\n"]);
    laptop
        .run(&["--ssh", "login1", "--json"])
        .refuses(3, &["login1", "Connection refused"]);

    lab.slurm(&["scancel", "--name=notebook"]);
    login.open();
    let fresh = server.metrics_with("slurm_gpus_alloc 26");
    assert_has(&fresh, &["\nslurmfrag_up 1\n"]);

    // A server that is killed outright still takes its connection with it.
    drop(server);
    login.await_no_connections();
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

/// A home on a second cluster, which shares the lab's database and has no controller running.
fn home_on_another_cluster(lab: &Lab) -> Home {
    let port = first_port();
    let conf = fs::read_to_string(lab.path().join("slurm.conf"))
        .unwrap()
        .replace("ClusterName=lab", "ClusterName=annex")
        .replace(
            &format!("SlurmctldPort={port}"),
            &format!("SlurmctldPort={}", port + 6),
        );
    let home = lab.home();
    let conf_path = home.write("annex.conf", conf);
    home.with("SLURM_CONF", conf_path.to_str().unwrap())
}

#[test]
fn another_cluster_is_asked_by_name() {
    let lab = Lab::up(&["small", "--accounting"]);
    let annex = home_on_another_cluster(&lab);
    annex.run(&["--json", "--timeout", "1"]).exits(3);

    let local = lab.home().document();
    let by_name = annex.json(&["-M", "lab"]);
    assert_eq!(figures(&by_name), figures(&local));
    assert_eq!(by_name["cluster"], "lab");
    for (source, status) in by_name["sources"].as_object().unwrap() {
        assert_eq!(status["ok"], true, "{source}: {status}");
    }
    annex
        .run(&["-M", "nowhere", "free"])
        .refuses(3, &["nowhere"]);
}

#[test]
fn the_config_can_name_the_folder_of_slurms_commands() {
    let lab = Lab::up(&["empty"]);
    let conf = lab.path().join("slurm.conf");
    let home = Home::new().with("SLURM_CONF", conf.to_str().unwrap());
    home.run(&["--json"]).exits(3);

    let dir = lab.slurm(&["sh", "-c", r#"dirname "$(command -v scontrol)""#]);
    let config = format!("slurm_bin_dir: {dir}\n");
    home.write(".config/slurmfrag/config.yaml", config);
    assert_eq!(home.document()["summary"]["gpu"]["usable"], 60);
}
