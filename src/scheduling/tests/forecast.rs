//! Forecasts on one or two nodes of 8 GPUs.

use std::sync::Arc;

use super::site::{Simulated, Site, VIEWER, as_array, job, minute, request};
use crate::{
    model::{
        ArrayRequest, Coverage, Job, JobHistory, JobId, PastJob, Request, SharedNames, TimeLimit,
        Whose,
    },
    scheduling::forecast::{Basis, Experience, Forecast, Forecaster, LikelyStart, ShorterLimit},
};

/// A job of 8 GPUs that had a limit of 600 minutes. All times are in minutes.
fn past(user: &str, eligible: i64, waited: i64, ran: i64) -> PastJob {
    let mut names = SharedNames::default();
    PastJob {
        id: JobId::parse(&eligible.abs().to_string()).unwrap(),
        name: names.get("train"),
        user: names.get(user),
        partition: names.get("main"),
        state: names.get("COMPLETED"),
        eligible: minute(eligible),
        start: Some(minute(eligible + waited)),
        end: Some(minute(eligible + waited + ran)),
        time_limit: Some(TimeLimit::Minutes(600)),
        cpus: 4,
        gpus: 8,
        ..PastJob::default()
    }
}

/// Twenty jobs of `user` that each had the cluster to themselves, and ran for an hour.
fn hourly_jobs(user: &str, waited: i64) -> Vec<PastJob> {
    (1..=20)
        .map(|number| past(user, -600 * number, waited, 60))
        .collect()
}

fn experience(site: &Simulated, jobs: Vec<PastJob>, whose: Whose) -> Experience {
    let coverage = Coverage {
        since: minute(-20_000),
        until: minute(0),
        whose,
    };
    let mut history = JobHistory {
        jobs,
        coverage,
        ..JobHistory::default()
    };
    history.tidy(1000);
    Experience::new(Arc::new(history), &site.cluster)
}

fn forecast(site: &Site, jobs: Vec<PastJob>, request: &Request) -> Forecast {
    let site = site.simulate();
    let experience = experience(&site, jobs, Whose::Everyones);
    Forecaster::new(&site.cluster, &site.plan, &experience)
        .of_request(request, &site.fit(request).judgement)
}

fn start_of_job(site: &Site, jobs: Vec<PastJob>, id: u32) -> Option<LikelyStart> {
    let site = site.simulate();
    let experience = experience(&site, jobs, Whose::Everyones);
    Forecaster::new(&site.cluster, &site.plan, &experience)
        .of_job(site.index_of(id))
        .start
}

/// To the nearest five, since the simulation takes time in steps.
fn minutes(start: LikelyStart) -> [i64; 2] {
    [start.median, start.nine_in_ten].map(|time| (time.since(minute(0)) + 150) / 300 * 5)
}

/// One node, which a job of bob with a limit of ten hours has just taken.
fn full_site() -> Site {
    let mut site = Site::with_nodes(1);
    site.run("n1", job(8, 600));
    site
}

#[test]
fn jobs_that_end_early_bring_the_likely_start_forward_and_limits_bound_it() {
    let mut site = full_site();
    site.queue(job(8, 600));
    let start = forecast(&site, hourly_jobs("bob", 0), &request(8, 600))
        .start
        .unwrap();
    assert_eq!(start.basis, Basis::Simulation);
    assert_eq!(minutes(start), [120, 1200]);
}

#[test]
fn small_jobs_ahead_share_a_node() {
    let mut site = full_site();
    let ids: Vec<u32> = (0..9).map(|_| site.queue(job(1, 600))).collect();
    let likely = |id| minutes(start_of_job(&site, hourly_jobs("bob", 0), id).unwrap())[0];
    assert_eq!(
        [likely(ids[0]), likely(ids[7]), likely(ids[8])],
        [60, 60, 120]
    );
}

#[test]
fn idle_gpus_that_are_in_pieces_do_not_count() {
    let mut site = Site::with_nodes(2);
    site.run("n1", job(4, 600));
    site.run("n2", job(4, 600));
    let start = forecast(&site, hourly_jobs("bob", 0), &request(8, 60))
        .start
        .unwrap();
    assert_eq!(minutes(start)[0], 60);
}

#[test]
fn waits_that_the_simulation_missed_in_the_past_lengthen_the_forecast() {
    let start = forecast(&full_site(), hourly_jobs("bob", 180), &request(8, 600))
        .start
        .unwrap();
    assert!(matches!(start.basis, Basis::SimilarWaits(_)), "{start:?}");
    assert_eq!(minutes(start), [240, 240]);
}

