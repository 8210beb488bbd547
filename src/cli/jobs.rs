//! `slurmfrag jobs`.

use super::{
    Context, Failure, Outcome,
    args::{self, Jobs},
};
use crate::{
    capacity::usage::GroupBy, document::commands::JobsJson, model::Snapshot, report::jobs,
    source::Need,
};

const NAMES_ARE_HIDDEN: &str =
    "this source hides who is who: its user names are replaced; try --by user";

pub async fn run(context: Context, args: Jobs, partition: Option<String>) -> Outcome {
    let report = context.report(Need::Queue, move |analysis, output| {
        let snapshot = analysis.snapshot();
        let scope = analysis.scope(args.partition.or(partition).as_deref())?;
        let user = args.user.as_deref();
        if let Some(user) = user {
            check_user(snapshot, user)?;
        }
        if let Some(by) = args.by {
            let by = match by {
                args::By::User => GroupBy::User,
                args::By::Account => GroupBy::Account,
            };
            output.either(
                || jobs::sums_page(analysis, scope, by, user),
                || JobsJson::sums(analysis, scope, by, user),
            )?;
            return Ok(0);
        }
        let viewer = snapshot.viewer.as_ref().map(|viewer| viewer.user.as_str());
        let Some(user) = user.or(viewer) else {
            return Err(Failure::usage(NAMES_ARE_HIDDEN));
        };
        output.either(
            || jobs::counts_page(analysis, scope, user),
            || JobsJson::counts(analysis, scope, user),
        )?;
        Ok(0)
    });
    report.await
}

/// Refuses a `-u` for which the answer "no jobs" could be false.
fn check_user(snapshot: &Snapshot, user: &str) -> Result<(), Failure> {
    if snapshot.known_jobs().iter().any(|job| job.user == user) {
        return Ok(());
    }
    if user.is_empty() || user.contains(',') {
        return Err(Failure::usage(
            "-u takes one user; --by user shows them all",
        ));
    }
    if user.bytes().all(|byte| byte.is_ascii_digit()) {
        return Err(Failure::usage("-u takes a user's name, not a uid"));
    }
    if snapshot.anonymized {
        return Err(Failure::usage(NAMES_ARE_HIDDEN));
    }
    Ok(())
}
