//! The limits of associations and QOS, and licenses.

use super::{
    campus::{owned, tres},
    site::{Site, VIEWER, job, minute, request},
};
use crate::{
    model::{
        AccessList, ArrayRequest, EnforcePartLimits, Gres, Job, JobExtras, License, LicenseRequest,
        MemoryRequest, Per, Request, TimeLimit,
    },
    scheduling::{ArrayBound, ArrayStart, Fate, Outcome, Rejection, Verdict, fit::Caveat},
};

/// The verdict and Slurm's reason, as in `Later AssocGrpGRES`.
fn judged(site: &Site, request: &Request) -> String {
    let judgement = site.fit(request).judgement;
    let words = format!(
        "{:?} {}",
        judgement.verdict(),
        judgement.reason.unwrap_or_default()
    );
    words.trim_end().to_owned()
}

fn array(count: u32, throttle: Option<u32>) -> Option<ArrayRequest> {
    Some(ArrayRequest {
        text: format!("1-{count}").into(),
        count,
        highest_index: count,
        throttle,
    })
}

#[test]
fn a_limit_of_an_account_above_names_its_holders_and_when_it_clears() {
    let mut site = Site::campus(3);
    site.account("science").group.tres = tres("gres/gpu=14");
    site.run_in_account("n1", owned("bob", "normal", job(8, 120)));
    let own = site.run_in_account("n2", owned(VIEWER, "normal", job(3, 45)));
    assert_eq!(judged(&site, &request(3, 60)), "Now");
    assert_eq!(judged(&site, &request(4, 60)), "Later AssocGrpGRES");

    let simulated = site.simulate();
    let outcome = simulated.fit(&request(4, 60)).judgement.outcome;
    let limit = outcome.limit().unwrap();
    let holdings: Vec<_> = limit
        .holdings
        .iter()
        .map(|holding| (holding.user.as_str(), holding.amount))
        .collect();
    assert_eq!(holdings, [("bob", 8), (VIEWER, 3)]);
    assert_eq!(limit.relief.unwrap().after, Some(simulated.index_of(own)));
    assert_eq!(outcome.expected_start(), Some(minute(45)));
}

#[test]
fn a_job_over_a_limit_by_itself_waits_for_ever_unless_deny_on_limit_refuses_it() {
    let mut site = Site::campus(1);
    site.own_association().per_job.tres = tres("gres/gpu=2");
    assert_eq!(judged(&site, &request(3, 60)), "Never AssocMaxGRESPerJob");
    let outcome = site.fit(&request(3, 60)).judgement.outcome;
    assert!(matches!(
        outcome,
        Outcome::OverLimit {
            fate: Fate::WaitsForEver,
            ..
        }
    ));

    site.qos_rules("normal").flags.push("DenyOnLimit".into());
    let outcome = site.fit(&request(3, 60)).judgement.outcome;
    assert!(matches!(
        outcome,
        Outcome::OverLimit {
            fate: Fate::Refused,
            ..
        }
    ));
}

#[test]
fn the_first_qos_that_sets_a_limit_decides_even_if_it_is_the_looser() {
    let mut site = Site::campus(1);
    site.own_association().per_job.tres = tres("gres/gpu=1");
    site.qos("normal").per_job.tres = tres("gres/gpu=2");
    assert_eq!(judged(&site, &request(2, 60)), "Now");
    assert_eq!(judged(&site, &request(3, 60)), "Never QOSMaxGRESPerJob");

    site.qos("of-partition").per_job.tres = tres("gres/gpu=4");
    assert_eq!(judged(&site, &request(4, 60)), "Now");

    site.qos_rules("normal").flags.push("OverPartQOS".into());
    assert_eq!(judged(&site, &request(4, 60)), "Never QOSMaxGRESPerJob");
}

#[test]
fn limits_bind_nothing_unless_they_are_enforced() {
    let mut site = Site::campus(1);
    site.own_association().per_job.tres = tres("gres/gpu=1");
    site.settings().enforces = vec!["associations".into()];
    assert_eq!(judged(&site, &request(8, 60)), "Now");
}

#[test]
fn a_limit_on_one_model_checks_only_the_requests_that_name_it() {
    let mut site = Site::campus(1);
    site.snapshot.nodes[0].gres[0].model = Some("h200".into());
    site.qos("normal").per_user.as_mut().unwrap().tres = tres("gres/gpu:h200=1");
    let mut typed = request(2, 60);
    typed.gres[0].model = Some("h200".into());
    assert_eq!(judged(&site, &request(2, 60)), "Now");
    assert_eq!(judged(&site, &typed), "Never QOSMaxGRESPerUser");
}

