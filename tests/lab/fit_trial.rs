//! A lab on which random requests are put to both `fit` and Slurm, and the score of their agreement.

use std::{fmt, fs, mem, path::Path, process, thread, time::Duration};

use serde_json::{Value, json};

use crate::{
    fit_requests::{Requests, idle_lab},
    support::{Home, eventually, lab::Lab, wait_until, words},
};

/// Requests that mostly have to wait on a busy lab.
const LARGE_REQUESTS: &[&str] = &[
    "--gres=gpu:8",
    "-N 2 --gres=gpu:6",
    "--gpus=12",
    "-p cpu -N 2 -c 48",
    "-p cpu --exclusive",
];

/// How often `fit` was right about something.
#[derive(Default)]
pub struct Score {
    pub right: u64,
    pub total: u64,
}

impl Score {
    pub fn add(&mut self, is_right: bool) {
        self.right += u64::from(is_right);
        self.total += 1;
    }

    /// Prints the rate, and fails if it is below `percent`.
    /// Two misses always pass, since a short run is too small a sample for the rate.
    #[track_caller]
    pub fn assert_reaches(&self, percent: f64, what: &str) {
        let rate = 100.0 * self.right as f64 / self.total as f64;
        let misses = self.total - self.right;
        println!("{what}: {self} ({rate:.2}%)");
        assert!(self.total > 2, "{what}: too few cases");
        assert!(rate >= percent || misses <= 2, "{what}: below {percent}%");
    }
}

impl fmt::Display for Score {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} of {}", self.right, self.total)
    }
}

/// What `salloc --immediate` made of a request.
pub enum Allocation {
    Granted { job: String },
    Refused { message: String },
}

impl Allocation {
    pub fn is_granted(&self) -> bool {
        matches!(self, Self::Granted { .. })
    }
}

/// A lab, the requests to try on it, and the jobs that fill it.
pub struct Trial {
    lab: Lab,
    home: Home,
    pub requests: Requests,
    /// The ids of the jobs that were left running or waiting.
    jobs: Vec<String>,
}

impl Trial {
    /// Starts an idle lab.
    pub fn new() -> Self {
        let lab = idle_lab();
        Self {
            home: lab.home(),
            lab,
            requests: Requests::seeded(),
            jobs: Vec::new(),
        }
    }

    /// `fit`'s answer on the cluster as it is now, with the verdict `malformed` for a usage error.
    /// The capture that the answer came from stays until the next call, for `report_miss`.
    pub fn fit(&self, request: &str) -> Value {
        let _ = fs::remove_dir_all(self.home.path().join("capture"));
        self.home.run(&["capture", "capture"]).exits(0);
        let command = format!("fit --from capture --json {request}");
        let ran = self.home.run(&words(&command));
        if ran.code == Some(2) {
            json!({"verdict": "malformed", "summary": ran.stderr})
        } else {
            ran.json()
        }
    }

    /// Prints a wrong `answer` beside what `slurm` did, and keeps its capture under `name`,
    /// so that the request can be put to `fit` again.
    pub fn report_miss(&self, name: &str, request: &str, answer: &Value, slurm: &str) {
        let folder = format!("miss-{}-{name}", process::id());
        let kept = Path::new(env!("CARGO_TARGET_TMPDIR")).join(folder);
        fs::create_dir_all(&kept).unwrap();
        for file in fs::read_dir(self.home.path().join("capture")).unwrap() {
            let file = file.unwrap();
            fs::copy(file.path(), kept.join(file.file_name())).unwrap();
        }
        println!("miss: fit --from {} {request}", kept.display());
        println!("  fit: {}, {}", answer["verdict"], answer["summary"]);
        println!("  Slurm: {}", slurm.trim().replace('\n', "; "));
    }

    /// Asks salloc to start `request` at once.
    pub fn allocate(&self, request: &str) -> Allocation {
        // 26.05's salloc now and then hangs after it has been refused for a partition's limit.
        let salloc = format!("timeout 30 salloc --immediate --no-shell {request}");
        let ran = self.lab.attempt(&words(&salloc));
        let granted = ran
            .stderr
            .lines()
            .find_map(|line| line.strip_prefix("salloc: Granted job allocation "));
        match granted {
            Some(job) if ran.succeeded() => Allocation::Granted { job: job.into() },
            _ => Allocation::Refused {
                message: ran.stderr,
            },
        }
    }

    /// Gives `request` to sbatch. Returns the job's id, or `None` if sbatch refuses it.
    pub fn submit(&self, request: &str) -> Option<String> {
        let mut sbatch = words("sbatch --parsable --output=/dev/null");
        sbatch.push("--wrap=exec sleep 100000");
        sbatch.extend(words(request));
        let ran = self.lab.attempt(&sbatch);
        if ran.succeeded() {
            Some(ran.stdout.trim().into())
        } else {
            None
        }
    }

    /// Leaves `job` in the cluster, to be ended at random later.
    pub fn keep(&mut self, job: String) {
        self.jobs.push(job);
    }

