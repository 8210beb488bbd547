//! `sacctmgr show config`: whether slurmdbd hides one user's associations from the others.
//!
//! Only a server asks. It may run as an administrator, to whom slurmdbd shows everything.

use std::time::Duration;

use super::{
    audience::{Audience, has_policy},
    definition::{Context, Definition, Period, Service, USUAL_MAX_BYTES},
};
use crate::{
    model::{Pseudonyms, Query, Snapshot},
    slurm::{Command, ParseError, SkippedRecords, values},
};

pub const DEFINITION: Definition = Definition {
    subject: "slurmdbd config",
    service: Service::Database,
    period: Period::Rarely(Duration::from_secs(900)),
    after: &[Query::Partitions, Query::Config],
    max_bytes: USUAL_MAX_BYTES,
    command,
    read,
    hide_names,
};

/// What comes before this line is from slurm.conf, which has a PrivateData of its own.
const HEADING: &str = "SlurmDBD configuration:";

fn command(context: &Context, known: &Snapshot) -> Option<Command> {
    let is_needed = context.audience == Audience::Everyone && has_policy(known);
    is_needed.then(|| Command::new("sacctmgr", &["show", "config"]))
}

/// The value of slurmdbd's own `PrivateData`.
pub fn private_data(text: &str) -> Option<&str> {
    let (_, own_settings) = text.split_once(HEADING)?;
    let mut pairs = own_settings.lines().filter_map(|line| line.split_once('='));
    let (_, value) = pairs.find(|(key, _)| key.trim() == "PrivateData")?;
    Some(value.trim())
}

fn read(text: &str, _: &Context, snapshot: &mut Snapshot) -> Result<SkippedRecords, ParseError> {
    let hidden = private_data(text).ok_or(ParseError::NotOutputOf("`sacctmgr show config`"))?;
    if let Some(settings) = &mut snapshot.settings {
        let mut hidden = values::list(hidden);
        hidden.retain(|what| what != "none");
        settings.database_private_data = Some(hidden);
    }
    Ok(SkippedRecords::default())
}

fn hide_names(text: &str, _: &Context, _: &mut Pseudonyms) -> String {
    match private_data(text) {
        Some(hidden) => format!("{HEADING}\nPrivateData = {hidden}\n"),
        None => String::new(),
    }
}
