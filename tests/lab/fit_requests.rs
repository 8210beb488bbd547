//! Random sbatch requests for the small cluster, and the partitions with limits that they also use.

use std::env;

use fastrand::Rng;

use crate::support::lab::Lab;

/// Lines for slurm.conf: quick scheduling, and partitions with every kind of limit and default.
pub const CONFIG: &str = "\
SchedulerParameters=batch_sched_delay=0,bf_interval=1,sched_interval=5
PartitionName=capped Nodes=a100-[01-02],cpu-[01-02] MaxCPUsPerNode=24 MaxNodes=2 DefMemPerNode=16000 MaxTime=4:00:00
PartitionName=whole Nodes=h200-02,cpu-[03-05] OverSubscribe=EXCLUSIVE DefaultTime=30 MaxTime=1-00:00:00
PartitionName=lean Nodes=a100-04,cpu-[02-04] MaxMemPerCPU=4000 MaxTime=1-00:00:00
PartitionName=per-gpu Nodes=a100-03,h200-[01-02] DefCpuPerGPU=8 DefMemPerGPU=64000 MaxTime=1-00:00:00
PartitionName=wide Nodes=h200-01,cpu-[01-05] MinNodes=2 MaxMemPerNode=128000 MaxTime=1-00:00:00
";

/// A partition, with the GPU models and nodes that it makes sense to ask of it.
struct Target {
    /// `None` leaves the choice to Slurm.
    partition: Option<&'static str>,
    /// How often this partition is drawn, relative to the others.
    weight: usize,
    models: &'static [&'static str],
    nodes: &'static [&'static str],
}

const TIME_LIMITS: &[&str] = &[
    "10", "45:00", "1:00:00", "150", "4:00:00", "0-9", "1-0", "2-0",
];
const CONSTRAINTS: &[&str] = &[
    "amd",
    "intel",
    "nvlink",
    "nvlink&amd",
    "amd|intel",
    "amd&intel",
];
const BIG_MODELS: &[&str] = &["a100", "h200"];
const GPU_NODES: &[&str] = &[
    "a100-01", "a100-02", "a100-03", "a100-04", "h200-01", "h200-02",
];
const CPU_NODES: &[&str] = &["cpu-01", "cpu-02", "cpu-03", "cpu-04", "cpu-05"];
static TARGETS: [Target; 11] = [
    Target {
        partition: None,
        weight: 8,
        models: BIG_MODELS,
        nodes: GPU_NODES,
    },
    Target {
        partition: Some("gpu"),
        weight: 6,
        models: BIG_MODELS,
        nodes: GPU_NODES,
    },
    Target {
        partition: Some("gpu-short"),
        weight: 2,
        models: BIG_MODELS,
        nodes: GPU_NODES,
    },
    Target {
        partition: Some("small-gpu"),
        weight: 7,
        models: &["v100", "t4", "a100_3g.40gb", "a100_1g.10gb", "l40s"],
        nodes: &["mixed-01", "mig-01", "shard-01"],
    },
    Target {
        partition: Some("cpu"),
        weight: 6,
        models: &[],
        nodes: CPU_NODES,
    },
    Target {
        partition: Some("closed"),
        weight: 1,
        models: &[],
        nodes: &["cpu-04", "cpu-05"],
    },
    Target {
        partition: Some("capped"),
        weight: 3,
        models: &["a100"],
        nodes: &["a100-01", "a100-02", "cpu-01"],
    },
    Target {
        partition: Some("whole"),
        weight: 1,
        models: &["h200"],
        nodes: &["h200-02", "cpu-03", "cpu-04"],
    },
    Target {
        partition: Some("lean"),
        weight: 2,
        models: &["a100"],
        nodes: &["a100-04", "cpu-02", "cpu-03"],
    },
    Target {
        partition: Some("per-gpu"),
        weight: 2,
        models: BIG_MODELS,
        nodes: &["a100-03", "h200-01", "h200-02"],
    },
    Target {
        partition: Some("wide"),
        weight: 1,
        models: &[],
        nodes: CPU_NODES,
    },
];

/// The number in an environment variable, with which a short test is made a long run.
pub fn setting(variable: &str, default: u64) -> u64 {
    match env::var(variable) {
        Ok(value) => value
            .parse()
            .unwrap_or_else(|error| panic!("{variable}: {error}")),
        Err(_) => default,
    }
}

/// The idle small cluster with the partitions of `CONFIG`, and a backfill cycle every second.
pub fn idle_lab() -> Lab {
    let mut options = vec!["empty"];
    for line in CONFIG.lines() {
        options.extend(["--set", line]);
    }
    Lab::up(&options)
}

/// The options for a request's nodes and tasks.
struct Size {
    options: String,
    /// Whether the options settle the number of tasks, as `--gpus-per-task` needs.
    has_task_count: bool,
}

/// A seeded source of requests.
///
/// The rates in docs/accuracy.md belong to one seed. Drawing one number more, or in another order,
/// changes every later request of that seed.
pub struct Requests {
    pub random: Rng,
}

impl Requests {
    /// Takes its seed from `SLURMFRAG_FIT_SEED`.
    pub fn seeded() -> Self {
        Self::with_seed(setting("SLURMFRAG_FIT_SEED", 1))
    }

    pub fn with_seed(seed: u64) -> Self {
        Self {
            random: Rng::with_seed(seed),
        }
    }

