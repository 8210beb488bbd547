//! The demo's nodes, partitions, reservation and settings as `scontrol -o` prints them.

use super::{
    clock::HOUR,
    cluster::{
        Device, Hardware, NODE_GROUPS, NodeGroup, SHARDS_PER_GPU, last_restart, next_maintenance,
    },
    job::{Job, LICENSE, LICENSES},
};
use crate::model::hostlist;

const VERSION: &str = "26.05.4";

/// Name, longest time, default time and the groups allowed. The first is the default.
const PARTITIONS: [(&str, &str, &str, &str); 6] = [
    ("gpu", "5-00:00:00", "04:00:00", "ALL"),
    ("gpu-short", "02:00:00", "00:30:00", "ALL"),
    ("interactive", "08:00:00", "02:00:00", "ALL"),
    ("cpu", "7-00:00:00", "04:00:00", "ALL"),
    ("bigmem", "3-00:00:00", "04:00:00", "ALL"),
    ("genomics", "7-00:00:00", "04:00:00", "genomics"),
];

/// `scontrol -o show nodes`, given the jobs that run at `now`.
pub fn nodes(running: &[Job], now: i64) -> String {
    let mut text = String::new();
    for group in NODE_GROUPS.iter() {
        let allocation = Allocation::on(group, running);
        for name in &group.names {
            text.push_str(&node(name, group, &allocation, now));
        }
    }
    text
}

/// What jobs hold on each node of one node group.
#[derive(Default)]
struct Allocation {
    cpus: u32,
    memory_gib: u32,
    slots: Vec<u32>,
}

impl Allocation {
    fn on(group: &NodeGroup, running: &[Job]) -> Self {
        let mut allocation = Self::default();
        for job in running {
            if job.group.is_some_and(|own| own.index == group.index) {
                allocation.cpus += job.cpus;
                allocation.memory_gib += job.memory_gib;
                allocation
                    .slots
                    .extend(job.first_slot..job.first_slot + job.slots);
            }
        }
        allocation
    }

    /// The value of `AllocTRES`. A GPU whose shards are in use is not counted there.
    fn tres(&self, device: Device) -> String {
        if self.cpus == 0 {
            return String::new();
        }
        let gpus = match device {
            Device::Gpu(_) => self.slots.len() as u32,
            Device::None | Device::Shard(_) => 0,
        };
        format!(
            "cpu={},mem={}G{}",
            self.cpus,
            self.memory_gib,
            gpu_tres(gpus)
        )
    }

    fn base_state(&self, hardware: &Hardware) -> &'static str {
        if self.cpus == 0 {
            "IDLE"
        } else if self.cpus == hardware.cpus {
            "ALLOCATED"
        } else {
            "MIXED"
        }
    }
}

/// The end of a TRES list that has `count` GPUs.
fn gpu_tres(count: u32) -> String {
    if count == 0 {
        return String::new();
    }
    format!(",gres/gpu={count}")
}

fn node(name: &str, group: &NodeGroup, allocation: &Allocation, now: i64) -> String {
    let Hardware {
        cpus,
        memory_gib,
        features,
        device,
        slots,
        ..
    } = *group.hardware;
    let gpus = match device {
        Device::None => 0,
        Device::Gpu(_) => slots,
        Device::Shard(_) => slots / SHARDS_PER_GPU,
    };
    let mut state = allocation.base_state(group.hardware).to_owned();
    let mut reason = String::new();
    if let Some(outage) = group.outage(now) {
        match outage.state {
            Some(whole_state) => state = whole_state.into(),
            None => state.push_str("+DRAIN"),
        }
        reason = format!(" Reason={} [root@{}]", outage.reason, outage.since);
    }
    format!(
        "NodeName={name} Arch=x86_64 CoresPerSocket={cores} CPUAlloc={busy_cpus} CPUEfctv={cpus} CPUTot={cpus} \
         AvailableFeatures={features} ActiveFeatures={features} Gres={gres} GresDrain=N/A{gres_used} NodeAddr={name} \
         NodeHostName={name} Version={VERSION} RealMemory={memory} AllocMem={busy_memory} Sockets=2 Boards=1 \
         State={state} ThreadsPerCore=1 TmpDisk=0 Weight=1 Owner=N/A MCS_label=N/A Partitions={partitions} \
         BootTime={boot} CfgTRES=cpu={cpus},mem={memory_gib}G,billing={cpus}{gpus} AllocTRES={allocated} \
         CurrentWatts=0 AveWatts=0{reason}\n",
        cores = cpus / 2,
        memory = memory_gib * 1024,
        busy_cpus = allocation.cpus,
        busy_memory = allocation.memory_gib * 1024,
        allocated = allocation.tres(device),
        gres = gres(group.hardware),
        gres_used = gres_used(group.hardware, &allocation.slots),
        partitions = group.hardware.partitions.join(","),
        boot = last_restart(now),
        gpus = gpu_tres(gpus),
    )
}

/// The value of `Gres`.
fn gres(hardware: &Hardware) -> String {
    let slots = hardware.slots;
    match hardware.device {
        Device::None => "(null)".into(),
        Device::Gpu(model) => format!("gpu:{model}:{slots}(S:0-1)"),
        Device::Shard(model) => {
            format!(
                "gpu:{model}:{},shard:{model}:{slots}",
                slots / SHARDS_PER_GPU
            )
        }
    }
}

