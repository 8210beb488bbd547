//! `sacctmgr show qos`: every QOS, with the flags and preemption rules that the controller keeps to itself.

use std::time::Duration;

use smol_str::StrExt;

use super::definition::{Context, Definition, Period, Service, USUAL_MAX_BYTES};
use crate::{
    model::{
        GroupLimits, JobLimits, Pseudonyms, Qos, QosRules, Query, SlurmVersion, Snapshot, Tres,
    },
    slurm::{
        Command, ParseError, RecordError, SkippedRecords,
        table::{Holds, Row, Table},
    },
};

pub const DEFINITION: Definition = Definition {
    subject: "list of QOS",
    service: Service::Database,
    period: Period::Time(Duration::from_secs(900)),
    after: &[Query::Partitions, Query::Config],
    max_bytes: USUAL_MAX_BYTES,
    command,
    read,
    hide_names,
};

const TABLE: Table = Table {
    columns: &[
        ("Name", Holds::Groups),
        ("Priority", Holds::NoNames),
        ("Flags", Holds::NoNames),
        ("Preempt", Holds::Groups),
        ("PreemptMode", Holds::NoNames),
        ("PreemptExemptTime", Holds::NoNames),
        ("GraceTime", Holds::NoNames),
        ("UsageFactor", Holds::NoNames),
        ("UsageThreshold", Holds::NoNames),
        ("MinPrioThresh", Holds::NoNames),
        ("GrpJobs", Holds::NoNames),
        ("GrpSubmitJobs", Holds::NoNames),
        ("GrpJobsAccrue", Holds::NoNames),
        ("GrpWall", Holds::NoNames),
        ("GrpTRES", Holds::Tres),
        ("GrpTRESMins", Holds::Tres),
        ("GrpTRESRunMins", Holds::Tres),
        ("MaxWall", Holds::NoNames),
        ("MaxTRES", Holds::Tres),
        ("MaxTRESPerNode", Holds::Tres),
        ("MaxTRESMins", Holds::Tres),
        ("MinTRES", Holds::Tres),
        ("MaxJobsPU", Holds::NoNames),
        ("MaxSubmitPU", Holds::NoNames),
        ("MaxJobsAccruePU", Holds::NoNames),
        ("MaxTRESPU", Holds::Tres),
        ("MaxJobsPA", Holds::NoNames),
        ("MaxSubmitPA", Holds::NoNames),
        ("MaxJobsAccruePA", Holds::NoNames),
        ("MaxTRESPA", Holds::Tres),
        ("LimitFactor", Holds::NoNames),
        ("MaxTRESRunMinsPU", Holds::Tres),
        ("MaxTRESRunMinsPA", Holds::Tres),
    ],
    required: 30,
};

fn command(context: &Context, known: &Snapshot) -> Option<Command> {
    context.audience.users(known)?;
    // The query waits for the settings, which name the release.
    known.settings.as_ref()?;
    // sacctmgr fails on a column that it does not know. LimitFactor came with 21.08, and the
    // limits on running minutes per user and per account bind from 24.05.
    let version = SlurmVersion::reported_by(known);
    let count = if version >= Some(SlurmVersion::V24_05) {
        TABLE.columns.len()
    } else if version >= Some(SlurmVersion::V21_08) {
        TABLE.required + 1
    } else {
        TABLE.required
    };
    let format = format!("format={}", TABLE.format(count));
    Some(Command::new(
        "sacctmgr",
        &["-n", "-P", "show", "qos", &format],
    ))
}

fn read(text: &str, _: &Context, snapshot: &mut Snapshot) -> Result<SkippedRecords, ParseError> {
    let parsed = TABLE.parse(text, "QOS", qos)?;
    if parsed.records.is_empty() {
        return Err(ParseError::Empty);
    }
    snapshot.policy.get_or_insert_default().qos = Some(parsed.records);
    Ok(parsed.skipped)
}

fn qos(row: &Row) -> Result<Qos, RecordError> {
    let mode = row
        .get("PreemptMode")
        .filter(|mode| !matches!(*mode, "cluster" | "off"));
    let mut qos = Qos {
        name: row.required("Name")?,
        priority: row.number("Priority")?.unwrap_or(0),
        preempt_mode: mode.map(|mode| mode.to_uppercase_smolstr()),
        min_priority_to_reserve: row.number("MinPrioThresh")?,
        rules: Some(QosRules {
            flags: row.list("Flags"),
            preempts: row.list("Preempt"),
            grace_seconds: row.seconds("GraceTime")?.unwrap_or(0),
            exempt_seconds: row.seconds("PreemptExemptTime")?,
            usage_factor: row.factor("UsageFactor")?.unwrap_or(1.0),
            usage_threshold: row.factor("UsageThreshold")?,
            limit_factor: row.factor("LimitFactor")?,
        }),
        group: GroupLimits {
            jobs: row.number("GrpJobs")?,
            submitted_jobs: row.number("GrpSubmitJobs")?,
            accruing_jobs: row.number("GrpJobsAccrue")?,
            wall_minutes: row.minutes("GrpWall")?,
            tres: row.tres("GrpTRES"),
            tres_minutes: row.tres("GrpTRESMins"),
            tres_run_minutes: row.tres("GrpTRESRunMins"),
        },
        per_job: JobLimits {
            wall_minutes: row.minutes("MaxWall")?,
            tres: row.tres("MaxTRES"),
            tres_per_node: row.tres("MaxTRESPerNode"),
            tres_minutes: row.tres("MaxTRESMins"),
            min_tres: row.tres("MinTRES"),
        },
        per_user: Some(GroupLimits {
            jobs: row.number("MaxJobsPU")?,
            submitted_jobs: row.number("MaxSubmitPU")?,
            accruing_jobs: row.number("MaxJobsAccruePU")?,
            tres: row.tres("MaxTRESPU"),
            tres_run_minutes: row.tres("MaxTRESRunMinsPU"),
            ..GroupLimits::default()
        }),
        per_account: Some(GroupLimits {
            jobs: row.number("MaxJobsPA")?,
            submitted_jobs: row.number("MaxSubmitPA")?,
            accruing_jobs: row.number("MaxJobsAccruePA")?,
            tres: row.tres("MaxTRESPA"),
            tres_run_minutes: row.tres("MaxTRESRunMinsPA"),
            ..GroupLimits::default()
        }),
        usage: None,
    };
    if qos.has_flag("Relative") == Some(true) {
        drop_percentages(&mut qos);
    }
    Ok(qos)
}

/// Under the flag Relative (23.11 on) these limits are percentages. The controller has the amounts.
fn drop_percentages(qos: &mut Qos) {
    qos.group.tres = Tres::default();
    qos.per_job.tres = Tres::default();
    qos.per_job.tres_per_node = Tres::default();
    qos.per_job.min_tres = Tres::default();
    qos.per_user.take_if(|limits| !limits.tres.is_empty());
    qos.per_account.take_if(|limits| !limits.tres.is_empty());
}

fn hide_names(text: &str, _: &Context, names: &mut Pseudonyms) -> String {
    TABLE.hide_names(text, names)
}
