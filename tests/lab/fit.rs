//! `fit` and `why` in known situations, with the scheduler as the judge.

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::support::{BINARY, assert_has, eventually, lab::Lab, running::Running};

const FOUR_GPUS: &str = "--gres=gpu:4 -c 32 --mem=400G";

fn words(line: &str) -> Vec<&str> {
    line.split_whitespace().collect()
}

#[track_caller]
fn fit(lab: &Lab, options: &str, verdict: &str) -> Value {
    let answer = lab
        .home()
        .run(&words(&format!("fit --json {options}")))
        .json();
    assert_eq!(answer["verdict"], verdict, "{options}: {answer:#}");
    answer
}

fn field(lab: &Lab, job: &str, format: &str) -> String {
    lab.slurm(&[
        "env",
        "SLURM_TIME_FORMAT=%s",
        "squeue",
        "-h",
        "-j",
        job,
        "-o",
        format,
    ])
}

fn epoch(time: &Value) -> i64 {
    time.as_str()
        .unwrap()
        .parse::<Timestamp>()
        .unwrap()
        .as_second()
}

/// Submits `options`, and checks that Slurm leaves it waiting for the start that `answer` expects.
#[track_caller]
fn assert_planned_as_expected(lab: &Lab, options: &str, answer: &Value) {
    let job = lab.submit(&words(options));
    let planned: i64 = eventually("Slurm's plan", || field(lab, &job, "%S").parse().ok());
    assert_eq!(field(lab, &job, "%t"), "PD");
    assert!(
        (planned - epoch(&answer["expected_start"])).abs() <= 120,
        "Slurm plans it for {planned}: {answer:#}"
    );
    lab.slurm(&["scancel", &job]);
}

/// Whether salloc gets `options` at once. Nothing is left behind.
fn starts_at_once(lab: &Lab, options: &str) -> bool {
    let ran = lab.attempt(&words(&format!("salloc --immediate {options} true")));
    eventually("an empty queue", || {
        lab.slurm(&["squeue", "-h"]).is_empty().then_some(())
    });
    ran.code == Some(0)
}

fn reserve(lab: &Lab, terms: &str) {
    lab.slurm(&words(&format!("scontrol create reservation {terms}")));
}

#[test]
fn the_small_cluster_does_as_the_verdicts_say() {
    let lab = Lab::up(&["small"]);
    eventually("the plan for job 11", || {
        field(&lab, "11", "%Y").contains("h200-02").then_some(())
    });

    let why = lab.home().run(&["why", "12"]).exits(0);
    assert_has(
        &why.stdout,
        &["job 11", "7 GPUs are usable, but no node has 6"],
    );
    for (job, stranded) in [("2", 5.0), ("3", 6.0)] {
        assert_eq!(
            lab.home().run(&["why", job, "--json"]).exits(0).json()["stranded_gpus"],
            stranded
        );
    }

    fit(&lab, "--gres=gpu:9", "never");
    assert_has(
        &lab.attempt(&["sbatch", "--gres=gpu:9", "--wrap=true"])
            .exits(1)
            .stderr,
        &["not available"],
    );

    fit(&lab, "--gres=gpu:6", "later");
    let six_gpus = "--gres=gpu:6 -t 2:00:00";
    assert_planned_as_expected(&lab, six_gpus, &fit(&lab, six_gpus, "later"));

    let seven_hours = format!("{FOUR_GPUS} -t 7:00:00");
    let answer = fit(&lab, &seven_hours, "behind_queue");
    assert_eq!(answer["limited_by"]["job"], "11");
    assert_eq!(
        (epoch(&answer["expected_start"]) - epoch(&answer["timestamp"]) + 1800) / 3600,
        36
    );
    assert_planned_as_expected(&lab, &seven_hours, &answer);

    let answer = fit(&lab, &format!("{FOUR_GPUS} -t 5:00:00"), "now");
    let safe_minutes = answer["safe_minutes"].as_u64().unwrap();
    assert_eq!(answer["nodes"], json!(["h200-02"]));
    assert!((300..=360).contains(&safe_minutes), "{answer:#}");
    let job = lab.start(&words(&format!("{FOUR_GPUS} -t {safe_minutes}")));
    assert_eq!(field(&lab, &job, "%N"), "h200-02");
}

#[test]
fn a_reservation_to_come_lets_in_only_what_ends_before_it() {
    let lab = Lab::up(&["empty"]);
    reserve(
        &lab,
        "reservationname=upgrade starttime=now+2hours duration=60 nodes=ALL users=root flags=maint",
    );

    let short = fit(&lab, "-t 1:00:00", "now");
    assert_eq!(short["limited_by"]["reservation"], "upgrade");
    let safe_minutes = short["safe_minutes"].as_u64().unwrap();
    assert!(
        (110..120).contains(&safe_minutes) && starts_at_once(&lab, &format!("-t {safe_minutes}")),
        "{short:#}"
    );

    let long = fit(&lab, "-t 3:00:00", "later");
    assert!(!starts_at_once(&lab, "-t 3:00:00"));
    assert_eq!(
        epoch(&long["expected_start"]) - epoch(&long["limited_by"]["start"]),
        3600
    );
    assert!(
        starts_at_once(&lab, long["suggestions"][0]["options"].as_str().unwrap()),
        "{long:#}"
    );
    assert_planned_as_expected(&lab, "-t 3:00:00", &long);
}

