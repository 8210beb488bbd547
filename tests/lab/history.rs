//! The log of a real cluster.

use std::fs;

use rustix::process::Signal;
use serde_json::Value;

use crate::support::{
    BINARY, Home, assert_has, classes, entries, epoch, lab::Lab, read_json, running::Running,
    wait_until, words,
};

/// Starts a logger that writes into the folder `log`.
fn start_logging(home: &Home, options: &str) -> Running {
    let command = format!("--log --log-dir log {options}");
    Running::start(home.command(BINARY, &words(&command)))
}

/// The documents that have been logged so far, oldest first.
fn logged(home: &Home) -> Vec<Value> {
    let Ok(files) = fs::read_dir(home.path().join("log")) else {
        return Vec::new();
    };
    let mut documents = Vec::new();
    for file in files {
        let path = file.unwrap().path();
        if path.extension() == Some("json".as_ref()) {
            documents.push(read_json(path));
        }
    }
    documents.sort_by_key(time_of);
    documents
}

fn time_of(document: &Value) -> i64 {
    epoch(&document["timestamp"])
}

fn stranded_gpus(document: &Value) -> u64 {
    document["summary"]["gpu"]["stranded"].as_u64().unwrap()
}

/// Waits until the last `count` documents of the log each have this many `gpus` stranded.
#[track_caller]
fn await_stranded(home: &Home, gpus: u64, count: usize) {
    let what = format!("{count} documents with {gpus} GPUs stranded");
    wait_until(&what, || {
        let newest_first = logged(home).into_iter().rev();
        let matching = newest_first.take_while(|document| stranded_gpus(document) == gpus);
        matching.count() >= count
    });
}

/// The seconds from the first document with this many `gpus` stranded to the next with none.
fn seconds_stranded(documents: &[Value], gpus: u64) -> i64 {
    let mut rest = documents.iter();
    let from = rest.find(|document| stranded_gpus(document) == gpus);
    let until = rest.find(|document| stranded_gpus(document) == 0);
    time_of(until.unwrap()) - time_of(from.unwrap())
}

#[test]
fn history_names_the_job_that_stranded_gpus_and_says_for_how_long() {
    let lab = Lab::up(&["empty"]);
    let home = lab.home();
    let logger = start_logging(&home, "--log-interval 0.05");
    await_stranded(&home, 0, 1);
    let id = lab.start(&words(
        "--uid=games --job-name=hog -w a100-01 --gres=gpu:1 --mem=1000G",
    ));
    await_stranded(&home, 7, 4);
    lab.slurm(&["scancel", &id]);
    await_stranded(&home, 0, 1);
    logger.stop(Signal::TERM).exits(0);

    let history = home.json(&["history", "log"]);
    let [job] = entries(&history["stranding_jobs"]) else {
        panic!("{history:#}")
    };
    assert_eq!(job["job"], id);
    assert_eq!(job["name"], "hog");
    assert_eq!(job["user"], "games");

    let expected = 7.0 * seconds_stranded(&logged(&home), 7) as f64 / 3600.0;
    let in_all = history["gpu_hours"]["stranded"].as_f64().unwrap();
    assert!((in_all - expected).abs() < 0.001, "{expected}: {history:#}");
    // The nodes and the queue are two queries, so a poll at either end may see the job in only one.
    let by_job = job["gpu_hours"].as_f64().unwrap();
    assert!((by_job - expected).abs() < 0.013, "{expected}: {history:#}");

    assert_has(&home.run(&["history", "log"]).exits(0).stdout, &["hog"]);
}

#[test]
fn an_outage_leaves_a_gap_in_the_log_and_no_zeros() {
    let lab = Lab::up(&["small"]);
    let home = lab.home();
    let mut logger = start_logging(&home, "--log-interval 0.02 --timeout 5");
    logger.says("a day takes about");
    lab.signal_controller(Signal::STOP);
    logger.says("nothing logged, will retry");
    let during_the_outage = jiff::Timestamp::now().as_second() - 2;
    lab.signal_controller(Signal::CONT);
    logger.says("logging again");
    logger.stop(Signal::TERM).exits(0);

    for document in logged(&home) {
        assert_eq!(classes(&document["summary"]["gpu"]), [60, 27, 14, 11, 8]);
        assert_ne!(time_of(&document), during_the_outage);
    }
    let history = home.json(&["history", "log"]);
    assert!(!entries(&history["gaps"]).is_empty(), "{history:#}");
}
