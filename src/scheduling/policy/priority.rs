//! A job's priority under `priority/multifactor`. This follows `set_priority_factors`.

use std::cmp::Reverse;

use super::terms::Terms;
use crate::{
    cluster::{Cluster, PartitionIndex},
    model::{Job, Multifactor, Partition, SlurmVersion, TimeLimit, Tres},
};

/// What a job asks for, as far as that bears on its priority.
pub struct JobSize {
    pub tres: Tres,
    pub time: TimeLimit,
}

impl JobSize {
    pub fn of_waiting_job(job: &Job) -> Self {
        Self {
            tres: Tres::parse(job.tres.as_deref().unwrap_or_default()),
            time: job.time_limit.unwrap_or(TimeLimit::Unlimited),
        }
    }
}

/// The priority of a job that has not waited yet, before its `--nice`. `None` if the cluster does
/// not use multifactor priority, or if a factor that has weight is unknown.
pub fn priority(
    cluster: &Cluster,
    terms: &Terms,
    partition: &Partition,
    size: &JobSize,
) -> Option<f64> {
    let factors = Factors::new(cluster, terms, partition)?;
    let weights = factors.weights;
    let weighted = [
        (
            weights.fair_share_weight,
            terms
                .association
                .and_then(|association| association.fair_share),
        ),
        (weights.association_weight, factors.association()),
        (weights.job_size_weight, Some(factors.job_size(size))),
        (weights.partition_weight, factors.partition()),
        (weights.qos_weight, factors.qos()),
    ];
    let mut sum = factors.weighted_tres(size)?;
    for (weight, factor) in weighted {
        if weight > 0 {
            sum += f64::from(weight) * factor?;
        }
    }
    Some(sum)
}

/// Where a waiting job stands in one of the partitions that it lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PartitionPlace {
    pub partition: PartitionIndex,
    pub tier: u32,
    pub priority: u32,
}

/// The places of a waiting job in its partitions, in the order in which they are tried. Both
/// schedulers give the job each partition's priority in turn, so squeue shows that of the last.
pub fn places_of(cluster: &Cluster, job: &Job) -> Vec<PartitionPlace> {
    let size = JobSize::of_waiting_job(job);
    let mut places = Vec::new();
    for index in cluster.partitions_of(job) {
        let partition = cluster.partition(index);
        places.push(PartitionPlace {
            partition: index,
            tier: partition.priority_tier,
            priority: priority_from_partition(cluster, partition, &size).unwrap_or(0.0) as u32,
        });
    }
    places.sort_by_key(|place| Reverse((place.tier, place.priority)));
    let from_last = places.last().map_or(0, |last| last.priority);
    for place in &mut places {
        let with_own_part = job.priority.saturating_add(place.priority);
        place.priority = with_own_part.saturating_sub(from_last);
    }
    places
}

/// The part of a job's priority that depends on its partition.
fn priority_from_partition(
    cluster: &Cluster,
    partition: &Partition,
    size: &JobSize,
) -> Option<f64> {
    let terms = Terms::default();
    let factors = Factors::new(cluster, &terms, partition)?;
    let weight = f64::from(factors.weights.partition_weight);
    Some(weight * factors.partition()? + factors.weighted_tres(size)?)
}

struct Factors<'a> {
    cluster: &'a Cluster,
    weights: &'a Multifactor,
    terms: &'a Terms<'a>,
    partition: &'a Partition,
}

impl<'a> Factors<'a> {
    /// `None` if the cluster does not use multifactor priority.
    fn new(cluster: &'a Cluster, terms: &'a Terms<'a>, partition: &'a Partition) -> Option<Self> {
        let weights = cluster.snapshot.settings.as_ref()?.multifactor.as_ref()?;
        Some(Self {
            cluster,
            weights,
            terms,
            partition,
        })
    }

    /// `value` as a share of `largest`, unless `flag` tells Slurm to take it as it is.
    fn normalized(&self, value: f64, largest: Option<f64>, flag: &str) -> Option<f64> {
        if value == 0.0 || self.weights.has_flag(flag) || self.weights.has_flag("NO_NORMAL_ALL") {
            return Some(value);
        }
        let largest = largest?;
        Some(if largest > 0.0 { value / largest } else { 0.0 })
    }

    fn association(&self) -> Option<f64> {
        let largest = self
            .cluster
            .snapshot
            .policy
            .as_ref()?
            .max_association_priority;
        self.normalized(
            self.terms.association?.priority.into(),
            largest.map(f64::from),
            "NO_NORMAL_ASSOC",
        )
    }

    fn qos(&self) -> Option<f64> {
        let largest = self.cluster.snapshot.policy.as_ref()?.max_qos_priority();
        self.normalized(
            self.terms.qos?.priority.into(),
            largest.map(f64::from),
            "NO_NORMAL_QOS",
        )
    }

    fn partition(&self) -> Option<f64> {
        let largest = self
            .cluster
            .partitions()
            .filter_map(|(_, partition)| partition.priority_job_factor)
            .max();
        self.normalized(
            self.partition.priority_job_factor?.into(),
            largest.map(f64::from),
            "NO_NORMAL_PART",
        )
    }

    fn job_size(&self, size: &JobSize) -> f64 {
        let nodes = &self.cluster.snapshot.nodes;
        let all_cpus: u64 = nodes.iter().map(|node| node.schedulable_cpus()).sum();
        let cpu_share = size.tres.amount(Tres::CPU) as f64 / all_cpus.max(1) as f64;
        let node_share = size.tres.amount(Tres::NODE) as f64 / nodes.len().max(1) as f64;
        let share = match size.time {
            _ if !self.weights.has_flag("SMALL_RELATIVE_TO_TIME") => (cpu_share + node_share) / 2.0,
            TimeLimit::Minutes(minutes) => cpu_share.max(node_share) / f64::from(minutes.max(1)),
            TimeLimit::Unlimited => 0.0,
        };
        let factor = if self.weights.favor_small {
            1.0 - share
        } else {
            share
        };
        factor.clamp(0.0, 1.0)
    }

    /// The sum over `PriorityWeightTRES`, in which each TRES counts as its share of the partition's.
    fn weighted_tres(&self, size: &JobSize) -> Option<f64> {
        // Before 26.05, `priority_flags_string` prints NO_NORMAL_ALL for any one of its four parts.
        // Whether a TRES counts as its share or as its amount is then unknown.
        let is_ambiguous = self.weights.has_flag("NO_NORMAL_ALL")
            && SlurmVersion::of(&self.cluster.snapshot) < SlurmVersion::V26_05;
        if is_ambiguous && !self.weights.tres_weights.is_empty() {
            return None;
        }
        let mut sum = 0.0;
        for (name, weight) in self.weights.tres_weights.iter() {
            let total = self
                .partition
                .tres
                .as_ref()
                .map(|tres| tres.amount(name) as f64);
            sum +=
                weight * self.normalized(size.tres.amount(name) as f64, total, "NO_NORMAL_TRES")?;
        }
        Some(sum)
    }
}
