//! A fix as the `scontrol update` command that makes it.

use super::fit::{
    costs::{self, Change},
    options::{license_list, quoted},
};
use crate::{
    analysis::{Analysis, why::Why},
    model::{GresRequest, Job, MemoryRequest, Name, Per, Request, SlurmVersion, Snapshot},
    scheduling::fit::Fix,
};

/// The command that turns `job` into that of `fix`, in the spelling of the cluster's release.
pub fn command(snapshot: &Snapshot, job: &Job, fix: &Fix) -> String {
    let mut words = vec![
        "scontrol".to_owned(),
        "update".into(),
        format!("JobId={}", quoted(&job_id(job))),
    ];
    for (field, value) in changed_fields(snapshot, &job.request(), fix) {
        let value = if value.is_empty() {
            value
        } else {
            quoted(&value)
        };
        words.push(format!("{field}={value}"));
    }
    words.join(" ")
}

/// The command that lifts the hold on `job`, if its owner may do that.
pub fn release_command(job: &Job) -> Option<String> {
    let is_held_by_owner = job.is_pending() && job.reason_code() == "JobHeldUser";
    is_held_by_owner.then(|| format!("scontrol release {}", quoted(&job_id(job))))
}

/// What taking `fix` costs.
pub fn costs(analysis: &Analysis, why: &Why, fix: &Fix) -> Vec<String> {
    let Some(original) = &why.judgement else {
        return Vec::new();
    };
    let change = Change {
        request: &fix.request,
        nodes: &fix.nodes,
        preempts: &fix.preempts,
        risk: fix.risk.as_ref(),
    };
    costs::of(analysis, original, change)
}

/// For an array this names the waiting tasks alone, since a running one cannot be changed.
fn job_id(job: &Job) -> String {
    match &job.array {
        Some(array) if array.count > 1 => {
            let indexes = array.indexes.split('%').next().unwrap_or_default();
            format!("{}_[{indexes}]", array.job_id)
        }
        _ => job.label().to_string(),
    }
}

fn changed_fields(snapshot: &Snapshot, old: &Request, fix: &Fix) -> Vec<(&'static str, String)> {
    let new = &fix.request;
    let mut fields = Vec::new();
    if new.partitions != old.partitions {
        fields.push(("Partition", new.partitions.join(",")));
    }
    let mut add_name = |field, old: &Option<Name>, new: &Option<Name>| {
        if old != new {
            fields.push((field, new.as_deref().unwrap_or_default().to_owned()));
        }
    };
    add_name("Account", &old.account, &new.account);
    add_name("QOS", &old.qos, &new.qos);
    add_name("Features", &old.constraint, &new.constraint);
    add_name("ReqNodeList", &old.required_nodes, &new.required_nodes);
    add_name("ExcNodeList", &old.excluded_nodes, &new.excluded_nodes);
    if let [gres] = new.gres.as_slice()
        && new.gres != old.gres
    {
        let field = if gres.per == Per::Job {
            "TresPerJob"
        } else {
            "TresPerNode"
        };
        fields.push((field, tres_value(snapshot, gres)));
    }
    if let Some(cpus) = new.cpus_per_task
        && new.cpus_per_task != old.cpus_per_task
    {
        // The job has one task on each node. `_update_job` takes its CPUs in all from `MinCPUsNode`.
        fields.push(("CPUsPerTask", cpus.to_string()));
        fields.push(("MinCPUsNode", cpus.to_string()));
    }
    if new.licenses != old.licenses {
        fields.push(("Licenses", license_list(new).unwrap_or_default()));
    }
    match new.memory {
        _ if new.memory == old.memory => {}
        Some(MemoryRequest::Node(each)) => fields.push(("MinMemoryNode", each.0.to_string())),
        Some(MemoryRequest::Cpu(each)) => fields.push(("MinMemoryCPU", each.0.to_string())),
        _ => {}
    }
    if let Some(time) = new.time
        && (new.time != old.time || fix.restates_time)
    {
        fields.push(("TimeLimit", time.to_string()));
    }
    fields
}

/// `gpu:3` in 20.11, `gres:gpu:3` from 21.08 and `gres/gpu:3` from 23.11, as `gres_job_state_validate` reads them.
fn tres_value(snapshot: &Snapshot, gres: &GresRequest) -> String {
    let version = SlurmVersion::of(snapshot);
    let prefix = if version >= SlurmVersion::V23_11 {
        "gres/"
    } else if version >= SlurmVersion::V21_08 {
        "gres:"
    } else {
        ""
    };
    let name = snapshot.rules.slurm_name_of(&gres.name);
    match &gres.model {
        Some(model) => format!("{prefix}{name}:{model}:{}", gres.count),
        None => format!("{prefix}{name}:{}", gres.count),
    }
}
