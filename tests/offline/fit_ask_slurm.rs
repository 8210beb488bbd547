//! The two times that `fit` runs sbatch: for `--ask-slurm`, and for the options of the site's plugins.

use std::{fs, os::unix::fs::symlink};

use serde_json::json;

use crate::{
    fit::run,
    support::{assert_has, assert_lacks, fake::Fake, in_project},
};

const FORECAST: &str = "sbatch: Job 7 to start at 2031-01-01T00:00:00 using 2 processors on nodes a in partition gpu\n";

const HELP: &str = "\
Consumable resources related options:
      --mem-per-cpu=MB        maximum amount of real memory

Options provided by plugins:
      --qpu=names             Comma separated list of QPUs. Use it with
                              --in-a-description
      --no-turbo              Keep the clock steady

      --gpu_cmode=<shared|exclusive|prohibited>
                              Set the compute mode

GPU scheduling options:
      --after-the-section=n   not a plugin's
";

/// The small cluster, with an sbatch that prints `stderr` and exits with `code`.
fn site(code: u8, stderr: &str) -> Fake {
    let fake = Fake::new();
    let sbatch = fake.home.path().join("bin/sbatch");
    symlink(in_project("tests/support/fake-sbatch"), sbatch).unwrap();
    fake.home.write("slurm/sbatch.code", code.to_string());
    fake.home.write("slurm/sbatch.stderr", stderr);
    fake.home.write("slurm/sbatch.help", HELP);
    fake.home.write("job.sh", "#!/bin/sh\n#SBATCH -c 2\n");
    fake
}

/// A line for each run of sbatch, with each argument in brackets.
fn calls(fake: &Fake) -> String {
    fs::read_to_string(fake.home.path().join("slurm/sbatch.calls")).unwrap_or_default()
}

#[test]
fn an_accepted_job_keeps_its_verdict_and_slurms_forecast_is_dropped() {
    let fake = site(
        0,
        &format!("sbatch: charged to nlp\n{FORECAST}sbatch:   Preempts: 3,4\n"),
    );
    let answer = fake.home.json(&["fit", "--ask-slurm", "-t", "5", "job.sh"]);
    assert_eq!(answer["verdict"], "now");
    assert_eq!(
        answer["asked_slurm"],
        json!({"accepted": true, "messages": ["charged to nlp"], "partition": "gpu"})
    );
    assert_eq!(calls(&fake), "[--test-only][--time=5][./job.sh]\n");

    let text = fake
        .home
        .run_line("fit --ask-slurm -t 5 -p cpu")
        .exits(0)
        .stdout;
    assert_has(
        &text,
        &[
            "Slurm would accept it",
            "sbatch: charged to nlp",
            "in the partition gpu",
        ],
    );
    assert_lacks(&text, &["2031", "Preempts"]);
}

#[test]
fn a_refused_job_is_never_and_is_not_waited_for() {
    let fake = site(
        1,
        "sbatch: error: name a \x1b[31mproject\nallocation failure: Unspecified error\n",
    );
    let answer = fake
        .home
        .run_line("fit --ask-slurm --until-fits --json -G 8")
        .exits(4)
        .json();
    assert_eq!(answer["verdict"], "never");
    assert_eq!(answer["suggestions"], json!([]));
    assert_eq!(answer["asked_slurm"]["accepted"], false);
    assert_eq!(
        answer["asked_slurm"]["messages"],
        json!(["name a \x1b[31mproject", "Unspecified error"])
    );
    let text = fake.home.run_line("fit --ask-slurm -t 5").exits(4).stdout;
    assert_has(
        &text,
        &["never in gpu: sbatch refuses it", r"name a \e[31mproject"],
    );
}

#[test]
fn a_failure_that_is_no_refusal_is_not_reported_as_one() {
    for (verdict, accepted) in [
        ("Requested node configuration is not available", json!(null)),
        ("Requested nodes are busy", json!(true)),
    ] {
        let fake = site(1, &format!("allocation failure: {verdict}\n"));
        let answer = fake.home.json(&["fit", "--ask-slurm", "-t", "5"]);
        assert_eq!(answer["asked_slurm"]["accepted"], accepted, "{verdict}");
    }
    let down = site(
        1,
        "allocation failure: Unable to contact slurm controller (connect failure)\n",
    );
    down.home
        .run_line("fit --ask-slurm")
        .refuses(3, &["no verdict", "Unable to contact"]);
    Fake::new()
        .home
        .run_line("fit --ask-slurm")
        .refuses(3, &["`sbatch` was not found"]);
    run("fit --ask-slurm").refuses(2, &["--from"]);
}

#[test]
fn an_srun_line_is_asked_as_a_batch_job_without_its_command_or_sbatchs_variables() {
    let mut fake = site(0, FORECAST);
    fake.home = fake
        .home
        .with("SBATCH_QOS", "long")
        .with("SLURM_TIMELIMIT", "5");
    let line = "fit --ask-slurm srun --pty -v -W 3 -J '$(a); b' rm -r x";
    fake.home.run_line(line).exits(0);
    assert_eq!(
        calls(&fake),
        "[--test-only][--time=5][--job-name=$(a); b][--wrap=true]\n"
    );
    let environment = fs::read_to_string(fake.home.path().join("slurm/sbatch.env")).unwrap();
    assert_lacks(&environment, &["SBATCH_QOS"]);
}

#[test]
fn sbatch_is_not_run_unless_it_is_needed() {
    let fake = site(0, FORECAST);
    let answer = fake
        .home
        .json(&["fit", "-t", "5", "--container-image=a", "job.sh"]);
    assert_eq!(answer.get("asked_slurm"), None);
    fake.home.run_line("fit --demo --qpu=a").exits(2);
    assert_eq!(calls(&fake), "");
}

#[test]
fn the_options_in_the_sites_help_are_accepted_and_no_others() {
    let fake = site(0, "");
    fake.home.write(
        "job.sh",
        "#!/bin/sh\n#SBATCH --gpu_cmode shared --no-turbo -c 2\n",
    );
    let answer = fake.home.json(&["fit", "--qpu", "a", "-t", "5", "job.sh"]);
    assert_eq!(answer["request"], "-c 2 -t 0:05:00");
    assert_eq!(calls(&fake), "[--help]\n");
    for option in ["--no-turbi", "--in-a-description", "--after-the-section=1"] {
        fake.home
            .run(&["fit", option])
            .refuses(2, &["sbatch has no option"]);
    }
}
