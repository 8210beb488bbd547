//! Which queries a command is after.

use crate::model::Query;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    Everything,
    /// All but the scheduler's statistics.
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
        match self {
            Self::Everything => true,
            Self::Capacity | Self::Queue => query != Query::Sdiag,
            Self::Scheduler => query == Query::Sdiag,
        }
    }

    /// The query whose output a single saved file is taken to be.
    pub(super) fn main_query(self) -> Query {
        match self {
            Self::Everything | Self::Capacity | Self::Queue => Query::Nodes,
            Self::Scheduler => Query::Sdiag,
        }
    }

    /// Whether the poll fails when `query` does.
    pub(super) fn requires(self, query: Query) -> bool {
        query == self.main_query() || (self == Self::Queue && query == Query::Queue)
    }
}
