//! `fit` against the scheduler itself, on random requests. docs/fit.md has the long runs.

use std::{fs, path::PathBuf, thread, time::Duration};

use jiff::Timestamp;
use serde_json::Value;

use crate::{
    fit_requests::{Requests, idle_lab, setting},
    support::{Home, eventually, lab::Lab},
};

/// How often `fit` was right about something.
#[derive(Default)]
struct Score {
    right: u64,
    of: u64,
}

impl Score {
    fn add(&mut self, right: bool) {
        self.right += u64::from(right);
        self.of += 1;
    }

    /// Two misses are always let pass, since a short run is too small a sample for the rate.
    #[track_caller]
    fn reaches(&self, percent: f64, what: &str) {
        let rate = 100.0 * self.right as f64 / self.of as f64;
        println!("{what}: {} of {} ({rate:.2}%)", self.right, self.of);
        assert!(
            self.of > 2 && (rate >= percent || self.of - self.right <= 2),
            "{what}: below {percent}%"
        );
    }
}

struct Trial {
    lab: Lab,
    home: Home,
    requests: Requests,
    /// The jobs that were left in the cluster.
    jobs: Vec<String>,
}

impl Trial {
    fn new() -> Self {
        let lab = idle_lab();
        Self {
            home: lab.home(),
            lab,
            requests: Requests::seeded(),
            jobs: Vec::new(),
        }
    }

    /// The answer on the cluster as it is now. The capture that it came from stays until the next.
    fn fit(&self, request: &str) -> Value {
        let _ = fs::remove_dir_all(self.home.path().join("capture"));
        self.home.run(&["capture", "capture"]).exits(0);
        let ran = self
            .home
            .run(&with(&["fit", "--from", "capture", "--json"], request));
        if ran.code == Some(2) {
            serde_json::json!({"verdict": "malformed", "summary": ran.stderr})
        } else {
            ran.json()
        }
    }

    /// Prints a miss, and keeps its capture so that it can be judged again.
    fn miss(&self, name: &str, request: &str, answer: &Value, slurm: &str) {
        let kept = PathBuf::from(env!("CARGO_TARGET_TMPDIR"))
            .join(format!("miss-{}-{name}", std::process::id()));
        fs::create_dir_all(&kept).unwrap();
        for file in fs::read_dir(self.home.path().join("capture"))
            .unwrap()
            .map(Result::unwrap)
        {
            fs::copy(file.path(), kept.join(file.file_name())).unwrap();
        }
        println!("miss: fit --from {} {request}", kept.display());
        println!(
            "  fit: {}, {}\n  Slurm: {}",
            answer["verdict"],
            answer["summary"],
            slurm.trim().replace('\n', "; ")
        );
    }

    /// The job, if `request` starts at once; else what salloc says.
    fn allocate(&self, request: &str) -> Result<String, String> {
        // 26.05's salloc now and then hangs after it has been refused for a partition's limit.
        let ran = self.lab.attempt(&with(
            &["timeout", "30", "salloc", "--immediate", "--no-shell"],
            request,
        ));
        let granted = ran
            .stderr
            .lines()
            .find_map(|line| line.strip_prefix("salloc: Granted job allocation "));
        granted
            .filter(|_| ran.code == Some(0))
            .map(String::from)
            .ok_or_else(|| ran.stderr.clone())
    }

    fn submit(&self, request: &str) -> Option<String> {
        let fixed = [
            "sbatch",
            "--parsable",
            "--output=/dev/null",
            "--wrap=exec sleep 100000",
        ];
        let ran = self.lab.attempt(&with(&fixed, request));
        (ran.code == Some(0)).then(|| ran.stdout.trim().into())
    }

    fn describe(&self, job: &str) -> String {
        self.lab.slurm(&[
            "squeue",
            "-h",
            "-j",
            job,
            "-O",
            "State:|,Reason:|,NodeList:|,tres-alloc:|,StartTime:|,SchedNodes:|",
        ])
    }

    /// Slurm's forecast for a job that waits, in epoch seconds.
    fn planned_start(&self, job: &str) -> Option<i64> {
        let words = [
            "env",
            "SLURM_TIME_FORMAT=%s",
            "squeue",
            "-h",
            "-t",
            "pending",
            "-j",
            job,
            "-o",
            "%S",
        ];
        self.lab.slurm(&words).parse().ok()
    }

