//! A week's log of a cluster of 1,000 nodes.

use std::{fs, time::Duration};

use slurmfrag::{analysis::Analysis, history::Logger};

use crate::{
    generate,
    probe::{milliseconds, time_and_memory, timed},
    rig::saved,
    support::{Home, terminal::Terminal},
};

const PER_DAY: u64 = 288;
const STEPS: u64 = 50;

pub fn run() {
    let home = Home::new();
    let open = |dir: &str, compress| {
        Logger::open(
            home.path().join(dir),
            Duration::from_secs(300),
            compress,
            None,
        )
        .unwrap()
    };
    let mut logger = open("log", true);
    for place in 0..7 * PER_DAY {
        // Every job is replaced every two hours.
        let mut snapshot = saved(&generate::capture(&home, 1000, 3000, place / 24));
        snapshot.taken = snapshot.taken.plus(place as i64 * 300);
        snapshot
            .jobs
            .iter_mut()
            .flatten()
            .for_each(|job| job.id += place as u32 / 24 * 3000);
        let (now, analysis) = (snapshot.taken, Analysis::new(snapshot));
        let written = logger.write(&analysis, analysis.whole(), now).unwrap();
        if place == 0 {
            let plain = open("plain", false)
                .write(&analysis, analysis.whole(), now)
                .unwrap();
            let [plain, compressed] =
                [plain, written].map(|written| logger.bytes_per_day(&written) / 1_000_000);
            println!("disk a day: {plain} MB, or {compressed} MB compressed");
        }
    }
    for read in ["first", "second", "third"] {
        let (seconds, memory) = time_and_memory(&home, &["history", "log"]);
        println!("history, {read} read: {seconds:.2} s, {memory:.0} MB");
    }
    let mut files: Vec<_> = fs::read_dir(&logger.dir)
        .unwrap()
        .flatten()
        .map(|file| file.file_name())
        .collect();
    files.sort();
    let mut replay = Terminal::open(&home, &["replay", "log"]);
    replay.wait_for("Queue");
    let mut steps: Vec<Duration> = (files.iter().rev().skip(1).take(STEPS as usize))
        .map(|file| {
            let clock = file.to_str().unwrap().split(['_', '.']).nth(2).unwrap();
            let shown = format!("{}:{}:00", &clock[..2], &clock[2..4]);
            timed(|| drop(replay.press(",").wait_for(&shown)))
        })
        .collect();
    steps.sort();
    let [median, slowest] = [steps[steps.len() / 2], steps[steps.len() - 1]].map(milliseconds);
    println!("replay, key to screen: {median:.0} ms, the slowest of {STEPS} steps {slowest:.0} ms");
}
