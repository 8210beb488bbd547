//! Whole sbatch, srun and salloc lines, plugins' options, other schedulers' lines and `--clusters`.

use serde_json::{Value, json};
use slurmfrag::{
    model::{GresBinding, Mebibytes, Request, Settings, SharesWith, Snapshot},
    slurm::sbatch,
};

use crate::{
    fit::{on_capture, run},
    support::{
        Home, Ran, SMALL_CLUSTER, assert_has,
        fake::{Fake, Query},
    },
};

/// A home whose `job.sh` has these lines between `#!/bin/sh` and its command.
fn with_lines(lines: &str) -> Home {
    let home = Home::new();
    home.write("job.sh", format!("#!/bin/sh\n{lines}\nsleep 1\n"));
    home
}

fn fit_in(home: &Home, line: &str) -> Ran {
    on_capture(home, SMALL_CLUSTER, &format!("fit --json {line}"))
}

#[track_caller]
fn request_of(home: &Home, line: &str) -> Value {
    fit_in(home, line).json()["request"].take()
}

/// What the fit panel makes of `line` on a cluster of this `release`.
fn typed_on(release: &str, line: &str) -> Result<Request, sbatch::Error> {
    let snapshot = Snapshot {
        settings: Some(Settings {
            cluster: Some("lab".into()),
            version: Some(release.into()),
            ..Settings::default()
        }),
        ..Snapshot::default()
    };
    sbatch::request_from_line(line, &snapshot)
}

#[track_caller]
fn typed(line: &str) -> Request {
    typed_on("24.11.1", line).unwrap()
}

#[test]
fn a_pasted_line_ends_its_options_where_its_program_does() {
    let home = with_lines("#SBATCH -t 5");
    for line in [
        "srun -c 4 -t 5 --pty bash",
        "srun --pty -u -l -I30 -W 9 --mpi pmix --cpu-bind cores -c4 -t5 python x.py -c y -t 9 --config z",
        "/usr/bin/srun --x11 -c 4 -t 5 bash -i",
        "salloc --no-shell -I -K -c 4 -t 5",
        "salloc -c 4 -t 5 srun -c 1 a.out",
        "-t 5 srun -c 4 bash",
        "'srun -c 4 -t 5 --pty bash'",
        "SLURM_TIMELIMIT=5 srun -c 4 bash",
        "sbatch -c 4 job.sh",
        "sbatch -c 4 -t 5 --wrap 'srun -c 9 x'",
    ] {
        assert_eq!(request_of(&home, line), "-c 4 -t 0:05:00", "{line}");
    }
    let ran = fit_in(&home, "sbatch job.sh -c 4 --lr 3");
    assert_eq!(ran.json()["request"], "-t 0:05:00");
    assert_has(&ran.stderr, &["left to the script as its own: -c\n"]);
}

#[test]
fn a_typed_line_may_have_a_prompt_continuations_and_a_redirection() {
    let wanted = typed("-c 4 -t 5");
    for line in [
        "$ sbatch -c 4 \\\n  -t 5 --wrap x > out 2>&1 &",
        "sbatch\u{a0}-c 4 \\\r\n-t 5 # to try",
    ] {
        assert_eq!(typed(line), wanted, "{line}");
    }
    let error = typed_on("24.11.1", "/dev/stdin").unwrap_err();
    assert_eq!(error.to_string(), "/dev/stdin: no such batch script");
}

#[test]
fn each_program_has_its_own_options_and_variables() {
    let home = Home::new()
        .with("SBATCH_TIMELIMIT", "1")
        .with("SLURM_TIMELIMIT", "2")
        .with("SALLOC_TIMELIMIT", "3")
        .with("SLURM_NTASKS", "6")
        .with("SLURM_HINT", "NoMultiThread");
    for (line, request) in [
        ("sbatch", "--threads-per-core=1 -t 0:01:00"),
        ("srun x", "-n 6 --threads-per-core=1 -t 0:02:00"),
        ("salloc", "--threads-per-core=1 -t 0:03:00"),
    ] {
        assert_eq!(request_of(&home, line), request, "{line}");
    }
    for (line, cause) in [
        ("--pty -c 4", "start the line with `srun`"),
        ("srun --array=1-3 x", "srun has no option --array"),
        ("salloc --gress=gpu:1", "did you mean `--gres`"),
        ("srun --jobid 7 x", "a step in job 7"),
    ] {
        run(&format!("fit {line}")).refuses(2, &[cause]);
    }
    fit_in(&home.with("SLURM_JOB_ID", "8"), "srun x")
        .refuses(2, &["SLURM_JOB_ID", "a step in job 8"]);
}

