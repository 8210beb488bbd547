//! `scontrol show reservation`.

use super::definition::{Context, Definition, Period, Service, USUAL_MAX_BYTES};
use crate::{
    model::{LicenseRequest, Name, Occurrence, Pseudonyms, Reservation, Snapshot, Time, Zone},
    slurm::{
        Command, ParseError, Parsed, RecordError, SkippedRecords,
        fields::{self, Fields},
        gres, scrub, values,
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
    let licenses = fields.get("Licenses").and_then(LicenseRequest::parse_list);
    let mut reservation = Reservation {
        name: fields.required("ReservationName")?.into(),
        start: values::time(fields.required("StartTime")?, zone),
        end: values::time(fields.required("EndTime")?, zone),
        active: fields.get("State") == Some("ACTIVE"),
        nodes: fields::checked_hostlist(fields.get("Nodes"))?,
        cores: reserved_cores(fields),
        gpus: 0,
        partition: fields.get("PartitionName").map(Name::from),
        flags: fields.list("Flags"),
        users: fields.list("Users"),
        accounts: fields.list("Accounts"),
        groups: fields.list("Groups"),
        qos: fields.list("QOS"),
        allowed_partitions: fields.list("AllowedPartitions"),
        licenses: licenses
            .into_iter()
            .flatten()
            .map(|license| (license.name, license.count.into()))
            .collect(),
    };
    if reservation.is_of_cores() {
        reservation.gpus = fields.get("TRES").and_then(gres::tres_gpus).unwrap_or(0);
    }
    // A floating reservation moves with the clock, so it stays as Slurm described it.
    if !reservation.floats() {
        bring_up_to_date(&mut reservation, zone, now);
    }
    Ok(reservation)
}

/// Sets whether `reservation` is active at `now`. One that has just ended moves on to its next
/// occurrence, as it does in Slurm.
fn bring_up_to_date(reservation: &mut Reservation, zone: &Zone, now: Time) {
    let mut current = None;
    for occurrence in reservation.occurrences(zone).take(2) {
        current = Some(occurrence);
        if now < occurrence.end {
            break;
        }
    }
    if let Some(Occurrence { start, end }) = current {
        reservation.start = Some(start);
        reservation.end = Some(end);
        reservation.active = (start..end).contains(&now);
    }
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
