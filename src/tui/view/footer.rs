//! The bottom line: the filter being typed, a message, or hints from the key table.

use ratatui::layout::Rect;

use super::canvas::{Canvas, take_bottom};
use crate::{
    report::{Line, Tone},
    tui::{
        App, View,
        app::Typing,
        keys::{self, Binding},
    },
};

/// The hints that suit the screen, by their words in the key table, the most useful first.
fn wanted(app: &App) -> Vec<&'static str> {
    let of_view: &[&str] = match app.view {
        _ if app.overlay.is_some() => &["back", "move"],
        View::Nodes if !app.is_roomy() => {
            &["partition", "fit", "filter", "export", "sort", "detail"]
        }
        View::Nodes => &[
            "partition",
            "focus",
            "fit",
            "filter",
            "export",
            "sort",
            "detail",
            "refresh",
            "view",
        ],
        View::Map => &[
            "partition",
            "move",
            "sideways",
            "detail",
            "filter",
            "fit",
            "view",
        ],
        View::Jobs => &["partition", "detail", "filter", "sort", "mine", "view"],
        View::Scheduler => &["move", "refresh", "view"],
        View::Trends if app.logged.is_some() => &["partition", "log/live", "move", "view"],
        View::Trends => &["partition", "move", "view"],
    };
    [&["help", "quit", "step", "play", "hour", "day"], of_view].concat()
}

fn hint(label: &str, hint: &str) -> Line {
    Line::of(label, Tone::Accent).dim(format!(" {hint}"))
}

fn hints(app: &App, width: usize) -> Line {
    let bindings: Vec<&Binding> = keys::active(app.replay.is_some()).collect();
    let (mut left, mut chosen) = (width + 1, Vec::new());
    for at in wanted(app)
        .into_iter()
        .filter_map(|word| bindings.iter().position(|binding| binding.hint == word))
    {
        let line = hint(bindings[at].label, bindings[at].hint);
        if let Some(rest) = left.checked_sub(line.width() + 2) {
            left = rest;
            chosen.push((at, line));
        }
    }
    chosen.sort_by_key(|(at, _)| *at);
    Line::from(" ").then(Line::join(chosen.into_iter().map(|(_, line)| line), "  "))
}

pub fn draw(canvas: &mut Canvas, area: &mut Rect, app: &App) {
    let width = usize::from(area.width);
    let lines = match (&app.message, app.typing) {
        (_, Some(Typing::Filter)) => {
            let examples = match app.is_among_jobs() {
                true => "job, name, user, account, state or reason",
                false => "name, hostlist, model, feature, state, user, usable or stranded",
            };
            return canvas.input(
                take_bottom(area, 1),
                " /",
                &app.arrangement().filter,
                examples,
            );
        }
        (Some((message, _)), _) => Line::from(" ").then(message.clone()).wrapped(width),
        (None, Some(Typing::Fit)) => {
            let pin = app
                .replay
                .is_none()
                .then(|| hint("enter", "pin it: ring when it would start"));
            let all = [hint(" esc", "close")]
                .into_iter()
                .chain(pin)
                .chain([hint("↑↓", "scroll")]);
            vec![Line::join(all, "  ")]
        }
        (None, None) if area.height < 7 => return,
        (None, None) => vec![hints(app, width)],
    };
    canvas.lines(take_bottom(area, lines.len().min(3)), lines);
}
