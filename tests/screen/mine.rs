//! The viewer's own jobs: the Mine view, the banners and the bell.

use std::fs;

use slurmfrag::{
    model::{ArrayTasks, Ending, Job, JobState, Snapshot, TimeLimit},
    slurm::run::Identity,
    tui::{Effect, NoticeKind},
};

use crate::{
    rig::{Rig, small_cluster},
    support::{
        assert_has, assert_lacks, eventually,
        fake::{Fake, Query},
        terminal::Terminal,
    },
};

/// The small cluster with these as the viewer's only jobs.
fn with_jobs(jobs: impl IntoIterator<Item = Job>) -> Snapshot {
    let mut snapshot = small_cluster();
    let viewer = snapshot.viewer.clone().unwrap().user;
    let queue = snapshot.jobs.as_mut().unwrap();
    queue.retain(|job| job.user != viewer);
    for mut job in jobs {
        job.user = viewer.clone();
        job.start = Some(snapshot.taken.plus(-3000));
        job.submitted = Some(snapshot.taken);
        if job.outcome().is_some() {
            job.ending = Some(Box::new(Ending {
                at: Some(snapshot.taken.plus(-60)),
                exit_code: Some(3),
                signal: None,
                log: Some(format!("/logs/{}.out", job.id).into()),
            }));
            snapshot.ended_jobs.push(job);
        } else {
            queue.push(job);
        }
    }
    snapshot
}

fn job(id: u32, state: &str) -> Job {
    Job {
        id,
        name: "train".into(),
        partition: "cpu".into(),
        state: JobState(state.into()),
        nodes: (state != "PENDING").then(|| "cpu-01".into()),
        time_limit: Some(TimeLimit::Minutes(600)),
        node_count: 1,
        cpus: 1,
        ..Job::default()
    }
}

fn task(index: u32, state: &str) -> Job {
    let array = ArrayTasks {
        job_id: 100,
        indexes: index.to_string().into(),
        count: 1,
        throttle: None,
    };
    Job {
        array: Some(Box::new(array)),
        ..job(100 + index, state)
    }
}

/// What the user is told of since the last call.
fn told(rig: &mut Rig) -> Vec<NoticeKind> {
    let mut kinds = Vec::new();
    for effect in rig.effects.drain(..) {
        if let Effect::Notify(notices) = effect {
            kinds.extend(notices.iter().map(|notice| notice.kind));
        }
    }
    kinds
}

#[test]
fn each_turn_in_a_jobs_life_is_told_once() {
    let mut rig = Rig::new(with_jobs([
        job(50, "PENDING"),
        job(49, "RUNNING"),
        job(48, "FAILED"),
    ]));
    assert_eq!(told(&mut rig), []);
    let near_its_limit = Job {
        time_limit: Some(TimeLimit::Minutes(53)),
        ..job(50, "RUNNING")
    };
    for (job, kind, banner) in [
        (
            job(50, "RUNNING"),
            NoticeKind::Started,
            "Job 50 (train) started on cpu-01",
        ),
        (
            job(50, "PENDING"),
            NoticeKind::Requeued,
            "requeued, and waits again",
        ),
        (job(50, "RUNNING"), NoticeKind::Started, "started on cpu-01"),
        (
            near_its_limit,
            NoticeKind::NearsLimit,
            "reaches its time limit in 3m",
        ),
        (
            job(50, "FAILED"),
            NoticeKind::Failed,
            "failed with exit code 3",
        ),
    ] {
        rig.poll(with_jobs([job.clone()])).poll(with_jobs([job]));
        assert_eq!(told(&mut rig), [kind]);
        assert_has(&rig.screen(), &[banner]);
        assert_lacks(&rig.press("\x1b").screen(), &[banner]);
    }
}

