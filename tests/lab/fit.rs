//! `fit` and `why` in known situations, with the scheduler as the judge.

use serde_json::{Value, json};

use crate::support::{
    BINARY, assert_has, epoch, eventually, lab::Lab, running::Running, wait_until, words,
};

const FOUR_GPUS: &str = "--gres=gpu:4 -c 32 --mem=400G";

/// Checks that `fit` gives this `verdict` on `options`, and returns its whole answer.
#[track_caller]
fn fit(lab: &Lab, options: &str, verdict: &str) -> Value {
    let command = format!("fit --json {options}");
    let answer = lab.home().run(&words(&command)).json();
    assert_eq!(answer["verdict"], verdict, "{options}: {answer:#}");
    answer
}

/// What squeue prints for `job` in this `format`. Times are in epoch seconds.
fn squeue(lab: &Lab, job: &str, format: &str) -> String {
    lab.slurm_line(&format!(
        "env SLURM_TIME_FORMAT=%s squeue -h -j {job} -o {format}"
    ))
}

/// Submits `options`, and checks that Slurm leaves the job waiting for the start that `answer` expects.
#[track_caller]
fn assert_planned_as_expected(lab: &Lab, options: &str, answer: &Value) {
    let job = lab.submit(&words(options));
    let planned: i64 = eventually("Slurm's plan", || squeue(lab, &job, "%S").parse().ok());
    assert_eq!(squeue(lab, &job, "%t"), "PD");
    let expected = epoch(&answer["expected_start"]);
    assert!(
        (planned - expected).abs() <= 120,
        "Slurm plans it for {planned}: {answer:#}"
    );
    lab.slurm(&["scancel", &job]);
}

/// Whether salloc is granted `options` at once. The queue is empty again afterwards.
fn starts_at_once(lab: &Lab, options: &str) -> bool {
    let salloc = lab.attempt(&words(&format!("salloc --immediate {options} true")));
    wait_until("an empty queue", || lab.slurm_line("squeue -h").is_empty());
    salloc.succeeded()
}

fn reserve(lab: &Lab, name: &str, terms: &str) {
    lab.slurm_line(&format!(
        "scontrol create reservation reservationname={name} {terms}"
    ));
}

/// The small cluster, once backfill has planned job 11, the first in its queue.
fn small_cluster_with_a_plan() -> Lab {
    let lab = Lab::up(&["small"]);
    wait_until("the plan for job 11", || {
        squeue(&lab, "11", "%Y").contains("h200-02")
    });
    lab
}

#[test]
fn why_names_the_job_ahead_and_the_gpus_that_a_job_strands() {
    let lab = small_cluster_with_a_plan();
    let home = lab.home();
    let why = home.run(&["why", "12"]).exits(0);
    assert_has(
        &why.stdout,
        &["job 11", "7 GPUs are usable, but no node has 6"],
    );
    assert_eq!(home.json(&["why", "2"])["stranded_gpus"], 5.0);
    assert_eq!(home.json(&["why", "3"])["stranded_gpus"], 6.0);
}

#[test]
fn the_small_cluster_does_as_the_verdicts_say() {
    let lab = small_cluster_with_a_plan();

    fit(&lab, "--gres=gpu:9", "never");
    let sbatch = lab.attempt(&["sbatch", "--gres=gpu:9", "--wrap=true"]);
    assert_has(&sbatch.exits(1).stderr, &["not available"]);

    fit(&lab, "--gres=gpu:6", "later");
    let six_gpus = "--gres=gpu:6 -t 2:00:00";
    let answer = fit(&lab, six_gpus, "later");
    assert_planned_as_expected(&lab, six_gpus, &answer);

    let seven_hours = format!("{FOUR_GPUS} -t 7:00:00");
    let answer = fit(&lab, &seven_hours, "behind_queue");
    assert_eq!(answer["limited_by"]["job"], "11");
    let seconds_to_wait = epoch(&answer["expected_start"]) - epoch(&answer["timestamp"]);
    let rounded_hours = (seconds_to_wait + 1800) / 3600;
    assert_eq!(rounded_hours, 36);
    assert_planned_as_expected(&lab, &seven_hours, &answer);

    let answer = fit(&lab, &format!("{FOUR_GPUS} -t 5:00:00"), "now");
    let safe_minutes = answer["safe_minutes"].as_u64().unwrap();
    assert_eq!(answer["nodes"], json!(["h200-02"]));
    assert!((300..=360).contains(&safe_minutes), "{answer:#}");
    let job = lab.start(&words(&format!("{FOUR_GPUS} -t {safe_minutes}")));
    assert_eq!(squeue(&lab, &job, "%N"), "h200-02");
}

#[test]
fn a_reservation_to_come_lets_in_only_what_ends_before_it() {
    let lab = Lab::up(&["empty"]);
    let terms = "starttime=now+2hours duration=60 nodes=ALL users=root flags=maint";
    reserve(&lab, "upgrade", terms);

    let short = fit(&lab, "-t 1:00:00", "now");
    assert_eq!(short["limited_by"]["reservation"], "upgrade");
    let safe_minutes = short["safe_minutes"].as_u64().unwrap();
    assert!((110..120).contains(&safe_minutes), "{short:#}");
    let longest = format!("-t {safe_minutes}");
    assert!(starts_at_once(&lab, &longest), "{short:#}");

    let long = fit(&lab, "-t 3:00:00", "later");
    assert!(!starts_at_once(&lab, "-t 3:00:00"));
    let reservation_end = epoch(&long["limited_by"]["start"]) + 3600;
    assert_eq!(epoch(&long["expected_start"]), reservation_end);
    let suggestion = long["suggestions"][0]["options"].as_str().unwrap();
    assert!(starts_at_once(&lab, suggestion), "{long:#}");
    assert_planned_as_expected(&lab, "-t 3:00:00", &long);
}

