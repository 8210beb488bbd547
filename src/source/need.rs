//! Which queries a command is after.

use crate::{model::Query, slurm::queries::Audience};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    Everything,
    /// Everything, for views of which some work without the nodes. While it does not show the
    /// scheduler's statistics, those of an earlier poll will do.
    Dashboard {
        shows_scheduler: bool,
    },
    /// Everything, with every user's limits where Slurm shows those to all.
    Server,
    /// All but the viewer's limits.
    Metrics,
    /// All but the scheduler's statistics.
    Policy,
    /// The same as `Policy`, with the limits of this job's owner too. It requires the queue.
    Job(u32),
    /// The same as `Policy`, and the command cannot do without the queue.
    OwnJobs,
    /// All but the scheduler's statistics and the viewer's limits.
    Capacity,
    /// The same as `Capacity`, and the command cannot do without the queue.
    Queue,
    /// The scheduler's statistics alone.
    Scheduler,
}

impl Need {
    /// The queries to ask, each after those that it depends on.
    pub(super) fn queries(self) -> impl Iterator<Item = Query> {
        Query::ALL
            .into_iter()
            .filter(move |query| self.wants(*query))
    }

    pub(super) fn wants(self, query: Query) -> bool {
        match query {
            _ if self == Self::Scheduler => query == Query::Sdiag,
            Query::Sdiag => matches!(
                self,
                Self::Everything | Self::Dashboard { .. } | Self::Server | Self::Metrics
            ),
            // The accounts also tell which partitions the viewer may use.
            Query::Accounts => true,
            _ if Query::POLICY.contains(&query) => self.audience() != Audience::Nobody,
            _ => true,
        }
    }

    pub(super) fn audience(self) -> Audience {
        match self {
            Self::Everything | Self::Dashboard { .. } | Self::Policy | Self::OwnJobs => {
                Audience::Viewer
            }
            Self::Server => Audience::Everyone,
            Self::Job(id) => Audience::ViewerAndOwnerOf(id),
            Self::Metrics | Self::Capacity | Self::Queue | Self::Scheduler => Audience::Nobody,
        }
    }

    /// The query whose output a single saved file is taken to be.
    pub(super) fn main_query(self) -> Query {
        match self {
            Self::Scheduler => Query::Sdiag,
            _ => Query::Nodes,
        }
    }

    /// Whether the poll succeeds with no nodes where PrivateData hides them.
    pub(super) fn does_without_private_nodes(self) -> bool {
        matches!(self, Self::Queue | Self::OwnJobs | Self::Dashboard { .. })
    }

    /// Whether the poll fails when `query` does.
    pub(super) fn requires(self, query: Query) -> bool {
        let needs_queue = matches!(self, Self::Queue | Self::Job(_) | Self::OwnJobs);
        query == self.main_query() || (needs_queue && query == Query::Queue)
    }
}
