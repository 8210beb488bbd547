//! The viewer's jobs in words, for `slurmfrag mine` and the Mine view.

use super::{
    Column, Line, Page, Table, Tone, causes, efficiency, forecast, headline, limit_uses, reasons,
    why, words,
};
use crate::{
    analysis::{
        Analysis,
        mine::{Explained, MyJob, Tasks},
        why::{Cause, Why},
    },
    model::{Job, JobOutcome, Query, Snapshot},
    scheduling::allowance::{Allowance, Filter},
};

/// `12`, `12+1`, or for a whole array `12_*`.
pub fn label(my_job: &MyJob) -> String {
    match my_job.tasks {
        Some(_) => format!("{}_*", my_job.id()),
        None => my_job.job.label().into(),
    }
}

/// Why there is no job to list.
pub fn why_none(snapshot: &Snapshot) -> String {
    if let Some(cause) = snapshot.missing(Query::Queue) {
        format!("Your jobs are unknown: {cause}")
    } else if snapshot.jobs.is_none() {
        "This source has no jobs.".into()
    } else if snapshot.viewer_in_queue().is_none() {
        "This source does not say which jobs are yours.".into()
    } else {
        "You have no job that runs, waits or has just ended.".into()
    }
}

fn outcome_in_brief(outcome: JobOutcome) -> Line {
    let word = match outcome {
        JobOutcome::Completed => "completed",
        JobOutcome::Failed => "failed",
        JobOutcome::Cancelled => "cancelled",
        JobOutcome::TimedOut => "out of time",
        JobOutcome::OutOfMemory => "out of memory",
        JobOutcome::NodeFailed | JobOutcome::BootFailed => "node failed",
        JobOutcome::MissedDeadline => "past deadline",
        JobOutcome::Preempted => "preempted",
    };
    Line::of(word, outcome_tone(outcome))
}

fn outcome_tone(outcome: JobOutcome) -> Tone {
    match outcome {
        JobOutcome::Completed => Tone::Usable,
        JobOutcome::Cancelled => Tone::Dim,
        _ => Tone::Bad,
    }
}

/// `failed with exit code 3`: the words that follow the name of a job that has ended.
pub fn how_it_ended(job: &Job) -> String {
    let ending = job.ending.as_deref().cloned().unwrap_or_default();
    match job.outcome() {
        Some(JobOutcome::Failed) => match (ending.exit_code, ending.signal) {
            (_, Some(signal)) => format!("failed on signal {signal}"),
            (Some(code @ 1..), None) => format!("failed with exit code {code}"),
            _ => "failed".into(),
        },
        Some(JobOutcome::Completed) => "completed".into(),
        Some(JobOutcome::Cancelled) => "was cancelled".into(),
        Some(JobOutcome::TimedOut) => "reached its time limit".into(),
        Some(JobOutcome::OutOfMemory) => "ran out of memory".into(),
        Some(JobOutcome::NodeFailed) => "lost a node".into(),
        Some(JobOutcome::BootFailed) => "got a node that failed to boot".into(),
        Some(JobOutcome::MissedDeadline) => "missed its deadline".into(),
        Some(JobOutcome::Preempted) => "was preempted".into(),
        None => "has not ended".into(),
    }
}

/// [`how_it_ended`], in the tone of the outcome.
pub fn outcome(job: &Job) -> Line {
    let tone = job.outcome().map_or(Tone::Plain, outcome_tone);
    Line::of(how_it_ended(job), tone)
}

/// `failed with exit code 3 after 41m, 8m ago`.
pub fn end_in_words(snapshot: &Snapshot, job: &Job) -> Line {
    let mut line = outcome(job);
    if let Some(end) = job.ended_at() {
        // A job that never had a node has its end as its start.
        if let (Some(start), Some(_)) = (job.start, &job.nodes) {
            line = line.plain(format!(" after {}", words::duration(end.since(start))));
        }
        line = line.plain(format!(
            ", {} ago",
            words::duration(snapshot.taken.since(end))
        ));
    }
    line
}

/// How a job ended, and where its log is.
pub fn ending(snapshot: &Snapshot, job: &Job) -> Page {
    let noun = if job.array.is_some() { "Task" } else { "Job" };
    let subject = Line::from(format!("{noun} {} ", words::job_id(job)));
    let mut page = vec![subject.then(end_in_words(snapshot, job)).plain(".")];
    page.extend(
        job.log()
            .map(|log| Line::from("Its log is ").with(log, Tone::Strong)),
    );
    page
}

