//! The fit panel: a line of sbatch's options, and the verdict on it.

use ratatui::layout::Rect;

use crate::{
    report::{Line, Tone},
    tui::{
        place::Size,
        session::Session,
        widgets::{
            canvas::{Canvas, Frame, Target},
            layout::take_top,
            marks::LANDING,
            text,
        },
    },
};

/// It does not follow the answer's length, so the input stays put while typing.
pub fn height(size: Size) -> usize {
    let rows = usize::from(size.height);
    if size.is_roomy() {
        (rows * 2 / 5).clamp(8, 18)
    } else {
        (rows * 3 / 5).max(3)
    }
}

pub fn draw(canvas: &mut Canvas, area: Rect, session: &mut Session) {
    let asked = &session.fit.typed;
    let mut frame = Frame::titled("Would it start?");
    if let Some(partition) = &asked.partition {
        frame.title = frame
            .title
            .dim(format!(" · in {partition}, unless -p names another"));
    }
    frame.target = Some(Target::Text);
    frame.is_focused = true;
    let mut inside = canvas.pane(area, frame);
    let example = "--gres=gpu:2 -c 16 --mem=64G -t 4:00:00";
    canvas.input(take_top(&mut inside, 1), "▸ ", &asked.options, example);
    let page = match &asked.reply {
        Some(Ok(reply)) => reply.page.clone(),
        Some(Err(cause)) => vec![cause.line()],
        None => {
            let advice = [
                "Type sbatch's options or a script's name, or paste an sbatch, srun or salloc line.".into(),
                format!("Nothing is submitted. {LANDING} marks the nodes that the job would get."),
            ];
            advice.map(|line| Line::of(line, Tone::Dim)).into()
        }
    };
    session
        .scroll
        .draw(canvas, inside, text::wrap(&page, inside.width.into()));
    canvas.foot(area, session.scroll.more());
}
