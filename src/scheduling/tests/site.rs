//! Builds small clusters. Every node has 8 GPUs, 64 CPUs and 512 GiB, and is in partition `main`.

use crate::{
    cluster::{Cluster, JobIndex, NodeIndex},
    model::{
        ArrayTasks, Backfill, GPU, Gres, GresRequest, Job, JobState, Mebibytes, MemoryRequest,
        Name, Node, Partition, PartitionState, Per, Query, Request, Reservation, Settings,
        Snapshot, SourceStatus, Time, TimeLimit, Viewer, hostlist,
    },
    scheduling::{
        Plan, SimulationOptions,
        fit::{self, Answer},
    },
};

/// The user who asks.
pub const VIEWER: &str = "ann";

/// So many minutes after the snapshot.
pub fn minute(minutes: i64) -> Time {
    Time::from_epoch(1_800_000_000 + minutes * 60)
}

pub fn gpus(count: u64) -> Vec<GresRequest> {
    if count == 0 {
        return Vec::new();
    }
    vec![GresRequest {
        name: GPU.into(),
        model: None,
        count,
        per: Per::Node,
    }]
}

/// A request for `gpu_count` GPUs, 4 CPUs and 16 GiB on one node.
pub fn request(gpu_count: u64, minutes: u32) -> Request {
    Request {
        gres: gpus(gpu_count),
        cpus_per_task: Some(4),
        memory: Some(MemoryRequest::Node(Mebibytes::from_gib(16))),
        time: Some(TimeLimit::Minutes(minutes)),
        ..Request::default()
    }
}

/// Another user's job of the same size as [`request`].
pub fn job(gpu_count: u64, minutes: u32) -> Job {
    Job {
        user: "bob".into(),
        partition: "main".into(),
        priority: 1,
        node_count: 1,
        tasks: 1,
        cpus: 4,
        gres: gpus(gpu_count),
        memory_request: Some(MemoryRequest::Node(Mebibytes::from_gib(16))),
        time_limit: Some(TimeLimit::Minutes(minutes)),
        ..Job::default()
    }
}

/// `job` as `count` tasks of array 100.
pub fn as_array(count: u32, throttle: Option<u32>, job: Job) -> Job {
    let array = ArrayTasks {
        job_id: 100,
        indexes: format!("1-{count}").into(),
        count,
        throttle,
    };
    Job {
        array: Some(array.into()),
        ..job
    }
}

#[derive(Clone, Debug)]
pub struct Site {
    pub snapshot: Snapshot,
}

impl Site {
    /// Idle nodes called `n1`, `n2` and so on.
    pub fn with_nodes(count: usize) -> Self {
        let snapshot = Snapshot {
            taken: minute(0),
            nodes: (1..=count).map(idle_node).collect(),
            partitions: vec![Partition {
                name: "main".into(),
                state: PartitionState::Up,
                default: true,
                ..Partition::default()
            }],
            jobs: Some(Vec::new()),
            reservations: Some(Vec::new()),
            sources: [(
                Query::Nodes,
                SourceStatus {
                    ok: true,
                    ..SourceStatus::default()
                },
            )]
            .into(),
            viewer: Some(Viewer {
                user: VIEWER.into(),
                ..Viewer::default()
            }),
            settings: Some(Settings {
                select_parameters: vec!["CR_CORE_MEMORY".into()],
                priority_type: Some("priority/basic".into()),
                backfill: Some(Backfill::default()),
                ..Settings::default()
            }),
            ..Snapshot::default()
        };
        Self { snapshot }
    }

    pub fn settings(&mut self) -> &mut Settings {
        self.snapshot.settings.as_mut().unwrap()
    }

    /// Starts `job` on `node_name` now, and gives its id.
    pub fn run(&mut self, node_name: &str, job: Job) -> u32 {
        let node = self
            .snapshot
            .nodes
            .iter_mut()
            .find(|node| node.name == node_name)
            .unwrap();
        let gpus_used = node.gpus_used.unwrap() + job.gpus() as u32;
        node.state = Name::from("MIXED").into();
        node.cpus_allocated += job.cpus;
        node.memory_allocated += job.memory();
        node.gpus_used = Some(gpus_used);
        node.gres[0].used = Some(gpus_used.into());
        self.add(Job {
            state: JobState("RUNNING".into()),
            start: job.start.or(Some(minute(0))),
            nodes: Some(node_name.into()),
            ..job
        })
    }

    /// Puts `job` at the end of the queue, and gives its id.
    pub fn queue(&mut self, job: Job) -> u32 {
        self.add(Job {
            state: JobState("PENDING".into()),
            reason: job.reason.clone().or(Some("Resources".into())),
            ..job
        })
    }

    fn add(&mut self, job: Job) -> u32 {
        let jobs = self.snapshot.jobs.as_mut().unwrap();
        let id = jobs.len() as u32 + 1;
        jobs.push(Job { id, ..job });
        id
    }

    /// Reserves `nodes` for an hour, from minute `from`.
    pub fn reserve(&mut self, name: &str, nodes: &str, from: i64) -> &mut Reservation {
        let reservations = self.snapshot.reservations.as_mut().unwrap();
        reservations.push(Reservation {
            name: name.into(),
            nodes: Some(nodes.into()),
            start: Some(minute(from)),
            end: Some(minute(from + 60)),
            active: from <= 0,
            ..Reservation::default()
        });
        reservations.last_mut().unwrap()
    }

    pub fn simulate(&self) -> Simulated {
        self.simulate_with(SimulationOptions::default())
    }

    pub fn simulate_with(&self, options: SimulationOptions) -> Simulated {
        let cluster = Cluster::new(self.snapshot.clone());
        let plan = Plan::simulate(&cluster, options);
        Simulated { cluster, plan }
    }

    pub fn fit(&self, request: &Request) -> Answer {
        self.simulate().fit(request)
    }
}

fn idle_node(number: usize) -> Node {
    Node {
        partitions: vec!["main".into()],
        cpus: 64,
        memory: Mebibytes::from_gib(512),
        gres: vec![Gres {
            name: GPU.into(),
            total: 8,
            used: Some(0),
            ..Gres::default()
        }],
        ..Node::new(format!("n{number}").into(), Name::from("IDLE").into())
    }
}

/// A site with its plan.
pub struct Simulated {
    pub cluster: Cluster,
    pub plan: Plan,
}

impl Simulated {
    pub fn fit(&self, request: &Request) -> Answer {
        fit::answer(&self.cluster, &self.plan, request).unwrap()
    }

    pub fn index_of(&self, id: u32) -> JobIndex {
        let (index, _) = self.cluster.jobs().find(|(_, job)| job.id == id).unwrap();
        index
    }

    pub fn start_of(&self, id: u32) -> Option<Time> {
        self.plan.start_of(self.index_of(id))
    }

    pub fn hostlist(&self, nodes: &[NodeIndex]) -> String {
        hostlist::fold(
            nodes
                .iter()
                .map(|&node| self.cluster.node(node).name.as_str()),
        )
    }
}
