//! The jobs that run: each shift of each node group is filled from a seed of its own.

use fastrand::Rng;

use super::{
    clock::{HOUR, MINUTE, daylight, seeded},
    cluster::{Device, Hardware, NODE_GROUPS, NodeGroup, Role, Shift, USER},
    job::{Array, Job, Lane},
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

/// The size of the viewer's array.
const SWEEP_TASKS: u32 = 200;
/// After this many shifts the viewer cancels the rest of the array and submits another.
const SWEEP_ROUNDS: i64 = 40;
/// The share of its shifts in which an ordinary node holds a job that strands GPUs.
const HOG_CHANCE: f64 = 0.14;

/// A job, and when it ends.
type Run = (Job, i64);

/// Every job that runs at `now`.
pub fn running(now: i64) -> Vec<Job> {
    let mut jobs = Vec::with_capacity(256);
    for group in NODE_GROUPS.iter() {
        for (job, end) in runs_in(group, group.shift(now)) {
            if job.start <= Some(now) && now < end {
                jobs.push(job);
            }
        }
    }
    jobs
}

/// Every job that ended after `since`, up to `until`.
pub fn ended_between(since: i64, until: i64) -> Vec<Run> {
    let mut runs = Vec::new();
    for group in NODE_GROUPS.iter() {
        let mut shift = group.shift(since);
        while shift.start < until {
            runs.extend(runs_in(group, shift));
            shift = group.shift(shift.start + shift.length);
        }
    }
    runs.retain(|(_, end)| since < *end && *end <= until);
    runs
}

fn runs_in(group: &'static NodeGroup, shift: Shift) -> Vec<Run> {
    let mut rng = seeded(group.index.into(), shift.number);
    let for_whole_shift: Vec<Job> = match group.role {
        Role::Out(..) => Vec::new(),
        Role::Campaign(..) => campaign(group, shift).into_iter().collect(),
        Role::Sweep => sweep_tasks(group, shift),
        Role::Hogged => hogged(group, shift, &mut rng).into(),
        Role::Shared if !group.hardware.is_interactive() && rng.f64() < HOG_CHANCE => {
            hogged(group, shift, &mut rng).into()
        }
        _ => return mixed(group, shift, &mut rng),
    };
    let end = shift.start + shift.length;
    for_whole_shift.into_iter().map(|job| (job, end)).collect()
}

/// The job that a campaign runs in `shift`. It was submitted about two shifts before.
pub fn campaign(group: &'static NodeGroup, shift: Shift) -> Option<Job> {
    let Role::Campaign(user, name, nodes) = group.role else {
        return None;
    };
    let wait = shift.length * seeded(group.index.into(), shift.number).i64(150..250) / 100;
    let lane = Lane::Slow(group.index * 8 + shift.number.rem_euclid(8) as u32);
    let hardware = group.hardware;
    Some(Job {
        partition: hardware.partitions[0],
        // The job runs to its limit, which makes the forecast for the next one come true.
        limit_minutes: (shift.length / MINUTE) as u32,
        nodes,
        cpus: hardware.cpus,
        memory_gib: hardware.memory_gib / 100 * 90,
        device: hardware.device,
        slots: hardware.slots,
        names_model: true,
        group: Some(group),
        start: Some(shift.start),
        ..Job::new(lane.submit(shift.start - wait), user, name)
    })
}

/// The tasks of the viewer's array that run in `shift`, one in each slot of the node.
fn sweep_tasks(group: &'static NodeGroup, shift: Shift) -> Vec<Job> {
    let first_task = first_sweep_task(group, shift);
    let mut tasks = Vec::new();
    for slot in 0..group.hardware.slots {
        tasks.push(Job {
            id: Lane::Quick(slot).submit(shift.start).id,
            group: Some(group),
            first_slot: slot,
            start: Some(shift.start),
            ..sweep_row(group, shift, (first_task + slot).to_string(), 1)
        });
    }
    tasks
}

/// The row for the tasks of the viewer's array that its throttle holds back in `shift`.
pub fn waiting_sweep_tasks(group: &'static NodeGroup, shift: Shift) -> Job {
    let throttle = group.hardware.slots;
    let first_waiting = first_sweep_task(group, shift) + throttle;
    let indexes = format!("{first_waiting}-{}%{throttle}", SWEEP_TASKS - 1);
    Job {
        reason: Some("JobArrayTaskLimit"),
        ..sweep_row(group, shift, indexes, SWEEP_TASKS - first_waiting)
    }
}

/// The lowest index among the tasks that run in `shift`.
fn first_sweep_task(group: &NodeGroup, shift: Shift) -> u32 {
    shift.number.rem_euclid(SWEEP_ROUNDS) as u32 * group.hardware.slots
}

/// A row of the queue for the tasks `indexes` of the array that runs in `shift`.
fn sweep_row(group: &NodeGroup, shift: Shift, indexes: String, tasks: u32) -> Job {
    let age = shift.number.rem_euclid(SWEEP_ROUNDS) * shift.length;
    let submission = Lane::Slow(group.index * 8).submit(shift.start - age);
    Job {
        partition: "gpu-short",
        limit_minutes: 10,
        cpus: 8,
        memory_gib: 48,
        device: group.hardware.device,
        slots: 1,
        names_model: true,
        array: Some(Array {
            id: submission.id,
            indexes,
            tasks,
        }),
        ..Job::new(submission, USER, "hparam-sweep")
    }
}

/// A modest job, and one with few slots that takes all the memory or CPUs that are left.
fn hogged(group: &'static NodeGroup, shift: Shift, rng: &mut Rng) -> [Job; 2] {
    let quarter = group.hardware.slots / 4;
    let modest_slots = rng.u32(1..=quarter);
    let modest = ordinary(group, shift, 0, modest_slots, rng);
    let hog_slots = rng.u32(quarter..=quarter * 3 / 2);
    let mut hog = ordinary(group, shift, modest_slots, hog_slots, rng);
    // Without GPUs to strand, only memory can be hogged.
    if hog.device == Device::None || rng.f64() < 0.6 {
        (hog.user, hog.name) = pick(work::MEMORY_HOGS, rng);
        hog.memory_gib = group.hardware.memory_gib - modest.memory_gib;
    } else {
        (hog.user, hog.name) = pick(work::CPU_HOGS, rng);
        hog.cpus = group.hardware.cpus - modest.cpus;
    }
    [modest, hog]
}

/// The jobs that share the node in `shift`.
fn mixed(group: &'static NodeGroup, shift: Shift, rng: &mut Rng) -> Vec<Run> {
    let daylight = daylight(shift.middle());
    let mut jobs = Vec::new();
    let is_never_empty = !matches!(group.role, Role::Overflow | Role::Flaky);
    if !is_never_empty && rng.f64() > 1.6 * daylight - 0.1 {
        return jobs;
    }
    let slots_to_fill = match group.role {
        Role::Light => group.hardware.slots - 1,
        _ => group.hardware.slots,
    };
    // A job starts up to this long after the shift does, and ends up to this long before it.
    let slack = if group.role.is_quick() {
        shift.length / 2
    } else {
        shift.length / 8
    };

    let mut next_slot = 0;
    while next_slot < slots_to_fill {
        let slots = pick(job_sizes(group), rng).min(slots_to_fill - next_slot);
        let mut job = ordinary(group, shift, next_slot, slots, rng);
        next_slot += slots;
        let start = shift.start + rng.i64(0..slack);
        let end = shift.start + shift.length - rng.i64(0..slack);
        let was_submitted = rng.f64() < 0.52 + 0.38 * daylight;

        if is_never_empty && job.first_slot == 0 {
            // The first job lasts the whole shift. On one interactive node it is the viewer's.
            if group.hardware.is_interactive() && group.role == Role::Shared {
                job.user = USER;
                job.name = "jupyter";
            }
            jobs.push((job, shift.start + shift.length));
        } else if was_submitted {
            job.start = Some(start);
            jobs.push((job, end));
        }
    }
    jobs
}

/// The numbers of slots that jobs on this node take. A number that repeats is more likely.
fn job_sizes(group: &NodeGroup) -> &'static [u32] {
    if group.hardware.is_interactive() {
        &[1]
    } else if group.role.is_quick() {
        &[1, 1, 2]
    } else {
        &[1, 1, 2, 2, 4]
    }
}

