//! The sentences that sum a partition up, and the warnings that go with any figures.

use super::{Line, Page, Tone, words};
use crate::{
    analysis::Analysis,
    capacity::{Basis, Ladder, Largest, Scope, Tally},
    model::{Access, LoggedQueue, Mebibytes, Origin, Query, Snapshot},
};

/// Fragmentation from this share on is highlighted.
const HIGH_FRAGMENTATION: f64 = 0.5;

/// `7 of 26 idle GPUs are usable`.
pub fn usable(scope: &Scope) -> Line {
    let tally = scope.tally(scope.main_resource());
    let unit = words::unit(scope.main_resource());
    if scope.nodes.is_empty() {
        return Line::of("no nodes", Tone::Dim);
    }
    if tally.is_all_unknown() {
        let all = words::count(tally.unknown, unit);
        return Line::of(format!("the use of all {all} is unknown"), Tone::Warn);
    }
    if tally.free() == 0 && tally.unknown == 0 {
        let sentence = format!("no {unit} is idle: all {} are in use", tally.total());
        return Line::of(sentence, Tone::Strong);
    }
    let idle = words::count(tally.free(), &format!("idle {unit}"));
    let verb = if tally.free() == 1 || tally.usable == 1 {
        "is"
    } else {
        "are"
    };
    let sentence = format!("{} of {idle} {verb} usable", tally.usable);
    let tone = if tally.usable > 0 {
        Tone::Good
    } else {
        Tone::Warn
    };
    if tally.unknown == 0 {
        return Line::of(sentence, tone);
    }
    let unknown = format!("; the use of {} is unknown", tally.unknown);
    Line::of(format!("at least {sentence}"), tone).with(unknown, Tone::Warn)
}

/// `jobs over a limit would take 6; the jobs that wait cannot use the other 7 now`. It is `None`
/// where no GPU is usable.
pub fn why_idle(scope: &Scope) -> Option<Line> {
    let usable = scope.gpu.usable;
    if usable == 0 {
        return None;
    }
    let Some(causes) = scope.idle_causes else {
        return Some(Line::of("unknown without the whole queue", Tone::Dim));
    };
    let mut parts = Vec::new();
    let mut unnamed = usable;
    let mut amount = |gpus: u64| {
        unnamed -= gpus;
        if gpus == usable {
            if usable == 1 { "it" } else { "them" }.to_owned()
        } else if unnamed == 0 {
            format!("the other {gpus}")
        } else {
            gpus.to_string()
        }
    };
    if causes.limits > 0 {
        let part = format!("jobs over a limit would take {}", amount(causes.limits));
        parts.push(Line::of(part, Tone::Stranded));
    }
    if causes.shape > 0 {
        parts.push(format!("the jobs that wait cannot use {} now", amount(causes.shape)).into());
    }
    if causes.no_demand > 0 {
        parts.push(format!("no job waits for {}", amount(causes.no_demand)).into());
    }
    Some(Line::join(parts, "; "))
}

/// `4 × h200`, or `in_full` also with the job's CPUs, memory and node. `among` is the GPUs that the
/// job was chosen from.
pub fn largest(
    analysis: &Analysis,
    largest: Option<&Largest>,
    among: Tally,
    in_full: bool,
) -> String {
    let is_lower_bound = among.unknown > 0;
    let Some(largest) = largest else {
        return if is_lower_bound { "?" } else { "none" }.into();
    };
    let mut parts = Vec::new();
    if largest.gpus > 0 {
        let at_least = if is_lower_bound { "at least " } else { "" };
        let gpus = match &largest.model {
            Some(model) => format!("{} × {model}", largest.gpus),
            None => words::count(largest.gpus, "GPU"),
        };
        parts.push(format!("{at_least}{gpus}"));
    }
    parts.push(words::count(largest.cpus, "CPU"));
    if !in_full {
        return parts.swap_remove(0);
    }
    let node = &analysis.node(largest.node).name;
    format!("{}, {} on {node}", parts.join(", "), largest.memory)
}

