//! What a job really used of what it was given.

use crate::model::Mebibytes;

/// `None` stands for a figure that Slurm did not gather.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Used {
    /// The peak, over all the job's nodes.
    pub memory: Option<Mebibytes>,
    /// The peak use of the job's GPUs, added up: two busy GPUs give 200.
    pub gpu_percent: Option<u64>,
    /// The peak, over all the job's GPUs.
    pub gpu_memory: Option<Mebibytes>,
}

impl Used {
    /// The use of two steps that ran at the same time.
    pub fn plus(self, other: Self) -> Self {
        self.combine(other, u64::saturating_add)
    }

    /// The use of two steps that ran one after the other.
    pub fn max(self, other: Self) -> Self {
        self.combine(other, u64::max)
    }

    fn combine(self, other: Self, join: fn(u64, u64) -> u64) -> Self {
        let count = |one: Option<u64>, two: Option<u64>| one.into_iter().chain(two).reduce(join);
        let size = |one: Option<Mebibytes>, two: Option<Mebibytes>| {
            count(one.map(|size| size.0), two.map(|size| size.0)).map(Mebibytes)
        };
        Self {
            memory: size(self.memory, other.memory),
            gpu_percent: count(self.gpu_percent, other.gpu_percent),
            gpu_memory: size(self.gpu_memory, other.gpu_memory),
        }
    }
}
