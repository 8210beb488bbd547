//! The words for why a verdict cannot be relied on.

use super::words;
use crate::analysis::Doubt;

/// Such as `the data is 3h old`.
pub fn sentence(doubt: &Doubt) -> String {
    match doubt {
        Doubt::PollFailed { cause } => format!("the poll failed: {cause}"),
        Doubt::QueryFailed { query, cause } => {
            format!("no answer without the {} query: {cause}", query.name())
        }
        Doubt::Old { seconds } => format!("the data is {} old", words::duration(*seconds)),
        Doubt::Unconfirmed => "checking with fresh data".into(),
    }
}
