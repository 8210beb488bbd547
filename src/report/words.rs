//! The words for amounts, times, states and jobs, so that every view says them alike.

use super::{Line, Tone};
use crate::{
    analysis::Analysis,
    capacity::{Capacity, Culprit, Lack, Scope, Tally},
    cluster::{Demand, NodeIndex, UnavailableReason},
    config::Theme,
    model::{Job, Mebibytes, Node, NodeFlag, Resource, Snapshot, Time, TimeLimit, hostlist},
};

pub const WHOLE_CLUSTER: &str = "whole cluster";

/// `1 GPU`, `2 GPUs`.
pub fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `is` or `are`.
pub fn be(number: u64) -> &'static str {
    if number == 1 { "is" } else { "are" }
}

/// With a decimal only where it has one.
pub fn decimal(value: f64) -> String {
    let text = format!("{value:.*}", usize::from(value < 100.0));
    text.trim_end_matches(".0").into()
}

/// `45s`, `12m`, `5h59m`, `1d12h`.
pub fn duration(seconds: i64) -> String {
    let seconds = seconds.max(0);
    // A running clock would otherwise never show a round figure.
    let minutes = (seconds + 30) / 60;
    let two = |large: i64, unit, small: i64, small_unit| match small {
        _ if small == 0 || large >= 10 && unit == 'd' => format!("{large}{unit}"),
        _ => format!("{large}{unit}{small:02}{small_unit}").replace("d0", "d"),
    };
    match minutes {
        _ if seconds < 60 => format!("{seconds}s"),
        ..60 => format!("{minutes}m"),
        60..1440 => two(minutes / 60, 'h', minutes % 60, 'm'),
        _ => two((minutes + 30) / 1440, 'd', (minutes + 30) % 1440 / 60, 'h'),
    }
}

pub fn limit(limit: Option<TimeLimit>) -> String {
    match limit {
        Some(TimeLimit::Minutes(minutes)) => duration(i64::from(minutes) * 60),
        Some(TimeLimit::Unlimited) => "no limit".into(),
        None => "?".into(),
    }
}

/// `in 6h`, or `now`.
pub fn within(snapshot: &Snapshot, time: Time) -> String {
    match time.since(snapshot.taken) {
        ..=0 => "now".into(),
        seconds => format!("in {}", duration(seconds)),
    }
}

/// `in 6h (Fri 25 Dec 09:03)`.
pub fn when(snapshot: &Snapshot, time: Time) -> String {
    format!(
        "{} ({})",
        within(snapshot, time),
        snapshot.zone.format(time, "%a %-d %b %H:%M")
    )
}

pub fn microseconds(value: u64) -> String {
    match value {
        ..1000 => format!("{value} us"),
        1000..1_000_000 => format!("{} ms", decimal(value as f64 / 1e3)),
        _ => format!("{} s", decimal(value as f64 / 1e6)),
    }
}

pub fn amount(resource: Resource, value: u64) -> String {
    if resource == Resource::Memory {
        Mebibytes(value).to_string()
    } else {
        value.to_string()
    }
}

/// The noun for one of `resource`.
pub fn unit(resource: Resource) -> &'static str {
    if resource == Resource::Gpu {
        "GPU"
    } else {
        "CPU"
    }
}

/// The heading of a resource's bars.
pub fn resource_name(
    analysis: &Analysis,
    scope: &Scope,
    resource: Resource,
    theme: &Theme,
) -> String {
    let rules = &analysis.snapshot().rules;
    let usual = match resource {
        Resource::Gpu | Resource::Cpu => unit(resource),
        Resource::Memory => "Memory",
        Resource::Extra(index) => &rules.extras[index],
    };
    theme
        .of(resource, scope.name.as_deref(), rules)
        .display_name
        .as_deref()
        .unwrap_or(usual)
        .into()
}

/// The resources of `scope` in the order that the user wants them.
pub fn resources(analysis: &Analysis, scope: &Scope, theme: &Theme) -> Vec<Resource> {
    let mut resources = scope.resources();
    theme.put_leading_first(
        &mut resources,
        scope.name.as_deref(),
        &analysis.snapshot().rules,
    );
    resources
}

/// A `count` out of `tally`: `7`, or `7+` while part of the tally is unknown, or `?` while all is.
pub fn known_part(count: u64, tally: Tally) -> String {
    if tally.is_all_unknown() {
        "?".into()
    } else if tally.unknown > 0 {
        format!("{count}+")
    } else {
        count.to_string()
    }
}

