//! `scontrol show assoc_mgr`: the limits that the controller enforces, and how much of each is used.

mod hide;
mod join;
mod records;

use super::{
    audience::Users,
    definition::{Context, Definition, Period, Service},
};
use crate::{
    model::{Query, Snapshot},
    slurm::{Command, ParseError, SkippedRecords},
};

pub const DEFINITION: Definition = Definition {
    subject: "use of limits",
    service: Service::Controller { rpcs: 1 },
    period: Period::Polls(4),
    after: &[
        Query::Partitions,
        Query::Config,
        Query::Accounts,
        Query::Qos,
    ],
    // An association takes about 1 kB, and so does each user's use of each QOS.
    max_bytes: 256 << 20,
    command,
    read,
    hide_names: |text, _, names| hide::hide_names(text, names),
};

fn command(context: &Context, known: &Snapshot) -> Option<Command> {
    let users = context.audience.users(known)?;
    let mut command = context.command("scontrol", &["-o", "show", "assoc_mgr"]);
    if let Users::Only(users) = users {
        command.arguments.push(format!("users={}", users.join(",")));
        // Without this filter every account of the cluster is listed too.
        if let Some(accounts) = context.accounts_of(&users, known) {
            command
                .arguments
                .push(format!("accounts={}", accounts.join(",")));
        }
    }
    Some(command)
}

fn read(text: &str, _: &Context, snapshot: &mut Snapshot) -> Result<SkippedRecords, ParseError> {
    Ok(join::join(&records::Sections::of(text)?, snapshot))
}