#[test]
fn only_the_first_component_of_a_heterogeneous_job_is_judged() {
    for line in [
        "srun -c 4 a : -c 8 b",
        "salloc -c 4 : -c 8",
        "sbatch -c 4 : -c 8 job.sh",
    ] {
        let answer = fit_in(&with_lines(""), line).json();
        assert_eq!(answer["request"], "-c 4", "{line}");
        assert_eq!(
            answer["not_modelled"],
            json!(["the components after `hetjob`"])
        );
    }
}

#[test]
fn a_script_may_have_arguments_of_its_own_among_sbatchs_options() {
    let home = with_lines("#SBATCH -c 4");
    for line in [
        "job.sh --lr 0.1 -t 5",
        "job.sh -t 5 --epochs=3 -lr 1e-3 --gpu 0 data",
        "job.sh --lr 0.1 -c model.yaml -t 5",
    ] {
        assert_eq!(request_of(&home, line), "-c 4 -t 0:05:00", "{line}");
    }
    for (line, cause) in [
        ("job.sh --gress=gpu:1", "did you mean `--gres`"),
        ("job.sh --partiton cpu", "did you mean `--partition`"),
        ("job.sh -t 5h", "--time=5h"),
    ] {
        fit_in(&home, line).refuses(2, &[cause, "fit sbatch SCRIPT"]);
    }
}

#[test]
fn the_options_of_well_known_plugins_are_accepted_but_not_misspelt() {
    let home = with_lines(
        "#SBATCH --container-image nvcr.io/a/b:1 --no-container-mount-home -c 4\n\
         #SBATCH --image=docker:a --module gpu --uenv=prgenv-gnu/24.11:v1 --view default",
    );
    assert_eq!(request_of(&home, "job.sh"), "-c 4");
    run("fit --container-imge=a").refuses(2, &["did you mean `--container-image`"]);
}

#[test]
fn options_fill_in_the_request() {
    let request = typed(
        "-L matlab:2,ansys,matlab --nice=5 --no-requeue --ntasks-per-core=1 --ntasks-per-gpu=2 -O \
         --tmp=2G --gres-flags=Enforce-Binding --exclusive=USER -q a,,b --reservation=r,s",
    );
    let licenses: Vec<_> = request
        .licenses
        .iter()
        .map(|license| (license.name.as_str(), license.count))
        .collect();
    assert_eq!(licenses, [("matlab", 3), ("ansys", 1)]);
    assert_eq!(request.nice, 5);
    assert_eq!(request.requeue, Some(false));
    assert_eq!(request.tasks_per_core, Some(1));
    assert_eq!(request.tasks_per_gpu, Some(2));
    assert!(request.overcommit);
    assert_eq!(request.tmp_disk, Some(Mebibytes(2048)));
    assert_eq!(request.gres_binding, Some(GresBinding::Enforce));
    assert_eq!(request.shares_with, Some(SharesWith::SameUser));
    assert!(!request.exclusive);
    assert!(request.qos_names().eq(["a", "b"]));
    assert!(request.reservation_names().eq(["r", "s"]));
    assert_eq!(typed("--nice").nice, 100);
    assert!(typed("--hint=MultiThread").multithread);
    assert_eq!(typed("--gres=scratch:100GB").gres[0].count, 100_000_000_000);
    assert_eq!(typed("--gres=scratch:2GiB").gres[0].count, 2 << 30);
    assert_eq!(
        typed("-L 'a|b'").not_modelled[0],
        "alternatives in --licenses"
    );
}

#[test]
fn an_array_counts_each_index_once() {
    for (text, count, highest_index, throttle) in [
        ("[0-4]", 5, 4, None),
        ("1,2,", 2, 2, None),
        ("0-99:10%4", 10, 99, Some(4)),
        ("1-5,3-7%0", 7, 7, None),
        ("[1-3]%2", 3, 3, Some(2)),
    ] {
        let array = typed(&format!("--array='{text}'")).array.unwrap();
        assert_eq!(
            (array.count, array.highest_index, array.throttle),
            (count, highest_index, throttle),
            "{text}"
        );
    }
    for text in ["5-1", "1-5:0", "a", ",", "0-99999999999"] {
        run(&format!("fit --array={text}")).refuses(2, &["--array"]);
    }
}

#[test]
fn a_script_and_the_command_line_may_not_differ_in_their_kind_of_memory() {
    let per_node = with_lines("#SBATCH --mem=1G");
    fit_in(&per_node, "--mem-per-cpu=1G job.sh").refuses(2, &["line 2", "--mem and --mem-per-cpu"]);
    fit_in(&with_lines("#SBATCH --mem-per-cpu=1G"), "job.sh --mem=1G").refuses(2, &["only one of"]);
    assert_eq!(request_of(&per_node, "--mem=2G job.sh"), "--mem=2G");
    // A variable of another kind loses even to the script.
    assert_eq!(
        request_of(&per_node.with("SBATCH_MEM_PER_CPU", "3G"), "job.sh"),
        "--mem=1G"
    );
}

