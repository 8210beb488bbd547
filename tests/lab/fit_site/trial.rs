//! Makes a lab one site after another, and puts each request to both `fit` and Slurm.

use std::{
    env, fs, mem,
    path::{Path, PathBuf},
    thread,
    time::Duration,
};

use rustix::process::{Pid, Signal, kill_process};
use serde::Serialize;
use serde_json::{Value, json};

use super::{
    events,
    site::{NodeSetup, Site},
};
use crate::{
    fit_requests::{Requests, setting},
    support::{
        Ran, eventually,
        lab::{Guest, Lab},
        wait_until, words,
    },
};

/// The time between two questions to the controller, while it is awaited.
const PAUSE: Duration = Duration::from_millis(200);

/// One request of the user `bin`: what `fit` said, and what Slurm then did.
#[derive(Serialize)]
pub struct Case {
    request: String,
    answer: Value,
    pub started: bool,
    slurm_said: String,
}

impl Case {
    pub fn is_right(&self) -> bool {
        (self.answer["verdict"] == "now") == self.started
    }

    pub fn has_caveat(&self) -> bool {
        self.answer["caveats"]
            .as_array()
            .is_some_and(|caveats| !caveats.is_empty())
    }
}

/// What Slurm did with a request.
struct Attempt {
    /// The job's id, if it started.
    job: Option<String>,
    message: String,
}

pub struct Trial<'a> {
    lab: &'a Lab,
    guest: Guest,
    /// The slurm.conf that the lab started with.
    base_conf: String,
    release: u32,
    node_setup: NodeSetup,
    /// The jobs that were started and may be ended at random.
    jobs: Vec<String>,
    /// Nothing has changed since the last capture.
    capture_is_current: bool,
}

impl<'a> Trial<'a> {
    pub fn new(lab: &'a Lab) -> Self {
        let version = lab.slurm(&["sinfo", "--version"]);
        let digits: String = version.chars().filter(char::is_ascii_digit).collect();
        Self {
            lab,
            guest: lab.guest(),
            base_conf: fs::read_to_string(lab.path().join("slurm.conf")).unwrap(),
            release: digits[..4].parse().unwrap(),
            node_setup: NodeSetup::OF_A_NEW_LAB,
            jobs: Vec::new(),
            capture_is_current: false,
        }
    }

    /// Restarts the controller with nothing left of the last site, as site `number`.
    pub fn become_site(&mut self, number: u64, dice: &mut Requests) -> Site {
        let lab = self.lab;
        let jobs = lab.slurm_line("squeue -a -h -o %i");
        lab.attempt(&words(&format!("scancel {jobs}")));
        self.jobs.clear();
        self.stop("slurmctld");

        let mut site = Site::draw(&self.base_conf, self.release, dice);
        // The nodes remember the ids of earlier jobs, and would refuse them.
        let conf = format!("{}FirstJobId={}\n", site.conf, (number + 1) * 1000);
        fs::write(lab.path().join("slurm.conf"), conf).unwrap();
        lab.slurm_line("find state -mindepth 1 -delete");
        lab.slurm(&["slurmctld", "-i"]);
        if site.node_setup != self.node_setup {
            self.restart_nodes();
            self.node_setup = site.node_setup;
        }
        wait_until("idle nodes", || {
            thread::sleep(PAUSE);
            let states = lab.attempt(&["sinfo", "-a", "-h", "-o", "%t"]).stdout;
            !states.is_empty() && states.lines().all(|state| state == "idle")
        });
        events::reserve(lab, &mut site, dice);
        events::change_nodes(lab, &mut site, dice);
        for _ in 0..dice.one_of(&[0, 6, 12, 20]) {
            self.start_a_job_of_another_user(&site, dice);
        }
        self.capture_is_current = false;
        site
    }

