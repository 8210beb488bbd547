//! One run of one job, as accounting records it.

use std::{collections::HashMap, fmt, sync::Arc};

use smol_str::ToSmolStr;

use crate::model::{ArrayTasks, Job, JobState, Mebibytes, Name, Time, TimeLimit};

/// A name that many records have in common. It takes a third of the room of a [`Name`].
pub type SharedName = Arc<Name>;

/// Hands out one [`SharedName`] for each text that it has seen lately.
#[derive(Debug, Default)]
pub struct SharedNames(HashMap<Name, SharedName>);

impl SharedNames {
    /// Where every job has a name of its own, the table is emptied whenever it has this many.
    const MOST_NAMES: usize = 10_000;

    pub fn get(&mut self, text: &str) -> SharedName {
        if let Some(known) = self.0.get(text) {
            return known.clone();
        }
        if self.0.len() == Self::MOST_NAMES {
            self.0.clear();
        }
        let name = Name::from(text);
        let shared = Arc::new(name.clone());
        self.0.insert(name, shared.clone());
        shared
    }
}

/// A job's id as users write it: `12`, `12_3` or `12+1`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct JobId {
    pub number: u32,
    pub part: JobPart,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum JobPart {
    /// A plain job, or the tasks of an array that never started.
    #[default]
    Whole,
    Task(u32),
    Component(u32),
}

impl JobId {
    pub fn parse(text: &str) -> Option<Self> {
        let (number, part) = if let Some((number, task)) = text.split_once('_') {
            (number, task.parse().map_or(JobPart::Whole, JobPart::Task))
        } else if let Some((number, offset)) = text.split_once('+') {
            (number, JobPart::Component(offset.parse().ok()?))
        } else {
            (text, JobPart::Whole)
        };
        let number = number.parse().ok()?;
        Some(Self { number, part })
    }

    /// The id of a row of the queue.
    pub fn of(job: &Job) -> Self {
        Self::parse(&job.label()).unwrap_or_default()
    }
}

impl fmt::Display for JobId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.part {
            JobPart::Whole => write!(f, "{}", self.number),
            JobPart::Task(task) => write!(f, "{}_{task}", self.number),
            JobPart::Component(offset) => write!(f, "{}+{offset}", self.number),
        }
    }
}

/// A requeued job has one of these for each run. A name that accounting lacks is empty.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PastJob {
    pub id: JobId,
    pub name: SharedName,
    pub user: SharedName,
    pub account: SharedName,
    /// A comma list for a job that waited in several and never started.
    pub partition: SharedName,
    /// Slurm's word, such as `TIMEOUT`.
    pub state: SharedName,
    /// A hostlist.
    pub nodes: SharedName,
    /// Since when no hold, dependency or begin time kept it from starting.
    pub eligible: Time,
    pub start: Option<Time>,
    pub end: Option<Time>,
    pub time_limit: Option<TimeLimit>,
    /// This and the amounts below are what it held, or asked for if it never started.
    pub node_count: u32,
    pub cpus: u32,
    /// 0 also where GPUs are not an accounted TRES.
    pub gpus: u32,
    pub memory: Mebibytes,
}

impl PastJob {
    /// A job that is still in the queue.
    pub fn of_queued(job: &Job, names: &mut SharedNames) -> Self {
        let start = if job.is_pending() { None } else { job.start };
        Self {
            id: JobId::of(job),
            name: names.get(&job.name),
            user: names.get(&job.user),
            account: names.get(job.account.as_deref().unwrap_or_default()),
            partition: names.get(&job.partition),
            state: names.get(&job.state.0),
            nodes: names.get(job.nodes.as_deref().unwrap_or_default()),
            eligible: job
                .eligible
                .or(job.submitted)
                .or(start)
                .unwrap_or(Time::NEVER),
            start,
            end: None,
            time_limit: job.time_limit,
            node_count: job.node_count,
            cpus: job.cpus,
            gpus: u32::try_from(job.gpus()).unwrap_or(u32::MAX),
            memory: job.memory(),
        }
    }

    /// The job as a row of the queue.
    pub fn to_row(&self) -> Job {
        let present = |name: &SharedName| (!name.is_empty()).then(|| Name::clone(name));
        let mut row = Job {
            id: self.id.number,
            name: Name::clone(&self.name),
            user: Name::clone(&self.user),
            account: present(&self.account),
            partition: Name::clone(&self.partition),
            state: JobState(Name::clone(&self.state)),
            eligible: Some(self.eligible),
            start: self.start,
            time_limit: self.time_limit,
            node_count: self.node_count,
            cpus: self.cpus,
            tres_memory: Some(self.memory),
            tres_gpus: Some(self.gpus),
            nodes: present(&self.nodes),
            ..Job::default()
        };
        match self.id.part {
            JobPart::Whole => {}
            JobPart::Component(offset) => row.het = Some((self.id.number, offset)),
            JobPart::Task(task) => {
                row.array = Some(Box::new(ArrayTasks {
                    job_id: self.id.number,
                    indexes: task.to_smolstr(),
                    count: 1,
                    throttle: None,
                }));
            }
        }
        row
    }

    pub fn is_in(&self, partition: &str) -> bool {
        self.partition.split(',').any(|name| name == partition)
    }

    /// The end, or [`Time::NEVER`] while the job is in the queue.
    pub fn leaves_queue(&self) -> Time {
        self.end.unwrap_or(Time::NEVER)
    }

    pub fn runs_at(&self, time: Time) -> bool {
        self.start.is_some_and(|start| start <= time) && time < self.leaves_queue()
    }

    /// `None` unless the job has started.
    pub fn waited_seconds(&self) -> Option<i64> {
        Some(self.start?.since(self.eligible).max(0))
    }

    /// `None` unless the job has started and ended.
    pub fn ran_seconds(&self) -> Option<i64> {
        Some(self.end?.since(self.start?).max(0))
    }

    /// Whether the cluster ended this run, which so says nothing of how long the job needs.
    pub fn was_interrupted(&self) -> bool {
        matches!(
            self.state.as_str(),
            "PREEMPTED" | "REQUEUED" | "RESIZING" | "NODE_FAIL" | "BOOT_FAIL"
        )
    }
}
