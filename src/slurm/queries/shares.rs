//! `sshare`: the fair-share factor of each of the user's associations.

use std::{collections::HashMap, time::Duration};

use super::{
    audience::Users,
    definition::{Context, Definition, Period, Service, USUAL_MAX_BYTES},
};
use crate::{
    model::{Name, Pseudonyms, Query, Snapshot},
    slurm::{
        Command, ParseError, RecordError, SkippedRecords,
        table::{Holds, Row, Table},
    },
};

pub const DEFINITION: Definition = Definition {
    subject: "fair share",
    service: Service::Controller { rpcs: 1 },
    period: Period::Rarely(Duration::from_secs(300)),
    after: &[Query::Config, Query::Accounts, Query::Usage],
    max_bytes: USUAL_MAX_BYTES,
    command,
    read,
    hide_names,
};

const TABLE: Table = Table {
    columns: &[
        ("Account", Holds::Groups),
        ("User", Holds::Users),
        ("Partition", Holds::NoNames),
        ("FairShare", Holds::NoNames),
    ],
    required: 4,
};

/// The controller's list of associations has the factor too, rounded to two decimals.
const ROUNDING: f64 = 0.0051;

fn command(context: &Context, known: &Snapshot) -> Option<Command> {
    let users = context.audience.users(known)?;
    if known
        .settings
        .as_ref()?
        .multifactor
        .as_ref()?
        .fair_share_weight
        == 0
    {
        return None;
    }
    let format = TABLE.format(TABLE.required);
    let mut command = context.command("sshare", &["-n", "-P", "-U", "-m", "-o", &format]);
    match users {
        Users::All => command.arguments.push("--all".into()),
        Users::Only(users) => {
            command
                .arguments
                .push(format!("--users={}", users.join(",")));
            if let Some(accounts) = context.accounts_of(&users, known) {
                command
                    .arguments
                    .push(format!("--accounts={}", accounts.join(",")));
            }
        }
    }
    Some(command)
}

#[derive(PartialEq, Eq, Hash)]
struct Key {
    account: Name,
    user: Option<Name>,
    partition: Option<Name>,
}

struct Share {
    key: Key,
    factor: Option<f64>,
}

fn read(text: &str, _: &Context, snapshot: &mut Snapshot) -> Result<SkippedRecords, ParseError> {
    let parsed = TABLE.parse(text, "share", share)?;
    let mut factors = HashMap::new();
    for share in parsed.records {
        factors.insert(share.key, share.factor);
    }
    for row in snapshot
        .policy
        .iter_mut()
        .flat_map(|policy| &mut policy.associations)
    {
        let key = Key {
            account: row.account.clone(),
            user: row.user.clone(),
            partition: row.partition.clone(),
        };
        let Some(&Some(factor)) = factors.get(&key) else {
            continue;
        };
        // The rounded factor is read more often. Where the two disagree, it is the newer one.
        let has_changed = row
            .fair_share
            .is_some_and(|rounded| (rounded - factor).abs() > ROUNDING);
        if row.user.is_some() && !has_changed {
            row.fair_share = Some(factor);
        }
    }
    Ok(parsed.skipped)
}

fn share(row: &Row) -> Result<Share, RecordError> {
    Ok(Share {
        key: Key {
            account: row.required("Account")?,
            user: row.name("User"),
            partition: row.name("Partition"),
        },
        factor: row.factor("FairShare")?,
    })
}

fn hide_names(text: &str, _: &Context, names: &mut Pseudonyms) -> String {
    TABLE.hide_names(text, names)
}