    /// Returns once the nodes take jobs again.
    fn cancel(&self, jobs: &[String]) {
        if !jobs.is_empty() {
            self.lab.slurm(&with(&["scancel"], &jobs.join(" ")));
            eventually("jobs to end", || {
                self.lab
                    .slurm(&["squeue", "-h", "-t", "completing"])
                    .is_empty()
                    .then_some(())
            });
        }
    }

    /// Ends about `percent` of the jobs.
    fn thin_out(&mut self, percent: u32) {
        let (ended, kept): (Vec<_>, _) = self
            .jobs
            .drain(..)
            .partition(|_| self.requests.chance(percent));
        self.jobs = kept;
        self.cancel(&ended);
    }

    /// Before request number `index`: a few jobs end often, and all of them now and then.
    fn let_jobs_end(&mut self, index: u64) {
        if index.is_multiple_of(8) {
            self.thin_out(if index.is_multiple_of(120) { 100 } else { 25 });
        }
    }

    fn backfill_cycles(&self) -> u64 {
        let text = self.lab.slurm(&["sdiag"]);
        let backfill = text.split_once("Backfilling stats").unwrap().1;
        backfill
            .lines()
            .find_map(|line| line.trim().strip_prefix("Total cycles: "))
            .unwrap()
            .parse()
            .unwrap()
    }

    /// Whether squeue with `filter` lists no pending job before two more backfill cycles are over.
    fn starts_within_two_cycles(&self, filter: &str) -> bool {
        let first = self.backfill_cycles();
        eventually("two backfill cycles", || {
            let over = self.backfill_cycles() >= first + 2;
            let reasons = self.lab.slurm(&with(
                &["squeue", "-h", "-t", "pending", "-o", "%r"],
                filter,
            ));
            let is_set_aside = |reason: &str| {
                ["JobHeld", "JobArray", "Partition", "Bad"]
                    .iter()
                    .any(|word| reason.starts_with(word))
            };
            if over || reasons.lines().all(is_set_aside) {
                return Some(reasons.is_empty());
            }
            // Slurm skips a cycle when nothing has changed. This counts as a change, and makes none.
            self.lab
                .slurm(&["scontrol", "update", "partitionname=closed", "state=down"]);
            thread::sleep(Duration::from_millis(300));
            None
        })
    }

    /// Replaces the jobs with new ones that run, and a queue of larger ones behind them.
    fn new_workload(&mut self) {
        self.thin_out(100);
        for _ in 0..self.requests.0.u32(10..40) {
            let request = self.requests.any();
            self.jobs.extend(self.allocate(&request).ok());
        }
        for _ in 0..self.requests.0.u32(3..12) {
            let large = [
                "--gres=gpu:8",
                "-N 2 --gres=gpu:6",
                "--gpus=12",
                "-p cpu -N 2 -c 48",
                "-p cpu --exclusive",
            ];
            let mut request = match self.requests.chance(60) {
                true => format!(
                    "{} -t {}",
                    self.requests.one_of(&large),
                    self.requests.0.u32(30..1500)
                ),
                false => self.requests.any(),
            };
            if self.requests.chance(15) {
                request += self.requests.one_of(&[
                    " --array=1-3",
                    " --array=1-30",
                    " --array=1-9%2",
                    " --hold",
                ]);
            }
            self.jobs.extend(self.submit(&request));
        }
        self.starts_within_two_cycles("");
    }
}

fn with<'a>(fixed: &[&'a str], words: &'a str) -> Vec<&'a str> {
    fixed
        .iter()
        .copied()
        .chain(words.split_whitespace())
        .collect()
}

#[test]
fn agrees_with_salloc_when_nobody_waits() {
    let (mut trial, mut agreed, mut started) = (Trial::new(), Score::default(), 0);
    for index in 0..setting("SLURMFRAG_FIT_REQUESTS", 200) {
        trial.let_jobs_end(index);
        let request = trial.requests.any();
        let (answer, job) = (trial.fit(&request), trial.allocate(&request));
        let agrees = (answer["verdict"] == "now") == job.is_ok();
        if !agrees {
            let slurm = job
                .as_ref()
                .map_or_else(String::clone, |job| trial.describe(job));
            trial.miss(&format!("salloc-{index}"), &request, &answer, &slurm);
        }
        agreed.add(agrees);
        started += u64::from(job.is_ok());
        trial.jobs.extend(job.ok());
    }
    println!("salloc started {started} of {}", agreed.of);
    assert!(
        (agreed.of / 5..agreed.of * 4 / 5).contains(&started),
        "one answer is too common to prove much"
    );
    agreed.reaches(99.5, "agrees with salloc");
}

