//! Random sbatch requests for the small cluster, and the partitions with limits that they also use.

use std::env;

use fastrand::Rng;

use crate::support::lab::Lab;

const CONFIG: &str = "\
SchedulerParameters=batch_sched_delay=0,bf_interval=1,sched_interval=5
PartitionName=capped Nodes=a100-[01-02],cpu-[01-02] MaxCPUsPerNode=24 MaxNodes=2 DefMemPerNode=16000 MaxTime=4:00:00
PartitionName=whole Nodes=h200-02,cpu-[03-05] OverSubscribe=EXCLUSIVE DefaultTime=30 MaxTime=1-00:00:00
PartitionName=lean Nodes=a100-04,cpu-[02-04] MaxMemPerCPU=4000 MaxTime=1-00:00:00
PartitionName=per-gpu Nodes=a100-03,h200-[01-02] DefCpuPerGPU=8 DefMemPerGPU=64000 MaxTime=1-00:00:00
PartitionName=wide Nodes=h200-01,cpu-[01-05] MinNodes=2 MaxMemPerNode=128000 MaxTime=1-00:00:00
";

/// What makes sense to ask of a partition.
struct Target {
    /// `None` leaves the choice to Slurm.
    partition: Option<&'static str>,
    /// How often it is drawn.
    weight: usize,
    models: &'static [&'static str],
    nodes: &'static [&'static str],
}

const BIG: &[&str] = &["a100", "h200"];
const GPU_NODES: &[&str] = &[
    "a100-01", "a100-02", "a100-03", "a100-04", "h200-01", "h200-02",
];
const CPU_NODES: &[&str] = &["cpu-01", "cpu-02", "cpu-03", "cpu-04", "cpu-05"];
const TARGETS: [Target; 11] = [
    Target {
        partition: None,
        weight: 8,
        models: BIG,
        nodes: GPU_NODES,
    },
    Target {
        partition: Some("gpu"),
        weight: 6,
        models: BIG,
        nodes: GPU_NODES,
    },
    Target {
        partition: Some("gpu-short"),
        weight: 2,
        models: BIG,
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
        models: BIG,
        nodes: &["a100-03", "h200-01", "h200-02"],
    },
    Target {
        partition: Some("wide"),
        weight: 1,
        models: &[],
        nodes: CPU_NODES,
    },
];

/// A number from the environment, which makes a long run of a short test.
pub fn setting(variable: &str, default: u64) -> u64 {
    env::var(variable).map_or(default, |value| {
        value
            .parse()
            .unwrap_or_else(|error| panic!("{variable}: {error}"))
    })
}

/// The idle small cluster with the partitions above, and a backfill cycle every second.
pub fn idle_lab() -> Lab {
    let settings = CONFIG.lines().flat_map(|line| ["--set", line]);
    Lab::up(&["empty"].into_iter().chain(settings).collect::<Vec<_>>())
}

pub struct Requests(pub Rng);

impl Requests {
    pub fn seeded() -> Self {
        Self(Rng::with_seed(setting("SLURMFRAG_FIT_SEED", 1)))
    }

    pub fn chance(&mut self, percent: u32) -> bool {
        self.0.u32(..100) < percent
    }

