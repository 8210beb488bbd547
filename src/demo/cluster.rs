//! The demo's machines, the kind of work that each gets, and its outages.

use std::sync::LazyLock;

use super::clock::{DAY, HOUR, MINUTE, latest, seeded};
use crate::model::hostlist;

/// The viewer, who always has some jobs running and some waiting.
pub const USER: &str = "demo";

/// One kind of node.
pub struct Hardware {
    /// What the names of these nodes start with.
    pub prefix: &'static str,
    /// Long jobs go to the first of these, and short ones to the last.
    pub partitions: &'static [&'static str],
    pub features: &'static str,
    pub cpus: u32,
    pub memory_gib: u32,
    pub device: Device,
    /// How many equal shares jobs take a node in: GPUs, shards, or eighths of a CPU node. At most 8.
    pub slots: u32,
}

/// What a node's slots are, with the GPU model.
#[derive(Clone, Copy, PartialEq)]
pub enum Device {
    None,
    Gpu(&'static str),
    Shard(&'static str),
}

pub const SHARDS_PER_GPU: u32 = 4;

/// The kind of work that a node gets.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// One user's whole-node jobs, back to back: the user, the job's name and its number of nodes.
    Campaign(&'static str, &'static str, usize),
    /// Never empty, so that the jobs that wait for whole nodes do not fit.
    Shared,
    /// Always holds a job that strands GPUs.
    Hogged,
    /// As `Shared`, but one slot is always free and usable.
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
pub struct NodeGroup {
    pub index: u32,
    pub hardware: &'static Hardware,
    pub role: Role,
    pub names: Vec<String>,
    pub hostlist: String,
}

/// A node group's time is cut into shifts of equal length. Every job starts and ends within one.
#[derive(Clone, Copy)]
pub struct Shift {
    pub number: i64,
    pub start: i64,
    pub length: i64,
}

/// Why a node takes no jobs.
pub struct Outage {
    /// The node's whole state, or `None` if the node is draining and its jobs go on.
    pub state: Option<&'static str>,
    pub reason: &'static str,
    pub since: i64,
}

const GPU: &[&str] = &["gpu", "gpu-short"];
const INTERACTIVE: &[&str] = &["interactive"];

/// Each kind of node, and how many node groups of it have each role. Fewer nodes of a kind can be
/// empty than its campaign needs, so a campaign's next job never fits.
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

/// Every node of the cluster, in order.
pub static NODE_GROUPS: LazyLock<Vec<NodeGroup>> = LazyLock::new(|| {
    let mut groups = Vec::new();
    for (hardware, roles) in &RACKS {
        let mut unused_names = (1..).map(|number| format!("{}-{number:02}", hardware.prefix));
        for &(count, role) in *roles {
            for _ in 0..count {
                let names: Vec<String> = unused_names.by_ref().take(role.node_count()).collect();
                groups.push(NodeGroup {
                    index: groups.len() as u32,
                    hardware,
                    role,
                    hostlist: hostlist::fold(names.iter().map(String::as_str)),
                    names,
                });
            }
        }
    }
    groups
});

impl Hardware {
    pub fn is_interactive(&self) -> bool {
        self.partitions == INTERACTIVE
    }
}

impl Role {
    fn node_count(self) -> usize {
        match self {
            Self::Campaign(_, _, nodes) => nodes,
            _ => 1,
        }
    }

    pub fn is_quick(self) -> bool {
        matches!(self, Self::Quick(_))
    }
}

impl NodeGroup {
    /// The shift that `time` falls in.
    pub fn shift(&self, time: i64) -> Shift {
        let mut rng = seeded(self.index.into(), -1);
        let length = match self.role {
            Role::Quick(_) | Role::Sweep => rng.i64(160..=180),
            Role::Campaign(..) => rng.i64(3..=6) * 2 * HOUR,
            _ => rng.i64(180..=360) * MINUTE,
        };
        let start = latest(time, length, rng.i64(0..length));
        Shift {
            number: start.div_euclid(length),
            start,
            length,
        }
    }

    /// Why these nodes take no jobs at `now`, if they take none.
    pub fn outage(&self, now: i64) -> Option<Outage> {
        match self.role {
            Role::Out(state, reason) => Some(Outage {
                state: Some(state),
                reason,
                since: latest(now - DAY, 7 * DAY, i64::from(self.index) * 7919),
            }),
            Role::Flaky => self.flaky_outage(now),
            _ => None,
        }
    }

    /// A flaky node drains in the second half of every other shift. Jobs start in the first half, so
    /// none starts on the draining node.
    fn flaky_outage(&self, now: i64) -> Option<Outage> {
        let shift = self.shift(now);
        if shift.number % 2 != 0 || now < shift.middle() {
            return None;
        }
        Some(Outage {
            state: None,
            reason: "NHC: /scratch is not mounted",
            since: shift.middle(),
        })
    }
}

impl Shift {
    pub fn middle(self) -> i64 {
        self.start + self.length / 2
    }
}

/// The start of the next maintenance, a Wednesday at 06:00 UTC. It is put off by a week once it is
/// two days away. No job has a longer limit, so the maintenance never keeps one from starting.
pub fn next_maintenance(now: i64) -> i64 {
    latest(now + 9 * DAY, 7 * DAY, 6 * DAY + 6 * HOUR)
}

/// When Slurm last started: at a maintenance, once a quarter.
pub fn last_restart(now: i64) -> i64 {
    latest(now, 91 * DAY, 6 * DAY + 6 * HOUR)
}
