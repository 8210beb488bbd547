//! The site's say in how observations become figures.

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

impl Rules {
    /// An extra's name becomes a key of the document's nodes and summary, so it must be new there.
    pub fn may_be_extra(name: &str) -> bool {
        const TAKEN: [&str; 21] = [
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
        ];
        let plain = name
            .bytes()
            .all(|b| b.is_ascii_alphanumeric() || matches!(b, b'_' | b'-' | b'.'));
        plain && !name.is_empty() && !TAKEN.contains(&name)
    }

    /// The name that `slurm_name` is counted under.
    pub fn counted_as<'a>(&'a self, slurm_name: &'a Name) -> &'a Name {
        self.aliases
            .iter()
            .find(|alias| alias.0 == *slurm_name)
            .map_or(slurm_name, |alias| &alias.1)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Resource {
    Gpu,
    Cpu,
    Memory,
    /// An index into [`Rules::extras`].
    Extra(usize),
}
