//! The text report: the queue, then each resource with a row for every node.

use super::{
    Column, Line, Page, Table, Tone,
    bar::{self, Glyphs},
    headline, words,
};
use crate::{
    analysis::Analysis,
    capacity::{Scope, Tally},
    config::Theme,
    model::Resource,
};

const BAR_WIDTH: usize = 20;
const CULPRITS_SHOWN: usize = 10;

/// The report of `slurmfrag --once`.
pub fn page(analysis: &Analysis, scope: &Scope, theme: &Theme) -> Page {
    let mut page = headlines(analysis, scope);
    page.push(Line::default());
    page.extend(queue(analysis, scope));
    page.extend(culprits(analysis, scope));
    for resource in words::resources(analysis, scope, theme) {
        let glyphs = Glyphs::new(analysis, scope, resource, theme);
        let name = words::resource_name(analysis, scope, resource, theme);
        page.push(Line::default());
        page.push(resource_heading(scope, resource, &name, &glyphs));
        if resource == Resource::Gpu {
            page.extend(models(analysis, scope));
            page.push(Line::default());
        }
        page.extend(node_table(analysis, scope, resource, &glyphs));
    }
    page
}

fn headlines(analysis: &Analysis, scope: &Scope) -> Page {
    let title = headline::title(analysis.snapshot(), Some(words::scope_name(scope)));
    let mut page = vec![title, headline::usable(scope)];
    if let Some(causes) = headline::why_idle(scope) {
        let subject = if scope.gpu.usable == 1 {
            "it is"
        } else {
            "they are"
        };
        page.push(Line::from(format!("Why {subject} idle: ")).then(causes));
    }
    if let Some(restriction) = headline::restriction(analysis, scope) {
        page.push(Line::of(restriction, Tone::Warn));
    }
    let largest = headline::largest(analysis, scope.largest.as_ref(), scope.gpu, true);
    page.push(format!("Most on one node: {largest}").into());
    page.extend(headline::room(scope).map(Line::from));
    page.extend(headline::fragmentation(scope).into_iter().next());
    page.extend(headline::maintenance(analysis, scope).into_iter().next());
    page
}

fn queue(analysis: &Analysis, scope: &Scope) -> Page {
    let mut page = vec![Line::of("Queue: ", Tone::Strong).then(headline::queue(analysis, scope))];
    let mut table = Table::new([
        Column::left("  REASON"),
        Column::right("JOBS"),
        Column::left("ASK FOR"),
    ]);
    for (reason, &demand) in scope.queue.iter().flat_map(|queue| &queue.by_reason) {
        table.row([
            format!("  {reason}").into(),
            demand.jobs.to_string().into(),
            words::demand(demand).into(),
        ]);
    }
    if !table.is_empty() {
        page.extend(table.lines());
    }
    page
}

fn culprits(analysis: &Analysis, scope: &Scope) -> Page {
    if scope.culprits.is_empty() {
        return Page::new();
    }
    let mut page = headline::section("Jobs that strand GPUs");
    for culprit in scope.culprits.iter().take(CULPRITS_SHOWN) {
        page.push(Line::from("  ").then(words::culprit(analysis, culprit)));
        page.push(Line::from("    ").then(words::remedy(culprit)));
    }
    if scope.culprits.len() > CULPRITS_SHOWN {
        let more = scope.culprits.len() - CULPRITS_SHOWN;
        page.push(Line::of(format!("  and {more} more"), Tone::Dim));
    }
    page
}

/// A table with one row for each GPU model.
fn models(analysis: &Analysis, scope: &Scope) -> Page {
    let mut table = Table::new([
        Column::left("MODEL"),
        Column::right("TOTAL"),
        Column::right("USED"),
        Column::right("STRANDED"),
        Column::right("USABLE"),
        Column::right("UNAVAILABLE"),
        Column::left("LARGEST JOB"),
        Column::left("ROOM FOR"),
    ]);
    for model in &scope.models {
        let gpu = model.gpu;
        table.row([
            words::model_in_plural(model.model.as_ref()).into(),
            gpu.total().to_string().into(),
            words::known_part(gpu.used, gpu).into(),
            words::known_part(gpu.stranded, gpu).into(),
            words::known_part(gpu.usable, gpu).into(),
            words::known_part(gpu.unavailable, gpu).into(),
            headline::largest(analysis, model.largest.as_ref(), gpu, true).into(),
            headline::gpu_room(&model.ladder, gpu)
                .unwrap_or_default()
                .into(),
        ]);
    }
    table.lines()
}

/// `GPU: 22/48 used (45.8%)`, and a legend with the amount in each class.
fn resource_heading(scope: &Scope, resource: Resource, name: &str, glyphs: &Glyphs) -> Line {
    // Memory is in whole GiB here, as in the document, so it is written as a plain count like CPUs.
    let plain_count = Resource::Cpu;
    let is_memory = resource == Resource::Memory;
    let sum = if is_memory {
        scope.memory_gib
    } else {
        scope.tally(resource)
    };
    // The config's `display_name` may name the unit already, as in "Memory (GB)".
    let unit = if is_memory && !name.contains("GB") {
        " GiB"
    } else {
        ""
    };
    let used = bar::used_of_total(plain_count, sum);
    let heading = if sum.use_unknown() > 0 && !sum.is_all_unknown() {
        format!("{name}: at least {used}{unit} used")
    } else {
        format!("{name}: {used}{unit} used ({})", percent_used(sum))
    };
    let legend = glyphs.legend(Some((plain_count, sum)), false);
    Line::of(heading, Tone::Strong).plain("   ").then(legend)
}

fn percent_used(tally: Tally) -> String {
    if tally.is_all_unknown() {
        "?".into()
    } else {
        format!("{:.1}%", tally.percent_used())
    }
}

fn node_table(analysis: &Analysis, scope: &Scope, resource: Resource, glyphs: &Glyphs) -> Page {
    let mut table = Table::new([
        Column::left("NODE"),
        Column::right("USED"),
        Column::right("TOTAL"),
        Column::right("USE%"),
        Column::left(""),
        Column::left(""),
    ]);
    for &index in &scope.nodes {
        let node = analysis.node(index);
        let capacity = analysis.capacity(scope, index);
        let mut tally = capacity.tally(resource, node, &analysis.snapshot().rules);
        if resource == Resource::Memory {
            tally = tally.in_gib();
        }
        if tally.total() == 0 && resource != Resource::Cpu {
            continue;
        }
        let used = if tally.use_unknown() > 0 {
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
            percent_used(tally).into(),
            glyphs.bar(tally, BAR_WIDTH),
            note,
        ]);
    }
    table.lines()
}
