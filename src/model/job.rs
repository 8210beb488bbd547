//! A row of the queue.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smol_str::format_smolstr;

use super::{
    Ending, GresRequest, JobOutcome, LicenseRequest, Mebibytes, MemoryRequest, Name, Per, Request,
    Time, TimeLimit, is_default, reason,
    text::{IndexRange, index_ranges},
};

/// The most tasks that one array may have. Slurm's own ceiling is 4,000,001.
pub const MAX_ARRAY_TASKS: u32 = 10_000_000;

/// A job, a component of a heterogeneous job, or the pending tasks of an array. Resources are
/// those of one task.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Job {
    /// Slurm's own number for this row.
    pub id: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub array: Option<Box<ArrayTasks>>,
    /// The heterogeneous job that this belongs to, and its place in it.
    #[serde(skip_serializing_if = "is_default")]
    pub het: Option<(u32, u32)>,
    pub name: Name,
    pub user: Name,
    #[serde(skip_serializing_if = "is_default")]
    pub account: Option<Name>,
    #[serde(skip_serializing_if = "is_default")]
    pub qos: Option<Name>,
    /// A comma list while the job waits in several.
    pub partition: Name,
    pub state: JobState,
    #[serde(skip_serializing_if = "is_default")]
    pub reason: Option<Name>,
    pub priority: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub submitted: Option<Time>,
    /// When it started; for a pending job, Slurm's forecast.
    #[serde(skip_serializing_if = "is_default")]
    pub start: Option<Time>,
    #[serde(rename = "time_limit_minutes")]
    pub time_limit: Option<TimeLimit>,
    pub node_count: u32,
    pub cpus: u32,
    pub tasks: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub min_cpus_per_node: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub sockets_per_node: Option<u32>,
    #[serde(skip_serializing_if = "is_default")]
    pub memory_request: Option<MemoryRequest>,
    /// Over all its nodes, as Slurm's TRES has it.
    #[serde(rename = "tres_memory_mib", skip_serializing_if = "is_default")]
    pub tres_memory: Option<Mebibytes>,
    #[serde(skip_serializing_if = "is_default")]
    pub gres: Vec<GresRequest>,
    /// Only where GPUs are an accounted TRES.
    #[serde(skip_serializing_if = "is_default")]
    pub tres_gpus: Option<u32>,
    #[serde(skip_serializing_if = "is_default")]
    pub exclusive: bool,
    /// It may share CPUs with other jobs, where its partition allows that.
    #[serde(skip_serializing_if = "is_default")]
    pub oversubscribe: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub constraint: Option<Name>,
    #[serde(skip_serializing_if = "is_default")]
    pub reservation: Option<Name>,
    #[serde(skip_serializing_if = "is_default")]
    pub dependency: Option<Name>,
    /// This and the other lists of nodes are hostlists.
    #[serde(skip_serializing_if = "is_default")]
    pub nodes: Option<Name>,
    #[serde(skip_serializing_if = "is_default")]
    pub planned_nodes: Option<Name>,
    #[serde(skip_serializing_if = "is_default")]
    pub required_nodes: Option<Name>,
    #[serde(skip_serializing_if = "is_default")]
    pub excluded_nodes: Option<Name>,
    /// Only for a job that has ended.
    #[serde(skip_serializing_if = "is_default")]
    pub ending: Option<Box<Ending>>,
    /// What it holds, or asks for while it waits, as Slurm prints it: `cpu=4,mem=8G,node=1`.
    #[serde(skip_serializing_if = "is_default")]
    pub tres: Option<Name>,
    /// Since when no hold, dependency or begin time has kept it from starting.
    #[serde(skip_serializing_if = "is_default")]
    pub eligible: Option<Time>,
    /// Since when it has gained priority with age.
    #[serde(skip_serializing_if = "is_default")]
    pub accruing_since: Option<Time>,
    /// Whether Slurm may requeue it. Where this is left out, `extras` are unknown too.
    #[serde(skip_serializing_if = "is_default")]
    pub requeue: Option<bool>,
    #[serde(skip_serializing_if = "is_default")]
    pub extras: Option<Box<JobExtras>>,
}

