//! `sacctmgr show associations`: the accounts and QOS that the viewer may submit under.

use std::time::Duration;

use super::definition::{Context, Definition, Period, Service, USUAL_MAX_BYTES};
use crate::{
    model::{AccessList, Name, Partition, Pseudonyms, Query, Snapshot},
    slurm::{Command, ParseError, SkippedRecords, values},
};

pub const DEFINITION: Definition = Definition {
    subject: "list of accounts",
    service: Service::Database,
    period: Period::Rarely(Duration::from_secs(3600)),
    after: &[Query::Partitions, Query::Config],
    max_bytes: USUAL_MAX_BYTES,
    command,
    read,
    hide_names,
};

/// Asks only where some partition admits jobs by their account or QOS.
fn command(_: &Context, known: &Snapshot) -> Option<Command> {
    let settings = known.settings.as_ref()?;
    let viewer = known.viewer.as_ref()?;
    if !settings.has_accounting || !known.partitions.iter().any(goes_by_association) {
        return None;
    }
    let format = "format=user,account,parentname,qos";
    let mut command = Command::new("sacctmgr", &["-n", "-P", "show", "associations", format]);
    // The empty name after the comma brings in the accounts' own rows.
    command.arguments.push(format!("users={},", viewer.user));
    if let Some(cluster) = &settings.cluster {
        command.arguments.push(format!("clusters={cluster}"));
    }
    Some(command)
}

fn goes_by_association(partition: &Partition) -> bool {
    partition.accounts != AccessList::All || partition.qos_names != AccessList::All
}

/// One association. An account's own row has no user, and a user's row has no parent.
struct Row<'a> {
    user: &'a str,
    account: &'a str,
    parent: &'a str,
    qos: &'a str,
}

fn rows(text: &str) -> Vec<Row<'_>> {
    let mut rows = Vec::new();
    for line in text.lines() {
        let columns: Vec<&str> = line.split('|').collect();
        if let [user, account, parent, qos, ..] = columns[..] {
            rows.push(Row {
                user,
                account,
                parent,
                qos,
            });
        }
    }
    rows
}

fn read(text: &str, _: &Context, snapshot: &mut Snapshot) -> Result<SkippedRecords, ParseError> {
    let rows = rows(text);
    if rows.is_empty() && !text.trim().is_empty() {
        return Err(ParseError::no_records("association", text));
    }
    if let Some(viewer) = &mut snapshot.viewer {
        let accounts = accounts_of(&viewer.user, &rows);
        // Where associations are not enforced, a user who has none may still submit.
        if !accounts.is_empty() {
            viewer.accounts = Some(accounts);
            viewer.qos = Some(qos_of(&viewer.user, &rows));
        }
    }
    Ok(SkippedRecords::default())
}

/// The user's accounts, each followed by those above it.
fn accounts_of(user: &str, rows: &[Row]) -> Vec<Name> {
    let own_rows = rows.iter().filter(|row| row.user == user);
    let mut to_visit: Vec<&str> = own_rows.map(|row| row.account).collect();
    let mut accounts: Vec<Name> = Vec::new();
    while let Some(account) = to_visit.pop() {
        if account.is_empty() || accounts.iter().any(|known| known == account) {
            continue;
        }
        accounts.push(account.into());
        for row in rows {
            if row.user.is_empty() && row.account == account {
                to_visit.push(row.parent);
            }
        }
    }
    accounts
}

fn qos_of(user: &str, rows: &[Row]) -> Vec<Name> {
    let own_rows = rows.iter().filter(|row| row.user == user);
    let mut qos: Vec<Name> = own_rows.flat_map(|row| values::list(row.qos)).collect();
    qos.sort();
    qos.dedup();
    qos
}

fn hide_names(text: &str, _: &Context, names: &mut Pseudonyms) -> String {
    let mut hidden = String::new();
    for row in rows(text) {
        let columns = [
            names.list(row.user, Pseudonyms::user),
            names.list(row.account, Pseudonyms::group),
            names.list(row.parent, Pseudonyms::group),
            names.list(row.qos, Pseudonyms::group),
        ];
        hidden.push_str(&columns.join("|"));
        hidden.push('\n');
    }
    hidden
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_user_holds_the_accounts_above_their_own() {
        let rows = rows(
            "|root||normal\n|science|root|normal\n|optics|science|normal\n\
             bin|optics||long,normal\n|art|root|normal\n",
        );
        assert_eq!(accounts_of("bin", &rows), ["optics", "science", "root"]);
        assert_eq!(qos_of("bin", &rows), ["long", "normal"]);
    }
}
