//! Works out the findings that the screen asks for. This runs the scheduler model, on a worker.

use std::cell::LazyCell;

use foldhash::HashMap;

use crate::{
    analysis::{
        Analysis, Doubt,
        why::{Cause, Why, cause_and_start},
    },
    capacity::Scope,
    cluster::{JobIndex, PartitionIndex},
    model::{Name, Resource},
    report::{self, Line, causes, fixes, headline, limit_uses, reasons, you_can_start},
    scheduling::{
        allowance::{Allowance, Filter},
        fit::{self, LargestStart},
        forecast::Forecaster,
        policy::preemption::Risk,
    },
    tui::{
        event::Event,
        findings::{Explanation, Finding, Inquiry, Outlook, Standing, Topic, Wait},
        projection::Projection,
    },
};

/// Answers each topic of the inquiry.
pub fn inquire(Inquiry { analysis, topics }: Inquiry) -> Event {
    let plan = analysis.plan();
    let jobs: LazyCell<HashMap<u32, JobIndex>, _> = LazyCell::new(|| {
        let jobs = analysis.cluster.jobs();
        jobs.map(|(index, job)| (job.id, index)).collect()
    });
    let scope = |name: &Option<Name>| analysis.scope(name.as_deref()).ok();
    let forecaster = LazyCell::new(|| analysis.forecaster());
    let mut findings = Vec::new();
    // With a query missing, the model's causes could be wrong. The screen then gives Slurm's reasons.
    let is_in_doubt = Doubt::of_queries(analysis.snapshot()).is_some();
    for topic in topics {
        let finding = match &topic {
            Topic::Wait(_) | Topic::Explanation(_) if is_in_doubt => None,
            Topic::Standing => Some(Finding::Standing(standing(&analysis))),
            Topic::Outlook(name) => {
                scope(name).map(|scope| Finding::Outlook(outlook(&analysis, scope)))
            }
            Topic::Projection(name) => scope(name)
                .map(|scope| Finding::Projection(Projection::new(&analysis, scope, plan))),
            Topic::Wait(id) => jobs
                .get(id)
                .map(|&job| Finding::Wait(wait(&analysis, forecaster.as_ref(), job))),
            Topic::Explanation(id) => jobs
                .get(id)
                .map(|&job| Finding::Explanation(explanation(&analysis, job))),
        };
        findings.push((topic, finding.unwrap_or(Finding::Unknown)));
    }
    drop((jobs, forecaster));
    Event::Found(analysis, findings)
}

/// The partition of `scope`, or for the whole cluster all those that have its main resource.
fn partitions_of(analysis: &Analysis, scope: &Scope) -> Vec<PartitionIndex> {
    if let Some(partition) = scope.partition {
        return vec![partition];
    }
    let partitions = analysis.partition_scopes();
    let alike = partitions.filter(|other| other.main_resource() == scope.main_resource());
    alike.filter_map(|other| other.partition).collect()
}

/// `None` where the source lacks the viewer, the queue or the use of some GPUs, or a query has failed.
fn largest_start(analysis: &Analysis, scope: &Scope) -> Option<LargestStart> {
    let snapshot = analysis.snapshot();
    if snapshot.viewer.is_none()
        || snapshot.jobs.is_none()
        || Doubt::of_queries(snapshot).is_some()
        || scope.gpu.unknown > 0
    {
        return None;
    }
    let in_each = partitions_of(analysis, scope)
        .into_iter()
        .rev()
        .map(|partition| LargestStart::in_partition(&analysis.cluster, analysis.plan(), partition));
    in_each.max_by_key(|largest| (largest.count, !largest.preempts))
}

fn outlook(analysis: &Analysis, scope: &Scope) -> Outlook {
    let mut outlook = Outlook {
        maintenance: headline::maintenance(analysis, scope),
        ..Outlook::default()
    };
    if let Some(largest) = largest_start(analysis, scope) {
        outlook.can_start = you_can_start::amount(scope, &largest);
        outlook.can_start_in_brief = Some(you_can_start::amount_in_brief(scope, &largest));
        outlook.start_bound = you_can_start::bound(analysis, &largest);
    }
    for partition in partitions_of(analysis, scope) {
        let jobs = fit::preemptible_by_viewer(&analysis.cluster, partition);
        outlook.preemptible_jobs.extend(jobs);
    }
    for &node in &scope.nodes {
        for holding in analysis.cluster.holdings_with_suspended(node) {
            let amount = match scope.main_resource() {
                Resource::Gpu => holding.gpus,
                _ => holding.cpus,
            };
            if analysis.snapshot().is_mine(analysis.job(holding.job)) {
                outlook.mine += amount;
            } else if outlook.preemptible_jobs.contains(&holding.job) {
                outlook.preemptible += amount;
            }
        }
    }
    outlook
}

fn standing(analysis: &Analysis) -> Standing {
    let cluster = &analysis.cluster;
    let allowance = Allowance::of_viewer(cluster, Filter::default()).unwrap_or_default();
    let mut standing = Standing {
        limits: limit_uses::fullest_first(&allowance),
        accounts: allowance
            .accounts
            .iter()
            .map(|own| own.account.clone())
            .collect(),
        remarks: limit_uses::remarks(cluster, &allowance),
        ..Standing::default()
    };
    for (index, job) in cluster.jobs() {
        let is_my_running_job = job.is_running() && cluster.snapshot.is_mine(job);
        if is_my_running_job && Risk::to_job(cluster, job).is_some() {
            standing.at_risk.insert(index);
        }
    }
    standing
}

fn wait(analysis: &Analysis, forecaster: Option<&Forecaster>, index: JobIndex) -> Wait {
    let snapshot = analysis.snapshot();
    let job = analysis.job(index);
    let (cause, start) = cause_and_start(analysis, index);
    let reason = match cause {
        Some(Cause::Queue) | None => vec![reasons::in_line(job)],
        Some(cause) => vec![
            causes::in_full(snapshot, &cause, job),
            causes::in_brief(snapshot, &cause, job),
        ],
    };
    Wait {
        reason: reason.into_iter().map(Line::from).collect(),
        start: start.map(|start| start.at),
        likely: forecaster
            .map(|forecaster| forecaster.of_job(index))
            .unwrap_or_default(),
    }
}

fn explanation(analysis: &Analysis, index: JobIndex) -> Explanation {
    let why = Why::new(analysis, index);
    let job = analysis.job(index);
    let commands = why.fixes.iter();
    Explanation {
        blocks: report::why::blocks(analysis, &why),
        fixes: commands
            .map(|fix| fixes::command(analysis.snapshot(), job, fix))
            .collect(),
    }
}
