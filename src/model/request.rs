//! What a job asks for.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{GPU, Mebibytes, Name, TimeLimit, is_default};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "per", content = "mib", rename_all = "snake_case")]
pub enum MemoryRequest {
    Node(Mebibytes),
    Cpu(Mebibytes),
    Gpu(Mebibytes),
    /// `--mem=0`: all that each node has.
    WholeNode,
}

impl MemoryRequest {
    /// The amount as sbatch takes it.
    pub fn exact(self) -> String {
        match self {
            Self::Node(each) | Self::Cpu(each) | Self::Gpu(each) => each.exact(),
            Self::WholeNode => "0".into(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Per {
    Node,
    Job,
    Task,
    Socket,
}

/// So many of a generic resource, for each node, task or socket, or for the whole job.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct GresRequest {
    pub name: Name,
    #[serde(default, skip_serializing_if = "is_default")]
    pub model: Option<Name>,
    pub count: u64,
    pub per: Per,
}

impl GresRequest {
    pub fn is_gpu(&self) -> bool {
        self.name == GPU
    }

    /// Whether this asks for a share of a GPU rather than for a device.
    pub fn is_share(&self) -> bool {
        matches!(self.name.as_str(), "shard" | "mps")
    }
}

/// So many of one license, for the whole job.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct LicenseRequest {
    /// As it was typed. The name of a remote license may end in `@server`.
    pub name: Name,
    pub count: u32,
}

impl LicenseRequest {
    /// Whether this asks for the pool called `pool`. A remote one may be named without its server.
    pub fn is_of_pool(&self, pool: &str) -> bool {
        self.name == pool
            || pool
                .split_once('@')
                .is_some_and(|(name, _)| self.name == name)
    }

    /// Reads `matlab:2,ansys`, and adds up the counts of a name that repeats, as Slurm's
    /// `_build_license_list` does. Returns `None` for a malformed list, and for alternatives (`a|b`).
    pub fn parse_list(list: &str) -> Option<Vec<Self>> {
        if list.contains(|c: char| c == '|' || c.is_whitespace()) {
            return None;
        }
        let mut licenses: Vec<Self> = Vec::new();
        for entry in list.split([',', ';']).filter(|entry| !entry.is_empty()) {
            let (name, count) = entry.split_once([':', '=']).unwrap_or((entry, "1"));
            let count = count.parse().ok()?;
            if name.is_empty() {
                return None;
            }
            match licenses.iter_mut().find(|license| license.name == name) {
                Some(license) => license.count = license.count.saturating_add(count),
                None => licenses.push(Self {
                    name: name.into(),
                    count,
                }),
            }
        }
        Some(licenses)
    }
}

/// The tasks of `--array`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ArrayRequest {
    /// The option's value as it was typed, with the throttle.
    pub text: Name,
    /// How many different indexes there are.
    pub count: u32,
    /// Slurm refuses the job unless this is below `MaxArraySize`.
    pub highest_index: u32,
    /// The most tasks that may run at once.
    pub throttle: Option<u32>,
}

/// Whether a job's CPUs must be on the sockets that its GPUs are attached to: `--gres-flags`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum GresBinding {
    Enforce,
    Disable,
}

/// Whose jobs may share a node with this one: `--exclusive=user` or `--exclusive=mcs`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SharesWith {
    SameUser,
    SameMcsLabel,
}

/// A job as its submitter described it, before Slurm fills in defaults.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Request {
    /// The job's name, by which its earlier runs are found.
    pub name: Option<Name>,
    pub partitions: Vec<Name>,
    pub min_nodes: Option<u32>,
    pub max_nodes: Option<u32>,
    pub tasks: Option<u32>,
    pub tasks_per_node: Option<u32>,
    pub tasks_per_core: Option<u32>,
    pub tasks_per_gpu: Option<u32>,
    pub cpus_per_task: Option<u32>,
    pub cpus_per_gpu: Option<u32>,
    pub min_cpus_per_node: Option<u32>,
    /// Each CPU asked for takes a whole core.
    pub one_thread_per_core: bool,
    /// `--hint=multithread`: each thread may take a task, even under `CR_ONE_TASK_PER_CORE`.
    pub multithread: bool,
    /// `--overcommit`: several tasks may share a CPU.
    pub overcommit: bool,
    pub memory: Option<MemoryRequest>,
    /// `--tmp`: the least `TmpDisk` that each node must have.
    pub tmp_disk: Option<Mebibytes>,
    pub gres: Vec<GresRequest>,
    pub gres_binding: Option<GresBinding>,
    pub licenses: Vec<LicenseRequest>,
    pub array: Option<ArrayRequest>,
    pub time: Option<TimeLimit>,
    /// Backfill may cut the limit down to this.
    pub min_time: Option<TimeLimit>,
    pub constraint: Option<Name>,
    /// The hostlist of `--nodelist`.
    pub required_nodes: Option<Name>,
    /// The hostlist of `--exclude`.
    pub excluded_nodes: Option<Name>,
    /// The job takes whole nodes.
    pub exclusive: bool,
    /// It is never set together with `exclusive` or `oversubscribe`.
    pub shares_with: Option<SharesWith>,
    /// `--oversubscribe`: the job may share CPUs with other jobs, where the partition allows that.
    pub oversubscribe: bool,
    pub mcs_label: Option<Name>,
    /// One name, or a comma list of which any will do.
    pub reservation: Option<Name>,
    pub account: Option<Name>,
    /// One name, or a comma list of which any will do.
    pub qos: Option<Name>,
    /// What is taken off the job's priority.
    pub nice: i32,
    /// Whether Slurm may requeue the job. With `None`, the cluster's `JobRequeue` decides.
    pub requeue: Option<bool>,
    /// Options that bear on placement and that the verdict leaves out.
    pub not_modelled: Vec<Name>,
    /// Why sbatch would refuse the batch script, although its options can be read.
    pub script_flaw: Option<&'static str>,
}

impl Request {
    /// Each reservation that the job may run in.
    pub fn reservation_names(&self) -> impl Iterator<Item = &str> {
        self.reservation.iter().flat_map(|list| list.split(','))
    }

    /// Each QOS that the job may run under, as it was typed. Slurm ignores their letter case.
    pub fn qos_names(&self) -> impl Iterator<Item = &str> {
        self.qos.iter().flat_map(|list| list.split(','))
    }
}
