//! A job's place in the queue, preemption, and backfill's settings.

use super::{
    campus::owned,
    site::{Site, VIEWER, job, minute, request},
};
use crate::{
    model::{Job, JobExtras, License, LicenseRequest, Partition, PreemptType, Preemption, Request},
    scheduling::{Verdict, fit::Caveat},
};

/// One node on which a job of 4 GPUs runs for an hour, and `waiting` wants all 8 after that.
fn with_job_waiting(waiting: impl FnOnce(Job) -> Job) -> Site {
    let mut site = Site::campus(1);
    site.run("n1", job(4, 60));
    site.queue(waiting(owned(
        "bob",
        "normal",
        Job {
            submitted: Some(minute(-5)),
            ..job(8, 100)
        },
    )));
    site
}

/// The verdict on a job that fits beside the running one, and outlasts it.
fn verdict_on_long_job(site: &Site) -> Verdict {
    site.fit(&request(4, 600)).judgement.verdict()
}

#[test]
fn a_job_passes_those_of_lower_priority() {
    for (priority, verdict) in [(4000, Verdict::Now), (6000, Verdict::BehindQueue)] {
        let mut site = with_job_waiting(|job| Job { priority, ..job });
        site.prioritize_by_fair_share();
        assert_eq!(verdict_on_long_job(&site), verdict);
        assert_eq!(site.fit(&request(4, 600)).caveats, []);
    }
}

#[test]
fn a_close_or_unknown_priority_gives_a_caveat() {
    let mut site = with_job_waiting(|job| Job {
        priority: 4990,
        ..job
    });
    site.prioritize_by_fair_share();
    assert_eq!(site.fit(&request(4, 600)).caveats, [Caveat::Priority]);
    site.own_association().fair_share = None;
    assert_eq!(verdict_on_long_job(&site), Verdict::BehindQueue);
    assert_eq!(site.fit(&request(4, 600)).caveats, [Caveat::Priority]);
    assert_eq!(site.fit(&request(4, 5)).caveats, []);
}

fn add_partition_of_higher_tier(site: &mut Site) {
    let owned = Partition {
        name: "owned".into(),
        default: false,
        priority_tier: 10,
        ..site.snapshot.partitions[0].clone()
    };
    site.snapshot.partitions.push(owned);
    site.snapshot.nodes[0].partitions.push("owned".into());
}

#[test]
fn a_higher_tier_goes_first_whatever_its_priority() {
    let mut site = with_job_waiting(|job| Job {
        priority: 9999,
        ..job
    });
    add_partition_of_higher_tier(&mut site);
    let in_owned = Request {
        partitions: vec!["owned".into()],
        ..request(4, 600)
    };
    assert_eq!(site.fit(&in_owned).judgement.verdict(), Verdict::Now);
}

#[test]
fn a_job_passes_those_that_it_may_preempt() {
    let mut site = with_job_waiting(|job| Job {
        qos: Some("scavenger".into()),
        priority: 9999,
        ..job
    });
    assert_eq!(verdict_on_long_job(&site), Verdict::BehindQueue);
    site.preempt_by_qos("REQUEUE");
    assert_eq!(verdict_on_long_job(&site), Verdict::Now);
}

#[test]
fn a_job_preempts_only_where_nothing_is_idle() {
    let mut site = Site::campus(1);
    site.preempt_by_qos("CANCEL");
    site.qos_rules("scavenger").grace_seconds = 120;
    let victim = site.run("n1", owned("bob", "scavenger", job(6, 600)));
    let simulated = site.simulate();
    assert_eq!(
        simulated.fit(&request(2, 60)).judgement.outcome.preempts(),
        []
    );

    let outcome = simulated.fit(&request(8, 60)).judgement.outcome;
    assert_eq!(outcome.verdict(), Verdict::Now);
    assert_eq!(outcome.preempts(), [simulated.index_of(victim)]);
    assert_eq!(outcome.expected_start(), Some(minute(2)));
}

#[test]
fn a_job_is_preempted_only_after_its_exempt_time() {
    let mut site = Site::campus(1);
    site.preempt_by_qos("CANCEL");
    site.run(
        "n1",
        owned(
            "bob",
            "scavenger",
            Job {
                start: Some(minute(-10)),
                ..job(8, 600)
            },
        ),
    );
    for (exempt_seconds, verdict) in [(600, Verdict::Now), (601, Verdict::Later)] {
        site.qos_rules("scavenger").exempt_seconds = Some(exempt_seconds);
        assert_eq!(site.fit(&request(1, 60)).judgement.verdict(), verdict);
    }
    site.qos_rules("scavenger").grace_seconds = 120;
    for (exempt_minutes, start) in [(30, 22), (900, 590)] {
        site.qos_rules("scavenger").exempt_seconds = Some(exempt_minutes * 60);
        let outcome = site.fit(&request(1, 60)).judgement.outcome;
        assert_eq!(outcome.expected_start(), Some(minute(start)));
    }
}

