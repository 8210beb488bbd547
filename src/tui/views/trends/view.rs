//! The Trends view's state, keys and layout.

use ratatui::layout::Rect;

use super::{
    chart::{Chart, SCALE_WIDTH},
    figure::{self, Figure, Plot},
};
use crate::{
    capacity::trend::{Point, Series},
    model::{Resource, Zone},
    report::{Line, Page, Tone, trends, words},
    tui::{
        keys::{Action, Hint},
        place::Pane,
        scene::{LogState, Scene},
        view::{Response, View},
        widgets::{
            canvas::{Canvas, Target},
            layout::take_left,
            text::{self, Scroll},
            time_axis::TimeAxis,
        },
    },
};

/// From this width on, two charts stand side by side.
const TWO_COLUMNS: usize = 76;
const GAP: usize = 3;
/// The stretches that `+` narrows the charts to, in hours.
const SPANS: [i64; 5] = [72, 24, 6, 3, 1];

/// The charts span at least so many seconds, and fill from the right while there is less to show.
const SHORTEST_SPAN: i64 = 10 * 60;

/// The points on show, and where they come from.
struct Source<'a> {
    points: &'a [Point],
    /// Only a log knows which jobs stranded GPUs.
    series: Option<&'a Series>,
    zone: &'a Zone,
    place: &'a str,
}

/// The charts' figures for one width. They are kept, since a log can be long.
struct Plotted {
    axis: TimeAxis,
    resource: Resource,
    plots: Vec<Plot>,
    sums: Vec<Page>,
}

#[derive(Default)]
pub struct TrendsView {
    prefers_live: bool,
    /// The last so many seconds are on show, or else all.
    span: Option<i64>,
    /// A column of the charts.
    cursor: Option<usize>,
    scroll: Scroll,
    plotted: Option<Plotted>,
}

impl View for TrendsView {
    fn refresh(&mut self, _scene: Scene) {
        self.plotted = None;
    }

    fn on_action(&mut self, action: Action, scene: Scene) -> Response {
        match action {
            Action::Move(motion) => self.scroll.move_by(motion),
            Action::Sideways(by) => self.move_cursor(by),
            Action::Back if self.cursor.is_some() => self.cursor = None,
            Action::Span(by) => self.change_span(by, scene),
            Action::OtherTrends if !matches!(scene.log, LogState::Read(_)) => {
                return Response::Declined("there is no log; `slurmfrag --log` keeps one");
            }
            Action::OtherTrends => {
                self.prefers_live = !self.prefers_live;
                self.plotted = None;
            }
            _ => return Response::Ignored,
        }
        Response::Done
    }

    fn select(&mut self, column: usize, _scene: Scene) {
        self.cursor = Some(column);
    }

    fn hints(&self, scene: Scene) -> Vec<Hint> {
        let mut hints = vec![
            Hint::PARTITION,
            Hint(Action::Sideways(1), "cursor"),
            Hint(Action::Span(1), "zoom time"),
            Hint::SCROLL,
        ];
        if matches!(scene.log, LogState::Read(_)) {
            hints.push(Hint(Action::OtherTrends, "log/live"));
        }
        hints
    }

    fn draw(&mut self, canvas: &mut Canvas, area: Rect, scene: Scene) {
        let source = self.source(scene);
        let inside = canvas.inside(area);
        let width = usize::from(inside.width);
        let across = if width >= TWO_COLUMNS { 2 } else { 1 };
        let chart_width = (width + GAP) / across - GAP.min(width);
        let columns = chart_width.saturating_sub(SCALE_WIDTH).max(1);
        if self
            .plotted
            .as_ref()
            .is_none_or(|plotted| plotted.axis.width != columns)
        {
            self.plotted = self.plot(&source, columns);
        }
        self.cursor = self.cursor.map(|column| column.min(columns - 1));

        let mut title = scene.partition_label();
        if let Some(seconds) = self.span {
            title = title.with(
                format!("the last {} of ", words::duration(seconds)),
                Tone::Warn,
            );
        }
        let mut frame = scene.frame(Pane::Main, title.plain(source.place));
        let Some(plotted) = &self.plotted else {
            canvas.pane(area, frame);
            return canvas.line(
                inside,
                Line::of("There is nothing to chart yet.", Tone::Dim),
            );
        };
        if let Some(column) = self.cursor {
            let time = source
                .zone
                .format(plotted.axis.time(column), "%a %-d %b %H:%M");
            frame.title = scene
                .partition_label()
                .dim("cursor at ")
                .with(time, Tone::Accent);
        }
        canvas.pane(area, frame);

        let sums = text::in_columns(&plotted.sums, width);
        let down = Figure::ALL.len() / across;
        let mut page = text::wrap(notice(scene, &source).as_slice(), width);
        let room = usize::from(inside.height).saturating_sub(page.len());
        let each = (room.saturating_sub(sums.len()) / down).max(7);
        // An even height has a row at half the scale.
        let height = if room < 20 { 3 } else { (each - 3) / 2 * 2 };
        let ticks = plotted.axis.ticks(source.zone);
        for plots in plotted.plots.chunks(across) {
            let mut band = Page::new();
            for (number, plot) in plots.iter().enumerate() {
                let chart = Chart {
                    plot,
                    resource: plotted.resource,
                    ticks: &ticks,
                    cursor: self.cursor,
                    height,
                };
                text::set_beside(&mut band, chart.lines(), number * (chart_width + GAP));
            }
            page.extend(band);
            page.push(Line::default());
        }
        page.extend(sums);
        self.scroll.draw(canvas, inside, page);
        canvas.foot(area, self.scroll.more());

        let mut row = inside;
        for _ in 0..across {
            take_left(&mut row, SCALE_WIDTH);
            for column in 0..columns {
                canvas.on_click(take_left(&mut row, 1), Target::Row(Pane::Main, column));
            }
            take_left(&mut row, GAP);
        }
    }
}

