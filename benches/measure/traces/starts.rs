//! Forecasts of starts against those that a log in the Standard Workload Format records.
//!
//! At each submit it builds the snapshot and the history that slurmfrag would have had then.

use std::{fmt, path::Path, sync::Arc};

use slurmfrag::{
    analysis::{Analysis, Hindsight, why},
    model::{
        Backfill, Coverage, Job, JobHistory, JobId, JobState, Name, Node, Partition,
        PartitionState, PastJob, Query, Settings, SharedNames, Snapshot, SourceStatus, Time,
        TimeLimit, Whose,
    },
    scheduling::forecast::Experience,
    source::accounting::{Patience, Wanted},
};

use super::{percent, read_gzip};

const NODES: u32 = 100;
const PARTITION: &str = "main";
/// The log's own `UnixStartTime`.
const FIRST_SECOND: i64 = 843_480_031;
const SIMILAR_JOBS: usize = 50;

/// The log's jobs, in order of their submits.
pub struct Log(Vec<PastJob>);

/// One job that the replay on limits makes wait. Each figure is the seconds that it has left to wait.
struct Trial {
    real: i64,
    on_limits: i64,
    similar_jobs: i64,
    likely: i64,
    start_by: i64,
}

/// Mean errors in minutes.
pub struct Errors {
    pub jobs: usize,
    pub on_limits: f64,
    pub now: f64,
    pub similar_jobs: f64,
    pub forecast: f64,
    /// For how many jobs `start_by` held, in percent.
    pub held: f64,
}

/// Which job is asked about at each submit.
#[derive(Clone, Copy)]
pub enum Subject {
    NewJob,
    /// The job in the middle of those that were already waiting.
    OlderJob,
}

impl Log {
    pub fn load(path: &Path) -> Self {
        let mut names = SharedNames::default();
        let mut jobs = Vec::new();
        for line in read_gzip(path)
            .lines()
            .filter(|line| !line.starts_with(';'))
        {
            let fields: Vec<i64> = line
                .split_whitespace()
                .map(|field| field.parse().unwrap())
                .collect();
            let [
                id,
                submit,
                wait,
                run,
                processors,
                _,
                _,
                _,
                limit,
                _,
                _,
                user,
                ..,
            ] = fields[..]
            else {
                panic!("too few fields in {line}");
            };
            if wait < 0 || run < 0 || processors <= 0 || limit <= 0 {
                continue;
            }
            let submitted = Time::from_epoch(FIRST_SECOND + submit);
            let size = (processors as u32).min(NODES);
            jobs.push(PastJob {
                id: JobId::parse(&id.to_string()).unwrap(),
                user: names.get(&format!("user{user}")),
                partition: names.get(PARTITION),
                eligible: submitted,
                start: Some(submitted.plus(wait)),
                end: Some(submitted.plus(wait + run)),
                time_limit: Some(TimeLimit::Minutes((limit as u32).div_ceil(60))),
                node_count: size,
                cpus: size,
                ..PastJob::default()
            });
        }
        Self(jobs)
    }

    /// The positions of the first half of the jobs, and of the second.
    pub fn halves(&self) -> [std::ops::Range<usize>; 2] {
        let middle = self.0.len() / 2;
        [0..middle, middle..self.0.len()]
    }

    /// The errors at the submits of the jobs at `positions`.
    pub fn errors(&self, positions: impl Iterator<Item = usize>, subject: Subject) -> Errors {
        let trials: Vec<Trial> = positions
            .filter_map(|position| self.trial(position, subject))
            .collect();
        let mean = |forecast: fn(&Trial) -> i64| {
            let errors = trials
                .iter()
                .map(|trial| (forecast(trial) - trial.real).abs());
            errors.sum::<i64>() as f64 / 60.0 / trials.len() as f64
        };
        let held = trials
            .iter()
            .filter(|trial| trial.real <= trial.start_by)
            .count();
        Errors {
            jobs: trials.len(),
            on_limits: mean(|trial| trial.on_limits),
            now: mean(|_| 0),
            similar_jobs: mean(|trial| trial.similar_jobs),
            forecast: mean(|trial| trial.likely),
            held: percent(held, trials.len()),
        }
    }

    fn trial(&self, position: usize, subject: Subject) -> Option<Trial> {
        let (earlier, new_job) = (&self.0[..position], &self.0[position]);
        let now = new_job.eligible;
        let job = match subject {
            Subject::NewJob => new_job,
            Subject::OlderJob => {
                let waiting: Vec<&PastJob> =
                    earlier.iter().filter(|job| job.start > Some(now)).collect();
                *waiting.get(waiting.len() / 2)?
            }
        };
        let analysis = Analysis::new(snapshot(earlier, new_job));
        let index = why::find(&analysis, &job.id.to_string()).unwrap();
        let on_limits = why::planned_start(&analysis, index).unwrap().at.since(now);
        if on_limits <= 0 {
            return None;
        }
        let experience = Experience::new(Arc::new(history(earlier, now)), &analysis.cluster);
        let analysis = analysis.with_hindsight(Hindsight::Known(Arc::new(experience)));
        let forecast = analysis.forecast(index).start.unwrap();
        Some(Trial {
            real: job.start.unwrap().since(now),
            on_limits,
            similar_jobs: (median_of_similar(earlier, job, now) - now.since(job.eligible)).max(0),
            likely: forecast.median.since(now),
            start_by: forecast.nine_in_ten.since(now),
        })
    }
}

