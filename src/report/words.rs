//! The words for amounts, times, states and jobs, so that every view says them alike.

use super::{Line, Tone};
use crate::{
    analysis::Analysis,
    capacity::{Capacity, Culprit, Lack, Scope, Tally},
    cluster::{Demand, NodeIndex, UnavailableReason},
    config::Theme,
    model::{Job, Mebibytes, Name, Node, NodeFlag, Resource, Snapshot, Time, TimeLimit, hostlist},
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

/// `2.5`, `3`, `120`: below 100 it has one decimal, unless that is 0.
pub fn decimal(value: f64) -> String {
    if value >= 100.0 {
        return format!("{value:.0}");
    }
    format!("{value:.1}").trim_end_matches(".0").into()
}

/// `45s`, `12m`, `5h59m`, `1d12h`, `23d`.
pub fn duration(seconds: i64) -> String {
    if seconds < 60 {
        return format!("{}s", seconds.max(0));
    }
    // Minutes and hours round to the nearest, or a running clock would never show a round figure.
    let minutes = (seconds + 30) / 60;
    if minutes < 60 {
        return format!("{minutes}m");
    }
    if minutes < 24 * 60 {
        return match minutes % 60 {
            0 => format!("{}h", minutes / 60),
            rest => format!("{}h{rest:02}m", minutes / 60),
        };
    }
    let hours = (minutes + 30) / 60;
    let days = hours / 24;
    if hours % 24 == 0 || days >= 10 {
        format!("{days}d")
    } else {
        format!("{days}d{}h", hours % 24)
    }
}

/// A job's time limit, or `?` where it is unknown.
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

/// `850 us`, `1.2 ms`, `3 s`.
pub fn microseconds(value: u64) -> String {
    match value {
        ..1000 => format!("{value} us"),
        1000..1_000_000 => format!("{} ms", decimal(value as f64 / 1e3)),
        _ => format!("{} s", decimal(value as f64 / 1e6)),
    }
}

/// A plain count, or for memory a figure such as `1.5T`.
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

/// The partition's name, or `whole cluster`.
pub fn scope_name(scope: &Scope) -> &str {
    scope.name.as_deref().unwrap_or(WHOLE_CLUSTER)
}

/// A hostlist of `nodes`. Where it would run long, it names the first ones and counts the rest.
pub fn node_list(analysis: &Analysis, nodes: &[NodeIndex]) -> String {
    const LONGEST: usize = 48;
    let fold_first = |count: usize| {
        let names = nodes[..count]
            .iter()
            .map(|&node| analysis.node(node).name.as_str());
        hostlist::fold(names)
    };
    let mut shown = nodes.len();
    let mut list = fold_first(shown);
    while list.len() > LONGEST && shown > 1 {
        shown /= 2;
        list = fold_first(shown);
    }
    if shown < nodes.len() {
        list.push_str(&format!(" and {} more", nodes.len() - shown));
    }
    list
}

/// `drained`, `in maintenance`.
pub fn unavailable_reason(reason: UnavailableReason) -> &'static str {
    match reason {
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
pub fn why_closed(node: &Node, reason: UnavailableReason) -> String {
    let detail = match reason {
        UnavailableReason::UnknownState => Some(node.state.text()),
        UnavailableReason::HeldForUser => node.owner.as_deref().or(node.mcs_label.as_deref()),
        _ => node.reason.as_deref(),
    };
    let reason = unavailable_reason(reason);
    match detail {
        Some(detail) => format!("{reason}: {detail}"),
        None => reason.into(),
    }
}

/// What an open node's bars do not show: `asleep`, `booting`, `planned`, or a flag of a newer Slurm.
pub fn node_mark(node: &Node) -> Option<String> {
    let marks = [
        (NodeFlag::PoweredDown, "asleep"),
        (NodeFlag::PoweringUp, "booting"),
        (NodeFlag::Planned, "planned"),
    ];
    for (flag, mark) in marks {
        if node.state.has(flag) {
            return Some(mark.into());
        }
    }
    node.state.unknown_flag().map(str::to_lowercase)
}

/// The remark at the end of a node's row.
pub fn node_note(node: &Node, capacity: &Capacity) -> Line {
    if let Some(reason) = capacity.closed {
        return Line::of(why_closed(node, reason), Tone::Unavailable);
    }
    let mut notes = Vec::new();
    if let Some(lacking) = capacity.gpus_lack {
        let gpus = count(capacity.gpu.stranded, "GPU");
        notes.push(Line::of(
            format!("{gpus} stranded: no {}", lack(lacking)),
            Tone::Stranded,
        ));
    }
    if capacity.gpu.use_unknown() > 0 {
        notes.push(Line::of("GPU use unknown", Tone::Warn));
    }
    if let Some(mark) = node_mark(node) {
        notes.push(Line::of(mark, Tone::Dim));
    }
    Line::join(notes, ", ")
}

/// A node's name in the tone of its state.
pub fn node_name(node: &Node, capacity: &Capacity) -> Line {
    let tone = if capacity.closed.is_some() {
        Tone::ClosedNode
    } else if capacity.cpu.used == 0 {
        Tone::IdleNode
    } else if capacity.cpu.open() == 0 {
        Tone::AllocatedNode
    } else {
        Tone::MixedNode
    };
    Line::of(&node.name, tone)
}

/// The name of a GPU model, or `untyped`.
pub fn model(model: Option<&Name>) -> &str {
    model.map_or("untyped", Name::as_str)
}

/// The models of a node's GPUs, joined by `+`. Its MIG profiles together are `slices`.
pub fn models(node: &Node) -> String {
    let mut names = Vec::new();
    for model in node.gpus().filter_map(|gres| gres.model.as_deref()) {
        let name = if is_slice(model) { "slices" } else { model };
        if !names.contains(&name) {
            names.push(name);
        }
    }
    names.join("+")
}

/// `CPUs` or `memory`.
pub fn lack(lack: Lack) -> &'static str {
    if lack == Lack::Cpu { "CPUs" } else { "memory" }
}

/// `136 GPUs, 224 CPUs, 2.2T`.
pub fn demand(demand: Demand) -> String {
    let mut parts = Vec::new();
    if demand.gpus > 0 {
        parts.push(count(demand.gpus, "GPU"));
    }
    parts.push(count(demand.cpus, "CPU"));
    if demand.memory > Mebibytes::ZERO {
        parts.push(demand.memory.to_string());
    }
    parts.join(", ")
}

/// The job's label, or for the waiting tasks of an array `12_[0-19]` or `12_[20 tasks]`.
pub fn job_id(job: &Job) -> String {
    match &job.array {
        Some(array) if array.count > 1 && array.indexes_without_throttle().len() > 9 => {
            format!("{}_[{} tasks]", array.job_id, array.count)
        }
        Some(array) if array.count > 1 => {
            format!("{}_[{}]", array.job_id, array.indexes_without_throttle())
        }
        _ => job.label().into(),
    }
}

/// `4 h100`, `16 GPUs on 2 nodes` or `48 CPUs`; for a job that waits for whole nodes, `2 nodes`.
pub fn job_size(job: &Job) -> String {
    let is_in_nodes = job.exclusive && job.is_pending();
    match job.node_count {
        nodes @ 2.. if !is_in_nodes => format!("{} on {nodes} nodes", job_amount(job)),
        _ => job_amount(job),
    }
}

/// The same without the number of nodes.
pub fn job_amount(job: &Job) -> String {
    if job.exclusive && job.is_pending() {
        return count(job.node_count.into(), "node");
    }
    match job.gpus() {
        0 => count(job.cpus.into(), "CPU"),
        gpus => gpus_of(gpus, job.gpu_model()),
    }
}

/// Whether `model` is a MIG profile, such as `1g.10gb` or `nvidia_a100_3g.20gb`.
pub fn is_slice(model: &str) -> bool {
    let Some((before, after)) = model.split_once("g.") else {
        return false;
    };
    let is_digit = |letter: char| letter.is_ascii_digit();
    before.ends_with(is_digit) && after.trim_start_matches(is_digit).starts_with("gb")
}

/// `8 a100`, `3 slices of 1g.10gb`, or without a model `8 GPUs`.
pub fn gpus_of(number: u64, model: Option<&Name>) -> String {
    match model {
        Some(model) if is_slice(model) => format!("{} of {model}", count(number, "slice")),
        Some(model) => format!("{number} {model}"),
        None => count(number, "GPU"),
    }
}

/// `a100`, or `1g.10gb slices`.
pub fn model_in_plural(name: Option<&Name>) -> String {
    match name {
        Some(name) if is_slice(name) => format!("{name} slices"),
        _ => model(name).into(),
    }
}

/// `in 4h`, or `soon` for a start that is due.
pub fn start(snapshot: &Snapshot, time: Time) -> String {
    match time.since(snapshot.taken) {
        ..=0 => "soon".into(),
        seconds => format!("in {}", duration(seconds)),
    }
}

/// `planned in 4h`. A start is "planned" if it rests on jobs using their whole time limits, whether
/// Slurm or slurmfrag has worked it out, and "likely" if it is forecast from past jobs.
pub fn planned_start(snapshot: &Snapshot, time: Time) -> String {
    format!("planned {}", start(snapshot, time))
}

/// `phrase` with a capital and a full stop.
pub fn sentence(phrase: &str) -> String {
    let mut letters = phrase.chars();
    let first = letters.next().into_iter().flat_map(char::to_uppercase);
    first.chain(letters).chain(['.']).collect()
}

/// `you` in the viewer's own tone, else the user's name.
pub fn owner(snapshot: &Snapshot, job: &Job) -> Line {
    if snapshot.is_mine(job) {
        Line::of("you", Tone::Mine)
    } else {
        Line::from(&job.user)
    }
}

/// `figure`, after a `≈` if it is an amount that Slurm does not report. No time gets this mark.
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

/// `Job 2 (bin) strands 5 GPUs for up to 12h, by holding the memory that they need.`
pub fn culprit(analysis: &Analysis, culprit: &Culprit) -> Line {
    let job = analysis.job(culprit.job);
    let gpus = stranded_gpus(culprit.gpus, culprit.estimated);
    let (noun, they_need) = if gpus == "1" {
        ("GPU", "it needs")
    } else {
        ("GPUs", "they need")
    };
    let mut line = Line::from(format!("Job {} (", job.label()))
        .then(owner(analysis.snapshot(), job))
        .plain(") ")
        .with(format!("strands {gpus} {noun}"), Tone::Stranded);
    if let Some(end) = analysis.cluster.latest_end(job) {
        line = line.plain(format!(
            " for up to {}",
            duration(end.since(analysis.cluster.now()))
        ));
    }
    line.plain(format!(
        ", by holding the {} that {they_need}.",
        lack(culprit.cause)
    ))
}

/// What a culprit should ask for the next time.
pub fn remedy(culprit: &Culprit) -> Line {
    if culprit.proportional.is_none() {
        return "It has no GPU, and belongs on a node without GPUs.".into();
    }
    Line::from("With ")
        .with(proportional(culprit), Tone::Strong)
        .plain(" per node it would hold only its GPUs' share.")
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
        assert_eq!(super::job_size(&job), "2 CPUs on 2 nodes");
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
