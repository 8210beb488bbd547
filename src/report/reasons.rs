//! Slurm's reasons for waiting, in plain words.

use super::words;
use crate::{
    analysis::{
        Analysis,
        why::{Cause, planned_start},
    },
    cluster::JobIndex,
    model::Job,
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
    ("PartitionConfig", "asks for more than the partition has"),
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

/// The reasons such as `QOSMaxGRESPerUser` and `AssocGrpCPUMinutesLimit`.
fn limit(code: &str) -> Option<String> {
    let whose = [("QOS", "QOS's"), ("Assoc", "account's"), ("Max", "QOS's")]
        .into_iter()
        .find(|(prefix, _)| code.starts_with(prefix))?
        .1;
    let subject = code.split("Per").next().unwrap_or(code);
    let what = LIMITED
        .iter()
        .find(|(word, _)| subject.contains(word))
        .map_or("resources", |(_, what)| what);
    let what = if subject.contains("Minutes") || subject.contains("Mins") {
        format!("the time of {what}")
    } else {
        what.into()
    };
    let per = ["User", "Job", "Node", "Account"]
        .into_iter()
        .find(|per| code.contains(&format!("Per{per}")));
    let per = per
        .map(|per| format!(" per {}", per.to_lowercase()))
        .unwrap_or_default();
    Some(
        match subject.contains("Min") && !subject.contains("Max") && !subject.contains("Grp") {
            true => format!("below the {whose} minimum of {what}"),
            false => format!("at the {whose} limit on {what}{per}"),
        },
    )
}

/// A reason that is new to us is given as Slurm has it.
pub fn plain(job: &Job) -> String {
    let (code, raw) = (job.reason_code(), job.reason.as_deref().unwrap_or_default());
    match (code, &job.dependency) {
        ("Dependency", Some(dependency)) => {
            format!(
                "waits for another job ({})",
                dependency.replace("(unfulfilled)", "")
            )
        }
        ("ReqNodeNotAvail", _) if raw.contains("maintenance") => {
            "would run into a maintenance".into()
        }
        ("ReqNodeNotAvail", _) => match raw
            .split_once("UnavailableNodes:")
            .filter(|(_, nodes)| !nodes.is_empty())
        {
            Some((_, nodes)) => format!("needs nodes that are unavailable ({nodes})"),
            None => "needs nodes that are unavailable or reserved".into(),
        },
        _ => PLAIN
            .iter()
            .find(|(known, _)| *known == code)
            .map(|(_, words)| (*words).into())
            .or_else(|| limit(code))
            .unwrap_or_else(|| raw.into()),
    }
}

/// The reason and Slurm's forecast, for a row of the queue.
pub fn with_forecast(analysis: &Analysis, index: JobIndex) -> String {
    let job = analysis.job(index);
    let plain = match job.reason_code() {
        "Resources" => "next in line".into(),
        "Priority" => "behind other jobs".into(),
        _ => plain(job),
    };
    match job.start.and_then(|_| planned_start(analysis, index)) {
        Some((start, by_slurm)) => format!(
            "{plain}; {} {}",
            if by_slurm { "planned" } else { "estimated" },
            words::within(analysis.snapshot(), start)
        ),
        None => plain,
    }
}

/// `7 GPUs are usable, but no node has 6`, of the model that `job` asks for.
pub fn cause(cause: &Cause, job: &Job) -> String {
    let unit = match job.gpu_model() {
        _ if job.gpus() == 0 => "CPU".into(),
        Some(model) => format!("{model} GPU"),
        None => "GPU".into(),
    };
    let are_usable = |usable| {
        format!(
            "{} {} usable",
            words::count(usable, &unit),
            words::be(usable)
        )
    };
    let more_stranded = |stranded| {
        if stranded > 0 {
            format!(" ({stranded} more {} stranded)", words::be(stranded))
        } else {
            String::new()
        }
    };
    match *cause {
        Cause::Room => "there is room for it, but the scheduler has not given it its turn".into(),
        Cause::Reservation {
            ref name,
            ref node,
            in_seconds,
        } => format!(
            "there is room for it, but reservation {name} takes {node} in {}, before its time limit is over",
            words::duration(in_seconds)
        ),
        Cause::Shortage {
            usable,
            stranded,
            needs,
        }
        | Cause::Fragmentation {
            usable,
            stranded,
            needs,
            ..
        } if (1..needs).contains(&usable) => {
            format!(
                "it needs {needs}, and only {}{}",
                are_usable(usable),
                more_stranded(stranded)
            )
        }
        Cause::Shortage { stranded, .. }
        | Cause::Fragmentation {
            usable: 0,
            stranded,
            ..
        } => match stranded {
            0 => format!("no {unit} is usable"),
            _ => format!(
                "no {unit} is usable; {stranded} {} stranded",
                words::be(stranded)
            ),
        },
        Cause::Fragmentation {
            nodes_with_room,
            needs_nodes,
            ..
        } if job.exclusive => match nodes_with_room {
            0 => "it takes whole nodes, and none that suits it is empty".into(),
            some => {
                format!(
                    "it takes {needs_nodes} whole nodes, and only {some} that would do {} empty",
                    words::be(some)
                )
            }
        },
        Cause::Fragmentation {
            usable,
            stranded,
            nodes_with_room,
            needs_nodes,
            needs_per_node,
            counts_suffice,
            ..
        } => {
            let nodes = match nodes_with_room {
                0 => "no node has".into(),
                1 => format!("only 1 of the {needs_nodes} nodes it needs has"),
                some => format!("only {some} of the {needs_nodes} nodes it needs have"),
            };
            let beside = if counts_suffice {
                " with the rest of what it asks for"
            } else {
                ""
            };
            format!(
                "{}, but {nodes} {needs_per_node}{beside}{}",
                are_usable(usable),
                more_stranded(stranded)
            )
        }
    }
}

/// `no node has 6 usable GPUs`: the cause in some 30 characters, for a row of the queue.
pub fn cause_in_brief(cause: &Cause, job: &Job) -> String {
    let unit = if job.gpus() == 0 { "CPU" } else { "GPU" };
    match *cause {
        Cause::Room => "has room, waits its turn".into(),
        Cause::Reservation { .. } => "would run into a reservation".into(),
        Cause::Shortage { usable, needs, .. } => format!("needs {needs}, {usable} usable"),
        Cause::Fragmentation { usable, needs, .. } if usable < needs => {
            format!("needs {needs}, {usable} usable")
        }
        Cause::Fragmentation {
            nodes_with_room: 0, ..
        } if job.exclusive => "no empty node suits it".into(),
        Cause::Fragmentation {
            nodes_with_room: 0,
            counts_suffice: false,
            needs_per_node,
            ..
        } => {
            format!(
                "no node has {}",
                words::count(needs_per_node, &format!("usable {unit}"))
            )
        }
        Cause::Fragmentation {
            nodes_with_room: 0, ..
        } => "no node has room for it".into(),
        Cause::Fragmentation {
            nodes_with_room,
            needs_nodes,
            ..
        } => {
            format!("room on {nodes_with_room} of {needs_nodes} nodes")
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cause_in_brief_tells_too_few_from_too_scattered() {
        let in_pieces = |needs_nodes, needs_per_node, nodes_with_room| Cause::Fragmentation {
            usable: 100,
            stranded: 50,
            needs: needs_nodes * needs_per_node,
            nodes_with_room,
            needs_nodes,
            needs_per_node,
            counts_suffice: false,
        };
        for (cause, words) in [
            (in_pieces(1, 64, 0), "no node has 64 usable CPUs"),
            (in_pieces(3, 32, 2), "room on 2 of 3 nodes"),
            (in_pieces(2, 64, 0), "needs 128, 100 usable"),
            (
                Cause::Shortage {
                    usable: 10,
                    stranded: 0,
                    needs: 16,
                },
                "needs 16, 10 usable",
            ),
        ] {
            assert_eq!(cause_in_brief(&cause, &Job::default()), words);
        }
    }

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
