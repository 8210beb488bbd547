//! One file for each Slurm query, with its command line, how often it runs, its parser and how its
//! names are hidden. Live Slurm, captures and the demo all go through [`definition`].

pub mod accounts;
mod audience;
pub mod config;
mod database_config;
mod definition;
mod licenses;
pub mod nodes;
pub mod partitions;
mod priorities;
mod qos;
pub mod queue;
pub mod reservations;
pub mod sdiag;
mod shares;
mod usage;

pub use audience::{Audience, Users, has_policy};
pub use database_config::private_data as database_private_data;
pub use definition::{Context, Definition, Period, Service};

use crate::model::Query;

/// The table of queries.
pub fn definition(query: Query) -> &'static Definition {
    match query {
        Query::Nodes => &nodes::DEFINITION,
        Query::Queue => &queue::DEFINITION,
        Query::Sdiag => &sdiag::DEFINITION,
        Query::Partitions => &partitions::DEFINITION,
        Query::Reservations => &reservations::DEFINITION,
        Query::Config => &config::DEFINITION,
        Query::Accounts => &accounts::DEFINITION,
        Query::DatabaseConfig => &database_config::DEFINITION,
        Query::Qos => &qos::DEFINITION,
        Query::Licenses => &licenses::DEFINITION,
        Query::Usage => &usage::DEFINITION,
        Query::Shares => &shares::DEFINITION,
        Query::Priorities => &priorities::DEFINITION,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_query_comes_after_those_that_it_depends_on() {
        for query in Query::ALL {
            for earlier in definition(query).after {
                assert!(*earlier < query, "{query:?} is listed before {earlier:?}");
            }
        }
    }
}
