//! `scontrol show reservation`.

use super::definition::{Context, Definition, Period, Service, USUAL_MAX_BYTES};
use crate::{
    model::{License, Name, Pseudonyms, Reservation, Snapshot, Time, Zone},
    slurm::{
        Command, ParseError, Parsed, RecordError, SkippedRecords,
        fields::{self, Fields},
        scrub, values,
    },
};

pub const DEFINITION: Definition = Definition {
    subject: "reservations",
    service: Service::Controller { rpcs: 1 },
    period: Period::Polls(4),
    after: &[],
    max_bytes: USUAL_MAX_BYTES,
    command,
    read,
    hide_names,
};

const FIRST_KEY: &str = "ReservationName=";

fn command(context: &Context, _: &Snapshot) -> Option<Command> {
    Some(context.command("scontrol", &["-o", "show", "reservation"]))
}

fn read(text: &str, _: &Context, snapshot: &mut Snapshot) -> Result<SkippedRecords, ParseError> {
    let parsed = parse(text, &snapshot.zone, snapshot.taken)?;
    snapshot.reservations = Some(parsed.records);
    Ok(parsed.skipped)
}

fn hide_names(text: &str, _: &Context, names: &mut Pseudonyms) -> String {
    scrub::list(text, FIRST_KEY, names)
}

/// Reads the reservations. Whether each is active is judged at `now`, since the list is asked for
/// only now and then.
pub fn parse(text: &str, zone: &Zone, now: Time) -> Result<Parsed<Reservation>, ParseError> {
    let mut parsed = Parsed::default();
    for fields in fields::records(text, FIRST_KEY).map(Fields::of) {
        parsed.push(
            fields.raw("ReservationName").unwrap_or_default(),
            reservation(&fields, zone, now),
        );
    }
    parsed.finish(text, "reservation", "No reservations in the system")
}

fn reservation(fields: &Fields, zone: &Zone, now: Time) -> Result<Reservation, RecordError> {
    let start = values::time(fields.required("StartTime")?, zone);
    let end = values::time(fields.required("EndTime")?, zone);
    let licenses = License::counts_in(fields.get("Licenses").unwrap_or_default());
    Ok(Reservation {
        name: fields.required("ReservationName")?.into(),
        start,
        end,
        active: match (start, end) {
            (Some(start), Some(end)) => (start..end).contains(&now),
            _ => fields.get("State") == Some("ACTIVE"),
        },
        nodes: fields::checked_hostlist(fields.get("Nodes"))?,
        cores: reserved_cores(fields),
        partition: fields.get("PartitionName").map(Name::from),
        flags: fields.list("Flags"),
        users: fields.list("Users"),
        accounts: fields.list("Accounts"),
        groups: fields.list("Groups"),
        qos: fields.list("QOS"),
        licenses: licenses.map(|(name, count)| (name.into(), count)).collect(),
    })
}

/// For a reservation of single cores: each node, and how many of its cores are reserved.
fn reserved_cores(fields: &Fields) -> Vec<(Name, u32)> {
    let mut cores = Vec::new();
    for neighbors in fields.all().windows(2) {
        if let [("NodeName", node), ("CoreIDs", ids)] = neighbors
            && let Some(count) = values::index_count(ids)
            && let Ok(count) = u32::try_from(count)
        {
            cores.push((Name::from(*node), count));
        }
    }
    cores
}