#[test]
fn some_combinations_are_fatal_only_from_some_release_on() {
    for (line, last_to_take_it, first_to_refuse_it) in [
        ("--exclusive --oversubscribe", "22.05.8", "23.02.0"),
        (
            "--ntasks-per-core=2 --threads-per-core=1",
            "22.05.8",
            "23.02.0",
        ),
        ("--gres=gpu:1 --gpus-per-node=2", "25.11.4", "26.05.0"),
    ] {
        assert!(typed_on(last_to_take_it, line).is_ok(), "{line}");
        assert!(typed_on(first_to_refuse_it, line).is_err(), "{line}");
    }
    let line = "SBATCH_CPUS_PER_GPU=2 sbatch -c 4";
    assert!(typed_on("23.02.7", line).is_err());
    assert_eq!(typed_on("23.11.0", line).unwrap().cpus_per_gpu, None);
}

#[test]
fn a_hint_gives_way_to_an_explicit_layout() {
    assert!(!typed("--hint=nomultithread --threads-per-core=2").one_thread_per_core);
    assert!(!typed("--ntasks-per-core=2 --hint=nomultithread").one_thread_per_core);
    assert!(typed("SBATCH_THREADS_PER_CORE=2 sbatch --hint=nomultithread").one_thread_per_core);
    assert!(!typed("SLURM_HINT=nomultithread SBATCH_HINT=multithread sbatch").one_thread_per_core);
}

#[test]
fn pbs_and_bsub_lines_are_read_as_sbatch_reads_them() {
    for (lines, request) in [
        (
            "#SBATCH -t 5 -c 2\n#PBS -l nodes=2:ppn=4:gpus=1,walltime=01:00:00\n#PBS -q gpu -l mem=8gb -V -j oe",
            "-p gpu -N 2 -n 8 --gres=gpu:1 -c 2 --mem=8G -t 1:00:00",
        ),
        (
            "date\n#PBS -l select=2:ncpus=8:mpiprocs=2 -l pmem=1gb",
            "-N 2 --ntasks-per-node=2 -c 4 --mincpus=8",
        ),
        (
            "#BSUB -n 2,4 -q cpu -W 30 -x\n#BSUB -M 2048000 -cwd /\n#PBS -l nodes=9",
            "-p cpu -n 4 --mem-per-cpu=2000M -t 0:30:00 --exclusive",
        ),
    ] {
        assert_eq!(request_of(&with_lines(lines), "job.sh"), request, "{lines}");
    }
    let home = with_lines("#SBATCH -c 2\n#BSUB -R span[hosts=1]");
    fit_in(&home, "job.sh").refuses(2, &["line 3", "#BSUB", "`-R`", "--ignore-pbs"]);
    assert_eq!(request_of(&home, "--ignore-pbs job.sh"), "-c 2");
    assert_eq!(
        request_of(&home.with("SBATCH_IGNORE_PBS", "1"), "job.sh"),
        "-c 2"
    );
}

#[test]
fn a_job_is_not_judged_on_saved_figures_of_another_cluster() {
    fit_in(&with_lines("#SBATCH --clusters=far"), "job.sh")
        .refuses(2, &["line 2", "cluster far", "of lab"]);
    fit_in(&Home::new().with("SLURM_CLUSTERS", "far"), "-c 1").refuses(2, &["SLURM_CLUSTERS"]);
    assert_eq!(
        fit_in(&with_lines("#SBATCH -M LAB"), "job.sh").json()["not_modelled"],
        json!([])
    );
    assert_eq!(
        fit_in(&Home::new(), "sbatch -M far,lab").json()["not_modelled"],
        json!(["the clusters in --clusters other than lab"])
    );
}

#[test]
fn slurm_is_asked_about_the_cluster_that_the_job_would_go_to() {
    for (cluster, line) in [
        ("far", "fit -t 5 job.sh"),
        ("near", "fit -t 5 -M near job.sh"),
    ] {
        let fake = Fake::new();
        fake.edit(Query::Config, "= lab\n", &format!("= {cluster}\n"));
        fake.home
            .write("job.sh", "#!/bin/sh\n#SBATCH --clusters=far\n");
        fake.home.run_line(line).exits(0);
        assert_has(
            &fake.calls(Query::Nodes)[0].arguments,
            &[&format!("-M {cluster} ")],
        );
    }
}