#[test]
fn an_exclusive_job_counts_with_all_that_its_node_has() {
    let mut site = Site::campus(1);
    site.qos("normal").per_job.tres = tres("cpu=32");
    assert_eq!(
        judged(
            &site,
            &Request {
                exclusive: true,
                ..request(1, 60)
            }
        ),
        "Never QOSMaxCpuPerJobLimit"
    );
}

#[test]
fn billing_follows_the_partitions_weights() {
    let mut site = Site::campus(1);
    site.snapshot.partitions[0].billing_weights.0 =
        [("cpu".into(), 1.0), ("gres/gpu".into(), 16.0)].into();
    site.account("vision").group.tres = tres("billing=36");
    assert_eq!(judged(&site, &request(2, 60)), "Now");
    assert_eq!(judged(&site, &request(3, 60)), "Never AssocGrpBilling");
}

#[test]
fn a_budget_must_cover_the_whole_job_only_under_safe() {
    let mut site = Site::campus(1);
    site.account("vision").group.tres_minutes = tres("gres/gpu=1000");
    site.account("vision").usage.as_mut().unwrap().tres_minutes = tres("gres/gpu=900");
    assert_eq!(judged(&site, &request(2, 60)), "Now");

    site.settings().enforces.push("safe".into());
    assert_eq!(judged(&site, &request(2, 50)), "Now");
    assert_eq!(judged(&site, &request(2, 60)), "Later AssocGrpGRESMinutes");
    assert_eq!(
        site.fit(&request(2, 60)).judgement.outcome.expected_start(),
        None
    );
    assert_eq!(
        site.fit(&request(2, 10)).judgement.outcome.safe_minutes(),
        Some(50)
    );
}

#[test]
fn run_minutes_drain_as_the_running_jobs_go_on() {
    let mut site = Site::campus(1);
    site.run_in_account("n1", owned("bob", "normal", job(2, 100)));
    site.account("vision").group.tres_run_minutes = tres("gres/gpu=220");
    site.account("vision")
        .usage
        .as_mut()
        .unwrap()
        .tres_run_minutes = tres("gres/gpu=200");
    assert_eq!(
        judged(&site, &request(1, 60)),
        "Later AssocGrpGRESRunMinutes"
    );
    assert_eq!(
        site.fit(&request(1, 60)).judgement.outcome.expected_start(),
        Some(minute(20))
    );
}

#[test]
fn every_task_of_an_array_counts_against_a_submit_limit() {
    let mut site = Site::campus(1);
    site.own_association().max_submitted_jobs = Some(5);
    assert_eq!(
        judged(
            &site,
            &Request {
                array: array(5, Some(1)),
                ..request(1, 60)
            }
        ),
        "Now"
    );
    assert_eq!(
        judged(
            &site,
            &Request {
                array: array(6, Some(1)),
                ..request(1, 60)
            }
        ),
        "Never AssocMaxSubmitJobLimit"
    );
}

#[test]
fn an_array_starts_as_many_tasks_as_throttle_limits_and_room_allow() {
    let mut site = Site::campus(2);
    let started = |site: &Site, throttle| match site
        .fit(&Request {
            array: array(10, throttle),
            ..request(3, 60)
        })
        .judgement
        .outcome
    {
        Outcome::Starts { array, .. } => array.unwrap(),
        other => panic!("{other:?}"),
    };
    assert_eq!(
        started(&site, None),
        ArrayStart {
            tasks: 4,
            bound: Some(ArrayBound::Room)
        }
    );
    site.account("vision").group.tres = tres("gres/gpu=11");
    assert_eq!(
        started(&site, None),
        ArrayStart {
            tasks: 3,
            bound: Some(ArrayBound::Limits)
        }
    );
    assert_eq!(
        started(&site, Some(2)),
        ArrayStart {
            tasks: 2,
            bound: Some(ArrayBound::Throttle)
        }
    );
}

#[test]
fn a_qos_can_lift_the_partitions_time_limit() {
    let mut site = Site::campus(1);
    site.snapshot.partitions[0].max_time = Some(TimeLimit::Minutes(60));
    assert_eq!(
        site.fit(&request(1, 600)).judgement.verdict(),
        Verdict::Never
    );
    site.qos_rules("normal")
        .flags
        .push("PartitionTimeLimit".into());
    assert_eq!(judged(&site, &request(1, 600)), "Now");
}

