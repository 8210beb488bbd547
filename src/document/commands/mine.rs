//! What `slurmfrag mine --json` prints.

use schemars::JsonSchema;
use serde::Serialize;

use super::{forecast::ForecastJson, why::FixJson};
use crate::{
    analysis::{efficiency::Efficiency, mine::MyJob},
    cluster::Cluster,
    document::figures::DemandFigures,
    model::{JobState, Mebibytes, Name, Origin, Snapshot, Time, TimeLimit, Viewer},
};

/// The viewer's jobs in all partitions.
#[derive(Serialize, JsonSchema)]
#[schemars(title = "slurmfrag mine")]
pub struct MineJson {
    /// RFC 3339, with the cluster's own offset, as are all the times.
    timestamp: String,
    origin: Origin,
    user: Name,
    /// The running jobs, then the waiting ones, then those that have ended, the latest first.
    jobs: Vec<MyJobJson>,
}

/// A job, or a whole array. For an array, the keys are of its waiting tasks, or else of a running
/// one, or else of the one that ended last.
#[derive(Serialize, JsonSchema)]
pub struct MyJobJson {
    /// The id that Slurm's commands take. For an array it is that of the whole array.
    job: Name,
    name: Name,
    partition: Name,
    account: Option<Name>,
    qos: Option<Name>,
    state: JobState,
    /// What the job, or one task, holds or asks for.
    size: DemandFigures,
    nodes: Option<Name>,
    time_limit_minutes: Option<TimeLimit>,
    submitted: Option<String>,
    started: Option<String>,
    /// Only while it runs.
    seconds_left: Option<i64>,
    /// This and the next four are only for a job that waits.
    reason: Option<Name>,
    pub reason_in_words: Option<String>,
    pub planned_start: Option<String>,
    /// This and `fixes` are as in `why`. They are worked out for the first 20 waiting jobs.
    pub cause_in_words: Option<String>,
    pub fixes: Option<Vec<FixJson>>,
    #[serde(flatten)]
    pub forecast: ForecastJson,
    /// Whether the job can be preempted while it runs. `null` where that is unknown.
    pub preemptible: Option<bool>,
    /// This and the next three are only for a job that has ended.
    ended: Option<String>,
    exit_code: Option<u8>,
    signal: Option<u8>,
    /// The file with a batch job's standard output.
    log: Option<Name>,
    /// Only with accounting, for a job that ran and has ended.
    used: Option<UsedJson>,
    /// Only for an array.
    tasks: Option<TasksJson>,
}

/// The tasks that Slurm still lists. It forgets one a few minutes after its end.
#[derive(Serialize, JsonSchema)]
struct TasksJson {
    done: u64,
    failed: u64,
    cancelled: u64,
    running: u64,
    waiting: u64,
}

/// What a job used at its peak. For an array it is that of the tasks that used most. `null` means
/// that Slurm did not gather it.
#[derive(Serialize, JsonSchema)]
struct UsedJson {
    seconds: i64,
    memory_mib: Option<Mebibytes>,
    /// On average over its GPUs.
    gpu_percent: Option<u64>,
    gpu_memory_mib: Option<Mebibytes>,
    /// What to ask for next time. `null` where the request was about right, or the run does not tell.
    next_time_limit_minutes: Option<TimeLimit>,
    next_memory_per_node_mib: Option<Mebibytes>,
}

impl UsedJson {
    fn new(efficiency: &Efficiency) -> Self {
        Self {
            seconds: efficiency.ran_seconds,
            memory_mib: efficiency.used.memory,
            gpu_percent: efficiency.gpu_percent(),
            gpu_memory_mib: efficiency.used.gpu_memory,
            next_time_limit_minutes: efficiency.next_time_limit,
            next_memory_per_node_mib: efficiency.next_memory_per_node,
        }
    }
}

impl MineJson {
    pub fn new(snapshot: &Snapshot, viewer: &Viewer, jobs: Vec<MyJobJson>) -> Self {
        Self {
            timestamp: snapshot.zone.rfc3339(snapshot.taken),
            origin: snapshot.origin,
            user: viewer.user.clone(),
            jobs,
        }
    }
}

impl MyJobJson {
    /// Without what takes words or the scheduler model.
    pub fn new(cluster: &Cluster, my_job: &MyJob) -> Self {
        let job = &my_job.job;
        let in_zone = |time: Time| cluster.snapshot.zone.rfc3339(time);
        let ending = job.ending.as_deref().cloned().unwrap_or_default();
        let mut json = Self {
            job: match my_job.tasks {
                Some(_) => my_job.id().to_string().into(),
                None => job.label(),
            },
            name: job.name.clone(),
            partition: job.partition.clone(),
            account: job.account.clone(),
            qos: job.qos.clone(),
            state: job.state.clone(),
            size: cluster.size_of_one_task(job).into(),
            nodes: job.nodes.clone(),
            time_limit_minutes: job.time_limit,
            submitted: job.submitted.map(in_zone),
            started: None,
            seconds_left: None,
            reason: None,
            reason_in_words: None,
            planned_start: None,
            cause_in_words: None,
            fixes: None,
            forecast: ForecastJson::default(),
            preemptible: None,
            ended: ending.at.map(in_zone),
            exit_code: ending.exit_code,
            signal: ending.signal,
            log: ending.log,
            used: my_job.efficiency.as_deref().map(UsedJson::new),
            tasks: my_job.tasks.map(|tasks| TasksJson {
                done: tasks.done,
                failed: tasks.failed,
                cancelled: tasks.cancelled,
                running: tasks.running,
                waiting: tasks.waiting,
            }),
        };
        if job.is_pending() {
            json.reason = job.reason.clone();
        } else if job.nodes.is_some() {
            json.started = job.start.map(in_zone);
        }
        if job.is_running() {
            json.seconds_left = job.end().map(|end| end.since(cluster.now()).max(0));
        }
        json
    }
}
