//! Clocks, and what /proc tells of a process.

use std::{
    fs,
    process::Stdio,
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

/// What one run of slurmfrag took.
pub struct Cost {
    pub seconds: f64,
    pub peak_mb: f64,
}

/// Runs slurmfrag under GNU time, with its output discarded.
pub fn cost_of(home: &Home, arguments: &[&str]) -> Cost {
    let mut command = home.command("/usr/bin/time", &["-f", "%M", BINARY]);
    command.args(arguments).stdout(Stdio::null());
    let began = Instant::now();
    let ran = Ran::of(&mut command).exits(0);
    let seconds = began.elapsed().as_secs_f64();
    let peak_kib = ran.stderr.lines().last().unwrap().parse().unwrap();
    Cost {
        seconds,
        peak_mb: kib_to_mb(peak_kib),
    }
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
