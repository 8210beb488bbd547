//! The past without a log: puts the jobs of accounting on today's nodes, moment by moment.

use std::{collections::HashSet, ops::Range};

use super::{archive::Archive, collector::Collector, past_snapshot::PastSnapshots};
use crate::{
    analysis::{Analysis, ledger::Ledger},
    capacity::{Tally, trend::Point},
    model::{JobHistory, JobId, PastJob, SharedNames, Snapshot, Time, Whose},
};

/// How many nodes and jobs are analysed, over all moments. This bounds the time taken.
const EFFORT: usize = 3_000_000;
const FEWEST_MOMENTS: usize = 100;
const MOST_MOMENTS: usize = 3000;
/// The moments are at most this many seconds apart, as far as the effort allows.
const USUAL_STEP: i64 = 900;

/// The jobs of a period, and the cluster that they are put on.
pub struct Rebuild<'a> {
    present: &'a Snapshot,
    history: &'a JobHistory,
    /// The jobs of the queue that `history` lacks.
    queued: Vec<PastJob>,
    pub period: Range<Time>,
}

impl<'a> Rebuild<'a> {
    /// For as much of `wanted` as `history` covers.
    pub fn new(present: &'a Snapshot, history: &'a JobHistory, wanted: Range<Time>) -> Self {
        let coverage = history.coverage;
        let listed = history
            .jobs
            .iter()
            .rev()
            .take_while(|job| job.leaves_queue() >= present.taken);
        let listed: HashSet<JobId> = listed.map(|job| job.id).collect();
        let mut names = SharedNames::default();
        let mut queued = Vec::new();
        for job in present.known_jobs() {
            let counts =
                job.holds_resources() || job.is_planned_by_backfill() || job.waits_for_limit();
            let is_covered = coverage.whose != Whose::Own || present.is_mine(job);
            if counts && is_covered && !listed.contains(&JobId::of(job)) {
                queued.push(PastJob::of_queued(job, &mut names));
            }
        }
        Self {
            present,
            history,
            queued,
            period: wanted.start.max(coverage.since)
                ..wanted.end.min(coverage.until).min(present.taken),
        }
    }

    /// Leaves out the time before the first job, in which the cluster may not have existed.
    pub fn starting_at_first_job(mut self) -> Self {
        if let Some(first) = self.jobs().map(|job| job.eligible).min() {
            self.period.start = self.period.start.max(first);
        }
        self
    }

    /// The jobs that waited or ran within the period.
    fn jobs(&self) -> impl Iterator<Item = &PastJob> {
        let all = self.history.jobs.iter().chain(&self.queued);
        all.filter(|job| job.eligible <= self.period.end && job.leaves_queue() >= self.period.start)
    }

    pub fn has_jobs(&self) -> bool {
        !self.period.is_empty() && self.jobs().next().is_some()
    }

    /// Whether it is known what every job held, and on which nodes.
    pub fn knows_idle_resources(&self) -> bool {
        let has_nodes = |job: &PastJob| {
            job.start.is_none() || !job.nodes.is_empty() || job.ran_seconds() == Some(0)
        };
        self.history.coverage.whose != Whose::Own && self.jobs().all(has_nodes)
    }

    pub fn ledger(&self, partition: Option<&str>) -> Ledger {
        let jobs = self
            .jobs()
            .filter(|job| partition.is_none_or(|name| job.is_in(name)));
        Ledger::new(jobs, &self.period, self.history.counts_gpus(self.present))
    }

    /// Every start and end, which makes the sums exact. Where those are too many, even steps.
    fn moments(&self) -> Vec<Time> {
        let Range { start, end } = self.period;
        let span = end.since(start).max(1);
        let stay = |job: &PastJob| job.leaves_queue().min(end).since(job.eligible.max(start));
        let usual_queue = (self.jobs().map(stay).sum::<i64>() / span).max(0) as usize;
        let affordable = (EFFORT / (1 + self.present.nodes.len() + usual_queue))
            .clamp(FEWEST_MOMENTS, MOST_MOMENTS);
        let steps_of = |seconds: i64| {
            (0..span)
                .step_by(seconds.max(1) as usize)
                .map(move |offset| start.plus(offset))
        };
        let changes = self
            .jobs()
            .flat_map(|job| [Some(job.eligible), job.start, job.end])
            .flatten();
        let mut moments: Vec<Time> = changes.filter(|time| self.period.contains(time)).collect();
        moments.extend(steps_of(USUAL_STEP));
        moments.sort_unstable();
        moments.dedup();
        if moments.len() > affordable {
            moments = steps_of(span / affordable as i64 + 1).collect();
        }
        moments.push(end);
        moments
    }

    /// The figures over the period of `partition`, or of the whole cluster for `None`. Where there
    /// are few partitions, it has them all.
    pub fn archive(&self, partition: Option<&str>) -> Archive {
        let snapshots = PastSnapshots::new(self.present, self.history.counts_gpus(self.present));
        let knows_idle_resources = self.knows_idle_resources();
        let mut jobs: Vec<&PastJob> = self.jobs().collect();
        jobs.sort_by_key(|job| job.eligible);
        let mut arriving = jobs.into_iter().peekable();
        let mut queue = Vec::new();
        let mut collector = Collector::default();
        let mut unplaced = Vec::new();
        let moments = self.moments();
        for (position, &time) in moments.iter().enumerate() {
            queue.extend(std::iter::from_fn(|| {
                arriving.next_if(|job| job.eligible <= time)
            }));
            queue.retain(|job| job.leaves_queue() > time);
            let step = moments.get(position + 1).map_or(1, |next| next.since(time));
            let analysis = Analysis::new(snapshots.at(time, &queue));
            collector.add_for(partition, &analysis, step as f64);
            if !knows_idle_resources {
                unplaced.push(Vec::from_iter(
                    queue
                        .iter()
                        .copied()
                        .filter(|job| job.runs_at(time) && job.nodes.is_empty()),
                ));
            }
        }
        let mut archive = collector.finish();
        archive.queue_is_partial = self.history.coverage.whose == Whose::Own;
        if !knows_idle_resources {
            keep_only_use(&mut archive, &unplaced);
        }
        archive
    }
}

/// Makes all that is not known to be used unknown. `unplaced` has, for each moment, the running
/// jobs that are on no node.
fn keep_only_use(archive: &mut Archive, unplaced: &[Vec<&PastJob>]) {
    for (partition, track) in &mut archive.tracks {
        track.series.stranders.clear();
        for (point, jobs) in track.series.points.iter_mut().zip(unplaced) {
            let jobs = jobs
                .iter()
                .filter(|job| partition.as_ref().is_none_or(|name| job.is_in(name)));
            let only_use = |tally: Tally, amount: fn(&PastJob) -> u64| {
                let more = jobs
                    .clone()
                    .map(|job| amount(job))
                    .fold(0, u64::saturating_add);
                let used = tally.used.saturating_add(more).min(tally.total());
                Tally {
                    used,
                    unknown: tally.total() - used,
                    ..Tally::default()
                }
            };
            *point = Point {
                gpu: only_use(point.gpu, |job| job.gpus.into()),
                cpu: only_use(point.cpu, |job| job.cpus.into()),
                memory: only_use(point.memory, |job| job.memory.0),
                fragmentation: None,
                wholly_free_nodes: 0,
                has_jobs: false,
                ..*point
            };
        }
    }
}