/// What few jobs have. It is kept apart so that the others take less memory.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct JobExtras {
    /// As they were asked for: `matlab:2,ansys`. From 25.05, `|` separates alternatives.
    #[serde(skip_serializing_if = "is_default")]
    pub licenses: Option<Name>,
    /// When it was picked for preemption.
    #[serde(skip_serializing_if = "is_default")]
    pub preempted: Option<Time>,
    /// How often it has been requeued.
    #[serde(skip_serializing_if = "is_default")]
    pub restarts: u32,
    /// Taken off its priority.
    #[serde(skip_serializing_if = "is_default")]
    pub nice: i32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ArrayTasks {
    pub job_id: u32,
    /// As Slurm prints them: `7`, `1,3,5-9`, `0-99:3%4`.
    pub indexes: Name,
    pub count: u32,
    /// The most that may run at once.
    #[serde(default, skip_serializing_if = "is_default")]
    pub throttle: Option<u32>,
}

impl ArrayTasks {
    /// Whether task number `task` is among these.
    pub fn has(&self, task: u64) -> bool {
        for IndexRange { first, last, step } in
            index_ranges(self.indexes_without_throttle()).flatten()
        {
            if (first..=last).contains(&task) && (task - first).is_multiple_of(step) {
                return true;
            }
        }
        false
    }

    /// The indexes without the throttle: `0-99` of `0-99%4`.
    pub fn indexes_without_throttle(&self) -> &str {
        self.indexes.split('%').next().unwrap_or_default()
    }
}

/// Slurm's word, such as `RUNNING`.
#[derive(
    Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(transparent)]
pub struct JobState(pub Name);

impl Job {
    /// Whether the job waits, and so holds nothing. In place of `PENDING`, squeue prints the name
    /// of any flag that a requeue or a hold has set (`job_state_string`).
    pub fn is_pending(&self) -> bool {
        self.state.0 == "PENDING" || self.has_hold_state() || self.is_being_requeued()
    }

    fn has_hold_state(&self) -> bool {
        matches!(
            self.state.0.as_str(),
            "SPECIAL_EXIT" | "REQUEUE_HOLD" | "RESV_DEL_HOLD"
        )
    }

    fn is_being_requeued(&self) -> bool {
        matches!(
            self.state.0.as_str(),
            "REQUEUED" | "REQUEUE_FED" | "EXPEDITING"
        )
    }

    /// Whether the job waits until someone releases it.
    pub fn is_held(&self) -> bool {
        let has_hold_reason = matches!(
            self.reason_code(),
            "JobHeldUser"
                | "JobHeldAdmin"
                | "JobHoldMaxRequeue"
                | "ReservationDeleted"
                | "ReservationInvalid"
        );
        self.has_hold_state() || (self.is_pending() && has_hold_reason)
    }

    /// Drops the start and the planned nodes that squeue prints for a held or requeued job. They are
    /// left over from an earlier plan, or are only the end of the pause that follows a requeue.
    pub fn drop_stale_plan(&mut self) {
        let awaits_restart = self.reason_code() == "BeginTime" && self.restarts() > 0;
        let is_in_pause = self.is_pending() && (self.reason_code() == "Cleaning" || awaits_restart);
        if self.is_held() || self.is_being_requeued() || is_in_pause {
            self.start = None;
            self.planned_nodes = None;
        }
    }

    /// `None` until it has ended.
    pub fn outcome(&self) -> Option<JobOutcome> {
        JobOutcome::of_state(&self.state.0)
    }

    pub fn ended_at(&self) -> Option<Time> {
        self.ending.as_ref()?.at
    }

    /// The file with its standard output, once it has ended.
    pub fn log(&self) -> Option<&str> {
        self.ending.as_ref()?.log.as_deref()
    }

    pub fn is_running(&self) -> bool {
        self.state.0 == "RUNNING"
    }

    /// Whether the job's nodes count its CPUs as allocated.
    pub fn holds_resources(&self) -> bool {
        matches!(
            self.state.0.as_str(),
            "RUNNING" | "CONFIGURING" | "SIGNALING" | "RESIZING" | "STOPPED"
        )
    }

