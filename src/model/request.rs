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

/// A job as its submitter described it, before Slurm fills in defaults.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Request {
    pub partitions: Vec<Name>,
    pub min_nodes: Option<u32>,
    pub max_nodes: Option<u32>,
    pub tasks: Option<u32>,
    pub tasks_per_node: Option<u32>,
    pub cpus_per_task: Option<u32>,
    pub cpus_per_gpu: Option<u32>,
    pub min_cpus_per_node: Option<u32>,
    /// Each CPU asked for takes a whole core.
    pub one_thread_per_core: bool,
    pub memory: Option<MemoryRequest>,
    pub gres: Vec<GresRequest>,
    pub time: Option<TimeLimit>,
    /// Backfill may cut the limit down to this.
    pub min_time: Option<TimeLimit>,
    pub constraint: Option<Name>,
    /// Hostlists.
    pub required_nodes: Option<Name>,
    pub excluded_nodes: Option<Name>,
    pub exclusive: bool,
    pub reservation: Option<Name>,
    pub account: Option<Name>,
    pub qos: Option<Name>,
    /// Options that bear on placement and that the verdict leaves out.
    pub not_modelled: Vec<Name>,
    /// Why sbatch would refuse the batch script, although its options can be read.
    pub script_flaw: Option<&'static str>,
}
