//! One job in words: why it waits, or what it holds.

use super::{
    Line, Page, Table, Tone, at_limit, causes, fit, fixes, forecast, preemption, reasons, words,
};
use crate::{
    analysis::{
        Analysis,
        why::{Cause, Why},
    },
    cluster::JobIndex,
    model::Job,
    scheduling::{Judgement, Outcome, Verdict, fit::Fix, why::Planner},
};

const MAX_JOBS_AHEAD_SHOWN: usize = 5;
const LABEL_WIDTH: usize = 9;

pub fn page(analysis: &Analysis, why: &Why) -> Page {
    let job = analysis.job(why.job);
    let mut page = vec![title(analysis, job)];
    if job.is_pending() {
        page.extend(waiting_job(analysis, why));
    } else {
        page.extend(started_job(analysis, why.job));
    }
    page.extend(preemption_of(analysis, why).map(|sentence| labelled("Preempt", sentence)));
    page
}

fn labelled(label: &str, text: impl Into<Line>) -> Line {
    Line::labelled(label, LABEL_WIDTH, text)
}

fn title(analysis: &Analysis, job: &Job) -> Line {
    let state = if job.is_pending() {
        "waits".into()
    } else {
        format!("is {}", job.state.0.to_lowercase())
    };
    Line::of(format!("Job {}", job.label()), Tone::Strong)
        .plain(format!(" ({}, ", job.name))
        .then(words::owner(analysis.snapshot(), job))
        .plain(format!(") {state} in {}", job.partition))
}

/// What the job holds or asks for. For an array it is that of each task.
fn size(analysis: &Analysis, job: &Job) -> String {
    let one_task = Job {
        array: None,
        ..job.clone()
    };
    let resources = words::demand(analysis.cluster.size_of(&one_task));
    let nodes = job.node_count.into();
    let limit = words::limit(job.time_limit);
    let size = if job.exclusive && job.is_pending() {
        format!(
            "{} (--exclusive) for {limit}, with at least {resources}",
            words::count(nodes, "whole node")
        )
    } else {
        let resources = words::marked(resources, job.gpus_are_inferred());
        format!("{resources} on {} for {limit}", words::count(nodes, "node"))
    };
    if job.count() > 1 {
        format!("{} tasks, each {size}", job.count())
    } else {
        size
    }
}

fn started_job(analysis: &Analysis, index: JobIndex) -> Page {
    let job = analysis.job(index);
    let when = |time| words::when(analysis.snapshot(), time);
    let end = match (job.end(), analysis.cluster.latest_end(job)) {
        (None, _) => "at no set time".into(),
        (Some(_), None) => "at no set time, since OverTimeLimit lets it run past its limit".into(),
        (Some(limit), Some(latest)) if latest > limit => {
            format!(
                "{} at the latest, since OverTimeLimit lets it run past its limit",
                when(latest)
            )
        }
        (Some(limit), Some(_)) => format!("{} at the latest", when(limit)),
    };
    let mut page = vec![
        labelled("Holds", size(analysis, job)),
        labelled("Nodes", job.nodes.as_deref().unwrap_or("?")),
        labelled("Ends", end),
    ];
    if let Some(culprit) = analysis.blame().of_job(index) {
        page.push(labelled("Waste", words::culprit(analysis, culprit)));
        page.push(labelled(
            "Better",
            format!(
                "{}, in proportion to its GPUs",
                words::proportional(culprit)
            ),
        ));
    }
    page
}

fn waiting_job(analysis: &Analysis, why: &Why) -> Page {
    let job = analysis.job(why.job);
    let mut page = vec![labelled("Asks for", size(analysis, job)), slurm_reason(job)];
    page.extend(cause(analysis, why));
    page.extend(relief(analysis, why));
    page.extend(start(analysis, why));
    if why.judgement.is_some() || why.forecast.finish.is_some() {
        page.extend(likely(analysis, why));
    }
    page.extend(all_fixes(analysis, why));
    page.extend(place_in_queue(analysis, why));
    page
}

