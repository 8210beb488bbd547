//! How `fit` reads sbatch's options, variables and scripts.

use serde_json::{Value, json};

use crate::{
    fit::{fit, on_capture, run},
    support::{Home, SMALL_CLUSTER, assert_has},
};

/// The request that `fit` makes of its options, script and environment, in `fit`'s own spelling.
#[track_caller]
fn request_of(home: &Home, options: &str) -> Value {
    let line = format!("fit --json {options}");
    on_capture(home, SMALL_CLUSTER, &line).json()["request"].take()
}

/// Checks that each of `spellings` is read as `request`.
#[track_caller]
fn assert_read_as(request: &str, spellings: &[&str]) {
    for options in spellings {
        assert_eq!(request_of(&Home::new(), options), request, "{options}");
    }
}

/// A home in which `job.sh` holds `script`.
fn with_script(script: &str) -> Home {
    let home = Home::new();
    home.write("job.sh", script);
    home
}

#[test]
fn the_partition_is_read_in_every_spelling() {
    assert_read_as(
        "-p cpu",
        &[
            "-p cpu",
            "-pcpu",
            "--partition cpu",
            "--partition=cpu",
            "--part=cpu",
        ],
    );
}

#[test]
fn nodes_tasks_and_cpus_are_read_in_every_spelling() {
    assert_read_as("-N 2-4", &["-N2-4", "--nodes 2-4"]);
    assert_read_as("-n 4", &["-n4", "--ntasks=4", "-vQn 4"]);
    assert_read_as(
        "--ntasks-per-node=2",
        &["--ntasks-per-node 2", "--tasks-per-node=2"],
    );
    assert_read_as(
        "-c 8",
        &["-c8", "--cpus-per-task 8", "--tres-per-task=cpu=8"],
    );
}

#[test]
fn memory_is_read_in_every_spelling() {
    assert_read_as(
        "--mem=2G",
        &["--mem 2G", "--mem=2048", "--mem=2gb", "--mem=2097152K"],
    );
    assert_read_as("--mem-per-cpu=500M", &["--mem-per-cpu 500m"]);
}

#[test]
fn gpus_are_read_in_every_spelling() {
    assert_read_as(
        "--gres=gpu:1",
        &[
            "--gres gpu",
            "--gres=gpu:1",
            "--gres=gres/gpu:1",
            "--gpus-per-node 1",
            "--gres=gpu:8 --gres=gpu:1",
            "--gres=gpu:1 --gpus-per-node=2",
        ],
    );
    assert_read_as(
        "--gres=gpu:a100:1",
        &["--gres=gpu:a100", "--gpus-per-node=a100:1"],
    );
    assert_read_as("--gpus=2", &["-G2", "--gpus 2"]);
    assert_read_as(
        "--gpus=h200:2 --cpus-per-gpu=4 --mem-per-gpu=1024G",
        &["-G h200:2 --mem-per-gpu 1T --cpus-per-gpu 4"],
    );
    assert_read_as(
        "-n 2 --gpus-per-task=1",
        &["-n2 --gpus-per-task 1", "-n2 --tres-per-task=gres/gpu=1"],
    );
}

#[test]
fn the_time_limit_is_read_in_every_spelling() {
    assert_read_as(
        "-t 1:30:00",
        &[
            "-t90",
            "-t 89:01",
            "--time=1:30:00",
            "--time 0-1:30",
            "-t 0-01:30:00",
        ],
    );
}

#[test]
fn the_choice_of_nodes_is_read_in_every_spelling() {
    assert_read_as(
        "-C 'amd|intel'",
        &["-C 'amd|intel'", "--constraint='amd|intel'"],
    );
    assert_read_as(
        "-w h200-01 -x a100-01",
        &[
            "-wh200-01 -xa100-01",
            "--nodelist h200-01 --exclude=a100-01",
        ],
    );
    assert_read_as(
        "--exclusive --reservation=upgrade",
        &["--exclusive --reservation upgrade"],
    );
}

#[test]
fn options_that_ask_for_nothing_leave_the_request_empty() {
    assert_read_as(
        "",
        &[
            "--gres=none",
            "--gres=gpu:0",
            "-J name -o out --mail-type=END --requeue --wrap 'sleep 1'",
        ],
    );
}

