//! A snapshot of a past moment, made from today's nodes and the jobs' records.

use std::collections::HashMap;

use crate::model::{
    Job, JobState, Mebibytes, Name, Node, PartitionState, PastJob, Snapshot, Time, hostlist,
};

pub struct PastSnapshots {
    /// Today's cluster with every node up and idle.
    empty: Snapshot,
    positions: HashMap<Name, usize>,
    counts_gpus: bool,
}

impl PastSnapshots {
    /// Without `counts_gpus`, the use of GPUs is unknown on every node that runs a job.
    pub fn new(present: &Snapshot, counts_gpus: bool) -> Self {
        let mut empty = Snapshot {
            zone: present.zone.clone(),
            origin: present.origin,
            rules: present.rules.clone(),
            nodes: present.nodes.iter().map(emptied).collect(),
            partitions: present.partitions.clone(),
            settings: present.settings.clone(),
            ..Snapshot::default()
        };
        for partition in &mut empty.partitions {
            partition.state = PartitionState::Up;
        }
        let names = empty.nodes.iter().map(|node| node.name.clone());
        Self {
            positions: names.zip(0..).collect(),
            empty,
            counts_gpus,
        }
    }

    /// The cluster at `time`, when the jobs of `queue` waited or ran.
    pub fn at(&self, time: Time, queue: &[&PastJob]) -> Snapshot {
        let mut snapshot = self.empty.clone();
        snapshot.taken = time;
        for job in queue.iter().filter(|job| job.runs_at(time)) {
            let node_count = hostlist::count(&job.nodes).unwrap_or(1).max(1);
            // A node that has been removed since is passed over, and so is a list that cannot be read.
            let _ = hostlist::for_each(&job.nodes, |name| {
                if let Some(&position) = self.positions.get(name) {
                    self.allocate(&mut snapshot.nodes[position], job, node_count);
                }
            });
        }
        snapshot.jobs = Some(queue.iter().map(|job| row_of(job, time)).collect());
        snapshot
    }

    /// Accounting has only a job's totals, so each of its nodes gets an even share.
    fn allocate(&self, node: &mut Node, job: &PastJob, node_count: u64) {
        let with_share = |held: u32, amount: u32, all: u64| {
            let sum = u64::from(held) + u64::from(amount).div_ceil(node_count);
            u32::try_from(sum.min(all)).unwrap_or(u32::MAX)
        };
        node.state = Name::from("MIXED").into();
        node.cpus_allocated = with_share(node.cpus_allocated, job.cpus, node.schedulable_cpus());
        node.memory_allocated += Mebibytes(job.memory.0 / node_count);
        node.memory_allocated = node.memory_allocated.min(node.schedulable_memory());
        if job.gpus == 0 && (self.counts_gpus || node.gpu_count() == 0) {
            return;
        }
        let gpus_used = with_share(node.gpus_used.unwrap_or(0), job.gpus, node.gpu_count());
        node.gpus_used = self.counts_gpus.then_some(gpus_used);
        let has_one_model = node.gpus().count() == 1;
        for gres in node.gres.iter_mut().filter(|gres| gres.is_gpu()) {
            gres.used = if has_one_model {
                node.gpus_used.map(u64::from)
            } else {
                None
            };
        }
    }
}

fn emptied(node: &Node) -> Node {
    let mut idle = Node {
        state: Name::from("IDLE").into(),
        reason: None,
        cpus_allocated: 0,
        memory_allocated: Mebibytes::ZERO,
        gpus_used: Some(0),
        owner: None,
        mcs_label: None,
        ..node.clone()
    };
    idle.gres.retain(|gres| gres.is_gpu());
    for gres in &mut idle.gres {
        gres.used = Some(0);
    }
    idle
}

/// `job` as squeue would have listed it at `time`.
fn row_of(job: &PastJob, time: Time) -> Job {
    let mut row = job.to_row();
    if job.runs_at(time) {
        row.state = JobState("RUNNING".into());
    } else {
        row.state = JobState("PENDING".into());
        row.reason = Some("Priority".into());
        row.priority = 1;
        row.start = None;
        row.nodes = None;
    }
    row
}
