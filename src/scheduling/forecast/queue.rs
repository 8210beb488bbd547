//! Simulates today's queue in a pool, with likely run times.

use std::collections::{BTreeSet, HashMap};

use super::{
    calibration::Unit,
    pool::{Held, Pool, Wanted},
    run_times::{RunTimeModel, limit_seconds},
};
use crate::{
    cluster::{Cluster, JobIndex, NodeIndex},
    model::{Job, Name, Node, constraint::Constraint},
};

/// What decides on which nodes a job could run, apart from its size.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Kind {
    /// A comma list.
    pub partitions: Name,
    pub unit: Unit,
    pub gpu_model: Option<Name>,
    pub constraint: Option<Name>,
    pub reservation: Option<Name>,
}

impl Kind {
    pub fn of(job: &Job) -> Self {
        Self {
            partitions: job.partition.clone(),
            unit: if job.gpus() > 0 {
                Unit::Gpus
            } else {
                Unit::Cpus
            },
            gpu_model: job.gpu_model().cloned(),
            constraint: job.constraint.clone(),
            reservation: job.reservation.clone(),
        }
    }

    fn amount_on(&self, node: &Node) -> u64 {
        match self.unit {
            Unit::Gpus => node.gpu_count(),
            Unit::Cpus => node.schedulable_cpus(),
        }
    }

    fn nodes(&self, cluster: &Cluster) -> BTreeSet<NodeIndex> {
        let constraint = self.constraint.as_deref().and_then(Constraint::parse);
        let suits = |node: &Node| {
            let has_model =
                self.gpu_model.is_none() || node.gpus().any(|gres| gres.model == self.gpu_model);
            let has_features = constraint
                .as_ref()
                .is_none_or(|wanted| wanted.holds(&node.features));
            self.amount_on(node) > 0 && has_model && has_features
        };
        let partitions = self
            .partitions
            .split(',')
            .filter_map(|name| cluster.partition_named(name));
        let mut nodes = BTreeSet::new();
        for &node in partitions.flat_map(|partition| cluster.nodes_of(Some(partition))) {
            let returns = cluster
                .unavailable_reason(node)
                .is_none_or(|reason| reason.is_temporary());
            if returns && suits(cluster.node(node)) {
                nodes.insert(node);
            }
        }
        if let Some(index) = self
            .reservation
            .as_ref()
            .and_then(|name| cluster.reservation_named(name))
        {
            let reserved =
                BTreeSet::from_iter(cluster.nodes_in(cluster.reservation(index).nodes.as_ref()));
            nodes.retain(|node| reserved.contains(node));
        }
        nodes
    }
}

/// The queue with a likely run time for each job.
pub struct LikelyQueue<'a> {
    cluster: &'a Cluster,
    run_times: &'a RunTimeModel,
    /// `None` for a job that may run for ever.
    seconds_left: HashMap<JobIndex, Option<i64>>,
}

/// A pool with waiting jobs in it.
pub struct Simulated {
    pub pool: Pool,
    /// The seconds until each of them starts.
    pub waits: HashMap<JobIndex, i64>,
}

impl<'a> LikelyQueue<'a> {
    pub fn new(cluster: &'a Cluster, run_times: &'a RunTimeModel) -> Self {
        let mut seconds_left = HashMap::new();
        for &index in cluster.started_in(None) {
            let job = cluster.job(index);
            let elapsed = job.start.map_or(0, |start| cluster.now().since(start));
            let guess = run_times.guess(&job.user, &job.name, job.time_limit);
            seconds_left.insert(index, guess.left_after(elapsed));
        }
        Self {
            cluster,
            run_times,
            seconds_left,
        }
    }

    /// How long the running `job` is likely to go on. `None` if that may be for ever.
    pub fn seconds_left(&self, job: JobIndex) -> Option<i64> {
        *self.seconds_left.get(&job)?
    }

    /// Simulates the nodes of `kind` with the waiting jobs for which `is_ahead` holds. A job that
    /// could also go to other nodes counts by the share of its nodes that are these.
    pub fn simulate(&self, kind: &Kind, is_ahead: impl Fn(&Job) -> bool) -> Simulated {
        let nodes = kind.nodes(self.cluster);
        let capacity: u64 = nodes
            .iter()
            .map(|&node| kind.amount_on(self.cluster.node(node)))
            .sum();
        let per_node = capacity as f64 / nodes.len().max(1) as f64;
        let mut pool = Pool::new(capacity as f64, self.held_on(&nodes, kind.unit));
        let mut waits = HashMap::new();
        let mut shares: HashMap<Kind, f64> = HashMap::new();
        for &index in self.cluster.queue_order() {
            let job = self.cluster.job(index);
            if !job.is_planned_by_backfill() || !is_ahead(job) {
                continue;
            }
            let share = *shares.entry(Kind::of(job)).or_insert_with_key(|other| {
                let own = other.nodes(self.cluster);
                own.intersection(&nodes).count() as f64 / own.len().max(1) as f64
            });
            let amount = match kind.unit {
                _ if job.exclusive => f64::from(job.node_count) * per_node,
                Unit::Gpus => job.gpus() as f64,
                Unit::Cpus => job.cpus.into(),
            };
            if share * amount == 0.0 {
                continue;
            }
            let wanted = Wanted {
                amount: share * amount,
                limit_seconds: limit_seconds(job.time_limit),
                run_seconds: self
                    .run_times
                    .guess(&job.user, &job.name, job.time_limit)
                    .total_after(0),
            };
            let throttle = job.array.as_ref().and_then(|array| array.throttle);
            let tasks = job.count().min(throttle.map_or(u64::MAX, u64::from));
            if let Some(wait) = pool.add(wanted, tasks) {
                waits.insert(index, wait);
            }
        }
        Simulated { pool, waits }
    }

    fn held_on(&self, nodes: &BTreeSet<NodeIndex>, unit: Unit) -> impl Iterator<Item = Held> {
        let holdings = nodes.iter().flat_map(|&node| self.cluster.holdings(node));
        holdings.map(move |holding| Held {
            amount: match unit {
                Unit::Gpus => holding.gpus as f64,
                Unit::Cpus => holding.cpus as f64,
            },
            seconds_left: self.seconds_left(holding.job),
        })
    }
}
