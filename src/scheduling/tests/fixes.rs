//! What `why` finds for a job in the queue under a policy.

use super::{
    campus::{owned, tres},
    site::{Site, VIEWER, job},
};
use crate::{
    model::{ArrayTasks, Job},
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
