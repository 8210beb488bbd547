//! The simulation of backfill, and its options.

use std::collections::HashMap;

use super::site::{Site, job, minute};
use crate::{
    model::Job,
    scheduling::{RunTimes, SimulationOptions},
};

#[test]
fn a_short_job_is_backfilled_and_a_long_one_queues() {
    let mut site = Site::with_nodes(1);
    site.run("n1", job(4, 60));
    let large = site.queue(job(8, 100));
    let long = site.queue(job(2, 61));
    let short = site.queue(job(2, 60));
    let simulated = site.simulate();
    assert_eq!(simulated.start_of(large), Some(minute(60)));
    assert_eq!(simulated.start_of(long), Some(minute(160)));
    assert_eq!(simulated.start_of(short), Some(minute(0)));
}

#[test]
fn the_plan_knows_which_job_frees_what() {
    let mut site = Site::with_nodes(1);
    let long = site.run("n1", job(3, 90));
    let short = site.run("n1", job(5, 30));
    let simulated = site.simulate();
    let ends = simulated
        .plan
        .ends(simulated.cluster.node_named("n1").unwrap());
    let found: Vec<_> = ends
        .iter()
        .map(|end| (simulated.cluster.job(end.job).id, end.at, end.frees.gpus))
        .collect();
    assert_eq!(found, [(short, minute(30), 5), (long, minute(90), 3)]);
}

#[test]
fn slurms_published_start_is_used_only_when_it_is_trusted() {
    let mut site = Site::with_nodes(1);
    site.run("n1", job(8, 60));
    let waiting = site.queue(Job {
        start: Some(minute(200)),
        planned_nodes: Some("n1".into()),
        ..job(8, 10)
    });
    assert_eq!(site.simulate().start_of(waiting), Some(minute(200)));

    let options = SimulationOptions {
        trust_published_starts: false,
        ..SimulationOptions::default()
    };
    assert_eq!(
        site.simulate_with(options).start_of(waiting),
        Some(minute(60))
    );
}

#[test]
fn shorter_run_times_bring_the_starts_forward() {
    let mut site = Site::with_nodes(1);
    let running = site.run("n1", job(8, 60));
    let first = site.queue(job(8, 100));
    let second = site.queue(job(8, 100));
    let on_limits = site.simulate();
    let run_times = HashMap::from([
        (on_limits.index_of(running), 600),
        (on_limits.index_of(first), 1200),
    ]);
    let options = SimulationOptions {
        run_times: RunTimes::Seconds(&run_times),
        ..SimulationOptions::default()
    };
    assert_eq!(on_limits.start_of(second), Some(minute(160)));
    assert_eq!(
        site.simulate_with(options).start_of(second),
        Some(minute(30))
    );
}

#[test]
fn the_simulation_stops_when_its_effort_is_spent() {
    let mut site = Site::with_nodes(3);
    let first = site.queue(job(1, 10));
    let second = site.queue(job(1, 10));
    assert_eq!(site.simulate().plan.first_job_left_out, None);

    let simulated = site.simulate_with(SimulationOptions {
        effort: 4,
        ..SimulationOptions::default()
    });
    assert_eq!(
        simulated.plan.first_job_left_out,
        Some(simulated.index_of(second))
    );
    assert_eq!(simulated.start_of(first), Some(minute(0)));
    assert_eq!(simulated.start_of(second), None);
}
