//! Slurm's output for a made-up cluster of any size.

use std::{fmt::Write, path::PathBuf};

use crate::support::Home;

const FIELDS: &str = "JobID|Partition|UserName|Account|State|Reason|PriorityLong|SubmitTime|StartTime|TimeLimit|\
                      NumNodes|NumCPUs|NumTasks|MinMemory|tres-alloc|tres-per-node|NodeList|Name";
pub const TAKEN: i64 = 1_800_000_000;

/// A capture folder of GPU nodes with two jobs each, and pending jobs up to `jobs` in all.
pub fn capture(home: &Home, nodes: usize, jobs: usize, seed: u64) -> PathBuf {
    let (mut node_list, mut queue, mut random) = (
        String::new(),
        format!("{FIELDS}\n"),
        fastrand::Rng::with_seed(seed),
    );
    let mut job = |id: usize, node: &str| {
        let (gpus, cpus, gib) = (
            random.u32(1..=4),
            8 * random.u32(1..=8),
            100 * random.u32(1..=5),
        );
        let (user, hours) = (random.u32(..200), random.u32(2..24));
        let (state, start) = match node {
            "" => ("PENDING|Priority", "N/A".into()),
            _ => ("RUNNING|None", (TAKEN - random.i64(0..7000)).to_string()),
        };
        let (account, priority, submitted) = (user % 30, 2_000_000 - id, TAKEN - 9000);
        writeln!(
            queue,
            "{id}|gpu|user{user}|lab{account}|{state}|{priority}|{submitted}|{start}|{hours}:00:00|1|{cpus}|1|{gib}G|\
             cpu={cpus},mem={gib}G,node=1|gres/gpu:{gpus}|{node}|run-{id}"
        )
        .unwrap();
        [gpus, cpus, gib * 1024]
    };
    for index in 0..nodes {
        let (name, model) = (
            format!("n{index:05}"),
            ["a100", "h100", "l40s"][index * 3 / nodes],
        );
        let (first, second) = (job(index * 2 + 1, &name), job(index * 2 + 2, &name));
        let [gpus, cpus, memory] = [0, 1, 2].map(|each| first[each] + second[each]);
        writeln!(
            node_list,
            "NodeName={name} CoresPerSocket=32 CPUAlloc={cpus} CPUTot=128 ActiveFeatures=ib Gres=gpu:{model}:8 \
             GresUsed=gpu:{model}:{gpus} RealMemory=1024000 AllocMem={memory} Sockets=2 State=MIXED ThreadsPerCore=2 \
             Weight=1 Partitions=gpu CfgTRES=cpu=128,mem=1000G AllocTRES=cpu={cpus},mem={memory}M"
        )
        .unwrap();
    }
    (nodes * 2..jobs).for_each(|id| _ = job(id + 1, ""));
    let partition = format!(
        "PartitionName=gpu Default=YES MaxTime=2-00:00:00 Nodes=n[00000-{:05}] State=UP\n",
        nodes - 1
    );
    let time = jiff::Timestamp::from_second(TAKEN).unwrap();
    home.write("capture/manifest.json", format!(r#"{{"time": "{time}"}}"#));
    home.write("capture/partitions.txt", partition);
    home.write("capture/queue.txt", queue);
    home.write("capture/nodes.txt", node_list)
        .parent()
        .unwrap()
        .into()
}
