//! A week's log of a cluster of 1,000 nodes.

use std::{fs, time::Duration};

use slurmfrag::{analysis::Analysis, history::Logger};

use crate::{
    generate,
    probe::{Cost, cost_of, milliseconds, timed},
    rig::saved,
    support::{Home, terminal::Terminal},
};

const NODES: usize = 1000;
const JOBS: u32 = 3000;
const INTERVAL_SECONDS: u32 = 300;
const SNAPSHOTS_IN_A_WEEK: u32 = 7 * 86_400 / INTERVAL_SECONDS;
/// Every job is replaced after two hours.
const SNAPSHOTS_PER_WORKLOAD: u32 = 2 * 3600 / INTERVAL_SECONDS;
const REPLAY_STEPS: usize = 50;

fn open_logger(home: &Home, dir: &str, compress: bool) -> Logger {
    let interval = Duration::from_secs(INTERVAL_SECONDS.into());
    Logger::open(home.path().join(dir), interval, compress, None).unwrap()
}

/// The cluster at the week's snapshot with this `number`.
fn cluster_at(home: &Home, number: u32) -> Analysis {
    let workload = number / SNAPSHOTS_PER_WORKLOAD;
    let capture = generate::capture(home, NODES, JOBS as usize, workload.into());
    let mut snapshot = saved(&capture);
    snapshot.taken = snapshot.taken.plus(i64::from(number * INTERVAL_SECONDS));
    for job in snapshot.jobs.iter_mut().flatten() {
        job.id += workload * JOBS;
    }
    Analysis::new(snapshot)
}

/// Logs `analysis`, and returns how many MB a day of such documents takes.
fn log(logger: &Logger, analysis: &Analysis) -> u64 {
    let written = logger.write(analysis, analysis.whole()).unwrap();
    logger.bytes_per_day(&written) / 1_000_000
}

/// Fills the folder `log`, and prints how much disk a day takes.
fn write_a_week(home: &Home) {
    let logger = open_logger(home, "log", true);
    let first = cluster_at(home, 0);
    let compressed = log(&logger, &first);
    let plain = log(&open_logger(home, "plain", false), &first);
    println!("disk a day: {plain} MB, or {compressed} MB compressed");
    for number in 1..SNAPSHOTS_IN_A_WEEK {
        log(&logger, &cluster_at(home, number));
    }
}

/// The time of day of each logged document as the screen shows it, newest first.
fn logged_times(home: &Home) -> Vec<String> {
    let mut names = Vec::new();
    for file in fs::read_dir(home.path().join("log")).unwrap() {
        names.push(file.unwrap().file_name().into_string().unwrap());
    }
    names.sort();
    let mut times = Vec::new();
    for name in names.iter().rev() {
        // A name is cluster_YYYYMMDD_HHMMSS.json.gz.
        let clock = name.split(['_', '.']).nth(2).unwrap();
        times.push(format!("{}:{}:00", &clock[..2], &clock[2..4]));
    }
    times
}

/// Steps backwards through the log in `replay`, and prints how long a step takes to show.
fn measure_replay(home: &Home) {
    let times = logged_times(home);
    let mut replay = Terminal::open(home, &["replay", "log"]);
    replay.wait_for("Queue");
    let mut steps = Vec::new();
    for time in &times[1..=REPLAY_STEPS] {
        steps.push(timed(|| {
            replay.press(",").wait_for(time);
        }));
    }
    steps.sort();
    let median = milliseconds(steps[REPLAY_STEPS / 2]);
    let slowest = milliseconds(steps[REPLAY_STEPS - 1]);
    println!(
        "replay, key to screen: {median:.0} ms, the slowest of {REPLAY_STEPS} steps {slowest:.0} ms"
    );
}

/// Prints what the log costs to keep, to sum up and to replay.
pub fn run() {
    let home = Home::new();
    write_a_week(&home);
    for read in ["first", "second", "third"] {
        let Cost { seconds, peak_mb } = cost_of(&home, &["history", "log"]);
        println!("history, {read} read: {seconds:.2} s, {peak_mb:.0} MB");
    }
    measure_replay(&home);
}
