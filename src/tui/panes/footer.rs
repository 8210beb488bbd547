//! The bottom line: the filter being typed, a message, or the keys that suit the screen.

use ratatui::layout::Rect;

use crate::{
    report::{Line, Tone},
    tui::{
        app::App,
        keys::{self, Action, Hint},
        session::Mode,
        widgets::{
            canvas::{Canvas, Target},
            layout::{join_fitting, take_bottom, take_left},
        },
    },
};

const MOST_MESSAGE_LINES: usize = 3;

/// A hint with its key.
struct Shown {
    /// Its binding's place in the table of keys, which is the order on the screen.
    order: usize,
    action: Action,
    line: Line,
}

/// The most useful first.
fn hints(app: &App) -> Vec<Hint> {
    let mut hints = vec![
        Hint(Action::Help, "help"),
        Hint(Action::Quit, "quit"),
        Hint(Action::Step(1), "step"),
        Hint(Action::Play, "play"),
    ];
    if !app.session.size.is_roomy() {
        // The top line may have no room for the views' numbers.
        hints.push(Hint(Action::Show(app.views.tab), "view"));
    }
    match (&app.session.mode, app.session.scene()) {
        (Mode::Help, _) => hints.extend([Hint(Action::Back, "back"), Hint::SCROLL]),
        (Mode::Detail(_), _) => {
            hints.extend([Hint(Action::Back, "back"), Hint::SCROLL, Hint::COPY])
        }
        (_, Some(scene)) => {
            if scene.is_zoomed {
                hints.push(Hint(Action::Zoom, "all panes"));
            }
            hints.extend(app.views.shown().hints(scene));
        }
        (_, None) => {}
    }
    hints.extend([
        Hint(Action::Jump(3600), "hour"),
        Hint(Action::Show(app.views.tab), "view"),
    ]);
    hints
}

fn hint_line(key: &str, word: &str) -> Line {
    Line::of(key, Tone::Accent).dim(format!(" {word}"))
}

fn draw_hints(canvas: &mut Canvas, mut row: Rect, app: &App) {
    let mut room = usize::from(row.width) + 1;
    let mut shown: Vec<Shown> = Vec::new();
    for Hint(action, word) in hints(app) {
        let mut bindings = keys::active(app.replay.is_some()).enumerate();
        let Some((order, binding)) = bindings.find(|(_, binding)| binding.has(action)) else {
            continue;
        };
        let line = hint_line(binding.label, word);
        if line.width() + 2 <= room && shown.iter().all(|hint| hint.order != order) {
            room -= line.width() + 2;
            shown.push(Shown {
                order,
                action,
                line,
            });
        }
    }
    shown.sort_by_key(|hint| hint.order);
    take_left(&mut row, 1);
    for hint in shown {
        let place = take_left(&mut row, hint.line.width());
        canvas.line(place, hint.line);
        canvas.on_click(place, Target::Action(hint.action));
        take_left(&mut row, 2);
    }
}

fn fit_hints(app: &App, width: usize) -> Line {
    let mut hints = vec![hint_line(" esc", "close")];
    if app.replay.is_none() {
        hints.push(hint_line("enter", "ring when it fits"));
    }
    hints.extend([
        hint_line("tab", "complete"),
        hint_line("↑↓", "history, scroll"),
        hint_line("ctrl-y", "copy a suggestion"),
    ]);
    join_fitting(hints, "  ", width)
}

/// Takes the rows that it needs off the bottom of `area`.
pub fn draw(canvas: &mut Canvas, area: &mut Rect, app: &App) {
    let width = usize::from(area.width);
    if let Mode::Filtering(among) = app.session.mode {
        let input = app.session.filters.input(among);
        canvas.input(take_bottom(area, 1), " /", input, among.examples());
    } else if let Some(message) = &app.message {
        let lines = Line::from(" ").then(message.text.clone()).wrapped(width);
        canvas.lines(
            take_bottom(area, lines.len().min(MOST_MESSAGE_LINES)),
            lines,
        );
    } else if app.session.mode == Mode::Fitting {
        canvas.line(take_bottom(area, 1), fit_hints(app, width));
    } else if area.height >= 7 {
        draw_hints(canvas, take_bottom(area, 1), app);
    }
}
