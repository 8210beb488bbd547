//! What one node can offer a job, or what it lacks. This follows `select/cons_tres`.

use super::{
    free::{Amounts, FreeResources},
    quirks,
    shortfall::Shortfall,
};
use crate::scheduling::bisection::largest_that_passes;
use crate::{
    model::{GresRequest, Mebibytes, MemoryRequest, Name, Node, Per, SlurmVersion},
    scheduling::request::ResolvedRequest,
};

/// The part of a job that one node runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct JobPart {
    pub tasks: u64,
    /// How many of [`ResolvedRequest::job_gpus`] are on this node.
    pub job_gpus: u64,
}

impl JobPart {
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

    /// How many GPUs this share of `job` needs.
    fn gpus_of(self, job: &ResolvedRequest) -> u64 {
        let gpus = job.gres.iter().filter(|gres| gres.is_gpu());
        gpus.map(|gres| self.count_of(gres))
            .fold(0, u64::saturating_add)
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
        let least = JobPart::smallest(job);
        check(job, node, free, least)?;
        quirks::check(job, node, free)?;
        let fits = |share| check(job, node, free, share).is_ok();
        let mut most_tasks = (job.tasks.unwrap_or(0)).min(job.tasks_per_node.unwrap_or(u64::MAX));
        if !job.overcommit {
            most_tasks = most_tasks.min(free.cpus / job.cpus_per_task);
        }
        // From 24.11, `gres_filter_sock_core` gives a node no more tasks than its GPUs have CPUs for.
        if job.version >= SlurmVersion::V24_11
            && job.cpus_per_gpu > 0
            && let Some(gpus) = job.gpus_per(Per::Node)
        {
            most_tasks = most_tasks.min(gpus.saturating_mul(job.cpus_per_gpu) / job.cpus_per_task);
        }
        let most_gpus = job.job_gpus.min(free.gpus);
        Ok(Self {
            tasks: largest_that_passes(least.tasks, most_tasks, |tasks| {
                fits(JobPart { tasks, ..least })
            }),
            job_gpus: largest_that_passes(least.job_gpus, most_gpus, |job_gpus| {
                fits(JobPart { job_gpus, ..least })
            }),
        })
    }
}

/// What Slurm allocates on `node` for one `share` of `job`.
pub fn amounts_for(job: &ResolvedRequest, node: &Node, share: JobPart) -> Amounts {
    let mut gpus = share.gpus_of(job);
    if job.whole_nodes {
        gpus = gpus.max(node.gpu_count());
    }

    let tasks = tasks_with_own_cpus(job, share);
    let cpus_asked = cpus_asked(job, share, gpus);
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

/// The tasks of `share` for which Slurm looks for CPUs. With `--overcommit` that is one, unless the
/// job fixes how many each node has: by `--ntasks-per-node` or, if it has GRES, by having one node.
fn tasks_with_own_cpus(job: &ResolvedRequest, share: JobPart) -> u64 {
    if !job.overcommit {
        share.tasks
    } else if job.gres.is_empty() {
        job.tasks_per_node.unwrap_or(1)
    } else {
        job.least_tasks_on_a_node()
    }
}

/// The CPUs of one `share` of `job` with `gpus` GPUs, before they are rounded up to cores.
fn cpus_asked(job: &ResolvedRequest, share: JobPart, gpus: u64) -> u64 {
    (tasks_with_own_cpus(job, share).saturating_mul(job.cpus_per_task))
        .max(gpus.saturating_mul(job.cpus_per_gpu))
        .max(job.min_cpus_per_node)
        .min(u32::MAX.into())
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
    share: JobPart,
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
    // In 22.05, `gres_sched_add` gives a job with `--gpus` no more CPUs than go with the idle GPUs.
    if job.version < SlurmVersion::V23_02
        && job.job_gpus > 0
        && job.cpus_per_gpu > 0
        && !job.whole_nodes
    {
        let with_idle_gpus = free.gpus.saturating_mul(job.cpus_per_gpu);
        let asked = cpus_asked(job, share, needs.gpus);
        if asked > with_idle_gpus {
            return Err(Shortfall::Cpus {
                free: with_idle_gpus,
                needs: asked,
            });
        }
    }
    // `MaxCPUsPerNode` bounds what a job asks for, and not what that is rounded up to.
    let counted = if job.whole_nodes {
        needs.cpus
    } else {
        cpus_asked(job, share, needs.gpus)
    };
    if counted > free.cpus_under_cap {
        return Err(Shortfall::Cpus {
            free: free.cpus_under_cap,
            needs: counted,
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