/// `12 done, 5 running, 23 waiting`.
pub fn progress(tasks: &Tasks) -> Line {
    let mut parts = Vec::new();
    for (count, word, tone, has_ended) in [
        (tasks.done, "done", Tone::Plain, true),
        (tasks.failed, "failed", Tone::Bad, true),
        (tasks.cancelled, "cancelled", Tone::Plain, true),
        (tasks.running, "running", Tone::Plain, false),
        (tasks.waiting, "waiting", Tone::Plain, false),
    ] {
        let or_more = if has_ended && !tasks.are_all_known {
            "+"
        } else {
            ""
        };
        if count > 0 {
            parts.push(Line::of(format!("{count}{or_more} {word}"), tone));
        }
    }
    Line::join(parts, ", ")
}

fn time_left(snapshot: &Snapshot, job: &Job) -> Option<String> {
    Some(format!(
        "{} left",
        words::duration(job.end()?.since(snapshot.taken))
    ))
}

/// `1h used, 11h left`, `pending`, an array's progress, or how it ended.
pub fn state(snapshot: &Snapshot, my_job: &MyJob) -> Line {
    let job = &my_job.job;
    if let Some(tasks) = &my_job.tasks {
        return progress(tasks);
    }
    if my_job.has_ended() {
        return end_in_words(snapshot, job);
    }
    match job.start {
        Some(start) if job.is_running() => {
            let used = words::duration(snapshot.taken.since(start));
            let left = time_left(snapshot, job).unwrap_or("no limit".into());
            format!("{used} used, {left}").into()
        }
        _ if job.is_pending() => Line::of("pending", Tone::Planned),
        _ => state_in_brief(snapshot, my_job),
    }
}

/// The same in a word or two.
pub fn state_in_brief(snapshot: &Snapshot, my_job: &MyJob) -> Line {
    let job = &my_job.job;
    match (my_job.tasks, job.outcome()) {
        (Some(tasks), _) if tasks.running > 0 => format!("{} running", tasks.running).into(),
        (Some(tasks), Some(_)) if tasks.failed > 0 => {
            Line::of(format!("{} failed", tasks.failed), Tone::Bad)
        }
        (_, Some(outcome)) => outcome_in_brief(outcome),
        _ if job.is_pending() => Line::of("waits", Tone::Planned),
        _ if job.is_running() => time_left(snapshot, job).unwrap_or("runs".into()).into(),
        _ => job.state.0.to_lowercase().into(),
    }
}

/// What a job asks for or holds, where, and under which account.
pub fn facts(analysis: &Analysis, job: &Job) -> Page {
    let size = words::demand(analysis.cluster.size_of_one_task(job));
    let size = words::marked(size, job.gpus_are_inferred());
    let mut charged = vec![format!("partition {}", job.partition)];
    charged.extend(
        job.account
            .as_ref()
            .map(|account| format!("account {account}")),
    );
    charged.extend(job.qos.as_ref().map(|qos| format!("QOS {qos}")));
    let nodes = match &job.nodes {
        Some(nodes) => nodes.to_string(),
        None if job.exclusive => words::count(job.node_count.into(), "whole node"),
        None => words::count(job.node_count.into(), "node"),
    };
    let submitted = job
        .submitted
        .map(|at| analysis.snapshot().zone.format(at, "%a %-d %b %H:%M"));
    let rows = [
        (
            if job.array.is_some() {
                "Per task"
            } else {
                "Size"
            },
            size,
        ),
        ("Limit", words::limit(job.time_limit)),
        ("Nodes", nodes),
        ("In", charged.join(", ")),
        ("Queued", submitted.unwrap_or("?".into())),
    ];
    rows.map(|(label, value)| Line::labelled(label, 9, value))
        .into()
}

