//! Clusters to test on: the small lab cluster's capture, and made-up captures in which a test
//! spells out only what it is about.

use std::fs;

use serde_json::Value;

use crate::support::{Home, Ran, SMALL_CLUSTER, in_project};

/// The fields of a made-up queue, with the values of a job that waits for one CPU.
const PLAIN_JOB: &str = "JobID=0|ArrayJobID=1|ArrayTaskID=N/A|HetJobID=N/A|HetJobOffset=N/A|\
    Partition=main|UserName=ann|Account=lab|State=PENDING|Reason=Resources|PriorityLong=1|\
    StartTime=N/A|TimeLimit=1:00:00|NumNodes=1|NumCPUs=1|NumTasks=1|cpus-per-task=1|Sockets=*|\
    MinMemory=1024M|tres-alloc=cpu=1,mem=1G,node=1|tres-per-node=N/A|tres-per-job=N/A|\
    tres-per-task=N/A|tres-per-socket=N/A|cpus-per-tres=N/A|mem-per-tres=N/A|OverSubscribe=OK|\
    Exclusive=|NodeList=|Name=job";

/// The keys of a node that runs something.
pub const BUSY: &str = "State=MIXED CPUAlloc=8 AllocMem=64000";

/// The path of a file in the small cluster's capture. `""` gives the folder itself.
pub fn small(file: &str) -> String {
    let path = in_project(SMALL_CLUSTER).join(file);
    path.to_str().unwrap().into()
}

/// The text of a file in the small cluster's capture.
pub fn small_text(file: &str) -> String {
    fs::read_to_string(small(file)).unwrap()
}

/// Runs slurmfrag in `home` on the small cluster.
pub fn on_small(home: &Home, arguments: &[&str]) -> Ran {
    home.run(&[&["--from", &small("")], arguments].concat())
}

/// Copies the small cluster's capture to the folder `capture` in `home`.
/// The text of each file goes through `edit`.
pub fn copy_small(home: &Home, edit: impl Fn(&str) -> String) {
    for file in fs::read_dir(small("")).unwrap() {
        let name = file.unwrap().file_name().into_string().unwrap();
        home.write(&format!("capture/{name}"), edit(&small_text(&name)));
    }
}

/// scontrol's line for an idle node of 64 CPUs and 500 GiB in the partition `main`.
/// `keys` override those defaults, since the first of two equal keys wins.
pub fn node(name: &str, keys: &str) -> String {
    format!(
        "NodeName={name} {keys} CoresPerSocket=32 CPUAlloc=0 CPUTot=64 RealMemory=512000 \
         AllocMem=0 Sockets=2 State=IDLE ThreadsPerCore=1 TmpDisk=0 Partitions=main"
    )
}

/// The field names in a job written as `Field=value|Field=value`.
fn field_names(job: &str) -> Vec<&str> {
    job.split('|')
        .filter_map(|pair| pair.split_once('='))
        .map(|(name, _)| name)
        .collect()
}

/// The first value of `field` in a job written as `Field=value|Field=value`.
fn field_value<'a>(job: &'a str, field: &str) -> &'a str {
    let prefix = format!("{field}=");
    job.split('|')
        .find_map(|pair| pair.strip_prefix(&prefix))
        .unwrap()
}

/// A made-up cluster: the folder `capture` in a home of its own.
pub struct Cluster {
    pub home: Home,
}

impl Cluster {
    /// A cluster of which only the nodes are known. `node` makes each line.
    pub fn of(nodes: &[String]) -> Self {
        Self { home: Home::new() }.with("nodes.txt", nodes.join("\n") + "\n")
    }

    /// A cluster of one node, `n1`, with these `keys`.
    pub fn one(keys: &str) -> Self {
        Self::of(&[node("n1", keys)])
    }

    /// Adds or replaces a file of the capture.
    pub fn with(self, file: &str, content: impl AsRef<[u8]>) -> Self {
        self.home.write(&format!("capture/{file}"), content);
        self
    }

    /// Adds slurmfrag's config file.
    pub fn configured(self, yaml: &str) -> Self {
        self.home.write("slurmfrag.yaml", yaml);
        self
    }

    /// Adds a queue. Each job is `Field=value|Field=value`, with the fields in which it differs
    /// from `PLAIN_JOB`. Job ids count from 1.
    pub fn with_jobs(self, jobs: &[&str]) -> Self {
        let fields = field_names(PLAIN_JOB);
        let mut queue = fields.join("|") + "\n";
        for (id, differences) in (1..).zip(jobs) {
            for name in field_names(differences) {
                assert!(fields.contains(&name), "{name} is not in PLAIN_JOB");
            }
            let job = format!("{differences}|JobID={id}|{PLAIN_JOB}");
            let row: Vec<&str> = fields.iter().map(|name| field_value(&job, name)).collect();
            queue += &row.join("|");
            queue += "\n";
        }
        self.with("queue.txt", queue)
    }

    /// Runs slurmfrag on this cluster.
    pub fn run(&self, arguments: &[&str]) -> Ran {
        self.home.run(&[&["--from", "capture"], arguments].concat())
    }

    /// What slurmfrag prints on this cluster with `--json` after `arguments`. It must exit with 0.
    #[track_caller]
    pub fn json(&self, arguments: &[&str]) -> Value {
        let arguments = [&["--from", "capture"], arguments].concat();
        self.home.json(&arguments)
    }

    /// What `slurmfrag --json` prints on this cluster.
    #[track_caller]
    pub fn document(&self) -> Value {
        self.json(&[])
    }

    /// The first entry of the document's `nodes`.
    #[track_caller]
    pub fn first_node(&self) -> Value {
        self.document()["nodes"][0].take()
    }
}
