//! `slurmfrag sched`.

use super::{Context, Failure, Outcome};
use crate::{document::SchedulerJson, export::graphite, report::scheduler, source::Need};

pub async fn run(context: Context, graphite_prefix: Option<String>) -> Outcome {
    let report = context.report(Need::Scheduler, move |analysis, output| {
        let snapshot = analysis.snapshot();
        let Some(stats) = &snapshot.scheduler else {
            return Err(Failure::Source("this source has no sdiag output".into()));
        };
        if let Some(prefix) = graphite_prefix {
            graphite::write(stats, &prefix, snapshot.taken, &mut output.raw)?;
        } else if output.wants_json {
            output.json(&SchedulerJson::from(stats))?;
        } else {
            output.page(&scheduler::page(snapshot, stats))?;
        }
        Ok(0)
    });
    report.await
}
