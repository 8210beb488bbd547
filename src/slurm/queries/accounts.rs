//! `sacctmgr show associations`: the tree of accounts, and the QOS that each user may submit under.
//!
//! It also has their limits, which stand in where PrivateData keeps the controller from showing
//! an account.

use std::{collections::BTreeSet, time::Duration};

use super::{
    audience::{Users, admits_by_association},
    definition::{Context, Definition, Period, Service, USUAL_MAX_BYTES},
};
use crate::{
    model::{Association, GroupLimits, JobLimits, Name, PolicyUser, Pseudonyms, Query, Snapshot},
    slurm::{
        Command, ParseError, RecordError, SkippedRecords,
        table::{Holds, Row, Table},
    },
};

pub const DEFINITION: Definition = Definition {
    subject: "list of accounts",
    service: Service::Database,
    period: Period::Time(Duration::from_secs(900)),
    after: &[
        Query::Queue,
        Query::Partitions,
        Query::Config,
        Query::DatabaseConfig,
    ],
    max_bytes: USUAL_MAX_BYTES,
    command,
    read,
    hide_names,
};

const TABLE: Table = Table {
    columns: &[
        ("User", Holds::Users),
        ("Account", Holds::Groups),
        ("ParentName", Holds::Groups),
        ("QOS", Holds::Groups),
        ("DefaultQOS", Holds::Groups),
        ("Partition", Holds::NoNames),
        ("Priority", Holds::NoNames),
        ("MinPrioThresh", Holds::NoNames),
        ("GrpJobs", Holds::NoNames),
        ("GrpSubmitJobs", Holds::NoNames),
        ("GrpJobsAccrue", Holds::NoNames),
        ("GrpWall", Holds::NoNames),
        ("GrpTRES", Holds::Tres),
        ("GrpTRESMins", Holds::Tres),
        ("GrpTRESRunMins", Holds::Tres),
        ("MaxJobs", Holds::NoNames),
        ("MaxSubmitJobs", Holds::NoNames),
        ("MaxJobsAccrue", Holds::NoNames),
        ("MaxWall", Holds::NoNames),
        ("MaxTRES", Holds::Tres),
        ("MaxTRESPerNode", Holds::Tres),
        ("MaxTRESMins", Holds::Tres),
    ],
    required: 22,
};

fn command(context: &Context, known: &Snapshot) -> Option<Command> {
    let settings = known.settings.as_ref()?;
    let users = match context.audience.users(known) {
        Some(users) => users,
        // Every report says which partitions the viewer may use.
        None if settings.has_accounting && admits_by_association(known) => {
            Users::Only(vec![known.viewer.as_ref()?.user.clone()])
        }
        None => return None,
    };
    let format = format!("format={}", TABLE.format(TABLE.required));
    let mut command = Command::new("sacctmgr", &["-n", "-P", "show", "associations", &format]);
    if let Users::Only(users) = users {
        // The empty name brings in the accounts' own rows. Slurm drops it from a comma list.
        command.arguments.push("users=".into());
        command.arguments.push(format!("users={}", users.join(",")));
    }
    if let Some(cluster) = &settings.cluster {
        command.arguments.push(format!("clusters={cluster}"));
    }
    Some(command)
}

fn read(text: &str, _: &Context, snapshot: &mut Snapshot) -> Result<SkippedRecords, ParseError> {
    let parsed = TABLE.parse(text, "association", association)?;
    let policy = snapshot.policy.get_or_insert_default();
    let mut users: BTreeSet<Name> = BTreeSet::new();
    for row in &parsed.records {
        match (&row.user, &row.parent) {
            (Some(user), _) => _ = users.insert(user.clone()),
            (None, Some(parent)) => {
                _ = policy
                    .account_parents
                    .insert(row.account.clone(), parent.clone())
            }
            (None, None) => {}
        }
    }
    // Nothing hides the viewer's own rows, so a viewer without any is known to have none.
    users.extend(snapshot.viewer.as_ref().map(|viewer| viewer.user.clone()));
    if parsed.skipped.count == 0 {
        let listed = |name| PolicyUser {
            name,
            default_account: None,
        };
        policy.users = users.into_iter().map(listed).collect();
    }
    policy.associations = parsed.records;
    Ok(parsed.skipped)
}

fn association(row: &Row) -> Result<Association, RecordError> {
    let account = row.required("Account")?;
    let user = row.name("User");
    let parent = match user {
        Some(_) => Some(account.clone()),
        None => row.name("ParentName"),
    };
    Ok(Association {
        account,
        user,
        partition: row.name("Partition"),
        parent,
        is_default: false,
        qos: Some(row.list("QOS")),
        default_qos: row.name("DefaultQOS"),
        priority: row.number("Priority")?.unwrap_or(0),
        fair_share: None,
        min_priority_to_reserve: row.number("MinPrioThresh")?,
        group: GroupLimits {
            jobs: row.number("GrpJobs")?,
            submitted_jobs: row.number("GrpSubmitJobs")?,
            accruing_jobs: row.number("GrpJobsAccrue")?,
            wall_minutes: row.minutes("GrpWall")?,
            tres: row.tres("GrpTRES"),
            tres_minutes: row.tres("GrpTRESMins"),
            tres_run_minutes: row.tres("GrpTRESRunMins"),
        },
        max_jobs: row.number("MaxJobs")?,
        max_submitted_jobs: row.number("MaxSubmitJobs")?,
        max_accruing_jobs: row.number("MaxJobsAccrue")?,
        per_job: JobLimits {
            wall_minutes: row.minutes("MaxWall")?,
            tres: row.tres("MaxTRES"),
            tres_per_node: row.tres("MaxTRESPerNode"),
            tres_minutes: row.tres("MaxTRESMins"),
            ..JobLimits::default()
        },
        usage: None,
    })
}

fn hide_names(text: &str, _: &Context, names: &mut Pseudonyms) -> String {
    TABLE.hide_names(text, names)
}
