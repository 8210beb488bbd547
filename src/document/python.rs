//! The logs of the Python slurmfrag 0.1.1: each node's totals, and the queue's.

use std::collections::HashSet;

use serde::Deserialize;

use super::read::moment;
use crate::model::{
    GPU, Gres, LoggedQueue, Mebibytes, Name, Node, Origin, Partition, Query, Snapshot, SourceStatus,
};

#[derive(Deserialize)]
struct Log {
    partition: Name,
    timestamp: String,
    queue: Option<Queue>,
    nodes: Vec<LoggedNode>,
}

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
    fn from(
        Queue {
            running_jobs,
            pending_jobs,
            pending_resources: wanted,
            ..
        }: Queue,
    ) -> Self {
        Self {
            running_jobs,
            pending_jobs,
            gpus: wanted.gpus,
            cpus: wanted.cpus,
            memory_gb: wanted.memory_gb,
        }
    }
}

pub(super) fn parse(json: &str) -> Result<Snapshot, String> {
    let log: Log = serde_json::from_str(json)
        .map_err(|error| format!("it is JSON, but not a slurmfrag document: {error}"))?;
    if log.nodes.is_empty() {
        return Err(
            "it lists no node, which is what the Python slurmfrag wrote when Slurm was down".into(),
        );
    }
    let (taken, zone) = moment(&log.timestamp, None)?;
    let mut seen = HashSet::new();
    let node = |logged: LoggedNode| {
        let LoggedNode {
            hostname,
            state,
            gpu,
            cpu,
            memory_gb,
        } = logged;
        let gres = Gres {
            name: GPU.into(),
            total: gpu.total.into(),
            used: Some(gpu.used.into()),
            ..Gres::default()
        };
        Node {
            partitions: vec![log.partition.clone()],
            cpus: cpu.total,
            cpus_allocated: cpu.used,
            memory: Mebibytes::from_gib(memory_gb.total.into()),
            memory_allocated: Mebibytes::from_gib(memory_gb.used.into()),
            gres: (gpu.total > 0).then_some(gres).into_iter().collect(),
            gpus_used: Some(gpu.used),
            ..Node::new(hostname, state.into())
        }
    };
    let nodes: Vec<Node> = log
        .nodes
        .into_iter()
        .filter(|node| seen.insert(node.hostname.clone()))
        .map(node)
        .collect();
    let mut logged_queue = log.queue.map(LoggedQueue::from);
    // It took GPUs from the TRES alone, so where they are not accounted it logged a demand of 0.
    if let Some(queue) = logged_queue
        .as_mut()
        .filter(|queue| queue.cpus > 0 && nodes.iter().any(|node| node.gpu_count() > 0))
    {
        queue.gpus = queue.gpus.filter(|gpus| *gpus > 0);
    }
    let status = |part| {
        let ok = part == Query::Nodes;
        (
            part,
            SourceStatus {
                ok,
                at: ok.then_some(taken),
                error: (!ok).then(|| "not in a log of the Python slurmfrag".into()),
                ..SourceStatus::default()
            },
        )
    };
    Ok(Snapshot {
        taken,
        zone,
        origin: Origin::PythonLog,
        partitions: vec![Partition {
            name: log.partition.clone(),
            ..Partition::default()
        }],
        only: Some(log.partition),
        nodes,
        logged_queue,
        sources: Query::ALL.into_iter().map(status).collect(),
        ..Snapshot::default()
    })
}
