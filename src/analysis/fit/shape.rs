//! A request as Slurm would complete it in one partition.

use super::{Bar, release::Release};
use crate::{
    analysis::Analysis,
    cluster::NodeIndex,
    model::{
        GresRequest, Mebibytes, MemoryRequest, Name, Node, Partition, Per, Request, TimeLimit,
        constraint::Constraint, hostlist,
    },
};

#[derive(Clone, Debug)]
pub struct Shape {
    pub min_nodes: u64,
    pub max_nodes: u64,
    /// `None`: as many on each node as `tasks_per_node`, or one.
    pub tasks: Option<u64>,
    /// GPUs asked for the whole job, to be spread over its nodes; else 0.
    pub job_gpus: u64,
    pub time: TimeLimit,
    /// The shortest limit that it accepts.
    pub min_time: TimeLimit,
    pub required: Vec<NodeIndex>,
    /// `-w` names more nodes than the job may have, so it chooses among them.
    pub among_required: bool,
    pub excluded: Vec<NodeIndex>,
    pub constraint: Option<Constraint>,
    pub whole_nodes: bool,
    /// It asks for no memory, and the cluster's default is unknown.
    pub memory_unknown: bool,
    pub tasks_per_node: Option<u64>,
    pub cpus_per_task: u64,
    pub cpus_per_gpu: u64,
    pub min_cpus: u64,
    pub one_thread_per_core: bool,
    /// Whole sockets are allocated.
    pub by_socket: bool,
    /// CPUs are allocated singly rather than by the core.
    pub by_cpu: bool,
    /// `None` where memory is not scheduled, or the amount is unknown.
    pub memory: Option<MemoryRequest>,
    pub gres: Vec<GresRequest>,
    pub release: Release,
}

impl Shape {
    pub fn new(
        analysis: &Analysis,
        request: &Request,
        partition: Option<&Partition>,
    ) -> Result<Self, Bar> {
        let settings = analysis.snapshot().settings.as_ref();
        let defaults = partition
            .map(|p| p.job_defaults)
            .unwrap_or_default()
            .or(settings.map(|s| s.job_defaults).unwrap_or_default());
        let selects = |word: &str| {
            let own = partition
                .map(|p| &p.select_parameters)
                .filter(|own| !own.is_empty() && word != "CR_ONE_TASK_PER_CORE");
            own.or(settings.map(|s| &s.select_parameters))
                .is_some_and(|set| set.iter().any(|parameter| parameter.starts_with(word)))
        };
        let wants_gpus = request.gres.iter().any(GresRequest::is_gpu);
        let per_gpu_default = defaults
            .memory_per_gpu
            .filter(|_| wants_gpus)
            .map(MemoryRequest::Gpu);
        let memory = request
            .memory
            .or(per_gpu_default)
            .or(defaults.memory)
            .or(settings.map(|_| MemoryRequest::WholeNode));
        let default_cpus_per_gpu = defaults
            .cpus_per_gpu
            .filter(|_| request.cpus_per_task.is_none());
        let max_time = partition
            .and_then(|p| p.max_time)
            .unwrap_or(TimeLimit::Unlimited);
        let time = request
            .time
            .or(partition.and_then(|p| p.default_time))
            .unwrap_or(max_time);
        let min_time = request.min_time.unwrap_or(time).min(time);
        if min_time > max_time {
            return Err(Bar::TimeLimit(max_time));
        }
        let mut shape = Self {
            min_nodes: 1,
            max_nodes: 1,
            tasks: request.tasks.map(u64::from),
            job_gpus: request
                .gres
                .iter()
                .filter(|ask| ask.is_gpu() && ask.per == Per::Job)
                .fold(0, |sum, ask| sum.saturating_add(ask.count)),
            time: time.min(max_time),
            min_time,
            required: required_nodes(analysis, request, partition)?,
            among_required: false,
            excluded: analysis.cluster.nodes_in(request.excluded_nodes.as_ref()),
            constraint: request.constraint.as_deref().and_then(Constraint::parse),
            whole_nodes: request.exclusive
                || partition.is_some_and(|p| p.whole_nodes)
                || settings.is_some_and(|s| s.gives_whole_nodes()),
            memory_unknown: memory.is_none(),
            tasks_per_node: request.tasks_per_node.map(u64::from),
            cpus_per_task: request.cpus_per_task.unwrap_or(1).max(1).into(),
            cpus_per_gpu: request
                .cpus_per_gpu
                .or(default_cpus_per_gpu)
                .unwrap_or(0)
                .into(),
            min_cpus: request.min_cpus_per_node.unwrap_or(0).into(),
            one_thread_per_core: request.one_thread_per_core
                || (selects("CR_ONE_TASK_PER_CORE")
                    && request.cpus_per_task.is_none_or(|cpus| cpus == 1)),
            by_socket: selects("CR_SOCKET"),
            by_cpu: selects("CR_CPU"),
            memory: memory.filter(|_| analysis.snapshot().schedules_memory()),
            gres: request.gres.clone(),
            release: Release::of(analysis.snapshot()),
        };
        shape.excluded.sort_unstable();
        shape.count_tasks_by_gpus()?;
        shape.count_nodes(request, partition)?;
        if let Some(ceiling) = defaults.max_memory {
            let first = analysis
                .snapshot()
                .nodes
                .iter()
                .find(|node| partition.is_none_or(|p| node.is_in(&p.name)));
            shape.apply_memory_ceiling(ceiling, request.memory.is_some(), first)?;
        }
        Ok(shape)
    }

