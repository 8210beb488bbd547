//! A simulated job, and how it gets an id without a counter.

use super::{
    clock::latest,
    cluster::{Device, NodeGroup, Role},
};

/// The resources that the site accounts for.
pub const TRES: [&str; 5] = ["cpu", "mem", "node", "billing", "gres/gpu"];
pub const LICENSE: &str = "vasp";
pub const LICENSES: u32 = 32;
/// Longer jobs need the QOS `long`.
const LONG_MINUTES: u32 = 24 * 60;

/// A job that runs or waits. Its resources are those of each of its nodes.
#[derive(Clone)]
pub struct Job {
    pub id: u32,
    pub submitted: i64,
    pub user: &'static str,
    pub name: &'static str,
    pub partition: &'static str,
    pub limit_minutes: u32,
    pub nodes: usize,
    pub cpus: u32,
    pub memory_gib: u32,
    pub device: Device,
    pub slots: u32,
    /// Whether the job names the GPU model in its request.
    pub names_model: bool,
    /// Where the job runs, or is planned to run.
    pub group: Option<&'static NodeGroup>,
    pub first_slot: u32,
    pub start: Option<i64>,
    /// Why the job waits, or `None` if it runs.
    pub reason: Option<&'static str>,
    pub priority: u32,
    /// The id of the job that this one depends on.
    pub after: Option<u32>,
    pub array: Option<Array>,
}

/// The tasks of an array that one row of the queue stands for.
#[derive(Clone)]
pub struct Array {
    pub id: u32,
    pub indexes: String,
    pub tasks: u32,
}

/// Ids rise by one every two seconds. Each source of jobs has a lane and submits only on its lane's
/// turn, so no two share an id.
#[derive(Clone, Copy)]
pub enum Lane {
    /// One of 40, with a turn every 160 seconds.
    Quick(u32),
    /// One of 512, with a turn every 34 minutes.
    Slow(u32),
}

/// The id that a job got, and when.
#[derive(Clone, Copy)]
pub struct Submission {
    pub id: u32,
    pub time: i64,
}

impl Lane {
    /// A submission on this lane's last turn up to `deadline`.
    pub fn submit(self, deadline: i64) -> Submission {
        // Quick and slow lanes take alternate ids, so each kind has a turn every four seconds.
        let time = match self {
            Self::Quick(lane) => latest(deadline, 4 * 40, (4 * lane).into()),
            Self::Slow(lane) => latest(deadline, 4 * 512, (4 * lane + 2).into()),
        };
        Submission {
            id: 1_000_000 + (time / 2).rem_euclid(9_000_000) as u32,
            time,
        }
    }
}

impl Job {
    /// A job for one CPU. The caller overrides the fields that matter to it.
    pub fn new(submission: Submission, user: &'static str, name: &'static str) -> Self {
        Self {
            id: submission.id,
            submitted: submission.time,
            user,
            name,
            partition: "gpu",
            limit_minutes: 60,
            nodes: 1,
            cpus: 1,
            memory_gib: 4,
            device: Device::None,
            slots: 0,
            names_model: false,
            group: None,
            first_slot: 0,
            start: None,
            reason: None,
            priority: 2000 + submission.id.wrapping_mul(7919) % 3000,
            after: None,
            array: None,
        }
    }

    pub fn is_running(&self) -> bool {
        self.reason.is_none()
    }

    /// Whether no hold, dependency or begin time keeps it out of line.
    pub fn is_eligible(&self) -> bool {
        !matches!(
            self.reason,
            Some("JobHeldUser" | "Dependency" | "BeginTime")
        )
    }

    /// How many jobs this row of the queue stands for.
    pub fn task_count(&self) -> u32 {
        self.array.as_ref().map_or(1, |array| array.tasks)
    }

    /// Work on the nodes that fill up only by day can be preempted.
    pub fn qos(&self) -> &'static str {
        match self.group {
            Some(group) if group.role == Role::Overflow => "scavenger",
            _ if self.limit_minutes > LONG_MINUTES => "long",
            _ => "normal",
        }
    }

    /// How many of the site's one kind of license it takes.
    pub fn licenses(&self) -> u32 {
        match self.name {
            "vasp-relax" => 1,
            "vasp-screen" => LICENSES,
            _ => 0,
        }
    }

    /// What it holds or asks for on all its nodes, by the names in [`TRES`].
    pub fn tres(&self) -> [u32; TRES.len()] {
        let nodes = self.nodes as u32;
        let cpus = self.cpus * nodes;
        let gpus = match self.device {
            Device::Gpu(_) => self.slots * nodes,
            _ => 0,
        };
        [cpus, self.memory_gib * 1024 * nodes, nodes, cpus, gpus]
    }

    pub fn account(&self) -> &'static str {
        match self.user {
            "heron" | "badger" | "gecko" => "vision",
            "lynx" | "tapir" | "walrus" => "genomics",
            "ibex" | "puffin" => "climate",
            "marten" | "wombat" => "chemistry",
            _ => "nlp",
        }
    }
}
