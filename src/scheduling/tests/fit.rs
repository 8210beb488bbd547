//! Each outcome of a request, and the suggestions that go with it.

use super::site::{Site, job, minute, request};
use crate::{
    model::{Mebibytes, MemoryRequest, PartitionState, Request, TimeLimit},
    scheduling::{Claimant, Obstacle, Outcome, Rejection, Shortfall, Verdict},
};

#[test]
fn a_job_starts_on_the_node_that_has_room() {
    let mut site = Site::with_nodes(2);
    site.run("n1", job(6, 60));
    let simulated = site.simulate();
    let outcome = simulated.fit(&request(4, 60)).judgement.outcome;
    assert!(matches!(
        outcome,
        Outcome::Starts {
            has_choice: false,
            deadline: None,
            ..
        }
    ));
    assert_eq!(simulated.hostlist(outcome.nodes()), "n2");
}

#[test]
fn without_room_a_job_starts_when_enough_jobs_have_ended() {
    let mut site = Site::with_nodes(1);
    site.run("n1", job(2, 30));
    site.run("n1", job(2, 60));
    site.run("n1", job(4, 90));
    let outcome = site.fit(&request(4, 60)).judgement.outcome;
    assert_eq!(outcome.obstacle(), Some(&Obstacle::NoRoom));
    assert_eq!(outcome.expected_start(), Some(minute(60)));
    let lacks = Shortfall::Gres {
        name: "gpu".into(),
        free: 0,
        needs: 4,
    };
    assert_eq!(outcome.shortfalls()[0].shortfall, Some(lacks));
}

#[test]
fn a_job_starts_only_if_it_ends_before_a_planned_job() {
    let mut site = Site::with_nodes(1);
    site.run("n1", job(4, 60));
    let ahead = site.queue(job(8, 100));
    let simulated = site.simulate();
    assert_eq!(
        simulated.fit(&request(4, 58)).judgement.verdict(),
        Verdict::Now
    );

    let outcome = simulated.fit(&request(4, 59)).judgement.outcome;
    assert_eq!(outcome.verdict(), Verdict::BehindQueue);
    assert_eq!(
        outcome.deadline().unwrap().by,
        Claimant::Job(simulated.index_of(ahead))
    );
    assert_eq!(outcome.deadline().unwrap().safe_minutes, 58);
}

#[test]
fn a_waiting_job_that_fits_now_goes_first() {
    let mut site = Site::with_nodes(1);
    site.queue(job(6, 45));
    assert_eq!(site.fit(&request(2, 60)).judgement.verdict(), Verdict::Now);

    let outcome = site.fit(&request(3, 60)).judgement.outcome;
    assert_eq!(outcome.verdict(), Verdict::BehindQueue);
    assert_eq!(outcome.expected_start(), Some(minute(45)));
}

#[test]
fn without_backfill_no_job_passes_one_that_waits() {
    let mut site = Site::with_nodes(1);
    site.settings().backfill = None;
    site.run("n1", job(4, 60));
    site.queue(job(8, 100));
    assert_eq!(
        site.fit(&request(1, 5)).judgement.verdict(),
        Verdict::BehindQueue
    );
}

#[test]
fn a_job_waits_for_the_end_of_a_reservation_that_it_would_run_into() {
    let mut site = Site::with_nodes(1);
    site.reserve("upgrade", "n1", 30);
    let outcome = site.fit(&request(1, 60)).judgement.outcome;
    assert!(matches!(outcome.obstacle(), Some(Obstacle::Reservation(_))));
    assert_eq!(outcome.expected_start(), Some(minute(90)));
}

#[test]
fn a_partition_that_is_down_gives_no_start() {
    let mut site = Site::with_nodes(1);
    site.snapshot.partitions[0].state = PartitionState::Down;
    let answer = site.fit(&request(1, 60));
    assert_eq!(
        answer.judgement.outcome.obstacle(),
        Some(&Obstacle::PartitionDown)
    );
    assert_eq!(answer.judgement.outcome.expected_start(), None);
    assert_eq!(answer.suggestions, []);
}

#[test]
fn a_job_over_a_partitions_limit_or_its_hardware_never_starts() {
    let mut site = Site::with_nodes(1);
    site.snapshot.partitions[0].max_time = Some(TimeLimit::Minutes(60));
    let too_long = site.fit(&request(1, 61)).judgement.outcome;
    assert_eq!(
        too_long,
        Outcome::Rejected(Rejection::MaxTime(TimeLimit::Minutes(60)))
    );
    let too_large = site.fit(&request(9, 60)).judgement.outcome;
    assert!(matches!(too_large, Outcome::TooLarge { .. }));
}

#[test]
fn a_suggestion_lowers_only_what_is_short_and_no_further_than_it_must() {
    let mut site = Site::with_nodes(1);
    site.run("n1", job(1, 60));
    let with_gib = |gib| Request {
        memory: Some(MemoryRequest::Node(Mebibytes::from_gib(gib))),
        ..request(2, 60)
    };
    let suggestions = site.fit(&with_gib(500)).suggestions;
    assert_eq!(suggestions.len(), 1);
    assert_eq!(suggestions[0].request, with_gib(496));
}
