//! `scontrol show licenses`.

use std::time::Duration;

use super::{
    audience::Audience,
    definition::{Context, Definition, Period, Service, USUAL_MAX_BYTES},
};
use crate::{
    model::{License, Pseudonyms, Query, Snapshot},
    slurm::{
        Command, ParseError, Parsed, RecordError, SkippedRecords,
        fields::{self, Fields},
    },
};

pub const DEFINITION: Definition = Definition {
    subject: "list of licenses",
    service: Service::Controller { rpcs: 1 },
    period: Period::Time(Duration::from_secs(300)),
    after: &[Query::Config],
    max_bytes: USUAL_MAX_BYTES,
    command,
    read,
    hide_names,
};

const NONE: &str = "No licenses configured in Slurm";

fn command(context: &Context, known: &Snapshot) -> Option<Command> {
    let settings = known.settings.as_ref()?;
    // The config does not name the licenses that slurmdbd manages.
    let may_have_some = settings.has_licenses || settings.enforces("associations");
    let is_needed = context.audience != Audience::Nobody && may_have_some;
    is_needed.then(|| context.command("scontrol", &["-o", "show", "licenses"]))
}

fn read(text: &str, _: &Context, snapshot: &mut Snapshot) -> Result<SkippedRecords, ParseError> {
    let parsed = parse(text)?;
    snapshot.policy.get_or_insert_default().licenses = Some(parsed.records);
    Ok(parsed.skipped)
}

fn parse(text: &str) -> Result<Parsed<License>, ParseError> {
    let mut parsed = Parsed::default();
    for fields in fields::records(text, "LicenseName=").map(Fields::of) {
        parsed.push(
            fields.raw("LicenseName").unwrap_or_default(),
            license(&fields),
        );
    }
    parsed.finish(text, "license", NONE)
}

fn license(fields: &Fields) -> Result<License, RecordError> {
    Ok(License {
        name: fields.required("LicenseName")?.into(),
        total: fields.required_number("Total")?,
        used: fields.required_number("Used")?,
        free: fields.required_number("Free")?,
        reserved: fields.number("Reserved").unwrap_or(0),
    })
}

fn hide_names(text: &str, _: &Context, names: &mut Pseudonyms) -> String {
    if text.contains(NONE) {
        return format!("{NONE}.\n");
    }
    let mut hidden = String::new();
    for fields in fields::records(text, "LicenseName=").map(Fields::of) {
        let name = names.license(fields.raw("LicenseName").unwrap_or_default());
        hidden.push_str(&format!("LicenseName={name}"));
        for key in ["Total", "Used", "Free", "Reserved"] {
            if let Some(count) = fields.number::<u64>(key) {
                hidden.push_str(&format!(" {key}={count}"));
            }
        }
        hidden.push('\n');
    }
    hidden
}