/// Why the charts have next to nothing in them, if that is so.
fn notice(scene: Scene, source: &Source) -> Option<Line> {
    if source.series.is_some() {
        return None;
    }
    if matches!(scene.log, LogState::Reading) {
        let notice = "Reading the last 7 days from the log or from accounting.";
        return Some(
            Line::of(notice, Tone::Warn).dim(" Until then the charts have only this session."),
        );
    }
    let Some(polling) = scene.feed.polling else {
        return Some(Line::of(
            "A saved snapshot has no past: each chart has one value.",
            Tone::Warn,
        ));
    };
    let recorded = source.points.last()?.at.since(source.points.first()?.at);
    let interval = words::duration(polling.interval.as_secs() as i64);
    let notice = format!("The charts fill from the right, with a value every {interval}.");
    (recorded < SHORTEST_SPAN).then(|| Line::of(notice, Tone::Warn))
}

impl TrendsView {
    fn source<'a>(&self, scene: Scene<'a>) -> Source<'a> {
        if let LogState::Read(logged) = scene.log
            && !self.prefers_live
            && let Some(series) = logged.series.get(&scene.scope.name)
        {
            return Source {
                points: &series.points,
                series: Some(series),
                zone: &logged.zone,
                place: &logged.place,
            };
        }
        Source {
            points: scene.feed.trends.of(scene.scope),
            series: None,
            zone: &scene.snapshot().zone,
            place: "since the dashboard opened",
        }
    }

    fn plot(&self, source: &Source, columns: usize) -> Option<Plotted> {
        let last = source.points.last()?.at;
        let mut points = source.points;
        if let Some(seconds) = self.span {
            points = &points[points.partition_point(|point| last.since(point.at) > seconds)..];
        }
        let first = points.first()?.at.min(last.plus(-SHORTEST_SPAN));
        let axis = TimeAxis::new(first, last.since(first) + 1, columns);
        let has_gpus = points.iter().any(|point| point.gpu.total() > 0);
        let resource = if has_gpus {
            Resource::Gpu
        } else {
            Resource::Cpu
        };
        let sums = match source.series {
            Some(series) => trends::sum_blocks(series, source.zone),
            None => {
                let advice =
                    "`slurmfrag --log` keeps a longer history, with the jobs that stranded GPUs.";
                vec![vec![Line::of(advice, Tone::Dim)]]
            }
        };
        Some(Plotted {
            axis,
            resource,
            plots: figure::plots(points, resource, axis),
            sums,
        })
    }

    /// The cursor enters and leaves at the right edge.
    fn move_cursor(&mut self, by: isize) {
        let Some(plotted) = &self.plotted else {
            return;
        };
        let width = plotted.axis.width;
        let column = self.cursor.unwrap_or(width).saturating_add_signed(by);
        self.cursor = (column < width).then_some(column);
    }

    fn change_span(&mut self, by: isize, scene: Scene) {
        let points = self.source(scene).points;
        let (Some(first), Some(last)) = (points.first(), points.last()) else {
            return;
        };
        let whole = last.at.since(first.at);
        let shown = self.span.unwrap_or(whole);
        let mut spans = SPANS
            .into_iter()
            .map(|hours| hours * 3600)
            .filter(|span| *span < whole);
        self.span = if by < 0 {
            spans.find(|span| *span < shown).or(self.span)
        } else {
            spans.rfind(|span| *span > shown)
        };
        self.plotted = None;
    }
}