#[test]
fn a_malformed_option_exits_2_and_is_named() {
    for (options, cause) in [
        ("--mem=1.5G", "--mem=1.5G"),
        ("--mem=4G --mem-per-cpu=1G", "only one of"),
        ("-t 5h", "--time=5h"),
        ("-c 0", "--cpus-per-task=0"),
        ("-n 99999999999", "--ntasks=99999999999"),
        ("-N 4-2", "backwards"),
        ("--gres=gpu:-1", "--gres=gpu:-1"),
        ("-G 1.5", "--gpus=1.5"),
        ("-C 'a&&b'", "--constraint"),
        ("-w 'n[1-99999999999]'", "--nodelist"),
        ("--exclusive=yes", "--exclusive=yes"),
        ("--gress=gpu:1", "--gres"),
        ("--me=3", "could be"),
        ("-Z", "no option -Z"),
        ("-p gpuu", "gpuu"),
        ("missing.sh", "missing.sh"),
    ] {
        run(&format!("fit {options}")).refuses(2, &[cause]);
    }
}

#[test]
fn options_that_bear_on_placement_but_are_not_modelled_are_named() {
    let options = "-t 60 --contiguous --switches=1 --begin=now+1hour -J name";
    let answer = fit(options);
    assert_eq!(
        answer["not_modelled"],
        json!(["--contiguous", "--switches", "--begin"])
    );
    assert_eq!(answer["caveats"], json!(["option_not_modelled"]));
    assert_has(
        &run(&format!("fit {options}")).exits(0).stdout,
        &["not modelled: --contiguous, --switches, --begin"],
    );
}

#[test]
fn a_script_is_read_up_to_its_first_command() {
    let home = with_script(
        "#!/bin/bash

# a comment
#SBATCH -J \"two words\" -c 4 # -c 5
##SBATCH -N 9
 #SBATCH -N 8
# SBATCH -N 7
#SBATCH\t--constraint='amd|intel'
#SBATCH --mem=1G#2G
#SBATCH
#SBATCH -t 5
#SBATCH -t 10
module load cuda
#SBATCH --gres=gpu:8
",
    );
    assert_eq!(
        request_of(&home, "job.sh its own arguments"),
        "-c 4 --mem=1G -t 0:10:00 -C 'amd|intel'"
    );
}

#[test]
fn a_script_that_sbatch_would_refuse_for_its_form_is_judged_with_a_warning() {
    for (script, flaw) in [
        ("#!/bin/sh\r\n#SBATCH -c 4\r\n", "DOS line breaks"),
        (
            "\u{feff}#!/bin/sh\n#SBATCH -c 4\n",
            "does not start with #!",
        ),
        ("#SBATCH -c 4\n", "does not start with #!"),
    ] {
        let home = with_script(script);
        let answer = on_capture(&home, SMALL_CLUSTER, "fit --json job.sh").json();
        assert_eq!(answer["request"], "-c 4");
        assert_eq!(answer["caveats"], json!(["script_refused"]));
        assert_has(
            &on_capture(&home, SMALL_CLUSTER, "fit job.sh").stdout,
            &[flaw],
        );
    }
}

#[test]
fn a_fault_in_a_script_is_reported_with_its_line() {
    for (script, cause) in [
        (
            "#!/bin/sh\n\n#SBATCH --mem=lots\n",
            "job.sh, line 3: --mem=lots",
        ),
        (
            "#!/bin/sh\n#SBATCH -J 'open\n",
            "line 2: a quote is not closed",
        ),
        ("#!/bin/sh\n#SBATCH --mem = 4G\n", "line 2"),
        ("import torch\n", "no batch script"),
        ("", "empty"),
    ] {
        on_capture(&with_script(script), SMALL_CLUSTER, "fit job.sh").refuses(2, &[cause]);
    }
}

#[test]
fn options_win_over_variables_which_win_over_the_script() {
    let home = with_script("#!/bin/sh\n#SBATCH -p cpu -t 10 -c 2 --mem=1G\n")
        .with("SBATCH_PARTITION", "gpu")
        .with("SBATCH_TIMELIMIT", "20");
    assert_eq!(
        request_of(&home, "job.sh"),
        "-p gpu -c 2 --mem=1G -t 0:20:00"
    );
    for options in ["-t 30 --mem=3G job.sh", "job.sh -t 30 --mem=3G"] {
        assert_eq!(
            request_of(&home, options),
            "-p gpu -c 2 --mem=3G -t 0:30:00"
        );
    }
}

#[test]
fn a_malformed_variable_exits_2_and_is_named() {
    let home = with_script("#!/bin/sh\n#SBATCH -p cpu\n").with("SBATCH_GPUS", "1.5");
    on_capture(&home, SMALL_CLUSTER, "fit job.sh").refuses(2, &["SBATCH_GPUS"]);
}
