//! Why a file or a document could not be read.

use std::io;

use crate::model::{MAX_ARRAY_TASKS, Name, hostlist, text::excerpt};

/// The messages leave it to the caller to name the file.
#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("{0}")]
    Io(#[from] io::Error),
    #[error("it is larger than {} MiB, which is past the limit", .limit >> 20)]
    TooLarge { limit: usize },
    #[error("it unpacks to more than {} MiB, which is past the limit", .limit >> 20)]
    UnpacksTooLarge { limit: usize },
    #[error("it has more than {limit} {what}, which is past the limit")]
    TooMany { limit: usize, what: &'static str },
    #[error("its gzip data is damaged: {0}")]
    Gzip(io::Error),
    #[error("it is empty")]
    Empty,
    #[error("its JSON is cut short: {0}")]
    CutShort(serde_json::Error),
    #[error("it is not a slurmfrag document: {0}")]
    NotJson(serde_json::Error),
    #[error("it is JSON, but not a slurmfrag document")]
    OtherJson,
    #[error("it is JSON, but not a slurmfrag document: {0}")]
    NotPythonLog(serde_json::Error),
    #[error("it lists no node, which is what the Python slurmfrag wrote when Slurm was down")]
    EmptyPythonLog,
    #[error(
        "it is a document of version {version}, and this slurmfrag reads up to version {newest}; upgrade slurmfrag"
    )]
    Newer { version: u64, newest: u32 },
    #[error("the document is damaged: {0}")]
    Damaged(serde_json::Error),
    #[error("its timestamp `{}` is not a time", excerpt(.0))]
    Timestamp(String),
    #[error("node `{}`: {cause}", excerpt(.name))]
    ImplausibleNode { name: Name, cause: String },
    #[error("job {job}: more than {MAX_ARRAY_TASKS} array tasks, which is past the limit")]
    TooManyArrayTasks { job: u32 },
    #[error("`{}` cannot name a resource", excerpt(.0))]
    ResourceName(Name),
    #[error("`{}`: {error}", excerpt(.list))]
    Hostlist { list: Name, error: hostlist::Error },
}
