//! The jobs that have ended in the last day, as `sacct -P` prints them.

use std::fmt::{self, Write};

use super::{
    clock::{DAY, seeded},
    cluster::Device,
    ended,
    job::Job,
    workload,
};
use crate::model::Time;

/// How far back the demo's accounting goes.
pub const HISTORY_SECONDS: i64 = DAY;

const HEADER: &str = "JobID|User|Account|Partition|State|Eligible|Start|End|TimelimitRaw|\
    AllocTRES|NodeList|TRESUsageInTot|JobName\n";

pub fn print(now: Time) -> String {
    let mut text = String::from(HEADER);
    for (job, end) in workload::ended_between(now.epoch() - HISTORY_SECONDS, now.epoch()) {
        // Writing to a string cannot fail.
        let _ = write_job(&mut text, &job, end, state_of(&job, end));
    }
    for (job, end, state) in ended::runs(now.epoch()) {
        let _ = write_job(&mut text, &job, end, state);
    }
    text
}

fn state_of(job: &Job, end: i64) -> &'static str {
    match seeded(-3, job.id.into()).u32(..100) {
        _ if end - job.start.unwrap_or(end) >= i64::from(job.limit_minutes) * 60 => "TIMEOUT",
        ..20 if job.qos() == "scavenger" => "PREEMPTED",
        ..4 if job.array.is_none() => "FAILED",
        _ => "COMPLETED",
    }
}

fn write_job(out: &mut String, job: &Job, end: i64, state: &str) -> fmt::Result {
    let mut rng = seeded(-2, job.id.into());
    match &job.array {
        Some(array) => write!(out, "{}_{}|", array.id, array.indexes)?,
        None => write!(out, "{}|", job.id)?,
    }
    let start = job.start.unwrap_or(end);
    write!(
        out,
        "{}|{}|{}|{state}|",
        job.user,
        job.account(),
        job.partition
    )?;
    // A task of the sweep waits for its throttle, which is not a wait for resources.
    let eligible = if job.array.is_some() {
        start
    } else {
        job.submitted
    };
    write!(out, "{eligible}|{start}|{end}|{}|", job.limit_minutes)?;
    let [cpus, memory, nodes, _, gpus] = job.tres();
    write!(
        out,
        "cpu={cpus},mem={memory}M,node={nodes},gres/gpu={gpus}|"
    )?;
    write!(
        out,
        "{}|",
        job.group.map_or(ended::NODE, |group| &group.hostlist)
    )?;
    let percent_used = if state == "OUT_OF_MEMORY" {
        100
    } else {
        rng.u32(15..80)
    };
    write!(out, "mem={}M", memory * percent_used / 100)?;
    if matches!(job.device, Device::Gpu(_)) {
        write!(out, ",gres/gpuutil={}", gpus * rng.u32(35..100))?;
    }
    writeln!(out, "|{}", job.name)
}
