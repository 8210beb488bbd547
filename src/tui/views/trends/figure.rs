//! The figures that Trends charts, and their values along a time axis.

use crate::{
    capacity::trend::{self, Point},
    model::Resource,
    report::{Tone, words},
    tui::widgets::time_axis::TimeAxis,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Figure {
    Usable,
    Stranded,
    Use,
    Demand,
    WaitingJobs,
    Fragmentation,
}

impl Figure {
    pub const ALL: [Self; 6] = [
        Self::Usable,
        Self::Stranded,
        Self::Use,
        Self::Demand,
        Self::WaitingJobs,
        Self::Fragmentation,
    ];

    pub fn title(self, resource: Resource) -> String {
        let unit = words::unit(resource);
        match self {
            Self::Usable => format!("Usable {unit}s"),
            Self::Stranded => format!("Stranded {unit}s"),
            Self::Use => format!("{unit}s in use"),
            Self::Demand => format!("{unit}s waited for"),
            Self::WaitingJobs => "Waiting jobs".into(),
            Self::Fragmentation => "Fragmentation".into(),
        }
    }

    /// What the figure counts, for a chart that has room for it.
    pub fn meaning(self) -> &'static str {
        match self {
            Self::Usable => "idle and fit for a job",
            Self::Stranded => "short of CPUs or memory",
            Self::Use => "the share that jobs hold",
            Self::Demand => "what the queue asks for",
            Self::WaitingJobs => "each array task counts",
            Self::Fragmentation => "in pieces too small",
        }
    }

    pub fn tone(self) -> Tone {
        match self {
            Self::Usable => Tone::Usable,
            Self::Stranded => Tone::Stranded,
            Self::Use | Self::Demand | Self::WaitingJobs | Self::Fragmentation => Tone::Used,
        }
    }

    pub fn is_percentage(self) -> bool {
        matches!(self, Self::Use | Self::Fragmentation)
    }

    /// `None` where it was not known.
    pub fn at(self, point: &Point, resource: Resource) -> Option<f64> {
        let (tally, wanted) = match resource {
            Resource::Gpu => (point.gpu, point.gpus_wanted),
            _ => (point.cpu, point.cpus_wanted),
        };
        match self {
            Self::Demand => wanted.map(|amount| amount as f64),
            Self::WaitingJobs => point.pending_jobs.map(|jobs| jobs as f64),
            Self::Fragmentation => point.fragmentation.map(|share| share * 100.0),
            _ if tally.is_all_unknown() => None,
            Self::Usable => Some(tally.usable as f64),
            Self::Stranded => Some(tally.stranded as f64),
            Self::Use => Some(tally.percent_used()),
        }
    }
}

/// One figure along a time axis.
#[derive(Debug)]
pub struct Plot {
    pub figure: Figure,
    /// The mean in each column. There is none inside a gap in the log.
    pub columns: Vec<Option<f64>>,
    pub latest: Option<f64>,
    pub mean: Option<f64>,
    pub most: f64,
}

/// Every figure of `points`, which are in order of time and lie on `axis`.
pub fn plots(points: &[Point], resource: Resource, axis: TimeAxis) -> Vec<Plot> {
    let mut by_column: Vec<Vec<&Point>> = vec![Vec::new(); axis.width];
    for (index, point) in points.iter().enumerate() {
        let from = axis.column(point.at).min(axis.width - 1);
        let until = match points.get(index + 1) {
            Some(next) if point.lasts_until(next).is_some() => axis.column(next.at),
            Some(_) => from,
            None => axis.width,
        };
        for column in &mut by_column[from..until.max(from + 1)] {
            column.push(point);
        }
    }
    let plot = |figure: Figure| {
        let value = |point: &Point| figure.at(point, resource);
        let mean_of = |column: &Vec<&Point>| trend::mean(column.iter().copied(), value);
        let most = points.iter().filter_map(value).fold(0.0, f64::max);
        Plot {
            figure,
            columns: by_column.iter().map(mean_of).collect(),
            latest: points.last().and_then(value),
            // The mean of equal values can come out a hair above them, and then be rounded up.
            mean: trend::mean(points, value).map(|mean| mean.min(most)),
            most,
        }
    };
    Figure::ALL.map(plot).into()
}
