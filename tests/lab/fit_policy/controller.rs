//! Puts a lab under a policy, and watches its controller until the schedulers have nothing left to do.

use std::{
    collections::HashMap,
    fs::{self, File},
    io::{BufRead, BufReader},
    ops::RangeInclusive,
    path::Path,
    thread,
    time::{Duration, Instant},
};

use super::policy::{BRIEF_EXEMPT_TIME, Policy};
use crate::support::{eventually, lab::Lab};

/// What every policy's slurm.conf has. The log tells when each scheduler has been through the queue.
const FIXED: &str = "\
AccountingStorageTRES=gres/gpu,gres/gpu:a100,gres/gpu:h200,license/matlab
SlurmctldDebug=debug
DebugFlags=Backfill,NO_CONF_HASH
KillWait=1
MinJobAge=10
PartitionName=closed Nodes=cpu-[04-05] State=DOWN
";

/// A job that has preempted others may not do so again for KillWait plus MessageTimeout.
const PREEMPTION_PAUSE: Duration = Duration::from_secs(13);

/// A job that has run for this many seconds may lose a brief exempt time between a question and its trial.
const NEAR_END_OF_EXEMPT_TIME: RangeInclusive<i64> = 15..=20;

/// A row of squeue.
#[derive(Clone)]
pub struct Row {
    /// For a task, the id of its array.
    pub job: String,
    task: String,
    pub state: String,
    pub reason: String,
    /// It has been preempted, and runs on for its grace time.
    in_grace: bool,
    start: Option<i64>,
}

impl Row {
    fn parse(line: &str) -> Self {
        let fields: Vec<&str> = line.split('|').collect();
        let seconds = |field: usize| fields[field].parse::<i64>().ok();
        let ends_soon = match (seconds(4), seconds(5)) {
            (Some(preempted), Some(end)) => end - preempted < 60,
            _ => false,
        };
        Self {
            job: fields[0].into(),
            task: fields[1].into(),
            state: fields[2].into(),
            reason: fields[3].into(),
            in_grace: fields[2] == "RUNNING" && ends_soon,
            start: seconds(6),
        }
    }

    pub fn is_pending(&self) -> bool {
        self.state == "PENDING"
    }

    fn nears_end_of_exempt_time(&self) -> bool {
        let now = jiff::Timestamp::now().as_second();
        let is_near = |start| NEAR_END_OF_EXEMPT_TIME.contains(&(now - start));
        self.state == "RUNNING" && self.start.is_some_and(is_near)
    }

    fn is_leaving(&self) -> bool {
        self.state == "COMPLETING" || self.in_grace
    }
}

pub struct Controller<'a> {
    lab: &'a Lab,
    /// The lab's slurm.conf without partitions and scheduler parameters.
    base_conf: String,
    /// The sacctmgr commands that undo the present policy.
    removal: Vec<String>,
    log: BufReader<File>,
    /// The start of a line that the controller is still writing.
    unfinished_line: String,
    /// The log's lines since `take_log`.
    recent: String,
    /// When each job last preempted another.
    preemptors: HashMap<String, Instant>,
    /// The queue, as long as nothing has been changed since it settled.
    settled: Option<Vec<Row>>,
    has_brief_exempt_time: bool,
}