#[test]
fn without_a_time_a_job_gets_its_max_wall_even_above_the_partitions() {
    let mut site = Site::campus(1);
    site.snapshot.partitions[0].max_time = Some(TimeLimit::Minutes(60));
    let untimed = Request {
        time: None,
        ..request(1, 0)
    };
    site.qos("normal").per_job.wall_minutes = Some(30);
    assert_eq!(site.fit(&untimed).judgement.time, TimeLimit::Minutes(30));
    site.qos("normal").per_job.wall_minutes = Some(90);
    assert_eq!(site.fit(&untimed).judgement.verdict(), Verdict::Never);
}

#[test]
fn an_account_or_qos_that_is_not_the_users_is_refused() {
    let site = Site::campus(1);
    let outcome_under = |account: &str, qos: &str| {
        let request = Request {
            account: Some(account.into()),
            qos: Some(qos.into()),
            ..request(1, 60)
        };
        site.fit(&request).judgement.outcome
    };
    assert_eq!(outcome_under("VISION", "Scavenger").verdict(), Verdict::Now);
    assert!(matches!(
        outcome_under("science", "normal"),
        Outcome::Rejected(Rejection::NoAssociation { .. })
    ));
    assert!(matches!(
        outcome_under("vision", "staff"),
        Outcome::Rejected(Rejection::QosNotInAssociation { .. })
    ));
    assert!(matches!(
        outcome_under("vision", "nope"),
        Outcome::Rejected(Rejection::NoSuchQos(_))
    ));
}

#[test]
fn a_job_waits_for_the_licenses_that_another_holds() {
    let mut site = Site::campus(1);
    site.policy().licenses = Some(vec![License {
        name: "matlab".into(),
        total: 4,
        used: 3,
        free: 1,
        reserved: 0,
    }]);
    let extras = JobExtras {
        licenses: Some("matlab:3".into()),
        ..JobExtras::default()
    };
    site.run(
        "n1",
        Job {
            extras: Some(Box::new(extras)),
            ..job(0, 30)
        },
    );
    let with = |list| Request {
        licenses: LicenseRequest::parse_list(list).unwrap(),
        ..request(0, 60)
    };
    assert_eq!(judged(&site, &with("matlab")), "Now");
    assert_eq!(judged(&site, &with("matlab:2")), "Later Licenses");
    assert_eq!(
        site.fit(&with("matlab:2"))
            .judgement
            .outcome
            .expected_start(),
        Some(minute(30))
    );
    assert_eq!(judged(&site, &with("matlab:5")), "Never Licenses");
    assert_eq!(judged(&site, &with("ansys")), "Never");
}

#[test]
fn a_hidden_use_gives_a_caveat_only_to_a_job_that_depends_on_it() {
    let mut site = Site::campus(1);
    site.account("vision").group.tres = tres("gres/gpu=4");
    assert_eq!(site.fit(&request(1, 60)).caveats, []);
    site.account("vision").usage = None;
    assert_eq!(site.fit(&request(1, 60)).caveats, [Caveat::QosLimits]);
    assert_eq!(site.fit(&request(0, 60)).caveats, []);
}

#[test]
fn a_suggestion_tries_the_users_other_qos() {
    let mut site = Site::campus(1);
    site.qos("normal").per_job.tres = tres("gres/gpu=2");
    let suggested: Vec<Request> = site
        .fit(&request(4, 60))
        .suggestions
        .into_iter()
        .map(|found| found.request)
        .collect();
    assert_eq!(
        suggested,
        [
            Request {
                qos: Some("scavenger".into()),
                ..request(4, 60)
            },
            request(2, 60)
        ]
    );
}

#[test]
fn a_job_without_any_time_limit_counts_as_endless_against_tres_minutes() {
    let mut site = Site::campus(1);
    site.snapshot.partitions[0].max_time = Some(TimeLimit::Minutes(60));
    site.qos("normal").per_job.tres_minutes = tres("gres/gpu=600");
    let untimed = Request {
        time: None,
        ..request(1, 0)
    };
    assert_eq!(judged(&site, &untimed), "Never QOSMaxGRESMinutesPerJob");
    let suggested = &site.fit(&untimed).suggestions;
    assert!(suggested.iter().any(|each| each.request.time.is_some()));
}