#[test]
fn a_suspended_victim_frees_its_cpus_and_keeps_its_gpus() {
    let mut site = Site::campus(1);
    add_partition_of_higher_tier(&mut site);
    site.settings().preempt_mode = Some("GANG,SUSPEND".into());
    site.settings().preemption = Some(Preemption {
        kind: PreemptType::PartitionPriority,
        ..Preemption::default()
    });
    site.snapshot.partitions[0].preempt_mode = Some("GANG,SUSPEND".into());
    site.run(
        "n1",
        Job {
            cpus: 64,
            ..job(6, 600)
        },
    );
    let verdict_with = |gpus| {
        site.fit(&Request {
            partitions: vec!["owned".into()],
            ..request(gpus, 60)
        })
        .judgement
        .verdict()
    };
    assert_eq!(verdict_with(2), Verdict::Now);
    assert_eq!(verdict_with(3), Verdict::Later);
}

#[test]
fn a_job_that_is_too_young_or_too_low_claims_nothing() {
    let mut young = with_job_waiting(|job| job);
    young.parameters().bf_min_age_reserve = Some(600);
    assert_eq!(verdict_on_long_job(&young), Verdict::Now);

    let mut low = with_job_waiting(|job| job);
    low.parameters().bf_min_prio_reserve = Some(2);
    assert_eq!(verdict_on_long_job(&low), Verdict::Now);
}

#[test]
fn a_job_of_a_no_reserve_qos_claims_nothing() {
    let mut site = with_job_waiting(|job| Job {
        qos: Some("staff".into()),
        ..job
    });
    site.qos_rules("staff").flags.push("NoReserve".into());
    assert_eq!(verdict_on_long_job(&site), Verdict::Now);
}

#[test]
fn past_bf_max_job_user_even_a_short_job_is_not_backfilled() {
    for (user, verdict) in [(VIEWER, Verdict::BehindQueue), ("bob", Verdict::Now)] {
        let mut site = with_job_waiting(|job| Job {
            user: user.into(),
            ..job
        });
        site.parameters().bf_max_job_user = Some(1);
        assert_eq!(site.fit(&request(1, 5)).judgement.verdict(), verdict);
    }
}

#[test]
fn a_job_at_a_limit_keeps_its_planned_nodes_only_under_assoc_limit_stop() {
    let mut site = with_job_waiting(|job| Job {
        reason: Some("AssocGrpGRES".into()),
        start: Some(minute(60)),
        planned_nodes: Some("n1".into()),
        ..job
    });
    assert_eq!(verdict_on_long_job(&site), Verdict::Now);
    site.parameters().assoc_limit_stop = true;
    assert_eq!(verdict_on_long_job(&site), Verdict::BehindQueue);
}

#[test]
fn after_a_restart_a_job_without_planned_nodes_still_claims_them() {
    let site = with_job_waiting(|job| Job {
        start: Some(minute(60)),
        ..job
    });
    assert_eq!(verdict_on_long_job(&site), Verdict::BehindQueue);
}

#[test]
fn under_basic_priority_a_new_job_passes_only_nicer_ones() {
    for (nice, verdict) in [(0, Verdict::BehindQueue), (100, Verdict::Now)] {
        let extras = JobExtras {
            nice,
            ..JobExtras::default()
        };
        let site = with_job_waiting(|job| Job {
            priority: 4000,
            extras: Some(Box::new(extras)),
            ..job
        });
        assert_eq!(verdict_on_long_job(&site), verdict);
    }
}

#[test]
fn the_claim_of_a_job_with_a_wrong_account_binds_only_where_the_main_scheduler_stops() {
    let mut site = with_job_waiting(|job| Job {
        reason: Some("Job's account not permitted to use this partition".into()),
        start: Some(minute(60)),
        planned_nodes: Some("n1".into()),
        ..job
    });
    assert_eq!(verdict_on_long_job(&site), Verdict::Now);
    site.qos_rules("staff").flags.push("NoReserve".into());
    site.queue(owned("bob", "staff", job(8, 100)));
    assert_eq!(verdict_on_long_job(&site), Verdict::BehindQueue);
}

#[test]
fn no_job_is_ended_where_the_first_victim_would_be_suspended() {
    let mut site = Site::campus(1);
    site.preempt_by_qos("GANG,SUSPEND");
    site.qos_rules("normal").preempts.push("staff".into());
    site.qos("staff").preempt_mode = Some("REQUEUE".into());
    site.run("n1", owned("bob", "scavenger", job(4, 60)));
    site.run("n1", owned("bob", "staff", job(4, 60)));
    for (priority, verdict) in [(0, Verdict::Now), (20, Verdict::Later)] {
        site.qos("scavenger").priority = 10;
        site.qos("staff").priority = priority;
        assert_eq!(verdict_on_long_job(&site), verdict);
    }
}