/// `7×1 3×2 1×4 0×8`: so many jobs of so many GPUs. `among` is the GPUs that they were counted in.
pub fn gpu_ladder(ladder: &Ladder, among: Tally) -> Line {
    let known = jobs_by_size(ladder.gpu_jobs, Ladder::GPU_SIZES);
    if among.unknown == 0 {
        known
    } else if ladder.gpu_jobs[0] == 0 {
        "?".into()
    } else {
        Line::from("at least ").then(known)
    }
}

/// How many jobs of each size fit: by GPUs, or by shares of a node where there are no GPUs.
pub fn ladder(scope: &Scope) -> Line {
    if scope.has_gpus() {
        gpu_ladder(&scope.ladder, scope.gpu)
    } else {
        jobs_by_size(scope.ladder.node_shares, ["1/4", "1/2", "whole"])
    }
}

fn jobs_by_size<const N: usize>(jobs: [u64; N], sizes: [impl std::fmt::Display; N]) -> Line {
    let mut entries = Vec::new();
    for (jobs, size) in jobs.into_iter().zip(sizes) {
        let tone = if jobs > 0 { Tone::Plain } else { Tone::Dim };
        entries.push(Line::of(format!("{jobs}×{size}"), tone));
    }
    Line::join(entries, " ")
}

/// `100%`, or `n/a` where there is no job or no idle capacity to measure it by.
pub fn fragmentation(scope: &Scope) -> Line {
    let Some(figure) = scope.fragmentation else {
        return Line::of(if scope.queue.is_none() { "?" } else { "n/a" }, Tone::Dim);
    };
    let tone = if figure.value >= HIGH_FRAGMENTATION {
        Tone::Stranded
    } else {
        Tone::Plain
    };
    Line::of(format!("{:.0}%", figure.value * 100.0), tone)
}

/// The words after the fragmentation figure that say what it means.
pub fn fragmentation_note(scope: &Scope) -> String {
    let unit = words::unit(scope.main_resource());
    match scope.fragmentation.map(|figure| figure.basis) {
        Some(Basis::Waiting) => format!(" of idle {unit}s are no use to the jobs that wait"),
        Some(Basis::Running) => format!(" of idle {unit}s are no use to jobs like those running"),
        None => String::new(),
    }
}

/// Why the viewer cannot simply submit to this partition.
pub fn restriction(analysis: &Analysis, scope: &Scope) -> Option<String> {
    let partition = analysis.partition_of(scope)?;
    if !partition.state.is_open() {
        return Some(format!("the partition is {}", partition.state.word()));
    }
    match partition.access(analysis.snapshot().viewer.as_ref()) {
        Access::Denied(who) => Some(format!("you may not submit here: {who}")),
        Access::Unsure(who) => Some(who.to_string()),
        Access::Open if partition.needs_reservation => Some("only with a reservation".into()),
        Access::Open => None,
    }
}

/// `5 running · 23 pending · waiting for 136 GPUs, 224 CPUs, 2.2T`.
pub fn queue(analysis: &Analysis, scope: &Scope) -> Line {
    let snapshot = analysis.snapshot();
    let mut parts = Vec::new();
    if snapshot.queue_is_partial {
        parts.push(Line::of("partial: only your jobs", Tone::Warn));
    }
    if let Some(queue) = &scope.queue {
        parts.extend(job_counts(queue.running_jobs, queue.pending_jobs));
        if queue.demand.jobs > 0 {
            parts.push(format!("waiting for {}", words::demand(queue.demand)).into());
        }
    } else if let Some(logged) = snapshot.logged_queue {
        parts.extend(job_counts(logged.running_jobs, logged.pending_jobs));
        if logged.cpus > 0 {
            parts.push(format!("waiting for {}", logged_demand(logged)).into());
        }
    } else {
        let cause = snapshot.missing(Query::Queue).unwrap_or_default();
        return Line::of("unknown", Tone::Warn).dim(format!(": {cause}"));
    }
    Line::join(parts, " · ")
}