impl<'a> Controller<'a> {
    /// The options for a lab that this can take over.
    pub const LAB: &'static [&'static str] = &[
        "empty",
        "--accounting",
        "--set",
        "AccountingStorageTRES=gres/gpu,gres/gpu:a100,gres/gpu:h200,license/matlab",
    ];

    pub fn of(lab: &'a Lab) -> Self {
        let replaced = [
            "PartitionName",
            "SchedulerParameters",
            "AccountingStorageTRES",
        ];
        let mut base_conf = String::new();
        for line in fs::read_to_string(lab.path().join("slurm.conf"))
            .unwrap()
            .lines()
        {
            if !replaced.iter().any(|key| line.starts_with(key)) {
                base_conf += &format!("{line}\n");
            }
        }
        Self {
            lab,
            base_conf,
            removal: Vec::new(),
            log: BufReader::new(File::open(lab.path().join("log/slurmctld")).unwrap()),
            unfinished_line: String::new(),
            recent: String::new(),
            preemptors: HashMap::new(),
            settled: None,
            has_brief_exempt_time: false,
        }
    }

    /// Slurm's release, such as 2205.
    pub fn release(&self) -> u32 {
        let version = self.lab.slurm(&["sinfo", "--version"]);
        let digits: String = version.chars().filter(char::is_ascii_digit).collect();
        digits[..4].parse().unwrap()
    }

    /// Restarts the controller of an empty cluster under `policy`, with no past usage.
    pub fn adopt(&mut self, policy: &Policy) {
        let folder = self.lab.path();
        self.stop();
        // sacctmgr removes no account whose jobs it has yet to see end.
        let socket = format!("--socket={}", folder.join("db.sock").display());
        let forget_jobs = "delete from slurm_acct_db.lab_job_table";
        self.lab
            .slurm(&["mariadb", "--no-defaults", &socket, "-e", forget_jobs]);
        for command in self.removal.iter().chain(&policy.sacctmgr) {
            let mut words = vec!["sacctmgr", "-i"];
            words.extend(command.split_whitespace());
            let ran = self.lab.attempt(&words);
            assert_eq!(ran.code, Some(0), "{command}: {ran:?}");
        }
        self.removal = policy.removal();
        let mut settings = policy.conf.iter().chain(&policy.sacctmgr);
        self.has_brief_exempt_time = settings.any(|line| line.contains(BRIEF_EXEMPT_TIME));
        for usage in ["assoc_usage", "qos_usage"] {
            for file in [usage.to_owned(), format!("{usage}.old")] {
                let _ = fs::remove_file(folder.join("state").join(file));
            }
        }
        let conf = format!("{}{FIXED}{}\n", self.base_conf, policy.conf.join("\n"));
        fs::write(folder.join("slurm.conf"), conf).unwrap();
        // With -i it starts without those files.
        self.lab.slurm(&["slurmctld", "-i"]);
        eventually("idle nodes", || {
            let states = self.lab.attempt(&["sinfo", "-h", "-o", "%t"]).stdout;
            let all_idle = !states.is_empty() && states.lines().all(|state| state == "idle");
            all_idle.then_some(())
        });
        self.settled = None;
    }

    fn stop(&self) {
        let pid = fs::read_to_string(self.lab.path().join("pid/slurmctld")).unwrap();
        let status = Path::new("/proc").join(pid.trim()).join("status");
        self.lab.signal_controller(rustix::process::Signal::TERM);
        eventually("the controller to stop", || {
            let status = fs::read_to_string(&status).unwrap_or_default();
            (status.is_empty() || status.contains("zombie")).then_some(())
        });
    }

    /// Says that a job has been submitted or changed.
    pub fn unsettle(&mut self) {
        self.settled = None;
    }

    pub fn cancel(&mut self, jobs: &[&str]) {
        if !jobs.is_empty() {
            // A job may be gone already, through preemption.
            self.lab.attempt(&[&["scancel"], jobs].concat());
            self.unsettle();
        }
    }

    pub fn cancel_all(&mut self) {
        eventually("an empty cluster", || {
            let queue = self.queue();
            let mut jobs = Vec::new();
            for row in &queue {
                if row.state != "COMPLETING" {
                    jobs.push(row.job.as_str());
                }
            }
            self.cancel(&jobs);
            queue.is_empty().then_some(())
        });
    }

    /// The queue, once both schedulers have been through it and changed nothing.
    pub fn settle(&mut self) -> Vec<Row> {
        match &self.settled {
            Some(queue) => queue.clone(),
            None => self.watch(|_| false),
        }
    }

    /// Like [`Self::settle`], and also waits out any exempt time that is about to end.
    pub fn settle_for_a_question(&mut self) -> Vec<Row> {
        loop {
            let queue = self.settle();
            if !self.has_brief_exempt_time || !queue.iter().any(Row::nears_end_of_exempt_time) {
                return queue;
            }
            thread::sleep(Duration::from_secs(1));
            self.unsettle();
        }
    }

    /// A row of `job` as soon as it runs, or else once the queue has settled. `None` if it has vanished.
    pub fn outcome_of(&mut self, job: &str) -> Option<Row> {
        let runs = |row: &Row| row.job == job && row.state == "RUNNING";
        let mut rows = self.watch(|queue| queue.iter().any(runs));
        rows.retain(|row| row.job == job);
        rows.iter().find(|row| runs(row)).or(rows.first()).cloned()
    }

    fn watch(&mut self, is_enough: impl Fn(&[Row]) -> bool) -> Vec<Row> {
        self.unsettle();
        let began = Instant::now();
        let mut queue = self.queue();
        while !is_enough(&queue) {
            assert!(began.elapsed().as_secs() < 300, "Slurm does not settle");
            if queue.iter().any(Row::is_leaving) {
                thread::sleep(Duration::from_millis(150));
                queue = self.queue();
                continue;
            }
            if queue.iter().any(Row::is_pending) {
                let before = queue;
                let started_nothing = self.await_both_schedulers();
                queue = self.queue();
                let is_same = allocations(&before) == allocations(&queue);
                if !started_nothing || !is_same || self.is_preempting(&queue) {
                    continue;
                }
            }
            self.settled = Some(queue.clone());
            break;
        }
        queue
    }

    fn is_preempting(&self, queue: &[Row]) -> bool {
        queue.iter().any(|row| {
            let since = self.preemptors.get(&row.job);
            let has_just_preempted = since.is_some_and(|since| since.elapsed() < PREEMPTION_PAUSE);
            row.in_grace || (row.is_pending() && has_just_preempted)
        })
    }

    /// Waits for a whole cycle of the main scheduler and one of backfill. Returns `false` early if a job starts.
    fn await_both_schedulers(&mut self) -> bool {
        while self.next_log_line().is_some() {}
        let mut main_ran = false;
        let mut backfill_began = false;
        let mut backfill_ran = false;
        let mut nudged = Instant::now();
        eventually("a cycle of each scheduler", || {
            while let Some(line) = self.next_log_line() {
                if line.contains("Allocate JobId=") || line.contains("Started JobId=") {
                    return Some(false);
                }
                main_ran |= line.contains("Running job scheduler");
                backfill_began |= line.ends_with("beginning\n");
                let ends =
                    line.contains("completed testing") || line.contains("no jobs to backfill");
                backfill_ran |= backfill_began && ends;
            }
            if !backfill_began && nudged.elapsed() > Duration::from_millis(1100) {
                // Backfill skips a cycle when nothing has changed. This counts as a change, and makes none.
                self.lab
                    .slurm(&["scontrol", "update", "partitionname=closed", "state=down"]);
                nudged = Instant::now();
            }
            (main_ran && backfill_ran).then_some(true)
        })
    }

    fn next_log_line(&mut self) -> Option<String> {
        self.log.read_line(&mut self.unfinished_line).unwrap();
        if !self.unfinished_line.ends_with('\n') {
            return None;
        }
        let line = std::mem::take(&mut self.unfinished_line);
        if let Some((_, preemptor)) = line.split_once("to reclaim resources for JobId=") {
            let job = preemptor.chars().take_while(char::is_ascii_digit).collect();
            self.preemptors.insert(job, Instant::now());
        }
        self.recent += &line;
        Some(line)
    }

    /// What the controller has logged since the last call.
    pub fn take_log(&mut self) -> String {
        while self.next_log_line().is_some() {}
        std::mem::take(&mut self.recent)
    }

    fn queue(&self) -> Vec<Row> {
        let fields =
            "ArrayJobID:|,JobArrayID:|,State:|,Reason:|,PreemptTime:|,EndTime:|,StartTime:|";
        let text = self.lab.slurm(&[
            "env",
            "SLURM_TIME_FORMAT=%s",
            "squeue",
            "-ah",
            "--sort=i",
            "-O",
            fields,
        ]);
        text.lines().map(Row::parse).collect()
    }

    /// The queue and its priorities, for a person to read.
    pub fn describe(&self) -> String {
        let fields = "JobArrayID:12,UserName:7,Account:9,QOS:10,Partition:14,StateCompact:3,PriorityLong:11,\
            TimeLimit:11,StartTime:20,SchedNodes:22,NodeList:22,Reason:32,tres-alloc:";
        let queue = self.lab.slurm(&["squeue", "-a", "-O", fields]);
        format!("{queue}\n\n{}", self.lab.attempt(&["sprio", "-l"]).stdout)
    }
}

/// Each job that holds resources, with its state.
fn allocations(queue: &[Row]) -> Vec<String> {
    let holding = queue.iter().filter(|row| !row.is_pending());
    holding
        .map(|row| format!("{} {}", row.task, row.state))
        .collect()
}
