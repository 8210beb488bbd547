//! The jobs that run: each shift of each bay is filled from a seed of its own.

use fastrand::Rng;

use super::{
    HOUR, MINUTE, USER,
    cluster::{BAYS, Bay, Device, Role, Shift},
    daylight,
    job::{Array, Job, Lane},
    seeded,
};

/// A user and the name of their job.
type Work = (&'static str, &'static str);

#[rustfmt::skip]
mod work {
    use super::{USER, Work};

    pub const GPU: &[Work] = &[
        ("otter", "sft-llama"), ("heron", "train-vit"), ("heron", "nerf-scene"), ("lynx", "alphafold"),
        ("gecko", "yolo-train"), ("gecko", "segment"), ("marten", "gromacs-md"), ("wombat", "amber-fep"),
        ("puffin", "graphcast"), ("koala", "rlhf-reward"), ("koala", "whisper-ft"), ("walrus", "scvi-train"),
        ("badger", "clip-embed"), (USER, "lora-ablation"),
    ];
    pub const CPU: &[Work] = &[
        ("ibex", "cesm-ensemble"), ("puffin", "regrid-era5"), ("marten", "vasp-relax"), ("wombat", "orca-dft"),
        ("wombat", "lammps"), ("tapir", "bwa-mem"), ("koala", "dedup-corpus"), ("badger", "extract-frames"),
    ];
    pub const GENOMICS: &[Work] =
        &[("tapir", "gatk-joint"), ("tapir", "kraken2"), ("lynx", "star-align"), ("walrus", "cellranger")];
    pub const INTERACTIVE: &[Work] = &[
        ("gecko", "jupyter"), ("koala", "jupyter"), ("lynx", "rstudio"), ("puffin", "bash"), ("heron", "vscode"),
        ("marten", "vmd"),
    ];
    pub const QUICK: &[Work] = &[("gecko", "ci-test"), ("koala", "eval-ckpt"), ("lynx", "nf-fastqc"), ("marten", "dock")];
    pub const MEMORY_HOGS: &[Work] =
        &[("walrus", "scvi-atlas"), ("walrus", "scvi-atlas"), ("walrus", "embed-cells"), ("koala", "build-index")];
    pub const CPU_HOGS: &[Work] =
        &[("badger", "decode-video"), ("badger", "decode-video"), ("badger", "augment"), ("marten", "namd")];
}

const SWEEP_TASKS: u32 = 200;
/// Its owner then cancels the rest and submits another.
const SWEEP_ROUNDS: i64 = 40;

pub fn running(now: i64) -> Vec<Job> {
    let mut jobs = Vec::with_capacity(256);
    for bay in BAYS.iter() {
        let shift = bay.shift(now);
        let mut rng = seeded(bay.index.into(), shift.number);
        match bay.role {
            Role::Out(..) => {}
            Role::Campaign(..) => jobs.extend(campaign(bay, shift)),
            Role::Sweep => jobs.extend(sweep(bay, shift).0),
            Role::Hogged => jobs.extend(hogged(bay, shift, &mut rng)),
            Role::Shared if bay.hardware.partitions[0] != "interactive" && rng.f64() < 0.14 => {
                jobs.extend(hogged(bay, shift, &mut rng));
            }
            _ => jobs.extend(mixed(bay, shift, &mut rng, now)),
        }
    }
    jobs
}

/// The job that a campaign runs in `shift`. It was submitted about two shifts before.
pub fn campaign(bay: &'static Bay, shift: Shift) -> Option<Job> {
    let Role::Campaign(user, name, nodes) = bay.role else {
        return None;
    };
    let wait = shift.length * seeded(bay.index.into(), shift.number).i64(150..250) / 100;
    let lane = Lane::Slow(bay.index * 8 + shift.number.rem_euclid(8) as u32);
    let hardware = bay.hardware;
    Some(Job {
        partition: hardware.partitions[0],
        // It runs to its limit, which makes the forecast for the next one come true.
        limit_minutes: (shift.length / MINUTE) as u32,
        nodes,
        cpus: hardware.cpus,
        memory_gib: hardware.memory_gib / 100 * 90,
        device: hardware.device,
        slots: hardware.slots,
        names_model: true,
        bay: Some(bay),
        start: Some(shift.start),
        ..Job::new(lane.submit(shift.start - wait), user, name)
    })
}

/// The array's running tasks, and the row of those that its throttle holds back.
pub fn sweep(bay: &'static Bay, shift: Shift) -> (Vec<Job>, Job) {
    let (round, throttle) = (shift.number.rem_euclid(SWEEP_ROUNDS), bay.hardware.slots);
    let submission = Lane::Slow(bay.index * 8).submit(shift.start - round * shift.length);
    let row = |indexes, tasks| Job {
        partition: "gpu-short",
        limit_minutes: 10,
        cpus: 8,
        memory_gib: 48,
        device: bay.hardware.device,
        slots: 1,
        names_model: true,
        array: Some(Array {
            id: submission.0,
            indexes,
            tasks,
        }),
        ..Job::new(submission, USER, "hparam-sweep")
    };
    let (first, next) = (round as u32 * throttle, (round as u32 + 1) * throttle);
    let task = |slot| Job {
        id: Lane::Quick(slot).submit(shift.start).0,
        bay: Some(bay),
        first_slot: slot,
        start: Some(shift.start),
        ..row((first + slot).to_string(), 1)
    };
    let rest = row(
        format!("{next}-{}%{throttle}", SWEEP_TASKS - 1),
        SWEEP_TASKS - next,
    );
    (
        (0..throttle).map(task).collect(),
        Job {
            reason: Some("JobArrayTaskLimit"),
            ..rest
        },
    )
}

