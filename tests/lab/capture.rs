//! Captures of a real cluster.

use crate::{
    rig::figures,
    support::{assert_has, assert_lacks, classes, lab::Lab, text_of_folder},
};

/// Puts names of users, accounts and jobs wherever Slurm's output can hold them.
fn plant_names(lab: &Lab) {
    // Slurm names this reservation games_1.
    lab.slurm_line(
        "scontrol create reservation users=games,daemon start=now+9days duration=60 nodes=cpu-04",
    );
    lab.slurm_line("scontrol update PartitionName=cpu AllowGroups=games AllowAccounts=optics");
    lab.slurm(&[
        "scontrol",
        "update",
        "nodename=cpu-05",
        "state=down",
        "reason=crashed by games",
        "comment=ask daemon",
    ]);
    lab.submit(&[
        "--hold",
        "--uid=games",
        "--reservation=games_1",
        "-pcpu",
        "--account=optics",
        "--job-name=secret|plan\nfor tomorrow",
    ]);
    // The guest's poll puts `bin` into sdiag's table of users.
    lab.guest().run(&["--json"]).exits(0);
}

#[test]
fn a_capture_gives_the_live_figures_and_an_anonymized_one_names_nobody() {
    let lab = Lab::up(&["small", "--accounting"]);
    plant_names(&lab);
    let home = lab.home();
    let live = figures(&home.document());
    home.run(&["capture", "plain"]).exits(0);
    home.run(&["capture", "anonymized", "--anonymize"]).exits(0);
    for dir in ["plain", "anonymized"] {
        assert_eq!(figures(&home.json(&["--from", dir])), live, "{dir}");
    }

    let names = [
        "\tbin ",
        "games",
        "daemon",
        "optics",
        "secret",
        "tomorrow",
        "pretrain",
        "class demo",
    ];
    assert_has(&text_of_folder(&home.path().join("plain")), &names);
    assert_lacks(&text_of_folder(&home.path().join("anonymized")), &names);
}

#[test]
fn pasted_scontrol_output_gives_the_clusters_gpus_in_either_layout() {
    let lab = Lab::up(&["small"]);
    let home = lab.home();
    for layout in ["-d", "-do"] {
        let nodes = lab.slurm(&["scontrol", layout, "show", "node"]);
        home.write("nodes.txt", nodes);
        let document = home.json(&["--from", "nodes.txt"]);
        let gpus = classes(&document["summary"]["gpu"]);
        assert_eq!(gpus, [60, 27, 14, 11, 8], "{layout}");
    }
}
