//! The stretch of time that `--since` and `--until` ask for.

use super::{args::Range, failure::Failure};
use crate::{
    history::when::{self, Edge},
    model::{Time, Zone},
    source::now,
};

/// The times of `--since` and `--until`.
#[derive(Clone, Copy)]
pub struct Period {
    pub since: Option<Time>,
    pub until: Option<Time>,
}

impl Period {
    pub fn of(range: &Range) -> Result<Self, Failure> {
        let since = parse_time("--since", range.since.as_deref(), Edge::Start)?;
        let until = parse_time("--until", range.until.as_deref(), Edge::End)?;
        if since.zip(until).is_some_and(|(since, until)| since > until) {
            return Err(Failure::usage("--since is later than --until"));
        }
        Ok(Self { since, until })
    }
}

fn parse_time(flag: &str, text: Option<&str>, edge: Edge) -> Result<Option<Time>, Failure> {
    let Some(text) = text else {
        return Ok(None);
    };
    match when::parse(text, now(), &Zone::local(), edge) {
        Ok(time) => Ok(Some(time)),
        Err(cause) => Err(Failure::usage(format!("{flag}: {cause}"))),
    }
}
