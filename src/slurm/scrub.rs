//! Rewrites scontrol's records for an anonymized capture. Only what is known to be safe is kept.

use super::{
    fields::{FREE_TEXT, Fields, records, without_id},
    values,
};
use crate::model::{Name, Pseudonyms};

/// The keys of nodes, partitions and reservations whose text names no person, account or job. A key
/// that is not listed here is kept only if its value is a number or a switch.
#[rustfmt::skip]
const SAFE_KEYS: &[&str] = &[
    // Nodes.
    "NodeName", "NodeHostName", "Arch", "Version", "State", "NextState", "Partitions", "Topology",
    "AvailableFeatures", "ActiveFeatures", "Gres", "GresDrain", "GresUsed", "CfgTRES", "AllocTRES",
    "CPUSpecList", "CpuBind", "RestrictedCoresPerGPU", "BootTime", "SlurmdStartTime", "LastBusyTime",
    "ResumeAfterTime",
    // Partitions.
    "PartitionName", "Nodes", "NodeSets", "Alternate", "DefaultTime", "MaxTime", "OverTimeLimit",
    "OverSubscribe", "Exclusive", "PreemptMode", "SelectTypeParameters", "JobDefaults",
    // Reservations.
    "StartTime", "EndTime", "Duration", "Features", "Flags", "CoreIDs", "MaxStartDelay",
    "AllowedPartitions",
];

/// A list of records that start with `first_key`, one to a line and with pseudonyms for all names.
pub fn list(text: &str, first_key: &str, names: &mut Pseudonyms) -> String {
    // Slurm says in a sentence that there are none.
    if !text.contains('=') {
        return text.into();
    }
    let mut hidden = String::new();
    for text in records(text, first_key) {
        hidden.push_str(&record(&Fields::of(text), names));
        hidden.push('\n');
    }
    hidden
}

/// One record on one line, up to any free text.
pub fn record(fields: &Fields, names: &mut Pseudonyms) -> String {
    let mut words = Vec::new();
    for (key, text) in fields.all() {
        if FREE_TEXT.contains(key) {
            break;
        }
        if let Some(value) = value(key, text, names) {
            words.push(format!("{key}={value}"));
        }
    }
    words.join(" ")
}

/// `None` for a value that may hold a name, and that there is no rule for.
fn value(key: &str, text: &str, names: &mut Pseudonyms) -> Option<Name> {
    if text == "ALL" || values::present(text).is_none() {
        return Some(text.into());
    }
    Some(match key {
        "Owner" => format!("{}(0)", names.user(without_id(text))).into(),
        "ReservationName" => names.list(text, Pseudonyms::reservation),
        "Users" => names.list(text, Pseudonyms::user),
        "Accounts" | "Groups" | "AllowGroups" | "AllowAccounts" | "DenyAccounts" | "AllowQos"
        | "DenyQos" | "QoS" | "QOS" | "MCS_label" => names.list(text, Pseudonyms::group),
        "Licenses" => names.license_list(text),
        "TRES" | "TRESBillingWeights" => names.tres_list(text),
        _ if SAFE_KEYS.contains(&key) || is_number_or_switch(text) => text.into(),
        _ => return None,
    })
}

fn is_number_or_switch(text: &str) -> bool {
    let is_switch = matches!(text, "YES" | "NO" | "NONE" | "UNLIMITED");
    is_switch
        || text
            .bytes()
            .all(|byte| byte.is_ascii_digit() || byte == b'.')
}