    /// Stops the daemon whose file in the lab's folder `pid` is called `name`.
    fn stop(&self, name: &str) {
        let pid = fs::read_to_string(self.lab.path().join("pid").join(name)).unwrap();
        let status = Path::new("/proc").join(pid.trim()).join("status");
        kill_process(
            Pid::from_raw(pid.trim().parse().unwrap()).unwrap(),
            Signal::TERM,
        )
        .unwrap();
        wait_until(&format!("{name} to stop"), || {
            let status = fs::read_to_string(&status).unwrap_or_default();
            status.is_empty() || status.contains("zombie")
        });
    }

    fn restart_nodes(&self) {
        let nodes: Vec<String> = fs::read_dir(self.lab.path().join("spool"))
            .unwrap()
            .map(|folder| folder.unwrap().file_name().into_string().unwrap())
            .collect();
        thread::scope(|scope| {
            for node in &nodes {
                scope.spawn(move || {
                    self.stop(&format!("slurmd-{node}"));
                    self.lab.slurm(&["slurmd", "-N", node]);
                });
            }
        });
    }

    fn start_a_job_of_another_user(&mut self, site: &Site, dice: &mut Requests) {
        let request = site.request(dice);
        let attempt = self.try_to_start("daemon", site, &request);
        self.jobs.extend(attempt.job);
    }

    /// Draws a request and judges it. If it starts it stays, and now and then some jobs end.
    pub fn judge_a_request(&mut self, site: &Site, name: &str, dice: &mut Requests) -> Case {
        if dice.chance(8) {
            self.end_some_jobs(dice);
        }
        let request = site.request(dice);
        let answer = self.fit(&request);
        let attempt = self.try_to_start("bin", site, &request);
        let mut case = Case {
            request,
            answer,
            started: attempt.job.is_some(),
            slurm_said: attempt.message,
        };
        if let Some(job) = attempt.job {
            if !case.is_right() {
                case.slurm_said = self
                    .lab
                    .slurm_line(&format!("scontrol -d -o show job {job}"));
            }
            self.jobs.push(job);
            self.capture_is_current = false;
        }
        if !case.is_right() || setting("SLURMFRAG_FIT_KEEP_ALL", 0) == 1 {
            self.keep(name, &case);
        }
        case
    }

    /// `fit`'s answer on a capture of the cluster, with the verdict `malformed` for a usage error.
    fn fit(&mut self, request: &str) -> Value {
        if !self.capture_is_current {
            let _ = fs::remove_dir_all(self.capture());
            self.guest.run(&["capture", "capture"]).exits(0);
            self.capture_is_current = true;
        }
        let ran = self
            .guest
            .run(&words(&format!("fit --from capture --json {request}")));
        if ran.code == Some(2) {
            json!({"verdict": "malformed", "summary": ran.stderr})
        } else {
            ran.json()
        }
    }

    fn capture(&self) -> PathBuf {
        self.guest.home.path().join("capture")
    }

    /// Saves the case with its capture, on which it can be judged again, and prints a miss.
    fn keep(&self, name: &str, case: &Case) {
        let default = Path::new(env!("CARGO_TARGET_TMPDIR")).join("misses");
        let misses = env::var_os("SLURMFRAG_FIT_MISSES").map_or(default, PathBuf::from);
        let kept = misses.join(name);
        fs::create_dir_all(&kept).unwrap();
        for file in fs::read_dir(self.capture()).unwrap() {
            let file = file.unwrap();
            fs::copy(file.path(), kept.join(file.file_name())).unwrap();
        }
        fs::write(
            kept.join("case.json"),
            serde_json::to_string_pretty(case).unwrap(),
        )
        .unwrap();
        if !case.is_right() {
            println!(
                "miss: fit --from {} {}\n  fit: {}, {}, caveats {}\n  Slurm: {}",
                kept.display(),
                case.request,
                case.answer["verdict"],
                case.answer["summary"],
                case.answer["caveats"],
                if case.started {
                    "started it"
                } else {
                    case.slurm_said.trim()
                },
            );
        }
    }