/// `GresUsed` with its key. A node without generic resources lacks the key.
fn gres_used(hardware: &Hardware, busy_slots: &[u32]) -> String {
    let used = busy_slots.len();
    match hardware.device {
        Device::None => String::new(),
        Device::Gpu(model) => {
            format!(
                " GresUsed=gpu:{model}:{used}(IDX:{})",
                index_list(busy_slots)
            )
        }
        Device::Shard(model) => {
            let mut use_by_gpu = Vec::new();
            for gpu in 0..hardware.slots / SHARDS_PER_GPU {
                let on_this_gpu = busy_slots
                    .iter()
                    .filter(|slot| *slot / SHARDS_PER_GPU == gpu);
                use_by_gpu.push(format!("{}/{SHARDS_PER_GPU}", on_this_gpu.count()));
            }
            let use_by_gpu = use_by_gpu.join(",");
            format!(" GresUsed=gpu:{model}:0(IDX:N/A),shard:{model}:{used}({use_by_gpu})")
        }
    }
}

/// Rising `indexes` as Slurm folds them: `0-2,5`.
fn index_list(indexes: &[u32]) -> String {
    if indexes.is_empty() {
        return "N/A".into();
    }
    let mut ranges = Vec::new();
    for run in indexes.chunk_by(|a, b| a + 1 == *b) {
        ranges.push(match run {
            [first, .., last] => format!("{first}-{last}"),
            _ => run[0].to_string(),
        });
    }
    ranges.join(",")
}

/// The members of a partition or a reservation.
struct Members {
    /// A hostlist.
    nodes: String,
    count: usize,
    cpus: u32,
}

impl Members {
    fn of<'a>(groups: impl Iterator<Item = &'a NodeGroup>) -> Self {
        let mut names = Vec::new();
        let mut cpus = 0;
        for group in groups {
            names.extend(group.names.iter().map(String::as_str));
            cpus += group.hardware.cpus * group.names.len() as u32;
        }
        Self {
            count: names.len(),
            nodes: hostlist::fold(names),
            cpus,
        }
    }
}

/// `scontrol -o show partitions`.
pub fn partitions() -> String {
    let mut text = String::new();
    for (name, max_time, default_time, groups) in PARTITIONS {
        let members = NODE_GROUPS
            .iter()
            .filter(|group| group.hardware.partitions.contains(&name));
        let Members { nodes, count, cpus } = Members::of(members);
        let default = if name == PARTITIONS[0].0 { "YES" } else { "NO" };
        text += &format!(
            "PartitionName={name} AllowGroups={groups} AllowAccounts=ALL AllowQos=ALL AllocNodes=ALL Default={default} \
             QoS=N/A DefaultTime={default_time} Exclusive=NO Hidden=NO MaxNodes=UNLIMITED MaxTime={max_time} \
             MinNodes=0 LLN=NO MaxCPUsPerNode=UNLIMITED Nodes={nodes} PriorityJobFactor=1 PriorityTier=1 RootOnly=NO ReqResv=NO \
             OverSubscribe=NO GraceTime=0 PreemptMode=REQUEUE State=UP TotalCPUs={cpus} TotalNodes={count} SelectTypeParameters=NONE \
             JobDefaults=(null) DefMemPerNode=UNLIMITED MaxMemPerNode=UNLIMITED\n"
        );
    }
    text
}

/// `scontrol -o show reservations`: the next maintenance.
pub fn reservations(now: i64) -> String {
    let start = next_maintenance(now);
    let Members { nodes, count, cpus } = Members::of(NODE_GROUPS.iter());
    format!(
        "ReservationName=maintenance StartTime={start} EndTime={end} Duration=04:00:00 Nodes={nodes} NodeCnt={count} \
         CoreCnt={cpus} Features=(null) PartitionName=(null) Flags=MAINT,WEEKLY,SPEC_NODES,ALL_NODES TRES=cpu={cpus} \
         Users=root Groups=(null) Accounts=(null) Licenses=(null) State=INACTIVE\n",
        end = start + 4 * HOUR,
    )
}

/// `scontrol show config`, with only the keys that matter here.
pub fn config(now: i64) -> String {
    format!(
        "Configuration data as of {now}
AccountingStorageEnforce = associations,limits,qos
AccountingStorageTRES   = cpu,mem,energy,node,billing,fs/disk,vmem,pages,gres/gpu
AccountingStorageType   = accounting_storage/slurmdbd
ClusterName             = demo
DefMemPerCPU            = 2048
EnforcePartLimits       = ALL
GresTypes               = gpu,shard
JobRequeue              = 1
KillWait                = 30 sec
Licenses                = {LICENSE}:{LICENSES}
MaxArraySize            = 10001
MaxMemPerNode           = UNLIMITED
OverTimeLimit           = 0 min
PreemptExemptTime       = 00:00:00
PreemptMode             = REQUEUE
PreemptType             = preempt/qos
PriorityCalcPeriod      = 00:05:00
PriorityFavorSmall      = no
PriorityFlags           =
PriorityMaxAge          = 1-00:00:00
PriorityType            = priority/multifactor
PriorityWeightAge       = 8000
PriorityWeightAssoc     = 0
PriorityWeightFairShare = 2000
PriorityWeightJobSize   = 1000
PriorityWeightPartition = 0
PriorityWeightQOS       = 5000
PriorityWeightTRES      = (null)
PrivateData             = none
SchedulerParameters     = bf_continue,bf_interval=30,bf_window=10080
SchedulerType           = sched/backfill
SelectType              = select/cons_tres
SelectTypeParameters    = CR_CORE_MEMORY
SLURM_VERSION           = {VERSION}
"
    )
}
