//! How `fit` reads scripts and command lines, with the real sbatch, srun and salloc as the judges.

use serde_json::Value;

use crate::{
    rig::LoginNode,
    support::{
        Ran, assert_has, eventually,
        lab::{AS_GUEST, Guest, Lab},
        running::Running,
        words,
    },
};

/// What squeue shows of a request.
const FIELDS: &str = "Partition:|,NumNodes:|,MinCpus:|,NumCPUs:|,MinMemory:|,TimeLimit:|,Threads:|,\
    OverSubscribe:|,Feature:|,ReqNodes:|,tres-per-node:|,tres-per-job:|";

/// The lines of `job.sh`, and a command line. Variables come before the command, as in a shell.
const CASES: &[(&str, &str)] = &[
    ("#SBATCH -c 2 --mem=1G", "sbatch -t 7 job.sh -c 9 --lr 1"),
    ("#SBATCH --mem=1G", "sbatch --mem-per-cpu=1G job.sh"),
    ("#SBATCH --mem-per-cpu=1G", "sbatch --mem=1G job.sh"),
    ("#SBATCH --mem=1G", "SBATCH_MEM_PER_CPU=3G sbatch job.sh"),
    (
        "#SBATCH --mem=1G",
        "SBATCH_MEM_PER_NODE=2G sbatch --mem-per-cpu=1G job.sh",
    ),
    (
        "",
        "SBATCH_MEM_PER_NODE=2G SBATCH_MEM_PER_CPU=1G sbatch job.sh",
    ),
    ("#SBATCH -C amd", "SBATCH_CONSTRAINT= sbatch job.sh"),
    (
        "#SBATCH --hint=NoMultiThread --exclusive=EXCLUSIVE",
        "sbatch job.sh",
    ),
    (
        "#SBATCH --hint=nomultithread",
        "SBATCH_THREADS_PER_CORE=2 sbatch job.sh",
    ),
    ("", "SLURM_HINT=nomultithread sbatch job.sh"),
    (
        "",
        "SLURM_HINT=nomultithread SBATCH_HINT=multithread sbatch job.sh",
    ),
    ("#SBATCH --array=[0-0]", "sbatch job.sh"),
    ("#SBATCH --array=1,", "sbatch job.sh"),
    ("#SBATCH --array=5-1", "sbatch job.sh"),
    ("#SBATCH --gres=gpu:1,", "sbatch job.sh"),
    (
        "#SBATCH -G 2 --ntasks-per-gpu=1 --ntasks-per-node=2",
        "sbatch job.sh",
    ),
    ("#SBATCH -G 1 -c 2", "SBATCH_CPUS_PER_GPU=4 sbatch job.sh"),
    ("#SBATCH --oversubscribe", "sbatch --exclusive job.sh"),
    ("#SBATCH --gress=gpu:1", "sbatch job.sh"),
    (
        "#SBATCH -t 5\n#PBS -l nodes=2:ppn=4:gpus=1,walltime=01:00:00 -q gpu",
        "sbatch job.sh",
    ),
    (
        "date\n#PBS -l select=2:ncpus=8:mpiprocs=2 -l pmem=1gb,mem=4gb -V",
        "sbatch job.sh",
    ),
    ("#PBS -l select=1:ncpus=4:ngpus=1", "sbatch job.sh"),
    ("#PBS -l select=1:ncpus=4:mem=4gb:ngpus=1", "sbatch job.sh"),
    (
        "#PBS -l nodes=h200-01:ppn=2,naccelerators=2,proc=nvlink",
        "sbatch -t 9 job.sh",
    ),
    ("#PBS -P project", "sbatch job.sh"),
    ("#SBATCH --ignore-pbs\n#PBS -l nodes=2", "sbatch job.sh"),
    (
        "#BSUB -n 2,4 -q cpu -W 1:30 -M 2048000 -cwd /\n#PBS -l nodes=9",
        "sbatch job.sh",
    ),
    ("#BSUB -x -m \"cpu-01 cpu-02\" -q cpu", "sbatch job.sh"),
    ("#BSUB -R span[hosts=1]", "sbatch job.sh"),
    (
        "",
        "SBATCH_TIMELIMIT=1 SLURM_TIMELIMIT=2 SLURM_NTASKS=3 srun -u -W 9 -c2 true -c 9",
    ),
    (
        "",
        "SLURM_MEM_PER_CPU=1G srun --mem=2G --gres=gpu:1 --cpu-bind cores --hint=nomultithread true",
    ),
    ("", "srun --array=1-2 true"),
    (
        "",
        "SALLOC_PARTITION=cpu SLURM_PARTITION=gpu salloc --no-bell -N 2 -t 3 true -N 9",
    ),
    ("", "salloc --pty true"),
];

