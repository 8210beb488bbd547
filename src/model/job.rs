//! A row of the queue.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smol_str::format_smolstr;

use super::{
    GresRequest, Mebibytes, MemoryRequest, Name, Per, Request, Time, TimeLimit, is_default,
};

/// How squeue words the reason Resources while the partition's nodes are held for another's queue.
const RESOURCES_IN_PROSE: &str = "Nodes required for job are";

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
        let list = self.indexes.split('%').next().unwrap_or_default();
        super::text::index_ranges(list)
            .flatten()
            .any(|(first, last, step)| {
                (first..=last).contains(&task) && (task - first).is_multiple_of(step)
            })
    }
}

/// Slurm's word, such as `RUNNING`.
#[derive(
    Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(transparent)]
pub struct JobState(pub Name);

impl Job {
    pub fn is_pending(&self) -> bool {
        self.state.0 == "PENDING"
    }

    pub fn is_running(&self) -> bool {
        self.state.0 == "RUNNING"
    }

    /// Whether its nodes count its CPUs as allocated.
    pub fn holds_resources(&self) -> bool {
        matches!(
            self.state.0.as_str(),
            "RUNNING" | "CONFIGURING" | "SIGNALING" | "RESIZING" | "STOPPED"
        )
    }

    /// It has given up its CPUs, but keeps its GPUs and memory.
    pub fn is_suspended(&self) -> bool {
        self.state.0 == "SUSPENDED"
    }

    /// Whether its GPUs depend on how many sockets it got, which squeue does not tell.
    pub fn gpus_are_inferred(&self) -> bool {
        let per_socket = self
            .gres
            .iter()
            .any(|ask| ask.is_gpu() && ask.per == Per::Socket);
        per_socket
            && self.tres_gpus.is_none()
            && !self.exclusive
            && (self.holds_resources() || self.is_suspended())
    }

    /// The reason's first token: `ReqNodeNotAvail` of `ReqNodeNotAvail, UnavailableNodes:n1`.
    pub fn reason_code(&self) -> &str {
        let reason = self.reason.as_deref().unwrap_or("None");
        if reason.starts_with(RESOURCES_IN_PROSE) {
            return "NodesNotAvailable";
        }
        reason.split([',', ' ']).next().unwrap_or(reason)
    }

    /// Whether only busy nodes or the jobs ahead keep it from starting.
    pub fn waits_for_resources(&self) -> bool {
        // squeue joins the reasons of the array tasks that it folds into one row.
        let mut reasons = self.reason.iter().flat_map(|reason| reason.split(','));
        self.is_pending()
            && reasons.any(|reason| {
                matches!(reason, "Resources" | "Priority") || reason.starts_with(RESOURCES_IN_PROSE)
            })
    }

    /// Whether the scheduler looks for a place for it. Holds, limits and dependencies keep it out.
    pub fn is_planned_by_backfill(&self) -> bool {
        let undecided = matches!(
            self.reason_code(),
            "None" | "SchedDefer" | "ReqNodeNotAvail"
        );
        self.waits_for_resources() || (self.is_pending() && undecided && self.priority > 0)
    }

    /// How many jobs this row stands for.
    pub fn count(&self) -> u64 {
        self.array.as_ref().map_or(1, |array| array.count.into())
    }

    pub fn partitions(&self) -> impl Iterator<Item = &str> {
        self.partition.split(',')
    }

    pub fn is_in(&self, partition: &str) -> bool {
        self.partitions().any(|name| name == partition)
    }

    /// The number that users know it by: the array's or heterogeneous job's, else its own.
    pub fn family_id(&self) -> u32 {
        self.array
            .as_ref()
            .map(|array| array.job_id)
            .or(self.het.map(|het| het.0))
            .unwrap_or(self.id)
    }

