//! The logs of the Python slurmfrag 0.1.1: each node's totals, and the queue's.

use std::collections::{BTreeMap, HashSet};

use serde::Deserialize;

use super::{read_error::ReadError, timestamp::Timestamp};
use crate::model::{
    GPU, Gap, Gres, LoggedQueue, Mebibytes, Name, Node, Origin, Partition, Query, Snapshot,
    SourceStatus, Time,
};

#[derive(Deserialize)]
struct Log {
    partition: Name,
    timestamp: String,
    queue: Option<Queue>,
    nodes: Vec<LoggedNode>,
}

/// The queue's totals. A document has them under the same keys.
#[derive(Deserialize)]
pub(super) struct Queue {
    running_jobs: u64,
    pending_jobs: u64,
    pending_resources: Pending,
    #[serde(default)]
    pub partial: bool,
}

#[derive(Deserialize)]
struct Pending {
    gpus: Option<u64>,
    cpus: u64,
    memory_gb: u64,
}

#[derive(Deserialize)]
struct LoggedNode {
    hostname: Name,
    state: Name,
    gpu: Amount,
    cpu: Amount,
    memory_gb: Amount,
}

#[derive(Deserialize)]
struct Amount {
    total: u32,
    used: u32,
}

impl From<Queue> for LoggedQueue {
    fn from(queue: Queue) -> Self {
        Self {
            running_jobs: queue.running_jobs,
            pending_jobs: queue.pending_jobs,
            gpus: queue.pending_resources.gpus,
            cpus: queue.pending_resources.cpus,
            memory_gb: queue.pending_resources.memory_gb,
        }
    }
}

impl LoggedNode {
    fn into_node(self, partition: &Name) -> Node {
        let mut gres = Vec::new();
        if self.gpu.total > 0 {
            gres.push(Gres {
                name: GPU.into(),
                total: self.gpu.total.into(),
                used: Some(self.gpu.used.into()),
                ..Gres::default()
            });
        }
        Node {
            partitions: vec![partition.clone()],
            cpus: self.cpu.total,
            cpus_allocated: self.cpu.used,
            memory: Mebibytes::from_gib(self.memory_gb.total.into()),
            memory_allocated: Mebibytes::from_gib(self.memory_gb.used.into()),
            gres,
            gpus_used: Some(self.gpu.used),
            ..Node::new(self.hostname, self.state.into())
        }
    }
}

/// Reads one file of the log, which is about one partition.
pub(super) fn parse(json: &str) -> Result<Snapshot, ReadError> {
    let log: Log = serde_json::from_str(json).map_err(ReadError::NotPythonLog)?;
    if log.nodes.is_empty() {
        return Err(ReadError::EmptyPythonLog);
    }
    let timestamp = Timestamp::parse(&log.timestamp, None)?;
    let mut seen = HashSet::new();
    let mut nodes = Vec::new();
    for node in log.nodes {
        if seen.insert(node.hostname.clone()) {
            nodes.push(node.into_node(&log.partition));
        }
    }
    Ok(Snapshot {
        taken: timestamp.time,
        zone: timestamp.zone,
        origin: Origin::PythonLog,
        partitions: vec![Partition {
            name: log.partition.clone(),
            ..Partition::default()
        }],
        only: Some(log.partition),
        logged_queue: log.queue.map(|queue| queue_totals(queue, &nodes)),
        nodes,
        sources: sources(timestamp.time),
        ..Snapshot::default()
    })
}

/// The Python slurmfrag took GPUs from the TRES alone. Where they are not accounted it logged a
/// demand of 0, so a 0 beside a demand for CPUs is unknown.
fn queue_totals(queue: Queue, nodes: &[Node]) -> LoggedQueue {
    let mut totals = LoggedQueue::from(queue);
    let has_gpus = nodes.iter().any(|node| node.gpu_count() > 0);
    if has_gpus && totals.cpus > 0 && totals.gpus == Some(0) {
        totals.gpus = None;
    }
    totals
}

fn sources(taken: Time) -> BTreeMap<Query, SourceStatus> {
    let absent = SourceStatus {
        error: Some("not in a log of the Python slurmfrag".into()),
        gap: Some(Gap::NotInSource),
        ..SourceStatus::default()
    };
    let present = SourceStatus {
        ok: true,
        at: Some(taken),
        ..SourceStatus::default()
    };
    let mut sources = BTreeMap::from(Query::CORE.map(|query| (query, absent.clone())));
    sources.insert(Query::Nodes, present);
    sources
}
