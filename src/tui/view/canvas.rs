//! Puts the reports' lines, and boxes, on the screen's cells.

use anstyle::Effects;
use ratatui::{
    buffer::Buffer,
    layout::{Margin, Rect},
    style::{Color, Modifier, Style},
    widgets::{Block, BorderType, Clear, Widget},
};
use tui_input::Input;

use crate::{
    config::Theme,
    report::{Line, Tone},
    tui::{App, app::Drawn},
};

pub struct Canvas<'a> {
    buffer: &'a mut Buffer,
    theme: &'a Theme,
    boxed: bool,
    pub drawn: Drawn,
}

fn color(color: anstyle::Color) -> Color {
    use Color::*;
    const NAMED: [Color; 16] = [
        Black,
        Red,
        Green,
        Yellow,
        Blue,
        Magenta,
        Cyan,
        Gray,
        DarkGray,
        LightRed,
        LightGreen,
        LightYellow,
        LightBlue,
        LightMagenta,
        LightCyan,
        White,
    ];
    match color {
        anstyle::Color::Ansi(named) => NAMED[named as usize],
        anstyle::Color::Ansi256(indexed) => Indexed(indexed.0),
        anstyle::Color::Rgb(rgb) => Rgb(rgb.0, rgb.1, rgb.2),
    }
}

/// Splits off the top `rows` of `area`, or as many as it has.
pub fn take_top(area: &mut Rect, rows: usize) -> Rect {
    let top = Rect {
        height: rows.min(area.height.into()) as u16,
        ..*area
    };
    (area.y, area.height) = (top.bottom(), area.height - top.height);
    top
}

pub fn take_bottom(area: &mut Rect, rows: usize) -> Rect {
    let mut bottom = *area;
    *area = take_top(&mut bottom, usize::from(area.height).saturating_sub(rows));
    bottom
}

pub fn take_left(area: &mut Rect, columns: usize) -> Rect {
    let left = Rect {
        width: columns.min(area.width.into()) as u16,
        ..*area
    };
    (area.x, area.width) = (left.right(), area.width - left.width);
    left
}

/// `left` and `right` at the two ends of `width` cells. The left gives way.
pub fn spread(left: Line, right: Line, width: usize) -> Line {
    left.left(width.saturating_sub(right.width() + 1))
        .plain(" ")
        .then(right)
}

/// The first of `forms` that fits in `width` cells, or else the last.
pub fn fitting(forms: impl IntoIterator<Item = Line>, width: usize) -> Line {
    let mut forms = forms.into_iter().peekable();
    std::iter::from_fn(|| forms.next().map(|form| (form, forms.peek().is_none())))
        .find_map(|(form, is_last)| (is_last || form.width() <= width).then_some(form))
        .unwrap_or_default()
}

impl<'a> Canvas<'a> {
    pub fn new(buffer: &'a mut Buffer, app: &'a App) -> Self {
        Self {
            buffer,
            theme: &app.theme,
            boxed: app.is_roomy(),
            drawn: Drawn::default(),
        }
    }

    pub fn style(&self, tone: Tone) -> Style {
        let style = tone.style(self.theme);
        let effects = [
            (Effects::BOLD, Modifier::BOLD),
            (Effects::DIMMED, Modifier::DIM),
            (Effects::ITALIC, Modifier::ITALIC),
            (Effects::UNDERLINE, Modifier::UNDERLINED),
            (Effects::INVERT, Modifier::REVERSED),
        ];
        let held = effects
            .into_iter()
            .filter(|(effect, _)| style.get_effects().contains(*effect));
        Style {
            fg: style.get_fg_color().map(color),
            bg: style.get_bg_color().map(color),
            ..Style::new()
        }
        .add_modifier(held.map(|(_, modifier)| modifier).collect())
    }

    pub fn cell(&mut self, x: u16, y: u16, symbol: &str, style: Style) {
        if let Some(cell) = self.buffer.cell_mut((x, y)) {
            cell.reset();
            cell.set_symbol(symbol).set_style(style);
        }
    }

    /// Writes `line` on `row` of `area`, cut to its width.
    pub fn line(&mut self, area: Rect, row: usize, line: Line) {
        if row >= area.height.into() {
            return;
        }
        let (mut x, y) = (area.x, area.y + row as u16);
        for (text, tone) in line.cut(area.width.into()).spans() {
            let style = Style::reset().patch(self.style(tone));
            x = self
                .buffer
                .set_stringn(x, y, text, area.right().saturating_sub(x).into(), style)
                .0;
        }
    }

    pub fn lines(&mut self, area: Rect, lines: impl IntoIterator<Item = Line>) {
        lines
            .into_iter()
            .take(area.height.into())
            .enumerate()
            .for_each(|(row, line)| self.line(area, row, line));
    }

