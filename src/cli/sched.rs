//! `slurmfrag sched`.

use super::{Context, Failure, Outcome};
use crate::{
    analysis::rates::Recent,
    document::SchedulerJson,
    report::{Line, headline, scheduler},
    source::Need,
};

pub async fn run(context: Context, graphite: Option<String>) -> Outcome {
    let report = context.report(Need::Scheduler, move |analysis, output| {
        let (snapshot, recent) = (analysis.snapshot(), Recent::default());
        let stats = snapshot
            .scheduler
            .as_ref()
            .ok_or_else(|| Failure::Source("it has no sdiag output".into()))?;
        let page = || {
            let top = [
                vec![headline::title(snapshot, Some("scheduler"))],
                scheduler::health(stats, &recent),
            ]
            .concat();
            let blocks = scheduler::blocks(stats, &recent, &snapshot.zone, usize::MAX, 0);
            [vec![top], blocks].concat().join(&Line::default())
        };
        match graphite {
            Some(prefix) => scheduler::graphite(stats, &prefix, snapshot.taken, &mut output.raw)?,
            None => output.either(page, || SchedulerJson::from(stats))?,
        }
        Ok(0)
    });
    report.await
}
