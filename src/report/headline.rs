//! The sentences that sum a partition up, and the warnings that go with any figures.

use super::{Line, Page, Tone, words};
use crate::{
    analysis::Analysis,
    capacity::{Basis, Ladder, Largest, Scope, Tally},
    model::{Access, Mebibytes, Origin, Query, Snapshot},
};

/// `7 of 26 idle GPUs are usable`.
pub fn usable(scope: &Scope) -> Line {
    let (tally, unit) = (
        scope.tally(scope.main_resource()),
        words::unit(scope.main_resource()),
    );
    let (at_least, unknown) = match tally.unknown {
        0 => ("", String::new()),
        unknown => ("at least ", format!("; the use of {unknown} is unknown")),
    };
    let line = match tally.free() {
        _ if scope.nodes.is_empty() => return Line::of("no nodes", Tone::Dim),
        _ if tally.is_all_unknown() => {
            return Line::of(
                format!(
                    "the use of all {} is unknown",
                    words::count(tally.unknown, unit)
                ),
                Tone::Warn,
            );
        }
        0 if tally.unknown == 0 => {
            return Line::of(
                format!("no {unit} is idle: all {} are in use", tally.total()),
                Tone::Strong,
            );
        }
        idle => Line::of(
            format!(
                "{at_least}{} of {}",
                tally.usable,
                words::count(idle, &format!("idle {unit}"))
            ),
            if tally.usable > 0 {
                Tone::Good
            } else {
                Tone::Warn
            },
        ),
    };
    let tone = line.spans().next().map_or(Tone::Plain, |(_, tone)| tone);
    line.with(
        format!(
            " {} usable",
            if tally.free() == 1 || tally.usable == 1 {
                "is"
            } else {
                "are"
            }
        ),
        tone,
    )
    .with(unknown, Tone::Warn)
}

/// `4 × h200`; in full, with its CPUs, memory and node. `among` is the GPUs that it was chosen from.
pub fn largest(
    analysis: &Analysis,
    largest: Option<&Largest>,
    among: Tally,
    in_full: bool,
) -> String {
    let (nothing, at_least) = if among.unknown > 0 {
        ("?", "at least ")
    } else {
        ("none", "")
    };
    let Some(Largest {
        node,
        gpus,
        model,
        cpus,
        memory,
    }) = largest
    else {
        return nothing.into();
    };
    let (node, cpus) = (&analysis.node(*node).name, words::count(*cpus, "CPU"));
    let gpus = (*gpus > 0).then(|| {
        model.as_ref().map_or_else(
            || words::count(*gpus, "GPU"),
            |model| format!("{gpus} × {model}"),
        )
    });
    match gpus.map(|gpus| format!("{at_least}{gpus}")) {
        Some(gpus) if in_full => format!("{gpus}, {cpus}, {memory} on {node}"),
        None if in_full => format!("{cpus}, {memory} on {node}"),
        gpus => gpus.unwrap_or(cpus),
    }
}

/// `7×1  3×2  1×4  0×8`: so many jobs of so many GPUs.
pub fn gpu_ladder(ladder: &Ladder, among: Tally) -> Line {
    let known = rungs(
        ladder
            .gpu_jobs
            .into_iter()
            .zip(Ladder::GPU_SIZES)
            .map(|(jobs, size)| (jobs, format!("{jobs}×{size}"))),
    );
    match among.unknown {
        0 => known,
        _ if ladder.gpu_jobs[0] == 0 => "?".into(),
        _ => Line::from("at least ").then(known),
    }
}

pub fn ladder(scope: &Scope) -> Line {
    match scope.has_gpus() {
        true => gpu_ladder(&scope.ladder, scope.gpu),
        false => rungs(
            scope
                .ladder
                .node_shares
                .into_iter()
                .zip(["1/4", "1/2", "whole"])
                .map(|(jobs, size)| (jobs, format!("{jobs}×{size}"))),
        ),
    }
}

fn rungs(rungs: impl Iterator<Item = (u64, String)>) -> Line {
    Line::join(
        rungs.map(|(jobs, text)| Line::of(text, if jobs > 0 { Tone::Plain } else { Tone::Dim })),
        " ",
    )
}

/// `100%`, or `n/a` where there is no job or no idle capacity to measure it by.
pub fn fragmentation(scope: &Scope) -> Line {
    match scope.fragmentation {
        Some(figure) => Line::of(
            format!("{:.0}%", figure.value * 100.0),
            if figure.value >= 0.5 {
                Tone::Stranded
            } else {
                Tone::Plain
            },
        ),
        None => Line::of(if scope.queue.is_none() { "?" } else { "n/a" }, Tone::Dim),
    }
}

