//! What one node can offer a job, or what it lacks.

use super::{
    release::Release,
    room::{KINDS, Room},
    shape::Shape,
};
use crate::{
    cluster::UnavailableReason,
    model::{GresRequest, Mebibytes, MemoryRequest, Name, Node, Per},
};

/// Why a node cannot take its part of a job.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Shortfall {
    Closed(UnavailableReason),
    Excluded,
    Feature,
    OutsideReservation,
    /// It has none at all of a generic resource or of a model of it.
    Absent(Name),
    /// Slurm's output does not tell how many of its GPUs are in use.
    GpusUnknown,
    Gres {
        name: Name,
        free: u64,
        needs: u64,
    },
    Cpus {
        free: u64,
        needs: u64,
    },
    Memory {
        free: Mebibytes,
        needs: Mebibytes,
    },
    /// How much memory the job needs is unknown, but all of it is taken.
    NoMemory,
    /// The job needs it to itself.
    NotEmpty,
    /// See [`Shape::trips_on_odd_cpus`].
    OddCpus,
}

impl Shortfall {
    /// Whether the two differ at most in their figures.
    pub fn is_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Gres { name, .. }, Self::Gres { name: other, .. }) => name == other,
            (Self::Cpus { .. }, Self::Cpus { .. }) | (Self::Memory { .. }, Self::Memory { .. }) => {
                true
            }
            _ => self == other,
        }
    }
}

/// The most that one node can take of a job. Both need not be possible together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Offer {
    pub tasks: u64,
    /// Of the GPUs asked for the whole job.
    pub gpus: u64,
}

/// What a job would hold on one node.
#[derive(Clone, Copy, Debug)]
pub struct Need {
    pub gpus: u64,
    pub cpus: u64,
    pub memory: Mebibytes,
}

impl Shape {
    fn amount(ask: &GresRequest, tasks: u64, job_gpus: u64) -> u64 {
        match ask.per {
            Per::Node | Per::Socket => ask.count,
            Per::Task => ask.count.saturating_mul(tasks),
            Per::Job => job_gpus.min(ask.count),
        }
    }

    /// What `node` gives up to `tasks` tasks and `job_gpus` of the job's GPUs.
    pub fn need(&self, node: &Node, tasks: u64, job_gpus: u64) -> Need {
        let gpus = self
            .gres
            .iter()
            .filter(|ask| ask.is_gpu())
            .fold(0u64, |sum, ask| {
                sum.saturating_add(Self::amount(ask, tasks, job_gpus))
            });
        let gpus = if self.whole_nodes {
            gpus.max(node.gpu_count())
        } else {
            gpus
        };
        let for_gpus = gpus.saturating_mul(self.cpus_per_gpu);
        let asked = tasks
            .saturating_mul(self.cpus_per_task)
            .max(for_gpus)
            .max(self.min_cpus)
            .min(u32::MAX.into());
        let threads = if self.one_thread_per_core {
            node.core_size()
        } else {
            1
        };
        let unit = if self.by_socket {
            u64::from(node.cpus / node.sockets.max(1)).max(1)
        } else {
            node.core_size()
        };
        let cpus = (asked * threads)
            .next_multiple_of(unit)
            .max(if self.whole_nodes {
                node.schedulable_cpus()
            } else {
                0
            });
        let memory = match self.memory {
            None => Mebibytes::ZERO,
            Some(MemoryRequest::Node(each)) => each,
            Some(MemoryRequest::Cpu(each)) if self.by_cpu && !self.whole_nodes => each * asked,
            Some(MemoryRequest::Cpu(each)) => each * (cpus / threads),
            Some(MemoryRequest::Gpu(each)) => each * gpus,
            Some(MemoryRequest::WholeNode) => node.schedulable_memory(),
        };
        Need { gpus, cpus, memory }
    }

