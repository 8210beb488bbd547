//! What backfill and the main scheduler keep for the jobs ahead, beyond the plans that Slurm shows.

use super::{
    campus::{owned, tres},
    site::{Site, VIEWER, as_array, job, minute, request},
};
use crate::{
    model::{
        Job, JobExtras, License, LicenseRequest, Multifactor, Name, Partition, Request, TimeLimit,
    },
    scheduling::{Verdict, fit::Caveat},
};

fn verdict(site: &Site, request: &Request) -> Verdict {
    site.fit(request).judgement.verdict()
}

fn planned(node: &str, at_minute: i64, job: Job) -> Job {
    Job {
        start: Some(minute(at_minute)),
        planned_nodes: Some(node.into()),
        ..job
    }
}

fn waiting_for(reason: &str, job: Job) -> Job {
    Job {
        reason: Some(reason.into()),
        ..job
    }
}

fn with_licenses(list: &str, job: Job) -> Job {
    let extras = JobExtras {
        licenses: Some(list.into()),
        ..JobExtras::default()
    };
    Job {
        extras: Some(extras.into()),
        ..job
    }
}

/// Adds a partition of `nodes`, which stay in `main` too.
fn add_partition<'s>(site: &'s mut Site, name: &str, nodes: &[&str]) -> &'s mut Partition {
    for node in &mut site.snapshot.nodes {
        if nodes.contains(&node.name.as_str()) {
            node.partitions.push(name.into());
        }
    }
    let partition = Partition {
        name: name.into(),
        default: false,
        qos: None,
        ..site.snapshot.partitions[0].clone()
    };
    site.snapshot.partitions.push(partition);
    site.snapshot.partitions.last_mut().unwrap()
}

fn in_partition(name: &str, request: Request) -> Request {
    Request {
        partitions: vec![Name::from(name)],
        ..request
    }
}

#[test]
fn under_assoc_limit_stop_a_job_at_a_group_limit_puts_off_the_rest_of_its_qos() {
    let mut site = Site::campus(1);
    site.parameters().assoc_limit_stop = true;
    site.qos("normal").group.tres = tres("gres/gpu=4");
    site.qos("normal").usage.as_mut().unwrap().total.tres = tres("gres/gpu=2");
    site.run("n1", owned("bob", "normal", job(2, 600)));
    let ahead = owned("bob", "normal", planned("n1", 30, job(4, 60)));
    site.queue(waiting_for("QOSGrpGRES", ahead));
    assert_eq!(verdict(&site, &request(1, 5)), Verdict::BehindQueue);
    let as_scavenger = Request {
        qos: Some("scavenger".into()),
        ..request(1, 5)
    };
    assert_eq!(verdict(&site, &as_scavenger), Verdict::Now);
}

#[test]
fn under_assoc_limit_stop_the_main_scheduler_passes_a_job_at_a_limit_on_jobs() {
    for (reason, expected) in [
        ("AssocMaxJobsLimit", Verdict::Now),
        ("AssocGrpGRES", Verdict::BehindQueue),
    ] {
        let mut site = Site::campus(1);
        site.parameters().assoc_limit_stop = true;
        site.queue(waiting_for(reason, planned("n1", 8, job(4, 60))));
        assert_eq!(verdict(&site, &request(1, 600)), expected, "{reason}");
    }
}

/// Two nodes. Of three licenses, one is in use for an hour, and a job on `n1` then needs all three.
fn with_licenses_planned() -> Site {
    let mut site = Site::campus(2);
    site.policy().licenses = Some(vec![License {
        name: "matlab".into(),
        total: 3,
        used: 1,
        free: 2,
        ..License::default()
    }]);
    site.run("n1", with_licenses("matlab", job(1, 60)));
    let ahead = with_licenses("matlab:3", planned("n1", 60, job(1, 60)));
    site.queue(waiting_for("Licenses", ahead));
    site
}

#[test]
fn under_bf_licenses_a_job_must_give_its_licenses_back_in_time() {
    let for_minutes = |minutes| Request {
        licenses: LicenseRequest::parse_list("matlab").unwrap(),
        ..request(1, minutes)
    };
    let mut site = with_licenses_planned();
    assert_eq!(verdict(&site, &for_minutes(600)), Verdict::Now);
    site.parameters().bf_licenses = true;
    assert_eq!(verdict(&site, &for_minutes(600)), Verdict::Later);
    assert_eq!(verdict(&site, &for_minutes(30)), Verdict::Now);
}

#[test]
fn under_bf_licenses_a_job_without_licenses_stops_the_main_scheduler_everywhere() {
    let mut site = with_licenses_planned();
    site.snapshot.nodes[1].partitions.clear();
    add_partition(&mut site, "other", &["n2"]);
    site.parameters().bf_licenses = true;
    let elsewhere = in_partition("other", request(1, 5));
    assert_eq!(verdict(&site, &elsewhere), Verdict::Now);
    // Backfill now stops at the job ahead, which is the viewer's own.
    site.snapshot.jobs.as_mut().unwrap()[1].user = VIEWER.into();
    site.parameters().bf_max_job_user = Some(1);
    assert_eq!(verdict(&site, &elsewhere), Verdict::BehindQueue);
}

#[test]
fn a_job_at_a_limit_in_one_partition_keeps_the_nodes_planned_in_another() {
    let mut site = Site::campus(1);
    add_partition(&mut site, "other", &["n1"]);
    site.run("n1", job(4, 60));
    site.queue(Job {
        partition: "main,other".into(),
        ..waiting_for("QOSMaxGRESPerUser", planned("n1", 60, job(8, 60)))
    });
    assert_eq!(verdict(&site, &request(1, 600)), Verdict::BehindQueue);
}