#[test]
fn under_gang_scheduling_a_job_shares_the_cpus_of_a_partition_that_is_no_higher() {
    for (mode, tier_of_holder, verdict) in [
        ("GANG,SUSPEND", 1, Verdict::Now),
        ("GANG,SUSPEND", 2, Verdict::Later),
        ("REQUEUE", 1, Verdict::Later),
    ] {
        let mut site = Site::campus(1);
        add_partition_of_higher_tier(&mut site);
        site.preempt_by_qos(mode);
        site.snapshot.partitions[0].priority_tier = tier_of_holder;
        site.snapshot.partitions[1].priority_tier = 1;
        let all_cpus = Job {
            cpus: 64,
            ..job(0, 600)
        };
        site.run("n1", owned("bob", "normal", all_cpus));
        let beside = Request {
            partitions: vec!["owned".into()],
            ..request(1, 60)
        };
        assert_eq!(site.fit(&beside).judgement.verdict(), verdict);
        let in_same_partition = site.fit(&request(1, 60));
        assert_eq!(in_same_partition.judgement.verdict(), Verdict::Later);
    }
}

#[test]
fn a_job_has_the_cpus_of_a_suspended_job_that_it_outranks() {
    for (qos, verdict) in [("scavenger", Verdict::Now), ("staff", Verdict::Later)] {
        let mut site = Site::campus(1);
        site.preempt_by_qos("GANG,SUSPEND");
        let all_cpus = Job {
            cpus: 64,
            ..job(0, 600)
        };
        site.run("n1", owned("bob", qos, all_cpus));
        site.snapshot.jobs.as_mut().unwrap()[0].state.0 = "SUSPENDED".into();
        let judgement = site.fit(&request(1, 60)).judgement;
        assert_eq!(judgement.verdict(), verdict);
    }
}

#[test]
fn the_room_that_a_job_frees_is_in_doubt_if_a_job_ahead_fits_into_it() {
    for (gpus_of_rival, is_in_doubt) in [(4, true), (8, false)] {
        let mut site = Site::campus(1);
        add_partition_of_higher_tier(&mut site);
        site.preempt_by_qos("REQUEUE");
        site.run("n1", owned("bob", "scavenger", job(4, 600)));
        site.run("n1", owned("bob", "staff", job(4, 600)));
        let rival = Job {
            partition: "owned".into(),
            ..job(gpus_of_rival, 60)
        };
        site.queue(owned("bob", "staff", rival));
        let judgement = site.fit(&request(4, 60)).judgement;
        assert_eq!(judgement.verdict(), Verdict::Now);
        assert_eq!(judgement.doubts.freed_room, is_in_doubt);
    }
}

#[test]
fn a_job_preempts_for_licenses_only_under_reclaim_licenses() {
    let mut site = Site::campus(1);
    site.preempt_by_qos("REQUEUE");
    site.policy().licenses = Some(vec![License {
        name: "matlab".into(),
        total: 1,
        used: 1,
        ..License::default()
    }]);
    let extras = JobExtras {
        licenses: Some("matlab".into()),
        ..JobExtras::default()
    };
    let holder = Job {
        extras: Some(Box::new(extras)),
        ..job(0, 30)
    };
    site.run("n1", owned("bob", "scavenger", holder));
    let licensed = Request {
        licenses: LicenseRequest::parse_list("matlab").unwrap(),
        ..request(0, 60)
    };
    assert_eq!(site.fit(&licensed).judgement.verdict(), Verdict::Later);
    site.settings()
        .preemption
        .as_mut()
        .unwrap()
        .reclaim_licenses = true;
    assert_eq!(site.fit(&licensed).judgement.outcome.preempts().len(), 1);
}

#[test]
fn without_backfill_no_job_is_planned_before_the_one_ahead() {
    let mut site = with_job_waiting(|job| job);
    let short = site.queue(Job {
        submitted: Some(minute(0)),
        ..job(1, 5)
    });
    assert_eq!(site.simulate().start_of(short), Some(minute(0)));
    site.settings().backfill = None;
    assert!(site.simulate().start_of(short) >= Some(minute(60)));
}

#[test]
fn before_26_05_no_normal_all_leaves_a_priority_with_tres_weights_unknown() {
    for (version, verdict) in [("22.05.8", Verdict::BehindQueue), ("26.05.4", Verdict::Now)] {
        let mut site = with_job_waiting(|job| Job {
            priority: 6000,
            ..job
        });
        site.settings().version = Some(version.into());
        site.prioritize_by_fair_share();
        let multifactor = site.settings().multifactor.as_mut().unwrap();
        multifactor.flags.push("NO_NORMAL_ALL".into());
        multifactor.tres_weights = serde_json::from_str(r#"{"cpu": 1000.0}"#).unwrap();
        assert_eq!(verdict_on_long_job(&site), verdict, "{version}");
    }
}
