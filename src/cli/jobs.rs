//! `slurmfrag jobs`.

use super::{
    Context, Failure, Outcome,
    args::{self, Jobs},
};
use crate::{analysis::usage::By, report::jobs, source::Need};

pub async fn run(context: Context, args: Jobs, partition: Option<String>) -> Outcome {
    let report = context.report(Need::Queue, move |analysis, output| {
        let (scope, user) = (analysis.scope(args.partition.or(partition).as_deref())?, args.user.as_deref());
        if let Some(by) = args.by {
            let by = match by {
                args::By::User => By::User,
                args::By::Account => By::Account,
            };
            output.either(
                || jobs::usage_page(analysis, scope, by, user),
                || jobs::usage_json(analysis, scope, by, user),
            )?;
            return Ok(0);
        }
        let user = user.or(analysis.snapshot.viewer.as_ref().map(|viewer| viewer.user.as_str()));
        let user = user.ok_or_else(|| Failure::usage("this source hides who is who; try --by user"))?;
        output.either(|| jobs::by_name_page(analysis, scope, user), || jobs::by_name_json(analysis, scope, user))?;
        Ok(0)
    });
    report.await
}
