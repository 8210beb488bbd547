//! A partition as Slurm reports it.

use foldhash::HashSet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{JobDefaults, Name, Node, TimeLimit, Tres, TresWeights, is_default};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Partition {
    pub name: Name,
    pub state: PartitionState,
    pub default: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub hidden: bool,
    /// A hostlist.
    pub nodes: Option<Name>,
    #[serde(rename = "max_time_minutes")]
    pub max_time: Option<TimeLimit>,
    #[serde(rename = "default_time_minutes", skip_serializing_if = "is_default")]
    pub default_time: Option<TimeLimit>,
    #[serde(skip_serializing_if = "is_default")]
    pub min_nodes: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub max_nodes: Option<u32>,
    /// For all of this partition's jobs on a node together.
    #[serde(skip_serializing_if = "is_default")]
    pub max_cpus_per_node: Option<u32>,
    #[serde(skip_serializing_if = "is_default")]
    pub max_cpus_per_socket: Option<u32>,
    #[serde(skip_serializing_if = "is_default")]
    pub job_defaults: JobDefaults,
    /// Every job gets whole nodes.
    #[serde(skip_serializing_if = "is_default")]
    pub whole_nodes: bool,
    /// A node serves one user at a time.
    #[serde(skip_serializing_if = "is_default")]
    pub one_user_per_node: bool,
    /// Every job may share CPUs with others: `OverSubscribe=FORCE`, with a count above 1.
    #[serde(skip_serializing_if = "is_default")]
    pub oversubscribes: bool,
    /// `OverSubscribe=YES` or `FORCE`.
    #[serde(skip_serializing_if = "is_default")]
    pub sharing: Option<Sharing>,
    /// `Alternate`: where new jobs go while this partition takes none.
    #[serde(skip_serializing_if = "is_default")]
    pub alternate: Option<Name>,
    /// `AllocNodes`: a hostlist of the only hosts that may submit jobs.
    #[serde(skip_serializing_if = "is_default")]
    pub submit_hosts: Option<Name>,
    #[serde(skip_serializing_if = "is_default")]
    pub select_parameters: Vec<Name>,
    pub priority_tier: u32,
    /// `PriorityJobFactor`. Left out where it is unknown, as are `grace_seconds` and `tres`.
    #[serde(skip_serializing_if = "is_default")]
    pub priority_job_factor: Option<u32>,
    /// `GraceTime`: how long a preempted job may still run.
    #[serde(skip_serializing_if = "is_default")]
    pub grace_seconds: Option<u32>,
    /// The total of its nodes.
    #[serde(skip_serializing_if = "is_default")]
    pub tres: Option<Tres>,
    /// `TRESBillingWeights`. Without any, a job is billed its CPUs.
    #[serde(skip_serializing_if = "is_default")]
    pub billing_weights: TresWeights,
    /// `OverTimeLimit`. Left out when the cluster's applies.
    #[serde(rename = "over_time_limit_minutes", skip_serializing_if = "is_default")]
    pub over_time_limit: Option<TimeLimit>,
    #[serde(skip_serializing_if = "is_default")]
    pub preempt_mode: Option<Name>,
    /// A QOS whose limits apply to the partition.
    #[serde(skip_serializing_if = "is_default")]
    pub qos: Option<Name>,
    #[serde(skip_serializing_if = "is_default")]
    pub root_only: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub needs_reservation: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub groups: AccessList,
    #[serde(skip_serializing_if = "is_default")]
    pub accounts: AccessList,
    #[serde(skip_serializing_if = "is_default")]
    pub qos_names: AccessList,
}

/// How a partition lets jobs share CPUs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Sharing {
    /// All jobs share, and not only those with `--oversubscribe`.
    pub forced: bool,
    pub jobs_per_cpu: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum PartitionState {
    Up,
    /// Takes jobs but starts none.
    Down,
    /// Starts the jobs it has but takes no more.
    Drain,
    Inactive,
    /// Only its name is known, from the nodes in it. It is taken to be up.
    #[default]
    Unknown,
}

impl PartitionState {
    /// Whether the partition both accepts and starts jobs.
    pub fn is_open(self) -> bool {
        matches!(self, Self::Up | Self::Unknown)
    }

    /// The state as it reads after "the partition is".
    pub fn word(self) -> &'static str {
        match self {
            Self::Up => "up",
            Self::Down => "down",
            Self::Drain => "draining",
            Self::Inactive => "inactive",
            Self::Unknown => "unknown",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum AccessList {
    #[default]
    All,
    Only(Vec<Name>),
    AllBut(Vec<Name>),
}

impl AccessList {
    /// Whether the list lets in the group, account or QOS called `name`.
    pub fn admits(&self, name: &str) -> bool {
        match self {
            Self::All => true,
            Self::Only(names) => names.iter().any(|listed| listed == name),
            Self::AllBut(names) => !names.iter().any(|listed| listed == name),
        }
    }
}

impl Partition {
    /// Whether a job counts as one that shares CPUs here, given whether it `asks` to with
    /// `--oversubscribe`. This follows `_get_job_node_req`.
    pub fn lets_share(&self, asks: bool) -> bool {
        self.sharing
            .is_some_and(|sharing| sharing.forced || (asks && sharing.jobs_per_cpu > 1))
    }

    /// The partitions that `nodes` belong to, in the order first met. Only their names are filled in.
    pub fn named_by(nodes: &[Node]) -> Vec<Self> {
        let mut seen = HashSet::default();
        let mut partitions = Vec::new();
        for name in nodes.iter().flat_map(|node| &node.partitions) {
            if seen.insert(name) {
                partitions.push(Self {
                    name: name.clone(),
                    ..Self::default()
                });
            }
        }
        partitions
    }
}
