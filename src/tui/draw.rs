//! Lays out the screen: the top line, the banners, the view, and what lies over it.

use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Position, Rect},
};

use super::{
    app::App,
    details,
    panes::{banners, fit, footer, help, replay_bar, sidebar, top_line},
    place::{Pane, Size, Tab},
    session::Mode,
    widgets::{
        canvas::{Canvas, Frame, Target},
        layout::{take_bottom, take_left, take_top},
        text,
    },
};
use crate::{
    analysis::Doubt,
    model::{Query, Snapshot},
    report::{Line, Tone, ascii, doubt},
};

/// The widest that an overlay gets, in cells.
const WIDEST_OVERLAY: u16 = 170;
/// An overlay that would leave fewer cells than this beside it takes them too.
const LEAST_MARGINS: u16 = 16;

/// Why the view `tab` would mislead with `snapshot`, if it would.
fn why_not_shown(tab: Tab, snapshot: &Snapshot) -> Option<String> {
    if let Some(cause) = snapshot.missing(Query::Nodes)
        && tab.needs_nodes()
    {
        return Some(format!("This view needs the nodes, but {cause}."));
    }
    if tab == Tab::Timeline
        && let Some(doubt) = Doubt::of_queries(snapshot)
    {
        return Some(format!("There is {}.", doubt::sentence(&doubt)));
    }
    None
}

impl App {
    /// Draws the whole screen, and gives where the terminal's cursor belongs if text is being typed.
    pub fn draw(&mut self, buffer: &mut Buffer) -> Option<Position> {
        let mut area = buffer.area;
        self.resize(Size {
            width: area.width,
            height: area.height,
        });
        self.session.findings.begin_frame();
        let theme = self.session.theme.clone();
        let mut canvas = Canvas::new(buffer, &theme, self.session.size.is_roomy());
        top_line::draw(&mut canvas, take_top(&mut area, 1), self);
        footer::draw(&mut canvas, &mut area, self);
        replay_bar::draw(&mut canvas, &mut area, self);
        banners::draw(&mut canvas, &mut area, self);
        if self.session.mode == Mode::Fitting {
            let panel = take_bottom(&mut area, fit::height(self.session.size));
            fit::draw(&mut canvas, panel, &mut self.session);
        }
        self.draw_view(&mut canvas, area);
        self.draw_overlay(&mut canvas, area);
        self.targets = canvas.targets;
        let cursor = canvas.cursor;
        self.keep_to_ascii(buffer);
        cursor
    }

    /// Draws only the top line, which has the age of the data, into a buffer of one row.
    pub fn draw_top_line(&self, buffer: &mut Buffer) {
        let area = buffer.area;
        top_line::draw(
            &mut Canvas::new(buffer, &self.session.theme, false),
            area,
            self,
        );
        self.keep_to_ascii(buffer);
    }

    fn keep_to_ascii(&self, buffer: &mut Buffer) {
        if self.session.theme.ascii {
            for cell in &mut buffer.content {
                if !cell.symbol().is_ascii() {
                    cell.set_char(cell.symbol().chars().next().map_or('?', ascii));
                }
            }
        }
    }

    fn draw_view(&mut self, canvas: &mut Canvas, mut area: Rect) {
        let Some(scene) = self.session.scene() else {
            return;
        };
        if let Some(notice) = why_not_shown(self.views.tab, scene.snapshot()) {
            let notice = Line::of(notice, Tone::Warn);
            return canvas.lines(area, notice.wrapped(area.width.into()));
        }
        if scene.is_zoomed && scene.focus == Pane::Partitions {
            return sidebar::draw_zoomed(canvas, area, scene);
        }
        if scene.has_sidebar {
            let width = sidebar::width(area, scene);
            sidebar::draw(canvas, take_left(&mut area, width), scene);
        }
        self.views.shown_mut().draw(canvas, area, scene);
    }

    fn draw_overlay(&mut self, canvas: &mut Canvas, area: Rect) {
        let widest = Rect {
            width: area.width.min(WIDEST_OVERLAY),
            ..area
        };
        let width = canvas.inner_width(widest);
        let detail = match (&self.session.mode, self.session.scene()) {
            (Mode::Help, _) => help::detail(self, width),
            (Mode::Detail(subject), Some(scene)) => match details::find(scene, subject) {
                Some(selected) => details::of(scene, selected, width),
                None => details::Detail {
                    title: Line::of("Gone", Tone::Strong),
                    blocks: vec![vec![Line::of("It is not in the latest data.", Tone::Warn)]],
                },
            },
            _ => return,
        };
        let room = usize::from(area.height).saturating_sub(canvas.frame_height());
        let mut lines = text::wrap(&text::stack(&detail.blocks), width);
        if lines.len() > room {
            lines = text::in_columns(&detail.blocks, width);
        }
        let mut place = area;
        if self.session.size.is_roomy() {
            let content = text::widest(&lines).max(detail.title.width());
            let mut outer = content.min(width) as u16 + 4;
            if outer + LEAST_MARGINS > area.width {
                outer = area.width;
            }
            place = area.centered(
                Constraint::Length(outer),
                Constraint::Length(lines.len().min(room) as u16 + 2),
            );
        }
        let frame = Frame {
            title: detail.title,
            target: Some(Target::Text),
            is_focused: true,
            ..Frame::default()
        };
        let inside = canvas.pane(place, frame);
        self.session.scroll.draw(canvas, inside, lines);
        canvas.foot(place, self.session.scroll.more());
    }
}
