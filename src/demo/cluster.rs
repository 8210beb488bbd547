//! The demo's machines, the kind of work that each gets, and its outages.

use std::sync::LazyLock;

use super::{DAY, HOUR, MINUTE, USER, latest, seeded};
use crate::model::hostlist;

pub struct Hardware {
    pub prefix: &'static str,
    /// The first is where its long jobs go.
    pub partitions: &'static [&'static str],
    pub features: &'static str,
    pub cpus: u32,
    pub memory_gib: u32,
    pub device: Device,
    /// The shares that jobs take it in: GPUs, shards, or eighths of a CPU node. At most 8.
    pub slots: u32,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Device {
    None,
    Gpu(&'static str),
    Shard(&'static str),
}

pub const SHARDS_PER_GPU: u32 = 4;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// One user's whole-node jobs, back to back: the user, the job's name and its number of nodes.
    Campaign(&'static str, &'static str, usize),
    /// Never empty, so that the jobs that wait for whole nodes do not fit.
    Shared,
    /// Always holds a job that strands GPUs.
    Hogged,
    /// As `Shared`, and always has a usable slot.
    Light,
    /// Mostly empty at night.
    Overflow,
    /// As `Overflow`, and drained now and then.
    Flaky,
    /// As `Shared`, with jobs of at most three minutes. The number, 1 to 4, sets their ids apart.
    Quick(u32),
    /// The running tasks of the viewer's array.
    Sweep,
    /// Out for good: the state and the reason.
    Out(&'static str, &'static str),
}

/// A node, or the nodes of a campaign, whose jobs are planned together.
pub struct Bay {
    pub index: u32,
    pub hardware: &'static Hardware,
    pub role: Role,
    pub names: Vec<String>,
    pub hostlist: String,
}

/// A stretch of a bay's life that no job crosses.
#[derive(Clone, Copy)]
pub struct Shift {
    pub number: i64,
    pub start: i64,
    pub length: i64,
}

pub struct Outage {
    pub state: &'static str,
    pub reason: &'static str,
    pub since: i64,
}

const GPU: &[&str] = &["gpu", "gpu-short"];
const INTERACTIVE: &[&str] = &["interactive"];

/// Fewer nodes of a kind can be empty than its campaign needs, so a campaign's next job never fits.
#[rustfmt::skip]
static RACKS: [(Hardware, &[(usize, Role)]); 9] = {
    use Role::*;
    const fn kind(
        prefix: &'static str, partitions: &'static [&'static str], features: &'static str,
        cpus: u32, memory_gib: u32, device: Device, slots: u32,
    ) -> Hardware {
        Hardware { prefix, partitions, features, cpus, memory_gib, device, slots }
    }
    [
        (kind("h100", GPU, "intel,nvlink,ib", 96, 1536, Device::Gpu("h100"), 8), &[
            (1, Campaign("otter", "pretrain-7b", 2)), (1, Shared), (1, Hogged), (1, Campaign(USER, "finetune-13b", 1)),
            (2, Shared), (1, Campaign("heron", "video-diffusion", 2)),
        ]),
        (kind("a100", GPU, "amd,nvlink,ib", 128, 1000, Device::Gpu("a100"), 8), &[
            (1, Shared), (1, Hogged), (1, Light), (1, Out("IDLE+DRAIN", "GPU 3 fell off the bus (Xid 79), ticket 4711")),
            (1, Campaign("lynx", "protein-lm", 2)), (1, Shared), (1, Overflow),
        ]),
        (kind("l40s", GPU, "amd", 64, 500, Device::Gpu("l40s"), 4), &[
            (1, Quick(1)), (1, Quick(2)), (1, Sweep), (1, Shared), (1, Flaky), (3, Overflow),
        ]),
        (kind("t4", INTERACTIVE, "intel", 32, 184, Device::Gpu("t4"), 4), &[(1, Shared), (1, Light)]),
        (kind("mig", INTERACTIVE, "amd,mig", 32, 248, Device::Gpu("a100_1g.10gb"), 7), &[(1, Light)]),
        (kind("shard", INTERACTIVE, "amd", 32, 248, Device::Shard("l40s"), 8), &[(1, Light)]),
        (kind("cpu", &["cpu"], "amd,ib", 128, 500, Device::None, 8), &[
            (1, Quick(3)), (1, Quick(4)), (10, Shared), (1, Campaign("ibex", "wrf-forecast", 4)),
            (1, Out("DOWN+NOT_RESPONDING", "Not responding")), (8, Shared), (3, Overflow),
        ]),
        (kind("bigmem", &["bigmem"], "intel", 96, 3000, Device::None, 8), &[
            (1, Campaign("tapir", "hifiasm", 1)), (2, Shared),
        ]),
        (kind("seq", &["genomics"], "amd,nvme", 64, 752, Device::None, 8), &[(1, Shared), (1, Overflow)]),
    ]
};

pub static BAYS: LazyLock<Vec<Bay>> = LazyLock::new(|| {
    let mut bays = Vec::new();
    for (hardware, roles) in &RACKS {
        let mut names = (1..).map(|number| format!("{}-{number:02}", hardware.prefix));
        for role in roles
            .iter()
            .flat_map(|&(count, role)| std::iter::repeat_n(role, count))
        {
            let width = if let Role::Campaign(_, _, width) = role {
                width
            } else {
                1
            };
            let names: Vec<String> = names.by_ref().take(width).collect();
            let hostlist = hostlist::fold(names.iter().map(String::as_str));
            bays.push(Bay {
                index: bays.len() as u32,
                hardware,
                role,
                names,
                hostlist,
            });
        }
    }
    bays
});

impl Bay {
    pub fn shift(&self, at: i64) -> Shift {
        let mut rng = seeded(self.index.into(), -1);
        let length = match self.role {
            Role::Quick(_) | Role::Sweep => rng.i64(160..=180),
            Role::Campaign(..) => rng.i64(3..=6) * 2 * HOUR,
            _ => rng.i64(180..=360) * MINUTE,
        };
        let start = latest(at, length, rng.i64(0..length));
        Shift {
            number: start.div_euclid(length),
            start,
            length,
        }
    }

    pub fn outage(&self, now: i64) -> Option<Outage> {
        match self.role {
            Role::Out(state, reason) => Some(Outage {
                state,
                reason,
                since: latest(now - DAY, 7 * DAY, i64::from(self.index) * 7919),
            }),
            Role::Flaky => {
                // Jobs start in the first half of a shift, so none starts on the drained node.
                let shift = self.shift(now);
                let since = shift.start + shift.length / 2;
                let outage = Outage {
                    state: "DRAIN",
                    reason: "NHC: /scratch is not mounted",
                    since,
                };
                (shift.number % 2 == 0 && now >= since).then_some(outage)
            }
            _ => None,
        }
    }
}

/// Wednesday 06:00 UTC. It is put off by a week when it comes within two days, which no job's limit
/// exceeds, so the demo is never caught with its nodes closed.
pub fn next_maintenance(now: i64) -> i64 {
    latest(now + 9 * DAY, 7 * DAY, 6 * DAY + 6 * HOUR)
}

/// When Slurm last started: at a maintenance, once a quarter.
pub fn last_restart(now: i64) -> i64 {
    latest(now, 91 * DAY, 6 * DAY + 6 * HOUR)
}