    pub fn one_of<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.0.usize(..choices.len())]
    }

    /// Options parted by spaces, none of which holds one.
    pub fn any(&mut self) -> String {
        let weighted: Vec<&Target> = TARGETS
            .iter()
            .flat_map(|target| vec![target; target.weight])
            .collect();
        let target = self.one_of(&weighted);
        let mut options: Vec<String> = target
            .partition
            .map(|name| format!("-p {name}"))
            .into_iter()
            .collect();
        let (size, has_tasks) = self.size();
        options.push(size);
        let gpus = if !target.models.is_empty() && self.chance(80) {
            self.gpus(target, has_tasks)
        } else {
            "".into()
        };
        let has_gpus = gpus.contains("gpu");
        options.push(gpus);
        options.push(match self.0.u32(..100) {
            0..15 if has_gpus => {
                format!("--cpus-per-gpu={}", self.one_of(&[1, 2, 3, 4, 8, 12, 16]))
            }
            0..75 => format!(
                "-c {}",
                self.one_of(&[1, 2, 2, 3, 4, 4, 5, 7, 8, 8, 12, 16, 24, 32, 48, 64])
            ),
            _ => String::new(),
        });
        options.push(match self.0.u32(..100) {
            0..15 if has_gpus => format!(
                "--mem-per-gpu={}",
                self.one_of(&["8G", "30000", "64G", "120G", "250G"])
            ),
            0..45 => format!(
                "--mem={}",
                self.one_of(&["500M", "4G", "16G", "50000", "100G", "200G", "400G", "1T"])
            ),
            45..70 => format!(
                "--mem-per-cpu={}",
                self.one_of(&["500", "1G", "3000M", "4G", "8G", "16G"])
            ),
            70..73 => "--mem=0".into(),
            _ => String::new(),
        });
        if self.chance(85) {
            options.push(format!(
                "-t {}",
                self.one_of(&[
                    "10", "45:00", "1:00:00", "150", "4:00:00", "0-9", "1-0", "2-0"
                ])
            ));
        }
        if target.models == BIG && self.chance(15) {
            options.push(format!(
                "-C {}",
                self.one_of(&[
                    "amd",
                    "intel",
                    "nvlink",
                    "nvlink&amd",
                    "amd|intel",
                    "amd&intel"
                ])
            ));
        }
        for option in ["-w", "-x"] {
            if self.chance(10) {
                let mut nodes = vec![self.one_of(target.nodes)];
                nodes.extend(self.chance(30).then(|| self.one_of(target.nodes)));
                nodes.dedup();
                options.push(format!("{option} {}", nodes.join(",")));
            }
        }
        options.extend(self.chance(6).then(|| "--exclusive".into()));
        options.retain(|option| !option.is_empty());
        options.join(" ")
    }

    /// Nodes and tasks, and whether the number of tasks is given.
    fn size(&mut self) -> (String, bool) {
        let nodes = self.one_of(&["1", "1", "2", "2", "3", "1-2", "2-4"]);
        let (tasks, per_node) = (
            self.one_of(&[1, 2, 3, 4, 6, 8, 16]),
            self.one_of(&[1, 2, 3, 4, 8]),
        );
        match self.0.u32(..100) {
            0..45 => (String::new(), false),
            45..57 => (format!("-N {nodes}"), false),
            57..72 => (format!("-n {tasks}"), true),
            72..83 => (format!("-N {nodes} -n {tasks}"), true),
            83..95 => (
                format!("-N {nodes} --ntasks-per-node={per_node}"),
                !nodes.contains('-'),
            ),
            _ => (format!("-n {tasks} --ntasks-per-node={per_node}"), true),
        }
    }

    fn gpus(&mut self, target: &Target, has_tasks: bool) -> String {
        let small = target.partition == Some("small-gpu");
        let model = if self.chance(35) {
            format!("{}:", self.one_of(target.models))
        } else {
            String::new()
        };
        let count = if small {
            self.one_of(&[1, 1, 1, 2, 2, 3, 4])
        } else {
            self.one_of(&[1, 1, 1, 2, 2, 3, 4, 4, 6, 8])
        };
        match self.0.u32(..100) {
            0..20 if small => format!("--gres=shard:{}", self.0.u32(1..=5)),
            20..40 if has_tasks => format!("--gpus-per-task={model}{}", self.one_of(&[1, 1, 2])),
            0..65 => format!("--gres=gpu:{model}{count}"),
            65..80 => format!("--gpus-per-node={model}{count}"),
            _ => format!("--gpus={model}{}", count * self.one_of(&[1, 1, 2])),
        }
    }
}
