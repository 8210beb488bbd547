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
