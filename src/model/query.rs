//! The names of the Slurm queries, and how each one fared.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Time, is_default};

macro_rules! queries {
    ($($query:ident = $name:literal,)*) => {
        /// What one Slurm command reports.
        #[derive(
            Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
        )]
        pub enum Query {
            $(#[serde(rename = $name)] $query),*
        }

        impl Query {
            pub const ALL: [Self; [$($name),*].len()] = [$(Self::$query),*];

            /// The query's key in a document's `sources`, and the stem of its file in a capture.
            pub fn name(self) -> &'static str {
                match self { $(Self::$query => $name),* }
            }
        }
    };
}

queries! {
    Nodes = "nodes",
    Queue = "queue",
    Sdiag = "sdiag",
    Partitions = "partitions",
    Reservations = "reservations",
    Config = "config",
    DatabaseConfig = "slurmdbd_config",
    Accounts = "accounts",
    Qos = "qos",
    Licenses = "licenses",
    Usage = "usage",
    Shares = "shares",
    Priorities = "priorities",
}

impl Query {
    /// The queries that every cluster is asked, and that a source is expected to have. The others
    /// are in a snapshot's sources only where they were asked.
    pub const CORE: [Self; 6] = [
        Self::Nodes,
        Self::Queue,
        Self::Sdiag,
        Self::Partitions,
        Self::Reservations,
        Self::Config,
    ];

    /// The queries that every verdict and forecast needs.
    pub const FOR_VERDICTS: [Self; 5] = [
        Self::Nodes,
        Self::Queue,
        Self::Partitions,
        Self::Reservations,
        Self::Config,
    ];

    /// The queries that a snapshot's policy is made of.
    pub const POLICY: [Self; 7] = [
        Self::DatabaseConfig,
        Self::Accounts,
        Self::Qos,
        Self::Licenses,
        Self::Usage,
        Self::Shares,
        Self::Priorities,
    ];
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SourceStatus {
    pub ok: bool,
    /// When the command ran. Slow-changing parts are older than the snapshot.
    pub at: Option<Time>,
    pub error: Option<String>,
    /// Why `ok` is false, in a word. Documents of version 1.0.0 do not say.
    #[serde(default, skip_serializing_if = "is_default")]
    pub gap: Option<Gap>,
    /// How many records could not be read.
    #[serde(default)]
    pub skipped: u64,
    /// The first few of them.
    #[serde(default, skip_serializing_if = "is_default")]
    pub skipped_records: Vec<Skipped>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Skipped {
    pub record: String,
    pub cause: String,
}

/// Why the result of a query is unknown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Gap {
    /// The source never has it, as a saved node list has no queue.
    NotInSource,
    /// PrivateData keeps it from whoever asked.
    Private,
    /// slurmdbd did not answer. The cluster runs without it.
    DatabaseFailed,
    /// The controller did not answer, or its answer could not be read.
    #[serde(other)]
    Failed,
}
