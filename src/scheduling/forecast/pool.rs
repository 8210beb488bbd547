//! Backfill on a plain count of GPUs or CPUs.
//!
//! Accounting does not say enough to place past jobs on nodes as Slurm did, and a count is quick
//! enough to simulate a deep queue at a thousand past moments.

use std::sync::LazyLock;

/// Beyond so many jobs, a job is taken to start when the work ahead of it is done.
pub const MOST_PLACED: u64 = 2000;

/// Amounts are fractions, so they are compared with this much slack.
const SLACK: f64 = 1e-6;

/// The seconds from now at which each step of time begins, up to a year. A step is a minute long,
/// or a hundredth of the time until it if that is more.
static STEPS: LazyLock<Vec<i64>> = LazyLock::new(|| {
    let next = |&start: &i64| Some(start + (start / 100).max(60));
    let starts = std::iter::successors(Some(0), next);
    starts.take_while(|&start| start < 365 * 86_400).collect()
});

/// The first step that begins at `seconds` or later. `None` stands for never.
fn step_from(seconds: Option<i64>) -> usize {
    seconds.map_or(STEPS.len(), |seconds| {
        STEPS.partition_point(|&start| start < seconds)
    })
}

/// A pool's waits are rounded up to its steps. This gives the first of the `exact` waits that
/// `wait` may stand for, or else `wait`.
pub fn without_rounding(wait: i64, exact: [Option<i64>; 2]) -> i64 {
    let is_near = |exact: &i64| (*exact..=exact + exact / 30 + 60).contains(&wait);
    exact.into_iter().flatten().find(is_near).unwrap_or(wait)
}

/// What a running job holds.
pub struct Held {
    pub amount: f64,
    /// `None` if it may hold it for ever.
    pub seconds_left: Option<i64>,
}

/// A waiting job. A time that is `None` has no end.
#[derive(Clone, Copy)]
pub struct Wanted {
    pub amount: f64,
    pub limit_seconds: Option<i64>,
    pub run_seconds: Option<i64>,
}

pub struct Pool {
    capacity: f64,
    /// What is free in each step.
    free: Vec<f64>,
    /// Amount times seconds, over all jobs so far.
    work: f64,
    placed: u64,
}

impl Pool {
    pub fn new(capacity: f64, running: impl IntoIterator<Item = Held>) -> Self {
        let mut freed = vec![0.0; STEPS.len() + 1];
        let mut free_now = capacity;
        let mut work = 0.0;
        for held in running {
            free_now -= held.amount;
            freed[step_from(held.seconds_left)] += held.amount;
            work += held.amount * held.seconds_left.unwrap_or(0) as f64;
        }
        let mut free = Vec::with_capacity(STEPS.len());
        for amount in &freed[..STEPS.len()] {
            free_now += amount;
            free.push(free_now);
        }
        Self {
            capacity,
            free,
            work,
            placed: 0,
        }
    }

    /// The seconds until `job` starts behind the jobs so far. `None` if it never does.
    pub fn wait_of(&self, job: Wanted) -> Option<i64> {
        if self.placed >= MOST_PLACED {
            return Some((self.work / self.capacity.max(1.0)) as i64);
        }
        Some(STEPS[self.first_step_for(job)?])
    }

    /// As in backfill, there must be room for the job's whole time limit.
    fn first_step_for(&self, job: Wanted) -> Option<usize> {
        let needed = job.amount.min(self.capacity) - SLACK;
        let mut first = 0;
        for (step, (&free, &begins)) in self.free.iter().zip(STEPS.iter()).enumerate() {
            if job
                .limit_seconds
                .is_some_and(|limit| begins >= STEPS[first] + limit)
            {
                break;
            }
            if free < needed {
                first = step + 1;
            }
        }
        (first < STEPS.len()).then_some(first)
    }

    /// Adds `count` jobs like `job`, and returns the wait of the first.
    pub fn add(&mut self, job: Wanted, count: u64) -> Option<i64> {
        let wait = self.wait_of(job)?;
        let mut next_wait = Some(wait);
        let one_by_one = count.min(MOST_PLACED - self.placed);
        for position in 0..one_by_one {
            if position > 0 {
                next_wait = self.wait_of(job);
            }
            if let Some(start) = next_wait {
                self.occupy(job, start);
            }
            self.placed += 1;
        }
        self.work += job.amount * job.run_seconds.unwrap_or(0) as f64 * count as f64;
        Some(wait)
    }

    /// A job that ends within a step takes that part of it, so that short jobs add up rightly.
    fn occupy(&mut self, job: Wanted, start: i64) {
        let amount = job.amount.min(self.capacity);
        let end = job
            .run_seconds
            .map_or(i64::MAX, |seconds| start + seconds.max(1));
        for step in step_from(Some(start))..step_from(Some(end)) {
            let begins = STEPS[step];
            let length = STEPS.get(step + 1).map_or(1, |next| next - begins);
            self.free[step] -= amount * (end - begins).min(length) as f64 / length as f64;
        }
    }
}
