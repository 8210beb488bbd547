//! Made-up clusters: a capture folder in which a test spells out only what it is about.

use serde_json::Value;

use crate::support::{Home, Ran, SMALL_CLUSTER, in_project};

/// The queue's fields, with the values of a job that waits for one CPU.
const PLAIN_JOB: &str = "JobID=0|ArrayJobID=1|ArrayTaskID=N/A|HetJobID=N/A|HetJobOffset=N/A|Partition=main|\
    UserName=ann|Account=lab|State=PENDING|Reason=Resources|PriorityLong=1|StartTime=N/A|TimeLimit=1:00:00|NumNodes=1|NumCPUs=1|\
    NumTasks=1|cpus-per-task=1|Sockets=*|MinMemory=1024M|tres-alloc=cpu=1,mem=1G,node=1|tres-per-node=N/A|\
    tres-per-job=N/A|tres-per-task=N/A|tres-per-socket=N/A|cpus-per-tres=N/A|mem-per-tres=N/A|OverSubscribe=OK|\
    Exclusive=|NodeList=|Name=job";

/// A node that runs something.
pub const BUSY: &str = "State=MIXED CPUAlloc=8 AllocMem=64000";

/// The path of the small lab cluster's capture, or of a file in it.
pub fn small(file: &str) -> String {
    in_project(SMALL_CLUSTER)
        .join(file)
        .to_str()
        .unwrap()
        .into()
}

pub fn small_text(file: &str) -> String {
    std::fs::read_to_string(small(file)).unwrap()
}

/// Runs slurmfrag in `home` on the small lab cluster.
pub fn on_small(home: &Home, arguments: &[&str]) -> Ran {
    home.run(&[&["--from", &small("")], arguments].concat())
}

/// An idle node of 64 CPUs and 500 GiB in `main`, but for `keys`: the first of a key wins.
pub fn node(name: &str, keys: &str) -> String {
    format!(
        "NodeName={name} {keys} CoresPerSocket=32 CPUAlloc=0 CPUTot=64 RealMemory=512000 AllocMem=0 Sockets=2 \
         State=IDLE ThreadsPerCore=1 TmpDisk=0 Partitions=main"
    )
}

pub struct Cluster {
    pub home: Home,
}

impl Cluster {
    pub fn of(nodes: &[String]) -> Self {
        Self { home: Home::new() }.with("nodes.txt", nodes.join("\n") + "\n")
    }

    /// One node, `n1`.
    pub fn one(keys: &str) -> Self {
        Self::of(&[node("n1", keys)])
    }

    pub fn with(self, file: &str, content: impl AsRef<[u8]>) -> Self {
        self.home.write(&format!("capture/{file}"), content);
        self
    }

    pub fn configured(self, yaml: &str) -> Self {
        self.home.write("slurmfrag.yaml", yaml);
        self
    }

    /// Each job is `Field=value|Field=value`, where it differs from the plain one. Ids count from 1.
    pub fn with_jobs(self, jobs: &[&str]) -> Self {
        let pairs = |job: &str| -> Vec<(String, String)> {
            job.split('|')
                .filter_map(|pair| pair.split_once('='))
                .map(|(k, v)| (k.into(), v.into()))
                .collect()
        };
        let fields: Vec<String> = pairs(PLAIN_JOB)
            .into_iter()
            .map(|(field, _)| field)
            .collect();
        let mut text = fields.join("|") + "\n";
        for (id, job) in (1..).zip(jobs) {
            let pairs = pairs(&format!("{job}|JobID={id}|{PLAIN_JOB}"));
            assert!(
                pairs.iter().all(|(field, _)| fields.contains(field)),
                "a misspelt field in {job}"
            );
            let value = |field: &String| {
                pairs
                    .iter()
                    .find(|pair| pair.0 == *field)
                    .unwrap()
                    .1
                    .as_str()
            };
            text += &(fields.iter().map(value).collect::<Vec<_>>().join("|") + "\n");
        }
        self.with("queue.txt", text)
    }

    pub fn run(&self, arguments: &[&str]) -> Ran {
        self.home.run(&[&["--from", "capture"], arguments].concat())
    }

    #[track_caller]
    pub fn document(&self) -> Value {
        self.run(&["--json"]).exits(0).json()
    }

    #[track_caller]
    pub fn first_node(&self) -> Value {
        self.document()["nodes"][0].take()
    }
}