    /// `--gpus-per-task` says how many tasks the GPUs of the job or of a node make.
    fn count_tasks_by_gpus(&mut self) -> Result<(), Bar> {
        let per_task = self.gpus_per(Per::Task);
        if let Some(per_task) = per_task.filter(|_| self.job_gpus > 0) {
            if self
                .tasks
                .get_or_insert(self.job_gpus / per_task)
                .saturating_mul(per_task)
                != self.job_gpus
            {
                return Err(Bar::Inconsistent(
                    "--gpus is not the number of tasks times --gpus-per-task",
                ));
            }
            self.drop_job_gpus();
        }
        if let Some((per_task, per_node)) = per_task.zip(self.gpus_per(Per::Node)) {
            let tasks_per_node = *self
                .tasks_per_node
                .get_or_insert((per_node / per_task).max(1));
            if tasks_per_node.saturating_mul(per_task) != per_node
                || self
                    .tasks
                    .is_some_and(|tasks| !tasks.is_multiple_of(tasks_per_node))
            {
                return Err(Bar::Inconsistent(
                    "the GPUs per node are not its tasks times --gpus-per-task",
                ));
            }
            self.gres
                .retain(|ask| !ask.is_gpu() || ask.per != Per::Task);
        }
        Ok(())
    }

    fn gpus_per(&self, per: Per) -> Option<u64> {
        self.gres
            .iter()
            .find(|ask| ask.is_gpu() && ask.per == per)
            .map(|ask| ask.count.max(1))
    }

    fn drop_job_gpus(&mut self) {
        self.job_gpus = 0;
        self.gres.retain(|ask| !ask.is_gpu() || ask.per != Per::Job);
    }

    fn count_nodes(&mut self, request: &Request, partition: Option<&Partition>) -> Result<(), Bar> {
        let listed = self.required.len() as u64;
        let (mut min, mut max) = (
            request.min_nodes.map_or(1, u64::from),
            request.max_nodes.map_or(u64::MAX, u64::from),
        );
        if let Some(per_node) = self.gpus_per(Per::Node).filter(|_| self.job_gpus > 0) {
            let nodes = self.job_gpus / per_node;
            if !self.job_gpus.is_multiple_of(per_node) || !(min..=max).contains(&nodes) {
                return Err(Bar::Inconsistent(
                    "--gpus is not the number of nodes times the GPUs per node",
                ));
            }
            (min, max) = (nodes, nodes);
            self.drop_job_gpus();
        }
        if let Some((tasks, per_node)) = self.tasks.zip(self.tasks_per_node) {
            if tasks > max.saturating_mul(per_node) {
                return Err(Bar::Inconsistent(
                    "--ntasks is more than the nodes times --ntasks-per-node",
                ));
            }
            min = min.max(tasks.div_ceil(per_node));
        }
        // Every node gets a task, and a GPU of those asked for the whole job.
        max = max.min(self.tasks.unwrap_or(u64::MAX));
        min = min.min(max);
        if self.release < Release::V23_02 {
            self.required.truncate(max.try_into().unwrap_or(usize::MAX));
        }
        self.among_required = self.required.len() as u64 > max;
        min = min.max(listed.min(max));
        if self.job_gpus > 0 {
            let checked = if self.release < Release::V23_02 {
                listed.max(request.min_nodes.unwrap_or(1).into())
            } else {
                min
            };
            if self.job_gpus < min.min(checked) {
                return Err(Bar::Inconsistent("--gpus is less than the number of nodes"));
            }
            // Without `--nodes`, tasks that need more nodes than there are GPUs get a GPU on each.
            if request.max_nodes.is_some() || self.tasks.is_none() {
                max = max.min(self.job_gpus);
            }
        } else if self.tasks.is_none() && request.max_nodes.is_none() {
            max = min;
        }
        let (least, most) = partition.map_or((0, None), |p| {
            (u64::from(p.min_nodes), p.max_nodes.map(u64::from))
        });
        match most {
            Some(most) if min > most || (request.max_nodes.is_some() && max > most) => {
                return Err(Bar::MaxNodes(most));
            }
            _ if request.max_nodes.is_some() && max < least => return Err(Bar::MinNodes(least)),
            _ => self.min_nodes = min.max(least),
        }
        self.max_nodes = max.min(most.unwrap_or(u64::MAX)).max(self.min_nodes);
        Ok(())
    }

