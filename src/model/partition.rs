//! A partition, and who may submit to it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{JobDefaults, Name, TimeLimit, is_default};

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
    /// Jobs may share CPUs.
    #[serde(skip_serializing_if = "is_default")]
    pub oversubscribes: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub select_parameters: Vec<Name>,
    pub priority_tier: u32,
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
    pub fn is_open(self) -> bool {
        matches!(self, Self::Up | Self::Unknown)
    }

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
    pub fn admits(&self, name: &str) -> bool {
        match self {
            Self::All => true,
            Self::Only(names) => names.iter().any(|listed| listed == name),
            Self::AllBut(names) => !names.iter().any(|listed| listed == name),
        }
    }

    /// Whether someone with the names `held` gets in; `None` when those are not known.
    fn admits_any(&self, held: Option<&[Name]>) -> Option<bool> {
        match self {
            Self::All => Some(true),
            _ => held.map(|held| held.iter().any(|name| self.admits(name))),
        }
    }
}

/// The user on whose behalf Slurm was asked.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Viewer {
    pub user: Name,
    pub groups: Option<Vec<Name>>,
    /// The user's accounts and those above them, which a partition's list also admits.
    pub accounts: Option<Vec<Name>>,
    pub qos: Option<Vec<Name>>,
}

impl Viewer {
    pub fn is_root(&self) -> bool {
        self.user == "root"
    }
}

/// Whether the viewer may submit to a partition; if not or not surely, who may.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Access {
    Open,
    Unsure(String),
    Denied(String),
}

impl Access {
    /// `None` when it is not known.
    pub fn is_open(&self) -> Option<bool> {
        (!matches!(self, Self::Unsure(_))).then_some(*self == Self::Open)
    }
}

impl Partition {
    /// The partitions that `nodes` name, in the order first met, with nothing else known of them.
    pub fn named_by(nodes: &[super::Node]) -> Vec<Self> {
        let mut seen = std::collections::HashSet::new();
        let names = nodes
            .iter()
            .flat_map(|node| &node.partitions)
            .filter(|name| seen.insert(*name));
        names
            .map(|name| Self {
                name: name.clone(),
                ..Self::default()
            })
            .collect()
    }

    pub fn access(&self, viewer: Option<&Viewer>) -> Access {
        let root = viewer.map(Viewer::is_root);
        let held = |pick: fn(&Viewer) -> &Option<Vec<Name>>| {
            viewer.and_then(|viewer| pick(viewer).as_deref())
        };
        let who = |kind: &str, list: &AccessList| match list {
            AccessList::All => String::new(),
            AccessList::Only(names) => format!("only for {kind} {}", names.join(", ")),
            AccessList::AllBut(names) => format!("not for {kind} {}", names.join(", ")),
        };
        // A denied account shuts out those below it too, so one match among them all proves nothing.
        let accounts = match (&self.accounts, held(|v| &v.accounts)) {
            (AccessList::AllBut(_), Some(held))
                if !held.iter().all(|name| self.accounts.admits(name)) =>
            {
                let own = held.iter().filter(|name| *name != "root");
                own.clone()
                    .all(|name| !self.accounts.admits(name))
                    .then_some(false)
            }
            (list, held) => list.admits_any(held),
        };
        let groups = if root == Some(true) {
            Some(true)
        } else {
            self.groups.admits_any(held(|v| &v.groups))
        };
        let tests = [
            (
                if self.root_only { root } else { Some(true) },
                "only for root".into(),
            ),
            (groups, who("group", &self.groups)),
            (accounts, who("account", &self.accounts)),
            (
                self.qos_names.admits_any(held(|v| &v.qos)),
                who("QOS", &self.qos_names),
            ),
        ];
        let first = |outcome| {
            tests
                .iter()
                .find(|test| test.0 == outcome)
                .map(|test| test.1.clone())
        };
        (first(Some(false)).map(Access::Denied))
            .or(first(None).map(Access::Unsure))
            .unwrap_or(Access::Open)
    }
}
