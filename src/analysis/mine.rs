//! The viewer's jobs in all partitions, with each array as one, and with those that have ended.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashSet},
    ops::Deref,
    sync::Arc,
};

use super::{efficiency::Efficiency, owner::Analysis, recorded_jobs, why::Why};
use crate::{
    cluster::{Cluster, JobIndex},
    model::{Job, JobHistory, JobId, JobOutcome, Snapshot, Time},
};

/// The most ended jobs and tasks that are remembered.
const MOST_REMEMBERED: usize = 5000;

/// The most waiting jobs that [`explain`] searches fixes for, since each search takes a while.
const MOST_EXPLAINED: usize = 20;

/// The viewer's ended jobs, kept after Slurm has stopped listing them.
#[derive(Debug, Default)]
pub struct EndedJobs {
    by_id: BTreeMap<u32, Job>,
    /// Every job that has ended since then is here, as far as the snapshots showed it.
    complete_since: Option<Time>,
}

impl EndedJobs {
    /// Those of one snapshot.
    pub fn of(snapshot: &Snapshot) -> Self {
        let mut ended = Self::default();
        ended.record(snapshot);
        ended
    }

    pub fn record(&mut self, snapshot: &Snapshot) {
        let Some(queue) = &snapshot.jobs else {
            self.complete_since = None;
            return;
        };
        self.complete_since.get_or_insert(snapshot.taken);
        // A job that was requeued is back in the queue under its old id.
        for job in queue.iter().filter(|job| snapshot.is_mine(job)) {
            self.by_id.remove(&job.id);
        }
        for job in snapshot
            .ended_jobs
            .iter()
            .filter(|job| snapshot.is_mine(job))
        {
            self.by_id.insert(job.id, job.clone());
        }
        while self.by_id.len() > MOST_REMEMBERED {
            self.by_id.pop_first();
            self.complete_since = Some(snapshot.taken);
        }
    }
}

/// An array's tasks by their state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tasks {
    pub done: u64,
    pub failed: u64,
    pub cancelled: u64,
    pub running: u64,
    pub waiting: u64,
    /// Whether every task is counted. Slurm forgets those that ended more than a few minutes ago.
    pub are_all_known: bool,
}

impl Tasks {
    pub fn total(&self) -> u64 {
        self.done + self.failed + self.cancelled + self.running + self.waiting
    }

    fn add(&mut self, job: &Job) {
        let count = match job.outcome() {
            Some(JobOutcome::Completed) => &mut self.done,
            Some(JobOutcome::Cancelled) => &mut self.cancelled,
            Some(_) => &mut self.failed,
            None if job.is_pending() => &mut self.waiting,
            None => &mut self.running,
        };
        *count += job.count();
    }
}

/// A job, which is copied only if it has left the queue. One user may have thousands.
#[derive(Clone, Debug)]
pub enum JobRef {
    Queued(Arc<Cluster>, JobIndex),
    Ended(Box<Job>),
}

impl Deref for JobRef {
    type Target = Job;

    fn deref(&self) -> &Job {
        match self {
            Self::Queued(cluster, index) => cluster.job(*index),
            Self::Ended(job) => job,
        }
    }
}

/// One of the viewer's jobs, or a whole array.
#[derive(Clone, Debug)]
pub struct MyJob {
    /// For an array: its waiting tasks, or else a running one, or else the one that ended last.
    pub job: JobRef,
    /// Where `job` is in the queue, unless it has ended.
    pub row: Option<JobIndex>,
    /// Only for an array.
    pub tasks: Option<Tasks>,
    /// The array's task that failed last.
    pub failed_task: Option<JobRef>,
    /// When it, or the last of the tasks that run now, reaches its time limit. `None` if none runs.
    pub runs_until: Option<Time>,
    /// Only with a history, for a job or an array that has ended.
    pub efficiency: Option<Box<Efficiency>>,
}

/// The order in which the jobs are listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Running,
    Waiting,
    Ended(Reverse<Option<Time>>),
}

fn number(job: &Job) -> u32 {
    job.array.as_ref().map_or(job.id, |array| array.job_id)
}

impl MyJob {
    /// The job's id, or the array's.
    pub fn id(&self) -> u32 {
        number(&self.job)
    }

    pub fn has_ended(&self) -> bool {
        self.row.is_none()
    }

    /// Whether it waits, and for an array, whether no task runs either.
    pub fn only_waits(&self) -> bool {
        self.job.is_pending() && self.tasks.is_none_or(|tasks| tasks.running == 0)
    }

    fn rank(&self) -> Rank {
        if self.has_ended() {
            Rank::Ended(Reverse(self.job.ended_at()))
        } else if self.only_waits() {
            Rank::Waiting
        } else {
            Rank::Running
        }
    }
}

/// A row of the queue, or a job that has left it.
#[derive(Clone, Copy)]
struct Member<'a> {
    job: &'a Job,
    row: Option<JobIndex>,
}

