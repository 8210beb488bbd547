//! `slurmfrag mine`.

use super::{
    context::Context,
    failure::{Failure, Outcome},
    hindsight::Purpose,
    why::fixes_json,
};
use crate::{
    analysis::{
        Analysis, Doubt,
        mine::{self, EndedJobs, Explained},
        why::planned_start,
    },
    document::commands::{MineJson, MyJobJson, forecast::ForecastJson},
    report::{self, causes, forecast, reasons},
    source::Need,
};

pub async fn run(context: Context) -> Outcome {
    let mut source = context.source().await?;
    let snapshot = source.poll(Need::OwnJobs).await?;
    let report = context.report_with_hindsight(
        Some(source),
        snapshot,
        |_| Purpose::OwnJobs,
        |analysis, output| {
            let snapshot = analysis.snapshot();
            let Some(viewer) = snapshot.viewer_in_queue() else {
                return Err(Failure::usage(
                    "this source does not say which jobs are yours; try `slurmfrag jobs --by user`",
                ));
            };
            let jobs = mine::jobs(analysis, &EndedJobs::of(snapshot));
            let jobs = mine::explain(analysis, jobs);
            let rows = jobs.iter().map(|job| json(analysis, job));
            output.either(
                || report::mine::page(analysis, &jobs),
                || MineJson::new(snapshot, viewer, rows.collect()),
            )?;
            Ok(0)
        },
    );
    report.await
}

fn json(analysis: &Analysis, Explained { my_job, why }: &Explained) -> MyJobJson {
    let snapshot = analysis.snapshot();
    let job = &my_job.job;
    let mut json = MyJobJson::new(&analysis.cluster, my_job);
    if let Some(why) = why
        && !why.risk_is_unknown
    {
        json.preemptible = Some(why.risk.is_some());
    }
    let (Some(row), true) = (my_job.row, job.is_pending()) else {
        return json;
    };
    json.reason_in_words = Some(reasons::plain(job));
    let start = match why {
        Some(why) => why.start,
        None => planned_start(analysis, row),
    };
    json.planned_start = start.map(|start| snapshot.zone.rfc3339(start.at));
    if let Some(why) = why {
        let cause = why.cause.as_ref();
        json.cause_in_words = cause.map(|cause| causes::in_full(snapshot, cause, job));
        if Doubt::of_queries(snapshot).is_none() {
            json.fixes = Some(fixes_json(analysis, why));
        }
        json.forecast = ForecastJson::new(
            why.forecast,
            forecast::basis(analysis, why.forecast),
            &snapshot.zone,
        );
    }
    json
}
