//! Clocks, and what /proc tells of a process.

use std::{
    fs,
    path::Path,
    process::{Command, Stdio},
    time::{Duration, Instant},
};

use crate::support::{BINARY, Home, Ran};

// The numbers that proc_pid_stat(5) gives to fields of /proc/PID/stat.
const STAT_STATE: usize = 3;
const STAT_PARENT: usize = 4;
const STAT_USER_TICKS: usize = 14;
const STAT_SYSTEM_TICKS: usize = 15;

const TICKS_PER_SECOND: f64 = 100.0;

/// How long `work` takes.
pub fn timed(work: impl FnOnce()) -> Duration {
    let began = Instant::now();
    work();
    began.elapsed()
}

pub fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

fn kib_to_mb(kib: f64) -> f64 {
    kib * 1024.0 / 1e6
}

/// The size of a file, or of all files in a folder and below it.
pub fn size_in_mb(path: &Path) -> f64 {
    if path.is_file() {
        return path.metadata().unwrap().len() as f64 / 1e6;
    }
    let entries = fs::read_dir(path).unwrap();
    entries
        .map(|entry| size_in_mb(&entry.unwrap().path()))
        .sum()
}

/// What one run of a program took, with all its children.
pub struct Cost {
    pub seconds: f64,
    pub cpu_seconds: f64,
    pub peak_mb: f64,
}

/// The words that make GNU time run a program and tell what [`Cost::of`] reads.
pub const UNDER_TIME: [&str; 3] = ["/usr/bin/time", "-f", "%U %S %M"];

impl Cost {
    /// Runs `command`, which starts with [`UNDER_TIME`], and discards its output.
    pub fn of(mut command: Command) -> Self {
        let began = Instant::now();
        let ran = Ran::of(command.stdout(Stdio::null())).exits(0);
        let seconds = began.elapsed().as_secs_f64();
        let figures = ran.stderr.lines().last().unwrap().split(' ');
        let figures: Vec<f64> = figures.map(|figure| figure.parse().unwrap()).collect();
        let [user, system, peak_kib] = figures[..] else {
            panic!("GNU time printed {figures:?}");
        };
        Self {
            seconds,
            cpu_seconds: user + system,
            peak_mb: kib_to_mb(peak_kib),
        }
    }
}

/// What slurmfrag takes with these `arguments`.
pub fn cost_of(home: &Home, arguments: &[&str]) -> Cost {
    let mut command = home.command(UNDER_TIME[0], &UNDER_TIME[1..]);
    command.arg(BINARY).args(arguments);
    Cost::of(command)
}

/// A running process, by its id.
#[derive(Clone, Copy)]
pub struct Process(pub u32);

impl Process {
    /// The number after `key` in /proc/PID/status.
    fn status(self, key: &str) -> f64 {
        let status = fs::read_to_string(format!("/proc/{}/status", self.0)).unwrap();
        let line = status.lines().find(|line| line.starts_with(key)).unwrap();
        line.split_whitespace().nth(1).unwrap().parse().unwrap()
    }

    pub fn resident_mb(self) -> f64 {
        kib_to_mb(self.status("VmRSS:"))
    }

    pub fn data_mb(self) -> f64 {
        kib_to_mb(self.status("RssAnon:"))
    }

    pub fn peak_mb(self) -> f64 {
        kib_to_mb(self.status("VmHWM:"))
    }

    pub fn threads(self) -> usize {
        self.status("Threads:") as usize
    }

    /// The number of open file descriptors.
    pub fn descriptors(self) -> usize {
        let open = fs::read_dir(format!("/proc/{}/fd", self.0)).unwrap();
        open.count()
    }

    /// The number of child processes, zombies included.
    pub fn children(self) -> usize {
        let mut children = 0;
        for entry in fs::read_dir("/proc").unwrap().flatten() {
            let Ok(stat) = fs::read_to_string(entry.path().join("stat")) else {
                continue;
            };
            if stat_field(&stat, STAT_PARENT) == u64::from(self.0) {
                children += 1;
            }
        }
        children
    }

    /// The CPU time of the process itself, without that of its children.
    pub fn cpu_seconds(self) -> f64 {
        let stat = fs::read_to_string(format!("/proc/{}/stat", self.0)).unwrap();
        let ticks = stat_field(&stat, STAT_USER_TICKS) + stat_field(&stat, STAT_SYSTEM_TICKS);
        ticks as f64 / TICKS_PER_SECOND
    }
}

/// The field with this `number` in the text of /proc/PID/stat.
fn stat_field(stat: &str, number: usize) -> u64 {
    // The program's name, in parentheses, may hold spaces. The state is the first field after it.
    let from_state = stat.rsplit(") ").next().unwrap();
    let field = from_state.split(' ').nth(number - STAT_STATE).unwrap();
    field.parse().unwrap()
}
