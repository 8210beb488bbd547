//! The help page: where the data comes from, the keys, and what the marks mean.

use super::banners;
use crate::{
    report::{Line, Page, Tone, words},
    tui::{
        app::App,
        details::Detail,
        keys,
        session::Session,
        widgets::{
            marks::{Glyphs, LANDING, Mark},
            table::{Column, ESSENTIAL, Table},
            text,
        },
    },
};

const BLOCK_WIDTH: usize = 74;

fn polling(session: &Session) -> Option<Line> {
    let polling = session.feed.polling?;
    let load = match polling.rpcs_per_minute {
        Some(rate) => format!(
            "This client sends the controller {} RPCs a minute.",
            words::decimal(rate)
        ),
        None if session.feed.analysis.is_some() => {
            "This client sends the controller no RPCs.".into()
        }
        None => String::new(),
    };
    let every = words::decimal(polling.interval.as_secs_f64());
    let took = polling.last_took.as_secs_f64();
    let next = banners::next_poll(session)?;
    Some(format!("Polls every {every} s; the last took {took:.2} s; {next}. {load}").into())
}

fn source(app: &App) -> Page {
    let session = &app.session;
    let mut versions = Line::of(
        format!("slurmfrag {}", env!("CARGO_PKG_VERSION")),
        Tone::Strong,
    );
    if let Some(analysis) = &session.feed.analysis
        && let Some(settings) = &analysis.snapshot().settings
        && let Some(slurm) = &settings.version
    {
        versions = versions.dim(format!(" · Slurm {slurm}"));
    }
    let mut page = vec![versions];
    page.extend(polling(session));
    let failure = session.feed.failure.as_ref();
    let failure = failure.map(|failure| format!("the last poll failed: {}", failure.cause));
    for warning in failure.iter().chain(&session.warnings).chain(&app.notices) {
        page.push(Line::of(format!("! {warning}"), Tone::Warn));
    }
    page
}

fn two_columns() -> Table {
    Table::new([
        Column::text("", ESSENTIAL),
        Column::flexible("", 10, ESSENTIAL),
    ])
}

fn meaning(mark: Mark) -> &'static str {
    match mark {
        Mark::Mine => "held by one of your jobs",
        Mark::Used => "held by someone else's job",
        Mark::Preemptible => "held by a job that yours could preempt",
        Mark::Stranded => "idle, on a node without the CPUs or memory to use it",
        Mark::Usable => "idle, and a job can really have it",
        Mark::Unavailable => "idle, but down, drained or reserved",
        Mark::Unknown => "Slurm's output does not say",
    }
}

fn marks(session: &Session) -> Table {
    let glyphs = Glyphs::general(&session.theme);
    let mut table = two_columns();
    for mark in Mark::ALL {
        let label = glyphs.mark(mark).plain(format!(" {}", mark.word()));
        table.push([label.into(), meaning(mark).into()]);
    }
    let landing = Line::of(LANDING, Tone::Accent).plain(" your request");
    table.push([
        landing.into(),
        "where the job in the fit panel would run".into(),
    ]);
    for (word, meaning) in [
        ("≈ estimate", "an amount that Slurm does not report"),
        (
            "planned",
            "the start if every job uses its whole time limit",
        ),
        (
            "likely",
            "the start to expect from past jobs, sooner or later",
        ),
    ] {
        table.push([word.into(), meaning.into()]);
    }
    table
}

pub fn detail(app: &App, width: usize) -> Detail {
    let width = width.min(BLOCK_WIDTH);
    let mut keys = two_columns();
    for binding in keys::active(app.replay.is_some()) {
        keys.push([
            Line::of(binding.label, Tone::Accent).into(),
            binding.help.into(),
        ]);
    }
    Detail {
        title: Line::of("Help", Tone::Strong),
        blocks: vec![
            text::wrap(&source(app), width),
            marks(&app.session).lines(width),
            keys.lines(width),
        ],
    }
}
