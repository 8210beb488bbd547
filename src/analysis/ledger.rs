//! What the jobs of a period add up to: who held how much, how long jobs waited, and how they ended.

use std::{collections::BTreeMap, ops::Range};

use crate::model::{Name, PastJob, Time};

/// The largest size in each class of GPU jobs, and of other jobs. A last class has the rest.
const GPU_CLASSES: [u32; 4] = [1, 4, 8, 32];
const CPU_CLASSES: [u32; 4] = [1, 16, 128, 1024];

/// What some runs held within the period.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Held {
    /// The account, the user or the state that the runs have in common.
    pub name: Name,
    pub runs: u64,
    pub gpu_hours: f64,
    pub cpu_hours: f64,
}

/// Jobs of `least` to `most` GPUs, or CPUs for jobs that have no GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SizeClass {
    pub counts_cpus: bool,
    pub least: u32,
    pub most: Option<u32>,
}

impl SizeClass {
    fn of(job: &PastJob) -> Self {
        let counts_cpus = job.gpus == 0;
        let size = if counts_cpus { job.cpus } else { job.gpus };
        let bounds = if counts_cpus {
            CPU_CLASSES
        } else {
            GPU_CLASSES
        };
        Self {
            counts_cpus,
            least: bounds
                .into_iter()
                .rfind(|&bound| bound < size)
                .map_or(1, |bound| bound + 1),
            most: bounds.into_iter().find(|&bound| bound >= size),
        }
    }
}

/// The waits of the jobs of one size that started within the period.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Waits {
    pub size: SizeClass,
    pub runs: u64,
    pub median_seconds: i64,
    pub nine_in_ten_seconds: i64,
}

/// The lists of [`Held`] have the most GPU-hours first, and then the most CPU-hours.
#[derive(Clone, Debug, PartialEq)]
pub struct Ledger {
    /// Without this, every figure of GPUs is unknown.
    pub counts_gpus: bool,
    pub by_account: Vec<Held>,
    pub by_user: Vec<Held>,
    /// The runs that ended within the period, by Slurm's word for how they ended.
    pub by_state: Vec<Held>,
    pub waits: Vec<Waits>,
}

impl Ledger {
    pub fn new<'a>(
        jobs: impl Iterator<Item = &'a PastJob>,
        period: &Range<Time>,
        counts_gpus: bool,
    ) -> Self {
        let mut by_account = Sums::default();
        let mut by_user = Sums::default();
        let mut by_state = Sums::default();
        let mut waits: BTreeMap<SizeClass, Vec<i64>> = BTreeMap::new();
        for job in jobs {
            let Some(start) = job.start else {
                continue;
            };
            if start > period.end || job.leaves_queue() < period.start {
                continue;
            }
            let seconds = job
                .leaves_queue()
                .min(period.end)
                .since(start.max(period.start));
            let hours = seconds.max(0) as f64 / 3600.0;
            by_account.add(&job.account, job, hours);
            by_user.add(&job.user, job, hours);
            if job.leaves_queue() <= period.end {
                by_state.add(&job.state, job, hours);
            }
            if start >= period.start {
                waits
                    .entry(SizeClass::of(job))
                    .or_default()
                    .extend(job.waited_seconds());
            }
        }
        Self {
            counts_gpus,
            by_account: by_account.largest_first(),
            by_user: by_user.largest_first(),
            by_state: by_state.largest_first(),
            waits: waits
                .into_iter()
                .map(|(size, seconds)| Waits::new(size, seconds))
                .collect(),
        }
    }
}

impl Waits {
    /// `seconds` is not empty.
    fn new(size: SizeClass, mut seconds: Vec<i64>) -> Self {
        seconds.sort_unstable();
        let at_tenths = |tenths: usize| seconds[(seconds.len() * tenths).div_ceil(10) - 1];
        Self {
            size,
            runs: seconds.len() as u64,
            median_seconds: at_tenths(5),
            nine_in_ten_seconds: at_tenths(9),
        }
    }
}

#[derive(Default)]
struct Sums(BTreeMap<Name, Held>);

impl Sums {
    fn add(&mut self, name: &Name, job: &PastJob, hours: f64) {
        let held = self.0.entry(name.clone()).or_default();
        held.name = name.clone();
        held.runs += 1;
        held.gpu_hours += f64::from(job.gpus) * hours;
        held.cpu_hours += f64::from(job.cpus) * hours;
    }

    fn largest_first(self) -> Vec<Held> {
        let mut rows: Vec<Held> = self.0.into_values().collect();
        rows.sort_by(|a, b| {
            b.gpu_hours
                .total_cmp(&a.gpu_hours)
                .then(b.cpu_hours.total_cmp(&a.cpu_hours))
        });
        rows
    }
}
