//! The owner of one snapshot and of all that is derived from it.

use std::sync::{Arc, OnceLock};

use super::hindsight::Hindsight;
use crate::{
    capacity::{
        Availability, Blame, Capacity, ClusterCapacity, Scope,
        usage::{self, GroupBy, Usage},
    },
    cluster::{Cluster, JobIndex, NoSuchPartition, NodeIndex, PartitionIndex},
    model::{Gap, Job, Node, Partition, Query, Request, Snapshot},
    scheduling::{
        Plan, SimulationOptions,
        fit::{self, Answer},
        forecast::{Forecast, Forecaster, ShorterLimit},
    },
};

/// A snapshot with its figures. The costlier figures are worked out when they are first asked
/// for, and kept. A clone shares them all.
#[derive(Clone, Debug)]
pub struct Analysis {
    pub cluster: Arc<Cluster>,
    capacity: Arc<ClusterCapacity>,
    plan: Arc<OnceLock<Plan>>,
    pub hindsight: Hindsight,
}

impl Analysis {
    pub fn new(snapshot: Snapshot) -> Self {
        let cluster = Cluster::new(snapshot);
        Self {
            capacity: ClusterCapacity::new(&cluster).into(),
            cluster: cluster.into(),
            plan: Arc::default(),
            hindsight: Hindsight::NotAsked,
        }
    }

    pub fn with_hindsight(self, hindsight: Hindsight) -> Self {
        Self { hindsight, ..self }
    }

    /// Works out now all that the screen shows unasked, so that no frame has to. This does not
    /// include the [`Self::plan`].
    pub fn warm(&self) {
        self.blame();
        self.scopes().for_each(drop);
    }

    pub fn snapshot(&self) -> &Snapshot {
        &self.cluster.snapshot
    }

    pub fn node(&self, index: NodeIndex) -> &Node {
        self.cluster.node(index)
    }

    pub fn job(&self, index: JobIndex) -> &Job {
        self.cluster.job(index)
    }

    /// The figures of `partition`, or of the whole cluster for `None`.
    pub fn scope_at(&self, partition: Option<PartitionIndex>) -> &Scope {
        self.capacity.scope(&self.cluster, partition)
    }

    /// The figures of all that the snapshot holds: the cluster, or the one partition of a
    /// partition's document.
    pub fn whole(&self) -> &Scope {
        let only = self.snapshot().only.as_ref();
        self.scope_at(only.and_then(|name| self.cluster.partition_named(name)))
    }

    /// The figures of the partition that a user has named, or the [`Self::whole`] for `None`.
    pub fn scope(&self, partition: Option<&str>) -> Result<&Scope, NoSuchPartition> {
        let Some(name) = partition else {
            return Ok(self.whole());
        };
        Ok(self.scope_at(Some(self.cluster.find_partition(name)?)))
    }

    /// The figures of each partition, in Slurm's order.
    pub fn partition_scopes(&self) -> impl Iterator<Item = &Scope> {
        let partitions = self.cluster.partitions();
        partitions.map(|(index, _)| self.scope_at(Some(index)))
    }

    /// The figures of the whole cluster, where the snapshot has it, and then of each partition.
    pub fn scopes(&self) -> impl Iterator<Item = &Scope> {
        let has_whole_cluster = self.snapshot().only.is_none();
        let whole_cluster = has_whole_cluster.then(|| self.scope_at(None));
        whole_cluster.into_iter().chain(self.partition_scopes())
    }

    /// `None` for the whole cluster.
    pub fn partition_of(&self, scope: &Scope) -> Option<&Partition> {
        scope.partition.map(|index| self.cluster.partition(index))
    }

    /// The classes of `node` as they count in `scope`.
    pub fn capacity(&self, scope: &Scope, node: NodeIndex) -> Capacity {
        self.capacity.of_node(&self.cluster, scope.partition, node)
    }

    /// Which jobs strand GPUs.
    pub fn blame(&self) -> &Blame {
        self.capacity.blame(&self.cluster)
    }

    /// Which nodes of `scopes` have room, and what blocks the others.
    pub fn availability(&self, scopes: &[&Scope]) -> Availability {
        let partitions: Vec<_> = scopes.iter().map(|scope| scope.partition).collect();
        Availability::new(&self.cluster, &self.capacity, &partitions)
    }

    /// Sums the jobs in `scope`, or only those of `user`. The groups that hold most come first.
    pub fn usage(&self, scope: &Scope, group_by: GroupBy, user: Option<&str>) -> Vec<Usage> {
        usage::sum(&self.cluster, self.blame(), scope, group_by, user)
    }

    /// The simulation of the backfill scheduler. The first call runs it, and other callers wait.
    pub fn plan(&self) -> &Plan {
        self.plan
            .get_or_init(|| Plan::simulate(&self.cluster, SimulationOptions::default()))
    }

    /// The [`Self::plan`] if it has been worked out. This never waits, so a frame may call it.
    pub fn plan_if_ready(&self) -> Option<&Plan> {
        self.plan.get()
    }

    /// Judges `request` as if the viewer submitted it now.
    pub fn fit(&self, request: &Request) -> Result<Answer, NoSuchPartition> {
        let mut answer = fit::answer(&self.cluster, self.plan(), request)?;
        if let Some((experience, forecaster)) = self.hindsight.experience().zip(self.forecaster()) {
            answer.forecast = forecaster.of_request(request, &answer.judgement);
            answer.shorter_limit = ShorterLimit::find(
                &self.cluster,
                self.plan(),
                experience,
                request,
                &answer.judgement,
            );
        }
        Ok(answer)
    }

    /// For several forecasts in a row. `None` without a history, or if a query has failed that it needs.
    pub fn forecaster(&self) -> Option<Forecaster<'_>> {
        let experience = self.hindsight.experience()?;
        let has_failed = |query: &Query| self.snapshot().gap(*query) == Some(Gap::Failed);
        let is_complete = !Query::FOR_VERDICTS.iter().any(has_failed);
        is_complete.then(|| Forecaster::new(&self.cluster, self.plan(), experience))
    }

    /// The forecast for a row of the queue. It runs the scheduler model, so it is not for a frame.
    pub fn forecast(&self, job: JobIndex) -> Forecast {
        if !self.job(job).is_pending() {
            return Forecast::default();
        }
        self.forecaster()
            .map(|forecaster| forecaster.of_job(job))
            .unwrap_or_default()
    }
}
