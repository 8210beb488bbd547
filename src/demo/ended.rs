//! The viewer's jobs that have just ended, which `squeue --states=all` still lists.

use super::{
    clock::MINUTE,
    cluster::{Device, USER},
    job::{Job, Lane},
    squeue,
};
use crate::slurm::QueueFormat;

struct Ended {
    lane: Lane,
    name: &'static str,
    minutes: i64,
    state: &'static str,
    exit_code: &'static str,
}

const ENDED: [Ended; 2] = [
    Ended {
        lane: Lane::Slow(510),
        name: "eval-checkpoint",
        minutes: 41,
        state: "OUT_OF_MEMORY",
        exit_code: "0:125",
    },
    Ended {
        lane: Lane::Slow(511),
        name: "tokenize",
        minutes: 12,
        state: "COMPLETED",
        exit_code: "0:0",
    },
];

pub const NODE: &str = "l40s-02";

impl Ended {
    fn job(&self, now: i64) -> Job {
        let submission = self.lane.submit(now - self.minutes * MINUTE);
        Job {
            start: Some(submission.time),
            cpus: 8,
            memory_gib: 32,
            device: Device::Gpu("l40s"),
            slots: 1,
            ..Job::new(submission, USER, self.name)
        }
    }
}

/// Each job with its end and its state.
pub fn runs(now: i64) -> [(Job, i64, &'static str); 2] {
    ENDED.map(|ended| {
        let job = ended.job(now);
        let end = job.submitted + ended.minutes * MINUTE;
        (job, end, ended.state)
    })
}

/// A row for each, with the fields and separators of `format`.
pub fn print(now: i64, format: &QueueFormat) -> String {
    let mut text = String::new();
    for ended in ENDED {
        let job = ended.job(now);
        let value = |field: &String| match field.as_str() {
            "State" => ended.state.into(),
            "exit_code" => ended.exit_code.into(),
            "EndTime" => (job.submitted + ended.minutes * MINUTE).to_string(),
            "NodeList" => NODE.into(),
            "BatchFlag" => "1".into(),
            "WorkDir" => format!("/home/{USER}/experiments"),
            "StdOut" => "logs/%x-%j.out".into(),
            field => squeue::field(&job, field),
        };
        let values: Vec<String> = format.fields.iter().map(value).collect();
        text.push_str(&values.join(&format.separator));
        text.push_str(&format.terminator);
        text.push('\n');
    }
    text
}