    fn run_as(&self, user: &str, command: &str) -> Ran {
        let line = format!("setpriv --reuid={user} --regid={user} --init-groups {command}");
        self.lab.attempt(&words(&line))
    }

    /// Starts `request` as a job of `user`, if Slurm starts it at once. Nothing is left waiting.
    fn try_to_start(&mut self, user: &str, site: &Site, request: &str) -> Attempt {
        // salloc gives up on a list of reservations if the first has yet to begin. The scheduler does not.
        let lists_reservations = request
            .split(' ')
            .any(|word| word.starts_with("--reservation") && word.contains(','));
        if site.needs_sbatch || lists_reservations {
            return self.try_with_sbatch(user, request);
        }
        // 26.05's salloc now and then hangs after it has been refused for a partition's limit.
        let ran = self.run_as(
            user,
            &format!("timeout 30 salloc --immediate --no-shell {request}"),
        );
        let mut lines = ran.stderr.lines();
        let granted = lines.find_map(|line| line.strip_prefix("salloc: Granted job allocation "));
        // 26.05 also says `Granted` of a job that it then revokes for a partition's limit.
        let job = if ran.succeeded() { granted } else { None };
        Attempt {
            job: job.map(String::from),
            message: ran.stderr,
        }
    }

    fn try_with_sbatch(&mut self, user: &str, request: &str) -> Attempt {
        let script = self.lab.path().join("sleep.sh");
        fs::write(&script, "#!/bin/sh\nexec sleep 100000\n").unwrap();
        let sbatch = format!(
            "sbatch --parsable --output=/dev/null {request} {}",
            script.display()
        );
        let ran = self.run_as(user, &sbatch);
        if !ran.succeeded() {
            return Attempt {
                job: None,
                message: ran.stderr,
            };
        }
        let job = ran.stdout.trim();
        let Some(reason) = self.reason_after_scheduling(job) else {
            return Attempt {
                job: Some(job.into()),
                message: ran.stderr,
            };
        };
        self.lab.slurm(&["scancel", job]);
        Attempt {
            job: None,
            message: format!("kept it waiting: {reason}"),
        }
    }

    /// Why `job` still waits once the main scheduler has been through the queue. `None` if it started.
    fn reason_after_scheduling(&self, job: &str) -> Option<String> {
        let first_cycle = self.main_cycles();
        eventually("the main scheduler to run", || {
            thread::sleep(PAUSE);
            let has_run = self.main_cycles() > first_cycle;
            let reason = self
                .lab
                .slurm_line(&format!("squeue -h -t pending -o %r -j {job}"));
            if reason.is_empty() {
                return Some(None);
            }
            has_run.then_some(Some(reason))
        })
    }

    fn main_cycles(&self) -> u64 {
        let sdiag = self.lab.slurm(&["sdiag"]);
        let mut lines = sdiag.lines();
        let cycles = lines.find_map(|line| line.trim().strip_prefix("Total cycles: "));
        cycles.unwrap().trim().parse().unwrap()
    }

    fn end_some_jobs(&mut self, dice: &mut Requests) {
        let jobs = mem::take(&mut self.jobs);
        // No node ever boots here, and a job that waits for one may never be cleaned up.
        let booting = self.lab.slurm_line("squeue -a -h -t configuring -o %i");
        let ends = |job: &String| dice.chance(35) && !booting.lines().any(|id| id == job);
        let (ended, kept): (Vec<String>, _) = jobs.into_iter().partition(ends);
        self.jobs = kept;
        self.cancel(&ended.iter().map(String::as_str).collect::<Vec<_>>());
    }

    /// Cancels `jobs`, and waits until their nodes take jobs again.
    fn cancel(&mut self, jobs: &[&str]) {
        if jobs.is_empty() {
            return;
        }
        self.lab.attempt(&[&["scancel"], jobs].concat());
        wait_until("jobs to end", || {
            thread::sleep(PAUSE);
            self.lab.slurm_line("squeue -a -h -t completing").is_empty()
        });
        self.capture_is_current = false;
    }
}
