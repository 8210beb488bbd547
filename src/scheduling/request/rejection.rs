//! The rules that can rule a request out.

use crate::model::{MemoryRequest, Name, PartitionState, TimeLimit};

/// Why Slurm would refuse a request in a partition, or keep it waiting for ever.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Rejection {
    PartitionClosed(PartitionState),
    /// The user may not submit to the partition. The text says who may.
    NoAccess(String),
    QosNotAllowed(Name),
    AccountNotAllowed(Name),
    /// The user has no association at all.
    NoAccount,
    /// The user has no association with `account` in this partition. `own` are the user's accounts.
    NoAssociation {
        account: Name,
        own: Vec<Name>,
    },
    /// The job lists partitions in which the user has different associations.
    AssociationsDiffer,
    NoSuchQos(Name),
    QosNotInAssociation {
        qos: Name,
        account: Name,
        allowed: Vec<Name>,
    },
    QosNeedsReservation(Name),
    /// The owner's fair share is below the `UsageThreshold` of the job's QOS.
    UsageThreshold,
    NoSuchLicense(Name),
    /// An index of the array is not below this `MaxArraySize`.
    MaxArraySize(u32),
    /// The job names no time, and its limits give it one that the partition does not allow.
    DefaultTimeOverMaxTime {
        time: TimeLimit,
        max_time: TimeLimit,
    },
    NeedsReservation,
    NoSuchReservation(Name),
    NotInReservation(Name),
    /// No job can run in a `TIME_FLOAT` reservation.
    ReservationFloats(Name),
    /// This and the next three hold the partition's limit.
    MaxTime(TimeLimit),
    MaxNodes(u64),
    MinNodes(u64),
    MaxMemory(MemoryRequest),
    NoSuchFeature(Name),
    NoSuchNode(Name),
    NodeNotInPartition(Name),
    Contradiction(Contradiction),
    /// Slurm was asked, and refused the job for a cause that the model does not see.
    RefusedBySlurm,
}

/// Options that are well formed one by one, but that Slurm refuses or never starts together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Contradiction {
    #[error("--gpus-per-task needs --ntasks, --gpus or one number of --nodes")]
    GpusPerTaskWithoutTasks,
    #[error("--mem-per-gpu needs a request for GPUs")]
    MemoryPerGpuWithoutGpus,
    #[error("a job cannot have both whole GPUs and shares of one")]
    GpusAndShares,
    #[error("--nodelist names more nodes than --nodes allows")]
    NodeListTooLong,
    #[error("--ntasks is not a multiple of --ntasks-per-node")]
    TasksDoNotFillNodes,
    #[error("--ntasks is less than the partition's MinNodes")]
    TasksBelowMinNodes,
    #[error("more tasks than the partition's MaxNodes need --nodes")]
    TasksAboveMaxNodes,
    #[error("--gpus is not the number of tasks times --gpus-per-task")]
    GpusDifferFromTasks,
    #[error("the GPUs per node are not its tasks times --gpus-per-task")]
    NodeGpusDifferFromTasks,
    #[error("--gpus is not the number of nodes times the GPUs per node")]
    GpusDifferFromNodes,
    #[error("--ntasks is more than the nodes times --ntasks-per-node")]
    TooManyTasks,
    #[error("--gpus is less than the number of nodes")]
    FewerGpusThanNodes,
    #[error("--ntasks is not a multiple of --ntasks-per-gpu")]
    TasksDoNotFillGpus,
    #[error("--ntasks-per-gpu needs --ntasks, one number of --nodes or a request for GPUs")]
    TasksPerGpuAlone,
    #[error("this cluster's SelectType takes GPUs only by the node, as with --gres")]
    GpusOnlyPerNode,
    #[error("a job that takes whole nodes cannot have shares of a GPU")]
    SharesOfWholeNodes,
    #[error("with --overcommit and --cpus-per-task, this Slurm cannot put several tasks on a node")]
    OvercommitWithCpusPerTask,
}

impl From<Contradiction> for Rejection {
    fn from(contradiction: Contradiction) -> Self {
        Self::Contradiction(contradiction)
    }
}

impl Rejection {
    /// Whether the fault is in the request alone, so that no other partition would take it either.
    pub fn holds_in_every_partition(&self) -> bool {
        match self {
            Self::Contradiction(contradiction) => !matches!(
                contradiction,
                Contradiction::TasksBelowMinNodes
                    | Contradiction::TasksAboveMaxNodes
                    | Contradiction::FewerGpusThanNodes
                    | Contradiction::SharesOfWholeNodes
                    | Contradiction::OvercommitWithCpusPerTask
            ),
            Self::NoAccount
            | Self::NoSuchQos(_)
            | Self::NoSuchLicense(_)
            | Self::MaxArraySize(_)
            | Self::NoSuchReservation(_)
            | Self::ReservationFloats(_)
            | Self::NoSuchFeature(_)
            | Self::NoSuchNode(_) => true,
            _ => false,
        }
    }

    /// The reason with which the job waits for ever, where `EnforcePartLimits` lets it into the queue.
    pub fn reason_if_accepted(&self) -> Option<&'static str> {
        match self {
            Self::MaxTime(_) | Self::DefaultTimeOverMaxTime { .. } => Some("PartitionTimeLimit"),
            Self::MaxNodes(_)
            | Self::MinNodes(_)
            | Self::Contradiction(Contradiction::TasksAboveMaxNodes) => Some("PartitionNodeLimit"),
            Self::UsageThreshold => Some("QOSUsageThreshold"),
            Self::MaxMemory(_) => Some("MaxMemPerLimit"),
            Self::QosNotAllowed(_) => Some("QOSNotAllowed"),
            Self::AccountNotAllowed(_) => Some("AccountNotAllowed"),
            _ => None,
        }
    }
}
