//! The timelines of all nodes, and the waiting jobs that are on them.

use std::collections::{BTreeMap, HashMap};

use super::{
    claim::{Claim, Claimant},
    queue::{MainScheduler, QueueEntry, QueuePosition},
    timeline::{JobEnd, NodeTimeline},
};
use crate::{
    cluster::{Cluster, JobIndex, NodeIndex, PerNode},
    model::{Backfill, Occurrence, Reservation, Time},
};

/// How many repeats of a reservation are put in the schedule.
const REPEATS: usize = 7;

/// What is to happen on every node. The simulation adds the waiting jobs to it in queue order.
#[derive(Debug)]
pub struct Schedule {
    timelines: PerNode<NodeTimeline>,
    queue: Vec<QueueEntry>,
    /// When each waiting job that was placed starts. For an array it is the start of its first task.
    starts: BTreeMap<JobIndex, Time>,
    /// The end of `bf_window`, where backfill's own table of claims ends.
    pub horizon: Time,
    /// The running jobs that are taken to end at another time than their limit.
    pub likely_ends: HashMap<JobIndex, Time>,
}

impl Schedule {
    /// The schedule of the running jobs and the reservations. `end_of` says when a running job ends.
    pub fn new(cluster: &Cluster, backfill: &Backfill, end_of: impl Fn(JobIndex) -> Time) -> Self {
        let window_end = cluster.now().plus(i64::from(backfill.window_minutes) * 60);
        let resolution = i64::from(backfill.resolution_seconds.max(1));
        let mut schedule = Self {
            timelines: cluster
                .nodes()
                .map(|(node, _)| NodeTimeline::new(cluster, node, &end_of))
                .collect(),
            queue: Vec::new(),
            starts: BTreeMap::new(),
            likely_ends: HashMap::new(),
            horizon: window_end.plus(-window_end.epoch().rem_euclid(resolution)),
        };
        schedule.add_reservations(cluster);
        schedule
    }

    /// The schedule in which the running jobs end at `ends`, and those that are not in it never do.
    pub fn with_ends(cluster: &Cluster, ends: HashMap<JobIndex, Time>) -> Self {
        let backfill = cluster.snapshot.backfill().unwrap_or_default();
        let schedule = Self::new(cluster, &backfill, |job| {
            *ends.get(&job).unwrap_or(&Time::NEVER)
        });
        Self {
            likely_ends: ends,
            ..schedule
        }
    }

    fn add_reservations(&mut self, cluster: &Cluster) {
        for (index, reservation) in cluster.reservations() {
            // A reservation of single cores leaves the rest of its nodes to other jobs.
            if reservation.is_of_cores() {
                continue;
            }
            let nodes = cluster.nodes_in(reservation.nodes.as_ref());
            for (number, period) in periods_ahead(cluster, reservation).into_iter().enumerate() {
                for &node in &nodes {
                    self.add_claim(Claim {
                        by: Claimant::Reservation(index),
                        node,
                        start: period.start,
                        end: period.end,
                        // Slurm heeds a repeat only once the occurrence before it is over.
                        is_binding: number == 0,
                        position: None,
                    });
                }
            }
        }
    }

    /// Adds a waiting job behind those that are there. As yet it means nothing for other jobs.
    pub fn add_to_queue(&mut self, job: JobIndex) -> QueuePosition {
        self.queue.push(QueueEntry {
            job,
            place: None,
            backfill_tests: 0,
            tasks_starting: 0,
            binding_periods: Vec::new(),
            main_scheduler: MainScheduler::GoesOn,
            blocks_qos: None,
        });
        QueuePosition(self.queue.len() - 1)
    }

    pub fn entry(&mut self, position: QueuePosition) -> &mut QueueEntry {
        &mut self.queue[position.0]
    }

    pub fn queue(&self) -> &[QueueEntry] {
        &self.queue
    }

    /// Notes that one task of `job` starts at `at`.
    pub fn note_start(&mut self, job: JobIndex, at: Time) {
        let first = self.starts.entry(job).or_insert(at);
        *first = at.min(*first);
    }

    pub fn start_of(&self, job: JobIndex) -> Option<Time> {
        self.starts.get(&job).copied()
    }

    pub(super) fn timeline(&self, node: NodeIndex) -> &NodeTimeline {
        &self.timelines[node]
    }

    pub fn add_claim(&mut self, claim: Claim) {
        self.timelines[claim.node].add_claim(claim);
    }

    /// Adds a claim that backfill may have made, in place of one that the simulation makes.
    pub fn add_possible_claim(&mut self, claim: Claim) {
        self.timelines[claim.node].possible_claims.push(claim);
    }

    /// Adds a waiting job that starts on `node` in the next cycle, and holds its share until `end`.
    pub fn add_starting_job(&mut self, node: NodeIndex, end: JobEnd) {
        self.timelines[node].add_end(end);
    }

    /// All that is planned on `node`, in order of time.
    pub fn claims(&self, node: NodeIndex) -> &[Claim] {
        &self.timelines[node].claims
    }

    /// Which job frees what on `node`, in order of time.
    pub fn ends(&self, node: NodeIndex) -> &[JobEnd] {
        &self.timelines[node].ends
    }
}

/// When `reservation` has its nodes from now on, up to its first few repeats.
fn periods_ahead(cluster: &Cluster, reservation: &Reservation) -> Vec<Occurrence> {
    let now = cluster.now();
    let start = match reservation.start {
        _ if reservation.active => now,
        Some(start) if start > now => start,
        // The list of reservations may be older than the lead of a floating one.
        Some(_) if reservation.floats() => now.plus(1),
        _ => return Vec::new(),
    };
    let end = reservation.end.unwrap_or(Time::NEVER);
    let mut periods = vec![Occurrence { start, end }];
    periods.extend(
        reservation
            .occurrences(&cluster.snapshot.zone)
            .skip(1)
            .take(REPEATS),
    );
    periods
}