/// The median wait of the last jobs to start that had from half to twice the size of `job`, and
/// from a third to three times its limit.
fn median_of_similar(earlier: &[PastJob], job: &PastJob, now: Time) -> i64 {
    let minutes = |job: &PastJob| job.time_limit.unwrap().end(Time::default()).epoch() / 60;
    let is_within =
        |factor: i64, one: i64, other: i64| one <= factor * other && other <= factor * one;
    let mut similar = Vec::new();
    for other in earlier.iter().filter(|other| other.start < Some(now)) {
        if is_within(2, other.cpus.into(), job.cpus.into())
            && is_within(3, minutes(other), minutes(job))
        {
            similar.push(other);
        }
    }
    similar.sort_by_key(|other| other.start);
    let latest = similar.iter().rev().take(SIMILAR_JOBS);
    let mut waits: Vec<i64> = latest.filter_map(|other| other.waited_seconds()).collect();
    waits.sort_unstable();
    waits.get(waits.len() / 2).copied().unwrap_or(0)
}

/// What sacct would have listed at `now`.
fn history(earlier: &[PastJob], now: Time) -> JobHistory {
    let wanted = Wanted::for_forecasts(now, Patience::Full);
    let ended = earlier
        .iter()
        .filter(|job| (wanted.since..=now).contains(&job.leaves_queue()));
    let mut history = JobHistory {
        jobs: ended.cloned().collect(),
        coverage: Coverage {
            since: wanted.since,
            until: now,
            whose: Whose::Everyones,
        },
        ..JobHistory::default()
    };
    history.tidy(wanted.most_jobs);
    history
}

/// The cluster as `new_job` is submitted. No job in it has its real start or end ahead of time.
fn snapshot(earlier: &[PastJob], new_job: &PastJob) -> Snapshot {
    let now = new_job.eligible;
    let mut jobs = Vec::new();
    let mut busy_nodes = 0;
    for job in earlier.iter().filter(|job| job.leaves_queue() > now) {
        if !job.runs_at(now) {
            jobs.push(waiting_row(job));
            continue;
        }
        // The log's use sometimes exceeds the machine, and the last jobs then get fewer nodes.
        let size = job.cpus.min(NODES - busy_nodes);
        if size > 0 {
            jobs.push(Job {
                state: JobState("RUNNING".into()),
                reason: None,
                start: job.start,
                nodes: Some(format!("n[{}-{}]", busy_nodes + 1, busy_nodes + size).into()),
                node_count: size,
                cpus: size,
                ..waiting_row(job)
            });
            busy_nodes += size;
        }
    }
    jobs.push(waiting_row(new_job));
    let answered = SourceStatus {
        ok: true,
        ..SourceStatus::default()
    };
    Snapshot {
        taken: now,
        nodes: (1..=NODES)
            .map(|number| node(number, number <= busy_nodes))
            .collect(),
        partitions: vec![Partition {
            name: PARTITION.into(),
            state: PartitionState::Up,
            ..Partition::default()
        }],
        jobs: Some(jobs),
        sources: Query::FOR_VERDICTS
            .map(|query| (query, answered.clone()))
            .into(),
        settings: Some(Settings {
            priority_type: Some("priority/basic".into()),
            backfill: Some(Backfill::default()),
            ..Settings::default()
        }),
        ..Snapshot::default()
    }
}

fn waiting_row(job: &PastJob) -> Job {
    Job {
        id: job.id.number,
        user: Name::clone(&job.user),
        partition: PARTITION.into(),
        state: JobState("PENDING".into()),
        reason: Some("Priority".into()),
        priority: 1,
        submitted: Some(job.eligible),
        time_limit: job.time_limit,
        node_count: job.cpus,
        cpus: job.cpus,
        tasks: job.cpus,
        ..Job::default()
    }
}

fn node(number: u32, is_busy: bool) -> Node {
    let state = Name::from(if is_busy { "ALLOCATED" } else { "IDLE" });
    Node {
        partitions: vec![PARTITION.into()],
        cpus: 1,
        cpus_allocated: is_busy.into(),
        ..Node::new(format!("n{number}").into(), state.into())
    }
}

impl fmt::Display for Errors {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            jobs,
            on_limits,
            now,
            similar_jobs,
            forecast,
            held,
        } = self;
        write!(
            f,
            "{jobs} jobs; mean error in minutes: limits {on_limits:.0}, now {now:.0}, similar jobs {similar_jobs:.0}, \
             forecast {forecast:.0}; start_by held for {held:.1}%"
        )
    }
}
