//! What `why` finds for a job in the queue under a policy.

use super::{
    campus::{owned, tres},
    site::{Site, VIEWER, as_array, job},
};
use crate::{
    model::{AccessList, ArrayTasks, EnforcePartLimits, Job, JobExtras, License, TimeLimit},
    scheduling::{
        Verdict,
        fit::{self, Fix},
        why,
    },
};

fn verdict_and_fixes(site: &Site, id: u32) -> (Option<Verdict>, Vec<Fix>) {
    let simulated = site.simulate();
    let index = simulated.index_of(id);
    let Some(judgement) = why::judgement(&simulated.cluster, &simulated.plan, index) else {
        return (None, Vec::new());
    };
    (
        Some(judgement.verdict()),
        fit::fixes(&simulated.cluster, &simulated.plan, index, &judgement),
    )
}

fn waiting_for(reason: &str, gpus: u64) -> Job {
    Job {
        reason: Some(reason.into()),
        ..owned(VIEWER, "normal", job(gpus, 60))
    }
}

#[test]
fn a_job_that_has_yet_to_begin_is_judged_only_if_it_can_never_start() {
    let mut site = Site::campus(1);
    site.qos("normal").per_job.tres = tres("gres/gpu=2");
    let small = site.queue(waiting_for("BeginTime", 2));
    let large = site.queue(waiting_for("BeginTime", 4));
    assert_eq!(verdict_and_fixes(&site, small), (None, Vec::new()));
    assert_eq!(
        verdict_and_fixes(&site, large),
        (Some(Verdict::Never), Vec::new())
    );
}

#[test]
fn a_fix_moves_an_array_only_to_a_qos_with_room_for_all_its_tasks() {
    for (room, is_offered) in [(3, true), (2, false)] {
        let mut site = Site::campus(1);
        site.qos("normal").per_job.tres = tres("gres/gpu=2");
        site.qos("scavenger").group.submitted_jobs = Some(room);
        let array = ArrayTasks {
            job_id: 1,
            indexes: "1-3".into(),
            count: 3,
            throttle: None,
        };
        let id = site.queue(Job {
            array: Some(array.into()),
            ..waiting_for("QOSMaxGRESPerJob", 4)
        });
        let (_, fixes) = verdict_and_fixes(&site, id);
        let moves = |fix: &Fix| fix.request.qos.as_deref() == Some("scavenger");
        assert_eq!(fixes.iter().any(moves), is_offered);
    }
}

#[test]
fn a_fix_lowers_the_cpus_of_a_job_with_one_task_on_each_node() {
    for (tasks, expected) in [(1, Some(14)), (2, None)] {
        let mut site = Site::campus(1);
        site.run(
            "n1",
            Job {
                cpus: 50,
                ..job(1, 600)
            },
        );
        let id = site.queue(Job {
            cpus: 32,
            min_cpus_per_node: 32,
            tasks,
            ..waiting_for("Resources", 1)
        });
        let (_, fixes) = verdict_and_fixes(&site, id);
        let cpus = fixes.first().and_then(|fix| fix.request.cpus_per_task);
        assert_eq!(cpus, expected);
    }
}

#[test]
fn a_fix_asks_for_as_many_licenses_as_are_free() {
    let mut site = Site::campus(1);
    site.policy().licenses = Some(vec![License {
        name: "matlab".into(),
        total: 4,
        used: 2,
        free: 2,
        ..License::default()
    }]);
    let extras = JobExtras {
        licenses: Some("matlab:3".into()),
        ..JobExtras::default()
    };
    let id = site.queue(Job {
        extras: Some(extras.into()),
        ..waiting_for("Licenses", 1)
    });
    let (_, fixes) = verdict_and_fixes(&site, id);
    assert_eq!(fixes.len(), 1);
    assert_eq!(fixes[0].request.licenses[0].count, 2);
}

#[test]
fn a_fix_names_the_time_limit_where_the_new_qos_allows_more_than_the_partition() {
    for (wall_minutes, restates_time) in [(600, false), (601, true)] {
        let mut site = Site::campus(1);
        site.snapshot.partitions[0].max_time = Some(TimeLimit::Minutes(600));
        site.qos("normal").per_job.tres = tres("gres/gpu=2");
        site.qos("scavenger").per_job.wall_minutes = Some(wall_minutes);
        site.qos_rules("scavenger").flags = vec!["PartitionTimeLimit".into()];
        let id = site.queue(waiting_for("QOSMaxGRESPerJob", 4));
        let (_, fixes) = verdict_and_fixes(&site, id);
        let is_moved = |fix: &&Fix| fix.request.qos.as_deref() == Some("scavenger");
        let moved = fixes.iter().find(is_moved).unwrap();
        assert_eq!(moved.restates_time, restates_time);
    }
}

#[test]
fn no_fix_preempts_a_task_of_the_same_array() {
    for is_same_array in [false, true] {
        let mut site = Site::campus(1);
        site.preempt_by_qos("REQUEUE");
        let task = || as_array(1, None, owned(VIEWER, "scavenger", job(8, 60)));
        let mut running = task();
        if !is_same_array {
            running.array = None;
        }
        site.run("n1", running);
        let id = site.queue(task());
        let (_, fixes) = verdict_and_fixes(&site, id);
        assert_eq!(
            fixes.iter().any(|fix| fix.preempts.len() == 1),
            !is_same_array
        );
    }
}

#[test]
fn under_enforce_part_limits_a_fix_suits_every_partition_that_the_job_lists() {
    for (enforced, is_offered) in [
        (EnforcePartLimits::No, true),
        (EnforcePartLimits::All, false),
    ] {
        let mut site = Site::campus(1);
        site.settings().enforce_part_limits = Some(enforced);
        let mut strict = site.snapshot.partitions[0].clone();
        strict.name = "strict".into();
        strict.default = false;
        strict.qos_names = AccessList::AllBut(vec!["scavenger".into()]);
        site.snapshot.partitions.push(strict);
        site.snapshot.nodes[0].partitions.push("strict".into());
        site.qos("normal").per_job.tres = tres("gres/gpu=2");
        let id = site.queue(Job {
            partition: "main,strict".into(),
            ..waiting_for("QOSMaxGRESPerJob", 4)
        });
        let (_, fixes) = verdict_and_fixes(&site, id);
        let is_moved = |fix: &Fix| {
            fix.request.qos.as_deref() == Some("scavenger") && fix.request.partitions.len() == 2
        };
        assert_eq!(fixes.iter().any(is_moved), is_offered);
    }
}