#[test]
fn backfill_counts_a_job_of_a_no_reserve_qos_as_one_minute() {
    let mut site = Site::campus(1);
    site.qos("normal").per_job.tres_minutes = tres("gres/gpu=100");
    site.qos_rules("normal").flags.push("NoReserve".into());
    assert_eq!(
        judged(&site, &request(4, 60)),
        "Never QOSMaxGRESMinutesPerJob"
    );
    site.preempt_by_qos("REQUEUE");
    assert_eq!(judged(&site, &request(4, 60)), "Now");
}

#[test]
fn at_a_limit_on_nodes_a_job_starts_only_on_those_that_count_already() {
    let mut site = Site::campus(2);
    site.run_in_account("n2", owned("bob", "normal", job(6, 100)));
    site.account("vision").group.tres = tres("node=1");
    site.account("vision").usage.as_mut().unwrap().tres = tres("node=1");
    let simulated = site.simulate();
    let outcome = simulated.fit(&request(2, 60)).judgement.outcome;
    assert_eq!(outcome.verdict(), Verdict::Now);
    assert_eq!(simulated.hostlist(outcome.nodes()), "n2");
    assert_eq!(judged(&site, &request(3, 60)), "Later AssocGrpNodeLimit");
}

#[test]
fn a_low_fair_share_keeps_a_job_below_its_qos_threshold() {
    let mut site = Site::campus(1);
    site.prioritize_by_fair_share();
    site.qos_rules("normal")
        .flags
        .push("EnforceUsageThreshold".into());
    site.qos_rules("normal").usage_threshold = Some(0.5);
    assert_eq!(judged(&site, &request(1, 60)), "Now");
    site.own_association().fair_share = Some(0.00001);
    assert_eq!(judged(&site, &request(1, 60)), "Later QOSUsageThreshold");
    site.settings().enforce_part_limits = Some(EnforcePartLimits::All);
    assert_eq!(
        site.fit(&request(1, 60)).judgement.verdict(),
        Verdict::Never
    );
    site.settings().enforce_part_limits = Some(EnforcePartLimits::No);
    site.own_association().fair_share = None;
    assert_eq!(site.fit(&request(1, 60)).caveats, [Caveat::QosLimits]);
    site.settings().priority_type = Some("priority/basic".into());
    site.settings().version = Some("25.11.0".into());
    assert_eq!(judged(&site, &request(1, 60)), "Never QOSUsageThreshold");
}

#[test]
fn licenses_that_a_reservation_sets_aside_count_as_in_use() {
    let mut site = Site::campus(2);
    site.policy().licenses = Some(vec![License {
        name: "matlab".into(),
        total: 2,
        free: 2,
        ..License::default()
    }]);
    site.reserve("course", "n2", 120).licenses = [("matlab".into(), 2)].into();
    let for_minutes = |minutes| Request {
        licenses: LicenseRequest::parse_list("matlab").unwrap(),
        ..request(0, minutes)
    };
    assert_eq!(judged(&site, &for_minutes(60)), "Now");
    assert_eq!(judged(&site, &for_minutes(180)), "Later Licenses");
}

#[test]
fn an_array_uses_up_any_gres_and_names_the_jobs_that_its_later_tasks_preempt() {
    let mut site = Site::campus(1);
    site.preempt_by_qos("REQUEUE");
    site.run("n1", owned("bob", "scavenger", job(4, 60)));
    let mut tasks = Request {
        array: array(3, None),
        ..request(4, 60)
    };
    let outcome = site.fit(&tasks).judgement.outcome;
    assert!(matches!(
        outcome,
        Outcome::Starts {
            array: Some(ArrayStart { tasks: 2, .. }),
            ..
        }
    ));
    assert_eq!(outcome.preempts().len(), 1);

    let fpga = Gres {
        name: "fpga".into(),
        total: 1,
        used: Some(0),
        ..Gres::default()
    };
    site.snapshot.nodes[0].gres.push(fpga);
    tasks.gres[0].name = "fpga".into();
    tasks.gres[0].count = 1;
    let outcome = site.fit(&tasks).judgement.outcome;
    assert!(matches!(
        outcome,
        Outcome::Starts {
            array: Some(ArrayStart { tasks: 1, .. }),
            ..
        }
    ));
}

