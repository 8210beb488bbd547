//! What one node can offer a job, or what it lacks. This follows `select/cons_tres`.

use super::{
    free::{Amounts, FreeResources},
    shortfall::Shortfall,
};
use crate::{
    model::{GresRequest, Mebibytes, MemoryRequest, Name, Node, Per},
    scheduling::{request::ResolvedRequest, version::SlurmVersion},
};

/// The part of a job that one node runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Share {
    pub tasks: u64,
    /// How many of [`ResolvedRequest::job_gpus`] are on this node.
    pub job_gpus: u64,
}

impl Share {
    /// The least that any node of `job` must take.
    fn smallest(job: &ResolvedRequest) -> Self {
        Self {
            tasks: job.least_tasks_on_a_node(),
            job_gpus: job.least_job_gpus_on_a_node(),
        }
    }

    /// The shares of `job` on `node_count` nodes, as even as they can be.
    pub fn spread(job: &ResolvedRequest, node_count: usize) -> impl Iterator<Item = Self> {
        let node_count = node_count as u64;
        // The first nodes each take one of what is left over.
        let part = move |total: u64, place: u64| {
            total / node_count + u64::from(place < total % node_count)
        };
        (0..node_count).map(move |place| Self {
            tasks: job.tasks.map_or(job.least_tasks_on_a_node(), |tasks| {
                part(tasks, place).max(1)
            }),
            job_gpus: part(job.job_gpus, place),
        })
    }

    /// How many of a generic resource this share needs.
    pub fn count_of(self, gres: &GresRequest) -> u64 {
        match gres.per {
            Per::Node | Per::Socket => gres.count,
            Per::Task => gres.count.saturating_mul(self.tasks),
            Per::Job => self.job_gpus.min(gres.count),
        }
    }
}

/// The most that one node can take of a job. It may not be able to take both at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Offer {
    pub tasks: u64,
    pub job_gpus: u64,
}

impl Offer {
    /// What `node` offers `job` while it has `free`.
    pub fn new(
        job: &ResolvedRequest,
        node: &Node,
        free: &FreeResources,
    ) -> Result<Self, Shortfall> {
        let least = Share::smallest(job);
        check(job, node, free, least)?;
        if fails_on_odd_cpus(job, node, free) {
            return Err(Shortfall::OddCpusPerTask);
        }
        let fits = |share| check(job, node, free, share).is_ok();
        let mut most_tasks = (job.tasks.unwrap_or(0)).min(job.tasks_per_node.unwrap_or(u64::MAX));
        if !job.overcommit {
            most_tasks = most_tasks.min(free.cpus / job.cpus_per_task);
        }
        let most_gpus = job.job_gpus.min(free.gpus);
        Ok(Self {
            tasks: largest_that_passes(least.tasks, most_tasks, |tasks| {
                fits(Share { tasks, ..least })
            }),
            job_gpus: largest_that_passes(least.job_gpus, most_gpus, |job_gpus| {
                fits(Share { job_gpus, ..least })
            }),
        })
    }
}

/// What Slurm allocates on `node` for one `share` of `job`.
pub fn amounts_for(job: &ResolvedRequest, node: &Node, share: Share) -> Amounts {
    let mut gpus = 0u64;
    for gres in job.gres.iter().filter(|gres| gres.is_gpu()) {
        gpus = gpus.saturating_add(share.count_of(gres));
    }
    if job.whole_nodes {
        gpus = gpus.max(node.gpu_count());
    }

    // With `--overcommit`, only `--ntasks-per-node` makes Slurm look for more than one task's CPUs.
    let tasks = if job.overcommit {
        job.tasks_per_node.unwrap_or(1)
    } else {
        share.tasks
    };
    let cpus_asked = (tasks.saturating_mul(job.cpus_per_task))
        .max(gpus.saturating_mul(job.cpus_per_gpu))
        .max(job.min_cpus_per_node)
        .min(u32::MAX.into());
    let threads = usable_threads_per_core(job, node);
    let mut cores = cpus_asked.div_ceil(threads);
    if job.tasks_per_core == Some(1) {
        let in_whole_cores = tasks.saturating_mul(job.cpus_per_task.div_ceil(threads));
        cores = cores.max(in_whole_cores.min(u32::MAX.into()));
    }
    let mut cpus = cores * node.core_size();
    if job.allocates_sockets {
        cpus = cpus.next_multiple_of(node.socket_size());
    }
    if job.whole_nodes {
        cpus = cpus.max(node.schedulable_cpus());
    }

    let memory = match job.memory {
        None => Mebibytes::ZERO,
        Some(MemoryRequest::Node(each)) => each,
        Some(MemoryRequest::Cpu(each)) if job.allocates_single_cpus && !job.whole_nodes => {
            each * cpus_asked
        }
        // Only `--threads-per-core` spares a job the charge for threads that it does not use.
        Some(MemoryRequest::Cpu(each)) if job.one_thread_per_core => {
            each * (cpus / node.core_size())
        }
        Some(MemoryRequest::Cpu(each)) => each * cpus,
        Some(MemoryRequest::Gpu(each)) => each * gpus,
        Some(MemoryRequest::WholeNode) => node.schedulable_memory(),
    };
    Amounts { gpus, cpus, memory }
}

