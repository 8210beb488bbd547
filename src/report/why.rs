//! One job: why it waits, or what it holds.

use serde_json::{Value, json};

use super::{Line, Page, Table, Tone, reasons, words};
use crate::{
    analysis::{
        Analysis,
        why::{Cause, Why, planned_start},
    },
    document::DemandFigures,
    model::Job,
};

const AHEAD_SHOWN: usize = 5;

fn cause_name(cause: &Cause) -> &'static str {
    match cause {
        Cause::Shortage { .. } => "shortage",
        Cause::Fragmentation { .. } => "fragmentation",
        Cause::Reservation { .. } => "reservation",
        Cause::Room => "queue",
    }
}

fn size(analysis: &Analysis, job: &Job) -> String {
    let mut one = analysis.cluster.size_of(&Job {
        array: None,
        ..job.clone()
    });
    one.jobs = 1;
    let (demand, nodes, limit) = (
        words::demand(one),
        job.node_count.into(),
        words::limit(job.time_limit),
    );
    match job.exclusive && job.is_pending() {
        true => format!(
            "{} (--exclusive) for {limit}, with at least {demand}",
            words::count(nodes, "whole node")
        ),
        false => {
            format!(
                "{} on {} for {limit}",
                words::marked(demand, job.gpus_are_inferred()),
                words::count(nodes, "node")
            )
        }
    }
}

pub fn page(analysis: &Analysis, why: &Why) -> Page {
    let (snapshot, job) = (analysis.snapshot(), analysis.job(why.job));
    let state = if job.is_pending() {
        "waits".into()
    } else {
        format!("is {}", job.state.0.to_lowercase())
    };
    let title = Line::of(format!("Job {}", job.label()), Tone::Strong)
        .plain(format!(" ({}, ", job.name))
        .then(words::owner(snapshot, job));
    let mut page = vec![title.plain(format!(") {state} in {}", job.partition))];
    let mut add =
        |label: &str, text: Line| page.push(Line::of(format!("{label:<9}"), Tone::Dim).then(text));
    let tasks = if job.count() > 1 {
        format!("{} tasks, each ", job.count())
    } else {
        String::new()
    };
    add(
        if job.is_pending() {
            "Asks for"
        } else {
            "Holds"
        },
        format!("{tasks}{}", size(analysis, job)).into(),
    );
    if !job.is_pending() {
        add("Nodes", job.nodes.as_deref().unwrap_or("?").into());
        add(
            "Ends",
            job.end()
                .map_or("at no set time".into(), |end| {
                    format!("{} at the latest", words::when(snapshot, end))
                })
                .into(),
        );
        if let Some(culprit) = analysis.blame().of_job(why.job) {
            add("Waste", words::culprit(analysis, culprit));
            add(
                "Better",
                format!(
                    "{}, in proportion to its GPUs",
                    words::proportional(culprit)
                )
                .into(),
            );
        }
        return page;
    }
    add(
        "Reason",
        Line::of(reasons::plain(job), Tone::Strong)
            .dim(format!(" ({})", job.reason.as_deref().unwrap_or("None"))),
    );
    if let Some(cause) = &why.cause {
        add(
            "Cause",
            Line::of(cause_name(cause), Tone::Warn)
                .plain(format!(": {}", reasons::cause(cause, job))),
        );
    }
    let (plan, is_array) = (planned_start(analysis, why.job), job.count() > 1);
    let start = match plan {
        Some((start, true)) => format!(
            "{}planned {}{}",
            if is_array { "a task " } else { "" },
            words::when(snapshot, start),
            job.planned_nodes
                .as_ref()
                .map(|nodes| format!(" on {nodes}"))
                .unwrap_or_default()
        ),
        Some((start, false)) => {
            let task = if is_array { "first task " } else { "" };
            format!(
                "{task}estimated {}, if running jobs use their whole limits",
                words::when(snapshot, start)
            )
        }
        None => "not planned yet".into(),
    };
    add("Start", start.into());
    if let Some(shown) = job
        .start
        .filter(|shown| plan.is_some_and(|(first, _)| first < *shown))
    {
        add(
            "",
            format!(
                "Slurm shows a start {} for a later task",
                words::when(snapshot, shown)
            )
            .into(),
        );
    }
    if let Some(submitted) = job.submitted {
        add(
            "Waited",
            words::duration(snapshot.taken.since(submitted)).into(),
        );
    }
    let hidden = if snapshot.queue_is_partial {
        "; other users' jobs are hidden"
    } else {
        ""
    };
    match why.demand_ahead.jobs {
        _ if why.cause.is_none() => {}
        0 => add("Ahead", format!("no waiting job{hidden}").into()),
        jobs => add(
            "Ahead",
            format!(
                "{}, asking for {}{hidden}",
                words::count(jobs, "job"),
                words::demand(why.demand_ahead)
            )
            .into(),
        ),
    }
    let mut table = Table::new(["", "", "", "", ""]);
    for (index, other) in why
        .ahead
        .iter()
        .take(AHEAD_SHOWN)
        .map(|&index| (index, analysis.job(index)))
    {
        let cells = [
            format!("{:9}job {}", "", words::job_id(other)).into(),
            Line::from(&other.name).cut(24),
            words::owner(snapshot, other),
        ];
        table.row(
            cells.into_iter().chain(
                [
                    words::job_size(other),
                    reasons::with_forecast(analysis, index),
                ]
                .map(Line::from),
            ),
        );
    }
    page.extend(table.lines());
    if why.ahead.len() > AHEAD_SHOWN {
        page.push(Line::of(
            format!("{:9}and {} more", "", why.ahead.len() - AHEAD_SHOWN),
            Tone::Dim,
        ));
    }
    page
}

pub fn json(analysis: &Analysis, why: &Why) -> Value {
    let (snapshot, job) = (analysis.snapshot(), analysis.job(why.job));
    let start = planned_start(analysis, why.job);
    json!({
        "timestamp": snapshot.zone.rfc3339(snapshot.taken),
        "origin": snapshot.origin,
        "job": job.label(),
        "name": job.name,
        "user": job.user,
        "partition": job.partition,
        "state": job.state,
        "count": job.count(),
        "reason": job.reason,
        "reason_in_words": job.is_pending().then(|| reasons::plain(job)),
        "cause": why.cause.as_ref().map(cause_name),
        "cause_in_words": why.cause.as_ref().map(|cause| reasons::cause(cause, job)),
        "planned_start": start.map(|(start, _)| snapshot.zone.rfc3339(start)),
        "slurm_start": job.start.filter(|_| job.is_pending()).map(|start| snapshot.zone.rfc3339(start)),
        "planned_by": start.map(|(_, by_slurm)| if by_slurm { "slurm" } else { "slurmfrag" }),
        "planned_nodes": job.planned_nodes.as_ref().filter(|_| start.is_some_and(|(_, by_slurm)| by_slurm)),
        "jobs_ahead": why.ahead.iter().map(|&index| analysis.job(index).label()).collect::<Vec<_>>(),
        "demand_ahead": DemandFigures::from(why.demand_ahead),
        "stranded_gpus": analysis.blame().of_job(why.job).map_or(0.0, |culprit| crate::document::rounded(culprit.gpus, 2)),
        "partial": snapshot.queue_is_partial,
    })
}
