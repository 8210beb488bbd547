//! `scontrol show partition`.

use super::{
    Parsed, Unreadable,
    fields::{self, Fields},
    values,
};
use crate::model::{AccessList, Name, Partition, PartitionState, text::excerpt};

pub fn parse(text: &str) -> Result<Parsed<Partition>, String> {
    let mut parsed = Parsed::default();
    for fields in fields::records(text, "PartitionName=").map(Fields::of) {
        parsed.push(
            fields.raw("PartitionName").unwrap_or_default(),
            partition(&fields),
        );
    }
    parsed.finish(text, "partition", "No partitions in the system")
}

fn access_list(fields: &Fields, allow: &str, deny: &str) -> AccessList {
    match (
        fields.get(allow).filter(|list| *list != "ALL"),
        fields.get(deny),
    ) {
        (Some(allowed), _) => AccessList::Only(values::list(allowed)),
        (None, Some(denied)) => AccessList::AllBut(values::list(denied)),
        (None, None) => AccessList::All,
    }
}

fn partition(fields: &Fields) -> Result<Partition, Unreadable> {
    let state = match fields.required("State")? {
        "UP" => PartitionState::Up,
        "DOWN" => PartitionState::Down,
        "DRAIN" => PartitionState::Drain,
        "INACTIVE" => PartitionState::Inactive,
        other => return Err(format!("State={} is not a partition's state", excerpt(other)).into()),
    };
    let (oversubscribe, exclusive) = (
        fields.get("OverSubscribe").unwrap_or("NO"),
        fields.get("Exclusive").unwrap_or("NO"),
    );
    Ok(Partition {
        name: fields.required("PartitionName")?.into(),
        state,
        default: fields.is_yes("Default"),
        hidden: fields.is_yes("Hidden"),
        nodes: fields::checked_hostlist(fields.get("Nodes"))?,
        max_time: fields.get("MaxTime").and_then(values::limit),
        default_time: fields.get("DefaultTime").and_then(values::limit),
        min_nodes: fields.number("MinNodes").unwrap_or(0),
        max_nodes: fields.number("MaxNodes"),
        max_cpus_per_node: fields.number("MaxCPUsPerNode"),
        max_cpus_per_socket: fields.number("MaxCPUsPerSocket"),
        job_defaults: values::job_defaults(|key| fields.get(key)),
        // 26.05 moved both of these under `Exclusive`.
        whole_nodes: oversubscribe == "EXCLUSIVE"
            || matches!(exclusive, "NODE" | "TOPO")
            || fields.is_yes("ExclusiveTopo"),
        one_user_per_node: fields.is_yes("ExclusiveUser") || exclusive == "USER",
        oversubscribes: oversubscribe.starts_with("FORCE") && oversubscribe != "FORCE:1",
        select_parameters: values::list(
            &fields
                .get("SelectTypeParameters")
                .filter(|set| *set != "NONE")
                .unwrap_or_default()
                .to_uppercase(),
        ),
        priority_tier: fields.number("PriorityTier").unwrap_or(1),
        preempt_mode: fields
            .get("PreemptMode")
            .filter(|mode| *mode != "OFF")
            .map(Name::from),
        qos: fields.get("QoS").map(Name::from),
        root_only: fields.is_yes("RootOnly"),
        needs_reservation: fields.is_yes("ReqResv"),
        groups: access_list(fields, "AllowGroups", "DenyGroups"),
        accounts: access_list(fields, "AllowAccounts", "DenyAccounts"),
        qos_names: access_list(fields, "AllowQos", "DenyQos"),
    })
}