#[test]
fn with_only_ones_own_jobs_the_simulation_and_past_waits_meet_halfway() {
    let site = full_site().simulate();
    let experience = experience(&site, hourly_jobs(VIEWER, 140), Whose::Own);
    let asked = request(8, 600);
    let forecaster = Forecaster::new(&site.cluster, &site.plan, &experience);
    let start = forecaster
        .of_request(&asked, &site.fit(&asked).judgement)
        .start
        .unwrap();
    assert!(matches!(start.basis, Basis::OwnWaits(_)), "{start:?}");
    // Nothing is known of bob's run times, so the simulation says 600.
    assert_eq!(minutes(start), [290, 600]);
}

#[test]
fn no_history_puts_a_start_inside_a_reservation() {
    let mut site = full_site();
    site.reserve("maintenance", "n1", 100);
    // Each of these was simulated to wait 100 minutes, and started at once.
    let mut jobs = Vec::new();
    for number in 1..=20 {
        let mut blocker = past("cat", -600 * number, 0, 2);
        blocker.user = Arc::new(format!("cat{number}").into());
        blocker.time_limit = Some(TimeLimit::Minutes(100));
        blocker.state = Arc::new("PREEMPTED".into());
        jobs.extend([blocker, past("bob", -600 * number + 1, 1, 60)]);
    }
    let start = forecast(&site, jobs, &request(8, 600)).start.unwrap();
    assert!(matches!(start.basis, Basis::SimilarWaits(_)), "{start:?}");
    assert_eq!(minutes(start), [160, 160]);
}

#[test]
fn a_job_that_starts_now_is_certain_and_one_that_is_held_or_too_large_has_no_forecast() {
    let start = forecast(
        &Site::with_nodes(1),
        hourly_jobs("bob", 180),
        &request(8, 60),
    )
    .start
    .unwrap();
    assert_eq!((minutes(start), start.basis), ([0, 0], Basis::StartsNow));
    let mut site = full_site();
    assert_eq!(
        forecast(&site, hourly_jobs("bob", 180), &request(9, 60)).start,
        None
    );
    let held = site.queue(Job {
        reason: Some("JobHeldUser".into()),
        ..job(1, 60)
    });
    assert_eq!(start_of_job(&site, hourly_jobs("bob", 180), held), None);
}

#[test]
fn an_array_finishes_in_rounds_of_the_tasks_that_fit() {
    let array = Request {
        array: Some(ArrayRequest {
            text: "0-9".into(),
            count: 10,
            highest_index: 9,
            throttle: None,
        }),
        ..request(2, 600)
    };
    let finish = forecast(&Site::with_nodes(1), hourly_jobs(VIEWER, 0), &array)
        .finish
        .unwrap();
    assert_eq!((finish.at, finish.at_once), (minute(180), 4));
}

#[test]
fn the_waiting_tasks_of_an_array_run_no_shorter_than_one_that_runs_has() {
    let mut site = Site::with_nodes(1);
    let running = Job {
        start: Some(minute(-200)),
        ..job(8, 600)
    };
    site.run("n1", as_array(1, None, running));
    let id = site.queue(as_array(2, None, job(8, 600)));
    let site = site.simulate();
    let experience = experience(&site, hourly_jobs("bob", 0), Whose::Everyones);
    let forecast =
        Forecaster::new(&site.cluster, &site.plan, &experience).of_job(site.index_of(id));
    // Each task is taken to run halfway from 200 minutes to its limit.
    assert_eq!(forecast.finish.unwrap().at, minute(200 + 2 * 400));
}

#[test]
fn a_shorter_limit_is_advised_only_where_it_is_safe_and_starts_sooner() {
    let advice = |site: &Site, jobs: Vec<PastJob>, name: &str| {
        let site = site.simulate();
        let asked = Request {
            name: Some(name.into()),
            ..request(8, 600)
        };
        let experience = experience(&site, jobs, Whose::Everyones);
        ShorterLimit::find(
            &site.cluster,
            &site.plan,
            &experience,
            &asked,
            &site.fit(&asked).judgement,
        )
    };
    let mut site = Site::with_nodes(1);
    site.reserve("maintenance", "n1", 200);
    let runs = hourly_jobs(VIEWER, 0);
    let found = advice(&site, runs.clone(), "train").unwrap();
    assert_eq!(
        (found.limit, found.start),
        (TimeLimit::Minutes(105), minute(0))
    );

    assert_eq!(advice(&site, runs.clone(), "other"), None);
    assert_eq!(advice(&site, hourly_jobs("bob", 0), "train"), None);
    assert_eq!(advice(&full_site(), runs.clone(), "train"), None);
    let mut with_timeout = runs;
    with_timeout[2].state = Arc::new("TIMEOUT".into());
    assert_eq!(advice(&site, with_timeout, "train"), None);
}
