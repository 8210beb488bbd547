//! `scontrol show partition`.

use super::definition::{Context, Definition, Period, Service, USUAL_MAX_BYTES};
use crate::{
    model::{AccessList, Name, Partition, PartitionState, Pseudonyms, Sharing, Snapshot, Tres},
    slurm::{
        Command, ParseError, Parsed, RecordError, SkippedRecords,
        fields::{self, Fields},
        scrub, tres, values,
    },
};

pub const DEFINITION: Definition = Definition {
    subject: "partitions",
    service: Service::Controller { rpcs: 1 },
    period: Period::Polls(4),
    after: &[],
    max_bytes: USUAL_MAX_BYTES,
    command,
    read,
    hide_names,
};

const FIRST_KEY: &str = "PartitionName=";

/// `-a` brings in hidden and restricted partitions.
fn command(context: &Context, _: &Snapshot) -> Option<Command> {
    Some(context.local_command("scontrol", &["-a", "-o", "show", "partition"]))
}

fn read(text: &str, _: &Context, snapshot: &mut Snapshot) -> Result<SkippedRecords, ParseError> {
    let parsed = parse(text)?;
    snapshot.partitions = parsed.records;
    Ok(parsed.skipped)
}

fn hide_names(text: &str, _: &Context, names: &mut Pseudonyms) -> String {
    scrub::list(text, FIRST_KEY, names)
}

/// Reads the partitions, in Slurm's order.
pub fn parse(text: &str) -> Result<Parsed<Partition>, ParseError> {
    let mut parsed = Parsed::default();
    for fields in fields::records(text, FIRST_KEY).map(Fields::of) {
        parsed.push(
            fields.raw("PartitionName").unwrap_or_default(),
            partition(&fields),
        );
    }
    parsed.finish(text, "partition", "No partitions in the system")
}

/// Slurm ignores the list of those denied where there is a list of those allowed.
fn access_list(fields: &Fields, allow: &str, deny: &str) -> AccessList {
    if let Some(allowed) = fields.get(allow)
        && allowed != "ALL"
    {
        return AccessList::Only(values::list(allowed));
    }
    match fields.get(deny) {
        Some(denied) => AccessList::AllBut(values::list(denied)),
        None => AccessList::All,
    }
}

fn state(word: &str) -> Result<PartitionState, RecordError> {
    match word {
        "UP" => Ok(PartitionState::Up),
        "DOWN" => Ok(PartitionState::Down),
        "DRAIN" => Ok(PartitionState::Drain),
        "INACTIVE" => Ok(PartitionState::Inactive),
        other => Err(RecordError::Invalid {
            key: "State",
            value: other.into(),
            expected: "a partition's state",
        }),
    }
}

/// Reads `YES:4` or `FORCE:4`.
fn sharing(oversubscribe: &str) -> Option<Sharing> {
    let (kind, count) = oversubscribe.split_once(':')?;
    Some(Sharing {
        forced: kind == "FORCE",
        jobs_per_cpu: count.parse().ok()?,
    })
}

fn partition(fields: &Fields) -> Result<Partition, RecordError> {
    let state = state(fields.required("State")?)?;
    let oversubscribe = fields.get("OverSubscribe").unwrap_or("NO");
    let exclusive = fields.get("Exclusive").unwrap_or("NO");
    let select_parameters = match fields.get("SelectTypeParameters") {
        None | Some("NONE") => Vec::new(),
        Some(parameters) => values::list(&parameters.to_uppercase()),
    };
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
        sharing: sharing(oversubscribe),
        alternate: fields.get("Alternate").map(Name::from),
        submit_hosts: fields::checked_hostlist(
            fields.get("AllocNodes").filter(|list| *list != "ALL"),
        )?,
        select_parameters,
        priority_tier: fields.number("PriorityTier").unwrap_or(1),
        priority_job_factor: fields.number("PriorityJobFactor"),
        grace_seconds: fields.number("GraceTime"),
        tres: fields.get("TRES").map(Tres::parse),
        billing_weights: tres::weights(fields.get("TRESBillingWeights").unwrap_or_default()),
        over_time_limit: fields.get("OverTimeLimit").and_then(values::limit),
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
