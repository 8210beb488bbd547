//! No false `now`, bell or culprit while jobs start and end and the controller restarts.
//!
//! `SLURMFRAG_CHURN_POLLS` sets how many polls the logger makes. The waits and the dashboard poll at
//! the same interval beside it.

use std::{
    env, fs,
    path::{Path, PathBuf},
    sync::atomic::{AtomicBool, Ordering},
    thread,
    time::Duration,
};

use rustix::process::Signal;

use crate::support::{entries, lab::Lab, named, read_json, running::Running, wait_until, words};

const RESTARTS: usize = 3;

/// There is room for this, but `big-run` is planned on that room within its time limit.
const BEHIND_A_JOB: &str = "-p gpu --gres=gpu:4 -c 32 --mem=400G -t 7:00:00";
/// There is room for this too, but the reservation `soon` begins within its time limit.
const INTO_A_RESERVATION: &str = "-p cpu -w cpu-04 -t 5:00:00";

/// The only jobs that ever strand a GPU.
const CULPRITS: [&str; 3] = ["dataloader", "preprocess", "hog"];

/// Keeps short jobs coming that each fill the memory of mig-01, until `stop` is set.
fn churn(lab: &Lab, stop: &AtomicBool) {
    let hog = "sbatch -J hog -p small-gpu -w mig-01 -c 2 --mem=222G -t 1 --chdir=/ -o /dev/null";
    while !stop.load(Ordering::Relaxed) {
        // Both commands fail while the controller restarts.
        let queued = lab.attempt(&words("squeue -h -n hog -t PD"));
        if queued.succeeded() && queued.stdout.lines().count() < 2 {
            lab.attempt(&[&words(hog)[..], &["--wrap=sleep 0.3"]].concat());
        }
        thread::sleep(Duration::from_millis(400));
    }
}

/// Sets its flag when dropped, so that a failing test ends the churn too.
struct StopOnDrop<'a>(&'a AtomicBool);

impl Drop for StopOnDrop<'_> {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

fn documents(log: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(log).unwrap().map(|file| file.unwrap().path());
    paths
        .filter(|path| path.extension().unwrap() == "json")
        .collect()
}

/// Checks each document's culprits. Returns in how many a job had left between the two lists.
fn check_culprits(log: &Path) -> usize {
    let mut torn = 0;
    let mut with_hog = 0;
    for path in documents(log) {
        let document = read_json(&path);
        let Some(culprits) = document["summary"]["culprits"].as_array() else {
            continue;
        };
        for culprit in culprits {
            assert!(
                CULPRITS.contains(&culprit["name"].as_str().unwrap()),
                "{culprit}"
            );
        }
        let blames_hog = culprits.iter().any(|culprit| culprit["name"] == "hog");
        let is_stranded =
            |node: &serde_json::Value| node["name"] == "mig-01" && node["gpu"]["stranded"] != 0;
        with_hog += usize::from(blames_hog);
        torn += usize::from(!blames_hog && entries(&document["nodes"]).iter().any(is_stranded));
    }
    assert!(with_hog > 0, "no short job was ever seen to run");
    torn
}

/// In how many documents `big-run` has a start but no nodes, as it has just after a restart.
fn polls_without_a_plan(log: &Path) -> usize {
    let mut count = 0;
    for path in documents(log) {
        let document = read_json(&path);
        if !document["jobs"].is_null() {
            let job = named(&document["jobs"], "big-run");
            count += usize::from(job["start"].is_string() && job["planned_nodes"].is_null());
        }
    }
    count
}

#[test]
fn under_churn_and_restarts_there_is_no_false_now_bell_or_culprit() {
    let polls = env::var("SLURMFRAG_CHURN_POLLS").map_or(40, |polls| polls.parse().unwrap());
    let lab = Lab::up(&["small"]);
    lab.start(&words(
        "-J innocent -p small-gpu -w mig-01 -c 2 --mem=2G -t 8:00:00",
    ));
    lab.slurm_line(
        "scontrol create reservation=soon start=now+4hours duration=60 nodes=cpu-04 users=root",
    );
    wait_until("a plan for big-run", || {
        lab.slurm_line("squeue -h -n big-run -O SchedNodes:")
            .contains("h200")
    });

    let guest = lab.guest();
    let mut waits = [BEHIND_A_JOB, INTO_A_RESERVATION].map(|request| {
        let line = format!("fit --until-fits --interval 1 {request}");
        Running::start(guest.command(&words(&line)))
    });
    let mut dashboard = guest.open(&["--interval", "1"]);
    dashboard.wait_for("idle GPUs are usable");
    dashboard
        .press(&format!("f{BEHIND_A_JOB}\r"))
        .wait_for("behind");
    let mut logger = Running::start(guest.command(&words("--log --log-interval 0.017")));
    logger.says("logging to");
    let log = guest.home.path().join("slurmfrag_logs");

    let stop = AtomicBool::new(false);
    thread::scope(|scope| {
        let _stop = StopOnDrop(&stop);
        scope.spawn(|| churn(&lab, &stop));
        let mut restarts = 0;
        for poll in 1..=polls {
            wait_until("the next poll", || documents(&log).len() >= poll);
            if restarts < RESTARTS && poll >= (restarts + 1) * polls / (RESTARTS + 1) {
                lab.signal_controller(Signal::TERM);
                lab.restart_controller();
                let verdict = guest.run(&words(&format!("fit {BEHIND_A_JOB}")));
                assert!(!verdict.succeeded(), "after a restart: {}", verdict.stdout);
                restarts += 1;
            }
            for wait in &mut waits {
                assert!(!wait.has_ended(), "poll {poll}: {}", wait.says("no more"));
            }
            assert!(
                dashboard.bells() == 0,
                "poll {poll}: {}",
                dashboard.screen()
            );
        }
    });
    logger.stop(Signal::TERM).exits(0);
    let torn = check_culprits(&log);
    println!("{polls} polls, of which {torn} had a job end between the node list and the queue");
    println!(
        "{} had a start without planned nodes",
        polls_without_a_plan(&log)
    );

    // The waits and the bell were live all along: they answer once the way is really clear.
    lab.slurm_line("scancel --state=PENDING");
    lab.slurm_line("scontrol delete reservation=soon");
    for wait in waits {
        wait.finish().exits(0);
    }
    wait_until("the bell", || dashboard.bells() > 0);
}
