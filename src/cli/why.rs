//! `slurmfrag why`.

use super::{
    context::{Context, check_for_verdict},
    failure::{Failure, Outcome},
    hindsight::Purpose,
};
use crate::{
    analysis::{
        Analysis,
        why::{self, Why},
    },
    document::{
        commands::{
            breach::BreachJson,
            forecast::ForecastJson,
            why::{FixJson, WhyJson},
        },
        rounded,
    },
    model::{Time, text::excerpt},
    report::{self, causes, fixes, reasons},
    scheduling::{fit::Fix, why::Planner},
    source::Need,
};

pub async fn run(context: Context, typed_id: String) -> Outcome {
    let id = job_id(&typed_id)?;
    let number = id
        .split(['_', '+'])
        .next()
        .and_then(|number| number.parse().ok());
    let need = Need::Job(number.unwrap_or_default());
    let mut source = context.source().await?;
    let snapshot = source.poll(need).await?;
    check_for_verdict(&snapshot)?;
    let asked = id.clone();
    let purpose = move |analysis: &Analysis| purpose(analysis, &asked);
    let report =
        context.report_with_hindsight(Some(source), snapshot, purpose, move |analysis, output| {
            let Some(job) = why::find(analysis, &id) else {
                return Err(not_in_queue(analysis, &id));
            };
            let why = Why::new(analysis, job);
            output.either(
                || report::why::page(analysis, &why),
                || json(analysis, &why),
            )?;
            Ok(0)
        });
    report.await
}

/// Nothing tells when a hold or a dependency ends, so such a job has no forecast.
fn purpose(analysis: &Analysis, id: &str) -> Purpose {
    let can_be_forecast = why::find(analysis, id).is_some_and(|index| {
        let job = analysis.job(index);
        job.is_planned_by_backfill()
            || job.waits_for_limit()
            || job.reason_code() == "JobArrayTaskLimit"
    });
    if can_be_forecast {
        Purpose::Forecast
    } else {
        Purpose::Nothing
    }
}

/// The job id in what the user typed.
fn job_id(typed: &str) -> Result<String, Failure> {
    // squeue prints the pending tasks of an array as `12_[1-20]`, and people paste that.
    let id = typed.trim().split("_[").next().unwrap_or_default();
    if id
        .splitn(2, ['_', '+'])
        .any(|part| part.parse::<u32>().is_err())
    {
        return Err(Failure::usage(format!(
            "`{}` is not a job id such as 12, 12_3 or 12+1",
            excerpt(id)
        )));
    }
    Ok(id.to_owned())
}

fn not_in_queue(analysis: &Analysis, id: &str) -> Failure {
    if let Some(job) = why::find_ended(analysis.snapshot(), id) {
        let mut sentences = report::mine::ending(analysis.snapshot(), job).into_iter();
        let how = sentences.next().unwrap_or_default().text();
        let log = sentences.next().map(|log| format!(" {}", log.text()));
        let log = log.unwrap_or_default();
        return Failure::usage(format!("job {id} is not in the queue. {how}{log}"));
    }
    let or_hidden = if analysis.snapshot().queue_is_partial {
        ", or PrivateData hides it"
    } else {
        ""
    };
    Failure::usage(format!(
        "job {id} is not in the queue; it may have ended{or_hidden}{}",
        own_waiting_jobs(analysis)
    ))
}

/// A sentence that names the first few of the viewer's waiting jobs. It is empty if none waits.
fn own_waiting_jobs(analysis: &Analysis) -> String {
    const MAX_NAMED: usize = 3;
    let mut labels = Vec::new();
    for &index in analysis.cluster.queue_order() {
        let job = analysis.job(index);
        if analysis.snapshot().is_mine(job) && labels.len() < MAX_NAMED {
            labels.push(job.label());
        }
    }
    if labels.is_empty() {
        return String::new();
    }
    format!(". Try one of your waiting jobs: {}", labels.join(", "))
}

fn json(analysis: &Analysis, why: &Why) -> WhyJson {
    let snapshot = analysis.snapshot();
    let job = analysis.job(why.job);
    let in_zone = |time: Time| snapshot.zone.rfc3339(time);
    let planned = why.start;
    let planned_by = planned.map(|start| start.by);
    let stranded_gpus = analysis
        .blame()
        .of_job(why.job)
        .map_or(0.0, |culprit| culprit.gpus);
    let limit = why
        .judgement
        .as_ref()
        .and_then(|judgement| judgement.outcome.limit());
    WhyJson {
        account: job.account.clone(),
        qos: job.qos.clone(),
        limit: limit.map(|limit| BreachJson::new(&analysis.cluster, limit)),
        never_starts: why.never_starts(),
        fixes: fixes_json(analysis, why),
        preemptible: (!why.risk_is_unknown).then_some(why.risk.is_some()),
        preempted_at: job.preempted().map(in_zone),
        preemption_in_words: report::why::preemption_of(analysis, why),
        timestamp: in_zone(snapshot.taken),
        origin: snapshot.origin,
        job: job.label(),
        name: job.name.clone(),
        user: job.user.clone(),
        partition: job.partition.clone(),
        state: job.state.clone(),
        count: job.count(),
        reason: job.reason.clone(),
        reason_in_words: job.is_pending().then(|| reasons::plain(job)),
        cause: why.cause.as_ref().map(causes::name),
        cause_in_words: why
            .cause
            .as_ref()
            .map(|cause| causes::in_full(snapshot, cause, job)),
        planned_start: planned.map(|start| in_zone(start.at)),
        planned_by,
        forecast: ForecastJson::new(
            why.forecast,
            report::forecast::basis(analysis, why.forecast),
            &snapshot.zone,
        ),
        planned_nodes: if planned_by == Some(Planner::Slurm) {
            job.planned_nodes.clone()
        } else {
            None
        },
        slurm_start: if job.is_pending() {
            job.start.map(in_zone)
        } else {
            None
        },
        jobs_ahead: why
            .ahead
            .iter()
            .map(|&index| analysis.job(index).label())
            .collect(),
        demand_ahead: why.demand_ahead.into(),
        stranded_gpus: rounded(stranded_gpus, 2),
        partial: snapshot.queue_is_partial,
    }
}

pub(super) fn fixes_json(analysis: &Analysis, why: &Why) -> Vec<FixJson> {
    let snapshot = analysis.snapshot();
    let fix_json = |fix: &Fix| FixJson {
        command: fixes::command(snapshot, analysis.job(why.job), fix),
        starts_now: fix.starts_now,
        start: snapshot.zone.rfc3339(fix.start),
        costs: fixes::costs(analysis, why, fix),
    };
    why.fixes.iter().map(fix_json).collect()
}