#[test]
fn a_job_in_two_partitions_has_a_priority_in_each() {
    let mut site = Site::campus(1);
    site.prioritize_by_fair_share();
    site.settings().multifactor = Some(Multifactor {
        fair_share_weight: 10_000,
        partition_weight: 10_000,
        ..Multifactor::default()
    });
    site.snapshot.partitions[0].priority_job_factor = Some(0);
    add_partition(&mut site, "other", &["n1"]).priority_job_factor = Some(1);
    site.run("n1", job(4, 60));
    // squeue shows the priority in `main`, which is below the viewer's 5,000.
    site.queue(Job {
        partition: "main,other".into(),
        priority: 4000,
        ..planned("n1", 60, job(8, 60))
    });
    assert_eq!(verdict(&site, &request(1, 600)), Verdict::BehindQueue);
}

/// Nodes that each have 4 idle GPUs, and the other 4 from one of `ends` on.
fn half_full_until(ends: &[u32], version: &str) -> Site {
    let mut site = Site::with_nodes(ends.len());
    site.settings().version = Some(version.into());
    for (place, &end) in ends.iter().enumerate() {
        site.run(&format!("n{}", place + 1), job(4, end));
    }
    site
}

#[test]
fn from_23_02_an_array_shows_its_first_start_with_the_nodes_of_its_last_task() {
    let mut site = half_full_until(&[10, 300], "26.05.4");
    site.queue(as_array(2, None, planned("n2", 10, job(8, 600))));
    assert_eq!(verdict(&site, &request(1, 200)), Verdict::Now);
    assert_eq!(verdict(&site, &request(1, 400)), Verdict::BehindQueue);
}

#[test]
fn before_23_02_backfill_plans_more_tasks_than_the_throttle_lets_run() {
    for (version, expected) in [("22.05.8", Verdict::BehindQueue), ("26.05.4", Verdict::Now)] {
        let mut site = half_full_until(&[10, 300], version);
        site.queue(as_array(2, Some(1), job(8, 600)));
        assert_eq!(verdict(&site, &request(1, 400)), expected, "{version}");
    }
}

#[test]
fn a_node_that_an_array_may_have_claimed_gives_a_caveat_and_no_suggestion() {
    let mut site = half_full_until(&[100, 110, 120], "26.05.4");
    site.queue(as_array(2, None, job(8, 600)));
    let answer = site.fit(&request(4, 500));
    assert_eq!(answer.judgement.verdict(), Verdict::Now);
    assert_eq!(answer.caveats, [Caveat::UnpublishedPlan]);
    assert_eq!(site.fit(&request(4, 60)).caveats, []);

    let suggestions = site.fit(&request(5, 500)).suggestions;
    assert!(!suggestions.is_empty());
    for suggestion in suggestions {
        assert!(suggestion.request.time < Some(TimeLimit::Minutes(120)));
    }
}

#[test]
fn no_suggestion_rests_on_a_narrow_lead_in_priority() {
    for (priority, keeps_its_time) in [(4000, true), (4990, false)] {
        let mut site = Site::campus(1);
        site.prioritize_by_fair_share();
        site.run("n1", job(4, 60));
        site.queue(Job {
            priority,
            ..job(8, 100)
        });
        let asked = request(5, 600);
        let first = &site.fit(&asked).suggestions[0];
        assert_eq!(first.request.time == asked.time, keeps_its_time);
    }
}

#[test]
fn the_tasks_after_the_first_without_a_claim_do_not_count_against_bf_max_job_user() {
    for (claims_allowed, expected) in [(1, Verdict::Now), (0, Verdict::BehindQueue)] {
        let mut site = half_full_until(&[100, 110], "26.05.4");
        site.parameters().bf_max_job_user = Some(3);
        site.parameters().bf_job_part_count_reserve = Some(claims_allowed);
        site.queue(Job {
            user: VIEWER.into(),
            ..as_array(8, None, job(8, 60))
        });
        assert_eq!(verdict(&site, &request(1, 5)), expected);
    }
}

#[test]
fn under_assoc_limit_stop_the_tasks_of_an_array_at_a_limit_claim_nodes_and_do_not_start() {
    let mut site = Site::campus(1);
    site.settings().version = Some("22.05.8".into());
    site.parameters().assoc_limit_stop = true;
    let tasks = as_array(3, None, planned("n1", 200, job(4, 60)));
    site.queue(waiting_for("AssocMaxJobsLimit", tasks));
    assert_eq!(verdict(&site, &request(8, 600)), Verdict::Now);
    site.queue(job(8, 600));
    assert_eq!(verdict(&site, &request(1, 60)), Verdict::BehindQueue);
}

#[test]
fn a_job_for_which_too_few_nodes_are_left_withholds_its_partition_however_low_it_is() {
    for (reason, expected) in [
        ("Resources", Verdict::Now),
        ("Nodes required for job are DOWN", Verdict::BehindQueue),
    ] {
        let mut site = half_full_until(&[100], "22.05.8");
        site.parameters().bf_min_prio_reserve = Some(2);
        site.parameters().bf_max_job_user = Some(1);
        site.queue(Job {
            user: VIEWER.into(),
            ..waiting_for(reason, job(8, 60))
        });
        assert_eq!(verdict(&site, &request(1, 5)), expected, "{reason}");
    }
}

#[test]
fn the_tasks_of_an_array_in_the_wrong_account_count_against_no_limit() {
    let mut site = Site::campus(4);
    site.account("vision").group.tres = tres("gres/gpu=8");
    let array = as_array(2, None, owned("bob", "normal", job(8, 60)));
    site.queue(planned("n1", 0, waiting_for("PartitionConfig", array)));
    assert_eq!(verdict(&site, &request(4, 60)), Verdict::Now);
}
