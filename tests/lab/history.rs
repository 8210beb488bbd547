//! The log of a real cluster.

use std::fs;

use rustix::process::Signal;
use serde_json::Value;

use crate::support::{BINARY, Home, classes, eventually, lab::Lab, running::Running};

fn start_logging(home: &Home, options: &[&str]) -> Running {
    Running::start(home.command(BINARY, &[&["--log", "--log-dir", "log"], options].concat()))
}

/// Oldest first.
fn logged(home: &Home) -> Vec<Value> {
    let paths = fs::read_dir(home.path().join("log"))
        .into_iter()
        .flatten()
        .map(|file| file.unwrap().path());
    let documents = paths.filter(|path| {
        path.extension()
            .is_some_and(|extension| extension == "json")
    });
    let mut documents: Vec<Value> = documents
        .map(|path| serde_json::from_slice(&fs::read(path).unwrap()).unwrap())
        .collect();
    documents.sort_by_key(second);
    documents
}

fn second(document: &Value) -> i64 {
    document["timestamp"]
        .as_str()
        .unwrap()
        .parse::<jiff::Timestamp>()
        .unwrap()
        .as_second()
}

#[test]
fn history_names_the_job_that_stranded_gpus_and_says_for_how_long() {
    let lab = Lab::up(&["empty"]);
    let home = lab.home();
    let stranded = |document: &Value| document["summary"]["gpu"]["stranded"].as_u64().unwrap();
    let await_last = |count: usize, gpus: u64| {
        eventually(
            &format!("{count} documents with {gpus} GPUs stranded"),
            || {
                (logged(&home)
                    .iter()
                    .rev()
                    .take_while(|document| stranded(document) == gpus)
                    .count()
                    >= count)
                    .then_some(())
            },
        )
    };
    let logger = start_logging(&home, &["--log-interval", "0.05"]);
    await_last(1, 0);
    let id = lab.start(&[
        "--uid=games",
        "--job-name=hog",
        "-w",
        "a100-01",
        "--gres=gpu:1",
        "--mem=1000G",
    ]);
    await_last(4, 7);
    lab.slurm(&["scancel", &id]);
    await_last(1, 0);
    logger.stop(Signal::TERM).exits(0);

    let documents = logged(&home);
    let from = documents
        .iter()
        .position(|document| stranded(document) == 7)
        .unwrap();
    let until = documents[from..]
        .iter()
        .find(|document| stranded(document) == 0)
        .unwrap();
    let gpu_hours = 7.0 * (second(until) - second(&documents[from])) as f64 / 3600.0;
    let history = home.run(&["history", "log", "--json"]).exits(0).json();
    let [job] = &history["stranding_jobs"].as_array().unwrap()[..] else {
        panic!("{history:#}")
    };
    assert_eq!(
        [&job["job"], &job["name"], &job["user"]],
        [&id, "hog", "games"]
    );
    assert!(
        (history["gpu_hours"]["stranded"].as_f64().unwrap() - gpu_hours).abs() < 0.001,
        "{gpu_hours}: {history:#}"
    );
    // The nodes and the queue are two questions, so one poll at either end may see the job in only one.
    assert!(
        (job["gpu_hours"].as_f64().unwrap() - gpu_hours).abs() < 0.013,
        "{gpu_hours}: {history:#}"
    );
    assert!(
        home.run(&["history", "log"])
            .exits(0)
            .stdout
            .contains("hog")
    );
}

#[test]
fn an_outage_leaves_a_gap_in_the_log_and_no_zeros() {
    let lab = Lab::up(&["small"]);
    let home = lab.home();
    let mut logger = start_logging(&home, &["--log-interval", "0.02", "--timeout", "5"]);
    logger.says("a day takes about");
    lab.signal_controller(Signal::STOP);
    logger.says("nothing logged, will retry");
    let midst = jiff::Timestamp::now().as_second() - 2;
    lab.signal_controller(Signal::CONT);
    logger.says("logging again");
    logger.stop(Signal::TERM).exits(0);

    for document in logged(&home) {
        assert_eq!(classes(&document["summary"]["gpu"]), [60, 27, 14, 11, 8]);
        assert_ne!(second(&document), midst);
    }
    let history = home.run(&["history", "log", "--json"]).exits(0).json();
    assert!(
        !history["gaps"].as_array().unwrap().is_empty(),
        "{history:#}"
    );
}