fn job_counts(running: u64, pending: u64) -> [Line; 2] {
    [
        format!("{running} running").into(),
        format!("{pending} pending").into(),
    ]
}

fn logged_demand(logged: LoggedQueue) -> String {
    let gpus = match logged.gpus {
        Some(gpus) => words::count(gpus, "GPU"),
        None => "? GPUs".into(),
    };
    let memory = Mebibytes::from_gib(logged.memory_gb);
    format!("{gpus}, {} CPUs, {memory}", logged.cpus)
}

/// The label that goes with every figure of the simulated cluster.
pub fn demo_label() -> Line {
    Line::of("demo (simulated)", Tone::Warn)
}

/// The cluster's name, or what stands in for a cluster.
pub fn cluster(snapshot: &Snapshot) -> Option<Line> {
    match snapshot.origin {
        Origin::Demo => Some(demo_label()),
        Origin::PythonLog => Some("Python slurmfrag log".into()),
        Origin::Slurm => snapshot.cluster_name().map(Line::from),
    }
}

/// `slurmfrag · lab · gpu · 2026-12-25 03:03:16 +00:00`.
pub fn title(snapshot: &Snapshot, subject: Option<&str>) -> Line {
    let mut parts = vec![Line::of("slurmfrag", Tone::Strong)];
    parts.extend(cluster(snapshot));
    parts.extend(subject.map(|subject| Line::of(subject, Tone::Strong)));
    parts.push(
        snapshot
            .zone
            .format(snapshot.taken, "%Y-%m-%d %H:%M:%S %:z")
            .into(),
    );
    Line::join(parts, " · ")
}

/// Everything that makes the figures of `snapshot` incomplete, worst first.
pub fn warnings(snapshot: &Snapshot) -> Vec<String> {
    let mut warnings = skipped_records(snapshot);
    let nodes = snapshot.nodes.iter();
    let unreported = nodes.filter(|node| node.gpus_used.is_none() && node.gpu_count() > 0);
    let unreported = unreported.count() as u64;
    if unreported > 0 {
        let nodes = words::count(unreported, "node");
        warnings.push(format!(
            "the GPU use of {nodes} is unknown; `scontrol -d show node` has it"
        ));
    }
    if snapshot.logged_queue.is_some() {
        warnings.push("this log has the queue's totals but no jobs".into());
    }
    warnings.extend(failed_queries(snapshot));
    if snapshot.queue_is_partial {
        warnings.push("the queue is partial: PrivateData hides other users' jobs".into());
    }
    warnings
}

fn skipped_records(snapshot: &Snapshot) -> Vec<String> {
    let mut warnings = Vec::new();
    for (query, status) in &snapshot.sources {
        if status.skipped == 0 {
            continue;
        }
        let records = words::count(status.skipped, "unreadable record");
        let mut warning = format!("{}: skipped {records}", query.name());
        if let Some(first) = status.skipped_records.first() {
            warning.push_str(&format!(" (`{}`: {})", first.record, first.cause));
        }
        warnings.push(warning);
    }
    warnings
}

/// One warning for each cause, which names all the queries that failed of it.
fn failed_queries(snapshot: &Snapshot) -> Vec<String> {
    let mut by_cause: Vec<(&str, Vec<&str>)> = Vec::new();
    for &query in snapshot.sources.keys() {
        // A log with only the queue's totals has a warning of its own.
        if query == Query::Queue && snapshot.logged_queue.is_some() {
            continue;
        }
        let Some(cause) = snapshot.missing(query) else {
            continue;
        };
        match by_cause.iter_mut().find(|(known, _)| *known == cause) {
            Some((_, queries)) => queries.push(query.name()),
            None => by_cause.push((cause, vec![query.name()])),
        }
    }
    by_cause
        .into_iter()
        .map(|(cause, queries)| format!("{} unknown: {cause}", queries.join(", ")))
        .collect()
}

/// A blank line and a heading.
pub fn section(heading: impl AsRef<str>) -> Page {
    vec![Line::default(), Line::of(heading, Tone::Strong)]
}
