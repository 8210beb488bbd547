//! The demo's policy with its use, as `scontrol -o` and `sshare` print it.

use std::collections::BTreeSet;

use super::rules::{ACCOUNTS, Account, Limits, QOS, Qos, count, gpus};
use crate::demo::job::{Job, LICENSE, LICENSES, TRES};

/// What some jobs count for.
#[derive(Default)]
struct Use {
    running: u32,
    submitted: u32,
    tres: [u32; TRES.len()],
}

impl Use {
    fn of<'a>(jobs: impl Iterator<Item = &'a Job>) -> Self {
        let mut used = Self::default();
        let mut nodes = BTreeSet::new();
        for job in jobs {
            used.submitted += job.task_count();
            if job.is_running() {
                used.running += 1;
                nodes.extend(job.group.iter().flat_map(|group| &group.names));
                for (total, amount) in used.tres.iter_mut().zip(job.tres()) {
                    *total += amount;
                }
            }
        }
        // Jobs that share a node count it once.
        let [_, _, node_count, _, _] = &mut used.tres;
        *node_count = nodes.len() as u32;
        used
    }

    fn tres(&self, most_gpus: Option<u32>) -> String {
        let mut entries = Vec::new();
        for (name, used) in TRES.into_iter().zip(self.tres) {
            let limit = if name == "gres/gpu" { most_gpus } else { None };
            entries.push(format!("{name}={}", gauge(limit, used)));
        }
        entries.join(",")
    }

    fn group_fields(&self, most_gpus: Option<u32>) -> String {
        let tres = self.tres(most_gpus);
        format!(
            "GrpJobs=N({}) GrpSubmitJobs=N({}) GrpTRES={tres}",
            self.running, self.submitted
        )
    }
}

fn gauge(limit: Option<u32>, used: u32) -> String {
    match limit {
        Some(limit) => format!("{limit}({used})"),
        None => format!("N({used})"),
    }
}

fn per_job_fields(limits: Limits) -> String {
    let minutes = count(limits.minutes_per_job);
    format!(
        "MaxWallPJ={minutes} MaxTRESPJ={} MaxTRESPN= MaxTRESMinsPJ=",
        gpus(limits.gpus_per_job)
    )
}

/// `scontrol -o show assoc_mgr`, with only the fields that matter here.
pub fn usage(queue: &[Job]) -> String {
    let mut text = String::from("Current Association Manager state\nAssociation Records\n");
    for account in &ACCOUNTS {
        text += &associations(account, queue);
    }
    text += "QOS Records\n";
    for qos in &QOS {
        text += &qos_record(qos, queue);
    }
    text
}

fn associations(account: &Account, queue: &[Job]) -> String {
    let name = account.name;
    let limits = account.limits;
    let per_job = per_job_fields(limits);
    let used = Use::of(queue.iter().filter(|job| account.contains(job.account())));
    let mut text = format!(
        "ClusterName=demo Account={name} UserName= ParentAccount={} {} MaxJobs={} {per_job}\n",
        account.parent,
        used.group_fields(limits.group_gpus),
        gauge(limits.jobs_per_user, used.running),
    );
    for (user, _) in account.users {
        let used = Use::of(
            queue
                .iter()
                .filter(|job| job.user == *user && job.account() == name),
        );
        text += &format!(
            "ClusterName=demo Account={name} UserName={user} DefAssoc={} {} MaxJobs={} {per_job}\n",
            if account.is_default_of(user) {
                "Yes"
            } else {
                "No"
            },
            used.group_fields(None),
            gauge(limits.jobs_per_user, used.running),
        );
    }
    text
}

fn qos_record(qos: &Qos, queue: &[Job]) -> String {
    let jobs = || queue.iter().filter(|job| job.qos() == qos.name);
    let mut text = format!(
        "QOS={} {} {} PreemptMode=OFF Priority={} Account Limits=",
        qos.name,
        Use::of(jobs()).group_fields(qos.limits.group_gpus),
        per_job_fields(qos.limits),
        qos.priority,
    );
    for account in jobs().map(Job::account).collect::<BTreeSet<_>>() {
        let used = Use::of(jobs().filter(|job| job.account() == account));
        text += &format!(
            " {account}={{MaxJobsPA=N({}) MaxSubmitJobsPA=N({}) MaxTRESPA={}}}",
            used.running,
            used.submitted,
            used.tres(None),
        );
    }
    text += " User Limits=";
    let users: BTreeSet<&str> = jobs().map(|job| job.user).collect();
    for (user, uid) in users.into_iter().zip(1000..) {
        let used = Use::of(jobs().filter(|job| job.user == user));
        text += &format!(
            " {user}({uid})={{MaxJobsPU={} MaxSubmitJobsPU=N({}) MaxTRESPU={}}}",
            gauge(qos.limits.jobs_per_user, used.running),
            used.submitted,
            used.tres(qos.limits.gpus_per_user),
        );
    }
    text + "\n"
}

pub fn shares() -> String {
    let mut text = String::new();
    for account in &ACCOUNTS {
        for (user, factor) in account.users {
            text += &format!("{}|{user}||{factor:.6}\n", account.name);
        }
    }
    text
}

pub fn licenses(running: &[Job]) -> String {
    let used: u32 = running.iter().map(Job::licenses).sum();
    let free = LICENSES.saturating_sub(used);
    format!("LicenseName={LICENSE} Total={LICENSES} Used={used} Free={free} Reserved=0 Remote=no\n")
}
