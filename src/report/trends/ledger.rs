//! The part of `history --accounting` that a log cannot give, and what a rebuilt past cannot know.

use super::sums::shown_hours;
use crate::{
    analysis::ledger::{Held, Ledger, SizeClass},
    model::Whose,
    report::{Column, Line, Page, Table, Tone, headline, words},
};

const ROWS_SHOWN: usize = 10;

/// What every rebuilt figure is to be read with.
pub fn limits_of_rebuilding(
    whose: Whose,
    knows_idle_resources: bool,
    counts_gpus: bool,
) -> Vec<&'static str> {
    let mut limits = vec![
        "Rebuilt from accounting, on today's nodes and partitions.",
        "Nodes that were drained, down or reserved count as usable, and changes of hardware are not known.",
    ];
    if whose == Whose::Own {
        limits.push("Only your own jobs are in it, because of PrivateData or the config. What was idle is unknown.");
    } else if !knows_idle_resources {
        limits.push("The records lack NodeList, so what was usable or stranded is unknown.");
    }
    if !counts_gpus {
        limits.push("GPUs are not an accounted TRES here, so their use is unknown.");
    }
    limits
}

pub fn page(ledger: &Ledger) -> Page {
    let accounts = held_table("ACCOUNT", &ledger.by_account, ledger.counts_gpus);
    let users = held_table("USER", &ledger.by_user, ledger.counts_gpus);
    let states = held_table("STATE", &ledger.by_state, ledger.counts_gpus);
    let mut page = Page::new();
    for (heading, table) in [
        ("Held, by account", accounts),
        ("Held, by user", users),
        ("Waits, by the size of the job", waits_table(ledger)),
        ("How runs ended", states),
    ] {
        // The first line of a table has its headings.
        if table.len() > 1 {
            page.extend(headline::section(heading));
            page.extend(table);
        }
    }
    page
}

fn held_table(heading: &str, rows: &[Held], counts_gpus: bool) -> Page {
    let first = Column::left(format!("  {heading}"));
    let mut table = Table::new(
        [first]
            .into_iter()
            .chain(["RUNS", "GPU-H", "CPU-H"].map(Column::right)),
    );
    for held in rows.iter().take(ROWS_SHOWN) {
        let name = if held.name.is_empty() {
            "(none)"
        } else {
            &held.name
        };
        let gpu_hours = if counts_gpus {
            shown_hours(held.gpu_hours)
        } else {
            "?".into()
        };
        table.row(
            [
                format!("  {name}"),
                held.runs.to_string(),
                gpu_hours,
                shown_hours(held.cpu_hours),
            ]
            .map(Line::from),
        );
    }
    let mut page = table.lines();
    if rows.len() > ROWS_SHOWN {
        page.push(Line::of(
            format!("  and {} more, which --json lists", rows.len() - ROWS_SHOWN),
            Tone::Dim,
        ));
    }
    page
}

/// `1 GPU`, `2-4 GPUs`, `1025+ CPUs`.
fn size(class: SizeClass) -> String {
    let unit = if class.counts_cpus { "CPU" } else { "GPU" };
    match class.most {
        Some(most) if most == class.least => words::count(most.into(), unit),
        Some(most) => format!("{}-{most} {unit}s", class.least),
        None => format!("{}+ {unit}s", class.least),
    }
}

fn waits_table(ledger: &Ledger) -> Page {
    let figures = ["RUNS", "MEDIAN", "9 IN 10"].map(Column::right);
    let mut table = Table::new([Column::left("  SIZE")].into_iter().chain(figures));
    for waits in &ledger.waits {
        let cells = [
            format!("  {}", size(waits.size)),
            waits.runs.to_string(),
            words::duration(waits.median_seconds),
            words::duration(waits.nine_in_ten_seconds),
        ];
        table.row(cells.map(Line::from));
    }
    table.lines()
}
