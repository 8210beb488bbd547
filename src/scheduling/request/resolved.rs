//! A request with one partition's defaults and limits applied.

use crate::{
    cluster::NodeIndex,
    model::{
        GresRequest, Mebibytes, MemoryRequest, Node, Per, SlurmVersion, Time, TimeLimit,
        constraint::Constraint,
    },
};

/// A request as Slurm would complete it in one partition.
#[derive(Clone, Debug)]
pub struct ResolvedRequest {
    pub min_nodes: u64,
    pub max_nodes: u64,
    /// The tasks of the whole job. With `None`, each node gets `tasks_per_node` of them, or one.
    pub tasks: Option<u64>,
    pub tasks_per_node: Option<u64>,
    /// The GPUs that `--gpus` leaves Slurm to spread over the job's nodes, or 0.
    pub job_gpus: u64,
    pub gres: Vec<GresRequest>,
    pub cpus_per_task: u64,
    pub cpus_per_gpu: u64,
    pub min_cpus_per_node: u64,
    pub one_thread_per_core: bool,
    /// `--ntasks-per-core`, or the 1 of `CR_ONE_TASK_PER_CORE`.
    pub tasks_per_core: Option<u64>,
    /// Under `CR_ONE_TASK_PER_CORE`, CPUs that are asked for by the GPU are always threads.
    pub uses_all_threads: bool,
    pub overcommit: bool,
    /// `--exclusive=user` or `--exclusive=mcs`.
    pub keeps_others_off: bool,
    /// The job may have CPUs that other jobs use, by `OverSubscribe`.
    pub shares_cpus: bool,
    /// The job's CPUs must be on the sockets of its GPUs.
    pub binds_to_gpus: bool,
    /// `MULTIPLE_SHARING_GRES_PJ`: its shards or MPS may be on several GPUs of a node.
    pub shares_span_gpus: bool,
    pub tmp_disk: Mebibytes,
    /// The `RealMemory` that each node needs, even where memory is not scheduled.
    pub least_real_memory: Mebibytes,
    /// `None` where memory is not scheduled, or the amount is unknown.
    pub memory: Option<MemoryRequest>,
    /// The request names no memory, and the cluster's default is unknown.
    pub memory_is_unknown: bool,
    pub time: TimeLimit,
    /// The longest time limit that the partition allows this job.
    pub longest_time: TimeLimit,
    /// The shortest time limit that the job accepts.
    pub min_time: TimeLimit,
    /// The nodes of `-w`, in ascending order.
    pub required_nodes: Vec<NodeIndex>,
    /// The nodes of `-x`, in ascending order.
    pub excluded_nodes: Vec<NodeIndex>,
    /// `-w` names more nodes than the job may have, so Slurm chooses among them.
    pub chooses_among_required: bool,
    pub constraint: Option<Constraint>,
    pub whole_nodes: bool,
    /// `CR_Socket`: CPUs are allocated by the socket.
    pub allocates_sockets: bool,
    /// `CR_CPU`: CPUs are allocated singly rather than by the core.
    pub allocates_single_cpus: bool,
    pub uses_cons_tres: bool,
    pub version: SlurmVersion,
}

impl ResolvedRequest {
    /// The tasks that each of the job's nodes must have room for.
    pub fn least_tasks_on_a_node(&self) -> u64 {
        if let Some(per_node) = self.tasks_per_node {
            return per_node;
        }
        if self.max_nodes == 1 {
            self.tasks.unwrap_or(1)
        } else {
            1
        }
    }

    /// How many of [`Self::job_gpus`] each of the job's nodes must have room for.
    pub fn least_job_gpus_on_a_node(&self) -> u64 {
        if self.max_nodes == 1 {
            self.job_gpus
        } else {
            self.job_gpus.min(1)
        }
    }

    pub fn has_gpus_per_task(&self) -> bool {
        self.gpus_per(Per::Task).is_some()
    }

    /// The most GPUs that the job could have on one node.
    pub fn most_gpus_on_a_node(&self) -> u64 {
        let tasks = self.tasks_per_node.or(self.tasks).unwrap_or(1);
        let mut gpus = 0u64;
        for gres in self.gres.iter().filter(|gres| gres.is_gpu()) {
            let times = if gres.per == Per::Task { tasks } else { 1 };
            gpus = gpus.saturating_add(gres.count.saturating_mul(times));
        }
        gpus
    }

    /// How long the job runs under the shortest time limit that it accepts.
    pub fn shortest_run_seconds(&self) -> i64 {
        let epoch = Time::default();
        self.min_time.end(epoch).since(epoch)
    }

    /// Whether `node` meets `--constraint` as it is, without a reboot.
    pub fn has_active_features(&self, node: &Node) -> bool {
        self.constraint
            .as_ref()
            .is_none_or(|constraint| node.has_active(constraint))
    }

    /// The CPUs of the whole job, before any are rounded up to cores.
    pub fn cpus_asked(&self) -> u64 {
        if self.overcommit {
            return self.min_nodes;
        }
        let tasks = self.tasks.unwrap_or(
            self.min_nodes
                .saturating_mul(self.tasks_per_node.unwrap_or(1)),
        );
        tasks.saturating_mul(self.cpus_per_task)
    }

    /// The GPUs asked for each node, task or socket, or for the whole job.
    pub fn gpus_per(&self, per: Per) -> Option<u64> {
        let gres = self
            .gres
            .iter()
            .find(|gres| gres.is_gpu() && gres.per == per)?;
        Some(gres.count.max(1))
    }

    /// Drops one way of counting the GPUs, once another that says the same has been checked.
    pub(super) fn drop_gpus_per(&mut self, per: Per) {
        self.gres.retain(|gres| !gres.is_gpu() || gres.per != per);
        if per == Per::Job {
            self.job_gpus = 0;
        }
    }
}
