//! Slurm's output for a made-up cluster of any size.

use std::{fmt::Write, ops::Range, path::PathBuf};

use fastrand::Rng;

use crate::support::Home;

const FIELDS: &str = "JobID|Partition|UserName|Account|State|Reason|PriorityLong|SubmitTime|\
    StartTime|TimeLimit|NumNodes|NumCPUs|NumTasks|MinMemory|tres-alloc|tres-per-node|NodeList|Name";

/// When the capture was taken, in epoch seconds.
const TAKEN: i64 = 1_800_000_000;

/// The size of a cluster. Each node runs two jobs, and the rest of the jobs wait.
#[derive(Clone, Copy)]
pub struct Cluster {
    pub nodes: usize,
    pub jobs: usize,
    /// How many partitions overlap `gpu`, which has every node. They are called `lab0` and so on.
    pub labs: usize,
    pub nodes_per_lab: usize,
    /// How many of those partitions a waiting job names besides `gpu`.
    pub labs_per_job: usize,
}

impl Cluster {
    pub const fn with_one_partition(nodes: usize, jobs: usize) -> Self {
        Self {
            nodes,
            jobs,
            labs: 0,
            nodes_per_lab: 0,
            labs_per_job: 0,
        }
    }

    fn nodes_of_lab(&self, lab: usize) -> Range<usize> {
        let first = lab * (self.nodes - self.nodes_per_lab) / self.labs;
        first..first + self.nodes_per_lab
    }
}

/// `gpu` and these `labs`, as Slurm lists partitions.
fn partition_list(labs: impl IntoIterator<Item = usize>) -> String {
    let mut list = String::from("gpu");
    for lab in labs {
        write!(list, ",lab{lab}").unwrap();
    }
    list
}

fn partition_line(name: &str, nodes: Range<usize>) -> String {
    let default = if name == "gpu" { "YES" } else { "NO" };
    let first = nodes.start;
    let last = nodes.end - 1;
    format!(
        "PartitionName={name} Default={default} MaxTime=2-00:00:00 \
         Nodes=n[{first:05}-{last:05}] State=UP\n"
    )
}

/// What a job asks for, on its one node.
struct JobSize {
    gpus: u32,
    cpus: u32,
    gib: u32,
}

/// squeue's output, to which random jobs are added.
struct Queue {
    text: String,
    jobs: usize,
    random: Rng,
}

impl Queue {
    /// Adds a job that runs on `node`, or that waits if there is none.
    fn add_job(&mut self, partitions: &str, node: Option<&str>) -> JobSize {
        self.jobs += 1;
        let id = self.jobs;
        let gpus = self.random.u32(1..=4);
        let cpus = 8 * self.random.u32(1..=8);
        let gib = 100 * self.random.u32(1..=5);
        let user = self.random.u32(..200);
        let hours = self.random.u32(2..24);
        let account = user % 30;
        let priority = 2_000_000 - id;
        let submitted = TAKEN - 9000;
        let state_and_reason = match node {
            Some(_) => "RUNNING|None",
            None => "PENDING|Priority",
        };
        let start = match node {
            Some(_) => (TAKEN - self.random.i64(0..7000)).to_string(),
            None => "N/A".into(),
        };
        let node = node.unwrap_or_default();
        writeln!(
            self.text,
            "{id}|{partitions}|user{user}|lab{account}|{state_and_reason}|{priority}|{submitted}|{start}|\
             {hours}:00:00|1|{cpus}|1|{gib}G|cpu={cpus},mem={gib}G,node=1|gres/gpu:{gpus}|{node}|\
             run-{id}"
        )
        .unwrap();
        JobSize { gpus, cpus, gib }
    }
}

/// scontrol's line for a node of 8 GPUs of one `model`, which runs these `jobs`.
fn node_line(name: &str, model: &str, partitions: &str, jobs: &[JobSize]) -> String {
    let gpus: u32 = jobs.iter().map(|job| job.gpus).sum();
    let cpus: u32 = jobs.iter().map(|job| job.cpus).sum();
    let memory: u32 = jobs.iter().map(|job| job.gib * 1024).sum();
    format!(
        "NodeName={name} CoresPerSocket=32 CPUAlloc={cpus} CPUTot=128 ActiveFeatures=ib \
         Gres=gpu:{model}:8 GresUsed=gpu:{model}:{gpus} RealMemory=1024000 AllocMem={memory} \
         Sockets=2 State=MIXED ThreadsPerCore=2 Weight=1 Partitions={partitions} \
         CfgTRES=cpu=128,mem=1000G AllocTRES=cpu={cpus},mem={memory}M\n"
    )
}

/// Writes the folder `capture` in `home`, and returns its path.
pub fn capture(home: &Home, cluster: Cluster, seed: u64) -> PathBuf {
    let mut queue = Queue {
        text: format!("{FIELDS}\n"),
        jobs: 0,
        random: Rng::with_seed(seed),
    };
    let mut node_list = String::new();
    for index in 0..cluster.nodes {
        let name = format!("n{index:05}");
        let model = ["a100", "h100", "l40s"][index * 3 / cluster.nodes];
        let labs = (0..cluster.labs).filter(|&lab| cluster.nodes_of_lab(lab).contains(&index));
        let running = [(); 2].map(|()| queue.add_job("gpu", Some(&name)));
        node_list += &node_line(&name, model, &partition_list(labs), &running);
    }
    while queue.jobs < cluster.jobs {
        let labs = queue
            .random
            .choose_multiple(0..cluster.labs, cluster.labs_per_job);
        queue.add_job(&partition_list(labs), None);
    }
    let mut partitions = partition_line("gpu", 0..cluster.nodes);
    for lab in 0..cluster.labs {
        partitions += &partition_line(&format!("lab{lab}"), cluster.nodes_of_lab(lab));
    }
    let time = jiff::Timestamp::from_second(TAKEN).unwrap();
    home.write("capture/manifest.json", format!(r#"{{"time": "{time}"}}"#));
    home.write("capture/partitions.txt", partitions);
    home.write("capture/queue.txt", queue.text);
    home.write("capture/nodes.txt", node_list);
    home.path().join("capture")
}

/// Adds a `sacct.txt` of `jobs` past jobs to the capture. They end evenly over the last two weeks,
/// and each has a name of its own.
pub fn accounting(home: &Home, nodes: usize, jobs: usize) {
    let mut random = Rng::with_seed(2);
    let mut text = String::from(
        "JobID|User|Account|Partition|State|Submit|Eligible|Start|End|TimelimitRaw|AllocTRES|NodeList|JobName\n",
    );
    for position in 0..jobs {
        let id = 3_000_000 + position;
        let end = TAKEN - (14 * 86_400 * (jobs - position) / jobs) as i64;
        let minutes = 60 * random.i64(2..24);
        let start = end - random.i64(1..minutes * 30);
        let eligible = start - random.i64(0..7200);
        let user = random.u32(..200);
        let account = user % 30;
        let gpus = random.u32(1..=4);
        let node = random.usize(..nodes);
        writeln!(
            text,
            "{id}|user{user}|lab{account}|gpu|COMPLETED|{eligible}|{eligible}|{start}|{end}|{minutes}|\
             billing=32,cpu=32,gres/gpu={gpus},mem=200G,node=1|n{node:05}|run-{id}"
        )
        .unwrap();
    }
    home.write("capture/sacct.txt", text);
}
