//! Captures of a real cluster.

use std::fs;

use crate::{
    rig::figures,
    support::{classes, lab::Lab},
};

#[test]
fn a_capture_gives_the_live_figures_and_an_anonymized_one_names_nobody() {
    let lab = Lab::up(&["small", "--accounting"]);
    // Slurm names this reservation games_1.
    let ahead = ["start=now+9days", "duration=60", "nodes=cpu-04"];
    lab.slurm(
        &[
            &["scontrol", "create", "reservation", "users=games,daemon"][..],
            &ahead,
        ]
        .concat(),
    );
    lab.slurm(&[
        "scontrol",
        "update",
        "PartitionName=cpu",
        "AllowGroups=games",
        "AllowAccounts=optics",
    ]);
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
    // This puts `bin` into sdiag's table of users.
    lab.guest().run(&["--json"]).exits(0);

    let home = lab.home();
    let live = figures(&home.run(&["--json"]).exits(0).json());
    let names_in = |dir: &str, options: &[&str]| {
        home.run(&[&["capture", dir], options].concat()).exits(0);
        assert_eq!(
            figures(&home.run(&["--from", dir, "--json"]).exits(0).json()),
            live,
            "{dir}"
        );
        let files = fs::read_dir(home.path().join(dir)).unwrap();
        let text: String = files
            .map(|file| fs::read_to_string(file.unwrap().path()).unwrap())
            .collect();
        [
            "\tbin ",
            "games",
            "daemon",
            "optics",
            "secret",
            "tomorrow",
            "pretrain",
            "class demo",
        ]
        .map(|name| text.contains(name))
    };
    assert_eq!(names_in("plain", &[]), [true; 8]);
    assert_eq!(names_in("anonymized", &["--anonymize"]), [false; 8]);
}

#[test]
fn pasted_scontrol_output_gives_the_clusters_gpus_in_either_layout() {
    let lab = Lab::up(&["small"]);
    let home = lab.home();
    for layout in ["-d", "-do"] {
        home.write(
            "nodes.txt",
            lab.slurm(&["scontrol", layout, "show", "node"]),
        );
        let document = home.run(&["--from", "nodes.txt", "--json"]).exits(0).json();
        assert_eq!(
            classes(&document["summary"]["gpu"]),
            [60, 27, 14, 11, 8],
            "{layout}"
        );
    }
}
