//! Writes a history as `sacct -P` would, for the cache, captures and the server.

use std::io::{self, Write};

use super::coverage;
use crate::model::{JobHistory, PastJob, Time, TimeLimit, Used};

const HEADER: &str = "JobID|User|Account|Partition|State|Eligible|Start|End|TimelimitRaw|\
    AllocTRES|NodeList|TRESUsageInTot|JobName";

/// Writes the newest `most_jobs` of `history`.
pub fn write(history: &JobHistory, most_jobs: usize, out: &mut impl Write) -> io::Result<()> {
    let (left_out, jobs) = history
        .jobs
        .split_at(history.jobs.len().saturating_sub(most_jobs));
    writeln!(out, "{HEADER}")?;
    for job in jobs {
        write_job(job, history.used.get(&job.id), out)?;
    }
    let mut covered = history.coverage;
    if let Some(last) = left_out.last() {
        covered.since = last.end.unwrap_or(covered.until);
    }
    writeln!(out, "{}", coverage::line(covered))
}

fn write_job(job: &PastJob, used: Option<&Used>, out: &mut impl Write) -> io::Result<()> {
    write!(
        out,
        "{}|{}|{}|{}|{}|",
        job.id, job.user, job.account, job.partition, job.state
    )?;
    for time in [Some(job.eligible), job.start, job.end] {
        match time.map(Time::epoch) {
            Some(epoch) => write!(out, "{epoch}|")?,
            None => write!(out, "None|")?,
        }
    }
    match job.time_limit {
        Some(TimeLimit::Minutes(minutes)) => write!(out, "{minutes}|")?,
        Some(TimeLimit::Unlimited) => write!(out, "UNLIMITED|")?,
        None => write!(out, "Partition_Limit|")?,
    }
    write!(
        out,
        "cpu={},mem={}M,node={}",
        job.cpus, job.memory.0, job.node_count
    )?;
    if job.gpus > 0 {
        write!(out, ",gres/gpu={}", job.gpus)?;
    }
    let used = used.map(totals).unwrap_or_default();
    // The name comes last, where it may hold the delimiter. A line break would begin another job.
    writeln!(
        out,
        "|{}|{used}|{}",
        job.nodes,
        job.name.replace(['\n', '\r'], " ")
    )
}

fn totals(used: &Used) -> String {
    let entries = [
        used.memory.map(|size| format!("mem={}M", size.0)),
        used.gpu_percent
            .map(|percent| format!("gres/gpuutil={percent}")),
        used.gpu_memory
            .map(|size| format!("gres/gpumem={}M", size.0)),
    ];
    entries.into_iter().flatten().collect::<Vec<_>>().join(",")
}