    /// Shows `width` cells of `row` in reverse video, which needs no colour.
    pub fn reverse(&mut self, area: Rect, row: usize, width: usize) {
        let cells = Rect::new(
            area.x,
            area.y + row.min(area.height.into()) as u16,
            width.min(9999) as u16,
            1,
        );
        self.buffer
            .set_style(cells.intersection(area), Modifier::REVERSED);
    }

    /// A row of a list, behind the cursor's mark. With the focus, the cursor's row is lit up to `lit`.
    pub fn row(
        &mut self,
        area: Rect,
        row: usize,
        line: Line,
        has_cursor: bool,
        lit: Option<usize>,
    ) {
        self.line(
            area,
            row,
            Line::of(if has_cursor { "▸" } else { " " }, Tone::Accent).then(line),
        );
        if let Some(width) = lit.filter(|_| has_cursor) {
            let mut text = area;
            take_left(&mut text, 1);
            self.reverse(text, row, width);
        }
    }

    /// Writes `label` into the box's top or bottom edge, `from` cells in.
    pub fn caption(&mut self, mut edge: Rect, from: usize, label: Line) {
        take_left(&mut edge, from);
        if label.width() > 0 {
            self.line(
                edge,
                0,
                Line::from(" ")
                    .then(label.cut(usize::from(edge.width).saturating_sub(2)))
                    .plain(" "),
            );
        }
    }

    /// Writes `label` into the bottom edge of the box around `area`, if there is one.
    pub fn foot(&mut self, area: Rect, label: Line) {
        if self.boxed {
            self.caption(take_bottom(&mut area.inner(Margin::new(1, 0)), 1), 0, label);
        }
    }

    /// Clears `area` and gives what is left inside its box. A small screen has a title and no box.
    pub fn pane(&mut self, mut area: Rect, title: Line, foot: Line, focused: bool) -> Rect {
        Clear.render(area, self.buffer);
        let inner = if self.boxed {
            let border = if focused {
                BorderType::Thick
            } else {
                BorderType::Rounded
            };
            let edge = self
                .style(if focused { Tone::Accent } else { Tone::Dim })
                .remove_modifier(Modifier::BOLD);
            Block::bordered()
                .border_type(border)
                .border_style(edge)
                .render(area, self.buffer);
            self.caption(take_top(&mut area.inner(Margin::new(1, 0)), 1), 0, title);
            self.foot(area, foot);
            area.inner(Margin::new(1, 1))
        } else {
            self.line(
                take_top(&mut area, usize::from(title.width() > 0)),
                0,
                title,
            );
            area
        };
        if focused {
            self.drawn.page = inner.height.saturating_sub(1).into();
        }
        inner
    }

    /// A pane of text that wraps, and scrolls by `scroll` lines.
    pub fn text(&mut self, area: Rect, title: Line, page: &[Line], scroll: usize, focused: bool) {
        let inner = self
            .pane(area, title, Line::default(), focused)
            .inner(Margin::new(self.boxed.into(), 0));
        let most = self.scrolled(inner, page, scroll);
        if scroll < most {
            self.foot(
                area,
                Line::of(format!("↓ {} more", most - scroll), Tone::Dim),
            );
        }
    }

    /// Gives how far `page` can scroll.
    pub fn scrolled(&mut self, area: Rect, page: &[Line], scroll: usize) -> usize {
        let lines: Vec<Line> = page
            .iter()
            .flat_map(|line| line.wrapped(area.width.into()))
            .collect();
        self.drawn.most_scroll = lines.len().saturating_sub(area.height.into());
        self.lines(
            area,
            lines.into_iter().skip(scroll.min(self.drawn.most_scroll)),
        );
        self.drawn.most_scroll
    }

    /// A line of input behind `prompt`, with the terminal's cursor in it.
    pub fn input(&mut self, mut area: Rect, prompt: &str, input: &Input, hint: &str) {
        self.line(
            take_left(&mut area, prompt.len()),
            0,
            Line::of(prompt, Tone::Accent),
        );
        let width = usize::from(area.width).saturating_sub(1);
        let hidden = input.visual_scroll(width);
        let mut skipped = 0;
        let shown = input.value().trim_start_matches(|c| {
            let is_hidden = skipped < hidden;
            skipped += unicode_width::UnicodeWidthChar::width(c).unwrap_or(0);
            is_hidden
        });
        self.line(
            area,
            0,
            if input.value().is_empty() {
                Line::of(hint, Tone::Dim)
            } else {
                shown.into()
            },
        );
        if !area.is_empty() {
            self.drawn.cursor = Some((
                area.x + input.visual_cursor().saturating_sub(hidden).min(width) as u16,
                area.y,
            ));
        }
    }
}
