//! The waiting jobs that the simulation has looked at, and which of them go before one job.

use std::collections::HashMap;

use crate::{
    cluster::{Cluster, JobIndex, PartitionIndex},
    model::{Job, Name, SchedulerParameters},
};

/// A place in the list of [`QueueEntry`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct QueuePosition(pub(super) usize);

/// What one row of the queue means for the jobs behind it, beyond its claims.
#[derive(Clone, Copy, Debug)]
pub struct QueueEntry {
    pub job: JobIndex,
    /// Set on a further entry of the job, for its plan in this one of its partitions.
    pub partition: Option<PartitionIndex>,
    /// How many of its tasks backfill looks at. Each counts against `bf_max_job_user` and its kin.
    pub backfill_tests: u32,
    /// How many of its tasks start in the next cycle.
    pub tasks_starting: u32,
    /// The main scheduler fails to start it, and then starts no job behind it on its nodes.
    pub withholds_nodes: bool,
}

/// The waiting jobs that go before one job.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ahead {
    Nobody,
    Everybody,
    /// One answer for each entry of the queue. The jobs ahead need not be the first ones, because
    /// a job passes just those that it may preempt.
    Those(Vec<bool>),
}

impl Ahead {
    pub fn includes(&self, position: QueuePosition) -> bool {
        match self {
            Self::Nobody => false,
            Self::Everybody => true,
            Self::Those(is_ahead) => is_ahead[position.0],
        }
    }
}

/// One job in one partition, as backfill counts it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Default)]
pub struct Candidacy<'a> {
    pub user: Option<&'a Name>,
    pub account: Option<&'a Name>,
    pub partition: Option<PartitionIndex>,
}

impl<'a> Candidacy<'a> {
    pub fn of_job(job: &'a Job, partition: PartitionIndex) -> Self {
        Self {
            user: Some(&job.user),
            account: job.account.as_ref(),
            partition: Some(partition),
        }
    }
}

/// One of the `bf_max_job_*` parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Quota {
    User,
    Partition,
    UserInPartition,
    Association,
}

/// How many jobs backfill has looked at in one cycle. This follows `_job_exceeds_max_bf_param`.
pub struct BackfillCounts<'a> {
    quotas: Vec<(Quota, u32)>,
    counts: HashMap<(Quota, Candidacy<'a>), u32>,
}

impl<'a> BackfillCounts<'a> {
    /// `None` where no `bf_max_job_*` parameter is set.
    pub fn new(cluster: &Cluster) -> Option<Self> {
        let parameters: SchedulerParameters =
            cluster.snapshot.settings.as_ref()?.scheduler_parameters?;
        let mut quotas = Vec::new();
        for (quota, most) in [
            (Quota::User, parameters.bf_max_job_user),
            (Quota::Partition, parameters.bf_max_job_part),
            (Quota::UserInPartition, parameters.bf_max_job_user_part),
            (Quota::Association, parameters.bf_max_job_assoc),
        ] {
            if let Some(most @ 1..) = most {
                quotas.push((quota, most));
            }
        }
        (!quotas.is_empty()).then(|| Self {
            quotas,
            counts: HashMap::new(),
        })
    }

    pub fn add(&mut self, job: Candidacy<'a>, tests: u32) {
        for &(quota, _) in &self.quotas {
            *self
                .counts
                .entry((quota, group_of(job, quota)))
                .or_default() += tests;
        }
    }

    /// Whether backfill would still look at `job`.
    pub fn has_room_for(&self, job: Candidacy<'a>) -> bool {
        self.quotas.iter().all(|&(quota, most)| {
            *self
                .counts
                .get(&(quota, group_of(job, quota)))
                .unwrap_or(&0)
                < most
        })
    }
}

/// `job` with only the fields by which `quota` groups jobs.
fn group_of(job: Candidacy, quota: Quota) -> Candidacy {
    match quota {
        Quota::User => Candidacy {
            user: job.user,
            ..Candidacy::default()
        },
        Quota::Partition => Candidacy {
            partition: job.partition,
            ..Candidacy::default()
        },
        Quota::UserInPartition => Candidacy {
            account: None,
            ..job
        },
        Quota::Association => Candidacy {
            partition: None,
            ..job
        },
    }
}
