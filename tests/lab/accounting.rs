//! The past from a real slurmdbd.

use std::{fs, thread, time::Duration};

use rustix::process::Signal;
use serde_json::Value;

use crate::support::{
    assert_has, entries, eventually,
    lab::{Guest, Lab},
    named,
    running::Running,
    wait_until, words,
};

/// The log has a snapshot a second, so over this long its sums are good to a few percent.
const STRANDED_FOR: Duration = Duration::from_secs(50);

fn json(guest: &Guest, line: &str) -> Value {
    guest.run(&words(&format!("--json {line}"))).json()
}

fn await_record(lab: &Lab, id: &str, state: &str) {
    wait_until(&format!("accounting to have job {id} as {state}"), || {
        lab.slurm_line(&format!("sacct -nPXD -o State -j {id}"))
            .contains(state)
    });
}

/// Ends a job that held 200 MiB, one whose name holds delimiters, and one that was requeued.
fn run_odd_jobs(lab: &Lab) {
    let hold_memory = "--wrap=exec perl -e '$text = \"a\"; $text x= 200 << 20; sleep 4'";
    let sbatch =
        words("sbatch --parsable --uid=bin -J small -D / -o /dev/null -p cpu --mem=8G -t 600");
    let small = lab.slurm(&[&sbatch[..], &[hold_memory]].concat());
    let odd = lab.start(&["--uid=games", "-p", "cpu", "-J", "a|b\n9|root|x"]);
    lab.slurm(&["scancel", &odd]);
    let requeued = lab.start(&words("--uid=games -p cpu"));
    lab.slurm(&["scontrol", "requeuehold", &requeued]);
    await_record(lab, &small, "COMPLETED");
    await_record(lab, &requeued, "REQUEUED");
}

fn restart_database_with(lab: &Lab, settings: &str) {
    let pid_file = lab.path().join("pid/slurmdbd");
    let pid = fs::read_to_string(&pid_file).unwrap();
    lab.slurm(&["kill", pid.trim()]);
    wait_until("slurmdbd to end", || {
        let status = fs::read_to_string(format!("/proc/{}/status", pid.trim()));
        !status.is_ok_and(|status| !status.contains("zombie"))
    });
    let conf = lab.path().join("slurmdbd.conf");
    fs::write(&conf, fs::read_to_string(&conf).unwrap() + settings).unwrap();
    lab.slurm(&["slurmdbd"]);
    wait_until("slurmdbd", || {
        lab.attempt(&words("sacctmgr -n show cluster")).succeeded()
    });
}

#[test]
fn accounting_gives_the_past_that_a_log_would() {
    let gathers = [
        "--set",
        "JobAcctGatherType=jobacct_gather/linux",
        "--set",
        "JobAcctGatherFrequency=1",
    ];
    let lab = Lab::up(&[&["empty", "--accounting"], &gathers[..]].concat());
    // Under PrivateData, slurmdbd shows a user only the jobs that ran under an association.
    lab.slurm_line("sacctmgr -i add account lab");
    lab.slurm_line("sacctmgr -i add user bin,games Account=lab");
    let guest = lab.guest();
    let mut logger =
        Running::start(guest.command(&words("--log --log-dir log --log-interval 0.0167")));
    logger.says("a day takes about");
    let hog = lab.start(&words(
        "--uid=games -J hog -w a100-01 --gres=gpu:1 --mem=1000G -t 600",
    ));
    thread::scope(|scope| {
        scope.spawn(|| thread::sleep(STRANDED_FOR));
        run_odd_jobs(&lab);
        let fit = eventually("a forecast", || {
            let fit = json(&guest, "fit -w a100-01 --mem=100G -t 60");
            fit["likely_start"].is_string().then_some(fit)
        });
        assert!(
            fit["likely_start"].as_str() < fit["expected_start"].as_str(),
            "{fit:#}"
        );
    });
    lab.slurm(&["scancel", &hog]);
    await_record(&lab, &hog, "CANCELLED");
    thread::sleep(Duration::from_secs(2));
    logger.stop(Signal::TERM).exits(0);

    let logged = json(&guest, "history log");
    let rebuilt = json(&guest, "history --accounting");
    let [job] = entries(&rebuilt["stranding_jobs"]) else {
        panic!("{rebuilt:#}")
    };
    assert_eq!(
        [&job["job"], &job["name"], &job["user"]],
        [hog.as_str(), "hog", "games"]
    );
    assert!(job["memory_used_mib"].as_u64().unwrap() < 100, "{job}");
    assert_eq!(
        logged["stranding_jobs"][0]["memory_used_mib"],
        job["memory_used_mib"]
    );
    for figure in [
        "/stranding_jobs/0/gpu_hours",
        "/gpu_hours/stranded",
        "/gpu_hours/used",
    ] {
        let [of_log, of_accounting] =
            [&logged, &rebuilt].map(|history| history.pointer(figure).unwrap().as_f64().unwrap());
        println!("{figure}: {of_log} from the log, {of_accounting} from accounting");
        assert!((of_accounting / of_log - 1.0).abs() < 0.05);
    }
    let states = &rebuilt["rebuilt"]["states"];
    assert_eq!(
        ["COMPLETED", "CANCELLED", "REQUEUED"].map(|state| &named(states, state)["runs"]),
        [1, 2, 1]
    );

    let used = eventually("what the job used", || {
        let used = named(&json(&guest, "mine")["jobs"], "small")["used"].clone();
        used["memory_mib"].is_u64().then_some(used)
    });
    assert!(
        (200..450).contains(&used["memory_mib"].as_u64().unwrap()),
        "{used}"
    );
    assert_eq!(used["next_time_limit_minutes"], 5);

    restart_database_with(&lab, "PrivateData=jobs\nMaxQueryTimeRange=06:00:00\n");
    let private = json(&lab.guest(), "history --accounting --since 2d");
    assert_eq!(private["partial"], true);
    assert_eq!(entries(&private["rebuilt"]["users"]).len(), 1);
    assert_has(
        &private["rebuilt"]["limits"].to_string(),
        &["Only your own jobs"],
    );
    assert!(
        private["hours_covered"].as_f64().unwrap() > 47.9,
        "{}",
        private["hours_covered"]
    );
}
