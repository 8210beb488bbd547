//! How often a predicted run time is within a factor of two, on the Graham log.

use std::path::Path;

use slurmfrag::{
    model::{PastJob, SharedNames, Time, TimeLimit, Zone},
    scheduling::forecast::RunTimeModel,
};

use super::{percent, read_gzip};

/// The shares of all jobs, in percent.
pub struct WithinFactorOfTwo {
    pub jobs: usize,
    pub predicted: f64,
    pub limit: f64,
}

/// The log names no users and no jobs, so the account stands in for the user.
fn load(path: &Path) -> Vec<PastJob> {
    let text = read_gzip(path);
    let mut names = SharedNames::default();
    let time = |text: &str| Zone::default().resolve(text.parse().unwrap());
    let mut jobs = Vec::new();
    for line in text.lines().skip(1) {
        // The one quoted column, which holds commas, lies between those that are needed.
        let (before, rest) = line.split_once('"').unwrap();
        let (_, after) = rest.split_once("\",").unwrap();
        let before: Vec<&str> = before.split(',').collect();
        let after: Vec<&str> = after.split(',').collect();
        let limit_seconds: u32 = after[3].parse().unwrap();
        jobs.push(PastJob {
            user: names.get(before[6]),
            state: names.get(after[1]),
            eligible: time(before[1]).unwrap(),
            start: time(before[3]),
            end: time(before[4]),
            time_limit: Some(TimeLimit::Minutes(limit_seconds.div_ceil(60))),
            ..PastJob::default()
        });
    }
    jobs
}

/// Predicts each job at its submit, from the jobs that had ended by then.
pub fn measure(path: &Path) -> WithinFactorOfTwo {
    let mut jobs = load(path);
    jobs.sort_by_key(|job| job.eligible);
    let mut by_end: Vec<&PastJob> = jobs.iter().collect();
    by_end.sort_by_key(|job| job.end);
    let mut ending = by_end.into_iter().peekable();
    let mut model = RunTimeModel::default();
    let mut close_predictions = 0;
    let mut close_limits = 0;
    for job in &jobs {
        while let Some(ended) = ending.next_if(|other| other.leaves_queue() < job.eligible) {
            model.learn(ended);
        }
        let real = job.ran_seconds().unwrap();
        let is_close = |seconds: i64| seconds <= 2 * real && real <= 2 * seconds;
        let predicted = model
            .guess(&job.user, &job.name, job.time_limit)
            .total_after(0);
        let limit = job.time_limit.unwrap().end(Time::default()).epoch();
        close_predictions += usize::from(is_close(predicted.unwrap()));
        close_limits += usize::from(is_close(limit));
    }
    WithinFactorOfTwo {
        jobs: jobs.len(),
        predicted: percent(close_predictions, jobs.len()),
        limit: percent(close_limits, jobs.len()),
    }
}