#[test]
fn a_job_that_is_shut_out_of_its_partition_waits_with_the_reason_of_its_first_limit() {
    let mut site = Site::campus(1);
    site.settings().enforce_part_limits = Some(EnforcePartLimits::No);
    site.snapshot.partitions[0].accounts = AccessList::Only(vec!["nlp".into()]);
    assert_eq!(judged(&site, &request(4, 60)), "Never AccountNotAllowed");
    site.own_association().per_job.tres = tres("gres/gpu=2");
    assert_eq!(judged(&site, &request(4, 60)), "Never AssocMaxGRESPerJob");
}

#[test]
fn a_time_from_the_limits_that_is_over_max_time_is_named_before_a_denied_qos() {
    let mut site = Site::campus(1);
    site.settings().enforce_part_limits = Some(EnforcePartLimits::No);
    site.snapshot.partitions[0].qos_names = AccessList::Only(vec!["staff".into()]);
    site.snapshot.partitions[0].max_time = Some(TimeLimit::Minutes(60));
    let untimed = Request {
        time: None,
        ..request(1, 0)
    };
    assert_eq!(judged(&site, &untimed), "Never QOSNotAllowed");
    site.own_association().per_job.wall_minutes = Some(600);
    assert_eq!(judged(&site, &untimed), "Never PartitionTimeLimit");
}

#[test]
fn too_many_nodes_are_named_before_too_long_a_time() {
    let mut site = Site::campus(2);
    site.settings().enforce_part_limits = Some(EnforcePartLimits::No);
    site.snapshot.partitions[0].max_time = Some(TimeLimit::Minutes(60));
    let on_nodes = |count, minutes| Request {
        min_nodes: Some(count),
        max_nodes: Some(count),
        ..request(1, minutes)
    };
    assert_eq!(judged(&site, &on_nodes(3, 60)), "Never PartitionNodeLimit");
    assert_eq!(judged(&site, &on_nodes(2, 90)), "Never PartitionTimeLimit");
    site.snapshot.partitions[0].max_nodes = Some(1);
    assert_eq!(judged(&site, &on_nodes(2, 90)), "Never PartitionNodeLimit");
}

#[test]
fn deny_on_limit_goes_by_the_time_limit_before_the_usage_factor() {
    let mut site = Site::campus(1);
    site.own_association().per_job.wall_minutes = Some(60);
    site.qos_rules("normal").usage_factor = 0.5;
    site.qos_rules("normal")
        .flags
        .push("UsageFactorSafe".into());
    assert_eq!(judged(&site, &request(1, 100)), "Now");
    site.qos_rules("normal").flags.push("DenyOnLimit".into());
    assert_eq!(
        judged(&site, &request(1, 100)),
        "Never AssocMaxWallDurationPerJobLimit"
    );
    assert_eq!(judged(&site, &request(1, 60)), "Now");
}

#[test]
fn before_23_02_a_job_with_gpus_and_no_room_is_checked_with_all_of_a_nodes_gpus() {
    for (version, expected) in [
        ("22.05.8", "Later AssocMaxGRESPerJob"),
        ("26.05.4", "Later Resources"),
    ] {
        let mut site = Site::campus(1);
        site.settings().version = Some(version.into());
        site.own_association().per_job.tres = tres("gres/gpu=4");
        site.run("n1", job(8, 60));
        let mut two_gpus = request(2, 60);
        two_gpus.gres[0].per = Per::Job;
        assert_eq!(judged(&site, &two_gpus), expected);
    }
}

#[test]
fn a_job_that_is_shut_out_counts_with_the_partitions_min_nodes() {
    let mut site = Site::campus(2);
    site.settings().enforce_part_limits = Some(EnforcePartLimits::No);
    site.snapshot.partitions[0].accounts = AccessList::Only(vec!["nlp".into()]);
    site.snapshot.partitions[0].min_nodes = 2;
    site.own_association().per_job.tres = tres("gres/gpu=6");
    assert_eq!(judged(&site, &request(4, 60)), "Never AssocMaxGRESPerJob");
}

#[test]
fn from_23_02_a_partitions_accounts_bind_only_where_associations_are_enforced() {
    for (version, expected) in [("22.05.8", Verdict::Never), ("26.05.4", Verdict::Now)] {
        let mut site = Site::campus(1);
        site.settings().version = Some(version.into());
        site.snapshot.partitions[0].accounts = AccessList::Only(vec!["nlp".into()]);
        assert_eq!(
            site.fit(&request(1, 60)).judgement.verdict(),
            Verdict::Never
        );
        site.settings().enforces.clear();
        assert_eq!(site.fit(&request(1, 60)).judgement.verdict(), expected);
        site.snapshot.viewer.as_mut().unwrap().accounts = Some(vec!["vision".into()]);
        let access = site.snapshot.access_to(&site.snapshot.partitions[0]);
        assert_eq!(access.is_open(), Some(expected == Verdict::Now));
    }
}

