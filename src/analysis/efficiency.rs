//! What an ended job asked for against what it used, and what to ask for next time.

use crate::{
    model::{Job, JobHistory, JobId, JobOutcome, Mebibytes, TimeLimit, Used},
    scheduling::forecast::limit_for_runs_of,
};

/// For an array, the figures are those of the tasks that used most.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Efficiency {
    pub ran_seconds: i64,
    pub time_limit: Option<TimeLimit>,
    /// Over all its nodes, as is `used`.
    pub memory: Mebibytes,
    pub gpus: u64,
    pub used: Used,
    /// `None` where the request was about right, or the run does not tell.
    pub next_time_limit: Option<TimeLimit>,
    pub next_memory_per_node: Option<Mebibytes>,
}

impl Efficiency {
    /// For a job, or the tasks of an array, that have ended. `None` if none of them ever ran.
    pub fn of(ended: &[&Job], history: &JobHistory) -> Option<Self> {
        let ran_seconds = |job: &Job| Some(job.ended_at()?.since(job.start?));
        let runs = ended
            .iter()
            .copied()
            .filter(|job| job.nodes.is_some() || ran_seconds(job) > Some(0));
        let longest = runs.clone().max_by_key(|job| ran_seconds(job))?;
        let uses = runs
            .clone()
            .filter_map(|job| history.used.get(&JobId::of(job)).copied());
        let mut efficiency = Self {
            ran_seconds: ran_seconds(longest)?,
            time_limit: longest.time_limit,
            memory: longest.memory(),
            gpus: longest.gpus(),
            used: uses.fold(Used::default(), Used::max),
            next_time_limit: None,
            next_memory_per_node: None,
        };
        let outcomes: Vec<JobOutcome> = runs.filter_map(Job::outcome).collect();
        efficiency.advise(&outcomes, longest.node_count.max(1).into());
        Some(efficiency)
    }

    /// A run that did not complete shows only what was too little.
    fn advise(&mut self, outcomes: &[JobOutcome], nodes: u64) {
        let memory_per_node = Mebibytes(self.memory.0 / nodes);
        if outcomes.contains(&JobOutcome::TimedOut)
            && let Some(TimeLimit::Minutes(minutes)) = self.time_limit
        {
            self.next_time_limit = Some(TimeLimit::Minutes(minutes.saturating_mul(2)));
        }
        if outcomes.contains(&JobOutcome::OutOfMemory) && memory_per_node > Mebibytes::ZERO {
            self.next_memory_per_node = Some(memory_per_node * 2);
        }
        if outcomes
            .iter()
            .any(|outcome| *outcome != JobOutcome::Completed)
        {
            return;
        }
        let enough_time = limit_for_runs_of(self.ran_seconds);
        let is_much_less_time = match (enough_time, self.time_limit) {
            (TimeLimit::Minutes(enough), Some(TimeLimit::Minutes(asked))) => {
                is_much_less(enough.into(), asked.into())
            }
            (_, asked) => asked == Some(TimeLimit::Unlimited),
        };
        if is_much_less_time {
            self.next_time_limit = Some(enough_time);
        }
        // One node may have had nearly all of the peak, so each is given that much.
        if let Some(enough) = self.used.memory.map(memory_for_peak_of)
            && is_much_less(enough.0, memory_per_node.0)
        {
            self.next_memory_per_node = Some(enough);
        }
    }

    /// The peak use of a GPU, on average over the job's GPUs.
    pub fn gpu_percent(&self) -> Option<u64> {
        Some(self.used.gpu_percent?.checked_div(self.gpus)?.min(100))
    }
}

fn is_much_less(enough: u64, asked: u64) -> bool {
    enough <= asked - asked / 4
}

/// A round amount that leaves a quarter more than `peak`.
fn memory_for_peak_of(peak: Mebibytes) -> Mebibytes {
    let enough = peak.0 + peak.0 / 4;
    Mebibytes(enough.next_multiple_of(if enough < 1000 { 100 } else { 1024 }))
}
