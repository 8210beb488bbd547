//! The charts of a series: the classes stacked, and then a small chart for each figure.

use crate::{
    capacity::{
        Tally,
        trend::{self, Point},
    },
    config::Theme,
    model::{Time, Zone},
    report::{Line, Page, Tone, bar::Glyphs, chart, words},
};

const LABEL_WIDTH: usize = 15;
/// From this width on, a figure's mean stands beside its chart as well as its maximum.
const WIDE: usize = 70;
const MEAN_AND_MAX_WIDTH: usize = 23;
const MAX_WIDTH: usize = 10;
/// A series that is shorter than this has seconds on its time axis.
const SHORT_SERIES_SECONDS: i64 = 600;

/// What one of the small charts shows.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Figure {
    Use,
    Usable,
    Stranded,
    Fragmentation,
    Demand,
    PendingJobs,
}

impl Figure {
    const ALL: [Self; 6] = [
        Self::Use,
        Self::Usable,
        Self::Stranded,
        Self::Fragmentation,
        Self::Demand,
        Self::PendingJobs,
    ];

    fn label(self, unit: &str) -> String {
        match self {
            Self::Use => "use".into(),
            Self::Usable => format!("usable {unit}s"),
            Self::Stranded => format!("stranded {unit}s"),
            Self::Fragmentation => "fragmentation".into(),
            Self::Demand => format!("{unit} demand"),
            Self::PendingJobs => "pending jobs".into(),
        }
    }

    fn tone(self) -> Tone {
        match self {
            Self::Use | Self::Demand | Self::PendingJobs => Tone::Used,
            Self::Usable => Tone::Usable,
            Self::Stranded | Self::Fragmentation => Tone::Stranded,
        }
    }

    fn is_percentage(self) -> bool {
        matches!(self, Self::Use | Self::Fragmentation)
    }
}

/// The points of a series, laid out in columns.
struct Layout<'a> {
    points: &'a [Point],
    /// The points that stand for each column's stretch of time. Inside a gap there are none.
    columns: Vec<Vec<&'a Point>>,
    /// The charts are about GPUs rather than CPUs.
    has_gpus: bool,
    is_wide: bool,
}

/// Draws `points` in `width` cells: the classes stacked `height` rows high, then each figure.
pub fn charts(points: &[Point], zone: &Zone, theme: &Theme, width: usize, height: usize) -> Page {
    let (Some(first), Some(last)) = (points.first(), points.last()) else {
        return Page::new();
    };
    let is_wide = width >= WIDE;
    let beside = if is_wide {
        MEAN_AND_MAX_WIDTH
    } else {
        MAX_WIDTH
    };
    let column_count = width.saturating_sub(LABEL_WIDTH + beside).max(1);
    let layout = Layout {
        points,
        columns: into_columns(points, first.at, last.at, column_count),
        has_gpus: trend::has_gpus(points),
        is_wide,
    };
    let mut page = layout.stacked_classes(&Glyphs::plain(theme), last, height);
    page.push(layout.time_axis(zone, first.at, last.at));
    let rows_per_figure = if height >= 10 { 2 } else { 1 };
    for figure in Figure::ALL {
        page.extend(layout.figure_chart(figure, rows_per_figure));
    }
    page
}

/// Divides the time from `start` to `end` into `count` equal columns, and puts each point into the
/// columns that it stands for.
fn into_columns(points: &[Point], start: Time, end: Time, count: usize) -> Vec<Vec<&Point>> {
    let seconds_in = |at: Time| at.since(start).max(0) as usize;
    let column_of = |at: Time| (seconds_in(at) * count / (seconds_in(end) + 1)).min(count - 1);
    let mut columns = vec![Vec::new(); count];
    for (index, point) in points.iter().enumerate() {
        let from = column_of(point.at);
        let until = match points.get(index + 1) {
            Some(next) if point.lasts_until(next).is_some() => column_of(next.at),
            Some(_) => from,
            None => count,
        };
        for column in &mut columns[from..until.max(from + 1)] {
            column.push(point);
        }
    }
    columns
}

