//! One user's jobs by name and state, and who holds what.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{Line, Page, Table, Tone, headline, words};
use crate::{
    analysis::Analysis,
    capacity::{
        Scope,
        usage::{self, GroupBy},
    },
    document::{DemandFigures, rounded},
    model::JobState,
};

pub fn by_name_page(analysis: &Analysis, scope: &Scope, user: &str) -> Page {
    let place = scope
        .name
        .as_ref()
        .map(|name| format!(" in {name}"))
        .unwrap_or_default();
    let mut page = vec![
        headline::title(analysis.snapshot(), Some(&format!("jobs of {user}{place}"))),
        Line::default(),
    ];
    let counts = usage::count_by_name(&analysis.cluster, scope, user);
    if counts.is_empty() {
        let seen = if analysis.snapshot().queue_is_partial {
            " that can be seen from here"
        } else {
            ""
        };
        page.push(format!("{user} has no jobs{place}{seen}. Try -u USER, or --by user.").into());
        return page;
    }
    let usual = ["RUNNING", "PENDING"].map(|state| JobState(state.into()));
    let others: BTreeSet<&JobState> = counts
        .values()
        .flat_map(|states| states.keys().copied())
        .filter(|state| !usual.contains(state))
        .collect();
    let states: Vec<&JobState> = usual.iter().chain(others).collect();
    let mut table = Table::new(
        ["NAME".into()]
            .into_iter()
            .chain(states.iter().map(|state| format!(">{}", state.0)))
            .chain([">TOTAL".into()]),
    );
    let mut add = |name: Line, numbers: Vec<u64>| {
        let total = numbers.iter().sum();
        table.row(
            [name].into_iter().chain(
                numbers
                    .into_iter()
                    .chain([total])
                    .map(|number| number.to_string().into()),
            ),
        );
    };
    for (name, by_state) in &counts {
        add(
            name.into(),
            states
                .iter()
                .map(|state| by_state.get(state).copied().unwrap_or(0))
                .collect(),
        );
    }
    add(
        Line::of("total", Tone::Strong),
        states
            .iter()
            .map(|state| {
                counts
                    .values()
                    .filter_map(|by_state| by_state.get(state))
                    .sum()
            })
            .collect(),
    );
    page.extend(table.lines());
    page
}

fn with_context(analysis: &Analysis, scope: &Scope, mut json: Value) -> Value {
    let snapshot = analysis.snapshot();
    json["timestamp"] = snapshot.zone.rfc3339(snapshot.taken).into();
    json["origin"] = json!(snapshot.origin);
    json["partition"] = json!(scope.name);
    json["partial"] = snapshot.queue_is_partial.into();
    json
}

pub fn by_name_json(analysis: &Analysis, scope: &Scope, user: &str) -> Value {
    let counts = usage::count_by_name(&analysis.cluster, scope, user);
    let names = counts
        .iter()
        .map(|(name, states)| json!({"name": name, "states": states, "total": states.values().sum::<u64>()}));
    let total: u64 = counts.values().flat_map(|states| states.values()).sum();
    with_context(
        analysis,
        scope,
        json!({"user": user, "names": names.collect::<Vec<_>>(), "total": total}),
    )
}

fn noun(by: GroupBy) -> &'static str {
    if by == GroupBy::User {
        "user"
    } else {
        "account"
    }
}

pub fn usage_page(analysis: &Analysis, scope: &Scope, by: GroupBy, user: Option<&str>) -> Page {
    let mut table = Table::new([
        &*noun(by).to_uppercase(),
        ">RUNNING",
        ">GPUS",
        ">CPUS",
        ">MEMORY",
        ">STRANDS",
        ">PENDING",
        "WAITS FOR",
    ]);
    for row in usage::sum(&analysis.cluster, analysis.blame(), scope, by, user) {
        let holds = [
            row.holds.jobs.to_string(),
            words::marked(row.holds.gpus, row.gpus_estimated),
            row.holds.cpus.to_string(),
            row.holds.memory.to_string(),
        ];
        let strands = Line::of(
            words::stranded_gpus(row.stranded_gpus, row.stranded_gpus_estimated),
            if row.stranded_gpus > 0.0 {
                Tone::Stranded
            } else {
                Tone::Plain
            },
        );
        let waits = [
            row.pending_jobs.to_string(),
            if row.waits_for.jobs > 0 {
                words::demand(row.waits_for)
            } else {
                "-".into()
            },
        ];
        table.row(
            [row.name.as_deref().unwrap_or("(none)").into()]
                .into_iter()
                .chain(holds.map(Line::from))
                .chain([strands])
                .chain(waits.map(Line::from)),
        );
    }
    let whose = user
        .map(|user| format!("jobs of {user} in "))
        .unwrap_or_default();
    let subject = format!("{whose}{} by {}", words::scope_name(scope), noun(by));
    let note = Line::of(
        "STRANDS counts other GPUs that their jobs leave unusable; ≈ marks an estimate.",
        Tone::Dim,
    );
    [
        vec![
            headline::title(analysis.snapshot(), Some(&subject)),
            Line::default(),
        ],
        table.lines(),
        vec![note],
    ]
    .concat()
}

pub fn usage_json(analysis: &Analysis, scope: &Scope, by: GroupBy, user: Option<&str>) -> Value {
    let rows = usage::sum(&analysis.cluster, analysis.blame(), scope, by, user)
        .into_iter()
        .map(|row| {
            json!({
                "name": row.name,
                "holds": DemandFigures::from(row.holds),
                "gpus_estimated": row.gpus_estimated,
                "waits_for": DemandFigures::from(row.waits_for),
                "pending_jobs": row.pending_jobs,
                "stranded_gpus": rounded(row.stranded_gpus, 2),
                "estimated": row.stranded_gpus_estimated,
            })
        });
    with_context(
        analysis,
        scope,
        json!({"by": noun(by), "user": user, "rows": rows.collect::<Vec<_>>()}),
    )
}