/// The facts of [`page`] that need the scheduler model, for a pane that may have room for only the
/// first lines. The most telling come first.
pub fn blocks(analysis: &Analysis, why: &Why) -> Vec<Page> {
    let job = analysis.job(why.job);
    let preemption = preemption_of(analysis, why);
    if !job.is_pending() {
        let tone = if why.risk.is_some() {
            Tone::Preemptible
        } else {
            Tone::Plain
        };
        let sentence = preemption.map(|phrase| Line::of(words::sentence(&phrase), tone));
        return vec![sentence.into_iter().collect()];
    }
    let mut first = vec![cause(analysis, why).unwrap_or_else(|| slurm_reason(job))];
    first.extend(all_fixes(analysis, why));
    if analysis.hindsight.history().is_some() {
        first.extend(likely(analysis, why));
    }
    first.extend(start(analysis, why));
    first.extend(relief(analysis, why));
    let mut second = Page::new();
    if why.cause.is_some() {
        second.push(slurm_reason(job));
    }
    second.extend(preemption.map(|sentence| labelled("Preempt", sentence)));
    second.extend(place_in_queue(analysis, why));
    vec![first, second]
}

fn slurm_reason(job: &Job) -> Line {
    let code = job.reason.as_deref().unwrap_or("None");
    let reason = Line::of(reasons::plain(job), Tone::Strong).dim(format!(" ({code})"));
    labelled("Reason", reason)
}

fn cause(analysis: &Analysis, why: &Why) -> Option<Line> {
    let cause = why.cause.as_ref()?;
    let sentence = causes::in_full(analysis.snapshot(), cause, analysis.job(why.job));
    let name = Line::of(causes::name(cause), Tone::Warn);
    Some(labelled("Cause", name.plain(format!(": {sentence}"))))
}

/// When the limit that the job is over clears.
fn relief(analysis: &Analysis, why: &Why) -> Option<Line> {
    let Some(Cause::Limit(limit)) = &why.cause else {
        return None;
    };
    Some(labelled("Clears", at_limit::relief(analysis, limit)?))
}

fn likely(analysis: &Analysis, why: &Why) -> Page {
    let mut page = Page::new();
    for line in forecast::lines(analysis, why.forecast) {
        page.push(labelled(
            if page.is_empty() { "Forecast" } else { "" },
            line,
        ));
    }
    page
}

/// What would start the job sooner, or that nothing was found.
fn all_fixes(analysis: &Analysis, why: &Why) -> Page {
    if let Some(command) = fixes::release_command(analysis.job(why.job)) {
        let line = Line::of(command, Tone::Good).dim("  # lifts the hold");
        return vec![labelled("Fixes", line)];
    }
    let verdict = why.judgement.as_ref().map(Judgement::verdict);
    if why.fixes.is_empty() && verdict.is_some_and(|verdict| verdict != Verdict::Now) {
        let none = "none found: no update that was tried starts this job sooner";
        return vec![labelled("Fixes", Line::of(none, Tone::Dim))];
    }
    let mut page = Page::new();
    for each in &why.fixes {
        let label = if page.is_empty() { "Fixes" } else { "" };
        page.push(labelled(label, fix(analysis, why, each)));
    }
    page
}

fn place_in_queue(analysis: &Analysis, why: &Why) -> Page {
    let job = analysis.job(why.job);
    let mut page = Page::new();
    if let Some(submitted) = job.submitted {
        let waited = words::duration(analysis.cluster.now().since(submitted));
        page.push(labelled("Waited", waited));
    }
    if job.is_planned_by_backfill() && why.cause.is_some() {
        page.push(labelled("Ahead", demand_ahead(analysis, why)));
    }
    page.extend(jobs_ahead(analysis, &why.ahead));
    page
}

/// The command of `fix`, with a comment that says what it gains and costs.
pub fn fix(analysis: &Analysis, why: &Why, fix: &Fix) -> Line {
    let snapshot = analysis.snapshot();
    let start = if fix.starts_now {
        "now".into()
    } else {
        words::within(snapshot, fix.start)
    };
    let is_array = analysis.job(why.job).count() > 1;
    let subject = if is_array { "a task " } else { "" };
    let mut remarks = vec![format!("{subject}starts {start}")];
    remarks.extend(fixes::costs(analysis, why, fix));
    Line::of(
        fixes::command(snapshot, analysis.job(why.job), fix),
        Tone::Good,
    )
    .dim(format!("  # {}", remarks.join("; ")))
}