#[test]
fn before_26_05_a_qos_lifts_min_nodes_only_for_a_job_that_asks_for_fewer() {
    for (version, nodes_by_default) in [("22.05.8", 2), ("26.05.4", 1)] {
        let mut site = Site::campus(2);
        site.settings().version = Some(version.into());
        site.snapshot.partitions[0].min_nodes = 2;
        site.qos_rules("normal")
            .flags
            .push("PartitionMinNodes".into());
        let node_count = |request| site.fit(&request).judgement.outcome.nodes().len();
        assert_eq!(node_count(request(1, 60)), nodes_by_default);
        let on_one_node = Request {
            min_nodes: Some(1),
            max_nodes: Some(1),
            ..request(1, 60)
        };
        assert_eq!(node_count(on_one_node), 1);
    }
}

#[test]
fn an_exclusive_job_waits_for_a_node_whose_gpu_model_has_no_limit() {
    let mut site = Site::campus(2);
    site.snapshot.nodes[0].gres[0].model = Some("h200".into());
    site.snapshot.nodes[0].cpus = 32;
    site.snapshot.nodes[1].gres[0].model = Some("a100".into());
    site.run("n1", job(8, 60));
    site.run("n2", job(8, 90));
    let exclusive = Request {
        exclusive: true,
        ..request(8, 60)
    };
    for (limit, expected) in [
        ("gres/gpu:h200=5", Verdict::Later),
        ("gres/gpu:h200=5,gres/gpu:a100=5", Verdict::Never),
    ] {
        site.qos("normal").per_job.tres = tres(limit);
        assert_eq!(site.fit(&exclusive).judgement.verdict(), expected);
    }

    let mut site = Site::campus(2);
    site.snapshot.nodes[0].gres[0].model = Some("h200".into());
    site.qos("normal").per_job.tres = tres("gres/gpu:h200=5");
    site.run("n2", job(8, 90));
    assert_eq!(judged(&site, &exclusive), "Later QOSMaxGRESPerJob");
}

#[test]
fn a_job_that_may_spread_waits_for_as_few_nodes_as_its_limits_allow() {
    let mut site = Site::campus(2);
    site.qos("normal").per_job.tres = tres("node=1");
    site.run("n1", job(5, 60));
    site.run("n2", job(5, 90));
    let anywhere = |count| {
        let mut request = request(count, 60);
        request.gres[0].per = Per::Job;
        request
    };
    let outcome = site.fit(&anywhere(4)).judgement.outcome;
    assert_eq!(outcome.expected_start(), Some(minute(60)));
    assert_eq!(judged(&site, &anywhere(12)), "Never QOSMaxNodePerJobLimit");
}

#[test]
fn under_deny_on_limit_a_limit_per_node_counts_the_fewest_nodes_asked_for() {
    for (flags, expected) in [
        (vec![], Verdict::Now),
        (vec!["DenyOnLimit".into()], Verdict::Never),
    ] {
        let mut site = Site::campus(2);
        site.qos("normal").per_job.tres_per_node = tres("gres/gpu=5");
        site.qos_rules("normal").flags = flags;
        site.run("n1", job(4, 60));
        site.run("n2", job(4, 60));
        let mut anywhere = request(7, 60);
        anywhere.gres[0].per = Per::Job;
        assert_eq!(site.fit(&anywhere).judgement.verdict(), expected);
    }
}

#[test]
fn what_a_job_asks_of_each_node_is_not_added_up_against_a_limit_per_node() {
    let mut site = Site::campus(2);
    site.qos("normal").per_job.tres_per_node = tres("mem=150G");
    site.qos_rules("normal").flags = vec!["DenyOnLimit".into()];
    site.run("n1", job(4, 60));
    site.run("n2", job(4, 60));
    let mut anywhere = request(7, 60);
    anywhere.gres[0].per = Per::Job;
    anywhere.memory = Some(MemoryRequest::Node("100G".parse().unwrap()));
    assert_eq!(site.fit(&anywhere).judgement.verdict(), Verdict::Now);
}