/// How many of a core's threads count towards the job's CPUs. This follows
/// `job_mgr_determine_cpus_per_core`, which is `common_cpus_per_core` in 22.05.
fn usable_threads_per_core(job: &ResolvedRequest, node: &Node) -> u64 {
    if job.uses_all_threads {
        return node.core_size();
    }
    if job.one_thread_per_core {
        return 1;
    }
    let by_tasks = job
        .tasks_per_core
        .map(|tasks| tasks.saturating_mul(job.cpus_per_task));
    by_tasks.unwrap_or(u64::MAX).clamp(1, node.core_size())
}

/// Checks that `free` on `node` is enough for one `share` of `job`.
fn check(
    job: &ResolvedRequest,
    node: &Node,
    free: &FreeResources,
    share: Share,
) -> Result<(), Shortfall> {
    for gres in &job.gres {
        let free = free_count(job, gres, node, free)?;
        let needs = share.count_of(gres);
        if free < needs {
            return Err(Shortfall::Gres {
                name: model_or_name(gres),
                free,
                needs,
            });
        }
    }
    if job.whole_nodes && !free.is_empty {
        return Err(Shortfall::NotEmpty);
    }
    let needs = amounts_for(job, node, share);
    if needs.cpus > free.cpus {
        return Err(Shortfall::Cpus {
            free: free.cpus,
            needs: needs.cpus,
        });
    }
    if needs.memory > free.memory {
        return Err(Shortfall::Memory {
            free: free.memory,
            needs: needs.memory,
        });
    }
    if job.least_real_memory > node.memory {
        return Err(Shortfall::Memory {
            free: node.memory,
            needs: job.least_real_memory,
        });
    }
    if job.memory_is_unknown && free.memory == Mebibytes::ZERO && !free.is_empty {
        return Err(Shortfall::NoMemory);
    }
    Ok(())
}

fn model_or_name(gres: &GresRequest) -> Name {
    gres.model.as_ref().unwrap_or(&gres.name).clone()
}

/// How many of `wanted` one job could have on `node`.
fn free_count(
    job: &ResolvedRequest,
    wanted: &GresRequest,
    node: &Node,
    free: &FreeResources,
) -> Result<u64, Shortfall> {
    let mut count = None;
    for (position, gres) in node.gres.iter().enumerate() {
        if gres.name != wanted.name || (wanted.model.is_some() && wanted.model != gres.model) {
            continue;
        }
        let so_far: u64 = count.unwrap_or(0);
        count = Some(if gres.is_share() && job.shares_span_gpus {
            let on_all_gpus = if free.is_empty {
                Some(gres.total)
            } else {
                gres.free_on_all_gpus
            };
            so_far.saturating_add(on_all_gpus.unwrap_or(free.of_gres(position)))
        } else if gres.is_share() {
            // All of a job's shares must be on one GPU, so those of several models do not add up.
            so_far.max(free.of_gres(position))
        } else {
            so_far.saturating_add(free.of_gres(position))
        });
    }
    let Some(count) = count else {
        return Err(Shortfall::Absent(model_or_name(wanted)));
    };
    if wanted.is_gpu() && node.gpus_used.is_none() && !free.is_empty {
        return Err(Shortfall::GpuUseUnknown);
    }
    if wanted.is_gpu() && wanted.model.is_none() {
        return Ok(free.gpus);
    }
    Ok(count)
}

/// Before 23.02, `can_job_run_on_node` rounds the CPUs that a node can give down to whole tasks,
/// and the GRES filter then trims them by whole cores. Starting from an odd number, it ends one
/// CPU short of an even need. `_job_test` tries this first as if all cores were idle, and gives up if
/// that fails, so the number must be even both then and with the cores that really are idle.
fn fails_on_odd_cpus(job: &ResolvedRequest, node: &Node, free: &FreeResources) -> bool {
    let Some(MemoryRequest::Cpu(memory_per_cpu)) = job.memory else {
        return false;
    };
    let core = node.core_size();
    let has_fixed_tasks = job.tasks_per_node.is_some() || job.max_nodes == 1;
    let is_affected = job.version < SlurmVersion::V23_02
        && core > 1
        && has_fixed_tasks
        && !job.gres.is_empty()
        && job.cpus_per_gpu == 0
        && !job.whole_nodes
        && !job.one_thread_per_core;
    if !is_affected {
        return false;
    }
    let cpus_with_memory = free.memory.0 / memory_per_cpu.0.max(1) / core * core;
    let starts_odd = |cpus: u64| {
        let in_whole_tasks = cpus.min(cpus_with_memory) / job.cpus_per_task * job.cpus_per_task;
        !in_whole_tasks.is_multiple_of(core)
    };
    let cpus_needed = job
        .least_tasks_on_a_node()
        .saturating_mul(job.cpus_per_task);
    cpus_needed.is_multiple_of(core)
        && (starts_odd(node.schedulable_cpus()) || starts_odd(free.cpus))
}

/// The largest value up to `high` that passes. `low` must pass, and so must every value below one
/// that passes.
pub fn largest_that_passes(mut low: u64, mut high: u64, passes: impl Fn(u64) -> bool) -> u64 {
    // `high` is the likeliest answer, so it is tried first.
    if low >= high || passes(high) {
        return low.max(high);
    }
    high -= 1;
    while low < high {
        let middle = high - (high - low) / 2;
        if passes(middle) {
            low = middle;
        } else {
            high = middle - 1;
        }
    }
    low
}
