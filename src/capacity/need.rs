//! A rough test of whether a job's part would fit on one node, by counts alone.

use crate::model::{Job, Mebibytes, Name, Node, Per};

/// What one task of a job asks for over all its nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct TaskSize {
    pub gpus: u64,
    cpus: u32,
    memory: Mebibytes,
    listed_nodes: u32,
    /// Slurm's node count for a pending job can ignore GPUs that were not asked for per node.
    may_spread: bool,
    exclusive: bool,
}

impl TaskSize {
    pub fn of(job: &Job) -> Self {
        let mut gpu_requests = job.gres.iter().filter(|request| request.is_gpu());
        Self {
            gpus: job.gpus(),
            cpus: job.cpus,
            memory: job.memory(),
            listed_nodes: job.node_count.max(1),
            may_spread: gpu_requests.any(|request| request.per != Per::Node),
            exclusive: job.exclusive,
        }
    }

    pub fn per_node(self, model: Option<&Name>, most_gpus_on_a_node: u64) -> PerNodeNeed<'_> {
        let listed_nodes = u64::from(self.listed_nodes);
        let nodes = if self.may_spread {
            listed_nodes.max(self.gpus.div_ceil(most_gpus_on_a_node.max(1)))
        } else {
            listed_nodes
        };
        PerNodeNeed {
            gpus: self.gpus.div_ceil(nodes),
            model,
            cpus: u64::from(self.cpus).div_ceil(nodes),
            memory: Mebibytes(self.memory.0 / listed_nodes),
            exclusive: self.exclusive,
        }
    }
}

/// What a job needs on each of its nodes, if it is spread evenly.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PerNodeNeed<'a> {
    pub gpus: u64,
    pub model: Option<&'a Name>,
    pub cpus: u64,
    pub memory: Mebibytes,
    /// The job needs the node to itself.
    pub exclusive: bool,
}

impl<'a> PerNodeNeed<'a> {
    /// The need of `job` in a partition whose largest node has `most_gpus_on_a_node`.
    pub fn of(job: &'a Job, most_gpus_on_a_node: u64) -> Self {
        TaskSize::of(job).per_node(job.gpu_model(), most_gpus_on_a_node)
    }

    pub fn fits(&self, idle: &IdleResources) -> bool {
        self.cpus <= idle.cpus
            && idle.has_memory(self.memory)
            && self.gpus <= idle.gpus_of(self.model)
            && (idle.node_is_empty || !self.exclusive)
    }
}

/// What is idle on one node.
#[derive(Debug)]
pub struct IdleResources<'a> {
    node: &'a Node,
    gpus: u64,
    cpus: u64,
    /// `None` where memory is not scheduled.
    memory: Option<Mebibytes>,
    /// What [`Self::take`] has taken of each of the node's GPU models. It is empty until then.
    taken_by_model: Vec<u64>,
    node_is_empty: bool,
}

impl<'a> IdleResources<'a> {
    pub fn of(node: &'a Node, schedules_memory: bool) -> Self {
        Self {
            node,
            gpus: node.idle_gpus().unwrap_or(0),
            cpus: node.idle_cpus(),
            memory: schedules_memory.then(|| node.idle_memory()),
            taken_by_model: Vec::new(),
            node_is_empty: node.cpus_allocated == 0,
        }
    }

    pub(super) fn cpus(&self) -> u64 {
        self.cpus
    }

    /// `None` where memory is not scheduled.
    pub(super) fn memory(&self) -> Option<Mebibytes> {
        self.memory
    }

    pub(super) fn has_memory(&self, needed: Mebibytes) -> bool {
        self.memory.is_none_or(|memory| needed <= memory)
    }

    /// Takes away what a job needs. GPUs of no particular model are taken from the first models.
    pub(super) fn take(&mut self, need: &PerNodeNeed) {
        self.gpus = self.gpus.saturating_sub(need.gpus);
        self.cpus = self.cpus.saturating_sub(need.cpus);
        self.memory = self.memory.map(|memory| memory - need.memory);
        self.node_is_empty = false;
        self.taken_by_model.resize(self.node.gpus().count(), 0);
        let mut gpus_left = need.gpus;
        for (gres, taken) in self.node.gpus().zip(&mut self.taken_by_model) {
            if need.model.is_none() || need.model == gres.model.as_ref() {
                let more = gpus_left.min(self.node.surely_idle(gres) - *taken);
                *taken += more;
                gpus_left -= more;
            }
        }
    }

    /// The idle GPUs of `model`, or of any model for `None`.
    fn gpus_of(&self, model: Option<&Name>) -> u64 {
        if model.is_none() {
            return self.gpus;
        }
        for (position, gres) in self.node.gpus().enumerate() {
            if gres.model.as_ref() == model {
                let taken = self.taken_by_model.get(position).unwrap_or(&0);
                return self.node.surely_idle(gres) - taken;
            }
        }
        0
    }
}
