//! A node as Slurm reports it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Mebibytes, Name, NodeState, Time, constraint::Constraint, is_default};

/// The name of the generic resource that counts as a GPU.
pub const GPU: &str = "gpu";

/// The most CPUs or GPUs that one node may have. Slurm itself keeps CPU counts in 16 bits.
pub const MAX_PER_NODE: u32 = 65_535;

/// The most memory that one node may have: an exbibyte.
const MAX_MEMORY: Mebibytes = Mebibytes(1 << 40);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Node {
    /// `NodeName`: what sbatch and squeue call it.
    pub name: Name,
    /// `NodeHostName`, where it differs from the name.
    #[serde(default, skip_serializing_if = "is_default")]
    pub host: Option<Name>,
    pub state: NodeState,
    #[serde(default, skip_serializing_if = "is_default")]
    pub reason: Option<Name>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub reason_by: Option<Name>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub reason_at: Option<Time>,
    #[serde(default)]
    pub partitions: Vec<Name>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub features: Vec<Name>,
    /// Those of `features` that are not active now.
    #[serde(default, skip_serializing_if = "is_default")]
    pub inactive_features: Vec<Name>,
    /// `CPUTot`, specialized cores included.
    pub cpus: u32,
    pub cpus_allocated: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub cpus_specialized: u32,
    pub cpus_per_core: u32,
    pub sockets: u32,
    /// `RealMemory`, `MemSpecLimit` included.
    #[serde(rename = "memory_mib")]
    pub memory: Mebibytes,
    #[serde(rename = "memory_allocated_mib")]
    pub memory_allocated: Mebibytes,
    #[serde(
        rename = "memory_specialized_mib",
        default,
        skip_serializing_if = "is_default"
    )]
    pub memory_specialized: Mebibytes,
    #[serde(default, skip_serializing_if = "is_default")]
    pub gres: Vec<Gres>,
    /// GPUs in use, over all models. It can be known when the use of each model is not.
    pub gpus_used: Option<u32>,
    #[serde(default)]
    pub weight: u32,
    /// The user whose `--exclusive=user` job holds the node.
    #[serde(default, skip_serializing_if = "is_default")]
    pub owner: Option<Name>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub mcs_label: Option<Name>,
    /// `TmpDisk`. Left out where it is unknown.
    #[serde(rename = "tmp_disk_mib", default, skip_serializing_if = "is_default")]
    pub tmp_disk: Option<Mebibytes>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub restricted_cores: Option<RestrictedCores>,
}

/// `RestrictedCoresPerGPU`: the cores that only the jobs on a node's GPUs may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct RestrictedCores {
    pub per_gpu: u32,
    pub total: u32,
}

/// One kind of generic resource on one node.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Gres {
    pub name: Name,
    #[serde(default, skip_serializing_if = "is_default")]
    pub model: Option<Name>,
    pub total: u64,
    /// A GPU with a shard or MPS share in use counts as used.
    pub used: Option<u64>,
    /// Jobs ask for it but do not use it up.
    #[serde(default, skip_serializing_if = "is_default")]
    pub no_consume: bool,
    /// For shards and MPS: the most that is surely free on any one GPU.
    #[serde(default, skip_serializing_if = "is_default")]
    pub free_on_one_gpu: Option<u64>,
    /// For shards and MPS: what is surely free on all GPUs together.
    #[serde(default, skip_serializing_if = "is_default")]
    pub free_on_all_gpus: Option<u64>,
    /// The sockets that the devices are attached to. Empty if they are bound to none.
    #[serde(default, skip_serializing_if = "is_default")]
    pub sockets: Vec<u32>,
}

impl Gres {
    /// Whether this is a MIG slice of a GPU. Its model then has a profile in it, such as `3g.20gb`.
    pub fn is_mig_slice(&self) -> bool {
        let model = self.model.as_deref().unwrap_or_default();
        model.split_once("g.").is_some_and(|(compute, memory)| {
            compute.ends_with(|c: char| c.is_ascii_digit())
                && memory.starts_with(|c: char| c.is_ascii_digit())
        })
    }