/// Why a job waits in a few words, and when it starts.
fn wait_in_brief(analysis: &Analysis, why: &Why) -> String {
    let snapshot = analysis.snapshot();
    let job = analysis.job(why.job);
    let reason = match &why.cause {
        Some(Cause::Queue) | None => reasons::in_line(job),
        Some(cause) => causes::in_brief(snapshot, cause, job),
    };
    if let Some(forecast) = forecast::in_brief(snapshot, why.forecast) {
        return format!("{reason}; {forecast}");
    }
    let Some(start) = why.start else {
        return reason;
    };
    let start = words::planned_start(snapshot, start.at);
    format!("{reason}; {start}")
}

fn table(analysis: &Analysis, jobs: &[Explained]) -> Page {
    let mut table = Table::new(["JOB", "NAME", "PARTITION", "SIZE", "STATE"].map(Column::left));
    for Explained { my_job, why } in jobs {
        let job = &my_job.job;
        let mut state = state(analysis.snapshot(), my_job);
        match why {
            Some(why) if job.is_pending() => {
                state = state.plain(format!(": {}", wait_in_brief(analysis, why)));
            }
            Some(why) if why.risk.is_some() => {
                state = state
                    .plain("; ")
                    .with("can be preempted", Tone::Preemptible);
            }
            None if job.is_pending() => state = state.plain(format!(": {}", reasons::in_line(job))),
            _ => {}
        }
        let each = if my_job.tasks.is_some() { " each" } else { "" };
        table.row([
            Line::of(label(my_job), Tone::Mine),
            (&job.name).into(),
            (&job.partition).into(),
            format!("{}{each}", words::job_size(job)).into(),
            state,
        ]);
    }
    table.lines()
}

/// The best fix of each waiting job that has one.
fn best_fixes(analysis: &Analysis, jobs: &[Explained]) -> Page {
    let mut page = Page::new();
    for found in jobs.iter().filter_map(|job| job.why.as_ref()) {
        if let Some(best) = found.fixes.first() {
            page.push(Line::from("  ").then(why::fix(analysis, found, best)));
        }
    }
    page
}

fn logs(jobs: &[Explained]) -> Page {
    let mut page = Page::new();
    for Explained { my_job, .. } in jobs {
        let ended = my_job.failed_task.as_ref().unwrap_or(&my_job.job);
        if let Some(log) = ended.log() {
            page.push(format!("  {}  {log}", ended.label()).into());
        }
    }
    page
}

fn limits(analysis: &Analysis) -> Page {
    let allowance = Allowance::of_viewer(&analysis.cluster, Filter::default()).unwrap_or_default();
    let mut table = Table::without_headings(2);
    for limit in limit_uses::fullest_first(&allowance) {
        let label = limit.label.into_iter().next().unwrap_or_default();
        table.row([Line::from("  ").then(label), limit.figures]);
    }
    let mut page = table.lines();
    for remark in limit_uses::remarks(&analysis.cluster, &allowance) {
        page.push(Line::from("  ").then(remark));
    }
    page
}

fn asked_against_used(jobs: &[Explained]) -> Page {
    let mut table = Table::new(["JOB", "TIME", "MEMORY", "GPUS", "NEXT TIME"].map(Column::left));
    for Explained { my_job, .. } in jobs {
        if let Some(used) = &my_job.efficiency {
            let unknown = if used.gpus > 0 { "?" } else { "" };
            table.row([
                label(my_job).into(),
                efficiency::time(used).into(),
                efficiency::memory(used).into(),
                efficiency::gpus(used).unwrap_or(unknown.into()).into(),
                Line::of(efficiency::next_time(used).unwrap_or_default(), Tone::Good),
            ]);
        }
    }
    if table.is_empty() {
        Page::new()
    } else {
        table.lines()
    }
}

/// The report of `slurmfrag mine`.
pub fn page(analysis: &Analysis, jobs: &[Explained]) -> Page {
    let snapshot = analysis.snapshot();
    let mut page = vec![
        headline::title(snapshot, Some("your jobs")),
        Line::default(),
    ];
    if jobs.is_empty() {
        page.push(why_none(snapshot).into());
    } else {
        page.extend(table(analysis, jobs));
    }
    for (heading, lines) in [
        ("To start sooner", best_fixes(analysis, jobs)),
        ("Asked for against used", asked_against_used(jobs)),
        ("Logs of the jobs that have ended", logs(jobs)),
        ("Your limits", limits(analysis)),
    ] {
        if !lines.is_empty() {
            page.extend(headline::section(heading));
            page.extend(lines);
        }
    }
    page
}
