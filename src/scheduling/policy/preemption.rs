//! Who may preempt whom. This follows `preempt.c` and the plugins `preempt/qos` and
//! `preempt/partition_prio`.

use super::terms::{Terms, qos_of_job};
use crate::{
    cluster::{Cluster, PartitionIndex},
    model::{Job, Name, Partition, PreemptType, Preemption, Qos, SlurmVersion, Time},
};

/// What becomes of a preempted job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    Cancel,
    Requeue,
    /// The job gives up its CPUs, and keeps its GPUs and memory.
    Suspend,
}

impl Mode {
    /// Reads a `PreemptMode` such as `GANG,SUSPEND`. `None` for `OFF`.
    fn parse(text: &str) -> Option<Self> {
        [
            ("CANCEL", Self::Cancel),
            ("REQUEUE", Self::Requeue),
            ("SUSPEND", Self::Suspend),
        ]
        .into_iter()
        .find_map(|(word, mode)| has_word(Some(text), word).then_some(mode))
    }
}

fn has_word(mode: Option<&str>, word: &str) -> bool {
    mode.is_some_and(|mode| mode.split(',').any(|part| part.eq_ignore_ascii_case(word)))
}

fn cluster_mode(cluster: &Cluster) -> Option<&str> {
    cluster.snapshot.settings.as_ref()?.preempt_mode.as_deref()
}

/// Whether Slurm suspends and resumes jobs that it has given the same CPUs.
pub fn has_gang_scheduling(cluster: &Cluster) -> bool {
    has_word(cluster_mode(cluster), "GANG")
}

/// The cluster's rules of preemption, if it is switched on and they are known.
fn rules(cluster: &Cluster) -> Option<&Preemption> {
    cluster_mode(cluster)?;
    cluster.snapshot.settings.as_ref()?.preemption.as_ref()
}

/// Whether preemption is on, and too little is known to tell whom a job under `terms` may preempt.
pub fn is_unknown(cluster: &Cluster, terms: &Terms) -> bool {
    match rules(cluster).map(|rules| rules.kind) {
        None => cluster_mode(cluster).is_some(),
        Some(PreemptType::Other) => true,
        Some(PreemptType::Qos) => terms.qos.is_none_or(|qos| qos.rules.is_none()),
        Some(PreemptType::None | PreemptType::PartitionPriority) => false,
    }
}

/// Whether, under `preempt/qos`, a job of QOS `own` may preempt one of QOS `victim`.
pub(super) fn qos_preempts(
    cluster: &Cluster,
    own: &Qos,
    victim: &Qos,
    has_higher_priority: bool,
) -> bool {
    if rules(cluster).is_none_or(|rules| rules.kind != PreemptType::Qos) {
        return false;
    }
    let has_modifier =
        |word| has_word(own.preempt_mode.as_deref(), word) || has_word(cluster_mode(cluster), word);
    if own.name == victim.name {
        return has_modifier("WITHIN") && has_higher_priority;
    }
    own.preempts(&victim.name) == Some(true) && (has_higher_priority || !has_modifier("PRIORITY"))
}

/// What would become of a job if it were preempted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Exposure {
    pub mode: Mode,
    /// How long it may still run once it is picked.
    pub grace_seconds: u32,
    /// How long after its start it is safe.
    pub exempt_seconds: u32,
}

impl Exposure {
    /// `None` if a job under `terms` in `partition` is never preempted.
    fn of(cluster: &Cluster, terms: &Terms, partition: &Partition) -> Option<Self> {
        let rules = rules(cluster)?;
        let (mode, grace_seconds) = match rules.kind {
            // scontrol shows the cluster's mode for a partition that has none of its own.
            PreemptType::PartitionPriority => (
                Mode::parse(partition.preempt_mode.as_ref()?)?,
                partition.grace_seconds,
            ),
            PreemptType::Qos => {
                let qos = terms.qos?;
                let own_mode = qos.preempt_mode.as_deref().and_then(Mode::parse);
                let grace_seconds = qos.rules.as_ref().map(|rules| rules.grace_seconds);
                (
                    own_mode.or(Mode::parse(cluster_mode(cluster)?))?,
                    grace_seconds,
                )
            }
            PreemptType::None | PreemptType::Other => return None,
        };
        let exempt_by_qos = terms
            .qos_in_order()
            .iter()
            .find_map(|qos| qos.rules.as_ref()?.exempt_seconds);
        Some(Self {
            mode,
            grace_seconds: if mode == Mode::Suspend {
                0
            } else {
                grace_seconds.unwrap_or(0)
            },
            exempt_seconds: exempt_by_qos.unwrap_or(rules.exempt_seconds),
        })
    }

    /// Until when a job that started at `start` is safe.
    pub fn safe_until(&self, start: Time) -> Time {
        start.plus(self.exempt_seconds.into())
    }
}