    pub fn is_gpu(&self) -> bool {
        self.name == GPU
    }

    /// Whether this is a way to share GPUs rather than a device of its own.
    pub fn is_share(&self) -> bool {
        matches!(self.name.as_str(), "shard" | "mps")
    }
}

impl Node {
    /// A node that has no resources yet. The caller fills them in.
    pub fn new(name: Name, state: NodeState) -> Self {
        Self {
            name,
            host: None,
            state,
            reason: None,
            reason_by: None,
            reason_at: None,
            partitions: Vec::new(),
            features: Vec::new(),
            inactive_features: Vec::new(),
            cpus: 0,
            cpus_allocated: 0,
            cpus_specialized: 0,
            cpus_per_core: 1,
            sockets: 1,
            memory: Mebibytes::ZERO,
            memory_allocated: Mebibytes::ZERO,
            memory_specialized: Mebibytes::ZERO,
            gres: Vec::new(),
            gpus_used: Some(0),
            weight: 1,
            owner: None,
            mcs_label: None,
            tmp_disk: None,
            restricted_cores: None,
        }
    }

    /// The node's GPUs, with one entry for each model.
    pub fn gpus(&self) -> impl Iterator<Item = &Gres> {
        self.gres.iter().filter(|gres| gres.is_gpu())
    }

    pub fn gpu_count(&self) -> u64 {
        self.gpus()
            .map(|gres| gres.total)
            .fold(0, u64::saturating_add)
    }

    /// The CPUs that jobs may use: all but those of specialized cores.
    pub fn schedulable_cpus(&self) -> u64 {
        self.cpus.saturating_sub(self.cpus_specialized).into()
    }

    pub fn idle_cpus(&self) -> u64 {
        self.schedulable_cpus()
            .saturating_sub(self.cpus_allocated.into())
    }

    /// How many CPUs one core has. It is never 0.
    pub fn core_size(&self) -> u64 {
        self.cpus_per_core.max(1).into()
    }

    /// How many CPUs one socket has. It is never 0.
    pub fn socket_size(&self) -> u64 {
        (self.cpus / self.sockets.max(1)).max(1).into()
    }

    /// The memory that jobs may use: all but `MemSpecLimit`.
    pub fn schedulable_memory(&self) -> Mebibytes {
        self.memory - self.memory_specialized
    }

    pub fn idle_memory(&self) -> Mebibytes {
        self.schedulable_memory() - self.memory_allocated
    }

    /// How many GPUs no job holds, or `None` if Slurm's output does not tell.
    pub fn idle_gpus(&self) -> Option<u64> {
        let used = self.gpus_used?;
        Some(self.gpu_count().saturating_sub(used.into()))
    }

    /// How many of `gres`, which is one of this node's own entries, are idle for certain.
    pub fn surely_idle(&self, gres: &Gres) -> u64 {
        let most_used = match (gres.used, self.gpus_used) {
            (Some(used), _) => used,
            // The use of each model is unknown, so every GPU in use could be of this one.
            (None, Some(gpus_used)) if gres.is_gpu() => gpus_used.into(),
            (None, _) => gres.total,
        };
        gres.total.saturating_sub(most_used)
    }

    /// Whether the features that are active now meet `constraint`.
    pub fn has_active(&self, constraint: &Constraint) -> bool {
        if self.inactive_features.is_empty() {
            return constraint.holds(&self.features);
        }
        let mut active = self.features.clone();
        active.retain(|feature| !self.inactive_features.contains(feature));
        constraint.holds(&active)
    }

    pub fn is_in(&self, partition: &str) -> bool {
        self.partitions.iter().any(|name| name == partition)
    }

    /// Why the figures of this node cannot be real, if they cannot.
    pub fn implausibility(&self) -> Option<String> {
        if self.cpus > MAX_PER_NODE || self.gpu_count() > MAX_PER_NODE.into() {
            return Some(format!("more than {MAX_PER_NODE} CPUs or GPUs on one node"));
        }
        if self.memory > MAX_MEMORY {
            return Some("more than an exbibyte of memory on one node".into());
        }
        None
    }
}