#[test]
fn never_is_what_an_idle_cluster_does_not_start() {
    let (mut trial, mut agreed) = (Trial::new(), Score::default());
    for index in 0..setting("SLURMFRAG_FIT_REQUESTS", 100) {
        let request = trial.requests.any();
        let (answer, job) = (trial.fit(&request), trial.allocate(&request));
        let ruled_out = answer["verdict"] == "never"
            || answer["verdict"] == "malformed"
            || request.contains("closed");
        if ruled_out == job.is_ok() {
            let slurm = job
                .as_ref()
                .map_or_else(String::clone, |job| trial.describe(job));
            trial.miss(&format!("idle-{index}"), &request, &answer, &slurm);
        }
        agreed.add(ruled_out != job.is_ok());
        trial.cancel(job.ok().as_slice());
    }
    agreed.reaches(99.0, "right about never");
}

#[test]
fn suggestions_start_when_pasted() {
    let (mut trial, mut started) = (Trial::new(), Score::default());
    for index in 0..setting("SLURMFRAG_FIT_REQUESTS", 60) {
        trial.let_jobs_end(index);
        let request = trial.requests.any();
        let answer = trial.fit(&request);
        for (place, suggestion) in answer["suggestions"]
            .as_array()
            .into_iter()
            .flatten()
            .enumerate()
        {
            let options = shlex::split(suggestion["options"].as_str().unwrap())
                .unwrap()
                .join(" ");
            let job = trial.allocate(&options);
            started.add(job.is_ok());
            match job {
                Ok(job) => trial.cancel(&[job]),
                Err(refusal) => trial.miss(
                    &format!("pasted-{index}-{place}"),
                    &options,
                    &answer,
                    &refusal,
                ),
            }
        }
        trial.jobs.extend(trial.allocate(&request).ok());
    }
    started.reaches(99.0, "suggestions that started");
}

#[test]
fn is_right_about_starting_now_behind_a_queue() {
    let (mut trial, mut all, mut forecasts) = (Trial::new(), Score::default(), Score::default());
    let mut by_verdict =
        ["now", "behind_queue", "later"].map(|verdict| (verdict, Score::default()));
    for index in 0..setting("SLURMFRAG_FIT_SUBMISSIONS", 20) {
        if index.is_multiple_of(10) {
            trial.new_workload();
        }
        // What can never run says nothing about the queue.
        let (request, answer, job) = loop {
            let request = trial.requests.any();
            let answer = trial.fit(&request);
            let may_run = by_verdict
                .iter()
                .any(|(verdict, _)| answer["verdict"] == *verdict);
            if let Some(job) = (may_run && !request.contains("closed"))
                .then(|| trial.submit(&request))
                .flatten()
            {
                break (request, answer, job);
            }
        };
        let right =
            trial.starts_within_two_cycles(&format!("-j {job}")) == (answer["verdict"] == "now");
        if !right {
            trial.miss(
                &format!("queue-{index}"),
                &request,
                &answer,
                &trial.describe(&job),
            );
        }
        if let Some(planned) = trial.planned_start(&job) {
            let expected = answer["expected_start"]
                .as_str()
                .map(|time| time.parse::<Timestamp>().unwrap().as_second());
            forecasts.add(expected.is_some_and(|expected| (expected - planned).abs() <= 300));
        }
        all.add(right);
        by_verdict
            .iter_mut()
            .find(|(verdict, _)| answer["verdict"] == *verdict)
            .unwrap()
            .1
            .add(right);
        if trial.requests.chance(30) {
            trial.jobs.push(job)
        } else {
            trial.cancel(&[job])
        }
    }
    for (verdict, score) in &by_verdict[1..] {
        println!(
            "`{verdict}` verdicts that waited: {} of {}",
            score.right, score.of
        );
    }
    println!(
        "expected starts within 5 minutes of Slurm's own: {} of {}",
        forecasts.right, forecasts.of
    );
    all.reaches(90.0, "right about starting now");
    by_verdict[0].1.reaches(95.0, "`now` verdicts that started");
}
