//! What the screen makes of limits, preemption and fixes, on the recorded campus cluster.

use slurmfrag::{model::Snapshot, tui::Effect};

use crate::{
    rig::{Rig, saved},
    support::{assert_has, assert_lacks, in_project},
};

/// User bin of account vision looks at it.
fn campus() -> Snapshot {
    saved(&in_project("tests/fixtures/campus-22.05"))
}

/// The same, with job 10 as the viewer's. It waits for the limit of account vision.
fn with_my_job_at_a_limit() -> Snapshot {
    let mut snapshot = campus();
    let mut jobs = snapshot.jobs.iter_mut().flatten();
    jobs.find(|job| job.id == 10).unwrap().user = "bin".into();
    snapshot
}

#[test]
fn the_headline_says_what_the_viewer_can_start_and_why_not_more() {
    let mut rig = Rig::new(campus());
    assert_has(
        &rig.resize(160, 45).screen(),
        &[
            "13 of 18 idle GPUs are usable · you can start 3 GPUs now",
            "Why not 4: account vision may hold 14 GPUs and holds 11",
            "Why they are idle: jobs over a limit would take 6",
            "▣ 8 preemptible",
            "you can preempt 8",
            "11 of 14",
        ],
    );
    for (width, height) in [(80, 24), (60, 15)] {
        assert_has(
            &rig.resize(width, height).screen(),
            &["you can start 3 GPUs now"],
        );
    }
}

#[test]
fn without_the_queue_nothing_is_said_to_start() {
    let screen = Rig::new(Snapshot {
        jobs: None,
        ..campus()
    })
    .screen();
    assert_has(&screen, &["13 of 18"]);
    assert_lacks(&screen, &["you can start"]);
}

#[test]
fn mine_has_the_limits_and_the_fix_of_a_waiting_job_which_y_copies() {
    let mut rig = Rig::new(with_my_job_at_a_limit());
    let screen = rig.resize(160, 40).press("7↓").screen();
    assert_has(
        &screen,
        &[
            "1 running · 1 pending",
            "has a fix",
            "account vision may hold 14 GPUs and holds 11",
            "scontrol update JobId=10 TresPerNode=gres:gpu:3",
            "GPUs of account vision",
            "Fair share",
            "When they run",
        ],
    );
    rig.press("y");
    let [Effect::Copy(fix)] = &rig.effects[..] else {
        panic!("{:?}", rig.effects);
    };
    assert!(fix.starts_with("scontrol update JobId=10 "), "{fix}");
    assert_has(&screen, &[fix]);
}

#[test]
fn a_job_that_can_be_preempted_says_so() {
    let mut snapshot = campus();
    let mut jobs = snapshot.jobs.iter_mut().flatten();
    jobs.find(|job| job.id == 4).unwrap().user = "bin".into();
    let screen = Rig::new(snapshot).resize(160, 40).press("7↓").screen();
    assert_has(
        &screen,
        &["; can be preempted", "It can be preempted by a job of QOS"],
    );
}

#[test]
fn the_fit_panel_completes_accounts_and_qos_and_takes_an_srun_line() {
    let mut rig = Rig::new(campus());
    assert_has(
        &rig.press("f-A te\t --qos=de\t").screen(),
        &["▸ -A teaching --qos=debug "],
    );
    rig.press(&"\x08".repeat(30));
    let line = "srun --pty -t 60 \\\n --gres=gpu:4 bash -l\n";
    let screen = rig.send(slurmfrag::tui::Event::Paste(line.into())).screen();
    assert_has(
        &screen,
        &["later in gpu", "account vision may hold 14 GPUs"],
    );
}

#[test]
fn the_timeline_reaches_as_far_as_the_request_has_to_wait() {
    let mut rig = Rig::new(campus());
    assert_has(
        &rig.resize(160, 45).press("6").screen(),
        &["the next 24 hours"],
    );
    let screen = rig.press("f-G 8 -t 5:00:00").screen();
    assert_has(&screen, &["the next 48 hours", "★★"]);
}

#[test]
fn a_short_list_of_jobs_is_summed_by_account() {
    let screen = Rig::new(campus()).resize(160, 45).press("3").screen();
    assert_has(&screen, &["These jobs by account", "│ vision ", "│ nlp "]);
}

#[test]
fn a_tall_mine_view_tells_the_fix_and_what_can_start_without_a_key() {
    let screen = Rig::new(with_my_job_at_a_limit())
        .resize(200, 50)
        .press("7")
        .screen();
    assert_has(
        &screen,
        &[
            "scontrol update JobId=10 TresPerNode=gres:gpu:3",
            "GPUs of account science (parent of yours)",
            "you can start 3 GPUs now",
        ],
    );
    assert_lacks(&screen, &["vision (parent", "nlp-owned"]);
}

#[test]
fn a_short_list_of_jobs_fills_a_tall_screen() {
    let screen = Rig::new(campus()).resize(200, 50).press("3").screen();
    assert_has(
        &screen,
        &["When they run", "These jobs by user", "Job 2 · dataloader"],
    );
    assert!(screen.lines().nth(48).unwrap().ends_with('╯'), "{screen}");
}

#[test]
fn mine_tells_the_fix_at_80x24_while_the_cursor_is_on_a_running_job() {
    let screen = Rig::new(with_my_job_at_a_limit())
        .resize(80, 24)
        .press("7")
        .screen();
    assert_has(&screen, &["▸2 ", "scontrol update JobId=10 "]);
}