/// A modest job, and one with few slots that takes all the memory or CPUs that are left.
fn hogged(bay: &'static Bay, shift: Shift, rng: &mut Rng) -> [Job; 2] {
    let quarter = bay.hardware.slots / 4;
    let modest = ordinary(bay, shift, 0, rng.u32(1..=quarter), rng);
    let mut hog = ordinary(
        bay,
        shift,
        modest.slots,
        rng.u32(quarter..=quarter * 3 / 2),
        rng,
    );
    // Without GPUs to strand, only memory can be hogged.
    if hog.device == Device::None || rng.f64() < 0.6 {
        (hog.user, hog.name) = pick(work::MEMORY_HOGS, rng);
        hog.memory_gib = bay.hardware.memory_gib - modest.memory_gib;
    } else {
        (hog.user, hog.name) = pick(work::CPU_HOGS, rng);
        hog.cpus = bay.hardware.cpus - modest.cpus;
    }
    [modest, hog]
}

/// Of the jobs that share the node in `shift`, those that run at `now`.
fn mixed(bay: &'static Bay, shift: Shift, rng: &mut Rng, now: i64) -> Vec<Job> {
    let light = daylight(shift.start + shift.length / 2);
    let mut jobs = Vec::new();
    if matches!(bay.role, Role::Overflow | Role::Flaky) && rng.f64() > 1.6 * light - 0.1 {
        return jobs;
    }
    let is_interactive = bay.hardware.partitions[0] == "interactive";
    let sizes: &[u32] = match bay.role {
        _ if is_interactive => &[1],
        Role::Quick(_) => &[1, 1, 2],
        _ => &[1, 1, 2, 2, 4],
    };
    let (mut slot, end_slot) = (0, bay.hardware.slots - u32::from(bay.role == Role::Light));
    while slot < end_slot {
        let mut job = ordinary(bay, shift, slot, pick(sizes, rng).min(end_slot - slot), rng);
        let slack = shift.length
            / if matches!(bay.role, Role::Quick(_)) {
                2
            } else {
                8
            };
        let (start, end) = (
            shift.start + rng.i64(0..slack),
            shift.start + shift.length - rng.i64(0..slack),
        );
        let exists = rng.f64() < 0.52 + 0.38 * light;
        let is_anchor =
            slot == 0 && matches!(bay.role, Role::Shared | Role::Light | Role::Quick(_));
        slot += job.slots;
        if is_anchor && is_interactive && bay.role == Role::Shared {
            (job.user, job.name) = (USER, "jupyter");
        }
        if is_anchor {
            jobs.push(job);
        } else if exists && (start..end).contains(&now) {
            jobs.push(Job {
                start: Some(start),
                ..job
            });
        }
    }
    jobs
}

/// A job that lasts the whole shift and takes no more than its slots' share of the node.
fn ordinary(bay: &'static Bay, shift: Shift, first_slot: u32, slots: u32, rng: &mut Rng) -> Job {
    let hardware = bay.hardware;
    let (lane, partition, limits): (_, _, &[i64]) = match bay.role {
        Role::Quick(number) => (
            Lane::Quick(number * 8 + first_slot),
            hardware.partitions.last(),
            &[5 * MINUTE, 15 * MINUTE, HOUR],
        ),
        _ => (
            Lane::Slow(bay.index * 8 + first_slot),
            hardware.partitions.first(),
            &[6 * HOUR, 8 * HOUR, 8 * HOUR, 12 * HOUR, 24 * HOUR],
        ),
    };
    let partition = partition.copied().unwrap_or_default();
    let (user, name) = pick(
        match partition {
            _ if matches!(bay.role, Role::Quick(_)) => work::QUICK,
            "gpu" => work::GPU,
            "cpu" => work::CPU,
            "interactive" => work::INTERACTIVE,
            _ => work::GENOMICS,
        },
        rng,
    );
    let cpu_thirds = if hardware.device == Device::None {
        3
    } else {
        rng.u32(2..=3)
    };
    let limit = if partition == "interactive" {
        8 * HOUR
    } else {
        pick(limits, rng)
    };
    Job {
        partition,
        limit_minutes: (limit / MINUTE) as u32,
        cpus: hardware.cpus / hardware.slots * cpu_thirds / 3 / 2 * 2 * slots,
        memory_gib: hardware.memory_gib / hardware.slots * rng.u32(2..=4) / 4 / 4 * 4 * slots,
        device: hardware.device,
        slots,
        names_model: rng.bool(),
        bay: Some(bay),
        first_slot,
        start: Some(shift.start),
        ..Job::new(lane.submit(shift.start), user, name)
    }
}

fn pick<T: Copy>(choices: &[T], rng: &mut Rng) -> T {
    // Not `usize`, whose numbers differ between 32-bit and 64-bit machines.
    choices[rng.u32(..choices.len() as u32) as usize]
}
