//! The sentences that sum a partition up, and the warnings that go with any figures.

use super::{Line, Page, Tone, words};
use crate::{
    analysis::Analysis,
    capacity::{Basis, Ladder, Largest, Scope, Tally},
    model::{Access, Gap, LoggedQueue, Mebibytes, Origin, Query, Snapshot},
};

/// Fragmentation from this share on is highlighted.
const HIGH_FRAGMENTATION: f64 = 0.5;
const MAINTENANCE_NOTICE_SECONDS: i64 = 14 * 86_400;

/// `7 of 26 idle GPUs are usable`.
pub fn usable(scope: &Scope) -> Line {
    let tally = scope.tally(scope.main_resource());
    let unit = words::unit(scope.main_resource());
    if scope.nodes.is_empty() {
        return Line::of("no nodes", Tone::Dim);
    }
    if tally.idle_unknown > 0 {
        let idle = words::count(tally.idle_unknown, &format!("idle {unit}"));
        let sentence = format!("whether {idle} can be had is unknown: the partition may be down");
        return Line::of(sentence, Tone::Warn);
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
        return Line::of(sentence, tone).dim(slices_among_usable(scope));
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

/// ` (4 are MIG slices)`, since Slurm counts each slice as a GPU.
fn slices_among_usable(scope: &Scope) -> String {
    let models = scope.models.iter();
    let slices = models.filter(|it| it.model.as_deref().is_some_and(words::is_slice));
    match slices.map(|it| it.gpu.usable).sum() {
        0 => String::new(),
        1 => " (1 is a MIG slice)".into(),
        count => format!(" ({count} are MIG slices)"),
    }
}

/// `7 of 26 idle GPUs usable`, for a narrow screen.
pub fn usable_in_brief(scope: &Scope) -> Line {
    let tally = scope.tally(scope.main_resource());
    if tally.free() == 0 || tally.unknown > 0 {
        return usable(scope);
    }
    let idle = words::count(
        tally.free(),
        &format!("idle {}", words::unit(scope.main_resource())),
    );
    let tone = if tally.usable > 0 {
        Tone::Good
    } else {
        Tone::Warn
    };
    Line::of(format!("{} of {idle} usable", tally.usable), tone)
}

/// `4 h200`, or `in_full` also with the job's CPUs, memory and node. `among` is the GPUs that the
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
        let gpus = words::gpus_of(largest.gpus, largest.model.as_ref());
        parts.push(format!("{at_least}{gpus}"));
    }
    parts.push(words::count(largest.cpus, "CPU"));
    if !in_full {
        return parts.swap_remove(0);
    }
    let node = &analysis.node(largest.node).name;
    format!("{}, {} on {node}", parts.join(", "), largest.memory)
}

/// `Room for 7 jobs of 1 GPU, 3 of 2 GPUs or 1 of 4 GPUs.`
pub fn room(scope: &Scope) -> Option<String> {
    let jobs = alternatives(room_by_size(scope), scope.gpu)?;
    Some(format!("Room for {jobs}."))
}

/// `7 jobs of 1 GPU or 3 of 2 GPUs`. `among` is the GPUs that they were counted in.
pub fn gpu_room(ladder: &Ladder, among: Tally) -> Option<String> {
    alternatives(gpu_jobs_by_size(ladder), among)
}

/// How many jobs fit at once, for each size of which any does. Without GPUs, the sizes are shares
/// of a node.
pub fn room_by_size(scope: &Scope) -> Vec<(u64, String)> {
    if scope.has_gpus() {
        return gpu_jobs_by_size(&scope.ladder);
    }
    let sizes = ["1/4 node", "1/2 node", "1 node"].map(String::from);
    let jobs = scope.ladder.node_shares.into_iter().zip(sizes);
    jobs.filter(|(jobs, _)| *jobs > 0).collect()
}

fn gpu_jobs_by_size(ladder: &Ladder) -> Vec<(u64, String)> {
    let sizes = Ladder::GPU_SIZES.map(|size| words::count(size, "GPU"));
    let jobs = ladder.gpu_jobs.into_iter().zip(sizes);
    jobs.filter(|(jobs, _)| *jobs > 0).collect()
}

fn alternatives(jobs_by_size: Vec<(u64, String)>, among: Tally) -> Option<String> {
    let at_least = if among.unknown > 0 { "at least " } else { "" };
    let mut phrases = Vec::new();
    for (jobs, size) in jobs_by_size {
        phrases.push(if phrases.is_empty() {
            format!("{at_least}{} of {size}", words::count(jobs, "job"))
        } else {
            format!("{jobs} of {size}")
        });
    }
    let last = phrases.pop()?;
    if phrases.is_empty() {
        return Some(last);
    }
    Some(format!("{} or {last}", phrases.join(", ")))
}

