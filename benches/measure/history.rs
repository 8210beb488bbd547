//! What it costs to keep a log, to sum it up and to replay it.

use std::{fs, sync::Arc, time::Duration};

use slurmfrag::{analysis::Analysis, history::Logger};

use crate::{
    generate::{self, Cluster},
    probe::{Cost, cost_of, milliseconds, size_in_mb, timed},
    rig::saved,
    support::{Home, terminal::Terminal, words},
};

const PLAIN: Cluster = Cluster::with_one_partition(1000, 3000);
/// Each of its groups has a partition of 30 nodes, and those overlap.
const CONDO: Cluster = Cluster {
    nodes: 500,
    jobs: 1500,
    labs: 299,
    nodes_per_lab: 30,
    labs_per_job: 2,
};
const INTERVAL_SECONDS: u32 = 300;
/// Every job is replaced after two hours.
const WORKLOADS_IN_A_DAY: u32 = 12;
const SNAPSHOTS_PER_WORKLOAD: u32 = 86_400 / WORKLOADS_IN_A_DAY / INTERVAL_SECONDS;
const REPLAY_STEPS: usize = 50;

/// A home whose folder `log` has so many `days` of `cluster`, compressed.
fn logged(cluster: Cluster, days: u32) -> Home {
    let home = Home::new();
    let interval = Duration::from_secs(INTERVAL_SECONDS.into());
    let logger = Logger::open(home.path().join("log"), interval, true, None).unwrap();
    for workload in 0..days * WORKLOADS_IN_A_DAY {
        let mut snapshot = saved(&generate::capture(&home, cluster, workload.into()));
        for job in snapshot.jobs.iter_mut().flatten() {
            job.id += workload * cluster.jobs as u32;
        }
        let first_taken = snapshot.taken;
        let mut analysis = Analysis::new(snapshot);
        for step in 0..SNAPSHOTS_PER_WORKLOAD {
            let number = workload * SNAPSHOTS_PER_WORKLOAD + step;
            let snapshot = &mut Arc::get_mut(&mut analysis.cluster).unwrap().snapshot;
            snapshot.taken = first_taken.plus((number * INTERVAL_SECONDS).into());
            logger.write(&analysis, analysis.whole()).unwrap();
        }
    }
    println!(
        "{days} days of {} nodes and {} partitions: {:.0} MB of compressed log",
        cluster.nodes,
        cluster.labs + 1,
        size_in_mb(&home.path().join("log"))
    );
    home
}

/// Prints what `command` costs without a cache and with one, and how large that is.
fn measure_reading(home: &Home, command: &str) {
    for read in ["first", "second"] {
        let Cost {
            seconds,
            cpu_seconds,
            peak_mb,
        } = cost_of(home, &words(command));
        println!(
            "  {command}, {read} time: {seconds:.2} s, {cpu_seconds:.2} s of CPU, {peak_mb:.0} MB"
        );
    }
    let cache = size_in_mb(&home.path().join(".cache"));
    println!("  its cache: {cache:.1} MB");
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
        "  replay, key to screen: {median:.0} ms, the slowest of {REPLAY_STEPS} steps {slowest:.0} ms"
    );
}

/// Measures a week of a plain cluster and two days of one with 300 partitions.
pub fn run() {
    let home = logged(PLAIN, 7);
    measure_reading(&home, "history log");
    measure_replay(&home);

    let home = logged(CONDO, 2);
    measure_reading(&home, "history log -p lab7");
}
