//! A simulated job, and how it gets an id without a counter.

use super::cluster::{Bay, Device};

/// Resources are per node.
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
    /// Whether it asks for its GPUs' model.
    pub names_model: bool,
    /// Where it runs, or is planned to.
    pub bay: Option<&'static Bay>,
    pub first_slot: u32,
    pub start: Option<i64>,
    /// `None` once it runs.
    pub reason: Option<&'static str>,
    pub priority: u32,
    pub after: Option<u32>,
    pub array: Option<Array>,
}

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

impl Lane {
    /// The id and time of the last turn up to `by`.
    pub fn submit(self, by: i64) -> (u32, i64) {
        let (lanes, offset) = match self {
            Self::Quick(lane) => (40, 4 * lane),
            Self::Slow(lane) => (512, 4 * lane + 2),
        };
        let at = super::latest(by, 4 * lanes, offset.into());
        (1_000_000 + (at / 2).rem_euclid(9_000_000) as u32, at)
    }
}

impl Job {
    /// A job for one CPU, of which the caller overrides what matters.
    pub fn new((id, submitted): (u32, i64), user: &'static str, name: &'static str) -> Self {
        Self {
            id,
            submitted,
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
            bay: None,
            first_slot: 0,
            start: None,
            reason: None,
            priority: 2000 + id.wrapping_mul(7919) % 3000,
            after: None,
            array: None,
        }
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