impl Member<'_> {
    fn job_ref(self, cluster: &Arc<Cluster>) -> JobRef {
        match self.row {
            Some(index) => JobRef::Queued(cluster.clone(), index),
            None => JobRef::Ended(Box::new(self.job.clone())),
        }
    }
}

fn my_job(
    cluster: &Arc<Cluster>,
    members: &[Member],
    ended: &EndedJobs,
    history: Option<&JobHistory>,
) -> Option<MyJob> {
    let standing = |member: &&Member| {
        (
            member.job.is_pending(),
            member.row.is_some(),
            member.job.ended_at(),
        )
    };
    let shown = *members.iter().max_by_key(standing)?;
    let Member { job, row } = shown;
    let started = members
        .iter()
        .filter(|member| member.row.is_some() && !member.job.is_pending());
    let ends = started.map(|member| member.job.end().unwrap_or(Time::NEVER));
    let mut my_job = MyJob {
        runs_until: ends.max(),
        job: shown.job_ref(cluster),
        row,
        tasks: None,
        failed_task: None,
        efficiency: None,
    };
    if let (None, Some(history)) = (row, history) {
        let jobs: Vec<&Job> = members.iter().map(|member| member.job).collect();
        my_job.efficiency = Efficiency::of(&jobs, history).map(Box::new);
    }
    if job.array.is_some() {
        let jobs = members.iter().map(|member| member.job);
        let mut tasks = Tasks::default();
        jobs.clone().for_each(|task| tasks.add(task));
        let submitted = jobs.clone().map(|task| task.submitted).min().flatten();
        let was_watched = ended.complete_since.is_some() && submitted >= ended.complete_since;
        // Tasks start in order, so with task 0 at hand none can have been forgotten before it.
        let has_first = |task: &Job| task.array.as_ref().is_some_and(|array| array.has(0));
        let is_unstarted = tasks.total() == tasks.waiting && jobs.clone().any(has_first);
        tasks.are_all_known = was_watched || is_unstarted;
        my_job.tasks = Some(tasks);
        let has_failed = |task: &&Member| task.job.outcome().is_some_and(JobOutcome::is_failure);
        let failed = members.iter().filter(has_failed);
        let last_failed = failed.max_by_key(|task| task.job.ended_at());
        my_job.failed_task = last_failed.map(|task| task.job_ref(cluster));
    }
    Some(my_job)
}

/// The viewer's recent jobs that accounting has, and that squeue never showed or has forgotten.
fn only_in(history: &JobHistory, snapshot: &Snapshot, ended: &EndedJobs) -> Vec<Job> {
    let queued = snapshot
        .known_jobs()
        .iter()
        .filter(|job| snapshot.is_mine(job));
    let listed: HashSet<JobId> = queued.chain(ended.by_id.values()).map(JobId::of).collect();
    let runs = recorded_jobs::latest(snapshot, history).into_iter();
    runs.filter(|job| !listed.contains(&job.id))
        .map(recorded_jobs::as_ended_row)
        .collect()
}

/// The running jobs first, then the waiting ones, and then those that have ended, the latest first.
pub fn jobs(analysis: &Analysis, ended: &EndedJobs) -> Vec<MyJob> {
    let cluster = &analysis.cluster;
    let history = analysis.hindsight.history().map(AsRef::as_ref);
    let recorded = history
        .map(|history| only_in(history, &cluster.snapshot, ended))
        .unwrap_or_default();
    let mut members = Vec::new();
    for (index, job) in cluster.jobs() {
        if cluster.snapshot.is_mine(job) {
            let row = Some(index);
            members.push(Member { job, row });
        }
    }
    for job in ended.by_id.values().chain(&recorded) {
        members.push(Member { job, row: None });
    }
    members.sort_by_key(|member| number(member.job));
    let mut jobs = Vec::with_capacity(members.len());
    for family in members.chunk_by(|one, next| number(one.job) == number(next.job)) {
        jobs.extend(my_job(cluster, family, ended, history));
    }
    jobs.sort_by_cached_key(MyJob::rank);
    jobs
}

/// One of the viewer's jobs, with what the scheduler model says about it.
#[derive(Debug)]
pub struct Explained {
    pub my_job: MyJob,
    /// `None` for a job that has ended, and for the waiting jobs after the first few.
    pub why: Option<Why>,
}

/// Runs the scheduler model on `jobs`, so it is not for drawing a frame.
pub fn explain(analysis: &Analysis, jobs: Vec<MyJob>) -> Vec<Explained> {
    let mut waiting_jobs = 0;
    let mut explained = Vec::new();
    for my_job in jobs {
        waiting_jobs += usize::from(my_job.job.is_pending());
        let why = if my_job.job.is_pending() && waiting_jobs > MOST_EXPLAINED {
            None
        } else {
            my_job.row.map(|row| Why::new(analysis, row))
        };
        explained.push(Explained { my_job, why });
    }
    explained
}
