//! Which nodes Slurm picks, where that decides whether a job is within its limits.

use super::{
    campus::{owned, tres},
    site::{Site, job, request},
};
use crate::{model::Request, scheduling::Verdict};

#[test]
fn an_exclusive_job_counts_with_the_node_that_fits_most_tightly() {
    let mut site = Site::campus(3);
    site.snapshot.nodes[2].cpus = 32;
    site.own_association().per_job.tres = tres("cpu=40");
    let exclusive = Request {
        exclusive: true,
        ..request(1, 60)
    };
    let simulated = site.simulate();
    let outcome = simulated.fit(&exclusive).judgement.outcome;
    assert_eq!(outcome.verdict(), Verdict::Now);
    assert_eq!(simulated.hostlist(outcome.nodes()), "n3");
}

#[test]
fn a_node_of_another_kind_is_not_put_behind_those_that_count_against_a_limit() {
    for (cpus, verdict) in [(64, Verdict::Now), (32, Verdict::Later)] {
        let mut site = Site::campus(2);
        site.snapshot.nodes[0].cpus = cpus;
        site.run_in_account("n2", owned("bob", "normal", job(2, 100)));
        site.account("vision").group.tres = tres("node=1");
        site.account("vision").usage.as_mut().unwrap().tres = tres("node=1");
        assert_eq!(site.fit(&request(2, 60)).judgement.verdict(), verdict);
    }
}

#[test]
fn an_odd_number_of_cpus_is_rounded_up_only_on_a_node_with_threads() {
    let mut site = Site::campus(2);
    site.snapshot.nodes[0].cpus_per_core = 2;
    site.snapshot.nodes[1].cpus = 32;
    site.own_association().per_job.tres = tres("cpu=1");
    let one_cpu = Request {
        cpus_per_task: Some(1),
        ..request(1, 60)
    };
    assert_eq!(site.fit(&one_cpu).judgement.verdict(), Verdict::Now);
}

#[test]
fn a_waiting_exclusive_job_gets_the_reason_of_a_limit_that_its_own_gpus_are_over() {
    let mut site = Site::campus(1);
    site.run_in_account("n1", owned("bob", "normal", job(8, 100)));
    site.account("vision").group.tres = tres("gres/gpu=12");
    site.account("science").group.tres = tres("gres/gpu=8");
    let exclusive = Request {
        exclusive: true,
        ..request(1, 60)
    };
    let outcome = site.fit(&exclusive).judgement.outcome;
    assert_eq!(
        outcome.limit().unwrap().breach.limit.owner.name(),
        "science"
    );
}
