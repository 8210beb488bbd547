//! A list of jobs, divided by partition.

use super::index::{JobIndex, PartitionIndex};

/// Some jobs of the whole cluster, and those of them that are in each partition, in the same order.
#[derive(Debug)]
pub(super) struct JobsByPartition {
    all: Vec<JobIndex>,
    by_partition: Vec<Vec<JobIndex>>,
}

impl JobsByPartition {
    pub fn new<Partitions: Iterator<Item = PartitionIndex>>(
        all: Vec<JobIndex>,
        partition_count: usize,
        partitions_of: impl Fn(JobIndex) -> Partitions,
    ) -> Self {
        let mut by_partition = vec![Vec::new(); partition_count];
        for &job in &all {
            for partition in partitions_of(job) {
                let members = &mut by_partition[partition.0];
                if members.last() != Some(&job) {
                    members.push(job);
                }
            }
        }
        Self { all, by_partition }
    }

    /// The jobs in `partition`, or all of them for `None`.
    pub fn get(&self, partition: Option<PartitionIndex>) -> &[JobIndex] {
        match partition {
            Some(index) => &self.by_partition[index.0],
            None => &self.all,
        }
    }
}