    /// A suspended job has given up its CPUs, but keeps its GPUs and memory.
    pub fn is_suspended(&self) -> bool {
        self.state.0 == "SUSPENDED"
    }

    /// Whether the number of the job's GPUs is a guess. With `--gpus-per-socket` it depends on how
    /// many sockets the job got, which squeue does not tell.
    pub fn gpus_are_inferred(&self) -> bool {
        let asks_per_socket = self.gpu_requests().any(|ask| ask.per == Per::Socket);
        let count_is_known = self.tres_gpus.is_some() || self.exclusive;
        let holds_gpus = self.holds_resources() || self.is_suspended();
        asks_per_socket && holds_gpus && !count_is_known
    }

    fn gpu_requests(&self) -> impl Iterator<Item = &GresRequest> {
        self.gres.iter().filter(|ask| ask.is_gpu())
    }

    /// One word for why the job waits: `ReqNodeNotAvail` of `ReqNodeNotAvail, UnavailableNodes:n1`.
    pub fn reason_code(&self) -> &str {
        reason::code(self.reason.as_deref().unwrap_or("None"))
    }

    /// Whether only busy nodes or the jobs ahead keep this job from starting.
    pub fn waits_for_resources(&self) -> bool {
        if !self.is_pending() || self.has_hold_state() {
            return false;
        }
        // squeue joins the reasons of the array tasks that it folds into one row.
        let mut reasons = self.reason.as_deref().unwrap_or_default().split(',');
        reasons.any(|each| {
            matches!(
                reason::code(each),
                "Resources" | "Priority" | reason::NODES_NOT_AVAILABLE
            )
        })
    }

    /// Whether Slurm's reason is a limit of an association or a QOS, or a license.
    pub fn waits_for_limit(&self) -> bool {
        let code = self.reason_code();
        let is_per_user_or_account =
            code.starts_with("Max") && (code.ends_with("PerUser") || code.ends_with("PerAccount"));
        let is_limit = code.starts_with("Assoc")
            || (code.starts_with("QOS") && code != "QOSNotAllowed")
            || is_per_user_or_account
            || matches!(code, "Licenses" | "AccountingPolicy");
        self.is_pending() && is_limit
    }

    /// Whether the scheduler looks for a place for this job. It does not while a hold, a limit or
    /// a dependency keeps the job waiting.
    pub fn is_planned_by_backfill(&self) -> bool {
        if self.waits_for_resources() {
            return true;
        }
        let is_undecided = matches!(
            self.reason_code(),
            "None" | "SchedDefer" | "ReqNodeNotAvail"
        );
        self.is_pending() && is_undecided && self.priority > 0
    }

    pub fn licenses(&self) -> Option<&str> {
        self.extras.as_ref()?.licenses.as_deref()
    }

    /// How many of each license the job asks for. A list of alternatives, such as `a|b`, gives none:
    /// Slurm does not say which one it took.
    pub fn license_counts(&self) -> Vec<LicenseRequest> {
        let parsed = self.licenses().and_then(LicenseRequest::parse_list);
        parsed.unwrap_or_default()
    }

    /// When it was picked for preemption.
    pub fn preempted(&self) -> Option<Time> {
        self.extras.as_ref()?.preempted
    }

    pub fn restarts(&self) -> u32 {
        self.extras.as_ref().map_or(0, |extras| extras.restarts)
    }

    pub fn nice(&self) -> i32 {
        self.extras.as_ref().map_or(0, |extras| extras.nice)
    }

    /// How many jobs this row stands for.
    pub fn count(&self) -> u64 {
        self.array.as_ref().map_or(1, |array| array.count.into())
    }

    /// The partition that the job runs in, or all those that it waits in.
    pub fn partitions(&self) -> impl Iterator<Item = &str> {
        self.partition.split(',')
    }

    pub fn is_in(&self, partition: &str) -> bool {
        self.partitions().any(|name| name == partition)
    }

    /// The number that users know the job by: its array's or heterogeneous job's, else its own.
    pub fn family_id(&self) -> u32 {
        if let Some(array) = &self.array {
            return array.job_id;
        }
        if let Some((het_job_id, _)) = self.het {
            return het_job_id;
        }
        self.id
    }

