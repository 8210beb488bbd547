//! `scontrol show reservation`.

use super::{
    Parsed, Unreadable,
    fields::{self, Fields},
    values,
};
use crate::model::{Name, Reservation, Time, Zone};

/// Whether each is active is judged at `now`, since the list is asked for only now and then.
pub fn parse(text: &str, zone: &Zone, now: Time) -> Result<Parsed<Reservation>, String> {
    let mut parsed = Parsed::default();
    for fields in fields::records(text, "ReservationName=").map(Fields::of) {
        parsed.push(
            fields.raw("ReservationName").unwrap_or_default(),
            reservation(&fields, zone, now),
        );
    }
    parsed.finish(text, "reservation", "No reservations in the system")
}

fn reservation(fields: &Fields, zone: &Zone, now: Time) -> Result<Reservation, Unreadable> {
    let start = values::time(fields.required("StartTime")?, zone);
    let end = values::time(fields.required("EndTime")?, zone);
    let cores = fields.all().windows(2).filter_map(|pair| match pair {
        [("NodeName", node), ("CoreIDs", ids)] => Some((
            Name::from(*node),
            u32::try_from(values::index_count(ids)?).ok()?,
        )),
        _ => None,
    });
    Ok(Reservation {
        name: fields.required("ReservationName")?.into(),
        start,
        end,
        active: match (start, end) {
            (Some(start), Some(end)) => (start..end).contains(&now),
            _ => fields.get("State") == Some("ACTIVE"),
        },
        nodes: fields::checked_hostlist(fields.get("Nodes"))?,
        cores: cores.collect(),
        partition: fields.get("PartitionName").map(Name::from),
        flags: fields.list("Flags"),
        users: fields.list("Users"),
        accounts: fields.list("Accounts"),
        groups: fields.list("Groups"),
    })
}
