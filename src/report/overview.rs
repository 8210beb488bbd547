//! The text report: the queue, then each resource with a row for every node.

use super::{
    Line, Page, Table, Tone,
    bar::{self, Glyphs},
    headline, words,
};
use crate::{
    analysis::Analysis,
    capacity::{Scope, Tally},
    config::Theme,
    model::Resource,
};

const BAR: usize = 20;
const CULPRITS: usize = 10;

pub fn page(analysis: &Analysis, scope: &Scope, theme: &Theme) -> Page {
    let mut page = vec![
        headline::title(analysis.snapshot(), Some(words::scope_name(scope))),
        headline::usable(scope),
    ];
    page.extend(
        headline::restriction(analysis, scope).map(|restriction| Line::of(restriction, Tone::Warn)),
    );
    page.push(Line::from("Largest job now: ").plain(headline::largest(
        analysis,
        scope.largest.as_ref(),
        scope.gpu,
        true,
    )));
    page.push(
        Line::from(if scope.has_gpus() {
            "Fits at once (jobs×GPUs): "
        } else {
            "Fits at once (jobs×nodes): "
        })
        .then(headline::ladder(scope)),
    );
    page.push(
        Line::from("Fragmentation: ")
            .then(headline::fragmentation(scope))
            .plain(headline::fragmentation_note(scope)),
    );
    page.extend(queue(analysis, scope));
    if !scope.culprits.is_empty() {
        page.extend(headline::section("Jobs that strand GPUs"));
        let line = |culprit| {
            Line::from("  ")
                .then(words::culprit(analysis, culprit))
                .dim(format!("; proportional: {}", words::proportional(culprit)))
        };
        page.extend(scope.culprits.iter().take(CULPRITS).map(line));
        page.extend(
            scope
                .culprits
                .get(CULPRITS..)
                .filter(|rest| !rest.is_empty())
                .map(|rest| Line::of(format!("  and {} more", rest.len()), Tone::Dim)),
        );
    }
    for resource in words::resources(analysis, scope, theme) {
        page.push(Line::default());
        page.extend(resource_table(analysis, scope, resource, theme));
    }
    page
}

fn queue(analysis: &Analysis, scope: &Scope) -> Page {
    let mut page = vec![
        Line::default(),
        Line::of("Queue: ", Tone::Strong).then(headline::queue(analysis, scope)),
    ];
    let mut table = Table::new(["  REASON", ">JOBS", "ASK FOR"]);
    for (reason, demand) in scope.queue.iter().flat_map(|queue| &queue.by_reason) {
        table.row(
            [
                format!("  {reason}"),
                demand.jobs.to_string(),
                words::demand(*demand),
            ]
            .map(Line::from),
        );
    }
    if !table.is_empty() {
        page.extend(table.lines());
    }
    page
}

/// One row for each GPU model.
pub fn models(analysis: &Analysis, scope: &Scope) -> Page {
    let mut table = Table::new([
        "MODEL",
        ">TOTAL",
        ">USED",
        ">STRANDED",
        ">USABLE",
        ">UNAVAILABLE",
        "FITS",
        "LARGEST",
    ]);
    for model in &scope.models {
        let Tally {
            used,
            stranded,
            usable,
            unavailable,
            unknown,
        } = model.gpu;
        let known = |count: u64| {
            Line::from(if model.gpu.is_all_unknown() {
                "?".into()
            } else {
                format!("{count}{}", if unknown > 0 { "+" } else { "" })
            })
        };
        let name = [
            words::model(model.model.as_ref()).into(),
            model.gpu.total().to_string().into(),
        ];
        let rest = [
            headline::gpu_ladder(&model.ladder, model.gpu),
            headline::largest(analysis, model.largest.as_ref(), model.gpu, true).into(),
        ];
        table.row(
            name.into_iter()
                .chain([used, stranded, usable, unavailable].map(known))
                .chain(rest),
        );
    }
    table.lines()
}

fn resource_table(analysis: &Analysis, scope: &Scope, resource: Resource, theme: &Theme) -> Page {
    let in_units = |tally: Tally| {
        if resource == Resource::Memory {
            tally.in_gib()
        } else {
            tally
        }
    };
    let sum = if resource == Resource::Memory {
        scope.memory_gib
    } else {
        scope.tally(resource)
    };
    let (glyphs, name) = (
        Glyphs::new(analysis, scope, resource, theme),
        words::resource_name(analysis, scope, resource, theme),
    );
    let percent = |tally: Tally| {
        if tally.is_all_unknown() {
            "?".into()
        } else {
            format!("{:.1}%", tally.percent_used())
        }
    };
    // Plain counts: memory is in whole GiB here, as in the document.
    let unit = if resource == Resource::Memory && !name.contains("GB") {
        " GiB"
    } else {
        ""
    };
    let used = bar::used_of_total(Resource::Cpu, sum);
    let heading = match sum.unknown > 0 && !sum.is_all_unknown() {
        true => format!("{name}: at least {used}{unit} used"),
        false => format!("{name}: {used}{unit} used ({})", percent(sum)),
    };
    let mut page = vec![
        Line::of(heading, Tone::Strong)
            .plain("   ")
            .then(glyphs.legend(Some((Resource::Cpu, sum)), false)),
    ];
    if resource == Resource::Gpu {
        page.extend(models(analysis, scope));
        page.push(Line::default());
    }
    let mut table = Table::new(["NODE", ">USED", ">TOTAL", ">USE%", "", ""]);
    for &index in &scope.nodes {
        let (node, capacity) = (analysis.node(index), analysis.capacity(scope, index));
        let tally = in_units(capacity.tally(resource, node, &analysis.snapshot().rules));
        if tally.total() > 0 || resource == Resource::Cpu {
            let used = if tally.unknown > 0 {
                "?".into()
            } else {
                tally.used.to_string()
            };
            let note = if resource == scope.main_resource() || capacity.closed.is_some() {
                words::node_note(node, &capacity)
            } else {
                Line::default()
            };
            table.row([
                words::node_name(node, &capacity),
                used.into(),
                tally.total().to_string().into(),
                percent(tally).into(),
                glyphs.bar(tally, BAR),
                note,
            ]);
        }
    }
    page.extend(table.lines());
    page
}