/// A job that looks for running jobs to preempt.
#[derive(Clone, Copy, Debug)]
pub struct Preemptor<'a> {
    cluster: &'a Cluster,
    rules: &'a Preemption,
    qos: Option<&'a Qos>,
    partition: PartitionIndex,
    tier: u32,
    priority: u32,
    /// Gang scheduling is on, and the queue shows every job that has CPUs.
    pub has_gang_sharing: bool,
    /// Under `preempt/qos`, what would become of the job that Slurm would preempt first.
    first_mode: Option<Mode>,
}

impl<'a> Preemptor<'a> {
    /// `None` where preemption is off, or its rules are unknown.
    pub fn new(
        cluster: &'a Cluster,
        terms: &Terms<'a>,
        partition: PartitionIndex,
        priority: u32,
    ) -> Option<Self> {
        let rules = rules(cluster)?;
        let is_modelled = matches!(
            rules.kind,
            PreemptType::Qos | PreemptType::PartitionPriority
        );
        if !is_modelled {
            return None;
        }
        let mut preemptor = Self {
            cluster,
            rules,
            qos: terms.qos,
            partition,
            tier: cluster.partition(partition).priority_tier,
            priority,
            has_gang_sharing: has_gang_scheduling(cluster) && !cluster.snapshot.queue_is_partial,
            first_mode: None,
        };
        // Only a cluster with gang scheduling suspends jobs, so elsewhere the modes cannot mix.
        if rules.kind == PreemptType::Qos && has_gang_scheduling(cluster) {
            preemptor.first_mode = preemptor.mode_of_first_victim();
        }
        Some(preemptor)
    }

    /// Follows the order of `slurm_find_preemptable_jobs`.
    fn mode_of_first_victim(&self) -> Option<Mode> {
        let cluster = self.cluster;
        let policy = cluster.snapshot.policy.as_ref()?;
        let nodes = cluster.nodes_of(Some(self.partition)).iter();
        let holdings = nodes.flat_map(|&node| cluster.holdings(node));
        let victims = holdings.filter_map(|holding| {
            let job = cluster.job(holding.job);
            Some((job, self.may_preempt(job)?))
        });
        let first = if self.rules.youngest_first {
            victims.max_by_key(|(job, _)| job.start)
        } else {
            victims.min_by_key(|(job, _)| {
                let qos_priority = qos_of_job(policy, job).map(|qos| qos.priority);
                (qos_priority, job.node_count, job.id)
            })
        };
        Some(first?.1.mode)
    }

    /// Whether the job may preempt `holder` to get its licenses.
    pub fn may_reclaim_licenses_of(&self, holder: &Job) -> bool {
        self.rules.reclaim_licenses
            && self
                .may_preempt(holder)
                .is_some_and(|exposure| exposure.mode != Mode::Suspend)
    }

    /// Whether the job may run on the CPUs of `other`. Under gang scheduling, `_job_test` overlooks the
    /// jobs of other partitions. A job of a higher tier does not count here, as it would suspend this one.
    pub fn may_share_cpus_of(&self, other: &Job) -> bool {
        if !self.has_gang_sharing {
            return false;
        }
        let cluster = self.cluster;
        let Some(index) = cluster.partitions_of(other).next() else {
            return false;
        };
        let partition = cluster.partition(index);
        if index == self.partition {
            // A suspended job leaves its CPUs to the jobs that may preempt it.
            return other.is_suspended() && self.outranks(other, partition);
        }
        let is_never_preempted = self.rules.kind == PreemptType::PartitionPriority
            && partition
                .preempt_mode
                .as_deref()
                .and_then(Mode::parse)
                .is_none();
        partition.priority_tier <= self.tier
            && !is_never_preempted
            && !self.keeps_cpus_while_exempt(other, partition)
    }

    /// From 26.05, `_add_exempt_cores` keeps the CPUs of a job that may not be suspended yet, if the
    /// cluster has a `PreemptExemptTime` of its own.
    fn keeps_cpus_while_exempt(&self, other: &Job, partition: &Partition) -> bool {
        let cluster = self.cluster;
        if SlurmVersion::of(&cluster.snapshot) < SlurmVersion::V26_05
            || self.rules.exempt_seconds == 0
            || !other.is_running()
        {
            return false;
        }
        let terms = Terms::of_job(cluster, other, Some(partition));
        let exposure = Exposure::of(cluster, &terms, partition);
        exposure.zip(other.start).is_some_and(|(exposure, start)| {
            exposure.mode == Mode::Suspend && exposure.safe_until(start) > cluster.now()
        })
    }

