//! A partition's figures over time.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::{scope::Scope, tally::Tally};
use crate::model::{Mebibytes, Name, Snapshot, Time, Zone};

/// The most points kept in memory for one partition. Past it, every other point is dropped.
const MOST_POINTS: usize = 480;
/// The same for all partitions together, which comes to 3 MB.
const MOST_POINTS_IN_ALL: usize = 12_000;
/// However many partitions there are, each may keep so many points.
const FEWEST_POINTS: usize = 30;

/// A point that comes this many steps after the one before it follows a gap.
const STEPS_IN_A_GAP: f64 = 1.75;

/// The figures at one moment. A figure that is `None` was not known then.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Point {
    pub at: Time,
    /// The seconds after which the next point was due. A much longer wait is a gap.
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
    /// The figures of `scope`, which must be one of `snapshot`.
    pub fn of(snapshot: &Snapshot, scope: &Scope, step: f64) -> Self {
        let mut point = Self {
            at: snapshot.taken,
            step,
            gpu: scope.gpu,
            cpu: scope.cpu,
            memory: scope.memory,
            fragmentation: scope.fragmentation.map(|fragmentation| fragmentation.value),
            wholly_free_nodes: scope.wholly_free_nodes,
            has_jobs: scope.queue.is_some(),
            ..Self::default()
        };
        if let Some(queue) = &scope.queue {
            point.running_jobs = Some(queue.running_jobs);
            point.pending_jobs = Some(queue.pending_jobs);
            point.gpus_wanted = Some(queue.demand.gpus);
            point.cpus_wanted = Some(queue.demand.cpus);
        } else if let Some(logged) = snapshot.logged_queue {
            point.running_jobs = Some(logged.running_jobs);
            point.pending_jobs = Some(logged.pending_jobs);
            point.gpus_wanted = logged.gpus;
            point.cpus_wanted = Some(logged.cpus);
        }
        point
    }

    /// `None` in a past that was rebuilt from only some of the jobs, or without their nodes.
    pub fn free_nodes(&self) -> Option<u64> {
        (self.cpu.unknown == 0).then_some(self.wholly_free_nodes)
    }

    /// The seconds until `next`, or `None` if there is a gap between the two points.
    pub fn lasts_until(&self, next: &Self) -> Option<i64> {
        let seconds = next.at.since(self.at);
        // Times are whole seconds, so one more second is allowed for rounding.
        let longest = self.step * STEPS_IN_A_GAP + 1.0;
        (seconds as f64 <= longest).then_some(seconds)
    }
}

/// Every partition's points since the program started, thinned to a bounded number.
#[derive(Clone, Debug, Default)]
pub struct Trends {
    by_scope: HashMap<Option<Name>, Vec<Point>>,
    /// How often every other point has been dropped.
    thinnings: u32,
    polls: u64,
}

impl Trends {
    /// Adds a point for each of the `scopes` of `snapshot`, and forgets the scopes that are gone.
    /// `step` is the seconds until the next poll.
    pub fn record<'a>(
        &mut self,
        snapshot: &Snapshot,
        scopes: impl Iterator<Item = &'a Scope>,
        step: f64,
    ) {
        let polls_per_point = 1u64 << self.thinnings;
        let is_due = self.polls.is_multiple_of(polls_per_point);
        self.polls += 1;
        if !is_due {
            return;
        }
        let mut before = std::mem::take(&mut self.by_scope);
        for scope in scopes {
            let mut points = before.remove(&scope.name).unwrap_or_default();
            if !scope.may_be_down() {
                points.push(Point::of(snapshot, scope, step * polls_per_point as f64));
            }
            self.by_scope.insert(scope.name.clone(), points);
        }
        let even_share = MOST_POINTS_IN_ALL / self.by_scope.len().max(1);
        let most = even_share.clamp(FEWEST_POINTS, MOST_POINTS);
        if self.by_scope.values().any(|points| points.len() > most) {
            self.drop_every_other_point();
        }
    }

    fn drop_every_other_point(&mut self) {
        self.thinnings += 1;
        for points in self.by_scope.values_mut() {
            *points = points.iter().copied().step_by(2).collect();
            for point in points {
                point.step *= 2.0;
            }
        }
    }

    /// The points of `scope`, oldest first.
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
    /// Where accounting tells.
    pub memory: Option<MemoryUse>,
}

