//! Puts the reports' lines and the panes' boxes on the screen, and notes what a click would hit.

use ratatui::{
    buffer::Buffer,
    layout::{Margin, Position, Rect},
    style::{Color, Modifier, Style},
    widgets::{Block, BorderType, Clear, Widget},
};
use tui_input::Input;
use unicode_width::UnicodeWidthChar;

use super::{
    layout::{take_left, take_top, with_margins},
    style,
};
use crate::{
    config::Theme,
    report::{Line, Tone},
    tui::{keys::Action, place::Pane},
};

/// What a click on a part of the screen means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// The same as a key.
    Action(Action),
    Pane(Pane),
    /// A row of the pane's list, by its number in the whole list.
    Row(Pane, usize),
    /// Text that lies over the panes, and scrolls.
    Text,
}

/// The outline of a pane, and the words on it.
#[derive(Clone, Debug, Default)]
pub struct Frame {
    pub title: Line,
    /// At the top right, where the title leaves room for it.
    pub corner: Line,
    /// On the bottom edge. A small screen has no boxes, and so no foot.
    pub foot: Line,
    pub target: Option<Target>,
    pub is_focused: bool,
}

impl Frame {
    pub fn titled(title: &str) -> Self {
        Self {
            title: Line::of(title, Tone::Strong),
            ..Self::default()
        }
    }
}

pub struct Canvas<'a> {
    buffer: &'a mut Buffer,
    theme: &'a Theme,
    has_boxes: bool,
    /// Where the terminal's cursor belongs, while text is typed.
    pub cursor: Option<Position>,
    /// A later one lies over an earlier one.
    pub targets: Vec<(Rect, Target)>,
}

impl<'a> Canvas<'a> {
    pub fn new(buffer: &'a mut Buffer, theme: &'a Theme, has_boxes: bool) -> Self {
        Self {
            buffer,
            theme,
            has_boxes,
            cursor: None,
            targets: Vec::new(),
        }
    }

    pub fn style(&self, tone: Tone) -> Style {
        style::convert(tone.style(self.theme))
    }

    pub fn render(&mut self, widget: impl Widget, area: Rect) {
        widget.render(area.intersection(self.buffer.area), self.buffer);
    }

    pub fn on_click(&mut self, area: Rect, target: Target) {
        self.targets.push((area, target));
    }

    /// Writes `line` on the first row of `area`, cut to its width.
    pub fn line(&mut self, area: Rect, line: Line) {
        if area.is_empty() {
            return;
        }
        let mut x = area.x;
        for (text, tone) in line.cut(area.width.into()).spans() {
            let room = area.right().saturating_sub(x).into();
            let style = Style::reset().patch(self.style(tone));
            (x, _) = self.buffer.set_stringn(x, area.y, text, room, style);
        }
    }

    /// Writes a line of one cell at the corner of `area`. It is quicker than [`Self::line`].
    pub fn glyph(&mut self, area: Rect, glyph: &Line) {
        for (symbol, tone) in glyph.spans() {
            let style = self.style(tone);
            if let Some(cell) = self.buffer.cell_mut(area.as_position()) {
                cell.set_symbol(symbol).set_style(style);
            }
        }
    }

    pub fn lines(&mut self, mut area: Rect, lines: impl IntoIterator<Item = Line>) {
        for line in lines.into_iter().take(area.height.into()) {
            self.line(take_top(&mut area, 1), line);
        }
    }

    /// Shows `area` in reverse video.
    pub fn reverse(&mut self, area: Rect) {
        self.buffer.set_style(area, Modifier::REVERSED);
    }

    /// Gives `area` the cursor's background.
    pub fn highlight(&mut self, area: Rect) {
        if !self.theme.color {
            return self.reverse(area);
        }
        let cursor = style::convert(self.theme.palette().cursor);
        for position in area.intersection(self.buffer.area).positions() {
            let cell = &mut self.buffer[position];
            cell.bg = cursor.bg.unwrap_or_default();
            // The terminal's own text colour may be unreadable on this background.
            if cell.fg == Color::Reset {
                cell.fg = cursor.fg.unwrap_or_default();
            }
        }
    }

