//! A job that lists several partitions.

use super::{
    campus::tres,
    site::{Simulated, Site, job, request},
};
use crate::{
    model::{EnforcePartLimits, Job, Partition, PartitionState, Request, TimeLimit},
    scheduling::{Fate, Outcome, Rejection, Verdict},
};

/// Two idle nodes, which the partitions `main` and `other` share.
fn with_other_partition(change: impl FnOnce(&mut Partition)) -> Site {
    let mut site = Site::campus(2);
    let mut other = Partition {
        name: "other".into(),
        default: false,
        qos: Some("staff".into()),
        ..site.snapshot.partitions[0].clone()
    };
    change(&mut other);
    site.snapshot.partitions.push(other);
    for node in &mut site.snapshot.nodes {
        node.partitions = ["main", "other"].into_iter().map(Into::into).collect();
    }
    site
}

fn in_both(request: Request) -> Request {
    Request {
        partitions: vec!["other".into(), "main".into()],
        ..request
    }
}

fn outcome(site: &Site) -> Outcome {
    site.fit(&in_both(request(1, 60))).judgement.outcome
}

#[test]
fn one_partition_that_will_not_do_refuses_the_job_only_under_enforce_all() {
    let mut site = with_other_partition(|other| other.min_nodes = 2);
    site.settings().enforce_part_limits = Some(EnforcePartLimits::Any);
    assert_eq!(outcome(&site).nodes().len(), 1);
    site.settings().enforce_part_limits = Some(EnforcePartLimits::All);
    assert_eq!(outcome(&site), Outcome::Rejected(Rejection::MinNodes(2)));
    let suggestions = site.fit(&in_both(request(1, 60))).suggestions;
    assert!(
        suggestions
            .iter()
            .any(|each| each.request.partitions == ["main"])
    );
}

#[test]
fn a_submit_limit_counts_in_a_partition_where_the_job_cannot_run() {
    let mut site = with_other_partition(|other| other.max_time = Some(TimeLimit::Minutes(5)));
    assert_eq!(outcome(&site).verdict(), Verdict::Now);
    site.qos("staff").group.submitted_jobs = Some(0);
    assert!(matches!(
        outcome(&site),
        Outcome::OverLimit {
            fate: Fate::Refused,
            ..
        }
    ));
}

#[test]
fn an_association_for_one_of_the_partitions_refuses_the_job() {
    let mut site = with_other_partition(|_| {});
    let mut own = site.own_association().clone();
    own.partition = Some("other".into());
    site.policy().associations.push(own);
    assert_eq!(
        outcome(&site),
        Outcome::Rejected(Rejection::AssociationsDiffer)
    );
}

#[test]
fn the_first_partition_gives_the_default_time() {
    let time = Some(TimeLimit::Minutes(7));
    let site = with_other_partition(|other| {
        other.default_time = time;
        other.min_nodes = 3;
    });
    let untimed = in_both(Request {
        time: None,
        ..request(1, 0)
    });
    assert_eq!(Some(site.fit(&untimed).judgement.time), time);
}

#[test]
fn a_waiting_job_claims_nodes_in_each_of_its_partitions() {
    let mut site = with_other_partition(|_| {});
    site.run("n1", job(4, 60));
    site.run("n2", job(4, 90));
    site.queue(Job {
        partition: "main,other".into(),
        ..job(8, 100)
    });
    let long_job = request(4, 600);
    assert_eq!(
        site.fit(&long_job).judgement.verdict(),
        Verdict::BehindQueue
    );
    site.parameters().bf_one_resv_per_job = true;
    assert_eq!(site.fit(&long_job).judgement.verdict(), Verdict::Now);
}

#[test]
fn a_job_waits_with_the_reason_of_the_last_partition_that_is_tried() {
    for (tier, reason) in [(0, "QOSMaxGRESPerJob"), (9, "Resources")] {
        let mut site = with_other_partition(|other| other.priority_tier = tier);
        site.snapshot.partitions[0].priority_tier = 5;
        site.qos("staff").per_job.tres = tres("gres/gpu=2");
        site.run("n1", job(8, 60));
        site.run("n2", job(8, 60));
        let judgement = site.fit(&in_both(request(4, 60))).judgement;
        assert_eq!(judgement.verdict(), Verdict::Later);
        assert_eq!(judgement.reason.as_deref(), Some(reason));
    }
}

#[test]
fn a_job_that_one_partition_takes_has_its_reason_although_it_never_starts() {
    let mut site = with_other_partition(|other| other.max_time = Some(TimeLimit::Minutes(5)));
    site.settings().enforce_part_limits = Some(EnforcePartLimits::Any);
    site.qos("normal").per_job.tres = tres("gres/gpu=2");
    let judgement = site.fit(&in_both(request(4, 60))).judgement;
    assert_eq!(judgement.verdict(), Verdict::Never);
    assert_eq!(judgement.reason.as_deref(), Some("QOSMaxGRESPerJob"));
}

#[test]
fn the_time_that_the_limits_give_in_the_first_partition_holds_in_the_others() {
    let mut site = with_other_partition(|other| other.state = PartitionState::Down);
    site.snapshot.partitions[0].default_time = Some(TimeLimit::Minutes(30));
    site.qos("normal").per_job.wall_minutes = Some(600);
    let untimed = Request {
        time: None,
        ..request(1, 0)
    };
    let judgement = site.fit(&in_both(untimed)).judgement;
    assert_eq!(judgement.verdict(), Verdict::Now);
    assert_eq!(judgement.time, TimeLimit::Minutes(600));
}

#[test]
fn the_claims_of_a_job_count_in_each_of_its_partitions() {
    for (most_claims, expected) in [(1, Verdict::Now), (2, Verdict::BehindQueue)] {
        let mut site = with_other_partition(|_| {});
        site.snapshot.nodes[1].partitions = vec!["main".into()];
        site.parameters().bf_job_part_count_reserve = Some(most_claims);
        site.parameters().bf_one_resv_per_job = true;
        site.run("n1", job(8, 60));
        site.run("n2", job(4, 90));
        site.queue(Job {
            partition: "main,other".into(),
            ..job(8, 600)
        });
        site.queue(job(8, 600));
        assert_eq!(site.fit(&request(4, 600)).judgement.verdict(), expected);
    }
}

#[test]
fn a_waiting_job_starts_in_its_partition_of_the_highest_tier_that_has_room() {
    for (gpus_used_in_other, starts_on, tier) in [(0, "n2", 9), (8, "n1", 1)] {
        let mut site = with_other_partition(|other| other.priority_tier = 9);
        site.snapshot.partitions[0].priority_tier = 1;
        site.snapshot.nodes[0].partitions = vec!["main".into()];
        site.snapshot.nodes[1].partitions = vec!["other".into()];
        site.run("n2", job(gpus_used_in_other, 60));
        let id = site.queue(Job {
            partition: "main,other".into(),
            ..job(8, 60)
        });
        let Simulated { cluster, plan } = site.simulate();
        let mut ends = plan.ends(cluster.node_named(starts_on).unwrap()).iter();
        assert!(ends.any(|end| cluster.job(end.job).id == id));
        let mut entries = plan.schedule.queue().iter();
        let starting = entries.find(|entry| entry.tasks_starting > 0);
        assert_eq!(starting.unwrap().place.unwrap().tier, tier);
    }
}