/// `Fragmentation: 40% (60% of idle GPUs suit the average waiting job).`, after a longer form that
/// sets this against "usable". It needs jobs and idle capacity to be measured by.
pub fn fragmentation(scope: &Scope) -> Vec<Line> {
    if scope.queue.is_none() || scope.may_be_down() {
        return vec![Line::from("Fragmentation: ").dim("?")];
    }
    let Some(figure) = scope.fragmentation else {
        return Vec::new();
    };
    let tone = if figure.value >= HIGH_FRAGMENTATION {
        Tone::Stranded
    } else {
        Tone::Plain
    };
    let state = match figure.basis {
        Basis::Waiting => "waiting",
        Basis::Running => "running",
    };
    let unit = words::unit(scope.main_resource());
    let percent = (figure.value * 100.0).round();
    let start = Line::from("Fragmentation: ").with(format!("{percent}%"), tone);
    let suit = format!(
        "{}% of idle {unit}s suit the average {state} job",
        100.0 - percent
    );
    vec![
        start
            .clone()
            .plain(format!(" (any usable {unit} suits a small job; {suit}).")),
        start.plain(format!(" ({suit}).")),
    ]
}

/// The next maintenance of some of the nodes of `scope`, the longest form first, if one comes
/// within two weeks.
pub fn maintenance(analysis: &Analysis, scope: &Scope) -> Vec<Line> {
    let snapshot = analysis.snapshot();
    let mut coming = Vec::new();
    for reservation in snapshot.reservations.iter().flatten() {
        let Some(start) = reservation.start else {
            continue;
        };
        let is_near = (1..MAINTENANCE_NOTICE_SECONDS).contains(&start.since(snapshot.taken));
        if is_near && reservation.has_flag("MAINT") && !reservation.floats() {
            let mut nodes = analysis.cluster.nodes_in(reservation.nodes.as_ref());
            nodes.retain(|node| scope.nodes.binary_search(node).is_ok());
            if !nodes.is_empty() {
                coming.push((start, nodes.len()));
            }
        }
    }
    let Some((start, count)) = coming.into_iter().min() else {
        return Vec::new();
    };
    let nodes = if count == scope.nodes.len() {
        "all nodes".into()
    } else {
        words::count(count as u64, "node")
    };
    let brief = Line::of(
        format!("Maintenance {}", words::within(snapshot, start)),
        Tone::Warn,
    );
    let date = snapshot.zone.format(start, "%a %-d %b %H:%M");
    vec![
        brief.clone().plain(format!(
            " ({date}) on {nodes}. Only jobs that end before it start there."
        )),
        brief.clone().plain(format!(" ({date}) on {nodes}.")),
        brief.clone().plain(format!(" on {nodes}.")),
        brief,
    ]
}

/// Why the viewer cannot simply submit to this partition.
pub fn restriction(analysis: &Analysis, scope: &Scope) -> Option<String> {
    let partition = analysis.partition_of(scope)?;
    if !partition.state.is_open() {
        return Some(format!("the partition is {}", partition.state.word()));
    }
    match analysis.snapshot().access_to(partition) {
        Access::Denied(who) => Some(format!("you may not submit here: {who}")),
        Access::Unsure(who) => Some(who.to_string()),
        Access::Open if partition.needs_reservation => Some("only with a reservation".into()),
        Access::Open => None,
    }
}

/// `5 running · 23 pending · waiting for 136 GPUs, 224 CPUs, 2.2T`.
pub fn queue(analysis: &Analysis, scope: &Scope) -> Line {
    Line::join(queue_parts(analysis, scope), " · ")
}

/// The parts of [`queue`], the most important first.
pub fn queue_parts(analysis: &Analysis, scope: &Scope) -> Vec<Line> {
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
        return vec![Line::of("unknown", Tone::Warn), Line::of(cause, Tone::Dim)];
    }
    parts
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
        warnings.push(why_queue_is_partial(snapshot).into());
    }
    warnings
}

fn why_queue_is_partial(snapshot: &Snapshot) -> &'static str {
    let settings = snapshot.settings.as_ref();
    let hides_jobs = settings.is_some_and(|settings| settings.hides("jobs"));
    if snapshot.gap(Query::Config) == Some(Gap::Failed) {
        "the queue may be partial: without the config, PrivateData is unknown"
    } else if !hides_jobs && snapshot.known_jobs().is_empty() {
        "the queue is partial: it is empty although nodes are busy"
    } else {
        "the queue is partial: PrivateData hides other users' jobs"
    }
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