    /// Past `MaxMemPerCPU`, Slurm gives the job more CPUs instead of refusing it. It measures a
    /// request for a whole node by the partition's `first`.
    fn apply_memory_ceiling(
        &mut self,
        ceiling: MemoryRequest,
        asked: bool,
        first: Option<&Node>,
    ) -> Result<(), Bar> {
        let memory = match (self.memory, first) {
            (Some(MemoryRequest::WholeNode), Some(first)) if asked => {
                Some(MemoryRequest::Node(first.schedulable_memory()))
            }
            (memory, _) => memory,
        };
        let cpus = match first.filter(|_| self.whole_nodes) {
            Some(first) => first.schedulable_cpus(),
            None => self
                .cpus_per_task
                .saturating_mul(self.tasks_on_fullest_node()),
        };
        match (memory, ceiling) {
            (Some(MemoryRequest::Cpu(each)), MemoryRequest::Cpu(most)) if each > most => {
                let factor = each.0.div_ceil(most.0.max(1));
                self.cpus_per_task = self.cpus_per_task.saturating_mul(factor);
                self.memory = Some(MemoryRequest::Cpu(Mebibytes(each.0.div_ceil(factor))));
            }
            (Some(MemoryRequest::Node(each)), MemoryRequest::Cpu(most)) => {
                self.min_cpus = self.min_cpus.max(each.0.div_ceil(most.0.max(1)))
            }
            (Some(MemoryRequest::WholeNode), MemoryRequest::Node(most)) => {
                self.memory = Some(MemoryRequest::Node(most))
            }
            (Some(MemoryRequest::Node(each)), MemoryRequest::Node(most))
                if each > most && asked =>
            {
                return Err(Bar::MemoryLimit(MemoryRequest::Node(most)));
            }
            (Some(MemoryRequest::Cpu(each)), MemoryRequest::Node(most)) if each * cpus > most => {
                return Err(Bar::MemoryLimit(MemoryRequest::Node(most)));
            }
            _ => {}
        }
        Ok(())
    }

    fn tasks_on_fullest_node(&self) -> u64 {
        self.least_tasks()
            .max(self.tasks.unwrap_or(1).div_ceil(self.max_nodes))
    }

    /// The tasks that any one of its nodes must have room for, even if the job has fewer in all.
    pub fn least_tasks(&self) -> u64 {
        self.tasks_per_node
            .or(self.tasks.filter(|_| self.max_nodes == 1))
            .unwrap_or(1)
    }

    /// The same for the GPUs asked for the whole job.
    pub fn least_gpus(&self) -> u64 {
        if self.max_nodes == 1 {
            self.job_gpus
        } else {
            self.job_gpus.min(1)
        }
    }
}

fn required_nodes(
    analysis: &Analysis,
    request: &Request,
    partition: Option<&Partition>,
) -> Result<Vec<NodeIndex>, Bar> {
    let (mut nodes, mut stranger) = (Vec::new(), None);
    // The list was checked when it was read.
    let _ = hostlist::for_each(
        request.required_nodes.as_deref().unwrap_or_default(),
        |name| {
            let belongs = |&node: &NodeIndex| {
                partition.is_none_or(|partition| analysis.node(node).is_in(&partition.name))
            };
            match analysis.cluster.node_named(name).filter(belongs) {
                Some(node) => nodes.push(node),
                None => _ = stranger.get_or_insert_with(|| Name::from(name)),
            }
        },
    );
    nodes.sort_unstable();
    nodes.dedup();
    stranger.map_or(Ok(nodes), |name| Err(Bar::NotInPartition(name)))
}
