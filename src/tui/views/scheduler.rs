//! The Scheduler view: a few gauges of the controller's health, and then all that sdiag reports.

use ratatui::layout::Rect;

use crate::{
    analysis::concerns::{self, Gauge},
    model::{Query, SchedulerStats},
    report::{Line, Page, Tone, chart, scheduler, words},
    tui::{
        keys::{Action, Hint},
        place::Pane,
        scene::Scene,
        view::{Response, View},
        widgets::{
            canvas::{Canvas, Frame},
            layout::take_top,
            marks::Glyphs,
            table::{Cell, Column, ESSENTIAL, Table},
            text::{self, Scroll},
        },
    },
};

/// A tall screen lists more RPCs than this.
const LEAST_RPCS_SHOWN: usize = 10;
/// The blocks of figures are narrower than this, and the tables of RPCs wider.
const NARROW_BLOCK: usize = 48;
/// With fewer rows than this for the figures, the gauges scroll with them.
const LEAST_FIGURES: usize = 8;
const SPARKLINE_WIDTH: usize = 24;

#[derive(Default)]
pub struct SchedulerView {
    scroll: Scroll,
}

impl View for SchedulerView {
    fn on_action(&mut self, action: Action, _scene: Scene) -> Response {
        let Action::Move(motion) = action else {
            return Response::Ignored;
        };
        self.scroll.move_by(motion);
        Response::Done
    }

    fn has_partition(&self) -> bool {
        false
    }

    fn hints(&self, _scene: Scene) -> Vec<Hint> {
        vec![Hint::SCROLL, Hint(Action::Refresh, "refresh")]
    }

    fn draw(&mut self, canvas: &mut Canvas, mut area: Rect, scene: Scene) {
        let width = canvas.inner_width(area);
        let Some(stats) = &scene.snapshot().scheduler else {
            let cause = scene.snapshot().missing(Query::Sdiag).unwrap_or_default();
            let lines = Line::of(format!("unknown: {cause}"), Tone::Warn).wrapped(width);
            let inside = canvas.pane(
                area,
                scene.frame(Pane::Main, Line::of("Scheduler", Tone::Strong)),
            );
            return canvas.lines(inside, lines);
        };
        let health = health(scene, stats, width);
        let health_height = health.len() + canvas.frame_height();
        let mut page = figures(scene, stats, width);
        let mut title = "All that sdiag reports";
        if scene.is_zoomed || health_height + LEAST_FIGURES > area.height.into() {
            page = text::stack(&[health, page]);
            title = "Scheduler";
        } else {
            let inside = canvas.pane(
                take_top(&mut area, health_height),
                Frame::titled("Scheduler"),
            );
            canvas.lines(inside, health);
        }
        let rates = match scene.feed.scheduler.rates() {
            Some(rates) => format!(" · rates over the last {}", words::duration(rates.seconds)),
            None => " · rates need a second snapshot".into(),
        };
        let title = Line::of(title, Tone::Strong).dim(rates);
        let area = take_top(&mut area, page.len() + canvas.frame_height());
        let inside = canvas.pane(area, scene.frame(Pane::Main, title));
        self.scroll.draw(canvas, inside, page);
        canvas.foot(area, self.scroll.more());
    }
}

/// The verdict, and the gauges that it rests on.
fn health(scene: Scene, stats: &SchedulerStats, width: usize) -> Page {
    let recent = &scene.feed.scheduler;
    text::stack(&[
        text::wrap(&scheduler::health(stats, recent), width),
        gauges(scene, &concerns::gauges(stats, recent), width),
    ])
}

fn figures(scene: Scene, stats: &SchedulerStats, width: usize) -> Page {
    let recent = &scene.feed.scheduler;
    let rpcs = LEAST_RPCS_SHOWN.max(usize::from(scene.size.height) / 3);
    let blocks = scheduler::blocks(stats, recent, &scene.snapshot().zone, rpcs, 0);
    let is_narrow = |block: &Page| text::widest(block) < NARROW_BLOCK;
    let (figures, tables): (Vec<Page>, Vec<Page>) = blocks.into_iter().partition(is_narrow);
    text::stack(&[
        text::in_columns(&figures, width),
        text::in_columns(&tables, width),
    ])
}

fn gauges(scene: Scene, gauges: &[Gauge], width: usize) -> Page {
    let glyphs = Glyphs::general(scene.theme);
    let mut table = Table::new([
        Column::text("CHECK", ESSENTIAL),
        Column::meter("", 8, 30, 4),
        Column::number("NOW", ESSENTIAL),
        Column::number("WARNS AT", 5),
        Column::text("LAST POLLS", 1),
        Column::flexible("WHY IT MATTERS", 40, 2),
    ]);
    for gauge in gauges {
        let wording = scheduler::gauge(gauge);
        let tone = if gauge.value >= gauge.limit {
            Tone::Bad
        } else {
            Tone::Usable
        };
        let recent = gauge
            .kind
            .watched()
            .map(|key| scene.feed.scheduler.values(key));
        let sparkline = match recent {
            Some(values) if values.len() > 1 => {
                chart::sparkline(&values, SPARKLINE_WIDTH, Tone::Used)
            }
            _ => Line::default(),
        };
        table.push([
            wording.name.into(),
            Cell::Meter(glyphs.meter(gauge.value, gauge.limit, tone)),
            wording.value.into(),
            Line::of(wording.limit, Tone::Dim).into(),
            sparkline.into(),
            Line::of(wording.meaning, Tone::Dim).into(),
        ]);
    }
    table.lines(width)
}