    /// The job's id as users write it: `12`, `12_3` or `12+1`. A row of several array tasks goes
    /// by the array's number.
    pub fn label(&self) -> Name {
        if let Some(array) = &self.array
            && array.count == 1
        {
            return format_smolstr!("{}_{}", array.job_id, array.indexes_without_throttle());
        }
        if let Some((het_job_id, offset)) = self.het {
            return format_smolstr!("{het_job_id}+{offset}");
        }
        format_smolstr!("{}", self.family_id())
    }

    /// When the job's time limit runs out, or `None` if it has no limit or no start.
    pub fn end(&self) -> Option<Time> {
        let end = self.time_limit?.end(self.start?);
        if end < Time::NEVER { Some(end) } else { None }
    }

    /// How many of `ask` the job wants over all its nodes.
    pub fn total_of(&self, ask: &GresRequest) -> u64 {
        let nodes = u64::from(self.node_count.max(1));
        let times = match ask.per {
            Per::Job => 1,
            Per::Node => nodes,
            Per::Task => self.tasks.max(1).into(),
            Per::Socket => nodes * u64::from(self.sockets_per_node.unwrap_or(1)),
        };
        ask.count.saturating_mul(times)
    }

    /// How many GPUs the job asked for, or how many accounting says it has if that is more.
    pub fn gpus(&self) -> u64 {
        // Requests for different models add up. Different options do not: `-G 4` and
        // `--gpus-per-task 1` describe the same GPUs.
        let mut gpus = u64::from(self.tres_gpus.unwrap_or(0));
        for per in [Per::Node, Per::Job, Per::Task, Per::Socket] {
            let asks = self.gpu_requests().filter(|ask| ask.per == per);
            let total = asks
                .map(|ask| self.total_of(ask))
                .fold(0, u64::saturating_add);
            gpus = gpus.max(total);
        }
        gpus.min(u32::MAX.into())
    }

    /// The first GPU model that the job asks for by name.
    pub fn gpu_model(&self) -> Option<&Name> {
        self.gpu_requests().find_map(|ask| ask.model.as_ref())
    }

    /// The job's memory over all its nodes.
    pub fn memory(&self) -> Mebibytes {
        if let Some(allocated) = self.tres_memory
            && !self.is_pending()
        {
            return allocated;
        }
        let asked = match self.memory_request {
            Some(MemoryRequest::Node(each)) => each * self.node_count.into(),
            Some(MemoryRequest::Cpu(each)) => each * self.cpus.into(),
            Some(MemoryRequest::Gpu(each)) => each * self.gpus(),
            Some(MemoryRequest::WholeNode) | None => Mebibytes::ZERO,
        };
        // A pending job's TRES is only a lower bound.
        asked.max(self.tres_memory.unwrap_or_default())
    }

    /// The request that would make this job, as far as the queue tells.
    pub fn request(&self) -> Request {
        let nodes = self.node_count.max(1);
        let tasks = self.tasks.max(nodes);
        let mut request = Request {
            partitions: self.partitions().map(Name::from).collect(),
            min_nodes: Some(nodes),
            cpus_per_task: Some((self.cpus / tasks).max(1)),
            min_cpus_per_node: Some(self.min_cpus_per_node),
            memory: self.memory_request,
            gres: self.gres.clone(),
            time: self.time_limit,
            constraint: self.constraint.clone(),
            required_nodes: self.required_nodes.clone(),
            excluded_nodes: self.excluded_nodes.clone(),
            exclusive: self.exclusive,
            oversubscribe: self.oversubscribe,
            reservation: self.reservation.clone(),
            account: self.account.clone(),
            qos: self.qos.clone(),
            licenses: self.license_counts(),
            ..Request::default()
        };
        if tasks > nodes {
            request.tasks = Some(tasks);
        }
        // For a job that Slurm may spread over more nodes, squeue's count is only an estimate.
        let may_spread = tasks > nodes || self.gres.iter().any(|ask| ask.per == Per::Job);
        if !may_spread {
            request.max_nodes = Some(nodes);
        }
        for ask in &mut request.gres {
            if ask.per == Per::Socket {
                ask.count = self.total_of(ask) / u64::from(nodes);
                ask.per = Per::Node;
            }
        }
        request
    }
}
