//! The help page: where the data comes from, the keys, and what the glyphs mean.

use super::banners;
use crate::{
    report::{Line, Page, Table, Tone, headline, words},
    tui::{App, keys},
};

fn polling(app: &App) -> Option<Line> {
    let polling = app.feed.polling?;
    let load = match polling.rpcs_per_minute {
        Some(rate) => format!(
            "This client sends the controller {} RPCs a minute.",
            words::decimal(rate)
        ),
        None if app.feed.analysis.is_some() => "This client sends the controller no RPCs.".into(),
        None => String::new(),
    };
    let (every, took) = (
        words::decimal(polling.interval.as_secs_f64()),
        polling.last_took.as_secs_f64(),
    );
    let next = banners::next_poll(app)?;
    Some(format!("Polls every {every} s; the last took {took:.2} s; {next}. {load}").into())
}

fn meanings(app: &App) -> Page {
    let (theme, mut table) = (&app.theme, Table::without_headings(2));
    for (glyph, tone, class, meaning) in [
        (
            theme.used_symbol.as_str(),
            Tone::Used,
            "used",
            "allocated to jobs",
        ),
        (
            &theme.stranded_symbol,
            Tone::Stranded,
            "stranded",
            "idle, on a node without the CPUs or memory to use it",
        ),
        (
            &theme.free_symbol,
            Tone::Usable,
            "usable",
            "idle, and a job can really have it",
        ),
        (
            &theme.unavailable_symbol,
            Tone::Unavailable,
            "unavailable",
            "idle, but down, drained or reserved",
        ),
        ("?", Tone::Warn, "unknown", "Slurm's output does not say"),
        (
            "3×2",
            Tone::Plain,
            "fits",
            "3 jobs of 2 GPUs, or of half a node (1/2), fit at once",
        ),
        (
            "2 × 8",
            Tone::Plain,
            "GPU",
            "a job on 2 nodes with 8 GPUs each",
        ),
        (
            "12 ×20",
            Tone::Plain,
            "",
            "20 waiting tasks of the array 12",
        ),
        (
            "fragmentation",
            Tone::Plain,
            "",
            "the idle share in pieces too small for waiting jobs",
        ),
        (
            "≈",
            Tone::Plain,
            "estimate",
            "a multi-node job's share of a node is inferred",
        ),
        (
            "×",
            Tone::Dim,
            "partition",
            "you may not submit to it (with ?, perhaps not)",
        ),
    ] {
        table.row([
            Line::of(glyph, tone).plain(format!(" {class}")),
            meaning.into(),
        ]);
    }
    table.lines()
}

pub fn page(app: &App) -> Page {
    let snapshot = app.shown().map(|(analysis, _)| analysis.snapshot());
    let slurm = snapshot.and_then(|snapshot| snapshot.settings.as_ref()?.version.as_ref());
    let versions = format!("slurmfrag {}", env!("CARGO_PKG_VERSION"));
    let mut page = vec![
        Line::of(versions, Tone::Strong)
            .dim(slurm.map(|it| format!(" · Slurm {it}")).unwrap_or_default()),
    ];
    page.extend(polling(app).iter().flat_map(|line| line.wrapped(74)));
    let failure = app
        .feed
        .failure
        .iter()
        .map(|failure| format!("the last poll failed: {}", failure.cause));
    let warnings = failure
        .chain(snapshot.map(headline::warnings).unwrap_or_default())
        .chain(app.notices.clone());
    page.extend(warnings.map(|warning| Line::of(format!("! {warning}"), Tone::Warn)));
    let mut table = Table::without_headings(2);
    for binding in keys::active(app.replay.is_some()) {
        table.row([Line::of(binding.label, Tone::Accent), binding.help.into()]);
    }
    [page, table.lines(), meanings(app)].join(&Line::default())
}
