//! The jobs that wait: the campaigns' next ones, the rest of the array, and one for each other reason.

use super::{
    clock::{DAY, HOUR, latest},
    cluster::{Device, NODE_GROUPS, Role, USER},
    job::{Job, Lane, Submission},
    workload::{campaign, running, waiting_sweep_tasks},
};

/// The first slow lane that no node group uses.
const FIRST_LANE: u32 = 504;

/// Every job that waits at `now`.
pub fn jobs(now: i64) -> Vec<Job> {
    let mut jobs = planned(now);
    for group in NODE_GROUPS.iter() {
        if group.role == Role::Sweep {
            jobs.push(waiting_sweep_tasks(group, group.shift(now)));
        }
    }
    jobs.extend(evaluation(now));
    jobs.extend(stuck(now));
    jobs.extend(short_of_licenses(now));
    jobs
}

/// Jobs that never start. Each is replaced once a day by one like it.
fn stuck(now: i64) -> [Job; 4] {
    let daily = |lane, hour| Lane::Slow(FIRST_LANE + lane).submit(latest(now, DAY, hour * HOUR));
    let too_wide = Job {
        // This is more nodes than ever have a GPU to spare.
        nodes: 16,
        reason: Some("Priority"),
        ..h100_job(daily(0, 9), "gecko", "ddp-scaling", 2)
    };
    let over_a_limit = Job {
        // The QOS `long` lets one user hold three such nodes.
        nodes: 4,
        limit_minutes: 36 * 60,
        names_model: true,
        reason: Some("QOSMaxGRESPerUser"),
        ..h100_job(daily(1, 11), "otter", "pretrain-30b", 8)
    };
    let held = Job {
        priority: 0,
        reason: Some("JobHeldUser"),
        ..h100_job(daily(2, 16), "koala", "distill", 4)
    };
    let deferred = Job {
        partition: "cpu",
        device: Device::None,
        start: Some(latest(now, DAY, 2 * HOUR) + DAY),
        reason: Some("BeginTime"),
        ..h100_job(daily(3, 2), "puffin", "nightly-ingest", 2)
    };
    [too_wide, over_a_limit, held, deferred]
}

/// A job that wants all the licenses, for as long as another holds one.
fn short_of_licenses(now: i64) -> Option<Job> {
    let submission = Lane::Slow(FIRST_LANE + 5).submit(latest(now, DAY, 13 * HOUR));
    let some_are_held = running(now).iter().any(|job| job.licenses() > 0);
    some_are_held.then(|| Job {
        partition: "cpu",
        cpus: 32,
        memory_gib: 64,
        reason: Some("Licenses"),
        ..Job::new(submission, "marten", "vasp-screen")
    })
}

fn h100_job(submission: Submission, user: &'static str, name: &'static str, gpus: u32) -> Job {
    Job {
        limit_minutes: 240,
        cpus: 8 * gpus,
        memory_gib: 60 * gpus,
        device: Device::Gpu("h100"),
        slots: gpus,
        ..Job::new(submission, user, name)
    }
}

/// The campaigns' coming jobs that have been submitted, soonest first.
fn planned(now: i64) -> Vec<Job> {
    let mut jobs = Vec::new();
    for group in NODE_GROUPS.iter() {
        let length = group.shift(now).length;
        for shifts_ahead in 1..=3 {
            if let Some(job) = campaign(group, group.shift(now + shifts_ahead * length))
                && job.submitted <= now
            {
                jobs.push(job);
            }
        }
    }
    jobs.sort_by_key(|job| job.start);

    let mut partitions_seen = Vec::new();
    for job in &mut jobs {
        let wait = job.start.unwrap_or(now) - now;
        job.priority = (12_000 - wait / 20) as u32;
        // Slurm says `Resources` only of the first in line in each partition.
        if partitions_seen.contains(&job.partition) {
            job.reason = Some("Priority");
        } else {
            job.reason = Some("Resources");
            partitions_seen.push(job.partition);
        }
    }
    jobs
}

/// The job that depends on the one that the viewer's campaign is running.
fn evaluation(now: i64) -> Option<Job> {
    let group = NODE_GROUPS
        .iter()
        .find(|group| matches!(group.role, Role::Campaign(USER, ..)))?;
    let shift = group.shift(now);
    Some(Job {
        cpus: 8,
        memory_gib: 64,
        device: group.hardware.device,
        slots: 1,
        reason: Some("Dependency"),
        after: Some(campaign(group, shift)?.id),
        ..Job::new(
            Lane::Slow(FIRST_LANE + 4).submit(shift.start),
            USER,
            "evaluate",
        )
    })
}
