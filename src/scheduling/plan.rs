//! The result of simulating backfill, and the options of the simulation.

use std::collections::HashMap;

use super::schedule::{Claim, JobEnd, Schedule};
use crate::{
    cluster::{JobIndex, NodeIndex},
    model::{Time, TimeLimit},
};

/// How a simulation is run. The default is how Slurm itself plans.
#[derive(Clone, Copy, Debug)]
pub struct SimulationOptions<'a> {
    /// Whether a job goes where and when Slurm's `SchedNodes` and `StartTime` say, if it has them.
    pub trust_published_starts: bool,
    pub run_times: RunTimes<'a>,
    /// How many times in all a node may be tried for a job. This bounds the simulation's own time.
    pub effort: usize,
}

impl Default for SimulationOptions<'_> {
    fn default() -> Self {
        Self {
            trust_published_starts: true,
            run_times: RunTimes::WholeLimit,
            effort: 60_000,
        }
    }
}

/// How long the simulated jobs run.
#[derive(Clone, Copy, Debug)]
pub enum RunTimes<'a> {
    WholeLimit,
    /// The jobs in the map run for so many seconds, or to their limit if that comes first.
    Seconds(&'a HashMap<JobIndex, u32>),
}

impl RunTimes<'_> {
    pub(super) fn end(self, job: JobIndex, start: Time, limit: Option<TimeLimit>) -> Time {
        let at_limit = limit.map_or(Time::NEVER, |limit| limit.end(start));
        if let Self::Seconds(run_times) = self
            && let Some(&seconds) = run_times.get(&job)
        {
            return start.plus(seconds.into()).min(at_limit);
        }
        at_limit
    }
}

/// Where and when the waiting jobs start. [`Plan::simulate`] makes one.
#[derive(Debug)]
pub struct Plan {
    pub(super) schedule: Schedule,
    /// Where the queue is deeper than backfill or the simulation looks, the first job beyond that.
    /// Later jobs are in the plan only where Slurm has published a start for them.
    pub first_job_left_out: Option<JobIndex>,
}

impl Plan {
    /// All that is planned on `node`, in order of time.
    pub fn claims(&self, node: NodeIndex) -> &[Claim] {
        self.schedule.claims(node)
    }

    /// Which job frees what on `node`, in order of time. The waiting jobs that start in the next
    /// cycle are among them.
    pub fn ends(&self, node: NodeIndex) -> &[JobEnd] {
        self.schedule.ends(node)
    }

    /// When the simulation starts a waiting job.
    pub fn start_of(&self, job: JobIndex) -> Option<Time> {
        self.schedule.start_of(job)
    }
}
