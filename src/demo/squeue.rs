//! The demo's jobs as `squeue -O` prints them.

use std::fmt::{self, Write};

use super::{
    cluster::Device,
    job::{Job, LICENSE},
};
use crate::{model::TimeLimit, slurm::QueueFormat};

/// A row for each job, with the fields and separators of `format`.
pub fn print(jobs: &[Job], format: &QueueFormat) -> String {
    let mut text = String::with_capacity(jobs.len() * 320);
    for job in jobs {
        for (index, field) in format.fields.iter().enumerate() {
            if index > 0 {
                text.push_str(&format.separator);
            }
            // Writing to a string cannot fail.
            let _ = write_field(&mut text, job, field);
        }
        text.push_str(&format.terminator);
        text.push('\n');
    }
    text
}

/// One field of one job.
pub fn field(job: &Job, field: &str) -> String {
    let mut text = String::new();
    let _ = write_field(&mut text, job, field);
    text
}

fn write_field(out: &mut String, job: &Job, field: &str) -> fmt::Result {
    let nodes = job.nodes as u32;
    match field {
        "JobID" => write!(out, "{}", job.id),
        "ArrayJobID" => write!(
            out,
            "{}",
            job.array.as_ref().map_or(job.id, |array| array.id)
        ),
        "ArrayTaskID" => out.write_str(job.array.as_ref().map_or("N/A", |array| &array.indexes)),
        "Partition" => out.write_str(job.partition),
        "UserName" => out.write_str(job.user),
        "Account" => out.write_str(job.account()),
        "QOS" => out.write_str(job.qos()),
        "Licenses" if job.licenses() > 0 => write!(out, "{LICENSE}:{}", job.licenses()),
        "EligibleTime" | "AccrueTime" if job.is_eligible() => write!(out, "{}", job.submitted),
        "RestartCnt" | "Nice" => out.write_str("0"),
        "Requeue" => out.write_str("1"),
        "State" if job.is_running() => out.write_str("RUNNING"),
        "State" => out.write_str("PENDING"),
        "Reason" => out.write_str(job.reason.unwrap_or("None")),
        "PriorityLong" => write!(out, "{}", job.priority),
        "SubmitTime" => write!(out, "{}", job.submitted),
        "StartTime" => match job.start {
            Some(start) => write!(out, "{start}"),
            None => out.write_str("N/A"),
        },
        "TimeLimit" if job.limit_minutes < 60 => write!(out, "{}:00", job.limit_minutes),
        "TimeLimit" => write!(out, "{}", TimeLimit::Minutes(job.limit_minutes)),
        "NumNodes" | "NumTasks" => write!(out, "{nodes}"),
        "NumCPUs" => write!(out, "{}", job.cpus * nodes),
        "MinCpus" | "cpus-per-task" => write!(out, "{}", job.cpus),
        "MinMemory" => write!(out, "{}M", job.memory_gib * 1024),
        "tres-alloc" => write_tres(out, job),
        "tres-per-node" => match job.device {
            Device::Gpu(model) if job.names_model => write!(out, "gres/gpu:{model}:{}", job.slots),
            Device::Gpu(_) => write!(out, "gres/gpu:{}", job.slots),
            Device::Shard(_) => write!(out, "gres/shard:{}", job.slots),
            Device::None => out.write_str("N/A"),
        },
        "tres-per-task" => write!(out, "cpu={}", job.cpus),
        "Dependency" => match job.after {
            Some(id) => write!(out, "afterany:{id}(unfulfilled)"),
            None => out.write_str("(null)"),
        },
        "NodeList" => match job.group {
            Some(group) if job.is_running() => out.write_str(&group.hostlist),
            _ => Ok(()),
        },
        "SchedNodes" => match job.group {
            Some(group) if !job.is_running() => out.write_str(&group.hostlist),
            _ => out.write_str("(null)"),
        },
        "Name" => out.write_str(job.name),
        "Sockets" => out.write_str("*"),
        "OverSubscribe" | "Exclusive" => out.write_str("NO"),
        "Feature" | "Reservation" | "Licenses" => out.write_str("(null)"),
        "ReqNodes" | "ExcNodes" => Ok(()),
        _ => out.write_str("N/A"),
    }
}

fn write_tres(out: &mut String, job: &Job) -> fmt::Result {
    let [cpus, memory, nodes, billing, gpus] = job.tres();
    write!(
        out,
        "cpu={cpus},mem={memory}M,node={nodes},billing={billing}"
    )?;
    if gpus > 0 {
        write!(out, ",gres/gpu={gpus}")?;
    }
    Ok(())
}
