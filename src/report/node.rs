//! One node in detail: its figures, its jobs, when they end, and what is planned on it.

use super::{
    Column, Line, Page, Table, Tone,
    bar::{self, Glyphs},
    headline, words,
};
use crate::{
    analysis::Analysis,
    capacity::Scope,
    cluster::NodeIndex,
    config::Theme,
    model::{Job, Query, Time},
    scheduling::Claim,
};

const PLANNED_SHOWN: usize = 8;

pub fn page(analysis: &Analysis, scope: &Scope, index: NodeIndex, theme: &Theme) -> Page {
    let (snapshot, node, capacity) = (
        analysis.snapshot(),
        analysis.node(index),
        analysis.capacity(scope, index),
    );
    let mut facts = vec![
        Line::from(node.state.text()),
        format!(
            "in {}",
            if node.partitions.is_empty() {
                "no partition".into()
            } else {
                node.partitions.join(", ")
            }
        )
        .into(),
    ];
    facts.extend(
        (!node.features.is_empty())
            .then(|| format!("features {}", node.features.join(", ")).into()),
    );
    let mut page = vec![Line::join(facts, " · ")];
    if capacity.closed.is_some() || node.reason.is_some() {
        let why = capacity.closed.map_or_else(
            || node.reason.as_deref().unwrap_or_default().into(),
            |cause| words::why_closed(node, cause),
        );
        let by = node.reason_by.as_ref().map(|user| {
            format!(
                " ({user}{})",
                node.reason_at
                    .map(|at| snapshot.zone.format(at, ", %Y-%m-%d %H:%M"))
                    .unwrap_or_default()
            )
        });
        page.push(Line::of(why, Tone::Warn).dim(by.unwrap_or_default()));
    }
    let mut table = Table::new([
        Column::left(""),
        Column::left(""),
        Column::right(""),
        Column::left(""),
    ]);
    for resource in words::resources(analysis, scope, theme) {
        let (tally, glyphs) = (
            capacity.tally(resource, node, &snapshot.rules),
            Glyphs::new(analysis, scope, resource, theme),
        );
        let idle = [
            (tally.usable, "usable", Tone::Usable),
            (tally.stranded, "stranded", Tone::Stranded),
            (tally.unavailable, "unavailable", Tone::Unavailable),
        ];
        let idle = idle
            .into_iter()
            .filter(|class| class.0 > 0)
            .map(|(amount, class, tone)| {
                Line::of(format!("{} {class}", words::amount(resource, amount)), tone)
            });
        if tally.total() > 0 {
            table.row([
                words::resource_name(analysis, scope, resource, theme).into(),
                glyphs.bar(tally, 16),
                bar::used_of_total(resource, tally).into(),
                Line::join(idle, ", "),
            ]);
        }
    }
    page.push(Line::default());
    page.extend(table.lines());
    let gres = node.gres.iter().map(|gres| {
        let name = gres.model.as_ref().map_or_else(
            || gres.name.to_string(),
            |model| format!("{}:{model}", gres.name),
        );
        // Before 23.11 the count of shards in use is not reliable.
        let used = gres
            .used
            .filter(|_| !gres.is_share())
            .map_or(String::new(), |used| format!("{used}/"));
        Line::from(format!("{name} {used}{}", gres.total))
    });
    page.extend(
        (!node.gres.is_empty()).then(|| Line::of("GRES ", Tone::Dim).then(Line::join(gres, ", "))),
    );
    for culprit in analysis
        .blame()
        .on_node(index)
        .iter()
        .filter(|_| capacity.gpu.stranded > 0)
    {
        page.push(
            words::culprit(analysis, culprit)
                .dim(format!("; proportional: {}", words::proportional(culprit))),
        );
    }
    page.extend(jobs(analysis, index));
    let claims = analysis.plan().claims(index);
    if !claims.is_empty() {
        page.extend(headline::section("Planned here"));
        page.extend(
            claims
                .iter()
                .take(PLANNED_SHOWN)
                .map(|claim| planned(analysis, claim)),
        );
    }
    page
}

/// In the order that they end, with what is free after each.
fn jobs(analysis: &Analysis, index: NodeIndex) -> Page {
    let (snapshot, node) = (analysis.snapshot(), analysis.node(index));
    let mut holdings = analysis.cluster.holdings_with_suspended(index).to_vec();
    // A suspended job's clock stands still, so its end is not known.
    let end = |job: &Job| job.end().filter(|_| !job.is_suspended());
    holdings.sort_by_key(|holding| end(analysis.job(holding.job)).unwrap_or(Time::NEVER));
    let mut page = headline::section("Jobs");
    let mut table = Table::new([
        Column::left("JOB"),
        Column::left("USER"),
        Column::left("NAME"),
        Column::right("GPUS"),
        Column::right("CPUS"),
        Column::right("MEM"),
        Column::left("ENDS"),
        Column::left("THEN FREE"),
    ]);
    let (mut gpus, mut cpus, mut memory) = (node.idle_gpus(), node.idle_cpus(), node.idle_memory());
    for holding in &holdings {
        let job = analysis.job(holding.job);
        gpus = gpus.map(|idle| (idle + holding.gpus).min(node.gpu_count()));
        cpus = (cpus + holding.cpus).min(node.schedulable_cpus());
        memory = (memory + holding.memory).min(node.schedulable_memory());
        let held = [
            holding.gpus.to_string(),
            holding.cpus.to_string(),
            holding.memory.to_string(),
        ]
        .map(|amount| words::marked(amount, holding.estimated));
        let ends = end(job).map_or(
            if job.is_suspended() {
                "suspended"
            } else {
                "no limit"
            }
            .into(),
            |end| words::within(snapshot, end),
        );
        let free = words::demand(crate::cluster::Demand {
            jobs: 0,
            gpus: gpus.unwrap_or(0),
            cpus,
            memory,
        });
        let who = [
            job.label().into(),
            words::owner(snapshot, job).cut(12),
            Line::from(&job.name).cut(16),
        ];
        table.row(
            who.into_iter()
                .chain(held.map(Line::from))
                .chain([ends.into(), Line::of(free, Tone::Usable)]),
        );
    }
    match snapshot.missing(Query::Queue) {
        Some(cause) => page.push(Line::of(format!("unknown: {cause}"), Tone::Warn)),
        None if table.is_empty() && !snapshot.queue_is_partial => {
            page.push(Line::of("none", Tone::Dim))
        }
        None if table.is_empty() => {}
        None => page.extend(table.lines()),
    }
    page.extend(
        snapshot
            .queue_is_partial
            .then(|| Line::of("Other users' jobs are hidden.", Tone::Warn)),
    );
    page.extend(holdings.iter().any(|holding| holding.estimated).then(|| {
        Line::of(
            "≈ is an estimate: Slurm does not tell what such a job has on each node.",
            Tone::Dim,
        )
    }));
    page
}

fn planned(analysis: &Analysis, claim: &Claim) -> Line {
    let snapshot = analysis.snapshot();
    let from = words::when(snapshot, claim.start);
    let length = if claim.end < Time::NEVER {
        format!(" for {}", words::duration(claim.end.since(claim.start)))
    } else {
        String::new()
    };
    let is_estimate = claim.is_estimate(&analysis.cluster);
    Line::from(format!(
        "{} {from}{length}",
        super::fit::claimant(analysis, claim.by)
    ))
    .dim(if is_estimate { " (estimated)" } else { "" })
}
