//! A partition's limits on the time and the nodes of one job.

use crate::model::{Job, Partition, TimeLimit};

/// The limits that bind one job. A QOS can lift each of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PartitionLimits {
    pub max_time: TimeLimit,
    /// The job may ask for more than `max_time`, which then is only its default.
    pub may_exceed_max_time: bool,
    pub min_nodes: u64,
    pub max_nodes: Option<u64>,
}

impl PartitionLimits {
    pub const NONE: Self = Self {
        max_time: TimeLimit::Unlimited,
        may_exceed_max_time: false,
        min_nodes: 0,
        max_nodes: None,
    };

    pub fn of(partition: Option<&Partition>) -> Self {
        let Some(partition) = partition else {
            return Self::NONE;
        };
        Self {
            max_time: partition.max_time.unwrap_or(TimeLimit::Unlimited),
            may_exceed_max_time: false,
            min_nodes: partition.min_nodes.into(),
            max_nodes: partition.max_nodes.map(u64::from),
        }
    }

    /// The longest time limit that the job may have.
    pub fn longest_time(self) -> TimeLimit {
        if self.may_exceed_max_time {
            TimeLimit::Unlimited
        } else {
            self.max_time
        }
    }

    /// The limits on a job in the queue. If Slurm says that it waits only for resources in its one
    /// partition, then a longer time than `MaxTime` has been granted to it.
    pub fn on_waiting_job(partition: &Partition, job: &Job) -> Self {
        let mut limits = Self::of(Some(partition));
        if job.waits_for_resources()
            && job.partition == partition.name
            && job.time_limit > Some(limits.max_time)
        {
            limits.may_exceed_max_time = true;
        }
        limits
    }
}
