//! The settings that turn observations into figures: what counts as stranded, and which generic
//! resources are counted.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Mebibytes, Name, is_default};

/// What a reasonable job needs beside each GPU or CPU. With less, that GPU or CPU is stranded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Thresholds {
    pub cores_per_gpu: u32,
    #[serde(rename = "memory_per_gpu_mib")]
    pub memory_per_gpu: Mebibytes,
    #[serde(rename = "memory_per_cpu_mib")]
    pub memory_per_cpu: Mebibytes,
}

impl Default for Thresholds {
    fn default() -> Self {
        Self {
            cores_per_gpu: 1,
            memory_per_gpu: Mebibytes::from_gib(4),
            memory_per_cpu: Mebibytes(256),
        }
    }
}

/// Slurm's name for a resource and the name that it is counted under, such as `dcu` and `gpu`.
pub type Aliases = Vec<(Name, Name)>;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Rules {
    pub thresholds: Thresholds,
    /// Generic resources other than GPUs that get figures of their own.
    #[serde(skip_serializing_if = "is_default")]
    pub extras: Vec<Name>,
    #[serde(skip_serializing_if = "is_default")]
    pub aliases: Aliases,
}

/// The keys that the JSON document's nodes and summary already have.
const RESERVED_NAMES: [&str; 22] = [
    "gpu",
    "cpu",
    "mem",
    "memory",
    "memory_gb",
    "memory_mib",
    "name",
    "hostname",
    "state",
    "state_normalized",
    "reason",
    "closed",
    "stranded_by",
    "culprits",
    "observed",
    "nodes_by_state",
    "gpu_models",
    "largest",
    "ladder",
    "fragmentation",
    "fragmentation_basis",
    "usable_gpus_by_cause",
];

impl Rules {
    /// Slurm's own name for what is counted as `name`.
    pub fn slurm_name_of<'a>(&'a self, name: &'a Name) -> &'a Name {
        let alias = self
            .aliases
            .iter()
            .find(|(_, counted_as)| counted_as == name);
        alias.map_or(name, |(slurm_name, _)| slurm_name)
    }

    /// Whether `name` may be one of [`Self::extras`]. An extra's name becomes a key of the JSON
    /// document's nodes and summary, so it must be a plain word that is not a key there yet.
    pub fn may_be_extra(name: &str) -> bool {
        let is_plain = name
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.'));
        is_plain && !name.is_empty() && !RESERVED_NAMES.contains(&name)
    }

    /// The name that the resource which Slurm calls `slurm_name` is counted under.
    pub fn counted_as<'a>(&'a self, slurm_name: &'a Name) -> &'a Name {
        for (original, alias) in &self.aliases {
            if original == slurm_name {
                return alias;
            }
        }
        slurm_name
    }
}

/// A resource that is split into the classes used, stranded, usable and so on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Resource {
    Gpu,
    Cpu,
    Memory,
    /// An index into [`Rules::extras`].
    Extra(usize),
}
