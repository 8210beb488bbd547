//! The waiting jobs that the simulation has looked at, and which of them go before one job.

use std::{collections::HashMap, ops::Range};

use crate::{
    cluster::{Cluster, JobIndex, PartitionIndex},
    model::{Job, Name, SchedulerParameters, Time},
    scheduling::policy::PartitionPlace,
};

/// A place in the list of [`QueueEntry`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct QueuePosition(pub(super) usize);

/// What one row of the queue means for the jobs behind it, beyond its claims. A job that lists several
/// partitions has an entry for each.
#[derive(Clone, Debug)]
pub struct QueueEntry {
    pub job: JobIndex,
    /// Set if the job lists several partitions: the one that this entry is for.
    pub place: Option<PartitionPlace>,
    /// How many of its tasks backfill looks at. Each counts against `bf_max_job_user` and its kin.
    pub backfill_tests: u32,
    /// How many of its tasks start in the next cycle.
    pub tasks_starting: u32,
    /// When each task runs that backfill has set nodes aside for.
    pub binding_periods: Vec<Range<Time>>,
    pub main_scheduler: MainScheduler,
    /// Backfill starts no later job of this QOS, or in a partition that has it.
    pub blocks_qos: Option<Name>,
}

impl QueueEntry {
    /// The partition that the job waits in at this place in the queue.
    pub fn partition(&self, cluster: &Cluster) -> Option<PartitionIndex> {
        match self.place {
            Some(place) => Some(place.partition),
            None => cluster.partitions_of(cluster.job(self.job)).next(),
        }
    }
}

/// What the main scheduler does when it comes to a waiting job. This follows `_schedule`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MainScheduler {
    GoesOn,
    /// It fails to start the job, and then starts no other on the nodes of the job's partition.
    WithholdsNodes,
    /// It starts no other job anywhere, as for one that lacks licenses under `bf_licenses`.
    Stops,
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

    /// How many more jobs like `job` backfill would look at.
    pub fn room_for(&self, job: Candidacy<'a>) -> u32 {
        let mut room = u32::MAX;
        for &(quota, most) in &self.quotas {
            let count = self.counts.get(&(quota, group_of(job, quota)));
            room = room.min(most.saturating_sub(*count.unwrap_or(&0)));
        }
        room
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
