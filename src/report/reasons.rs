//! Slurm's reasons for waiting, in plain words.

use super::words;
use crate::{
    analysis::{Analysis, why::planned_start},
    cluster::JobIndex,
    model::{Job, reason},
};

const PLAIN: [(&str, &str); 33] = [
    (
        "AccountNotAllowed",
        "its account may not use this partition",
    ),
    ("AccountingPolicy", "an accounting limit holds it back"),
    ("BadConstraints", "no node can meet its constraints"),
    ("BeginTime", "waits for its begin time"),
    ("Cleaning", "is being requeued"),
    (
        "Constraints",
        "no node that meets its constraints is available",
    ),
    ("DeadLine", "cannot meet its deadline"),
    ("Dependency", "waits for another job"),
    (
        "DependencyNeverSatisfied",
        "will never start: a job it depends on failed",
    ),
    ("InvalidAccount", "its account is not valid"),
    ("InvalidQOS", "its QOS is not valid"),
    (
        "JobArrayTaskLimit",
        "its array already runs as many tasks as it may",
    ),
    ("JobHeldAdmin", "held by an administrator"),
    ("JobHeldUser", "held by its owner"),
    ("JobHoldMaxRequeue", "held after too many requeues"),
    ("Licenses", "waits for a license"),
    (
        "MaxMemPerLimit",
        "asks for more memory than the partition allows",
    ),
    ("NodeDown", "a node it needs is down"),
    (
        "NodesNotAvailable",
        "its nodes are down, drained or kept for other partitions",
    ),
    ("None", "not yet looked at by the scheduler"),
    (
        "PartitionConfig",
        "asks for more than the partition has, or its account or QOS may not use the partition",
    ),
    ("PartitionDown", "its partition is down"),
    ("PartitionInactive", "its partition is inactive"),
    (
        "PartitionNodeLimit",
        "its node count is outside the partition's limits",
    ),
    (
        "PartitionTimeLimit",
        "its time limit is over the partition's",
    ),
    ("Priority", "behind jobs of higher priority"),
    ("Prolog", "its prolog is running"),
    ("QOSNotAllowed", "its QOS may not use this partition"),
    (
        "QOSUsageThreshold",
        "its fair share is below the QOS's threshold",
    ),
    ("Reservation", "waits for its reservation"),
    ("ReservationDeleted", "its reservation was deleted"),
    ("Resources", "next in line, waits for resources"),
    ("SchedDefer", "not yet looked at by the scheduler"),
];

/// What a limit is on, by the word in its reason. Longer words come first.
const LIMITED: [(&str, &str); 11] = [
    ("Submit", "submitted jobs"),
    ("Billing", "billing"),
    ("Cpu", "CPUs"),
    ("CPU", "CPUs"),
    ("GRES", "GPUs or other GRES"),
    ("Mem", "memory"),
    ("Node", "nodes"),
    ("Wall", "run time"),
    ("License", "licenses"),
    ("Energy", "energy"),
    ("Jobs", "running jobs"),
];

/// The words for a reason that names a limit, such as `QOSMaxGRESPerUser` or `AssocGrpCPUMinutesLimit`.
fn limit(code: &str) -> Option<String> {
    let whose = if code.starts_with("Assoc") {
        "account's"
    } else if code.starts_with("QOS") || code.starts_with("Max") {
        "QOS's"
    } else {
        return None;
    };
    let (subject, per) = code.split_once("Per").unwrap_or((code, ""));
    let limited = LIMITED.iter().find(|(word, _)| subject.contains(word));
    let mut what = limited.map_or("resources", |(_, what)| what).to_owned();
    if subject.contains("Minutes") || subject.contains("Mins") {
        what = format!("the time of {what}");
    }
    if subject.contains("Min") && !subject.contains("Max") && !subject.contains("Grp") {
        return Some(format!("below the {whose} minimum of {what}"));
    }
    let mut words = format!("at the {whose} limit on {what}");
    if let Some(holder) = ["User", "Job", "Node", "Account"]
        .into_iter()
        .find(|holder| per.starts_with(holder))
    {
        words += &format!(" per {}", holder.to_lowercase());
    }
    Some(words)
}

/// The words for `ReqNodeNotAvail`, which Slurm follows with details.
fn nodes_not_available(reason: &str) -> String {
    if reason.contains("maintenance") {
        return "would run into a maintenance".into();
    }
    match reason.split_once("UnavailableNodes:") {
        Some((_, nodes)) if !nodes.is_empty() => {
            format!("needs nodes that are unavailable ({nodes})")
        }
        _ => "needs nodes that are unavailable or reserved".into(),
    }
}

/// Slurm's reason for `job` in plain words. A reason that is not known here is given as it is.
pub fn plain(job: &Job) -> String {
    let code = job.reason_code();
    let reason = job.reason.as_deref().unwrap_or_default();
    // A sentence of Slurm's says more than its code does.
    if reason::is_sentence(reason) && code != reason::NODES_NOT_AVAILABLE {
        return reason.into();
    }
    if code == "Dependency"
        && let Some(dependency) = &job.dependency
    {
        return format!(
            "waits for another job ({})",
            dependency.replace("(unfulfilled)", "")
        );
    }
    if code == "ReqNodeNotAvail" {
        return nodes_not_available(reason);
    }
    if let Some((_, words)) = PLAIN.iter().find(|(known, _)| *known == code) {
        return (*words).into();
    }
    limit(code).unwrap_or_else(|| reason.into())
}

/// The reason for a row of the queue, where the jobs ahead are in sight.
pub fn in_line(job: &Job) -> String {
    match job.reason_code() {
        "Resources" => "next in line".into(),
        "Priority" => "behind other jobs".into(),
        "JobArrayTaskLimit" => "the array is throttled".into(),
        _ => plain(job),
    }
}

/// The same, and the start where Slurm forecasts one.
pub fn with_forecast(analysis: &Analysis, index: JobIndex) -> String {
    let job = analysis.job(index);
    let reason = in_line(job);
    if job.start.is_none() {
        return reason;
    }
    let Some(start) = planned_start(analysis, index) else {
        return reason;
    };
    let start = words::planned_start(analysis.snapshot(), start.at);
    format!("{reason}; {start}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn limits_and_prose_become_plain_words() {
        for (reason, words) in [
            (
                "QOSMaxGRESPerUser",
                "at the QOS's limit on GPUs or other GRES per user",
            ),
            (
                "AssocGrpCPUMinutesLimit",
                "at the account's limit on the time of CPUs",
            ),
            (
                "QOSMinGRES",
                "below the QOS's minimum of GPUs or other GRES",
            ),
            ("QOSMaxCpuPerNode", "at the QOS's limit on CPUs per node"),
            (
                "ReqNodeNotAvail, Reserved for maintenance",
                "would run into a maintenance",
            ),
            (
                "ReqNodeNotAvail, UnavailableNodes:n[1-2]",
                "needs nodes that are unavailable (n[1-2])",
            ),
            ("Something new", "Something new"),
        ] {
            assert_eq!(
                plain(&Job {
                    reason: Some(reason.into()),
                    ..Job::default()
                }),
                words
            );
        }
    }
}