pub fn scope_name(scope: &Scope) -> &str {
    scope.name.as_deref().unwrap_or(WHOLE_CLUSTER)
}

/// A hostlist of `nodes`, which ends in a count where it would run long.
pub fn node_list(analysis: &Analysis, nodes: &[NodeIndex]) -> String {
    let fold = |nodes: &[NodeIndex]| {
        hostlist::fold(nodes.iter().map(|&node| analysis.node(node).name.as_str()))
    };
    let mut shown = nodes.len();
    loop {
        match fold(&nodes[..shown]) {
            list if list.len() > 48 && shown > 1 => shown /= 2,
            list if shown < nodes.len() => {
                return format!("{list} and {} more", nodes.len() - shown);
            }
            list => return list,
        }
    }
}

pub fn closure(cause: UnavailableReason) -> &'static str {
    match cause {
        UnavailableReason::Down => "down",
        UnavailableReason::Drained => "drained",
        UnavailableReason::Draining => "draining",
        UnavailableReason::Failing => "failing",
        UnavailableReason::Invalid => "invalid registration",
        UnavailableReason::NotResponding => "not responding",
        UnavailableReason::Future => "not in service yet",
        UnavailableReason::UnknownState => "in an unknown state",
        UnavailableReason::PoweringDown => "powering down",
        UnavailableReason::Rebooting => "rebooting",
        UnavailableReason::Blocked => "blocked by another job's topology",
        UnavailableReason::Maintenance => "in maintenance",
        UnavailableReason::Reserved => "reserved",
        UnavailableReason::HeldForUser => "held for one user",
        UnavailableReason::Completing => "completing a job",
        UnavailableReason::PartitionNotUp => "partition not up",
        UnavailableReason::NoPartition => "in no partition",
    }
}

/// `drained: GPU 3 fell off the bus`.
pub fn why_closed(node: &Node, cause: UnavailableReason) -> String {
    let detail = match cause {
        UnavailableReason::UnknownState => Some(node.state.text()),
        UnavailableReason::HeldForUser => node.owner.as_deref().or(node.mcs_label.as_deref()),
        _ => node.reason.as_deref(),
    };
    detail.map_or_else(
        || closure(cause).into(),
        |detail| format!("{}: {detail}", closure(cause)),
    )
}

/// What an open node's bars do not show: `asleep`, `booting`, `planned`, or a flag new to us.
pub fn node_mark(node: &Node) -> Option<String> {
    let marks = [
        (NodeFlag::PoweredDown, "asleep"),
        (NodeFlag::PoweringUp, "booting"),
        (NodeFlag::Planned, "planned"),
    ];
    let known = marks
        .into_iter()
        .find(|(flag, _)| node.state.has(*flag))
        .map(|(_, mark)| mark.to_owned());
    known.or_else(|| node.state.unknown_flag().map(str::to_lowercase))
}

/// The remark at the end of a node's row.
pub fn node_note(node: &Node, capacity: &Capacity) -> Line {
    let stranded = capacity.gpus_lack.map(|lacks| {
        Line::of(
            format!(
                "{} stranded: no {}",
                count(capacity.gpu.stranded, "GPU"),
                lack(lacks)
            ),
            Tone::Stranded,
        )
    });
    let unknown = (capacity.gpu.unknown > 0).then(|| Line::of("GPU use unknown", Tone::Warn));
    match capacity.closed {
        Some(cause) => Line::of(why_closed(node, cause), Tone::Unavailable),
        None => Line::join(
            stranded
                .into_iter()
                .chain(unknown)
                .chain(node_mark(node).map(|mark| Line::of(mark, Tone::Dim))),
            ", ",
        ),
    }
}

pub fn node_name(node: &Node, capacity: &Capacity) -> Line {
    let tone = match capacity.cpu {
        _ if capacity.closed.is_some() => Tone::ClosedNode,
        cpu if cpu.used == 0 => Tone::IdleNode,
        cpu if cpu.open() == 0 => Tone::AllocatedNode,
        _ => Tone::MixedNode,
    };
    Line::of(&node.name, tone)
}

pub fn model(model: Option<&crate::model::Name>) -> &str {
    model.map_or("untyped", |model| model)
}

/// The models of a node's GPUs, joined by `+`.
pub fn models(node: &Node) -> String {
    node.gpus()
        .filter_map(|gres| gres.model.as_deref())
        .collect::<Vec<_>>()
        .join("+")
}

