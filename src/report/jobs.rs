//! One user's jobs by name and state, and who holds what.

use std::collections::BTreeSet;

use super::{Column, Line, Page, Table, Tone, headline, words};
use crate::{
    analysis::Analysis,
    capacity::{
        Scope,
        usage::{self, GroupBy, JobsByState, Usage},
    },
    model::JobState,
};

/// The report of `slurmfrag jobs`: the jobs of `user`, counted by name and state.
pub fn counts_page(analysis: &Analysis, scope: &Scope, user: &str) -> Page {
    let snapshot = analysis.snapshot();
    let place = match &scope.name {
        Some(partition) => format!(" in {partition}"),
        None => String::new(),
    };
    let title = headline::title(snapshot, Some(&format!("jobs of {user}{place}")));
    let mut page = vec![title, Line::default()];
    let counts = usage::count_by_name(&analysis.cluster, scope, user);
    if counts.is_empty() {
        let seen = if snapshot.queue_is_partial {
            " that can be seen from here"
        } else {
            ""
        };
        page.push(format!("{user} has no jobs{place}{seen}. Try -u USER, or --by user.").into());
        return page;
    }

    let mut totals = JobsByState::new();
    for (&state, count) in counts.values().flatten() {
        *totals.entry(state).or_default() += count;
    }
    let always_shown = ["RUNNING", "PENDING"].map(|state| JobState(state.into()));
    let mut others: BTreeSet<&JobState> = totals.keys().copied().collect();
    others.retain(|state| !always_shown.contains(state));
    let states: Vec<&JobState> = always_shown.iter().chain(others).collect();

    let mut columns = vec![Column::left("NAME")];
    columns.extend(states.iter().map(|state| Column::right(state.0.as_str())));
    columns.push(Column::right("TOTAL"));
    let mut table = Table::new(columns);
    for (name, by_state) in &counts {
        table.row(counts_row(name.into(), by_state, &states));
    }
    table.row(counts_row(
        Line::of("total", Tone::Strong),
        &totals,
        &states,
    ));
    page.extend(table.lines());
    page
}

fn counts_row(name: Line, by_state: &JobsByState, states: &[&JobState]) -> Vec<Line> {
    let mut cells = vec![name];
    for state in states {
        let count = by_state.get(state).unwrap_or(&0);
        cells.push(count.to_string().into());
    }
    cells.push(by_state.values().sum::<u64>().to_string().into());
    cells
}

/// The report of `slurmfrag jobs --by`: the sums of everyone's jobs, or only of those of `user`.
pub fn sums_page(analysis: &Analysis, scope: &Scope, by: GroupBy, user: Option<&str>) -> Page {
    let group = match by {
        GroupBy::User => "user",
        GroupBy::Account => "account",
    };
    let mut table = Table::new([
        Column::left(group.to_uppercase()),
        Column::right("RUNNING"),
        Column::right("GPUS"),
        Column::right("CPUS"),
        Column::right("MEMORY"),
        Column::right("STRANDS"),
        Column::right("PENDING"),
        Column::left("WAITS FOR"),
    ]);
    for usage in analysis.usage(scope, by, user) {
        table.row(sums_row(&usage));
    }
    let place = words::scope_name(scope);
    let subject = match user {
        Some(user) => format!("jobs of {user} in {place} by {group}"),
        None => format!("{place} by {group}"),
    };
    let mut page = vec![
        headline::title(analysis.snapshot(), Some(&subject)),
        Line::default(),
    ];
    page.extend(table.lines());
    let note = "STRANDS counts other GPUs that their jobs leave unusable; ≈ marks an estimate.";
    page.push(Line::of(note, Tone::Dim));
    page
}

fn sums_row(usage: &Usage) -> [Line; 8] {
    let stranded = match usage.stranded_gpus {
        Some(gpus) => words::stranded_gpus(gpus, usage.stranded_gpus_estimated),
        None => "?".into(),
    };
    let stranded_tone = if usage.stranded_gpus > Some(0.0) {
        Tone::Stranded
    } else {
        Tone::Plain
    };
    let waits_for = if usage.waits_for.jobs > 0 {
        words::demand(usage.waits_for)
    } else {
        "-".into()
    };
    [
        usage.name.as_deref().unwrap_or("(none)").into(),
        usage.holds.jobs.to_string().into(),
        words::marked(usage.holds.gpus, usage.gpus_estimated).into(),
        usage.holds.cpus.to_string().into(),
        usage.holds.memory.to_string().into(),
        Line::of(stranded, stranded_tone),
        usage.pending_jobs.to_string().into(),
        waits_for.into(),
    ]
}
