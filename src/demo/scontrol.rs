//! The demo's nodes, partitions, reservation and settings as `scontrol -o` prints them.

use super::{
    HOUR,
    cluster::{BAYS, Bay, Device, Hardware, SHARDS_PER_GPU, last_restart, next_maintenance},
    job::Job,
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

pub fn nodes(running: &[Job], now: i64) -> String {
    let mut lines = Vec::new();
    for bay in BAYS.iter() {
        let jobs: Vec<&Job> = running
            .iter()
            .filter(|job| job.bay.is_some_and(|own| own.index == bay.index))
            .collect();
        lines.extend(bay.names.iter().map(|name| node(name, bay, &jobs, now)));
    }
    lines.concat()
}

fn node(name: &str, bay: &Bay, jobs: &[&Job], now: i64) -> String {
    let Hardware {
        cpus,
        memory_gib,
        features,
        device,
        slots,
        ..
    } = *bay.hardware;
    let busy_cpus: u32 = jobs.iter().map(|job| job.cpus).sum();
    let busy_gib: u32 = jobs.iter().map(|job| job.memory_gib).sum();
    let busy_slots: Vec<u32> = jobs
        .iter()
        .flat_map(|job| job.first_slot..job.first_slot + job.slots)
        .collect();
    let (gres, gres_used) = gres(bay.hardware, &busy_slots);
    let (gpus, busy_gpus) = match device {
        Device::None => (0, 0),
        Device::Gpu(_) => (slots, busy_slots.len() as u32),
        Device::Shard(_) => (slots / SHARDS_PER_GPU, 0),
    };
    let gpu_tres = |count| {
        if count > 0 {
            format!(",gres/gpu={count}")
        } else {
            String::new()
        }
    };
    let (base, allocated) = match busy_cpus {
        0 => ("IDLE", String::new()),
        _ => (
            if busy_cpus == cpus {
                "ALLOCATED"
            } else {
                "MIXED"
            },
            format!("cpu={busy_cpus},mem={busy_gib}G{}", gpu_tres(busy_gpus)),
        ),
    };
    let (state, reason) = match bay.outage(now) {
        Some(outage) => (
            if outage.state == "DRAIN" {
                format!("{base}+DRAIN")
            } else {
                outage.state.into()
            },
            format!(" Reason={} [root@{}]", outage.reason, outage.since),
        ),
        None => (base.into(), String::new()),
    };
    format!(
        "NodeName={name} Arch=x86_64 CoresPerSocket={cores} CPUAlloc={busy_cpus} CPUEfctv={cpus} CPUTot={cpus} \
         AvailableFeatures={features} ActiveFeatures={features} Gres={gres} GresDrain=N/A{gres_used} NodeAddr={name} \
         NodeHostName={name} Version={VERSION} RealMemory={memory} AllocMem={busy_memory} Sockets=2 Boards=1 \
         State={state} ThreadsPerCore=1 TmpDisk=0 Weight=1 Owner=N/A MCS_label=N/A Partitions={partitions} \
         BootTime={boot} CfgTRES=cpu={cpus},mem={memory_gib}G,billing={cpus}{gpus} AllocTRES={allocated} \
         CurrentWatts=0 AveWatts=0{reason}\n",
        cores = cpus / 2,
        memory = memory_gib * 1024,
        busy_memory = busy_gib * 1024,
        partitions = bay.hardware.partitions.join(","),
        boot = last_restart(now),
        gpus = gpu_tres(gpus),
    )
}

/// The value of `Gres`, and `GresUsed` with its key, which a node without any lacks.
fn gres(hardware: &Hardware, busy: &[u32]) -> (String, String) {
    let (slots, used) = (hardware.slots, busy.len());
    match hardware.device {
        Device::None => ("(null)".into(), String::new()),
        Device::Gpu(model) => {
            let run = |run: &[u32]| match run {
                [first, .., last] => format!("{first}-{last}"),
                _ => run.iter().map(u32::to_string).collect(),
            };
            let runs: Vec<String> = busy.chunk_by(|a, b| a + 1 == *b).map(run).collect();
            let indexes = if runs.is_empty() {
                "N/A".into()
            } else {
                runs.join(",")
            };
            (
                format!("gpu:{model}:{slots}(S:0-1)"),
                format!(" GresUsed=gpu:{model}:{used}(IDX:{indexes})"),
            )
        }
        Device::Shard(model) => {
            let gpus = slots / SHARDS_PER_GPU;
            let on = |gpu| {
                busy.iter()
                    .filter(|slot| *slot / SHARDS_PER_GPU == gpu)
                    .count()
            };
            let shares: Vec<String> = (0..gpus)
                .map(|gpu| format!("{}/{SHARDS_PER_GPU}", on(gpu)))
                .collect();
            (
                format!("gpu:{model}:{gpus},shard:{model}:{slots}"),
                format!(
                    " GresUsed=gpu:{model}:0(IDX:N/A),shard:{model}:{used}({})",
                    shares.join(",")
                ),
            )
        }
    }
}

/// The hostlist of the bays that `keep` accepts, and their numbers of nodes and of CPUs.
fn extent(keep: impl Fn(&Bay) -> bool) -> (String, usize, u32) {
    let nodes = || {
        BAYS.iter()
            .filter(|bay| keep(bay))
            .flat_map(|bay| bay.names.iter().map(move |name| (name, bay)))
    };
    let cpus = nodes().map(|(_, bay)| bay.hardware.cpus).sum();
    (
        hostlist::fold(nodes().map(|(name, _)| name.as_str())),
        nodes().count(),
        cpus,
    )
}

pub fn partitions() -> String {
    let line = |(name, max_time, default_time, groups)| {
        let (nodes, count, cpus) = extent(|bay| bay.hardware.partitions.contains(&name));
        let default = if name == PARTITIONS[0].0 { "YES" } else { "NO" };
        format!(
            "PartitionName={name} AllowGroups={groups} AllowAccounts=ALL AllowQos=ALL AllocNodes=ALL Default={default} \
             QoS=N/A DefaultTime={default_time} Exclusive=NO Hidden=NO MaxNodes=UNLIMITED MaxTime={max_time} \
             MinNodes=0 LLN=NO MaxCPUsPerNode=UNLIMITED Nodes={nodes} PriorityTier=1 RootOnly=NO ReqResv=NO \
             OverSubscribe=NO PreemptMode=OFF State=UP TotalCPUs={cpus} TotalNodes={count} SelectTypeParameters=NONE \
             JobDefaults=(null) DefMemPerNode=UNLIMITED MaxMemPerNode=UNLIMITED\n"
        )
    };
    PARTITIONS.map(line).concat()
}

pub fn reservations(now: i64) -> String {
    let (start, (nodes, count, cpus)) = (next_maintenance(now), extent(|_| true));
    format!(
        "ReservationName=maintenance StartTime={start} EndTime={end} Duration=04:00:00 Nodes={nodes} NodeCnt={count} \
         CoreCnt={cpus} Features=(null) PartitionName=(null) Flags=MAINT,WEEKLY,SPEC_NODES,ALL_NODES TRES=cpu={cpus} \
         Users=root Groups=(null) Accounts=(null) Licenses=(null) State=INACTIVE\n",
        end = start + 4 * HOUR,
    )
}

pub fn config(now: i64) -> String {
    format!(
        "Configuration data as of {now}
AccountingStorageEnforce = associations,limits,qos
AccountingStorageTRES   = cpu,mem,energy,node,billing,fs/disk,vmem,pages,gres/gpu
AccountingStorageType   = accounting_storage/slurmdbd
ClusterName             = demo
DefMemPerCPU            = 2048
GresTypes               = gpu,shard
MaxMemPerNode           = UNLIMITED
PreemptMode             = OFF
PriorityType            = priority/multifactor
PrivateData             = none
SchedulerParameters     = bf_continue,bf_interval=30,bf_window=10080
SchedulerType           = sched/backfill
SelectType              = select/cons_tres
SelectTypeParameters    = CR_CORE_MEMORY
SLURM_VERSION           = {VERSION}
"
    )
}
