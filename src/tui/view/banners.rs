//! What must be read before the figures: a failed poll, missing parts, and the pinned request.

use ratatui::layout::Rect;

use super::canvas::{Canvas, take_top};
use crate::{
    analysis::Failure,
    report::{Line, Tone, headline, words},
    scheduling::Verdict,
    tui::{App, question::Asked},
};

/// `backing off, next try in 2m`.
pub fn next_poll(app: &App) -> Option<String> {
    let polling = app.feed.polling?;
    let backing_off = if polling.is_backing_off() {
        "backing off, "
    } else {
        ""
    };
    Some(match polling.busy {
        true => "asking now".into(),
        false => format!(
            "{backing_off}next poll in {}",
            words::duration(polling.next_at.since(app.now))
        ),
    })
}

fn failure(app: &App, failure: &Failure) -> Line {
    let label = if app.feed.analysis.is_some() {
        " stale: "
    } else {
        " no data: "
    };
    let next = next_poll(app)
        .map(|next| format!(" · {next}"))
        .unwrap_or_default();
    Line::of(label, Tone::Bad)
        .with(&failure.cause, Tone::Bad)
        .plain(next)
}

fn pinned(app: &App, asked: &Asked) -> Line {
    let verdict = match &asked.reply {
        Some(Ok(reply)) => reply.page.first().cloned().unwrap_or_default(),
        Some(Err(cause)) => Line::of(cause, Tone::Bad),
        None => Line::default(),
    };
    let label = match &asked.reply {
        Some(Ok(reply)) if reply.verdict == Verdict::Now && app.feed.failure.is_none() => Line::of(
            if reply.is_deferred {
                " Your job has room now "
            } else {
                " Your job would start now "
            },
            Tone::Good,
        ),
        _ => Line::of(" Pinned ", Tone::Accent),
    };
    let word = verdict
        .spans()
        .next()
        .filter(|_| !app.is_roomy() && asked.verdict() != Some(Verdict::Now));
    let label = word.map_or(label.clone(), |(word, tone)| {
        label.with(format!("{word} "), tone)
    });
    label
        .dim("· ")
        .plain(asked.options.value().trim())
        .dim(" · ")
        .then(verdict)
        .dim(" · p unpins")
}

pub fn draw(canvas: &mut Canvas, area: &mut Rect, app: &App) {
    let (width, most) = (
        usize::from(area.width),
        if app.feed.analysis.is_some() { 2 } else { 9 },
    );
    let mut show = |line: Line, most: usize, lit: usize| {
        let lines = if most > 1 {
            line.wrapped(width)
        } else {
            vec![line]
        };
        let rows = take_top(area, lines.len().min(most));
        canvas.lines(rows, lines);
        canvas.reverse(rows, 0, lit);
    };
    let is_slow = app
        .feed
        .polling
        .is_some_and(|polling| polling.is_backing_off());
    match &app.feed.failure {
        Some(failed) => show(failure(app, failed), most, 0),
        None if is_slow => show(
            Line::of(" polls are slow: ", Tone::Warn).plain(next_poll(app).unwrap_or_default()),
            1,
            0,
        ),
        None if app.feed.analysis.is_none() => {
            show(Line::of(" Waiting for the first data…", Tone::Dim), 1, 0)
        }
        None => {}
    }
    let warnings = app
        .shown()
        .map(|(analysis, _)| headline::warnings(analysis.snapshot()))
        .unwrap_or_default();
    if let Some((first, rest)) = warnings.split_first() {
        let more = if rest.is_empty() {
            String::new()
        } else {
            format!(" (+{}, see ?)", rest.len())
        };
        show(
            Line::of(format!(" ! {first}"), Tone::Warn)
                .cut(width.saturating_sub(more.len()))
                .dim(more),
            1,
            0,
        );
    }
    if let Some(asked) = &app.questions.pinned {
        let line = pinned(app, asked);
        let lit = line
            .spans()
            .next()
            .filter(|(_, tone)| *tone == Tone::Good)
            .map_or(0, |(label, _)| label.len());
        show(line, if app.is_roomy() { 2 } else { 1 }, lit);
    }
}