/// An idle cluster with three reservations of one node: root's `class`, which is active,
/// root's `soon`, which begins in an hour, and another user's `theirs`.
fn cluster_with_reservations() -> Lab {
    let lab = Lab::up(&["empty"]);
    for (name, terms) in [
        ("class", "starttime=now nodes=h200-01 users=root"),
        ("soon", "starttime=now+1hour nodes=a100-04 users=root"),
        ("theirs", "starttime=now nodes=h200-02 users=daemon"),
    ] {
        reserve(&lab, name, &format!("{terms} duration=120"));
    }
    lab
}

#[test]
fn reserved_nodes_go_only_to_jobs_that_name_the_reservation() {
    let lab = cluster_with_reservations();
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

    // Whether root may use anyone's reservation depends on the release.
    let theirs = "--reservation=theirs -t 30";
    if starts_at_once(&lab, theirs) {
        fit(&lab, theirs, "now");
    } else {
        fit(&lab, theirs, "never");
    }
}

#[test]
fn a_job_in_a_reservation_is_told_its_nodes_its_start_and_its_end() {
    let lab = cluster_with_reservations();
    let short = fit(&lab, "--reservation=class -t 30", "now");
    assert_eq!(short["nodes"], json!(["h200-01"]));

    let long = fit(&lab, "--reservation=class -t 3:00:00", "now");
    assert_eq!(long["caveats"], json!(["reservation_ends_first"]));

    let soon = fit(&lab, "--reservation=soon -t 30", "later");
    let start = epoch(&soon["expected_start"]);
    let reservation = lab.slurm_line("env SLURM_TIME_FORMAT=%s scontrol show reservation soon");
    assert_has(&reservation, &[&format!("StartTime={start}")]);
}

#[test]
fn until_fits_returns_when_the_job_in_the_way_ends() {
    let lab = Lab::up(&["empty"]);
    let blocker = lab.start(&["-w", "h200-01", "--gres=gpu:8"]);
    let home = lab.home();
    home.run_line("fit --until-fits --gres=gpu:9").exits(4);

    let request = "-w h200-01 --gres=gpu:1 -t 10";
    let command = format!("fit --until-fits --interval 1 {request}");
    let mut waiting = Running::start(home.command(BINARY, &words(&command)));
    waiting.says("waiting; later");
    lab.slurm(&["scancel", &blocker]);
    let ran = waiting.finish().exits(0);
    assert_has(&ran.stdout, &["now in gpu", "h200-01"]);
    assert!(starts_at_once(&lab, request));
}

/// Checks on an idle cluster that `fit` exits with `code` for each of `requests`,
/// and that sbatch accepts the request if and only if `code` is 0.
#[track_caller]
fn assert_sbatch_and_fit_agree(code: i32, requests: &[&str]) {
    let lab = Lab::up(&["empty"]);
    for options in requests {
        let sbatch = lab.attempt(&words(&format!("sbatch --test-only --wrap=true {options}")));
        assert_eq!(sbatch.succeeded(), code == 0, "{options}: {sbatch:?}");
        let ours = lab.home().run(&words(&format!("fit {options}")));
        assert_eq!(ours.code, Some(code), "{options}: {ours:?}");
    }
}

#[test]
fn malformed_options_are_refused_as_sbatch_refuses_them() {
    let malformed = [
        "--mem=1.5G",
        "--mem=4GiB",
        "--mem=4P",
        "--mem=-1",
        "--mem=4g --mem-per-cpu=1g",
        "-t 5h",
        "-t 1:2:3:4",
        "-c 0",
        "-c 1.5",
        "-c 1k",
        "-n 0",
        "-N 2-1",
        "-N two",
        "--ntasks-per-node=0",
        "--gres=gpu:",
        "--exclusive=yes",
        "--hint=fast",
        "-w a100-[01",
        "--me=3",
        "--no-such",
        "--time-min=20 -t 10",
        "-c 2 --cpus-per-gpu=2 -G 1",
        "-p nosuch",
    ];
    assert_sbatch_and_fit_agree(2, &malformed);
}

#[test]
fn requests_that_sbatch_finds_impossible_are_never() {
    let impossible = [
        "--gres=nosuch:1",
        "--gres=gpu:1,shard:1 -p small-gpu",
        "--mem-per-gpu=1G",
        "--gpus-per-task=1",
        "-x nosuch",
        "-w nosuch",
        "-w a100-01 -x a100-01",
        "-C AMD",
        "-N 3 -G 2",
        "-G 3 --gpus-per-node=2",
        "-n 2 --gpus-per-task=1 --gres=gpu:4",
        "--mem=2T",
        "--hint=nomultithread -C amd -c 65",
        "--gres=gpu:2 --cpus-per-gpu=32 --exclusive",
    ];
    assert_sbatch_and_fit_agree(4, &impossible);
}

#[test]
fn unusual_options_that_sbatch_accepts_are_accepted() {
    let accepted = [
        "--mem=4GB",
        "--mem=4g",
        "--mem-per-cpu=0",
        "-t 1-2:3",
        "-t 90:90",
        "--gres=gpu",
        "--gres=gpu:0",
        "--gpus=a100",
        "--part=cpu",
        "-p gpu,cpu",
        "--gres=gpu:9 --gres=gpu:1",
        "-n 2 --gpus-per-task=1 --gres=gpu:2",
        "-N 2 --gpus-per-task=1",
        "-n 1 -N 3",
        "-p small-gpu --gres=gpu:v100:1,gpu:t4:1",
        "--threads-per-core=1 -C amd -c 64",
    ];
    assert_sbatch_and_fit_agree(0, &accepted);
}