/// Whether the job has been preempted or can be. `None` on a cluster that does not preempt.
pub fn preemption_of(analysis: &Analysis, why: &Why) -> Option<String> {
    let snapshot = analysis.snapshot();
    let job = analysis.job(why.job);
    if let Some(picked) = job.preempted() {
        let ago = words::duration(snapshot.taken.since(picked));
        let since_then = if job.is_pending() {
            "waits to run again"
        } else {
            "is about to be ended"
        };
        return Some(format!("it was preempted {ago} ago, and {since_then}"));
    }
    snapshot.settings.as_ref()?.preempt_mode.as_ref()?;
    let Some(risk) = &why.risk else {
        return job.is_running().then(|| {
            let verdict = if why.risk_is_unknown {
                "whether it can be preempted is unknown"
            } else {
                "no job can preempt it"
            };
            verdict.to_owned()
        });
    };
    if job.is_suspended() {
        return Some(format!(
            "it is suspended, as it is while {} preempts it",
            preemption::threat(risk)
        ));
    }
    if job.is_pending() {
        // Slurm forgets the preemption when it requeues a job, and keeps only the count of restarts.
        let requeued = format!(
            "it was requeued {}, most likely by preemption; ",
            words::count(job.restarts().into(), "time")
        );
        let past = if job.restarts() > 0 {
            requeued.as_str()
        } else {
            ""
        };
        return Some(format!("{past}once it runs, it {}", preemption::risk(risk)));
    }
    let safe_until = risk.exposure.safe_until(job.start?);
    if safe_until > snapshot.taken {
        return Some(format!(
            "it is safe for another {}, and after that {}",
            words::duration(safe_until.since(snapshot.taken)),
            preemption::risk(risk)
        ));
    }
    Some(format!("it {}", preemption::risk(risk)))
}

/// The start of a job that has none.
fn no_start(why: &Why) -> String {
    if why.dependency_has_failed {
        return "never, unless its dependency is changed".into();
    }
    match why.judgement.as_ref().map(|judgement| &judgement.outcome) {
        Some(Outcome::Rejected(rule)) if why.never_starts() => {
            format!("never: {}", fit::rejection(rule))
        }
        Some(Outcome::OverLimit { .. }) => "never, unless the job or the limit is changed".into(),
        Some(outcome) if outcome.limit().is_some() => {
            "unknown: nothing tells when the limit clears".into()
        }
        _ => "not planned yet".into(),
    }
}

fn start(analysis: &Analysis, why: &Why) -> Page {
    let job = analysis.job(why.job);
    let Some(planned) = why.start else {
        return vec![labelled("Start", no_start(why))];
    };
    let when = words::when(analysis.snapshot(), planned.at);
    let is_array = job.count() > 1;
    let start = match planned.by {
        Planner::Slurm if job.reason_code() == "BeginTime" => {
            format!("not before its begin time, {when}")
        }
        Planner::Slurm => {
            let task = if is_array { "a task " } else { "" };
            let place = job
                .planned_nodes
                .as_ref()
                .map(|nodes| format!(" on {nodes}"));
            format!("{task}planned {when}{}", place.unwrap_or_default())
        }
        Planner::Simulation => {
            let task = if is_array { "first task " } else { "" };
            format!("{task}planned {when} by slurmfrag, if running jobs use their whole limits")
        }
    };
    let mut page = vec![labelled("Start", start)];
    if let Some(shown) = job.start
        && shown > planned.at
        && is_array
        && job.is_planned_by_backfill()
    {
        let when = words::when(analysis.snapshot(), shown);
        page.push(labelled(
            "",
            format!("Slurm shows a start {when} for a later task"),
        ));
    }
    page
}

fn demand_ahead(analysis: &Analysis, why: &Why) -> String {
    let hidden = if analysis.snapshot().queue_is_partial {
        "; other users' jobs are hidden"
    } else {
        ""
    };
    if why.demand_ahead.jobs == 0 {
        return format!("no waiting job{hidden}");
    }
    let jobs = words::count(why.demand_ahead.jobs, "job");
    format!(
        "{jobs}, asking for {}{hidden}",
        words::demand(why.demand_ahead)
    )
}

fn jobs_ahead(analysis: &Analysis, ahead: &[JobIndex]) -> Page {
    let indent = " ".repeat(LABEL_WIDTH);
    let mut table = Table::without_headings(5);
    for &index in ahead.iter().take(MAX_JOBS_AHEAD_SHOWN) {
        let job = analysis.job(index);
        table.row([
            format!("{indent}job {}", words::job_id(job)).into(),
            Line::from(&job.name).cut(24),
            words::owner(analysis.snapshot(), job),
            words::job_size(job).into(),
            reasons::with_forecast(analysis, index).into(),
        ]);
    }
    let mut page = table.lines();
    if ahead.len() > MAX_JOBS_AHEAD_SHOWN {
        let more = ahead.len() - MAX_JOBS_AHEAD_SHOWN;
        page.push(Line::of(format!("{indent}and {more} more"), Tone::Dim));
    }
    page
}
