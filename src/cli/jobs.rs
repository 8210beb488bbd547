//! `slurmfrag jobs`.

use super::{
    Context, Failure, Outcome,
    args::{self, Jobs},
};
use crate::{
    capacity::usage::GroupBy, document::commands::JobsJson, model::Snapshot, report::jobs,
    source::Need,
};

const NAMELESS: &str = "this source hides who is who; try --by user";

/// Refuses a `-u` for which "no jobs" could be false.
fn check_user(snapshot: &Snapshot, user: &str) -> Result<(), Failure> {
    match user {
        _ if snapshot.known_jobs().iter().any(|job| job.user == user) => Ok(()),
        _ if user.is_empty() || user.contains(',') => Err(Failure::usage(
            "-u takes one user; --by user shows them all",
        )),
        _ if user.bytes().all(|byte| byte.is_ascii_digit()) => {
            Err(Failure::usage("-u takes a user's name, not a uid"))
        }
        _ if snapshot.anonymized => Err(Failure::usage(NAMELESS)),
        _ => Ok(()),
    }
}

pub async fn run(context: Context, args: Jobs, partition: Option<String>) -> Outcome {
    let report = context.report(Need::Queue, move |analysis, output| {
        let (scope, user) = (
            analysis.scope(args.partition.or(partition).as_deref())?,
            args.user.as_deref(),
        );
        user.map_or(Ok(()), |user| check_user(analysis.snapshot(), user))?;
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
        let user = user.or(analysis
            .snapshot()
            .viewer
            .as_ref()
            .map(|viewer| viewer.user.as_str()));
        let user = user.ok_or_else(|| Failure::usage(NAMELESS))?;
        output.either(
            || jobs::counts_page(analysis, scope, user),
            || JobsJson::counts(analysis, scope, user),
        )?;
        Ok(0)
    });
    report.await
}