/// The memory that a job had over all its nodes, and how much of it the job used at its peak.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemoryUse {
    pub asked: Mebibytes,
    pub used: Mebibytes,
}

/// A stretch of one partition's history, or of the whole cluster's.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Series {
    pub partition: Option<Name>,
    /// Oldest first.
    pub points: Vec<Point>,
    /// Worst first.
    pub stranders: Vec<Strander>,
}

impl Series {
    /// Whether GPUs may have been stranded, and none of the jobs that did it is known.
    pub fn stranders_are_unknown(&self) -> bool {
        let hides_stranders =
            |point: &Point| !point.has_jobs && (point.gpu.stranded > 0 || point.gpu.unknown > 0);
        self.stranders.is_empty() && self.points.iter().any(hides_stranders)
    }

    /// Each user with the GPU-hours that their jobs stranded, worst first.
    pub fn stranding_users(&self) -> Vec<(&Name, f64)> {
        let mut by_user: HashMap<&Name, f64> = HashMap::new();
        for job in &self.stranders {
            *by_user.entry(&job.user).or_default() += job.gpu_hours;
        }
        let mut users: Vec<_> = by_user.into_iter().collect();
        users.sort_by(|(a, a_hours), (b, b_hours)| b_hours.total_cmp(a_hours).then(a.cmp(b)));
        users
    }

    /// For each hour of the day, the share of the time in which a whole node was free.
    pub fn free_node_by_hour(&self, zone: &Zone) -> [Option<f64>; 24] {
        let mut by_hour: [Vec<&Point>; 24] = Default::default();
        for point in &self.points {
            by_hour[zone.at(point.at).hour() as usize].push(point);
        }
        let has_free_node = |point: &Point| Some(f64::from(point.free_nodes()? > 0));
        by_hour.map(|points| mean(points, has_free_node))
    }
}

/// Whether there were GPUs at any of `points`.
pub fn has_gpus(points: &[Point]) -> bool {
    points.iter().any(|point| point.gpu.total() > 0)
}

/// Each point with the seconds that it stands for. The last point before a gap stands for none.
pub fn spans(points: &[Point]) -> impl Iterator<Item = (&Point, i64)> {
    points.windows(2).filter_map(|pair| {
        let seconds = pair[0].lasts_until(&pair[1])?;
        Some((&pair[0], seconds))
    })
}

/// The times of the last point before each gap and of the first point after it.
pub fn gaps(points: &[Point]) -> impl Iterator<Item = (Time, Time)> {
    points
        .windows(2)
        .filter(|pair| pair[0].lasts_until(&pair[1]).is_none())
        .map(|pair| (pair[0].at, pair[1].at))
}

/// Sums `value` over time, so that GPUs give GPU-hours. Gaps are left out.
pub fn hours(points: &[Point], value: impl Fn(&Point) -> u64) -> f64 {
    let mut sum = 0.0;
    for (point, seconds) in spans(points) {
        sum += value(point) as f64 * seconds as f64 / 3600.0;
    }
    sum
}

/// The mean of `value` over the points at which it is known.
pub fn mean<'a>(
    points: impl IntoIterator<Item = &'a Point>,
    value: impl Fn(&Point) -> Option<f64>,
) -> Option<f64> {
    let mut sum = 0.0;
    let mut total_weight = 0.0;
    for point in points {
        if let Some(value) = value(point) {
            // Each point weighs as much as its step, because the logging interval may have changed.
            let weight = point.step.max(0.001);
            sum += value * weight;
            total_weight += weight;
        }
    }
    (total_weight > 0.0).then(|| sum / total_weight)
}