/// A job that lasts the whole shift and takes no more than its slots' share of the node.
fn ordinary(
    group: &'static NodeGroup,
    shift: Shift,
    first_slot: u32,
    slots: u32,
    rng: &mut Rng,
) -> Job {
    let hardware = group.hardware;
    let lane = match group.role {
        Role::Quick(number) => Lane::Quick(number * 8 + first_slot),
        _ => Lane::Slow(group.index * 8 + first_slot),
    };
    let (user, name) = pick(work_for(group), rng);
    let cpus_per_slot = draw_cpus_per_slot(hardware, rng);
    let limit = draw_time_limit(group, rng);
    let memory_per_slot = draw_memory_per_slot(hardware, rng);
    Job {
        partition: partition_for(group),
        limit_minutes: (limit / MINUTE) as u32,
        cpus: cpus_per_slot * slots,
        memory_gib: memory_per_slot * slots,
        device: hardware.device,
        slots,
        names_model: rng.bool(),
        group: Some(group),
        first_slot,
        start: Some(shift.start),
        ..Job::new(lane.submit(shift.start), user, name)
    }
}

fn partition_for(group: &NodeGroup) -> &'static str {
    let partitions = group.hardware.partitions;
    if group.role.is_quick() {
        partitions[partitions.len() - 1]
    } else {
        partitions[0]
    }
}

fn work_for(group: &NodeGroup) -> &'static [Work] {
    if group.role.is_quick() {
        return work::QUICK;
    }
    match partition_for(group) {
        "gpu" => work::GPU,
        "cpu" => work::CPU,
        "interactive" => work::INTERACTIVE,
        _ => work::GENOMICS,
    }
}

/// An even number of CPUs: a slot's whole share, or beside a GPU sometimes two thirds of it.
fn draw_cpus_per_slot(hardware: &Hardware, rng: &mut Rng) -> u32 {
    let thirds = match hardware.device {
        Device::None => 3,
        _ => rng.u32(2..=3),
    };
    let cpus = hardware.cpus / hardware.slots * thirds / 3;
    cpus - cpus % 2
}

/// A multiple of 4 GiB, from half of a slot's share to all of it.
fn draw_memory_per_slot(hardware: &Hardware, rng: &mut Rng) -> u32 {
    let quarters = rng.u32(2..=4);
    let gib = hardware.memory_gib / hardware.slots * quarters / 4;
    gib - gib % 4
}

/// A time limit in seconds.
fn draw_time_limit(group: &NodeGroup, rng: &mut Rng) -> i64 {
    if group.hardware.is_interactive() {
        8 * HOUR
    } else if group.role.is_quick() {
        pick(&[5, 15, 60], rng) * MINUTE
    } else {
        pick(&[6, 8, 8, 12, 24], rng) * HOUR
    }
}

fn pick<T: Copy>(choices: &[T], rng: &mut Rng) -> T {
    // A random `usize` would differ between 32-bit and 64-bit machines.
    choices[rng.u32(..choices.len() as u32) as usize]
}
