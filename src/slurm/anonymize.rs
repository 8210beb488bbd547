//! Rewrites Slurm's output without the names of users, accounts and jobs.

use std::fmt::Write;

use super::{fields, nodes, queue::Format, sdiag, settings, values};
use crate::model::{Name, Pseudonyms, Query};

/// Give the queue first and the nodes last: a node's reason is searched for the names seen before.
pub fn rewrite(part: Query, text: &str, format: &Format, names: &mut Pseudonyms) -> String {
    match part {
        Query::Queue => queue(text, format, names),
        Query::Nodes => fields::records(text, "NodeName=")
            .map(|record| node(record, names))
            .collect(),
        Query::Partitions | Query::Reservations if !text.contains('=') => text.into(),
        Query::Partitions => fields::records(text, "PartitionName=")
            .map(|record| keyed(record, names) + "\n")
            .collect(),
        Query::Reservations => fields::records(text, "ReservationName=")
            .map(|record| keyed(record, names) + "\n")
            .collect(),
        Query::Sdiag => rpc_users(text, names),
        Query::Config => settings::lines(text)
            .map(|(key, value)| format!("{key} = {value}\n"))
            .collect(),
    }
}

fn queue(text: &str, format: &Format, names: &mut Pseudonyms) -> String {
    let mut rewritten = String::new();
    format.for_each_row(text, |row| {
        // A row that cannot be split cannot be cleaned. Its number stays, so it still counts as skipped.
        let row = if row.len() == format.fields.len() {
            row
        } else {
            &["0"]
        };
        let value =
            |(field, value): (&String, &&str)| match (field.as_str(), values::present(value)) {
                ("Name", _) => names.job(value),
                ("UserName", Some(user)) => names.user(user),
                ("Account" | "QOS", Some(list)) => each(list, |name| names.group(name)),
                ("Reservation", Some(list)) => names.reservation(list),
                ("Reason", Some(reason)) => names.prose(reason).into(),
                _ => Name::from(*value),
            };
        let values: Vec<Name> = format.fields.iter().zip(row).map(value).collect();
        let _ = writeln!(
            rewritten,
            "{}{}",
            values.join(&format.separator),
            format.terminator
        );
    });
    rewritten
}

fn each(list: &str, replace: impl FnMut(&str) -> Name) -> Name {
    list.split(',')
        .map(replace)
        .collect::<Vec<_>>()
        .join(",")
        .into()
}

/// `record` on one line, up to any free text, with the names in its values replaced.
fn keyed(record: &str, names: &mut Pseudonyms) -> String {
    let pairs = fields::pairs(record).take_while(|(_, key, _)| !nodes::FREE_TEXT.contains(key));
    let words = pairs.map(|(_, key, value)| {
        let value = match (key, values::present(value).filter(|value| *value != "ALL")) {
            ("Owner", Some(owner)) => format!(
                "{}(0)",
                names.user(owner.split('(').next().unwrap_or(owner))
            )
            .into(),
            ("ReservationName", Some(name)) => names.reservation(name),
            ("Users", Some(list)) => each(list, |name| names.listed(name, Pseudonyms::user)),
            (
                "Accounts" | "Groups" | "AllowGroups" | "AllowAccounts" | "DenyAccounts"
                | "AllowQos" | "DenyQos" | "QoS" | "QOS" | "MCS_label",
                Some(list),
            ) => each(list, |name| names.listed(name, Pseudonyms::group)),
            _ => Name::from(value),
        };
        format!("{key}={value}")
    });
    words.collect::<Vec<_>>().join(" ")
}

fn node(record: &str, names: &mut Pseudonyms) -> String {
    let (fields, free_text) = nodes::split(record);
    if fields.raw("CPUAlloc").is_none() {
        return String::new(); // A line of the previous node's comment.
    }
    let trusted: String = fields
        .all()
        .iter()
        .map(|(key, value)| format!("{key}={value} "))
        .collect();
    let mut line = keyed(&trusted, names);
    if let Some(reason) = free_text.strip_prefix("Reason=").map(nodes::reason_extent) {
        if let Some((_, user, _)) = nodes::stamp(reason) {
            names.user(user);
        }
        let _ = write!(line, " Reason={}", names.prose(reason.trim_end()));
    }
    line + "\n"
}

fn rpc_users(text: &str, names: &mut Pseudonyms) -> String {
    let mut in_users = false;
    let line = |line: &str| {
        in_users =
            line.contains("statistics by user") || (in_users && !line.contains("Pending RPC"));
        match sdiag::split_rpc(line).filter(|_| in_users) {
            Some((user, figures)) => format!("\t{:<16}(       0) {figures}\n", names.user(user)),
            None => format!("{line}\n"),
        }
    };
    text.lines().map(line).collect()
}
