//! The fit panel: a line of sbatch's options, and the verdict on it.

use ratatui::layout::{Margin, Rect};

use super::canvas::{Canvas, take_top};
use crate::{
    report::{Line, Tone},
    tui::App,
};

/// It does not follow the answer's length, so the input stays put while typing.
pub fn height(app: &App) -> usize {
    let rows = usize::from(app.size.1);
    if app.is_roomy() {
        (rows * 2 / 5).clamp(8, 18)
    } else {
        (rows * 3 / 5).max(2)
    }
}

pub fn draw(canvas: &mut Canvas, area: Rect, app: &App) {
    let (asked, is_boxed) = (&app.questions.typed, app.is_roomy());
    let place = asked
        .partition
        .as_ref()
        .map(|name| format!(" · in {name}, unless -p names another"));
    let title = Line::of("Would it start?", Tone::Strong).dim(place.unwrap_or_default());
    let inner = canvas.pane(
        area,
        if is_boxed { title } else { Line::default() },
        Line::default(),
        true,
    );
    let mut inner = inner.inner(Margin::new(is_boxed.into(), 0));
    canvas.input(
        take_top(&mut inner, 1),
        "sbatch ",
        &asked.options,
        "--gres=gpu:2 -c 16 --mem=64G -t 4:00:00, or a script",
    );
    match &asked.reply {
        Some(Ok(reply)) => canvas.scrolled(inner, &reply.page, app.scroll),
        Some(Err(cause)) => canvas.scrolled(inner, &[Line::of(cause, Tone::Warn)], 0),
        None => canvas.scrolled(
            inner,
            &[Line::of(
                "Nothing is submitted. ● marks the nodes it would get.",
                Tone::Dim,
            )],
            0,
        ),
    };
}