    /// Points at `row` from the pane's margin. With `is_lit`, the whole row is highlighted too.
    pub fn mark_cursor(&mut self, row: Rect, is_lit: bool) {
        let row = with_margins(row).intersection(self.buffer.area);
        self.line(row, Line::of("▸", Tone::Accent));
        if is_lit {
            self.highlight(row);
        }
    }

    /// How many rows a pane's frame takes.
    pub fn frame_height(&self) -> usize {
        if self.has_boxes { 2 } else { 1 }
    }

    /// How many columns a pane as wide as `area` has for its content.
    pub fn inner_width(&self, area: Rect) -> usize {
        usize::from(area.width).saturating_sub(if self.has_boxes { 4 } else { 1 })
    }

    /// The rectangle that [`Self::pane`] gives for `area`.
    pub fn inside(&self, mut area: Rect) -> Rect {
        if self.has_boxes {
            return area.inner(Margin::new(2, 1));
        }
        take_top(&mut area, 1);
        take_left(&mut area, 1);
        area
    }

    /// Clears `area`, draws `frame` around it, and gives the room inside.
    pub fn pane(&mut self, area: Rect, frame: Frame) -> Rect {
        self.render(Clear, area);
        if let Some(target) = frame.target {
            self.on_click(area, target);
        }
        if !self.has_boxes {
            let rule = Line::of("─".repeat(area.width.into()), Tone::Faint);
            self.line(area, rule);
            self.captions(area, frame.title, frame.corner);
            return self.inside(area);
        }
        // Without colour, only the line's weight can show the focus.
        let line = if frame.is_focused && !self.theme.color {
            BorderType::Thick
        } else {
            BorderType::Rounded
        };
        let tone = if frame.is_focused {
            Tone::Accent
        } else {
            Tone::Faint
        };
        let style = self.style(tone).remove_modifier(Modifier::BOLD);
        self.render(
            Block::bordered().border_type(line).border_style(style),
            area,
        );
        self.captions(area.inner(Margin::new(1, 0)), frame.title, frame.corner);
        self.foot(area, frame.foot);
        self.inside(area)
    }

    /// Writes `label` into the bottom edge of the box around `area`, if there is a box.
    pub fn foot(&mut self, area: Rect, label: Line) {
        if self.has_boxes && area.height >= 2 {
            let edge = Rect {
                y: area.bottom() - 1,
                height: 1,
                ..area.inner(Margin::new(1, 0))
            };
            self.captions(edge, label, Line::default());
        }
    }

    fn captions(&mut self, mut edge: Rect, left: Line, right: Line) {
        let width = usize::from(edge.width);
        let padded = |label: Line| Line::from(" ").then(label).plain(" ");
        let is_room_for_both = left.width() + right.width() + 4 <= width;
        if left.width() > 0 {
            let room = width.saturating_sub(if self.has_boxes { 2 } else { 1 });
            let label = padded(left.cut(room));
            let cells = Rect {
                width: edge.width.min(label.width() as u16),
                ..edge
            };
            let is_flush = label.width() > width;
            self.line(cells, if is_flush { label.trimmed() } else { label });
        }
        if right.width() > 0 && is_room_for_both {
            take_left(&mut edge, width - right.width() - 2);
            self.line(edge, padded(right));
        }
    }

    /// A line of input behind `prompt`, with the terminal's cursor in it. `example` stands in
    /// while it is empty.
    pub fn input(&mut self, mut area: Rect, prompt: &str, input: &Input, example: &str) {
        let prompt = Line::of(prompt, Tone::Accent);
        self.line(take_left(&mut area, prompt.width()), prompt);
        let width = usize::from(area.width).saturating_sub(1);
        let hidden = input.visual_scroll(width);
        let mut letters = input.value().chars();
        let mut skipped = 0;
        while skipped < hidden
            && let Some(letter) = letters.next()
        {
            skipped += letter.width().unwrap_or(0);
        }
        if input.value().is_empty() {
            self.line(area, Line::of(example, Tone::Dim));
        } else {
            self.line(area, letters.as_str().into());
        }
        if !area.is_empty() {
            let column = input.visual_cursor().saturating_sub(hidden).min(width);
            self.cursor = Some(Position::new(area.x + column as u16, area.y));
        }
    }
}