/// What the fragmentation figure means.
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
    match partition.access(analysis.snapshot().viewer.as_ref()) {
        _ if !partition.state.is_open() => {
            Some(format!("the partition is {}", partition.state.word()))
        }
        Access::Denied(who) => Some(format!("you may not submit here: {who}")),
        Access::Unsure(who) => Some(who),
        Access::Open => partition
            .needs_reservation
            .then(|| "only with a reservation".into()),
    }
}

/// `5 running · 23 pending · waiting for 136 GPUs, 224 CPUs, 2.2T`.
pub fn queue(analysis: &Analysis, scope: &Scope) -> Line {
    let snapshot = analysis.snapshot();
    let (running, pending, wanted) = match (&scope.queue, snapshot.logged_queue) {
        (Some(queue), _) => (
            queue.running_jobs,
            queue.pending_jobs,
            (queue.demand.jobs > 0).then(|| words::demand(queue.demand)),
        ),
        (None, Some(logged)) => {
            let gpus = logged
                .gpus
                .map_or("? GPUs".into(), |gpus| words::count(gpus, "GPU"));
            (
                logged.running_jobs,
                logged.pending_jobs,
                (logged.cpus > 0).then(|| {
                    format!(
                        "{gpus}, {} CPUs, {}",
                        logged.cpus,
                        Mebibytes::from_gib(logged.memory_gb)
                    )
                }),
            )
        }
        (None, None) => {
            return Line::of("unknown", Tone::Warn).dim(format!(
                ": {}",
                snapshot.missing(Query::Queue).unwrap_or_default()
            ));
        }
    };
    let partial = snapshot
        .queue_is_partial
        .then(|| Line::of("partial: only your jobs", Tone::Warn));
    let counts = [format!("{running} running"), format!("{pending} pending")]
        .into_iter()
        .chain(wanted.map(|wanted| format!("waiting for {wanted}")));
    Line::join(partial.into_iter().chain(counts.map(Line::from)), " · ")
}

/// `demo cluster (simulated)`, or the cluster's name.
pub fn cluster(snapshot: &Snapshot) -> Option<Line> {
    match snapshot.origin {
        Origin::Demo => Some(Line::of("demo (simulated)", Tone::Warn)),
        Origin::PythonLog => Some("Python slurmfrag log".into()),
        Origin::Slurm => snapshot.cluster_name().map(Line::from),
    }
}

/// `slurmfrag · lab · gpu · 2026-12-25 03:03:16 +00:00`.
pub fn title(snapshot: &Snapshot, subject: Option<&str>) -> Line {
    let time = snapshot
        .zone
        .format(snapshot.taken, "%Y-%m-%d %H:%M:%S %:z");
    let parts = [
        Some(Line::of("slurmfrag", Tone::Strong)),
        cluster(snapshot),
        subject.map(|subject| Line::of(subject, Tone::Strong)),
        Some(time.into()),
    ];
    Line::join(parts.into_iter().flatten(), " · ")
}

/// Everything that makes the figures less than whole, worst first.
pub fn warnings(snapshot: &Snapshot) -> Vec<String> {
    let skipped = snapshot
        .sources
        .iter()
        .filter(|(_, status)| status.skipped > 0)
        .map(|(part, status)| {
            let first = status
                .skipped_records
                .first()
                .map(|first| format!(" (`{}`: {})", first.record, first.cause));
            format!(
                "{}: skipped {}{}",
                part.name(),
                words::count(status.skipped, "unreadable record"),
                first.unwrap_or_default()
            )
        });
    let mut failed: Vec<(Vec<&str>, &str)> = Vec::new();
    let parts = snapshot
        .sources
        .keys()
        .filter(|part| **part != Query::Queue || snapshot.logged_queue.is_none());
    for (part, cause) in parts.filter_map(|part| Some((part.name(), snapshot.missing(*part)?))) {
        match failed.iter_mut().find(|(_, known)| *known == cause) {
            Some((parts, _)) => parts.push(part),
            None => failed.push((vec![part], cause)),
        }
    }
    let failed = failed
        .into_iter()
        .map(|(parts, cause)| format!("{} unknown: {cause}", parts.join(", ")));
    let partial = snapshot
        .queue_is_partial
        .then(|| "the queue is partial: PrivateData hides other users' jobs".to_owned());
    let totals = snapshot
        .logged_queue
        .map(|_| "this log has the queue's totals but no jobs".to_owned());
    let unreported = snapshot
        .nodes
        .iter()
        .filter(|node| node.gpus_used.is_none() && node.gpu_count() > 0)
        .count();
    let unreported = (unreported > 0).then(|| {
        format!(
            "the GPU use of {} is unknown; `scontrol -d show node` has it",
            words::count(unreported as u64, "node")
        )
    });
    skipped
        .chain(unreported)
        .chain(totals)
        .chain(failed)
        .chain(partial)
        .collect()
}

/// A blank line and a heading.
pub fn section(heading: impl AsRef<str>) -> Page {
    vec![Line::default(), Line::of(heading, Tone::Strong)]
}