/// Submits `line` as the guest, held. Gives what squeue shows of the job, or `None` if it is refused.
fn submitted(lab: &Lab, guest: &Guest, line: &str) -> Option<String> {
    let mut held = shlex::split(line).unwrap();
    let program = held.iter().position(|word| !word.contains('=')).unwrap();
    held.insert(program + 1, "--hold".into());
    let held: Vec<&str> = held.iter().map(String::as_str).collect();
    let arguments = [&AS_GUEST[1..], &["env"], &held].concat();
    let mut client = Running::start(guest.home.command(AS_GUEST[0], &arguments));
    let shown = eventually("the job or its refusal", || {
        // Asked first, so that a job is not missed when its client ends in between.
        let has_ended = client.has_ended();
        let shown = lab.slurm(&["squeue", "-h", "-O", FIELDS]);
        (has_ended || !shown.is_empty()).then_some(shown)
    });
    lab.slurm(&["scancel", "--user=bin"]);
    client.finish();
    // An empty constraint and none are the same job.
    (!shown.is_empty()).then(|| shown.replace("(null)", ""))
}

fn fit(guest: &Guest, line: &str) -> Ran {
    let line = shlex::split(line).unwrap();
    let line: Vec<&str> = line.iter().map(String::as_str).collect();
    guest.run(&[&["fit", "--json"], &line[..]].concat())
}

#[test]
fn fit_refuses_what_slurm_refuses_and_reads_the_rest_as_the_same_job() {
    let lab = Lab::up(&["empty"]);
    let guest = lab.guest();
    let mut disagreements = Vec::new();
    for (lines, line) in CASES {
        guest
            .home
            .write("job.sh", format!("#!/bin/sh\n{lines}\ntrue\n"));
        let real = submitted(&lab, &guest, line);
        let ran = fit(&guest, line);
        let mut ours = None;
        if ran.code != Some(2) {
            let request = ran.json()["request"].take();
            let spelled = format!("sbatch {} --wrap=true", request.as_str().unwrap());
            ours = Some(submitted(&lab, &guest, &spelled).expect(&spelled));
        }
        if ours != real {
            disagreements.push(format!(
                "{lines} / {line}\n  Slurm: {real:?}\n  fit:   {ours:?} {}",
                ran.stderr
            ));
        }
    }
    assert!(disagreements.is_empty(), "{}", disagreements.join("\n"));
}

#[test]
fn ask_slurm_tells_what_a_submit_plugin_says_and_submits_nothing() {
    let lab = Lab::up(&["empty", "--set", "JobSubmitPlugins=require_timelimit"]);
    let login = LoginNode::up(&lab, "");
    let mut on_laptop = lab.guest();
    login.admit(&mut on_laptop.home);
    lab.slurm_line("scontrol update NodeName=cpu-01 State=drain Reason=test");

    for (guest, source) in [(lab.guest(), ""), (on_laptop, "--ssh login1")] {
        let script = "#!/bin/sh\n#SBATCH -c 2 -J \"it's $(a)\"\ntrue\n";
        guest.home.write("job.sh", script);
        let ask = |options: &str, code| -> Value {
            let line = format!("{source} fit --json --ask-slurm {options}");
            guest.run(&words(&line)).exits(code).json()["asked_slurm"].take()
        };
        let refused = ask("job.sh", 4);
        assert_eq!(refused["accepted"], false);
        assert_has(
            &refused["messages"].to_string(),
            &["Time limit specification required"],
        );
        assert_eq!(ask("-t 5 job.sh", 0)["accepted"], true);
        assert_eq!(ask("srun -p cpu -t 5 --pty bash", 0)["partition"], "cpu");
        assert_eq!(ask("-p cpu -w cpu-01 -t 5", 1)["accepted"], Value::Null);
    }
    assert_eq!(lab.slurm_line("squeue -h -t pending,running,completed"), "");
}
