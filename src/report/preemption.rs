//! Preemption in words: whom a job would displace, and what can displace it.

use super::words;
use crate::{
    analysis::Analysis,
    cluster::JobIndex,
    scheduling::policy::preemption::{Mode, Risk, Threat},
};

const MAX_NAMED: usize = 4;

/// `a, b or c`, with a count in place of the names beyond the first few.
fn any_of(names: impl IntoIterator<Item = String>) -> String {
    let mut names: Vec<String> = names.into_iter().collect();
    if names.len() > MAX_NAMED {
        let others = names.split_off(MAX_NAMED - 1).len();
        names.push(format!("{others} others"));
    }
    match names.pop() {
        Some(last) if !names.is_empty() => format!("{} or {last}", names.join(", ")),
        only => only.unwrap_or_default(),
    }
}

/// Such as `job 4 (pretrain)` or `some of the jobs 4, 7 or 9`.
pub fn victims(analysis: &Analysis, jobs: &[JobIndex]) -> String {
    if let [only] = jobs {
        let job = analysis.job(*only);
        let whose = if analysis.snapshot().is_mine(job) {
            "your "
        } else {
            ""
        };
        return format!("{whose}job {} ({})", job.label(), job.name);
    }
    let labels = jobs
        .iter()
        .map(|&job| analysis.job(job).label().to_string());
    format!("one or more of jobs {}", any_of(labels))
}

/// Such as `a job of QOS normal or debug`.
pub fn threat(risk: &Risk) -> String {
    match &risk.by {
        Threat::Qos(names) => format!(
            "a job of QOS {}",
            any_of(names.iter().map(ToString::to_string))
        ),
        Threat::Partitions(names) => format!(
            "a job in partition {}",
            any_of(names.iter().map(ToString::to_string))
        ),
    }
}

/// Such as `can be preempted by a job of QOS normal, and is then requeued after 2m`.
pub fn risk(risk: &Risk) -> String {
    let fate = match risk.exposure.mode {
        Mode::Cancel => "cancelled",
        Mode::Requeue => "requeued",
        Mode::Suspend => "suspended",
    };
    let mut sentence = format!("can be preempted by {}, and is then {fate}", threat(risk));
    if risk.exposure.grace_seconds > 0 {
        sentence += &format!(
            " after {} of grace",
            words::duration(risk.exposure.grace_seconds.into())
        );
    }
    sentence
}