impl Layout<'_> {
    fn unit(&self) -> &'static str {
        if self.has_gpus { "GPU" } else { "CPU" }
    }

    fn tally(&self, point: &Point) -> Tally {
        if self.has_gpus { point.gpu } else { point.cpu }
    }

    /// `None` where the figure was unknown.
    fn value(&self, figure: Figure, point: &Point) -> Option<f64> {
        let tally = self.tally(point);
        let is_known = !tally.is_all_unknown();
        match figure {
            Figure::Use => is_known.then_some(tally.percent_used()),
            Figure::Usable => is_known.then_some(tally.usable as f64),
            Figure::Stranded => is_known.then_some(tally.stranded as f64),
            Figure::Fragmentation => Some(point.fragmentation? * 100.0),
            Figure::Demand if self.has_gpus => Some(point.gpus_wanted? as f64),
            Figure::Demand => Some(point.cpus_wanted? as f64),
            Figure::PendingJobs => Some(point.pending_jobs? as f64),
        }
    }

    fn labelled(&self, label: &str, row: Line) -> Line {
        let label = Line::of(label, Tone::Dim).left(LABEL_WIDTH);
        label.then(row.left(self.columns.len()))
    }

    /// A legend, and under it a bar for each column. The total of `last` labels the top.
    fn stacked_classes(&self, glyphs: &Glyphs, last: &Point, height: usize) -> Page {
        let heading = Line::of(format!("{}s", self.unit()), Tone::Strong).left(LABEL_WIDTH);
        let mut page = vec![heading.then(glyphs.legend(None, !self.is_wide))];
        let mut sums = Vec::new();
        for column in &self.columns {
            let mut sum = Tally::default();
            for point in column {
                sum += self.tally(point);
            }
            sums.push(sum);
        }
        let total = format!("{:>1$}", self.tally(last).total(), LABEL_WIDTH - 1);
        for (row, line) in chart::stacked(&sums, height, glyphs)
            .into_iter()
            .enumerate()
        {
            page.push(self.labelled(if row == 0 { &total } else { "" }, line));
        }
        page
    }

    fn time_axis(&self, zone: &Zone, start: Time, end: Time) -> Line {
        let pattern = if end.since(start) < SHORT_SERIES_SECONDS {
            "%H:%M:%S"
        } else {
            "%a %-d %b %H:%M"
        };
        let start = Line::of(zone.format(start, pattern), Tone::Dim);
        let end = Line::of(zone.format(end, pattern), Tone::Dim);
        let rest = self.columns.len().saturating_sub(start.width());
        self.labelled("", start.then(end.right(rest)))
    }

    /// A chart `height` rows high. Its last row has the label, the mean and the maximum.
    fn figure_chart(&self, figure: Figure, height: usize) -> Page {
        let label = figure.label(self.unit());
        let value = |point: &Point| self.value(figure, point);
        let Some(mean) = trend::mean(self.points, value) else {
            return vec![self.labelled(&label, Line::of("unknown", Tone::Dim))];
        };
        let max = self.points.iter().filter_map(value).fold(0.0, f64::max);
        let suffix = if figure.is_percentage() { "%" } else { "" };
        let shown = |value| format!("{}{suffix}", words::decimal(value));
        let beside = if self.is_wide {
            let mean = Line::of("  mean ", Tone::Dim).plain(shown(mean));
            mean.dim("  max ").plain(shown(max))
        } else {
            Line::of(" max ", Tone::Dim).plain(shown(max))
        };

        let means: Vec<Option<f64>> = self
            .columns
            .iter()
            .map(|column| trend::mean(column.iter().copied(), value))
            .collect();
        let top = if figure.is_percentage() { 100.0 } else { max };
        let mut rows = chart::columns(&means, top, height, figure.tone());
        let last_row = rows.pop().unwrap_or_default();
        let mut page: Page = rows.into_iter().map(|row| self.labelled("", row)).collect();
        page.push(self.labelled(&label, last_row).then(beside));
        page
    }
}
