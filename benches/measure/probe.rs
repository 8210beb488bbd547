//! Clocks, and what /proc tells of a process.

use std::{
    fs,
    process::Stdio,
    time::{Duration, Instant},
};

use crate::support::{BINARY, Home, Ran};

pub fn timed(work: impl FnOnce()) -> Duration {
    let began = Instant::now();
    work();
    began.elapsed()
}

pub fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

/// The seconds and the peak MB of one run of slurmfrag, by GNU time.
pub fn time_and_memory(home: &Home, arguments: &[&str]) -> (f64, f64) {
    let mut command = home.command(
        "/usr/bin/time",
        &[&["-f", "%M", BINARY], arguments].concat(),
    );
    let began = Instant::now();
    let ran = Ran::of(command.stdout(Stdio::null())).exits(0);
    (
        began.elapsed().as_secs_f64(),
        ran.stderr.lines().last().unwrap().parse::<f64>().unwrap() * 1024.0 / 1e6,
    )
}

/// A running process.
#[derive(Clone, Copy)]
pub struct Process(pub u32);

impl Process {
    fn status(self, key: &str) -> f64 {
        let status = fs::read_to_string(format!("/proc/{}/status", self.0)).unwrap();
        let value = status
            .lines()
            .find_map(|line| line.strip_prefix(key))
            .unwrap();
        value.split_whitespace().nth(1).unwrap().parse().unwrap()
    }

    pub fn resident_mb(self) -> f64 {
        self.status("VmRSS") * 1024.0 / 1e6
    }

    pub fn peak_mb(self) -> f64 {
        self.status("VmHWM") * 1024.0 / 1e6
    }

    pub fn threads(self) -> usize {
        self.status("Threads") as usize
    }

    pub fn descriptors(self) -> usize {
        fs::read_dir(format!("/proc/{}/fd", self.0))
            .unwrap()
            .count()
    }

    /// Zombies too.
    pub fn children(self) -> usize {
        let stats = fs::read_dir("/proc")
            .unwrap()
            .flatten()
            .flat_map(|entry| fs::read_to_string(entry.path().join("stat")));
        stats
            .filter(|stat| field(stat, 4) == u64::from(self.0))
            .count()
    }

    /// Its own, without its children's.
    pub fn cpu_seconds(self) -> f64 {
        let stat = fs::read_to_string(format!("/proc/{}/stat", self.0)).unwrap();
        (field(&stat, 14) + field(&stat, 15)) as f64 / 100.0
    }
}

/// By its number in proc_pid_stat(5).
fn field(stat: &str, number: usize) -> u64 {
    stat.rsplit(") ")
        .next()
        .unwrap()
        .split(' ')
        .nth(number - 3)
        .unwrap()
        .parse()
        .unwrap()
}
