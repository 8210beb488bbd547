//! `sacctmgr show associations`, for the largest priority of any: Slurm divides the others by it.

use std::time::Duration;

use super::definition::{Context, Definition, Period, Service, USUAL_MAX_BYTES};
use crate::{
    model::{Name, Pseudonyms, Query, Snapshot},
    slurm::{
        Command, ParseError, RecordError, SkippedRecords,
        table::{Holds, Row, Table},
    },
};

pub const DEFINITION: Definition = Definition {
    subject: "list of association priorities",
    service: Service::Database,
    period: Period::Rarely(Duration::from_secs(3600)),
    after: &[Query::Partitions, Query::Config, Query::Accounts],
    max_bytes: USUAL_MAX_BYTES,
    command,
    read,
    hide_names,
};

const TABLE: Table = Table {
    columns: &[("User", Holds::Users), ("Priority", Holds::NoNames)],
    required: 2,
};

fn command(context: &Context, known: &Snapshot) -> Option<Command> {
    context.audience.users(known)?;
    let settings = known.settings.as_ref()?;
    let weights = settings.multifactor.as_ref()?;
    let is_divided = !weights.has_flag("NO_NORMAL_ASSOC") && !weights.has_flag("NO_NORMAL_ALL");
    if weights.association_weight == 0 || !is_divided {
        return None;
    }
    // Listing every association is slow for slurmdbd, and 0 is 0 whatever it is divided by.
    let mut rows = known.policy.as_ref()?.associations.iter();
    if !rows.any(|row| row.user.is_some() && row.priority > 0) {
        return None;
    }
    let format = format!("format={}", TABLE.format(TABLE.required));
    let mut command = Command::new("sacctmgr", &["-n", "-P", "show", "associations", &format]);
    if let Some(cluster) = &settings.cluster {
        command.arguments.push(format!("clusters={cluster}"));
    }
    Some(command)
}

struct Priority {
    user: Option<Name>,
    priority: u32,
}

fn read(text: &str, _: &Context, snapshot: &mut Snapshot) -> Result<SkippedRecords, ParseError> {
    let parsed = TABLE.parse(text, "association", priority)?;
    // root always has an association, so slurmdbd's PrivateData hides some if it is missing.
    let shows_all = parsed
        .records
        .iter()
        .any(|row| row.user.as_deref() == Some("root"));
    if shows_all && parsed.skipped.count == 0 {
        let largest = parsed.records.iter().map(|row| row.priority).max();
        snapshot
            .policy
            .get_or_insert_default()
            .max_association_priority = largest;
    }
    Ok(parsed.skipped)
}

fn priority(row: &Row) -> Result<Priority, RecordError> {
    Ok(Priority {
        user: row.name("User"),
        priority: row.number("Priority")?.unwrap_or(0),
    })
}

fn hide_names(text: &str, _: &Context, names: &mut Pseudonyms) -> String {
    TABLE.hide_names(text, names)
}
