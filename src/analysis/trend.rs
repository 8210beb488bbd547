//! A partition's figures over time.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::{Analysis, Scope, Tally};
use crate::model::{Name, Time};

/// The most points kept in memory for one partition. Past it, every other one is dropped.
const KEPT: usize = 480;

/// The figures at one moment. What is `None` was not known then.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Point {
    pub at: Time,
    /// Seconds after which the next point was due. A much longer wait is a gap.
    pub step: f64,
    pub gpu: Tally,
    pub cpu: Tally,
    /// In MiB.
    pub memory: Tally,
    pub fragmentation: Option<f64>,
    pub running_jobs: Option<u64>,
    pub pending_jobs: Option<u64>,
    pub gpus_wanted: Option<u64>,
    pub cpus_wanted: Option<u64>,
    pub wholly_free_nodes: u64,
    /// Whether the jobs themselves were known, and not only their totals.
    pub has_jobs: bool,
}

impl Point {
    pub fn of(analysis: &Analysis, scope: &Scope, step: f64) -> Self {
        let (queue, logged) = (scope.queue.as_ref(), analysis.snapshot.logged_queue);
        Self {
            at: analysis.snapshot.taken,
            step,
            gpu: scope.gpu,
            cpu: scope.cpu,
            memory: scope.memory,
            fragmentation: scope.fragmentation.map(|fragmentation| fragmentation.value),
            running_jobs: queue
                .map(|queue| queue.running_jobs)
                .or(logged.map(|logged| logged.running_jobs)),
            pending_jobs: queue
                .map(|queue| queue.pending_jobs)
                .or(logged.map(|logged| logged.pending_jobs)),
            gpus_wanted: queue
                .map(|queue| queue.demand.gpus)
                .or(logged.and_then(|logged| logged.gpus)),
            cpus_wanted: queue
                .map(|queue| queue.demand.cpus)
                .or(logged.map(|logged| logged.cpus)),
            wholly_free_nodes: scope.wholly_free_nodes,
            has_jobs: queue.is_some(),
        }
    }

    /// The seconds for which this point stands: until `next`, unless one or more are missing.
    pub fn lasts_until(&self, next: &Self) -> Option<i64> {
        // Times are whole seconds, hence the extra one.
        Some(next.at.since(self.at)).filter(|&seconds| seconds as f64 <= self.step * 1.75 + 1.0)
    }
}

/// Every partition's points since the program started, thinned to a bounded number.
#[derive(Clone, Debug, Default)]
pub struct Trends {
    by_scope: HashMap<Option<Name>, Vec<Point>>,
    /// One poll in two to this power is kept.
    thinnings: u32,
    polls: u64,
}

impl Trends {
    /// `step` is the seconds until the next poll.
    pub fn record(&mut self, analysis: &Analysis, step: f64) {
        self.polls += 1;
        if !(self.polls - 1).is_multiple_of(1 << self.thinnings) {
            return;
        }
        let mut kept = HashMap::new();
        for scope in analysis.scopes() {
            let mut points = self.by_scope.remove(&scope.name).unwrap_or_default();
            points.push(Point::of(
                analysis,
                scope,
                step * (1u64 << self.thinnings) as f64,
            ));
            kept.insert(scope.name.clone(), points);
        }
        self.by_scope = kept;
        if self.by_scope.values().any(|points| points.len() > KEPT) {
            self.thinnings += 1;
            for points in self.by_scope.values_mut() {
                *points = points
                    .iter()
                    .step_by(2)
                    .map(|point| Point {
                        step: point.step * 2.0,
                        ..*point
                    })
                    .collect();
            }
        }
    }

    pub fn of(&self, scope: &Scope) -> &[Point] {
        self.by_scope.get(&scope.name).map_or(&[], Vec::as_slice)
    }
}

/// A job that stranded GPUs, and for how many GPU-hours.
#[derive(Clone, Debug, PartialEq)]
pub struct Strander {
    pub job: Name,
    pub name: Name,
    pub user: Name,
    pub gpu_hours: f64,
}

/// A stretch of history and its sums. Only the time between points without a gap is counted.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Series {
    pub partition: Option<Name>,
    pub points: Vec<Point>,
    /// Worst first.
    pub stranders: Vec<Strander>,
}

/// Each point with the seconds that it stands for.
pub fn spans(points: &[Point]) -> impl Iterator<Item = (&Point, i64)> {
    points
        .windows(2)
        .filter_map(|pair| Some((&pair[0], pair[0].lasts_until(&pair[1])?)))
}

/// From the last point before each gap to the first after it.
pub fn gaps(points: &[Point]) -> impl Iterator<Item = (Time, Time)> {
    points
        .windows(2)
        .filter(|pair| pair[0].lasts_until(&pair[1]).is_none())
        .map(|pair| (pair[0].at, pair[1].at))
}

/// `value` summed over time, in value-hours.
pub fn hours(points: &[Point], value: impl Fn(&Point) -> u64) -> f64 {
    spans(points).fold(0.0, |sum, (point, seconds)| {
        sum + value(point) as f64 * seconds as f64 / 3600.0
    })
}

/// The mean over the points at which `value` is known.
pub fn mean<'a>(
    points: impl IntoIterator<Item = &'a Point>,
    value: impl Fn(&Point) -> Option<f64>,
) -> Option<f64> {
    // Weighted by the step, in case the logging interval changed along the way.
    let known = points
        .into_iter()
        .filter_map(|point| Some((value(point)?, point.step.max(0.001))));
    let (sum, weight) = known.fold((0.0, 0.0), |(sum, weight), (value, step)| {
        (sum + value * step, weight + step)
    });
    (weight > 0.0).then(|| sum / weight)
}

impl Series {
    /// Whether GPUs may have been stranded by jobs of which none is known.
    pub fn stranders_are_unknown(&self) -> bool {
        let is_blind =
            |point: &Point| !point.has_jobs && (point.gpu.stranded > 0 || point.gpu.unknown > 0);
        self.stranders.is_empty() && self.points.iter().any(is_blind)
    }

    /// Users with their stranded GPU-hours, worst first.
    pub fn stranding_users(&self) -> Vec<(&Name, f64)> {
        let mut by_user: HashMap<&Name, f64> = HashMap::new();
        self.stranders
            .iter()
            .for_each(|job| *by_user.entry(&job.user).or_default() += job.gpu_hours);
        let mut users: Vec<_> = by_user.into_iter().collect();
        users.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(b.0)));
        users
    }

    /// For each hour of the day, the share of its points at which a whole node was free.
    pub fn free_node_by_hour(&self, zone: &crate::model::Zone) -> [Option<f64>; 24] {
        let mut by_hour: [Vec<&Point>; 24] = Default::default();
        self.points
            .iter()
            .for_each(|point| by_hour[zone.at(point.at).hour() as usize].push(point));
        by_hour.map(|points| mean(points, |point| Some(f64::from(point.wholly_free_nodes > 0))))
    }
}