#[test]
fn a_preempted_job_rings_and_a_cancelled_or_completed_one_does_not() {
    let ids = [50, 51, 52];
    let mut rig = Rig::new(with_jobs(ids.map(|id| job(id, "RUNNING"))));
    rig.poll(with_jobs([
        job(50, "PREEMPTED"),
        job(51, "CANCELLED"),
        job(52, "COMPLETED"),
    ]));
    assert_eq!(told(&mut rig), [NoticeKind::Preempted]);
    assert_has(
        &rig.screen(),
        &["Job 50 (train) was preempted", "Job 52 (train) completed"],
    );
}

#[test]
fn a_poll_without_the_queue_is_no_news() {
    let mut rig = Rig::new(with_jobs([job(50, "RUNNING")]));
    rig.poll(Snapshot {
        jobs: None,
        ..small_cluster()
    });
    assert_eq!(told(rig.poll(with_jobs([job(50, "RUNNING")]))), []);
}

#[test]
fn a_poll_that_hides_the_viewers_jobs_is_no_news_and_says_so() {
    let mut rig = Rig::new(with_jobs([job(50, "RUNNING")]));
    rig.poll(Snapshot {
        hides_own_jobs: true,
        ..with_jobs([])
    });
    assert_has(
        &rig.press("7").screen(),
        &["does not say which jobs are yours"],
    );
    assert_eq!(told(rig.poll(with_jobs([job(50, "RUNNING")]))), []);
}

#[test]
fn a_resumed_job_is_not_announced_as_started() {
    let mut rig = Rig::new(with_jobs([job(50, "SUSPENDED")]));
    assert_eq!(told(rig.poll(with_jobs([job(50, "RUNNING")]))), []);
}

#[test]
fn an_array_is_one_row_and_rings_once_for_all_its_tasks() {
    let tasks =
        |states: [&str; 4]| with_jobs((0..).zip(states).map(|(index, state)| task(index, state)));
    let mut rig = Rig::new(tasks(["PENDING"; 4]));
    rig.poll(tasks(["RUNNING", "RUNNING", "PENDING", "PENDING"]));
    rig.poll(tasks(["FAILED", "RUNNING", "RUNNING", "PENDING"]));
    rig.poll(tasks(["FAILED", "FAILED", "COMPLETED", "RUNNING"]));
    assert_eq!(told(&mut rig), [NoticeKind::Started, NoticeKind::Failed]);
    let screen = rig
        .poll(with_jobs([task(3, "RUNNING")]))
        .press("7")
        .screen();
    assert_has(
        &screen,
        &["▸100_*", "1 done, 2 failed, 1 running", "/logs/101.out"],
    );
}

#[test]
fn an_ended_job_stays_after_slurm_has_forgotten_it() {
    let mut rig = Rig::new(with_jobs([job(50, "FAILED")]));
    assert_has(&rig.poll(with_jobs([])).screen(), &["train", "failed"]);
    let screen = rig.press("7").screen();
    assert_has(
        &screen,
        &["failed with exit code 3 after 49m, 1m ago", "/logs/50.out"],
    );
    rig.press("yy");
    assert!(matches!(rig.effects.last(), Some(Effect::Copy(log)) if log == "/logs/50.out"));
}

#[test]
fn a_trusted_command_runs_instead_of_the_bell_with_the_name_as_text() {
    let fake = Fake::new();
    let name = "$(touch hit); `touch hit`";
    fake.edit(Query::Queue, "big-run", name);
    fake.edit(Query::Queue, "daemon", &Identity::local().viewer.user);
    let command =
        r#"notify_command: /bin/sh -c 'echo "$SLURMFRAG_EVENT $SLURMFRAG_JOB_NAME" >> told'"#;
    let config = fake.home.write("own.yaml", command);
    let terminal = Terminal::open(
        &fake.home,
        &["--interval", "1", "--config", config.to_str().unwrap()],
    );
    terminal.wait_for("7 of 26");
    fake.edit(Query::Queue, "PENDING", "FAILED");
    let expected = format!("failed {name}\n");
    eventually("the command", || {
        let told = fs::read_to_string(fake.home.path().join("told")).ok()?;
        told.contains(&expected).then_some(())
    });
    assert_eq!(terminal.bells(), 0);
    assert!(!fake.home.path().join("hit").exists());
}
