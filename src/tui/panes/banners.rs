//! What must be read before the figures: a failed poll, missing parts, news of the viewer's jobs,
//! and the pinned request.

use ratatui::layout::Rect;

use crate::{
    analysis::Doubt,
    report::{Line, Tone, doubt, words},
    scheduling::Verdict,
    tui::{
        app::App,
        event::Reply,
        fit_panel::Asked,
        keys::Action,
        place::Tab,
        session::Session,
        widgets::{
            canvas::{Canvas, Target},
            layout::{first_fitting, take_left, take_top},
        },
    },
};

/// `backing off, next poll in 2m`.
pub fn next_poll(session: &Session) -> Option<String> {
    let polling = session.feed.polling?;
    if polling.busy {
        return Some("asking now".into());
    }
    let wait = words::duration(polling.next_at.since(session.now));
    Some(if polling.is_backing_off() {
        format!("backing off, next poll in {wait}")
    } else {
        format!("next poll in {wait}")
    })
}

/// Takes the rows that it needs off the top of `area`.
pub fn draw(canvas: &mut Canvas, area: &mut Rect, app: &App) {
    draw_polling(canvas, area, &app.session);
    draw_warnings(canvas, area, &app.session);
    draw_notices(canvas, area, app);
    if let Some(asked) = &app.session.fit.pinned {
        draw_pinned(canvas, area, &app.session, asked);
    }
}

/// Draws `line` on at most `most` rows, and gives those rows.
fn draw_wrapped(canvas: &mut Canvas, area: &mut Rect, line: Line, most: usize) -> Rect {
    let lines = if most > 1 {
        line.wrapped(area.width.into())
    } else {
        vec![line]
    };
    let rows = take_top(area, lines.len().min(most));
    canvas.lines(rows, lines);
    rows
}

fn draw_polling(canvas: &mut Canvas, area: &mut Rect, session: &Session) {
    let feed = &session.feed;
    let has_data = feed.analysis.is_some();
    let line = if let Some(failure) = &feed.failure {
        let label = if has_data { "stale" } else { "no data" };
        let cause = Line::of(format!(" {label}: {}", failure.cause), Tone::Bad);
        Line::join(
            [cause]
                .into_iter()
                .chain(next_poll(session).map(Line::from)),
            " · ",
        )
    } else if feed.polling.is_some_and(|polling| polling.is_backing_off()) {
        Line::of(" polls are slow: ", Tone::Warn).plain(next_poll(session).unwrap_or_default())
    } else if has_data {
        return;
    } else {
        Line::of(" Waiting for the first data…", Tone::Dim)
    };
    draw_wrapped(canvas, area, line, if has_data { 2 } else { 9 });
}

fn draw_warnings(canvas: &mut Canvas, area: &mut Rect, session: &Session) {
    let Some(first) = session.warnings.first() else {
        return;
    };
    let more = match session.warnings.len() - 1 {
        0 => String::new(),
        more => format!(" (+{more}, see ?)"),
    };
    let room = usize::from(area.width).saturating_sub(more.len());
    let row = take_top(area, 1);
    canvas.line(
        row,
        Line::of(format!(" ! {first}"), Tone::Warn)
            .cut(room)
            .dim(more),
    );
    canvas.on_click(row, Target::Action(Action::Help));
}

fn draw_notices(canvas: &mut Canvas, area: &mut Rect, app: &App) {
    let Some(analysis) = &app.session.feed.analysis else {
        return;
    };
    let banners = &app.notifications.banners;
    let most = if app.session.size.height >= 30 { 3 } else { 1 };
    let hidden = banners.len().saturating_sub(most);
    for (number, banner) in banners.iter().enumerate().skip(hidden) {
        let time = analysis.snapshot().zone.format(banner.posted, " %H:%M ");
        let tone = banner.notice.kind.tone();
        let mut line = Line::of(&time, tone).with(format!(" {}", banner.notice.sentence), tone);
        if number == hidden && hidden > 0 {
            line = line.dim(format!(" (+{hidden} earlier)"));
        }
        let with_hint = line.clone().dim(" · 7 shows your jobs");
        let line = first_fitting([with_hint, line], area.width.into());
        let mut rows = draw_wrapped(canvas, area, line, 2);
        canvas.on_click(rows, Target::Action(Action::Show(Tab::Mine)));
        canvas.reverse(take_left(&mut take_top(&mut rows, 1), time.len()));
    }
}

/// The pinned verdict in one line. The doubt about it comes first, and so do the caveats of a `now`,
/// since the end of the line may be cut off.
fn verdict(reply: &Reply, asked: &Asked, doubt: Option<&Doubt>) -> Line {
    let is_now = reply.verdict == Verdict::Now;
    let mut warnings = Vec::new();
    match doubt {
        // A failed poll has a banner of its own.
        Some(Doubt::PollFailed { .. }) => {}
        Some(doubt) => warnings.push(doubt::sentence(doubt)),
        None if is_now && asked.good_news().is_none() => {
            warnings.push(doubt::sentence(&Doubt::Unconfirmed))
        }
        None => {}
    }
    if is_now && !reply.caveats.is_empty() {
        warnings.push(format!("caveat: {}", reply.caveats.join("; ")));
    }
    let warnings = warnings
        .into_iter()
        .map(|warning| Line::of(warning, Tone::Warn));
    Line::join(warnings.chain([reply.summary.clone()]), " · ")
}

fn draw_pinned(canvas: &mut Canvas, area: &mut Rect, session: &Session, asked: &Asked) {
    let doubt = session.feed.doubt(session.now);
    let summary = match &asked.reply {
        Some(Ok(reply)) => verdict(reply, asked, doubt.as_ref()),
        Some(Err(cause)) => cause.line(),
        None => Line::default(),
    };
    let good_news = match asked.good_news() {
        _ if doubt.is_some() => "",
        Some(reply) if reply.is_deferred => " Your job has room now ",
        Some(_) => " Your job would start now ",
        None => "",
    };
    let label = match good_news {
        "" => Line::of(" Pinned ", Tone::Accent),
        news => Line::of(news, Tone::Good),
    };
    let is_roomy = session.size.is_roomy();
    let parts = if is_roomy {
        [asked.text().into(), summary]
    } else {
        [summary, asked.text().into()]
    };
    let line = label
        .dim("· ")
        .then(Line::join(parts, " · "))
        .dim(" · p unpins");
    let mut rows = draw_wrapped(canvas, area, line, if is_roomy { 2 } else { 1 });
    canvas.reverse(take_left(&mut take_top(&mut rows, 1), good_news.len()));
}