    /// True in `percent` of all calls.
    pub fn chance(&mut self, percent: u32) -> bool {
        self.random.u32(..100) < percent
    }

    pub fn one_of<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    /// The next request: sbatch's options, separated by spaces. No value holds a space.
    pub fn any(&mut self) -> String {
        let target = self.target();
        self.for_target(target)
    }

    /// Like [`Self::any`], for a request in `partition`.
    pub fn in_partition(&mut self, partition: &str) -> String {
        let target = TARGETS
            .iter()
            .find(|target| target.partition == Some(partition));
        self.for_target(target.unwrap())
    }

    fn for_target(&mut self, target: &Target) -> String {
        let mut options = Vec::new();
        if let Some(partition) = target.partition {
            options.push(format!("-p {partition}"));
        }
        let size = self.size();
        options.push(size.options);
        let mut has_gpus = false;
        if !target.models.is_empty() && self.chance(80) {
            let gres = self.gpus_or_shards(target, size.has_task_count);
            has_gpus = gres.contains("gpu");
            options.push(gres);
        }
        options.extend(self.cpus(has_gpus));
        options.extend(self.memory(has_gpus));
        if self.chance(85) {
            options.push(format!("-t {}", self.one_of(TIME_LIMITS)));
        }
        if target.models == BIG_MODELS && self.chance(15) {
            options.push(format!("-C {}", self.one_of(CONSTRAINTS)));
        }
        for option in ["-w", "-x"] {
            if self.chance(10) {
                options.push(format!("{option} {}", self.one_or_two_nodes(target)));
            }
        }
        if self.chance(6) {
            options.push("--exclusive".into());
        }
        options.retain(|option| !option.is_empty());
        options.join(" ")
    }

    fn target(&mut self) -> &'static Target {
        let mut weighted = Vec::new();
        for target in &TARGETS {
            weighted.extend(vec![target; target.weight]);
        }
        self.one_of(&weighted)
    }

    fn size(&mut self) -> Size {
        let nodes = self.one_of(&["1", "1", "2", "2", "3", "1-2", "2-4"]);
        let tasks = self.one_of(&[1, 2, 3, 4, 6, 8, 16]);
        let per_node = self.one_of(&[1, 2, 3, 4, 8]);
        let size = |options: String, has_task_count: bool| Size {
            options,
            has_task_count,
        };
        let is_range = nodes.contains('-');
        match self.random.u32(..100) {
            0..45 => size(String::new(), false),
            45..57 => size(format!("-N {nodes}"), false),
            57..72 => size(format!("-n {tasks}"), true),
            72..83 => size(format!("-N {nodes} -n {tasks}"), true),
            83..95 => size(
                format!("-N {nodes} --ntasks-per-node={per_node}"),
                !is_range,
            ),
            _ => size(format!("-n {tasks} --ntasks-per-node={per_node}"), true),
        }
    }

    fn gpus_or_shards(&mut self, target: &Target, has_task_count: bool) -> String {
        let is_small = target.partition == Some("small-gpu");
        let model = if self.chance(35) {
            format!("{}:", self.one_of(target.models))
        } else {
            String::new()
        };
        let count = if is_small {
            self.one_of(&[1, 1, 1, 2, 2, 3, 4])
        } else {
            self.one_of(&[1, 1, 1, 2, 2, 3, 4, 4, 6, 8])
        };
        match self.random.u32(..100) {
            0..20 if is_small => format!("--gres=shard:{}", self.random.u32(1..=5)),
            20..40 if has_task_count => {
                format!("--gpus-per-task={model}{}", self.one_of(&[1, 1, 2]))
            }
            0..65 => format!("--gres=gpu:{model}{count}"),
            65..80 => format!("--gpus-per-node={model}{count}"),
            _ => format!("--gpus={model}{}", count * self.one_of(&[1, 1, 2])),
        }
    }

    fn cpus(&mut self, has_gpus: bool) -> Option<String> {
        let per_gpu = [1, 2, 3, 4, 8, 12, 16];
        let per_task = [1, 2, 2, 3, 4, 4, 5, 7, 8, 8, 12, 16, 24, 32, 48, 64];
        match self.random.u32(..100) {
            0..15 if has_gpus => Some(format!("--cpus-per-gpu={}", self.one_of(&per_gpu))),
            0..75 => Some(format!("-c {}", self.one_of(&per_task))),
            _ => None,
        }
    }

    fn memory(&mut self, has_gpus: bool) -> Option<String> {
        let per_gpu = ["8G", "30000", "64G", "120G", "250G"];
        let per_node = ["500M", "4G", "16G", "50000", "100G", "200G", "400G", "1T"];
        let per_cpu = ["500", "1G", "3000M", "4G", "8G", "16G"];
        match self.random.u32(..100) {
            0..15 if has_gpus => Some(format!("--mem-per-gpu={}", self.one_of(&per_gpu))),
            0..45 => Some(format!("--mem={}", self.one_of(&per_node))),
            45..70 => Some(format!("--mem-per-cpu={}", self.one_of(&per_cpu))),
            70..73 => Some("--mem=0".into()),
            _ => None,
        }
    }

    fn one_or_two_nodes(&mut self, target: &Target) -> String {
        let mut nodes = vec![self.one_of(target.nodes)];
        if self.chance(30) {
            nodes.push(self.one_of(target.nodes));
        }
        nodes.dedup();
        nodes.join(",")
    }
}
