//! Draws the state. Each view and each pane has its file.

mod banners;
mod canvas;
mod columns;
mod fit;
mod footer;
mod header;
mod help;
mod jobs;
mod map;
mod nodes;
mod queue;
mod scheduler;
mod sidebar;
mod summary;
mod timeline;
mod trends;

use canvas::{Canvas, take_bottom, take_left, take_top};
use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Rect},
};

use super::{
    App, View,
    app::{Drawn, Overlay, Pane, Typing},
    lists::Arrangement,
};
use crate::{
    analysis::Analysis,
    capacity::Scope,
    report::{Line, Tone, ascii, words},
};

/// The state, once there is a snapshot.
#[derive(Clone, Copy)]
struct Scene<'a> {
    app: &'a App,
    analysis: &'a Analysis,
    scope: &'a Scope,
}

impl Scene<'_> {
    fn has_focus(self, pane: Pane) -> bool {
        self.app.focused() == pane
            && self.app.overlay.is_none()
            && self.app.typing != Some(Typing::Fit)
    }

    /// The partition's name and `about`. Without a partition list, arrows hint at the others.
    fn title(self, about: Line) -> Line {
        let name = Line::of(words::scope_name(self.scope), Tone::Strong);
        match self.app.panes().contains(&Pane::Partitions) {
            true => name.dim(" · ").then(about),
            false => Line::of("◂", Tone::Dim).then(name).dim("▸ ").then(about),
        }
    }
}

/// `3/62 · /h100 · by name`: the cursor's place in a list, and how the list is arranged.
fn list_status(at: usize, length: usize, arrangement: &Arrangement, sort: Option<&str>) -> Line {
    let filter = Some(arrangement.filter.value()).filter(|filter| !filter.is_empty());
    let reversed = if arrangement.reversed {
        ", reversed"
    } else {
        ""
    };
    let parts = [
        Some(Line::of(
            format!("{}/{length}", length.min(at + 1)),
            Tone::Dim,
        )),
        filter.map(|filter| Line::of(format!("/{filter}"), Tone::Warn)),
        sort.map(|sort| Line::of(format!("{sort}{reversed}"), Tone::Dim)),
    ];
    Line::join(parts.into_iter().flatten(), " · ")
}

pub fn draw(app: &App, buffer: &mut Buffer) -> Drawn {
    let mut area = buffer.area;
    let mut canvas = Canvas::new(buffer, app);
    header::draw(&mut canvas, take_top(&mut area, 1), app);
    footer::draw(&mut canvas, &mut area, app);
    timeline::draw(&mut canvas, &mut area, app);
    banners::draw(&mut canvas, &mut area, app);
    let question =
        (app.typing == Some(Typing::Fit)).then(|| take_bottom(&mut area, fit::height(app)));
    if let Some((analysis, scope)) = app.shown() {
        body(
            &mut canvas,
            area,
            Scene {
                app,
                analysis,
                scope,
            },
        );
    }
    if let Some(area) = question {
        fit::draw(&mut canvas, area, app);
    }
    if let Some(overlay) = &app.overlay {
        cover(&mut canvas, area, app, overlay);
    }
    let drawn = canvas.drawn;
    for cell in buffer
        .content
        .iter_mut()
        .filter(|cell| app.theme.ascii && !cell.symbol().is_ascii())
    {
        cell.set_char(cell.symbol().chars().next().map_or('?', ascii));
    }
    drawn
}

fn body(canvas: &mut Canvas, mut area: Rect, scene: Scene) {
    let has_model_table = scene.app.view == View::Nodes && summary::has_model_table(area, scene);
    if scene.app.panes().contains(&Pane::Partitions) {
        let width = sidebar::width(area, scene);
        sidebar::draw(canvas, take_left(&mut area, width), scene, !has_model_table);
    }
    match scene.app.view {
        View::Nodes => {
            summary::draw(canvas, &mut area, scene, has_model_table);
            queue::draw(canvas, &mut area, scene);
            nodes::draw(canvas, area, scene);
        }
        View::Map => map::draw(canvas, area, scene),
        View::Jobs => jobs::draw(canvas, area, scene),
        View::Scheduler => scheduler::draw(canvas, area, scene),
        View::Trends => trends::draw(canvas, area, scene),
    }
}

fn cover(canvas: &mut Canvas, area: Rect, app: &App, overlay: &Overlay) {
    let (title, page) = match overlay {
        Overlay::Help => ("Help", &help::page(app)),
        Overlay::Node(name) => (name.as_str(), &app.detail),
        Overlay::Job(_) => ("Job", &app.detail),
    };
    let width = (page.iter().map(Line::width).max().unwrap_or(0) + 4)
        .min(124)
        .min(area.width.into());
    let height = page
        .iter()
        .map(|line| line.wrapped(width.saturating_sub(4)).len())
        .sum::<usize>()
        + 2;
    let fitted = area.centered(
        Constraint::Length(width as u16),
        Constraint::Length(height.min(9999) as u16),
    );
    canvas.text(
        if app.is_roomy() { fitted } else { area },
        Line::of(title, Tone::Strong),
        page,
        app.scroll,
        true,
    );
}