    /// `12`, `12_3`, `12+1`; the folded tasks of an array go by the array's number.
    pub fn label(&self) -> Name {
        match (&self.array, self.het) {
            (Some(array), _) if array.count == 1 => {
                format_smolstr!(
                    "{}_{}",
                    array.job_id,
                    array.indexes.split('%').next().unwrap_or_default()
                )
            }
            (_, Some((job, offset))) => format_smolstr!("{job}+{offset}"),
            _ => format_smolstr!("{}", self.family_id()),
        }
    }

    /// When its limit runs out, if it has one and a start.
    pub fn end(&self) -> Option<Time> {
        Some(self.time_limit?.end(self.start?)).filter(|end| *end < Time::NEVER)
    }

    /// How many of `ask` the job wants in all.
    pub fn total_of(&self, ask: &GresRequest) -> u64 {
        let nodes = u64::from(self.node_count.max(1));
        ask.count.saturating_mul(match ask.per {
            Per::Job => 1,
            Per::Node => nodes,
            Per::Task => self.tasks.max(1).into(),
            Per::Socket => nodes * u64::from(self.sockets_per_node.unwrap_or(1)),
        })
    }

    /// The GPUs that it asked for, or that accounting says it has.
    pub fn gpus(&self) -> u64 {
        // The spellings describe the same GPUs (`-G 4 --gpus-per-task 1`); models add up.
        let spelled = |per| {
            let asks = self
                .gres
                .iter()
                .filter(|ask| ask.is_gpu() && ask.per == per);
            asks.fold(0u64, |sum, ask| sum.saturating_add(self.total_of(ask)))
        };
        let asked = [Per::Node, Per::Job, Per::Task, Per::Socket]
            .map(spelled)
            .into_iter()
            .max();
        asked
            .unwrap_or(0)
            .max(self.tres_gpus.unwrap_or(0).into())
            .min(u32::MAX.into())
    }

    pub fn gpu_model(&self) -> Option<&Name> {
        self.gres
            .iter()
            .filter(|ask| ask.is_gpu())
            .find_map(|ask| ask.model.as_ref())
    }

    /// Its memory over all nodes. A pending job's TRES is only a lower bound.
    pub fn memory(&self) -> Mebibytes {
        let asked = match self.memory_request {
            _ if !self.is_pending() && self.tres_memory.is_some() => Mebibytes::ZERO,
            Some(MemoryRequest::Node(each)) => each * self.node_count.into(),
            Some(MemoryRequest::Cpu(each)) => each * self.cpus.into(),
            Some(MemoryRequest::Gpu(each)) => each * self.gpus(),
            Some(MemoryRequest::WholeNode) | None => Mebibytes::ZERO,
        };
        asked.max(self.tres_memory.unwrap_or_default())
    }

    /// The request that would make this job, as far as the queue tells.
    pub fn request(&self) -> Request {
        let nodes = self.node_count.max(1);
        let tasks = self.tasks.max(nodes);
        let spreads = self.gres.iter().any(|ask| ask.per == Per::Job) || tasks > nodes;
        let per_node = |ask: &GresRequest| match ask.per {
            Per::Socket => GresRequest {
                per: Per::Node,
                count: self.total_of(ask) / u64::from(nodes),
                ..ask.clone()
            },
            _ => ask.clone(),
        };
        Request {
            partitions: self.partitions().map(Name::from).collect(),
            min_nodes: Some(nodes),
            // The count of a pending job is an estimate that can be too low.
            max_nodes: (!spreads).then_some(nodes),
            tasks: (tasks > nodes).then_some(tasks),
            cpus_per_task: Some((self.cpus / tasks).max(1)),
            min_cpus_per_node: Some(self.min_cpus_per_node),
            memory: self.memory_request,
            gres: self.gres.iter().map(per_node).collect(),
            time: self.time_limit,
            constraint: self.constraint.clone(),
            required_nodes: self.required_nodes.clone(),
            excluded_nodes: self.excluded_nodes.clone(),
            exclusive: self.exclusive,
            reservation: self.reservation.clone(),
            ..Request::default()
        }
    }
}