#[test]
fn reserved_nodes_go_only_to_jobs_that_name_the_reservation() {
    let lab = Lab::up(&["empty"]);
    reserve(
        &lab,
        "reservationname=class starttime=now duration=120 nodes=h200-01 users=root",
    );
    reserve(
        &lab,
        "reservationname=soon starttime=now+1hour duration=120 nodes=a100-04 users=root",
    );
    reserve(
        &lab,
        "reservationname=theirs starttime=now duration=120 nodes=h200-02 users=daemon",
    );
    for (options, verdict) in [
        ("--reservation=class --gres=gpu:8 -t 30", "now"),
        ("--reservation=class --gres=gpu:8", "now"),
        ("--reservation=class --gres=gpu:a100:1 -t 30", "never"),
        ("--reservation=class -N 2 -t 30", "never"),
        ("--reservation=class -t 3:00:00", "now"),
        ("--reservation=soon -t 30", "later"),
        ("--reservation=nosuch -t 30", "never"),
        ("--gres=gpu:h200:1 -t 30", "later"),
        ("-N 4 -t 30", "now"),
        ("-N 4 -t 90", "later"),
    ] {
        assert_eq!(starts_at_once(&lab, options), verdict == "now", "{options}");
        fit(&lab, options, verdict);
    }
    assert_eq!(
        fit(&lab, "--reservation=class -t 30", "now")["nodes"],
        json!(["h200-01"])
    );
    assert_eq!(
        fit(&lab, "--reservation=class -t 3:00:00", "now")["caveats"],
        json!(["reservation_ends_first"])
    );
    let soon = fit(&lab, "--reservation=soon -t 30", "later");
    let begins = lab.slurm(&words(
        "env SLURM_TIME_FORMAT=%s scontrol show reservation soon",
    ));
    assert_has(
        &begins,
        &[&format!("StartTime={}", epoch(&soon["expected_start"]))],
    );
    // Whether root may use anyone's reservation depends on the release.
    let theirs = "--reservation=theirs -t 30";
    fit(
        &lab,
        theirs,
        if starts_at_once(&lab, theirs) {
            "now"
        } else {
            "never"
        },
    );
}

#[test]
fn until_fits_returns_when_the_job_in_the_way_ends() {
    let lab = Lab::up(&["empty"]);
    let blocker = lab.start(&["-w", "h200-01", "--gres=gpu:8"]);
    let home = lab.home();
    home.run(&words("fit --until-fits --gres=gpu:9")).exits(4);

    let request = "-w h200-01 --gres=gpu:1 -t 10";
    let mut waiting = Running::start(home.command(
        BINARY,
        &words(&format!("fit --until-fits --interval 1 {request}")),
    ));
    waiting.says("waiting; later");
    lab.slurm(&["scancel", &blocker]);
    assert_has(
        &waiting.finish().exits(0).stdout,
        &["now in gpu", "h200-01"],
    );
    assert!(starts_at_once(&lab, request));
}

#[test]
fn options_are_refused_as_sbatch_refuses_them() {
    let lab = Lab::up(&["empty"]);
    let malformed = "--mem=1.5G|--mem=4GiB|--mem=4P|--mem=-1|--mem=4g --mem-per-cpu=1g|-t 5h|-t 1:2:3:4|-c 0|-c 1.5|-c 1k|\
        -n 0|-N 2-1|-N two|--ntasks-per-node=0|--gres=gpu:|--exclusive=yes|--hint=fast|-w a100-[01|--me=3|--no-such|\
        --time-min=20 -t 10|-c 2 --cpus-per-gpu=2 -G 1|-p nosuch";
    let impossible = "--gres=nosuch:1|--gres=gpu:1,shard:1 -p small-gpu|--mem-per-gpu=1G|--gpus-per-task=1|-x nosuch|\
        -w nosuch|-w a100-01 -x a100-01|-C AMD|-N 3 -G 2|-G 3 --gpus-per-node=2|-n 2 --gpus-per-task=1 --gres=gpu:4|\
        --mem=2T|--hint=nomultithread -C amd -c 65|--gres=gpu:2 --cpus-per-gpu=32 --exclusive";
    let accepted = "--mem=4GB|--mem=4g|--mem-per-cpu=0|-t 1-2:3|-t 90:90|--gres=gpu|--gres=gpu:0|--gpus=a100|--part=cpu|\
        -p gpu,cpu|--gres=gpu:9 --gres=gpu:1|-n 2 --gpus-per-task=1 --gres=gpu:2|-N 2 --gpus-per-task=1|-n 1 -N 3|\
        -p small-gpu --gres=gpu:v100:1,gpu:t4:1|--threads-per-core=1 -C amd -c 64";
    for (list, code) in [(malformed, 2), (impossible, 4), (accepted, 0)] {
        for options in list.split('|') {
            let sbatch = lab.attempt(&words(&format!("sbatch --test-only --wrap=true {options}")));
            assert_eq!(sbatch.code == Some(0), code == 0, "{options}: {sbatch:?}");
            let ours = lab.home().run(&words(&format!("fit {options}")));
            assert_eq!(ours.code, Some(code), "{options}: {ours:?}");
        }
    }
}