    fn check(&self, node: &Node, room: &Room, tasks: u64, job_gpus: u64) -> Result<(), Shortfall> {
        for ask in &self.gres {
            let matches = |&kind: &usize| {
                node.gres[kind].name == ask.name
                    && (ask.model.is_none() || ask.model == node.gres[kind].model)
            };
            let mut kinds = (0..node.gres.len()).filter(matches).peekable();
            let name = || ask.model.clone().unwrap_or_else(|| ask.name.clone());
            let Some(&first) = kinds.peek() else {
                return Err(Shortfall::Absent(name()));
            };
            let amounts = kinds
                .filter(|&kind| kind < KINDS)
                .map(|kind| room.gres[kind]);
            let free = match () {
                () if ask.is_gpu() && node.gpus_used.is_none() && !room.empty => {
                    return Err(Shortfall::GpusUnknown);
                }
                () if ask.is_gpu() && ask.model.is_none() => room.gpus,
                () if node.gres[first].is_share() => amounts.max().unwrap_or(0),
                () => amounts.fold(0, u64::saturating_add),
            };
            let needs = Self::amount(ask, tasks, job_gpus);
            if free < needs {
                return Err(Shortfall::Gres {
                    name: name(),
                    free,
                    needs,
                });
            }
        }
        if self.whole_nodes && !room.empty {
            return Err(Shortfall::NotEmpty);
        }
        let need = self.need(node, tasks, job_gpus);
        match () {
            () if need.cpus > room.cpus => Err(Shortfall::Cpus {
                free: room.cpus,
                needs: need.cpus,
            }),
            () if need.memory > room.memory => Err(Shortfall::Memory {
                free: room.memory,
                needs: need.memory,
            }),
            () if self.memory_unknown && room.memory == Mebibytes::ZERO && !room.empty => {
                Err(Shortfall::NoMemory)
            }
            () => Ok(()),
        }
    }

    /// Before 23.02, Slurm rounds the CPUs that a node can give down to whole tasks, and then
    /// trims them by whole cores. From an odd number it so ends one short of an even need.
    fn trips_on_odd_cpus(&self, node: &Node, room: &Room) -> bool {
        let Some(MemoryRequest::Cpu(each)) = self.memory else {
            return false;
        };
        let core = node.core_size();
        let applies = self.release < Release::V23_02
            && core > 1
            && !self.gres.is_empty()
            && self.cpus_per_gpu == 0;
        if !applies || self.whole_nodes || self.one_thread_per_core {
            return false;
        }
        let usable = room.cpus.min(room.memory.0 / each.0.max(1) / core * core);
        let in_tasks = usable / self.cpus_per_task * self.cpus_per_task;
        let has_fixed_tasks = self.tasks_per_node.is_some() || self.max_nodes == 1;
        has_fixed_tasks
            && !in_tasks.is_multiple_of(core)
            && (self.least_tasks() * self.cpus_per_task).is_multiple_of(core)
    }

    pub fn offer(&self, node: &Node, room: &Room) -> Result<Offer, Shortfall> {
        let (tasks, gpus) = (self.least_tasks(), self.least_gpus());
        self.check(node, room, tasks, gpus)?;
        if self.trips_on_odd_cpus(node, room) {
            return Err(Shortfall::OddCpus);
        }
        let most_tasks = self
            .tasks
            .unwrap_or(0)
            .min(self.tasks_per_node.unwrap_or(u64::MAX))
            .min(room.cpus / self.cpus_per_task);
        Ok(Offer {
            tasks: largest(tasks, most_tasks, |tasks| {
                self.check(node, room, tasks, gpus).is_ok()
            }),
            gpus: largest(gpus, self.job_gpus.min(room.gpus), |gpus| {
                self.check(node, room, tasks, gpus).is_ok()
            }),
        })
    }
}

/// The largest value up to `high` that passes, given that `low` does and that passing is monotonic.
pub fn largest(mut low: u64, mut high: u64, passes: impl Fn(u64) -> bool) -> u64 {
    // The top is the likeliest answer.
    if low >= high || passes(high) {
        return low.max(high);
    }
    high -= 1;
    while low < high {
        let middle = high - (high - low) / 2;
        if passes(middle) {
            low = middle
        } else {
            high = middle - 1
        }
    }
    low
}