    /// What would become of the running job `victim`, if this job may preempt it now.
    pub fn may_preempt(&self, victim: &Job) -> Option<Exposure> {
        let exposure = self.may_preempt_after_exempt_time(victim)?;
        (exposure.safe_until(victim.start?) <= self.cluster.now()).then_some(exposure)
    }

    /// Like [`Self::may_preempt`], whether or not `victim` is still within its `PreemptExemptTime`.
    pub fn may_preempt_after_exempt_time(&self, victim: &Job) -> Option<Exposure> {
        let cluster = self.cluster;
        let partition = cluster.partition(cluster.partitions_of(victim).next()?);
        if !victim.is_running() || !self.outranks(victim, partition) {
            return None;
        }
        if self
            .rules
            .min_exempt_priority
            .is_some_and(|least| victim.priority > least)
        {
            return None;
        }
        let exposure = Exposure::of(
            cluster,
            &Terms::of_job(cluster, victim, Some(partition)),
            partition,
        )?;
        // `_run_now` either suspends jobs or ends them, whichever it would do to the first victim.
        let is_suspended = |mode| mode == Mode::Suspend;
        if self
            .first_mode
            .is_some_and(|first| is_suspended(first) != is_suspended(exposure.mode))
        {
            return None;
        }
        Some(exposure)
    }

    fn outranks(&self, victim: &Job, victims_partition: &Partition) -> bool {
        let has_higher_priority = self.priority > victim.priority;
        if self.rules.kind == PreemptType::PartitionPriority {
            let needs_higher_priority = has_word(cluster_mode(self.cluster), "PRIORITY");
            return self.tier > victims_partition.priority_tier
                && (has_higher_priority || !needs_higher_priority);
        }
        let victims_qos = self
            .cluster
            .snapshot
            .policy
            .as_ref()
            .and_then(|policy| qos_of_job(policy, victim));
        match (self.qos, victims_qos) {
            (Some(own), Some(victims)) => {
                qos_preempts(self.cluster, own, victims, has_higher_priority)
            }
            _ => false,
        }
    }
}

/// The jobs that may preempt a job.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Threat {
    /// Those of these QOS.
    Qos(Vec<Name>),
    /// Those in these partitions.
    Partitions(Vec<Name>),
}

/// That a job can be preempted, by what, and with what result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Risk {
    pub by: Threat,
    pub exposure: Exposure,
}

impl Risk {
    /// The risk to a job in the queue. `None` if nothing is known to be able to preempt it.
    pub fn to_job(cluster: &Cluster, job: &Job) -> Option<Self> {
        let partition = cluster.partitions_of(job).next()?;
        if rules(cluster)?
            .min_exempt_priority
            .is_some_and(|least| job.priority > least)
        {
            return None;
        }
        let terms = Terms::of_job(cluster, job, Some(cluster.partition(partition)));
        let mut risk = Self::under(cluster, &terms, partition)?;
        if risk.exposure.mode == Mode::Requeue && job.requeue == Some(false) {
            // Slurm cancels a job that it may not requeue.
            risk.exposure.mode = Mode::Cancel;
        }
        Some(risk)
    }

    /// The risk to a job that runs under `terms` in `partition`.
    pub(in crate::scheduling) fn under(
        cluster: &Cluster,
        terms: &Terms,
        partition: PartitionIndex,
    ) -> Option<Self> {
        let exposure = Exposure::of(cluster, terms, cluster.partition(partition))?;
        let by_qos = rules(cluster)?.kind == PreemptType::Qos;
        let names = if by_qos {
            qos_that_preempt(cluster, terms.qos?)
        } else {
            partitions_that_preempt(cluster, partition)
        };
        if names.is_empty() {
            return None;
        }
        let by = if by_qos {
            Threat::Qos(names)
        } else {
            Threat::Partitions(names)
        };
        Some(Self { by, exposure })
    }
}

fn qos_that_preempt(cluster: &Cluster, victim: &Qos) -> Vec<Name> {
    let all = cluster
        .snapshot
        .policy
        .iter()
        .flat_map(|policy| policy.qos.iter().flatten());
    all.filter(|qos| qos_preempts(cluster, qos, victim, true))
        .map(|qos| qos.name.clone())
        .collect()
}

/// The partitions of a higher tier that share a node with `victim`.
fn partitions_that_preempt(cluster: &Cluster, victim: PartitionIndex) -> Vec<Name> {
    let own_tier = cluster.partition(victim).priority_tier;
    let own_nodes = cluster.nodes_of(Some(victim));
    let mut names = Vec::new();
    for (index, partition) in cluster.partitions() {
        let mut nodes = cluster.nodes_of(Some(index)).iter();
        if partition.priority_tier > own_tier
            && nodes.any(|node| own_nodes.binary_search(node).is_ok())
        {
            names.push(partition.name.clone());
        }
    }
    names
}