pub fn lack(lack: Lack) -> &'static str {
    if lack == Lack::Cpu { "CPUs" } else { "memory" }
}

/// `136 GPUs, 224 CPUs, 2.2T`.
pub fn demand(demand: Demand) -> String {
    let gpus = (demand.gpus > 0).then(|| count(demand.gpus, "GPU"));
    let memory = (demand.memory > Mebibytes::ZERO).then(|| demand.memory.to_string());
    gpus.into_iter()
        .chain([count(demand.cpus, "CPU")])
        .chain(memory)
        .collect::<Vec<_>>()
        .join(", ")
}

/// `12 ×20` for the folded tasks of an array, else the job's label.
pub fn job_id(job: &Job) -> String {
    if job.count() > 1 {
        format!("{} ×{}", job.label(), job.count())
    } else {
        job.label().into()
    }
}

/// `2 × 8 GPU`, `4 h100`, `48 CPU`; for a job that waits for whole nodes, `2 nodes`.
pub fn job_size(job: &Job) -> String {
    if job.exclusive && job.is_pending() {
        return count(job.node_count.into(), "node");
    }
    let (total, noun) = match job.gpus() {
        0 => (job.cpus.into(), "CPU"),
        gpus => (gpus, job.gpu_model().map_or("GPU", |model| model)),
    };
    match u64::from(job.node_count) {
        nodes @ 2.. if total.is_multiple_of(nodes) => format!("{nodes} × {} {noun}", total / nodes),
        _ => format!("{total} {noun}"),
    }
}

/// `you` in the viewer's own tone, else the user's name.
pub fn owner(snapshot: &Snapshot, job: &Job) -> Line {
    if snapshot.is_mine(job) {
        Line::of("you", Tone::Accent)
    } else {
        Line::from(&job.user)
    }
}

/// `figure`, after a `≈` if it is an estimate.
pub fn marked(figure: impl std::fmt::Display, estimated: bool) -> String {
    format!("{}{figure}", if estimated { "≈" } else { "" })
}

/// `5`, or `≈2.5` for an estimate.
pub fn stranded_gpus(gpus: f64, estimated: bool) -> String {
    marked(decimal(gpus), estimated)
}

/// What a culprit would ask for on each node, were it to take only its GPUs' share.
pub fn proportional(culprit: &Culprit) -> String {
    match (culprit.proportional, culprit.cause) {
        (Some(share), Lack::Cpu) => count(share.cpus, "CPU"),
        (Some(share), Lack::Memory) => format!("--mem={}", share.memory.exact()),
        (None, _) => "a node without GPUs".into(),
    }
}

/// `job 2 (bin) strands 5 GPUs by memory for up to 12h`.
pub fn culprit(analysis: &Analysis, culprit: &Culprit) -> Line {
    let job = analysis.job(culprit.job);
    let gpus = stranded_gpus(culprit.gpus, culprit.estimated);
    let until = job.end().map(|end| {
        format!(
            " for up to {}",
            duration(end.since(analysis.snapshot().taken))
        )
    });
    Line::from(format!("job {} (", job.label()))
        .then(owner(analysis.snapshot(), job))
        .plain(") strands ")
        .with(
            format!("{gpus} GPU{}", if gpus == "1" { "" } else { "s" }),
            Tone::Stranded,
        )
        .plain(format!(
            " by {}{}",
            if culprit.cause == Lack::Cpu {
                "CPU"
            } else {
                "memory"
            },
            until.unwrap_or_default()
        ))
}

#[cfg(test)]
mod tests {
    use crate::model::{Job, JobState};

    #[test]
    fn a_waiting_exclusive_job_is_sized_in_nodes() {
        let job = Job {
            state: JobState("PENDING".into()),
            node_count: 2,
            cpus: 2,
            ..Job::default()
        };
        assert_eq!(super::job_size(&job), "2 × 1 CPU");
        assert_eq!(
            super::job_size(&Job {
                exclusive: true,
                ..job
            }),
            "2 nodes"
        );
    }

    #[test]
    fn durations_keep_two_units() {
        let shown = [
            5, 89, 3599, 21_590, 21_000, 129_600, 93_600, 86_399, 2_000_000,
        ]
        .map(super::duration);
        assert_eq!(
            shown,
            [
                "5s", "1m", "1h", "6h", "5h50m", "1d12h", "1d2h", "1d", "23d"
            ]
        );
    }
}
