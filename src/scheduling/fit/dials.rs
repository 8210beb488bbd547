//! The figures of a request that a suggestion may lower.

use crate::model::{Mebibytes, MemoryRequest, Request, TimeLimit};

const MINUTES_PER_STEP: u32 = 5;
const MIB_PER_CPU_PER_STEP: u64 = 100;
/// The search for a shorter time than `UNLIMITED` starts at a year.
const STEPS_OF_UNLIMITED_TIME: u64 = 365 * 24 * 60 / MINUTES_PER_STEP as u64;
/// The search for less memory than a whole node's starts at 64 TiB.
const STEPS_OF_WHOLE_NODE: u64 = 64 * 1024;

/// One figure of a request. It is counted in steps that make round suggestions.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Dial {
    Time,
    Memory,
    Gpus,
    Cpus,
    Tasks,
    Nodes,
    /// The most that is asked for of any one license.
    Licenses,
}

impl Dial {
    /// The dial's setting in `request`, or `None` if the request does not name this figure.
    pub fn steps_in(self, request: &Request) -> Option<u64> {
        Some(match self {
            Self::Time => match request.time? {
                TimeLimit::Minutes(minutes) => minutes.div_ceil(MINUTES_PER_STEP).into(),
                TimeLimit::Unlimited => STEPS_OF_UNLIMITED_TIME,
            },
            Self::Memory => match request.memory? {
                MemoryRequest::Node(each) | MemoryRequest::Gpu(each) => each.0.div_ceil(1024),
                MemoryRequest::Cpu(each) => each.0.div_ceil(MIB_PER_CPU_PER_STEP),
                MemoryRequest::WholeNode => STEPS_OF_WHOLE_NODE,
            },
            Self::Gpus => request.gres.iter().find(|gres| gres.is_gpu())?.count,
            Self::Cpus => request.cpus_per_task.or(request.cpus_per_gpu)?.into(),
            Self::Tasks => request.tasks.or(request.tasks_per_node)?.into(),
            Self::Nodes => request.min_nodes?.into(),
            Self::Licenses => {
                let counts = request.licenses.iter().map(|license| license.count);
                counts.max()?.into()
            }
        })
    }

    pub fn can_be_lowered_in(self, request: &Request) -> bool {
        self.steps_in(request).is_some_and(|steps| steps > 1)
    }

    /// Whether `scontrol update` has a field for this figure as `request` spells it.
    pub fn can_be_updated_in(self, request: &Request) -> bool {
        self != Self::Memory || !matches!(request.memory, Some(MemoryRequest::Gpu(_)))
    }

    /// Turns the dial down to `steps`. It is never turned up.
    pub fn lower(self, request: &mut Request, steps: u64) {
        if self.steps_in(request).is_none_or(|own| steps >= own) {
            return;
        }
        let count = u32::try_from(steps).unwrap_or(u32::MAX);
        match self {
            Self::Time => {
                request.time = Some(TimeLimit::Minutes(count.saturating_mul(MINUTES_PER_STEP)))
            }
            Self::Memory => {
                request.memory = Some(match request.memory {
                    Some(MemoryRequest::Cpu(_)) => {
                        MemoryRequest::Cpu(Mebibytes(MIB_PER_CPU_PER_STEP) * steps)
                    }
                    Some(MemoryRequest::Gpu(_)) => MemoryRequest::Gpu(Mebibytes::from_gib(steps)),
                    _ => MemoryRequest::Node(Mebibytes::from_gib(steps)),
                });
            }
            Self::Gpus => {
                if let Some(gpus) = request.gres.iter_mut().find(|gres| gres.is_gpu()) {
                    gpus.count = steps;
                }
            }
            Self::Cpus if request.cpus_per_task.is_some() => {
                // Slurm sets a job's least CPUs on a node to those of one task.
                if request.min_cpus_per_node == request.cpus_per_task {
                    request.min_cpus_per_node = Some(count);
                }
                request.cpus_per_task = Some(count);
            }
            Self::Cpus => request.cpus_per_gpu = Some(count),
            Self::Tasks if request.tasks.is_some() => request.tasks = Some(count),
            Self::Tasks => request.tasks_per_node = Some(count),
            Self::Nodes => {
                request.min_nodes = Some(count);
                request.max_nodes = Some(count);
            }
            Self::Licenses => {
                for license in &mut request.licenses {
                    license.count = license.count.min(count);
                }
            }
        }
    }
}
