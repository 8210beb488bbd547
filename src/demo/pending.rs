//! The jobs that wait: the campaigns' next ones, the rest of the array, and one for each other reason.

use super::{
    DAY, HOUR, USER,
    cluster::{BAYS, Device, Role},
    job::{Job, Lane},
    latest,
    workload::{campaign, sweep},
};

/// Past those of the bays.
const FIRST_LANE: u32 = 504;

pub fn jobs(now: i64) -> Vec<Job> {
    let mut jobs = planned(now);
    jobs.extend(
        BAYS.iter()
            .filter(|bay| bay.role == Role::Sweep)
            .map(|bay| sweep(bay, bay.shift(now)).1),
    );
    jobs.extend(evaluation(now));

    let daily = |lane, hour, user, name, reason, slots| Job {
        limit_minutes: 240,
        cpus: 8 * slots,
        memory_gib: 60 * slots,
        device: Device::Gpu("h100"),
        slots,
        reason: Some(reason),
        ..Job::new(
            Lane::Slow(FIRST_LANE + lane).submit(latest(now, DAY, hour * HOUR)),
            user,
            name,
        )
    };
    jobs.extend([
        // More nodes than ever have a GPU to spare.
        Job {
            nodes: 16,
            ..daily(0, 9, "gecko", "ddp-scaling", "Priority", 2)
        },
        Job {
            nodes: 4,
            names_model: true,
            ..daily(1, 11, "otter", "pretrain-30b", "QOSMaxGRESPerUser", 8)
        },
        Job {
            priority: 0,
            ..daily(2, 16, "koala", "distill", "JobHeldUser", 4)
        },
        Job {
            partition: "cpu",
            device: Device::None,
            start: Some(latest(now, DAY, 2 * HOUR) + DAY),
            ..daily(3, 2, "puffin", "nightly-ingest", "BeginTime", 2)
        },
    ]);
    jobs
}

/// The campaigns' jobs that have been submitted, soonest first.
fn planned(now: i64) -> Vec<Job> {
    let mut jobs = Vec::new();
    for bay in BAYS.iter() {
        let length = bay.shift(now).length;
        let coming = (1..=3).filter_map(|ahead| campaign(bay, bay.shift(now + ahead * length)));
        jobs.extend(coming.filter(|job| job.submitted <= now));
    }
    jobs.sort_by_key(|job| job.start);
    let mut led = Vec::new();
    for job in &mut jobs {
        job.priority = (12_000 - (job.start.unwrap_or(now) - now) / 20) as u32;
        // Slurm says `Resources` only of the first in line in each partition.
        job.reason = Some(if led.contains(&job.partition) {
            "Priority"
        } else {
            "Resources"
        });
        led.push(job.partition);
    }
    jobs
}

/// What follows the job that the viewer's campaign is running.
fn evaluation(now: i64) -> Option<Job> {
    let bay = BAYS
        .iter()
        .find(|bay| matches!(bay.role, Role::Campaign(USER, ..)))?;
    let shift = bay.shift(now);
    Some(Job {
        cpus: 8,
        memory_gib: 64,
        device: bay.hardware.device,
        slots: 1,
        reason: Some("Dependency"),
        after: Some(campaign(bay, shift)?.id),
        ..Job::new(
            Lane::Slow(FIRST_LANE + 4).submit(shift.start),
            USER,
            "evaluate",
        )
    })
}
