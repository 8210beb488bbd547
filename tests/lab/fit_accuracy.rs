//! `fit` against the scheduler itself, on random requests. docs/accuracy.md has the long runs.

use serde_json::Value;

use crate::{
    fit_requests::setting,
    fit_trial::{Allocation, Score, Trial},
    support::epoch,
};

#[test]
fn never_is_what_an_idle_cluster_does_not_start() {
    let mut trial = Trial::new();
    let mut agreed = Score::default();
    for index in 0..setting("SLURMFRAG_FIT_REQUESTS", 100) {
        let request = trial.requests.any();
        let answer = trial.fit(&request);
        let allocation = trial.allocate(&request);
        let is_ruled_out = answer["verdict"] == "never"
            || answer["verdict"] == "malformed"
            || is_for_the_closed_partition(&request);
        let agrees = is_ruled_out != allocation.is_granted();
        if !agrees {
            let slurm = trial.describe_allocation(&allocation);
            trial.report_miss(&format!("idle-{index}"), &request, &answer, &slurm);
        }
        agreed.add(agrees);
        if let Allocation::Granted { job } = allocation {
            trial.cancel(&[job]);
        }
    }
    agreed.assert_reaches(99.0, "right about never");
}

/// The partition `closed` is down. Its jobs are `later`, and yet never start in the lab.
fn is_for_the_closed_partition(request: &str) -> bool {
    request.contains("closed")
}

#[test]
fn suggestions_start_when_pasted() {
    let mut trial = Trial::new();
    let mut started = Score::default();
    for index in 0..setting("SLURMFRAG_FIT_REQUESTS", 60) {
        trial.let_jobs_end(index);
        let request = trial.requests.any();
        let answer = trial.fit(&request);
        for (position, options) in suggested_requests(&answer).iter().enumerate() {
            let allocation = trial.allocate(options);
            started.add(allocation.is_granted());
            match allocation {
                Allocation::Granted { job } => trial.cancel(&[job]),
                Allocation::Refused { message } => {
                    let name = format!("pasted-{index}-{position}");
                    trial.report_miss(&name, options, &answer, &message);
                }
            }
        }
        trial.start_if_possible(&request);
    }
    started.assert_reaches(99.0, "suggestions that started");
}

/// The options of each suggestion in `answer`, unquoted as a shell would pass them on.
fn suggested_requests(answer: &Value) -> Vec<String> {
    let mut requests = Vec::new();
    // The answer to a malformed request has no list of suggestions.
    for suggestion in answer["suggestions"].as_array().into_iter().flatten() {
        let quoted = suggestion["options"].as_str().unwrap();
        requests.push(shlex::split(quoted).unwrap().join(" "));
    }
    requests
}

/// A request that was put to `fit` and then given to sbatch.
struct Submission {
    request: String,
    answer: Value,
    job: String,
}

/// Draws requests until one can run and sbatch accepts it.
/// A request that can never run says nothing about the queue.
fn submit_a_request_that_can_run(trial: &mut Trial) -> Submission {
    loop {
        let request = trial.requests.any();
        let answer = trial.fit(&request);
        let can_run = matches!(
            answer["verdict"].as_str(),
            Some("now" | "behind_queue" | "later")
        );
        if !can_run || is_for_the_closed_partition(&request) {
            continue;
        }
        if let Some(job) = trial.submit(&request) {
            return Submission {
                request,
                answer,
                job,
            };
        }
    }
}

/// Whether `answer` expects a start within five minutes of the one that Slurm has `planned`.
fn expects_about(answer: &Value, planned: i64) -> bool {
    let expected = &answer["expected_start"];
    expected.is_string() && (epoch(expected) - planned).abs() <= 300
}

#[test]
fn is_right_about_starting_now_behind_a_queue() {
    let mut trial = Trial::new();
    let mut all = Score::default();
    let mut now = Score::default();
    let mut behind_queue = Score::default();
    let mut later = Score::default();
    let mut forecasts = Score::default();
    for index in 0..setting("SLURMFRAG_FIT_SUBMISSIONS", 20) {
        if index.is_multiple_of(10) {
            trial.new_workload();
        }
        let Submission {
            request,
            answer,
            job,
        } = submit_a_request_that_can_run(&mut trial);

        let is_right = trial.starts_within_two_cycles(&job) == (answer["verdict"] == "now");
        if !is_right {
            let slurm = trial.describe_job(&job);
            trial.report_miss(&format!("queue-{index}"), &request, &answer, &slurm);
        }
        all.add(is_right);
        match answer["verdict"].as_str() {
            Some("now") => now.add(is_right),
            Some("behind_queue") => behind_queue.add(is_right),
            _ => later.add(is_right),
        }
        if let Some(planned) = trial.planned_start(&job) {
            forecasts.add(expects_about(&answer, planned));
        }

        if trial.requests.chance(30) {
            trial.keep(job);
        } else {
            trial.cancel(&[job]);
        }
    }
    println!("`behind_queue` verdicts that waited: {behind_queue}");
    println!("`later` verdicts that waited: {later}");
    println!("expected starts within 5 minutes of Slurm's own: {forecasts}");
    all.assert_reaches(90.0, "right about starting now");
    now.assert_reaches(95.0, "`now` verdicts that started");
}
