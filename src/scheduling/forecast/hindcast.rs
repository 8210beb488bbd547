//! Simulates the queue as it was at past moments, with what was known then, to learn how the
//! simulation errs on this cluster.

use super::{
    calibration::{Case, Situation, Unit},
    pool::{Held, MOST_PLACED, Pool, Wanted},
    run_times::{Guess, RunTimeModel, limit_seconds},
};
use crate::model::{Coverage, Name, PastJob, Time, Whose};

const FEWEST_MOMENTS: usize = 30;
const MOST_MOMENTS: usize = 2000;
/// What it costs to simulate a waiting job, as a multiple of a running one.
const COST_OF_WAITING_JOB: f64 = 15.0;
/// How many of the jobs that were already waiting become cases at each moment.
const OLDER_CASES: usize = 2;
/// A shorter wait is that for the scheduler's next cycles, and not for resources.
const SHORTEST_REAL_WAIT: i64 = 120;

/// The past of the jobs that competed for the GPUs or the CPUs of the same nodes.
pub struct Hindcast<'a> {
    pub unit: Unit,
    /// In order of when they became eligible.
    pub jobs: Vec<&'a PastJob>,
    pub coverage: Coverage,
    /// How many running jobs may be simulated, over all moments. This bounds the time taken.
    pub effort: f64,
}

/// A job that is in the queue at the moment being simulated.
struct Present<'a> {
    job: &'a PastJob,
    guess: Guess,
}

impl Hindcast<'_> {
    fn amount(&self, job: &PastJob) -> f64 {
        match self.unit {
            Unit::Gpus => job.gpus.into(),
            Unit::Cpus => job.cpus.into(),
        }
    }

    /// Whether the wait of `job` is known, and was a wait for this unit.
    fn can_be_case(&self, job: &PastJob) -> bool {
        job.start.is_some() && (self.unit == Unit::Gpus || job.gpus == 0)
    }

    /// The most that was ever in use. Unlike today's count of nodes, it is true of that time.
    fn capacity(&self) -> f64 {
        let mut changes = Vec::new();
        for job in &self.jobs {
            if let Some(start) = job.start {
                changes.push((start, self.amount(job) as i64));
                changes.push((job.leaves_queue().max(start), -self.amount(job) as i64));
            }
        }
        changes.sort_unstable();
        let mut in_use = 0;
        let mut peak = 0;
        for (_, change) in changes {
            in_use += change;
            peak = peak.max(in_use);
        }
        peak as f64
    }

    /// What simulating one moment costs on average.
    fn cost_of_a_moment(&self) -> f64 {
        let Coverage { since, until, .. } = self.coverage;
        let span = until.since(since).max(1) as f64;
        let share =
            |from: Time, to: Time| to.min(until).since(from.max(since)).max(0) as f64 / span;
        let mut running = 0.0;
        let mut waiting = 0.0;
        for job in &self.jobs {
            let start = job.start.unwrap_or(job.leaves_queue());
            running += share(start, job.leaves_queue());
            waiting += share(job.eligible, start);
        }
        1.0 + running + waiting + COST_OF_WAITING_JOB * f64::min(waiting, MOST_PLACED as f64)
    }

    /// Moments at which a job became eligible, evenly spread over those that there are.
    fn moments(&self) -> Vec<Time> {
        let covered = self.coverage.since..=self.coverage.until;
        let cases = self.jobs.iter().filter(|job| self.can_be_case(job));
        let mut moments: Vec<Time> = cases.map(|job| job.eligible).collect();
        moments.retain(|moment| covered.contains(moment));
        moments.dedup();
        let affordable = (self.effort / self.cost_of_a_moment()) as usize;
        let stride = moments
            .len()
            .div_ceil(affordable.clamp(FEWEST_MOMENTS, MOST_MOMENTS));
        moments.into_iter().step_by(stride.max(1)).collect()
    }

    /// The cases, the oldest first.
    pub fn run(&self) -> Vec<Case> {
        let capacity = self.capacity();
        let mut by_end = self.jobs.clone();
        by_end.sort_by_key(|job| job.leaves_queue());
        let mut ending = by_end.into_iter().peekable();
        let mut arriving = self.jobs.iter().peekable();
        let mut run_times = RunTimeModel::default();
        let mut present: Vec<Present> = Vec::new();
        let mut cases = Vec::new();
        for now in self.moments() {
            while let Some(job) = ending.next_if(|job| job.leaves_queue() <= now) {
                run_times.learn(job);
            }
            present.retain(|each| each.job.leaves_queue() > now);
            while let Some(job) = arriving.next_if(|job| job.eligible <= now) {
                if job.leaves_queue() > now {
                    let guess = run_times.guess(&job.user, &job.name, job.time_limit);
                    present.push(Present { job, guess });
                }
            }
            self.simulate(now, capacity, &present, &mut cases);
        }
        cases
    }

    /// Accounting keeps no past priorities, so the waiting jobs go in order of their arrival.
    fn simulate(&self, now: Time, capacity: f64, present: &[Present], cases: &mut Vec<Case>) {
        let mut running = Vec::new();
        let mut waiting = Vec::new();
        for each in present {
            match each.job.start {
                // A job that started in the second of its arrival is yet to be placed.
                Some(start) if start <= now && each.job.eligible < now => running.push(Held {
                    amount: self.amount(each.job),
                    seconds_left: each.guess.left_after(now.since(start)),
                }),
                _ => waiting.push(each),
            }
        }
        let mut pool = Pool::new(capacity, running);
        let stride = waiting.len().div_ceil(OLDER_CASES).max(1);
        for (position, Present { job, guess }) in waiting.iter().enumerate() {
            let wanted = Wanted {
                amount: self.amount(job),
                limit_seconds: limit_seconds(job.time_limit),
                run_seconds: guess.total_after(0),
            };
            let simulated = pool.add(wanted, 1);
            let is_chosen = position + 1 == waiting.len() || position % stride == stride / 2;
            if is_chosen && let Some(simulated) = simulated {
                cases.extend(self.case(job, now, simulated));
            }
        }
    }

    /// `None` unless the job waited, in the simulation or in truth.
    fn case(&self, job: &PastJob, now: Time, simulated: i64) -> Option<Case> {
        let real = job.start?.since(now).max(0);
        let sees_all_jobs = self.coverage.whose != Whose::Own;
        let has_waited = real > SHORTEST_REAL_WAIT || (sees_all_jobs && simulated > 0);
        if !has_waited || !self.can_be_case(job) {
            return None;
        }
        let situation = Situation {
            partition: Name::clone(&job.partition),
            amount: self.amount(job),
            limit_seconds: limit_seconds(job.time_limit),
            waited_seconds: now.since(job.eligible),
            simulated: sees_all_jobs.then_some(simulated),
        };
        Some(Case::new(situation, real))
    }
}