    /// Adds `request` to the running jobs, if it can start at once.
    pub fn start_if_possible(&mut self, request: &str) {
        if let Allocation::Granted { job } = self.allocate(request) {
            self.keep(job);
        }
    }

    /// What squeue says of `job`, for the report of a miss.
    pub fn describe_job(&self, job: &str) -> String {
        let fields = "State:|,Reason:|,NodeList:|,tres-alloc:|,StartTime:|,SchedNodes:|";
        self.lab
            .slurm_line(&format!("squeue -h -j {job} -O {fields}"))
    }

    /// What Slurm granted or why it refused, for the report of a miss.
    pub fn describe_allocation(&self, allocation: &Allocation) -> String {
        match allocation {
            Allocation::Granted { job } => self.describe_job(job),
            Allocation::Refused { message } => message.clone(),
        }
    }

    /// Slurm's forecast for a job that waits, in epoch seconds.
    pub fn planned_start(&self, job: &str) -> Option<i64> {
        let squeue = format!("env SLURM_TIME_FORMAT=%s squeue -h -t pending -j {job} -o %S");
        self.lab.slurm_line(&squeue).parse().ok()
    }

    /// Cancels `jobs`, and waits until their nodes take jobs again.
    pub fn cancel(&self, jobs: &[String]) {
        if jobs.is_empty() {
            return;
        }
        self.lab.slurm_line(&format!("scancel {}", jobs.join(" ")));
        wait_until("jobs to end", || {
            self.lab.slurm_line("squeue -h -t completing").is_empty()
        });
    }

    /// Cancels each of the kept jobs with a chance of `percent`.
    fn end_jobs(&mut self, percent: u32) {
        let mut ended = Vec::new();
        for job in mem::take(&mut self.jobs) {
            if self.requests.chance(percent) {
                ended.push(job);
            } else {
                self.keep(job);
            }
        }
        self.cancel(&ended);
    }

    /// Makes room before request number `index`: a few jobs end often, and all of them now and then.
    pub fn let_jobs_end(&mut self, index: u64) {
        if index.is_multiple_of(120) {
            self.end_jobs(100);
        } else if index.is_multiple_of(8) {
            self.end_jobs(25);
        }
    }

    fn backfill_cycles(&self) -> u64 {
        let sdiag = self.lab.slurm(&["sdiag"]);
        let (_, backfill) = sdiag.split_once("Backfilling stats").unwrap();
        let cycles = backfill
            .lines()
            .find_map(|line| line.trim().strip_prefix("Total cycles: "));
        cycles.unwrap().parse().unwrap()
    }

    /// Whether `job` has stopped waiting before two more backfill cycles are over.
    pub fn starts_within_two_cycles(&self, job: &str) -> bool {
        self.reasons_after_two_cycles(&format!("-j {job}"))
            .is_empty()
    }

    /// The reasons, one to a line, of the jobs that still wait after two more backfill cycles.
    /// `filter` has options for squeue. Returns sooner if backfill would start none of those jobs.
    fn reasons_after_two_cycles(&self, filter: &str) -> String {
        let first_cycle = self.backfill_cycles();
        let squeue = format!("squeue -h -t pending -o %r {filter}");
        eventually("two backfill cycles", || {
            let is_over = self.backfill_cycles() >= first_cycle + 2;
            let reasons = self.lab.slurm_line(&squeue);
            if is_over || reasons.lines().all(is_passed_over_by_backfill) {
                return Some(reasons);
            }
            // Slurm skips a cycle when nothing has changed. Setting a partition to the state
            // that it already has counts as a change.
            self.lab
                .slurm_line("scontrol update partitionname=closed state=down");
            thread::sleep(Duration::from_millis(300));
            None
        })
    }

    /// Replaces the jobs with new ones that run, and a queue of mostly larger ones behind them.
    pub fn new_workload(&mut self) {
        self.end_jobs(100);
        for _ in 0..self.requests.random.u32(10..40) {
            let request = self.requests.any();
            self.start_if_possible(&request);
        }
        for _ in 0..self.requests.random.u32(3..12) {
            let request = self.request_for_the_queue();
            if let Some(job) = self.submit(&request) {
                self.keep(job);
            }
        }
        // Backfill needs these cycles to start what it can and to plan the rest.
        self.reasons_after_two_cycles("");
    }

    fn request_for_the_queue(&mut self) -> String {
        let mut request = if self.requests.chance(60) {
            let size = self.requests.one_of(LARGE_REQUESTS);
            let minutes = self.requests.random.u32(30..1500);
            format!("{size} -t {minutes}")
        } else {
            self.requests.any()
        };
        if self.requests.chance(15) {
            let extras = ["--array=1-3", "--array=1-30", "--array=1-9%2", "--hold"];
            request.push(' ');
            request.push_str(self.requests.one_of(&extras));
        }
        request
    }
}

/// Whether a job that waits for this `reason` stays where it is, however often backfill runs.
fn is_passed_over_by_backfill(reason: &str) -> bool {
    ["JobHeld", "JobArray", "Partition", "Bad"]
        .iter()
        .any(|prefix| reason.starts_with(prefix))
}
